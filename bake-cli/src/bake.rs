//! A whole bake: assets in, one pack out, reusing what the earlier output still has right.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use shadowbake_format::{Key, Pack, PackWriter};

use crate::asset::{self, Asset};
use crate::cache::Cache;
use crate::cache::hash::SourceHasher;
use crate::entry::{self, PlannedEntry};
use crate::error::Error;
use crate::files::OutputKind;
use crate::import::{Model, Purpose};
use crate::manifest::Manifest;
use crate::output::Assembled;
use crate::settings::{ByteSize, Settings};
use crate::simd::Simd;
use crate::sizing::PackBaker;
use crate::sources::Sources;
use crate::voxel::Context;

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
    /// Called, from any thread, with each share of the work as it is done. If a first try is too large, they add up past 1.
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

/// The inputs, read but not yet baked.
struct Inputs<'a> {
    assets: Vec<ReadAsset<'a>>,
    /// Files in an input folder that have nothing that casts.
    empty_files: Vec<PathBuf>,
    /// The key and source hash of every entry, in the order of a pack.
    entries: Vec<(Key, u128)>,
    /// Entries that share a tight budget depend on each other. This stands for all of them in their source hashes.
    salt: u128,
}

struct ReadAsset<'a> {
    asset: &'a Asset,
    model: Model,
    source: u128,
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
    pub fn read_visible(&self, asset: &Asset, with_colours: bool) -> Result<Model, Error> {
        self.read(asset, if with_colours { Purpose::Painting } else { Purpose::Drawing })
    }

    fn read(&self, asset: &Asset, purpose: Purpose) -> Result<Model, Error> {
        let mut sources = Sources::default();
        let model = Model::read(&asset.path, &asset.settings, purpose, &mut sources);
        lock(&self.sources).extend(sources);
        model
    }

    /// Bakes a pack in memory.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (pack, _) = self.run(&Cache::default())?;
        Ok(pack.to_bytes())
    }

    /// Bakes into a file, reusing what still matches in it. The bytes are those of a clean bake.
    pub fn to_file(&self, output: impl AsRef<Path>) -> Result<Report, Error> {
        let output = output.as_ref();
        OutputKind::Pack.check(output, &self.named_files())?;
        let (pack, report) = self.run(&Cache::open(output))?;
        // By now the models' own buffers and images are known too.
        let written = pack.write_if_changed(output, &self.named_files())?;
        Ok(Report { written, remarks: lock(&self.sources).remarks(), ..report })
    }

    /// Whether `output` is whole, and is what these inputs bake to. Nothing is baked or written.
    pub fn is_current(&self, output: impl AsRef<Path>) -> Result<bool, Error> {
        Ok(self.current_pack(&self.read_inputs()?, &Cache::open(output.as_ref())).is_some())
    }

    /// The cache's pack, if it is what the inputs bake to.
    fn current_pack<'a>(&self, inputs: &Inputs, cache: &'a Cache) -> Option<&'a Pack> {
        let with_salt = |salt| cache.pack_of(inputs.entries.iter().map(|(key, source)| (key.clone(), source ^ salt)));
        with_salt(inputs.salt).or_else(|| with_salt(0).filter(|_| self.max_size.is_none()))
    }

    fn run(&self, cache: &Cache) -> Result<(Assembled, Report), Error> {
        let inputs = self.read_inputs()?;
        let mut report = Report { empty_files: inputs.empty_files.clone(), ..Report::default() };
        let advance = |share: f64| {
            if let Some(on_progress) = &self.on_progress {
                on_progress(share);
            }
        };
        if let Some(pack) = self.current_pack(&inputs, cache) {
            let mut writer = PackWriter::default();
            for entry in pack.entries() {
                writer.copy_entry(pack, entry)?;
            }
            advance(1.0);
            return Ok((Assembled::new(writer, &self.assets[0].path)?, report));
        }

        let entries = plan_entries(inputs.assets)?;
        let context = Context { simd: self.simd.level(), cache, chunks_baked: AtomicU64::new(0) };
        let baker = PackBaker {
            entries: &entries,
            max_size: self.max_size,
            salt: inputs.salt,
            context: &context,
            advance: &advance,
        };
        let pack = baker.bake()?;
        report.chunks_baked = context.chunks_baked.into_inner();
        Ok((pack, report))
    }

    /// Reads the assets in parallel.
    fn read_inputs(&self) -> Result<Inputs<'_>, Error> {
        self.check_names()?;
        let read = |asset| {
            let model = self.read(asset, Purpose::Baking)?;
            Ok(ReadAsset { asset, source: entry::source(&model, &asset.settings), model })
        };
        // Collected as a list of results, so that the error is always that of the first bad asset.
        let results: Vec<_> = self.assets.par_iter().map(read).collect();
        let mut assets = Vec::new();
        let mut empty_files = Vec::new();
        let mut first_empty = None;
        for (asset, result) in self.assets.iter().zip(results) {
            match result {
                Err(error @ Error::NothingCasts { .. }) if asset.optional => {
                    empty_files.push(asset.path.clone());
                    first_empty.get_or_insert(error);
                }
                result => assets.push(result?),
            }
        }
        if assets.is_empty() {
            let no_inputs = || Error::new("shadowbake", "there are no inputs", "name a .glb, a .gltf or a folder");
            return Err(first_empty.unwrap_or_else(no_inputs));
        }

        let mut entries = Vec::new();
        for ReadAsset { asset, source, .. } in &assets {
            entries.extend(asset.keys().into_iter().map(|key| (key, *source)));
        }
        entries.sort();
        Ok(Inputs { assets, empty_files, salt: self.salt(&entries), entries })
    }

    fn check_names(&self) -> Result<(), Error> {
        let mut paths = HashMap::new();
        for asset in &self.assets {
            if let Some(other) = paths.insert(&asset.name, &asset.path) {
                let problem = format_args!("its name, \"{}\", is also that of {}", asset.name, other.display());
                return Err(Error::new(&asset.path, problem, "rename one, or give their common folder as the input"));
            }
        }
        Ok(())
    }

    fn salt(&self, entries: &[(Key, u128)]) -> u128 {
        let mut hasher = SourceHasher::new();
        hasher.option(self.max_size.map(|ByteSize(bytes)| bytes));
        for (key, source) in entries {
            hasher.text(key.asset());
            hasher.value(key.matrix().to_cols_array());
            hasher.value(*source);
        }
        hasher.finish()
    }
}

