//! Soft shadows, against the share of a light's disc that ray casting finds.

use glam::{Affine3A, DVec3, Quat, Vec3, vec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Random, Triangle, truth};
use shadowbake_headless::Target;
use shadowbake_runtime::{Frame, Lamp, Quality, Style, Sun};
use shadowbake_tests::*;

use crate::*;

/// How a picture differs from the truth, over every `stride`th pixel.
#[derive(Debug)]
struct Errors {
    mean: f64,
    /// Positive if the picture is too light.
    bias: f64,
}

fn errors(shot: &Shot, picture: &[f32], stride: usize, truth: impl Fn(DVec3) -> f64) -> Errors {
    let pixels = shot.hits.iter().zip(picture).step_by(stride);
    let errors: Vec<_> = pixels.filter_map(|(hit, &value)| Some(f64::from(value) - truth((*hit)?.point))).collect();
    let count = errors.len() as f64;
    Errors {
        mean: errors.iter().map(|error| error.abs()).sum::<f64>() / count,
        bias: errors.iter().sum::<f64>() / count,
    }
}

fn sun_share(casters: &[Triangle], point: DVec3, sun: Sun) -> f64 {
    let radius = 100.0 * f64::from(sun.style.softness.radians() / 2.0).tan();
    truth::disc_share(casters, point, sun.toward.normalize().as_dvec3(), 100.0, radius)
}

#[test]
fn the_default_quality_matches_a_disc_of_sun_and_a_sphere_of_lamp() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = rig.shoot(&floor(), overhead([-0.6, 0.5, -0.2], 1.6));
    let [high, fast] = each_quality(sun(hard_sun().toward, 14.0)).map(|sun| {
        let place = DVec3::new(1.5, 4.0, 0.5);
        let lamp = Lamp { radius: 0.4, style: sun.style, ..Lamp::point(place, 20.0) };
        let lamp_share =
            |point: DVec3| truth::disc_share(&block(), point, (place - point).normalize(), place.distance(point), 0.4);
        let sunlit = rig.sunlit(&shot, sun);
        let marched = rig.draw(&shot, "vec3(shadow_march_sun(position_at(pixel), normal_at(pixel), 0u))");
        [
            errors(&shot, &sunlit, 5, |point| sun_share(&block(), point, sun)).mean,
            errors(&shot, &marched, 5, |point| sun_share(&block(), point, sun)).mean,
            errors(&shot, &lamplit(&mut rig, &shot, lamp), 5, lamp_share).mean,
        ]
    });
    assert_eq!(Style::default().quality, Quality::High);
    assert!((0..3).all(|case| high[case] < 0.008 && 3.0 * high[case] < fast[case]), "{high:?} and {fast:?}");
}

#[test]
fn many_small_casters_dim_a_wide_sun_by_their_share() {
    let mut random = Random(5);
    let leaf = quad(Vec3::ZERO, Vec3::X * 0.2, Vec3::Y * 0.12);
    let mut place_leaf = |_| {
        let turn = Quat::from_scaled_axis(random.point(3.0));
        moved(&leaf, Affine3A::from_rotation_translation(turn, random.point(0.8) + Vec3::Y * 5.0))
    };
    let leaves: Vec<_> = (0..120).flat_map(&mut place_leaf).collect();
    let rafter = |at: i8| cuboid([0.4 * f32::from(at), 8.0, -3.0], [0.4 * f32::from(at) + 0.06, 8.06, 3.0]);
    let rafters: Vec<_> = (-4..4).flat_map(rafter).collect();
    for casters in [leaves, rafters] {
        let mut rig = Rig::default();
        rig.cast(&casters);
        let shot = rig.shoot(&floor(), overhead([0.0, 1.0, 0.0], 0.6));
        let sun = sun([0.02, 1.0, 0.03], 4.0);
        let picture = rig.sunlit(&shot, sun);
        let found = errors(&shot, &picture, 41, |point| sun_share(&casters, point, sun));
        assert!(found.mean < 0.04 && found.bias.abs() < 0.025, "{found:?}");
        assert!(picture.iter().sum::<f32>() < 0.9 * picture.len() as f32);
    }
}

#[test]
fn a_straight_edge_has_a_centred_penumbra_that_holds_still_as_the_camera_moves() {
    let mut rig = Rig::default();
    rig.cast(&quad(vec3(-9.0, 8.0, -9.0), Vec3::X * 9.0, Vec3::Z * 18.0));
    const SIDE: usize = 160;
    // The share of a disc on one side of a chord. The penumbra is 0.42 m wide.
    let exact = |point: DVec3| {
        let chord = (point.x / (8.0 * 1.5f64.to_radians().tan())).clamp(-1.0, 1.0);
        0.5 + (chord * (1.0 - chord * chord).sqrt() + chord.asin()) / std::f64::consts::PI
    };
    let pictures = [0, 1, 2].map(|shift| {
        let camera = overhead([f64::from(shift) * 0.8 / SIDE as f64, 1.0, 0.0], 0.4);
        let shot = rig.shoot_as(&floor(), DVec3::ZERO, camera, Target::new([SIDE as u32; 2]));
        let picture = rig.sunlit(&shot, sun(Vec3::Y, 3.0));
        let found = errors(&shot, &picture, 1, exact);
        assert!(found.mean < 0.012 && found.bias.abs() < 0.006, "{found:?}");
        picture
    });
    for shift in [1, 2] {
        let rows = pictures[0].chunks(SIDE).zip(pictures[shift].chunks(SIDE));
        let changes = rows.flat_map(|(before, after)| before[shift..].iter().zip(after).map(|(a, b)| (a - b).abs()));
        let most = changes.fold(0.0, f32::max);
        assert!(most < 0.04, "{most}");
    }
}

#[test]
fn pixels_that_the_list_has_no_room_for_are_still_traced() {
    // Thin stripes of shadow put every pixel beside a sharp edge, for each of eight lamps.
    let slat = |at: i8| quad(vec3(0.2 * f32::from(at), 0.1, -3.0), Vec3::X * 0.1, Vec3::Z * 6.0);
    let slats: Vec<_> = (-15..15).flat_map(slat).collect();
    let mut rig = Rig::default();
    rig.cast(&slats);
    let shot = rig.shoot(&floor(), overhead([0.0, 0.05, 0.0], 1.5));
    let lamp = |at: u8| Lamp { radius: 0.02, ..Lamp::point([0.3 * f64::from(at) - 1.0, 4.0, 0.0], 20.0) };
    let lamps = &(0..8).map(lamp).collect::<Vec<_>>();
    for index in [0, 7] {
        let picture = rig.show(&shot, Frame { lamps, ..Frame::default() }, &format!("shadow_lamp(pixel, {index}u)"));
        shot.assert_both(&picture, |hit| lamp_clear(&slats, hit, lamps[index].position, 0.025));
    }
}
