//! Random edits, checked against a plain list of what should cast.

use glam::{DAffine3, DVec3};
use shadowbake_fixtures::Random;

use super::*;
use crate::frame::Proxy;
use crate::test_packs::{TestPack, below, placement_offset};

const ROOMY: CasterLimits = CasterLimits { units_per_metre: 1.0, max_proxies: 8, max_shapes: 1 << 20 };

struct Expected {
    id: InstanceId,
    pack: PackId,
    transform: DAffine3,
    visible: bool,
    casts: bool,
    /// The placement that it is, if it is a part.
    part: Option<usize>,
    detached_parts: usize,
}

/// A scene, what it should hold, and a copy of its shapes that is kept only through the changes that it reports.
struct Model {
    scene: Scene,
    random: Random,
    packs: Vec<(PackId, TestPack)>,
    instances: Vec<Expected>,
    eye: DVec3,
    proxies: Vec<Proxy>,
    rebakes: Vec<RebakeRequest>,
    still: Vec<Shape>,
    moving: Vec<Shape>,
    proxy_shapes: Vec<Shape>,
    volumes: Vec<VolumeId>,
}

fn assert_changes_within(boxes: &[Aabb], earlier: &[Shape], later: &[Shape]) {
    let is_held = |shape: &Shape| boxes.iter().any(|&held| held.union(shape.world_box) == held);
    for (these, those) in [(earlier, later), (later, earlier)] {
        assert!(these.iter().all(|shape| is_held(shape) || those.contains(shape)));
    }
}

impl Model {
    fn new(seed: u64, limits: CasterLimits) -> Self {
        Self {
            scene: Scene::new(limits),
            random: Random(seed),
            packs: Vec::new(),
            instances: Vec::new(),
            eye: DVec3::ZERO,
            proxies: Vec::new(),
            rebakes: Vec::new(),
            still: Vec::new(),
            moving: Vec::new(),
            proxy_shapes: Vec::new(),
            volumes: Vec::new(),
        }
    }

    fn random_transform(&mut self) -> DAffine3 {
        let scale = [1.0, 1.0, 2.0][below(&mut self.random, 3)];
        DAffine3::from_translation(self.random.point(300.0).as_dvec3()) * DAffine3::from_scale(DVec3::splat(scale))
    }

    fn placements_of(&self, pack: PackId) -> &[u32] {
        &self.packs.iter().find(|(id, _)| *id == pack).unwrap().1.tags
    }

    fn edit(&mut self, assortment: &[TestPack]) {
        let contents = assortment[below(&mut self.random, assortment.len())].clone();
        if self.packs.is_empty() {
            self.packs.push((self.scene.load(contents.in_memory()), contents));
            return;
        }
        let index = below(&mut self.random, self.packs.len());
        let pack = self.packs[index].0;
        match below(&mut self.random, 100) {
            0..2 => self.packs.push((self.scene.load(contents.in_memory()), contents)),
            2 => {
                self.scene.unload(self.packs.swap_remove(index).0);
                self.instances.retain(|instance| instance.pack != pack);
            }
            3 => {
                self.scene.replace(pack, contents.in_memory()).unwrap();
                self.packs[index].1 = contents;
            }
            4 => self.scene.restart_rebakes(),
            5..8 => self.eye = self.random.point(2000.0).as_dvec3(),
            8..12 => {
                let count = below(&mut self.random, 12);
                self.proxies = (0..count).map(|_| Proxy::sphere(self.random.point(50.0).as_dvec3(), 1.0)).collect();
            }
            12..25 => {
                for _ in 0..[1, 1, 1, 60][below(&mut self.random, 4)] {
                    let transform = self.random_transform();
                    let id = self.scene.place(pack, None, transform).unwrap();
                    self.instances.push(Expected {
                        id,
                        pack,
                        transform,
                        visible: true,
                        casts: true,
                        part: None,
                        detached_parts: 0,
                    });
                }
            }
            _ if self.instances.is_empty() => {}
            _ => self.edit_instance(),
        }
    }

