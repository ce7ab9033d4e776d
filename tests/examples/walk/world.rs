//! A level, a moving sun, a figure made of proxies, swinging doors and a torch.

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};
use shadowbake::stage::{self, Stage};
use shadowbake::{Bake, Model, Settings};
use shadowbake_fixtures::shapes;
use shadowbake_runtime::{Contact, Frame, InstanceId, Lamp, Mask, Options, Pack, Proxy, Shadows, Style, Sun, View};

use crate::renderer::{MeshId, Renderer};
use crate::window::Outcome;

struct Door {
    name: String,
    instance: InstanceId,
    rest: DAffine3,
}

pub struct World {
    pub eye: DVec3,
    pub seconds: f64,
    pub preset: usize,
    pub torch: bool,
    pub contact: bool,
    shadows: Shadows,
    mask: Mask,
    doors: Vec<Door>,
    renderer: Renderer,
    /// Each copy of a mesh, and the door that it belongs to.
    level: Vec<(MeshId, DAffine3, Option<usize>)>,
    limb: MeshId,
}

impl World {
    pub fn new(stage: &Stage, format: wgpu::TextureFormat, path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        // A game would bake beforehand, and call `Pack::open`.
        let pack = Pack::from_bytes(Bake::new(path)?.to_bytes()?)?;
        let mut shadows = Shadows::new(&stage.device, &stage.queue, Options::default());
        let loaded = shadows.load(pack.clone())?;
        let level = shadows.place(loaded, None, DAffine3::IDENTITY)?;
        let mut doors = Vec::new();
        for part in pack.entries()[0].placements.iter().filter(|placement| !placement.name.is_empty()) {
            doors.push(Door {
                name: part.name.clone(),
                instance: shadows.detach(level, &part.name)?,
                rest: part.transform,
            });
        }

        let (mut renderer, model) =
            (Renderer::new(stage, format, &shadows), Model::read_visible(path, &Settings::default())?);
        let meshes: Vec<_> = model.meshes().iter().map(|mesh| renderer.add(stage, mesh.triangles())).collect();
        let door_of = |instance| doors.iter().position(|door| Some(door.name.as_str()) == model.part_of(instance));
        let level = model.instances().iter().map(|one| (meshes[one.mesh], one.transform, door_of(one))).collect();
        let (limb, eye) = (renderer.add(stage, &shapes::sphere([0.0; 3], 1.0, 8)), DVec3::new(2.5, 2.2, 5.0));
        Ok(Self {
            eye,
            seconds: 0.0,
            preset: 0,
            torch: true,
            contact: true,
            shadows,
            mask: Mask::default(),
            doors,
            renderer,
            level,
            limb,
        })
    }

    /// Each limb's two ends and its radius.
    fn figure(&self) -> [(DVec3, DVec3, f64); 6] {
        let (turn, swing) = (DQuat::from_rotation_y(0.5 * self.seconds), 0.3 * (5.0 * self.seconds).sin());
        let at = |x: f64, y: f64, z: f64| DVec3::new(-2.0, 0.0, 2.0) + turn * DVec3::new(1.2 + x, y, z);
        [
            (at(0.0, 1.6, 0.0), at(0.0, 1.65, 0.0), 0.12),
            (at(0.0, 1.0, 0.0), at(0.0, 1.3, 0.0), 0.18),
            (at(-0.1, 0.85, 0.0), at(-0.1, 0.1, swing), 0.08),
            (at(0.1, 0.85, 0.0), at(0.1, 0.1, -swing), 0.08),
            (at(-0.25, 1.35, 0.0), at(-0.3, 0.85, -swing), 0.055),
            (at(0.25, 1.35, 0.0), at(0.3, 0.85, swing), 0.055),
        ]
    }

    pub fn draw(&mut self, stage: &Stage, target: &wgpu::TextureView, forward: DVec3) -> Outcome {
        let swing = DAffine3::from_rotation_y(0.7 * (0.8 * self.seconds).cos() - 0.7);
        for door in &self.doors {
            self.shadows.set_transform(door.instance, door.rest * swing)?;
        }
        let (style, figure) = (Style::PRESETS[self.preset % Style::PRESETS.len()].1, self.figure());
        let sun = Sun {
            style,
            ..Sun::toward(
                (DQuat::from_rotation_y(0.03 * self.seconds) * DVec3::new(-0.7, 0.7, 0.35)).normalize().as_vec3(),
            )
        };
        let torch =
            Lamp { radius: 0.05, style, ..Lamp::point(self.eye + forward.cross(DVec3::Y) * 0.6 + forward, 8.0) };
        let frame = Frame {
            eye: self.eye,
            suns: &[sun],
            lamps: &[torch][..usize::from(self.torch)],
            proxies: &figure.map(|(from, to, radius)| Proxy::capsule(from, to, radius as f32)),
            contact: self.contact.then(Contact::default),
        };
        self.shadows.update(&frame);
        self.shadows.events().for_each(|event| eprintln!("{event}"));

        let swung = |door: usize| self.doors[door].rest * swing * self.doors[door].rest.inverse();
        let level = self
            .level
            .iter()
            .map(|&(mesh, transform, door)| (mesh, door.map_or(transform, |door| swung(door) * transform)));
        let limbs = figure.map(|(from, to, radius)| {
            let (along, length) = (to - from).normalize_and_length();
            let size = DVec3::new(0.0, length / 2.0, 0.0) + 0.95 * radius;
            (
                self.limb,
                DAffine3::from_scale_rotation_translation(
                    size,
                    DQuat::from_rotation_arc(DVec3::Y, along),
                    from.midpoint(to),
                ),
            )
        });
        let size = [target.texture().width(), target.texture().height()];
        let camera = stage::look_at(self.eye, self.eye + forward, 60.0, size, 0.05);
        let depth = self.renderer.prepare(stage, size, camera, &frame, level.chain(limbs));

        // Depth first, then the mask, then the lighting that reads it.
        let mut encoder = stage.device.create_command_encoder(&Default::default());
        self.renderer.draw(&mut encoder, None);
        self.shadows.record(&mut encoder, &View { camera, depth: &depth, normals: None }, &mut self.mask)?;
        self.renderer.draw(&mut encoder, Some((target, self.shadows.bind_group(Some(&self.mask)))));
        stage.queue.submit([encoder.finish()]);
        Ok(())
    }
}
