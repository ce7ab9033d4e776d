//! The differences between wgpu's versions. The headless renderer shares this; it is not part of the API.
//!
//! If several features are on, the oldest wins. The newest is the default, so any other was chosen on purpose.

#[cfg(feature = "wgpu-29")]
pub use wgpu29 as wgpu;
#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-29")))]
pub use wgpu30 as wgpu;
#[cfg(all(feature = "wgpu-31", not(any(feature = "wgpu-29", feature = "wgpu-30"))))]
pub use wgpu31 as wgpu;

#[cfg(not(any(feature = "wgpu-29", feature = "wgpu-30", feature = "wgpu-31")))]
compile_error!("turn on one of the features wgpu-31, wgpu-30 and wgpu-29");

/// The bytes of a mapped buffer.
pub fn mapped(buffer: &wgpu::Buffer) -> Option<wgpu::BufferView> {
    #[cfg(feature = "wgpu-29")]
    return Some(buffer.get_mapped_range(..));
    #[cfg(not(feature = "wgpu-29"))]
    buffer.get_mapped_range(..).ok()
}

/// Describes a texture with one level and one sample, which will be bound as `shape`.
pub fn texture(
    label: &str,
    [width, height, depth_or_array_layers]: [u32; 3],
    shape: wgpu::TextureViewDimension,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: shape.compatible_texture_dimension(),
        format,
        usage,
        view_formats: &[],
        #[cfg(not(any(feature = "wgpu-29", feature = "wgpu-30")))]
        texture_binding_view_dimension: Some(shape),
    }
}

/// A vertex buffer's layout, as a pipeline lists it.
#[cfg(feature = "wgpu-29")]
pub type VertexBuffer<'a> = wgpu::VertexBufferLayout<'a>;
/// A vertex buffer's layout, as a pipeline lists it.
#[cfg(not(feature = "wgpu-29"))]
pub type VertexBuffer<'a> = Option<wgpu::VertexBufferLayout<'a>>;

/// Makes a [`VertexBuffer`].
pub const fn vertex_buffer(layout: wgpu::VertexBufferLayout) -> VertexBuffer {
    #[cfg(feature = "wgpu-29")]
    return layout;
    #[cfg(not(feature = "wgpu-29"))]
    Some(layout)
}
