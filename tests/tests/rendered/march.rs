//! The field and the march.

use glam::{Affine3A, DMat3, DVec3, Quat, Vec3, vec3};
use shadowbake::format::Field;
use shadowbake::{Model, Settings};
use shadowbake_fixtures::Random;
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::Target;
use shadowbake_runtime::{Contact, Frame, Key, Options, Sun};
use shadowbake_tests::*;

use crate::*;

#[test]
fn sealed_rooms_are_dark_at_every_level_of_detail() {
    let mut random = Random(1);
    // From the base alone, through a few levels, to everything.
    for (vram_bytes, upload_bytes_per_frame) in
        [(64 << 20, 0), (700_000, 1 << 30), (2_500_000, 1 << 30), (256 << 20, 1 << 30)]
    {
        let mut rig = Rig::new(Options { vram_bytes, upload_bytes_per_frame, ..Options::default() });
        for (wall, voxel) in [0.0, 0.01, 0.1].into_iter().flat_map(|wall| [(wall, None), (wall, Some(0.12))]) {
            let turn =
                if voxel.is_some() && wall == 0.0 { Quat::IDENTITY } else { Quat::from_scaled_axis(random.point(1.0)) };
            let room = moved(&room(wall), Affine3A::from_rotation_translation(turn, random.point(0.1)));
            let pack = rig.shadows.load(bake(&room, voxel)).unwrap();
            let instance = rig.shadows.place(pack, None, Default::default()).unwrap();
            for look in 0..4 {
                // Each view looks away from the sun, at the faces that it would light.
                let toward = random.point(1.0).normalize();
                let degrees = [0.0, 3.0][look % 2];
                let shot =
                    rig.shoot(&room, shadowbake_headless::look_at(DVec3::ZERO, -toward.as_dvec3(), 130.0, SIZE, 0.05));
                let frame = Frame { suns: &[sun(toward, degrees)], ..Frame::default() };
                rig.shadows.set_casts(instance, look < 3).unwrap();
                match upload_bytes_per_frame {
                    0 => rig.shadows.update(&frame),
                    _ => rig.gpu.settle(&mut rig.shadows, &frame),
                }
                let picture = rig.draw(&shot, "show_sun(pixel)");
                let lit = picture.iter().filter(|&&value| value > 0.0).count();
                assert!(
                    if look < 3 { lit == 0 } else { lit > picture.len() / 2 },
                    "{lit} lit: wall {wall}, {voxel:?}, {vram_bytes} bytes"
                );
            }
            rig.shadows.unload(pack);
        }
    }
}

#[test]
fn a_floor_a_ramp_and_a_sphere_have_no_stripes_under_any_sun() {
    let ramp =
        moved(&plate([0.0; 3], 30.0), Affine3A::from_quat(Quat::from_rotation_z(0.3) * Quat::from_rotation_y(0.4)));
    // A far post makes the volume as tall as a level's, so that rays do not just leave it.
    let post = pole([-200.0, 0.0, 200.0], 0.2, 20.0);
    let scenes = [
        ([plate([0.0; 3], 500.0), post].concat(), [3.0, 1.7, 0.0]),
        (ramp, [0.0, 9.0, 9.0]),
        (sphere([0.0; 3], 2.0, 16), [3.0, 3.0, 1.0]),
    ];
    for (scene, eye) in scenes {
        let mut rig = Rig::default();
        rig.cast(&scene);
        let shot = rig.shoot(&scene, camera(eye, [0.0, 0.0, -1.0]));
        for (elevation, degrees) in
            [2f32, 5.0, 20.0, 45.0, 90.0].into_iter().flat_map(|up| [(up, 0.0), (up, 3.0), (up, 25.0)])
        {
            let toward = vec3(elevation.to_radians().cos(), elevation.to_radians().sin(), 0.0);
            // A facet's own normal is needed at its edges, where the depth buffer cannot give it.
            rig.with_normals = scene.len() > 100;
            let least = if scene.len() > 100 { 0.2 } else { 0.03 };
            let facing = |hit: Hit| hit.normal.dot(toward.as_dvec3());
            let on_scene = |hit: Hit| hit.point.length() < 150.0 && (scene.len() != 2 || hit.point.length() < 14.0);
            for sun in each_quality(sun(toward, degrees)) {
                let [lit, dark] = shot.check(&rig.sunlit(&shot, sun), |hit| {
                    (on_scene(hit) && !(-least..least).contains(&facing(hit))).then(|| facing(hit) > 0.0)
                });
                assert!(lit + dark > 100);
            }
        }
    }
}

