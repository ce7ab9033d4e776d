//! Properties of the format, on packs made of arbitrary bricks and sheets.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shadowbake_format::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shadowbake_format::sheet::Layer;
use shadowbake_format::*;

/// One top brick, refined by a chunk with one brick and one sheet.
fn pack_of(brick: Brick, heights: [u16; 64]) -> (Vec<u8>, Chunk) {
    let mut cells = vec![0; CHUNK_CELLS];
    (cells[0], cells[1]) = (1, SHEET_CELL);
    let chunk = Chunk {
        cells,
        bricks: vec![brick],
        layers: vec![Layer { axis: 1, continues: false, heights }],
        links: Vec::new(),
    };
    let link = Link { bricks: [1; 3], ..Link::default() };
    let below = [chunk.encode(&[], link)];
    let base = Chunk { cells: vec![1], bricks: vec![[9; 512]], ..Chunk::default() }.encode(&below, link);

    let (bounds, grid) = (
        Bounds { min: DVec3::ZERO, max: DVec3::splat(7.0) },
        Grid { origin: DVec3::ZERO, voxel: 1.0, size: UVec3::ONE },
    );
    let (totals, mut writer) = (base.link.base_totals(1) + below[0].link.totals(), PackWriter::default());
    let volume = writer.add_volume(
        Volume {
            source: 1,
            kind: VolumeKind::Solid,
            grid,
            depth: 1,
            bounds,
            sheet_voxel: 0.5,
            totals,
            base: base.link,
        },
        base.bytes,
    );
    let placements = vec![Placement { volume, transform: DAffine3::IDENTITY, name: "part".into() }];
    writer.add_entry(Entry {
        key: Key::plain("a"),
        source: 2,
        triangles: 3,
        bounds,
        placements,
        skipped: Vec::new(),
        costs: Vec::new(),
        rejected: Vec::new(),
    });
    (writer.finish().unwrap().concat(), chunk)
}

fn check(bytes: Vec<u8>) -> Result<(), Error> {
    let pack = Pack::from_bytes(bytes)?;
    pack.volumes().iter().try_for_each(|volume| pack.verify(volume))
}

#[test]
fn every_cut_and_every_flipped_bit_is_an_error() {
    let (bytes, _) = pack_of(std::array::from_fn(|at| at as u8), [30_000; 64]);
    check(bytes.clone()).unwrap();
    for at in 0..bytes.len() {
        assert!(check(bytes[..at].to_vec()).is_err(), "cut at {at}");
        for bit in 0..8 {
            let mut flipped = bytes.clone();
            flipped[at] ^= 1 << bit;
            assert!(check(flipped).is_err(), "byte {at}");
        }
    }
    assert!(check([&bytes[..], &[0]].concat()).is_err());
    let as_text = bytes.iter().copied().filter(|&byte| byte != b'\r').collect();
    assert!(check(as_text).is_err_and(|error| error.to_string().contains("as binary")));
    assert!(matches!(check([b"SDFV\x03", &bytes[5..]].concat()), Err(Error::Version { found: 3, .. })));
}

#[test]
fn a_veil_is_written_only_right_after_its_volume() {
    use VolumeKind::*;
    let sound = Pack::from_bytes(pack_of([0; 512], [0; 64]).0).unwrap();
    let frames = sound.read_subtree(&sound.volumes()[0].base).unwrap().bytes;
    let write = |kinds: &[VolumeKind]| {
        let mut writer = PackWriter::default();
        for (source, &kind) in (0..).zip(kinds) {
            writer.add_volume(Volume { source, kind, ..sound.volumes()[0].clone() }, frames.clone());
        }
        writer.add_entry(sound.entries()[0].clone());
        writer.finish().map(|parts| Pack::from_bytes(parts.concat()).unwrap())
    };
    let pack = write(&[Veiled, Veil]).unwrap();
    assert_eq!(Vec::from_iter(pack.volumes().iter().map(|volume| volume.kind)), [Veiled, Veil]);
    for kinds in [&[Veiled][..], &[Veil], &[Veiled, Solid], &[Veiled, Veiled, Veil]] {
        assert!(write(kinds).is_err(), "{kinds:?}");
    }
}

#[test]
fn a_volume_that_claims_an_absurd_size_is_an_error() {
    let sound = Pack::from_bytes(pack_of([0; 512], [0; 64]).0).unwrap();
    for size in [1 << 41, u64::MAX / 2] {
        let mut volume = sound.volumes()[0].clone();
        volume.base.subtree_bytes = size;
        volume.totals.chunks = size;
        let mut writer = PackWriter::default();
        writer.add_volume(volume, Vec::new());
        writer.add_entry(sound.entries()[0].clone());
        assert!(writer.finish().is_err_and(|error| error.to_string().contains("impossible")));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_chunk_reads_back(brick: [u8; 512], heights: [u16; 64]) {
        let (bytes, chunk) = pack_of(brick, heights);
        let pack = Pack::from_bytes(bytes).unwrap();
        prop_assert_eq!(pack.read_chunk(&pack.read_base(&pack.volumes()[0]).unwrap().links[0]).unwrap(), chunk);
        // The second sample of the brick's second row is half a top voxel along x and y.
        let mut field = Field::new(&pack, pack.find(None, DMat3::IDENTITY).unwrap());
        prop_assert!((field.sample(0, DVec3::new(0.5, 0.5, 0.0)).unwrap().distance - f64::from(brick[9]) / 32.0).abs() < 1e-4);
    }

    #[test]
    fn sign_and_float_noise_do_not_change_a_key(degrees in [0..24, 0..24], hundredths in 1..2000, noise in -1e-7..1e-7f64) {
        let [yaw, pitch] = degrees.map(|steps| f64::from(15 * steps).to_radians());
        let (rotation, scale) = (DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(pitch), DVec3::splat(f64::from(hundredths) / 100.0));
        let key = Key::new("a", rotation, scale);
        prop_assert_eq!(&key, &Key::new("a", -(rotation.as_quat().as_dquat() * DQuat::from_rotation_z(noise)), scale * (1.0 + noise)));
        prop_assert_ne!(&key, &Key::new("a", rotation * DQuat::from_rotation_z(0.01), scale));
        prop_assert!(key.matrix().abs_diff_eq(DMat3::from_quat(rotation) * scale.x, 2e-3 * scale.x));
    }

    #[test]
    fn stretches_are_the_singular_values(a in [-3.0..3.0, -3.0..3.0, -3.0..3.0], scale in [0.01..9.0, 0.01..9.0, 0.01..9.0]) {
        let (turn, scale) = (|axis: DVec3| DMat3::from_quat(DQuat::from_scaled_axis(axis)), DVec3::from(scale));
        let (least, most) = stretches(turn(a.into()) * DMat3::from_diagonal(scale) * turn(scale));
        prop_assert!((least - scale.min_element()).abs() < 1e-9 && (most - scale.max_element()).abs() < 1e-9);
    }
}
