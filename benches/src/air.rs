//! A fog grid and distance queries, in compute shaders such as a game would write.

use glam::{Vec3, Vec4};
use shadowbake_fixtures::Random;
use shadowbake_headless::{self as headless};
use shadowbake_runtime::Camera;
use shadowbake_tests::Rig;
use wgpu::BufferUsages;

use crate::measure::time_dispatches;

/// The workgroups of `fog` in `air.wgsl`.
const FOG_WORKGROUPS: [u32; 3] = [20, 12, 64];
const QUERY_WORKGROUP: u32 = 64;
const QUERIES: u32 = 1_000_000;
/// The points lie in no order, within this far of the eye each way.
const QUERY_METRES: Vec3 = Vec3::new(10.0, 2.0, 10.0);

/// The milliseconds of the fog grid and of the queries, as of the rig's last update.
pub fn time(rig: &Rig, camera: Camera) -> [f64; 2] {
    let gpu = &rig.gpu;
    let mut random = Random(1);
    let points: Vec<Vec4> = (0..QUERIES).map(|_| (random.point(1.0) * QUERY_METRES).extend(0.0)).collect();
    let matrix = gpu.buffer(bytemuck::bytes_of(&camera.clip_from_eye.inverse()), BufferUsages::UNIFORM);
    let [points, results] = [(); 2].map(|()| gpu.buffer(bytemuck::cast_slice(&points), BufferUsages::STORAGE));

    let layout =
        gpu.layout_for(wgpu::ShaderStages::COMPUTE, &[headless::UNIFORM, headless::STORAGE, headless::WRITTEN_STORAGE]);
    let group = gpu.group(&layout, &[&matrix, &points, &results].map(wgpu::Buffer::as_entire_binding));
    let module = gpu.module(&(rig.shadows.wgsl(0) + include_str!("air.wgsl")));
    [("fog", FOG_WORKGROUPS), ("queries", [QUERIES / QUERY_WORKGROUP, 1, 1])].map(|(entry, [x, y, z])| {
        let pipeline = gpu.compute_pipeline(&module, entry, &[rig.shadows.layout(), &layout]);
        time_dispatches(gpu, |pass| {
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, rig.shadows.bind_group(None), &[]);
            pass.set_bind_group(1, &group, &[]);
            pass.dispatch_workgroups(x, y, z);
        })
    })
}
