//! The dungeon's art: a row of 16×16 pictures.

use shadowbake_headless::GpuContext;

pub const FLOOR: u32 = 0;
pub const WALL: u32 = 1;
pub const BARREL: u32 = 2;
/// Two steps of a walk.
pub const HERO: u32 = 3;
pub const PICTURES: u32 = 5;

fn texel(picture: u32, x: u32, y: u32) -> Option<[u8; 3]> {
    let grain = ((x * 7 + y * 13) * (x + y * 3) % 11) as u8;
    let from = |centre: [f32; 2]| (x as f32 - centre[0]).hypot(y as f32 - centre[1]);
    match picture {
        FLOOR => Some([if x.is_multiple_of(8) || y.is_multiple_of(8) { 70 } else { 100 + grain }; 3]),
        WALL => Some(if y.is_multiple_of(4) || (x + y / 4 * 4).is_multiple_of(8) {
            [90, 80, 80]
        } else {
            [220 + grain, 190, 170]
        }),
        BARREL => (from([7.5, 7.5]) < 5.5).then_some(if from([7.5, 7.5]) > 4.4 || x.is_multiple_of(3) {
            [60, 35, 20]
        } else {
            [150, 90, 40]
        }),
        _ if from([7.5, 3.5]) < 2.8 => Some([230, 170, 120]),
        _ if (6..12).contains(&y) && (4..12).contains(&x) => Some([40, 90, 200]),
        _ => ((12..15 + (picture + x / 8) % 2).contains(&y) && [5, 6, 9, 10].contains(&x)).then_some([70, 50, 30]),
    }
}

pub fn draw(gpu: &GpuContext) -> wgpu::TextureView {
    let width = 16 * PICTURES;
    let pixel = |at: u32| texel(at % width / 16, at % 16, at / width).map_or([0; 4], |[r, g, b]| [r, g, b, 255]);
    gpu.upload([width, 16], &(0..16 * width).map(pixel).collect::<Vec<_>>())
}
