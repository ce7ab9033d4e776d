//! One view's shadow mask, and the passes that fill it.

mod history;
mod layers;
mod legend;
mod library;
mod pipelines;
mod sizes;
mod targets;

use std::sync::Arc;

use shadowbake_shaders::{GROUP_SIDE, Pass, SKY_PERIOD, Variant, suits_reuse};

use self::history::LightSet;
use self::layers::{Drawing, LayerViews};
pub use self::library::layout_entries;
pub use self::pipelines::Compilation;
use self::pipelines::{PassPipeline, Pipelines, compile_together};
use self::sizes::{corner_count, sky_site_count, sky_spacing, tile_count};
use self::targets::{MaskSize, Shared, Targets};
use crate::compat::wgpu;
use crate::error::Error;
use crate::frame::MAX_SUNS;
use crate::gpu::Gpu;
use crate::gpu::timer::{self, Timer};
use crate::host_field::{HOST_FIELD_GROUP, HostField};
use crate::layout::{GpuFrame, GpuLight};
use crate::settings::Options;
use crate::view::{GpuView, PixelProjection, View, ViewSetup, Viewport};

const UNRECORDED: Error = Error::Input("the mask has not been recorded in this frame; call `record` first");
const MAPS_GROUP: u32 = 3;
/// The tracing pass has a thread for this many pixels. In a view that lists more rays, they loop.
const PIXELS_PER_TRACER: u32 = 8;
/// The pass for left-overs seldom has any work, so it starts one workgroup for this many tiles, up to a limit.
const TILES_PER_LEFT_OVER_GROUP: u32 = 16;
const MAX_LEFT_OVER_GROUPS: u32 = 512;

/// The visibility of every light at every pixel of one view. It sizes itself.
///
/// A mask is also its view's identity: keep one for each camera, eye or reflection, from frame to frame.
#[derive(Default)]
pub struct Mask {
    targets: Option<Targets>,
    /// The texture that it was last resolved to.
    layers: Option<LayerViews>,
}

/// The suns, the lamps, the sky or the debug view of a frame.
#[derive(Clone, Copy)]
struct LightGroup {
    name: &'static str,
    passes: &'static [Pass],
    count: u32,
    variant: Variant,
}

impl Mask {
    /// The name and GPU milliseconds of each pass, a few frames late. Empty without
    /// [`Options::timing`](crate::Options::timing).
    pub fn pass_times(&self) -> &[(&'static str, f64)] {
        self.targets.as_ref().and_then(|targets| targets.timer.as_ref()).map_or(&[], Timer::latest)
    }

    /// How many of this view's rays ran out of steps in one frame, a few frames ago. Those rays are dark; if they
    /// show, raise [`Sun::steps`](crate::Sun::steps).
    pub fn rays_out_of_steps(&self) -> u32 {
        self.targets.as_ref().map_or(0, |targets| targets.rays_out_of_steps)
    }

    /// Says that the next frame of this view has nothing to do with the last, as after a teleport or a change of
    /// camera. The mask forgets all that it has from earlier frames, and keeps its textures. The next frame is traced
    /// whole.
    pub fn cut(&mut self) {
        if let Some(targets) = &mut self.targets {
            targets.forget_earlier_frames();
        }
    }
}

/// What the passes read in one view.
pub struct ViewInputs<'a> {
    pub gpu: &'a Gpu,
    pub view: &'a View<'a>,
    pub viewport: Viewport,
    pub projection: PixelProjection,
    pub uniform: GpuView,
    /// Set once shadow maps have been drawn.
    pub maps: Option<&'a wgpu::BindGroup>,
}

/// What all the masks on one device share.
pub struct MaskPasses {
    shared: Shared,
    pipelines: Pipelines,
    map_layout: Option<wgpu::BindGroupLayout>,
    threads: bool,
}

impl MaskPasses {
    pub fn new(gpu: &Gpu, map_layout: Option<wgpu::BindGroupLayout>, options: Options) -> Self {
        let Options { timing, threads, .. } = options;
        Self { shared: Shared::new(gpu, timing), pipelines: Pipelines::default(), map_layout, threads }
    }

    pub fn share_pipelines_of(&mut self, sibling: &Self) {
        self.pipelines = sibling.pipelines.sibling();
    }

    pub fn host_field(&self) -> Option<&HostField> {
        self.pipelines.host_field()
    }

    pub fn set_host_field(&mut self, field: Option<HostField>) {
        self.pipelines.set_host_field(field);
    }

    /// Follows the scene's bindings. Call it after each update.
    pub fn rebind(&mut self, gpu: &Gpu) {
        self.shared.library.rebind(gpu);
    }

    pub fn library_layout(&self) -> &wgpu::BindGroupLayout {
        &self.shared.library.layout
    }

    pub fn library_group<'a>(&'a self, gpu: &Gpu, mask: Option<&'a Mask>) -> &'a wgpu::BindGroup {
        let own = mask.and_then(|mask| mask.targets.as_ref()?.library_group(gpu));
        own.unwrap_or(self.shared.library.maskless_group())
    }

