//! A level, a moving sun, a figure, grass, swinging doors and a torch.

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3};
use shadowbake::{Bake, Model, Settings};
use shadowbake_headless::{self as headless, GpuContext};
use shadowbake_runtime::maps::{Caster, MapFrame, MapSettings, Method};
use shadowbake_runtime::{
    Camera, Contact, DebugView, Frame, InstanceId, Lamp, Mask, Options, Pack, Proxy, Shadows, Sky, Style, Sun, View,
};

use crate::movers::{self, Movers};
use crate::renderer::{Drawn, MeshId, Motion, Renderer};
use crate::weather::Weather;
use crate::window::Outcome;

const METHODS: [Method; 3] = [Method::Both, Method::Field, Method::Map];

struct Door {
    name: String,
    instance: InstanceId,
    rest: DAffine3,
}

/// One copy of one of the level's meshes.
struct Piece {
    mesh: MeshId,
    transform: DAffine3,
    /// The door that it belongs to.
    door: Option<usize>,
}

pub struct World {
    pub eye: DVec3,
    /// Counts through the styles.
    pub preset: usize,
    /// Counts through `METHODS`.
    pub method: usize,
    /// 0 for none, or else counts through the debug views from 1.
    pub debug_view: usize,
    pub torch: bool,
    pub contact: bool,
    pub sky: bool,
    pub is_stormy: bool,
    seconds: f64,
    weather: Option<Weather>,
    shadows: Shadows,
    mask: Mask,
    doors: Vec<Door>,
    renderer: Renderer,
    level: Vec<Piece>,
    movers: Movers,
}

impl World {
    pub fn new(gpu: &GpuContext, format: wgpu::TextureFormat, path: &Path) -> Outcome<Self> {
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

        let mut renderer = Renderer::new(gpu, format, &shadows);
        let model = Model::read_visible(path, &Settings::default())?;
        let meshes: Vec<_> = model.meshes().iter().map(|mesh| renderer.add(gpu, mesh.triangles())).collect();
        let door_of = |instance| doors.iter().position(|door| Some(door.name.as_str()) == model.part_of(instance));
        let mut level = Vec::new();
        for instance in model.instances() {
            level.push(Piece { mesh: meshes[instance.mesh], transform: instance.transform, door: door_of(instance) });
        }
        let movers = Movers::new(gpu, &mut renderer);
        let eye = DVec3::new(2.5, 2.2, 5.0);
        Ok(Self {
            eye,
            seconds: 0.0,
            preset: 0,
            method: 0,
            debug_view: 0,
            torch: true,
            contact: true,
            // A software adapter is slow enough without it.
            sky: gpu.hardware.get_info().device_type != wgpu::DeviceType::Cpu,
            is_stormy: false,
            weather: None,
            shadows,
            mask: Mask::default(),
            doors,
            renderer,
            level,
            movers,
        })
    }

