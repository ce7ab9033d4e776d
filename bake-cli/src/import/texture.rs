//! Which image a material's texture shows, and how it lies on a surface.

use glam::{Affine2, Vec2};
use gltf::json::texture::{Sampler, WrappingMode};

use super::json::Json;
use crate::error::Checked;

/// Extensions that replace a texture's image with one that can be decoded.
const DECODED_FORMATS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

/// How a texture lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    /// Along u and along v.
    pub wrap: [WrappingMode; 2],
    /// The `n` of `TEXCOORD_n`.
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

/// A material's use of a texture: glTF's `textureInfo`.
pub struct TextureInfo<'a> {
    info: Json<'a>,
    texture: Json<'a>,
}

impl<'a> TextureInfo<'a> {
    /// The texture under `key` in a part of a material, if there is one.
    pub fn under(owner: &Json<'a>, key: &str) -> Checked<Option<Self>> {
        let Some(info) = owner.get(key).present() else { return Ok(None) };
        let texture = info.get("index").follow("textures")?;
        Ok(Some(Self { info, texture }))
    }

    /// The index of the best image that can be decoded. `None` if the texture has no image at all.
    pub fn source(&self) -> Checked<Option<Json<'a>>> {
        let extension = DECODED_FORMATS.iter().find_map(|name| self.texture.extension(name));
        let source = extension.as_ref().unwrap_or(&self.texture).get("source").present();
        if source.is_none() {
            self.refuse_other_formats()?;
        }
        Ok(source)
    }

    /// Refuses a texture whose real image is in a format such as AVIF or DDS.
    ///
    /// Call this when the image of [`Self::source`] lacks what is needed. That image is then only a fallback, which
    /// is often a JPEG that lost the alpha.
    pub fn refuse_other_formats(&self) -> Checked<()> {
        if DECODED_FORMATS.iter().any(|name| self.texture.extension(name).is_some()) {
            return Ok(());
        }
        let mut extensions = self.texture.value["extensions"].as_object().into_iter().flatten();
        let Some((name, _)) = extensions.find(|(_, extension)| extension.get("source").is_some()) else {
            return Ok(());
        };
        let problem = format_args!("its {name} image decides what casts, and cannot be read");
        Err(self.texture.advise(problem, "export it as PNG, WebP or KTX2, or make its material opaque"))
    }

    /// The index of the texture's AVIF image, if it has one.
    pub fn avif_source(&self) -> Option<Json<'a>> {
        self.texture.extension("EXT_texture_avif")?.get("source").present()
    }

    pub fn mapping(&self) -> Checked<Mapping> {
        let mut wrap = [WrappingMode::Repeat; 2];
        if let Some(json) = self.texture.follow_key("sampler", "samplers")? {
            let sampler: Sampler = json.parse()?;
            wrap = [json.valid(sampler.wrap_s, "wrapS")?, json.valid(sampler.wrap_t, "wrapT")?];
        }
        let transform = self.info.get("extensions").get("KHR_texture_transform");
        let scale = transform.optional("scale")?.map_or(Vec2::ONE, Vec2::from_array);
        let offset = transform.optional("offset")?.map_or(Vec2::ZERO, Vec2::from_array);
        // glTF turns counter-clockwise as seen with v pointing down.
        let angle = -transform.optional::<f32>("rotation")?.unwrap_or(0.0);
        let uv_set = transform.optional("texCoord")?.or(self.info.optional("texCoord")?).unwrap_or(0);
        Ok(Mapping { wrap, uv_set, uv_transform: Affine2::from_scale_angle_translation(scale, angle, offset) })
    }
}

/// AVIF keeps alpha in a second image, which the file's header names. So its absence shows without decoding.
pub fn is_opaque_avif(bytes: &[u8]) -> bool {
    let contains = |text: &[u8]| bytes.windows(text.len()).any(|window| window == text);
    contains(b"av1C") && !contains(b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
}