    /// What recording this frame's lights would compile.
    pub fn compilation(&mut self, gpu: &Gpu, frame: &GpuFrame, setup: ViewSetup) -> Compilation {
        let ViewSetup { multisampled, normals, maps, layers } = setup;
        let normals = normals.then_some(multisampled);
        let buffers = Variant { multisampled, normals, reuses: true, ..Variant::default() };
        let mut compilation = Compilation { threads: self.threads, ..Compilation::default() };
        let joins = has_joins(frame) || maps;
        for group in light_groups(frame, buffers) {
            // Whether a light has a map can change from frame to frame.
            for maps in [false, maps && self.map_layout.is_some()] {
                for &pass in group.passes.iter().filter(|&&pass| pass != Pass::Join || joins) {
                    let variant = pass.narrow(Variant { maps, ..group.variant });
                    compilation.passes.push(self.pipelines.pass(gpu, pass, variant, self.map_layout.as_ref()));
                }
            }
        }
        let library = &self.shared.library.layout;
        compilation.layers = layers.map(|format| self.pipelines.layers(gpu, library, Drawing::Lights, format).clone());
        compilation
    }

    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, inputs: &ViewInputs, mask: &mut Mask) {
        let gpu = inputs.gpu;
        let frame = gpu.frame();
        let size = MaskSize {
            pixels: inputs.viewport.size(),
            mask_layers: frame.mask_layers(),
            lights: frame.sun_count.max(frame.lamp_count.next_multiple_of(4)).max(1),
            sky_sites: sky_site_count(inputs.viewport.size(), frame.sky_rays),
            joins: has_joins(frame),
        };
        mask.targets.take_if(|targets| !targets.suits(&self.shared, size));
        let targets = mask.targets.get_or_insert_with(|| Targets::new(gpu, &self.shared, size));
        let sky_spacing = sky_spacing(size.pixels, frame.sky_rays).cast_signed();
        let uniform = GpuView { sky_sites: size.sky_sites.map(u32::cast_signed), sky_spacing, ..inputs.uniform };
        targets.begin_frame(gpu, &self.shared, encoder, inputs.viewport, uniform);
        let unchanged = targets.follow_last_frame(gpu, inputs.projection, size.joins);
        for mut group in light_groups(frame, inputs.view.variant()) {
            group.variant.reuses = suits_reuse(size.pixels, group.count);
            self.record_group(encoder, inputs, group, unchanged, targets);
        }
        targets.end_frame(gpu, encoder);
    }

    /// The pipelines that a group needs in this frame, in order.
    fn passes_of(&self, gpu: &Gpu, group: LightGroup, unchanged: LightSet) -> impl Iterator<Item = Arc<PassPipeline>> {
        let needed = group.passes.iter().filter(move |&&pass| group.needs(pass, gpu.frame(), unchanged));
        needed.map(move |&pass| self.pipelines.pass(gpu, pass, pass.narrow(group.variant), self.map_layout.as_ref()))
    }

    fn record_group(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        inputs: &ViewInputs,
        group: LightGroup,
        unchanged: LightSet,
        targets: &mut Targets,
    ) {
        let gpu = inputs.gpu;
        let mut commands = timer::compute_pass(encoder, &mut targets.timer, group.name);
        commands.set_bind_group(0, &gpu.scene_group, &[]);
        for pipeline in self.passes_of(gpu, group, unchanged) {
            if self.threads && !pipeline.is_compiled() {
                compile_together(self.passes_of(gpu, group, unchanged));
            }
            let PassPipeline { pass, variant, .. } = *pipeline;
            commands.set_pipeline(pipeline.compiled());
            let view_group = targets.view_group(gpu, &self.shared, &pipeline.view_layout, pass, inputs.view);
            commands.set_bind_group(1, view_group, &[]);
            if let Some(host_group) = self.host_field().and_then(HostField::bind_group) {
                commands.set_bind_group(HOST_FIELD_GROUP, host_group, &[]);
            }
            if variant.maps {
                commands.set_bind_group(MAPS_GROUP, inputs.maps, &[]);
            }
            let [x, y, z] = group.workgroups(pass, inputs.viewport.size(), gpu.frame().sky_rays);
            commands.dispatch_workgroups(x, y, z);
        }
    }

    pub fn resolve_layers(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mask: &mut Mask,
        texture: &wgpu::Texture,
    ) -> Result<(), Error> {
        let targets = mask.targets.as_ref().ok_or(UNRECORDED)?;
        let library_group = targets.library_group(gpu).ok_or(UNRECORDED)?;
        let lights = gpu.frame().plain_layers();
        layers::check_target(texture, targets.viewport, lights)?;

        mask.layers.take_if(|layers| !layers.is_of(texture));
        let layers = mask.layers.get_or_insert_with(|| LayerViews::new(texture));
        let pipeline = self.pipelines.layers(gpu, &self.shared.library.layout, Drawing::Lights, texture.format());
        layers.draw(encoder, pipeline.compiled(), library_group, targets.viewport, lights);
        Ok(())
    }

    pub fn draw_debug_view(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        mask: &Mask,
        texture: &wgpu::Texture,
    ) -> Result<(), Error> {
        if gpu.frame().debug_layer == 0 {
            return Ok(());
        }
        let targets = mask.targets.as_ref().ok_or(UNRECORDED)?;
        let library_group = targets.library_group(gpu).ok_or(UNRECORDED)?;
        layers::check_target(texture, targets.viewport, 1)?;
        let pipeline = self.pipelines.layers(gpu, &self.shared.library.layout, Drawing::DebugView, texture.format());
        LayerViews::of_first(texture).draw(encoder, pipeline.compiled(), library_group, targets.viewport, 1);
        Ok(())
    }
}

