//! 2D shadows: sprites and tiles cast through one jump-flooded field, which serves every light. There is no bake.

mod pipelines;
mod scene;
mod sprites;
mod targets;
mod window;

use std::collections::HashMap;

use bytemuck::Zeroable;
use shadowbake_shaders::flat::{SURVEY_GROUP, TILE};
use wgpu::BindingResource;

use self::pipelines::Pipelines;
pub use self::scene::{Batch, Camera, Extent, Frame, Light, OwnDraws, Settings, Sprite};
use self::sprites::{FIRST_SPRITE, Sprites};
use self::targets::{Buffers, Sizes, Targets};
use self::window::{GpuLight2d, Window};
use crate::compat::wgpu;
use crate::error::Error;
use crate::gpu::bind;
use crate::gpu::timer::{self, Timer};

/// What a host's own draws write to the mask: a caster that no ray escapes.
pub const OWN_CASTER: u32 = 1;
/// The most workgroups along one side of a dispatch.
const MAX_LIGHTS: usize = u16::MAX as usize;
/// The widest mask that the shaders can address.
const MAX_SIDE: u32 = 16_384;

/// What a field was made from, besides the sprites.
#[derive(Clone, Copy, PartialEq)]
struct FieldSource {
    window: Window,
    revision: u64,
}

/// The field and the passes for one 2D view.
pub struct Shadows2d {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    buffers: Buffers,
    targets: Option<Targets>,
    /// For each of the host's sprite textures.
    sprite_groups: HashMap<wgpu::TextureView, wgpu::BindGroup>,
    /// The surfaces that were last given, and the group that has them.
    light_group: Option<(wgpu::TextureView, wgpu::BindGroup)>,
    no_surfaces: wgpu::TextureView,
    timer: Option<Timer>,
    /// `None` if the field cannot be used again.
    field_source: Option<FieldSource>,
    sprites: Sprites,
    lights: Vec<GpuLight2d>,
}

