//! 2D shadows: sprites and tiles cast through one jump-flooded field, which serves every light. There is no bake.

mod lattice;
mod resources;
mod scene;

use shadowbake_shaders::flat::TILE;
use wgpu::{BindingResource, BufferUsages};

use self::lattice::{GpuFlat, GpuLight2d, GpuSprite, Lattice};
use self::resources::{Buffers, Pipelines, Targets};
pub use self::scene::{Batch, Camera, Extent, Frame, Light, OwnDraws, Settings, Sprite};
use crate::gpu::bind;
use crate::gpu::timer::{self, Timer};
use crate::{Error, wgpu};

/// What a host's own draws write to the mask: a caster that no ray escapes.
pub const OWN_CASTER: u32 = 1;
/// The ground and the host's own casters come before the sprites.
const FIRST_SPRITE: u32 = 2;
/// The most workgroups along one side of a dispatch.
const MAX_LIGHTS: usize = u16::MAX as usize;

/// The field and the passes for one 2D view.
pub struct Shadows2d {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: Pipelines,
    buffers: Buffers,
    targets: Option<Targets>,
    no_surfaces: wgpu::TextureView,
    timer: Option<Timer>,
    /// What the field was made from.
    built: Option<(Lattice, u64)>,
    sprites: Vec<GpuSprite>,
    textures: Vec<(wgpu::TextureView, usize)>,
    all_cast: bool,
    lights: Vec<GpuLight2d>,
}

