//! What a material does to light: blocks it, lets it through, or cuts it out by alpha.

use glam::{Affine2, Vec2};
use gltf::json::material::AlphaMode;
use gltf::json::texture::WrappingMode;

use super::document::Document;
use super::image::Alpha;
use super::json::Json;
use super::names;
use super::texture::{Mapping, TextureInfo};
use super::transmission::Transmission;
use crate::error::Checked;

/// Blended surfaces cast where they are at least half opaque.
const BLEND_CUTOFF: f32 = 0.5;

/// Why glass does not cast.
pub const TRANSMISSIVE: &str = "transmissive";

/// Whether all of a material is glass.
pub fn is_transmissive(material: &Json) -> Checked<bool> {
    Ok(matches!(Transmission::of(material)?, Transmission::Everywhere))
}

/// A surface casts where `factor` times its texture's and its vertices' alpha reaches `cutoff`.
pub struct AlphaTest<'a> {
    pub factor: f32,
    pub cutoff: f32,
    pub texture: Option<Texture<'a>>,
    /// Whether the alpha of vertex colours counts.
    pub uses_vertex_alpha: bool,
    /// Why a surface does not cast, if none of it passes.
    pub reason: &'static str,
}

impl<'a> AlphaTest<'a> {
    /// `None` for an opaque material.
    pub fn of(document: &'a Document, material: &Json) -> Checked<Option<Self>> {
        let colour = ColourAlpha::of(material)?;
        let mut test = Self {
            factor: colour.as_ref().map_or(1.0, |colour| colour.factor),
            cutoff: colour.as_ref().map_or(BLEND_CUTOFF, |colour| colour.cutoff),
            texture: None,
            uses_vertex_alpha: colour.is_some(),
            reason: "its alpha is under the cutoff",
        };
        // No texture can raise the alpha, so there is no need to decode any.
        if test.factor < test.cutoff {
            return Ok(Some(test));
        }
        let colour_texture = colour.as_ref().and_then(|colour| colour.texture.as_ref());
        if let Transmission::ByTexture(glazing) = Transmission::of(material)? {
            let mask = document.material_mask(material, || glazing.mask(document, colour_texture))?;
            test.texture = mask.as_ref().map(|(mapping, alpha)| Texture::new(*mapping, alpha));
            test.reason = TRANSMISSIVE;
            return Ok(Some(test));
        }
        if let Some(info) = colour_texture {
            test.texture = Texture::of(document, info)?;
        }
        Ok(colour.is_some().then_some(test))
    }
}

/// The alpha of a material's base colour, and the least alpha that casts.
struct ColourAlpha<'a> {
    factor: f32,
    cutoff: f32,
    texture: Option<TextureInfo<'a>>,
}

impl<'a> ColourAlpha<'a> {
    /// `None` if the material ignores its alpha.
    fn of(material: &Json<'a>) -> Checked<Option<Self>> {
        let mode = match material.optional("alphaMode")? {
            Some(mode) => material.valid(mode, "alphaMode")?,
            None => AlphaMode::Opaque,
        };
        let cutoff = match mode {
            AlphaMode::Mask => material.optional("alphaCutoff")?.unwrap_or(0.5),
            AlphaMode::Blend => BLEND_CUTOFF,
            AlphaMode::Opaque if names::asks_for_blending(material) => BLEND_CUTOFF,
            AlphaMode::Opaque => return Ok(None),
        };
        if cutoff <= 0.0 {
            return Ok(None);
        }
        let (model, factor_key, texture_key) = match material.extension("KHR_materials_pbrSpecularGlossiness") {
            Some(model) => (model, "diffuseFactor", "diffuseTexture"),
            None => (material.get("pbrMetallicRoughness"), "baseColorFactor", "baseColorTexture"),
        };
        let factor = model.optional::<[f32; 4]>(factor_key)?.map_or(1.0, |colour| colour[3]);
        Ok(Some(Self { factor, cutoff, texture: TextureInfo::under(&model, texture_key)? }))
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
    fn new(mapping: Mapping, alpha: &'a Alpha) -> Self {
        let size = Vec2::new(alpha.width as f32, alpha.height as f32);
        let uv_to_texel = Affine2::from_scale(size) * mapping.uv_transform;
        Self { alpha, wrap: mapping.wrap, uv_set: mapping.uv_set, uv_to_texel }
    }

    /// `None` if the texture has no alpha.
    fn of(document: &'a Document, info: &TextureInfo) -> Checked<Option<Self>> {
        let Some(source) = info.source()? else { return Ok(None) };
        let Some(alpha) = document.alpha(&source)? else {
            info.refuse_other_formats()?;
            return Ok(None);
        };
        Ok(Some(Self::new(info.mapping()?, alpha)))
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
