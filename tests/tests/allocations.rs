//! A steady frame allocates nothing in our code.
//!
//! wgpu allocates for every pass that is recorded, so a plain count would not do. This notes the stack of each
//! allocation, and blames whichever of wgpu and the runtime is the innermost there. It needs the process to itself.

use glam::{DAffine3, DVec2, DVec3};
use serde_json::Value;
use shadowbake::Model;
use shadowbake_fixtures::shapes;
use shadowbake_headless::{Geometry, Target, look_at};
use shadowbake_runtime::flat::{self, Batch, Light, Shadows2d, Sprite};
use shadowbake_runtime::maps::{Attribute, Caster, MapFrame, MapSettings};
use shadowbake_runtime::{Contact, Frame, Lamp, Mask, Options, Proxy, Sky, Sun};
use shadowbake_tests::{Rig, SIZE, camera};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

/// The runtime's functions that allocate during `work`.
fn allocating_functions(work: impl FnOnce()) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let profiler = dhat::Profiler::builder().file_name(file.path()).trim_backtraces(None).build();
    work();
    drop(profiler);

    let profile: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
    let function = |frame: &Value| {
        let text = profile["ftbl"][frame.as_u64().unwrap() as usize].as_str().unwrap();
        let (_address, name) = text.split_once(": ").unwrap_or_default();
        name.trim_start_matches('<')
    };
    let is_ours = |name: &&str| name.starts_with("shadowbake_runtime::");
    let mut ours = Vec::new();
    for site in profile["pps"].as_array().unwrap() {
        let mut stack = site["fs"].as_array().unwrap().iter().map(function);
        let innermost = stack.find(|name| is_ours(name) || name.starts_with("wgpu"));
        ours.extend(innermost.filter(is_ours).map(String::from));
    }
    ours
}

#[test]
fn a_steady_frame_with_every_pass_allocates_nothing_in_our_code() {
    let mut rig = Rig::new(Options { threads: false, timing: true, ..Options::default() });
    let gpu = rig.gpu.clone();
    let block = shapes::cuboid([-0.5, 1.0, -0.5], [0.5, 1.5, 0.5]);
    rig.cast(&block);
    rig.shadows.set_sky(Some(Sky::default()));
    let buffers = rig.shoot(&shapes::plate([0.0; 3], 20.0), camera([3.0, 4.0, 3.0], DVec3::ZERO)).buffers;
    let frame = Frame {
        eye: buffers.camera.eye,
        suns: &[Sun::default()],
        lamps: &[Lamp { map: true, ..Lamp::point([1.0, 3.0, 0.0], 9.0) }],
        proxies: &[Proxy::sphere([2.0, 1.0, 0.0], 0.5)],
        contact: Some(Contact::default()),
    };
    // This one reuses its last frame.
    let large_size = [1250, 810];
    let large_camera = look_at(frame.eye, DVec3::ZERO, 50.0, large_size, 0.05);
    let speck = Model::from_triangles(shapes::plate([0.0; 3], 0.2));
    let large = Geometry::new(&gpu, &speck, DAffine3::IDENTITY).draw(&gpu, large_camera, Target::new(large_size));
    let mut large_mask = Mask::default();
    let corners = gpu.buffer(bytemuck::cast_slice(&block), wgpu::BufferUsages::VERTEX);
    let casters = &[Caster { moving: true, ..Caster::new(Attribute::new(&corners, 12), 0..36, DAffine3::IDENTITY) }];
    let settings = MapSettings { size: 64, lamp_size: 64, ..MapSettings::default() };
    let layers = gpu.layers(SIZE, 3, wgpu::TextureFormat::R8Unorm);

    let mut shadows_2d = Shadows2d::new(&gpu.device, &gpu.queue, true);
    let camera_2d = flat::Camera { centre: DVec2::ZERO, pixels_per_unit: 10.0, size: SIZE };
    let texture = &gpu.upload([1, 1], &[[255; 4]]);
    let batches = &[Batch { texture, sprites: &[Sprite::new([1.0, 0.0], [1.0; 2])] }];
    let lights_2d = &[Light::point([0.0; 2], 5.0)];

    gpu.settle(&mut rig.shadows, &frame);
    let mut draw = || {
        rig.shadows.update(&frame);
        gpu.run(|encoder| {
            rig.shadows.draw_maps(encoder, MapFrame { camera: buffers.camera, settings, casters, own_draws: None });
            rig.shadows.record(encoder, &large.view(true), &mut large_mask).unwrap();
            rig.shadows.record(encoder, &buffers.view(true), &mut rig.mask).unwrap();
            rig.shadows.resolve_layers(encoder, &mut rig.mask, &layers).unwrap();
            shadows_2d.record(encoder, flat::Frame::new(camera_2d, batches, lights_2d)).unwrap();
        });
    };
    for _ in 0..3 {
        draw();
    }
    assert_eq!(allocating_functions(|| (0..3).for_each(|_| draw())), Vec::<String>::new());

    // A new mask must make its bind groups, which shows that our functions can be seen in the stacks.
    let record_anew = || gpu.shade(&mut rig.shadows, &buffers.view(true), &mut Mask::default()).unwrap();
    assert_ne!(allocating_functions(record_anew), Vec::<String>::new());
}
