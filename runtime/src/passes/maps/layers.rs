//! Draws the layers that a frame needs and that are stale.

use std::hash::{DefaultHasher, Hash, Hasher};

use bytemuck::Zeroable;
use glam::Vec3;

use super::fit::{FACE_SPREAD, Fit};
use super::needs::{Lights, Needs};
use super::painter::{Paint, Painter};
use super::textures::{self, GpuMaps, Textures};
use super::{Caster, Layer, MapCounters, MapFrame};
use crate::gpu::Gpu;
use crate::wgpu;

/// A sun's `map` bits: it has a map; that replaces the field; and each layer that was drawn.
const HAS_MAP: u32 = 1;
const REPLACES_FIELD: u32 = 2;
const STATIC: u32 = 4;
const PEEL: u32 = 8;
const DYNAMIC: u32 = 16;
/// The filter is as wide as the penumbra of a caster this far away.
const BLUR_METRES: f32 = 1.5;

pub struct Maps {
    pub layout: wgpu::BindGroupLayout,
    painter: Painter,
    textures: Option<Textures>,
    /// What the static layers and the glass map hold.
    drawn: [Option<(Fit, u64)>; 2],
}

/// One layer to draw.
struct Job<'a> {
    view: &'a wgpu::TextureView,
    paint: Paint,
    fit: Fit,
    index: usize,
    moving: bool,
}