/// Plans every key of every asset, in the order of their names, which keeps a pack the same however they were listed.
fn plan_entries(mut assets: Vec<ReadAsset<'_>>) -> Result<Vec<PlannedEntry<'_>>, Error> {
    assets.sort_by_key(|read| &read.asset.name);
    let plan_keys = assets.into_par_iter().flat_map_iter(|ReadAsset { asset, model, source }| {
        asset.keys().into_iter().map(move |key| PlannedEntry::new(&asset.path, &model, &asset.settings, key, source))
    });
    plan_keys.collect::<Vec<_>>().into_iter().collect()
}

/// Bakes a model that is already in memory into a pack of one key, as a game's rebake callback would.
pub fn bake_model(model: &Model, key: Key, settings: &Settings) -> Result<Pack, Error> {
    let name = PathBuf::from(key.asset());
    model.check(&name)?;
    settings.validate().map_err(|fault| fault.within(&name))?;
    let entries = [PlannedEntry::new(&name, model, settings, key, entry::source(model, settings))?];
    let context = Context { simd: Simd::default().level(), cache: &Cache::default(), chunks_baked: AtomicU64::new(0) };
    let baker = PackBaker { entries: &entries, max_size: None, salt: 0, context: &context, advance: &|_| {} };
    Ok(Pack::from_bytes(baker.bake()?.to_bytes())?)
}
