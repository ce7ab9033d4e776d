//! `shadowbake preview`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use shadowbake::glam::{DAffine3, DVec3};
use shadowbake::plumbing::{OutputKind, paint_of, write_png};
use shadowbake::{Error, Model};
use shadowbake_headless::{self as headless, Geometry, GpuContext, Show, Target, Walk};
use shadowbake_runtime::maps::Method;
use shadowbake_runtime::{
    Camera, Contact, Event, Frame, Lamp, Mask, Options, Quality, Shadows, Sky, Softness, Style, Sun, View,
};

use crate::numbers::tuple;
use crate::subject::{Subject, SubjectArgs};
use crate::terminal;

const NEAR_METRES: f64 = 0.05;
/// Framing a level looks at about this many of its corners.
const FRAMING_CORNERS: usize = 100_000;
/// One corner in this many, at each end of each axis, may lie outside the picture.
const CORNERS_PER_OUTLIER: usize = 200;
/// WebGPU's default limit on a texture's side.
const MAX_SIDE: u32 = 8192;
const MAX_SUPERSAMPLED_SIDE: u32 = 2560;

#[derive(Args)]
pub struct PreviewArgs {
    #[command(flatten)]
    subject: SubjectArgs,
    /// The picture to write
    #[arg(short, long, value_name = "PNG", required_unless_present = "time")]
    output: Option<PathBuf>,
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
    /// Nothing further than this hides the sky; 0 makes the ambient light flat
    #[arg(long, value_name = "METRES", default_value_t = Sky::default().reach_metres, value_parser = within(0.0, 1e9))]
    sky_reach: f32,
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
    /// Print each pass's GPU milliseconds, for a camera that walks into the view and after a cut, and the counters, as JSON
    #[arg(long)]
    time: bool,
}

fn named<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let find =
        |name: String| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or("no such name");
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(find)
}

