//! A rig for rendered probes: it bakes triangles, draws them, and compares the result with ray casts.

pub mod canvas;

use std::sync::LazyLock;

use glam::{DAffine3, DVec2, DVec3, Vec3};
use shadowbake::{Model, Settings};
use shadowbake_fixtures::{Triangle, truth};
use shadowbake_headless::{self as headless, Buffers, Geometry, GpuContext, Target};
use shadowbake_runtime::{Camera, Frame, InstanceId, Key, Mask, Options, Pack, Shadows, Softness, Style, Sun};

/// The size of most probes: odd, so that tiles and cells are cut at the edges.
pub const SIZE: [u32; 2] = [131, 97];

/// Bakes with the default settings, or with one voxel size.
pub fn bake(triangles: &[Triangle], voxel_metres: Option<f64>) -> Pack {
    let settings = Settings { voxel_metres, ..Settings::default() };
    shadowbake::bake_model(&Model::from_triangles(triangles.into()), Key::plain("scene"), &settings)
        .expect("a sound scene")
}

/// A sun of the given angular diameter.
pub fn sun(toward: impl Into<Vec3>, degrees: f32) -> Sun {
    Sun { style: Style { softness: Softness::Degrees(degrees), ..Style::default() }, ..Sun::toward(toward) }
}

/// A perspective camera.
pub fn camera(eye: impl Into<DVec3>, target: impl Into<DVec3>) -> Camera {
    headless::look_at(eye.into(), target.into(), 60.0, SIZE, 0.05)
}

/// An orthographic camera that looks down from `eye` on a square with sides of twice `half`.
pub fn overhead(eye: impl Into<DVec3>, half: f32) -> Camera {
    let projection = glam::camera::rh::proj::directx::orthographic(-half, half, -half, half, 0.0, 500.0);
    Camera { eye: eye.into(), clip_from_eye: projection * headless::facing(DVec3::NEG_Y), reversed_depth: false }
}

/// The x and y of a pixel's centre.
pub fn pixel_in_clip_space([x, y]: [u32; 2], [width, height]: [u32; 2]) -> DVec2 {
    let across = (2.0 * f64::from(x) + 1.0) / f64::from(width) - 1.0;
    let down = (2.0 * f64::from(y) + 1.0) / f64::from(height) - 1.0;
    DVec2::new(across, -down)
}

/// What a pixel sees.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The point, raised a millimetre.
    pub point: DVec3,
    /// The face's normal.
    pub normal: DVec3,
}

/// What a pixel sees, by ray casting. Pixels count row by row.
pub fn hit_at(triangles: &[Triangle], camera: Camera, pixel: u32, size: [u32; 2]) -> Option<Hit> {
    let from_clip = camera.clip_from_eye.as_dmat4().inverse();
    let place = pixel_in_clip_space([pixel % size[0], pixel / size[0]], size);
    let near = from_clip.project_point3(place.extend(camera.reversed_depth.into()));
    let further = from_clip.project_point3(place.extend(0.5));
    let toward = (further - near).normalize();
    let (length, normal) = truth::cast(triangles, camera.eye + near, toward)?;
    Some(Hit { point: camera.eye + near + toward * length + normal * 0.001, normal })
}

/// A drawn view, and what each pixel of it sees by ray casting.
pub struct Shot {
    /// The depth and normals.
    pub buffers: Buffers,
    /// Row by row.
    pub hits: Vec<Option<Hit>>,
}

/// A host of the runtime.
pub struct Rig {
    /// The device.
    pub gpu: GpuContext,
    /// The runtime.
    pub shadows: Shadows,
    /// The one view's mask.
    pub mask: Mask,
    /// Whether the runtime gets the normals too.
    pub with_normals: bool,
}

impl Default for Rig {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

impl Rig {
    /// Fails if there is no adapter. Compiling takes most of a test's time, so these rigs share a device and its passes.
    pub fn new(options: Options) -> Self {
        static FIRST: LazyLock<Rig> =
            LazyLock::new(|| Rig::on(GpuContext::new().expect("a GPU adapter"), Options::default()));
        let shadows = FIRST.shadows.sibling(options);
        Self { gpu: FIRST.gpu.clone(), shadows, mask: Mask::default(), with_normals: false }
    }

    /// The same on a device of its own.
    pub fn on(gpu: GpuContext, options: Options) -> Self {
        let shadows = Shadows::new(&gpu.device, &gpu.queue, options);
        Self { gpu, shadows, mask: Mask::default(), with_normals: false }
    }

    /// Loads a pack and places it at the origin.
    pub fn place(&mut self, pack: Pack) -> InstanceId {
        let pack = self.shadows.load(pack).expect("a sound pack");
        self.shadows.place(pack, None, DAffine3::IDENTITY).expect("one asset")
    }

    /// Bakes with the default settings, and places the result.
    pub fn cast(&mut self, triangles: &[Triangle]) -> InstanceId {
        self.place(bake(triangles, None))
    }

    /// Draws triangles, which need not be those that cast.
    pub fn shoot(&self, triangles: &[Triangle], camera: Camera) -> Shot {
        self.shoot_as(triangles, DVec3::ZERO, camera, Target::new(SIZE))
    }

