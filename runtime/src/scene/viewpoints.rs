//! Finds where the eyes are as each volume sees them, which is all that streaming needs to know of the scene.

use glam::{DVec3, Vec3, Vec3A};
use slotmap::SecondaryMap;

use super::casters::{BvhChanges, Casters};
use super::eyes;
use super::packs::VolumeId;
use super::shapes::{Shape, ShapeKind};

/// Viewpoints are found again when an eye has moved this far.
const EYE_SLACK_METRES: f64 = 0.5;
/// They are also found again when the unit vector toward the sun has moved this far.
const SUN_SLACK: f32 = 0.05;
/// What moves in every frame is looked at once in this many.
const FRAMES_BETWEEN_LOOKS: u64 = 16;
/// For each eye, streaming serves this many copies of a volume: the nearest.
const COPIES_PER_EYE: usize = 4;

/// An eye and the sun, in the space of one copy of a volume. That space counts top bricks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Viewpoint {
    pub eye: Vec3A,
    /// Of unit length, or zero if there is no sun.
    pub toward_sun: Vec3A,
}

#[derive(Clone, Copy)]
struct Candidate {
    distance_squared: f32,
    viewpoint: Viewpoint,
}

#[derive(Default)]
pub struct Viewpoints {
    /// Those of the volumes that cast.
    all: Vec<(VolumeId, Viewpoint)>,
    /// What `all` was found for.
    eyes: Vec<DVec3>,
    toward_sun: Vec3,
    frame: u64,
    /// Some shapes have moved since then.
    is_behind: bool,
    /// Something has started to cast since then.
    is_due: bool,
    /// Scratch space: each volume's copies that are nearest to one eye, in order.
    nearest: SecondaryMap<VolumeId, [Candidate; COPIES_PER_EYE]>,
}

/// What viewpoints depend on, besides the casters.
pub struct Observers<'a> {
    pub eyes: &'a [DVec3],
    pub toward_sun: Vec3,
    pub units_per_metre: f64,
    pub frame: u64,
}

impl Viewpoints {
    pub fn all(&self) -> &[(VolumeId, Viewpoint)] {
        &self.all
    }

    /// Makes the next update look, so that a new caster does not wait for its detail.
    pub fn note_new_caster(&mut self) {
        self.is_due = true;
    }

    /// Returns whether they were found again.
    pub fn update(&mut self, casters: &Casters, changes: &BvhChanges, observers: Observers) -> bool {
        let Observers { eyes, toward_sun, units_per_metre, frame } = observers;
        self.is_behind |= changes.moving_rebuilt || !changes.removed_shapes.is_empty();
        let is_due = self.is_due
            || changes.still_rebuilt
            || (self.is_behind && frame >= self.frame + FRAMES_BETWEEN_LOOKS)
            || !eyes::are_near(&self.eyes, eyes, EYE_SLACK_METRES * units_per_metre)
            || self.toward_sun.distance(toward_sun) > SUN_SLACK;
        if !is_due {
            return false;
        }
        self.is_due = false;
        self.is_behind = false;
        self.frame = frame;
        self.toward_sun = toward_sun;
        self.eyes.clear();
        self.eyes.extend_from_slice(eyes);
        self.all.clear();
        for &eye in eyes {
            self.add_nearest_copies(casters, (eye - casters.anchor).as_vec3a());
        }
        true
    }

    fn add_nearest_copies(&mut self, casters: &Casters, eye: Vec3A) {
        self.nearest.clear();
        for shape in casters.still.shapes.iter().chain(&casters.moving.shapes) {
            self.consider(shape, eye);
        }
        for (volume, candidates) in &self.nearest {
            let found = candidates.iter().filter(|candidate| candidate.distance_squared.is_finite());
            self.all.extend(found.map(|candidate| (volume, candidate.viewpoint)));
        }
    }

    fn consider(&mut self, shape: &Shape, eye: Vec3A) {
        const NONE: Candidate = Candidate {
            distance_squared: f32::INFINITY,
            viewpoint: Viewpoint { eye: Vec3A::ZERO, toward_sun: Vec3A::ZERO },
        };
        let ShapeKind::Volume { id, .. } = shape.kind else { return };
        let Some(entry) = self.nearest.entry(id) else { return };
        let candidates = entry.or_insert([NONE; COPIES_PER_EYE]);

        // Measured in the volume's own space, an enlarged copy is nearer, as its voxels look larger.
        let eye = shape.to_local.transform_point3a(eye);
        let nearest_point = eye.max(shape.local_box.low.into()).min(shape.local_box.high.into());
        let distance_squared = eye.distance_squared(nearest_point);
        let furthest = &mut candidates[COPIES_PER_EYE - 1];
        if distance_squared < furthest.distance_squared {
            let toward_sun = shape.to_local.transform_vector3a(self.toward_sun.into()).normalize_or_zero();
            *furthest = Candidate { distance_squared, viewpoint: Viewpoint { eye, toward_sun } };
            candidates.sort_unstable_by(|a, b| a.distance_squared.total_cmp(&b.distance_squared));
        }
    }
}