fn within(low: f32, high: f32) -> impl Fn(&str) -> Result<f32, String> + Clone {
    move |text| match text.parse() {
        Ok(number) if (low..=high).contains(&number) => Ok(number),
        _ => Err(format!("give a number from {low} to {high}")),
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
    if args.show == Show::Lamp && args.lamp.is_empty() {
        let remedy = "add --lamp=X,Y,Z,RANGE,RADIUS";
        return Err(Error::new(&args.subject.level, "--show=lamp has no lamp to show", remedy));
    }
    let subject = Subject::read(&args.subject, args.show == Show::Shaded)?;
    let inputs = subject.inputs();
    if let Some(output) = &args.output {
        OutputKind::Picture.check(output, &inputs)?;
    }
    let units_per_metre = subject.units_per_metre();

    let gpu = GpuContext::new()?;
    let mut shadows = Shadows::new(&gpu.device, &gpu.queue, options(args, units_per_metre));
    shadows.set_debug_view(args.show.debug_view());
    if args.method == Method::Field {
        shadows.set_sky(sky(args));
        place_pack(&subject, &mut shadows)?;
    }

    let camera = camera(args, &subject);
    let geometry = Geometry::new(&gpu, &subject.model, DAffine3::IDENTITY);
    let supersampling = supersampling(args);
    let target = Target::new(args.size.map(|side| side * supersampling));
    let mut buffers = geometry.draw(&gpu, camera, target);
    if args.show == Show::Shaded {
        geometry.paint(&gpu, &paint_of(&subject.model), &mut buffers);
    }
    let frame = Frame {
        eye: camera.eye,
        suns: &[Sun { style: style(args), ..Sun::toward(args.sun.as_vec3()) }],
        lamps: &lamps(args),
        contact: args.contact.then(Contact::default),
        ..Frame::default()
    };
    gpu.settle(&mut shadows, &frame);
    report_events(&mut shadows)?;
    if args.method == Method::Map {
        let settings = headless::map_over(subject.model.bounds(), units_per_metre);
        gpu.run(|encoder| geometry.draw_maps(&mut shadows, encoder, camera, settings));
    }

    let view = buffers.view(!args.no_normals);
    let mut mask = Mask::default();
    let walk = Walk { geometry: &geometry, camera, target, with_normals: !args.no_normals, frame, units_per_metre };
    // A smoothed picture is a still, and a map is drawn for one camera.
    let walk = (walk.matters() && supersampling == 1 && args.method == Method::Field).then_some(walk);
    if let Some(output) = &args.output {
        match walk {
            Some(walk) => walk.run(&gpu, &mut shadows, &mut mask)?,
            None => gpu.shade(&mut shadows, &view, &mut mask)?,
        }
        let pixels = gpu.picture(&mut shadows, &mask, &buffers, args.show)?;
        write_png(output, &inputs, args.size, &headless::shrunk(&pixels, args.size, supersampling))?;
    }
    if args.time {
        print_times(&gpu, &mut shadows, &view, &mut mask, walk)?;
    }
    Ok(())
}

/// A shaded picture is drawn this many times as large each way, to smooth its edges. That would blur a dither away, and
/// would time another size than the one asked for.
fn supersampling(args: &PreviewArgs) -> u32 {
    let is_smoothed = args.show == Show::Shaded && !args.style.dither && !args.time;
    if is_smoothed && args.size.iter().all(|&side| side <= MAX_SUPERSAMPLED_SIDE) { 2 } else { 1 }
}

fn options(args: &PreviewArgs, units_per_metre: f64) -> Options {
    let mut options = Options { units_per_metre: units_per_metre as f32, timing: args.time, ..Options::default() };
    if let Some(megabytes) = args.vram_mb {
        options.vram_bytes = (f64::from(megabytes) * 1e6) as u64;
    }
    options
}

fn place_pack(subject: &Subject, shadows: &mut Shadows) -> Result<(), Error> {
    let (pack, asset) = subject.pack()?;
    let refused = |cause| Error::new(pack.name(), cause, "check --pack");
    let id = shadows.load(pack.clone()).map_err(refused)?;
    shadows.place(id, Some(&asset), DAffine3::IDENTITY).map_err(refused)?;
    Ok(())
}

/// Where the flags do not say otherwise, it looks down at the whole level from one corner.
fn camera(args: &PreviewArgs, subject: &Subject) -> Camera {
    let (centre, radius) = busiest_sphere(&subject.model);
    let target = args.target.map_or(centre, DVec3::from);
    let distance = 0.9 * radius / f64::from(args.fov / 2.0).to_radians().sin();
    let eye = args.eye.map_or(target + DVec3::new(0.6, 0.55, 0.7).normalize() * distance, DVec3::from);
    let near = (NEAR_METRES * subject.units_per_metre()).min(radius / 10.0);
    headless::look_at(eye, target, args.fov, args.size, near as f32)
}

fn sky(args: &PreviewArgs) -> Option<Sky> {
    let sky = Sky { reach_metres: args.sky_reach, ..Sky::default() };
    // A smoothed picture is for showing, so it gets a ray for each of its pixels.
    let rays = if supersampling(args) > 1 { sky.rays.max(args.size[0] * args.size[1]) } else { sky.rays };
    matches!(args.show, Show::Shaded | Show::Sky).then_some(Sky { rays, ..sky })
}

fn style(args: &PreviewArgs) -> Style {
    let softness = args.sun_size.map_or(args.style.softness, Softness::Degrees);
    Style { softness, quality: args.quality, ..args.style }
}

fn lamps(args: &PreviewArgs) -> Vec<Lamp> {
    let mut lamps = Vec::new();
    for &[x, y, z, range, radius] in &args.lamp {
        lamps.push(Lamp { radius: radius as f32, style: style(args), ..Lamp::point([x, y, z], range as f32) });
    }
    lamps
}

/// A pack that cannot be read would give a wrong picture, so that is an error. The rest are warnings.
fn report_events(shadows: &mut Shadows) -> Result<(), Error> {
    for event in shadows.events() {
        match event {
            Event::Unreadable(error) => return Err(error.into()),
            event => terminal::report(format_args!("warning: {event}")),
        }
    }
    Ok(())
}

fn print_times(
    gpu: &GpuContext,
    shadows: &mut Shadows,
    view: &View,
    mask: &mut Mask,
    walk: Option<Walk>,
) -> Result<(), Error> {
    gpu.shade(shadows, view, mask)?;
    let after_cut = gpu.time_cut(shadows, view, mask);
    if after_cut.is_empty() {
        return Err(Error::new(&gpu.adapter, "has no timestamp queries", "leave out --time"));
    }
    let rays_out_of_steps = mask.rays_out_of_steps();
    let times = match walk {
        Some(walk) => walk.time(gpu, shadows, mask)?,
        None => after_cut.clone(),
    };
    let report = json!({
        "adapter": gpu.adapter,
        "milliseconds": serde_json::Value::from_iter(times),
        "milliseconds_after_a_cut": serde_json::Value::from_iter(after_cut),
        "rays_out_of_steps": rays_out_of_steps,
        "counters": shadows.counters(),
    });
    terminal::print(format!("{report}\n"))
}

/// The centre and radius of a sphere around most of the corners, so that a huge ground plane does not shrink the town
/// on it to a dot.
fn busiest_sphere(model: &Model) -> (DVec3, f64) {
    let mut corners = sample_corners(model);
    let outliers = corners.len() / CORNERS_PER_OUTLIER;
    let mut low = DVec3::ZERO;
    let mut high = DVec3::ZERO;
    for axis in 0..3 {
        corners.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        low[axis] = corners[outliers][axis];
        high[axis] = corners[corners.len() - 1 - outliers][axis];
    }
    (low.midpoint(high), (low.distance(high) / 2.0).max(1e-6))
}

fn sample_corners(model: &Model) -> Vec<DVec3> {
    let corners_of = |mesh: usize| model.meshes()[mesh].triangles().as_flattened();
    let total: usize = model.instances().iter().map(|instance| corners_of(instance.mesh).len()).sum();
    // One more than a multiple of three, so that it takes each of a triangle's corners in turn.
    let step = total / FRAMING_CORNERS * 3 + 1;
    let mut sample = Vec::new();
    for instance in model.instances() {
        for corner in corners_of(instance.mesh).iter().step_by(step) {
            sample.push(instance.transform.transform_point3(corner.as_dvec3()));
        }
    }
    sample
}