impl Maps {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { layout: textures::layout(device), painter: Painter::new(device), textures: None, drawn: [None; 2] }
    }

    pub fn draw(
        &mut self,
        gpu: &mut Gpu,
        encoder: &mut wgpu::CommandEncoder,
        lights: &Lights,
        frame: MapFrame,
    ) -> MapCounters {
        let MapFrame { camera, settings, casters, mut own_draws } = frame;
        let (mut scene, units) = (gpu.frame, lights.units_per_metre);
        let needs = Needs::of(&scene, lights, &settings, casters, own_draws.is_some());
        let sizes = needs.sizes(&settings, gpu.device.limits().max_texture_dimension_2d);
        let ([size, _], [lamp_size, _]) = (sizes.sun, sizes.lamps);
        if self.textures.take_if(|textures| textures.sizes != sizes).is_some() {
            self.drawn = [None; 2];
        }
        let textures = &*self
            .textures
            .get_or_insert_with(|| Textures::new(&gpu.device, sizes, &self.layout, &self.painter.peel_layout));
        self.painter.begin(&gpu.device, casters.len() * (3 + sizes.lamps[1] as usize), casters.len());

        let mut uniform = GpuMaps {
            taps: settings.taps.clamp(4, 12),
            fade: needs.fade.unwrap_or_default(),
            strength: 1.0,
            blur: BLUR_METRES * units,
            ..Zeroable::zeroed()
        };
        let mut counters = MapCounters { bytes: sizes.bytes(), ..MapCounters::default() };
        let mut run = |Job { view, paint, fit, index, moving }: Job| {
            let mut pass = begin(encoder, view, paint);
            pass.set_bind_group(1, textures.first_surface.as_ref().filter(|_| paint == Paint::Peel), &[]);
            let peel_gap = needs.fade.map_or(0.0, |fade| fade.x / 2.0 / fit.to_distance.x);
            let belongs = |caster: &&Caster| {
                if paint == Paint::Glass {
                    caster.glass.is_some()
                } else {
                    caster.glass.is_none() && caster.moves() == moving
                }
            };
            let drawn = casters.iter().filter(belongs).filter(|caster| !caster.range.is_empty());
            let count = drawn.map(|caster| self.painter.draw(gpu, &mut pass, paint, &fit, peel_gap, caster)).count();
            *(if moving { &mut counters.dynamic_draws } else { &mut counters.static_draws }) += count;
            if let Some(draw) = own_draws.as_mut().filter(|_| paint == Paint::Depth) {
                draw(
                    &mut pass,
                    Layer { index, moving, origin: fit.origin, clip_from_origin: fit.clip_from_origin.as_mat4() },
                );
            }
        };

        if let Some(sun) = needs.sun {
            let light = &mut scene.lights[sun];
            let square = |focus, metres: f32| {
                Fit::square(
                    focus,
                    (metres.max(1e-3) * units).into(),
                    light.place.as_dvec3().normalize(),
                    light.reach.min(settings.reach_metres.max(0.0) * units).into(),
                    size,
                )
            };
            let ahead = camera.eye + camera.forward() * f64::from(0.7 * settings.radius_metres * units);
            let still = square(settings.focus.unwrap_or(ahead), settings.radius_metres);
            let dynamic = settings.dynamic_focus.map_or(still, |(focus, metres)| square(focus, metres));
            (uniform.to_map[0], uniform.to_map[1]) = (dynamic.to_map(lights.anchor), still.to_map(lights.anchor));
            (uniform.texels, uniform.to_distance) = (
                Vec3::new(dynamic.texel as f32, still.texel as f32, 0.0),
                (dynamic.to_distance, still.to_distance).into(),
            );
            uniform.strength = settings
                .low_sun_degrees
                .map_or(1.0, |low| (light.place.y.asin().to_degrees() / low.max(1e-3)).clamp(0.0, 1.0));

            let mut is_stale = |slot: usize, glass: bool| {
                let mut hasher = DefaultHasher::new();
                (settings.revision, needs.fade.map(|fade| fade.x.to_bits())).hash(&mut hasher);
                let mut own =
                    casters.iter().filter(|caster| caster.glass.is_some() == glass && (glass || !caster.moves()));
                own.clone().for_each(|caster| caster.hash_into(&mut hasher));
                self.drawn[slot].replace((still, hasher.finish())) != Some((still, hasher.finish()))
                    || own.any(Caster::moves)
            };
            if needs.still && is_stale(0, false) {
                for (view, paint) in textures.sun_layers[1..].iter().zip([Paint::Depth, Paint::Peel]) {
                    run(Job { view, paint, fit: still, index: 1, moving: false });
                }
            }
            if needs.glass && is_stale(1, true) {
                run(Job { view: &textures.glass, paint: Paint::Glass, fit: still, index: 1, moving: false });
            }
            if needs.movers {
                run(Job { view: &textures.sun_layers[0], paint: Paint::Depth, fit: dynamic, index: 0, moving: true });
            }
            let bit = |bits: u32, wanted: bool| bits * u32::from(wanted);
            light.map = HAS_MAP
                | bit(REPLACES_FIELD | STATIC, needs.still)
                | bit(PEEL, needs.peel)
                | bit(DYNAMIC, needs.movers);
            scene.glass_layer = bit(1 + scene.lamp_count.div_ceil(4), needs.glass);
        }

        uniform.texels.z = 2.0 * FACE_SPREAD as f32 / lamp_size as f32;
        for (lamp, first) in needs.lamps().filter(|_| needs.movers).zip((0..).step_by(6)) {
            let light = &mut scene.lights[lamp];
            light.map = 1 + first as u32;
            for face in first..first + 6 {
                let fit = Fit::face(lights.anchor + light.place.as_dvec3(), light.reach.into(), face - first);
                uniform.to_map[2 + face] = fit.to_map(lights.anchor);
                run(Job { view: &textures.lamp_faces[face], paint: Paint::Depth, fit, index: 2 + face, moving: true });
            }
        }
        self.painter.end(&gpu.queue);
        gpu.queue.write_buffer(&textures.uniform, 0, bytemuck::bytes_of(&uniform));
        gpu.map_bindings = Some((self.layout.clone(), textures.group.clone()));
        gpu.write_frame(scene);
        counters
    }
}

/// A layer is cleared here, and so only when it is drawn.
fn begin<'a>(encoder: &'a mut wgpu::CommandEncoder, view: &wgpu::TextureView, paint: Paint) -> wgpu::RenderPass<'a> {
    let (store, clear_glass) = (wgpu::StoreOp::Store, wgpu::Color { a: 60_000.0, ..wgpu::Color::WHITE });
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(clear_glass), store };
    let glass = (paint == Paint::Glass).then_some(Some(wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops,
    }));
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("shadowbake map"),
        color_attachments: glass.as_slice(),
        depth_stencil_attachment: glass.is_none().then_some(wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}
