//! Draws the layers that a frame needs and that are out of date.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::Zeroable;
use glam::{DVec3, Vec4};
use shadowbake_shaders::maps::sun_bits::{
    HAS_DYNAMIC_LAYER, HAS_MAP, HAS_PEEL_LAYER, HAS_STATIC_LAYER, REPLACES_FIELD,
};
use shadowbake_shaders::maps::{DYNAMIC_LAYER, FACES, FIRST_FACE_MATRIX, PEEL_LAYER, STATIC_LAYER};

use super::camera::{FACE_SPREAD, MapCamera};
use super::caster::Caster;
use super::frame::{Layer, MapCounters, MapFrame};
use super::needs::{Lights, NeededLayers};
use super::painter::{LayerTarget, Paint, Painter};
use super::textures::{self, GpuMaps, Textures};
use crate::compat::wgpu;
use crate::frame::Frame;
use crate::gpu::bind;
use crate::layout::{GpuFrame, GpuLight};

/// The filter is as wide as the penumbra of a caster this far away.
const BLUR_METRES: f32 = 1.5;
/// By default, the map's centre is this share of its radius ahead of the camera.
const FOCUS_AHEAD: f32 = 0.7;
/// The glass map's alpha is the nearest glass. Where there is none it holds this, which is near the largest `f16`.
const NO_GLASS: f64 = 60_000.0;

/// What a cached layer was drawn from.
#[derive(Clone, Copy, PartialEq)]
struct LayerContents {
    camera: MapCamera,
    casters_hash: u64,
}

#[derive(Default)]
struct LayerCache {
    static_layers: Option<LayerContents>,
    glass: Option<LayerContents>,
}

pub struct Maps {
    device: wgpu::Device,
    queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    lights: Lights,
    painter: Painter,
    textures: Option<Textures>,
    cache: LayerCache,
}

impl Maps {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            layout: textures::layout(device),
            lights: Lights::default(),
            painter: Painter::new(device),
            textures: None,
            cache: LayerCache::default(),
        }
    }

    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// What the passes sample the maps through, once any have been drawn.
    pub fn bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.textures.as_ref().map(|textures| &textures.group)
    }

    pub fn set_lights(&mut self, frame: &Frame, anchor: DVec3, units_per_metre: f32) {
        self.lights = Lights::of(frame, anchor, units_per_metre);
    }

    /// Returns what it cost, and the frame's uniform with each light pointing at its maps.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        uniform: &GpuFrame,
        frame: MapFrame,
    ) -> (MapCounters, GpuFrame) {
        let settings = frame.settings;
        let needs = NeededLayers::of(uniform, &self.lights, &settings, frame.casters, frame.own_draws.is_some());
        let sizes = needs.sizes(&settings, self.device.limits().max_texture_dimension_2d);
        if self.textures.take_if(|textures| textures.sizes != sizes).is_some() {
            self.cache = LayerCache::default();
        }
        let new_textures = || Textures::new(&self.device, sizes, &self.layout, self.painter.peel_layout());
        let textures = self.textures.get_or_insert_with(new_textures);
        // A still caster is in at most two layers, and a moving one in the dynamic layer and in every lamp's face.
        self.painter.begin(frame.casters.len(), 2 + sizes.lamps.layers as usize);

        let mut drawing = Drawing {
            encoder,
            painter: &mut self.painter,
            textures,
            lights: &self.lights,
            frame,
            needs,
            counters: MapCounters { bytes: sizes.bytes(), ..MapCounters::default() },
            maps: GpuMaps {
                taps: settings.taps.clamp(4, 12),
                fade: needs.fade.unwrap_or_default(),
                strength: 1.0,
                blur: BLUR_METRES * self.lights.units_per_metre,
                ..Zeroable::zeroed()
            },
        };
        let uniform = drawing.draw_lights(*uniform, &mut self.cache);
        (drawing.finish(&self.queue), uniform)
    }
}

