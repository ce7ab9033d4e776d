//! Shadow maps, for what a field cannot hold. They join the same mask, before styling.

mod camera;
mod caster;
mod drawing;
mod frame;
mod needs;
mod painter;
mod settings;
mod textures;

pub use self::caster::{Attribute, Caster, Cutout, Skin, Wind};
pub(crate) use self::drawing::Maps;
pub use self::frame::{Layer, MapCounters, MapFrame, OwnDraws};
pub use self::settings::{MapSettings, Method};
pub use self::textures::depth_state;

/// Defines `shadow_wind`, for the host's visible draw.
pub const WIND_WGSL: &str = shadowbake_shaders::maps::WIND;
/// Past this many, lamps that ask for a map get none.
pub const MAX_LAMP_MAPS: usize = shadowbake_shaders::maps::MAX_LAMPS;

#[test]
fn structures_match_the_shaders() {
    use shadowbake_shaders::maps::{Attributes, caster};

    use crate::layout::tests::assert_layouts;

    let variant = shadowbake_shaders::Variant { maps: true, ..Default::default() };
    assert_layouts(
        &shadowbake_shaders::pass(shadowbake_shaders::Pass::WriteMask, variant, None),
        &[textures::GpuMaps::LAYOUT],
    );
    assert_layouts(&caster(Attributes::ALL), &[painter::GpuDraw::LAYOUT]);
}
