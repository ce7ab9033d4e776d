//! The GPU passes, at 1920×1080 unless a figure says otherwise.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DQuat, DVec3};
use shadowbake::format::Field;
use shadowbake::{Bake, Model, Settings};
use shadowbake_fixtures::{Random, shapes};
use shadowbake_headless::{self as headless, Buffers, Geometry, Target, Walk};
use shadowbake_runtime::{Contact, Frame, Lamp, Pack, Proxy, Quality, Sky, Style, Sun};
use shadowbake_tests::{Rig, bake, sun};

use crate::air;
use crate::measure::{Outcome, SIZE_4K, SIZE_1080P, time_frame, timed_rig, total};
use crate::methods::{self, Scene};

fn draw(rig: &Rig, geometry: &Geometry, eye: DVec3, target: DVec3, size: [u32; 2]) -> Buffers {
    geometry.draw(&rig.gpu, headless::look_at(eye, target, 60.0, size, 0.05), Target::new(size))
}

/// The views that are listed for a level, or else two from around it.
fn views_of(level: &Path, pack: &Pack, listed: &str) -> Vec<Viewpoint> {
    let name = level.file_stem().and_then(|stem| stem.to_str());
    let lines = listed.lines().filter(|line| line.split(' ').next() == name);
    let mut views: Vec<_> = lines.filter_map(Viewpoint::parse).collect();
    if views.is_empty() {
        let target = pack.entries()[0].bounds.centre();
        for radians in [1.0, 4.0] {
            let eye = target + DQuat::from_rotation_y(radians) * DVec3::new(20.0, 4.0, 0.0);
            views.push(Viewpoint { eye, target, toward_sun: DVec3::new(0.5, 0.7, 0.4) });
        }
    }
    views
}

/// A level that is ready to draw and to shade.
struct Level {
    rig: Rig,
    model: Model,
    geometry: Geometry,
    field: Field,
    random: Random,
}

/// A camera, and the direction to its sun.
#[derive(Clone, Copy)]
struct Viewpoint {
    eye: DVec3,
    target: DVec3,
    toward_sun: DVec3,
}

impl Viewpoint {
    /// Reads `LEVEL --eye=X,Y,Z --target=X,Y,Z --sun=X,Y,Z`.
    fn parse(line: &str) -> Option<Self> {
        let numbers: Vec<f64> = line.split([' ', ',', '=']).filter_map(|word| word.parse().ok()).collect();
        let (&[eye, target, toward_sun], []) = numbers.as_chunks::<3>() else { return None };
        Some(Self { eye: eye.into(), target: target.into(), toward_sun: toward_sun.into() })
    }

    fn sun(self) -> Sun {
        sun(self.toward_sun.as_vec3(), 3.0)
    }
}

impl Level {
    fn draw(&self, view: Viewpoint, size: [u32; 2]) -> Buffers {
        draw(&self.rig, &self.geometry, view.eye, view.target, size)
    }

    /// The milliseconds of a frame while the camera walks and turns into a view, and of the first after a cut.
    fn time(&mut self, view: Viewpoint, size: [u32; 2], frame: Frame) -> [f64; 2] {
        let buffers = self.draw(view, size);
        let after_cut = time_frame(&mut self.rig, &buffers, frame);
        let walk = Walk {
            geometry: &self.geometry,
            camera: buffers.camera,
            target: Target::new(size),
            with_normals: true,
            frame,
            units_per_metre: 1.0,
        };
        let walking = walk.time(&self.rig.gpu, &mut self.rig.shadows, &mut self.rig.mask).expect("a sound view");
        [total(&walking), after_cut]
    }

    /// Bodies that stand in view, 3 to 23 m ahead.
    fn bodies(&mut self, view: Viewpoint, count: usize) -> Vec<Proxy> {
        let ahead = (view.target - view.eye).with_y(0.0).normalize_or_zero();
        let mut body = || {
            let distance = f64::from(self.random.between(3.0, 23.0));
            let aside = ahead.cross(DVec3::Y) * f64::from(self.random.between(-0.9, 0.9));
            let head = view.eye + (ahead + aside) * distance;
            Proxy::capsule(head - DVec3::Y * 0.3, head - DVec3::Y * 1.4, 0.25)
        };
        (0..count).map(|_| body()).collect()
    }

