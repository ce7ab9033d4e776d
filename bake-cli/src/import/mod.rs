//! glTF in, triangles out.
//!
//! `container` finds a file's JSON, and `document` gives its bytes. `scene` walks the nodes and decides what casts,
//! with `animation`, `names`, `properties` and `rules`. Then `mesh` builds each mesh from its primitives and materials.

mod accessor;
mod allowance;
mod animation;
#[cfg_attr(not(feature = "preview"), allow(dead_code, reason = "only the preview draws colours"))]
mod colour;
mod container;
pub(crate) mod cutout;
mod document;
mod draco;
mod drawing;
mod extensions;
mod image;
mod json;
mod material;
mod memo;
mod mesh;
mod meshopt;
mod model;
mod names;
mod pose;
mod primitive;
mod properties;
mod request;
mod rules;
mod scene;
mod sky;
mod texture;
mod transmission;
mod tree;
mod uri;

use std::path::{Path, PathBuf};

use self::document::Document;
pub use self::model::{Instance, Mesh, Model, Triangle};
pub(crate) use self::model::{Span, bounds_of};
pub(crate) use self::primitive::MAX_COORDINATE;
pub(crate) use self::request::Purpose;
use self::request::Request;
use self::rules::Rules;
use crate::error::{Checked, Error};
use crate::files;
use crate::settings::{Cast, Settings};
use crate::sources::{Findings, Sources};

impl Model {
    /// Reads what a viewer would draw as solid, whether or not it casts, with its vertex normals.
    ///
    /// This is for drawing. To bake, use [`Model::read_casters`].
    pub fn read_visible(path: impl AsRef<Path>, settings: &Settings) -> Result<Self, Error> {
        Self::read(path.as_ref(), settings, Purpose::Drawing, &mut Sources::default())
    }

    /// Reads what casts: the same triangles that a bake of the file would use. Give these to
    /// [`bake_model`](crate::bake_model) to bake the asset again at another rotation or scale.
    pub fn read_casters(path: impl AsRef<Path>, settings: &Settings) -> Result<Self, Error> {
        Self::read(path.as_ref(), settings, Purpose::Baking, &mut Sources::default())
    }

    /// Even if this fails, `sources` gets the files that were looked for.
    pub(crate) fn read(
        path: &Path,
        settings: &Settings,
        purpose: Purpose,
        sources: &mut Sources,
    ) -> Result<Self, Error> {
        sources.depend_on(path);
        settings.validate().map_err(|fault| fault.within(path))?;
        let bytes = files::read(path).map_err(Error::reading(path))?;
        let (json, binary) = container::split(&bytes).map_err(|fault| fault.within(path))?;
        let document = Document::new(&json, binary, path.parent().unwrap_or(path), bytes.len());

        let result = read_document(&document, settings, purpose);
        sources.named.extend(document.named_files());
        sources.read.extend(document.into_files());
        let (model, findings) = result.map_err(|fault| fault.within(path))?;
        sources.findings.insert(path.into(), findings);
        model.check(path)?;
        Ok(model)
    }

    /// Refuses a model with nothing to bake.
    pub(crate) fn check(&self, path: &Path) -> Result<(), Error> {
        match self.why_empty() {
            Some(message) => Err(Error::NothingCasts { file: path.into(), message }),
            None => Ok(()),
        }
    }

    /// Why there is nothing to bake, with the remedy, if that is so.
    fn why_empty(&self) -> Option<String> {
        if !self.instances.is_empty() {
            return None;
        }
        let mut reasons: Vec<_> = self.skipped.iter().map(|note| note.text.as_str()).collect();
        reasons.dedup();
        let message = match reasons.join("; ").as_str() {
            "" | mesh::NO_SURFACE => "its default scene has no triangles; export it with its meshes' faces".into(),
            reasons => format!("nothing in it casts ({reasons}); set shadow_cast on what should, or pass --cast=all"),
        };
        Some(message)
    }
}

/// The buffers and images that a glTF names. A file that cannot be read names none.
pub fn files_named_by(path: &Path) -> Vec<PathBuf> {
    let bytes = files::read(path).unwrap_or_default();
    match container::split(&bytes) {
        Ok((json, binary)) => Document::new(&json, binary, path.parent().unwrap_or(path), bytes.len()).named_files(),
        Err(_) => Vec::new(),
    }
}

fn read_document(document: &Document, settings: &Settings, purpose: Purpose) -> Checked<(Model, Findings)> {
    extensions::check_required(&document.root)?;
    let mut rules = Rules::new(if settings.cast == Cast::All { &[] } else { &settings.nodes });
    let mut model = scene::read(document, Request::new(purpose, settings.cast), &mut rules)?;
    if purpose != Purpose::Baking {
        drawing::trace_cutouts(&mut model);
    }
    let centre = extensions::cesium_centre(&document.root)?;
    let findings = Findings { rule_uses: rules.into_uses(), centre, why_empty: model.why_empty() };
    Ok((model, findings))
}
