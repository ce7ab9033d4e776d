//! A plain forward renderer with a depth pass, standing in for the host's own.

use std::ops::Range;

use glam::{DAffine3, DVec3, Mat4, Vec3, Vec4};
use shadowbake_fixtures::Triangle;
use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::maps::{Attribute, Caster, WIND_WGSL, Wind};
use shadowbake_runtime::{Camera, Frame, Shadows};
use wgpu::BufferUsages;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
const CORNER_BYTES: u32 = size_of::<Vec3>() as u32;

#[derive(Clone, Copy, PartialEq)]
pub struct MeshId(usize);

/// How the vertex shader moves a copy's corners.
#[derive(Clone, Copy)]
pub enum Motion {
    Rigid,
    Skinned,
    /// About the copy's origin.
    Wind,
}

/// One copy of a mesh.
#[derive(Clone, Copy)]
pub struct Drawn {
    pub mesh: MeshId,
    pub transform: DAffine3,
    pub motion: Motion,
}

impl Drawn {
    /// `Copy` in `walk.wgsl`: a matrix with the eye as its origin, whose unused last row carries the motion.
    fn matrix(&self, eye: DVec3) -> Mat4 {
        let mut matrix = Mat4::from((DAffine3::from_translation(-eye) * self.transform).as_affine3a());
        matrix.x_axis.w = f32::from(self.motion as u8);
        matrix.y_axis.w = self.transform.translation.x as f32;
        matrix.z_axis.w = self.transform.translation.z as f32;
        matrix
    }
}

/// `Scene` in `walk.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
struct Scene {
    clip_from_eye: Mat4,
    toward_sun: Vec3,
    corners_per_joint: u32,
    torch: Vec3,
    torch_range: f32,
    wind: Vec4,
}

pub struct Renderer {
    pub palette: wgpu::Buffer,
    scene: Scene,
    depth_only: wgpu::RenderPipeline,
    lit: wgpu::RenderPipeline,
    uniform: wgpu::Buffer,
    group: wgpu::BindGroup,
    meshes: Vec<wgpu::Buffer>,
    copies: wgpu::Buffer,
    draws: Vec<(MeshId, Range<u32>)>,
    depth: wgpu::TextureView,
}

impl Renderer {
    pub fn new(gpu: &GpuContext, format: wgpu::TextureFormat, shadows: &Shadows) -> Self {
        let module = &gpu.module(&(shadows.wgsl(1) + WIND_WGSL + include_str!("walk.wgsl")));
        let own = gpu.layout(&[headless::UNIFORM; 2]);
        let pipeline = |groups: &[&wgpu::BindGroupLayout], format| {
            gpu.mesh_pipeline(module, groups, format, DEPTH, 1, wgpu::CompareFunction::GreaterEqual)
        };
        let uniform = gpu.buffer(&[0; size_of::<Scene>()], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let palette = gpu.buffer(&[0; 6 * 64], BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST);
        Self {
            depth_only: pipeline(&[&own], None),
            lit: pipeline(&[&own, shadows.layout()], Some(format)),
            group: gpu.group(&own, &[uniform.as_entire_binding(), palette.as_entire_binding()]),
            palette,
            scene: Scene::default(),
            uniform,
            meshes: Vec::new(),
            copies: gpu.buffer(&[], BufferUsages::VERTEX),
            draws: Vec::new(),
            depth: gpu.texture([1, 1], DEPTH, 1),
        }
    }

    pub fn add(&mut self, gpu: &GpuContext, triangles: &[Triangle]) -> MeshId {
        self.meshes.push(gpu.buffer(bytemuck::cast_slice(triangles), BufferUsages::VERTEX));
        MeshId(self.meshes.len() - 1)
    }

    /// A mesh of one copy of `limb` for each joint.
    pub fn add_skinned(&mut self, gpu: &GpuContext, limb: &[Triangle], joints: usize) -> MeshId {
        self.scene.corners_per_joint = 3 * limb.len() as u32;
        self.add(gpu, &limb.repeat(joints))
    }

    pub fn caster(&self, MeshId(mesh): MeshId, transform: DAffine3) -> Caster<'_> {
        let corners = &self.meshes[mesh];
        Caster::new(Attribute::new(corners, CORNER_BYTES), all_corners(corners), transform)
    }

    /// Call it before `prepare`.
    pub fn pose(&mut self, gpu: &GpuContext, palette: &[Mat4], wind: Wind) {
        gpu.queue.write_buffer(&self.palette, 0, bytemuck::cast_slice(palette));
        self.scene.wind = wind.to_vec4();
    }

    /// Uploads a frame, relative to the eye, and returns the depth buffer that it will be drawn into.
    pub fn prepare(
        &mut self,
        gpu: &GpuContext,
        size: [u32; 2],
        camera: Camera,
        frame: &Frame,
        copies: impl Iterator<Item = Drawn>,
    ) -> wgpu::TextureView {
        if [self.depth.texture().width(), self.depth.texture().height()] != size {
            self.depth = gpu.texture(size, DEPTH, 1);
        }
        let torch = frame.lamps.first();
        self.scene.clip_from_eye = camera.clip_from_eye;
        self.scene.toward_sun = frame.suns[0].toward;
        self.scene.torch = torch.map_or(Vec3::ZERO, |lamp| (lamp.position - camera.eye).as_vec3());
        self.scene.torch_range = torch.map_or(0.0, |lamp| lamp.range);
        gpu.queue.write_buffer(&self.uniform, 0, bytemuck::bytes_of(&self.scene));

        self.draws.clear();
        let mut matrices = Vec::new();
        for (copy, at) in copies.zip(0..) {
            matrices.push(copy.matrix(camera.eye));
            match self.draws.last_mut() {
                Some((last, range)) if *last == copy.mesh => range.end += 1,
                _ => self.draws.push((copy.mesh, at..at + 1)),
            }
        }
        self.copies = gpu.buffer(bytemuck::cast_slice(&matrices), BufferUsages::VERTEX);
        self.depth.clone()
    }

    /// The depth pass; or, given a target and the shadows' bind group, the lighting pass.
    pub fn draw(&self, encoder: &mut wgpu::CommandEncoder, lighting: Option<(&wgpu::TextureView, &wgpu::BindGroup)>) {
        let sky = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color { r: 0.42, g: 0.6, b: 0.9, a: 1.0 }),
            store: wgpu::StoreOp::Store,
        };
        let colour = lighting.map(|(view, _)| {
            Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: sky })
        });
        let load = if lighting.is_some() { wgpu::LoadOp::Load } else { wgpu::LoadOp::Clear(0.0) };
        let depth_ops = Some(wgpu::Operations { load, store: wgpu::StoreOp::Store });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: colour.as_slice(),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(if lighting.is_some() { &self.lit } else { &self.depth_only });
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_bind_group(1, lighting.map(|(_, shadows)| shadows), &[]);
        pass.set_vertex_buffer(1, self.copies.slice(..));
        for (MeshId(mesh), copies) in &self.draws {
            pass.set_vertex_buffer(0, self.meshes[*mesh].slice(..));
            pass.draw(all_corners(&self.meshes[*mesh]), copies.clone());
        }
    }
}

fn all_corners(mesh: &wgpu::Buffer) -> Range<u32> {
    0..mesh.size() as u32 / CORNER_BYTES
}
