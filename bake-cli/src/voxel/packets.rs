//! A brick's samples as packets of vector lanes, and the distances from them to one triangle.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bytes. Vectors stay out of
//! closures, which are compiled without the instruction set unless they are inlined.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, i32x16};
use glam::{Vec3, Vec4};
use shadowbake_format::brick::{self, SIDE};

use super::facet::{Facet, gap};

/// A packet is a block of 4×2×2 samples. The more compact it is, the fewer triangles are nearest to part of it.
pub const LANES: usize = 16;
pub const PACKETS: usize = brick::SAMPLES / LANES;
/// The packets that share two slices of a brick.
const PACKETS_PER_SLAB: usize = 8;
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
    /// Where the samples are along any axis.
    row: f32x8<S>,
    lanes: [f32x16<S>; 3],
    packets: [f32x16<S>; 3],
}

/// Each sample's squared distance to a box, in two parts.
struct Gaps<S: Simd> {
    /// Along x and y, for either slice of each packet of a slab.
    flat: [f32x8<S>; PACKETS_PER_SLAB],
    /// Along z, for each slice.
    deep: [f32; SIDE],
}

impl<S: Simd> Gaps<S> {
    #[inline(always)]
    fn of(&self, packet: usize) -> f32x16<S> {
        let flat = self.flat[packet % PACKETS_PER_SLAB];
        let slice = packet / PACKETS_PER_SLAB * 2;
        (flat + self.deep[slice]).combine(flat + self.deep[slice + 1])
    }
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
        let row = f32x8::from_slice(simd, &[0., 1., 2., 3., 4., 5., 6., 7.]) * voxel;
        Self { voxel, row, lanes, packets }
    }

    #[inline(always)]
    fn gaps(&self, (low, high): (Vec3, Vec3)) -> Gaps<S> {
        let simd = self.row.token();
        let mut squares = [[0.0; SIDE]; 3];
        for (axis, squares) in squares.iter_mut().enumerate() {
            let gap = gap(self.row, low[axis], high[axis]);
            (gap * gap).store_slice(squares);
        }
        let [across, down, deep] = squares;
        let mut flat = [self.row; PACKETS_PER_SLAB];
        for (packet, flat) in flat.iter_mut().enumerate() {
            let first_row = packet / 2 * 2;
            let rows = f32x4::splat(simd, down[first_row]).combine(f32x4::splat(simd, down[first_row + 1]));
            *flat = rows + f32x8::block_splat(f32x4::from_slice(simd, &across[packet % 2 * 4..][..4]));
        }
        Gaps { flat, deep }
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
    pub fn nearer(&self, best: &Squares<S>, mut packets: u32, around: (Vec3, Vec3), z: Option<&Coordinate<S>>) -> u32 {
        let gaps = self.gaps(around);
        let mut nearer = 0;
        while packets != 0 {
            let packet = packets.trailing_zeros() as usize % PACKETS;
            packets &= packets - 1;
            let mut bound = gaps.of(packet);
            if let Some(z) = z {
                bound = bound.max((z.lanes + z.packets[packet]) * (z.lanes + z.packets[packet]));
            }
            nearer |= u32::from(bound.simd_lt(best[packet]).any_true()) << packet;
        }
        nearer
    }

    #[inline(always)]
    pub fn lower_to_box(&self, best: &mut Squares<S>, around: (Vec3, Vec3)) {
        let gaps = self.gaps(around);
        for (slab, best) in best.as_chunks_mut::<PACKETS_PER_SLAB>().0.iter_mut().enumerate() {
            for (packet, best) in best.iter_mut().enumerate() {
                *best = least(*best, gaps.of(PACKETS_PER_SLAB * slab + packet));
            }
        }
    }

    /// As [`Self::lower`], for the rectangle on a triangle's longest edge.
    #[inline(always)]
    pub fn lower_to_rectangle(
        &self,
        best: &mut Squares<S>,
        facet: &Facet,
        origin: Vec3,
        limit: f32,
        packets: Option<u32>,
    ) {
        let start = facet.local(origin);
        let height = facet.apex().y;
        let x = self.along(facet.axes[0], start[0]);
        let y = self.along(facet.axes[1], start[1]);
        let z = self.along(facet.normal(), start[2]);
        let mut packets = match packets {
            Some(packets) => packets,
            None => self.near_box(facet.box_from(origin), limit + height),
        };
        packets &= self.near_plane(&z, facet.normal(), limit) & self.near_plane(&y, facet.axes[1], limit + height);
        while packets != 0 {
            let packet = packets.trailing_zeros() as usize % PACKETS;
            packets &= packets - 1;
            let x = gap(x.lanes + x.packets[packet], 0.0, facet.lengths[0]);
            let y = gap(y.lanes + y.packets[packet], 0.0, height);
            let z = z.lanes + z.packets[packet];
            best[packet] = least(best[packet], x * x + y * y + z * z);
        }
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
        let around = facet.box_from(origin);
        let z = self.along(facet.normal(), start[2]);
        let packets = match packets {
            Some(packets) => packets,
            None => self.near_box(around, limit) & self.near_plane(&z, facet.normal(), limit),
        };
        if packets == 0 {
            return;
        }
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

/// Two rows of the slice at `z`, in a brick's order. They are halves of two packets, side by side.
#[inline(always)]
pub fn pair_of_rows<S: Simd>(squares: &Squares<S>, pair: usize, z: usize) -> f32x16<S> {
    let first = 2 * pair + PACKETS_PER_SLAB * (z / 2);
    let left: &[f32; LANES] = &squares[first];
    let right: &[f32; LANES] = &squares[first + 1];
    let left = &left.as_chunks::<4>().0[2 * (z % 2)..];
    let right = &right.as_chunks::<4>().0[2 * (z % 2)..];
    f32x16::from_slice(squares[first].token(), [left[0], right[0], left[1], right[1]].as_flattened())
}
