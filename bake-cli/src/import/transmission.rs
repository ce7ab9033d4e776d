//! Glass: the parts of a material that let most light through, by `KHR_materials_transmission`.
//!
//! The share that passes is `transmission × (1 − metallic)`, because a metal is opaque whatever its transmission.
//! Each of the two is a factor, which a texture may scale.

use glam::Vec2;

use super::document::Document;
use super::image::{Channel, Plane};
use super::json::Json;
use super::properties::Properties;
use super::texture::{Mapping, TextureInfo};
use crate::error::Checked;

/// A surface casts unless more than this share of the light passes.
const MOST_PASSED: f32 = 0.5;

/// How much of a material is glass.
pub enum Transmission<'a> {
    Nowhere,
    Everywhere,
    ByTexture(Box<Glazing<'a>>),
}

/// A material whose textures say where its glass is.
pub struct Glazing<'a> {
    transmission: f32,
    transmission_texture: Option<TextureInfo<'a>>,
    metallic: f32,
    metallic_texture: Option<TextureInfo<'a>>,
}

fn share_passed(transmission: f32, metallic: f32) -> f32 {
    transmission * (1.0 - metallic)
}

impl<'a> Transmission<'a> {
    pub fn of(material: &Json<'a>) -> Checked<Self> {
        let Some(extension) = material.extension("KHR_materials_transmission") else { return Ok(Self::Nowhere) };
        let transmission = extension.optional("transmissionFactor")?.unwrap_or(0.0);
        if transmission <= MOST_PASSED || Properties::of(material)?.cast == Some(true) {
            return Ok(Self::Nowhere);
        }
        let model = material.get("pbrMetallicRoughness");
        let metallic = model.optional("metallicFactor")?.unwrap_or(1.0);
        let transmission_texture = TextureInfo::under(&extension, "transmissionTexture")?;
        let metallic_texture = TextureInfo::under(&model, "metallicRoughnessTexture")?.filter(|_| metallic > 0.0);

        // A texture can lower its factor as far as zero.
        let least_transmission = if transmission_texture.is_some() { 0.0 } else { transmission };
        let least_metallic = if metallic_texture.is_some() { 0.0 } else { metallic };
        if share_passed(least_transmission, metallic) > MOST_PASSED {
            return Ok(Self::Everywhere);
        }
        if share_passed(transmission, least_metallic) <= MOST_PASSED {
            return Ok(Self::Nowhere);
        }
        Ok(Self::ByTexture(Box::new(Glazing { transmission, transmission_texture, metallic, metallic_texture })))
    }
}

impl Glazing<'_> {
    /// An alpha texture that is clear at the glass. Elsewhere it has the alpha of `colour_texture`, or is opaque.
    ///
    /// A cut-out follows one mapping, which is that of the first texture. Any texture that is mapped in another way
    /// counts as its average.
    pub fn mask(&self, document: &Document, colour_texture: Option<&TextureInfo>) -> Checked<Option<(Mapping, Plane)>> {
        let mut layers = [
            Layer::read(document, colour_texture, Channel::Alpha)?,
            Layer::read(document, self.transmission_texture.as_ref(), Channel::Red)?,
            Layer::read(document, self.metallic_texture.as_ref(), Channel::Blue)?,
        ];
        let Some(mapping) = layers.iter().find_map(|layer| layer.mapping) else { return Ok(None) };
        for layer in layers.iter_mut().filter(|layer| layer.mapping != Some(mapping)) {
            layer.plane = Plane::uniform(layer.plane.average());
        }
        let width = layers.iter().map(|layer| layer.plane.width).fold(1, usize::max);
        let height = layers.iter().map(|layer| layer.plane.height()).fold(1, usize::max);
        let [alpha, transmission, metallic] = layers.map(|layer| layer.plane);

        let mut texels = Vec::with_capacity(width * height);
        for y in 0..height {
            for x in 0..width {
                let uv = Vec2::new((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32);
                let passed = share_passed(
                    self.transmission * f32::from(transmission.nearest(uv)) / 255.0,
                    self.metallic * f32::from(metallic.nearest(uv)) / 255.0,
                );
                texels.push(if passed > MOST_PASSED { 0 } else { alpha.nearest(uv) });
            }
        }
        Ok(Some((mapping, Plane { width, texels })))
    }
}

/// One channel of a texture. Without a texture it is white, and has no mapping.
struct Layer {
    mapping: Option<Mapping>,
    plane: Plane,
}

impl Layer {
    fn read(document: &Document, texture: Option<&TextureInfo>, channel: Channel) -> Checked<Self> {
        if let Some(texture) = texture
            && let Some(source) = texture.source()?
        {
            match document.channel(&source, channel)? {
                Some(plane) => return Ok(Self { mapping: Some(texture.mapping()?), plane }),
                None => document.refuse_lost_alpha(texture)?,
            }
        }
        Ok(Self { mapping: None, plane: Plane::uniform(u8::MAX) })
    }
}
