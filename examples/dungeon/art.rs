//! The dungeon's art: a row of 16×16 pictures.

use shadowbake_headless::GpuContext;

pub const FLOOR: u32 = 0;
pub const WALL: u32 = 1;
pub const BARREL: u32 = 2;
/// Two steps of a walk.
pub const HERO: u32 = 3;
pub const PICTURES: u32 = 5;

/// A texel's colour, or `None` where it is clear.
fn texel(picture: u32, x: u32, y: u32) -> Option<[u8; 3]> {
    match picture {
        FLOOR => Some(floor(x, y)),
        WALL => Some(wall(x, y)),
        BARREL => barrel(x, y),
        _ => hero(picture, x, y),
    }
}

fn grain(x: u32, y: u32) -> u8 {
    ((x * 7 + y * 13) * (x + y * 3) % 11) as u8
}

fn distance(x: u32, y: u32, centre: [f32; 2]) -> f32 {
    (x as f32 - centre[0]).hypot(y as f32 - centre[1])
}

fn floor(x: u32, y: u32) -> [u8; 3] {
    let is_joint = x.is_multiple_of(8) || y.is_multiple_of(8);
    if is_joint { [70; 3] } else { [100 + grain(x, y); 3] }
}

fn wall(x: u32, y: u32) -> [u8; 3] {
    let is_mortar = y.is_multiple_of(4) || (x + y / 4 * 4).is_multiple_of(8);
    if is_mortar { [90, 80, 80] } else { [220 + grain(x, y), 190, 170] }
}

fn barrel(x: u32, y: u32) -> Option<[u8; 3]> {
    let radius = distance(x, y, [7.5, 7.5]);
    let is_rim_or_gap = radius > 4.4 || x.is_multiple_of(3);
    let colour = if is_rim_or_gap { [60, 35, 20] } else { [150, 90, 40] };
    (radius < 5.5).then_some(colour)
}

fn hero(step: u32, x: u32, y: u32) -> Option<[u8; 3]> {
    let is_head = distance(x, y, [7.5, 3.5]) < 2.8;
    let is_body = (6..12).contains(&y) && (4..12).contains(&x);
    // The left and the right leg take turns at being the longer.
    let foot = 15 + (step + x / 8) % 2;
    let is_leg = (12..foot).contains(&y) && [5, 6, 9, 10].contains(&x);
    if is_head {
        Some([230, 170, 120])
    } else if is_body {
        Some([40, 90, 200])
    } else {
        is_leg.then_some([70, 50, 30])
    }
}

pub fn draw(gpu: &GpuContext) -> wgpu::TextureView {
    let width = 16 * PICTURES;
    let pixel = |at: u32| texel(at % width / 16, at % 16, at / width).map_or([0; 4], |[r, g, b]| [r, g, b, 255]);
    gpu.upload([width, 16], &(0..16 * width).map(pixel).collect::<Vec<_>>())
}
