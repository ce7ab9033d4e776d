//! Finds what `preview` is to draw: an asset, its model and its pack.

use std::path::{Path, PathBuf};

use clap::Args;
use shadowbake::format::Pack;
use shadowbake::plumbing::OutputKind;
use shadowbake::{Asset, Bake, Error, Model};

use crate::args::SettingsArgs;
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
}

impl<'a> Subject<'a> {
    pub fn read(args: &'a SubjectArgs) -> Result<Self, Error> {
        let mut bake = Bake::new(&args.level)?;
        let mut asset = choose(&bake.assets, args)?.clone();
        args.settings.apply(&mut asset.settings);
        asset.variants.clear();
        let model = bake.read_visible(&asset)?;
        bake.assets = vec![asset];
        Ok(Self { args, bake, model })
    }

    pub fn units_per_metre(&self) -> f64 {
        self.bake.assets[0].settings.units_per_metre
    }

    /// Refuses a picture that would replace the model, one of its textures, or any file that is not a picture.
    pub fn check_output(&self, picture: &Path) -> Result<(), Error> {
        let mut inputs = self.bake.named_files();
        inputs.extend(self.args.pack.clone());
        OutputKind::Picture.check(picture, &inputs)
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
        // An asset that was baked from a folder has its path there as its name.
        let same_file = |name: &&&str| name.rsplit('/').next() == wanted.rsplit('/').next();
        let Some(name) = names.iter().find(|&name| name == wanted).or_else(|| names.iter().find(same_file)) else {
            let problem = format_args!("has no asset \"{wanted}\", only {}", some_of(&names));
            return Err(Error::new(path, problem, "give the level's own pack, or pick one of these with --asset"));
        };
        Ok((pack.clone(), name.to_string()))
    }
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
