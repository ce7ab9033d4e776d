//! The manifest reader, in a folder that holds the files that the seeds name.

#![no_main]

use libfuzzer_sys::Corpus;
use shadowbake::Bake;
use shadowbake_fuzz::{FOLDER, replace_file, stays_inside};

/// Reading a manifest lists models but does not open them, so they can be empty.
fn make_models() {
    for name in ["levels/town.glb", "props/barrel.gltf", "props/crates/small.glb"] {
        let path = FOLDER.join(name);
        std::fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(path, "").expect("a writable folder");
    }
}

fn lists_a_file_outside(input: &[u8]) -> bool {
    let Ok(table) = toml::from_slice::<toml::Table>(input) else { return false };
    let inputs = table.get("inputs").and_then(toml::Value::as_array).into_iter().flatten();
    !inputs.filter_map(toml::Value::as_str).all(stays_inside)
}

libfuzzer_sys::fuzz_target!(init: make_models(), |input: &[u8]| -> Corpus {
    if lists_a_file_outside(input) {
        return Corpus::Reject;
    }
    let path = FOLDER.join("shadowbake.toml");
    replace_file(&path, input);
    if let Err(error) = Bake::new(&path) {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
    Corpus::Keep
});
