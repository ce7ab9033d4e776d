//! Shadow maps.

use glam::{Affine3A, DAffine3, DVec3, Mat4, Vec3, vec3};
use shadowbake_fixtures::Triangle;
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::Target;
use shadowbake_runtime::maps::*;
use shadowbake_runtime::{Bounds, Frame, HostField, HostShape, Lamp, Proxy, Spot, Sun};
use shadowbake_tests::*;
use wgpu::BufferUsages;

use crate::*;

fn buffer<T: bytemuck::Pod>(rig: &Rig, items: &[T]) -> wgpu::Buffer {
    rig.gpu.buffer(bytemuck::cast_slice(items), BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::STORAGE)
}

fn caster(corners: &wgpu::Buffer) -> Caster<'_> {
    Caster::new(Attribute::new(corners, 12), 0..corners.size() as u32 / 12, DAffine3::IDENTITY)
}

fn map_only() -> MapSettings {
    MapSettings {
        method: Method::Map,
        focus: Some(DVec3::ZERO),
        radius_metres: 6.0,
        size: 1024,
        ..MapSettings::default()
    }
}

fn mapped(
    rig: &mut Rig,
    shot: &Shot,
    frame: Frame,
    settings: MapSettings,
    casters: &[Caster],
    colour: &str,
) -> (Vec<f32>, MapCounters) {
    let camera = shot.buffers.camera;
    rig.gpu.settle(&mut rig.shadows, &Frame { eye: camera.eye, ..frame });
    let counters =
        rig.gpu.run(|encoder| rig.shadows.draw_maps(encoder, MapFrame { camera, settings, casters, own_draws: None }));
    (rig.draw(shot, colour), counters)
}

fn sun_mapped(rig: &mut Rig, shot: &Shot, settings: MapSettings, casters: &[Caster]) -> Vec<f32> {
    mapped(rig, shot, Frame { suns: &[hard_sun()], ..Frame::default() }, settings, casters, "show_sun(pixel)").0
}

fn shifted(by: Vec3) -> Vec<Triangle> {
    moved(&block(), Affine3A::from_translation(by))
}

#[test]
fn each_method_casts_what_it_should_and_a_map_not_drawn_is_not_sampled() {
    let mut rig = Rig::default();
    let [baked, still, mover] = [-2.5, 0.0, 2.5].map(|z| shifted(Vec3::Z * z));
    rig.cast(&baked);
    let shot = floor_from_above(&rig);
    let buffers = [&still, &mover].map(|triangles| buffer(&rig, triangles));
    let casters = [caster(&buffers[0]), Caster { moving: true, ..caster(&buffers[1]) }];
    let tight = Some((DVec3::Z * 2.5, 2.0));
    for (method, dynamic_focus, expected) in [
        (Method::Field, None, baked.clone()),
        (Method::Map, None, [still.clone(), mover.clone()].concat()),
        (Method::Both, None, [baked.clone(), mover.clone()].concat()),
        (Method::Both, tight, [baked.clone(), mover].concat()),
    ] {
        shot.assert_shadows(
            &sun_mapped(&mut rig, &shot, MapSettings { method, dynamic_focus, ..map_only() }, &casters),
            &expected,
            hard_sun(),
            0.04,
        );
    }
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &baked, hard_sun(), 0.04);

    // Only the brightest sun uses the map. It ignores proxies, but not the host's own field.
    let bounds = Bounds { min: DVec3::splat(-1.0), max: DVec3::ONE };
    let shape = HostShape { transform: DAffine3::from_translation(DVec3::new(3.0, 1.0, 0.0)), bounds, tolerance: 0.01 };
    let wgsl = "fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point) - 0.6; }".into();
    rig.shadows.set_host_field(Some(HostField { wgsl, bindings: None, shape }));
    let suns = &[hard_sun(), Sun { brightness: 2.0, ..hard_sun() }];
    let proxies = &[Proxy::sphere([-2.0, 1.0, 0.0], 0.6)];
    let ball = |x: f32| sphere([x, 1.0, 0.0], 0.6, 8);
    let frame = Frame { suns, proxies, ..Frame::default() };
    let picture = mapped(&mut rig, &shot, frame, map_only(), &casters[..1], "shadow_sun(pixel, 1u)").0;
    shot.assert_shadows(&picture, &[still, ball(3.0)].concat(), hard_sun(), 0.06);
    shot.assert_shadows(
        &rig.draw(&shot, "shadow_sun(pixel, 0u)"),
        &[baked, ball(3.0), ball(-2.0)].concat(),
        hard_sun(),
        0.06,
    );
}

