//! A whole bake: assets in, one pack out, reusing what the earlier output still has right.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use shadowbake_format::{Key, Pack, PackWriter};
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Cache;
use crate::entry::{self, Request};
use crate::files::OutputKind;
use crate::import::Purpose;
use crate::manifest::Manifest;
use crate::output::Assembled;
use crate::plan::budget::Budget;
use crate::sources::Sources;
use crate::voxel::Context;
use crate::{Asset, ByteSize, Error, Model, Settings, Simd, asset};

/// A first guess at a brick's share of a pack, for `max_size`.
const BYTES_PER_BRICK: f64 = 70.0;
const MAX_SIZE_ROUNDS: usize = 12;

/// The assets and settings of one pack. It runs on the current rayon thread pool.
#[derive(Default)]
pub struct Bake {
    /// What goes into the pack.
    pub assets: Vec<Asset>,
    /// Where a manifest said to write it.
    pub output: Option<PathBuf>,
    /// Picks the finest voxels whose pack fits this size, in place of the default budget.
    pub max_size: Option<ByteSize>,
    /// The widest instructions to use. Every choice gives the same bytes.
    pub simd: Simd,
    /// Called, from any thread, with each share of the work as it is done. With `max_size` they add up past 1.
    pub on_progress: Option<Box<dyn Fn(f64) + Send + Sync>>,
    sources: Mutex<Sources>,
}

/// What a bake did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// False if the output already had these bytes, and was left alone.
    pub written: bool,
    /// Chunks that were baked; the rest were copied from the earlier output.
    pub chunks_baked: u64,
    /// Files in an input folder that have nothing that casts.
    pub empty_files: Vec<PathBuf>,
    /// Things that the author of the inputs should know, such as a rule that matches nothing. One sentence each.
    pub remarks: Vec<String>,
}

/// What reading every input tells, before any is baked.
struct Survey {
    /// With a size to fit, each entry depends on all the others. This stands for them in its source hash.
    salt: u128,
    is_current: bool,
}

struct Round {
    bytes: Assembled,
    report: Report,
    /// The most bricks that any entry chose.
    chosen_bricks: f64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Bake {
    /// A bake of a .glb or .gltf, of a folder of them, or of a `.toml` manifest.
    pub fn new(input: impl AsRef<Path>) -> Result<Self, Error> {
        let mut bake = Self::default();
        bake.add(input)?;
        Ok(bake)
    }

    /// Adds another input of any of those kinds.
    pub fn add(&mut self, input: impl AsRef<Path>) -> Result<(), Error> {
        let input = input.as_ref();
        let sources = &mut lock(&self.sources);
        if input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let manifest = Manifest::read(input, sources)?;
            self.assets.extend(manifest.assets);
            self.output = manifest.output.or(self.output.take());
            self.max_size = manifest.max_size.or(self.max_size);
        } else {
            self.assets.extend(asset::find(input, sources)?);
        }
        Ok(())
    }

    /// Every file and folder that the result depends on, as far as the last run got.
    pub fn dependencies(&self) -> Vec<PathBuf> {
        lock(&self.sources).read.iter().cloned().collect()
    }

    /// Every file that has been read or referred to so far, whether or not the result depends on it.
    #[doc(hidden)]
    pub fn named_files(&self) -> Vec<PathBuf> {
        lock(&self.sources).named.iter().cloned().collect()
    }

    /// Reads what a viewer would draw of an asset, and notes the files that it refers to.
    #[doc(hidden)]
    pub fn read_visible(&self, asset: &Asset) -> Result<Model, Error> {
        self.read(asset, Purpose::Drawing)
    }

    fn read(&self, asset: &Asset, purpose: Purpose) -> Result<Model, Error> {
        let mut sources = Sources::default();
        let model = Model::read(&asset.path, &asset.settings, purpose, &mut sources);
        lock(&self.sources).extend(sources);
        model
    }

