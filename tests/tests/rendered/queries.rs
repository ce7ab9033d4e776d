//! What a host's compute shaders ask of the field: distances, and light in the air.

use glam::{DAffine3, DQuat, DVec3, Vec3, Vec4};
use shadowbake_fixtures::shapes::{countryside, cuboid, moved, plate, room, sphere};
use shadowbake_fixtures::{Random, Triangle, truth};
use shadowbake_headless as headless;
use shadowbake_runtime::{Frame, Lamp, Options, Proxy, wgpu};
use shadowbake_tests::{Rig, bake, sun};

const CLOSEST: &str = "let found = shadow_closest_surface(point, 2.0); result = vec4(found.away, found.distance);";

/// Runs WGSL that sets `result` for each `point`. The frame's eye is the origin.
fn ask(rig: &mut Rig, frame: Frame, points: &[Vec3], statements: &str) -> Vec<Vec4> {
    rig.gpu.settle(&mut rig.shadows, &frame);
    let gpu = &rig.gpu;
    let source = format!(
        "@group(1) @binding(0) var points: texture_2d<f32>;
        @fragment fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {{
            let point = textureLoad(points, vec2<u32>(pixel.xy), 0).xyz;
            var result: vec4<f32>;
            {statements}
            return result;
        }}
        @vertex fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {{
            return vec4(vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
        }}"
    );
    let format = wgpu::TextureFormat::Rgba32Float;
    let size = [points.len() as u32, 1];
    let padded: Vec<Vec4> = points.iter().map(|point| point.extend(0.0)).collect();
    let input = gpu.upload_as(size, format, bytemuck::cast_slice(&padded));
    let output = gpu.texture(size, format, 1);
    let layout = gpu.layout(&[headless::TEXTURE]);
    let module = gpu.module(&(rig.shadows.wgsl(0) + &source));
    let pipeline = gpu.pipeline(&module, &[rig.shadows.layout(), &layout], Some(format), Default::default());
    gpu.run(|encoder| {
        let descriptor =
            wgpu::RenderPassDescriptor { color_attachments: &[headless::cleared(&output)], ..Default::default() };
        let mut pass = encoder.begin_render_pass(&descriptor);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, rig.shadows.bind_group(None), &[]);
        pass.set_bind_group(1, &gpu.group(&layout, &[wgpu::BindingResource::TextureView(&input)]), &[]);
        pass.draw(0..3, 0..1);
    });
    bytemuck::pod_collect_to_vec(&gpu.read(output.texture()).unwrap())
}

fn scattered(count: usize, centre: Vec3, half_sides: Vec3) -> Vec<Vec3> {
    let mut random = Random(3);
    (0..count).map(|_| centre + random.point(1.0) * half_sides).collect()
}

/// Checks each distance, and that a step along `away` gains what a true gradient would.
#[track_caller]
fn assert_closest(casters: &[Triangle], points: &[Vec3], found: &[Vec4], voxel: f64) {
    let mut total_error = 0.0;
    let mut astray = 0;
    let mut judged = 0;
    for (point, found) in points.iter().map(|point| point.as_dvec3()).zip(found) {
        let exact = truth::distance(casters, point);
        let error = f64::from(found.w) - exact.min(2.0);
        assert!(error.abs() <= voxel + 0.25 * exact, "{found} at {point}, where it is {exact}");
        total_error += error.abs();
        if exact > voxel && exact < 1.0 {
            let gain = truth::distance(casters, point - found.truncate().as_dvec3() * exact / 2.0) - exact;
            judged += 1;
            astray += usize::from(-gain < 0.9 * exact / 2.0);
        }
    }
    assert!(total_error < voxel * points.len() as f64, "{total_error}");
    // Midway between two surfaces, the gradient is a blend of both.
    assert!(judged > 100 && 12 * astray < judged, "{astray} of {judged} gradients are astray");
}

#[test]
fn the_closest_surface_is_that_of_exact_distances() {
    let mut rig = Rig::default();
    let level =
        [plate([0.0; 3], 30.0), cuboid([-2.0, 0.0, -1.0], [-0.5, 1.5, 1.0]), sphere([1.5, 1.0, 0.0], 0.8, 12)].concat();
    let pack = rig.shadows.load(bake(&level, Some(0.04))).unwrap();
    let instance = rig.shadows.place(pack, None, DAffine3::IDENTITY).unwrap();
    let points = scattered(1000, Vec3::Y, Vec3::new(3.5, 2.0, 2.5));
    assert_closest(&level, &points, &ask(&mut rig, Frame::default(), &points, CLOSEST), 0.04);

    let turn = DQuat::from_euler(glam::EulerRot::XYZ, 0.5, 0.9, 0.2);
    let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(1.5), turn, DVec3::X);
    rig.shadows.set_transform(instance, transform).unwrap();
    let level = moved(&level, transform.as_affine3a());
    assert_closest(&level, &points, &ask(&mut rig, Frame::default(), &points, CLOSEST), 0.06);

    rig.shadows.remove(instance);
    assert_eq!(ask(&mut rig, Frame::default(), &[Vec3::ZERO], CLOSEST), [Vec4::W * 2.0]);
}

