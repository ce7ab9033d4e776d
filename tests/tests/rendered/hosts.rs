//! Fitting the host's depth buffer, cameras and shaders.

use glam::camera::rh::proj::directx;
use glam::{DAffine3, DVec3, Mat4, vec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::{Target, facing};
use shadowbake_runtime::{Camera, Contact, Frame, Lamp, Mask, Shadows, View, ViewSetup};
use shadowbake_tests::*;
use wgpu::TextureFormat::{Depth16Unorm, Depth24Plus, Depth32Float};

use crate::*;

const EYE: DVec3 = DVec3::new(-4.0, 2.0, 3.0);

fn scene() -> Vec<shadowbake_fixtures::Triangle> {
    [floor(), block()].concat()
}

#[test]
fn every_depth_convention_gives_the_same_mask_and_a_lit_sky() {
    let mut rig = Rig::default();
    rig.cast(&scene());
    let fov = 1.0;
    let aspect = SIZE[0] as f32 / SIZE[1] as f32;
    let projections = [
        (directx::perspective(fov, aspect, 0.1, 1000.0), false, Depth24Plus),
        (directx::perspective(fov, aspect, 1.0, 50.0), false, Depth16Unorm),
        (directx::perspective(fov, aspect, 1000.0, 0.1), true, Depth32Float),
        (directx::perspective_infinite(fov, aspect, 0.1), false, Depth32Float),
        (directx::perspective_infinite_reverse(fov, aspect, 0.1), true, Depth32Float),
        (directx::orthographic(-5.0, 5.0, -5.0, 7.0, -20.0, 100.0), false, Depth32Float),
        (directx::orthographic(-5.0, 5.0, -5.0, 7.0, 100.0, -20.0), true, Depth24Plus),
    ];
    for ((projection, reversed_depth, depth), with_normals) in
        projections.into_iter().flat_map(|one| [(one, false), (one, true)])
    {
        let camera = Camera { eye: EYE, clip_from_eye: projection * facing(-EYE), reversed_depth };
        let shot = rig.shoot_as(&scene(), DVec3::ZERO, camera, Target { depth, ..Target::new(SIZE) });
        rig.with_normals = with_normals;
        let picture = rig.sunlit(&shot, hard_sun());
        shot.assert_both(&picture, |hit| {
            clear(&block(), hit, hard_sun().toward.as_dvec3(), 9.0, 0.05)
                .filter(|_| hit.point.y < 0.01 && hit.point.length() < 9.0)
        });
        let sky: Vec<_> = shot.hits.iter().zip(&picture).filter(|(hit, _)| hit.is_none()).collect();
        assert!(sky.len() > 500 && sky.iter().filter(|(_, value)| **value < 1.0).count() < 3);
    }
}

#[test]
fn a_wrong_camera_is_an_error() {
    let mut rig = Rig::default();
    let shot = rig.shoot(&scene(), camera(EYE, DVec3::ZERO));
    let right = shot.buffers.camera;
    for (camera, word) in [
        (Camera { reversed_depth: false, ..right }, "reversed_depth"),
        (Camera { clip_from_eye: Mat4::ZERO, ..right }, "inverted"),
    ] {
        let result = rig
            .gpu
            .run(|encoder| rig.shadows.record(encoder, &View { camera, ..shot.buffers.view(false) }, &mut rig.mask));
        assert!(result.unwrap_err().to_string().contains(word));
    }
}

#[test]
fn the_mask_is_the_same_ten_thousand_kilometres_away() {
    let mut rig = Rig::default();
    let instance = rig.cast(&scene());
    let pictures = [0.0, 1e4, 1e7].map(|metres| {
        let offset = DVec3::new(1.0, 0.1, -0.7) * metres;
        rig.shadows.set_transform(instance, DAffine3::from_translation(offset)).unwrap();
        let shot = rig.shoot_as(&scene(), offset, camera(EYE, DVec3::ZERO), Target::new(SIZE));
        rig.sunlit(&shot, sun(hard_sun().toward, 3.0))
    });
    assert!(pictures[0].iter().filter(|&&value| value == 0.0).count() > 200);
    assert!(pictures.iter().all(|picture| picture.iter().zip(&pictures[0]).all(|(a, b)| (a - b).abs() < 0.01)));
}

/// The camera, moved by a part of a pixel that differs for each phase.
fn jittered(camera: Camera, phase: u32, size: [u32; 2]) -> Camera {
    let pixels = (glam::vec2(0.37, 0.61) * phase as f32).fract() - 0.5;
    let shift = 2.0 * pixels / glam::UVec2::from(size).as_vec2();
    Camera { clip_from_eye: Mat4::from_translation(shift.extend(0.0)) * camera.clip_from_eye, ..camera }
}

#[test]
fn a_pole_against_the_sky_has_no_halo_and_does_not_shake_under_msaa_and_jitter() {
    let mut rig = Rig::default();
    let post = quad(vec3(-0.2, 0.0, 0.0), vec3(0.4, 0.0, 0.0), vec3(0.3, 6.0, 0.0));
    // A beam out of view shadows the pole's middle.
    let beam = cuboid([-3.0, 4.0, 9.0], [3.0, 5.0, 9.01]);
    let sun = sun([0.0, 0.2, 1.0], 0.0);
    rig.cast(&[post.clone(), beam.clone()].concat());
    for (phase, size) in (0..8).zip([[131, 97], [77, 103]].into_iter().cycle()) {
        let camera = shadowbake_headless::look_at(DVec3::new(0.0, 3.0, 5.0), DVec3::Y * 3.0, 50.0, size, 0.05);
        let target = Target { samples: 4, ..Target::new(size) };
        let shot = rig.shoot_as(&post, DVec3::ZERO, jittered(camera, phase, size), target);
        rig.with_normals = phase >= 4;
        let frame = Frame { suns: &[sun], contact: Some(Contact::default()), ..Frame::default() };
        shot.assert_shadows(&rig.show(&shot, frame, "show_sun(pixel)"), &beam, sun, 0.05);
    }
}

#[test]
fn a_trace_of_the_depth_buffer_holds_still_under_msaa_and_jitter() {
    // Nothing is baked, so only the trace can find the kerb.
    let mut rig = Rig::default();
    let drawn = [floor(), cuboid([0.0, 0.0, -2.0], [0.3, 0.5, 2.0])].concat();
    let contact = Some(Contact { strength: 1.0, ..Contact::default() });
    let frame = Frame { suns: &[sun([1.0, 0.3, 0.0], 0.0)], contact, ..Frame::default() };
    for phase in 0..8 {
        let camera = jittered(camera([-2.0, 0.9, 0.0], [-0.5, 0.0, 0.0]), phase, SIZE);
        let shot = rig.shoot_as(&drawn, DVec3::ZERO, camera, Target { samples: 4, ..Target::new(SIZE) });
        shot.assert_both(&rig.show(&shot, frame, "show_sun(pixel)"), |Hit { point, .. }| match point.x {
            _ if point.y > 0.01 || point.z.abs() > 0.5 => None,
            ..-0.45 => Some(true),
            -0.15..-0.05 => Some(false),
            _ => None,
        });
    }
}

#[test]
fn several_views_and_four_suns_are_recorded_in_one_frame() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let suns = [[0.5, 1.0, 0.2], [-1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.3, 1.0, -1.0]].map(|toward| sun(toward, 0.0));
    let shots = [
        floor_from_above(&rig),
        rig.shoot_as(&floor(), DVec3::ZERO, camera([1.0, 7.0, 1.0], DVec3::ZERO), Target::new([64, 50])),
    ];
    rig.gpu.settle(&mut rig.shadows, &Frame { suns: &suns, ..Frame::default() });
    let mut masks = [Mask::default(), Mask::default()];
    rig.gpu.run(|encoder| {
        for (shot, mask) in shots.iter().zip(&mut masks) {
            rig.shadows.record(encoder, &shot.buffers.view(false), mask).unwrap();
        }
    });
    for ((shot, mask), (index, sun)) in
        shots.iter().zip(&masks).flat_map(|view| suns.iter().enumerate().map(move |sun| (view, sun)))
    {
        let picture =
            rig.gpu.picture_of(&rig.shadows, mask, &shot.buffers, &format!("shadow_sun(pixel, {index}u)")).unwrap();
        shot.assert_shadows(&reds(&picture), &block(), *sun, 0.04);
    }
}

