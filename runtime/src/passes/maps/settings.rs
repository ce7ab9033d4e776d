//! How the maps are used.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// How the brightest sun is shaded. The others always march the field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The field alone. Lamps may still have maps.
    Field,
    /// The map alone, within its square.
    Map,
    /// The field for the still world, and a map for moving casters.
    #[default]
    Both,
}

/// Shadow map settings. Any field may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MapSettings {
    /// How the brightest sun is shaded.
    pub method: Method,
    /// The centre of the sphere that the map covers. By default it is ahead of the camera.
    pub focus: Option<DVec3>,
    /// The radius of that sphere.
    pub radius_metres: f32,
    /// How much further than the sphere, toward the sun, a caster may be. The sun's `ray_metres` limits it too.
    pub reach_metres: f32,
    /// A tighter sphere for moving casters: its centre, and its radius in metres.
    pub dynamic_focus: Option<(DVec3, f32)>,
    /// Texels along a side of the sun's maps.
    pub size: u32,
    /// Texels along a side of each of a lamp's six.
    pub lamp_size: u32,
    /// Compares for each pixel: 4, 8 or 12.
    pub taps: u32,
    /// Shadows fade between these distances from their caster.
    pub fade_metres: Option<[f32; 2]>,
    /// With that fade, keeps a second surface, so that a tall far caster does not hide a near one.
    pub peel: bool,
    /// Shadows fade as the sun sinks below this elevation.
    pub low_sun_degrees: Option<f32>,
    /// Glass colours the sun.
    pub coloured_glass: bool,
    /// Change it to redraw the static layers, as after writing to a still caster's buffers.
    pub revision: u64,
}

impl Default for MapSettings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            focus: None,
            radius_metres: 30.0,
            reach_metres: 150.0,
            dynamic_focus: None,
            size: 2048,
            lamp_size: 512,
            taps: 8,
            fade_metres: None,
            peel: true,
            low_sun_degrees: None,
            coloured_glass: false,
            revision: 0,
        }
    }
}
