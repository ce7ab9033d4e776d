//! The textures and buffers of one view, and their bindings.

use std::sync::Arc;

use bytemuck::Zeroable;
use shadowbake_shaders::{Axis, CELL, Pass, TILE, suits_reuse};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension as Shape};

use super::history::{GpuHistory, History, LightSet, Reuse};
use super::legend::Legend;
use super::library::{GpuMaskedView, Library, LibraryGroup, MASK_FORMAT, TILES_FORMAT, ViewResources};
use super::pipelines::{DEPTH_FORMAT, DOUBTS_FORMAT, PLANS_FORMAT, PROBES_FORMAT, SKY_SITES_FORMAT};
use super::sizes::{corner_count, tile_count};
use crate::compat::wgpu;
use crate::gpu::readback::Readback;
use crate::gpu::timer::Timer;
use crate::gpu::{Gpu, bind};
use crate::view::{GpuView, PixelProjection, View, Viewport};

/// Enough for every pass of a frame, with either mask, on each of three depth buffers that a host swaps between.
const BINDINGS_KEPT: usize = 2 * 3 * (Pass::OF_SUNS.len() + Pass::OF_LAMPS.len() + Pass::OF_SKY.len() + 1);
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
    /// Maps or contact shadows are joined to the mask.
    pub joins: bool,
}

impl MaskSize {
    fn suits_reuse(self) -> bool {
        suits_reuse(self.pixels, self.lights)
    }

    fn needs_two_masks(self) -> bool {
        self.joins || self.suits_reuse()
    }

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

/// Which of a view's two masks has which part in a frame.
#[derive(Clone, Copy, Default, PartialEq)]
struct Roles {
    /// It takes what the field gives, and the other has the last frame's. The two copies of depth go likewise.
    marched: usize,
    /// Hosts read it.
    shown: usize,
}

/// What reprojection keeps and finds. In a view that reuses nothing, each is one texel.
struct ReuseTargets {
    depths: [wgpu::TextureView; 2],
    doubts: wgpu::TextureView,
    tile_doubts: wgpu::TextureView,
    uniform: wgpu::Buffer,
    written: Option<GpuHistory>,
}

impl ReuseTargets {
    fn new(device: &wgpu::Device, size: MaskSize) -> Self {
        let texture = |label, extent, shape, format| {
            let extent = if size.suits_reuse() { extent } else { [1; 3] };
            bind::view(device, label, extent, shape, format, bind::WRITTEN_AND_READ)
        };
        let [width, height] = size.pixels;
        let [across, down] = tile_count(size.pixels);
        let cells = [across * TILE[0] / CELL, down * TILE[1] / CELL, size.lights];
        Self {
            depths: ["shadowbake depth"; 2].map(|label| texture(label, [width, height, 1], Shape::D2, DEPTH_FORMAT)),
            doubts: texture("shadowbake doubts", cells, Shape::D2Array, DOUBTS_FORMAT),
            tile_doubts: texture("shadowbake tile doubts", [across, down, 1], Shape::D2, TILES_FORMAT),
            uniform: bind::buffer(device, "shadowbake history", size_of::<GpuHistory>(), BufferUsages::UNIFORM),
            written: None,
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
    /// They differ only in their masks.
    results: [ViewResources; 2],
    roles: Roles,
    history: History,
    reuse: ReuseTargets,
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
    library_groups: [LibraryGroup; 2],
    bound: Vec<Bound>,
}

struct Bound {
    layout: wgpu::BindGroupLayout,
    pass: Pass,
    roles: Roles,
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
        let mask_size = [width, height, size.mask_layers];
        let first = ViewResources::new(device, mask_size, tile_count(size.pixels));
        let second = first.with_mask(device, if size.needs_two_masks() { mask_size } else { [1; 3] });
        let results = [first, second];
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
            library_groups: library_groups(gpu, shared, &results),
            roles: Roles::default(),
            history: History::default(),
            reuse: ReuseTargets::new(device, size),
            bound: Vec::with_capacity(BINDINGS_KEPT),
            results,
        }
    }

    pub fn suits(&self, shared: &Shared, needed: MaskSize) -> bool {
        Arc::ptr_eq(&self.device, &shared.identity)
            && self.size.pixels == needed.pixels
            && self.size.mask_layers >= needed.mask_layers
            && (self.size.needs_two_masks() || !needed.needs_two_masks())
            && self.size.lights >= needed.lights
            && self.size.sky_sites.iter().zip(needed.sky_sites).all(|(&held, needed)| held >= needed)
    }

    pub fn forget_earlier_frames(&mut self) {
        self.rays_out_of_steps = 0;
        self.history.forget();
        self.counter.discard();
        if let Some(timer) = &mut self.timer {
            timer.forget();
        }
    }

    pub fn library_group(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        self.library_groups[self.roles.shown].get(gpu)
    }

