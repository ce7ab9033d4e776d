//! The glTF reader: its container, JSON, accessors, codecs, poses and cut-outs. Any .glb or .gltf is a seed.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use percent_encoding::percent_decode_str;
use shadowbake::{Model, Settings};
use shadowbake_fuzz::glb::Parts;
use shadowbake_fuzz::{FOLDER, replace_file, stays_inside};

/// Handing work to another thread would take most of a run's time.
fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("a new pool");
}

fuzz_target!(init: use_one_thread(), |input: &[u8]| -> Corpus {
    if may_name_a_file_outside(input) {
        return Corpus::Reject;
    }
    let path = FOLDER.join("level.glb");
    replace_file(&path, input);
    // Drawing reads normals and moving things too.
    let read = if input.len().is_multiple_of(4) { Model::read_visible } else { Model::read_casters };
    match read(&path, &Settings::default()) {
        Ok(model) => {
            let mut corners = model.meshes().iter().flat_map(|mesh| mesh.triangles().as_flattened());
            assert!(corners.all(|corner| corner.is_finite()));
            assert!(model.instances().iter().all(|instance| instance.transform.is_finite()));
        }
        Err(error) => assert!(error.to_string().contains("level.glb: "), "{error}"),
    }
    Corpus::Keep
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let Some(mut parts) = Parts::of(&data[..size]).filter(|_| random.u8(..8) != 0) else {
        return fuzzer_mutate(data, size, max_size);
    };
    let length = parts.rest.len();
    if length > 0 && random.u8(..3) == 0 {
        fuzzer_mutate(&mut parts.rest, length, length);
    } else {
        parts.mutate_json(&mut random);
    }
    let file = parts.to_glb();
    if file.len() > max_size {
        return fuzzer_mutate(data, size, max_size);
    }
    data[..file.len()].copy_from_slice(&file);
    file.len()
});

/// Goes by the text, because the reader accepts some JSON that a strict parser does not.
fn may_name_a_file_outside(file: &[u8]) -> bool {
    let text = String::from_utf8_lossy(file);
    text.split("\"uri\"").skip(1).any(|after_key| {
        let uri = after_key.split('"').nth(1).unwrap_or_default();
        !uri.starts_with("data:") && (uri.contains('\\') || !stays_inside(&percent_decode_str(uri).decode_utf8_lossy()))
    })
}
