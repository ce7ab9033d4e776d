//! The hook for `build.rs`.

use std::env;
use std::path::{Path, PathBuf};

use shadowbake_format::Printable;

use crate::bake::Bake;
use crate::error::Error;
use crate::files;

/// Bakes a model, a folder or a manifest into `OUT_DIR`, and tells Cargo when to do so again.
///
/// The pack is named for the input, so `assets/town.glb` gives `town.sdfv`. Returns its path.
///
/// ```no_run
/// fn main() -> Result<(), shadowbake::Error> {
///     shadowbake::build("assets/town.glb")?;
///     Ok(())
/// }
/// ```
pub fn build(input: impl AsRef<Path>) -> Result<PathBuf, Error> {
    let name = files::pack_name(input.as_ref()).unwrap_or("shadows.sdfv".into());
    Bake::new(input)?.to_out_dir(name)
}

impl Bake {
    /// As [`build`], for a bake with settings of its own, to the given file name.
    pub fn to_out_dir(&self, name: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let Some(folder) = env::var_os("OUT_DIR") else {
            return Err(Error::new(&name, "OUT_DIR is not set", "call this from build.rs"));
        };
        if env!("SHADOWBAKE_OPT_LEVEL") == "0" {
            println!(
                "cargo::warning=shadowbake is unoptimised, so baking is very slow. In the workspace's Cargo.toml, set \
                 `opt-level = 3` under both [profile.dev.build-override] and [profile.release.build-override]."
            );
        }
        let output = Path::new(&folder).join(name);
        let report = self.to_file(&output)?;
        for path in self.dependencies() {
            // A line break would start another directive.
            let Some(text) = path.to_str().filter(|text| !text.contains(char::is_control)) else {
                return Err(Error::new(&path, "Cargo cannot watch a file with this name", "rename it"));
            };
            println!("cargo::rerun-if-changed={text}");
        }
        for remark in report.remarks {
            println!("cargo::warning={}", Printable(remark));
        }
        Ok(output)
    }
}
