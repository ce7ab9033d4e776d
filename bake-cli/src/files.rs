//! Reads inputs, and is the one place that writes outputs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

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

/// The kinds of file that shadowbake writes. A file is only ever replaced by another of its own kind.
#[derive(Clone, Copy, PartialEq)]
pub enum OutputKind {
    /// A `.sdfv`.
    Pack,
    /// A PNG.
    Picture,
    /// Dependencies for Make or Ninja.
    Depfile,
}

impl OutputKind {
    /// Enough of a file to hold its signature, or the first line of a depfile.
    const SNIFFED_BYTES: u64 = 8192;

    fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "sdfv" => Some(Self::Pack),
            "png" => Some(Self::Picture),
            "d" | "dep" | "deps" | "depfile" => Some(Self::Depfile),
            _ => None,
        }
    }

    fn of_content(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        File::open(path).ok()?.take(Self::SNIFFED_BYTES).read_to_end(&mut start).ok()?;
        // A Makefile can start as a depfile does, but its recipes are indented with tabs.
        let is_depfile =
            |text: &str| text.lines().next().is_some_and(|line| line.ends_with(": \\")) && !text.contains('\t');
        match &start[..] {
            [b'S', b'D', b'F', b'V', ..] => Some(Self::Pack),
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Picture),
            text => is_depfile(&String::from_utf8_lossy(text)).then_some(Self::Depfile),
        }
    }

    /// Refuses to replace any of `inputs`, or a file of another kind.
    ///
    /// The name counts once links are followed, so a damaged `.sdfv` can be replaced and a link to a model cannot.
    /// A file with an unusual name can be replaced if its content is of this kind.
    pub fn check(self, output: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        let Ok(real) = output.canonicalize() else { return Ok(()) };
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
            return Err(Error::new(output, "is one of the inputs", "choose another output"));
        }
        let has_data = real.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
        if !has_data || Self::of_name(&real) == Some(self) || Self::of_content(&real) == Some(self) {
            return Ok(());
        }
        let (noun, extension) = match self {
            Self::Pack => ("pack", "sdfv"),
            Self::Picture => ("picture", "png"),
            Self::Depfile => ("depfile", "d"),
        };
        let problem = match output.is_symlink() {
            true => format!("is a link to {}, which is not a {noun}", real.display()),
            false => format!("exists and is not a {noun}"),
        };
        Err(Error::new(output, problem, format_args!("choose an output that ends in .{extension}")))
    }
}

/// Replaces a file in one step, making its folder if need be. On any failure the earlier file stays whole.
///
/// It refuses to replace a file of another kind than the one that `write` gives.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let unwritable = |cause: io::Error| {
        let remedy = "check the folder, its permissions and the free space";
        Error::new(path, format_args!("cannot be written: {cause}"), remedy)
    };
    // Write through a link, as an editor would.
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = write_draft(&real, write).map_err(unwritable)?;
    let kind = OutputKind::of_content(&draft).ok_or(io::ErrorKind::InvalidData.into()).map_err(unwritable)?;
    kind.check(path, &[])?;
    // On Windows, tempfile's `persist` fails while a game has the pack open. This does not.
    fs::rename(&draft, real).map_err(unwritable)
}

/// Writes a hidden file beside `path`, with the permissions of any file that is there. Dropping the result deletes it.
fn write_draft(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<TempPath> {
    let earlier = path.metadata().ok();
    if earlier.as_ref().is_some_and(|about| !about.is_file()) {
        return Err(io::Error::other("not a regular file"));
    }
    fs::create_dir_all(folder_of(path))?;
    // Not tempfile's own open, which makes files that only their owner can read.
    let draft =
        tempfile::Builder::new().prefix(".shadowbake-").make_in(folder_of(path), |name| File::create_new(name))?;
    let mut out = BufWriter::new(draft.as_file());
    write(&mut out)?;
    let file = out.into_inner()?;
    if let Some(earlier) = earlier {
        file.set_permissions(earlier.permissions())?;
    }
    file.sync_all()?;
    Ok(draft.into_temp_path())
}

/// The file name of the pack that is baked from `input`. A file loses its extension, and a folder keeps its whole name.
pub fn pack_name(input: &Path) -> Option<PathBuf> {
    let stem = if input.is_dir() { input.file_name() } else { input.file_stem() };
    Some(Path::new(stem?).with_added_extension("sdfv"))
}
