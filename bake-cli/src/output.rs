//! Puts a finished pack on disk.

use std::io::{self, Read};
use std::path::Path;

use shadowbake_format::PackWriter;

use crate::{Error, files};

/// A pack's bytes, in parts that follow each other.
pub struct Assembled(Vec<Vec<u8>>);

impl Assembled {
    pub fn new(writer: PackWriter, blamed: &Path) -> Result<Self, Error> {
        writer
            .finish()
            .map(Self)
            .map_err(|cause| Error::new(blamed, cause, "check its scales and its number of copies"))
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.concat()
    }

    /// Leaves a file that has these bytes alone, so that what depends on it is not rebuilt. Returns whether it wrote.
    pub fn write_if_changed(&self, output: &Path) -> Result<bool, Error> {
        let same = || -> io::Result<bool> {
            let (mut file, mut block) = (std::fs::File::open(output)?, vec![0; 1 << 16]);
            let differs =
                |part: &[u8]| file.read_exact(&mut block[..part.len()]).is_err() || block[..part.len()] != *part;
            Ok(!self.0.iter().flat_map(|part| part.chunks(1 << 16)).any(differs))
        };
        let same_size = output.metadata().is_ok_and(|about| about.is_file() && about.len() == self.len() as u64);
        if same_size && same().unwrap_or(false) {
            return Ok(false);
        }
        files::write_atomically(output, |out| self.0.iter().try_for_each(|part| out.write_all(part))).map(|()| true)
    }
}
