//! A material's base colour, for the preview.

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::document::Document;
use super::json::Json;
use super::material;
use super::primitive::Primitive;
use super::texture::{Mapping, TextureInfo};
use crate::error::Checked;

/// A larger image is halved until it is this small.
const MAX_SIDE: usize = 1024;
/// A level with no materials is easier to read in grey than in glTF's white.
const UNPAINTED: Vec3 = Vec3::splat(0.6);

/// The base colour at one corner of a triangle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tint {
    /// Linear. The texture's colour is multiplied by it.
    pub colour: Vec3,
    pub uv: Vec2,
    /// Whether a viewer would leave its back out.
    pub is_one_sided: bool,
}

/// One level of a texture's mipmap, as sRGB with an unused alpha.
#[derive(Debug)]
pub struct Mip {
    pub width: usize,
    pub height: usize,
    pub texels: Vec<[u8; 4]>,
}

impl Mip {
    fn halved(&self) -> Self {
        let width = (self.width / 2).max(1);
        let height = (self.height / 2).max(1);
        let mean = |at: usize| {
            let corners = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, down]| {
                let x = (at % width * 2 + right).min(self.width - 1);
                let y = (at / width * 2 + down).min(self.height - 1);
                self.texels[x + y * self.width]
            });
            std::array::from_fn(|channel| {
                (corners.iter().map(|texel| u16::from(texel[channel])).sum::<u16>() / 4) as u8
            })
        };
        Self { width, height, texels: (0..width * height).map(mean).collect() }
    }

    /// From the largest level that is kept down to one texel.
    pub fn into_chain(self) -> Arc<[Self]> {
        let levels = std::iter::successors(Some(self), |mip| (mip.texels.len() > 1).then(|| mip.halved()));
        levels.filter(|mip| mip.width.max(mip.height) <= MAX_SIDE).collect()
    }
}

#[derive(Clone, Debug)]
pub struct ColourTexture {
    pub mips: Arc<[Mip]>,
    pub mapping: Mapping,
}

/// The base colour of a primitive.
pub struct BaseColour {
    /// One for each vertex.
    pub tints: Vec<Tint>,
    pub texture: Option<ColourTexture>,
}

impl BaseColour {
    pub fn read(document: &Document, primitive: &Primitive, material: Option<&Json>) -> Checked<Self> {
        let base = material.map(material::base_colour).transpose()?;
        let factor = base.as_ref().map_or(UNPAINTED, |(factor, _)| factor.truncate());
        // An image that the bake has no need of must not stop its preview, so one that cannot be read is left out.
        let texture = base.and_then(|(_, info)| read_texture(document, &info?).ok()?);

        let is_one_sided = material.is_some_and(|material| material.value["doubleSided"] != true);
        let mut tints = vec![Tint { colour: factor, uv: Vec2::ZERO, is_one_sided }; primitive.vertex_count()];
        for (tint, colour) in tints.iter_mut().zip(primitive.attribute::<3>("COLOR_0")?.unwrap_or_default()) {
            tint.colour *= Vec3::from(colour);
        }
        if let Some(ColourTexture { mapping, .. }) = &texture {
            let uvs = primitive.attribute::<2>(&format!("TEXCOORD_{}", mapping.uv_set))?;
            for (tint, uv) in tints.iter_mut().zip(uvs.unwrap_or_default()) {
                tint.uv = mapping.uv_transform.transform_point2(uv.into());
            }
        }
        Ok(Self { tints, texture })
    }
}

fn read_texture(document: &Document, info: &TextureInfo) -> Checked<Option<ColourTexture>> {
    let Some(source) = info.source()? else { return Ok(None) };
    let mapping = info.mapping()?;
    Ok(document.colours(&source)?.map(|mips| ColourTexture { mips, mapping }))
}
