//! The flags that both baking and `preview` take.

use clap::Args;
use shadowbake::{Cast, Settings};

#[derive(Args)]
pub struct SettingsArgs {
    /// One voxel size for all surfaces [default: chosen for each edge]
    #[arg(long, value_name = "METRES", allow_negative_numbers = true)]
    voxel: Option<f64>,
    /// Which triangles cast [default: auto]
    #[arg(long, value_enum)]
    cast: Option<Cast>,
    /// The file's units in a metre: 100 for centimetres [default: 1]
    #[arg(long, value_name = "N", alias = "units-per-meter")]
    units_per_metre: Option<f64>,
}

impl SettingsArgs {
    /// Flags win over a manifest.
    pub fn apply(&self, settings: &mut Settings) {
        settings.voxel_metres = self.voxel.or(settings.voxel_metres);
        settings.cast = self.cast.unwrap_or(settings.cast);
        settings.units_per_metre = self.units_per_metre.unwrap_or(settings.units_per_metre);
    }
}