#[test]
fn a_plate_casts_from_two_voxels_up_and_below_that_by_contact() {
    let low_sun = sun([1.0, 0.25, 0.0], 0.0);
    for height in [0.01, 0.04, 0.1, 0.2] {
        let mut rig = Rig::default();
        let plate = plate([0.0, height, 0.0], 1.0);
        let scene = [floor(), plate.clone()].concat();
        rig.place(bake(&scene, Some(0.02)));
        let shot = rig.shoot(&scene, overhead([-0.5 - 2.0 * f64::from(height), 1.0, 0.0], 4.0 * height));
        let contact = (height < 0.04).then(|| Contact { reach_metres: 0.1, strength: 1.0, ..Contact::default() });
        let picture = rig.show(&shot, Frame { suns: &[low_sun], contact, ..Frame::default() }, "show_sun(pixel)");
        // The field thickens the plate's edge by up to a voxel, which a low sun draws out.
        let is_edge = |hit: Hit| {
            (0.0..0.09).contains(&(-0.5 - 4.0 * f64::from(height) - hit.point.x)) || hit.point.z.abs() > 0.45
        };
        shot.assert_both(&picture, |hit| {
            clear(&plate, hit, low_sun.toward.as_dvec3(), 9.0, height.min(0.04).into()).filter(|_| !is_edge(hit))
        });
    }
}

#[test]
fn a_penumbra_falls_steadily_across_bricks_chunks_and_levels() {
    let hill =
        surface([48, 48], |u, v| vec3(12.0 * u - 6.0, 1.5 * (-(12.0 * u - 6.0).powi(2) / 3.0).exp(), 12.0 * v - 6.0));
    let behind = quad(vec3(-40.0, 0.0, -20.0), Vec3::Z * 40.0, Vec3::X * 34.0);
    for (caster, toward, [eye_x, half], across) in [
        (hill, [1.0, 0.15, 0.0], [-22.0, 15.0], true),
        (pole([0.0; 3], 0.15, 14.0), [1.0, 0.6, 0.0], [-9.0, 2.5], false),
    ] {
        let mut rig = Rig::default();
        rig.cast(&[caster, behind.clone()].concat());
        let shot = rig.shoot_as(&behind, DVec3::ZERO, overhead([eye_x, 30.0, 0.0], half as f32), Target::new([256; 2]));
        // Part of the sun's disc shows past either caster, though not past a cone.
        let pictures = each_quality(sun(toward, 10.0)).map(|sun| rig.sunlit(&shot, sun));
        for (picture, darkest) in pictures.iter().zip([0.85, 0.05]) {
            for line in [112, 128, 141] {
                // From the middle of the shadow outward.
                let values: Vec<f32> = if across {
                    (0..256).rev().map(|x| picture[256 * line + x]).collect()
                } else {
                    (128..256).map(|y| picture[256 * y + line]).collect()
                };
                assert!(values[0] < darkest && values[values.len() - 1] > 0.95, "{values:.2?}");
                assert!(values.iter().filter(|value| (0.1..0.9).contains(*value)).count() > 20, "{values:.2?}");
                assert!(values.array_windows().all(|[a, b]| (-0.012..0.07).contains(&(b - a))), "{values:.2?}");
            }
        }
    }
}

