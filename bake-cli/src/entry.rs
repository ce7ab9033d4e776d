//! One key of a pack: what it is made from, and how the index describes it.

use std::path::Path;

use shadowbake_format::{Entry, Key, Note, Placement, Summary};

use crate::cache::hash::SourceHasher;
use crate::error::{Error, Fault};
use crate::import::Model;
use crate::plan::Plan;
use crate::settings::Settings;
use crate::voxel::Estimate;

/// How many of its costliest meshes an entry lists.
const COSTS_KEPT: usize = 10;

/// A hash of all that an asset's entries are made from.
pub fn source(model: &Model, settings: &Settings) -> u128 {
    let Model { meshes, instances, parts, skipped } = model;
    let mut hasher = SourceHasher::new();
    hasher.option(settings.voxel_metres);
    hasher.value(settings.units_per_metre);
    hasher.count(meshes.len());
    for mesh in meshes {
        hasher.text(&mesh.name);
        hasher.value(mesh.source_triangles);
        hasher.value(mesh.content_hash());
    }
    hasher.count(instances.len());
    for instance in instances {
        hasher.count(instance.mesh);
        hasher.option(instance.part.map(|part| part as u64));
        hasher.value(instance.transform.to_cols_array());
    }
    hasher.count(parts.len());
    for part in parts {
        hasher.text(&part.name);
        hasher.value(part.transform.to_cols_array());
    }
    for note in skipped {
        hasher.text(&note.subject);
        hasher.text(&note.text);
        hasher.value(note.amount);
    }
    hasher.finish()
}

/// A key that is ready to bake. It keeps what it needs of its model, so that the model can be dropped.
pub struct PlannedEntry<'a> {
    /// The file that errors name.
    pub path: &'a Path,
    pub plan: Plan,
    pub source: u128,
    key: Key,
    skipped: Vec<Note>,
    /// A note on each of the model's meshes, with no amount yet.
    meshes: Vec<Note>,
}

impl<'a> PlannedEntry<'a> {
    pub fn new(path: &'a Path, model: &Model, settings: &Settings, key: Key, source: u128) -> Result<Self, Error> {
        if !key.is_valid() {
            let problem = format_args!("a variant's scale is {}", key.scale());
            return Err(Fault::new(problem, "use finite scales other than zero").within(path));
        }
        let plan = Plan::new(model, key.matrix(), settings).map_err(|fault| fault.within(path))?;
        let meshes = model.meshes.iter().map(|mesh| Note {
            subject: mesh.name.clone(),
            text: format!("{} triangles", mesh.source_triangles),
            amount: 0,
        });
        Ok(Self { path, plan, source, key, skipped: model.skipped.clone(), meshes: meshes.collect() })
    }

    /// The entry for the index, given the pack's number for each of the plan's volumes.
    pub fn describe(&self, volume_numbers: &[u32], estimate: &Estimate, rejected: Vec<Summary>) -> Entry {
        let renumber = |placement: &Placement| Placement {
            volume: volume_numbers[placement.volume as usize],
            ..placement.clone()
        };
        Entry {
            key: self.key.clone(),
            source: self.source,
            triangles: self.plan.triangles,
            bounds: self.plan.bounds,
            placements: self.plan.placements.iter().map(renumber).collect(),
            skipped: self.skipped.clone(),
            costs: self.costliest(estimate),
            rejected,
        }
    }

    /// The meshes that take the most bricks, with their shares in millionths.
    fn costliest(&self, estimate: &Estimate) -> Vec<Note> {
        let total: f64 = estimate.by_mesh.iter().sum();
        let with_share = |(note, bricks): (&Note, &f64)| Note { amount: (1e6 * bricks / total) as u64, ..note.clone() };
        let mut notes: Vec<_> = self.meshes.iter().zip(&estimate.by_mesh).map(with_share).collect();
        notes.retain(|note| note.amount > 0);
        notes.sort_by_key(|note| std::cmp::Reverse(note.amount));
        notes.truncate(COSTS_KEPT);
        notes
    }
}
