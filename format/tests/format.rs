//! Properties of the format, on packs made of arbitrary bricks and sheets.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shadowbake_format::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3, Vec3};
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
    assert!(matches!(check([b"SDFV\x04", &bytes[5..]].concat()), Err(Error::Version { found: 4, .. })));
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

/// The pack's only chunk, after `chunk` has been written and read, and the length of its frame.
fn written_and_read(chunk: &Chunk) -> (Chunk, usize) {
    let count = chunk.bricks.len() as u16;
    let Subtree { link, bytes } = chunk.encode(&[], Link { bricks: [count; 3], ..Link::default() });
    let pack = Pack::from_bytes(pack_of([0; 512], [0; 64]).0).unwrap();
    (pack.decode_chunk(&link, &bytes).unwrap(), bytes.len())
}

/// A full chunk around a ball. Samples are exact within two voxels of it, and their parent's further out.
fn chunk_around_ball(centre: Vec3, radius: f32) -> Chunk {
    let mut chunk = Chunk::default();
    for level in 1..=CHUNK_LEVELS {
        let (_, size) = Chunk::grid(level);
        for cell in (0..size.element_product() as usize).map(|index| cell_position(index, size)) {
            let parent = (level > 1).then(|| Chunk::grid(level - 1).0 + cell_index(cell / 2, size / 2));
            let brick = std::array::from_fn(|at| {
                let within = cell_position(at, UVec3::splat(8)).as_vec3() / 7.0;
                let position = (cell.as_vec3() + within) / size.as_vec3();
                let voxels = (position.distance(centre) - radius).abs() * 7.0 * size.x as f32;
                let in_parent = ((cell % 2).as_vec3() + within) / 2.0;
                let inherited = parent.map(|parent| 2.0 * brick::interpolate(&chunk.bricks[parent], in_parent));
                (inherited.filter(|_| voxels > 2.0).unwrap_or(voxels) * 16.0 + 0.4) as u8
            });
            chunk.bricks.push(brick);
            chunk.cells.push(chunk.bricks.len() as u16);
        }
    }
    chunk
}

#[test]
fn shared_faces_and_inherited_samples_take_next_to_no_room() {
    let chunk = chunk_around_ball(Vec3::new(0.4, 0.5, 0.55), 0.3);
    let (read, bytes) = written_and_read(&chunk);
    assert_eq!(read, chunk);

    // The same bricks in the opposite order have no relatives before them.
    let mut reversed = chunk;
    reversed.bricks.reverse();
    reversed.cells.reverse();
    let (read, unrelated_bytes) = written_and_read(&reversed);
    assert_eq!(read, reversed);
    assert!(3 * bytes < unrelated_bytes, "{bytes} of {unrelated_bytes}");
}

#[test]
fn a_frame_whose_bricks_are_cut_or_padded_is_an_error() {
    let chunk = chunk_around_ball(Vec3::splat(0.5), 0.1);
    let Subtree { link, bytes } = chunk.encode(&[], Link { bricks: [CHUNK_CELLS as u16; 3], ..Link::default() });
    let plain = zstd::bulk::decompress(&bytes, 1 << 20).unwrap();
    let pack = Pack::from_bytes(pack_of([0; 512], [0; 64]).0).unwrap();
    let decode = |plain: &[u8]| {
        let frame = zstd::bulk::compress(plain, 1).unwrap();
        pack.decode_chunk(&Link { checksum: xxhash_rust::xxh3::xxh3_64(&frame), ..link }, &frame)
    };
    assert_eq!(decode(&plain).unwrap(), chunk);
    assert!(decode(&[&plain[..], &[0]].concat()).is_err());
    assert!((0..plain.len()).step_by(97).all(|length| decode(&plain[..length]).is_err()));

    let coding = 2 * CHUNK_CELLS + 2;
    let first_shared_faces = coding + 2;
    let last_near_limit = first_shared_faces + 2 * CHUNK_CELLS - 1;
    for (at, value) in [(coding, 2), (first_shared_faces, 1), (first_shared_faces, 8), (last_near_limit, 255)] {
        let mut changed = plain.clone();
        changed[at] = value;
        assert!(decode(&changed).is_err(), "{value} at {at}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn related_bricks_read_back_whatever_breaks_their_likeness(
        centre in [0.0..1.0f32, 0.0..1.0, 0.0..1.0],
        samples in prop::collection::vec((0..CHUNK_CELLS, 0..512usize, any::<u8>()), 0..300),
        cells in prop::collection::vec((0..CHUNK_CELLS, 0..=CHUNK_CELLS as u16), 0..100),
    ) {
        let mut chunk = chunk_around_ball(centre.into(), 0.3);
        for (brick, at, sample) in samples {
            chunk.bricks[brick][at] = sample;
        }
        for (at, cell) in cells {
            chunk.cells[at] = cell;
        }
        prop_assert!(written_and_read(&chunk).0 == chunk);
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
    fn a_child_inherits_its_parents_filtered_samples(parent: [u8; 512], octant in 0..8usize) {
        let octant = cell_position(octant, UVec3::splat(2));
        let mut child = [0; 512];
        brick::inherit(&parent, octant, &mut child);
        for (at, sample) in child.into_iter().enumerate() {
            let position = (cell_position(at, UVec3::splat(8)) + 7 * octant).as_vec3() / 14.0;
            let filtered = 32.0 * brick::interpolate(&parent, position);
            prop_assert!((f32::from(sample) - filtered.min(255.0)).abs() < 0.51);
        }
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