    pub fn draw(&mut self, gpu: &GpuContext, target: &wgpu::TextureView, forward: DVec3, step_seconds: f64) -> Outcome {
        self.seconds += step_seconds;
        // Tell the runtime what has moved, and where the lights are.
        for door in &self.doors {
            self.shadows.set_transform(door.instance, door.rest * self.swing())?;
        }
        let frame = Frame {
            eye: self.eye,
            suns: &[self.sun()],
            lamps: &self.lamps(forward),
            proxies: &self.proxies(),
            contact: self.contact.then(Contact::default),
        };
        self.shadows.set_sky(self.sky.then(Sky::default));
        self.shadows.set_debug_view(self.debug_view.checked_sub(1).map(|view| DebugView::ALL[view]));
        self.shadows.update(&frame);
        for event in self.shadows.events() {
            eprintln!("{event}");
        }

        let size = [target.texture().width(), target.texture().height()];
        let camera = headless::look_at(self.eye, self.eye + forward, 60.0, size, 0.05);
        let drawn: Vec<_> = self.level.iter().map(|piece| self.drawn(piece)).chain(self.movers.drawn()).collect();
        self.renderer.pose(gpu, &movers::palette(self.seconds), movers::wind(self.seconds));
        let depth = self.renderer.prepare(gpu, size, camera, &frame, drawn.into_iter());

        // Depth first, then the maps and the mask, then the lighting that reads it.
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.renderer.draw(&mut encoder, None);
        self.draw_maps(&mut encoder, camera);
        let view = View { camera, depth: &depth, normals: None };
        self.shadows.record(&mut encoder, &view, &mut self.mask)?;
        self.renderer.draw(&mut encoder, Some((target, self.shadows.bind_group(Some(&self.mask)))));
        if self.is_stormy {
            let weather =
                self.weather.get_or_insert_with(|| Weather::new(gpu, target.texture().format(), &self.shadows));
            weather.prepare(gpu, &view, frame.suns[0].toward, step_seconds as f32);
            weather.compute(&mut encoder, &self.shadows);
            weather.draw(gpu, &mut encoder, &self.shadows, &view, target);
        }
        self.shadows.draw_debug_view(&mut encoder, &self.mask, target.texture())?;
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn draw_maps(&mut self, encoder: &mut wgpu::CommandEncoder, camera: Camera) {
        let method = self.method();
        let mut casters = Vec::from(self.movers.casters(&self.renderer, self.seconds));
        // The level and its doors are in the field, so they go into a map only when that replaces the field.
        if method == Method::Map {
            for piece in &self.level {
                let caster = self.renderer.caster(piece.mesh, self.drawn(piece).transform);
                casters.push(Caster { moving: piece.door.is_some(), ..caster });
            }
        }
        let settings = MapSettings {
            method,
            radius_metres: 16.0,
            dynamic_focus: Some((DVec3::new(-1.0, 1.0, 0.0), 5.0)),
            ..MapSettings::default()
        };
        self.shadows.draw_maps(encoder, MapFrame { camera, settings, casters: &casters, own_draws: None });
    }

    fn method(&self) -> Method {
        METHODS[self.method % METHODS.len()]
    }

    fn style(&self) -> Style {
        let (_, style) = Style::PRESETS[self.preset % Style::PRESETS.len()];
        style
    }

    fn sun(&self) -> Sun {
        let toward = DQuat::from_rotation_y(0.03 * self.seconds) * DVec3::new(-0.7, 0.7, 0.35);
        Sun { style: self.style(), ..Sun::toward(toward.normalize().as_vec3()) }
    }

    /// The torch in the player's right hand, if it is on.
    fn lamps(&self, forward: DVec3) -> Vec<Lamp> {
        if !self.torch {
            return Vec::new();
        }
        let hand = self.eye + forward.cross(DVec3::Y) * 0.6 + forward;
        let map = self.method() != Method::Field;
        vec![Lamp { radius: 0.05, style: self.style(), map, ..Lamp::point(hand, 8.0) }]
    }

    /// Where a map has the figure's own outline, it needs none.
    fn proxies(&self) -> Vec<Proxy> {
        if self.method() != Method::Field {
            return Vec::new();
        }
        movers::limbs(self.seconds).map(|limb| Proxy::capsule(limb.from, limb.to, limb.radius as f32)).into()
    }

    /// How far each door has turned about its hinge.
    fn swing(&self) -> DAffine3 {
        DAffine3::from_rotation_y(0.7 * (0.8 * self.seconds).cos() - 0.7)
    }

    fn drawn(&self, piece: &Piece) -> Drawn {
        let mut transform = piece.transform;
        if let Some(door) = piece.door {
            let rest = self.doors[door].rest;
            transform = rest * self.swing() * rest.inverse() * transform;
        }
        Drawn { mesh: piece.mesh, transform, motion: Motion::Rigid }
    }
}
