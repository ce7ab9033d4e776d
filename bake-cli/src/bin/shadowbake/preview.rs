//! `shadowbake preview`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use shadowbake::format::Pack;
use shadowbake::glam::{DAffine3, DVec3};
use shadowbake::{Bake, Error, Model, plumbing};
use shadowbake_headless::{self as headless, Geometry, GpuContext, Show, Target};
use shadowbake_runtime::maps::Method;
use shadowbake_runtime::{Contact, Frame, Lamp, Mask, Options, Quality, Shadows, Softness, Style, Sun};

use crate::args::{SettingsArgs, tuple};

const NEAR_METRES: f64 = 0.05;
/// WebGPU's default limit on a texture's side.
const MAX_SIDE: u32 = 8192;

#[derive(Args)]
pub struct PreviewArgs {
    /// A .glb or .gltf
    level: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "PNG", required_unless_present = "time")]
    output: Option<PathBuf>,
    /// The level's pack [default: bake it in memory]
    #[arg(long)]
    pack: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsArgs,
    /// Where the camera is [default: where it sees the whole level]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = tuple::<3>)]
    eye: Option<[f64; 3]>,
    /// What it looks at, with +Y up [default: the middle of the level]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = tuple::<3>)]
    target: Option<[f64; 3]>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", default_value_t = 60.0, value_parser = within(0.01, 179.0))]
    fov: f32,
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// The direction to the sun
    #[arg(long, value_name = "X,Y,Z", default_value = "-0.45,0.7,0.55", allow_hyphen_values = true, value_parser = direction)]
    sun: DVec3,
    /// The sun's angular diameter; 0 is razor hard [default: the style's]
    #[arg(long, value_name = "DEGREES", value_parser = within(0.0, 90.0))]
    sun_size: Option<f32>,
    /// A point light; may be repeated
    #[arg(long, value_name = "X,Y,Z,RANGE,RADIUS", allow_hyphen_values = true, value_parser = tuple::<5>)]
    lamp: Vec<[f64; 5]>,
    /// Add contact shadows
    #[arg(long)]
    contact: bool,
    #[arg(long, default_value = "plain", value_parser = named(&Style::PRESETS))]
    style: Style,
    /// `fast` is cheaper, and its penumbrae lie outside the true edge
    #[arg(long, default_value = "high", value_parser = named(&[("fast", Quality::Fast), ("high", Quality::High)]))]
    quality: Quality,
    /// `map` shades the sun by a shadow map, with no field
    #[arg(long, default_value = "field", value_parser = named(&[("field", Method::Field), ("map", Method::Map)]))]
    method: Method,
    /// The GPU memory budget, in millions of bytes [default: the runtime's]
    #[arg(long, value_name = "MB", value_parser = within(0.0, 1e6))]
    vram_mb: Option<f32>,
    /// Give the runtime the depth buffer alone
    #[arg(long)]
    no_normals: bool,
    #[arg(long, value_enum, default_value_t)]
    show: Show,
    /// Print each pass's GPU milliseconds, and the counters, as JSON
    #[arg(long)]
    time: bool,
}

fn named<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let find =
        |name: String| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or("no such name");
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(find)
}

fn within(low: f32, high: f32) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| {
        text.parse()
            .ok()
            .filter(|number| (low..=high).contains(number))
            .ok_or(format!("give a number from {low} to {high}"))
    }
}

fn direction(text: &str) -> Result<DVec3, String> {
    DVec3::from(tuple(text)?).try_normalize().ok_or("a direction cannot be zero".into())
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or(format!("give a size such as 1280x720, up to {MAX_SIDE} each way"))
}