#[test]
fn a_forward_shader_marches_for_itself_and_is_lit_when_nothing_is_loaded() {
    let mut rig = Rig::default();
    let lamp = Lamp::point([2.5, 3.0, 0.3], 20.0);
    let shot = floor_from_above(&rig);
    let marched = |rig: &mut Rig, light: &str| {
        rig.gpu.settle(
            &mut rig.shadows,
            &Frame { eye: shot.buffers.camera.eye, suns: &[hard_sun()], lamps: &[lamp], ..Frame::default() },
        );
        let colour = format!(
            "vec3(shadow_march_{light}(position_at(pixel), normal_at(pixel), 0u) * shadow_sun_visibility(pixel, 0u))"
        );
        reds(&rig.gpu.picture_of(&rig.shadows, &Mask::default(), &shot.buffers, &colour).unwrap())
    };
    shot.assert_all(&marched(&mut rig, "sun"), true);
    rig.cast(&scene());
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &block(), hard_sun(), 0.03);
    shot.assert_shadows(&marched(&mut rig, "sun"), &block(), hard_sun(), 0.03);
    shot.assert_both(&marched(&mut rig, "lamp"), |hit| lamp_clear(&block(), hit, lamp.position, 0.05));
}

#[test]
fn the_runtime_can_be_kept_where_send_and_sync_are_needed() {
    let Rig { shadows, mask, .. } = Rig::default();
    let shared: (&Shadows, &Mask) = (&shadows, &mask);
    assert_eq!(std::thread::scope(|scope| scope.spawn(move || shared).join().unwrap()).0.counters().volumes, 0);
    let (sent_back, _) = std::thread::spawn(move || (shadows, mask)).join().unwrap();
    assert_eq!(sent_back.counters().volumes, 0);
}

