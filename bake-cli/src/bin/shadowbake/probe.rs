//! `shadowbake probe`.

use std::path::Path;

use shadowbake::format::{Field, Pack};
use shadowbake::glam::DMat3;
use shadowbake::{Error, plumbing};

use crate::numbers;

/// One distance for each line of points. Blank lines and `#` comments are skipped.
pub fn run(pack: &Pack, points: &Path, asset: Option<&str>) -> Result<String, Error> {
    let mut field = Field::new(pack, pack.find(asset, DMat3::IDENTITY)?);
    let text = plumbing::read_text(points)?.replace("\r\n", "\n");
    let mut distances = String::new();
    for (line_number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let line = line.split_once('#').map_or(line, |(before_comment, _)| before_comment);
        if line.trim().is_empty() {
            continue;
        }
        let point = numbers::tuple::<3>(line).map_err(|cause| {
            let remedy = "write each point as `x y z`, with . for decimals";
            Error::new(points, format_args!("line {line_number}: {cause}"), remedy)
        })?;
        distances += &format!("{}\n", field.distance(point.into())? as f32);
    }
    Ok(distances)
}
