//! 2D shadows. The screen is 20 × 15 units around the origin, at 10 pixels each.

use glam::{DVec2, Vec2};
use shadowbake_fixtures::{Random, truth};
use shadowbake_runtime::Style;
use shadowbake_runtime::flat::*;
use shadowbake_tests::canvas::Canvas;

const CAMERA: Camera = Camera { centre: DVec2::ZERO, pixels_per_unit: 10.0, size: [200, 150] };

fn world(at: usize) -> DVec2 {
    DVec2::new((at % 200) as f64 - 99.5, 74.5 - (at / 200) as f64) / 10.0
}

fn at(picture: &[f32], x: f64, y: f64) -> f32 {
    picture[(x * 10.0 + 100.0) as usize + 200 * (75.0 - y * 10.0) as usize]
}

/// So far-reaching that its light is its visibility.
fn torch(x: f64, y: f64) -> Light {
    Light::point([x, y], 1e6)
}

fn lit(canvas: &mut Canvas, sprites: &[Sprite], light: Light, settings: Settings) -> Vec<f32> {
    let texture = &canvas.solid.clone();
    canvas.light(Frame { settings, ..Frame::new(CAMERA, &[Batch { texture, sprites }], &[light]) })
}

fn plain(sprites: &[Sprite], light: Light) -> Vec<f32> {
    lit(&mut Canvas::default(), sprites, light, Settings::default())
}

fn crosses(sprite: &Sprite, from: DVec2, to: DVec2) -> bool {
    truth::crosses_rectangle(sprite.position, sprite.scale, sprite.radians, [from, to])
}

fn scattered(seed: u64, count: usize) -> Vec<Sprite> {
    let mut random = Random(seed);
    let sprite = |_| Sprite {
        radians: random.between(0.0, 3.0),
        ..Sprite::new(random.point(7.0).truncate().as_dvec2(), random.point(1.5).truncate().abs() + 0.3)
    };
    (0..count).map(sprite).collect()
}

#[test]
fn the_field_is_within_a_texel_of_an_exact_transform() {
    let mut canvas = Canvas::default();
    for seed in 0..4 {
        let mut random = Random(seed);
        let blobs: Vec<_> = (0..3 + 9 * seed)
            .map(|_| (random.point(7.0).truncate().as_dvec2(), f64::from(random.between(0.08, 1.5))))
            .collect();
        let solid: Vec<bool> = (0..200 * 150)
            .map(|at| {
                world(at).y.abs() < 7.0 && blobs.iter().any(|&(centre, radius)| world(at).distance(centre) < radius)
            })
            .collect();
        let texture =
            &canvas.gpu.upload(CAMERA.size, &solid.iter().map(|&solid| [255 * u8::from(solid); 4]).collect::<Vec<_>>());
        let field = canvas.show(
            Frame::new(CAMERA, &[Batch { texture, sprites: &[Sprite::new([0.0; 2], [20.0, 15.0])] }], &[]),
            "shadow_2d_distance(pixel)",
        );
        // The field's texels are 2×2 pixels, and solid if any is. This screen starts on an odd row of them.
        let texel_is_solid = |at: usize| {
            [0, 1, 200, 201].iter().any(|step| {
                solid.get(((at / 200 + 1) & !1).saturating_sub(1) * 200 + ((at % 200) & !1) + step) == Some(&true)
            })
        };
        let coarse: Vec<bool> = (0..solid.len()).map(texel_is_solid).collect();
        for at in (0..solid.len()).step_by(37) {
            let nearest = (0..solid.len())
                .filter(|&other| coarse[other] != coarse[at])
                .map(|other| world(other).distance(world(at)))
                .fold(f64::INFINITY, f64::min);
            let exact = (nearest - 0.05) * if coarse[at] { -1.0 } else { 1.0 };
            assert!((f64::from(field[at]) - exact).abs() <= 0.2, "{} and {exact} at {}", field[at], world(at));
        }
    }
}