#[test]
fn cut_outs_skins_batches_and_wind_cast_their_own_shapes() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    let corners = buffer(&rig, &block());
    let check = |rig: &mut Rig, caster: Caster, expected: &[Triangle]| {
        shot.assert_shadows(&sun_mapped(rig, &shot, map_only(), &[caster]), expected, hard_sun(), 0.05)
    };

    let indices = buffer(&rig, &(0..36u16).rev().collect::<Vec<_>>());
    let transform = DAffine3::from_translation(DVec3::X);
    check(
        &mut rig,
        Caster { indices: Some((&indices, wgpu::IndexFormat::Uint16)), transform, ..caster(&corners) },
        &shifted(Vec3::X),
    );

    let card = quad(Vec3::Y, Vec3::X * 2.0, Vec3::Z * 2.0);
    let texture = rig.gpu.texture([64, 64], wgpu::TextureFormat::Rgba8Unorm, 1);
    let leaf: Vec<u8> = (0..64 * 64).flat_map(|at| [0, 0, 0, 255 * u8::from(at % 64 + at / 64 < 63)]).collect();
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
    rig.gpu.queue.write_texture(texture.texture().as_image_copy(), &leaf, layout, texture.texture().size());
    let card = buffer(&rig, &card);
    let uvs = buffer(&rig, &[[0f32, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    let cutout = Some(Cutout { uvs: Attribute::new(&uvs, 8), texture: &texture, cutoff: 0.5 });
    check(&mut rig, Caster { cutout, ..caster(&card) }, &[[Vec3::Y, vec3(2.0, 1.0, 0.0), vec3(0.0, 1.0, 2.0)]]);

    let matrices = buffer(&rig, &[Vec3::X * 2.0, Vec3::Z * -2.0].map(Mat4::from_translation));
    let joints = buffer(&rig, &[[0u16, 1, 0, 0]; 36]);
    let weights = buffer(&rig, &[[0.25f32, 0.75, 0.0, 0.0]; 36]);
    let skin =
        Some(Skin { joints: Attribute::new(&joints, 8), weights: Attribute::new(&weights, 16), palette: &matrices });
    check(&mut rig, Caster { skin, ..caster(&corners) }, &shifted(vec3(0.5, 0.0, -1.5)));
    let copies = Some((Attribute::new(&matrices, 64), 2));
    check(&mut rig, Caster { copies, ..caster(&corners) }, &[shifted(Vec3::X * 2.0), shifted(Vec3::Z * -2.0)].concat());

    let sway = 0.6 * 1f32.sin() + 0.4 * 3f32.sin();
    let leaning: Vec<_> =
        block().iter().map(|corners| corners.map(|corner| corner + Vec3::Z * corner.y * sway)).collect();
    check(&mut rig, Caster { wind: Some(Wind { sway: Vec3::Z, phase: 1.0 }), ..caster(&corners) }, &leaning);
}

#[test]
fn a_host_draws_into_the_pass_with_its_own_shader() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    let triangle = [Vec3::Y, vec3(2.0, 1.0, 0.0), vec3(0.0, 1.0, 2.0)];
    let gpu = rig.gpu.clone();
    let source =
        "@vertex fn main(@location(0) clip: vec3<f32>) -> @builtin(position) vec4<f32> { return vec4(clip, 1.0); }";
    let pipeline =
        gpu.mesh_pipeline(&gpu.module(source), &[], None, depth_state().format, 1, wgpu::CompareFunction::Less);
    let mut draw = |pass: &mut wgpu::RenderPass, layer: Layer| {
        let clip = triangle.map(|corner| layer.clip_from_origin.project_point3(corner - layer.origin.as_vec3()));
        pass.set_pipeline(&pipeline);
        pass.set_vertex_buffer(0, gpu.buffer(bytemuck::bytes_of(&clip), BufferUsages::VERTEX).slice(..));
        pass.set_vertex_buffer(1, gpu.buffer(&[0; 64], BufferUsages::VERTEX).slice(..));
        pass.draw(0..3, 0..u32::from(layer.moving));
    };
    shot.assert_all(&rig.sunlit(&shot, hard_sun()), true);
    gpu.run(|encoder| {
        rig.shadows.draw_maps(
            encoder,
            MapFrame { camera: shot.buffers.camera, settings: map_only(), casters: &[], own_draws: Some(&mut draw) },
        )
    });
    shot.assert_shadows(&rig.draw(&shot, "show_sun(pixel)"), &[triangle], hard_sun(), 0.05);
}

#[test]
fn static_layers_are_drawn_only_when_their_matrix_or_casters_change() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    let corners = buffer(&rig, &block());
    let frame = Frame { suns: &[hard_sun()], ..Frame::default() };
    let mut draws = |focus: f64, still: f64| {
        let casters = [
            Caster { transform: DAffine3::from_translation(DVec3::X * still), ..caster(&corners) },
            Caster { moving: true, ..caster(&corners) },
        ];
        let settings = MapSettings { focus: Some(DVec3::X * focus), fade_metres: Some([20.0, 30.0]), ..map_only() };
        let (picture, counters) = mapped(&mut rig, &shot, frame, settings, &casters, "show_sun(pixel)");
        shot.assert_shadows(&picture, &[block(), shifted(Vec3::X * still as f32)].concat(), hard_sun(), 0.04);
        (counters.static_draws, counters.dynamic_draws)
    };
    assert_eq!(
        [draws(0.0, 2.0), draws(0.0, 2.0), draws(0.001, 2.0), draws(0.5, 2.0), draws(0.5, 3.0), draws(0.5, 3.0)],
        [(2, 1), (0, 1), (0, 1), (2, 1), (2, 1), (0, 1)]
    );
}