#[test]
fn a_ray_out_of_steps_is_dark_and_one_that_leaves_the_field_is_lit() {
    let mut rig = Rig::default();
    rig.place(bake(&[floor(), quad(vec3(0.0, 0.0, -5.0), Vec3::Z * 10.0, Vec3::Y * 8.0)].concat(), Some(0.03)));
    let shot = rig.shoot(&floor(), overhead([1.0, 1.0, 0.0], 0.9));
    let along_wall = sun([0.0, 1.0, 0.1], 0.0);
    // A frame's count arrives in the next one.
    let count = |rig: &mut Rig| {
        rig.draw(&shot, "show_sun(pixel)");
        rig.mask.rays_out_of_steps()
    };
    for sun in [along_wall, Sun { steps: 0, ..along_wall }] {
        shot.assert_all(&rig.sunlit(&shot, sun), true);
        assert_eq!(count(&mut rig), 0);
    }
    shot.assert_both(&rig.sunlit(&shot, Sun { steps: 32, ..along_wall }), |hit| {
        (!(0.2..1.2).contains(&hit.point.x)).then_some(hit.point.x > 1.0)
    });
    assert!(count(&mut rig) > 100);
    // After a cut, the count that was on its way is dropped too.
    rig.mask.cut();
    assert_eq!(rig.mask.rays_out_of_steps(), 0);
    assert_eq!(count(&mut rig), 0);
    assert!(count(&mut rig) > 100);
}

#[test]
fn ray_length_limits_what_casts() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    shot.assert_all(&rig.sunlit(&shot, Sun { ray_metres: 1.0, ..hard_sun() }), true);
    shot.assert_shadows(&rig.sunlit(&shot, Sun { ray_metres: 2.0, ..hard_sun() }), &block(), hard_sun(), 0.03);
}

#[test]
fn thin_railings_cast_whole_shadows() {
    let bars: Vec<_> = (-8..=8)
        .flat_map(|bar| cuboid([0.173 * bar as f32, 0.0, 0.0], [0.173 * bar as f32 + 0.025, 1.0, 0.025]))
        .collect();
    let mut rig = Rig::default();
    let sun = sun([0.3, 0.8, 1.0], 0.0);
    rig.cast(&[bars.clone(), floor()].concat());
    let shot = rig.shoot_as(&floor(), DVec3::ZERO, overhead([0.0, 5.0, -0.6], 0.5), Target::new([200; 2]));
    shot.assert_shadows(&rig.sunlit(&shot, sun), &bars, sun, 0.008);
}

#[test]
fn what_stands_on_a_huge_plane_is_not_darkened_by_it() {
    let mut rig = Rig::default();
    rig.cast(&[plate([0.0, 0.013, 0.0], 2000.0), block()].concat());
    let crate_ = cuboid([300.0, 0.05, 300.0], [301.0, 1.0, 301.0]);
    let shot = rig.shoot(&crate_, camera([302.0, 1.5, 302.0], [300.5, 0.5, 300.5]));
    rig.with_normals = true;
    shot.assert_all(&rig.sunlit(&shot, sun([1.0, 0.5, 0.8], 0.0)), true);
    shot.assert_all(&rig.sunlit(&shot, sun([1.0, -0.5, 0.8], 0.0)), false);
}

#[test]
fn centimetres_and_millimetres_give_the_same_shadows() {
    let pictures = [1.0, 100.0, 1000.0].map(|units| {
        let scene = moved(
            &[floor(), block(), pole([1.5, 0.0, 1.0], 0.03, 2.0)].concat(),
            Affine3A::from_scale(Vec3::splat(units)),
        );
        let settings = Settings { units_per_metre: units.into(), ..Settings::default() };
        let mut rig = Rig::new(Options { units_per_metre: units, ..Options::default() });
        rig.place(shadowbake::bake_model(&Model::from_triangles(scene.clone()), Key::plain("a"), &settings).unwrap());
        let shot = rig.shoot(
            &scene,
            shadowbake_headless::look_at(
                DVec3::new(-3.0, 3.0, 3.0) * f64::from(units),
                DVec3::ZERO,
                60.0,
                SIZE,
                0.05 * units,
            ),
        );
        rig.show(
            &shot,
            Frame { suns: &[sun([0.5, 1.0, 0.2], 2.0)], contact: Some(Contact::default()), ..Frame::default() },
            "show_sun(pixel)",
        )
    });
    assert!(difference(&pictures[0], &vec![1.0; pictures[0].len()]) > 0.03);
    assert!(pictures.iter().all(|picture| difference(picture, &pictures[0]) < 0.002));
}