    fn edit_instance(&mut self) {
        let index = below(&mut self.random, self.instances.len());
        let transform = self.random_transform();
        let flag = below(&mut self.random, 3) > 0;
        let placements = self.placements_of(self.instances[index].pack).len();
        let instance = &mut self.instances[index];
        match below(&mut self.random, 5) {
            0 => {
                self.scene.set_transform(instance.id, transform).unwrap();
                instance.transform = transform;
            }
            1 => {
                self.scene.set_visible(instance.id, flag).unwrap();
                instance.visible = flag;
            }
            2 => {
                self.scene.set_casts(instance.id, flag).unwrap();
                instance.casts = flag;
            }
            3 => self.scene.remove(self.instances.swap_remove(index).id),
            _ => {
                let part = instance.detached_parts + 1;
                let detached = self.scene.detach(instance.id, "door");
                assert_eq!(detached.is_ok(), instance.part.is_none() && part < placements);
                let Ok(id) = detached else { return };
                instance.detached_parts = part;
                let transform = instance.transform * DAffine3::from_translation(placement_offset(part));
                let pack = instance.pack;
                self.instances.push(Expected {
                    id,
                    pack,
                    transform,
                    visible: true,
                    casts: true,
                    part: Some(part),
                    detached_parts: 0,
                });
            }
        }
    }

    /// The host bakes late, in any order, and from the pack as it was when it was asked.
    fn rebake(&mut self, baked: &mut Vec<Option<ReadyPack>>) {
        while let Some(request) = self.scene.next_rebake() {
            let declines = below(&mut self.random, 4) == 0;
            let tags = self.placements_of(request.pack);
            baked.push((!declines).then(|| TestPack::baked_at(request.key.clone(), tags).in_memory()));
            self.rebakes.push(request);
        }
        if !self.rebakes.is_empty() && below(&mut self.random, 8) == 0 {
            let index = below(&mut self.random, self.rebakes.len());
            self.scene.finish_rebake(self.rebakes.swap_remove(index), baked.swap_remove(index));
        }
    }

    fn update(&mut self) -> Option<Event> {
        let earlier = self.casting_shapes();
        let frame = Frame { eye: self.eye, proxies: &self.proxies, ..Frame::default() };
        let SceneChanges { volumes, bvhs, event, .. } = self.scene.update(&frame);
        for change in volumes {
            match change {
                VolumeChange::Added(id, _) => self.volumes.push(id),
                VolumeChange::Moved(id, _) => assert!(self.volumes.contains(&id)),
                VolumeChange::Removed(id) => self.volumes.retain(|&other| other != id),
            }
        }
        let casters = self.scene.casters();
        let copies = [
            (bvhs.still_rebuilt, &mut self.still, &casters.still),
            (bvhs.moving_rebuilt, &mut self.moving, &casters.moving),
            (bvhs.proxies_rebuilt, &mut self.proxy_shapes, &casters.proxies),
        ];
        for (is_rebuilt, copy, bvh) in copies {
            if is_rebuilt {
                copy.clone_from(&bvh.shapes);
            }
        }
        for shape in bvhs.removed_shapes.into_iter().flatten() {
            self.still[shape].kind = ShapeKind::Removed;
        }
        if let Some(boxes) = bvhs.moved.boxes() {
            assert_changes_within(boxes, &earlier, &self.casting_shapes());
        }
        self.scene.validate();
        assert_eq!(self.volumes.len(), self.scene.volume_count());
        event
    }

    fn casting_shapes(&self) -> Vec<Shape> {
        let all = self.still.iter().chain(&self.moving).chain(&self.proxy_shapes);
        all.filter(|shape| shape.kind != ShapeKind::Removed).copied().collect()
    }

    /// The corner of each volume that should cast.
    fn expected_corners(&self) -> Vec<DVec3> {
        let mut corners = Vec::new();
        for instance in self.instances.iter().filter(|instance| instance.visible && instance.casts) {
            let placements = self.placements_of(instance.pack).len();
            match instance.part {
                Some(part) => corners.extend((part < placements).then_some(instance.transform.translation)),
                None => {
                    let attached = (0..placements).filter(|&index| index == 0 || index > instance.detached_parts);
                    corners.extend(attached.map(|index| instance.transform.transform_point3(placement_offset(index))));
                }
            }
        }
        corners
    }

