//! Packs that earlier bakers wrote.

use std::fs;

use shadowbake::format::Chunk;
use shadowbake::glam::{Affine3A, Quat, vec3};
use shadowbake_fixtures::shapes::{cuboid, moved, plate};
use xxhash_rust::xxh3::xxh3_64;

use crate::*;

const VERSION_2: &[u8] = include_bytes!("../../../fixtures/version-2.sdfv");
const VERSION_3: &[u8] = include_bytes!("../../../fixtures/version-3.sdfv");

/// What `version-3.sdfv` was baked from.
fn crate_on_floor() -> Vec<Triangle> {
    let turn = Affine3A::from_rotation_translation(Quat::from_scaled_axis(vec3(0.3, 0.5, 0.2)), Vec3::Y);
    [plate([0.0; 3], 3.0), moved(&cuboid([0.0; 3], [1.0; 3]), turn)].concat()
}

/// The bricks of all of an entry's chunks.
fn bricks_of(pack: &Pack, asset: &str) -> Vec<u8> {
    let entry = pack.entries().iter().find(|entry| entry.key.asset() == asset).unwrap();
    let volumes = entry.placements.iter().flat_map(|placement| &pack.volumes()[pack.volume_numbers(placement)]);
    let mut chunks: Vec<Chunk> = volumes.map(|volume| pack.read_base(volume).unwrap()).collect();
    let mut bricks = Vec::new();
    while let Some(chunk) = chunks.pop() {
        bricks.extend(chunk.bricks.as_flattened());
        chunks.extend(chunk.links.iter().map(|link| pack.read_chunk(link).unwrap()));
    }
    bricks
}

#[test]
fn a_pack_of_format_version_3_opens_whole_and_holds_its_distances() {
    let pack = Pack::from_bytes(VERSION_3).unwrap();
    assert_eq!(pack.version(), 3);
    shadowbake::verify(&pack).unwrap();
    assert!(pack.entries()[0].rejected.iter().any(|rejected| rejected.totals.bricks > 0));
    assert_holds(&pack, &crate_on_floor(), pack.volumes()[0].finest_voxel());
    assert_eq!(
        xxh3_64(&bricks_of(&pack, "crate")),
        0x4722_8c35_f7db_b6e3,
        "its samples are not the ones that were written"
    );
}

#[test]
fn packs_of_two_versions_merge_with_their_bricks_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("2.sdfv"), VERSION_2).unwrap();
    fs::write(folder.path().join("3.sdfv"), VERSION_3).unwrap();
    run(folder.path(), "merge 2.sdfv 3.sdfv -o both.sdfv");
    let both = Pack::open(folder.path().join("both.sdfv")).unwrap();
    for pack in [VERSION_2, VERSION_3].map(|bytes| Pack::from_bytes(bytes).unwrap()) {
        let asset = pack.entries()[0].key.asset();
        assert!(bricks_of(&both, asset) == bricks_of(&pack, asset));
    }
}
