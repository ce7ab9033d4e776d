//! Draws a model's depth and normals, both faces.

use std::ops::Range;

use glam::{DAffine3, Mat4, Vec3};
use shadowbake_runtime::compat::VertexBuffer;
use shadowbake_runtime::maps::{Attribute, Caster, MapCounters, MapFrame, MapSettings, Method};
use shadowbake_runtime::{Bounds, Camera, Shadows, View, wgpu};
use wgpu::{BufferUsages, TextureFormat};

use crate::context::GpuContext;
use crate::objects::{COPIES, CORNERS, Raster, UNIFORM, VERTEX_NORMALS, cleared};

const WIDEST_MAP_METRES: f64 = 70.0;
const NORMALS: TextureFormat = TextureFormat::Rgb10a2Unorm;

/// Triangles, and where they are drawn.
pub struct Mesh<'a> {
    /// Three for each triangle.
    pub corners: &'a [Vec3],
    /// One for each corner, or none at all.
    pub normals: &'a [Vec3],
    pub copies: Vec<DAffine3>,
}

/// A model that can be drawn.
pub trait Meshes {
    fn drawn_meshes(&self) -> Vec<Mesh<'_>>;
}

/// A model on the GPU.
pub struct Geometry {
    /// Three floats for each corner of each triangle.
    corners: wgpu::Buffer,
    /// The vertex normal at each corner, or zero where the face's own normal is to be used.
    vertex_normals: wgpu::Buffer,
    draws: Vec<Draw>,
}

/// One mesh.
struct Draw {
    corners: Range<u32>,
    copies: Vec<DAffine3>,
    /// The place of its first copy among those of all meshes.
    first_copy: u32,
}

/// What a pass draws besides depth.
pub(crate) struct Shading<'a> {
    pub source: &'a str,
    pub format: TextureFormat,
    /// What the shader takes of each corner besides its position.
    pub attributes: &'a wgpu::Buffer,
    pub attribute_layout: VertexBuffer<'a>,
    /// That of group 1, if the shader has it.
    pub layout: Option<&'a wgpu::BindGroupLayout>,
}

/// The kind of depth buffer to draw.
#[derive(Clone, Copy)]
pub struct Target {
    pub size: [u32; 2],
    pub samples: u32,
    pub depth: TextureFormat,
}

impl Target {
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, samples: 1, depth: TextureFormat::Depth32Float }
    }
}

/// What a depth pass leaves.
pub struct Buffers {
    pub camera: Camera,
    pub depth: wgpu::TextureView,
    pub normals: wgpu::TextureView,
    /// Base colours, once they are painted.
    pub colours: Option<wgpu::TextureView>,
}

impl Buffers {
    pub fn view(&self, with_normals: bool) -> View<'_> {
        View { camera: self.camera, depth: &self.depth, normals: with_normals.then_some(&self.normals) }
    }
}

/// A map that fits the bounds if they are small enough, and otherwise lies ahead of the camera.
pub fn map_over(bounds: Bounds, units_per_metre: f64) -> MapSettings {
    let settings = MapSettings { method: Method::Map, size: 4096, ..MapSettings::default() };
    let radius = bounds.size().length() / 2.0 / units_per_metre;
    if radius <= WIDEST_MAP_METRES {
        MapSettings { focus: Some(bounds.centre()), radius_metres: radius as f32, ..settings }
    } else {
        MapSettings { radius_metres: WIDEST_MAP_METRES as f32, ..settings }
    }
}

impl Geometry {
    pub fn new(gpu: &GpuContext, model: &impl Meshes, transform: DAffine3) -> Self {
        let mut corners = Vec::new();
        let mut normals = Vec::new();
        let mut draws = Vec::new();
        let mut first_copy = 0;
        for mesh in model.drawn_meshes() {
            let first = corners.len() as u32;
            corners.extend_from_slice(mesh.corners);
            normals.extend_from_slice(mesh.normals);
            normals.resize(corners.len(), Vec3::ZERO);
            let copies = mesh.copies.iter().map(|&copy| transform * copy).collect();
            draws.push(Draw { corners: first..corners.len() as u32, copies, first_copy });
            first_copy += mesh.copies.len() as u32;
        }
        Self {
            corners: gpu.buffer(bytemuck::cast_slice(&corners), BufferUsages::VERTEX),
            vertex_normals: gpu.buffer(bytemuck::cast_slice(&normals), BufferUsages::VERTEX),
            draws,
        }
    }

