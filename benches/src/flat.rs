//! 2D shadows against the plain way: 1920×1080, 64 lights, and moving sprites: many small, or a few large.

use glam::{DVec2, UVec2};
use shadowbake_fixtures::Random;
use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::flat::{Batch, Camera, Frame, Light, Shadows2d, Sprite};
use shadowbake_tests::canvas::Canvas;
use wgpu::BufferUsages;

use crate::measure::{SIZE_1080P, time_dispatches};

const SCREEN: UVec2 = UVec2::from_array(SIZE_1080P);
const FLOODS: u32 = 10;
/// The threads of a workgroup in `baseline.wgsl`.
const WORKGROUP: UVec2 = UVec2::new(16, 4);

pub fn run() {
    compare(5000, 6.0);
    compare(300, 24.0);
}

fn compare(count: usize, side: f32) {
    let Canvas { gpu, mut shadows, solid } = Canvas::default();
    let camera = Camera { centre: DVec2::ZERO, pixels_per_unit: 1.0, size: SIZE_1080P };
    let half = SCREEN.as_dvec2() / 2.0;
    let mut random = Random(1);
    let mut anywhere = || random.point(1.0).truncate().as_dvec2() * half;
    let lights: Vec<_> = (0..64).map(|_| Light { radius: 6.0, ..Light::point(anywhere(), 400.0) }).collect();
    let mut sprites: Vec<_> = (0..count).map(|_| Sprite::new(anywhere(), [side; 2])).collect();

    let ours = gpu.time(|encoder| {
        // Each moves a pixel to the right, and wraps around.
        for sprite in &mut sprites {
            sprite.position.x = (sprite.position.x + half.x + 1.0).rem_euclid(2.0 * half.x) - half.x;
        }
        let batches = [Batch { texture: &solid, sprites: &sprites }];
        shadows.record(encoder, Frame::new(camera, &batches, &lights)).expect("a sound camera");
        shadows.pass_times().to_vec()
    });

    let steps = baseline_steps(&gpu, &shadows);
    let baseline = time_baseline(&gpu, &shadows, &steps);
    let ratio = baseline / ours.iter().map(|(_, milliseconds)| milliseconds).sum::<f64>();
    println!("2D, {count} sprites: {ours:.3?} ms; the baseline takes {baseline:.3} ms, {ratio:.1}x as long");
}

/// One dispatch of the baseline.
struct Step {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    workgroups: UVec2,
}

/// Seeds, floods and traces. Each step reads the buffer that the one before wrote.
fn baseline_steps(gpu: &GpuContext, shadows: &Shadows2d) -> Vec<Step> {
    let module = gpu.module(&(shadows.wgsl(0) + include_str!("baseline.wgsl")));
    let types = [headless::STORAGE, headless::WRITTEN_STORAGE, headless::UNIFORM];
    let own_layout = gpu.layout_for(wgpu::ShaderStages::COMPUTE, &types);
    let pipeline = |entry| gpu.compute_pipeline(&module, entry, &[shadows.layout(), &own_layout]);

    let zeros = vec![0; size_of::<u32>() * SCREEN.element_product() as usize];
    let mut read = gpu.buffer(&zeros, BufferUsages::STORAGE);
    let mut written = gpu.buffer(&zeros, BufferUsages::STORAGE);
    let mut step = |pipeline: wgpu::ComputePipeline, jump: i32, threads: UVec2| {
        let jump = gpu.buffer(&jump.to_le_bytes(), BufferUsages::UNIFORM);
        let group = gpu.group(&own_layout, &[&read, &written, &jump].map(wgpu::Buffer::as_entire_binding));
        std::mem::swap(&mut read, &mut written);
        Step { pipeline, group, workgroups: threads / WORKGROUP }
    };

    let mut steps = vec![step(pipeline("seed"), 0, SCREEN / 2)];
    let flood = pipeline("flood");
    for power in (0..FLOODS).rev() {
        steps.push(step(flood.clone(), 1 << power, SCREEN / 2));
    }
    steps.push(step(pipeline("trace"), 0, SCREEN));
    steps
}

/// The milliseconds of one frame.
fn time_baseline(gpu: &GpuContext, shadows: &Shadows2d, steps: &[Step]) -> f64 {
    time_dispatches(gpu, |pass| {
        pass.set_bind_group(0, shadows.bind_group(), &[]);
        for step in steps {
            pass.set_pipeline(&step.pipeline);
            pass.set_bind_group(1, &step.group, &[]);
            pass.dispatch_workgroups(step.workgroups.x, step.workgroups.y, 1);
        }
    })
}
