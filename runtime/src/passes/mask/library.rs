//! The bind group that a host's own shaders read shadows through.

use glam::Vec3;
use wgpu::{BindingResource, BindingType, BufferUsages, ShaderStages, TextureFormat, TextureViewDimension as Shape};

use crate::compat::wgpu;
use crate::gpu::{Gpu, SCENE_BINDINGS, bind};
use crate::layout::shared;

pub const MASK_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const TILES_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
pub const TILES: BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2);

shared!(GpuMaskedView = "SbMaskedView" { camera: Vec3, _pad: u32, origin: [u32; 2], _end: [u32; 2] });

/// What `library.wgsl` binds of one view, after the scene.
pub struct ViewResources {
    pub mask: wgpu::TextureView,
    pub tiles: wgpu::TextureView,
    /// Holds a [`GpuMaskedView`].
    pub masked_view: wgpu::Buffer,
}

impl ViewResources {
    /// A mask of this many pixels and layers, with this many tiles.
    pub fn new(device: &wgpu::Device, mask_size: [u32; 3], [tiles_across, tiles_down]: [u32; 2]) -> Self {
        Self {
            mask: mask_texture(device, mask_size),
            tiles: bind::view(
                device,
                "shadowbake tiles",
                [tiles_across, tiles_down, 1],
                Shape::D2,
                TILES_FORMAT,
                bind::WRITTEN_AND_READ,
            ),
            masked_view: bind::buffer(
                device,
                "shadowbake masked view",
                size_of::<GpuMaskedView>(),
                BufferUsages::UNIFORM,
            ),
        }
    }

    /// The same with another mask.
    pub fn with_mask(&self, device: &wgpu::Device, size: [u32; 3]) -> Self {
        Self { mask: mask_texture(device, size), tiles: self.tiles.clone(), masked_view: self.masked_view.clone() }
    }
}

fn mask_texture(device: &wgpu::Device, size: [u32; 3]) -> wgpu::TextureView {
    let usage = bind::WRITTEN_AND_READ | wgpu::TextureUsages::COPY_DST;
    bind::view(device, "shadowbake mask", size, Shape::D2Array, MASK_FORMAT, usage)
}

pub fn layout_entries() -> Vec<wgpu::BindGroupLayoutEntry> {
    let view = [bind::texture(bind::FILTERED, Shape::D2Array), TILES, bind::UNIFORM];
    bind::layout_entries(ShaderStages::FRAGMENT | ShaderStages::COMPUTE, &[&SCENE_BINDINGS[..], &view].concat())
}

/// A bind group of the library. It is good for as long as the scene's bindings stay as they were.
pub struct LibraryGroup {
    group: wgpu::BindGroup,
    scene_group: wgpu::BindGroup,
}

impl LibraryGroup {
    pub fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, view: &ViewResources) -> Self {
        let own = [
            BindingResource::TextureView(&view.mask),
            BindingResource::TextureView(&view.tiles),
            view.masked_view.as_entire_binding(),
        ];
        let group = bind::group(&gpu.device, layout, gpu.scene_resources().chain(own));
        Self { group, scene_group: gpu.scene_group.clone() }
    }

    /// `None` if it is out of date.
    pub fn get(&self, gpu: &Gpu) -> Option<&wgpu::BindGroup> {
        (self.scene_group == gpu.scene_group).then_some(&self.group)
    }
}

pub struct Library {
    pub layout: wgpu::BindGroupLayout,
    /// One clear pixel, for hosts that record no mask.
    pub blank: ViewResources,
    maskless: LibraryGroup,
}

impl Library {
    pub fn new(gpu: &Gpu) -> Self {
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some("shadowbake"), entries: &layout_entries() };
        let layout = gpu.device.create_bind_group_layout(&descriptor);
        let blank = ViewResources::new(&gpu.device, [1; 3], [1; 2]);
        let pixel = blank.mask.texture().as_image_copy();
        gpu.queue.write_texture(pixel, &[u8::MAX; 4], Default::default(), Default::default());
        Self { maskless: LibraryGroup::new(gpu, &layout, &blank), layout, blank }
    }

    /// Follows the scene's bindings. Call it after each update.
    pub fn rebind(&mut self, gpu: &Gpu) {
        if self.maskless.get(gpu).is_none() {
            self.maskless = LibraryGroup::new(gpu, &self.layout, &self.blank);
        }
    }

    pub fn maskless_group(&self) -> &wgpu::BindGroup {
        &self.maskless.group
    }
}

#[test]
fn the_masked_view_matches_the_shaders() {
    crate::layout::tests::assert_layouts(&shadowbake_shaders::library(0, None), &[GpuMaskedView::LAYOUT]);
}
