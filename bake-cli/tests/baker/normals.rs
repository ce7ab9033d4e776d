//! Vertex normals, from the file to the drawn normal buffer.

use serde_json::json;
use shadowbake::glam::{DAffine3, DVec3, Vec3};
use shadowbake::{Model, Settings};
use shadowbake_fixtures::{Gltf, Triangle, png};
use shadowbake_headless::{self as headless, Geometry, GpuContext, Target};

/// A square of side 2 around the origin, in the plane z = 0.
fn square() -> Vec<Triangle> {
    let [a, b, c, d] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| Vec3::new(x, y, 0.0));
    vec![[a, b, c], [a, c, d]]
}

fn read(gltf: &Gltf) -> Model {
    let folder = tempfile::tempdir().unwrap();
    Model::read_visible(gltf.save(folder.path().join("level.glb")), &Settings::default()).unwrap()
}

/// A file of the square, whose four vertices all have this normal.
fn square_with_normal(normal: Vec3) -> Gltf {
    let mut gltf = Gltf::of(&square());
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = gltf.accessor(&[normal; 4], 5126, "VEC3").into();
    gltf
}

#[track_caller]
fn assert_along(normal: Vec3, expected: Vec3) {
    assert!(normal.distance(expected.normalize()) < 0.01, "{normal} is not along {expected}");
}

#[test]
fn the_drawn_normal_is_the_vertex_normal_on_the_side_that_is_seen() {
    let gpu = GpuContext::new().unwrap();
    let drawn = |model: &Model, side: f64| {
        let camera = headless::look_at(DVec3::Z * side * 3.0, DVec3::ZERO, 10.0, [4, 4], 0.1);
        let buffers = Geometry::new(&gpu, model, DAffine3::IDENTITY).draw(&gpu, camera, Target::new([4, 4]));
        let pixel = u32::from_le_bytes(*gpu.read(buffers.normals.texture()).unwrap().first_chunk().unwrap());
        Vec3::from_array([0, 10, 20].map(|shift| ((pixel >> shift) & 1023) as f32 / 1023.0 * 2.0 - 1.0))
    };

    let leaning = Vec3::new(0.6, 0.0, 0.8);
    let clockwise = square().into_iter().map(|[a, b, c]| [a, c, b]).collect();
    for triangles in [square(), clockwise] {
        let smooth = Model::from_triangles_with_normals(triangles.iter().map(|&corners| (corners, [leaning; 3])));
        assert_along(drawn(&smooth, 1.0), leaning);
        assert_along(drawn(&smooth, -1.0), -leaning);
        assert_along(drawn(&Model::from_triangles(triangles), -1.0), Vec3::NEG_Z);
    }

    // Stretching a surface along x turns its normals away from x. Here it is mirrored too.
    let mut stretched = square_with_normal(leaning);
    stretched.json["nodes"][0]["scale"] = json!([-3, 1, 1]);
    assert_along(drawn(&read(&stretched), 1.0), Vec3::new(-0.2, 0.0, 0.8));
}

#[test]
fn normals_follow_morphs_and_then_skins() {
    let mut gltf = square_with_normal(Vec3::Z);
    let offsets = gltf.accessor(&[Vec3::X * 2.0; 4], 5126, "VEC3");
    let joints = gltf.accessor(&[[0u8; 4]; 4], 5121, "VEC4");
    let weights = gltf.accessor(&[[1f32, 0.0, 0.0, 0.0]; 4], 5126, "VEC4");
    let joint = gltf.root(json!({"scale": [4, 1, 1]}));
    gltf.json["nodes"][0]["skin"] = gltf.push("skins", json!({"joints": [joint]})).into();
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    let primitive = &mut gltf.json["meshes"][0]["primitives"][0];
    primitive["targets"] = json!([{"NORMAL": offsets}]);
    primitive["attributes"]["JOINTS_0"] = joints.into();
    primitive["attributes"]["WEIGHTS_0"] = weights.into();
    assert_along(read(&gltf).meshes()[0].normals()[1][2], Vec3::new(0.25, 0.0, 1.0));
}

#[test]
fn the_pieces_of_a_cut_out_get_interpolated_normals() {
    // These are all as long as each other at the square's corners, so interpolation reproduces the formula.
    let bulging = |point: Vec3| point + Vec3::Z;
    let mut gltf = Gltf::default();
    let mesh = gltf.cards(&square(), &png(32, |u, v| (u - 0.5).hypot(v - 0.5) < 0.4));
    let normals: Vec<_> = square().as_flattened().iter().map(|&corner| bulging(corner).normalize()).collect();
    gltf.json["meshes"][mesh]["primitives"][0]["attributes"]["NORMAL"] = gltf.accessor(&normals, 5126, "VEC3").into();
    gltf.root(json!({"mesh": mesh}));

    let model = read(&gltf);
    let mesh = &model.meshes()[0];
    assert!(mesh.triangles().len() > 20);
    assert_eq!(mesh.normals().len(), mesh.triangles().len());
    for (&corner, &normal) in mesh.triangles().as_flattened().iter().zip(mesh.normals().as_flattened()) {
        assert_along(normal, bulging(corner));
    }
}
