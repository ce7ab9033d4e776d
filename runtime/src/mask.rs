//! One view's shadow mask, and the passes that fill it.

use std::sync::Arc;

use shadowbake_shaders::{CELL, Pass, TILE, Variant};
use wgpu::{BindingResource, TextureViewDimension as Shape};

use crate::gpu::timer::{self, Timer};
use crate::gpu::{CORNERS_FORMAT, Gpu, MASK_FORMAT, TILES_FORMAT, bind};
use crate::view::GpuView;
use crate::{View, wgpu};

/// Hosts that swap between depth buffers keep a binding for each.
const BINDINGS_KEPT: usize = 21;
/// The refining pass has a team of threads for this many pixels. Few views list more, and then they loop.
const PIXELS_PER_REFINER: u32 = 10;

/// The visibility of every light at every pixel of one view. Keep one for each view; it sizes itself.
#[derive(Default)]
pub struct Mask {
    targets: Option<Targets>,
}

struct Targets {
    device: Arc<()>,
    mask: wgpu::TextureView,
    tiles: wgpu::TextureView,
    corners: wgpu::TextureView,
    list: wgpu::Buffer,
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
        let last_layer = lamp_layers.max(gpu.frame.glass_layer);
        self.targets.take_if(|targets| {
            let size = targets.mask.texture().size();
            !Arc::ptr_eq(&targets.device, &gpu.identity)
                || (size.width, size.height) != (width, height)
                || size.depth_or_array_layers <= last_layer
        });
        let targets = self.targets.get_or_insert_with(|| Targets::new(gpu, [width, height, 1 + last_layer], timing));
        if targets.library.1 != gpu.scene_group {
            targets.library = (gpu.library_group(&targets.mask, &targets.tiles), gpu.scene_group.clone());
        }
        if targets.written.replace(uniform) != Some(uniform) {
            gpu.queue.write_buffer(&targets.uniform, 0, bytemuck::bytes_of(&uniform));
        }

        let (suns, lamps) = gpu.frame.lights.split_at(crate::MAX_SUNS);
        let [sun_cones, lamp_cones] = [suns, lamps].map(|lights| lights.iter().any(|light| light.cones > 1));
        let [sun_maps, lamp_maps] = [suns, lamps].map(|lights| lights.iter().any(|light| light.map != 0));
        let sun =
            Variant { maps: sun_maps, contact: gpu.frame.contact_reach > 0.0, cones: sun_cones, ..view.variant() };
        let lamp = Variant { lamps: true, maps: lamp_maps, cones: lamp_cones, ..view.variant() };

        let tiles = |layers: u32| [width.div_ceil(TILE[0]), height.div_ceil(TILE[1]), layers];
        let corners = |variant: Variant, lights: u32| {
            let [across, down] = variant.corners();
            [corner_count(width).div_ceil(across), corner_count(height).div_ceil(down), lights]
        };
        let (sun_count, lamp_count) = (gpu.frame.sun_count, gpu.frame.lamp_count);
        let refiners = |variant: Variant| {
            let teams = (width * height).div_ceil(PIXELS_PER_REFINER);
            [teams.div_ceil(variant.corners().iter().product()).min(u16::MAX.into()), 1, 1]
        };
        let suns = [
            (Pass::Corners, Variant { contact: false, ..sun }, corners(sun, sun_count)),
            (Pass::Infer, sun, tiles(1)),
            (Pass::Refine, sun, refiners(sun)),
        ];
        let lamps = [
            (Pass::LampTiles, view.variant(), tiles(1)),
            (Pass::Corners, lamp, corners(lamp, lamp_count)),
            (Pass::Infer, lamp, tiles(lamp_layers)),
            (Pass::Refine, lamp, refiners(lamp)),
        ];
        targets.timer.iter_mut().for_each(Timer::begin);
        for (name, _, passes) in [("sun", sun_count, &suns[..]), ("lamps", lamp_count, &lamps)]
            .into_iter()
            .filter(|(_, count, _)| *count > 0)
        {
            let mut commands = timer::compute_pass(encoder, &mut targets.timer, name);
            commands.set_bind_group(0, &gpu.scene_group, &[]);
            for &(pass, variant, [x, y, z]) in passes {
                commands.set_pipeline(&gpu.pipeline(pass, variant).pipeline);
                commands.set_bind_group(1, targets.view_group(gpu, pass, variant, view), &[]);
                if let Some((_, group)) = gpu.host.as_ref().and_then(|host| host.bindings.as_ref()) {
                    commands.set_bind_group(2, group, &[]);
                }
                if let Some((_, group)) = gpu.map_bindings.as_ref().filter(|_| variant.maps) {
                    commands.set_bind_group(3, group, &[]);
                }
                commands.dispatch_workgroups(x, y, z);
            }
        }
        targets.timer.iter_mut().for_each(|timer| timer.end(encoder));
    }
}

fn corner_count(pixels: u32) -> u32 {
    pixels.div_ceil(CELL) + 1
}

impl Targets {
    fn new(gpu: &Gpu, size: [u32; 3], timing: bool) -> Self {
        let (device, tile_count) = (&gpu.device, [size[0].div_ceil(TILE[0]), size[1].div_ceil(TILE[1]), 1]);
        let mask = bind::view(device, "shadowbake mask", size, Shape::D2Array, MASK_FORMAT, bind::WRITTEN_AND_READ);
        let tiles = bind::view(device, "shadowbake tiles", tile_count, Shape::D2, TILES_FORMAT, bind::WRITTEN_AND_READ);
        // Room for every pixel of one layer, or for a quarter of those of all.
        let listed = u64::from(size[0] * size[1]) * u64::from(size[2].max(4)) / 4;
        let list_bytes = (8 + 8 * listed).min(device.limits().max_storage_buffer_binding_size / 16 * 16);
        Self {
            device: gpu.identity.clone(),
            uniform: bind::buffer(device, "shadowbake view", size_of::<GpuView>(), wgpu::BufferUsages::UNIFORM),
            written: None,
            list: bind::buffer(device, "shadowbake list", list_bytes as usize, wgpu::BufferUsages::STORAGE),
            corners: bind::view(
                device,
                "shadowbake corners",
                [corner_count(size[0]), corner_count(size[1]), 4 * size[2]],
                Shape::D2Array,
                CORNERS_FORMAT,
                bind::WRITTEN_AND_READ,
            ),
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
            let [output, tiles, corners] = match pass {
                Pass::LampTiles => [&self.tiles, &gpu.blank_tiles, &gpu.blank_mask],
                Pass::Corners => [&self.corners, &self.tiles, &gpu.blank_mask],
                Pass::Infer | Pass::Refine => [&self.mask, &self.tiles, &self.corners],
            };
            let textures = [view.depth, view.normals.unwrap_or(&gpu.blank_normals), output, tiles, corners]
                .map(BindingResource::TextureView);
            let group = bind::group(
                &gpu.device,
                &layout,
                [self.uniform.as_entire_binding()].into_iter().chain(textures).chain([self.list.as_entire_binding()]),
            );
            if self.bound.len() == BINDINGS_KEPT {
                self.bound.remove(0);
            }
            self.bound.push(Bound { layout, depth: view.depth.clone(), normals: view.normals.cloned(), group });
            self.bound.len() - 1
        });
        &self.bound[at].group
    }
}
