//! Ties [`BAKER_FINGERPRINT`] to what the baker really makes.

#[path = "../../src/cache/fingerprint.rs"]
mod stated;

use glam::{Vec3, vec3};
use serde_json::json;
use shadowbake::{Bake, Settings};
use shadowbake_fixtures::shapes::{cuboid, plate, quad, surface};
use shadowbake_fixtures::{Gltf, Random, png};
use shadowbake_format::{Chunk, Pack};
use stated::BAKER_FINGERPRINT;
use xxhash_rust::xxh3::Xxh3;

/// A level that takes every path through the baker. It uses no sines, which differ between platforms.
fn level() -> Gltf {
    let mut random = Random(1);
    let mut gltf = Gltf::of(&[plate([0.0; 3], 8.0), cuboid([0.0; 3], [1.0, 2.0, 0.1])].concat());
    let hill = surface([12, 12], |u, v| vec3(3.0 * u - 4.0, 8.0 * u * (1.0 - u) * v * (1.0 - v), 3.0 * v));
    gltf.add(&hill, json!({}));
    let shards: Vec<_> = (0..200).map(|_| [(); 3].map(|()| random.point(0.2) + Vec3::ONE * 2.0)).collect();
    gltf.add(&shards, json!({}));
    gltf.add(&[[Vec3::ZERO, Vec3::X * 0.1, vec3(9e3, 1e3, 4e3)]], json!({}));
    gltf.add(&cuboid([0.0; 3], [0.3; 3]), json!({"extras": {"shadow_voxel": 0.02}, "translation": [3, 1, 0]}));
    gltf.add(&cuboid([0.0; 3], [0.4, 1.0, 0.1]), json!({"name": "Door", "extras": {"shadow_volume": true}}));
    let leaf = png(64, |u, v| (u - 0.5) * (u - 0.5) + (v - 0.4) * (v - 0.4) < 0.1);
    let card = gltf.cards(&quad(Vec3::Y, Vec3::X, vec3(0.0, 1.0, 0.3)), &leaf);
    for at in 0..8 {
        gltf.root(json!({"mesh": card, "translation": [-3, 1, at - 4]}));
    }
    for wire in 0..40 {
        gltf.add(&quad(vec3(0.03 * wire as f32, 0.0, -3.0), Vec3::X * 0.002, Vec3::Y), json!({}));
    }
    let hair = png(512, |u, _| (u * 128.0).fract() < 0.25);
    let card = gltf.cards(&quad(vec3(2.0, 1.0, -3.0), Vec3::X * 0.5, Vec3::Y * 0.5), &hair);
    gltf.root(json!({"mesh": card}));
    gltf
}

/// Hashes all that a chunk and its descendants hold, but not their source hashes, which depend on the fingerprint.
fn hash_subtree(pack: &Pack, chunk: &Chunk, hasher: &mut Xxh3) {
    hasher.update(bytemuck::cast_slice(&chunk.cells));
    hasher.update(chunk.bricks.as_flattened());
    for layer in &chunk.layers {
        hasher.update(&[layer.axis, layer.continues.into()]);
        hasher.update(bytemuck::cast_slice(&layer.heights));
    }
    for link in &chunk.links {
        hasher.update(&link.cell.to_le_bytes());
        hash_subtree(pack, &pack.read_chunk(link).unwrap(), hasher);
    }
}

#[test]
fn the_fingerprint_is_that_of_this_baker() {
    let folder = tempfile::tempdir().unwrap();
    let level = level().save(folder.path().join("level.glb"));
    let mut hasher = Xxh3::new();
    for voxel_metres in [None, Some(0.2)] {
        let mut bake = Bake::new(&level).unwrap();
        bake.assets[0].settings = Settings { voxel_metres, ..Settings::default() };
        let pack = Pack::from_bytes(bake.to_bytes().unwrap()).unwrap();
        for placement in &pack.entries()[0].placements {
            hasher.update(bytemuck::bytes_of(&placement.transform.to_cols_array()));
        }
        for volume in pack.volumes() {
            hasher.update(bytemuck::bytes_of(&volume.grid.origin.extend(volume.grid.voxel).to_array()));
            hash_subtree(&pack, &pack.read_base(volume).unwrap(), &mut hasher);
        }
    }
    let fingerprint = hasher.digest();
    assert!(
        fingerprint == BAKER_FINGERPRINT,
        "The baker now makes other bytes. If that is meant, set BAKER_FINGERPRINT to {fingerprint:#018x}."
    );
}