    fn corners(&self) -> Vec<DVec3> {
        let mut corners = Vec::new();
        for shape in self.still.iter().chain(&self.moving) {
            if let ShapeKind::Volume { id, .. } = shape.kind {
                assert!(self.volumes.contains(&id));
                corners.push(shape.to_local.inverse().translation.as_dvec3() + self.scene.casters().anchor);
            }
        }
        corners
    }
}

fn assert_same_points(mut found: Vec<DVec3>, expected: &[DVec3]) {
    assert_eq!(found.len(), expected.len());
    for point in expected {
        let index = found.iter().position(|other| other.distance(*point) < 0.01);
        found.swap_remove(index.unwrap_or_else(|| panic!("nothing casts at {point}")));
    }
}

#[test]
fn after_any_edits_exactly_the_right_volumes_cast() {
    let assortment = TestPack::assortment();
    let mut rebaked_frames = 0;
    for seed in 0..12 {
        let mut model = Model::new(seed, ROOMY);
        let mut baked = Vec::new();
        for _ in 0..350 {
            for _ in 0..below(&mut model.random, 3) {
                model.edit(&assortment);
            }
            model.rebake(&mut baked);
            assert!(model.update().is_none());
            assert_same_points(model.corners(), &model.expected_corners());
            assert_eq!(model.proxy_shapes.len(), model.proxies.len().min(ROOMY.max_proxies));
            rebaked_frames += usize::from(model.scene.instances.values().any(Instance::is_rebaked));
        }
        for (pack, _) in std::mem::take(&mut model.packs) {
            model.scene.unload(pack);
        }
        model.update();
        assert_eq!((model.volumes.len(), model.corners().len(), model.scene.instance_count()), (0, 0, 0));
    }
    assert!(rebaked_frames > 100);
}

#[test]
fn with_little_room_any_edits_keep_within_it_and_that_is_reported_once() {
    let assortment = TestPack::assortment();
    for seed in 0..6 {
        let mut model = Model::new(seed, CasterLimits { max_shapes: 64, ..ROOMY });
        let mut events = 0;
        for _ in 0..400 {
            model.edit(&assortment);
            events += model.update().iter().count();
            let expected = model.expected_corners();
            for corner in model.corners() {
                assert!(expected.iter().any(|other| other.distance(corner) < 0.01));
            }
            if expected.len() < 40 {
                assert_same_points(model.corners(), &expected);
            }
        }
        assert_eq!(events, 1);
    }
}

#[test]
fn a_setter_that_changes_nothing_causes_no_work() {
    let mut scene = Scene::new(ROOMY);
    let pack = scene.load(TestPack::new(&[1]).in_memory());
    let id = scene.place(pack, None, DAffine3::IDENTITY).unwrap();
    let has_work = |scene: &mut Scene| {
        let SceneChanges { volumes, bvhs, viewpoints, .. } = scene.update(&Frame::default());
        let is_rebuilt = bvhs.still_rebuilt || bvhs.moving_rebuilt || bvhs.proxies_rebuilt;
        is_rebuilt || !bvhs.removed_shapes.is_empty() || !volumes.is_empty() || viewpoints.is_some()
    };
    assert!(has_work(&mut scene));
    scene.set_transform(id, DAffine3::IDENTITY).unwrap();
    scene.set_visible(id, true).unwrap();
    scene.set_casts(id, true).unwrap();
    scene.set_host_shape(None);
    scene.set_prefetched(&[]);
    scene.note_view(DVec3::ZERO);
    assert!(!has_work(&mut scene));
    scene.set_casts(id, false).unwrap();
    assert!(has_work(&mut scene));
}

#[test]
fn a_recorded_view_is_an_eye_that_follows_its_camera_and_is_then_forgotten() {
    let mut scene = Scene::new(ROOMY);
    scene.update(&Frame::default());
    for frame in 0..100 {
        let second_player = DVec3::new(200.0 + 2.0 * f64::from(frame), 0.0, 0.0);
        let right_eye = DVec3::X * 0.06;
        for camera in [DVec3::ZERO, right_eye, second_player, second_player + right_eye] {
            scene.note_view(camera);
        }
        scene.update(&Frame::default());
        assert_eq!(scene.eyes.all(), [DVec3::ZERO, second_player]);
    }
    for _ in 0..100 {
        scene.update(&Frame::default());
    }
    assert_eq!(scene.eyes.all(), [DVec3::ZERO]);
}
