//! Draws the manual's 3D pictures: `cargo run -p shadowbake-examples --example pictures docs/pictures`.

mod strip;
mod studio;

use std::path::{Path, PathBuf};

use glam::Vec3;
use shadowbake_fixtures::Triangle;
use shadowbake_fixtures::shapes::{cuboid, plate, pole, sphere};
use shadowbake_headless::GpuContext;
use shadowbake_runtime::{Frame, Proxy, Quality, Sky, Softness, Style, Sun};

use crate::studio::{Outcome, Studio};

const TOWARD_SUN: Vec3 = Vec3::new(-0.8, 0.7, 0.3);

fn main() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder to write to")?);
    std::fs::create_dir_all(&folder)?;
    let gpu = GpuContext::new()?;
    draw_styles(&gpu, &folder)?;
    draw_skies(&gpu, &folder)?;
    draw_figure(&gpu, &folder)
}

fn floor() -> Vec<Triangle> {
    plate([0.0; 3], 30.0)
}

/// A box, a ball, and three posts.
fn props() -> Vec<Triangle> {
    let mut triangles = [floor(), cuboid([-1.1, 0.0, 1.0], [-0.6, 1.0, 1.5])].concat();
    triangles.extend(sphere([1.2, 0.4, 1.3], 0.4, 24));
    for post in 0..3 {
        triangles.extend(pole([-0.6 + 0.5 * post as f32, 0.0, -1.2 + 0.6 * post as f32], 0.06, 1.7));
    }
    triangles
}

fn with_sun_of(degrees: f32) -> Style {
    Style { softness: Softness::Degrees(degrees), ..Style::default() }
}

fn draw_styles(gpu: &GpuContext, folder: &Path) -> Outcome {
    let mut studio = Studio::new(gpu, &props(), &[])?;
    let fast = Style { quality: Quality::Fast, ..with_sun_of(6.0) };
    let strips = [
        ("softness.png", vec![with_sun_of(0.5), with_sun_of(3.0), with_sun_of(15.0)]),
        ("quality.png", vec![with_sun_of(6.0), fast]),
        ("styles.png", vec![Style::PS1, Style::N64_BLOB, Style::COZY, Style::TOON]),
    ];
    for (name, styles) in strips {
        let mut panels = Vec::new();
        for style in styles {
            let suns = &[Sun { style, ..Sun::toward(TOWARD_SUN) }];
            panels.push(studio.picture(Frame { suns, ..Frame::default() })?);
        }
        strip::save(&folder.join(name), &panels)?;
    }
    Ok(())
}

/// The props and a shelter under an overcast sky: with flat ambient light, and at two reaches.
fn draw_skies(gpu: &GpuContext, folder: &Path) -> Outcome {
    let shelter = [cuboid([0.8, 0.0, -1.6], [2.8, 1.2, -1.5]), cuboid([0.8, 1.2, -1.6], [2.8, 1.3, 0.2])].concat();
    let mut studio = Studio::new(gpu, &[props(), shelter].concat(), &[])?;
    let mut panels = Vec::new();
    for sky in [None, Some(Sky { reach_metres: 0.5, ..Sky::default() }), Some(Sky::default())] {
        studio.shadows.set_sky(sky);
        panels.push(studio.picture(Frame::default())?);
    }
    Ok(strip::save(&folder.join("sky.png"), &panels)?)
}

/// It stands at the origin with its arms out, and holds a staff.
fn figure() -> Vec<Triangle> {
    let legs = [-0.14, 0.14].map(|x| pole([x, 0.0, 0.0], 0.08, 0.8)).concat();
    let body = cuboid([-0.22, 0.8, -0.12], [0.22, 1.48, 0.12]);
    let arms = cuboid([-0.7, 1.32, -0.04], [0.7, 1.42, 0.04]);
    let head = sphere([0.0, 1.65, 0.0], 0.12, 12);
    let staff = pole([-0.7, 0.0, 0.0], 0.02, 1.9);
    [legs, body, arms, head, staff].concat()
}

/// A figure that is not baked: with no shadow, with two proxies, and with a map.
fn draw_figure(gpu: &GpuContext, folder: &Path) -> Outcome {
    let mut studio = Studio::new(gpu, &floor(), &figure())?;
    let frame =
        Frame { suns: &[Sun { style: with_sun_of(1.5), ..Sun::toward([-0.55, 0.75, 0.6]) }], ..Frame::default() };
    let proxies = &[Proxy::capsule([0.0, 0.3, 0.0], [0.0, 1.25, 0.0], 0.28), Proxy::sphere([0.0, 1.65, 0.0], 0.13)];
    let panels = [
        studio.picture(frame)?,
        studio.picture(Frame { proxies, ..frame })?,
        studio.picture_with_map(frame, &figure())?,
    ];
    Ok(strip::save(&folder.join("proxies.png"), &panels)?)
}
