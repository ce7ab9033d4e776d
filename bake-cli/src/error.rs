//! Errors that name the file, the place and the remedy.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use shadowbake_format::Printable;

/// Why a bake was refused. The message names the file, the place in it and a remedy.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input, manifest or output cannot be used.
    #[error("{}: {}", Printable(.file.display()), Printable(.message))]
    File {
        /// The file at fault.
        file: PathBuf,
        /// The place, the problem and the remedy.
        message: String,
    },
    /// An input is sound, but has nothing to bake.
    #[error("{}: {}", Printable(.file.display()), Printable(.message))]
    NothingCasts {
        /// The input.
        file: PathBuf,
        /// Why, and the remedy.
        message: String,
    },
    /// A pack cannot be read.
    #[error(transparent)]
    Pack(#[from] shadowbake_format::Error),
}

/// `fn main() -> Result` prints errors with `Debug`, so that shows the message too.
impl std::fmt::Debug for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Display::fmt(self, out)
    }
}

impl Error {
    /// An error about `file`.
    #[doc(hidden)]
    pub fn new(file: impl AsRef<Path>, problem: impl Display, remedy: impl Display) -> Self {
        Fault::new(problem, remedy).within(file.as_ref())
    }

    pub(crate) fn reading(file: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::new(file, format_args!("cannot be read: {cause}"), "check the path and its permissions")
    }
}

/// An error that does not know its file yet.
#[derive(Clone, Debug)]
pub(crate) struct Fault(String);

pub(crate) type Checked<T> = Result<T, Fault>;

impl Fault {
    pub fn new(problem: impl Display, remedy: impl Display) -> Self {
        Self(format!("{problem}; {remedy}"))
    }

    pub fn within(self, file: &Path) -> Error {
        Error::File { file: file.into(), message: self.0 }
    }
}

/// Puts everyday words in place of the Rust types that serde's messages name.
pub(crate) fn without_rust_types(message: impl Display) -> String {
    let mut message = message.to_string();
    for name in ["f32", "f64"] {
        message = message.replace(&format!("expected {name}"), "expected a number");
    }
    for name in ["u16", "u32", "u64", "usize"] {
        message = message.replace(&format!("expected {name}"), "expected a whole number that is not negative");
    }
    message
}
