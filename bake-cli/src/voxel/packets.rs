//! A brick's samples as packets of vector lanes, and the distances from them to one triangle.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bytes. Vectors stay out of
//! closures, which are compiled without the instruction set unless they are inlined.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16, i32x16, mask32x8, mask32x16};
use glam::{Vec2, Vec3, Vec3A, Vec4};
use shadowbake_format::brick::{self, SIDE};

use super::bits::Bits;
use super::facet::{Facet, gap};

/// A packet is a block of 4×2×2 samples. The more compact it is, the fewer triangles are nearest to part of it.
pub const LANES: usize = 16;
pub const PACKETS: usize = brick::SAMPLES / LANES;
/// The packets that share two slices of a brick.
const PACKETS_PER_SLAB: usize = 8;
const SLABS: usize = PACKETS / PACKETS_PER_SLAB;
/// From a packet's centre to its outermost samples, in voxels.
const PACKET_RADII: Vec3A = Vec3A::new(1.5, 0.5, 0.5);
/// Where each lane is from the centre of its packet, along each axis.
const LANE_PLACES: [[f32; LANES]; 3] = [
    [-1.5, -0.5, 0.5, 1.5, -1.5, -0.5, 0.5, 1.5, -1.5, -0.5, 0.5, 1.5, -1.5, -0.5, 0.5, 1.5],
    [-0.5, -0.5, -0.5, -0.5, 0.5, 0.5, 0.5, 0.5, -0.5, -0.5, -0.5, -0.5, 0.5, 0.5, 0.5, 0.5],
    [-0.5, -0.5, -0.5, -0.5, -0.5, -0.5, -0.5, -0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5],
];
/// The centres of a slab's packets along x and y, and of the slabs along z.
const PACKET_PLACES: [[f32; PACKETS_PER_SLAB]; 2] =
    [[1.5, 5.5, 1.5, 5.5, 1.5, 5.5, 1.5, 5.5], [0.5, 0.5, 2.5, 2.5, 4.5, 4.5, 6.5, 6.5]];
const SLAB_PLACES: [f32; SLABS] = [0.5, 2.5, 4.5, 6.5];
/// A triangle that is longer than this may lie across a corner of its box, so packets are also tested across its width.
const MIN_SLANTED_VOXELS: f32 = 4.0;

/// A bit for each packet.
pub const ALL_PACKETS: Bits = Bits((1 << PACKETS) - 1);

/// Each sample's squared distance to the nearest triangle so far.
pub type Squares<S> = [f32x16<S>; PACKETS];

/// A lane for each packet, a slab at a time.
type PacketMask<S> = [mask32x8<S>; SLABS];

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
        let slice = packet / PACKETS_PER_SLAB % SLABS * 2;
        (flat + self.deep[slice]).combine(flat + self.deep[slice + 1])
    }
}

/// Each sample's height over a plane, in two parts.
struct Heights<S: Simd> {
    /// At the centre of each packet.
    centres: [f32; PACKETS],
    /// From there to each lane.
    lanes: f32x16<S>,
}

impl<S: Simd> Heights<S> {
    #[inline(always)]
    fn of(&self, packet: usize) -> f32x16<S> {
        self.lanes + self.centres[packet % PACKETS]
    }
}

/// A triangle, as it lies in a brick.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub facet: &'a Facet,
    /// The brick's origin in the triangle's frame.
    pub start: Vec3A,
    /// The packets that it may be nearest to.
    pub packets: Bits,
}

/// The samples of a brick. Places are measured from its origin.
pub struct Packets<'a, S: Simd> {
    squares: &'a mut Squares<S>,
    /// No distance that is greater than this is wanted.
    limit: f32,
    voxel: f32,
    /// Where the samples are along any axis.
    row: f32x8<S>,
    lanes: [f32x16<S>; 3],
    /// The centres of the first slab's packets, along each axis.
    centres: [f32x8<S>; 3],
    slab_spacing: f32x8<S>,
    /// The centre of each slab along z.
    slabs: f32x4<S>,
    radii: Vec3A,
}

impl<'a, S: Simd> Packets<'a, S> {
    /// All of `squares` must be `limit` squared.
    #[inline(always)]
    pub fn new(simd: S, squares: &'a mut Squares<S>, voxel: f32, limit: f32) -> Self {
        let [x, y, z] = &LANE_PLACES;
        let [across, down] = &PACKET_PLACES;
        Self {
            squares,
            limit,
            voxel,
            row: f32x8::from_slice(simd, &[0., 1., 2., 3., 4., 5., 6., 7.]) * voxel,
            lanes: [
                f32x16::from_slice(simd, x) * voxel,
                f32x16::from_slice(simd, y) * voxel,
                f32x16::from_slice(simd, z) * voxel,
            ],
            centres: [
                f32x8::from_slice(simd, across) * voxel,
                f32x8::from_slice(simd, down) * voxel,
                f32x8::splat(simd, SLAB_PLACES[0] * voxel),
            ],
            slab_spacing: f32x8::splat(simd, 2.0 * voxel),
            slabs: f32x4::from_slice(simd, &SLAB_PLACES) * voxel,
            radii: PACKET_RADII * voxel,
        }
    }

