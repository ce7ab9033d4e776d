//! Proxies, the host's own fields, and contact shadows.

use glam::{Affine3A, DAffine3, DVec3, Quat, UVec3, Vec3, vec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_runtime::{Bounds, Contact, DistanceGrid, Frame, HostField, HostShape, Lamp, Options, Proxy};
use shadowbake_tests::*;

use crate::*;

#[test]
fn proxies_cast_for_suns_and_lamps_with_no_volume() {
    let mut rig = Rig::default();
    let turn = Quat::from_rotation_y(0.5);
    let proxies = &[
        Proxy::sphere([-2.0, 1.0, 2.0], 0.6),
        Proxy::capsule([1.0, 1.0, -2.0], [2.5, 1.0, -2.0], 0.4),
        Proxy::cuboid([0.0, 1.25, 0.0], turn, [0.5, 0.25, 0.7]),
    ];
    let capsule: Vec<_> = (0..=10).flat_map(|step| sphere([1.0 + 0.15 * step as f32, 1.0, -2.0], 0.4, 5)).collect();
    let meshes = [sphere([-2.0, 1.0, 2.0], 0.6, 8), capsule, moved(&block(), Affine3A::from_quat(turn))].concat();
    let shot =
        rig.shoot_as(&floor(), DVec3::ZERO, overhead([0.0, 9.0, 0.0], 4.0), shadowbake_headless::Target::new([61, 47]));
    let lamp = Lamp::point([0.5, 6.0, 0.0], 20.0);
    shot.assert_all(&rig.sunlit(&shot, hard_sun()), true);
    shot.assert_shadows(
        &rig.show(&shot, Frame { suns: &[hard_sun()], proxies, ..Frame::default() }, "show_sun(pixel)"),
        &meshes,
        hard_sun(),
        0.08,
    );
    let picture = rig.show(&shot, Frame { lamps: &[lamp], proxies, ..Frame::default() }, "show_lamp(pixel)");
    shot.assert_both(&picture, |hit| lamp_clear(&meshes, hit, lamp.position, 0.1));
}

#[test]
fn a_mesh_inside_its_capsule_does_not_shadow_itself() {
    let mut rig = Rig::default();
    let body = cuboid([-0.2, 0.5, -0.2], [0.2, 1.5, 0.2]);
    let shot = rig.shoot(&[floor(), body].concat(), overhead([0.0, 5.0, 0.0], 1.5));
    let proxies = &[Proxy::capsule([0.0, 0.6, 0.0], [0.0, 1.5, 0.0], 0.4)];
    let picture =
        rig.show(&shot, Frame { suns: &[sun([0.5, 1.0, 0.0], 5.0)], proxies, ..Frame::default() }, "show_sun(pixel)");
    shot.assert_both(&picture, |Hit { point, .. }| match point.distance(DVec3::X * -0.6) {
        _ if point.y > 1.0 || point.x > 0.3 => Some(true),
        distance => (distance < 0.3).then_some(false),
    });
}

#[test]
fn a_thousand_proxies_cast_and_past_the_cap_the_nearest_win() {
    let centre =
        |at: i32| DVec3::new(f64::from(at % 33 - 16), 0.5, f64::from(at / 33 - 16)) * DVec3::new(0.25, 1.0, 0.25);
    let proxies = &(0..33 * 33).map(|at| Proxy::sphere(centre(at), 0.08)).collect::<Vec<_>>();
    for (max_proxies, cast_within, none_beyond) in [(Options::default().max_proxies, 9.0, 9.0), (200, 1.8, 2.2)] {
        let mut rig = Rig::new(Options { max_proxies, ..Options::default() });
        let shot = rig.shoot_as(
            &floor(),
            DVec3::ZERO,
            overhead([0.0, 9.0, 0.0], 4.0),
            shadowbake_headless::Target::new([401; 2]),
        );
        let picture =
            rig.show(&shot, Frame { suns: &[sun(Vec3::Y, 0.0)], proxies, ..Frame::default() }, "show_sun(pixel)");
        shot.assert_both(&picture, |Hit { point, .. }| match point.distance((point * 4.0).round() / 4.0) {
            off if off > 0.09 || point.length() > none_beyond => Some(true),
            off => (off < 0.07 && point.length() < cast_within).then_some(false),
        });
        let counters = rig.shadows.counters();
        assert_eq!(
            (counters.proxies_kept, counters.proxies_kept + counters.proxies_dropped),
            (max_proxies.min(1089), 1089)
        );
    }
}

#[test]
fn the_hosts_function_and_its_grid_cast() {
    let mut rig = Rig::default();
    let ball = sphere([1.0, 2.0, 0.0], 0.8, 10);
    let shot = floor_from_above(&rig);
    let layout = rig.gpu.layout(&[shadowbake_headless::UNIFORM]);
    let group = rig.gpu.group(
        &layout,
        &[rig.gpu.buffer(bytemuck::bytes_of(&[0.8f32; 4]), wgpu::BufferUsages::UNIFORM).as_entire_binding()],
    );
    rig.shadows.set_host_field(Some(HostField {
        wgsl: "@group(2) @binding(0) var<uniform> radius: vec4<f32>;
               fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point) - radius.x; }"
            .into(),
        bindings: Some((layout, group)),
        shape: HostShape {
            transform: DAffine3::from_translation(DVec3::new(1.0, 2.0, 0.0)),
            bounds: Bounds { min: -DVec3::ONE, max: DVec3::ONE },
            tolerance: 0.01,
        },
    }));
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &ball, hard_sun(), 0.04);
    rig.shadows.set_host_field(None);
    shot.assert_all(&rig.sunlit(&shot, hard_sun()), true);

    let size = UVec3::new(50, 70, 41);
    let centre = vec3(1.0, 2.0, 1.0);
    let distance = |at: usize| (shadowbake::format::cell_position(at, size).as_vec3() * 0.05).distance(centre) - 0.8;
    let distances = &(0..size.element_product() as usize).map(distance).collect::<Vec<_>>();
    assert!(DistanceGrid { distances, size: size + 1, voxel: 0.05 }.to_pack().is_err());
    let grid = rig.place(DistanceGrid { distances, size, voxel: 0.05 }.to_pack().unwrap());
    rig.shadows.set_transform(grid, DAffine3::from_translation(DVec3::NEG_Z)).unwrap();
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &ball, hard_sun(), 0.06);
}

