//! A brick's samples as packets of vector lanes, and the distances from them to one triangle.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bytes. Vectors stay out of
//! closures, which are compiled without the instruction set unless they are inlined.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use glam::{Vec3, Vec4};
use shadowbake_format::brick::{self, SIDE};

use super::facet::{Facet, gap};

/// A packet is a block of 4×2×2 samples. The more compact it is, the fewer triangles are nearest to part of it.
pub const LANES: usize = 16;
pub const PACKETS: usize = brick::SAMPLES / LANES;
const PACKET_SIZE: [usize; 3] = [4, 2, 2];
/// Where each lane is in its packet, and where each of the first half of the packets starts, along each axis.
const LANE_PLACES: [[f32; LANES]; 3] = places(PACKET_SIZE, [1; 3]);
const PACKET_PLACES: [[f32; LANES]; 3] = places([2, 4, 2], PACKET_SIZE);

const fn places(size: [usize; 3], spacing: [usize; 3]) -> [[f32; LANES]; 3] {
    let mut places = [[0.0; LANES]; 3];
    let mut at = 0;
    while at < LANES {
        places[0][at] = (at % size[0] * spacing[0]) as f32;
        places[1][at] = (at / size[0] % size[1] * spacing[1]) as f32;
        places[2][at] = (at / size[0] / size[1] * spacing[2]) as f32;
        at += 1;
    }
    places
}

/// Each sample's squared distance to the nearest triangle so far.
pub type Squares<S> = [f32x16<S>; PACKETS];

/// The samples of a brick, from its origin.
pub struct Packets<S: Simd> {
    voxel: f32,
    lanes: [f32x16<S>; 3],
    packets: [f32x16<S>; 3],
}

/// A coordinate in a facet's frame: its part for each lane, and for each packet.
pub struct Coordinate<S: Simd> {
    lanes: f32x16<S>,
    packets: [f32; PACKETS],
}

impl<S: Simd> Packets<S> {
    #[inline(always)]
    pub fn new(simd: S, voxel: f32) -> Self {
        let [mut lanes, mut packets] = [[f32x16::splat(simd, voxel); 3]; 2];
        for axis in 0..3 {
            lanes[axis] *= f32x16::from_slice(simd, &LANE_PLACES[axis]);
            packets[axis] *= f32x16::from_slice(simd, &PACKET_PLACES[axis]);
        }
        Self { voxel, lanes, packets }
    }

    /// How far each lane of the packets along an axis is outside a box, squared.
    #[inline(always)]
    fn gaps<const N: usize>(&self, axis: usize, low: Vec3, high: Vec3) -> [f32x16<S>; N] {
        let mut gaps = [self.lanes[axis]; N];
        for (at, squared) in gaps.iter_mut().enumerate() {
            let gap = gap(self.lanes[axis] + (at * PACKET_SIZE[axis]) as f32 * self.voxel, low[axis], high[axis]);
            *squared = gap * gap;
        }
        gaps
    }

    #[inline(always)]
    fn along(&self, axis: Vec3, start: f32) -> Coordinate<S> {
        let [x, y, z] = self.lanes;
        let [first_x, first_y, first_z] = self.packets;
        let first_half = first_x * axis.x + first_y * axis.y + first_z * axis.z;
        let mut packets = [0.0; PACKETS];
        (first_half + start).store_slice(&mut packets[..LANES]);
        (first_half + (start + 4.0 * self.voxel * axis.z)).store_slice(&mut packets[LANES..]);
        Coordinate { lanes: x * axis.x + y * axis.y + z * axis.z, packets }
    }

    /// The packets with a sample within `limit` of a box.
    #[inline(always)]
    pub fn near_box(&self, (low, high): (Vec3, Vec3), limit: f32) -> u32 {
        let [across, down, deep] = self.packets;
        let reach = low - self.packet_size();
        let across = gap(across, reach.x, high.x);
        let down = gap(down, reach.y, high.y);
        let mut packets = 0;
        for half in 0..2 {
            let deep = gap(deep + 4.0 * self.voxel * half as f32, reach.z, high.z);
            let is_near = (across * across + down * down + deep * deep).simd_lt(limit * limit);
            packets |= (is_near.to_bitmask() as u32) << (half * LANES);
        }
        packets
    }

