//! Short ways to make wgpu's objects.

use shadowbake_runtime::compat::{self, VertexBuffer, vertex_buffer};
use shadowbake_runtime::wgpu;

use crate::context::GpuContext;
use crate::error::Error;

pub const UNIFORM: wgpu::BindingType = buffer_type(wgpu::BufferBindingType::Uniform);
pub const STORAGE: wgpu::BindingType = buffer_type(wgpu::BufferBindingType::Storage { read_only: true });
pub const WRITTEN_STORAGE: wgpu::BindingType = buffer_type(wgpu::BufferBindingType::Storage { read_only: false });
pub const TEXTURE: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: false },
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};

const fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

/// A vertex buffer with each corner's position, at location 0.
pub(crate) const CORNERS: VertexBuffer = vertex_buffer(wgpu::VertexBufferLayout {
    array_stride: 12,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x3],
});

/// A vertex buffer with each copy's matrix, at locations 1 to 4.
pub(crate) const COPIES: VertexBuffer = vertex_buffer(wgpu::VertexBufferLayout {
    array_stride: 64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4],
});

/// A vertex buffer with each corner's normal, at location 5.
pub(crate) const VERTEX_NORMALS: VertexBuffer = vertex_buffer(wgpu::VertexBufferLayout {
    array_stride: 12,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![5 => Float32x3],
});

impl GpuContext {
    pub fn layout(&self, types: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
        self.layout_for(wgpu::ShaderStages::VERTEX_FRAGMENT | wgpu::ShaderStages::COMPUTE, types)
    }

    pub fn layout_for(&self, visibility: wgpu::ShaderStages, types: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
        let entries: Vec<_> = types
            .iter()
            .zip(0..)
            .map(|(&ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None })
            .collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        self.device.create_pipeline_layout(&descriptor)
    }

    pub fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry: &str,
        groups: &[&wgpu::BindGroupLayout],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.pipeline_layout(groups)),
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// A pipeline for a module's one vertex shader and, given a format, its one fragment shader.
    pub fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        groups: &[&wgpu::BindGroupLayout],
        colour: Option<wgpu::TextureFormat>,
        raster: Raster,
    ) -> wgpu::RenderPipeline {
        let targets = [colour.map(|format| wgpu::ColorTargetState { blend: raster.blend, ..format.into() })];
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.pipeline_layout(groups)),
            vertex: wgpu::VertexState {
                module,
                entry_point: raster.entries.map(|[vertex, _]| vertex),
                compilation_options: Default::default(),
                buffers: raster.buffers,
            },
            fragment: colour.map(|_| wgpu::FragmentState {
                module,
                entry_point: raster.entries.map(|[_, fragment]| fragment),
                compilation_options: Default::default(),
                targets: &targets,
            }),
            primitive: Default::default(),
            depth_stencil: raster.depth,
            multisample: raster.multisample,
            multiview_mask: None,
            cache: None,
        })
    }

    /// The same for corners at location 0, and a matrix for each copy at 1 to 4.
    pub fn mesh_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        groups: &[&wgpu::BindGroupLayout],
        colour: Option<wgpu::TextureFormat>,
        depth_format: wgpu::TextureFormat,
        samples: u32,
        compare: wgpu::CompareFunction,
    ) -> wgpu::RenderPipeline {
        self.pipeline(module, groups, colour, Raster::meshes(&[CORNERS, COPIES], depth_format, samples, compare))
    }

    pub fn texture(&self, size: [u32; 2], format: wgpu::TextureFormat, sample_count: u32) -> wgpu::TextureView {
        use wgpu::TextureUsages as Usage;
        let copies = if sample_count == 1 && format.has_color_aspect() {
            Usage::COPY_SRC | Usage::COPY_DST
        } else {
            Usage::empty()
        };
        let usage = Usage::RENDER_ATTACHMENT | Usage::TEXTURE_BINDING | copies;
        let plain = compat::texture("headless", [size[0], size[1], 1], wgpu::TextureViewDimension::D2, format, usage);
        let texture = self.device.create_texture(&wgpu::TextureDescriptor { sample_count, ..plain });
        texture.create_view(&Default::default())
    }

    /// A 2D array, to draw into and copy from.
    pub fn layers(&self, [width, height]: [u32; 2], layers: u32, format: wgpu::TextureFormat) -> wgpu::Texture {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let shape = wgpu::TextureViewDimension::D2Array;
        self.device.create_texture(&compat::texture("headless", [width, height, layers], shape, format, usage))
    }

    /// An RGBA texture.
    pub fn upload(&self, size: [u32; 2], pixels: &[[u8; 4]]) -> wgpu::TextureView {
        self.upload_as(size, wgpu::TextureFormat::Rgba8Unorm, pixels.as_flattened())
    }

    /// A texture of any format.
    pub fn upload_as(&self, size: [u32; 2], format: wgpu::TextureFormat, bytes: &[u8]) -> wgpu::TextureView {
        let view = self.texture(size, format, 1);
        let bytes_per_row = Some(bytes.len() as u32 / size[1]);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        self.queue.write_texture(view.texture().as_image_copy(), bytes, layout, view.texture().size());
        view
    }

    /// A colour texture's bytes, row by row.
    pub fn read(&self, texture: &wgpu::Texture) -> Result<Vec<u8>, Error> {
        let row = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
        let padded = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let size = u64::from(padded) * u64::from(texture.height());
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer =
            self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
        self.run(|encoder| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(padded), ..Default::default() };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                texture.size(),
            );
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        });
        let bytes =
            compat::mapped(&buffer).ok_or_else(|| Error::new("GPU", "gave no picture back", "try a smaller --size"))?;
        Ok(bytes.chunks(padded as usize).flat_map(|padded| &padded[..row as usize]).copied().collect())
    }

    pub fn module(&self, source: &str) -> wgpu::ShaderModule {
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }

    pub fn buffer(&self, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        wgpu::util::DeviceExt::create_buffer_init(
            &self.device,
            &wgpu::util::BufferInitDescriptor { label: None, contents, usage },
        )
    }

    pub fn group(&self, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource]) -> wgpu::BindGroup {
        let entries: Vec<_> = resources
            .iter()
            .zip(0..)
            .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource: resource.clone() })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

pub fn cleared(view: &wgpu::TextureView) -> Option<wgpu::RenderPassColorAttachment<'_>> {
    Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() })
}

/// The default suits a triangle over the whole screen.
#[derive(Default)]
pub struct Raster<'a> {
    buffers: &'a [VertexBuffer<'a>],
    depth: Option<wgpu::DepthStencilState>,
    multisample: wgpu::MultisampleState,
    blend: Option<wgpu::BlendState>,
    /// The vertex and the fragment shader, if the module has several.
    entries: Option<[&'a str; 2]>,
}

impl<'a> Raster<'a> {
    /// For colours with premultiplied alpha, from this vertex shader and this fragment shader.
    pub fn blended(entries: [&'a str; 2]) -> Self {
        Self { blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING), entries: Some(entries), ..Self::default() }
    }

    /// For meshes that are drawn with a depth test, into a target with `samples` samples a pixel.
    pub(crate) fn meshes(
        buffers: &'a [VertexBuffer<'a>],
        depth_format: wgpu::TextureFormat,
        samples: u32,
        compare: wgpu::CompareFunction,
    ) -> Self {
        let depth = wgpu::DepthStencilState {
            format: depth_format,
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        };
        Self {
            buffers,
            depth: Some(depth),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            ..Self::default()
        }
    }
}
