//! Budgets, caps, reloads and failures.

use std::sync::OnceLock;

use glam::{Affine3A, DAffine3, DVec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Triangle};
use shadowbake_headless::GpuContext;
use shadowbake_runtime::{Event, Frame, Options, Pack};
use shadowbake_tests::*;

use crate::*;

pub const HUT: DVec3 = DVec3::new(380.0, 6.0, 10.0);

pub fn hut() -> Vec<Triangle> {
    moved(&room(0.1), Affine3A::from_translation(HUT.as_vec3()))
}

/// A strip 400 m long, with a sealed hut at its far end.
pub fn strip_triangles() -> Vec<Triangle> {
    [countryside([400, 20], 150, 1), hut()].concat()
}

pub fn strip() -> Pack {
    static PACK: OnceLock<Pack> = OnceLock::new();
    PACK.get_or_init(|| bake(&strip_triangles(), Some(0.05))).clone()
}

pub fn by_hand(vram_bytes: u64, upload_bytes_per_frame: u64) -> Options {
    Options { vram_bytes, upload_bytes_per_frame, threads: false, ..Options::default() }
}

#[test]
fn teleporting_indoors_with_uploads_starved_is_dark_at_once() {
    let mut rig = Rig::new(by_hand(8 << 20, 1 << 20));
    rig.place(strip());
    rig.gpu.settle(&mut rig.shadows, &Frame::default());
    rig.shadows.set_upload_cap(0);
    let inside = rig.shoot(&hut(), camera(HUT, HUT - DVec3::ONE));
    let roof = rig.shoot(&hut(), overhead(HUT + DVec3::Y * 9.0, 1.0));
    rig.shadows.update(&Frame { eye: HUT, suns: &[hard_sun()], ..Frame::default() });
    inside.assert_all(&rig.draw(&inside, "show_sun(pixel)"), false);
    rig.shadows.set_upload_cap(1 << 20);
    roof.assert_all(&rig.sunlit(&roof, hard_sun()), true);
    inside.assert_all(&rig.sunlit(&inside, hard_sun()), false);
}

#[test]
fn a_flight_keeps_to_the_budget_and_the_cap_and_does_not_thrash() {
    let budget = 6 << 20;
    let cap = 600_000;
    assert!(strip().volumes()[0].totals.gpu_bytes() > 10 * budget);
    let mut rig = Rig::new(by_hand(budget, cap));
    rig.place(strip());
    rig.gpu.settle(&mut rig.shadows, &Frame::default());
    let fly_to = |rig: &mut Rig, x: f64| {
        rig.shadows.update(&Frame { eye: DVec3::new(x, 4.0, 10.0), ..Frame::default() });
        rig.shadows.pump(usize::MAX);
        rig.gpu.run(|_| ());
        let counters = rig.shadows.counters();
        assert!(
            counters.uploaded_bytes <= cap
                && counters.resident_bytes <= counters.allocated_bytes
                && counters.allocated_bytes <= budget,
            "{counters:?}"
        );
        counters.uploaded_bytes
    };
    assert!((0..120).map(|frame| fly_to(&mut rig, f64::from(frame) * 100.0 / 60.0)).sum::<u64>() > 2 * budget);
    let paces: Vec<_> = (0..120).map(|frame| fly_to(&mut rig, 200.0 + 0.6 * f64::from(frame % 2))).collect();
    assert_eq!(paces[80..].iter().sum::<u64>(), 0, "{paces:?}");
    assert!(rig.shadows.counters().resident_bytes > budget / 2 && rig.shadows.events().count() == 0);
}

#[test]
fn a_steady_frame_allocates_and_uploads_nothing() {
    let mut rig = Rig::new(by_hand(6 << 20, 1 << 20));
    rig.place(strip());
    let proxies = &[shadowbake_runtime::Proxy::sphere([1.0, 3.0, 1.0], 0.5)];
    let frame = Frame { suns: &[hard_sun()], proxies, ..Frame::default() };
    rig.gpu.settle(&mut rig.shadows, &frame);
    let mut allocations =
        |frame: &Frame| allocation_counter::measure(|| (0..100).for_each(|_| rig.shadows.update(frame))).count_total;
    assert!(allocations(&frame) == 0 && allocations(&Frame { eye: HUT, ..frame }) > 0);
}

