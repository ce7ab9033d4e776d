//! The field against a map: wrong pixels by ray casting, and GPU time.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use shadowbake::Model;
use shadowbake_fixtures::{Random, Triangle, shapes, truth};
use shadowbake_headless::{self as headless, Buffers, Geometry};
use shadowbake_runtime::{Frame, Options};
use shadowbake_tests::{Rig, reds, sun};

use crate::shading::SIZE;

/// Rays are cast by brute force, so only this many pixels of a view are judged.
const JUDGED_PIXELS: usize = 3000;

pub struct Scene<'a> {
    pub model: &'a Model,
    pub geometry: &'a Geometry,
    pub buffers: &'a Buffers,
    pub toward_sun: DVec3,
}

/// The field's wrong share in percent, the map's, and the milliseconds to sample a map that is already drawn.
pub fn compare(field: &mut Rig, Scene { model, geometry, buffers, toward_sun }: Scene) -> [f64; 3] {
    let placed = |one: &shadowbake::Instance| {
        shapes::moved(model.meshes()[one.mesh].triangles(), DAffine3::as_affine3a(&one.transform))
    };
    let triangles: Vec<Triangle> = model.instances().iter().flat_map(placed).collect();
    let (camera, toward, mut random) = (buffers.camera, toward_sun.normalize(), Random(1));
    let pixels: Vec<_> = (0..JUDGED_PIXELS).map(|_| SIZE.map(|side| random.between(0.0, side as f32) as u32)).collect();
    let judge = |&[x, y]: &[u32; 2]| {
        let [u, v] = [(x, SIZE[0]), (y, SIZE[1])].map(|(at, side)| (2.0 * f64::from(at) + 1.0) / f64::from(side) - 1.0);
        let near = camera.clip_from_eye.as_dmat4().inverse().project_point3(DVec3::new(u, -v, 1.0));
        let (length, normal) =
            truth::cast(&triangles, camera.eye + near, near.normalize()).filter(|hit| hit.1.dot(toward) > 0.1)?;
        let blocker = truth::cast(&triangles, camera.eye + near + near.normalize() * length + normal * 0.002, toward);
        Some(((x + SIZE[0] * y) as usize, blocker.is_none()))
    };
    let truths: Vec<_> = pixels.par_iter().filter_map(judge).collect();

    let mut map = Rig::on(field.gpu.clone(), Options { timing: true, ..Options::default() });
    let prepare = |rig: &mut Rig, degrees: f32, mapped: bool| {
        rig.gpu.settle(
            &mut rig.shadows,
            &Frame { eye: camera.eye, suns: &[sun(toward.as_vec3(), degrees)], ..Frame::default() },
        );
        mapped.then(|| {
            rig.gpu.run(|encoder| {
                geometry.draw_maps(&mut rig.shadows, encoder, camera, headless::map_over(model.bounds(), 1.0))
            })
        });
    };
    let [field_wrong, map_wrong] = [(field, false), (&mut map, true)].map(|(rig, mapped)| {
        prepare(rig, 0.0, mapped);
        let shaded = rig.gpu.shade(&mut rig.shadows, &buffers.view(true), &mut rig.mask);
        let picture = reds(
            &shaded
                .and_then(|()| rig.gpu.picture(&rig.shadows, &rig.mask, buffers, headless::Show::Sun))
                .expect("a live device"),
        );
        100.0 * truths.iter().filter(|&&(at, lit)| (picture[at] > 0.5) != lit).count() as f64
            / truths.len().max(1) as f64
    });
    prepare(&mut map, 3.0, true);
    [field_wrong, map_wrong, crate::shading::time_as_it_is(&mut map, buffers)]
}
