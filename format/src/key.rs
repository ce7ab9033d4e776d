//! Keys: which asset, at which rotation and scale.

use glam::{DMat3, DQuat, DVec3, DVec4};

use crate::bytes::record;
use crate::{Entry, stretches};

/// Steps of a quaternion component: about 0.03°, far above float noise.
const ROTATION_STEPS: f64 = 4096.0;
/// A scale keeps this many bits of its `f32` fraction: about 0.1%.
const DROPPED_SCALE_BITS: u32 = 23 - 10;

/// An asset at a rotation and a scale, in canonical form. Translation is never part of a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    asset: String,
    rotation: [i16; 4],
    scale: [u32; 3],
}
record!(Key: asset, rotation, scale);

impl Key {
    /// Rounds the rotation and scale, so that `q` and `-q`, and values apart by float noise, give one key.
    pub fn new(asset: impl Into<String>, rotation: DQuat, scale: DVec3) -> Self {
        let unit = DVec4::from(rotation).try_normalize().unwrap_or(DVec4::W);
        let steps = unit.to_array().map(|part| (part * ROTATION_STEPS).round() as i16);
        let sign = steps.iter().rev().find(|&&step| step != 0).map_or(1, |step| step.signum());
        let half = 1 << (DROPPED_SCALE_BITS - 1);
        let round =
            |factor: f64| (factor as f32).to_bits().wrapping_add(half) >> DROPPED_SCALE_BITS << DROPPED_SCALE_BITS;
        Self { asset: asset.into(), rotation: steps.map(|step| step * sign), scale: scale.to_array().map(round) }
    }

    /// The asset as it was modelled.
    pub fn plain(asset: impl Into<String>) -> Self {
        Self::new(asset, DQuat::IDENTITY, DVec3::ONE)
    }

    /// The asset's name.
    pub fn asset(&self) -> &str {
        &self.asset
    }

    /// The rounded rotation.
    pub fn rotation(&self) -> DQuat {
        DQuat::from_array(self.rotation.map(f64::from)).normalize()
    }

    /// The rounded scale.
    pub fn scale(&self) -> DVec3 {
        DVec3::from_array(self.scale.map(|bits| f32::from_bits(bits).into()))
    }

    /// Scales, then rotates: what was done to the asset before baking.
    pub fn matrix(&self) -> DMat3 {
        DMat3::from_quat(self.rotation()) * DMat3::from_diagonal(self.scale())
    }

    /// Whether the key has a rotation, and a scale that can be undone.
    pub fn is_valid(&self) -> bool {
        self.rotation != [0; 4] && self.scale().is_finite() && self.scale().abs().min_element() > 1e-12
    }
}

/// The bake that best serves a wanted shape.
#[derive(Clone, Copy, Debug)]
pub struct Fit {
    /// Its position in [`Pack::entries`](crate::Pack::entries).
    pub entry: usize,
    /// Takes the bake to the wanted shape.
    pub correction: DMat3,
    /// Whether it was baked for this rotation and scale, to within a key's rounding.
    pub exact: bool,
}

/// Prefers the bake whose voxels the correction stretches least, then the nearest size, then the nearest turn.
pub(crate) fn best_fit(entries: &[Entry], asset: &str, wanted: DMat3) -> Option<Fit> {
    let first = entries.partition_point(|entry| entry.key.asset() < asset);
    let variants = entries.iter().enumerate().skip(first).take_while(|(_, entry)| entry.key.asset() == asset);
    let rated = variants.map(|(entry, Entry { key, .. })| {
        let correction = wanted * key.matrix().inverse();
        let (least, most) = stretches(correction);
        // Enlarging a bake blurs it; shrinking one only wastes memory.
        let resize = if most > 1.0 { most.ln() } else { -most.ln() / 4.0 };
        let turn = (correction * most.recip() - DMat3::IDENTITY).to_cols_array().iter().map(|x| x * x).sum::<f64>();
        let exact = correction.abs_diff_eq(DMat3::IDENTITY, 2e-3);
        (4.0 * (most / least).ln() + resize + 0.01 * turn.sqrt(), Fit { entry, correction, exact })
    });
    rated.min_by(|a, b| b.1.exact.cmp(&a.1.exact).then(a.0.total_cmp(&b.0))).map(|(_, fit)| fit)
}
