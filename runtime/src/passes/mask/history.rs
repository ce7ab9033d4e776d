//! Decides what a view may reuse of its last frame.

use bytemuck::Zeroable;
use glam::{DMat4, Mat4, Vec3};
use shadowbake_shaders::maps::sun_bits::REPLACES_FIELD;
use shadowbake_shaders::{LARGE_VIEW_PIXELS, MOVED_BOXES, RENEWAL_FRAMES};

use super::sizes::tile_count;
use crate::frame::{MAX_LAMPS, MAX_SUNS};
use crate::gpu::Gpu;
use crate::layout::{GpuLight, shared};
use crate::view::PixelProjection;

shared!(GpuMoved = "SbMoved" { low: Vec3, _pad: u32, high: Vec3, _end: u32 });
shared!(GpuHistory = "SbHistory" {
    to_last: Mat4, kept_lamps: [u32; 2], kept_suns: u32, frame: u32, renewed_rows: [u32; 2], moved_count: u32, _pad: u32,
    moved: [GpuMoved; MOVED_BOXES],
});

/// In a smaller view, pixels are large enough for reprojection's blur to show, and there is little time to save.
pub fn suits_reuse([width, height]: [u32; 2]) -> bool {
    width * height > LARGE_VIEW_PIXELS
}

/// A bit for each sun, and one for each lamp.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LightSet {
    pub suns: u64,
    pub lamps: u64,
}

impl LightSet {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

/// What one frame reuses.
pub struct Reuse {
    /// The lights that are as they were, in a world that mostly is.
    pub unchanged: LightSet,
    pub uniform: GpuHistory,
}

struct LastFrame {
    projection: PixelProjection,
    lights: [GpuLight; MAX_SUNS + MAX_LAMPS],
    version: u64,
    /// Depth is copied only once a light has held still, so that a turning sun does not pay for it.
    has_depth: bool,
}

#[derive(Default)]
pub struct History {
    last: Option<LastFrame>,
    frames: u32,
}

impl History {
    pub fn forget(&mut self) {
        self.last = None;
    }

    /// Takes in a frame that is about to be recorded.
    pub fn advance(&mut self, gpu: &Gpu, projection: PixelProjection, size: [u32; 2]) -> Reuse {
        let mut reuse = Reuse { unchanged: LightSet::default(), uniform: Zeroable::zeroed() };
        if !suits_reuse(size) {
            return reuse;
        }
        self.frames = self.frames.wrapping_add(1);
        reuse.uniform.frame = self.frames;
        let lights = gpu.frame().lights;
        if let Some(last) = &self.last
            && let Some(moved) = gpu.versions.moved_since(last.version)
        {
            reuse.unchanged = unchanged_lights(&last.lights, &lights);
            let kept = if last.has_depth { reuse.unchanged } else { LightSet::default() };
            let uniform = &mut reuse.uniform;
            uniform.kept_suns = kept.suns as u32;
            uniform.kept_lamps = [kept.lamps as u32, (kept.lamps >> 32) as u32];
            uniform.to_last = between(&projection, &last.projection).as_mat4();
            uniform.renewed_rows = renewed_rows(self.frames, size);
            uniform.moved_count = moved.len() as u32;
            for (packed, moved) in uniform.moved.iter_mut().zip(moved) {
                *packed = GpuMoved { low: moved.low, high: moved.high, ..Zeroable::zeroed() };
            }
        }
        let has_depth = !reuse.unchanged.is_empty();
        self.last = Some(LastFrame { projection, lights, version: gpu.versions.current(), has_depth });
        reuse
    }
}

fn unchanged_lights(earlier: &[GpuLight], later: &[GpuLight]) -> LightSet {
    let mut unchanged = LightSet::default();
    for (index, (earlier, light)) in earlier.iter().zip(later).enumerate() {
        let holds = light == earlier && light.reach > 0.0;
        match index.checked_sub(MAX_SUNS) {
            Some(lamp) => unchanged.lamps |= u64::from(holds) << lamp,
            // A map that stands in for the field follows the camera.
            None => unchanged.suns |= u64::from(holds && light.map & REPLACES_FIELD == 0) << index,
        }
    }
    unchanged
}

/// From the pixels and depths of one view to those of another.
fn between(from: &PixelProjection, to: &PixelProjection) -> DMat4 {
    to.to_pixel * DMat4::from_translation(from.camera.eye - to.camera.eye) * from.from_pixel
}

/// A band of tiles that sweeps down the view, so that no error outlives a sweep.
fn renewed_rows(frame: u32, size: [u32; 2]) -> [u32; 2] {
    let [_, rows] = tile_count(size);
    let band = frame % RENEWAL_FRAMES;
    [band, band + 1].map(|band| rows * band / RENEWAL_FRAMES)
}

#[test]
fn the_history_matches_the_shaders() {
    let source = shadowbake_shaders::pass(shadowbake_shaders::Pass::Reproject, Default::default(), None);
    crate::layout::tests::assert_layouts(&source, &[GpuMoved::LAYOUT, GpuHistory::LAYOUT]);
}
