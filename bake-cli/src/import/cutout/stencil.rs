//! Which texels of an image are opaque enough to cast, in memory that follows the length of their outline.
//!
//! The image is divided into blocks. Only those that the outline crosses are stored, at one bit a texel, so the decoded
//! image can be dropped at once.

use std::ops::Range;

use crate::cache::hash::SourceHasher;
use crate::import::image::Plane;

/// Texels along a block's side.
const BLOCK: usize = u32::BITS as usize;
/// The numbers of the two blocks that every stencil has.
const CLEAR_BLOCK: u32 = 0;
const SOLID_BLOCK: u32 = 1;
/// Rectangles that touch more blocks than this are judged by whole blocks.
const MAX_EXACT_BLOCKS: usize = 4;

/// A row of bits for each row of texels.
type Block = [u32; BLOCK];

/// The least alpha that casts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Threshold {
    Fixed(u8),
    /// It varies over a surface, as the alpha of its vertices does.
    Varying,
}

impl Threshold {
    /// The least byte that reaches `cutoff`, which is from 0 to 1.
    pub fn of(cutoff: f32) -> Self {
        Self::Fixed((0..u8::MAX).find(|&byte| f32::from(byte) / 255.0 >= cutoff).unwrap_or(u8::MAX))
    }
}

/// An image's stencil at each threshold that may be needed.
pub struct Stencils {
    pub width: usize,
    pub height: usize,
    pub hash: u128,
    /// By rising threshold, evenly spaced from 0 to 255 if there are several.
    layers: Vec<Stencil>,
}

impl Stencils {
    /// How many steps a varying threshold is rounded to.
    const STEPS: usize = 16;

    pub fn new(alpha: &Plane, threshold: Threshold) -> Self {
        let thresholds = match threshold {
            Threshold::Fixed(threshold) => vec![threshold],
            Threshold::Varying => {
                (0..=Self::STEPS).map(|step| (step * 256 / Self::STEPS).clamp(1, 255) as u8).collect()
            }
        };
        let layers: Vec<_> = thresholds.into_iter().map(|threshold| Stencil::new(alpha, threshold)).collect();
        let mut hasher = SourceHasher::new();
        hasher.count(alpha.width);
        hasher.count(alpha.height());
        for layer in &layers {
            hasher.list(&layer.numbers);
            hasher.list(&layer.blocks);
        }
        Self { width: alpha.width, height: alpha.height(), hash: hasher.finish(), layers }
    }

    /// The stencil whose threshold is nearest to `alpha`, which is from 0 to 1.
    #[inline(always)]
    pub fn at(&self, alpha: f32) -> &Stencil {
        match &self.layers[..] {
            [only] => only,
            layers => &layers[((alpha * Self::STEPS as f32 + 0.5) as usize).min(Self::STEPS)],
        }
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        let bytes = |layer: &Stencil| {
            size_of_val(&layer.numbers[..]) + size_of_val(&layer.blocks[..]) + size_of_val(&layer.sums[..])
        };
        self.layers.iter().map(bytes).sum()
    }
}

/// Which kinds of texel a rectangle may hold.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub solid: bool,
    pub clear: bool,
}

pub struct Stencil {
    blocks_across: usize,
    /// For each block of the image, its position in `blocks`.
    numbers: Vec<u32>,
    blocks: Vec<Block>,
    /// A summed-area table (Crow, 1984) of the blocks that have any solid texel, and of those with any clear one.
    sums: Vec<[u32; 2]>,
}

impl Stencil {
    fn new(alpha: &Plane, threshold: u8) -> Self {
        let blocks_across = alpha.width.div_ceil(BLOCK);
        let mut numbers = Vec::new();
        let mut blocks = vec![[0; BLOCK], [u32::MAX; BLOCK]];
        for rows in alpha.texels.chunks(BLOCK * alpha.width) {
            for left in (0..alpha.width).step_by(BLOCK) {
                let block = read_block(rows, alpha.width, left, threshold);
                let number = blocks[..2].iter().position(|uniform| *uniform == block).unwrap_or_else(|| {
                    blocks.push(block);
                    blocks.len() - 1
                });
                numbers.push(number as u32);
            }
        }
        blocks.shrink_to_fit();
        Self { blocks_across, sums: summed_areas(&numbers, blocks_across), numbers, blocks }
    }

    #[inline(always)]
    fn row_bits(&self, block_x: usize, y: usize) -> u32 {
        let number = self.numbers[block_x + y / BLOCK * self.blocks_across];
        self.blocks[number as usize][y % BLOCK]
    }

    #[inline(always)]
    pub fn is_solid(&self, x: usize, y: usize) -> bool {
        self.row_bits(x / BLOCK, y) >> (x % BLOCK) & 1 == 1
    }

    /// What a rectangle holds. For a large one, this may include what lies just outside it.
    pub fn contents(&self, columns: Range<usize>, rows: Range<usize>) -> Contents {
        let across = columns.start / BLOCK..columns.end.div_ceil(BLOCK);
        let down = rows.start / BLOCK..rows.end.div_ceil(BLOCK);
        let has_any = |kind: usize| {
            let sum = |x: usize, y: usize| self.sums[x + y * (self.blocks_across + 1)][kind];
            sum(across.end, down.end) + sum(across.start, down.start)
                > sum(across.end, down.start) + sum(across.start, down.end)
        };
        let by_blocks = Contents { solid: has_any(0), clear: has_any(1) };
        if by_blocks.solid != by_blocks.clear || across.len() * down.len() > MAX_EXACT_BLOCKS {
            return by_blocks;
        }

        let mut contents = Contents::default();
        for block_x in across {
            let first = columns.start.saturating_sub(block_x * BLOCK);
            let end = (columns.end - block_x * BLOCK).min(BLOCK);
            let within = ((1u64 << end) - (1 << first)) as u32;
            for y in rows.clone() {
                let bits = self.row_bits(block_x, y);
                contents.solid |= bits & within != 0;
                contents.clear |= !bits & within != 0;
            }
        }
        contents
    }
}

/// The block that starts at column `left` of `rows`. Past the image's sides, its last column and row repeat.
fn read_block(rows: &[u8], width: usize, left: usize, threshold: u8) -> Block {
    let last_row = rows.len() / width - 1;
    std::array::from_fn(|y| {
        let row = &rows[y.min(last_row) * width..][left..width];
        let texels: [u8; BLOCK] = match row.first_chunk() {
            Some(texels) => *texels,
            None => std::array::from_fn(|x| row[x.min(row.len() - 1)]),
        };
        let mut bits = 0;
        for (eighth, flags) in texels.map(|alpha| u8::from(alpha >= threshold)).as_chunks().0.iter().enumerate() {
            // The product gathers the low bit of each byte in its top byte.
            let gathered = u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            bits |= (gathered as u32) << (8 * eighth);
        }
        bits
    })
}

fn summed_areas(numbers: &[u32], blocks_across: usize) -> Vec<[u32; 2]> {
    let stride = blocks_across + 1;
    let mut sums = Vec::with_capacity(stride * (numbers.len() / blocks_across + 1));
    sums.resize(stride, [0; 2]);
    for row in numbers.chunks(blocks_across) {
        sums.push([0; 2]);
        let mut solid = 0;
        let mut clear = 0;
        for &number in row {
            solid += u32::from(number != CLEAR_BLOCK);
            clear += u32::from(number != SOLID_BLOCK);
            let [solid_above, clear_above] = sums[sums.len() - stride];
            sums.push([solid_above + solid, clear_above + clear]);
        }
    }
    sums
}