    pub fn begin_frame(
        &mut self,
        gpu: &Gpu,
        shared: &Shared,
        encoder: &mut wgpu::CommandEncoder,
        viewport: Viewport,
        uniform: GpuView,
    ) {
        if self.library_group(gpu).is_none() {
            self.library_groups = library_groups(gpu, shared, &self.results);
        }
        self.viewport = viewport;
        let camera = uniform.eye - gpu.frame().eye;
        let masked_view = GpuMaskedView { camera, origin: [viewport.x, viewport.y], ..Zeroable::zeroed() };
        if std::mem::replace(&mut self.masked_view, masked_view) != masked_view {
            bind::write(&gpu.queue, &self.results[0].masked_view, 0, bytemuck::bytes_of(&masked_view));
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

    /// Gives the masks their parts in this frame, and returns the lights that are to be reprojected.
    pub fn follow_last_frame(&mut self, gpu: &Gpu, projection: PixelProjection, joins: bool) -> LightSet {
        let Reuse { unchanged, uniform } = self.history.advance(gpu, projection, self.size.pixels);
        if self.reuse.written.replace(uniform) != Some(uniform) {
            bind::write(&gpu.queue, &self.reuse.uniform, 0, bytemuck::bytes_of(&uniform));
        }
        let marched = self.roles.marched ^ usize::from(!unchanged.is_empty());
        self.roles = Roles { marched, shown: marched ^ usize::from(joins) };
        unchanged
    }

    pub fn end_frame(&mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) {
        if let Some(view) = gpu.frame().debug_view() {
            self.legend.take_if(|legend| !legend.is_of(&view));
            let legend = self.legend.get_or_insert_with(|| Legend::new(gpu, &view, self.viewport.height));
            legend.copy_to(encoder, self.results[self.roles.shown].mask.texture(), gpu.frame().debug_layer);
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
                && bound.roles == self.roles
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
            roles: self.roles,
            depth: view.depth.clone(),
            normals: view.normals.cloned(),
            group: bind::group(&gpu.device, layout, self.resources(shared, pass, view)),
        });
        &self.bound[self.bound.len() - 1].group
    }

    fn resources<'a>(&'a self, shared: &'a Shared, pass: Pass, view: &View<'a>) -> Vec<BindingResource<'a>> {
        let Roles { marched, shown } = self.roles;
        let tiles = &self.results[0].tiles;
        let output = match pass {
            Pass::LampTiles => tiles,
            Pass::Probe | Pass::FilterCorners => &self.probes,
            Pass::PlanCorners => &self.corners,
            Pass::PlanPixels => &self.cells,
            Pass::FilterSky(Axis::Across) | Pass::SmoothSky(Axis::Across) => &self.sky_sites[1],
            Pass::TraceSky | Pass::FilterSky(Axis::Down) | Pass::SmoothSky(Axis::Down) => &self.sky_sites[0],
            Pass::Reproject | Pass::Trace | Pass::WriteMask | Pass::LeftOvers => &self.results[marched].mask,
            Pass::Join | Pass::WriteSky | Pass::DebugView => &self.results[shown].mask,
        };
        // A pass cannot also read what it writes.
        let input = |own, blank| if own == output { blank } else { own };
        let plans_rays = matches!(pass, Pass::Probe | Pass::PlanCorners | Pass::PlanPixels);
        let textures = [
            view.depth,
            view.normals.unwrap_or(&shared.blank_normals),
            output,
            input(tiles, &shared.library.blank.tiles),
            input(&self.probes, &shared.blank_records),
            input(&self.corners, &shared.blank_records),
            if plans_rays { &self.reuse.doubts } else { &self.cells },
        ];
        let mut resources = vec![self.uniform.as_entire_binding()];
        resources.extend(textures.map(BindingResource::TextureView));
        resources.push(self.list.as_entire_binding());
        resources.push(BindingResource::Sampler(&shared.nearest));
        let sites_or_doubts = match pass {
            Pass::Reproject => &shared.library.blank.tiles,
            _ if Pass::OF_LAMPS.contains(&pass) => &self.reuse.tile_doubts,
            _ => input(&self.sky_sites[0], &self.sky_sites[1]),
        };
        let last = marched ^ 1;
        let other_mask = input(&self.results[marched].mask, &self.results[last].mask);
        resources.extend([sites_or_doubts, other_mask, &self.reuse.depths[last]].map(BindingResource::TextureView));
        resources.push(self.reuse.uniform.as_entire_binding());
        if pass == Pass::Reproject {
            let outputs = [&self.reuse.depths[marched], &self.reuse.doubts, &self.reuse.tile_doubts];
            resources.extend(outputs.map(BindingResource::TextureView));
        }
        resources
    }
}

fn library_groups(gpu: &Gpu, shared: &Shared, results: &[ViewResources; 2]) -> [LibraryGroup; 2] {
    results.each_ref().map(|results| LibraryGroup::new(gpu, &shared.library.layout, results))
}
