//! Assets: named inputs with their settings and variants.

use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3, DVec4, EulerRot};
use shadowbake_format::Key;
use walkdir::WalkDir;

use crate::error::Error;
use crate::settings::Settings;
use crate::sources::Sources;

/// A rotation and a scale to bake an asset at. The scale is applied first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variant {
    /// The rotation.
    pub rotation: DQuat,
    /// The scale along the asset's own axes.
    pub scale: DVec3,
}

impl Default for Variant {
    fn default() -> Self {
        Self { rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Variant {
    /// A rotation from degrees about Y; from degrees about X, then Y, then Z; or from a quaternion's x, y, z, w.
    #[doc(hidden)]
    pub fn rotation_from(numbers: &[f64]) -> Result<DQuat, &'static str> {
        let rotation = match *numbers {
            [y] => Some(DQuat::from_rotation_y(y.to_radians())),
            [x, y, z] => Some(DQuat::from_euler(EulerRot::ZYX, z.to_radians(), y.to_radians(), x.to_radians())),
            [x, y, z, w] => DVec4::new(x, y, z, w).try_normalize().map(DQuat::from_vec4),
            _ => None,
        };
        rotation
            .filter(|rotation| rotation.is_finite())
            .ok_or("give degrees about Y, degrees about X,Y,Z, or a quaternion X,Y,Z,W")
    }

    /// A scale from one factor or three.
    #[doc(hidden)]
    pub fn scale_from(numbers: &[f64]) -> Result<DVec3, &'static str> {
        let scale = match *numbers {
            [all] => DVec3::splat(all),
            [x, y, z] => DVec3::new(x, y, z),
            _ => DVec3::ZERO,
        };
        Key::new("", DQuat::IDENTITY, scale)
            .is_valid()
            .then_some(scale)
            .ok_or("give one factor or three, none of them zero")
    }
}

/// A glTF file to bake.
#[derive(Clone, Debug)]
pub struct Asset {
    /// What the pack calls it.
    pub name: String,
    /// The .glb or .gltf.
    pub path: PathBuf,
    /// How to bake it.
    pub settings: Settings,
    /// The shapes to bake. With none, it is baked as it was modelled.
    pub variants: Vec<Variant>,
    /// A file found in a folder may have nothing that casts; one that was named must.
    pub(crate) optional: bool,
}

impl Asset {
    /// The asset in a file, named for the file without its extension.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        Self { name, path, settings: Settings::default(), variants: Vec::new(), optional: false }
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        let variants = self.variants.iter().copied().chain(self.variants.is_empty().then(Variant::default));
        let mut keys: Vec<_> = variants.map(|variant| Key::new(&self.name, variant.rotation, variant.scale)).collect();
        keys.sort();
        keys.dedup();
        keys
    }
}

/// The asset in a file, or those under a folder.
pub(crate) fn find(input: &Path, sources: &mut Sources) -> Result<Vec<Asset>, Error> {
    sources.depend_on(input);
    if input.is_dir() { search(input, sources) } else { Ok(vec![Asset::new(input)]) }
}

/// The assets under a folder, each named for its path there.
fn search(folder: &Path, sources: &mut Sources) -> Result<Vec<Asset>, Error> {
    let mut assets = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    // Hidden files include the `._level.glb` that macOS leaves in archives.
    for found in
        walk.filter_entry(|found| found.depth() == 0 || !found.file_name().as_encoded_bytes().starts_with(b"."))
    {
        let found = found.map_err(|cause| Error::new(folder, cause, "mend or remove it"))?;
        let extension = found.path().extension().unwrap_or_default().to_ascii_lowercase();
        if found.file_type().is_dir() {
            sources.depend_on(found.path());
        } else if extension == "glb" || extension == "gltf" {
            sources.depend_on(found.path());
            let within = found.path().strip_prefix(folder).unwrap_or(found.path()).with_extension("");
            let name = within.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            assets.push(Asset { name, optional: true, ..Asset::new(found.into_path()) });
        }
    }
    if assets.is_empty() {
        Err(Error::new(folder, "has no .glb or .gltf files", "name the folder that they were exported to"))
    } else {
        Ok(assets)
    }
}
