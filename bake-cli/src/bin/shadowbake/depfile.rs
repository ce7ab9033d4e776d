//! Tells Make and Ninja what a pack depends on, in the syntax that both read.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use shadowbake::plumbing::OutputKind;
use shadowbake::{Bake, Error};

/// Make takes these as the start of a recipe, a new line or an escape, and Ninja cannot quote them.
const UNWRITABLE: &str = ";|\\";
/// Make takes these for assignments, patterns or wildcards, or else Ninja ends a name at them.
/// No way of escaping them suits both tools.
#[cfg(unix)]
const MISREAD: &str = "=%*?[]'\"&^<>`";

/// Refuses a depfile that would replace the pack, an input, or a file that is not a depfile.
pub fn check(path: &Path, pack: &Path, bake: &Bake) -> Result<(), Error> {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if real(path) == real(pack) {
        return Err(Error::new(path, "is the pack", "choose another depfile"));
    }
    OutputKind::Depfile.check(path, &bake.named_files())
}

/// Writes the dependencies of a bake that has run.
pub fn write(path: &Path, pack: &Path, bake: &Bake) -> Result<(), Error> {
    let mut names = Vec::new();
    for dependency in bake.dependencies() {
        names.push(escape(&readable_name(&dependency, path)?)?);
    }
    let mut text = format!("{}: \\\n  {}\n", escape(pack)?, names.join(" \\\n  "));
    // An empty rule for each file lets Make carry on after that file is deleted.
    for name in names {
        text += &format!("{name}:\n");
    }
    // Writing changes the time of the depfile's folder, which may be an input.
    if fs::read(path).is_ok_and(|earlier| earlier == text.as_bytes()) {
        return Ok(());
    }
    let mut inputs = bake.named_files();
    inputs.push(pack.into());
    OutputKind::Depfile.write(path, &inputs, |out| out.write_all(text.as_bytes()))
}

/// When Make runs the command, makes the pack newer than its dependencies.
///
/// An unchanged pack is otherwise left alone. Ninja remembers that it ran the command, but Make would run it for ever.
pub fn freshen_for_make(pack: &Path, dependencies: &[PathBuf]) -> Result<(), Error> {
    let modified = |path: &Path| path.metadata().and_then(|about| about.modified()).ok();
    let is_run_by_make = std::env::var_os("MAKELEVEL").is_some();
    if !is_run_by_make || dependencies.iter().all(|path| modified(path) <= modified(pack)) {
        return Ok(());
    }
    let touched = File::options().write(true).open(pack).and_then(|file| file.set_modified(SystemTime::now()));
    touched.map_err(|cause| Error::new(pack, format_args!("its time cannot be set: {cause}"), "check its permissions"))
}

/// The name as it is, or else that of a link to it, which is made in a folder beside the depfile.
#[cfg(unix)]
fn readable_name(dependency: &Path, depfile: &Path) -> Result<PathBuf, Error> {
    let is_special = |letter: char| is_unwritable(letter) || MISREAD.contains(letter);
    // To Make, `~name` is a home folder and `name(member)` is part of an archive.
    let is_plain = |name: &str| !name.contains(is_special) && !name.starts_with('~') && !name.ends_with(')');
    if dependency.to_str().is_some_and(is_plain) {
        return Ok(dependency.into());
    }
    let make_link = || {
        let real = std::path::absolute(dependency)?;
        // Hidden, so that the links are not searched if the depfile is in an input folder.
        let folder = depfile.with_file_name(".shadowbake-links");
        let link = folder.join(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(real.as_os_str().as_encoded_bytes())));
        fs::create_dir_all(folder)?;
        match std::os::unix::fs::symlink(real, &link) {
            Err(cause) if cause.kind() != std::io::ErrorKind::AlreadyExists => Err(cause),
            _ => Ok(link),
        }
    };
    make_link().map_err(|cause| {
        let problem = format_args!("a depfile cannot hold this name, and no link to it can be made: {cause}");
        Error::new(dependency, problem, "rename the file")
    })
}

/// Windows lets only some users make links, so a name that would hide edits is refused.
#[cfg(not(unix))]
fn readable_name(dependency: &Path, _depfile: &Path) -> Result<PathBuf, Error> {
    if dependency.to_string_lossy().contains('=') {
        return Err(Error::new(dependency, "Make would miss edits to a file with this name", "rename the file"));
    }
    Ok(dependency.into())
}

fn is_unwritable(letter: char) -> bool {
    letter.is_control() || UNWRITABLE.contains(letter)
}

fn escape(path: &Path) -> Result<String, Error> {
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    let Some(text) = text.filter(|text| !text.contains(is_unwritable)) else {
        return Err(Error::new(path, "this name cannot be written in a depfile", "rename the file"));
    };
    Ok(text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}