#[test]
fn moving_the_focus_changes_nothing_inside_the_band_and_the_edge_fades_to_the_field() {
    let mut rig = Rig::default();
    let soft = sun(hard_sun().toward, 3.0);
    let corners = buffer(&rig, &block());
    for offset in [DVec3::ZERO, DVec3::new(4e6, 0.0, -7e6)] {
        let shot = rig.shoot_as(&floor(), offset, overhead([0.0, 10.0, 0.0], 2.0), Target::new(SIZE));
        let casters = &[Caster { transform: DAffine3::from_translation(offset), ..caster(&corners) }];
        let pictures = [0.0, 0.013, 0.77, -1.9].map(|x| {
            let settings =
                MapSettings { focus: Some(offset + DVec3::new(x, x / 3.0, x / 2.0)), size: 256, ..map_only() };
            mapped(&mut rig, &shot, Frame { suns: &[soft], ..Frame::default() }, settings, casters, "show_sun(pixel)").0
        });
        assert!(
            pictures[0].contains(&0.0)
                && pictures.iter().all(|picture| picture.iter().zip(&pictures[0]).all(|(a, b)| (a - b).abs() < 0.01))
        );
    }
    let beam = cuboid([-9.0, 1.0, -0.5], [9.0, 1.1, 0.5]);
    let small = MapSettings { radius_metres: 2.0, ..map_only() };
    let shot = floor_from_above(&rig);
    let corners = buffer(&rig, &beam);
    let picture = sun_mapped(&mut rig, &shot, small, &[caster(&corners)]);
    shot.assert_both(&picture, |Hit { point, .. }| {
        (point.z.abs() < 0.1 && !(1.8..3.2).contains(&point.x.abs())).then_some(point.x.abs() > 2.0)
    });
    rig.cast(&beam);
    shot.assert_shadows(&sun_mapped(&mut rig, &shot, small, &[caster(&corners)]), &beam, hard_sun(), 0.04);
}

#[test]
fn a_floor_has_no_stripes_at_any_sun_and_contact_stays_attached() {
    let mut rig = Rig::default();
    let wall = cuboid([0.0, 0.0, -1.0], [0.2, 1.0, 1.0]);
    let scene = [floor(), wall].concat();
    let shot = rig.shoot(&floor(), overhead([0.0, 5.0, 0.0], 2.0));
    let corners = buffer(&rig, &scene);
    for (elevation, taps, degrees) in
        [(2f32, 4, 0.0), (2.0, 12, 3.0), (10.0, 8, 3.0), (45.0, 4, 0.0), (45.0, 12, 10.0), (90.0, 8, 3.0)]
    {
        let sun = sun([elevation.to_radians().cos(), elevation.to_radians().sin(), 0.0], degrees);
        let picture = mapped(
            &mut rig,
            &shot,
            Frame { suns: &[sun], ..Frame::default() },
            MapSettings { taps, ..map_only() },
            &[caster(&corners)],
            "show_sun(pixel)",
        )
        .0;
        // A hard shadow starts at the wall's foot. A soft one is whole a little way from it.
        let dark = if degrees == 0.0 {
            -0.5..0.0
        } else if elevation == 90.0 {
            0.09..0.13
        } else {
            -0.5..-0.3
        };
        shot.assert_both(&picture, |Hit { point, .. }| match point.z.abs() {
            1.4.. => Some(true),
            across => (across < 0.7 && dark.contains(&point.x)).then_some(false),
        });
    }
}

