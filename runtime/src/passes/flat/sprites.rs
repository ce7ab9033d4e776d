//! The last frame's sprites, kept to tell whether the field must be made again.

use super::scene::Batch;
use super::window::{self, GpuSprite, Window};
use crate::compat::wgpu;

/// The ground and the host's own casters have the numbers before this.
pub const FIRST_SPRITE: u32 = 2;

#[derive(Clone, PartialEq)]
pub struct SpriteRun {
    pub texture: wgpu::TextureView,
    pub count: u32,
}

#[derive(Default)]
pub struct Sprites {
    pub all: Vec<GpuSprite>,
    pub runs: Vec<SpriteRun>,
    /// Some sprite does not cast, so the casters' mask cannot also say which sprite a pixel shows.
    pub needs_owners: bool,
}

impl Sprites {
    /// Takes in a frame's, and returns whether they differ from the last frame's.
    pub fn replace(&mut self, window: &Window, batches: &[Batch]) -> bool {
        let given = batches.iter().flat_map(|batch| batch.sprites);
        let reserved = [window::ground(); FIRST_SPRITE as usize];
        let all = reserved.into_iter().chain(given.clone().map(|sprite| window.sprite(sprite)));
        let run_of = |batch: &Batch| SpriteRun { texture: batch.texture.clone(), count: batch.sprites.len() as u32 };

        let has_same_runs = batches.iter().map(run_of).eq(self.runs.iter().cloned());
        if has_same_runs && all.clone().eq(self.all.iter().copied()) {
            return false;
        }
        self.all.clear();
        self.all.extend(all);
        self.runs.clear();
        self.runs.extend(batches.iter().map(run_of));
        self.needs_owners = given.into_iter().any(|sprite| !sprite.casts);
        true
    }
}