/// Every write to the queue allocates, so this also counts uploads.
#[test]
fn a_setter_that_changes_nothing_allocates_and_uploads_nothing() {
    let mut rig = Rig::new(by_hand(64 << 20, 4 << 20));
    let instance = rig.cast(&block());
    rig.gpu.settle(&mut rig.shadows, &Frame::default());
    let mut allocations = |visible: bool| {
        let frame = || {
            rig.shadows.set_transform(instance, DAffine3::IDENTITY).unwrap();
            rig.shadows.set_casts(instance, true).unwrap();
            rig.shadows.set_visible(instance, visible).unwrap();
            rig.shadows.set_host_field(None);
            rig.shadows.update(&Frame::default());
        };
        allocation_counter::measure(frame).count_total
    };
    assert_eq!(allocations(true), 0);
    assert!(allocations(false) > 0);
}

#[test]
fn casters_toward_the_sun_stream_in_before_those_away_from_it() {
    // Two grilles 30 m off, each too fine for coarse levels; the budget holds one.
    let grille = |x: f32| -> Vec<Triangle> {
        (-10..10)
            .flat_map(|bar| cuboid([x - 3.0, 21.0, 0.3 * bar as f32], [x + 3.0, 21.05, 0.3 * bar as f32 + 0.1]))
            .collect()
    };
    let pack = bake(&[grille(21.0), grille(-21.0)].concat(), Some(0.03));
    let mut rig = Rig::new(by_hand(pack.volumes()[0].totals.gpu_bytes() * 9 / 10, 1 << 30));
    rig.place(pack);
    let shot = rig.shoot(&floor(), overhead([0.0, 1.0, 0.0], 1.0));
    for x in [1.0, -1.0] {
        let sun = sun([x, 1.0, 0.0], 0.0);
        shot.assert_shadows(&rig.sunlit(&shot, sun), &grille(21.0 * x), sun, 0.035);
    }
}

/// The hut is dark, something is lit, and the events are as expected.
fn assert_degrades(rig: &mut Rig, expected: impl Fn(&[Event]) -> bool) {
    rig.place(strip());
    let inside = rig.shoot(&hut(), camera(HUT, HUT - DVec3::ONE));
    let above = rig.shoot(&plate([380.0, 30.0, 10.0], 9.0), overhead(HUT + DVec3::Y * 40.0, 1.0));
    inside.assert_all(&rig.sunlit(&inside, hard_sun()), false);
    above.assert_all(&rig.sunlit(&above, hard_sun()), true);
    rig.cast(&block());
    inside.assert_all(&rig.sunlit(&inside, hard_sun()), false);
    let events: Vec<_> = rig.shadows.events().collect();
    assert!(expected(&events), "{events:?}");
}

#[test]
fn small_textures_and_tiny_budgets_degrade_and_say_so_once() {
    let gpu =
        GpuContext::with_limits(|_| wgpu::Limits { max_texture_dimension_3d: 256, ..Default::default() }).unwrap();
    assert_degrades(&mut Rig::on(gpu, Options::default()), |events| {
        matches!(events, [Event::DeviceLimit { limit_bytes: 16_777_216 }])
    });
    assert_degrades(&mut Rig::new(by_hand(1 << 20, 1 << 20)), |events| matches!(events, [Event::OverBudget { .. }]));
}

/// A software adapter's memory is the process's, so a cap on that makes the driver itself refuse.
#[test]
#[cfg(target_os = "linux")]
fn a_refused_allocation_shrinks_the_atlas_and_is_reported_once() {
    use std::process::Command;
    let name = "streaming::a_refused_allocation_shrinks_the_atlas_and_is_reported_once";
    if std::env::var_os("CAPPED").is_none() {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let output =
            alone.args(["--exact", name]).env("CAPPED", "1").env("VK_LOADER_DRIVERS_SELECT", "*lvp*").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("1 passed"), "{report}");
        return;
    }
    let mut rig = Rig::new(by_hand(2 << 30, 1 << 20));
    let big = bake(&countryside([400, 100], 0, 2), Some(0.04));
    assert!(big.volumes()[0].totals.gpu_bytes() > 600 << 20);
    rig.shadows.load(big).and_then(|_| rig.shadows.load(strip())).unwrap();
    let cap = |bytes: String| {
        Command::new("prlimit")
            .args([format!("--pid={}", std::process::id()), format!("--as={bytes}:")])
            .status()
            .unwrap()
    };
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').next().unwrap().parse().unwrap();
    cap((pages * 4096 + (450 << 20)).to_string());
    rig.shadows.update(&Frame::default());
    cap("unlimited".into());
    assert!(rig.shadows.counters().allocated_bytes < 600 << 20);
    assert_degrades(
        &mut rig,
        |events| matches!(events, [Event::OutOfMemory { refused_bytes }] if *refused_bytes > 600 << 20),
    );
}