fn sun_bits(needs: NeededLayers) -> u32 {
    let mut bits = HAS_MAP;
    if needs.static_layer {
        bits |= REPLACES_FIELD | HAS_STATIC_LAYER;
    }
    if needs.peel_layer {
        bits |= HAS_PEEL_LAYER;
    }
    if needs.dynamic_layer {
        bits |= HAS_DYNAMIC_LAYER;
    }
    bits
}

/// Which casters a layer holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Still,
    Moving,
    Glass,
}

impl Holds {
    fn includes(self, caster: &Caster) -> bool {
        match self {
            Self::Still => !caster.is_glass() && !caster.moves(),
            Self::Moving => !caster.is_glass() && caster.moves(),
            Self::Glass => caster.is_glass(),
        }
    }
}

/// One frame's work.
struct Drawing<'a, 'host> {
    encoder: &'a mut wgpu::CommandEncoder,
    painter: &'a mut Painter,
    textures: &'a Textures,
    lights: &'a Lights,
    frame: MapFrame<'host>,
    needs: NeededLayers,
    counters: MapCounters,
    maps: GpuMaps,
}

impl Drawing<'_, '_> {
    /// Returns the frame's uniform with each light pointing at its maps.
    fn draw_lights(&mut self, mut uniform: GpuFrame, cache: &mut LayerCache) -> GpuFrame {
        let needs = self.needs;
        if let Some(sun) = needs.sun {
            self.draw_sun(&uniform.lights[sun], cache);
            uniform.lights[sun].map = sun_bits(needs);
            uniform.glass_layer = 0;
            if needs.glass {
                uniform.glass_layer = uniform.mask_layers();
            }
        }
        if needs.dynamic_layer {
            for (lamp, first_face) in needs.lamps().zip((0..).step_by(FACES)) {
                self.draw_lamp(&uniform.lights[lamp], first_face);
                uniform.lights[lamp].map = 1 + first_face as u32;
            }
        }
        uniform
    }

    fn draw_sun(&mut self, sun: &GpuLight, cache: &mut LayerCache) {
        let settings = self.frame.settings;
        let camera = self.frame.camera;
        let ahead = f64::from(FOCUS_AHEAD * settings.radius_metres * self.lights.units_per_metre);
        let focus = settings.focus.unwrap_or(camera.eye + camera.forward() * ahead);
        let still = self.sun_camera(sun, focus, settings.radius_metres);
        let dynamic = settings.dynamic_focus.map_or(still, |(focus, metres)| self.sun_camera(sun, focus, metres));

        self.maps.to_map[DYNAMIC_LAYER] = dynamic.to_map(self.lights.anchor);
        self.maps.to_map[STATIC_LAYER] = still.to_map(self.lights.anchor);
        self.maps.texels.x = dynamic.texel as f32;
        self.maps.texels.y = still.texel as f32;
        self.maps.to_distance = Vec4::from((dynamic.to_distance, still.to_distance));
        if let Some(low_degrees) = settings.low_sun_degrees {
            let elevation_degrees = sun.place.y.asin().to_degrees();
            self.maps.strength = (elevation_degrees / low_degrees.max(1e-3)).clamp(0.0, 1.0);
        }

        let textures = self.textures;
        let layers = &textures.sun_layers;
        if self.needs.static_layer && self.refresh(&mut cache.static_layers, still, Holds::Still) {
            self.draw_layer(&layers[STATIC_LAYER], Paint::Depth, Holds::Still, still, STATIC_LAYER);
            if self.needs.peel_layer {
                self.draw_layer(&layers[PEEL_LAYER], Paint::Peel, Holds::Still, still, STATIC_LAYER);
            }
        }
        if self.needs.glass && self.refresh(&mut cache.glass, still, Holds::Glass) {
            self.draw_layer(&textures.glass, Paint::Glass, Holds::Glass, still, STATIC_LAYER);
        }
        if self.needs.dynamic_layer {
            self.draw_layer(&layers[DYNAMIC_LAYER], Paint::Depth, Holds::Moving, dynamic, DYNAMIC_LAYER);
        }
    }

