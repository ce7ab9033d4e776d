//! Standard output and standard error, either of which may be a closed pipe.

use std::fmt::Display;
use std::io::{self, Write};

use shadowbake::Error;

/// A closed pipe is not an error: the reader has what it wanted.
pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new("standard output", cause, "check where it goes"))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn report(line: impl Display) {
    // There is nowhere left to report a failure to report.
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn report_error(error: &Error) {
    report(format_args!("error: {error}"));
}
