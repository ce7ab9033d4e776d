//! A camera and its depth buffer.

use bytemuck::Zeroable;
use glam::{DMat4, DVec2, DVec3, DVec4, Mat4, Vec2, Vec3, Vec4};
use shadowbake_shaders::Variant;
use wgpu::TextureFormat as Format;

use crate::compat::wgpu;
use crate::error::Error;
use crate::layout::shared;

/// The camera that drew a depth buffer.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// Its position in the world.
    pub eye: DVec3,
    /// From the world, moved so that the eye is its origin, to clip space: projection × view rotation, with any
    /// jitter. Perspective or orthographic; the far plane may be infinite.
    pub clip_from_eye: Mat4,
    /// Whether near is 1 and far is 0.
    pub reversed_depth: bool,
}

impl Camera {
    pub(crate) fn forward(&self) -> DVec3 {
        let matrix = self.clip_from_eye.as_dmat4();
        // In a perspective view, w is the distance ahead. In an orthographic one, only depth changes with it.
        if let Some(forward) = matrix.row(3).truncate().try_normalize() {
            return forward;
        }
        let deeper = matrix.row(2).truncate().normalize_or_zero();
        if self.reversed_depth { -deeper } else { deeper }
    }
}

/// What the host drew, for one view. Give the same texture views in each frame, since a new one needs new bind groups.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The camera.
    pub camera: Camera,
    /// The depth buffer, with `TEXTURE_BINDING`; of a depth-stencil texture, its depth aspect. It may be multisampled.
    pub depth: &'a wgpu::TextureView,
    /// World-space normals without bump maps, in xyz. Unorm formats hold `normal / 2 + 0.5`. Without them,
    /// normals come from the depth buffer.
    pub normals: Option<&'a wgpu::TextureView>,
}

/// The part of a larger target that a view was drawn into, as given to `RenderPass::set_viewport`. It is in pixels
/// from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are those of `set_viewport`")]
pub struct Viewport {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Viewport {
    pub(crate) fn whole(texture: &wgpu::Texture) -> Self {
        Self { x: 0, y: 0, width: texture.width(), height: texture.height() }
    }

    pub(crate) fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub(crate) fn fits_in(self, texture: &wgpu::Texture) -> bool {
        let fits = |start: u32, length: u32, side: u32| length > 0 && start.saturating_add(length) <= side;
        fits(self.x, self.width, texture.width()) && fits(self.y, self.height, texture.height())
    }
}

/// The kind of view that [`Shadows::compilation`](crate::Shadows::compilation) compiles for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViewSetup {
    /// The depth buffer has several samples a pixel, and so have any normals.
    pub multisampled: bool,
    /// [`View::normals`] is given.
    pub normals: bool,
    /// Shadow maps are drawn.
    pub maps: bool,
    /// The format of the texture that the mask is resolved to, if it is.
    pub layers: Option<wgpu::TextureFormat>,
}

shared!(GpuView = "SbView" {
    from_pixel: Mat4, to_pixel: Mat4, samples: [Vec4; 8], eye: Vec3, sky_depth: f32, forward: Vec3, sample_count: u32,
    size: [i32; 2], normal_decoding: Vec2, depth_per_pixel: Vec3, depth_step: f32,
    origin: [i32; 2], sky_sites: [i32; 2], sky_spacing: i32, _pad: [u32; 3],
});

/// The standard sample positions, in sixteenths of a pixel.
fn sample_positions(count: u32) -> &'static [[u8; 2]] {
    match count {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        16 => &[[9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3]],
        _ => &[[8, 8]],
    }
}

impl View<'_> {
    pub(crate) fn variant(&self) -> Variant {
        let is_multisampled = |view: &wgpu::TextureView| view.texture().sample_count() > 1;
        Variant {
            multisampled: is_multisampled(self.depth),
            normals: self.normals.map(is_multisampled),
            ..Variant::default()
        }
    }

    pub(crate) fn projection(&self, viewport: Viewport) -> Result<PixelProjection, Error> {
        self.check_buffers(viewport)?;
        PixelProjection::new(self.camera, viewport)
    }

    pub(crate) fn uniform(&self, projection: &PixelProjection, viewport: Viewport, anchor: DVec3) -> GpuView {
        let depth = self.depth.texture();
        let depth_step = depth_step(depth.format());
        let positions = sample_positions(depth.sample_count());
        let sample = |index: usize| Vec2::from(positions[index % positions.len()].map(f32::from)) / 16.0;
        GpuView {
            from_pixel: projection.from_pixel.as_mat4(),
            to_pixel: projection.to_pixel.as_mat4(),
            samples: std::array::from_fn(|index| sample(index).extend(0.0).extend(0.0)),
            eye: (self.camera.eye - anchor).as_vec3(),
            sky_depth: if self.camera.reversed_depth { 0.0 } else { 1.0 },
            forward: self.camera.forward().as_vec3(),
            sample_count: positions.len() as u32,
            size: viewport.size().map(u32::cast_signed),
            normal_decoding: self.normals.map_or(Vec2::X, |normals| normal_decoding(normals.texture().format())),
            depth_per_pixel: projection.depth_per_pixel(depth_step).as_vec3(),
            depth_step: depth_step as f32,
            origin: [viewport.x, viewport.y].map(u32::cast_signed),
            ..Zeroable::zeroed()
        }
    }

    fn check_buffers(&self, viewport: Viewport) -> Result<(), Error> {
        let depth = self.depth.texture();
        let normals = self.normals.map_or(depth, wgpu::TextureView::texture);
        if !(depth.usage() & normals.usage()).contains(wgpu::TextureUsages::TEXTURE_BINDING) {
            Err(Error::Input("the depth buffer or the normals cannot be read; add TEXTURE_BINDING to their usage"))
        } else if Viewport::whole(normals) != Viewport::whole(depth) {
            Err(Error::Input("the normals and the depth buffer differ in size; resize both together"))
        } else if !viewport.fits_in(depth) {
            Err(Error::Input("the viewport is empty or reaches outside the depth buffer; give the one that was drawn"))
        } else {
            Ok(())
        }
    }
}

