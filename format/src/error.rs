//! What can go wrong with a pack.

use std::fmt::{self, Write};

/// A pack that cannot be read. Each message names the pack and a remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    #[error("{}: {}; check the path and its permissions", Printable(.pack), Printable(.cause))]
    Io { pack: String, cause: std::io::Error },
    #[error("{}: {}; check where it is fetched from, and load it again", Printable(.pack), Printable(.cause))]
    Fetch { pack: String, cause: std::io::Error },
    #[error("{}: not a shadowbake pack; make one with `shadowbake LEVEL.glb -o PACK.sdfv`", Printable(.pack))]
    NotAPack { pack: String },
    #[error("{}: format version {found} is not one that this build reads; upgrade shadowbake", Printable(.pack))]
    Version { pack: String, found: u32 },
    #[error("{}: damaged at byte {offset}: {fault}; bake or copy it again", Printable(.pack))]
    Damaged { pack: String, offset: u64, fault: &'static str },
    #[error("{}: {}; choose one of: {}", Printable(.pack), Printable(.fault), Printable(.assets))]
    Asset { pack: String, fault: String, assets: String },
}

/// Shows a user's text with its control characters escaped, so that it cannot drive a terminal.
pub struct Printable<T>(pub T);

impl Printable<char> {
    /// Whether a character is a control code, breaks a line, or changes the direction of the text after it.
    pub fn escapes(letter: char) -> bool {
        letter.is_control()
            || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
}

impl<T: fmt::Display> fmt::Display for Printable<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for letter in self.0.to_string().chars() {
            if Printable::escapes(letter) {
                write!(out, "{}", letter.escape_default())?;
            } else {
                out.write_char(letter)?;
            }
        }
        Ok(())
    }
}