    /// Lamps that hang in open air, within 20 m of the eye each way.
    fn lamps(&mut self, view: Viewpoint, count: usize) -> Vec<Lamp> {
        let places = (0..100_000).map(|_| view.eye + self.random.point(20.0).as_dvec3() * DVec3::new(1.0, 0.08, 1.0));
        let open = places.filter(|&place| self.field.distance(place).is_ok_and(|distance| distance > 0.4));
        open.take(count).map(|place| Lamp { radius: 0.1, ..Lamp::point(place, 10.0) }).collect()
    }
}

/// Each figure's name and value.
type Figures = Vec<(&'static str, f64)>;

/// Prints the means of each level's views, and then of all views.
fn measure_views(paths: &[PathBuf], listed: &str, measure: impl Fn(&mut Level, Viewpoint) -> Figures) -> Outcome {
    let mut rows = Vec::new();
    for path in paths {
        let pack = Pack::from_bytes(Bake::new(path)?.to_bytes()?)?;
        let model = Model::read_visible(path, &Settings::default())?;
        let mut rig = timed_rig();
        rig.place(pack.clone());
        let geometry = Geometry::new(&rig.gpu, &model, DAffine3::IDENTITY);
        let field = Field::new(&pack, pack.find(None, glam::DMat3::IDENTITY)?);
        let mut level = Level { rig, model, geometry, field, random: Random(1) };
        let first = rows.len();
        let views = views_of(path, &pack, listed);
        if rows.is_empty() {
            // A driver's first times after it has compiled the passes are up to twice too high.
            measure(&mut level, views[0]);
            level.random = Random(1);
        }
        for view in views {
            rows.push(measure(&mut level, view));
        }
        let name = path.file_name().unwrap_or_default().display();
        report(&format!("{name} on {}", level.rig.gpu.adapter), &rows[first..]);
    }
    report("all views", &rows);
    Ok(())
}

fn report(name: &str, rows: &[Figures]) {
    let mean = |at: usize| rows.iter().map(|row| row[at].1).sum::<f64>() / rows.len() as f64;
    let figures = rows[0].iter().enumerate().map(|(at, (figure, _))| format!("{figure} {:.3}", mean(at)));
    println!("{name}: {}", figures.collect::<Vec<_>>().join(", "));
}

/// The sun pass at each quality and size.
pub fn suns(paths: &[PathBuf], listed: &str) -> Outcome {
    measure_views(paths, listed, |level, view| {
        let high = view.sun();
        let fast = Sun { style: Style { quality: Quality::Fast, ..high.style }, ..high };
        let cases = [
            ("ms at 4K", high, SIZE_4K),
            ("fast at 4K", fast, SIZE_4K),
            ("at 1080p", high, SIZE_1080P),
            ("fast at 1080p", fast, SIZE_1080P),
        ];
        let timed = cases.map(|(name, sun, size)| {
            with_cut(name, level.time(view, size, Frame { suns: &[sun], ..Frame::default() }))
        });
        timed.concat()
    })
}

fn with_cut(name: &'static str, [walking, after_cut]: [f64; 2]) -> Figures {
    vec![(name, walking), ("after a cut", after_cut)]
}

/// What contact shadows and proxies add to the sun pass, and the lamps' pass.
pub fn extras(paths: &[PathBuf], listed: &str) -> Outcome {
    measure_views(paths, listed, |level, view| {
        let buffers = level.draw(view, SIZE_1080P);
        let proxies = &level.bodies(view, 256);
        let lamps = &level.lamps(view, 16);
        let many_lamps = &level.lamps(view, 64);
        let plain = Frame { suns: &[view.sun()], ..Frame::default() };
        let mut time = |frame| time_frame(&mut level.rig, &buffers, frame);
        let sun = time(plain);
        let added = vec![
            ("ms more for contact", time(Frame { contact: Some(Contact::default()), ..plain }) - sun),
            ("for 256 proxies", time(Frame { proxies, ..plain }) - sun),
        ];
        let few = level.time(view, SIZE_1080P, Frame { lamps, ..Frame::default() });
        let many = level.time(view, SIZE_1080P, Frame { lamps: many_lamps, ..Frame::default() });
        [added, with_cut("ms for 16 lamps", few), with_cut("for 64", many)].concat()
    })
}

/// Sky visibility, a fog grid and distance queries.
pub fn air(paths: &[PathBuf], listed: &str) -> Outcome {
    measure_views(paths, listed, |level, view| {
        let buffers = level.draw(view, SIZE_1080P);
        let skies = [Sky::default(), Sky { reach_metres: 2.0, ..Sky::default() }];
        let [sky, short] = skies.map(|sky| {
            level.rig.shadows.set_sky(Some(sky));
            time_frame(&mut level.rig, &buffers, Frame::default())
        });
        level.rig.gpu.settle(&mut level.rig.shadows, &Frame { eye: view.eye, suns: &[view.sun()], ..Frame::default() });
        let [fog, queries] = air::time(&level.rig, buffers.camera);
        vec![("ms for the sky", sky), ("within 2 m", short), ("a fog grid", fog), ("a million queries", queries)]
    })
}

/// The field against a map.
pub fn methods(paths: &[PathBuf], listed: &str) -> Outcome {
    measure_views(paths, listed, |level, view| {
        let buffers = &level.draw(view, SIZE_1080P);
        let field_time = time_frame(&mut level.rig, buffers, Frame { suns: &[view.sun()], ..Frame::default() });
        let scene = Scene { model: &level.model, geometry: &level.geometry, buffers, toward_sun: view.toward_sun };
        let comparison = methods::compare(&mut level.rig, &scene);
        vec![
            ("field % wrong", comparison.field_wrong_percent),
            ("ms", field_time),
            ("map % wrong", comparison.map_wrong_percent),
            ("ms", comparison.map_milliseconds),
        ]
    })
}

/// A street-level view of a city of 256 buildings, and of one of 10,000.
pub fn crowds() -> Outcome {
    let mut building = shapes::cuboid([-6.0, 0.0, -5.0], [6.0, 13.0, 5.0]);
    for ledge in [3.0, 6.0, 9.0, 12.0] {
        building.extend(shapes::cuboid([-6.5, ledge, -5.5], [6.5, ledge + 0.3, 5.5]));
    }
    for lots in [16, 100] {
        let mut rig = timed_rig();
        let mut drawn = shapes::plate([0.0; 3], 22.0 * lots as f32);
        rig.cast(&drawn);
        let pack = rig.shadows.load(bake(&building, None))?;
        for z in -lots / 2..lots / 2 {
            for x in -lots / 2..lots / 2 {
                let turn = DQuat::from_rotation_y(f64::from(x * 7 + z * 3));
                let transform = DAffine3::from_rotation_translation(turn, DVec3::new(x.into(), 0.0, z.into()) * 22.0);
                rig.shadows.place(pack, None, transform)?;
                drawn.extend(shapes::moved(&building, transform.as_affine3a()));
            }
        }
        let geometry = Geometry::new(&rig.gpu, &Model::from_triangles(drawn), DAffine3::IDENTITY);
        let buffers = draw(&rig, &geometry, DVec3::new(11.0, 1.7, 11.0), DVec3::new(30.0, 1.0, 14.0), SIZE_1080P);
        let frame = Frame { suns: &[sun([-0.5, 0.6, 0.4], 3.0)], ..Frame::default() };
        let milliseconds = time_frame(&mut rig, &buffers, frame);
        println!("crowds: {} buildings, sun {milliseconds:.3} ms", lots * lots);
    }
    Ok(())
}