    #[inline(always)]
    fn lower(&mut self, packet: usize, squares: f32x16<S>) {
        let best = &mut self.squares[packet % PACKETS];
        *best = least(*best, squares);
    }

    #[inline(always)]
    fn gaps(&self, [low, high]: [Vec3A; 2]) -> Gaps<S> {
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

    /// The height of each packet's centre over a plane. `start` is that of the brick's origin.
    #[inline(always)]
    fn centre_heights(&self, normal: Vec3, start: f32) -> [f32x8<S>; SLABS] {
        let [across, down, deep] = self.centres;
        let first = (across * normal.x + down * normal.y) + (deep * normal.z + start);
        let rise = self.slab_spacing * normal.z;
        let second = first + rise;
        [first, second, first + (rise + rise), second + (rise + rise)]
    }

    #[inline(always)]
    fn heights(&self, normal: Vec3, start: f32) -> Heights<S> {
        let [x, y, z] = self.lanes;
        let mut centres = [0.0; PACKETS];
        let (slabs, _) = centres.as_chunks_mut::<PACKETS_PER_SLAB>();
        for (slab, out) in self.centre_heights(normal, start).iter().zip(slabs) {
            slab.store_slice(out);
        }
        Heights { centres, lanes: x * normal.x + y * normal.y + z * normal.z }
    }

    /// Keeps the packets that may have a sample within `limit` of a plane.
    #[inline(always)]
    fn keep_near_plane(&self, mask: &mut PacketMask<S>, normal: Vec3, start: f32, limit: f32) {
        let reach = limit + (Vec3A::from(normal).abs() * self.radii).element_sum();
        for (mask, heights) in mask.iter_mut().zip(&self.centre_heights(normal, start)) {
            *mask &= heights.abs().simd_lt(reach);
        }
    }

    /// The packets that may have a sample within the limit of a triangle. `start` is the brick's origin in its frame,
    /// and `margin` is how far what stands in for it may reach outside its box.
    #[inline(always)]
    pub fn near_facet(&self, facet: &Facet, origin: Vec3A, start: Vec3A, margin: f32) -> Bits {
        let mut mask = self.near_box(facet.box_from(origin), self.limit + margin);
        self.keep_near_plane(&mut mask, facet.normal(), start.z, self.limit);
        if facet.lengths[0] > MIN_SLANTED_VOXELS * self.voxel {
            let middle = facet.apex().y / 2.0;
            self.keep_near_plane(&mut mask, facet.axis(1), start.y - middle, self.limit + middle);
        }
        to_bits(mask)
    }

    /// The packets with a sample within `limit` of a box.
    #[inline(always)]
    fn near_box(&self, [low, high]: [Vec3A; 2], limit: f32) -> PacketMask<S> {
        let low = low - self.radii;
        let high = high + self.radii;
        let across = gap(self.centres[0], low.x, high.x);
        let down = gap(self.centres[1], low.y, high.y);
        let deep = gap(self.slabs, low.z, high.z);
        let flat = across * across + down * down;
        let room = f32x4::splat(flat.token(), limit * limit) - deep * deep;
        [flat.simd_lt(room[0]), flat.simd_lt(room[1]), flat.simd_lt(room[2]), flat.simd_lt(room[3])]
    }

    /// The packets with a sample that is nearer to a box than to anything so far.
    #[inline(always)]
    pub fn nearer_to_box(&self, around: [Vec3A; 2]) -> Bits {
        let gaps = self.gaps(around);
        let mut nearer = 0;
        for packet in to_bits(self.near_box(around, self.limit)) {
            let bound = gaps.of(packet);
            nearer |= u64::from(bound.simd_lt(self.squares[packet % PACKETS]).any_true()) << packet;
        }
        Bits(nearer)
    }

    /// Lowers the samples of some packets to their distances from a box.
    #[inline(always)]
    pub fn lower_to_box(&mut self, around: [Vec3A; 2], packets: Bits) {
        let gaps = self.gaps(around);
        if packets != ALL_PACKETS {
            for packet in packets {
                self.lower(packet, gaps.of(packet));
            }
            return;
        }
        // With fixed counts, these loops are unrolled.
        for slab in 0..SLABS {
            for packet in 0..PACKETS_PER_SLAB {
                let packet = PACKETS_PER_SLAB * slab + packet;
                self.lower(packet, gaps.of(packet));
            }
        }
    }

    /// Lowers each sample to its distance from what [`Facet::half_plane`] gives.
    #[inline(always)]
    pub fn lower_to_half_plane(&mut self, [plane, edge]: [Vec4; 2]) {
        let z = self.heights(plane.truncate(), plane.w);
        if edge == Vec4::ZERO {
            for packet in 0..PACKETS {
                self.lower(packet, z.of(packet) * z.of(packet));
            }
            return;
        }
        let y = self.heights(edge.truncate(), edge.w);
        for packet in 0..PACKETS {
            let outside = positive(y.of(packet));
            self.lower(packet, z.of(packet) * z.of(packet) + outside * outside);
        }
    }

    /// As [`Self::lower_to_triangle`], where two edges matter and no corner does.
    #[inline(always)]
    pub fn lower_to_strip(&mut self, &Placed { facet, start, packets }: &Placed, edges: u8) {
        let first = facet.edge_plane(edges.trailing_zeros() as usize, start);
        let second = facet.edge_plane(edges.ilog2() as usize, start);
        let first = self.heights(first.truncate(), first.w);
        let second = self.heights(second.truncate(), second.w);
        let z = self.heights(facet.normal(), start.z);
        for packet in packets {
            let outside = positive(first.of(packet).max(second.of(packet)));
            self.lower(packet, z.of(packet) * z.of(packet) + outside * outside);
        }
    }

    /// As [`Self::lower_to_triangle`], for the rectangle on a triangle's longest edge.
    #[inline(always)]
    pub fn lower_to_rectangle(&mut self, &Placed { facet, start, packets }: &Placed) {
        let half = Vec2::new(facet.lengths[0], facet.apex().y) / 2.0;
        let x = self.heights(facet.axis(0), start.x - half.x);
        let y = self.heights(facet.axis(1), start.y - half.y);
        let z = self.heights(facet.normal(), start.z);
        for packet in packets {
            let x = positive(x.of(packet).abs() - half.x);
            let y = positive(y.of(packet).abs() - half.y);
            let z = z.of(packet);
            self.lower(packet, x * x + y * y + z * z);
        }
    }

    /// Lowers each sample to its distance from a triangle.
    #[inline(always)]
    pub fn lower_to_triangle(&mut self, &Placed { facet, start, packets }: &Placed) {
        let apex = facet.apex();
        let x = self.heights(facet.axis(0), start.x - apex.x);
        let y = self.heights(facet.axis(1), start.y - apex.y);
        let z = self.heights(facet.normal(), start.z);
        let [_, second, third] = facet.lengths;
        let [from_end, from_start] = facet.slopes;
        let cosines = [from_end.x.abs(), from_start.x.abs()];
        for packet in packets {
            // The longest edge has no blunt corner. So a point below it is moved up to its line, and then the side of
            // the apex that it is on says which other edge is nearest. Both are mirrored to run down from the apex.
            let x = x.of(packet);
            let level = y.of(packet).max(-apex.y);
            let below = y.of(packet) - level;
            let past_apex = x.simd_gt(0.0);
            let cosine = pick(past_apex, cosines);
            let sine = pick(past_apex, [from_end.y, from_start.y]);
            let length = pick(past_apex, [second, third]);
            let along = x.abs() * cosine - level * sine;
            let outside = positive(x.abs() * sine + level * cosine);
            let past_ends = along - least(positive(along), length);
            let z = z.of(packet);
            self.lower(packet, (z * z + below * below) + (outside * outside + past_ends * past_ends));
        }
    }
}

/// The distances of two rows of the slice at `z`, in a brick's order. They are halves of two packets, side by side.
#[inline(always)]
pub fn pair_of_rows<S: Simd>(squares: &Squares<S>, pair: usize, z: usize) -> f32x16<S> {
    let first = 2 * pair + PACKETS_PER_SLAB * (z / 2);
    let left: &[f32; LANES] = &squares[first];
    let right: &[f32; LANES] = &squares[first + 1];
    let left = &left.as_chunks::<4>().0[2 * (z % 2)..];
    let right = &right.as_chunks::<4>().0[2 * (z % 2)..];
    f32x16::from_slice(squares[first].token(), [left[0], right[0], left[1], right[1]].as_flattened()).sqrt()
}

#[inline(always)]
fn to_bits<S: Simd>([a, b, c, d]: PacketMask<S>) -> Bits {
    Bits(a.to_bitmask() | b.to_bitmask() << 8 | c.to_bitmask() << 16 | d.to_bitmask() << 24)
}

/// The first number where `mask` holds, and elsewhere the second.
#[inline(always)]
fn pick<S: Simd>(mask: mask32x16<S>, [first, second]: [f32; 2]) -> f32x16<S> {
    mask.select(f32x16::splat(mask.token(), first), f32x16::splat(mask.token(), second))
}

/// Numbers that are not negative order as their bits do, and integer instructions have units to spare while the float
/// ones are busy.
#[inline(always)]
fn least<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    a.bitcast::<i32x16<S>>().min(b.bitcast::<i32x16<S>>()).bitcast()
}

/// Each lane, or 0 where it is negative.
#[inline(always)]
fn positive<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    value.bitcast::<i32x16<S>>().max(0).bitcast()
}
