//! What a material does to light: blocks it, lets it through, or cuts it out by alpha.

use glam::{Affine2, Vec2};
use gltf::json::material::AlphaMode;
use gltf::json::texture::{Sampler, WrappingMode};

use super::document::Document;
use super::image::Alpha;
use super::json::Json;
use crate::error::Checked;

/// Blended surfaces cast where they are at least half opaque.
const BLEND_CUTOFF: f32 = 0.5;

pub fn is_transmissive(material: &Json) -> Checked<bool> {
    let Some(transmission) = material.extension("KHR_materials_transmission") else { return Ok(false) };
    Ok(transmission.optional::<f32>("transmissionFactor")?.is_some_and(|factor| factor > 0.0))
}

/// A surface casts where `factor` times its texture's and its vertices' alpha reaches `cutoff`.
pub struct AlphaTest<'a> {
    pub factor: f32,
    pub cutoff: f32,
    pub texture: Option<Texture<'a>>,
}

impl<'a> AlphaTest<'a> {
    /// `None` for an opaque material.
    pub fn of(document: &'a Document, material: &Json) -> Checked<Option<Self>> {
        let mode = material.optional("alphaMode")?.map(|mode| material.valid(mode, "alphaMode")).transpose()?;
        let cutoff = match mode {
            None | Some(AlphaMode::Opaque) => return Ok(None),
            Some(AlphaMode::Mask) => material.optional("alphaCutoff")?.unwrap_or(0.5),
            Some(AlphaMode::Blend) => BLEND_CUTOFF,
        };
        let (model, factor, texture) = match material.extension("KHR_materials_pbrSpecularGlossiness") {
            Some(model) => (model, "diffuseFactor", "diffuseTexture"),
            None => (material.get("pbrMetallicRoughness"), "baseColorFactor", "baseColorTexture"),
        };
        let factor = model.optional::<[f32; 4]>(factor)?.map_or(1.0, |colour| colour[3]);
        let info = model.get(texture).present().filter(|_| factor >= cutoff && cutoff > 0.0);
        let texture = info.map(|info| Texture::of(document, &info)).transpose()?.flatten();
        Ok(Some(Self { factor, cutoff, texture }))
    }
}

pub struct Texture<'a> {
    alpha: &'a Alpha,
    wrap: [WrappingMode; 2],
    /// The `n` of `TEXCOORD_n`.
    pub uv_set: u32,
    pub uv_to_texel: Affine2,
}

impl<'a> Texture<'a> {
    fn of(document: &'a Document, info: &Json) -> Checked<Option<Self>> {
        let texture = info.get("index").follow("textures")?;
        // The plain source is a fallback, which may be a JPEG that lost the alpha.
        let owner = texture.extension("EXT_texture_webp").or(texture.extension("KHR_texture_basisu"));
        let source = match owner.as_ref().unwrap_or(&texture).get("source").present() {
            Some(source) => source,
            None if texture.value["extensions"].is_null() => return Ok(None),
            None => return Err(texture.advise("has no image that can be read", "use PNG, WebP or KTX2")),
        };
        let Some(alpha) = document.alpha(&source)? else { return Ok(None) };

        let mut wrap = [WrappingMode::Repeat; 2];
        if let Some(json) = texture.follow_key("sampler", "samplers")? {
            let sampler: Sampler = json.parse()?;
            wrap = [json.valid(sampler.wrap_s, "wrapS")?, json.valid(sampler.wrap_t, "wrapT")?];
        }
        let transform = info.get("extensions").get("KHR_texture_transform");
        let scale = transform.optional("scale")?.map_or(Vec2::ONE, Vec2::from_array);
        let offset = transform.optional("offset")?.map_or(Vec2::ZERO, Vec2::from_array);
        // glTF turns counter-clockwise as seen with v pointing down.
        let angle = -transform.optional::<f32>("rotation")?.unwrap_or(0.0);
        let uv_to_texel = Affine2::from_scale(Vec2::new(alpha.width as f32, alpha.height as f32))
            * Affine2::from_scale_angle_translation(scale, angle, offset);
        let uv_set = transform.optional("texCoord")?.or(info.optional("texCoord")?).unwrap_or(0);
        Ok(Some(Self { alpha, wrap, uv_set, uv_to_texel }))
    }

    /// Bounds on the alpha, from 0 to 1, between two corners in unwrapped texels.
    pub fn range(&self, low: Vec2, high: Vec2) -> [f32; 2] {
        let mut all = [255, 0];
        for columns in wrapped(low.x, high.x, self.alpha.width, self.wrap[0]) {
            for rows in wrapped(low.y, high.y, self.alpha.height, self.wrap[1]) {
                let one = self.alpha.range(columns, rows);
                all = [all[0].min(one[0]), all[1].max(one[1])];
            }
        }
        all.map(|alpha| f32::from(alpha) / 255.0)
    }
}

/// The one or two runs of texels that a span covers once it is wrapped.
fn wrapped(low: f32, high: f32, size: usize, mode: WrappingMode) -> impl Iterator<Item = [usize; 2]> {
    let size = size as i64;
    let first = i64::from(low.floor() as i32);
    let last = first.max(i64::from(high.ceil() as i32) - 1);
    let (first, last) = match mode {
        WrappingMode::ClampToEdge => (first.clamp(0, size - 1), last.clamp(0, size - 1)),
        _ if last - first >= size => (0, size - 1),
        _ => (first, last),
    };
    (first.div_euclid(size)..=last.div_euclid(size)).map(move |tile| {
        let [from, to] = [first, last].map(|texel| (texel - tile * size).clamp(0, size - 1));
        let mirrored = mode == WrappingMode::MirroredRepeat && tile % 2 != 0;
        if mirrored { [size - 1 - to, size - 1 - from] } else { [from, to] }.map(|texel| texel as usize)
    })
}
