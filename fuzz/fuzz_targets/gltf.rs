//! The glTF reader: its container, JSON, accessors, codecs, poses and cut-outs. Any .glb or .gltf is a seed.

#![no_main]

use libfuzzer_sys::Corpus;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use shadowbake::{Model, Settings};
use shadowbake_fuzz::{FOLDER, stays_inside};

/// The length of a .glb's header, and of the header of its JSON chunk.
const JSON_START: usize = 20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| -> Corpus {
    let mut file = input.to_vec();
    mend_lengths(&mut file);
    let text = if file.starts_with(b"glTF") { file.get(JSON_START..).unwrap_or_default() } else { &file };
    if names_a_file_outside(text) {
        return Corpus::Reject;
    }
    let path = FOLDER.join("level.glb");
    std::fs::write(&path, file).expect("a writable folder");
    // Drawing reads normals and moving things too.
    let read = if input.len().is_multiple_of(8) { Model::read_visible } else { Model::read_casters };
    match read(&path, &Settings::default()) {
        Ok(model) => {
            let mut corners = model.meshes().iter().flat_map(|mesh| mesh.triangles().as_flattened());
            assert!(corners.all(|corner| corner.is_finite()));
        }
        Err(error) => assert!(error.to_string().contains("level.glb: "), "{error}"),
    }
    Corpus::Keep
});

/// Makes a .glb's lengths match its chunks, so that a mutation may lengthen or shorten the JSON.
fn mend_lengths(file: &mut [u8]) {
    let marker = file.array_windows().position(|word| word == b"BIN\0");
    let Some(marker) = marker.filter(|&at| file.starts_with(b"glTF") && at >= JSON_START + 4) else { return };
    let total = file.len();
    for (at, length) in [(8, total), (12, marker - 4 - JSON_START), (marker - 4, total - marker - 4)] {
        file[at..at + 4].copy_from_slice(&(length as u32).to_le_bytes());
    }
}

fn names_a_file_outside(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let mut values = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Value>();
    let Some(Ok(json)) = values.next() else { return false };
    let owners = ["buffers", "images"].into_iter().filter_map(|list| json[list].as_array()).flatten();
    let mut uris = owners.filter_map(|owner| owner["uri"].as_str());
    uris.any(|uri| !uri.starts_with("data:") && !stays_inside(&percent_decode_str(uri).decode_utf8_lossy()))
}
