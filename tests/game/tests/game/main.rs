//! A game that knows only the manual of release 0.1.0, and has its own wgpu, of the version that a feature picks.
//!
//! It must keep building and drawing as it is. If a change needs an edit here, that change breaks users' programs.

mod renderer;

use shadowbake::{Model, Settings};
use shadowbake_runtime::glam::{DAffine3, DQuat, DVec2, DVec3, UVec3, Vec2, Vec3};
use shadowbake_runtime::maps::{Attribute, Caster, MapFrame, MapSettings};
use shadowbake_runtime::{
    Bounds, Camera, Contact, DistanceGrid, Error, Event, Frame, HostField, HostShape, Key, Lamp, Mask, Options, Pack,
    Proxy, ReadyPack, Shadows, Softness, Style, Sun, View, flat,
};
#[cfg(feature = "wgpu-29")]
use wgpu29 as wgpu;
#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-29")))]
use wgpu30 as wgpu;
#[cfg(not(any(feature = "wgpu-29", feature = "wgpu-30")))]
use wgpu31 as wgpu;

use self::renderer::{METRES, Renderer, SIDE, camera, floor_at};

/// A level square with sides of 2 m, 1 m above the origin.
fn roof() -> Vec<[Vec3; 3]> {
    let corner = |x, z| Vec3::new(x, 1.0, z);
    vec![
        [corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0)],
        [corner(-1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)],
    ]
}

fn bake_roof(key: &Key) -> Option<Pack> {
    shadowbake::bake_model(&Model::from_triangles(roof()), key.clone(), &Settings::default()).ok()
}

/// `outside` gives how far a point of the floor is outside the shadow, or inside if it is negative.
#[track_caller]
fn assert_shadow(picture: &[u8], outside: impl Fn(Vec2) -> f32) {
    let mut dark = 0;
    for (pixel, &red) in picture.iter().enumerate() {
        let point = floor_at(pixel);
        match outside(point) {
            0.2.. => assert!(red > 245, "{point} is dark"),
            ..-0.2 => {
                assert!(red < 10, "{point} is lit");
                dark += 1;
            }
            _ => {}
        }
    }
    assert!((30..picture.len() / 2).contains(&dark));
}

fn outside_square(point: Vec2, centre: [f32; 2], half_side: f32) -> f32 {
    (point - Vec2::from(centre)).abs().max_element() - half_side
}

/// One frame, as the manual has it. `between` runs between `update` and `record`.
fn draw(
    renderer: &Renderer,
    shadows: &mut Shadows,
    frame: &Frame,
    term: &str,
    between: impl FnOnce(&mut Shadows, &mut wgpu::CommandEncoder),
) -> Result<Vec<u8>, Error> {
    let mut mask = Mask::default();
    let mut encoder = renderer.device.create_command_encoder(&Default::default());
    let depth = &renderer.cleared(&mut encoder, wgpu::TextureFormat::Depth32Float);
    let Camera { eye, clip_from_eye, reversed_depth } = camera();
    let camera = Camera { eye, clip_from_eye, reversed_depth };

    shadows.update(frame);
    between(shadows, &mut encoder);
    shadows.record(&mut encoder, &View { camera, depth, normals: None }, &mut mask)?;
    assert_eq!(shadows.events().collect::<Vec<Event>>().len(), 0);
    assert!(mask.pass_times().is_empty());
    let wgsl = format!("{}fn colour(pixel: vec2<f32>) -> vec3<f32> {{ return {term}; }}", shadows.wgsl(1));
    Ok(renderer.light(encoder, &wgsl, shadows.layout(), shadows.bind_group(Some(&mask))))
}

