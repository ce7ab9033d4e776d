//! One view's shadow mask, and the passes that fill it.

mod targets;

use shadowbake_shaders::{CELL, GROUP_SIDE, Pass, TILE, Variant};

use self::targets::{Layout, Targets};
use crate::gpu::Gpu;
use crate::gpu::timer::{self, Timer};
use crate::layout::GpuLight;
use crate::view::GpuView;
use crate::{MAX_SUNS, View, wgpu};

/// The tracing pass has a thread for this many pixels. In a view that lists more rays, they loop.
const PIXELS_PER_TRACER: u32 = 8;
/// The last pass seldom has any work, so it starts only this many workgroups each way.
const LEFT_OVER_GROUPS: u32 = 24;

/// The visibility of every light at every pixel of one view. It sizes itself.
///
/// A mask is also its view's identity: keep one for each camera, eye or reflection, from frame to frame.
#[derive(Default)]
pub struct Mask {
    targets: Option<Targets>,
}

/// The suns or the lamps of a frame.
struct LightGroup {
    name: &'static str,
    count: u32,
    variant: Variant,
}

impl Mask {
    /// The name and GPU milliseconds of each pass, a few frames late. Empty without [`Options::timing`](crate::Options::timing).
    pub fn pass_times(&self) -> &[(&'static str, f64)] {
        self.targets.as_ref().and_then(|targets| targets.timer.as_ref()).map_or(&[], Timer::latest)
    }

    /// How many of this view's rays ran out of steps in one frame, a few frames ago. Those rays are dark; if they
    /// show, raise [`Sun::steps`](crate::Sun::steps).
    pub fn rays_out_of_steps(&self) -> u32 {
        self.targets.as_ref().map_or(0, |targets| targets.rays_out_of_steps)
    }

    /// Says that the next frame of this view has nothing to do with the last, as after a teleport or a change of
    /// camera. The mask forgets all that it has from earlier frames, and keeps its textures.
    pub fn cut(&mut self) {
        if let Some(targets) = &mut self.targets {
            targets.forget_earlier_frames();
        }
    }

    pub(crate) fn library_group(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        self.targets.as_ref()?.library_group(gpu)
    }

    pub(crate) fn record(
        &mut self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        uniform: GpuView,
        timing: bool,
    ) {
        let frame = &gpu.frame;
        let layout = Layout {
            size: view.size(),
            mask_layers: 1 + frame.lamp_count.div_ceil(4).max(frame.glass_layer),
            lights: frame.sun_count.max(frame.lamp_count.next_multiple_of(4)).max(1),
        };
        let groups = light_groups(gpu, view);
        self.targets.take_if(|targets| !targets.suits(gpu, layout));
        let targets = self.targets.get_or_insert_with(|| Targets::new(gpu, layout, timing));
        targets.begin_frame(gpu, encoder, uniform);
        for group in groups.iter().filter(|group| group.count > 0) {
            group.record(gpu, encoder, view, targets);
        }
        targets.end_frame(encoder);
    }
}

fn light_groups(gpu: &Gpu, view: &View) -> [LightGroup; 2] {
    let frame = &gpu.frame;
    let variant = |lights: &[GpuLight], lamps: bool| Variant {
        lamps,
        screen_traces: frame.contact_reach > 0.0 || lights.iter().any(|light| light.depth_steps > 0),
        soft_cones: lights.iter().any(GpuLight::has_soft_cone),
        maps: lights.iter().any(|light| light.map != 0),
        ..view.variant()
    };
    let (suns, lamps) = frame.lights.split_at(MAX_SUNS);
    [
        LightGroup { name: "sun", count: frame.sun_count, variant: variant(suns, false) },
        LightGroup { name: "lamps", count: frame.lamp_count, variant: variant(lamps, true) },
    ]
}

impl LightGroup {
    fn record(&self, gpu: &mut Gpu, encoder: &mut wgpu::CommandEncoder, view: &View, targets: &mut Targets) {
        let mut commands = timer::compute_pass(encoder, &mut targets.timer, self.name);
        commands.set_bind_group(0, &gpu.scene_group, &[]);
        for pass in Pass::ALL.into_iter().filter(|&pass| pass != Pass::LampTiles || self.variant.lamps) {
            let variant = pass.narrow(self.variant);
            commands.set_pipeline(&gpu.pipeline(pass, variant).pipeline);
            commands.set_bind_group(1, targets.view_group(gpu, pass, variant, view), &[]);
            if let Some((_, group)) = gpu.host.as_ref().and_then(|host| host.bindings.as_ref()) {
                commands.set_bind_group(2, group, &[]);
            }
            if let Some((_, group)) = gpu.map_bindings.as_ref().filter(|_| variant.maps) {
                commands.set_bind_group(3, group, &[]);
            }
            let [x, y, z] = self.workgroups(pass, view.size());
            commands.dispatch_workgroups(x, y, z);
        }
    }

    fn workgroups(&self, pass: Pass, [width, height]: [u32; 2]) -> [u32; 3] {
        let [tiles_across, tiles_down] = tile_count([width, height]);
        let [corners_across, corners_down] = corner_count([width, height]);
        match pass {
            Pass::LampTiles => [tiles_across, tiles_down, 1],
            Pass::FilterCorners => {
                let [across, down] = tile_count([corners_across, corners_down]);
                [across, down, self.count]
            }
            Pass::Probe => {
                [corners_across.div_ceil(GROUP_SIDE), corners_down.div_ceil(GROUP_SIDE), self.count.div_ceil(4)]
            }
            Pass::PlanCorners | Pass::PlanPixels => {
                [corners_across.div_ceil(GROUP_SIDE), corners_down.div_ceil(GROUP_SIDE), self.count]
            }
            Pass::Trace => {
                let groups = (width * height).div_ceil(PIXELS_PER_TRACER * GROUP_SIDE * GROUP_SIDE);
                [groups.min(u16::MAX.into()), 1, 1]
            }
            Pass::WriteMask => [tiles_across, tiles_down, self.count.div_ceil(4)],
            Pass::LeftOvers => [LEFT_OVER_GROUPS, LEFT_OVER_GROUPS, self.count.div_ceil(4)],
        }
    }
}

fn tile_count([width, height]: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])]
}

fn corner_count(size: [u32; 2]) -> [u32; 2] {
    size.map(|pixels| pixels.div_ceil(CELL) + 1)
}
