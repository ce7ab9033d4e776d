//! The textures and buffers of one view, and their bindings.

use std::sync::Arc;

use bytemuck::Zeroable;
use shadowbake_shaders::{Axis, Pass};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension as Shape};

use super::legend::Legend;
use super::library::{GpuMaskedView, Library, LibraryGroup, MASK_FORMAT, ViewResources};
use super::pipelines::{PLANS_FORMAT, PROBES_FORMAT, SKY_SITES_FORMAT};
use super::sizes::{corner_count, tile_count};
use crate::compat::wgpu;
use crate::gpu::readback::Readback;
use crate::gpu::timer::Timer;
use crate::gpu::{Gpu, bind};
use crate::view::{GpuView, View, Viewport};

/// Enough for every pass of a frame, on each of three depth buffers that a host swaps between.
const BINDINGS_KEPT: usize = 3 * (Pass::OF_SUNS.len() + Pass::OF_LAMPS.len() + Pass::OF_SKY.len() + 1);
/// The list starts with the count of rays that ran out of steps, and then the count of rays.
const COUNTER_BYTES: u64 = 4;
const RAY_BYTES: u64 = 8;
/// A small view has more of its pixels in penumbrae, so its list has more room for each.
const SMALL_VIEW_RAYS: u64 = 1 << 21;
/// The records have 24 bits for a place in the list, and the last value means that there was no room.
const MAX_RAYS: u64 = (1 << 24) - 2;

/// What targets are sized for.
#[derive(Clone, Copy)]
pub struct MaskSize {
    pub pixels: [u32; 2],
    pub mask_layers: u32,
    /// The suns or the lamps, whichever are more. They take turns with the records.
    pub lights: u32,
    pub sky_sites: [u32; 2],
}

impl MaskSize {
    fn listed_rays(self) -> u64 {
        let pixels = u64::from(self.pixels[0]) * u64::from(self.pixels[1]);
        let usual = pixels * u64::from(self.lights.div_ceil(8));
        usual.max(SMALL_VIEW_RAYS.min(4 * usual)).min(MAX_RAYS)
    }
}

/// What the targets of all views on one device share.
pub struct Shared {
    pub library: Library,
    blank_normals: wgpu::TextureView,
    blank_records: wgpu::TextureView,
    nearest: wgpu::Sampler,
    timing: bool,
    /// Tells one device's resources from its successor's.
    identity: Arc<()>,
}

impl Shared {
    pub fn new(gpu: &Gpu, timing: bool) -> Self {
        Self {
            library: Library::new(gpu),
            blank_normals: bind::blank(&gpu.device, Shape::D2, MASK_FORMAT),
            blank_records: bind::blank(&gpu.device, Shape::D2Array, PROBES_FORMAT),
            nearest: gpu.device.create_sampler(&wgpu::SamplerDescriptor::default()),
            timing,
            identity: Arc::new(()),
        }
    }
}

pub struct Targets {
    pub timer: Option<Timer>,
    pub rays_out_of_steps: u32,
    /// As of the last frame that was recorded.
    pub viewport: Viewport,
    device: Arc<()>,
    size: MaskSize,
    results: ViewResources,
    probes: wgpu::TextureView,
    corners: wgpu::TextureView,
    cells: wgpu::TextureView,
    /// Each of the sky's passes reads one of these, and writes the other.
    sky_sites: [wgpu::TextureView; 2],
    legend: Option<Legend>,
    list: wgpu::Buffer,
    counter: Readback,
    uniform: wgpu::Buffer,
    written: Option<GpuView>,
    masked_view: GpuMaskedView,
    library_group: LibraryGroup,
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
    pub fn new(gpu: &Gpu, shared: &Shared, size: MaskSize) -> Self {
        let device = &gpu.device;
        let [width, height] = size.pixels;
        let [across, down] = corner_count(size.pixels);
        let records = |label, format| {
            bind::view(device, label, [across, down, size.lights], Shape::D2Array, format, bind::WRITTEN_AND_READ)
        };
        let results = ViewResources::new(device, [width, height, size.mask_layers], tile_count(size.pixels));
        let viewport = Viewport { x: 0, y: 0, width, height };
        let [sites_across, sites_down] = size.sky_sites;
        let sky_sites = |label| {
            bind::view(
                device,
                label,
                [sites_across, sites_down, 1],
                Shape::D2,
                SKY_SITES_FORMAT,
                bind::WRITTEN_AND_READ,
            )
        };
        let list_bytes = (RAY_BYTES * size.listed_rays()).min(bind::max_storage_bytes(device));
        let list_usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Self {
            timer: shared.timing.then(|| Timer::new(device, &gpu.queue)).flatten(),
            rays_out_of_steps: 0,
            viewport,
            device: shared.identity.clone(),
            size,
            probes: records("shadowbake probes", PROBES_FORMAT),
            corners: records("shadowbake corners", PLANS_FORMAT),
            cells: records("shadowbake cells", PLANS_FORMAT),
            sky_sites: ["shadowbake sky sites"; 2].map(sky_sites),
            legend: None,
            list: bind::buffer(device, "shadowbake list", list_bytes as usize, list_usage),
            counter: Readback::new(device, COUNTER_BYTES as usize),
            uniform: bind::buffer(device, "shadowbake view", size_of::<GpuView>(), BufferUsages::UNIFORM),
            written: None,
            masked_view: Zeroable::zeroed(),
            library_group: LibraryGroup::new(gpu, &shared.library.layout, &results),
            bound: Vec::with_capacity(BINDINGS_KEPT),
            results,
        }
    }