    fn sun_camera(&self, sun: &GpuLight, focus: DVec3, radius_metres: f32) -> MapCamera {
        let units = self.lights.units_per_metre;
        let radius = radius_metres.max(1e-3) * units;
        let reach = sun.reach.min(self.frame.settings.reach_metres.max(0.0) * units);
        let toward_sun = sun.place.as_dvec3().normalize();
        MapCamera::for_sun(focus, radius.into(), toward_sun, reach.into(), self.textures.sizes.sun.side)
    }

    fn draw_lamp(&mut self, lamp: &GpuLight, first_face: usize) {
        let textures = self.textures;
        let position = self.lights.anchor + lamp.place.as_dvec3();
        self.maps.texels.z = 2.0 * FACE_SPREAD as f32 / textures.sizes.lamps.side as f32;
        for face in 0..FACES {
            let camera = MapCamera::for_lamp(position, lamp.reach.into(), face);
            let matrix = FIRST_FACE_MATRIX + first_face + face;
            self.maps.to_map[matrix] = camera.to_map(self.lights.anchor);
            self.draw_layer(&textures.lamp_faces[first_face + face], Paint::Depth, Holds::Moving, camera, matrix);
        }
    }

    /// Notes what a cached layer should hold now, and returns whether it must be drawn again for that.
    fn refresh(&self, cached: &mut Option<LayerContents>, camera: MapCamera, holds: Holds) -> bool {
        let mut hasher = DefaultHasher::new();
        self.frame.settings.revision.hash(&mut hasher);
        self.needs.fade.map(|fade| fade.x.to_bits()).hash(&mut hasher);
        let mut any_moves = false;
        for caster in self.frame.casters.iter().filter(|caster| holds.includes(caster)) {
            caster.hash_into(&mut hasher);
            any_moves |= caster.moves();
        }
        let contents = LayerContents { camera, casters_hash: hasher.finish() };
        cached.replace(contents) != Some(contents) || any_moves
    }

    /// A layer is cleared here, and so only when it is drawn. `matrix` is its place in `GpuMaps::to_map`.
    fn draw_layer(&mut self, view: &wgpu::TextureView, paint: Paint, holds: Holds, camera: MapCamera, matrix: usize) {
        let mut pass = match paint {
            Paint::Glass => {
                let clear = wgpu::LoadOp::Clear(wgpu::Color { a: NO_GLASS, ..wgpu::Color::WHITE });
                bind::colour_pass(self.encoder, "shadowbake glass", view, clear)
            }
            Paint::Depth | Paint::Peel => depth_pass(self.encoder, view),
        };
        if paint == Paint::Peel {
            pass.set_bind_group(1, self.textures.first_surface.as_ref(), &[]);
        }
        // The peel layer keeps what is behind the first surface by half the distance at which shadows start to fade.
        let peel_gap = self.needs.fade.map_or(0.0, |fade| fade.x / 2.0 / camera.to_distance.x);
        let target = LayerTarget { paint, camera, peel_gap };
        let moving = holds == Holds::Moving;
        let count = if moving { &mut self.counters.dynamic_draws } else { &mut self.counters.static_draws };
        for caster in self.frame.casters.iter().filter(|caster| holds.includes(caster) && !caster.range.is_empty()) {
            self.painter.draw(&mut pass, &target, caster);
            *count += 1;
        }
        if paint == Paint::Depth
            && let Some(own_draws) = &mut self.frame.own_draws
        {
            let clip_from_origin = camera.clip_from_origin.as_mat4();
            own_draws(&mut pass, Layer { index: matrix, moving, origin: camera.origin, clip_from_origin });
        }
    }

    fn finish(self, queue: &wgpu::Queue) -> MapCounters {
        self.painter.end(queue);
        bind::write(queue, &self.textures.uniform, 0, bytemuck::bytes_of(&self.maps));
        self.counters
    }
}

fn depth_pass<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &wgpu::TextureView) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("shadowbake map"),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }),
        ..Default::default()
    })
}
