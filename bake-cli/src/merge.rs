//! Joins packs without baking.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use shadowbake_format::{Pack, PackWriter};

use crate::error::Error;
use crate::files::OutputKind;
use crate::output::Assembled;

/// Writes the entries of all `inputs` as one pack. Each keeps the voxels that it was baked with.
pub fn merge(inputs: &[PathBuf], output: &Path) -> Result<(), Error> {
    OutputKind::Pack.check(output, inputs)?;
    let mut writer = PackWriter::default();
    for input in inputs {
        let pack = Pack::open(input)?;
        verify(&pack)?;
        for entry in pack.entries() {
            if writer.copy_entry(&pack, entry)?.is_some_and(|earlier| earlier.source != entry.source) {
                let problem = format_args!("an earlier pack has a different bake of \"{}\"", entry.key.asset());
                return Err(Error::new(input, problem, "rename one asset, or leave out the stale pack"));
            }
        }
    }
    Assembled::new(writer, output)?.write_if_changed(output, inputs)?;
    Ok(())
}

/// Checks every chunk of a pack.
pub fn verify(pack: &Pack) -> Result<(), Error> {
    // Collected as a list of results, so that the error is always that of the first damaged volume.
    let results: Vec<_> = pack.volumes().par_iter().map(|volume| pack.verify(volume)).collect();
    for result in results {
        result?;
    }
    Ok(())
}
