//! The GPU passes, at 1920×1080.

use std::path::{Path, PathBuf};

use glam::{DAffine3, DQuat, DVec3};
use shadowbake::format::Field;
use shadowbake::stage::{self, Buffers, Geometry, Target};
use shadowbake::{Bake, Model, Settings};
use shadowbake_fixtures::{Random, shapes};
use shadowbake_runtime::{Contact, Frame, Lamp, Options, Pack, Proxy, Quality, Style, Sun};
use shadowbake_tests::{Rig, bake, sun};

use crate::Outcome;
use crate::methods::{self, Scene};

pub const SIZE: [u32; 2] = [1920, 1080];

fn rig() -> Rig {
    Rig::new(Options { timing: true, upload_bytes_per_frame: 64 << 20, ..Options::default() })
}

fn draw(rig: &Rig, geometry: &Geometry, eye: DVec3, target: DVec3) -> Buffers {
    geometry.draw(&rig.stage, stage::look_at(eye, target, 60.0, SIZE, 0.05), Target::new(SIZE))
}

/// The milliseconds of all of a frame's passes.
fn time(rig: &mut Rig, buffers: &Buffers, frame: Frame) -> f64 {
    rig.stage.settle(&mut rig.shadows, &Frame { eye: buffers.camera.eye, ..frame });
    time_as_it_is(rig, buffers)
}

pub fn time_as_it_is(rig: &mut Rig, buffers: &Buffers) -> f64 {
    let Rig { stage, shadows, mask, .. } = rig;
    let times = stage.time(|encoder| {
        shadows.record(encoder, &buffers.view(true), mask).map_or(Vec::new(), |()| mask.pass_times().to_vec())
    });
    times.iter().map(|(_, milliseconds)| milliseconds).sum()
}

/// Each view's eye, target and sun.
fn views_of(level: &Path, pack: &Pack, listed: &str) -> Vec<[DVec3; 3]> {
    let lines =
        listed.lines().filter(|line| line.split(' ').next() == level.file_stem().and_then(|stem| stem.to_str()));
    let numbers =
        lines.map(|line| line.split([' ', ',', '=']).filter_map(|word| word.parse().ok()).collect::<Vec<f64>>());
    let views: Vec<_> = numbers
        .filter(|numbers| numbers.len() == 9)
        .map(|numbers| [0, 3, 6].map(|at| DVec3::from_slice(&numbers[at..])))
        .collect();
    let bounds = pack.entries()[0].bounds;
    let around = |turn: f64| {
        [
            bounds.centre() + DQuat::from_rotation_y(turn) * DVec3::new(20.0, 4.0, 0.0),
            bounds.centre(),
            DVec3::new(0.5, 0.7, 0.4),
        ]
    };
    if views.is_empty() { [1.0, 4.0].map(around).into() } else { views }
}