    /// Bakes a pack in memory.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(self.run(&Cache::default())?.bytes.to_bytes())
    }

    /// Bakes into a file, reusing what still matches in it. The bytes are those of a clean bake.
    pub fn to_file(&self, output: impl AsRef<Path>) -> Result<Report, Error> {
        let output = output.as_ref();
        OutputKind::Pack.check(output, &self.named_files())?;
        let Round { bytes, report, .. } = self.run(&Cache::open(output))?;
        // By now the models' own buffers and images are known too.
        let written = bytes.write_if_changed(output, &self.named_files())?;
        Ok(Report { written, remarks: lock(&self.sources).remarks(), ..report })
    }

    /// Whether `output` is whole, and is what these inputs bake to. Nothing is baked or written.
    pub fn is_current(&self, output: impl AsRef<Path>) -> Result<bool, Error> {
        Ok(self.survey(&Cache::open(output.as_ref()))?.is_current)
    }

    fn survey(&self, cache: &Cache) -> Result<Survey, Error> {
        let each = self.each_model(|asset, model| Ok((asset.keys(), entry::source(model, &asset.settings))))?;
        let each: BTreeSet<_> = each.into_iter().flatten().collect();
        let salt = self.max_size.map_or(0, |ByteSize(size)| xxh3_128(format!("{size} {each:?}").as_bytes()));
        let found = each.iter().flat_map(|(keys, source)| keys.iter().map(move |key| cache.entry(key, source ^ salt)));
        let is_current = found.collect::<Option<Vec<_>>>().is_some_and(|found| found.len() == cache.entry_count());
        Ok(Survey { salt, is_current })
    }

    /// Reads the assets in parallel. An optional one with nothing to bake gives `None`.
    fn each_model<T: Send>(
        &self,
        work: impl Fn(&Asset, &Model) -> Result<T, Error> + Sync,
    ) -> Result<Vec<Option<T>>, Error> {
        let mut names = HashMap::new();
        for asset in &self.assets {
            if let Some(other) = names.insert(&asset.name, &asset.path) {
                let problem = format_args!("its name, \"{}\", is also that of {}", asset.name, other.display());
                return Err(Error::new(&asset.path, problem, "rename one, or give their common folder as the input"));
            }
        }
        let results = self.assets.par_iter().map(|asset| work(asset, &self.read(asset, Purpose::Baking)?));
        let mut results: Vec<_> = results.collect();
        if !results.iter().any(Result::is_ok) {
            let none = || Err(Error::new("shadowbake", "there are no inputs", "name a .glb, a .gltf or a folder"));
            let worst = results.iter().position(|result| !matches!(result, Err(Error::NothingCasts { .. })));
            return if results.is_empty() {
                none()
            } else {
                results.swap_remove(worst.unwrap_or(0)).map(|_| Vec::new())
            };
        }
        let tolerate = |(result, asset): (_, &Asset)| match result {
            Err(Error::NothingCasts { .. }) if asset.optional => Ok(None),
            result => result.map(Some),
        };
        results.into_iter().zip(&self.assets).map(tolerate).collect()
    }

    fn run(&self, cache: &Cache) -> Result<Round, Error> {
        let Some(ByteSize(limit)) = self.max_size else { return self.round(cache, 0, None) };
        let Survey { salt, is_current } = self.survey(cache)?;
        if is_current {
            return self.round(cache, salt, None);
        }
        // Only baking tells how well bricks compress, so bake, measure and correct the budget.
        let (mut budget, mut best, mut last) = (limit as f64 / BYTES_PER_BRICK, None::<Round>, (0, 0.0));
        let (mut chunks_baked, mut overshot) = (0, false);
        for _ in 0..MAX_SIZE_ROUNDS {
            let round = self.round(cache, salt, Some(Budget { bricks: budget, bytes: f64::INFINITY }))?;
            let (size, unchanged) = (round.bytes.len(), last == (round.bytes.len(), round.chosen_bricks));
            let room = limit as f64 / size as f64;
            (last, chunks_baked) = ((size, round.chosen_bricks), chunks_baked + round.report.chunks_baked);
            budget =
                if room < 1.0 { round.chosen_bricks * room * 0.95 } else { budget.max(round.chosen_bricks * room) };
            overshot |= room < 1.0;
            if room >= 1.0 && best.as_ref().is_none_or(|best| best.bytes.len() < size) {
                best = Some(round);
            }
            if unchanged || (room >= 1.0 && (overshot || room < 1.3)) {
                break;
            }
        }
        let problem = format_args!("its pack is {} bytes at the coarsest, over the limit of {limit}", last.0);
        let best =
            best.ok_or_else(|| Error::new(&self.assets[0].path, problem, "raise the limit, or set fewer voxel sizes"))?;
        Ok(Round { report: Report { chunks_baked, ..best.report }, ..best })
    }

    fn round(&self, cache: &Cache, salt: u128, budget: Option<Budget>) -> Result<Round, Error> {
        let (writer, fresh_chunks) = (Mutex::new(PackWriter::default()), AtomicU64::new(0));
        let context = Context { simd: self.simd.level(), cache, fresh_chunks: &fresh_chunks };
        let share = (self.assets.iter().map(|asset| asset.keys().len()).sum::<usize>() as f64).recip();
        let advance = |done: f64| self.on_progress.iter().for_each(|report| report(done * share));
        let chosen = self.each_model(|asset, model| {
            let (settings, source) = (&asset.settings, entry::source(model, &asset.settings) ^ salt);
            asset.keys().into_iter().try_fold(0.0, |most: f64, key| {
                if let Some((pack, entry)) = cache.entry(&key, source).filter(|_| budget.is_none()) {
                    lock(&writer).copy_entry(pack, entry)?;
                    advance(1.0);
                    return Ok(most);
                }
                let baked = entry::bake(Request { model, settings, key, source, budget }, &context, &advance);
                let baked = baked.map_err(|fault| fault.within(&asset.path))?;
                let most = most.max(baked.chosen_bricks);
                baked.add_to(&mut lock(&writer));
                Ok(most)
            })
        })?;
        let empty = self.assets.iter().zip(&chosen).filter(|(_, chosen)| chosen.is_none());
        let empty_files = empty.map(|(asset, _)| asset.path.clone()).collect();
        let report =
            Report { written: false, chunks_baked: fresh_chunks.into_inner(), empty_files, remarks: Vec::new() };
        let bytes = Assembled::new(std::mem::take(&mut lock(&writer)), &self.assets[0].path)?;
        Ok(Round { bytes, report, chosen_bricks: chosen.into_iter().flatten().fold(0.0, f64::max) })
    }
}

/// Bakes a model that is already in memory into a pack of one key, as a game's rebake callback would.
pub fn bake_model(model: &Model, key: Key, settings: &Settings) -> Result<Pack, Error> {
    let name = PathBuf::from(key.asset());
    let (cache, mut writer) = (Cache::default(), PackWriter::default());
    let context = Context { simd: Simd::default().level(), cache: &cache, fresh_chunks: &AtomicU64::new(0) };
    let request = Request { model, settings, key, source: entry::source(model, settings), budget: None };
    model.check(&name)?;
    let baked = settings.validate().and_then(|()| entry::bake(request, &context, &|_| {}));
    baked.map_err(|fault| fault.within(&name))?.add_to(&mut writer);
    Ok(Pack::from_bytes(Assembled::new(writer, &name)?.to_bytes())?)
}
