//! The alpha of a PNG, WebP or KTX2 image, with a pyramid that bounds it over any rectangle.

use std::error::Error;
use std::io::Cursor;
use std::ops::RangeInclusive;

use super::document::Document;
use super::json::Json;
use crate::error::Checked;

/// PNG is decoded row by row, so it may be larger than the formats that are decoded whole.
const MAX_PNG_TEXELS: u64 = 16_384 * 16_384;
const MAX_OTHER_TEXELS: u64 = 8192 * 8192;

type Decoded = Result<Option<(usize, Vec<u8>)>, Box<dyn Error>>;

pub struct Alpha {
    pub width: usize,
    pub height: usize,
    texels: Vec<u8>,
    /// Level `n` holds the least and most of each square of 2^(n+1) texels.
    pyramid: Vec<Vec<[u8; 2]>>,
}

impl Alpha {
    /// `None` for an image with no alpha channel.
    pub fn decode(document: &Document, image: &Json, bytes: &[u8]) -> Checked<Option<Self>> {
        let decoded = match bytes {
            [0x89, b'P', b'N', b'G', ..] => png(bytes),
            [b'R', b'I', b'F', b'F', ..] => webp(bytes),
            [0xab, b'K', b'T', b'X', ..] => ktx2(bytes),
            [0xff, 0xd8, ..] => Ok(None),
            _ => Err("it is not PNG, JPEG, WebP or KTX2".into()),
        };
        let remedy = "save it again as PNG, or make its material opaque";
        let decoded = decoded.map_err(|cause| image.advise(format_args!("cannot read its alpha: {cause}"), remedy))?;
        let Some((width, texels)) = decoded.filter(|(_, texels)| !texels.is_empty()) else { return Ok(None) };
        document.reserve(image, texels.len() as u64, 2)?;
        let mut alpha = Self { width, height: texels.len() / width, texels, pyramid: Vec::new() };
        for level in 1..=alpha.width.max(alpha.height).next_power_of_two().ilog2() as usize {
            let [width, height] = [alpha.width, alpha.height].map(|side| side.div_ceil(1 << (level - 1)));
            let pair = |at: usize, side: usize| at..=(at + 1).min(side - 1);
            let squares = (0..height).step_by(2).flat_map(|y| (0..width).step_by(2).map(move |x| (x, y)));
            let next = squares.map(|(x, y)| alpha.range_at(level - 1, pair(x, width), pair(y, height))).collect();
            alpha.pyramid.push(next);
        }
        Ok(Some(alpha))
    }

    /// A lower and an upper bound of the texels in a rectangle. They are exact for small ones.
    pub fn range(&self, [left, right]: [usize; 2], [top, bottom]: [usize; 2]) -> [u8; 2] {
        let level = ((right - left).max(bottom - top) / 4).checked_ilog2().unwrap_or(0) as usize;
        self.range_at(level, left >> level..=right >> level, top >> level..=bottom >> level)
    }

    fn range_at(&self, level: usize, columns: RangeInclusive<usize>, rows: RangeInclusive<usize>) -> [u8; 2] {
        let width = self.width.div_ceil(1 << level);
        let places = rows.flat_map(|y| columns.clone().map(move |x| x + y * width));
        let ranges = places.map(|at| if level == 0 { [self.texels[at]; 2] } else { self.pyramid[level - 1][at] });
        ranges.fold([255, 0], |all, one| [all[0].min(one[0]), all[1].max(one[1])])
    }
}

fn check_size((width, height): (u32, u32), limit: u64) -> Result<(), Box<dyn Error>> {
    match u64::from(width) * u64::from(height) <= limit {
        true => Ok(()),
        false => Err(format!("{width}×{height} is over the limit of {} squared", limit.isqrt()).into()),
    }
}

fn last_channel(pixels: &[u8], channels: usize) -> impl Iterator<Item = u8> {
    pixels.chunks_exact(channels).map(move |pixel| pixel[channels - 1])
}

fn png(bytes: &[u8]) -> Decoded {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (size, interlaced) = (reader.info().size(), reader.info().interlaced);
    let channels = reader.output_color_type().0.samples();
    if channels % 2 == 1 {
        return Ok(None);
    }
    check_size(size, if interlaced { MAX_OTHER_TEXELS } else { MAX_PNG_TEXELS })?;
    let mut texels = Vec::new();
    if interlaced {
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
        reader.next_frame(&mut pixels)?;
        texels.extend(last_channel(&pixels, channels));
    } else {
        while let Some(row) = reader.next_row()? {
            texels.extend(last_channel(row.data(), channels));
        }
    }
    Ok(Some((size.0 as usize, texels)))
}

fn webp(bytes: &[u8]) -> Decoded {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(bytes))?;
    if !decoder.has_alpha() {
        return Ok(None);
    }
    check_size(decoder.dimensions(), MAX_OTHER_TEXELS)?;
    let mut pixels = vec![0; decoder.output_buffer_size().unwrap_or(0)];
    decoder.read_image(&mut pixels)?;
    Ok(Some((decoder.dimensions().0 as usize, last_channel(&pixels, 4).collect())))
}

fn ktx2(bytes: &[u8]) -> Decoded {
    let describe = |cause| format!("KTX2 error {cause:?}");
    let texture = basisu::Transcoder::new(bytes).map_err(describe)?;
    if !texture.has_alpha() {
        return Ok(None);
    }
    check_size(texture.base_dimensions(), MAX_OTHER_TEXELS)?;
    let pixels = texture.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(describe)?;
    Ok(Some((texture.base_dimensions().0 as usize, last_channel(&pixels, 4).collect())))
}
