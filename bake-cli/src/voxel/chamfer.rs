//! A 26-neighbour chamfer transform (Borgefors, 1984), which spreads exact distances across the top grid.

use glam::UVec3;

/// Distances here count 64ths of a voxel.
pub const STEPS_PER_VOXEL: u16 = 64;
/// What a brick's largest sample stands for. Unknown samples start here.
pub const FAR: u16 = 255 * (STEPS_PER_VOXEL / 16);
/// To a neighbour that differs along one, two and three axes.
const WEIGHTS: [u16; 3] = [64, 90, 111];

/// Lowers each sample to the shortest path from any other.
#[inline(always)]
pub fn transform(samples: &mut [u16], size: UVec3) {
    // A pass backward is a pass forward over the reversed grid.
    for _ in 0..2 {
        sweep(samples, size.x as usize, size.y as usize);
        samples.reverse();
    }
}

#[inline(always)]
fn sweep(samples: &mut [u16], width: usize, height: usize) {
    // The best offers to each sample from the earlier rows, and to its two neighbours in the row.
    let mut straight = vec![FAR; width];
    let mut sideways = vec![FAR; width + 2];
    for row in 0..samples.len() / width {
        let (earlier, rest) = samples.split_at_mut(row * width);
        let y = row % height;
        let current = &mut rest[..width];
        straight.copy_from_slice(current);
        sideways.fill(FAR);
        // Whether each neighbouring row exists, how many rows back it is, and whether it is off along two axes.
        let earlier_rows = [(y > 0, 1, 0), (true, height, 0), (y > 0, height + 1, 1), (y + 1 < height, height - 1, 1)];
        for (exists, back, diagonal) in earlier_rows {
            if exists && back <= row {
                let from = &earlier[(row - back) * width..][..width];
                for ((from, straight), sideways) in from.iter().zip(&mut straight).zip(&mut sideways[1..]) {
                    *straight = (*straight).min(from + WEIGHTS[diagonal]);
                    *sideways = (*sideways).min(from + WEIGHTS[diagonal + 1]);
                }
            }
        }
        for ((best, left), right) in straight.iter_mut().zip(&sideways).zip(&sideways[2..]) {
            *best = (*best).min(*left).min(*right);
        }
        let mut last = u32::from(FAR);
        for (sample, best) in current.iter_mut().zip(&straight) {
            last = u32::from(*best).min(last + u32::from(WEIGHTS[0]));
            *sample = last as u16;
        }
    }
}