impl Shadows2d {
    /// With `timing`, measures the passes if the device has `TIMESTAMP_QUERY`.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, timing: bool) -> Self {
        let buffer = |usage| bind::buffer(device, "shadowbake 2D", size_of::<GpuFlat>(), usage);
        let (shape, usage) = (wgpu::TextureViewDimension::D2, wgpu::TextureUsages::TEXTURE_BINDING);
        Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines: Pipelines::new(device),
            buffers: Buffers {
                uniform: buffer(BufferUsages::UNIFORM),
                sprites: buffer(BufferUsages::STORAGE),
                lights: buffer(BufferUsages::STORAGE),
                horizons: buffer(BufferUsages::STORAGE),
            },
            targets: None,
            no_surfaces: bind::view(
                device,
                "shadowbake no surfaces",
                [1; 3],
                shape,
                wgpu::TextureFormat::Rgba8Unorm,
                usage,
            ),
            timer: timing.then(|| Timer::new(device, queue)).flatten(),
            built: None,
            sprites: Vec::new(),
            textures: Vec::new(),
            all_cast: true,
            lights: Vec::new(),
        }
    }

    /// Records a frame; submit it before the next. Returns whether the field had to be rebuilt.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, frame: Frame) -> Result<bool, Error> {
        let Frame { camera, settings, batches, lights, surfaces, own_draws, accumulate } = frame;
        let max_side = self.device.limits().max_texture_dimension_2d.min(16_384);
        if !camera.size.iter().all(|side| (1..=max_side).contains(side))
            || !camera.centre.is_finite()
            || !(1e-6..1e9).contains(&camera.pixels_per_unit)
        {
            return Err(Error::Input(
                "the 2D camera is unusable; give it a size that the device allows, and a positive zoom",
            ));
        }
        if lights.len() > MAX_LIGHTS {
            return Err(Error::Input("there are over 65,535 2D lights; leave out those that are far off the screen"));
        }
        let lattice = Lattice::new(camera, &settings, max_side);
        let mut rebuild = self.take_sprites(&lattice, batches)
            | (self.built.replace((lattice, settings.revision)) != Some((lattice, settings.revision)));
        self.built.take_if(|_| own_draws.is_some());
        let mut horizon_words = 0;
        self.lights.splice(.., lights.iter().map(|light| lattice.light(light, &mut horizon_words)));

        let Self { device, queue, buffers, .. } = self;
        let grew = bind::fit_buffer(device, &mut buffers.sprites, size_of_val(&self.sprites[..]))
            | bind::fit_buffer(device, &mut buffers.lights, size_of_val(&self.lights[..]))
            | bind::fit_buffer(device, &mut buffers.horizons, 4 * horizon_words as usize);
        self.targets.take_if(|targets| grew || targets.key != (camera.size, lattice.mask_size, lattice.texel));
        rebuild |= self.targets.is_none() || own_draws.is_some();
        self.targets
            .get_or_insert_with(|| Targets::new(device, queue, &self.pipelines, buffers, camera.size, &lattice));
        queue.write_buffer(&buffers.uniform, 0, bytemuck::bytes_of(&lattice.uniform(camera, &settings, lights.len())));
        queue.write_buffer(&buffers.lights, 0, bytemuck::cast_slice(&self.lights));

        self.timer.iter_mut().for_each(Timer::begin);
        if rebuild {
            self.queue.write_buffer(&self.buffers.sprites, 0, bytemuck::cast_slice(&self.sprites));
            self.draw_masks(encoder, &lattice, own_draws);
            self.flood(encoder);
        }
        self.survey(encoder);
        if accumulate {
            self.accumulate(encoder, camera.size, surfaces);
        }
        self.timer.iter_mut().for_each(|timer| timer.end(encoder));
        Ok(rebuild)
    }

    /// Returns whether they differ from the last frame's.
    fn take_sprites(&mut self, lattice: &Lattice, batches: &[Batch]) -> bool {
        let sprites = || batches.iter().flat_map(|batch| batch.sprites);
        let converted = || {
            [lattice::ground(); FIRST_SPRITE as usize].into_iter().chain(sprites().map(|sprite| lattice.sprite(sprite)))
        };
        let textures = || batches.iter().map(|batch| (batch.texture.clone(), batch.sprites.len()));
        let changed = !converted().eq(self.sprites.iter().copied()) || !textures().eq(self.textures.iter().cloned());
        if changed {
            self.sprites.splice(.., converted());
            self.textures.splice(.., textures());
            self.all_cast = sprites().all(|sprite| sprite.casts);
        }
        changed
    }

    fn draw_masks(&mut self, encoder: &mut wgpu::CommandEncoder, lattice: &Lattice, mut own_draws: Option<OwnDraws>) {
        let Some(Targets { masks, sprite_groups, .. }) = &mut self.targets else { return };
        sprite_groups.retain(|(texture, _)| self.textures.iter().any(|(used, _)| used == texture));
        for (view, pipeline) in masks.iter().zip(&self.pipelines.sprites).take(if self.all_cast { 1 } else { 2 }) {
            let target = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("shadowbake sprites"),
                color_attachments: &[Some(target)],
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            let mut first = FIRST_SPRITE;
            for (texture, count) in &self.textures {
                let at = sprite_groups.iter().position(|(bound, _)| bound == texture).unwrap_or_else(|| {
                    let resources = [
                        self.buffers.uniform.as_entire_binding(),
                        self.buffers.sprites.as_entire_binding(),
                        BindingResource::TextureView(texture),
                    ];
                    sprite_groups
                        .push((texture.clone(), bind::group(&self.device, &self.pipelines.sprite_layout, resources)));
                    sprite_groups.len() - 1
                });
                pass.set_bind_group(0, &sprite_groups[at].1, &[]);
                pass.draw(0..4, first..first + *count as u32);
                first += *count as u32;
            }
            own_draws.take().into_iter().for_each(|draw| draw(&mut pass, lattice.extent()));
        }
    }

    fn flood(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(Targets { floods, .. }) = &self.targets else { return };
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "field");
        for (at, (group, [across, down])) in floods.iter().enumerate() {
            pass.set_pipeline(&self.pipelines.flood[usize::from(at > 0) + usize::from(at + 1 == floods.len())]);
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(*across, *down, 1);
        }
    }

    fn survey(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(Targets { survey: [library, output], .. }) = &self.targets else { return };
        let directions = self.lights.iter().map(|light| light.directions).max().unwrap_or(0);
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "horizons");
        pass.set_pipeline(&self.pipelines.survey);
        pass.set_bind_group(0, library, &[]);
        pass.set_bind_group(1, output, &[]);
        pass.dispatch_workgroups(directions.div_ceil(64), self.lights.len() as u32, 1);
    }

    fn accumulate(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        [width, height]: [u32; 2],
        surfaces: Option<&wgpu::TextureView>,
    ) {
        let (Some(Targets { light, output, library, .. }), surfaces) =
            (&mut self.targets, surfaces.unwrap_or(&self.no_surfaces))
        else {
            return;
        };
        output.take_if(|(bound, _)| bound != surfaces);
        let bind = || {
            (
                surfaces.clone(),
                bind::group(
                    &self.device,
                    &self.pipelines.output_layout,
                    [&*light, surfaces].map(BindingResource::TextureView),
                ),
            )
        };
        let mut pass = timer::compute_pass(encoder, &mut self.timer, "light");
        pass.set_pipeline(&self.pipelines.accumulate);
        pass.set_bind_group(0, &library[usize::from(self.all_cast)], &[]);
        pass.set_bind_group(1, &output.get_or_insert_with(bind).1, &[]);
        pass.dispatch_workgroups((width + 1).div_ceil(TILE[0]), (height + 1).div_ceil(TILE[1]), 1);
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
        &self.pipelines.library_layout
    }

    /// Their bind group for this frame. `None` before the first.
    pub fn bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.targets.as_ref().map(|targets| &targets.library[usize::from(self.all_cast)])
    }

    /// The GPU milliseconds of the `field`, `horizons` and `light` passes, a few frames late.
    pub fn pass_times(&self) -> &[(&'static str, f64)] {
        self.timer.as_ref().map_or(&[], Timer::latest)
    }
}