#[test]
fn the_cpu_sampler_agrees_with_the_gpu() {
    let pack = bake(&[countryside([12, 12], 5, 3), cuboid([1.0, 3.0, 1.0], [11.0, 3.2, 11.0])].concat(), None);
    let mut rig = Rig::default();
    let mut field = Field::new(&pack, pack.find(None, DMat3::IDENTITY).unwrap());
    let grid = pack.volumes()[0].grid;
    rig.place(pack);
    let shot = floor_from_above(&rig);
    // A slanted slice through the ground and the slab, in top bricks; the picture shows the distance's square root.
    let corner = (DVec3::new(0.3, -1.0, 2.0) - grid.origin) / grid.brick_side();
    let u = DVec3::new(0.08, 0.0, 0.03);
    let v = DVec3::new(0.0, 0.047, 0.02);
    let [u, v] = [u, v].map(|step| step / grid.brick_side());
    let wgsl = |vector: DVec3| format!("vec3({:?}, {:?}, {:?})", vector.x, vector.y, vector.z);
    let point = format!("{} + {} * pixel.x + {} * pixel.y", wgsl(corner), wgsl(u), wgsl(v));
    let colour = format!(
        "vec3(sqrt(sb_sample(sb_shapes[sb_frame.trees[1].x / 2u], {point}, vec3(0.0)).distance * {:?} / 4.0))",
        grid.brick_side()
    );
    for (at, gpu) in (0u32..).zip(rig.show(&shot, Frame::default(), &colour)) {
        let point = corner + u * (f64::from(at % SIZE[0]) + 0.5) + v * (f64::from(at / SIZE[0]) + 0.5);
        let cpu = (field.sample(0, grid.to_volume().transform_point3(point)).unwrap().distance / 4.0).sqrt() as f32;
        assert!((gpu - cpu).abs() < 0.012, "{gpu} and {cpu} at pixel {at}");
    }
}

#[test]
fn rolling_ground_is_lit_by_a_sun_two_degrees_up() {
    let ground =
        surface([24, 24], |u, v| vec3(48.0 * u - 24.0, 0.4 * (9.0 * u).sin() * (7.0 * v).cos(), 48.0 * v - 24.0));
    let mut rig = Rig { with_normals: true, ..Rig::default() };
    // A far post makes the volume as tall as a level's, so that rays do not just leave it.
    rig.cast(&[ground.clone(), pole([-23.0, 0.0, 23.0], 0.2, 20.0)].concat());
    let shot = rig.shoot(&ground, camera([-20.0, 9.0, -12.0], [-5.0, 0.0, 0.0]));
    let toward = DVec3::new(0.9, 0.035, 0.436);
    for sun in each_quality(sun(toward.as_vec3(), 0.2)) {
        // Lit if a ray half a degree lower is clear too, and dark if the face is turned away.
        shot.assert_both(&rig.sunlit(&shot, sun), |hit| match hit.normal.dot(toward) {
            ..-0.005 => Some(false),
            _ => clear(&ground, hit, toward - DVec3::Y * 0.01, 99.0, 0.0).filter(|&is_clear| is_clear),
        });
    }
}

#[test]
fn a_shadow_is_as_long_as_its_caster_makes_it() {
    let ground = plate([0.0; 3], 1500.0);
    let tower = cuboid([-30.0, 0.0, -700.0], [30.0, 100.0, -650.0]);
    let mut rig = Rig::default();
    rig.cast(&[ground.clone(), tower.clone()].concat());
    let shot = rig.shoot(&ground, overhead([0.0, 50.0, 0.0], 100.0));
    let toward = DVec3::new(0.0, 0.15, -1.0);
    for sun in each_quality(sun(toward.as_vec3(), 0.0)) {
        shot.assert_both(&rig.sunlit(&shot, sun), |hit| clear(&tower, hit, toward, 1e4, 2.0));
    }
}
