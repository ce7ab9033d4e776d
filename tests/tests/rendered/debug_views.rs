//! Each debug view paints a made-up fault in the colour that its legend gives it.

use glam::Vec3;
use shadowbake_fixtures::shapes::{countryside, cuboid, plate};
use shadowbake_headless::{self as headless, Show, Target};
use shadowbake_runtime::{DebugView, Frame, Options, Proxy, Sun};
use shadowbake_tests::{Rig, SIZE, Shot, bake, camera, overhead, sun};

fn paint(rig: &mut Rig, shot: &Shot, frame: Frame, show: Show) -> Vec<Vec3> {
    rig.shadows.set_debug_view(show.debug_view());
    rig.gpu.settle(&mut rig.shadows, &Frame { eye: shot.buffers.camera.eye, ..frame });
    rig.gpu.shade(&mut rig.shadows, &shot.buffers.view(false), &mut rig.mask).unwrap();
    let bytes = rig.gpu.picture(&mut rig.shadows, &rig.mask, &shot.buffers, show).unwrap();
    bytes.chunks(4).map(|pixel| Vec3::from([0, 1, 2].map(|channel| f32::from(pixel[channel])))).collect()
}

/// The legend's label for a colour, however darkly it is shaded.
fn label(view: DebugView, colour: Vec3) -> &'static str {
    let is_it = |swatch: [u8; 3]| Vec3::from(swatch.map(f32::from)).angle_between(colour) < 0.03;
    view.legend().iter().find(|(swatch, _)| is_it(*swatch)).map_or("none", |(_, label)| label)
}

/// The labels of the pixels that see these x, where z is 0.
fn labels<const COUNT: usize>(
    rig: &mut Rig,
    shot: &Shot,
    frame: Frame,
    show: Show,
    places: [f64; COUNT],
) -> [&'static str; COUNT] {
    let picture = paint(rig, shot, frame, show);
    places.map(|x| {
        let sees_it =
            |hit: &Option<shadowbake_tests::Hit>| hit.is_some_and(|hit| (hit.point.x - x).hypot(hit.point.z) < 0.1);
        label(show.debug_view().unwrap(), picture[shot.hits.iter().position(sees_it).unwrap()])
    })
}

#[test]
fn the_field_and_its_mismatch_show_what_was_baked_and_what_is_only_drawn() {
    let mut rig = Rig::default();
    rig.place(bake(&plate([0.0; 3], 12.0), Some(0.03)));
    let heights = [(-3.0, 0.0), (-1.0, 0.1), (1.0, -0.1), (3.0, 1.0)];
    let drawn = heights.map(|(x, y)| plate([x, y, 0.0], 2.0)).concat();
    let shot = rig.shoot(&drawn, overhead([0.0, 9.0, 0.0], 4.0));
    let found = labels(&mut rig, &shot, Frame::default(), Show::Mismatch, [-3.0, -1.0, 1.0, 3.0]);
    assert_eq!(found, ["On the baked one", "Over it", "Under it", "Far from any, and casts nothing"]);
    assert_eq!(labels(&mut rig, &shot, Frame::default(), Show::Voxels, [-3.0]), ["4 cm"]);

    let frame = Frame { proxies: &[Proxy::sphere([1.0, 1.0, 0.0], 0.6)], ..Frame::default() };
    assert_eq!(labels(&mut rig, &shot, frame, Show::Field, [-3.0, 1.0]), ["A baked surface", "A proxy"]);
}

#[test]
fn a_ray_along_a_wall_shows_its_steps_and_runs_out() {
    let mut rig = Rig::default();
    let level = [plate([0.0; 3], 20.0), cuboid([0.25, 0.0, -4.0], [0.5, 9.0, 4.0])].concat();
    rig.place(bake(&level, Some(0.04)));
    let shot = rig.shoot(&level, overhead([0.0, 12.0, 0.0], 9.0));
    let frame = Frame { suns: &[sun(Vec3::Y, 0.0)], ..Frame::default() };
    let [open, beside] = labels(&mut rig, &shot, frame, Show::Steps, [-8.0, 0.0]);
    assert!(["Up to 8", "16"].contains(&open) && ["32", "64", "128"].contains(&beside), "{open} and {beside}");
    assert_eq!(labels(&mut rig, &shot, frame, Show::OutOfSteps, [0.0]), ["Every ray finished"]);

    let frame = Frame { suns: &[Sun { steps: 16, ..sun(Vec3::Y, 0.0) }], ..Frame::default() };
    let found = labels(&mut rig, &shot, frame, Show::OutOfSteps, [-8.0, 0.0]);
    assert_eq!(found, ["Every ray finished", "One ran out, and is dark"]);
}

#[test]
fn a_small_budget_shows_as_coarse_voxels_and_a_large_view_has_the_legend() {
    let level = countryside([40, 40], 60, 1);
    let pack = bake(&level, Some(0.05));
    let [ample, small] = [256 << 20, 1 << 20].map(|vram_bytes| {
        let mut rig = Rig::new(Options { vram_bytes, ..Options::default() });
        rig.place(pack.clone());
        let shot = rig.shoot(&level, camera([0.0, 9.0, 0.0], [20.0, 0.0, 20.0]));
        let picture = paint(&mut rig, &shot, Frame::default(), Show::Resident);
        picture.iter().filter(|&&colour| label(DebugView::Resident, colour) == "Only coarser voxels").count()
    });
    assert!(ample == 0 && small > (SIZE[0] * SIZE[1] / 20) as usize, "{ample} and {small}");

    let mut rig = Rig::default();
    let size = [640, 200];
    let nothing = plate([0.0, -9.0, 0.0], 0.01);
    let shot = rig.shoot_as(
        &nothing,
        Default::default(),
        headless::look_at([0.0; 3].into(), [1.0; 3].into(), 60.0, size, 0.05),
        Target::new(size),
    );
    let picture = paint(&mut rig, &shot, Frame::default(), Show::Steps);
    for (swatch, label) in DebugView::Steps.legend() {
        assert!(picture.iter().filter(|colour| colour.to_array() == swatch.map(f32::from)).count() > 100, "{label}");
    }
    assert!(picture.iter().filter(|colour| colour.min_element() > 200.0).count() > 100, "there are no letters");
}
