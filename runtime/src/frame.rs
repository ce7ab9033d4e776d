//! What changes from frame to frame: the eye, the lights and the proxies.

use glam::{DVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::settings::{Contact, Style};

/// Suns past this many get no shadows.
pub const MAX_SUNS: usize = 4;
/// Lamps past this many get no shadows.
pub const MAX_LAMPS: usize = 64;
/// Enough for a ray that skims the ground under a setting sun. Most rays take about twenty.
pub(crate) const DEFAULT_STEPS: u32 = 256;

/// One frame's lights and moving bodies. Shaders number the suns and lamps as these lists do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame<'a> {
    /// The main camera's position. Detail streams in around it, and around every other view that is recorded.
    pub eye: DVec3,
    /// Directional lights.
    pub suns: &'a [Sun],
    /// The point and spot lights that opt in to shadows.
    pub lamps: &'a [Lamp],
    /// Shapes that stand in for moving bodies.
    pub proxies: &'a [Proxy],
    /// Turns contact shadows on.
    pub contact: Option<Contact>,
}

/// A directional light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    /// The direction to the sun, of any length.
    pub toward: Vec3,
    /// How its shadows look.
    pub style: Style,
    /// The brightest sun gets the shadow map.
    pub brightness: f32,
    /// Nothing further than this casts. The default is a million kilometres.
    pub ray_metres: f32,
    /// The most samples of one volume on a ray; 0 means the default. A ray that runs out is dark, and is counted in
    /// [`Mask::rays_out_of_steps`](crate::Mask::rays_out_of_steps).
    pub steps: u32,
    /// Gives a face that is turned from the sun the visibility of its far side, not 0. Leaves and curtains need that.
    pub back_faces: bool,
}

impl Sun {
    /// A sun with the default style.
    pub fn toward(toward: impl Into<Vec3>) -> Self {
        Self {
            toward: toward.into(),
            style: Style::default(),
            brightness: 1.0,
            ray_metres: 1e9,
            steps: DEFAULT_STEPS,
            back_faces: false,
        }
    }
}

impl Default for Sun {
    fn default() -> Self {
        Self::toward(Vec3::Y)
    }
}

/// A point or spot light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lamp {
    /// Where it is.
    pub position: DVec3,
    /// Where its light ends, in the host's units.
    pub range: f32,
    /// The radius of the glowing sphere, which softens its shadows. Nothing inside it casts.
    pub radius: f32,
    /// Makes it a spot light.
    pub spot: Option<Spot>,
    /// Switches its shadows off without renumbering the others.
    pub casts: bool,
    /// Gives it a shadow map of the moving casters, when maps are drawn.
    pub map: bool,
    /// Samples of the depth buffer on the way to the lamp, so that things which are drawn but not baked cast too. Such
    /// shadows change with the camera, so the default is 0, for none.
    pub steps: u32,
    /// Gives a face that is turned from the lamp the visibility of its far side, not 0.
    pub back_faces: bool,
    /// How its shadows look.
    pub style: Style,
}

impl Lamp {
    /// A point light with hard shadows.
    pub fn point(position: impl Into<DVec3>, range: f32) -> Self {
        Self {
            position: position.into(),
            range,
            radius: 0.0,
            spot: None,
            casts: true,
            map: false,
            steps: 0,
            back_faces: false,
            style: Style::default(),
        }
    }

    /// A rectangle that shines to one side. Its shadows are as soft as those of a disc of the same area.
    pub fn rectangle(centre: impl Into<DVec3>, facing: Vec3, sides: [f32; 2], range: f32) -> Self {
        let spot = Some(Spot { direction: facing, half_angle_radians: std::f32::consts::FRAC_PI_2 });
        Self { spot, radius: (sides[0] * sides[1] / std::f32::consts::PI).abs().sqrt(), ..Self::point(centre, range) }
    }
}

impl Default for Lamp {
    fn default() -> Self {
        Self::point(DVec3::ZERO, 10.0)
    }
}

/// A spot light's cone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spot {
    /// Where it points.
    pub direction: Vec3,
    /// From the axis to the cone's outer edge.
    pub half_angle_radians: f32,
}

/// A sphere, capsule or box that casts for a moving body. It does not shadow what is inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proxy {
    pub(crate) centre: DVec3,
    pub(crate) rotation: Quat,
    /// Every proxy is a box with a radius around it.
    pub(crate) core: Vec3,
    pub(crate) radius: f32,
}

impl Proxy {
    /// A sphere.
    pub fn sphere(centre: impl Into<DVec3>, radius: f32) -> Self {
        Self { centre: centre.into(), rotation: Quat::IDENTITY, core: Vec3::ZERO, radius: radius.abs() }
    }

    /// A capsule around the segment between two points.
    pub fn capsule(from: impl Into<DVec3>, to: impl Into<DVec3>, radius: f32) -> Self {
        let from = from.into();
        let to = to.into();
        let (direction, length) = (to - from).as_vec3().normalize_and_length();
        Self {
            rotation: Quat::from_rotation_arc(Vec3::X, direction),
            core: Vec3::X * length / 2.0,
            ..Self::sphere(from.midpoint(to), radius)
        }
    }

    /// An oriented box.
    pub fn cuboid(centre: impl Into<DVec3>, rotation: Quat, half_sides: impl Into<Vec3>) -> Self {
        Self { centre: centre.into(), rotation, core: half_sides.into().abs(), radius: 0.0 }
    }
}
