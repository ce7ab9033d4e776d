//! A sky does not cast, and a room does.

use serde_json::{Value, json};
use shadowbake::glam::Vec3;
use shadowbake::{Cast, Settings};
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;

use crate::*;

const YARD_TRIANGLES: usize = 14;

fn yard() -> Gltf {
    let mut gltf = Gltf::of(&plate([0.0; 3], 6.0));
    gltf.add(&cuboid([0.0; 3], [1.0, 0.8, 1.0]), json!({}));
    gltf
}

fn unlit() -> Value {
    json!({"extensions": {"KHR_materials_unlit": {}}})
}

/// Adds a node with a mesh of its own, and returns that mesh.
fn add(gltf: &mut Gltf, triangles: &[Triangle], name: &str, material: Value) -> usize {
    let mesh = gltf.mesh(triangles);
    gltf.json["meshes"][mesh]["primitives"][0]["material"] = gltf.push("materials", material).into();
    gltf.root(json!({"mesh": mesh, "name": name}));
    mesh
}

/// The triangles, each wound to face the origin or away from it.
fn facing(triangles: Vec<Triangle>, inward: bool) -> Vec<Triangle> {
    triangles
        .into_iter()
        .map(|[a, b, c]| if (a.dot(b.cross(c)) < 0.0) == inward { [a, b, c] } else { [a, c, b] })
        .collect()
}

fn globe() -> Vec<Triangle> {
    facing(sphere([0.0; 3], 100.0, 8), true)
}

fn dome() -> Vec<Triangle> {
    globe().into_iter().filter(|triangle| triangle.iter().all(|corner| corner.y > -1.0)).collect()
}

fn casting_triangles(gltf: &Gltf, settings: &Settings) -> usize {
    let model = read_casters(gltf, settings).unwrap();
    model.instances().iter().map(|instance| model.meshes()[instance.mesh].triangles().len()).sum()
}

fn is_left_out(triangles: &[Triangle], name: &str, material: Value) -> bool {
    let mut gltf = yard();
    add(&mut gltf, triangles, name, material);
    casting_triangles(&gltf, &Settings::default()) == YARD_TRIANGLES
}

#[test]
fn skies_of_each_shape_are_left_out() {
    let cube = cuboid([-500.0; 3], [500.0; 3]);
    assert!(is_left_out(&dome(), "Sphere.001", unlit()));
    assert!(is_left_out(&dome(), "Sphere.001", json!({"emissiveFactor": [1, 1, 1]})));
    assert!(is_left_out(&dome(), "BP_Sky_Sphere", json!({})));
    assert!(is_left_out(&globe(), "Sphere", json!({})));
    assert!(is_left_out(&cube, "Cube", unlit()));
    assert!(is_left_out(&cube, "Cube", json!({"name": "skybox"})));
}

#[test]
fn rooms_roofs_and_balls_cast() {
    let room = facing(cuboid([-4.0, -0.01, -4.0], [4.0, 3.0, 4.0]), true);
    assert!(!is_left_out(&room, "Room", unlit()));
    assert!(!is_left_out(&room, "Skyscraper", unlit()));
    assert!(!is_left_out(&room, "Sky bar", json!({})));
    assert!(!is_left_out(&dome(), "Stadium", json!({})));
    assert!(!is_left_out(&facing(globe(), false), "Ball", json!({})));
    assert!(!is_left_out(&plate([0.0, 50.0, 0.0], 100.0), "Sky", unlit()));
    assert!(!is_left_out(&sphere([30.0, 0.0, 0.0], 10.0, 8), "SkyDome", unlit()));

    let mut alone = Gltf::default();
    add(&mut alone, &dome(), "SkyDome", unlit());
    assert_eq!(casting_triangles(&alone, &Settings::default()), dome().len());
}

#[test]
fn a_sky_is_found_in_a_joined_mesh_in_six_sides_and_within_another() {
    let mut joined = yard();
    let mesh = add(&mut joined, &dome(), "Level", unlit());
    let ground = joined.json["meshes"][0]["primitives"][0].clone();
    joined.json["meshes"][mesh]["primitives"].as_array_mut().unwrap().push(ground);
    assert_eq!(casting_triangles(&joined, &Settings::default()), YARD_TRIANGLES + 2);

    let mut sides = yard();
    for side in cuboid(Vec3::splat(-500.0), Vec3::splat(500.0)).chunks(2) {
        add(&mut sides, side, "Plane", unlit());
    }
    add(&mut sides, &dome(), "Clouds", unlit());
    assert_eq!(casting_triangles(&sides, &Settings::default()), YARD_TRIANGLES);
}

#[test]
fn the_summary_names_a_sky_and_the_way_to_bring_it_back() {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = yard();
    add(&mut gltf, &dome(), "Heavens", unlit());
    gltf.save(folder.path().join("level.glb"));
    let said = run(folder.path(), "level.glb --voxel 0.5");
    assert!(["Heavens", "sky", "shadow_cast"].iter().all(|word| said.contains(word)), "{said}");

    let with_dome = YARD_TRIANGLES + dome().len();
    assert_eq!(casting_triangles(&gltf, &Settings { cast: Cast::All, ..Settings::default() }), with_dome);
    gltf.json["nodes"][2]["extras"] = json!({"shadow_cast": true});
    assert_eq!(casting_triangles(&gltf, &Settings::default()), with_dome);
}
