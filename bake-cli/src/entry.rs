//! Bakes one key: plans its volumes, picks the edge voxel, and bakes them.

use rayon::prelude::*;
use shadowbake_format::{Entry, Key, Note, PackWriter, Placement, Volume};
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Checked, Fault};
use crate::plan::{self, Plan};
use crate::voxel::{self, Context, Estimate, MAX_VOXELS_ALONG};
use crate::{Model, Settings};

/// The finest edge voxel that the baker picks for anything but a tiny asset.
const FINEST_METRES: f64 = 1.0 / 128.0 * 1.25;
/// By default an asset gets this many bricks, and this many bytes. One with more than the usual triangles
/// gets more of both in proportion.
const DEFAULT_BRICKS: f64 = 400_000.0;
const DEFAULT_BYTES: f64 = 39e6;
const USUAL_TRIANGLES: f64 = 3e6;
/// Over 8 GB on the GPU.
pub const MAX_BRICKS: f64 = 16_000_000.0;
const COSTS_KEPT: usize = 10;

/// A hash of all that an entry is made from.
pub fn source(model: &Model, settings: &Settings) -> u128 {
    let mut hash = Xxh3::with_seed(crate::baker_hash());
    let Model { meshes, instances, parts, skipped } = model;
    for mesh in meshes {
        hash.update(format!("{:?}", (&mesh.name, &mesh.spans, mesh.source_triangles)).as_bytes());
        hash.update(bytemuck::cast_slice(&mesh.triangles));
    }
    for instance in instances {
        hash.update(bytemuck::bytes_of(&[instance.mesh, instance.part.unwrap_or(usize::MAX)].map(|at| at as u32)));
        hash.update(bytemuck::bytes_of(&instance.transform.to_cols_array()));
    }
    hash.update(format!("{:?}", (parts, skipped, settings.voxel_metres, settings.units_per_metre)).as_bytes());
    hash.digest128()
}

/// What to bake.
pub struct Request<'a> {
    pub model: &'a Model,
    pub settings: &'a Settings,
    pub key: Key,
    pub source: u128,
    /// The bricks that it may choose to use, if not the default.
    pub budget: Option<f64>,
}

pub struct BakedEntry {
    entry: Entry,
    volumes: Vec<(Volume, Vec<u8>)>,
    /// How much of the budget it used.
    pub chosen_bricks: f64,
}

impl BakedEntry {
    pub fn add_to(mut self, writer: &mut PackWriter) {
        let numbers: Vec<_> =
            self.volumes.into_iter().map(|(volume, frames)| writer.add_volume(volume, frames)).collect();
        self.entry.placements.iter_mut().for_each(|placement| placement.volume = numbers[placement.volume as usize]);
        writer.add_entry(self.entry);
    }
}

pub fn bake(request: Request, context: &Context, advance: &(dyn Fn(f64) + Sync)) -> Checked<BakedEntry> {
    let Request { model, settings, key, source, budget } = request;
    if !key.is_valid() {
        return Err(Fault::new(
            format_args!("a variant's scale is {}", key.scale()),
            "use finite scales other than zero",
        ));
    }
    let plan = plan::plan(model, key.matrix(), settings)?;
    let triangles: usize = plan.volumes.iter().map(|planned| planned.soup.len()).sum();
    let allowance = (triangles as f64 / USUAL_TRIANGLES).max(1.0);
    let mut bricks = budget.unwrap_or(DEFAULT_BRICKS * allowance).min(MAX_BRICKS / 2.0);
    let mut tried = 0.0;
    check_precision(&plan, settings)?;
    let (volumes, estimate) = loop {
        let (edge_voxel, estimate) = choose_voxel(&plan, settings, bricks);
        let asked = estimate.asked();
        if asked > MAX_BRICKS {
            let problem = format_args!("its voxel size would need about {:.0} GB of bricks", asked * 512e-9);
            let remedy = format_args!(
                "make it {:.1} times as large, or leave it to the baker",
                (asked / MAX_BRICKS).sqrt() + 0.05
            );
            return Err(Fault::new(problem, remedy));
        }
        let bake_volume = |planned: &plan::Planned| {
            let share = planned.soup.len() as f64 / triangles as f64;
            voxel::bake(&planned.soup, edge_voxel, context, &|done| advance(done * share))
        };
        let volumes: Vec<_> = plan.volumes.par_iter().map(bake_volume).collect();

        // The estimate cannot see where meshes pass through each other, so some levels need a second try.
        let room = DEFAULT_BYTES * allowance / volumes.iter().map(|(_, frames)| frames.len() as f64).sum::<f64>();
        if room >= 1.0 || budget.is_some() || asked > 0.0 || edge_voxel == tried {
            break (volumes, estimate);
        }
        (bricks, tried) = (estimate.chosen() * room, edge_voxel);
    };
    let placements = plan.volumes.into_iter().zip(0..).flat_map(|(planned, volume)| {
        planned.placements.into_iter().map(move |(transform, name)| Placement { volume, transform, name })
    });
    let (skipped, costs) = (model.skipped.clone(), costliest(model, &estimate));
    let entry = Entry {
        key,
        source,
        triangles: plan.triangles,
        bounds: plan.bounds,
        placements: placements.collect(),
        skipped,
        costs,
    };
    Ok(BakedEntry { entry, volumes, chosen_bricks: estimate.chosen() })
}

