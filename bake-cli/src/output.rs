//! Puts a finished pack on disk.

use std::io::{self, Read};
use std::path::Path;

use shadowbake_format::{Pack, PackWriter};

use crate::{Error, files};

pub fn assemble(writer: &PackWriter, blamed: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    writer.write(&mut bytes).map_err(|cause| Error::new(blamed, cause, "check its scales and its number of copies"))?;
    Ok(bytes)
}

/// A slip such as `-o other.glb` must not destroy a model.
pub fn refuse_other_files(output: &Path) -> Result<(), Error> {
    let has_data = output.metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
    let named_as_pack = output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sdfv"));
    match has_data && !named_as_pack && matches!(Pack::open(output), Err(shadowbake_format::Error::NotAPack { .. })) {
        true => Err(Error::new(output, "exists and is not a pack", "choose an output that ends in .sdfv")),
        false => Ok(()),
    }
}

/// Leaves a file that has these bytes alone, so that what depends on it is not rebuilt. Returns whether it wrote.
pub fn write_if_changed(output: &Path, bytes: &[u8]) -> Result<bool, Error> {
    let same = || -> io::Result<bool> {
        let (mut file, mut block) = (std::fs::File::open(output)?, vec![0; 1 << 16]);
        let mut differs =
            |part: &[u8]| file.read_exact(&mut block[..part.len()]).is_err() || block[..part.len()] != *part;
        Ok(!bytes.chunks(1 << 16).any(&mut differs))
    };
    let same_size = output.metadata().is_ok_and(|about| about.is_file() && about.len() == bytes.len() as u64);
    if same_size && same().unwrap_or(false) {
        return Ok(false);
    }
    files::write_atomically(output, |out| out.write_all(bytes)).map(|()| true)
}