/// Between the eye's space and (pixel x, pixel y, depth).
#[derive(Clone, Copy)]
pub(crate) struct PixelProjection {
    pub camera: Camera,
    pub to_pixel: DMat4,
    pub from_pixel: DMat4,
    /// The middle of the view, in pixels.
    centre: DVec2,
}

impl PixelProjection {
    fn new(camera: Camera, viewport: Viewport) -> Result<Self, Error> {
        let centre = DVec2::new(viewport.width.into(), viewport.height.into()) / 2.0;
        let pixel_from_clip =
            DMat4::from_translation(centre.extend(0.0)) * DMat4::from_scale(DVec3::new(centre.x, -centre.y, 1.0));
        let to_pixel = pixel_from_clip * camera.clip_from_eye.as_dmat4();
        if !to_pixel.determinant().is_normal() || !camera.eye.is_finite() {
            return Err(Error::Input(
                "the camera's matrix cannot be inverted; check its near plane and its aspect ratio",
            ));
        }
        let projection = Self { camera, to_pixel, from_pixel: to_pixel.inverse(), centre };
        let deeper = projection.near_centre(0.0, 0.75) - projection.near_centre(0.0, 0.25);
        if deeper.dot(camera.forward()).is_sign_negative() != camera.reversed_depth {
            return Err(Error::Input("the camera's `reversed_depth` disagrees with its matrix; switch it"));
        }
        Ok(projection)
    }

    /// The point at a depth, this many pixels to the right of the centre.
    fn near_centre(&self, pixels: f64, depth: f64) -> DVec3 {
        self.from_pixel.project_point3((self.centre + DVec2::X * pixels).extend(depth))
    }

    /// `depth_per_pixel` of `SbView`: depth changes by `x * |depth - y| + z` over a distance of one pixel's width.
    fn depth_per_pixel(&self, depth_step: f64) -> DVec3 {
        let middle = self.near_centre(0.0, 0.5);
        let pixel_width = self.near_centre(1.0, 0.5).distance(middle);
        let change = (self.to_pixel.project_point3(middle + self.camera.forward() * pixel_width).z - 0.5).abs();

        // Only reversed perspective depth is spared the rounding of floats near 1.
        let perspective_axis = self.to_pixel.row(3).truncate().try_normalize();
        let float_rounding = if self.camera.reversed_depth && perspective_axis.is_some() { 0.0 } else { 3e-7 };
        let rounding = 2.0 * depth_step + float_rounding;
        let Some(axis) = perspective_axis else { return DVec3::Z * (change + rounding) };
        let at_infinity = self.to_pixel * DVec4::from((axis, 0.0));
        let depth_at_infinity = at_infinity.z / at_infinity.w;
        DVec3::new(change / (depth_at_infinity - 0.5).abs(), depth_at_infinity, rounding)
    }
}

/// How coarsely a format rounds depth, beyond what a float does.
fn depth_step(format: Format) -> f64 {
    match format {
        Format::Depth16Unorm => 2e-5,
        Format::Depth24Plus | Format::Depth24PlusStencil8 => 1.2e-7,
        _ => 0.0,
    }
}

/// The scale and the offset from what a format stores to a normal.
fn normal_decoding(format: Format) -> Vec2 {
    match format {
        Format::Rgba8Unorm
        | Format::Bgra8Unorm
        | Format::Rgb10a2Unorm
        | Format::Rgba16Unorm
        | Format::Rg11b10Ufloat => Vec2::new(2.0, -1.0),
        _ => Vec2::X,
    }
}

#[test]
fn the_view_matches_the_shaders() {
    let source = shadowbake_shaders::pass(shadowbake_shaders::Pass::Trace, Variant::default(), None);
    crate::layout::tests::assert_layouts(&source, &[GpuView::LAYOUT]);
}
