//! A glTF's buffers and views, each read or decoded once, when first needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::image::Alpha;
use super::json::Json;
use super::{compressed, uri};
use crate::error::Checked;
use crate::files;

/// Any file may decode to this many bytes, and to [`EXPANSION`] more for each byte of its own.
const FREE_BYTES: i64 = 600 << 20;
const EXPANSION: i64 = 100;

type Once<T> = Vec<OnceLock<Checked<T>>>;

pub struct Document<'a> {
    pub root: Json<'a>,
    binary: Option<&'a [u8]>,
    folder: &'a Path,
    buffers: Once<Vec<u8>>,
    decoded_views: Once<Vec<u8>>,
    alphas: Once<Option<Alpha>>,
    files: Mutex<BTreeSet<PathBuf>>,
    allowance: AtomicI64,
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
            alphas: cells(root.get("images")),
            files: Mutex::default(),
            allowance: AtomicI64::new(FREE_BYTES + EXPANSION * file_bytes as i64),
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
        let bytes = count.saturating_mul(size as u64).min(1 << 40) as i64;
        match self.allowance.fetch_sub(bytes, Relaxed) >= bytes {
            true => Ok(count as usize),
            false => Err(owner.fault(format_args!("{count} items are far more than the file could hold"))),
        }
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
        match is_new {
            true => drop(self.allowance.fetch_add(EXPANSION * bytes.len() as i64, Relaxed)),
            false => drop(self.reserve(owner, bytes.len() as u64, 1)?),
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
        let (start, length): (usize, usize) =
            (view.optional("byteOffset")?.unwrap_or(0), view.get("byteLength").parse()?);
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..length));
        bytes.ok_or_else(|| view.fault(format_args!("runs past the {} bytes of buffers[{index}]", buffer.len())))
    }

    /// The bytes of the buffer view that `index` refers to, and their stride if they have one.
    pub fn view(&self, index: &Json) -> Checked<(&[u8], Option<usize>)> {
        let view = index.follow("bufferViews")?;
        let stride = view.optional("byteStride")?.filter(|&stride| stride != 0);
        let Some(meshopt) = view.extension("KHR_meshopt_compression").or(view.extension("EXT_meshopt_compression"))
        else {
            return Ok((self.slice(&view)?, stride));
        };
        let cell = &self.decoded_views[index.index_in("bufferViews")?];
        Ok((once(cell, || compressed::meshopt(self, &meshopt, self.slice(&meshopt)?))?, stride))
    }

    /// The alpha of the image that `index` refers to, unless its format has none.
    pub fn alpha(&self, index: &Json) -> Checked<Option<&Alpha>> {
        let alpha = once(&self.alphas[index.index_in("images")?], || {
            let image = index.follow("images")?;
            match image.value["uri"].as_str() {
                Some(uri) => Alpha::decode(self, &image, &self.fetch(&image, uri)?),
                None => Alpha::decode(self, &image, self.view(&image.get("bufferView"))?.0),
            }
        });
        alpha.map(Option::as_ref)
    }
}
