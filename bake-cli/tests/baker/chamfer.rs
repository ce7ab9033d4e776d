//! The chamfer transform, against the closed form of its shortest paths.

#[path = "../../src/voxel/chamfer.rs"]
mod transform;

use fearless_simd::Level;
use glam::UVec3;
use shadowbake_format::cell_position;
use transform::{FAR, Samples};

/// A step along one, two and three axes, in 64ths of a voxel.
const WEIGHTS: [u16; 3] = [64, 90, 111];

#[test]
fn every_sample_gets_its_shortest_path() {
    let size = UVec3::new(41, 9, 22);
    let seeds = [UVec3::ZERO, UVec3::new(40, 3, 11), UVec3::new(17, 8, 21)];
    let samples = Samples::new(Level::new(), size, |z, slice| {
        for seed in seeds.iter().filter(|seed| seed.z == z) {
            slice.starting_at(seed.x, seed.y)[0] = 0;
        }
    });
    for place in (0..size.element_product() as usize).map(|at| cell_position(at, size)) {
        let path = |seed: &UVec3| {
            let mut steps = (seed.as_ivec3() - place.as_ivec3()).abs().as_uvec3().to_array().map(|steps| steps as u16);
            steps.sort();
            let [least, middle, most] = steps;
            least * WEIGHTS[2] + (middle - least) * WEIGHTS[1] + (most - middle) * WEIGHTS[0]
        };
        assert_eq!(samples.starting_at(place)[0], seeds.iter().map(path).fold(FAR, u16::min), "at {place}");
    }
}