pub fn levels(levels: &[PathBuf], listed: &str) -> Outcome {
    let mut rows = Vec::new();
    for level in levels {
        let (mut rig, pack, mut random) = (rig(), Pack::from_bytes(Bake::new(level)?.to_bytes()?)?, Random(1));
        rig.place(pack.clone());
        let model = Model::read_visible(level, &Settings::default())?;
        let geometry = Geometry::new(&rig.stage, &model, DAffine3::IDENTITY);
        let (mut field, first) = (Field::new(&pack, pack.find(None, glam::DMat3::IDENTITY)?), rows.len());
        for [eye, target, toward] in views_of(level, &pack, listed) {
            let (buffers, sun) = (draw(&rig, &geometry, eye, target), sun(toward.as_vec3(), 3.0));
            let (plain, high) = (
                Frame { suns: &[sun], ..Frame::default() },
                Sun { style: Style { quality: Quality::High, ..sun.style }, ..sun },
            );
            // Bodies stand in view, 3 to 23 m ahead. Lamps hang in open air within 20 m each way.
            let ahead = (target - eye).with_y(0.0).normalize_or_zero();
            let mut body = |_| {
                let distance = f64::from(random.between(3.0, 23.0));
                let head = eye + (ahead + ahead.cross(DVec3::Y) * f64::from(random.between(-0.9, 0.9))) * distance;
                Proxy::capsule(head - DVec3::Y * 0.3, head - DVec3::Y * 1.4, 0.25)
            };
            let proxies = &(0..256).map(&mut body).collect::<Vec<_>>();
            let places = (0..100_000).map(|_| eye + random.point(20.0).as_dvec3() * DVec3::new(1.0, 0.08, 1.0));
            let open = places.filter(|&place| field.distance(place).is_ok_and(|distance| distance > 0.4));
            let lamps =
                &open.take(16).map(|place| Lamp { radius: 0.1, ..Lamp::point(place, 10.0) }).collect::<Vec<_>>();
            let frames = [
                plain,
                Frame { suns: &[high], ..plain },
                Frame { contact: Some(Contact::default()), ..plain },
                Frame { proxies, ..plain },
                Frame { lamps, ..Frame::default() },
            ];
            let times = frames.map(|frame| time(&mut rig, &buffers, frame));
            let scene = Scene { model: &model, geometry: &geometry, buffers: &buffers, toward_sun: toward };
            rows.push([&times[..], &methods::compare(&mut rig, scene)].concat());
        }
        report(
            &format!("{} on {}", level.file_name().unwrap_or_default().display(), rig.stage.adapter),
            &rows[first..],
        );
    }
    report("all views", &rows);
    Ok(())
}

fn report(name: &str, rows: &[Vec<f64>]) {
    let [sun, high, contact, proxies, lamps, field_wrong, map_wrong, map] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64);
    let (contact, proxies) = (contact - sun, proxies - sun);
    println!(
        "shade {name}: sun {sun:.3} ms, high quality {high:.3}, contact +{contact:.3}, 256 proxies +{proxies:.3}, 16 lamps {lamps:.3}"
    );
    println!("  field {field_wrong:.2}% wrong in {sun:.3} ms; map {map_wrong:.2}% wrong in {map:.3} ms");
}

/// A street-level view of a city of 256 buildings, and of one of 10,000.
pub fn crowds() -> Outcome {
    let storey =
        |floor: u8| shapes::cuboid([-6.5, 3.0 * f32::from(floor), -5.5], [6.5, 3.0 * f32::from(floor) + 0.3, 5.5]);
    let building = [shapes::cuboid([-6.0, 0.0, -5.0], [6.0, 13.0, 5.0]), (1..5).flat_map(storey).collect()].concat();
    for lots in [16, 100] {
        let (mut rig, ground) = (rig(), shapes::plate([0.0; 3], 22.0 * lots as f32));
        rig.cast(&ground);
        let (pack, mut all) = (rig.shadows.load(bake(&building, None))?, ground);
        for [x, z] in (0..lots * lots).map(|lot| [lot % lots - lots / 2, lot / lots - lots / 2]) {
            let (turn, place) =
                (DQuat::from_rotation_y(f64::from(x * 7 + z * 3)), DVec3::new(x.into(), 0.0, z.into()) * 22.0);
            rig.shadows.place(pack, None, DAffine3::from_rotation_translation(turn, place))?;
            all.extend(shapes::moved(&building, DAffine3::from_rotation_translation(turn, place).as_affine3a()));
        }
        let geometry = Geometry::new(&rig.stage, &Model::from_triangles(all), DAffine3::IDENTITY);
        let buffers = draw(&rig, &geometry, DVec3::new(11.0, 1.7, 11.0), DVec3::new(30.0, 1.0, 14.0));
        let milliseconds = time(&mut rig, &buffers, Frame { suns: &[sun([-0.5, 0.6, 0.4], 3.0)], ..Frame::default() });
        println!("crowds: {} buildings, sun {milliseconds:.3} ms", lots * lots);
    }
    Ok(())
}
