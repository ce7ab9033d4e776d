//! Draws a debug view's legend into the corner of its layer.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use shadowbake_shaders::debug::{Colour, View};
use wgpu::TextureUsages;

use super::library::MASK_FORMAT;
use crate::compat::{self, wgpu};
use crate::gpu::Gpu;

const FONT_HEIGHT: RasterHeight = RasterHeight::Size16;
const LINE: usize = FONT_HEIGHT.val() + 2;
const LETTER: usize = get_raster_width(FontWeight::Regular, FONT_HEIGHT);
const MARGIN: usize = 8;
const SWATCH: usize = 12;
const BACKGROUND: u8 = 32;
/// The legend is enlarged once for each time that a view is this many pixels high.
const PIXELS_PER_SCALE: u32 = 720;

/// RGBA pixels, row by row.
struct Canvas {
    pixels: Vec<[u8; 4]>,
    width: usize,
    /// Each point is a square of this many pixels each way.
    scale: usize,
}

impl Canvas {
    fn of(view: &View, scale: usize) -> Self {
        let letters = view.legend.iter().map(|(_, label)| label.len()).fold(view.title.len(), usize::max);
        let width = (2 * MARGIN + LINE + LETTER * letters) * scale;
        let height = (2 * MARGIN + LINE * (1 + view.legend.len())) * scale;
        let pixels = vec![[BACKGROUND, BACKGROUND, BACKGROUND, u8::MAX]; width * height];
        let mut canvas = Self { pixels, width, scale };

        canvas.write(MARGIN, MARGIN, view.title);
        for (&(colour, label), line) in view.legend.iter().zip(1..) {
            let top = MARGIN + LINE * line;
            for at in 0..SWATCH * SWATCH {
                canvas.plot(MARGIN + at % SWATCH, top + 2 + at / SWATCH, colour);
            }
            canvas.write(MARGIN + LINE, top, label);
        }
        canvas
    }

    fn plot(&mut self, x: usize, y: usize, [red, green, blue]: Colour) {
        for row in y * self.scale..(y + 1) * self.scale {
            self.pixels[row * self.width + x * self.scale..][..self.scale].fill([red, green, blue, u8::MAX]);
        }
    }

    fn write(&mut self, left: usize, top: usize, text: &str) {
        let letters = text.chars().filter_map(|letter| get_raster(letter, FontWeight::Regular, FONT_HEIGHT));
        for (letter, left) in letters.zip((left..).step_by(LETTER)) {
            for (at, &ink) in letter.pixels().iter().enumerate() {
                self.plot(left + at % letter.width(), top + at / letter.width(), [ink.max(BACKGROUND); 3]);
            }
        }
    }
}

/// One view's legend, on the GPU.
pub struct Legend {
    code: u32,
    texture: wgpu::Texture,
}

impl Legend {
    pub fn new(gpu: &Gpu, view: &View, mask_height: u32) -> Self {
        let canvas = Canvas::of(view, (mask_height / PIXELS_PER_SCALE).max(1) as usize);
        let size = [canvas.width as u32, (canvas.pixels.len() / canvas.width) as u32, 1];
        let usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let descriptor = compat::texture("shadowbake legend", size, wgpu::TextureViewDimension::D2, MASK_FORMAT, usage);
        let texture = gpu.device.create_texture(&descriptor);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size[0]), ..Default::default() };
        gpu.queue.write_texture(texture.as_image_copy(), canvas.pixels.as_flattened(), layout, texture.size());
        Self { code: view.code, texture }
    }

    pub fn is_of(&self, view: &View) -> bool {
        self.code == view.code
    }

    /// Puts it at the bottom right of a layer. A view that it would half cover gets none.
    pub fn copy_to(&self, encoder: &mut wgpu::CommandEncoder, mask: &wgpu::Texture, layer: u32) {
        let size = self.texture.size();
        if 2 * size.width > mask.width() || size.height > mask.height() {
            return;
        }
        let origin = wgpu::Origin3d { x: mask.width() - size.width, y: mask.height() - size.height, z: layer };
        let corner = wgpu::TexelCopyTextureInfo { origin, ..mask.as_image_copy() };
        encoder.copy_texture_to_texture(self.texture.as_image_copy(), corner, size);
    }
}
