//! Sky visibility, against ray casting.

use glam::{DVec3, Vec3};
use shadowbake_fixtures::shapes::{cuboid, plate, room, sphere};
use shadowbake_fixtures::{Triangle, truth};
use shadowbake_headless::{self as headless, Target};
use shadowbake_runtime::{Frame, Proxy, Sky, wgpu};
use shadowbake_tests::{Hit, Rig, SIZE, Shot, camera, reds, sun};

fn rig_with_a_sky() -> Rig {
    let mut rig = Rig::default();
    rig.shadows.set_sky(Some(Sky::default()));
    rig
}

/// A floor, a wall, and a roof that stands out from it.
fn porch() -> Vec<Triangle> {
    [plate([0.0; 3], 60.0), cuboid([-4.0, 0.0, -2.2], [4.0, 2.5, -2.0]), cuboid([-2.0, 2.3, -2.0], [2.0, 2.5, 0.5])]
        .concat()
}

/// The mean error over every 29th pixel.
fn mean_error(shot: &Shot, picture: &[f32], expected: impl Fn(Hit) -> f64) -> f64 {
    let judged = shot.hits.iter().zip(picture).step_by(29).filter_map(|(hit, &value)| Some(((*hit)?, value)));
    let errors: Vec<f64> = judged.map(|(hit, value)| (f64::from(value) - expected(hit)).abs()).collect();
    assert!(errors.len() > 100);
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn a_porch_darkens_as_ray_casting_says_at_each_reach() {
    let mut rig = rig_with_a_sky();
    rig.cast(&porch());
    let shot = rig.shoot(&porch(), camera([1.0, 1.6, 2.5], [0.0, 0.5, -2.0]));
    for reach in [30.0, 1.0] {
        rig.shadows.set_sky(Some(Sky { reach_metres: reach as f32, ..Sky::default() }));
        let expected = |hit: Hit| truth::sky_share(&porch(), hit.point, hit.normal, reach);
        for colour in ["show_sky(pixel)", "vec3(shadow_march_sky(position_at(pixel), normal_at(pixel)))"] {
            let error = mean_error(&shot, &rig.show(&shot, Frame::default(), colour), expected);
            // The filter is a sixth of this small picture's height.
            assert!(error < if colour.contains("march") { 0.06 } else { 0.04 }, "{colour} within {reach} m: {error}");
        }
    }
    rig.shadows.set_sky(None);
    shot.assert_all(&rig.show(&shot, Frame::default(), "show_sky(pixel)"), true);
}

#[test]
fn a_speck_that_has_too_few_rays_of_its_own_does_not_sparkle() {
    let mut rig = rig_with_a_sky();
    let yard = [plate([0.0; 3], 60.0), cuboid([-20.0, 0.0, -2.2], [20.0, 12.0, -2.0])].concat();
    rig.cast(&yard);
    let specks = (0..20).flat_map(|at| plate([0.4 * (at % 5) as f32 - 0.8, 2.0, 0.4 * (at / 5) as f32 - 0.6], 0.017));
    let drawn: Vec<_> = yard.iter().copied().chain(specks).collect();
    rig.with_normals = true;
    let shot = rig.shoot(&drawn, camera([0.0, 4.0, 0.1], [0.0; 3]));
    let picture = rig.show(&shot, Frame::default(), "show_sky(pixel)");
    let mut judged = 0;
    for (hit, value) in shot.hits.iter().zip(picture) {
        if let Some(hit) = hit.filter(|hit| hit.point.y > 1.9 && hit.normal.y > 0.9) {
            let expected = truth::sky_share(&yard, hit.point, hit.normal, 30.0);
            assert!((f64::from(value) - expected).abs() < 0.15, "{value} for {expected}");
            judged += 1;
        }
    }
    assert!(judged > 10, "{judged}");
}

#[test]
fn a_sealed_room_is_black_and_open_ground_is_white() {
    let mut rig = rig_with_a_sky();
    let level = rig.cast(&room(0.0));
    let inside = rig.shoot(&room(0.0), camera([1.5, 0.3, 1.0], [-2.0, -0.5, -1.5]));
    assert!(rig.show(&inside, Frame::default(), "show_sky(pixel)").iter().all(|&share| share == 0.0));

    rig.shadows.remove(level);
    rig.cast(&plate([0.0; 3], 200.0));
    let outside = rig.shoot(&plate([0.0; 3], 200.0), camera([0.0, 1.7, 0.0], [9.0, 0.0, 4.0]));
    assert!(rig.show(&outside, Frame::default(), "show_sky(pixel)").iter().all(|&share| share == 1.0));
}

#[test]
fn a_proxy_hides_the_sky_and_bends_the_normal_away() {
    let mut rig = rig_with_a_sky();
    let shot = rig.shoot(&plate([0.0; 3], 60.0), camera([0.0, 4.0, 1.0], [0.0; 3]));
    let frame = Frame { proxies: &[Proxy::sphere([0.0, 1.2, 0.0], 1.0)], ..Frame::default() };
    let ball = sphere([0.0, 1.2, 0.0], 1.0, 8);
    let expected = |hit: Hit| truth::sky_share(&ball, hit.point, hit.normal, 30.0);
    assert!(mean_error(&shot, &rig.show(&shot, frame, "show_sky(pixel)"), expected) < 0.025);

    let sideways = rig.show(&shot, frame, "0.5 + 0.5 * shadow_sky_bent_normal(pixel, vec3(0.0, 1.0, 0.0))");
    for side in [-1.0, 1.0] {
        let is_beside = |hit: &Option<Hit>| hit.is_some_and(|hit| hit.point.distance(DVec3::X * side) < 0.05);
        let lean = 2.0 * f64::from(sideways[shot.hits.iter().position(is_beside).unwrap()]) - 1.0;
        assert!(lean * side > 0.15, "{lean}");
    }
}

#[test]
fn it_stays_still_under_a_moving_camera_and_in_a_view_of_many_pixels() {
    let mut rig = rig_with_a_sky();
    rig.cast(&porch());
    // The wall's points move three pixels to the left, which is no whole number of the rays' periods.
    let step = 3.0 * 4.0 * 2.0 * 30f64.to_radians().tan() / f64::from(SIZE[1]);
    let [first, second] = [0.0, step].map(|x| {
        let shot = rig.shoot(&porch(), camera([x, 1.2, 2.0], [x, 1.2, -2.0]));
        (rig.show(&shot, Frame::default(), "show_sky(pixel)"), shot)
    });
    let on_wall = |&at: &usize| {
        at as u32 % SIZE[0] >= 3 && first.1.hits[at].is_some_and(|hit| hit.normal.z > 0.9 && hit.point.z < -1.9)
    };
    let changes: Vec<f32> =
        (0..first.0.len()).filter(on_wall).map(|at| (first.0[at] - second.0[at - 3]).abs()).collect();
    let mean = changes.iter().sum::<f32>() / changes.len() as f32;
    assert!(changes.len() > 3000 && mean < 0.012, "{mean}");

    // With five times as many pixels each way, only every second one has a site.
    let size = SIZE.map(|side| 5 * side);
    let geometry = headless::Geometry::new(&rig.gpu, &shadowbake::Model::from_triangles(porch()), Default::default());
    let buffers = geometry.draw(&rig.gpu, second.1.buffers.camera, Target::new(size));
    let large = rig.draw(&Shot { buffers, hits: Vec::new() }, "show_sky(pixel)");
    let centres =
        (0..SIZE[0] * SIZE[1]).map(|at| large[(5 * (at % SIZE[0]) + 2 + size[0] * (5 * (at / SIZE[0]) + 2)) as usize]);
    let expected = |hit: Hit| truth::sky_share(&porch(), hit.point, hit.normal, 30.0);
    assert!(mean_error(&second.1, &centres.collect::<Vec<_>>(), expected) < 0.02);
}

#[test]
fn the_sky_is_the_plain_layer_after_the_lights() {
    let mut rig = rig_with_a_sky();
    rig.cast(&porch());
    let shot = rig.shoot(&porch(), camera([1.0, 1.6, 2.5], [0.0, 0.5, -2.0]));
    let from_library = rig.show(&shot, Frame { suns: &[sun(Vec3::Y, 0.0)], ..Frame::default() }, "show_sky(pixel)");
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let layers = rig.gpu.layers(SIZE, 1, format);
    assert!(rig.gpu.run(|encoder| rig.shadows.resolve_layers(encoder, &mut rig.mask, &layers)).is_err());

    assert_eq!(rig.show(&shot, Frame::default(), "show_sky(pixel)"), from_library);
    rig.gpu.run(|encoder| rig.shadows.resolve_layers(encoder, &mut rig.mask, &layers)).unwrap();
    assert_eq!(reds(&rig.gpu.read(&layers).unwrap()), from_library);
}