#[test]
fn contact_shadows_are_off_by_default_and_lengthen_with_their_reach() {
    let mut rig = Rig::default();
    let sun = sun([1.0, 0.3, 0.0], 0.0);
    let shot = rig.shoot(
        &[floor(), cuboid([0.0, 0.0, -2.0], [0.3, 0.5, 2.0])].concat(),
        camera([-2.0, 0.9, 0.0], [-0.5, 0.0, 0.0]),
    );
    let mut shadow_length = |contact: Option<Contact>| {
        let picture = rig.show(&shot, Frame { suns: &[sun], contact, ..Frame::default() }, "show_sun(pixel)");
        let on_floor = shot.hits.iter().zip(picture).filter_map(|(hit, value)| {
            Some((hit.filter(|hit| hit.point.y < 0.01 && hit.point.x < -0.1)?.point, value))
        });
        let dark: Vec<_> = on_floor.filter(|(point, value)| *value < 0.5 && point.z.abs() < 0.5).collect();
        assert!(dark.iter().all(|(_, value)| *value > 0.09), "a strength of 0.9 leaves a tenth");
        dark.iter().map(|(point, _)| -point.x).fold(0.0, f64::max)
    };
    let lengths = [None, Some(Contact::default()), Some(Contact { reach_metres: 0.8, ..Contact::default() })]
        .map(&mut shadow_length);
    assert!(matches!(lengths, [0.0, 0.2..0.36, 0.55..0.8]), "{lengths:?}");
}
