//! Times whole frames on the GPU, with a timestamp before and after all of Bevy's passes.

use std::sync::{Arc, Mutex};

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue};
use shadowbake_runtime::wgpu;

/// The milliseconds of each frame so far.
#[derive(Resource, Clone, Default)]
pub struct FrameTimes(pub Arc<Mutex<Vec<f64>>>);

#[derive(Resource)]
struct Clock {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
}

impl FromWorld for Clock {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>().wgpu_device();
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false })
        };
        Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: None,
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: buffer(wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC),
            readable: buffer(wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ),
        }
    }
}

/// Call it once the app has a device.
pub fn start(app: &mut App) -> FrameTimes {
    let times = FrameTimes::default();
    let app = app.sub_app_mut(RenderApp);
    app.insert_resource(times.clone());
    app.init_resource::<Clock>();
    app.add_systems(
        RenderGraph,
        (
            begin.after(RenderGraphSystems::Begin).before(RenderGraphSystems::Render),
            end.after(RenderGraphSystems::Render).before(RenderGraphSystems::Submit),
            read.after(RenderGraphSystems::Finish),
        ),
    );
    times
}

fn begin(clock: Res<Clock>, mut context: RenderContext) {
    context.command_encoder().write_timestamp(&clock.queries, 0);
}

fn end(clock: Res<Clock>, mut context: RenderContext) {
    let encoder = context.command_encoder();
    encoder.write_timestamp(&clock.queries, 1);
    encoder.resolve_query_set(&clock.queries, 0..2, &clock.resolved, 0);
    encoder.copy_buffer_to_buffer(&clock.resolved, 0, &clock.readable, 0, None);
}

fn read(clock: Res<Clock>, device: Res<RenderDevice>, queue: Res<RenderQueue>, times: Res<FrameTimes>) -> Result {
    clock.readable.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    let ticks = {
        let bytes = clock.readable.get_mapped_range(..)?;
        u64::from_le_bytes(bytes[8..].try_into()?).wrapping_sub(u64::from_le_bytes(bytes[..8].try_into()?))
    };
    clock.readable.unmap();
    times.0.lock().expect("no panic").push(ticks as f64 * f64::from(queue.get_timestamp_period()) / 1e6);
    Ok(())
}
