//! What a material does to light: blocks it, lets it through, or cuts it out by alpha.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};
use gltf::json::material::AlphaMode;

use super::cutout::{Cutout, StencilTexture, Stencils, Threshold};
use super::document::Document;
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

/// Whether a material is unlit or emissive.
pub fn glows(material: &Json) -> bool {
    let mut emission = material.value["emissiveFactor"].as_array().into_iter().flatten();
    material.extension("KHR_materials_unlit").is_some() || emission.any(|channel| channel.as_f64() > Some(0.0))
}

/// The factor and the texture of a material's base colour.
pub fn base_colour<'a>(material: &Json<'a>) -> Checked<(Vec4, Option<TextureInfo<'a>>)> {
    let (model, factor_key, texture_key) = match material.extension("KHR_materials_pbrSpecularGlossiness") {
        Some(model) => (model, "diffuseFactor", "diffuseTexture"),
        None => (material.get("pbrMetallicRoughness"), "baseColorFactor", "baseColorTexture"),
    };
    let factor = model.optional(factor_key)?.map_or(Vec4::ONE, Vec4::from_array);
    Ok((factor, TextureInfo::under(&model, texture_key)?))
}

/// Where a material lets a surface cast.
pub struct AlphaTest {
    pub cutout: Cutout,
    /// Present if the cut-out has a texture.
    pub coordinates: Option<TexelCoordinates>,
    /// Whether the alpha of vertex colours counts.
    pub uses_vertex_alpha: bool,
    /// Why a surface does not cast, if none of it passes.
    pub reason: &'static str,
}

/// How a vertex finds its texel.
pub struct TexelCoordinates {
    /// The `n` of `TEXCOORD_n`.
    pub uv_set: u32,
    pub uv_to_texel: Affine2,
}

impl AlphaTest {
    /// `None` for an opaque material. `has_vertex_alpha` says whether any vertex colour is less than opaque.
    pub fn of(
        document: &Document,
        material: &Json,
        has_vertex_alpha: &dyn Fn() -> Checked<bool>,
    ) -> Checked<Option<Self>> {
        let colour = ColourAlpha::of(material)?;
        let cutoff = colour.as_ref().map_or(BLEND_CUTOFF, |colour| colour.cutoff / colour.factor.max(0.0));
        let mut test = Self {
            cutout: Cutout { cutoff, texture: None },
            coordinates: None,
            uses_vertex_alpha: colour.is_some() && has_vertex_alpha()?,
            reason: "its alpha is under the cutoff",
        };
        // No texture can raise the alpha, so there is no need to decode any.
        if cutoff > 1.0 {
            return Ok(Some(test));
        }
        let threshold = if test.uses_vertex_alpha { Threshold::Varying } else { Threshold::of(cutoff) };
        let colour_texture = colour.as_ref().and_then(|colour| colour.texture.as_ref());
        if let Transmission::ByTexture(glazing) = Transmission::of(material)? {
            let mask = document.material_mask(material, threshold, || glazing.mask(document, colour_texture))?;
            if let Some((mapping, stencils)) = mask {
                test.set_texture(mapping, stencils);
            }
            test.reason = TRANSMISSIVE;
            return Ok(Some(test));
        }
        if let Some(info) = colour_texture
            && let Some(source) = info.source()?
        {
            match document.alpha(&source, threshold)? {
                Some(stencils) => test.set_texture(info.mapping()?, stencils),
                None => document.refuse_lost_alpha(info)?,
            }
        }
        Ok(colour.is_some().then_some(test))
    }

    fn set_texture(&mut self, mapping: Mapping, stencils: Arc<Stencils>) {
        let size = Vec2::new(stencils.width as f32, stencils.height as f32);
        let uv_to_texel = Affine2::from_scale(size) * mapping.uv_transform;
        self.coordinates = Some(TexelCoordinates { uv_set: mapping.uv_set, uv_to_texel });
        self.cutout.texture = Some(StencilTexture { stencils, wrap: mapping.wrap });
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
        let (factor, texture) = base_colour(material)?;
        Ok(Some(Self { factor: factor.w, cutoff, texture }))
    }
}
