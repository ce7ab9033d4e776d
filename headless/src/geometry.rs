//! Draws a model's depth and normals, both faces.

use std::ops::Range;

use glam::{DAffine3, Mat4, Vec3};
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
        for mesh in model.drawn_meshes() {
            let first = corners.len() as u32;
            corners.extend_from_slice(mesh.corners);
            normals.extend_from_slice(mesh.normals);
            normals.resize(corners.len(), Vec3::ZERO);
            let copies = mesh.copies.iter().map(|&copy| transform * copy).collect();
            draws.push(Draw { corners: first..corners.len() as u32, copies });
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
        let module = &gpu.module(include_str!("geometry.wgsl"));
        let (compare, far) = if camera.reversed_depth {
            (wgpu::CompareFunction::Greater, 0.0)
        } else {
            (wgpu::CompareFunction::Less, 1.0)
        };
        let layout = gpu.layout(&[UNIFORM]);
        let raster = Raster::meshes(&[CORNERS, COPIES, VERTEX_NORMALS], target.depth, target.samples, compare);
        let pipeline = gpu.pipeline(module, &[&layout], Some(NORMALS), raster);

        let copies = self.copies_around(gpu, camera);
        let uniform = gpu.buffer(bytemuck::bytes_of(&camera.clip_from_eye), BufferUsages::UNIFORM);
        let [depth, normals] = [target.depth, NORMALS].map(|format| gpu.texture(target.size, format, target.samples));
        gpu.run(|encoder| {
            let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(far), store: wgpu::StoreOp::Store });
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(&normals)],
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
            pass.set_vertex_buffer(2, self.vertex_normals.slice(..));
            let mut first = 0;
            for draw in &self.draws {
                let end = first + draw.copies.len() as u32;
                pass.draw(draw.corners.clone(), first..end);
                first = end;
            }
        });
        Buffers { camera, depth, normals }
    }
}
