//! Splits a .glb or .gltf into its JSON and its binary chunk.

use serde_json::Value;

use crate::error::{Checked, Fault};

/// Returns the JSON, and the binary chunk if there is one. The `gltf` crate's own splitter trusts the lengths.
pub fn split(bytes: &[u8]) -> Checked<(Value, Option<&[u8]>)> {
    let (text, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
    if text.starts_with(b"version https://git-lfs") {
        return Err(Fault::new("is a Git LFS pointer, not the model", "run `git lfs pull`"));
    }
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err(Fault::new("is UTF-16", "save it as UTF-8"));
    }
    let text = String::from_utf8_lossy(text);
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}').trim_end_matches('\0'))
        .map_err(|cause| Fault::new(format_args!("is not valid glTF: {cause}"), "export it as .glb or .gltf"))?;
    match json["asset"]["version"].as_str() {
        Some(version) if version.starts_with('2') => Ok((json, binary)),
        _ => Err(Fault::new("asset.version: this is not glTF 2", "export it as glTF 2.0")),
    }
}

fn split_glb(bytes: &[u8]) -> Checked<(&[u8], Option<&[u8]>)> {
    let cut_short = || Fault::new(format_args!("is cut short at byte {}", bytes.len()), "copy or export it again");
    let word = |at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(cut_short)?;
        Ok(u32::from_le_bytes(*word) as usize)
    };
    let chunk = |at: usize| bytes[at..].get(8..).and_then(|rest| rest.get(..word(at).ok()?)).ok_or_else(cut_short);
    if word(4)? != 2 {
        return Err(Fault::new(format_args!("is a version {} .glb", word(4)?), "export it as glTF 2.0"));
    }
    if word(8)? > bytes.len() {
        return Err(cut_short());
    }
    let text = chunk(12)?;
    let next = 20 + text.len();
    let has_binary = bytes.get(next + 4..next + 8) == Some(b"BIN\0");
    Ok((text, has_binary.then(|| chunk(next)).transpose()?))
}