#[test]
fn fades_are_off_by_default_and_the_peel_keeps_a_near_caster_under_a_far_one() {
    let mut rig = Rig::default();
    let overhead_sun = sun(Vec3::Y, 0.0);
    let shot = floor_from_above(&rig);
    let corners = buffer(&rig, &[block(), plate([0.0, 100.0, 0.0], 30.0)].concat());
    let mut draw = |settings: MapSettings, sun: Sun| {
        mapped(
            &mut rig,
            &shot,
            Frame { suns: &[sun], ..Frame::default() },
            settings,
            &[caster(&corners)],
            "show_sun(pixel)",
        )
    };
    shot.assert_all(&draw(map_only(), overhead_sun).0, false);
    let fading = MapSettings { fade_metres: Some([10.0, 20.0]), ..map_only() };
    let with = draw(fading, overhead_sun);
    let without = draw(MapSettings { peel: false, ..fading }, overhead_sun);
    shot.assert_shadows(&with.0, &block(), overhead_sun, 0.04);
    shot.assert_all(&without.0, true);
    assert_eq!(with.1.bytes - without.1.bytes, 4 << 20);
    let darkest = [None, Some(40.0)].map(|low_sun_degrees| {
        draw(MapSettings { low_sun_degrees, ..map_only() }, sun([1.0, 0.364, 0.0], 0.0))
            .0
            .into_iter()
            .fold(1.0, f32::min)
    });
    assert!(matches!(darkest, [0.0, 0.49..0.51]), "{darkest:?}");
}

#[test]
fn glass_writes_no_depth_and_may_colour_what_is_behind_it() {
    let mut rig = Rig::default();
    let pane = plate([0.0, 1.0, 0.0], 3.0);
    let shot = rig.shoot(&[floor(), plate([1.0, 2.0, 0.0], 1.0)].concat(), overhead([0.0, 10.0, 0.0], 4.0));
    let corners = buffer(&rig, &pane);
    let casters = &[Caster { glass: Some([1.0, 0.0, 0.0]), ..caster(&corners) }];
    let frame = Frame { suns: &[hard_sun()], ..Frame::default() };
    shot.assert_all(&mapped(&mut rig, &shot, frame, map_only(), casters, "shadow_sun(pixel, 0u).ggg").0, true);
    let coloured = MapSettings { coloured_glass: true, ..map_only() };
    shot.assert_shadows(
        &mapped(&mut rig, &shot, frame, coloured, casters, "shadow_sun(pixel, 0u).ggg").0,
        &pane,
        hard_sun(),
        0.06,
    );
    shot.assert_all(&rig.draw(&shot, "shadow_sun(pixel, 0u).rrr"), true);
}

#[test]
fn point_spot_and_rectangle_lamps_opt_in_to_maps() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    let corners = buffer(&rig, &block());
    let place = DVec3::new(1.2, 2.5, 0.4);
    let point = Lamp { map: true, ..Lamp::point(place, 20.0) };
    let spot = Lamp { spot: Some(Spot { direction: Vec3::NEG_Y, half_angle_radians: 1.4 }), ..point };
    let lamps = &[
        Lamp { map: false, ..point },
        point,
        spot,
        Lamp { map: true, ..Lamp::rectangle(place, Vec3::NEG_Y, [0.05, 0.02], 20.0) },
    ];
    let casters = &[Caster { moving: true, ..caster(&corners) }];
    let frame = Frame { lamps, ..Frame::default() };
    shot.assert_all(&mapped(&mut rig, &shot, frame, MapSettings::default(), casters, "show_lamp(pixel)").0, true);
    for index in 1..4 {
        shot.assert_both(&rig.draw(&shot, &format!("shadow_lamp(pixel, {index}u)")), |hit| {
            lamp_clear(&block(), hit, place, 0.15)
        });
    }
}

#[test]
fn a_map_has_a_reach_of_its_own() {
    let mut rig = Rig::default();
    let far = shifted(hard_sun().toward.normalize() * 300.0);
    let corners = buffer(&rig, &far);
    let shot = floor_from_above(&rig);
    shot.assert_all(&sun_mapped(&mut rig, &shot, map_only(), &[caster(&corners)]), true);
    let picture = sun_mapped(&mut rig, &shot, MapSettings { reach_metres: 400.0, ..map_only() }, &[caster(&corners)]);
    shot.assert_shadows(&picture, &far, hard_sun(), 0.06);
}