#[test]
fn hard_shadows_match_exact_ray_casts() {
    let mut canvas = Canvas::default();
    let camera = Camera { pixels_per_unit: 40.0, size: [800, 600], ..CAMERA };
    for seed in 1..4 {
        let light = torch(0.3, 0.2);
        let texture = &canvas.solid.clone();
        let sprites: Vec<_> = scattered(seed, 10).into_iter().filter(|sprite| sprite.position.length() > 2.0).collect();
        let batches = &[Batch { texture, sprites: &sprites }];
        let lights = &[light];
        for picture in [
            canvas.light(Frame::new(camera, batches, lights)),
            canvas.show(Frame::new(camera, batches, lights), "shadow_2d_visibility(pixel, 0u)"),
        ] {
            let point = |at: usize| DVec2::new((at % 800) as f64 - 399.5, 299.5 - (at / 800) as f64) / 40.0;
            let open = (0..picture.len())
                .filter(|&at| !sprites.iter().any(|sprite| crosses(sprite, point(at), point(at) + 1e-9)));
            let verdicts: Vec<_> = open
                .map(|at| (sprites.iter().any(|sprite| crosses(sprite, point(at), light.position)), picture[at] < 0.5))
                .collect();
            let wrong = verdicts.iter().filter(|(exact, ours)| exact != ours).count();
            assert!(
                wrong * 100 < verdicts.len() && verdicts.iter().filter(|verdict| verdict.0).count() > 20_000,
                "{wrong} of {}",
                verdicts.len()
            );
        }
    }
}

#[test]
fn many_lights_among_clutter_match_exact_ray_casts() {
    let mut canvas = Canvas::default();
    let camera = Camera { pixels_per_unit: 40.0, size: [800, 600], ..CAMERA };
    let point = |at: usize| DVec2::new((at % 800) as f64 - 399.5, 299.5 - (at / 800) as f64) / 40.0;
    for (seed, strength) in [(1, 1.0), (2, 1.0), (3, 0.5)] {
        let mut random = Random(seed);
        let texture = &canvas.solid.clone();
        let sprites: Vec<_> = scattered(seed, 40).iter().map(|one| Sprite { scale: one.scale * 0.5, ..*one }).collect();
        let blocked = |from: DVec2, to: DVec2| sprites.iter().any(|sprite| crosses(sprite, from, to));
        // Some lie beyond the guard band.
        let lights = (0..12).map(|_| Light::point(random.point(16.0).truncate().as_dvec2(), random.between(3.0, 25.0)));
        let lights: Vec<_> = lights.filter(|light| !blocked(light.position - 0.1, light.position + 0.1)).collect();
        let settings = Settings { style: Style { strength, ..Style::default() }, ..Settings::default() };
        let picture =
            canvas.light(Frame { settings, ..Frame::new(camera, &[Batch { texture, sprites: &sprites }], &lights) });
        let mut rays = 0;
        let mut dark = 0;
        let mut wrong = 0;
        for at in (0..picture.len()).step_by(7).filter(|&at| !blocked(point(at), point(at) + 1e-9)) {
            let mut exact = 0.0;
            for light in &lights {
                let falloff = (1.0 - light.position.distance(point(at)) as f32 / light.range.unwrap()).max(0.0);
                let bare = (falloff * falloff - 0.01) / 0.99;
                let is_dark = blocked(point(at), light.position);
                if bare > 0.0 {
                    rays += 1;
                    dark += usize::from(is_dark);
                    exact += bare * if is_dark { 1.0 - strength } else { 1.0 };
                }
            }
            wrong += usize::from((picture[at] - exact).abs() > 0.01);
        }
        assert!(wrong * 50 < rays && dark > rays / 5 && dark < rays * 4 / 5, "{wrong} and {dark} of {rays}");
    }
}

#[test]
fn light_passes_a_slit_of_two_pixels() {
    let walls = [-10.1, 10.1].map(|y| Sprite::new([0.0, y], [0.4, 20.0]));
    let picture = plain(&walls, Light::point([2.0, 0.0], 15.0));
    assert!(at(&picture, -6.0, 0.0) > 0.15 && at(&picture, -6.0, 1.5) == 0.0);
}

