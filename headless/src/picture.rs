//! Turns the buffers and the mask into a picture, through the same WGSL library that hosts use.

use shadowbake_runtime::{Mask, Shadows, wgpu};
use wgpu::{BindingResource, BindingType, TextureFormat};

use crate::context::GpuContext;
use crate::error::Error;
use crate::geometry::Buffers;
use crate::objects::{UNIFORM, cleared};

/// What a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Show {
    /// The level, lit and shadowed.
    #[default]
    Shaded,
    /// The sun's bare visibility: 0 blocked, 255 clear.
    Sun,
    /// The first lamp's bare visibility.
    Lamp,
    /// The baked field itself, as the shadows see it.
    Field,
    /// A heat map of the steps that a sun ray takes, from blue for none to red for 64.
    Steps,
}

impl GpuContext {
    /// RGBA bytes, row by row.
    pub fn picture(&self, shadows: &Shadows, mask: &Mask, buffers: &Buffers, show: Show) -> Result<Vec<u8>, Error> {
        self.picture_of(shadows, mask, buffers, &format!("show_{show:?}(pixel)").to_lowercase())
    }

    /// The same for a WGSL expression of `pixel` that gives a colour. It may call what `picture.wgsl` defines.
    pub fn picture_of(
        &self,
        shadows: &Shadows,
        mask: &Mask,
        buffers: &Buffers,
        colour: &str,
    ) -> Result<Vec<u8>, Error> {
        let depth = buffers.depth.texture();
        let multisampled = depth.sample_count() > 1;
        let module = &self.module(&(shadows.wgsl(1) + &source(buffers, colour)));
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        let texture =
            BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled };
        let own = self.layout(&[UNIFORM, texture, texture]);
        let pipeline =
            self.pipeline(module, &[&own, shadows.layout()], Some(TextureFormat::Rgba8Unorm), Default::default());

        let eye_from_clip = buffers.camera.clip_from_eye.as_dmat4().inverse().as_mat4();
        let matrix = self.buffer(bytemuck::bytes_of(&eye_from_clip), wgpu::BufferUsages::UNIFORM);
        let inputs = [
            matrix.as_entire_binding(),
            BindingResource::TextureView(&buffers.depth),
            BindingResource::TextureView(&buffers.normals),
        ];
        let picture = self.texture([depth.width(), depth.height()], TextureFormat::Rgba8Unorm, 1);
        self.run(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(&picture)],
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &self.group(&own, &inputs), &[]);
            pass.set_bind_group(1, shadows.bind_group(Some(mask)), &[]);
            pass.draw(0..3, 0..1);
        });
        self.read(picture.texture())
    }
}

/// `picture.wgsl`, and what it needs defined.
fn source(buffers: &Buffers, colour: &str) -> String {
    let multisampled = buffers.depth.texture().sample_count() > 1;
    let input = if multisampled { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    let reversed = buffers.camera.reversed_depth;
    let definitions = format!(
        "alias Input = {input};
const REVERSED = {reversed};
fn colour(pixel: vec2<f32>) -> vec3<f32> {{ return {colour}; }}
"
    );
    definitions + include_str!("picture.wgsl")
}
