//! Joins the baker to the headless renderer.

use std::path::{Path, PathBuf};

use shadowbake_headless::{Mesh, Meshes};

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
