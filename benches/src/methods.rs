//! The field against a map: wrong pixels by ray casting, and GPU time.

use glam::DVec3;
use rayon::prelude::*;
use shadowbake::Model;
use shadowbake_fixtures::{Random, Triangle, shapes, truth};
use shadowbake_headless::{self as headless, Buffers, Geometry};
use shadowbake_runtime::{Camera, Frame, Options};
use shadowbake_tests::{Rig, pixel_in_clip_space, reds, sun};

use crate::measure::{SIZE_1080P, time_passes};

/// Rays are cast by brute force, so only this many pixels of a view are judged.
const JUDGED_PIXELS: usize = 3000;

pub struct Scene<'a> {
    pub model: &'a Model,
    pub geometry: &'a Geometry,
    pub buffers: &'a Buffers,
    pub toward_sun: DVec3,
}

pub struct Comparison {
    pub field_wrong_percent: f64,
    pub map_wrong_percent: f64,
    /// To sample a map that is already drawn.
    pub map_milliseconds: f64,
}

/// What ray casting says of a pixel that faces the sun.
struct Truth {
    pixel: usize,
    is_lit: bool,
}

/// `field` has the level's pack placed.
pub fn compare(field: &mut Rig, scene: &Scene) -> Comparison {
    let truths = scene.truths();
    scene.update(field, 0.0);
    let field_wrong_percent = wrong_percent(field, scene.buffers, &truths);

    let mut map = Rig::on(field.gpu.clone(), Options { timing: true, ..Options::default() });
    scene.update_and_draw_map(&mut map, 0.0);
    let map_wrong_percent = wrong_percent(&mut map, scene.buffers, &truths);
    scene.update_and_draw_map(&mut map, 3.0);
    Comparison { field_wrong_percent, map_wrong_percent, map_milliseconds: time_passes(&mut map, scene.buffers) }
}

impl Scene<'_> {
    fn update(&self, rig: &mut Rig, sun_degrees: f32) {
        let suns = &[sun(self.toward_sun.normalize().as_vec3(), sun_degrees)];
        rig.gpu.settle(&mut rig.shadows, &Frame { eye: self.buffers.camera.eye, suns, ..Frame::default() });
    }

    fn update_and_draw_map(&self, rig: &mut Rig, sun_degrees: f32) {
        self.update(rig, sun_degrees);
        let settings = headless::map_over(self.model.bounds(), 1.0);
        rig.gpu.run(|encoder| self.geometry.draw_maps(&mut rig.shadows, encoder, self.buffers.camera, settings));
    }

    fn truths(&self) -> Vec<Truth> {
        let mut triangles = Vec::new();
        for instance in self.model.instances() {
            let mesh = &self.model.meshes()[instance.mesh];
            triangles.extend(shapes::moved(mesh.triangles(), instance.transform.as_affine3a()));
        }
        let mut random = Random(1);
        let mut any_pixel = || SIZE_1080P.map(|side| random.between(0.0, side as f32) as u32);
        let pixels: Vec<_> = (0..JUDGED_PIXELS).map(|_| any_pixel()).collect();
        let camera = self.buffers.camera;
        let toward_sun = self.toward_sun.normalize();
        pixels.into_par_iter().filter_map(|pixel| cast(&triangles, camera, pixel, toward_sun)).collect()
    }
}

fn cast(triangles: &[Triangle], camera: Camera, [x, y]: [u32; 2], toward_sun: DVec3) -> Option<Truth> {
    let on_near_plane = pixel_in_clip_space([x, y], SIZE_1080P).extend(1.0);
    let near = camera.clip_from_eye.as_dmat4().inverse().project_point3(on_near_plane);
    let (length, normal) = truth::cast(triangles, camera.eye + near, near.normalize())?;
    if normal.dot(toward_sun) <= 0.1 {
        return None;
    }
    let point = camera.eye + near + near.normalize() * length + normal * 0.002;
    let is_lit = truth::cast(triangles, point, toward_sun).is_none();
    Some(Truth { pixel: (x + SIZE_1080P[0] * y) as usize, is_lit })
}

fn wrong_percent(rig: &mut Rig, buffers: &Buffers, truths: &[Truth]) -> f64 {
    rig.gpu.shade(&mut rig.shadows, &buffers.view(true), &mut rig.mask).expect("a sound view");
    let picture =
        reds(&rig.gpu.picture(&mut rig.shadows, &rig.mask, buffers, headless::Show::Sun).expect("a live device"));
    let wrong = truths.iter().filter(|truth| (picture[truth.pixel] > 0.5) != truth.is_lit).count();
    100.0 * wrong as f64 / truths.len().max(1) as f64
}