/// Compiling a shader allocates a great deal, so this thread's count shows where it happened.
#[test]
fn pipelines_are_compiled_ahead_or_on_other_threads_if_the_host_allows() {
    let frame = Frame { suns: &[hard_sun()], lamps: &[Lamp::point([2.5, 3.0, 0.3], 20.0)], ..Frame::default() };
    let allocations = |(compiles_ahead, threads): (bool, bool)| {
        let options = shadowbake_runtime::Options { threads, ..Default::default() };
        let mut rig = Rig::on(shadowbake_headless::GpuContext::new().unwrap(), options);
        if compiles_ahead {
            let compilation = rig.shadows.compilation(&frame, ViewSetup { normals: true, ..ViewSetup::default() });
            std::thread::spawn(|| compilation.run()).join().unwrap();
        }
        rig.cast(&block());
        rig.with_normals = true;
        let shot = floor_from_above(&rig);
        rig.gpu.settle(&mut rig.shadows, &frame);
        let record = || rig.gpu.shade(&mut rig.shadows, &shot.buffers.view(true), &mut rig.mask).unwrap();
        let count = allocation_counter::measure(record).count_total;
        shot.assert_shadows(&rig.draw(&shot, "show_sun(pixel)"), &block(), hard_sun(), 0.03);
        count
    };
    let [ahead, threaded, late] = [(true, false), (false, true), (false, false)].map(allocations);
    assert!(50 * ahead < late, "{ahead} and {late} allocations");
    assert!(50 * threaded < late, "{threaded} and {late} allocations");
}
