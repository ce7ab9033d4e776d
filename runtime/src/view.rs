//! A camera and its depth buffer.

use glam::{DMat4, DVec3, DVec4, Mat4, Vec2, Vec3, Vec4};
use shadowbake_shaders::Variant;

use crate::layout::shared;
use crate::{Error, wgpu};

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
        let [deeper, further] = [2, 3].map(|row| self.clip_from_eye.as_dmat4().row(row).truncate());
        further.try_normalize().unwrap_or(deeper.normalize_or_zero() * if self.reversed_depth { -1.0 } else { 1.0 })
    }
}

/// What the host drew, for one view.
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

shared!(GpuView = "SbView" {
    from_pixel: Mat4, to_pixel: Mat4, samples: [Vec4; 8], eye: Vec3, sky_depth: f32, forward: Vec3, sample_count: u32,
    size: [i32; 2], normal_decoding: Vec2, depth_per_pixel: Vec3, depth_step: f32,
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
    pub(crate) fn size(&self) -> [u32; 2] {
        [self.depth.texture().width(), self.depth.texture().height()]
    }

    pub(crate) fn variant(&self) -> Variant {
        let is_multisampled = |view: &wgpu::TextureView| view.texture().sample_count() > 1;
        Variant {
            multisampled: is_multisampled(self.depth),
            normals: self.normals.map(is_multisampled),
            ..Variant::default()
        }
    }

    pub(crate) fn uniform(&self, anchor: DVec3) -> Result<GpuView, Error> {
        use wgpu::TextureFormat as Format;
        let (depth, normals) = (self.depth.texture(), self.normals.map(wgpu::TextureView::texture));
        if ![Some(depth), normals]
            .iter()
            .flatten()
            .all(|texture| texture.usage().contains(wgpu::TextureUsages::TEXTURE_BINDING))
        {
            return Err(Error::Input(
                "the depth buffer or the normals cannot be read; add TEXTURE_BINDING to their usage",
            ));
        }
        if normals.is_some_and(|normals| (normals.width(), normals.height()) != (depth.width(), depth.height())) {
            return Err(Error::Input("the normals and the depth buffer differ in size; resize both together"));
        }
        let [width, height] = self.size().map(f64::from);
        let viewport = DMat4::from_translation(DVec3::new(width, height, 0.0) / 2.0)
            * DMat4::from_scale(DVec3::new(width / 2.0, -height / 2.0, 1.0));
        let to_pixel = viewport * self.camera.clip_from_eye.as_dmat4();
        if !to_pixel.determinant().is_normal() || !self.camera.eye.is_finite() {
            return Err(Error::Input(
                "the camera's matrix cannot be inverted; check its near plane and its aspect ratio",
            ));
        }
        let from_pixel = to_pixel.inverse();

        let point = |x: f64, depth: f64| from_pixel.project_point3(DVec3::new(width / 2.0 + x, height / 2.0, depth));
        let (forward, perspective) = (self.camera.forward(), to_pixel.row(3).truncate().try_normalize());
        if (point(0.0, 0.75) - point(0.0, 0.25)).dot(forward).is_sign_negative() != self.camera.reversed_depth {
            return Err(Error::Input("the camera's `reversed_depth` disagrees with its matrix; switch it"));
        }
        let pixel_width = point(1.0, 0.5).distance(point(0.0, 0.5));
        let change = (to_pixel.project_point3(point(0.0, 0.5) + forward * pixel_width).z - 0.5).abs();
        let at_infinity = perspective.map(|forward| to_pixel * DVec4::from((forward, 0.0))).map(|clip| clip.z / clip.w);
        let depth_step = match depth.format() {
            Format::Depth16Unorm => 2e-5,
            Format::Depth24Plus | Format::Depth24PlusStencil8 => 1.2e-7,
            _ => 0.0,
        };
        let rounding = 2.0 * depth_step + if self.camera.reversed_depth && perspective.is_some() { 0.0 } else { 3e-7 };
        let depth_per_pixel =
            at_infinity.map_or(DVec3::Z * change, |limit| DVec3::new(change / (limit - 0.5).abs(), limit, 0.0));

        let unsigned =
            [Format::Rgba8Unorm, Format::Bgra8Unorm, Format::Rgb10a2Unorm, Format::Rgba16Unorm, Format::Rg11b10Ufloat];
        let positions = sample_positions(depth.sample_count());
        Ok(GpuView {
            from_pixel: from_pixel.as_mat4(),
            to_pixel: to_pixel.as_mat4(),
            samples: std::array::from_fn(|at| {
                (Vec2::from(positions[at % positions.len()].map(f32::from)) / 16.0).extend(0.0).extend(0.0)
            }),
            eye: (self.camera.eye - anchor).as_vec3(),
            sky_depth: if self.camera.reversed_depth { 0.0 } else { 1.0 },
            forward: forward.as_vec3(),
            sample_count: positions.len() as u32,
            size: self.size().map(|side| side as i32),
            normal_decoding: if normals.is_some_and(|normals| unsigned.contains(&normals.format())) {
                Vec2::new(2.0, -1.0)
            } else {
                Vec2::X
            },
            depth_per_pixel: (depth_per_pixel + DVec3::Z * rounding).as_vec3(),
            depth_step: depth_step as f32,
        })
    }
}
