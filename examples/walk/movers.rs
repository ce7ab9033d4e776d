//! A skinned figure and wind-blown grass.

use std::f32::consts::TAU;

use glam::{DAffine3, DQuat, DVec3, Mat4, Vec3, vec3};
use shadowbake_fixtures::{Random, shapes};
use shadowbake_headless::GpuContext;
use shadowbake_runtime::maps::{Attribute, Caster, Skin, Wind};
use wgpu::BufferUsages;

use crate::renderer::{Drawn, MeshId, Motion, Renderer};

const LIMBS: usize = 6;

pub struct Movers {
    figure: MeshId,
    blade: MeshId,
    tufts: Vec<DAffine3>,
    joints: wgpu::Buffer,
    weights: wgpu::Buffer,
    tuft_matrices: wgpu::Buffer,
}

/// A capsule.
pub struct Limb {
    pub from: DVec3,
    pub to: DVec3,
    pub radius: f64,
}

/// The figure as it walks in a circle: a head, a body, two legs and two arms.
pub fn limbs(seconds: f64) -> [Limb; LIMBS] {
    let turn = DQuat::from_rotation_y(0.5 * seconds);
    let swing = 0.3 * (5.0 * seconds).sin();
    let in_world = |[x, y, z]: [f64; 3]| DVec3::new(-2.0, 0.0, 2.0) + turn * DVec3::new(1.2 + x, y, z);
    let limb = |from, to, radius| Limb { from: in_world(from), to: in_world(to), radius };
    [
        limb([0.0, 1.6, 0.0], [0.0, 1.65, 0.0], 0.12),
        limb([0.0, 1.0, 0.0], [0.0, 1.3, 0.0], 0.18),
        limb([-0.1, 0.85, 0.0], [-0.1, 0.1, swing], 0.08),
        limb([0.1, 0.85, 0.0], [0.1, 0.1, -swing], 0.08),
        limb([-0.25, 1.35, 0.0], [-0.3, 0.85, -swing], 0.055),
        limb([0.25, 1.35, 0.0], [0.3, 0.85, swing], 0.055),
    ]
}

/// Takes a unit sphere to each limb.
pub fn palette(seconds: f64) -> [Mat4; LIMBS] {
    limbs(seconds).map(|Limb { from, to, radius }| {
        let (along, length) = (to - from).normalize_and_length();
        let size = DVec3::Y * length / 2.0 + 0.95 * radius;
        let turn = DQuat::from_rotation_arc(DVec3::Y, along);
        DAffine3::from_scale_rotation_translation(size, turn, from.midpoint(to)).as_affine3a().into()
    })
}

pub fn wind(seconds: f64) -> Wind {
    Wind { sway: vec3(0.2, 0.0, 0.1), phase: (2.0 * seconds) as f32 % TAU }
}

impl Movers {
    pub fn new(gpu: &GpuContext, renderer: &mut Renderer) -> Self {
        let limb = shapes::sphere([0.0; 3], 1.0, 8);
        let mut random = Random(1);
        let joints: Vec<_> = (0..LIMBS as u16).flat_map(|joint| vec![[joint, 0, 0, 0]; 3 * limb.len()]).collect();
        let tuft = |_| {
            DAffine3::from_translation((vec3(0.8, 0.0, 1.6) + random.point(0.7).with_y(0.0)).as_dvec3())
                * DAffine3::from_rotation_y(random.between(0.0, TAU).into())
        };
        let tufts: Vec<_> = (0..120).map(tuft).collect();
        let matrices: Vec<Mat4> = tufts.iter().map(|tuft| tuft.as_affine3a().into()).collect();
        let vertices = |bytes: &[u8]| gpu.buffer(bytes, BufferUsages::VERTEX);
        Self {
            figure: renderer.add_skinned(gpu, &limb, LIMBS),
            blade: renderer.add(gpu, &[[Vec3::X * -0.03, Vec3::X * 0.03, vec3(0.0, 0.6, 0.1)]]),
            joints: vertices(bytemuck::cast_slice(&joints)),
            weights: vertices(bytemuck::cast_slice(&vec![[1f32, 0.0, 0.0, 0.0]; joints.len()])),
            tuft_matrices: vertices(bytemuck::cast_slice(&matrices)),
            tufts,
        }
    }

    /// For the renderer.
    pub fn drawn(&self) -> impl Iterator<Item = Drawn> {
        let figure = Drawn { mesh: self.figure, transform: DAffine3::IDENTITY, motion: Motion::Skinned };
        let tufts = self.tufts.iter().map(|&transform| Drawn { mesh: self.blade, transform, motion: Motion::Wind });
        std::iter::once(figure).chain(tufts)
    }

    /// The same things, for the shadow maps.
    pub fn casters<'a>(&'a self, renderer: &'a Renderer, seconds: f64) -> [Caster<'a>; 2] {
        let skin = Skin {
            joints: Attribute::new(&self.joints, 8),
            weights: Attribute::new(&self.weights, 16),
            palette: &renderer.palette,
        };
        let copies = (Attribute::new(&self.tuft_matrices, 64), self.tufts.len() as u32);
        [
            Caster { skin: Some(skin), ..renderer.caster(self.figure, DAffine3::IDENTITY) },
            Caster {
                copies: Some(copies),
                wind: Some(wind(seconds)),
                ..renderer.caster(self.blade, DAffine3::IDENTITY)
            },
        ]
    }
}
