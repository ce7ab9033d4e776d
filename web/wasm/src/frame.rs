//! A frame, as it comes from JavaScript.

use serde::Deserialize;
use shadowbake_runtime::glam::{DVec3, Quat, Vec3};
use shadowbake_runtime::{Contact, DebugView, Frame, Lamp, Proxy, Shadows, Sky, Sun};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FrameJson {
    eye: DVec3,
    suns: Vec<Sun>,
    lamps: Vec<Lamp>,
    proxies: Vec<ProxyJson>,
    contact: Option<Contact>,
    sky: Option<Sky>,
    debug_view: Option<DebugView>,
    prefetch: Vec<DVec3>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum ProxyJson {
    Sphere { centre: DVec3, radius: f32 },
    Capsule { from: DVec3, to: DVec3, radius: f32 },
    Cuboid { centre: DVec3, rotation: Quat, half_sides: Vec3 },
}

impl ProxyJson {
    fn proxy(self) -> Proxy {
        match self {
            Self::Sphere { centre, radius } => Proxy::sphere(centre, radius),
            Self::Capsule { from, to, radius } => Proxy::capsule(from, to, radius),
            Self::Cuboid { centre, rotation, half_sides } => Proxy::cuboid(centre, rotation, half_sides),
        }
    }
}

impl FrameJson {
    pub fn update(self, shadows: &mut Shadows) {
        let proxies: Vec<Proxy> = self.proxies.into_iter().map(ProxyJson::proxy).collect();
        let Self { eye, suns, lamps, contact, sky, debug_view, prefetch, .. } = self;
        shadows.prefetch(&prefetch);
        shadows.set_sky(sky);
        shadows.set_debug_view(debug_view);
        shadows.update(&Frame { eye, suns: &suns, lamps: &lamps, proxies: &proxies, contact });
    }
}