#[test]
fn a_watched_pack_reloads_and_a_damaged_one_leaves_the_old_shadows() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::default();
    let path = folder.path().join("level.sdfv");
    let other = cuboid([1.0, 1.0, 1.0], [2.0, 1.2, 3.0]);
    let write = |triangles: &[Triangle]| {
        shadowbake::Bake::new(Gltf::of(triangles).save(folder.path().join("level.glb")))
            .unwrap()
            .to_file(&path)
            .unwrap()
    };
    write(&block());
    let pack = rig.shadows.load_watched(&path).unwrap();
    let shot = floor_from_above(&rig);
    rig.shadows.place(pack, None, DAffine3::IDENTITY).unwrap();
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &block(), hard_sun(), 0.03);
    let next_event = |rig: &mut Rig| {
        wait_for("an event", || {
            rig.shadows.update(&Frame::default());
            rig.shadows.events().next()
        })
    };
    write(&other);
    assert!(matches!(next_event(&mut rig), Event::Reloaded(_)));
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &other, hard_sun(), 0.03);

    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert!(next_event(&mut rig).to_string().contains("level.sdfv: "));
    shot.assert_shadows(&rig.sunlit(&shot, hard_sun()), &other, hard_sun(), 0.03);
    rig.shadows.unload(pack);
    shot.assert_all(&rig.sunlit(&shot, hard_sun()), true);
    assert_eq!(rig.shadows.counters().resident_bytes, 0);
}

#[test]
fn shadows_come_back_after_the_device_is_lost() {
    let mut rig = Rig::on(GpuContext::new().unwrap(), Options::default());
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    let before = rig.sunlit(&shot, hard_sun());
    rig.gpu.device.destroy();
    rig.shadows.update(&Frame { suns: &[Default::default()], ..Frame::default() });
    rig.gpu = GpuContext::new().unwrap();
    rig.shadows.recover(&rig.gpu.device, &rig.gpu.queue);
    let shot = floor_from_above(&rig);
    assert!(before.contains(&0.0) && rig.sunlit(&shot, hard_sun()) == before);
}

#[test]
fn losing_the_device_in_mid_stream_stops_nothing() {
    let mut rig = Rig::on(GpuContext::new().unwrap(), by_hand(16 << 20, 1 << 20));
    rig.place(strip());
    for frame in 0..8 {
        if frame == 2 {
            rig.gpu.device.destroy();
            rig.gpu.device.poll(wgpu::PollType::wait_indefinitely()).ok();
        }
        if frame == 5 {
            rig.cast(&block());
        }
        rig.shadows.update(&Frame::default());
        rig.shadows.pump(usize::MAX);
    }
    rig.gpu = GpuContext::new().unwrap();
    rig.shadows.recover(&rig.gpu.device, &rig.gpu.queue);
    let inside = rig.shoot(&hut(), camera(HUT, HUT - DVec3::ONE));
    let roof = rig.shoot(&hut(), overhead(HUT + DVec3::Y * 9.0, 1.0));
    inside.assert_all(&rig.sunlit(&inside, hard_sun()), false);
    roof.assert_all(&rig.sunlit(&roof, hard_sun()), true);
}

#[test]
fn a_pack_of_format_version_1_opens_whole_and_casts() {
    let pack = Pack::from_bytes(include_bytes!("../../../fixtures/version-1.sdfv")).unwrap();
    shadowbake::verify(&pack).unwrap();
    let mut rig = Rig::default();
    let level = rig.place(pack);
    let shot = floor_from_above(&rig);
    shot.assert_shadows(
        &rig.sunlit(&shot, hard_sun()),
        &[block(), cuboid([2.0, 0.0, 2.0], [3.0, 2.0, 2.1])].concat(),
        hard_sun(),
        0.1,
    );
    rig.shadows.detach(level, "Door").unwrap();
}