impl Shadows2d {
    /// With `timing`, measures the passes if the device has `TIMESTAMP_QUERY`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, timing: bool) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Pipelines::new(device),
            buffers: Buffers::new(device),
            targets: None,
            sprite_groups: HashMap::new(),
            light_group: None,
            no_surfaces: bind::blank(device, wgpu::TextureViewDimension::D2, wgpu::TextureFormat::Rgba8Unorm),
            timer: timing.then(|| Timer::new(device, queue)).flatten(),
            field_source: None,
            sprites: Sprites::default(),
            lights: Vec::new(),
        }
    }

    /// Records a frame; submit it before the next. Returns whether the field had to be rebuilt.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, frame: Frame) -> Result<bool, Error> {
        let max_side = self.device.limits().max_texture_dimension_2d.min(MAX_SIDE);
        check(&frame, max_side)?;
        let Frame { camera, settings, batches, lights, surfaces, own_draws, accumulate } = frame;
        let window = Window::new(camera, &settings, max_side);
        let sprites_changed = self.sprites.replace(&window, batches);
        let lights_moved = self.place_lights(&window, lights);
        let horizon_words = self.lights.last().map_or(0, |last| last.horizon + last.directions) as usize;
        let targets = self.take_targets(Sizes::new(camera.size, &window), horizon_words);

        // What the host draws itself may change without our knowing.
        let source = own_draws.is_none().then_some(FieldSource { window, revision: settings.revision });
        let rebuild = sprites_changed || source.is_none() || source != self.field_source;
        self.field_source = source;

        let uniform = window.uniform(camera, &settings, lights.len());
        bind::write(&self.queue, &self.buffers.uniform, 0, bytemuck::bytes_of(&uniform));
        bind::write(&self.queue, &self.buffers.lights, 0, bytemuck::cast_slice(&self.lights));
        if let Some(timer) = &mut self.timer {
            timer.begin();
        }
        if rebuild {
            bind::write(&self.queue, &self.buffers.sprites, 0, bytemuck::cast_slice(&self.sprites.all));
            self.draw_masks(encoder, &targets, window.extent(), own_draws);
            self.make_field(encoder, &targets);
        }
        if rebuild || lights_moved {
            self.survey_horizons(encoder, &targets);
        }
        if accumulate {
            self.accumulate_light(encoder, &targets, camera.size, surfaces);
        }
        if let Some(timer) = &mut self.timer {
            timer.end(encoder);
        }
        self.targets = Some(targets);
        Ok(rebuild)
    }

    /// The sum of all lights at each pixel of the screen, as `Rgba16Float`. `None` before the first frame.
    pub fn light(&self) -> Option<&wgpu::TextureView> {
        self.targets.as_ref().map(|targets| &targets.light)
    }

    /// The WGSL functions for sprite shaders, with their bindings in `group`.
    pub fn wgsl(&self, group: u32) -> String {
        shadowbake_shaders::flat::library(group)
    }

    /// The layout of their bind group.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.pipelines.layouts.library
    }

    /// Their bind group for this frame. `None` before the first.
    pub fn bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.targets.as_ref().map(|targets| self.library_group(targets))
    }

    /// The GPU milliseconds of the `field`, `horizons` and `light` passes, a few frames late. The first two are left
    /// out of a frame that had no need of them.
    pub fn pass_times(&self) -> &[(&'static str, f64)] {
        self.timer.as_ref().map_or(&[], Timer::latest)
    }

    fn library_group<'a>(&self, targets: &'a Targets) -> &'a wgpu::BindGroup {
        if self.sprites.needs_owners { &targets.library } else { &targets.library_if_all_cast }
    }

    /// Returns whether any needs a new horizon. One that only flickers does not.
    fn place_lights(&mut self, window: &Window, lights: &[Light]) -> bool {
        let surveyed = |light: &GpuLight2d| (light.position, light.radius, light.directions);
        let mut moved = lights.len() > self.lights.len();
        let mut horizon_words = 0;
        self.lights.resize(lights.len(), Zeroable::zeroed());
        for (kept, light) in self.lights.iter_mut().zip(lights) {
            let placed = window.light(light, horizon_words);
            horizon_words += placed.directions;
            moved |= surveyed(&placed) != surveyed(kept);
            *kept = placed;
        }
        moved
    }

    /// The last frame's targets if they and the buffers still fit, or else new ones.
    fn take_targets(&mut self, sizes: Sizes, horizon_words: usize) -> Targets {
        let buffers = &mut self.buffers;
        let mut replaced = bind::fit_buffer(&self.device, &mut buffers.sprites, size_of_val(&self.sprites.all[..]));
        replaced |= bind::fit_buffer(&self.device, &mut buffers.lights, size_of_val(&self.lights[..]));
        replaced |= bind::fit_buffer(&self.device, &mut buffers.horizons, size_of::<u32>() * horizon_words);
        if let Some(targets) = self.targets.take().filter(|targets| !replaced && targets.sizes == sizes) {
            return targets;
        }
        self.field_source = None;
        self.sprite_groups.clear();
        self.light_group = None;
        Targets::new(&self.device, &self.queue, &self.pipelines, &self.buffers, sizes)
    }

    fn draw_masks(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        extent: Extent,
        own_draws: Option<OwnDraws>,
    ) {
        self.bind_sprite_textures();
        let mut pass = self.draw_sprites(encoder, &targets.casters, &self.pipelines.casters);
        if let Some(own_draws) = own_draws {
            own_draws(&mut pass, extent);
        }
        drop(pass);
        if self.sprites.needs_owners {
            self.draw_sprites(encoder, &targets.owners, &self.pipelines.owners);
        }
    }

    fn bind_sprite_textures(&mut self) {
        let runs = &self.sprites.runs;
        self.sprite_groups.retain(|texture, _| runs.iter().any(|run| run.texture == *texture));
        for run in runs {
            let resources = [
                self.buffers.uniform.as_entire_binding(),
                self.buffers.sprites.as_entire_binding(),
                BindingResource::TextureView(&run.texture),
            ];
            let new_group = || bind::group(&self.device, &self.pipelines.layouts.sprites, resources);
            self.sprite_groups.entry(run.texture.clone()).or_insert_with(new_group);
        }
    }

    fn draw_sprites<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        mask: &wgpu::TextureView,
        pipeline: &wgpu::RenderPipeline,
    ) -> wgpu::RenderPass<'a> {
        let clear = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);
        let mut pass = bind::colour_pass(encoder, "shadowbake sprites", mask, clear);
        pass.set_pipeline(pipeline);
        let mut first = FIRST_SPRITE;
        for run in &self.sprites.runs {
            pass.set_bind_group(0, &self.sprite_groups[&run.texture], &[]);
            pass.draw(0..4, first..first + run.count);
            first += run.count;
        }
        pass
    }

    fn make_field(&mut self, encoder: &mut wgpu::CommandEncoder, targets: &Targets) {
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "field");
        for step in &targets.field_steps {
            pass.set_pipeline(&step.pipeline);
            pass.set_bind_group(0, &step.group, &[]);
            pass.dispatch_workgroups(step.workgroups.x, step.workgroups.y, 1);
        }
    }

    fn survey_horizons(&mut self, encoder: &mut wgpu::CommandEncoder, targets: &Targets) {
        let directions = self.lights.iter().map(|light| light.directions).max().unwrap_or(0);
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "horizons");
        pass.set_pipeline(&self.pipelines.survey);
        pass.set_bind_group(0, &targets.library_for_survey, &[]);
        pass.set_bind_group(1, &targets.horizons, &[]);
        pass.dispatch_workgroups(directions.div_ceil(SURVEY_GROUP), self.lights.len() as u32, 1);
    }

    fn accumulate_light(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        targets: &Targets,
        [width, height]: [u32; 2],
        surfaces: Option<&wgpu::TextureView>,
    ) {
        let library_group = self.library_group(targets);
        let surfaces = surfaces.unwrap_or(&self.no_surfaces);
        self.light_group.take_if(|(bound, _)| bound != surfaces);
        let (_, light_group) = self.light_group.get_or_insert_with(|| {
            let resources = [&targets.light, surfaces].map(BindingResource::TextureView);
            (surfaces.clone(), bind::group(&self.device, &self.pipelines.layouts.light, resources))
        });
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "light");
        pass.set_pipeline(&self.pipelines.accumulate);
        pass.set_bind_group(0, library_group, &[]);
        pass.set_bind_group(1, &*light_group, &[]);
        // Blocks of 2×2 pixels may start one pixel off the screen.
        pass.dispatch_workgroups((width + 1).div_ceil(TILE[0]), (height + 1).div_ceil(TILE[1]), 1);
    }
}

fn check(frame: &Frame, max_side: u32) -> Result<(), Error> {
    let camera = frame.camera;
    let has_size = camera.size.iter().all(|side| (1..=max_side).contains(side));
    let has_zoom = (1e-6..1e9).contains(&camera.pixels_per_unit);
    if !has_size || !has_zoom || !camera.centre.is_finite() {
        Err(Error::Input("the 2D camera is unusable; give it a size that the device allows, and a positive zoom"))
    } else if frame.lights.len() > MAX_LIGHTS {
        Err(Error::Input("there are over 65,535 2D lights; leave out those that are far off the screen"))
    } else {
        Ok(())
    }
}
