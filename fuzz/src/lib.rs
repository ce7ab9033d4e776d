//! What the fuzz targets share.

pub mod glb;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use shadowbake::format::{Link, Pack};

/// A sound pack, whose frames are the pack target's seeds. The variable `SOUND_PACK` can name another.
pub static SOUND_PACK: LazyLock<Vec<u8>> = LazyLock::new(|| match std::env::var_os("SOUND_PACK") {
    Some(path) => std::fs::read(path).expect("a readable pack"),
    None => include_bytes!("../../fixtures/version-3.sdfv").into(),
});
/// The length of a pack's header.
pub const HEADER_BYTES: usize = 28;

/// A folder for the files that a target hands to the baker.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder").keep());

/// Whether a path stays inside its folder. A target must not send the baker through the rest of the disk.
pub fn stays_inside(path: &str) -> bool {
    !path.starts_with(['/', '\\']) && !path.contains("..") && !path.contains(':')
}

/// The links to the sound pack's first base chunk, and to the chunks directly below it.
pub fn sound_links() -> Vec<Link> {
    let pack = Pack::from_bytes(&*SOUND_PACK).expect("a sound pack");
    let volume = &pack.volumes()[0];
    [vec![volume.base], pack.read_links(volume, None).expect("a sound base")].concat()
}

/// Removes the old file first, because some file systems flush to disk when a file is truncated and written again.
pub fn replace_file(path: &Path, content: &[u8]) {
    // It does not exist on the first run.
    let _ = std::fs::remove_file(path);
    std::fs::write(path, content).expect("a writable folder");
}
