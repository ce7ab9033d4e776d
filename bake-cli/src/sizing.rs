//! Bakes all the entries of a pack to one size.
//!
//! An estimate cannot see where meshes pass through each other, nor how well bricks compress. So the pack is baked,
//! measured, and baked again with a corrected budget if it has to be.

use std::collections::HashMap;

use rayon::prelude::*;
use shadowbake_format::{LINK_BYTES, PackWriter, Summary, Totals, Volume, VolumeKind, brick};

use crate::cache::BakedVolume;
use crate::entry::PlannedEntry;
use crate::error::Error;
use crate::output::Assembled;
use crate::plan::budget::{self, BrickBudget, Choices};
use crate::settings::ByteSize;
use crate::voxel::{self, Context, Detail, Goal, Soup};

/// By default a pack may take this much on the GPU and on disk, and its first try gets this many bricks, which usually
/// fit. One with more than the usual triangles gets more of each in proportion.
const DEFAULT_GPU_BYTES: f64 = 128e6;
const DEFAULT_FILE_BYTES: f64 = 20e6;
const DEFAULT_BRICKS: f64 = 290_000.0;
const USUAL_TRIANGLES: f64 = 3e6;
/// A first guess at a brick's share of a pack whose size is given.
const BYTES_PER_BRICK: f64 = 30.0;
/// A pack whose size is given is baked again, more finely, if there is room for this many times its bytes.
const WASTEFUL_ROOM: f64 = 1.3;
/// Over 8 GB on the GPU.
const MAX_BRICKS: f64 = 16_000_000.0;
const MAX_TRIES: usize = 12;
/// The share of its size limit that a pack may spend on remembering a try that was too large.
const REMEMBERED_SHARE: f64 = 0.01;

pub struct PackBaker<'a> {
    pub entries: &'a [PlannedEntry<'a>],
    pub max_size: Option<ByteSize>,
    /// Stands for all the entries, and for `max_size`, in the source hash of each that depends on them.
    pub salt: u128,
    pub context: &'a Context<'a>,
    /// Is told each share of a try as it is done.
    pub advance: &'a (dyn Fn(f64) + Sync),
}

/// One bake of every volume.
struct Try {
    choices: Choices,
    /// For each entry, the volumes of its plan, each followed by any veil.
    volumes: Vec<Vec<BakedVolume>>,
    /// For each entry, the larger subtrees of the earlier tries that did not fit.
    rejected: Vec<Vec<Summary>>,
    is_first: bool,
}

impl Try {
    fn details(&self) -> impl Iterator<Item = Detail> {
        self.choices.each.iter().map(|choice| choice.detail)
    }
}

