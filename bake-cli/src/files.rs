//! Reads inputs and replaces outputs safely.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Error;

/// A .glb cannot be larger.
const MAX_INPUT_BYTES: u64 = 1 << 32;

/// Reads a regular file. A device or a pipe could give bytes, or none, for ever.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let about = path.metadata()?;
    match (about.is_file(), about.len() <= MAX_INPUT_BYTES) {
        (true, true) => fs::read(path),
        (true, false) => Err(io::Error::other("larger than 4 GiB")),
        (false, _) => Err(io::Error::other("not a regular file")),
    }
}

/// Reads a regular UTF-8 file, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let text = String::from_utf8(read(path).map_err(Error::reading(path))?);
    let text = text.map_err(|cause| Error::new(path, format_args!("is not UTF-8: {cause}"), "save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Refuses an output that is one of the inputs under any name.
pub fn protect_inputs(output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
    let Ok(real) = output.canonicalize() else { return Ok(()) };
    match inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        true => Err(Error::new(output, "is one of the inputs", "choose another output")),
        false => Ok(()),
    }
}

/// Replaces a file in one step, making its folder if need be. On any failure the earlier file stays whole.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let replace = || {
        // Write through a link, as an editor would.
        let path = &path.canonicalize().unwrap_or_else(|_| path.into());
        let earlier = path.metadata().ok();
        if earlier.as_ref().is_some_and(|about| !about.is_file()) {
            return Err(io::Error::other("not a regular file"));
        }
        fs::create_dir_all(folder_of(path))?;
        // Not tempfile's own open, which makes files that only their owner can read.
        let mut names = tempfile::Builder::new();
        let draft = names.prefix(".shadowbake-").make_in(folder_of(path), |name| File::create_new(name))?;
        let mut out = BufWriter::new(draft.as_file());
        write(&mut out)?;
        let file = out.into_inner()?;
        earlier.map(|about| file.set_permissions(about.permissions())).transpose()?;
        file.sync_all()?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    let remedy = "check the folder, its permissions and the free space";
    replace().map_err(|cause| Error::new(path, format_args!("cannot be written: {cause}"), remedy))
}
