//! Writes dependencies in the part of Make's syntax that Ninja also reads.

use std::path::{Path, PathBuf};

use shadowbake::{Error, plumbing};

pub fn write(path: &Path, target: &Path, dependencies: &[PathBuf]) -> Result<(), Error> {
    plumbing::protect_inputs(path, &[target.into()])
        .map_err(|_| Error::new(path, "is the pack", "choose another depfile"))?;
    let mut text = escape(target)? + ":";
    for dependency in dependencies {
        text = text + " \\\n  " + &escape(dependency)?;
    }
    plumbing::write_atomically(path, |out| writeln!(out, "{text}"))
}

fn escape(path: &Path) -> Result<String, Error> {
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    // Make would take these as the start of a recipe, a new line or an escape, and Ninja cannot quote them.
    let text = text.filter(|text| !text.contains(|letter: char| letter.is_control() || ";|\\".contains(letter)));
    let text = text.ok_or_else(|| Error::new(path, "this name cannot be written in a depfile", "rename the file"))?;
    Ok(text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}
