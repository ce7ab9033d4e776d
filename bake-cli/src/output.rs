//! Puts a finished pack on disk.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use shadowbake_format::PackWriter;

use crate::error::Error;
use crate::files::OutputKind;

/// The earlier output is compared in blocks of this size.
const BLOCK_BYTES: usize = 1 << 16;

/// A pack's bytes, in parts that follow each other.
pub struct Assembled {
    parts: Vec<Vec<u8>>,
}

impl Assembled {
    /// An error names the file `blamed`.
    pub fn new(writer: PackWriter, blamed: &Path) -> Result<Self, Error> {
        let remedy = "check its scales and its number of copies";
        let parts = writer.finish().map_err(|cause| Error::new(blamed, cause, remedy))?;
        Ok(Self { parts })
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.parts.concat()
    }

    /// Leaves a file that has these bytes alone, so that what depends on it is not rebuilt. Returns whether it wrote.
    pub fn write_if_changed(&self, output: &Path, inputs: &[PathBuf]) -> Result<bool, Error> {
        if self.equals_file(output).unwrap_or(false) {
            return Ok(false);
        }
        OutputKind::Pack.write(output, inputs, |out| self.parts.iter().try_for_each(|part| out.write_all(part)))?;
        Ok(true)
    }

    fn equals_file(&self, path: &Path) -> io::Result<bool> {
        let about = path.metadata()?;
        if !about.is_file() || about.len() != self.len() as u64 {
            return Ok(false);
        }
        let mut file = File::open(path)?;
        let mut buffer = vec![0; BLOCK_BYTES];
        for block in self.parts.iter().flat_map(|part| part.chunks(BLOCK_BYTES)) {
            let stored = &mut buffer[..block.len()];
            file.read_exact(stored)?;
            if stored != block {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
