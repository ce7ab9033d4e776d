//! Turns a URI into bytes, from the URI itself or from a local file.

use std::path::{Path, PathBuf};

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
    // One letter is a Windows drive.
    let scheme = uri.split_once(':').filter(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphabetic));
    let path = match scheme.map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest)) {
        Some((scheme, rest)) if scheme == "data" => return decode_data(owner, rest).map(Target::Bytes),
        Some((scheme, rest)) if scheme == "file" => {
            let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//").filter(|p| p.starts_with('/')));
            let path = path.unwrap_or(rest);
            if cfg!(windows) { path.strip_prefix('/').unwrap_or(path) } else { path }
        }
        Some((_, rest)) if rest.starts_with("//") => rest,
        _ => uri,
    };
    let [decoded, literal] = [&percent_decode_str(path).decode_utf8_lossy(), path].map(|p| p.replace('\\', "/"));
    // Two slashes name another machine, even as a path on Windows.
    if decoded.starts_with("//") {
        return Err(owner.advise(format_args!("{uri} is on the network"), "download it and use a relative path"));
    }
    // Some exporters do not escape the names that they write.
    let [decoded, literal] = [decoded, literal].map(|path| folder.join(path));
    Ok(Target::File(if !decoded.exists() && literal.exists() { literal } else { decoded }))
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