#[test]
fn a_small_pan_changes_nothing_and_needs_no_rebuild() {
    let mut canvas = Canvas::default();
    let sprites = scattered(1, 8);
    let texture = &canvas.solid.clone();
    let lights = &[Light { radius: 0.5, ..torch(9.0, 0.0) }];
    let batches = &[Batch { texture, sprites: &sprites }];
    let panned = |x: f64| Camera { centre: DVec2::X * x, ..CAMERA };
    let still = canvas.light(Frame::new(CAMERA, batches, lights));
    for (x, pixels) in [(0.03, 0), (0.1, 1), (0.2, 2), (0.73, 7)] {
        let picture = canvas.light(Frame::new(panned(x), batches, lights));
        assert!(
            (0..still.len()).filter(|at| at % 200 < 190).all(|at| (picture[at] - still[at + pixels]).abs() < 0.02),
            "{x}"
        );
    }
    let mut rebuilds = |x: f64, sprites: &[Sprite]| {
        canvas
            .gpu
            .run(|encoder| canvas.shadows.record(encoder, Frame::new(panned(x), &[Batch { texture, sprites }], lights)))
            .unwrap()
    };
    assert_eq!(
        [
            rebuilds(0.73, &sprites),
            rebuilds(0.75, &sprites),
            rebuilds(0.75, &sprites[1..]),
            rebuilds(2.0, &sprites[1..])
        ],
        [false, false, true, true]
    );
}

#[test]
fn a_light_is_surveyed_again_only_when_it_has_moved() {
    let mut canvas = Canvas::default();
    let sprites = scattered(1, 8);
    let texture = &canvas.solid.clone();
    let batches = &[Batch { texture, sprites: &sprites }];
    let first = Light::point([9.0, 0.0], 30.0);
    canvas.light(Frame::new(CAMERA, batches, &[first]));
    let dimmed = Light { colour: [0.5; 3], ..first };
    let moved = Light::point([-9.0, 1.0], 30.0);
    for (light, is_surveyed) in [(dimmed, false), (moved, true), (Light { radius: 0.8, ..moved }, true)] {
        assert_eq!(canvas.light(Frame::new(CAMERA, batches, &[light])), plain(&sprites, light));
        // A frame's times come with the next.
        canvas.light(Frame::new(CAMERA, batches, &[light]));
        assert_eq!(canvas.shadows.pass_times().iter().any(|(pass, _)| *pass == "horizons"), is_surveyed);
    }
}

#[test]
fn a_wall_just_off_screen_casts() {
    let mut canvas = Canvas::default();
    let wall = &[Sprite::new([12.0, 0.0], [0.5, 2.0])];
    let shadow = [128, 0].map(|guard_pixels| {
        at(&lit(&mut canvas, wall, torch(15.0, 0.0), Settings { guard_pixels, ..Settings::default() }), 5.0, 0.0)
    });
    assert!(shadow[0] == 0.0 && shadow[1] > 0.99);
}

#[test]
fn no_ray_passes_a_one_pixel_wall_even_out_of_steps() {
    let mut canvas = Canvas::default();
    for (radians, steps) in [(0.0, 32), (0.3, 32), (std::f32::consts::FRAC_PI_4, 32), (0.3, 2)] {
        let side = DVec2::from_angle(radians.into());
        let wall = Sprite { radians, ..Sprite::new([0.05, 0.01], [0.101, 90.0]) };
        let picture = lit(
            &mut canvas,
            &[wall],
            Light { radius: 0.2, ..torch(2.0, 1.0) },
            Settings { steps, ..Settings::default() },
        );
        assert!(
            (0..picture.len()).all(|at| world(at).dot(side) > -0.1 || picture[at] == 0.0)
                && at(&picture, 3.0, 1.0) > 0.99,
            "{radians}"
        );
    }
}