#[test]
fn a_proxy_has_an_inside() {
    let mut rig = Rig::default();
    let proxies =
        &[Proxy::sphere([5.0, 0.0, 0.0], 1.0), Proxy::cuboid([0.0; 3], glam::Quat::IDENTITY, [1.0, 2.0, 3.0])];
    let points = [Vec3::new(5.0, 1.5, 0.0), Vec3::new(5.0, 0.0, -0.25), Vec3::new(0.0, -1.75, 0.5)];
    let found = ask(&mut rig, Frame { proxies, ..Frame::default() }, &points, CLOSEST);
    let expected = [Vec3::Y.extend(0.5), Vec3::NEG_Z.extend(-0.75), Vec3::NEG_Y.extend(-0.25)];
    assert!(found.iter().zip(expected).all(|(found, expected)| found.distance(expected) < 1e-4), "{found:?}");
}

#[test]
fn prefetching_brings_detail_to_a_place_far_from_the_eye() {
    let mut rig = Rig::new(Options { vram_bytes: 6 << 20, ..Options::default() });
    let level = countryside([120, 120], 300, 1);
    rig.place(bake(&level, Some(0.04)));
    // The corner of the last box.
    let place = level[level.len() - 1][0];
    let voxel =
        "let found = shadow_closest_surface(point, 9.0); result = vec4(found.voxel, f32(found.is_coarse), 0.0, 0.0);";
    let frame = Frame::default();
    let before = ask(&mut rig, frame, &[place], voxel)[0];
    rig.shadows.prefetch(&[place.as_dvec3()]);
    let after = ask(&mut rig, frame, &[place], voxel)[0];
    assert!(before.x > 0.1 && before.y == 1.0 && after.x < 0.05 && after.y == 0.0, "{before} and then {after}");
}

#[test]
fn light_in_the_air_is_that_of_ray_casting_and_none_gets_into_a_room() {
    let mut rig = Rig::default();
    rig.place(bake(&room(0.0), Some(0.05)));
    let toward = Vec3::new(0.5, 1.0, 0.3).normalize();
    let lamp = DVec3::new(3.0, 3.0, 0.0);
    let frame = Frame {
        suns: &[sun(toward, 10.0)],
        lamps: &[Lamp { radius: 0.4, ..Lamp::point(lamp, 30.0) }],
        ..Frame::default()
    };
    let mean = "for (var sample = 7u; sample < 71u; sample++) {
        result += vec4(shadow_sun_in_air(point, 0u, sample), shadow_lamp_in_air(point, 0u, sample), 0.0, 0.0) / 64.0;
    }";

    // Most are within a voxel of a wall.
    let half = Vec3::new(1.995, 1.245, 1.495);
    let inside: Vec<Vec3> =
        scattered(200, Vec3::ZERO, 1.5 * half).iter().map(|point| point.clamp(-half, half)).collect();
    assert!(ask(&mut rig, frame, &inside, mean).iter().all(|&light| light == Vec4::ZERO));

    let below = scattered(200, Vec3::new(-2.0, -4.0, -1.0), Vec3::new(4.0, 1.0, 3.0));
    let mut in_penumbra = 0;
    for (point, light) in below.iter().map(|point| point.as_dvec3()).zip(ask(&mut rig, frame, &below, mean)) {
        let (to_lamp, distance) = (lamp - point).normalize_and_length();
        let sunlight = truth::disc_share(&room(0.0), point, toward.as_dvec3(), 1e3, 1e3 * 5f64.to_radians().tan());
        let lamplight = truth::disc_share(&room(0.0), point, to_lamp, distance, 0.4);
        assert!(light.as_dvec4().abs_diff_eq([sunlight, lamplight, 0.0, 0.0].into(), 0.12), "{light} at {point}");
        in_penumbra += usize::from(sunlight > 0.1 && sunlight < 0.9);
    }
    assert!(in_penumbra > 10);
}