#[test]
fn a_baked_level_casts_for_a_sun_and_a_lamp() -> Result<(), Error> {
    let renderer = Renderer::new();
    let options = Options {
        vram_bytes: 64 << 20,
        upload_bytes_per_frame: 4 << 20,
        threads: false,
        units_per_metre: 1.0,
        max_proxies: 16,
        timing: false,
    };
    let mut shadows = Shadows::new(&renderer.device, &renderer.queue, options);
    let pack = shadows.load(bake_roof(&Key::plain("roof")).unwrap())?;
    shadows.replace(pack, ReadyPack::read(bake_roof(&Key::plain("roof")).unwrap())?)?;
    shadows.set_rebake(bake_roof);
    let roof = shadows.place(pack, None, DAffine3::IDENTITY)?;
    shadows.set_transform(roof, DAffine3::from_rotation_translation(DQuat::IDENTITY, DVec3::Z))?;
    shadows.set_visible(roof, true)?;
    shadows.set_casts(roof, true)?;
    assert!(shadows.detach(roof, "Door").is_err());

    let sun: Sun = serde_json::from_str(r#"{"style": {"softness": {"amount": 0.5}, "bands": 3}}"#).unwrap();
    assert_eq!(sun.style, Style::TOON);
    let style = Style { softness: Softness::Degrees(1.0), ..Style::default() };
    let frame = Frame {
        eye: camera().eye,
        suns: &[Sun { style, ..Sun::toward([1.0, 1.0, 0.0]) }],
        lamps: &[Lamp { radius: 0.02, ..Lamp::point([0.0, 3.0, 1.0], 30.0) }],
        proxies: &[],
        contact: Some(Contact::default()),
    };
    for _ in 0..20 {
        shadows.update(&frame);
        shadows.pump(usize::MAX);
    }
    assert_eq!(shadows.counters().pending_chunks, 0);
    let sunlit = draw(&renderer, &mut shadows, &frame, "shadow_sun(pixel, 0u)", |_, _| {})?;
    assert_shadow(&sunlit, |point| outside_square(point, [-1.0, 1.0], 1.0));
    let lamplit = draw(&renderer, &mut shadows, &frame, "shadow_lamp(pixel, 0u)", |_, _| {})?;
    assert_shadow(&lamplit, |point| outside_square(point, [0.0, 1.0], 1.5));
    shadows.remove(roof);
    shadows.unload(pack);
    Ok(())
}

#[test]
fn proxies_host_fields_grids_and_maps_cast() -> Result<(), Error> {
    let renderer = Renderer::new();
    let mut shadows = Shadows::new(&renderer.device, &renderer.queue, Options::default());
    shadows.set_host_field(Some(HostField {
        wgsl: "fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point) - 1.0; }".into(),
        bindings: None,
        shape: HostShape {
            transform: DAffine3::from_translation(DVec3::new(2.0, 2.0, -2.0)),
            bounds: Bounds { min: -DVec3::ONE, max: DVec3::ONE },
            tolerance: 0.01,
        },
    }));
    let sample = |index: usize| Vec3::new((index % 25) as f32, (index / 25 % 25) as f32, (index / 625) as f32) * 0.1;
    let distances: &Vec<f32> = &(0..25 * 25 * 25).map(|index| sample(index).distance(Vec3::splat(1.2)) - 1.0).collect();
    let grid = shadows.load(DistanceGrid { distances, size: UVec3::splat(25), voxel: 0.1 }.to_pack()?)?;
    shadows.place(grid, None, DAffine3::from_translation(DVec3::new(-3.2, 1.0, 0.8)))?;

    let vertices = &renderer.buffer(bytemuck::cast_slice(&roof()), wgpu::BufferUsages::VERTEX);
    let hero = DAffine3::from_translation(DVec3::new(2.0, 0.0, 2.0));
    let draw_maps = |shadows: &mut Shadows, encoder: &mut wgpu::CommandEncoder| {
        let casters = &[Caster { moving: true, ..Caster::new(Attribute::new(vertices, 12), 0..6, hero) }];
        let settings = MapSettings { dynamic_focus: Some((hero.translation, 4.0)), ..MapSettings::default() };
        shadows.draw_maps(encoder, MapFrame { camera: camera(), settings, casters, own_draws: None });
    };
    let proxies = &[Proxy::sphere([-2.0, 2.0, -2.0], 1.0)];
    let frame = Frame { eye: camera().eye, suns: &[Sun::toward([0.0, 1.0, 0.0])], proxies, ..Frame::default() };
    let picture = draw(&renderer, &mut shadows, &frame, "vec3(shadow_sun_visibility(pixel, 0u))", draw_maps)?;
    assert_shadow(&picture, |point| {
        let balls = [[2.0, -2.0], [-2.0, 2.0], [-2.0, -2.0]].map(|centre| point.distance(centre.into()) - 1.0);
        balls.into_iter().fold(outside_square(point, [2.0, 2.0], 1.0), f32::min)
    });
    Ok(())
}

#[test]
fn a_sprite_casts_in_2d() -> Result<(), Error> {
    use flat::{Batch, Light, Shadows2d, Sprite};
    let renderer = Renderer::new();
    let mut shadows = Shadows2d::new(&renderer.device, &renderer.queue, false);
    let mut encoder = renderer.device.create_command_encoder(&Default::default());
    let atlas = &renderer.cleared(&mut encoder, wgpu::TextureFormat::Rgba8Unorm);

    let camera = flat::Camera { centre: DVec2::ZERO, pixels_per_unit: SIDE as f32 / METRES, size: [SIDE; 2] };
    let batches = &[Batch { texture: atlas, sprites: &[Sprite::new([2.0, 0.0], [0.25, 20.0])] }];
    let lights = &[Light { radius: 0.2, ..Light::point([0.0, 0.0], 80.0) }];
    shadows.record(&mut encoder, flat::Frame::new(camera, batches, lights))?;
    assert!(shadows.light().is_some());
    let colour = "fn colour(pixel: vec2<f32>) -> vec3<f32> { return vec3(shadow_2d_visibility(pixel, 0u)); }";
    let picture = renderer.light(encoder, &(shadows.wgsl(1) + colour), shadows.layout(), shadows.bind_group().unwrap());
    assert_shadow(&picture, |point| (2.0 - point.x) / 2.0);
    Ok(())
}
