//! Chooses the lights that we shade, and describes them to the runtime.

use bevy::ecs::system::SystemParam;
use bevy::light::SunDisk;
use bevy::prelude::*;
use shadowbake_runtime::{DebugView, Lamp, MAX_LAMPS, MAX_SUNS, Sky, Softness, Spot, Style, Sun};

use crate::components::{ShadowProxy, ShadowStyle};
use crate::hook::Hook;
use crate::levels::Level;
use crate::math;
use crate::settings::ShadowbakeSettings;
use crate::stopwatch::Stopwatch;

#[derive(Clone, Copy)]
pub struct ShadedLight<Light> {
    pub entity: Entity,
    pub light: Light,
    /// Whether Bevy's map for it has anything to draw.
    pub needs_map: bool,
}

/// This frame's lights. Those that are not here keep Bevy's own shadows.
#[derive(Resource, Default)]
pub struct ShadedLights {
    /// Where the first camera is.
    pub eye: Vec3,
    pub suns: Vec<ShadedLight<Sun>>,
    pub lamps: Vec<ShadedLight<Lamp>>,
    pub sky: Option<Sky>,
    pub debug_view: Option<DebugView>,
}

impl ShadedLights {
    pub fn is_empty(&self) -> bool {
        self.suns.is_empty() && self.lamps.is_empty() && self.sky.is_none() && self.debug_view.is_none()
    }
}

type Placed = (Entity, &'static GlobalTransform, &'static ViewVisibility, Option<&'static ShadowStyle>);
type IsCaster = Or<(With<Level>, With<ShadowProxy>)>;

#[derive(SystemParam)]
pub struct Lights<'w, 's> {
    suns: Query<'w, 's, (Placed, &'static DirectionalLight, Option<&'static SunDisk>)>,
    points: Query<'w, 's, (Placed, &'static PointLight)>,
    spots: Query<'w, 's, (Placed, &'static SpotLight)>,
}

fn shaded<Light>(entity: Entity, light: Light) -> ShadedLight<Light> {
    ShadedLight { entity, light, needs_map: true }
}

fn style_of(style: Option<&ShadowStyle>) -> Style {
    style.copied().unwrap_or_default().into()
}

impl Lights<'_, '_> {
    fn add_suns(&self, suns: &mut Vec<ShadedLight<Sun>>) {
        for ((entity, transform, visibility, style), light, disk) in &self.suns {
            if light.shadow_maps_enabled && visibility.get() {
                let softness = Softness::Degrees(disk.unwrap_or_default().angular_size.to_degrees());
                let style = Style { softness, ..style_of(style) };
                let toward = math::vector(*transform.back());
                suns.push(shaded(entity, Sun { style, brightness: light.illuminance, ..Sun::toward(toward) }));
            }
        }
    }

    fn add_lamps(&self, lamps: &mut Vec<ShadedLight<Lamp>>) {
        for ((entity, transform, visibility, style), light) in &self.points {
            if light.shadow_maps_enabled && visibility.get() {
                let point = Lamp::point(math::position(transform.translation()), light.range);
                lamps.push(shaded(entity, Lamp { radius: light.radius, style: style_of(style), ..point }));
            }
        }
        for ((entity, transform, visibility, style), light) in &self.spots {
            if light.shadow_maps_enabled && visibility.get() {
                let point = Lamp::point(math::position(transform.translation()), light.range);
                let spot =
                    Some(Spot { direction: math::vector(*transform.forward()), half_angle_radians: light.outer_angle });
                lamps.push(shaded(entity, Lamp { radius: light.radius, spot, style: style_of(style), ..point }));
            }
        }
    }
}

pub fn choose(
    lights: Lights,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    casters: Query<(), IsCaster>,
    settings: Res<ShadowbakeSettings>,
    hook: Res<Hook>,
    mut chosen: ResMut<ShadedLights>,
    stopwatch: Res<Stopwatch>,
) {
    let _lap = stopwatch.lap();
    let ShadedLights { eye, suns, lamps, sky, debug_view } = &mut *chosen;
    suns.clear();
    lamps.clear();
    *sky = None;
    *debug_view = None;
    let active = cameras.iter().filter(|(camera, _)| camera.is_active);
    let Some((_, first)) = active.min_by_key(|(camera, _)| camera.order) else { return };
    *eye = first.translation();
    if !settings.enabled || !hook.is_in_place() || casters.is_empty() {
        return;
    }

    *sky = settings.sky_reach_metres.map(|reach_metres| Sky { reach_metres, ..Sky::default() });
    *debug_view = settings.debug_view.map(Into::into);

    // Streaming favours what lies toward the first sun.
    lights.add_suns(suns);
    suns.sort_by(|a, b| b.light.brightness.total_cmp(&a.light.brightness));
    suns.truncate(MAX_SUNS);

    lights.add_lamps(lamps);
    if lamps.len() > MAX_LAMPS {
        let gap = |lamp: &Lamp| lamp.position.distance(math::position(*eye)) - f64::from(lamp.range);
        lamps.select_nth_unstable_by(MAX_LAMPS, |a, b| gap(&a.light).total_cmp(&gap(&b.light)));
        lamps.truncate(MAX_LAMPS);
    }
}
