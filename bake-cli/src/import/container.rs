//! Splits a .glb or .gltf into its JSON and its binary chunk.

use serde_json::Value;

use super::json;
use crate::error::{Checked, Fault};

/// A .glb starts with its signature, its version and its length, each in four bytes.
const GLB_HEADER_BYTES: usize = 12;
/// A chunk starts with its length and its type.
const CHUNK_HEADER_BYTES: usize = 8;

/// Returns the JSON, and the binary chunk if there is one. The `gltf` crate's own splitter trusts the lengths.
pub fn split(bytes: &[u8]) -> Checked<(Value, Option<&[u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    if bytes.is_empty() {
        return Err(Fault::new("is empty", "export it again"));
    }
    if text.starts_with(b"version https://git-lfs") {
        return Err(Fault::new("is a Git LFS pointer, not the model", "run `git lfs pull`"));
    }
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err(Fault::new("is UTF-16", "save it as UTF-8"));
    }
    let text = String::from_utf8_lossy(text);
    let root = json::parse(text.trim_start_matches('\u{feff}').trim_end_matches('\0'))
        .map_err(|cause| Fault::new(format_args!("is not valid glTF: {cause}"), "export it as .glb or .gltf"))?;
    check_version(&root["asset"])?;
    Ok((root, binary))
}

/// A file of a later 2.x can be read as 2.0, unless its `minVersion` says that it cannot.
fn check_version(asset: &Value) -> Checked<()> {
    let remedy = "export it as glTF 2.0";
    if !matches!(major_and_minor(&asset["version"]), Some((2, _))) {
        return Err(Fault::new("asset.version: this is not glTF 2", remedy));
    }
    let needed = &asset["minVersion"];
    if major_and_minor(needed).is_some_and(|version| version > (2, 0)) {
        return Err(Fault::new(format_args!("asset.minVersion is {needed}, and only glTF 2.0 can be read"), remedy));
    }
    Ok(())
}

fn major_and_minor(version: &Value) -> Option<(u32, u32)> {
    // Some exporters write it as a number.
    let text = version.as_str().map_or_else(|| version.to_string(), String::from);
    let mut numbers = text.trim().split('.').map(|number| number.parse().ok());
    let major = numbers.next()??;
    let minor = numbers.next().flatten().unwrap_or(0);
    Some((major, minor))
}

fn split_glb(bytes: &[u8]) -> Checked<(&[u8], Option<&[u8]>)> {
    let cut_short = || Fault::new(format_args!("is cut short at byte {}", bytes.len()), "copy or export it again");
    let version = word_at(bytes, 4).ok_or_else(cut_short)?;
    if version != 2 {
        return Err(Fault::new(format_args!("is a version {version} .glb"), "export it as glTF 2.0"));
    }
    if word_at(bytes, 8).is_none_or(|length| length > bytes.len()) {
        return Err(cut_short());
    }
    let text = chunk_at(bytes, GLB_HEADER_BYTES).ok_or_else(cut_short)?;
    let next = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES + text.len();
    if bytes.get(next + 4..next + CHUNK_HEADER_BYTES) != Some(b"BIN\0") {
        return Ok((text, None));
    }
    let binary = chunk_at(bytes, next).ok_or_else(cut_short)?;
    Ok((text, Some(binary)))
}

fn word_at(bytes: &[u8], offset: usize) -> Option<usize> {
    let word = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_le_bytes(*word) as usize)
}

/// The content of the chunk whose header is at `offset`.
fn chunk_at(bytes: &[u8], offset: usize) -> Option<&[u8]> {
    let length = word_at(bytes, offset)?;
    bytes.get(offset + CHUNK_HEADER_BYTES..)?.get(..length)
}
