//! The scene that most tests share: a floor, and a block that floats over it.

use std::sync::{Arc, Mutex};

use bevy::camera::ScalingMode;
use bevy::log::tracing::{self, Event, Level, Subscriber};
use bevy::log::tracing_subscriber::layer::{Context, SubscriberExt};
use bevy::log::tracing_subscriber::{Layer, Registry};
use bevy::prelude::*;
use shadowbake::format::Key;
use shadowbake::{Model, Settings};
use shadowbake_bevy::{BakedShadows, ShadowPack};
use shadowbake_fixtures::shapes::{cuboid, plate};
use shadowbake_fixtures::{Triangle, truth};
use shadowbake_runtime::glam::DVec3;

use crate::headless::Headless;

pub const SIZE: UVec2 = UVec2::new(96, 80);
pub const SUN: Vec3 = vec3(0.5, 1.0, 0.3);
pub const LAMP: Vec3 = vec3(1.0, 4.0, 0.5);
/// A pixel is judged if the rays from this far to each side of it agree.
const MARGIN: f64 = 0.12;

pub fn floor() -> Vec<Triangle> {
    plate([0.0; 3], 30.0)
}

pub fn block() -> Vec<Triangle> {
    cuboid([-0.5, 1.5, -0.6], [0.5, 1.9, 0.6])
}

pub fn shifted(triangles: &[Triangle], offset: Vec3) -> Vec<Triangle> {
    let offset = offset.to_array().into();
    shadowbake_fixtures::shapes::moved(triangles, shadowbake_runtime::glam::Affine3A::from_translation(offset))
}

pub fn corners(triangles: &[Triangle]) -> Vec<[f32; 3]> {
    triangles.as_flattened().iter().map(|corner| corner.to_array()).collect()
}

pub fn bake(triangles: &[Triangle]) -> ShadowPack {
    let settings = Settings { voxel_metres: Some(0.04), ..default() };
    let pack = shadowbake::bake_model(&Model::from_triangles(triangles.into()), Key::plain("block"), &settings);
    ShadowPack::new(pack.unwrap()).unwrap()
}

pub struct Stage {
    pub headless: Headless,
    pub folder: tempfile::TempDir,
    pub camera: Entity,
    pub floor: Entity,
    /// What this thread has logged as errors.
    errors: Arc<Mutex<Vec<String>>>,
    _logging: tracing::subscriber::DefaultGuard,
}

