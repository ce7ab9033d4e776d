//! A glTF's buffers and views, each read or decoded once, when first needed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::allowance::Allowance;
use super::colour::Mip;
use super::cutout::{Stencils, Threshold};
use super::image::{self, Channel, Plane};
use super::json::Json;
use super::memo::Memo;
use super::texture::{self, Mapping, TextureInfo};
use super::{meshopt, uri};
use crate::error::Checked;
use crate::files;

/// One cell for each object in a top-level list.
type Once<T> = Vec<OnceLock<Checked<T>>>;
type MaterialMask = Option<(Mapping, Arc<Stencils>)>;

pub struct Document<'a> {
    pub root: Json<'a>,
    binary: Option<&'a [u8]>,
    folder: &'a Path,
    buffers: Once<Vec<u8>>,
    decoded_views: Once<Vec<u8>>,
    alphas: Memo<(usize, Threshold), Option<Arc<Stencils>>>,
    colours: Memo<usize, Option<Arc<[Mip]>>>,
    material_masks: Memo<(usize, Threshold), MaterialMask>,
    /// The numbers in accessors that many primitives share, by accessor and by how many components were read.
    pub shared_accessors: Memo<(usize, usize), Arc<[f32]>>,
    opaque_avifs: Once<bool>,
    files: Mutex<BTreeSet<PathBuf>>,
    allowance: Allowance,
}

fn once<T>(cell: &OnceLock<Checked<T>>, make: impl FnOnce() -> Checked<T>) -> Checked<&T> {
    cell.get_or_init(make).as_ref().map_err(Clone::clone)
}

impl<'a> Document<'a> {
    pub fn new(json: &'a Value, binary: Option<&'a [u8]>, folder: &'a Path, file_bytes: usize) -> Self {
        fn cells<T>(list: Json) -> Once<T> {
            (0..list.len()).map(|_| OnceLock::new()).collect()
        }
        let root = Json::root(json);
        Self {
            buffers: cells(root.get("buffers")),
            decoded_views: cells(root.get("bufferViews")),
            alphas: Memo::default(),
            colours: Memo::default(),
            material_masks: Memo::default(),
            shared_accessors: Memo::default(),
            opaque_avifs: cells(root.get("images")),
            files: Mutex::default(),
            allowance: Allowance::new(file_bytes),
            root,
            binary,
            folder,
        }
    }

    /// The external files that were read, or looked for.
    pub fn into_files(self) -> BTreeSet<PathBuf> {
        self.files.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every external file that the document names, needed or not.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let owners = self.root.get("buffers").items().chain(self.root.get("images").items());
        let files = owners.filter_map(|owner| {
            let uri = owner.value["uri"].as_str().filter(|uri| !uri.starts_with("data:"))?;
            match uri::resolve(&owner, uri, self.folder) {
                Ok(uri::Target::File(path)) => Some(path),
                _ => None,
            }
        });
        files.collect()
    }

    /// Asks for the memory to decode `count` items of `size` bytes, which stops decompression bombs.
    pub fn reserve(&self, owner: &Json, count: u64, size: usize) -> Checked<usize> {
        self.allowance.reserve(owner, count, size)
    }

    fn fetch(&self, owner: &Json, uri: &str) -> Checked<Vec<u8>> {
        let path = match uri::resolve(owner, uri, self.folder)? {
            uri::Target::Bytes(bytes) => return Ok(bytes),
            uri::Target::File(path) => path,
        };
        let is_new = self.files.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
        let remedy = "put it there, with the same spelling and case, or export a .glb";
        let bytes = files::read(&path)
            .map_err(|cause| owner.advise(format_args!("cannot read {}: {cause}", path.display()), remedy))?;
        if is_new {
            self.allowance.add_file(bytes.len());
        } else {
            self.reserve(owner, bytes.len() as u64, 1)?;
        }
        Ok(bytes)
    }

