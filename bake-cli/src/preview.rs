//! Joins the baker to the headless renderer.

use std::path::{Path, PathBuf};

use gltf::json::texture::WrappingMode;
use shadowbake_headless::{Coat, Mesh, Meshes, Mip, Paint};
use shadowbake_runtime::wgpu::AddressMode;

use crate::error::Error;
use crate::files::OutputKind;
use crate::import::Model;

impl Meshes for Model {
    fn drawn_meshes(&self) -> Vec<Mesh<'_>> {
        let mut meshes = Vec::new();
        for mesh in self.meshes() {
            let corners = mesh.triangles().as_flattened();
            meshes.push(Mesh { corners, normals: mesh.normals().as_flattened(), copies: Vec::new() });
        }
        for instance in self.instances() {
            meshes[instance.mesh].copies.push(instance.transform);
        }
        meshes
    }
}

/// The colours of a model that was read with them.
pub fn paint_of(model: &Model) -> Paint<'_> {
    let mut paint = Paint::default();
    for (number, mesh) in model.meshes().iter().enumerate() {
        for tint in mesh.tints.as_flattened() {
            let [red, green, blue] = tint.colour.into();
            paint.tints.push([red, green, blue, tint.is_one_sided.into(), tint.uv.x, tint.uv.y]);
        }
        for span in &mesh.spans {
            let corners = 3 * span.triangles.start as u32..3 * span.triangles.end as u32;
            let mut coat = Coat { mesh: number, corners, mips: Vec::new(), wrap: Default::default() };
            if let Some(texture) = &span.texture {
                let mips = texture.mips.iter();
                coat.mips =
                    mips.map(|mip| Mip { size: [mip.width as u32, mip.height as u32], texels: &mip.texels }).collect();
                coat.wrap = texture.mapping.wrap.map(address_mode);
            }
            paint.coats.push(coat);
        }
    }
    paint
}

fn address_mode(wrap: WrappingMode) -> AddressMode {
    match wrap {
        WrappingMode::ClampToEdge => AddressMode::ClampToEdge,
        WrappingMode::MirroredRepeat => AddressMode::MirrorRepeat,
        WrappingMode::Repeat => AddressMode::Repeat,
    }
}

impl From<shadowbake_headless::Error> for Error {
    fn from(error: shadowbake_headless::Error) -> Self {
        Self::new(error.subject, error.problem, error.remedy)
    }
}

/// Writes RGBA bytes, unless that would replace one of `inputs`.
pub fn write_png(path: &Path, inputs: &[PathBuf], [width, height]: [u32; 2], pixels: &[u8]) -> Result<(), Error> {
    OutputKind::Picture.write(path, inputs, |out| {
        let mut encoder = png::Encoder::new(out, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        Ok(writer.finish()?)
    })
}
