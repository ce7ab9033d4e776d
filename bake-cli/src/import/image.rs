//! One channel, or the colours, of a PNG, JPEG, WebP or KTX2 image.

use std::error::Error;
use std::io::Cursor;

use glam::Vec2;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::colour::Mip;
use super::json::Json;
use crate::error::Checked;

/// PNG is decoded row by row, so it may be larger than the formats that are decoded whole.
const MAX_PNG_TEXELS: u64 = 16_384 * 16_384;
const MAX_OTHER_TEXELS: u64 = 8192 * 8192;

type Decoded = Result<Option<(usize, Vec<u8>)>, Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Red,
    Blue,
    Alpha,
}

/// What is kept of each pixel.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    One(Channel),
    /// Red, green, blue and a byte of padding.
    Colour,
}

const ALPHA: Kept = Kept::One(Channel::Alpha);

impl Kept {
    /// Appends it for pixels that have from one sample each (grey) to four (RGBA).
    fn append(self, pixels: &[u8], samples: usize, out: &mut Vec<u8>) {
        let pixels = pixels.chunks_exact(samples);
        let [green, blue] = if samples >= 3 { [1, 2] } else { [0, 0] };
        match self {
            Self::One(Channel::Red) => out.extend(pixels.map(|pixel| pixel[0])),
            Self::One(Channel::Blue) => out.extend(pixels.map(|pixel| pixel[blue])),
            Self::One(Channel::Alpha) => out.extend(pixels.map(|pixel| pixel[samples - 1])),
            Self::Colour => out.extend(pixels.flat_map(|pixel| [pixel[0], pixel[green], pixel[blue], u8::MAX])),
        }
    }

    fn of(self, pixels: &[u8], samples: usize) -> Vec<u8> {
        let mut kept = Vec::new();
        self.append(pixels, samples, &mut kept);
        kept
    }
}

/// The width and the bytes of an image, unless it is empty or lacks what is to be kept.
fn decode(image: &Json, bytes: &[u8], kept: Kept) -> Checked<Option<(usize, Vec<u8>)>> {
    let decoded = match bytes {
        [0x89, b'P', b'N', b'G', ..] => png(bytes, kept),
        [b'R', b'I', b'F', b'F', ..] => webp(bytes, kept),
        [0xab, b'K', b'T', b'X', ..] => ktx2(bytes, kept),
        [0xff, 0xd8, ..] => jpeg(bytes, kept),
        _ => Err("it is not PNG, JPEG, WebP or KTX2".into()),
    };
    let remedy = "save it again as PNG, or make its material opaque";
    let decoded = decoded.map_err(|cause| image.advise(format_args!("cannot be decoded: {cause}"), remedy))?;
    Ok(decoded.filter(|(_, texels)| !texels.is_empty()))
}

pub fn decode_colours(image: &Json, bytes: &[u8]) -> Checked<Option<Mip>> {
    let Some((width, bytes)) = decode(image, bytes, Kept::Colour)? else { return Ok(None) };
    let texels = bytes.as_chunks().0.to_vec();
    Ok(Some(Mip { width, height: texels.len() / width, texels }))
}

/// One channel of an image, row by row. It has at least one texel.
pub struct Plane {
    pub width: usize,
    pub texels: Vec<u8>,
}

impl Plane {
    /// `None` if the image has no such channel.
    pub fn decode(image: &Json, bytes: &[u8], channel: Channel) -> Checked<Option<Self>> {
        Ok(decode(image, bytes, Kept::One(channel))?.map(|(width, texels)| Self { width, texels }))
    }

    pub fn uniform(value: u8) -> Self {
        Self { width: 1, texels: vec![value] }
    }

    pub fn height(&self) -> usize {
        self.texels.len() / self.width
    }

    pub fn average(&self) -> u8 {
        let sum: u64 = self.texels.iter().copied().map(u64::from).sum();
        (sum / self.texels.len() as u64) as u8
    }

    /// The texel at coordinates from 0 to 1.
    pub fn nearest(&self, uv: Vec2) -> u8 {
        let x = ((uv.x * self.width as f32) as usize).min(self.width - 1);
        let y = ((uv.y * self.height() as f32) as usize).min(self.height() - 1);
        self.texels[x + y * self.width]
    }
}

fn check_size((width, height): (u32, u32), limit: u64) -> Result<(), Box<dyn Error>> {
    if u64::from(width) * u64::from(height) <= limit {
        Ok(())
    } else {
        Err(format!("{width}×{height} is over the limit of {} squared", limit.isqrt()).into())
    }
}

fn png(bytes: &[u8], kept: Kept) -> Decoded {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.info().size();
    let interlaced = reader.info().interlaced;
    let channels = reader.output_color_type().0.samples();
    if kept == ALPHA && channels % 2 == 1 {
        return Ok(None);
    }
    check_size(size, if interlaced || kept == Kept::Colour { MAX_OTHER_TEXELS } else { MAX_PNG_TEXELS })?;
    let mut texels = Vec::new();
    if interlaced {
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut pixels)?;
        kept.append(&pixels, channels, &mut texels);
    } else {
        while let Some(row) = reader.next_row()? {
            kept.append(row.data(), channels, &mut texels);
        }
    }
    Ok(Some((size.0 as usize, texels)))
}

fn jpeg(bytes: &[u8], kept: Kept) -> Decoded {
    if kept == ALPHA {
        return Ok(None);
    }
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or("it has no size")?;
    check_size((info.width.into(), info.height.into()), MAX_OTHER_TEXELS)?;
    let pixels = decoder.decode()?;
    Ok(Some((info.width.into(), kept.of(&pixels, 3))))
}

fn webp(bytes: &[u8], kept: Kept) -> Decoded {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
    if kept == ALPHA && !decoder.has_alpha() {
        return Ok(None);
    }
    check_size(decoder.dimensions(), MAX_OTHER_TEXELS)?;
    let mut pixels = vec![0; decoder.output_buffer_size().unwrap_or(0)];
    decoder.read_image(&mut pixels)?;
    let samples = if decoder.has_alpha() { 4 } else { 3 };
    Ok(Some((decoder.dimensions().0 as usize, kept.of(&pixels, samples))))
}

fn ktx2(bytes: &[u8], kept: Kept) -> Decoded {
    let describe = |cause| format!("KTX2 error {cause:?}");
    let texture = basisu::Transcoder::new(bytes).map_err(describe)?;
    if kept == ALPHA && !texture.has_alpha() {
        return Ok(None);
    }
    check_size(texture.base_dimensions(), MAX_OTHER_TEXELS)?;
    let pixels = texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(describe)?;
    Ok(Some((texture.base_dimensions().0 as usize, kept.of(&pixels, 4))))
}
