//! Turns a URI into bytes, from the URI itself or from a local file.

use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::json::Json;
use crate::error::Checked;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub enum Target {
    Bytes(Vec<u8>),
    File(PathBuf),
}

/// Resolves the `uri` of a buffer or image.
pub fn resolve(owner: &Json, uri: &str, folder: &Path) -> Checked<Target> {
    let path = match split_scheme(uri) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("data") => {
            return decode_data(owner, rest).map(Target::Bytes);
        }
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => path_of_file_uri(rest),
        Some((_, rest)) if rest.starts_with("//") => rest,
        _ => uri,
    };
    let literal = path.replace('\\', "/");
    let decoded = percent_decode_str(path).decode_utf8_lossy().replace('\\', "/");
    // Two slashes name another machine, even as a path on Windows.
    if decoded.starts_with("//") {
        return Err(owner.advise(format_args!("{uri} is on the network"), "download it and use a relative path"));
    }
    let literal = folder.join(remove_dot_segments(&literal));
    let decoded = folder.join(remove_dot_segments(&decoded));
    // Some exporters do not escape the names that they write.
    Ok(Target::File(if !decoded.exists() && literal.exists() { literal } else { decoded }))
}

fn split_scheme(uri: &str) -> Option<(&str, &str)> {
    // One letter is a Windows drive.
    uri.split_once(':').filter(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphabetic))
}

/// The path in what follows `file:`. It keeps its two slashes if it names another machine.
fn path_of_file_uri(rest: &str) -> &str {
    let without_host = rest.strip_prefix("//localhost").or(rest.strip_prefix("//"));
    let path = without_host.filter(|path| path.starts_with('/')).unwrap_or(rest);
    // On Windows, a slash comes before the drive's letter.
    match path.strip_prefix('/') {
        Some(from_drive) if cfg!(windows) && !from_drive.starts_with('/') => from_drive,
        _ => path,
    }
}

/// Turns `gone/../a.bin` into `a.bin`. A URI does this by its text alone, whether or not the folder exists.
fn remove_dot_segments(path: &str) -> PathBuf {
    let mut result = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}

fn decode_data(owner: &Json, uri: &str) -> Checked<Vec<u8>> {
    let (kind, payload) = uri.split_once(',').ok_or_else(|| owner.fault("its data URI has no comma"))?;
    let mut bytes: Vec<u8> = percent_decode_str(payload).collect();
    if !kind.to_ascii_lowercase().ends_with(";base64") {
        return Ok(bytes);
    }
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    BASE64.decode(bytes).map_err(|cause| owner.fault(format_args!("its data URI is not base64: {cause}")))
}