impl PackBaker<'_> {
    pub fn bake(&self) -> Result<Assembled, Error> {
        let mut best = self.search()?;
        if !best.volumes.iter().flatten().all(BakedVolume::is_whole) {
            best.volumes = self.bake_volumes(&best.choices, Goal::Store);
        }
        let volumes = std::mem::take(&mut best.volumes);
        let with_frames = |baked: BakedVolume| (baked.volume, baked.frames);
        self.assemble(&best, volumes.into_iter().map(|volumes| volumes.into_iter().map(with_frames)))
    }

    /// Finds the finest try that fits.
    fn search(&self) -> Result<Try, Error> {
        let plans: Vec<_> = self.entries.iter().map(|entry| &entry.plan).collect();
        let mut bricks = match self.max_size {
            Some(ByteSize(bytes)) => bytes as f64 / BYTES_PER_BRICK,
            None => DEFAULT_BRICKS * self.allowance(),
        };
        let mut rejected = vec![Vec::new(); plans.len()];
        let mut best = None;
        let mut too_large: Option<(Try, u64)> = None;
        for number in 0..MAX_TRIES {
            bricks = bricks.min(MAX_BRICKS / 2.0);
            let choices = budget::choose(&plans, BrickBudget { bricks, is_sparing: self.max_size.is_none() });
            let details = || choices.each.iter().map(|choice| choice.detail);
            let was_tried = |earlier: &Try| earlier.details().eq(details());
            if best.as_ref().is_some_and(was_tried) {
                break;
            }
            if too_large.as_ref().is_some_and(|(earlier, _)| was_tried(earlier)) {
                bricks /= 2.0;
                continue;
            }
            self.check_asked(&choices)?;

            let chosen = budget::chosen_bricks(&choices.each);
            let volumes = self.bake_volumes(&choices, Goal::Measure);
            let current = Try { choices, volumes, rejected: rejected.clone(), is_first: number == 0 };
            let (bytes, room) = self.measure(&current)?;
            if room >= 1.0 {
                best = Some(current);
                if self.max_size.is_none() || too_large.is_some() || room < WASTEFUL_ROOM {
                    break;
                }
                bricks = bricks.max(chosen * room);
            } else {
                remember(&current, self.file_limit(), &mut rejected);
                too_large = Some((current, bytes));
                bricks = bricks.min(chosen) * room;
            }
        }
        match (best, too_large, self.max_size) {
            (Some(best), ..) => Ok(best),
            // The default size is no reason to refuse a level.
            (None, Some((coarsest, _)), None) => Ok(coarsest),
            (None, too_large, max_size) => {
                let bytes = too_large.map_or(0, |(_, bytes)| bytes);
                let limit = max_size.map_or(0, |ByteSize(limit)| limit);
                let problem = format_args!("its pack is {bytes} bytes at the coarsest, over the limit of {limit}");
                Err(Error::new(self.entries[0].path, problem, "raise the limit, or any voxel sizes that you set"))
            }
        }
    }

    fn triangles(&self) -> f64 {
        self.entries.iter().map(|entry| entry.plan.baked_triangles() as f64).sum()
    }

    /// How many times the usual default the pack gets.
    fn allowance(&self) -> f64 {
        (self.triangles() / USUAL_TRIANGLES).max(1.0)
    }

    fn file_limit(&self) -> f64 {
        self.max_size.map_or(DEFAULT_FILE_BYTES * self.allowance(), |ByteSize(bytes)| bytes as f64)
    }

    /// Refuses voxel sizes that were asked for, if they would take too many bricks.
    fn check_asked(&self, choices: &Choices) -> Result<(), Error> {
        for (entry, choice) in self.entries.iter().zip(&choices.each) {
            let bricks = choice.estimate.asked;
            if bricks > MAX_BRICKS {
                let gigabytes = bricks * brick::SAMPLES as f64 / 1e9;
                let factor = (bricks / MAX_BRICKS).sqrt() + 0.05;
                let problem = format_args!("its voxel size would need about {gigabytes:.0} GB of bricks");
                let remedy = format_args!("make it {factor:.1} times as large, or leave it to the baker");
                return Err(Error::new(entry.path, problem, remedy));
            }
        }
        Ok(())
    }

    fn bake_volumes(&self, choices: &Choices, goal: Goal) -> Vec<Vec<BakedVolume>> {
        let triangles = self.triangles();
        let each = self.entries.par_iter().zip(&choices.each).map(|(entry, choice)| {
            let bake = |soup: &Soup| {
                let advance = |done: f64| (self.advance)(done * soup.len() as f64 / triangles);
                voxel::bake(soup, choice.detail, goal, self.context, &advance)
            };
            entry.plan.volumes.par_iter().flat_map_iter(bake).collect()
        });
        each.collect()
    }

    /// The bytes of a try's pack, and how many times the budget has room for it.
    fn measure(&self, current: &Try) -> Result<(u64, f64), Error> {
        let without_frames = |baked: &BakedVolume| (baked.volume.clone(), Vec::new());
        let index = self.assemble(current, current.volumes.iter().map(|volumes| volumes.iter().map(without_frames)))?;
        let volumes = current.volumes.iter().flatten().map(|baked| &baked.volume);
        let distinct: HashMap<_, _> = volumes.map(|volume| (volume.source, volume)).collect();
        let bytes = index.len() as u64 + distinct.values().map(|volume| volume.base.subtree_bytes).sum::<u64>();
        if let Some(ByteSize(limit)) = self.max_size {
            return Ok((bytes, limit as f64 / bytes as f64));
        }

        // Coarser voxels cannot shrink an index of a million placements, nor what has a voxel size of its own.
        let file_room = self.file_limit().max(2.0 * index.len() as f64) / bytes as f64;
        let gpu_bytes: u64 = distinct.values().map(|volume| volume.totals.gpu_bytes()).sum();
        let gpu_room = DEFAULT_GPU_BYTES * self.allowance() / gpu_bytes as f64;
        let chosen = budget::chosen_bricks(&current.choices.each);
        let asked: f64 = current.choices.each.iter().map(|choice| choice.estimate.asked).sum();
        let chosen_share = if chosen > 0.0 { chosen / (chosen + asked) } else { 0.0 };
        Ok((bytes, file_room.min(gpu_room) / chosen_share))
    }

    /// Makes a pack of a try, given each entry's volumes with their frames.
    fn assemble(
        &self,
        current: &Try,
        volumes: impl Iterator<Item = impl Iterator<Item = (Volume, Vec<u8>)>>,
    ) -> Result<Assembled, Error> {
        let shares_budget = self.entries.len() > 1 && (current.choices.are_squeezed || !current.is_first);
        let salt = if shares_budget || self.max_size.is_some() { self.salt } else { 0 };
        let mut writer = PackWriter::default();
        for (at, volumes) in volumes.enumerate() {
            let mut numbers = Vec::new();
            for (volume, frames) in volumes {
                let is_placed = volume.kind != VolumeKind::Veil;
                let number = writer.add_volume(volume, frames);
                numbers.extend(is_placed.then_some(number));
            }
            let estimate = &current.choices.each[at].estimate;
            let mut entry = self.entries[at].describe(&numbers, estimate, current.rejected[at].clone());
            entry.source ^= salt;
            writer.add_entry(entry);
        }
        Assembled::new(writer, self.entries[0].path)
    }
}

/// Notes the sizes of the larger subtrees of a try that did not fit, so that after an edit it need not all be baked
/// again to know that.
fn remember(too_large: &Try, file_limit: f64, rejected: &mut [Vec<Summary>]) {
    let most = (REMEMBERED_SHARE * file_limit) as usize / (LINK_BYTES + size_of::<Totals>());
    let subtrees = too_large.volumes.iter().flatten().flat_map(|baked| &baked.below);
    let mut sizes: Vec<_> = subtrees.map(|subtree| subtree.link.subtree_bytes).collect();
    sizes.sort_unstable();
    let largest_left_out = sizes.into_iter().nth_back(most).unwrap_or(0);
    for (volumes, rejected) in too_large.volumes.iter().zip(rejected) {
        let subtrees = volumes.iter().flat_map(|baked| &baked.below);
        rejected.extend(subtrees.filter(|subtree| subtree.link.subtree_bytes > largest_left_out));
    }
}