    /// The same with the scene and the camera moved by `offset`, into any kind of depth buffer.
    pub fn shoot_as(&self, triangles: &[Triangle], offset: DVec3, camera: Camera, target: Target) -> Shot {
        let geometry =
            Geometry::new(&self.gpu, &Model::from_triangles(triangles.into()), DAffine3::from_translation(offset));
        let [width, height] = target.size;
        let hit = |pixel: u32| hit_at(triangles, camera, pixel, target.size);
        let buffers = geometry.draw(&self.gpu, Camera { eye: camera.eye + offset, ..camera }, target);
        Shot { buffers, hits: (0..width * height).map(hit).collect() }
    }

    /// Lets streaming settle, and gives the first sun's visibility.
    pub fn sunlit(&mut self, shot: &Shot, sun: Sun) -> Vec<f32> {
        self.show(shot, Frame { suns: &[sun], ..Frame::default() }, "show_sun(pixel)")
    }

    /// Lets streaming settle, and gives the red of a WGSL colour.
    pub fn show(&mut self, shot: &Shot, frame: Frame, colour: &str) -> Vec<f32> {
        self.gpu.settle(&mut self.shadows, &Frame { eye: shot.buffers.camera.eye, ..frame });
        self.draw(shot, colour)
    }

    /// Records the mask as of the last update, and gives the red of a WGSL colour.
    pub fn draw(&mut self, shot: &Shot, colour: &str) -> Vec<f32> {
        self.gpu.shade(&mut self.shadows, &shot.buffers.view(self.with_normals), &mut self.mask).expect("a sound view");
        reds(&self.gpu.picture_of(&self.shadows, &self.mask, &shot.buffers, colour).expect("a live device"))
    }
}

/// The red of RGBA bytes, from 0 to 1.
pub fn reds(pixels: &[u8]) -> Vec<f32> {
    pixels.iter().step_by(4).map(|&red| f32::from(red) / 255.0).collect()
}

/// Whether a ray is clear of the triangles for `length`, if all rays `margin` to its sides agree.
pub fn clear(triangles: &[Triangle], hit: Hit, toward: DVec3, length: f64, margin: f64) -> Option<bool> {
    let toward = toward.normalize();
    let (u, v) = hit.normal.any_orthonormal_pair();
    let facing = hit.normal.dot(toward);
    let offsets = [
        (0.0, 0.0),
        (1.0, 0.0),
        (-1.0, 0.0),
        (0.0, 1.0),
        (0.0, -1.0),
        (0.7, 0.7),
        (0.7, -0.7),
        (-0.7, 0.7),
        (-0.7, -0.7),
    ];
    let is_clear = |(x, y): (f64, f64)| {
        truth::cast(triangles, hit.point + (u * x + v * y) * margin, toward).is_none_or(|hit| hit.0 > length)
    };
    let clear = offsets.map(is_clear);
    (facing > 0.02 && clear.iter().all(|&other| other == clear[0])).then_some(clear[0])
}

impl Shot {
    /// Checks every pixel that `expected` has an answer for, and returns how many were lit and how many dark.
    #[track_caller]
    #[must_use = "a check of no pixels passes, so assert the counts"]
    pub fn check(&self, picture: &[f32], expected: impl Fn(Hit) -> Option<bool>) -> [usize; 2] {
        let mut counts = [0; 2];
        let mut wrong = Vec::new();
        for (hit, &value) in self.hits.iter().zip(picture) {
            if let Some((hit, lit)) = hit.and_then(|hit| Some((hit, expected(hit)?))) {
                counts[usize::from(!lit)] += 1;
                if (value - f32::from(lit)).abs() > 0.11 {
                    wrong.push((hit.point.as_vec3(), value));
                }
            }
        }
        assert!(
            wrong.is_empty(),
            "{} of {counts:?} pixels are wrong, as {:?}",
            wrong.len(),
            &wrong[..wrong.len().min(4)]
        );
        counts
    }

    /// Checks a picture that must have both light and shadow.
    #[track_caller]
    pub fn assert_both(&self, picture: &[f32], expected: impl Fn(Hit) -> Option<bool>) {
        let counts = self.check(picture, expected);
        assert!(counts.iter().all(|&count| count > 10), "too few lit and dark pixels to tell: {counts:?}");
    }

    /// Checks a picture against a hard sun and the given casters, but for a margin at the edges of shadows.
    #[track_caller]
    pub fn assert_shadows(&self, picture: &[f32], casters: &[Triangle], sun: Sun, margin: f64) {
        self.assert_both(picture, |hit| clear(casters, hit, sun.toward.as_dvec3(), f64::INFINITY, margin));
    }

    /// Checks that every surface is lit, or that every one is dark.
    #[track_caller]
    pub fn assert_all(&self, picture: &[f32], lit: bool) {
        assert!(self.check(picture, |_| Some(lit)).iter().sum::<usize>() > 100);
    }
}

/// The share of pixels in which two pictures differ visibly.
pub fn difference(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).filter(|(a, b)| (*a - *b).abs() > 0.1).count() as f32 / a.len() as f32
}

/// Tries until a background thread has done its part. It fails in the end, so that no test can hang.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..60_000 {
        if let Some(result) = attempt() {
            return result;
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    panic!("{what} never came");
}

/// Compiles the manual's samples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/runtime.md")]
#[doc = include_str!("../../docs/streaming.md")]
#[doc = include_str!("../../docs/engines.md")]
#[doc = include_str!("../../docs/settings.md")]
#[doc = include_str!("../../docs/field.md")]
#[doc = include_str!("../../docs/debugging.md")]
#[doc = include_str!("../../docs/maps.md")]
#[doc = include_str!("../../docs/2d.md")]
#[doc = include_str!("../../docs/pipeline.md")]
struct Manual;
