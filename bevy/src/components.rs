//! What a game puts on its entities.

use bevy::prelude::*;
use shadowbake_runtime::{Proxy, Quality, Style};

use crate::math;
use crate::pack::ShadowPack;

/// Casts a pack's shadows from this entity. Put it on the entity that spawns the level or the prop that was baked.
///
/// It follows the entity's transform, its visibility and `NotShadowCaster`. Any number of entities may share a pack.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[component(summary_tick)]
#[require(Transform, Visibility)]
pub struct BakedShadows {
    /// The pack.
    pub pack: Handle<ShadowPack>,
    /// Which of its assets casts. A pack of one asset needs no name.
    pub asset: Option<String>,
}

impl BakedShadows {
    /// Casts the only asset of a pack.
    pub fn new(pack: Handle<ShadowPack>) -> Self {
        Self { pack, asset: None }
    }

    /// Casts one of a pack's assets. `shadowbake info` lists their names.
    pub fn of(pack: Handle<ShadowPack>, asset: impl Into<String>) -> Self {
        Self { pack, asset: Some(asset.into()) }
    }
}

/// A simple shape that casts a soft shadow for a moving body, with no shadow map. It stands in for any mesh on its own
/// entity, and follows the entity's transform, its visibility and `NotShadowCaster`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(Transform, Visibility)]
pub enum ShadowProxy {
    /// A sphere around the entity's origin.
    Sphere {
        /// Its radius.
        radius: f32,
    },
    /// A capsule along the entity's Y axis.
    Capsule {
        /// Its radius.
        radius: f32,
        /// From its middle to the centre of each end.
        half_length: f32,
    },
    /// A box around the entity's origin.
    Cuboid {
        /// Half of each side.
        half_size: Vec3,
    },
}

impl ShadowProxy {
    pub(crate) fn placed(self, transform: &GlobalTransform) -> Proxy {
        let (scale, rotation, centre) = transform.to_scale_rotation_translation();
        let scale = scale.abs();
        match self {
            Self::Sphere { radius } => Proxy::sphere(math::position(centre), radius * scale.max_element()),
            Self::Capsule { radius, half_length } => {
                let end = |side: f32| math::position(transform.transform_point(Vec3::Y * side * half_length));
                Proxy::capsule(end(-1.0), end(1.0), radius * scale.x.max(scale.z))
            }
            Self::Cuboid { half_size } => {
                Proxy::cuboid(math::position(centre), math::rotation(rotation), math::vector(half_size * scale))
            }
        }
    }
}

/// How a light's shadows look. Put it beside a `DirectionalLight`, a `PointLight` or a `SpotLight`.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct ShadowStyle {
    /// From 0, no shadow, to 1.
    pub strength: f32,
    /// What the light is multiplied by in full shadow.
    pub tint: Color,
    /// Rounds the penumbra to 2, 3 or 4 levels.
    pub bands: Option<u8>,
    /// Rounds the bands by a 4×4 Bayer pattern.
    pub dither: bool,
    /// Uses a cheaper penumbra, which lies outside the true edge.
    pub fast: bool,
}

impl Default for ShadowStyle {
    fn default() -> Self {
        Self { strength: 1.0, tint: Color::BLACK, bands: None, dither: false, fast: false }
    }
}

impl From<ShadowStyle> for Style {
    fn from(ShadowStyle { strength, tint, bands, dither, fast }: ShadowStyle) -> Self {
        let quality = if fast { Quality::Fast } else { Quality::High };
        Self { strength, tint: tint.to_linear().to_f32_array_no_alpha(), bands, dither, quality, ..default() }
    }
}
