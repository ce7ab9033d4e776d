//! Puts pictures side by side in one file.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

/// The pixels of one picture.
pub const PANEL: [u32; 2] = [280, 210];
const GAP_PIXELS: usize = 4;

/// Each panel is RGBA bytes, row by row.
pub fn save(path: &Path, panels: &[Vec<u8>]) -> Result<(), png::EncodingError> {
    let [width, height] = PANEL.map(|side| side as usize);
    let mut pixels = Vec::new();
    for row in 0..height {
        for (index, panel) in panels.iter().enumerate() {
            if index > 0 {
                pixels.extend([[u8::MAX; 3]; GAP_PIXELS]);
            }
            let (rgba, _) = panel.as_chunks::<4>();
            pixels.extend(rgba[row * width..][..width].iter().map(|&[red, green, blue, _]| [red, green, blue]));
        }
    }
    let file = BufWriter::new(File::create(path)?);
    let mut encoder = png::Encoder::new(file, (pixels.len() / height) as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()
}
