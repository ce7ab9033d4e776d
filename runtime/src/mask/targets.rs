//! The textures and buffers of one view, and their bindings.

use std::sync::Arc;

use shadowbake_shaders::{Pass, Variant};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension as Shape};

use super::{corner_count, tile_count};
use crate::gpu::readback::Readback;
use crate::gpu::timer::Timer;
use crate::gpu::{Gpu, MASK_FORMAT, PLANS_FORMAT, PROBES_FORMAT, TILES_FORMAT, bind};
use crate::view::GpuView;
use crate::{View, wgpu};

/// Enough for every pass of the suns and of the lamps, on each of three depth buffers that a host swaps between.
const BINDINGS_KEPT: usize = 3 * 2 * Pass::ALL.len();
/// The list starts with the count of rays that ran out of steps, and then the count of rays.
const COUNTER_BYTES: u64 = 4;
const RAY_BYTES: u64 = 8;
/// A small view has more of its pixels in penumbrae, so its list has more room for each.
const SMALL_VIEW_RAYS: u64 = 1 << 21;
/// The records have 24 bits for a place in the list.
const MAX_RAYS: u64 = 1 << 24;

/// What targets are sized for.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: [u32; 2],
    pub mask_layers: u32,
    /// The suns or the lamps, whichever are more. They take turns with the records.
    pub lights: u32,
}

impl Layout {
    fn listed_rays(self) -> u64 {
        let pixels = u64::from(self.size[0]) * u64::from(self.size[1]);
        let usual = pixels * u64::from(self.lights.div_ceil(8));
        usual.max(SMALL_VIEW_RAYS.min(4 * usual)).min(MAX_RAYS)
    }
}

pub struct Targets {
    pub timer: Option<Timer>,
    pub rays_out_of_steps: u32,
    device: Arc<()>,
    layout: Layout,
    mask: wgpu::TextureView,
    tiles: wgpu::TextureView,
    probes: wgpu::TextureView,
    corners: wgpu::TextureView,
    cells: wgpu::TextureView,
    list: wgpu::Buffer,
    counter: Readback,
    uniform: wgpu::Buffer,
    written: Option<GpuView>,
    library_group: wgpu::BindGroup,
    /// The scene's group when the library's was made. If that has been replaced, so must the library's be.
    scene_group: wgpu::BindGroup,
    bound: Vec<Bound>,
}

struct Bound {
    layout: wgpu::BindGroupLayout,
    pass: Pass,
    depth: wgpu::TextureView,
    normals: Option<wgpu::TextureView>,
    group: wgpu::BindGroup,
}

impl Targets {
    pub fn new(gpu: &Gpu, layout: Layout, timing: bool) -> Self {
        let device = &gpu.device;
        let texture = |label, [width, height]: [u32; 2], layers, shape, format| {
            bind::view(device, label, [width, height, layers], shape, format, bind::WRITTEN_AND_READ)
        };
        let records = |label, format| texture(label, corner_count(layout.size), layout.lights, Shape::D2Array, format);
        let mask = texture("shadowbake mask", layout.size, layout.mask_layers, Shape::D2Array, MASK_FORMAT);
        let tiles = texture("shadowbake tiles", tile_count(layout.size), 1, Shape::D2, TILES_FORMAT);
        let list_bytes =
            (RAY_BYTES * layout.listed_rays()).min(device.limits().max_storage_buffer_binding_size / 16 * 16);
        let list_usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            timer: timing.then(|| Timer::new(device, &gpu.queue)).flatten(),
            rays_out_of_steps: 0,
            device: gpu.identity.clone(),
            layout,
            probes: records("shadowbake probes", PROBES_FORMAT),
            corners: records("shadowbake corners", PLANS_FORMAT),
            cells: records("shadowbake cells", PLANS_FORMAT),
            list: bind::buffer(device, "shadowbake list", list_bytes as usize, list_usage),
            counter: Readback::new(device, COUNTER_BYTES as usize),
            uniform: bind::buffer(device, "shadowbake view", size_of::<GpuView>(), BufferUsages::UNIFORM),
            written: None,
            library_group: gpu.library_group(&mask, &tiles),
            scene_group: gpu.scene_group.clone(),
            bound: Vec::with_capacity(BINDINGS_KEPT),
            mask,
            tiles,
        }
    }

    pub fn suits(&self, gpu: &Gpu, needed: Layout) -> bool {
        Arc::ptr_eq(&self.device, &gpu.identity)
            && self.layout.size == needed.size
            && self.layout.mask_layers >= needed.mask_layers
            && self.layout.lights >= needed.lights
    }

    pub fn library_group(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        (self.scene_group == gpu.scene_group).then_some(&self.library_group)
    }

    pub fn begin_frame(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, uniform: GpuView) {
        if self.scene_group != gpu.scene_group {
            self.library_group = gpu.library_group(&self.mask, &self.tiles);
            self.scene_group = gpu.scene_group.clone();
        }
        if self.written.replace(uniform) != Some(uniform) {
            gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&uniform));
        }
        if let Some(timer) = &mut self.timer {
            timer.begin();
        }
        self.counter.collect(|bytes| self.rays_out_of_steps = bytemuck::pod_read_unaligned(bytes));
        encoder.clear_buffer(&self.list, 0, Some(COUNTER_BYTES));
    }

    pub fn end_frame(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if let Some(timer) = &mut self.timer {
            timer.end(encoder);
        }
        self.counter.request(encoder, &self.list);
    }

    pub fn view_group(&mut self, gpu: &mut Gpu, pass: Pass, variant: Variant, view: &View) -> &wgpu::BindGroup {
        let layout = gpu.pipeline(pass, variant).view_layout.clone();
        let is_it = |bound: &Bound| {
            (bound.pass, &bound.layout, &bound.depth, bound.normals.as_ref())
                == (pass, &layout, view.depth, view.normals)
        };
        let at = self.bound.iter().position(is_it).unwrap_or_else(|| {
            if self.bound.len() == BINDINGS_KEPT {
                self.bound.remove(0);
            }
            let group = self.bind(gpu, &layout, pass, view);
            self.bound.push(Bound { layout, pass, depth: view.depth.clone(), normals: view.normals.cloned(), group });
            self.bound.len() - 1
        });
        &self.bound[at].group
    }

    fn bind(&self, gpu: &Gpu, layout: &wgpu::BindGroupLayout, pass: Pass, view: &View) -> wgpu::BindGroup {
        let output = match pass {
            Pass::LampTiles => &self.tiles,
            Pass::Probe | Pass::FilterCorners => &self.probes,
            Pass::PlanCorners => &self.corners,
            Pass::PlanPixels => &self.cells,
            Pass::Trace | Pass::WriteMask | Pass::LeftOvers => &self.mask,
        };
        // A pass cannot also read what it writes.
        let input = |own, blank| if own == output { blank } else { own };
        let textures = [
            view.depth,
            view.normals.unwrap_or(&gpu.blank_normals),
            output,
            input(&self.tiles, &gpu.blank_tiles),
            input(&self.probes, &gpu.blank_records),
            input(&self.corners, &gpu.blank_records),
            input(&self.cells, &gpu.blank_records),
        ];
        let resources = [self.uniform.as_entire_binding()]
            .into_iter()
            .chain(textures.map(BindingResource::TextureView))
            .chain([self.list.as_entire_binding()]);
        bind::group(&gpu.device, layout, resources)
    }
}
