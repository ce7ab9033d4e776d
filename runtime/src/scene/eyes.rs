//! The places that detail streams in around: the frame's eye, the cameras of other views, and places to prefetch.

use glam::DVec3;

/// A view whose camera is this near to another eye is served by that eye, as in stereo.
const SAME_EYE_METRES: f64 = 1.0;
/// A camera this near to where a view's was last seen is taken to be the same camera.
const SAME_CAMERA_METRES: f64 = 10.0;
/// A view that is not recorded for this many frames is forgotten. A reflection may be drawn only now and then.
const FORGET_AFTER_FRAMES: u64 = 60;
/// Past this many other views, the one that was recorded longest ago is forgotten.
const MAX_VIEWS: usize = 16;

struct RecordedView {
    eye: DVec3,
    frame: u64,
}

pub struct Eyes {
    units_per_metre: f64,
    views: Vec<RecordedView>,
    prefetched: Vec<DVec3>,
    /// As of the last update, with the frame's eye first.
    all: Vec<DVec3>,
}

impl Eyes {
    pub fn new(units_per_metre: f64) -> Self {
        Self { units_per_metre, views: Vec::new(), prefetched: Vec::new(), all: Vec::new() }
    }

    pub fn all(&self) -> &[DVec3] {
        &self.all
    }

    pub fn set_prefetched(&mut self, places: &[DVec3]) {
        self.prefetched.clear();
        self.prefetched.extend(places.iter().filter(|place| place.is_finite()));
    }

    /// Notes the camera of a view that was recorded in this frame.
    pub fn note_view(&mut self, eye: DVec3, frame: u64) {
        let is_within = |other: DVec3, metres: f64| other.distance(eye) < metres * self.units_per_metre;
        let seen_in_this_frame = self.views.iter().filter(|view| view.frame == frame).map(|view| &view.eye);
        if self.all.first().into_iter().chain(seen_in_this_frame).any(|&other| is_within(other, SAME_EYE_METRES)) {
            return;
        }
        let is_same_camera = |view: &RecordedView| view.frame < frame && is_within(view.eye, SAME_CAMERA_METRES);
        let mut replaced = self.views.iter().position(is_same_camera);
        if replaced.is_none() && self.views.len() == MAX_VIEWS {
            replaced = (0..MAX_VIEWS).min_by_key(|&index| self.views[index].frame);
        }
        match replaced {
            Some(index) => self.views[index] = RecordedView { eye, frame },
            None => self.views.push(RecordedView { eye, frame }),
        }
    }

    pub fn update(&mut self, main_eye: DVec3, frame: u64) {
        self.views.retain(|view| frame <= view.frame + FORGET_AFTER_FRAMES);
        self.all.clear();
        self.all.push(main_eye);
        self.all.extend(self.views.iter().map(|view| view.eye));
        self.all.extend(&self.prefetched);
    }
}

/// The least of some distance over the eyes.
pub fn least_distance(eyes: &[DVec3], distance_from: impl Fn(DVec3) -> f64) -> f64 {
    eyes.iter().copied().map(distance_from).fold(f64::INFINITY, f64::min)
}

/// Whether two lists have as many eyes, and each is within `distance` of its counterpart.
pub fn are_near(first: &[DVec3], second: &[DVec3], distance: f64) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(a, b)| a.distance(*b) < distance)
}