pub fn run(args: &PreviewArgs) -> Result<(), Error> {
    let mut bake = Bake::default();
    let mut asset = shadowbake::Asset::new(&args.level);
    args.settings.apply(&mut asset.settings);
    let (model, units, name) =
        (Model::read_visible(&args.level, &asset.settings)?, asset.settings.units_per_metre, asset.name.clone());
    bake.assets.push(asset);

    let gpu = GpuContext::new()?;
    let mut options = Options { units_per_metre: units as f32, timing: args.time, ..Options::default() };
    if let Some(megabytes) = args.vram_mb {
        options.vram_bytes = (f64::from(megabytes) * 1e6) as u64;
    }
    let mut shadows = Shadows::new(&gpu.device, &gpu.queue, options);
    if args.method == Method::Field {
        place_pack(args, &bake, &name, &mut shadows)?;
    }

    let (centre, radius) = busiest_sphere(&model);
    let target = args.target.map_or(centre, DVec3::from);
    let distance = 0.9 * radius / f64::from(args.fov / 2.0).to_radians().sin();
    let eye = args.eye.map_or(target + DVec3::new(0.6, 0.55, 0.7).normalize() * distance, DVec3::from);
    let camera = headless::look_at(eye, target, args.fov, args.size, (NEAR_METRES * units).min(radius / 10.0) as f32);
    let geometry = Geometry::new(&gpu, &model, DAffine3::IDENTITY);
    let buffers = geometry.draw(&gpu, camera, Target::new(args.size));

    let style = Style {
        softness: args.sun_size.map_or(args.style.softness, Softness::Degrees),
        quality: args.quality,
        ..args.style
    };
    let lamp = |&[x, y, z, range, radius]: &[f64; 5]| Lamp {
        radius: radius as f32,
        style,
        ..Lamp::point([x, y, z], range as f32)
    };
    let (suns, lamps) =
        (&[Sun { style, ..Sun::toward(args.sun.as_vec3()) }], &args.lamp.iter().map(lamp).collect::<Vec<_>>());
    if args.show == Show::Lamp && lamps.is_empty() {
        return Err(Error::new(&args.level, "--show=lamp has no lamp to show", "add --lamp=X,Y,Z,RANGE,RADIUS"));
    }
    gpu.settle(
        &mut shadows,
        &Frame { eye, suns, lamps, contact: args.contact.then(Contact::default), ..Frame::default() },
    );
    for event in shadows.events() {
        match event {
            shadowbake_runtime::Event::Unreadable(error) => return Err(error.into()),
            event => eprintln!("warning: {event}"),
        }
    }

    if args.method == Method::Map {
        gpu.run(|encoder| geometry.draw_maps(&mut shadows, encoder, camera, headless::map_over(model.bounds(), units)));
    }
    let (view, mut mask) = (buffers.view(!args.no_normals), Mask::default());
    gpu.shade(&mut shadows, &view, &mut mask)?;
    if let Some(output) = &args.output {
        bake.protect_inputs(output)?;
        plumbing::protect_inputs(output, &Vec::from_iter(args.pack.iter().chain([&args.level]).cloned()))?;
        plumbing::write_png(output, args.size, &gpu.picture(&shadows, &mask, &buffers, args.show)?)?;
    }
    if args.time {
        let times = gpu.time(|encoder| {
            shadows.record(encoder, &view, &mut mask).map_or(Vec::new(), |()| mask.pass_times().to_vec())
        });
        if times.is_empty() {
            return Err(Error::new(&gpu.adapter, "has no timestamp queries", "leave out --time"));
        }
        let passes: serde_json::Map<_, _> =
            times.into_iter().map(|(name, milliseconds)| (name.into(), milliseconds.into())).collect();
        crate::print(format!(
            "{}\n",
            json!({
                "adapter": gpu.adapter,
                "milliseconds": passes,
                "rays_out_of_steps": mask.rays_out_of_steps(),
                "counters": shadows.counters(),
            })
        ))?;
    }
    Ok(())
}

fn place_pack(args: &PreviewArgs, bake: &Bake, name: &str, shadows: &mut Shadows) -> Result<(), Error> {
    let pack = match &args.pack {
        Some(path) => Pack::open(path)?,
        None => Pack::from_bytes(bake.to_bytes()?)?,
    };
    // In a pack of several, the level's own asset; it may have been baked from a folder.
    let mut assets = pack.entries().iter().map(|entry| entry.key.asset());
    let asset = assets
        .clone()
        .find(|&asset| asset == name)
        .or_else(|| assets.find(|asset| asset.rsplit('/').next() == Some(name)));
    let placed = shadows.load(pack.clone()).and_then(|id| shadows.place(id, asset, DAffine3::IDENTITY));
    placed.map(drop).map_err(|cause| Error::new(&args.level, cause, "check --pack"))
}

/// A sphere around most of the corners, so that a huge ground plane does not shrink the town on it to a dot.
fn busiest_sphere(model: &Model) -> (DVec3, f64) {
    let corners = |mesh: usize| model.meshes()[mesh].triangles().as_flattened();
    let step = model.instances().iter().map(|instance| corners(instance.mesh).len()).sum::<usize>() / 100_000 * 3 + 1;
    let sampled = model.instances().iter().flat_map(|instance| {
        corners(instance.mesh).iter().step_by(step).map(|corner| instance.transform.transform_point3(corner.as_dvec3()))
    });
    let mut points: Vec<DVec3> = sampled.collect();
    let (outliers, last) = (points.len() / 200, points.len() - 1);
    let mut ranked = |rank: usize| {
        DVec3::from(
            [0, 1, 2].map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        )
    };
    let (low, high) = (ranked(outliers), ranked(last - outliers));
    (low.midpoint(high), (low.distance(high) / 2.0).max(1e-6))
}
