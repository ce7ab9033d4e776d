//! Reads inputs, and is the one place that writes outputs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::Error;

/// A .glb cannot be larger.
const MAX_INPUT_BYTES: u64 = 1 << 32;
/// No system follows a longer chain of links, so a longer one is a loop.
const MAX_LINKS: usize = 64;

/// Reads a regular file. A device or a pipe could give bytes, or none, for ever.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let about = path.metadata()?;
    if !about.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if about.len() > MAX_INPUT_BYTES {
        return Err(io::Error::other("larger than 4 GiB"));
    }
    fs::read(path)
}

/// Reads a regular UTF-8 file, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = read(path).map_err(Error::reading(path))?;
    let text = String::from_utf8(bytes)
        .map_err(|cause| Error::new(path, format_args!("is not UTF-8: {cause}"), "save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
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

/// What a file is known to be.
#[derive(PartialEq)]
enum FileKind {
    Output(OutputKind),
    /// A model, a texture or a manifest.
    Input,
}

impl OutputKind {
    /// Enough of a file to hold its signature, or the first line of a depfile.
    const SNIFFED_BYTES: u64 = 8192;

    /// Replaces a file in one step, making its folder if need be. On any failure the earlier file stays whole.
    ///
    /// Every output is written here, so that none can skip [`Self::check`].
    pub fn write(
        self,
        path: &Path,
        inputs: &[PathBuf],
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.check(path, inputs)?;
        // Write through a link, as an editor would.
        let real = follow_links(path);
        // On Windows, tempfile's `persist` fails while a game has the pack open. `rename` does not.
        write_draft(&real, write).and_then(|draft| fs::rename(&draft, &real)).map_err(|cause| {
            let remedy = "check the folder, its permissions and the free space";
            Error::new(path, format_args!("cannot be written: {cause}"), remedy)
        })
    }

    /// Refuses to replace any of `inputs`, or a file of another kind. Call it before long work, to fail early.
    pub fn check(self, path: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        let (noun, extension) = match self {
            Self::Pack => ("pack", "sdfv"),
            Self::Picture => ("picture", "png"),
            Self::Depfile => ("depfile", "d"),
        };
        let remedy = format_args!("choose an output that ends in .{extension}");
        let Ok(real) = path.canonicalize() else {
            // The next run would refuse to replace such a file.
            if Self::of_name(path).is_some_and(|kind| kind != FileKind::Output(self)) {
                return Err(Error::new(path, "is the name of another kind of file", remedy));
            }
            return Ok(());
        };
        if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
            return Err(Error::new(path, "is one of the inputs", "choose another output"));
        }
        if !real.is_file() {
            return Err(Error::new(path, "is not a regular file", "name the file to write"));
        }
        let is_empty = real.metadata().is_ok_and(|about| about.len() == 0);
        // The name decides, so that a damaged pack can be replaced and a model never is.
        let kind = Self::of_name(&real).or_else(|| Self::of_content(&real).map(FileKind::Output));
        if is_empty || kind == Some(FileKind::Output(self)) {
            return Ok(());
        }
        let problem = if path.is_symlink() {
            format!("is a link to {}, which is not a {noun}", real.display())
        } else {
            format!("exists and is not a {noun}")
        };
        Err(Error::new(path, problem, remedy))
    }

    /// `None` if the name says nothing, as `shadows.bin` does.
    fn of_name(path: &Path) -> Option<FileKind> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "sdfv" => Some(FileKind::Output(Self::Pack)),
            "png" => Some(FileKind::Output(Self::Picture)),
            "d" | "dep" | "deps" | "depfile" => Some(FileKind::Output(Self::Depfile)),
            "glb" | "gltf" | "toml" | "jpg" | "jpeg" | "webp" | "ktx2" | "avif" | "dds" => Some(FileKind::Input),
            _ => None,
        }
    }

    fn of_content(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        File::open(path).ok()?.take(Self::SNIFFED_BYTES).read_to_end(&mut start).ok()?;
        if start.starts_with(b"SDFV") {
            return Some(Self::Pack);
        }
        if start.starts_with(b"\x89PNG") {
            return Some(Self::Picture);
        }
        // A Makefile can start as a depfile does, but its recipes are indented with tabs.
        let text = String::from_utf8_lossy(&start);
        let is_depfile = text.lines().next()?.ends_with(": \\") && !text.contains('\t');
        is_depfile.then_some(Self::Depfile)
    }
}

/// Unlike `canonicalize`, this works when the file at the end has been deleted.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Writes a hidden file beside `path`, with the permissions of any file that is there. Dropping the result deletes it.
fn write_draft(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<TempPath> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Not tempfile's own open, which makes files that only their owner can read.
    let draft = tempfile::Builder::new().prefix(".shadowbake-").make_in(folder, |name| File::create_new(name))?;
    let mut out = BufWriter::new(draft.as_file());
    write(&mut out)?;
    let file = out.into_inner()?;
    if let Ok(earlier) = path.metadata() {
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