    #[inline(always)]
    fn packet_size(&self) -> Vec3 {
        Vec3::from(PACKET_SIZE.map(|samples| (samples - 1) as f32)) * self.voxel
    }

    /// The packets with a sample within `limit` of a plane.
    #[inline(always)]
    fn near_plane(&self, z: &Coordinate<S>, normal: Vec3, limit: f32) -> u32 {
        let middle = normal.dot(self.packet_size()) / 2.0;
        let slab = normal.abs().dot(self.packet_size()) / 2.0 + limit;
        let mut packets = 0;
        for half in 0..2 {
            let is_near =
                (f32x16::from_slice(z.lanes.token(), &z.packets[half * LANES..][..LANES]) + middle).abs().simd_lt(slab);
            packets |= (is_near.to_bitmask() as u32) << (half * LANES);
        }
        packets
    }

    /// Those of `packets` with a sample that is nearer to a box, and to any plane, than to anything so far.
    #[inline(always)]
    pub fn nearer(
        &self,
        best: &Squares<S>,
        mut packets: u32,
        (low, high): (Vec3, Vec3),
        z: Option<&Coordinate<S>>,
    ) -> u32 {
        let across = self.gaps::<2>(0, low, high);
        let down = self.gaps::<4>(1, low, high);
        let deep = self.gaps::<4>(2, low, high);
        let mut nearer = 0;
        while packets != 0 {
            let packet = packets.trailing_zeros() as usize % PACKETS;
            packets &= packets - 1;
            let mut bound = across[packet % 2] + down[packet / 2 % 4] + deep[packet / 8];
            if let Some(z) = z {
                bound = bound.max((z.lanes + z.packets[packet]) * (z.lanes + z.packets[packet]));
            }
            nearer |= u32::from(bound.simd_lt(best[packet]).any_true()) << packet;
        }
        nearer
    }

    #[inline(always)]
    pub fn lower_to_half_plane(&self, best: &mut Squares<S>, [height, inside]: [Vec4; 2]) {
        let z = self.along(height.truncate(), height.w);
        if inside == Vec4::ZERO {
            for (best, offset) in best.iter_mut().zip(z.packets) {
                *best = least(*best, (z.lanes + offset) * (z.lanes + offset));
            }
            return;
        }
        let y = self.along(inside.truncate(), inside.w);
        for (packet, best) in best.iter_mut().enumerate() {
            let z = z.lanes + z.packets[packet];
            let outside = (y.lanes + y.packets[packet]).min(0.0);
            *best = least(*best, z * z + outside * outside);
        }
    }

    /// Lowers each sample to its distance from a triangle. `packets` are the only ones worth a look, if they are known.
    #[inline(always)]
    pub fn lower(&self, best: &mut Squares<S>, facet: &Facet, origin: Vec3, limit: f32, packets: Option<u32>) {
        let start = facet.local(origin);
        let around = (facet.min - origin, facet.max - origin);
        let z = self.along(facet.normal(), start[2]);
        let packets = match packets {
            Some(packets) => packets,
            None => self.near_box(around, limit) & self.near_plane(&z, facet.normal(), limit),
        };
        let mut packets = self.nearer(best, packets, around, Some(&z));
        if packets == 0 {
            return;
        }
        let x = self.along(facet.axes[0], start[0]);
        let y = self.along(facet.axes[1], start[1]);
        while packets != 0 {
            let packet = packets.trailing_zeros() as usize % PACKETS;
            packets &= packets - 1;
            let z = z.lanes + z.packets[packet];
            best[packet] = least(
                best[packet],
                facet.squared_in_plane(x.lanes + x.packets[packet], y.lanes + y.packets[packet]) + z * z,
            );
        }
    }
}

/// Squares order as their bits do, and integer instructions have units to spare while the float ones are busy.
#[inline(always)]
fn least<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    a.bitcast::<i32x16<S>>().min(b.bitcast::<i32x16<S>>()).bitcast()
}

/// Where each row of a packet starts in its brick.
#[inline(always)]
pub fn rows(packet: usize) -> [usize; 4] {
    let first = 4 * (packet % 2) + 2 * SIDE * (packet / 2 % 4 + SIDE * (packet / 8));
    [first, first + SIDE, first + SIDE * SIDE, first + SIDE * SIDE + SIDE]
}
