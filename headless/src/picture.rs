//! Turns the buffers and the mask into a picture, through the same WGSL library that hosts use.

use std::sync::PoisonError;

use shadowbake_runtime::{DebugView, Mask, Shadows, wgpu};
use wgpu::{BindingResource, BindingType, TextureFormat};

use crate::context::GpuContext;
use crate::error::Error;
use crate::geometry::Buffers;
use crate::objects::{TEXTURE, UNIFORM, cleared};

const UNPAINTED: [u8; 4] = [150, 150, 150, 255];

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
    /// The sky's bare visibility.
    Sky,
    /// What casts, as rays meet it.
    Field,
    /// The size of the voxels at each surface.
    Voxels,
    /// Where the pack has finer voxels than those that are resident.
    Resident,
    /// The most steps that a ray to any light takes.
    Steps,
    /// Where a ray runs out of steps.
    OutOfSteps,
    /// Where the drawn surface is off the baked one.
    Mismatch,
}

impl Show {
    /// What the frame must ask for, to show this.
    pub fn debug_view(self) -> Option<DebugView> {
        match self {
            Self::Shaded | Self::Sun | Self::Lamp | Self::Sky => None,
            Self::Field => Some(DebugView::Field),
            Self::Voxels => Some(DebugView::Voxels),
            Self::Resident => Some(DebugView::Resident),
            Self::Steps => Some(DebugView::Steps),
            Self::OutOfSteps => Some(DebugView::OutOfSteps),
            Self::Mismatch => Some(DebugView::Mismatch),
        }
    }
}

/// The means of squares of `factor` pixels each way, in an RGBA picture that is `factor` times `size`.
pub fn shrunk(pixels: &[u8], size: [u32; 2], factor: u32) -> Vec<u8> {
    let [width, height] = size.map(|side| side as usize);
    let factor = factor as usize;
    let mean = |at: usize| {
        let [x, y, channel] = [at / 4 % width, at / 4 / width, at % 4];
        let sample = |within: usize| {
            pixels[4 * ((y * factor + within / factor) * width * factor + x * factor + within % factor) + channel]
        };
        // Squares are near enough to linear light.
        let squares: f32 = (0..factor * factor).map(|within| f32::from(sample(within)).powi(2)).sum();
        (squares.sqrt() / factor as f32).round() as u8
    };
    (0..4 * width * height).map(mean).collect()
}

impl GpuContext {
    /// RGBA bytes, row by row.
    pub fn picture(&self, shadows: &mut Shadows, mask: &Mask, buffers: &Buffers, show: Show) -> Result<Vec<u8>, Error> {
        if show.debug_view().is_none() {
            return self.picture_of(shadows, mask, buffers, &format!("show_{show:?}(pixel)").to_lowercase());
        }
        let depth = buffers.depth.texture();
        let picture = self.texture([depth.width(), depth.height()], TextureFormat::Rgba8Unorm, 1);
        let drawn = self.run(|encoder| shadows.draw_debug_view(encoder, mask, picture.texture()));
        drawn.map_err(|cause| Error::new("preview", cause, "report this"))?;
        self.read(picture.texture())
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
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        let texture =
            BindingType::Texture { sample_type, view_dimension: wgpu::TextureViewDimension::D2, multisampled };
        let own = self.layout(&[UNIFORM, texture, texture, TEXTURE]);
        let pipeline = self.picture_pipeline(shadows.wgsl(1) + &source(buffers, colour), [&own, shadows.layout()]);

        let eye_from_clip = buffers.camera.clip_from_eye.as_dmat4().inverse().as_mat4();
        let matrix = self.buffer(bytemuck::bytes_of(&eye_from_clip), wgpu::BufferUsages::UNIFORM);
        let colours = buffers.colours.clone().unwrap_or_else(|| self.upload([1, 1], &[UNPAINTED]));
        let inputs = [
            matrix.as_entire_binding(),
            BindingResource::TextureView(&buffers.depth),
            BindingResource::TextureView(&buffers.normals),
            BindingResource::TextureView(&colours),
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

    fn picture_pipeline(&self, source: String, groups: [&wgpu::BindGroupLayout; 2]) -> wgpu::RenderPipeline {
        let compile = |source: &String| {
            self.pipeline(&self.module(source), &groups, Some(TextureFormat::Rgba8Unorm), Default::default())
        };
        let mut pipelines = self.picture_pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        pipelines.entry(source).or_insert_with_key(compile).clone()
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
    definitions + include_str!("picture.wgsl") + include_str!("shaded.wgsl")
}
