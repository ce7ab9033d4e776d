//! `shadowbake probe`.

use std::path::Path;

use shadowbake::format::{Field, Pack};
use shadowbake::glam::DMat3;
use shadowbake::{Error, plumbing};

/// One distance for each line of points. Blank lines and `#` comments are skipped.
pub fn run(pack: &Pack, points: &Path, asset: Option<&str>) -> Result<String, Error> {
    let mut field = Field::new(pack, pack.find(asset, DMat3::IDENTITY)?);
    let text = plumbing::read_text(points)?.replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or(line).trim()));
    let distances = lines.filter(|(_, line)| !line.is_empty()).map(|(number, line)| {
        let point = crate::args::tuple::<3>(line).map_err(|cause| {
            Error::new(
                points,
                format_args!("line {number}: {cause}"),
                "write each point as `x y z`, with . for decimals",
            )
        })?;
        Ok(format!("{}\n", field.distance(point.into())? as f32))
    });
    distances.collect()
}
