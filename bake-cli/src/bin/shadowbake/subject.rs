//! Finds what `preview` is to draw: an asset, its model and its pack.

use std::path::PathBuf;

use clap::Args;
use shadowbake::format::Pack;
use shadowbake::{Asset, Bake, Error, Model, plumbing};

use crate::settings::SettingsArgs;
use crate::wording::some_of;

#[derive(Args)]
pub struct SubjectArgs {
    /// A .glb or .gltf, a folder of them, or a manifest
    pub level: PathBuf,
    /// Which asset, if the folder, manifest or pack has several
    #[arg(long, value_name = "NAME")]
    asset: Option<String>,
    /// The level's pack [default: bake it in memory]
    #[arg(long)]
    pack: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub struct Subject<'a> {
    args: &'a SubjectArgs,
    /// A bake of the chosen asset alone.
    bake: Bake,
    pub model: Model,
    /// Every asset of the folder or the manifest, chosen or not.
    listed: Vec<Asset>,
}

impl<'a> Subject<'a> {
    pub fn read(args: &'a SubjectArgs, with_colours: bool) -> Result<Self, Error> {
        let mut bake = Bake::new(&args.level)?;
        let mut asset = choose(&bake.assets, args)?.clone();
        args.settings.apply(&mut asset.settings);
        asset.variants.clear();
        let model = bake.read_visible(&asset, with_colours)?;
        let listed = std::mem::replace(&mut bake.assets, vec![asset]);
        Ok(Self { args, bake, model, listed })
    }

    pub fn units_per_metre(&self) -> f64 {
        self.bake.assets[0].settings.units_per_metre
    }

    /// The files that a picture must not replace, which include every asset's textures.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = self.bake.named_files();
        inputs.extend(self.args.pack.clone());
        for asset in self.listed.iter().filter(|asset| asset.path != self.bake.assets[0].path) {
            inputs.extend(plumbing::files_named_by(&asset.path));
        }
        inputs
    }

    /// The pack, and the name that the asset has in it.
    pub fn pack(&self) -> Result<(Pack, String), Error> {
        let own_name = &self.bake.assets[0].name;
        let Some(path) = &self.args.pack else {
            return Ok((Pack::from_bytes(self.bake.to_bytes()?)?, own_name.clone()));
        };
        let pack = Pack::open(path)?;
        let wanted = self.args.asset.as_ref().unwrap_or(own_name);
        let mut names: Vec<_> = pack.entries().iter().map(|entry| entry.key.asset()).collect();
        names.dedup();
        let exact = names.iter().find(|name| *name == wanted);
        let same_file = names.iter().find(|name| file_of(name) == file_of(wanted));
        let Some(name) = exact.or(same_file) else {
            let problem = format_args!("has no asset \"{wanted}\", only {}", some_of(&names));
            return Err(Error::new(path, problem, "give the level's own pack, or pick one of these with --asset"));
        };
        Ok((pack.clone(), name.to_string()))
    }
}

/// An asset that was baked from a folder has its path there as its name. This is the last part of it.
fn file_of(asset: &str) -> &str {
    asset.rsplit_once('/').map_or(asset, |(_, file)| file)
}

fn choose<'a>(assets: &'a [Asset], args: &SubjectArgs) -> Result<&'a Asset, Error> {
    if let [only] = assets {
        return Ok(only);
    }
    assets.iter().find(|asset| Some(&asset.name) == args.asset.as_ref()).ok_or_else(|| {
        let names: Vec<_> = assets.iter().map(|asset| asset.name.as_str()).collect();
        let problem = format_args!("has {} assets: {}", names.len(), some_of(&names));
        Error::new(&args.level, problem, "pick one with --asset")
    })
}
