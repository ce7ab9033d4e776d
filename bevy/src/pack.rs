//! Packs as assets.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use shadowbake_runtime::{Pack, ReadyPack};

use crate::asset_file::AssetFile;

/// A `.sdfv` file. Loading reads only its coarsest levels, and the rest streams in as cameras need it.
#[derive(Asset, TypePath, Clone)]
pub struct ShadowPack(pub(crate) ReadyPack);

impl ShadowPack {
    /// A pack that is already open, such as one from `Pack::from_bytes(include_bytes!(…))` or from the baker.
    pub fn new(pack: Pack) -> Result<Self, shadowbake_runtime::Error> {
        Ok(Self(ReadyPack::read(pack)?))
    }
}

#[derive(TypePath)]
pub struct PackLoader {
    server: AssetServer,
}

impl FromWorld for PackLoader {
    fn from_world(world: &mut World) -> Self {
        Self { server: world.resource::<AssetServer>().clone() }
    }
}

impl AssetLoader for PackLoader {
    type Asset = ShadowPack;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> Result<ShadowPack> {
        let name = context.path().to_string();
        // While a processed asset is held open, its processor cannot replace it.
        let can_stream = reader.seekable().is_ok() && self.server.mode() == bevy::asset::AssetServerMode::Unprocessed;
        let pack = if can_stream {
            Pack::from_reader(&name, AssetFile::open(self.server.clone(), context.path().clone_owned()))?
        } else {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes).await?;
            Pack::from_reader(&name, std::io::Cursor::new(bytes))?
        };
        Ok(ShadowPack::new(pack)?)
    }

    fn extensions(&self) -> &[&str] {
        &["sdfv"]
    }
}
