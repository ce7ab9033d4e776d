//! 2D shadows against the plain way: 1920×1080, 64 lights, and moving sprites: many small, or a few large.

use std::time::Instant;

use glam::DVec2;
use shadowbake_fixtures::Random;
use shadowbake_headless as headless;
use shadowbake_runtime::flat::{Batch, Camera, Frame, Light, Sprite};
use shadowbake_tests::canvas::Canvas;
use wgpu::BufferUsages;

/// The baseline is timed by the clock, over this many frames in one submission.
const FRAMES: u32 = 100;

pub fn run() {
    compare(5000, 6.0);
    compare(300, 24.0);
}

fn compare(count: usize, side: f32) {
    let (Canvas { gpu, mut shadows, solid }, mut random) = (Canvas::default(), Random(1));
    let camera = Camera { centre: DVec2::ZERO, pixels_per_unit: 1.0, size: [1920, 1080] };
    let mut anywhere = || random.point(1.0).truncate().as_dvec2() * DVec2::new(960.0, 540.0);
    let lights: Vec<_> = (0..64).map(|_| Light { radius: 6.0, ..Light::point(anywhere(), 400.0) }).collect();
    let mut sprites: Vec<_> = (0..count).map(|_| Sprite::new(anywhere(), [side; 2])).collect();
    let ours = gpu.time(|encoder| {
        sprites
            .iter_mut()
            .for_each(|sprite| sprite.position.x = (sprite.position.x + 961.0).rem_euclid(1920.0) - 960.0);
        let recorded =
            shadows.record(encoder, Frame::new(camera, &[Batch { texture: &solid, sprites: &sprites }], &lights));
        recorded.map_or(Vec::new(), |_| shadows.pass_times().to_vec())
    });

    let (device, module) = (&gpu.device, &gpu.module(&(shadows.wgsl(0) + include_str!("baseline.wgsl"))));
    let written = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only: false },
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let own = gpu.layout_for(wgpu::ShaderStages::COMPUTE, &[headless::STORAGE, written, headless::UNIFORM]);
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(shadows.layout()), Some(&own)],
        ..Default::default()
    });
    let pipelines = ["seed", "flood", "trace"].map(|entry| {
        let (layout, entry_point, compilation_options) = (Some(&layout), Some(entry), Default::default());
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout,
            module,
            entry_point,
            compilation_options,
            cache: None,
        })
    });
    let buffers = [(); 2].map(|()| gpu.buffer(&vec![0; 4 * 1920 * 1080], BufferUsages::STORAGE));
    let group = |at: usize| {
        let jump = gpu.buffer(&(1024i32 >> at).to_le_bytes(), BufferUsages::UNIFORM);
        gpu.group(&own, &[&buffers[at % 2], &buffers[1 - at % 2], &jump].map(wgpu::Buffer::as_entire_binding))
    };
    let groups: Vec<_> = (0..12).map(group).collect();
    let timed = |_| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, shadows.bind_group(), &[]);
        for (at, group) in (0..FRAMES).flat_map(|_| groups.iter().enumerate()) {
            let scale = if at == 11 { 2 } else { 1 };
            pass.set_pipeline(&pipelines[usize::from(at > 0) + usize::from(at == 11)]);
            pass.set_bind_group(1, group, &[]);
            pass.dispatch_workgroups(60 * scale, 135 * scale, 1);
        }
        drop(pass);
        let (commands, started) = (encoder.finish(), Instant::now());
        gpu.queue.submit([commands]);
        gpu.run(|_| ());
        1e3 * started.elapsed().as_secs_f64() / f64::from(FRAMES)
    };
    let (baseline, total) =
        ((0..2).map(timed).fold(f64::INFINITY, f64::min), ours.iter().map(|pass| pass.1).sum::<f64>());
    println!(
        "2D, {count} sprites: {ours:.3?} ms; the baseline takes {baseline:.3} ms, {:.1}x as long",
        baseline / total
    );
}
