//! Short ways to say what wgpu needs spelt out.

use wgpu::{BindingResource, BindingType, BufferUsages, ShaderStages, TextureFormat, TextureUsages};

use crate::compat::wgpu;

pub const UNIFORM: BindingType = buffer_type(wgpu::BufferBindingType::Uniform);
pub const STORAGE: BindingType = buffer_type(wgpu::BufferBindingType::Storage { read_only: true });
pub const WRITTEN_STORAGE: BindingType = buffer_type(wgpu::BufferBindingType::Storage { read_only: false });
pub const FILTER: BindingType = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
pub const FILTERED: wgpu::TextureSampleType = wgpu::TextureSampleType::Float { filterable: true };
pub const UNFILTERED: wgpu::TextureSampleType = wgpu::TextureSampleType::Float { filterable: false };
/// A texture that one pass writes and another reads.
pub const WRITTEN_AND_READ: TextureUsages =
    TextureUsages::STORAGE_BINDING.union(TextureUsages::TEXTURE_BINDING).union(TextureUsages::COPY_SRC);

const fn buffer_type(ty: wgpu::BufferBindingType) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub const fn texture(sample_type: wgpu::TextureSampleType, view_dimension: wgpu::TextureViewDimension) -> BindingType {
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

pub const fn written(format: TextureFormat, view_dimension: wgpu::TextureViewDimension) -> BindingType {
    BindingType::StorageTexture { access: wgpu::StorageTextureAccess::WriteOnly, format, view_dimension }
}

/// Bindings are numbered by their place in the list.
pub fn layout_entries(visibility: ShaderStages, types: &[BindingType]) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entry = |(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    types.iter().zip(0..).map(entry).collect()
}

pub fn layout(
    device: &wgpu::Device,
    label: &str,
    visibility: ShaderStages,
    types: &[BindingType],
) -> wgpu::BindGroupLayout {
    let entries = layout_entries(visibility, types);
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}

pub fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        resources.into_iter().zip(0..).map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("shadowbake"), layout, entries: &entries })
}

pub fn buffer(device: &wgpu::Device, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    let size = bytes.max(256).next_multiple_of(16) as u64;
    let usage = usage | BufferUsages::COPY_DST;
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

/// Use this for every write to a buffer. A buffer that was made after the device was lost is invalid, and
/// `Queue::write_buffer` reports that as a validation error, which by default is a panic.
pub fn write(queue: &wgpu::Queue, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
    if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64)
        && let Some(mut staged) = queue.write_buffer_with(buffer, offset, size)
    {
        staged.copy_from_slice(bytes);
    }
}

/// The largest storage buffer that can be bound.
pub fn max_storage_bytes(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 31) / 16 * 16
}

/// Replaces a buffer that is too small, or far too large, with an empty one that has room to spare. Returns whether
/// it did.
pub fn fit_buffer(device: &wgpu::Device, buffer: &mut wgpu::Buffer, bytes: usize) -> bool {
    const SMALL_BYTES: u64 = 1 << 20;
    let bytes = bytes as u64;
    if (bytes..=SMALL_BYTES.max(4 * bytes)).contains(&buffer.size()) {
        return false;
    }
    let roomy = (bytes + bytes / 4).min(max_storage_bytes(device)).max(bytes);
    *buffer = self::buffer(device, "shadowbake", roomy as usize, buffer.usage());
    true
}

/// A texture of the given width, height, and layers or depth, seen whole.
pub fn view(
    device: &wgpu::Device,
    label: &str,
    size: [u32; 3],
    shape: wgpu::TextureViewDimension,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let texture = device.create_texture(&crate::compat::texture(label, size, shape, format, usage));
    texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(shape), ..Default::default() })
}

/// One layer of a 2D array, to draw into.
pub fn layer_view(texture: &wgpu::Texture, layer: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2),
        base_array_layer: layer,
        array_layer_count: Some(1),
        mip_level_count: Some(1),
        ..Default::default()
    })
}

/// One texel, for a binding that has nothing else to hold.
pub fn blank(device: &wgpu::Device, shape: wgpu::TextureViewDimension, format: TextureFormat) -> wgpu::TextureView {
    view(device, "shadowbake blank", [1; 3], shape, format, TextureUsages::TEXTURE_BINDING)
}

pub fn linear_sampler(device: &wgpu::Device, compare: Option<wgpu::CompareFunction>) -> wgpu::Sampler {
    let linear = wgpu::FilterMode::Linear;
    device.create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: linear,
        min_filter: linear,
        compare,
        ..Default::default()
    })
}

pub fn module(device: &wgpu::Device, label: &str, source: String) -> wgpu::ShaderModule {
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

/// The same without the counter that wgpu adds to every loop, which costs a march a tenth of its time. Every loop in
/// `source` must end whatever the data is, so it may hold none of a host's WGSL.
#[expect(unsafe_code, reason = "wgpu has no safe way to leave those counters out")]
pub fn module_with_finite_loops(device: &wgpu::Device, label: &str, source: String) -> wgpu::ShaderModule {
    let descriptor =
        wgpu::ShaderModuleDescriptor { label: Some(label), source: wgpu::ShaderSource::Wgsl(source.into()) };
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: our own loops count steps, clear the bits of a set, or go only forward through a tree or a mask.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

pub fn pipeline_layout<'a>(
    device: &wgpu::Device,
    groups: impl IntoIterator<Item = Option<&'a wgpu::BindGroupLayout>>,
) -> wgpu::PipelineLayout {
    let groups: Vec<_> = groups.into_iter().collect();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &groups,
        immediate_size: 0,
    })
}

pub fn compute_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    entry: &str,
    layout: &wgpu::PipelineLayout,
) -> wgpu::ComputePipeline {
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("shadowbake"),
        layout: Some(layout),
        module,
        entry_point: Some(entry),
        // The shaders set what they read.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}

/// A module and its entry points.
pub struct RenderStages<'a> {
    pub module: &'a wgpu::ShaderModule,
    pub vertex: &'a str,
    pub fragment: Option<&'a str>,
}

/// Describes a pipeline that draws a triangle list, with no vertex buffers and no depth.
pub fn render_pipeline<'a>(
    RenderStages { module, vertex, fragment }: RenderStages<'a>,
    layout: &'a wgpu::PipelineLayout,
    targets: &'a [Option<wgpu::ColorTargetState>],
) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: Some("shadowbake"),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: fragment.map(|entry| wgpu::FragmentState {
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }
}

/// Begins a pass with one colour target and no depth.
pub fn colour_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let target = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: &[Some(target)],
        ..Default::default()
    })
}