fn check_precision(plan: &Plan, settings: &Settings) -> Checked<()> {
    for soup in plan.volumes.iter().map(|planned| &planned.soup) {
        let least = soup.bounds.size().max_element() / MAX_VOXELS_ALONG;
        if let Some(voxel) = soup.finest_asked().filter(|&voxel| voxel < least) {
            let [voxel, least] = [voxel, least].map(|size| (size / settings.units_per_metre) as f32);
            let problem = format_args!("a voxel of {voxel} m is too small for a volume this large");
            return Err(Fault::new(problem, format_args!("use {least} m or more, or leave it to the baker")));
        }
    }
    Ok(())
}

/// The finest edge voxel whose bricks fit the budget, unless one is given. The sizes are a fixed series, four to each
/// doubling, so that an edit seldom changes the choice and with it every chunk.
fn choose_voxel(plan: &Plan, settings: &Settings, budget: f64) -> (f64, Estimate) {
    let soups = || plan.volumes.iter().map(|planned| &planned.soup);
    let finest = settings.voxel_metres.unwrap_or(FINEST_METRES) * settings.units_per_metre;
    let sides = soups().filter(|_| settings.voxel_metres.is_none()).map(|soup| soup.bounds.size().max_element());
    let coarsest = sides.fold(finest, |coarsest, side| coarsest.max(side / 32.0));
    let series =
        (0..60).flat_map(|doublings| [1.0, 1.2, 1.4, 1.6].map(|step| finest * step * (1u64 << doublings) as f64));
    let sizes: Vec<f64> = series.take_while(|&voxel| voxel <= coarsest).collect();

    let (mut left, mut best) = (&sizes[..sizes.len() - 1], None);
    while let (finer, [voxel, coarser @ ..]) = left.split_at(left.len() / 2) {
        let estimate = Estimate::new(soups(), *voxel, budget, false);
        (left, best) = if estimate.chosen() <= budget { (finer, Some((*voxel, estimate))) } else { (coarser, best) };
    }
    let last = sizes[sizes.len() - 1];
    best.unwrap_or_else(|| (last, Estimate::new(soups(), last, budget, true)))
}

fn costliest(model: &Model, estimate: &Estimate) -> Vec<Note> {
    let total = estimate.chosen() + estimate.asked();
    let notes = model.meshes.iter().zip(estimate.by_mesh(model.meshes.len())).map(|(mesh, bricks)| Note {
        subject: mesh.name.clone(),
        text: format!("{} triangles", mesh.source_triangles),
        amount: (1e6 * bricks / total) as u64,
    });
    let mut notes: Vec<_> = notes.filter(|note| note.amount > 0).collect();
    notes.sort_by_key(|note| std::cmp::Reverse(note.amount));
    notes.truncate(COSTS_KEPT);
    notes
}
