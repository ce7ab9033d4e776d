//! `shadowbake probe`.

use std::path::Path;

use shadowbake::format::{Field, Pack};
use shadowbake::glam::{DMat3, DVec3};
use shadowbake::{Error, plumbing};

use crate::numbers;

/// These start as a comment does. Skipping one would give each later distance to the wrong point.
const SPREADSHEET_ERRORS: [&str; 6] = ["#DIV/0!", "#N/A", "#NAME?", "#NUM!", "#REF!", "#VALUE!"];

/// One distance for each line of points. Blank lines and `#` comments are skipped.
pub fn run(pack: &Pack, points: &Path, asset: Option<&str>) -> Result<String, Error> {
    let mut field = Field::new(pack, pack.find(asset, DMat3::IDENTITY)?);
    let text = plumbing::read_text(points)?.replace("\r\n", "\n");
    let mut distances = String::new();
    for (line_number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let point = parse_point(line).map_err(|cause| {
            let remedy = "write each point as `x y z`, with . for decimals";
            Error::new(points, format_args!("line {line_number}: {cause}"), remedy)
        })?;
        if let Some(point) = point {
            distances += &format!("{}\n", field.distance(point)? as f32);
        }
    }
    Ok(distances)
}

/// `None` for a line with no point on it. A row that a spreadsheet saved is read too.
fn parse_point(line: &str) -> Result<Option<DVec3>, String> {
    if let Some(error) = SPREADSHEET_ERRORS.iter().find(|error| line.contains(*error)) {
        return Err(format!("{error} is not a number"));
    }
    let line = line.split_once('#').map_or(line, |(before_comment, _)| before_comment);
    if line.contains(';') && line.contains(',') {
        return Err("it has both semicolons and commas".into());
    }
    let line = line.replace([';', '"'], " ");
    if line.chars().all(|letter| letter == ',' || letter.is_whitespace()) {
        return Ok(None);
    }
    Ok(Some(numbers::tuple(&line)?.into()))
}