#[test]
fn a_torch_in_its_wall_lights_its_own_side_only() {
    let picture = plain(
        &[Sprite { escape: Some(0.0), ..Sprite::new([0.0; 2], [2.0, 90.0]) }],
        Light { radius: 0.3, ..torch(0.95, 0.0) },
    );
    assert!(
        [[5.0, 0.0], [4.0, 5.0], [3.0, -4.0]].iter().all(|&[x, y]| at(&picture, x, y) > 0.99)
            && at(&picture, -3.0, 0.0) == 0.0
    );
}

#[test]
fn a_caster_escapes_itself_but_not_the_wall_that_it_leans_on() {
    let hero = Sprite::new([0.0; 2], [-3.0, 1.0]);
    let wall = Sprite::new([1.55, 0.0], [0.1, 9.0]);
    let on_hero = |sprites: &[Sprite]| at(&plain(sprites, torch(6.0, 0.0)), -1.2, 0.0).round();
    assert_eq!(
        [on_hero(&[hero]), on_hero(&[hero, wall]), on_hero(&[Sprite { escape: Some(1.0), ..hero }])],
        [1.0, 0.0, 0.0]
    );
}

#[test]
fn casting_and_receiving_switch_for_sprites_and_lights() {
    let mut canvas = Canvas::default();
    let wall = Sprite::new([0.0; 2], [1.0, 4.0]);
    let rug = Sprite { casts: false, ..Sprite::new([-4.0, 0.0], [2.0; 2]) };
    let mut on_rug = |sprites: &[Sprite], light: Light| {
        at(&lit(&mut canvas, sprites, light, Settings::default()), -4.0, 0.0).round()
    };
    let light = torch(5.0, 0.0);
    assert_eq!(
        [
            on_rug(&[wall, rug], light),
            on_rug(&[Sprite { casts: false, ..wall }, rug], light),
            on_rug(&[wall, Sprite { receives: false, ..rug }], light)
        ],
        [0.0, 1.0, 1.0]
    );
    assert_eq!(
        [
            on_rug(&[wall], Light { casts: false, ..light }),
            on_rug(&[wall], Light { range: None, ..light }),
            on_rug(&[], Light::point([5.0, 0.0], 9.5))
        ],
        [1.0, 1.0, 0.0]
    );
}

#[test]
fn strength_distance_size_and_snapping_shape_a_shadow() {
    let mut canvas = Canvas::default();
    let post = &[Sprite::new([3.0, 0.0], [1.0; 2])];
    let base = Settings::default();
    let mut draw =
        |radius: f32, settings: Settings| lit(&mut canvas, post, Light { radius, ..torch(8.0, 0.3) }, settings);
    assert!(
        (at(&draw(0.0, Settings { style: Style { strength: 0.25, ..Style::default() }, ..base }), 0.0, 0.0) - 0.75)
            .abs()
            < 0.01
    );
    let short = draw(0.0, Settings { max_distance: Some(6.0), ..base });
    assert!(matches!([0.0, -2.5, -5.0].map(|x| at(&short, x, -0.2)), [0.0, 0.3..0.7, 0.99..=1.0]));
    let half_lit =
        [0.0, 0.3, 0.9].map(|radius| draw(radius, base).iter().filter(|value| (0.05..0.95).contains(*value)).count());
    assert!(half_lit[0] == 0 && half_lit[1] > 100 && half_lit[2] > 2 * half_lit[1], "{half_lit:?}");
    let is_blocky = |picture: Vec<f32>| {
        (0..picture.len()).all(|pixel| {
            (picture[pixel]
                - at(
                    &picture,
                    (world(pixel).x * 2.0).floor() / 2.0 + 0.25,
                    (world(pixel).y * 2.0).floor() / 2.0 + 0.25,
                ))
            .abs()
                < 0.01
        })
    };
    assert_eq!([None, Some(0.5)].map(|snap| is_blocky(draw(0.0, Settings { snap, ..base }))), [false, true]);
}

