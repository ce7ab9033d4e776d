//! One view's shadow mask, and the passes that fill it.

use std::sync::Arc;

use shadowbake_shaders::{Pass, TILE, Variant};
use wgpu::{BindingResource, TextureViewDimension as Shape};

use crate::gpu::timer::{self, Timer};
use crate::gpu::{Gpu, MASK_FORMAT, TILES_FORMAT, bind};
use crate::view::GpuView;
use crate::{View, wgpu};

/// Hosts that swap between depth buffers keep a binding for each.
const BINDINGS_KEPT: usize = 12;

/// The visibility of every light at every pixel of one view. Keep one for each view; it sizes itself.
#[derive(Default)]
pub struct Mask {
    targets: Option<Targets>,
}

struct Targets {
    device: Arc<()>,
    mask: wgpu::TextureView,
    tiles: wgpu::TextureView,
    uniform: wgpu::Buffer,
    written: Option<GpuView>,
    /// The library's group, and the scene's that it was made alongside.
    library: (wgpu::BindGroup, wgpu::BindGroup),
    bound: Vec<Bound>,
    timer: Option<Timer>,
}

struct Bound {
    layout: wgpu::BindGroupLayout,
    depth: wgpu::TextureView,
    normals: Option<wgpu::TextureView>,
    group: wgpu::BindGroup,
}

impl Mask {
    /// The name and GPU milliseconds of each pass, a few frames late. Empty without [`Options::timing`](crate::Options::timing).
    pub fn pass_times(&self) -> &[(&'static str, f64)] {
        self.targets.as_ref().and_then(|targets| targets.timer.as_ref()).map_or(&[], Timer::latest)
    }

    pub(crate) fn library_group(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        self.targets.as_ref().filter(|targets| targets.library.1 == gpu.scene_group).map(|targets| &targets.library.0)
    }

    pub(crate) fn record(
        &mut self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        uniform: GpuView,
        timing: bool,
    ) {
        let [width, height] = view.size();
        let lamp_layers = gpu.frame.lamp_count.div_ceil(4);
        self.targets.take_if(|targets| {
            let size = targets.mask.texture().size();
            !Arc::ptr_eq(&targets.device, &gpu.identity)
                || (size.width, size.height) != (width, height)
                || size.depth_or_array_layers <= lamp_layers
        });
        let targets = self.targets.get_or_insert_with(|| Targets::new(gpu, [width, height, 1 + lamp_layers], timing));
        if targets.library.1 != gpu.scene_group {
            targets.library = (gpu.library_group(&targets.mask, &targets.tiles), gpu.scene_group.clone());
        }
        if targets.written.replace(uniform) != Some(uniform) {
            gpu.queue.write_buffer(&targets.uniform, 0, bytemuck::bytes_of(&uniform));
        }

        let (suns, lamps) = gpu.frame.lights.split_at(crate::MAX_SUNS);
        let [sun_cones, lamp_cones] = [suns, lamps].map(|lights| lights.iter().any(|light| light.cones > 0));
        let sun = Variant { contact: gpu.frame.contact_reach > 0.0, cones: sun_cones, ..view.variant() };
        let passes = [
            ("sun", Pass::Sun, sun, gpu.frame.sun_count.min(1)),
            ("lamp_tiles", Pass::LampTiles, view.variant(), lamp_layers.min(1)),
            ("lamps", Pass::Lamps, Variant { cones: lamp_cones, ..view.variant() }, lamp_layers),
        ];
        targets.timer.iter_mut().for_each(Timer::begin);
        for (name, pass, variant, layers) in passes.into_iter().filter(|pass| pass.3 > 0) {
            let mut commands = timer::compute_pass(encoder, &mut targets.timer, name);
            commands.set_bind_group(0, &gpu.scene_group, &[]);
            commands.set_bind_group(1, targets.view_group(gpu, pass, variant, view), &[]);
            if let Some((_, group)) = gpu.host.as_ref().and_then(|host| host.bindings.as_ref()) {
                commands.set_bind_group(2, group, &[]);
            }
            commands.set_pipeline(&gpu.pipeline(pass, variant).pipeline);
            let tile = crate::hack_tile();
            commands.dispatch_workgroups(width.div_ceil(tile[0]), height.div_ceil(tile[1]), layers);
        }
        targets.timer.iter_mut().for_each(|timer| timer.end(encoder));
    }
}

impl Targets {
    fn new(gpu: &Gpu, size: [u32; 3], timing: bool) -> Self {
        let (device, tile_count) = (&gpu.device, [size[0].div_ceil(TILE[0]), size[1].div_ceil(TILE[1]), 1]);
        let mask = bind::view(device, "shadowbake mask", size, Shape::D2Array, MASK_FORMAT, bind::WRITTEN_AND_READ);
        let tiles = bind::view(device, "shadowbake tiles", tile_count, Shape::D2, TILES_FORMAT, bind::WRITTEN_AND_READ);
        Self {
            device: gpu.identity.clone(),
            uniform: bind::buffer(device, "shadowbake view", size_of::<GpuView>(), wgpu::BufferUsages::UNIFORM),
            written: None,
            library: (gpu.library_group(&mask, &tiles), gpu.scene_group.clone()),
            bound: Vec::with_capacity(BINDINGS_KEPT),
            timer: timing.then(|| Timer::new(device, &gpu.queue)).flatten(),
            mask,
            tiles,
        }
    }

    fn view_group(&mut self, gpu: &mut Gpu, pass: Pass, variant: Variant, view: &View) -> &wgpu::BindGroup {
        let layout = gpu.pipeline(pass, variant).view_layout.clone();
        let is_it = |bound: &Bound| {
            bound.layout == layout && bound.depth == *view.depth && bound.normals.as_ref() == view.normals
        };
        let at = self.bound.iter().position(is_it).unwrap_or_else(|| {
            let (output, tiles) =
                if pass == Pass::LampTiles { (&self.tiles, &gpu.blank_tiles) } else { (&self.mask, &self.tiles) };
            let textures = [view.depth, view.normals.unwrap_or(&gpu.blank_normals), output, tiles]
                .map(BindingResource::TextureView);
            let group =
                bind::group(&gpu.device, &layout, [self.uniform.as_entire_binding()].into_iter().chain(textures));
            if self.bound.len() == BINDINGS_KEPT {
                self.bound.remove(0);
            }
            self.bound.push(Bound { layout, depth: view.depth.clone(), normals: view.normals.cloned(), group });
            self.bound.len() - 1
        });
        &self.bound[at].group
    }
}
