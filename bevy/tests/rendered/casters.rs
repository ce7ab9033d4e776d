//! What casts, and how it follows its entity.

use bevy::camera::visibility::CascadesVisibleEntities;
use bevy::light::{NotShadowCaster, NotShadowReceiver, VolumetricLight};
use bevy::mesh::VertexAttributeValues;
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use shadowbake_bevy::{BakedShadows, ShadowProxy, ShadowbakeSettings};
use shadowbake_fixtures::shapes::sphere;

use crate::stage::*;

#[test]
fn a_pack_follows_its_entity() {
    let (mut stage, caster) = sunny();
    stage.assert_sun_shadows(&block());
    let moved = shifted(&block(), Vec3::X * 1.5);
    stage.edit(caster).insert(Transform::from_xyz(1.5, 0.0, 0.0));
    stage.assert_sun_shadows(&moved);

    stage.edit(caster).insert(Visibility::Hidden);
    stage.assert_sun_shadows(&[]);
    stage.edit(caster).insert((Visibility::Inherited, NotShadowCaster));
    stage.assert_sun_shadows(&[]);
    stage.edit(caster).remove::<NotShadowCaster>();
    stage.assert_sun_shadows(&moved);

    let copy = stage.edit(caster).get::<BakedShadows>().unwrap().clone();
    stage.world().spawn(copy);
    stage.assert_sun_shadows(&[block(), moved].concat());
    stage.world().despawn(caster);
    stage.assert_sun_shadows(&block());

    stage.world().resource_mut::<ShadowbakeSettings>().vram_bytes /= 2;
    stage.assert_sun_shadows(&block());
    let floor = stage.floor;
    stage.edit(floor).insert(NotShadowReceiver);
    stage.assert_sun_shadows(&[]);
}

#[test]
fn a_proxy_casts_in_place_of_its_mesh() {
    let mut stage = Stage::new();
    stage.headless.spawn_sun(SUN, 0.5);
    let proxy = (ShadowProxy::Sphere { radius: 0.3 }, Transform::from_xyz(1.5, 2.0, 0.0).with_scale(Vec3::splat(2.0)));
    let body = stage.headless.spawn_triangles(corners(&block()), None).insert(proxy).id();
    stage.assert_sun_shadows(&sphere([1.5, 2.0, 0.0], 0.6, 12));
    stage.edit(body).insert(NotShadowCaster);
    stage.assert_sun_shadows(&[]);
}

fn is_in_map(stage: &mut Stage, sun: Entity, mesh: Entity) -> bool {
    stage.headless.settle();
    let lists = stage.world().get::<CascadesVisibleEntities>(sun).unwrap();
    lists.entities.values().flatten().any(|list| list.entities.contains(&mesh))
}

#[test]
fn moving_meshes_are_in_bevys_maps_and_baked_ones_are_not() {
    let mut stage = Stage::new();
    let sun = stage.headless.spawn_sun(SUN, 0.5);
    let level = stage.cast_unseen(&block());
    let floor = stage.floor;
    stage.edit(floor).insert(ChildOf(level));
    // It is drawn elsewhere than it was baked, so the picture tells which of the two casts.
    let drawn = shifted(&block(), Vec3::Z * 1.8);
    let baked = stage.headless.spawn_triangles(corners(&drawn), None).insert(ChildOf(level)).id();
    stage.assert_sun_shadows(&block());
    stage.headless.settle();
    assert_eq!((stage.headless.status().lights, stage.headless.status().mapped_lights), (1, 0));

    let mover = stage.headless.spawn_triangles(corners(&block()), None).insert(Transform::from_xyz(2.0, 0.0, 0.0)).id();
    let moving = shifted(&block(), Vec3::X * 2.0);
    stage.assert_sun_shadows(&[block(), moving.clone()].concat());
    assert!(is_in_map(&mut stage, sun, mover) && !is_in_map(&mut stage, sun, baked));

    stage.edit(sun).insert(VolumetricLight);
    assert!(is_in_map(&mut stage, sun, baked), "fog reads only the map");
    stage.edit(sun).remove::<VolumetricLight>();

    stage.world().resource_mut::<ShadowbakeSettings>().enabled = false;
    stage.assert_sun_shadows(&[drawn.clone(), moving.clone()].concat());
    stage.world().resource_mut::<ShadowbakeSettings>().enabled = true;
    stage.cast_unseen(&shifted(&block(), Vec3::X * 50.0));
    stage.edit(level).remove::<BakedShadows>();
    stage.assert_sun_shadows(&[drawn, moving].concat());
}

#[test]
fn a_lamp_has_a_map_only_while_something_moves_in_its_range() {
    let mut stage = Stage::new();
    stage.headless.spawn_lamp(LAMP, 9.0, 0.0);
    let level = stage.cast_unseen(&block());
    let floor = stage.floor;
    stage.edit(floor).insert(ChildOf(level));
    let mover = stage.headless.spawn_triangles(corners(&block()), None).id();
    for (x, is_in_range) in [(40.0, false), (1.8, true), (40.0, false), (1.6, true)] {
        stage.edit(mover).insert(Transform::from_xyz(x, 0.0, 0.0));
        stage.headless.settle();
        assert_eq!(stage.headless.status().mapped_lights, usize::from(is_in_range));
        // Switching shadows off and on would hide a map that failed to come back, so the first picture is the one judged.
        let picture = stage.headless.visibility();
        let casters = [block(), shifted(&block(), Vec3::X * x)].concat();
        stage.assert_floor(stage.camera, &picture, true, |point| is_lamplit(&casters, point, LAMP));
    }
}

#[test]
fn a_skinned_mesh_in_a_level_casts_in_its_pose() {
    let (mut stage, level) = sunny();
    let joint = stage.world().spawn(Transform::from_xyz(2.0, 0.0, 0.0)).id();
    let inverse_bindposes = stage.world().add_asset(SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY]));
    let skin = SkinnedMesh { inverse_bindposes, joints: vec![joint] };
    let mut body = stage.headless.spawn_triangles(corners(&block()), None);
    let mesh = body.insert((skin, ChildOf(level))).get::<Mesh3d>().unwrap().0.clone();
    let mut meshes = stage.world().resource_mut::<Assets<Mesh>>();
    let mesh = meshes.get_mut(&mesh).unwrap().into_inner();
    let count = mesh.count_vertices();
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, VertexAttributeValues::Uint16x4(vec![[0; 4]; count]));
    mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; count]);
    stage.assert_sun_shadows(&[block(), shifted(&block(), Vec3::X * 2.0)].concat());
}