struct ErrorLog(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber> Layer<S> for ErrorLog {
    fn on_event(&self, event: &Event, _: Context<S>) {
        if *event.metadata().level() == Level::ERROR {
            eprintln!("{event:?}");
            self.0.lock().unwrap().push(format!("{event:?}"));
        }
    }
}

impl Stage {
    /// A floor, seen from straight above by a camera that is under the block. Nothing casts yet.
    pub fn new() -> Self {
        Self::with(|_| ())
    }

    pub fn with(add_plugins: impl FnOnce(&mut App)) -> Self {
        let errors = Arc::new(Mutex::new(Vec::new()));
        let logging = tracing::subscriber::set_default(Registry::default().with(ErrorLog(errors.clone())));
        let folder = tempfile::tempdir().unwrap();
        let mut headless = Headless::new(folder.path(), SIZE, add_plugins);
        // So that this thread sees what the plugin logs.
        headless.app.edit_schedule(PostUpdate, |schedule| {
            schedule.set_executor(bevy::ecs::schedule::SingleThreadedExecutor::new());
        });
        let floor = headless.spawn_triangles(corners(&floor()), None).id();
        let scaling_mode = ScalingMode::FixedVertical { viewport_height: 5.0 };
        let lens = OrthographicProjection { scaling_mode, far: 50.0, ..OrthographicProjection::default_3d() };
        let camera =
            headless.spawn_camera(Transform::from_xyz(0.0, 1.2, 0.0).looking_at(Vec3::ZERO, Vec3::NEG_Z), lens.into());
        Self { headless, folder, camera, floor, errors, _logging: logging }
    }

    pub fn world(&mut self) -> &mut World {
        self.headless.world()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world().entity_mut(entity)
    }

    pub fn errors(&self) -> Vec<String> {
        self.errors.lock().unwrap().clone()
    }

    /// Places a pack with no mesh, so that any shadow must be ours.
    pub fn cast_unseen(&mut self, triangles: &[Triangle]) -> Entity {
        let pack = self.world().add_asset(bake(triangles));
        self.world().spawn(BakedShadows::new(pack)).id()
    }

    /// Checks the floor that the first camera sees against a sun and the casters.
    #[track_caller]
    pub fn assert_sun_shadows(&mut self, casters: &[Triangle]) {
        let picture = self.headless.visibility();
        self.assert_floor(self.camera, &picture, !casters.is_empty(), |point| is_sunlit(casters, point, SUN));
    }

    #[track_caller]
    pub fn assert_floor(
        &mut self,
        camera: Entity,
        picture: &[f32],
        has_shadow: bool,
        is_lit: impl Fn(DVec3) -> Option<bool>,
    ) {
        self.assert_plane(camera, 0.0, picture, has_shadow, is_lit);
    }

    /// Checks each pixel of a camera that sees a level plane, where `is_lit` has an answer.
    #[track_caller]
    pub fn assert_plane(
        &mut self,
        camera: Entity,
        height: f32,
        picture: &[f32],
        has_shadow: bool,
        is_lit: impl Fn(DVec3) -> Option<bool>,
    ) {
        let width = self.headless.size.x;
        let camera = self.world().entity(camera);
        let (transform, camera) = (camera.get::<GlobalTransform>().unwrap(), camera.get::<Camera>().unwrap());
        let mut counts = [0; 2];
        let mut wrong = Vec::new();
        for (index, &share) in (0..).zip(picture) {
            let pixel = UVec2::new(index % width, index / width).as_vec2() + 0.5;
            if !camera.logical_viewport_rect().unwrap().contains(pixel) {
                continue;
            }
            let ray = camera.viewport_to_world(transform, pixel).unwrap();
            let point = ray.get_point((height - ray.origin.y) / ray.direction.y);
            let is_on_floor = (point - ray.origin).dot(*ray.direction) > 0.0 && point.xz().abs().max_element() < 8.0;
            let Some(expected) = is_on_floor.then(|| with_margin(point, &is_lit)).flatten() else { continue };
            counts[usize::from(expected)] += 1;
            if (share - f32::from(expected)).abs() > 0.12 {
                wrong.push((point, share));
            }
        }
        assert!(wrong.is_empty(), "{} of {counts:?} are wrong, as {:?}", wrong.len(), &wrong[..wrong.len().min(3)]);
        assert!(counts[1] > 50 && (counts[0] > 15) == has_shadow, "{counts:?} pixels are dark and lit");
        assert_eq!(self.errors().iter().filter(|error| !error.contains("shadowbake")).count(), 0);
    }
}

fn with_margin(point: Vec3, is_lit: impl Fn(DVec3) -> Option<bool>) -> Option<bool> {
    let point = DVec3::from(point.as_dvec3().to_array());
    let own = is_lit(point)?;
    let around = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    around.iter().all(|&[x, z]| is_lit(point + DVec3::new(x, 0.0, z) * MARGIN) == Some(own)).then_some(own)
}

pub fn is_sunlit(casters: &[Triangle], point: DVec3, toward: Vec3) -> Option<bool> {
    Some(truth::cast(casters, point, toward.normalize().as_dvec3().to_array().into()).is_none())
}

pub fn is_lamplit(casters: &[Triangle], point: DVec3, lamp: Vec3) -> Option<bool> {
    let (toward, distance) = (DVec3::from(lamp.as_dvec3().to_array()) - point).normalize_and_length();
    Some(truth::cast(casters, point, toward).is_none_or(|(length, _)| length > distance))
}

/// A stage with a sun, and the block as an unseen pack. Gives the block's entity.
pub fn sunny() -> (Stage, Entity) {
    let mut stage = Stage::new();
    stage.headless.spawn_sun(SUN, 0.5);
    let block = stage.cast_unseen(&block());
    (stage, block)
}