/// Whether anything is joined to what the field gives.
fn has_joins(frame: &GpuFrame) -> bool {
    light_groups(frame, Variant::default()).any(|group| group.variant.screen_traces || group.variant.maps)
}

/// The groups that have any lights. `buffers` is the part of the variant that comes from the view.
fn light_groups(frame: &GpuFrame, buffers: Variant) -> impl Iterator<Item = LightGroup> {
    let variant = |lights: &[GpuLight], lamps: bool| Variant {
        lamps,
        screen_traces: frame.contact_reach > 0.0 || lights.iter().any(|light| light.depth_steps > 0),
        soft_cones: lights.iter().any(GpuLight::has_soft_cone),
        maps: lights.iter().any(|light| light.map != 0),
        ..buffers
    };
    let (suns, lamps) = frame.lights.split_at(MAX_SUNS);
    let groups = [
        LightGroup { name: "sun", passes: Pass::OF_SUNS, count: frame.sun_count, variant: variant(suns, false) },
        LightGroup { name: "lamps", passes: Pass::OF_LAMPS, count: frame.lamp_count, variant: variant(lamps, true) },
        LightGroup { name: "sky", passes: Pass::OF_SKY, count: frame.sky_layer.min(1), variant: buffers },
        LightGroup {
            name: "debug view",
            passes: &[Pass::DebugView],
            count: frame.debug_layer.min(1),
            variant: buffers,
        },
    ];
    groups.into_iter().filter(|group| group.count > 0)
}

impl LightGroup {
    fn needs(&self, pass: Pass, frame: &GpuFrame, unchanged: LightSet) -> bool {
        match pass {
            Pass::Reproject if self.variant.lamps => unchanged.lamps != 0,
            Pass::Reproject => unchanged.suns != 0,
            // Hosts then read the other texture, so every light must get there.
            Pass::Join => has_joins(frame),
            _ => true,
        }
    }

    /// How many workgroups cover each place, and share out the lights that reach it. A quicker pass gives each more of the
    /// frame's lamps. Every sun gets its own.
    fn sharers(&self, lamps_each: u32) -> u32 {
        self.count.div_ceil(lamps_each).max(self.count.min(MAX_SUNS as u32))
    }

    fn workgroups(&self, pass: Pass, [width, height]: [u32; 2], sky_rays: u32) -> [u32; 3] {
        let [sites_across, sites_down] =
            sky_site_count([width, height], sky_rays).map(|sites| sites.div_ceil(GROUP_SIDE));
        let [tiles_across, tiles_down] = tile_count([width, height]);
        let [corners_across, corners_down] = corner_count([width, height]);
        let [groups_across, groups_down] = [corners_across, corners_down].map(|corners| corners.div_ceil(GROUP_SIDE));
        match pass {
            Pass::LampTiles | Pass::Reproject | Pass::WriteMask | Pass::WriteSky => [tiles_across, tiles_down, 1],
            Pass::FilterCorners => {
                let [across, down] = tile_count([corners_across, corners_down]);
                [across, down, self.sharers(8)]
            }
            Pass::Probe => [groups_across, groups_down, self.sharers(3)],
            Pass::PlanCorners | Pass::PlanPixels => [groups_across, groups_down, self.sharers(6)],
            Pass::Trace => {
                let groups = (width * height).div_ceil(PIXELS_PER_TRACER * GROUP_SIDE * GROUP_SIDE);
                [groups.min(u16::MAX.into()), 1, 1]
            }
            Pass::LeftOvers => {
                let groups = (tiles_across * tiles_down).div_ceil(TILES_PER_LEFT_OVER_GROUP);
                [groups.min(MAX_LEFT_OVER_GROUPS), 1, 1]
            }
            Pass::TraceSky => [sites_across.next_multiple_of(SKY_PERIOD), sites_down.next_multiple_of(SKY_PERIOD), 1],
            Pass::FilterSky(_) | Pass::SmoothSky(_) => [sites_across, sites_down, 1],
            Pass::Join => [width.div_ceil(GROUP_SIDE), height.div_ceil(GROUP_SIDE), self.count.div_ceil(4)],
            Pass::DebugView => [width.div_ceil(GROUP_SIDE), height.div_ceil(GROUP_SIDE), 1],
        }
    }
}
