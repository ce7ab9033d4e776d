//! One channel of a PNG, JPEG, WebP or KTX2 image.

use std::error::Error;
use std::io::Cursor;

use glam::Vec2;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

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

impl Channel {
    /// This channel of pixels that have from one sample each (grey) to four (RGBA).
    fn of(self, pixels: &[u8], samples: usize) -> impl Iterator<Item = u8> {
        let position = match self {
            Self::Alpha => samples - 1,
            Self::Blue if samples >= 3 => 2,
            Self::Red | Self::Blue => 0,
        };
        pixels.chunks_exact(samples).map(move |pixel| pixel[position])
    }
}

/// One channel of an image, row by row. It has at least one texel.
pub struct Plane {
    pub width: usize,
    pub texels: Vec<u8>,
}

impl Plane {
    /// `None` if the image has no such channel.
    pub fn decode(image: &Json, bytes: &[u8], channel: Channel) -> Checked<Option<Self>> {
        let decoded = match bytes {
            [0x89, b'P', b'N', b'G', ..] => png(bytes, channel),
            [b'R', b'I', b'F', b'F', ..] => webp(bytes, channel),
            [0xab, b'K', b'T', b'X', ..] => ktx2(bytes, channel),
            [0xff, 0xd8, ..] => jpeg(bytes, channel),
            _ => Err("it is not PNG, JPEG, WebP or KTX2".into()),
        };
        let remedy = "save it again as PNG, or make its material opaque";
        let decoded = decoded.map_err(|cause| image.advise(format_args!("cannot be decoded: {cause}"), remedy))?;
        Ok(decoded.filter(|(_, texels)| !texels.is_empty()).map(|(width, texels)| Self { width, texels }))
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

fn png(bytes: &[u8], channel: Channel) -> Decoded {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.info().size();
    let interlaced = reader.info().interlaced;
    let channels = reader.output_color_type().0.samples();
    if channel == Channel::Alpha && channels % 2 == 1 {
        return Ok(None);
    }
    check_size(size, if interlaced { MAX_OTHER_TEXELS } else { MAX_PNG_TEXELS })?;
    let mut texels = Vec::new();
    if interlaced {
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut pixels)?;
        texels.extend(channel.of(&pixels, channels));
    } else {
        while let Some(row) = reader.next_row()? {
            texels.extend(channel.of(row.data(), channels));
        }
    }
    Ok(Some((size.0 as usize, texels)))
}

fn jpeg(bytes: &[u8], channel: Channel) -> Decoded {
    if channel == Channel::Alpha {
        return Ok(None);
    }
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = zune_jpeg::JpegDecoder::new_with_options(Cursor::new(bytes), options);
    decoder.decode_headers()?;
    let info = decoder.info().ok_or("it has no size")?;
    check_size((info.width.into(), info.height.into()), MAX_OTHER_TEXELS)?;
    let pixels = decoder.decode()?;
    Ok(Some((info.width.into(), channel.of(&pixels, 3).collect())))
}

fn webp(bytes: &[u8], channel: Channel) -> Decoded {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
    if channel == Channel::Alpha && !decoder.has_alpha() {
        return Ok(None);
    }
    check_size(decoder.dimensions(), MAX_OTHER_TEXELS)?;
    let mut pixels = vec![0; decoder.output_buffer_size().unwrap_or(0)];
    decoder.read_image(&mut pixels)?;
    let samples = if decoder.has_alpha() { 4 } else { 3 };
    Ok(Some((decoder.dimensions().0 as usize, channel.of(&pixels, samples).collect())))
}

fn ktx2(bytes: &[u8], channel: Channel) -> Decoded {
    let describe = |cause| format!("KTX2 error {cause:?}");
    let texture = basisu::Transcoder::new(bytes).map_err(describe)?;
    if channel == Channel::Alpha && !texture.has_alpha() {
        return Ok(None);
    }
    check_size(texture.base_dimensions(), MAX_OTHER_TEXELS)?;
    let pixels = texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(describe)?;
    Ok(Some((texture.base_dimensions().0 as usize, channel.of(&pixels, 4).collect())))
}