    /// The bytes that an object with `buffer`, `byteOffset` and `byteLength` refers to.
    fn slice(&self, view: &Json) -> Checked<&[u8]> {
        let index = view.get("buffer").index_in("buffers")?;
        let json = self.root.get("buffers").at(index);
        let buffer = match (json.value["uri"].as_str(), self.binary) {
            (Some(uri), _) => once(&self.buffers[index], || self.fetch(&json, uri))?,
            (None, Some(binary)) if index == 0 => binary,
            _ => return Err(json.fault("has no data")),
        };
        let start: usize = view.optional("byteOffset")?.unwrap_or(0);
        let length: usize = view.get("byteLength").parse()?;
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..length));
        bytes.ok_or_else(|| view.fault(format_args!("runs past the {} bytes of buffers[{index}]", buffer.len())))
    }

    /// The bytes of the buffer view that `index` refers to, and their stride if they have one.
    pub fn view(&self, index: &Json) -> Checked<(&[u8], Option<usize>)> {
        let view = index.follow("bufferViews")?;
        let stride = view.optional("byteStride")?.filter(|&stride| stride != 0);
        let Some(extension) = meshopt::extension_of(&view) else { return Ok((self.slice(&view)?, stride)) };
        let cell = &self.decoded_views[index.index_in("bufferViews")?];
        let bytes = once(cell, || meshopt::decode(&extension, self.slice(&extension)?, &self.allowance))?;
        Ok((bytes, stride))
    }

    fn image_bytes(&self, image: &Json) -> Checked<Cow<'_, [u8]>> {
        match image.value["uri"].as_str() {
            Some(uri) => Ok(self.fetch(image, uri)?.into()),
            None => Ok(self.view(&image.get("bufferView"))?.0.into()),
        }
    }

    /// For a texture whose readable image has no alpha. Refuses it if its real image may have some.
    pub fn refuse_lost_alpha(&self, info: &TextureInfo) -> Checked<()> {
        if let Some(index) = info.avif_source() {
            let image = index.follow("images")?;
            let cell = &self.opaque_avifs[image.position()];
            if *once(cell, || Ok(texture::is_opaque_avif(&self.image_bytes(&image)?)))? {
                return Ok(());
            }
        }
        info.refuse_other_formats()
    }

    /// Decodes one channel of the image that `index` refers to, unless the image has no such channel.
    pub fn channel(&self, index: &Json, channel: Channel) -> Checked<Option<Plane>> {
        let image = index.follow("images")?;
        let plane = Plane::decode(&image, &self.image_bytes(&image)?, channel)?;
        if let Some(plane) = &plane {
            // It is soon dropped, so this stands for the time that it took.
            self.reserve(&image, plane.texels.len() as u64 / 8, 1)?;
        }
        Ok(plane)
    }

    /// The mipmap of the image that `index` refers to.
    pub fn colours(&self, index: &Json) -> Checked<Option<Arc<[Mip]>>> {
        self.colours.get(index.index_in("images")?, || {
            let image = index.follow("images")?;
            Ok(image::decode_colours(&image, &self.image_bytes(&image)?)?.map(Mip::into_chain))
        })
    }

    /// The stencils of the image that `index` refers to, unless its format has no alpha.
    pub fn alpha(&self, index: &Json, threshold: Threshold) -> Checked<Option<Arc<Stencils>>> {
        self.alphas.get((index.index_in("images")?, threshold), || {
            let Some(plane) = self.channel(index, Channel::Alpha)? else { return Ok(None) };
            self.stencils(&index.follow("images")?, &plane, threshold).map(Some)
        })
    }

    /// The stencils of an alpha that `make` derives from a material's own textures.
    pub fn material_mask(
        &self,
        material: &Json,
        threshold: Threshold,
        make: impl FnOnce() -> Checked<Option<(Mapping, Plane)>>,
    ) -> Checked<MaterialMask> {
        self.material_masks.get((material.position(), threshold), || {
            let Some((mapping, plane)) = make()? else { return Ok(None) };
            Ok(Some((mapping, self.stencils(material, &plane, threshold)?)))
        })
    }

    fn stencils(&self, owner: &Json, alpha: &Plane, threshold: Threshold) -> Checked<Arc<Stencils>> {
        let stencils = Stencils::new(alpha, threshold);
        self.reserve(owner, stencils.bytes() as u64, 1)?;
        Ok(Arc::new(stencils))
    }
}
