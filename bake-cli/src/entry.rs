//! Bakes one key: plans its volumes, bakes them to a budget, and describes the result.

use shadowbake_format::{Entry, Key, Note, PackWriter, Placement};
use xxhash_rust::xxh3::Xxh3;

use crate::error::{Checked, Fault};
use crate::plan::budget::{self, Budget, Fitted};
use crate::voxel::{BakedVolume, Context, Estimate};
use crate::{Model, Settings, plan};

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
    /// What it may choose to use, if not the default.
    pub budget: Option<Budget>,
}

pub struct BakedEntry {
    entry: Entry,
    volumes: Vec<BakedVolume>,
    /// How much of the budget it used.
    pub chosen_bricks: f64,
}

impl BakedEntry {
    pub fn add_to(mut self, writer: &mut PackWriter) {
        let numbers: Vec<_> =
            self.volumes.into_iter().map(|baked| writer.add_volume(baked.volume, baked.frames)).collect();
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
    let Fitted { volumes, estimate, rejected } = budget::fit(&plan, settings, budget, context, advance)?;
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
        rejected,
    };
    Ok(BakedEntry { entry, volumes, chosen_bricks: estimate.chosen() })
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

#[test]
fn an_edit_bakes_little_of_a_try_that_was_too_large() {
    use std::sync::atomic::AtomicU64;

    use shadowbake_fixtures::shapes;

    use crate::cache::Cache;

    let (folder, settings) = (tempfile::tempdir().unwrap(), &Settings::default());
    let run = |name: &str, rock: f32, bytes: f64| {
        let level = [shapes::countryside([800, 8], 60, 1), shapes::sphere([rock, 2.0, 9.0], 0.5, 4)].concat();
        let (model, path, fresh_chunks) = (&Model::from_triangles(level), folder.path().join(name), AtomicU64::new(0));
        let context =
            Context { simd: fearless_simd::Level::new(), cache: &Cache::open(&path), fresh_chunks: &fresh_chunks };
        let (key, budget, mut writer) = (Key::plain("a"), Some(Budget { bricks: 3e4, bytes }), PackWriter::default());
        let baked = bake(Request { model, settings, key, source: 0, budget }, &context, &|_| {}).unwrap();
        let rejected = baked.entry.rejected.len();
        baked.add_to(&mut writer);
        let pack = writer.finish().unwrap().concat();
        std::fs::write(path, &pack).unwrap();
        (pack, rejected, fresh_chunks.into_inner())
    };
    let (roomy, ..) = run("roomy", 9.2, f64::INFINITY);
    let tight = 0.7 * roomy.len() as f64;
    run("edited", 9.0, tight);
    let (edited, clean) = (run("edited", 9.2, tight), run("clean", 9.2, tight));
    assert!(edited.0 == clean.0 && clean.1 > 0 && clean.0.len() as f64 <= tight);
    assert!(4 * edited.2 < clean.2, "{} of {} chunks", edited.2, clean.2);
    // A try that now fits is baked in full, not left as the sizes that were remembered.
    assert!(run("edited", 9.2, f64::INFINITY).0 == roomy);
}
