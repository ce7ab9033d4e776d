//! A Bevy app with no window, which draws to a texture and reads it back. The examples and the tests share it.

use std::path::Path;
use std::sync::mpsc::channel;

use bevy::asset::{RenderAssetUsages, UnapprovedPathMode};
use bevy::camera::{Hdr, RenderTarget, Viewport};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{PipelineCache, PollType, TextureFormat, TextureUsages};
use bevy::render::renderer::RenderDevice;
use bevy::render::{RenderApp, RenderPlugin};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use shadowbake_bevy::{ShadowbakePlugin, ShadowbakeSettings, ShadowbakeStatus};

/// A change takes this many frames to reach the status and the picture.
const LATENCY_FRAMES: usize = 3;
const MAX_FRAMES: usize = 5000;
/// Bright enough that a lamp's last light is far from the least that a half float holds.
const LUX: f32 = 1e4;
const LUMENS: f32 = 2e7;

pub struct Headless {
    pub app: App,
    target: Handle<Image>,
    pub size: UVec2,
}

impl Headless {
    /// `assets` is the asset folder. `add_plugins` may add more before the app starts.
    pub fn new(assets: &Path, size: UVec2, add_plugins: impl FnOnce(&mut App)) -> Self {
        let file_path = assets.display().to_string();
        let plugins = DefaultPlugins
            .set(AssetPlugin { file_path, unapproved_path_mode: UnapprovedPathMode::Allow, ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .set(RenderPlugin { synchronous_pipeline_compilation: true, ..default() })
            .disable::<WinitPlugin>()
            .disable::<PipelinedRenderingPlugin>()
            .disable::<LogPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, ShadowbakePlugin));
        app.insert_resource(ShadowbakeSettings { upload_bytes_per_frame: 256 << 20, ..default() });
        app.insert_resource(GlobalAmbientLight::NONE);
        app.insert_resource(ClearColor(Color::WHITE));
        add_plugins(&mut app);
        app.finish();
        app.cleanup();
        let target = app.world_mut().add_asset(target_image(size));
        Self { app, target, size }
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn resize(&mut self, size: UVec2) {
        self.size = size;
        self.app
            .world_mut()
            .resource_mut::<Assets<Image>>()
            .insert(&self.target, target_image(size))
            .expect("a live handle");
    }

    /// A camera whose pixels are proportional to the light.
    pub fn spawn_camera(&mut self, transform: Transform, projection: Projection) -> Entity {
        let target = RenderTarget::from(self.target.clone());
        let linear = (Hdr, Tonemapping::None, DebandDither::Disabled, Msaa::Off);
        self.world().spawn((Camera3d::default(), target, linear, transform, projection)).id()
    }

    pub fn spawn_sun(&mut self, toward: Vec3, degrees: f32) -> Entity {
        let light = DirectionalLight { illuminance: LUX, shadow_maps_enabled: true, ..default() };
        let disk = bevy::light::SunDisk { angular_size: degrees.to_radians(), ..default() };
        self.world().spawn((light, disk, Transform::default().looking_to(-toward, Vec3::Y))).id()
    }

    pub fn spawn_lamp(&mut self, position: Vec3, range: f32, radius: f32) -> Entity {
        let light = PointLight { intensity: LUMENS, range, radius, shadow_maps_enabled: true, ..default() };
        self.world().spawn((light, Transform::from_translation(position))).id()
    }

    /// A stock material that reflects on both sides, and does not shine.
    pub fn matte() -> StandardMaterial {
        StandardMaterial {
            perceptual_roughness: 1.0,
            reflectance: 0.0,
            double_sided: true,
            cull_mode: None,
            ..default()
        }
    }

    pub fn spawn_triangles(&mut self, corners: Vec<[f32; 3]>, normals: Option<Vec<[f32; 3]>>) -> EntityWorldMut<'_> {
        let mesh = Mesh::new(default(), RenderAssetUsages::RENDER_WORLD | RenderAssetUsages::MAIN_WORLD);
        let mesh = mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners);
        let mesh = match normals {
            Some(normals) => mesh.with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals),
            None => mesh.with_computed_flat_normals(),
        };
        let mesh = self.world().add_asset::<Mesh>(mesh);
        let material = self.world().add_asset::<StandardMaterial>(Self::matte());
        self.world().spawn((Mesh3d(mesh), MeshMaterial3d(material)))
    }

    pub fn status(&self) -> ShadowbakeStatus {
        *self.app.world().resource()
    }

    /// Runs one frame, and waits for the GPU.
    pub fn update(&mut self) {
        self.app.update();
        assert!(self.app.should_exit().is_none(), "Bevy quit after an error");
        let device = self.app.world().resource::<RenderDevice>();
        device.poll(PollType::wait_indefinitely()).expect("a live device");
    }

    /// Runs frames until `is_done` says so.
    pub fn update_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..MAX_FRAMES {
            if is_done(self) {
                return;
            }
            self.update();
        }
        panic!("nothing came in {MAX_FRAMES} frames");
    }

    /// Runs frames until every pipeline is compiled and streaming has settled.
    pub fn settle(&mut self) {
        let mut calm_frames = 0;
        self.update_until(|headless| {
            let cache = headless.app.sub_app(RenderApp).world().get_resource::<PipelineCache>();
            let is_compiled = cache.is_some_and(|cache| cache.waiting_pipelines().next().is_none());
            calm_frames = if is_compiled && headless.status().pending_chunks == 0 { calm_frames + 1 } else { 0 };
            calm_frames > LATENCY_FRAMES
        });
    }

    /// The same in a corner of each camera, since a software adapter is slow to draw whole frames.
    pub fn settle_in_a_corner(&mut self) {
        let world = self.app.world_mut();
        let mut cameras = world.query::<&mut Camera>();
        let corner = || Some(Viewport { physical_size: UVec2::splat(4), ..default() });
        let shrink = |mut camera: Mut<Camera>| std::mem::replace(&mut camera.viewport, corner());
        let viewports: Vec<_> = cameras.iter_mut(world).map(shrink).collect();
        self.settle();
        for (mut camera, viewport) in cameras.iter_mut(self.app.world_mut()).zip(viewports) {
            camera.viewport = viewport;
        }
    }

    /// The linear colour of each pixel of the next frame, row by row.
    pub fn picture(&mut self) -> Vec<Vec3> {
        let (sender, receiver) = channel();
        let readback = Readback::texture(self.target.clone());
        let send = move |done: On<ReadbackComplete>| drop(sender.send(done.data.clone()));
        let reader = self.world().spawn(readback).observe(send).id();
        let mut bytes = Vec::new();
        self.update_until(|_| receiver.try_recv().map(|data| bytes = data).is_ok());
        self.world().despawn(reader);

        let colour = |texel: &[u8; 8]| {
            Vec3::from_array([0, 2, 4].map(|at| half::f16::from_le_bytes([texel[at], texel[at + 1]]).to_f32()))
        };
        let padded_rows = bytes.chunks(bytes.len() / self.size.y as usize);
        padded_rows.flat_map(|row| row.as_chunks().0[..self.size.x as usize].iter().map(colour)).collect()
    }

    /// The share of light that each pixel gets: the lit picture, over the same with no light casting shadows.
    pub fn visibility(&mut self) -> Vec<f32> {
        self.switched_share(|headless, are_on| headless.set_shadows(are_on))
    }

    /// The picture with something that dims it switched on, over the same with that off. It is left on.
    pub fn switched_share(&mut self, switch: impl Fn(&mut Self, bool)) -> Vec<f32> {
        self.settle_in_a_corner();
        let shadowed = self.picture();
        switch(self, false);
        self.settle_in_a_corner();
        let unshadowed = self.picture();
        switch(self, true);
        let share = |(some, all): (&Vec3, &Vec3)| if all.y > 0.0 { (some.y / all.y).min(1.0) } else { 0.0 };
        shadowed.iter().zip(&unshadowed).map(share).collect()
    }

    pub fn set_shadows(&mut self, are_on: bool) {
        let world = self.app.world_mut();
        let mut lights = world.query::<AnyOf<(&mut DirectionalLight, &mut PointLight, &mut SpotLight)>>();
        for (sun, point, spot) in lights.iter_mut(world) {
            if let Some(mut sun) = sun {
                sun.shadow_maps_enabled = are_on;
            }
            if let Some(mut point) = point {
                point.shadow_maps_enabled = are_on;
            }
            if let Some(mut spot) = spot {
                spot.shadow_maps_enabled = are_on;
            }
        }
    }
}

fn target_image(size: UVec2) -> Image {
    let mut image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba16Float, None);
    image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
    image
}