    pub fn suits(&self, shared: &Shared, needed: MaskSize) -> bool {
        Arc::ptr_eq(&self.device, &shared.identity)
            && self.size.pixels == needed.pixels
            && self.size.mask_layers >= needed.mask_layers
            && self.size.lights >= needed.lights
            && self.size.sky_sites.iter().zip(needed.sky_sites).all(|(&held, needed)| held >= needed)
    }

    pub fn forget_earlier_frames(&mut self) {
        self.rays_out_of_steps = 0;
        self.counter.discard();
        if let Some(timer) = &mut self.timer {
            timer.forget();
        }
    }

    pub fn library_group(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        self.library_group.get(gpu)
    }

    pub fn begin_frame(
        &mut self,
        gpu: &Gpu,
        shared: &Shared,
        encoder: &mut wgpu::CommandEncoder,
        viewport: Viewport,
        uniform: GpuView,
    ) {
        if self.library_group.get(gpu).is_none() {
            self.library_group = LibraryGroup::new(gpu, &shared.library.layout, &self.results);
        }
        self.viewport = viewport;
        let camera = uniform.eye - gpu.frame().eye;
        let masked_view = GpuMaskedView { camera, origin: [viewport.x, viewport.y], ..Zeroable::zeroed() };
        if std::mem::replace(&mut self.masked_view, masked_view) != masked_view {
            bind::write(&gpu.queue, &self.results.masked_view, 0, bytemuck::bytes_of(&masked_view));
        }
        if self.written.replace(uniform) != Some(uniform) {
            bind::write(&gpu.queue, &self.uniform, 0, bytemuck::bytes_of(&uniform));
        }
        if let Some(timer) = &mut self.timer {
            timer.begin();
        }
        self.counter.collect(|bytes| self.rays_out_of_steps = bytemuck::pod_read_unaligned(bytes));
        encoder.clear_buffer(&self.list, 0, Some(COUNTER_BYTES));
    }

    pub fn end_frame(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        if let Some(view) = gpu.frame().debug_view() {
            self.legend.take_if(|legend| !legend.is_of(&view));
            let legend = self.legend.get_or_insert_with(|| Legend::new(gpu, &view, self.viewport.height));
            legend.copy_to(encoder, self.results.mask.texture(), gpu.frame().debug_layer);
        }
        if let Some(timer) = &mut self.timer {
            timer.end(encoder);
        }
        self.counter.request(encoder, &self.list);
    }

    pub fn view_group(
        &mut self,
        gpu: &Gpu,
        shared: &Shared,
        layout: &wgpu::BindGroupLayout,
        pass: Pass,
        view: &View,
    ) -> &wgpu::BindGroup {
        let is_it = |bound: &Bound| {
            bound.pass == pass
                && bound.layout == *layout
                && bound.depth == *view.depth
                && bound.normals.as_ref() == view.normals
        };
        if let Some(index) = self.bound.iter().position(is_it) {
            return &self.bound[index].group;
        }
        if self.bound.len() == BINDINGS_KEPT {
            self.bound.remove(0);
        }
        self.bound.push(Bound {
            layout: layout.clone(),
            pass,
            depth: view.depth.clone(),
            normals: view.normals.cloned(),
            group: bind::group(&gpu.device, layout, self.resources(shared, pass, view)),
        });
        &self.bound[self.bound.len() - 1].group
    }

    fn resources<'a>(&'a self, shared: &'a Shared, pass: Pass, view: &View<'a>) -> Vec<BindingResource<'a>> {
        let output = match pass {
            Pass::LampTiles => &self.results.tiles,
            Pass::Probe | Pass::FilterCorners => &self.probes,
            Pass::PlanCorners => &self.corners,
            Pass::PlanPixels => &self.cells,
            Pass::FilterSky(Axis::Across) | Pass::SmoothSky(Axis::Across) => &self.sky_sites[1],
            Pass::TraceSky | Pass::FilterSky(Axis::Down) | Pass::SmoothSky(Axis::Down) => &self.sky_sites[0],
            Pass::Trace | Pass::WriteMask | Pass::LeftOvers | Pass::WriteSky | Pass::DebugView => &self.results.mask,
        };
        // A pass cannot also read what it writes.
        let input = |own, blank| if own == output { blank } else { own };
        let textures = [
            view.depth,
            view.normals.unwrap_or(&shared.blank_normals),
            output,
            input(&self.results.tiles, &shared.library.blank.tiles),
            input(&self.probes, &shared.blank_records),
            input(&self.corners, &shared.blank_records),
            input(&self.cells, &shared.blank_records),
        ];
        let mut resources = vec![self.uniform.as_entire_binding()];
        resources.extend(textures.map(BindingResource::TextureView));
        resources.push(self.list.as_entire_binding());
        resources.push(BindingResource::Sampler(&shared.nearest));
        resources.push(BindingResource::TextureView(input(&self.sky_sites[0], &self.sky_sites[1])));
        resources
    }
}