    /// Draws it into the sun's static map, and returns what that cost.
    pub fn draw_maps(
        &self,
        shadows: &mut Shadows,
        encoder: &mut wgpu::CommandEncoder,
        camera: Camera,
        settings: MapSettings,
    ) -> MapCounters {
        let positions = Attribute::new(&self.corners, size_of::<Vec3>() as u32);
        let mut casters = Vec::new();
        for draw in &self.draws {
            casters.extend(draw.copies.iter().map(|&copy| Caster::new(positions, draw.corners.clone(), copy)));
        }
        shadows.draw_maps(encoder, MapFrame { camera, settings, casters: &casters, own_draws: None })
    }

    /// A vertex buffer of the copies' matrices, with the eye as their origin.
    fn copies_around(&self, gpu: &GpuContext, camera: Camera) -> wgpu::Buffer {
        let eye_from_world = DAffine3::from_translation(-camera.eye);
        let copies = self.draws.iter().flat_map(|draw| &draw.copies);
        let matrices: Vec<Mat4> = copies.map(|&copy| (eye_from_world * copy).as_affine3a().into()).collect();
        gpu.buffer(bytemuck::cast_slice(&matrices), BufferUsages::VERTEX)
    }

    pub fn draw(&self, gpu: &GpuContext, camera: Camera, target: Target) -> Buffers {
        let shading = Shading {
            source: include_str!("geometry.wgsl"),
            format: NORMALS,
            attributes: &self.vertex_normals,
            attribute_layout: VERTEX_NORMALS,
            layout: None,
        };
        let [depth, normals] = self.rasterise(gpu, camera, target, shading, |pass| {
            for (mesh, draw) in self.draws.iter().enumerate() {
                self.draw_part(pass, mesh, 0..draw.corners.len() as u32);
            }
        });
        Buffers { camera, depth, normals, colours: None }
    }

    /// Draws every copy of some of a mesh's corners.
    pub(crate) fn draw_part(&self, pass: &mut wgpu::RenderPass, mesh: usize, part: Range<u32>) {
        let Draw { corners, copies, first_copy } = &self.draws[mesh];
        pass.draw(corners.start + part.start..corners.start + part.end, *first_copy..first_copy + copies.len() as u32);
    }

    /// Gives the depth and the colour target of a pass in which `draw` makes the draw calls.
    pub(crate) fn rasterise(
        &self,
        gpu: &GpuContext,
        camera: Camera,
        target: Target,
        shading: Shading,
        draw: impl FnOnce(&mut wgpu::RenderPass),
    ) -> [wgpu::TextureView; 2] {
        let (compare, far) = if camera.reversed_depth {
            (wgpu::CompareFunction::Greater, 0.0)
        } else {
            (wgpu::CompareFunction::Less, 1.0)
        };
        let layout = gpu.layout(&[UNIFORM]);
        let layouts: Vec<_> = [&layout].into_iter().chain(shading.layout).collect();
        let vertex_buffers = [CORNERS, COPIES, shading.attribute_layout];
        let raster = Raster::meshes(&vertex_buffers, target.depth, target.samples, compare);
        let pipeline = gpu.pipeline(&gpu.module(shading.source), &layouts, Some(shading.format), raster);

        let copies = self.copies_around(gpu, camera);
        let uniform = gpu.buffer(bytemuck::bytes_of(&camera.clip_from_eye), BufferUsages::UNIFORM);
        let [depth, colour] =
            [target.depth, shading.format].map(|format| gpu.texture(target.size, format, target.samples));
        gpu.run(|encoder| {
            let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(far), store: wgpu::StoreOp::Store });
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(&colour)],
                depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                    view: &depth,
                    depth_ops,
                    stencil_ops: None,
                }),
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &gpu.group(&layout, &[uniform.as_entire_binding()]), &[]);
            pass.set_vertex_buffer(0, self.corners.slice(..));
            pass.set_vertex_buffer(1, copies.slice(..));
            pass.set_vertex_buffer(2, shading.attributes.slice(..));
            draw(&mut pass);
        });
        [depth, colour]
    }
}