#[test]
fn a_large_light_does_not_dim_a_closed_room() {
    let walls =
        [([0.0, 3.0], [20.0, 1.0]), ([0.0, -3.0], [20.0, 1.0]), ([9.0, 0.0], [1.0, 7.0]), ([-9.0, 0.0], [1.0, 7.0])]
            .map(|(place, size)| Sprite::new(place, size));
    let picture = plain(&walls, Light { radius: 1.5, ..torch(4.0, 1.0) });
    assert!(
        (0..picture.len()).all(|at| world(at).abs().cmpgt(DVec2::new(8.3, 2.0)).any() || picture[at] > 0.95)
            && at(&picture, 0.0, 6.0) == 0.0
    );
}

#[test]
fn height_elevation_and_normals_decide_what_a_light_reaches() {
    let cap = &[Sprite { elevation: 1.0, ..Sprite::new([0.0; 2], [2.0; 2]) }];
    assert_eq!(
        [0.75, 2.0].map(|height| at(&plain(cap, Light { height, ..torch(4.0, 0.0) }), 0.0, 0.0).round()),
        [0.0, 1.0]
    );
    let mut canvas = Canvas::default();
    let facing_up =
        canvas.gpu.upload_as([1, 1], wgpu::TextureFormat::Rgba32Float, bytemuck::bytes_of(&[0f32, 1.0, 0.0, 0.75]));
    let picture = canvas.light(Frame { surfaces: Some(&facing_up), ..Frame::new(CAMERA, &[], &[torch(0.0, 0.0)]) });
    assert!(
        at(&picture, 0.0, -5.0) > 0.99 && (at(&picture, 4.0, -3.0) - 0.6).abs() < 0.02 && at(&picture, 0.0, 5.0) == 0.0
    );
}

#[test]
fn a_hundred_lights_add_up_and_a_host_draws_its_own_casters() {
    let mut canvas = Canvas::default();
    let gpu = canvas.gpu.clone();
    let source = format!(
        "@vertex fn vertex(@builtin(vertex_index) at: u32) -> @builtin(position) vec4<f32> {{ return vec4(vec2(f32(at & 1u), f32(at >> 1u)) * 0.2 - 0.05, 0.0, 1.0); }}
         @fragment fn fragment() -> @location(0) u32 {{ return {OWN_CASTER}u; }}"
    );
    let pipeline = gpu.pipeline(&gpu.module(&source), &[], Some(wgpu::TextureFormat::R32Uint), Default::default());
    let mut draw = |pass: &mut wgpu::RenderPass, [corner, opposite]: Extent| {
        assert!(corner.x < -10.0 && corner.y > 7.5 && corner.midpoint(opposite).length() < 0.3);
        pass.set_pipeline(&pipeline);
        pass.draw(0..3, 0..1);
    };
    let lights = &[Light { colour: [0.01; 3], ..torch(8.0, 0.0) }; 100];
    let picture = canvas.light(Frame { own_draws: Some(&mut draw), ..Frame::new(CAMERA, &[], lights) });
    assert!(at(&picture, -5.0, 0.0) == 0.0 && (at(&picture, 6.0, 0.0) - 1.0).abs() < 0.01);
    assert!(at(&canvas.light(Frame::new(CAMERA, &[], lights)), -5.0, 0.0) > 0.99);
}

#[test]
fn a_4k_target_loses_no_precision() {
    let mut canvas = Canvas::default();
    let camera = Camera { centre: DVec2::new(1e7, 0.0), pixels_per_unit: 1.0, size: [3840, 2160] };
    let texture = &canvas.solid.clone();
    let sprites = &[Sprite::new([1e7 + 1901.0, -1061.0], Vec2::splat(2.0))];
    let settings = Settings { guard_pixels: 0, ..Settings::default() };
    let field = canvas.show(
        Frame { settings, accumulate: false, ..Frame::new(camera, &[Batch { texture, sprites }], &[]) },
        "shadow_2d_distance(pixel)",
    );
    assert!((2..30).all(|gap| (field[2140 * 3840 + 3820 - gap] - (gap as f32 - 0.5)).abs() < 0.3));
}
