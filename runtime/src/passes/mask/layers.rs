//! Draws from a mask into a host's texture: plain layers, for shaders that cannot include the WGSL library, or a debug
//! view.

use wgpu::{TextureFormat, TextureUsages};

use crate::compat::wgpu;
use crate::error::Error;
use crate::gpu::bind;
use crate::view::Viewport;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Drawing {
    Lights,
    DebugView,
}

pub fn pipeline(
    device: &wgpu::Device,
    library: &wgpu::BindGroupLayout,
    drawing: Drawing,
    format: TextureFormat,
) -> wgpu::RenderPipeline {
    let fragment = match drawing {
        Drawing::Lights => "fragment",
        Drawing::DebugView if takes_linear_colour(format) => "linear_debug_view",
        Drawing::DebugView => "debug_view",
    };
    let module = &bind::module(device, "shadowbake layers", shadowbake_shaders::layers());
    let stages = bind::RenderStages { module, vertex: "vertex", fragment: Some(fragment) };
    let layout = bind::pipeline_layout(device, [Some(library)]);
    let targets = [Some(format.into())];
    device.create_render_pipeline(&bind::render_pipeline(stages, &layout, &targets))
}

fn takes_linear_colour(format: TextureFormat) -> bool {
    let is_hdr =
        matches!(format, TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat);
    is_hdr || format != format.remove_srgb_suffix()
}

/// A host's texture, and a view of each of its layers.
pub struct LayerViews {
    texture: wgpu::Texture,
    layers: Vec<wgpu::TextureView>,
}

impl LayerViews {
    pub fn new(texture: &wgpu::Texture) -> Self {
        let layers = (0..texture.depth_or_array_layers()).map(|layer| bind::layer_view(texture, layer)).collect();
        Self { texture: texture.clone(), layers }
    }

    pub fn of_first(texture: &wgpu::Texture) -> Self {
        Self { texture: texture.clone(), layers: vec![bind::layer_view(texture, 0)] }
    }

    pub fn is_of(&self, texture: &wgpu::Texture) -> bool {
        self.texture == *texture
    }

    /// Fills the viewport in the first `lights` layers, and clears the other layers to white.
    pub fn draw(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::RenderPipeline,
        library: &wgpu::BindGroup,
        viewport: Viewport,
        lights: u32,
    ) {
        let is_whole = viewport == Viewport::whole(&self.texture);
        for (view, light) in self.layers.iter().zip(0..) {
            // Another view may have filled the rest of the layer.
            let is_shared = light < lights && !is_whole;
            let load = if is_shared { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(wgpu::Color::WHITE) };
            let mut pass = bind::colour_pass(encoder, "shadowbake layers", view, load);
            if light < lights {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, library, &[]);
                pass.set_scissor_rect(viewport.x, viewport.y, viewport.width, viewport.height);
                pass.draw(0..3, light..light + 1);
            }
        }
    }
}

pub fn check_target(texture: &wgpu::Texture, viewport: Viewport, lights: u32) -> Result<(), Error> {
    let is_float = matches!(texture.format().sample_type(None, None), Some(wgpu::TextureSampleType::Float { .. }));
    if !texture.usage().contains(TextureUsages::RENDER_ATTACHMENT) {
        Err(Error::Input("the target texture cannot be drawn to; add RENDER_ATTACHMENT to its usage"))
    } else if texture.dimension() != wgpu::TextureDimension::D2 || texture.sample_count() > 1 || !is_float {
        Err(Error::Input(
            "the target texture is of the wrong kind; use a 2D one with one sample, such as R8Unorm or Rgba8Unorm",
        ))
    } else if !viewport.fits_in(texture) {
        Err(Error::Input("the target texture is smaller than the view; give it the size of the depth buffer"))
    } else if texture.depth_or_array_layers() < lights {
        Err(Error::Input("the layers' texture has too few layers; give it one for each sun, each lamp and the sky"))
    } else {
        Ok(())
    }
}
