//! Does what the `wasm-bindgen` command does. Sharing a lock file with the crate keeps their versions equal, as they
//! must be.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [wasm, folder] = &arguments[..] else { return Err("give a .wasm file and an output folder".into()) };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).out_name("runtime").web(true)?.typescript(true);
    bindgen.omit_default_module_path(false).remove_name_section(true).remove_producers_section(true);
    Ok(bindgen.generate(folder)?)
}
