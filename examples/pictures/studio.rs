//! A small scene, and a camera that looks at it.

use std::error::Error;

use glam::{DAffine3, DVec3};
use shadowbake::{Model, Settings};
use shadowbake_fixtures::Triangle;
use shadowbake_headless::{self as headless, Buffers, Geometry, GpuContext, Show, Target};
use shadowbake_runtime::maps::{Attribute, Caster, MapFrame, MapSettings};
use shadowbake_runtime::{Frame, Key, Mask, Options, Shadows};

use crate::strip::PANEL;

const EYE: DVec3 = DVec3::new(0.6, 3.4, 4.2);
const TARGET: DVec3 = DVec3::new(0.6, 0.5, 0.2);

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

pub struct Studio {
    gpu: GpuContext,
    pub shadows: Shadows,
    mask: Mask,
    buffers: Buffers,
}

impl Studio {
    /// Bakes `still`, and draws both that and `moving`.
    pub fn new(gpu: &GpuContext, still: &[Triangle], moving: &[Triangle]) -> Outcome<Self> {
        let baked = Model::from_triangles(still.into());
        let mut shadows = Shadows::new(&gpu.device, &gpu.queue, Options::default());
        let pack = shadows.load(shadowbake::bake_model(&baked, Key::plain("scene"), &Settings::default())?)?;
        shadows.place(pack, None, DAffine3::IDENTITY)?;

        let drawn = Geometry::new(gpu, &Model::from_triangles([still, moving].concat()), DAffine3::IDENTITY);
        let buffers = drawn.draw(gpu, headless::look_at(EYE, TARGET, 45.0, PANEL, 0.05), Target::new(PANEL));
        Ok(Self { gpu: gpu.clone(), shadows, mask: Mask::default(), buffers })
    }

    pub fn picture(&mut self, frame: Frame) -> Outcome<Vec<u8>> {
        self.gpu.settle(&mut self.shadows, &Frame { eye: EYE, ..frame });
        self.shade()
    }

    /// The same with `moving` in a shadow map.
    pub fn picture_with_map(&mut self, frame: Frame, moving: &[Triangle]) -> Outcome<Vec<u8>> {
        self.gpu.settle(&mut self.shadows, &Frame { eye: EYE, ..frame });
        let corners = self.gpu.buffer(bytemuck::cast_slice(moving), wgpu::BufferUsages::VERTEX);
        let mesh = Caster::new(Attribute::new(&corners, 12), 0..3 * moving.len() as u32, DAffine3::IDENTITY);
        let maps = MapFrame {
            camera: self.buffers.camera,
            settings: MapSettings { dynamic_focus: Some((TARGET, 4.0)), ..MapSettings::default() },
            casters: &[Caster { moving: true, ..mesh }],
            own_draws: None,
        };
        self.gpu.run(|encoder| self.shadows.draw_maps(encoder, maps));
        self.shade()
    }

    fn shade(&mut self) -> Outcome<Vec<u8>> {
        self.gpu.shade(&mut self.shadows, &self.buffers.view(true), &mut self.mask)?;
        Ok(self.gpu.picture(&mut self.shadows, &self.mask, &self.buffers, Show::Shaded)?)
    }
}
