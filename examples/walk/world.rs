//! A level, a moving sun, a figure, grass, swinging doors and a torch.

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};
use shadowbake::{Bake, Model, Settings};
use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::maps::{Caster, MapFrame, MapSettings, Method};
use shadowbake_runtime::{Contact, Frame, InstanceId, Lamp, Mask, Options, Pack, Proxy, Shadows, Style, Sun, View};

use crate::movers::{self, Movers};
use crate::renderer::{MeshId, Motion, Renderer};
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
    pub method: usize,
    pub torch: bool,
    pub contact: bool,
    shadows: Shadows,
    mask: Mask,
    doors: Vec<Door>,
    renderer: Renderer,
    /// Each copy of a mesh, and the door that it belongs to.
    level: Vec<(MeshId, DAffine3, Option<usize>)>,
    movers: Movers,
}

impl World {
    pub fn new(gpu: &GpuContext, format: wgpu::TextureFormat, path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        // A game would bake beforehand, and call `Pack::open`.
        let pack = Pack::from_bytes(Bake::new(path)?.to_bytes()?)?;
        let mut shadows = Shadows::new(&gpu.device, &gpu.queue, Options::default());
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
            (Renderer::new(gpu, format, &shadows), Model::read_visible(path, &Settings::default())?);
        let meshes: Vec<_> = model.meshes().iter().map(|mesh| renderer.add(gpu, mesh.triangles())).collect();
        let door_of = |instance| doors.iter().position(|door| Some(door.name.as_str()) == model.part_of(instance));
        let level = model.instances().iter().map(|one| (meshes[one.mesh], one.transform, door_of(one))).collect();
        let (movers, eye) = (Movers::new(gpu, &mut renderer), DVec3::new(2.5, 2.2, 5.0));
        Ok(Self {
            eye,
            seconds: 0.0,
            preset: 0,
            method: 0,
            torch: true,
            contact: true,
            shadows,
            mask: Mask::default(),
            doors,
            renderer,
            level,
            movers,
        })
    }

    pub fn draw(&mut self, gpu: &GpuContext, target: &wgpu::TextureView, forward: DVec3) -> Outcome {
        let swing = DAffine3::from_rotation_y(0.7 * (0.8 * self.seconds).cos() - 0.7);
        for door in &self.doors {
            self.shadows.set_transform(door.instance, door.rest * swing)?;
        }
        let (style, figure) = (Style::PRESETS[self.preset % Style::PRESETS.len()].1, movers::limbs(self.seconds));
        let sun = Sun {
            style,
            ..Sun::toward(
                (DQuat::from_rotation_y(0.03 * self.seconds) * DVec3::new(-0.7, 0.7, 0.35)).normalize().as_vec3(),
            )
        };
        let torch =
            Lamp { radius: 0.05, style, ..Lamp::point(self.eye + forward.cross(DVec3::Y) * 0.6 + forward, 8.0) };
        // Where a map has the figure's own outline, it needs no proxies.
        let method = [Method::Both, Method::Field, Method::Map][self.method % 3];
        let proxies = figure.map(|(from, to, radius)| Proxy::capsule(from, to, radius as f32));
        let frame = Frame {
            eye: self.eye,
            suns: &[sun],
            lamps: &[Lamp { map: method != Method::Field, ..torch }][..usize::from(self.torch)],
            proxies: if method == Method::Field { &proxies } else { &[] },
            contact: self.contact.then(Contact::default),
        };
        self.shadows.update(&frame);
        self.shadows.events().for_each(|event| eprintln!("{event}"));

        let swung = |door: usize| self.doors[door].rest * swing * self.doors[door].rest.inverse();
        let level = self
            .level
            .iter()
            .map(|&(mesh, transform, door)| (mesh, door.map_or(transform, |door| swung(door) * transform)));
        let size = [target.texture().width(), target.texture().height()];
        let camera = headless::look_at(self.eye, self.eye + forward, 60.0, size, 0.05);
        self.renderer.pose(gpu, &movers::palette(self.seconds), movers::wind(self.seconds));
        let tufts =
            self.movers.tufts.iter().map(|&tuft| (self.movers.blade, tuft, Motion::Wind(tuft.translation.as_vec3())));
        let still = level.clone().map(|(mesh, transform)| (mesh, transform, Motion::Rigid));
        let copies = still.chain([(self.movers.figure, DAffine3::IDENTITY, Motion::Skinned)]).chain(tufts);
        let depth = self.renderer.prepare(gpu, size, camera, &frame, copies);
        // Doors are in the field, so they go into a map only when it replaces the field.
        let rigid = level.zip(&self.level).map(|((mesh, transform), (_, _, door))| Caster {
            moving: door.is_some(),
            ..self.renderer.caster(mesh, transform)
        });
        let casters: Vec<_> =
            rigid.filter(|_| method == Method::Map).chain(self.movers.casters(&self.renderer, self.seconds)).collect();
        let settings = MapSettings {
            method,
            radius_metres: 16.0,
            dynamic_focus: Some((DVec3::new(-1.0, 1.0, 0.0), 5.0)),
            ..MapSettings::default()
        };

        // Depth first, then the maps and the mask, then the lighting that reads it.
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.renderer.draw(&mut encoder, None);
        self.shadows.draw_maps(&mut encoder, MapFrame { camera, settings, casters: &casters, own_draws: None });
        self.shadows.record(&mut encoder, &View { camera, depth: &depth, normals: None }, &mut self.mask)?;
        self.renderer.draw(&mut encoder, Some((target, self.shadows.bind_group(Some(&self.mask)))));
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }
}
