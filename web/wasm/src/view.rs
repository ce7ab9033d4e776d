//! A view's mask, made from a page's own textures.

use serde::Deserialize;
use shadowbake_runtime::glam::{DVec3, Mat4};
use shadowbake_runtime::{Camera, Mask, Shadows, View, Viewport};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A page's texture.
    #[wasm_bindgen(typescript_type = "GPUTexture")]
    pub type Texture;

    #[wasm_bindgen(method, getter, js_name = format)]
    fn format_name(this: &Texture) -> String;
}

pub struct Textures {
    pub depth: Texture,
    pub normals: Option<Texture>,
    pub layers: Texture,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewJson {
    eye: DVec3,
    clip_from_eye: Mat4,
    #[serde(default)]
    reversed_depth: bool,
    viewport: [u32; 4],
}

/// A page's texture as wgpu knows it. It is kept from frame to frame, so that the runtime keeps its bind groups.
struct Wrapped {
    handle: JsValue,
    view: wgpu::TextureView,
}

/// What one view keeps.
#[wasm_bindgen]
#[derive(Default)]
pub struct ViewMask {
    mask: Mask,
    depth: Option<Wrapped>,
    normals: Option<Wrapped>,
    layers: Option<Wrapped>,
}

#[wasm_bindgen]
impl ViewMask {
    /// An empty mask.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// The GPU time of its passes, a few frames ago.
    pub fn milliseconds(&self) -> f64 {
        self.mask.pass_times().iter().map(|(_, milliseconds)| milliseconds).sum()
    }
}

impl ViewMask {
    pub(crate) fn record(
        &mut self,
        shadows: &mut Shadows,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        view: &ViewJson,
        textures: Textures,
    ) -> Result<(), JsError> {
        let depth = wrap(&mut self.depth, device, textures.depth)?;
        let normals = textures.normals.map(|normals| wrap(&mut self.normals, device, normals)).transpose()?;
        let layers = wrap(&mut self.layers, device, textures.layers)?.texture();
        let ViewJson { eye, clip_from_eye, reversed_depth, viewport: [x, y, width, height] } = *view;
        let view = View { camera: Camera { eye, clip_from_eye, reversed_depth }, depth, normals };
        shadows.record_viewport(encoder, &view, Viewport { x, y, width, height }, &mut self.mask)?;
        Ok(shadows.resolve_layers(encoder, &mut self.mask, layers)?)
    }

    pub(crate) fn draw_debug_view(
        &self,
        shadows: &mut Shadows,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        target: Texture,
    ) -> Result<(), JsError> {
        Ok(shadows.draw_debug_view(encoder, &self.mask, view_of(device, target)?.texture())?)
    }
}

fn wrap<'a>(
    kept: &'a mut Option<Wrapped>,
    device: &wgpu::Device,
    texture: Texture,
) -> Result<&'a wgpu::TextureView, JsError> {
    let handle = JsValue::from(&texture);
    let wrapped = match kept.take_if(|kept| kept.handle == handle) {
        Some(same) => same,
        None => Wrapped { handle, view: view_of(device, texture)? },
    };
    Ok(&kept.insert(wrapped).view)
}

fn view_of(device: &wgpu::Device, texture: Texture) -> Result<wgpu::TextureView, JsError> {
    let format = format_of(&texture.format_name())?;
    let texture: wgpu::webgpu::GpuTexture = texture.unchecked_into();
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: texture.width(),
            height: texture.height(),
            depth_or_array_layers: texture.depth_or_array_layers(),
        },
        mip_level_count: texture.mip_level_count(),
        sample_count: texture.sample_count(),
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::from_bits_truncate(texture.usage()),
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let aspect = if format.has_depth_aspect() { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All };
    let wrapped = device.create_texture_from_webgpu_handle(texture, &descriptor, None);
    Ok(wrapped.create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() }))
}

fn format_of(name: &str) -> Result<wgpu::TextureFormat, JsError> {
    use wgpu::TextureFormat::*;
    Ok(match name {
        "depth16unorm" => Depth16Unorm,
        "depth24plus" => Depth24Plus,
        "depth24plus-stencil8" => Depth24PlusStencil8,
        "depth32float" => Depth32Float,
        "depth32float-stencil8" => Depth32FloatStencil8,
        "r8unorm" => R8Unorm,
        "rgba8unorm" => Rgba8Unorm,
        "rgba8unorm-srgb" => Rgba8UnormSrgb,
        "bgra8unorm" => Bgra8Unorm,
        "rgb10a2unorm" => Rgb10a2Unorm,
        "rg11b10ufloat" => Rg11b10Ufloat,
        "rgba16float" => Rgba16Float,
        "rgba32float" => Rgba32Float,
        _ => return Err(JsError::new(&format!("a {name} texture cannot be used; the manual lists those that can"))),
    })
}
