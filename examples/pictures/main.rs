//! Draws the manual's 3D pictures: `cargo run -p shadowbake-examples --example pictures docs/pictures`.

mod strip;
mod studio;

use std::path::{Path, PathBuf};

use glam::Vec3;
use shadowbake_fixtures::Triangle;
use shadowbake_fixtures::shapes::{cuboid, plate, pole, sphere};
use shadowbake_headless::GpuContext;
use shadowbake_runtime::{Frame, Proxy, Quality, Softness, Style, Sun};

use crate::studio::{Outcome, Studio};

const TOWARD_SUN: Vec3 = Vec3::new(-0.7, 0.75, -0.35);

fn main() -> Outcome {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder to write to")?);
    std::fs::create_dir_all(&folder)?;
    let gpu = GpuContext::new()?;
    draw_styles(&gpu, &folder)?;
    draw_figure(&gpu, &folder)
}

fn floor() -> Vec<Triangle> {
    plate([0.0; 3], 30.0)
}

/// A box, a ball, and a rail on thin posts.
fn props() -> Vec<Triangle> {
    let mut triangles = [floor(), cuboid([-1.1, 0.0, 0.5], [-0.4, 1.1, 1.1])].concat();
    triangles.extend(sphere([1.0, 0.4, 1.2], 0.4, 24));
    for post in 0..5 {
        triangles.extend(pole([-0.6 + 0.3 * post as f32, 0.0, -1.0], 0.04, 1.8));
    }
    triangles.extend(cuboid([-0.7, 1.8, -1.05], [0.7, 1.9, -0.95]));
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

/// It stands at the origin with its arms out, and holds a staff.
fn figure() -> Vec<Triangle> {
    let legs = [-0.14, 0.14].map(|z| pole([0.0, 0.0, z], 0.08, 0.8)).concat();
    let body = cuboid([-0.12, 0.8, -0.22], [0.12, 1.48, 0.22]);
    let arms = cuboid([-0.04, 1.32, -0.7], [0.04, 1.42, 0.7]);
    let head = sphere([0.0, 1.65, 0.0], 0.12, 12);
    let staff = pole([0.0, 0.0, 0.7], 0.02, 1.9);
    [legs, body, arms, head, staff].concat()
}

/// A figure that is not baked: with no shadow, with two proxies, and with a map.
fn draw_figure(gpu: &GpuContext, folder: &Path) -> Outcome {
    let mut studio = Studio::new(gpu, &floor(), &figure())?;
    let frame = Frame { suns: &[Sun { style: with_sun_of(1.5), ..Sun::toward(TOWARD_SUN) }], ..Frame::default() };
    let proxies = &[Proxy::capsule([0.0, 0.2, 0.0], [0.0, 1.35, 0.0], 0.28), Proxy::sphere([0.0, 1.65, 0.0], 0.13)];
    let panels = [
        studio.picture(frame)?,
        studio.picture(Frame { proxies, ..frame })?,
        studio.picture_with_map(frame, &figure())?,
    ];
    Ok(strip::save(&folder.join("proxies.png"), &panels)?)
}
