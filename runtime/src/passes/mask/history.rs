//! Decides what a view may reuse of its last frame.

use bytemuck::Zeroable;
use glam::{DMat4, Mat4, Vec3};
use shadowbake_shaders::maps::sun_bits::REPLACES_FIELD;
use shadowbake_shaders::{MOVED_BOXES, RENEWAL_FRAMES, suits_reuse};

use super::sizes::tile_count;
use crate::frame::{MAX_LAMPS, MAX_SUNS};
use crate::gpu::Gpu;
use crate::layout::{GpuFrame, GpuLight, shared};
use crate::view::PixelProjection;

shared!(GpuMoved = "SbMoved" { low: Vec3, _pad: u32, high: Vec3, _end: u32 });
shared!(GpuHistory = "SbHistory" {
    to_last: Mat4, kept_lamps: [u32; 2], kept_suns: u32, frame: u32, renewed_rows: [u32; 2], moved_count: u32, _pad: u32,
    moved: [GpuMoved; MOVED_BOXES], last_lamps: [u8; MAX_LAMPS],
});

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
        if !suits_reuse(size, gpu.frame().lamp_count) {
            self.forget();
            return reuse;
        }
        self.frames = self.frames.wrapping_add(1);
        reuse.uniform.frame = self.frames;
        let lights = gpu.frame().lights;
        if let Some(last) = &self.last
            && let Some(moved) = gpu.versions.moved_since(last.version)
        {
            if suits_reuse(size, gpu.frame().sun_count) {
                reuse.unchanged.suns = unchanged_suns(&last.lights, gpu.frame());
            }
            reuse.unchanged.lamps = find_lamps(&last.lights, gpu.frame(), &mut reuse.uniform.last_lamps);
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

fn unchanged_suns(earlier: &[GpuLight], frame: &GpuFrame) -> u64 {
    let mut unchanged = 0;
    for (index, sun) in frame.lights[..MAX_SUNS].iter().enumerate() {
        // A map that stands in for the field follows the camera.
        let holds = *sun == earlier[index] && sun.reach > 0.0 && sun.map & REPLACES_FIELD == 0;
        unchanged |= u64::from(holds) << index;
    }
    unchanged
}

/// The lamps that the last frame had too. Hosts sort and cull their lamps, so this notes the number that each had then.
fn find_lamps(earlier: &[GpuLight], frame: &GpuFrame, last_numbers: &mut [u8]) -> u64 {
    let count = frame.lamp_count as usize;
    // Past this frame's lamps, the layers of the last mask may be written over before they are read.
    let earlier = &earlier[MAX_SUNS..][..count.next_multiple_of(4)];
    let mut found = 0;
    for (index, lamp) in frame.lights[MAX_SUNS..][..count].iter().enumerate() {
        if let Some(number) = earlier.iter().position(|earlier| earlier == lamp && lamp.reach > 0.0) {
            last_numbers[index] = number as u8;
            found |= 1 << index;
        }
    }
    found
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

#[test]
fn a_lamp_is_found_wherever_it_was_in_the_list() {
    let frame_of = |heights: &[f64]| {
        let lamps: Vec<_> = heights.iter().map(|&height| crate::Lamp::point([0.0, height, 0.0], 5.0)).collect();
        let frame = crate::Frame { lamps: &lamps, ..Default::default() };
        GpuFrame::new(&frame, Default::default(), glam::DVec3::ZERO, 1.0)
    };
    let mut numbers = [0; MAX_LAMPS];
    let found = find_lamps(&frame_of(&[1.0, 2.0, 3.0, 4.0]).lights, &frame_of(&[4.0, 9.0, 2.0]), &mut numbers);
    assert_eq!((found, numbers[0], numbers[2]), (0b101, 3, 1));
}
