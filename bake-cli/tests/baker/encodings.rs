//! Every way of storing one mesh, or one texture, gives the same shadow.

use base64::Engine;
use serde_json::json;
use shadowbake::glam::{Affine3A, Quat, Vec3, vec3};
use shadowbake::{Cast, Model, Settings};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Triangle, png};

use crate::*;

fn shape() -> Vec<Triangle> {
    [sphere([0.5; 3], 0.5, 6), cuboid([0.0; 3], [1.0, 0.1, 0.3])].concat()
}

fn with_primitive(build: impl FnOnce(&mut Gltf) -> serde_json::Value) -> Gltf {
    let mut gltf = Gltf::default();
    let primitive = build(&mut gltf);
    let mesh = gltf.push("meshes", json!({"primitives": [primitive]}));
    gltf.root(json!({"mesh": mesh}));
    gltf
}

#[test]
fn quantized_interleaved_and_sparse_copies_agree() {
    let corners = shape().into_flattened();
    let positions =
        |build: &dyn Fn(&mut Gltf) -> usize| with_primitive(|gltf| json!({"attributes": {"POSITION": build(gltf)}}));
    let quantized = positions(&|gltf| {
        let words: Vec<_> =
            corners.iter().map(|corner| corner.extend(0.0).to_array().map(|x| (x * 65535.0).round() as u16)).collect();
        let accessor = gltf.accessor(&words, 5123, "VEC3");
        gltf.json["accessors"][0]["normalized"] = true.into();
        gltf.json["bufferViews"][0]["byteStride"] = 8.into();
        accessor
    });
    let interleaved = positions(&|gltf| {
        let accessor =
            gltf.accessor(&corners.iter().map(|&corner| [Vec3::NAN, corner]).collect::<Vec<_>>(), 5126, "VEC3");
        gltf.json["accessors"][0]["byteOffset"] = 12.into();
        gltf.json["bufferViews"][0]["byteStride"] = 24.into();
        accessor
    });
    let sparse = positions(&|gltf| {
        let indices = gltf.view(bytemuck::cast_slice(&(0..corners.len() as u16).collect::<Vec<_>>()));
        let values = gltf.view(bytemuck::cast_slice(&corners));
        let sparse = json!({"count": corners.len(), "indices": {"bufferView": indices, "componentType": 5123}, "values": {"bufferView": values}});
        gltf.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": corners.len(), "sparse": sparse}))
    });
    for gltf in [quantized, interleaved, sparse] {
        assert_holds(&bake(&gltf), &shape(), 0.05);
    }
}

#[test]
fn a_draco_copy_agrees() {
    use draco_gltf::*;
    let corners = shape().into_flattened();
    let position = PackedAttribute::new(
        "POSITION",
        corners.len(),
        3,
        ComponentType::F32,
        false,
        bytemuck::cast_slice(&corners).to_vec(),
    );
    let indices = PackedIndices::new(
        corners.len(),
        ComponentType::U16,
        (0..corners.len() as u16).flat_map(u16::to_le_bytes).collect(),
    );
    let geometry =
        PackedGeometry::new(PrimitiveMode::Triangles, vec![position.unwrap()], Some(indices.unwrap())).unwrap();
    let encoded = DracoPrimitiveEncoding::encode(&geometry, &CompressionOptions::default()).unwrap();
    let mut gltf = with_primitive(|gltf| {
        let extension: serde_json::Value =
            serde_json::from_slice(&encoded.extension(gltf.view(encoded.bytes())).to_json().to_vec()).unwrap();
        let positions = gltf
            .push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": encoded.accessors()[0].count()}));
        let indices =
            gltf.push("accessors", json!({"componentType": 5125, "type": "SCALAR", "count": encoded.index_count()}));
        json!({"attributes": {"POSITION": positions}, "indices": indices, "extensions": {"KHR_draco_mesh_compression": extension}})
    });
    gltf.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    assert_holds(&bake(&gltf), &shape(), 0.05);
}

#[test]
fn meshopt_copies_agree() {
    let corners = shape().into_flattened();
    for name in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        let gltf = with_primitive(|gltf| {
            let view = gltf.view(&meshopt::encode_vertex_buffer(&corners).unwrap());
            let mut source = gltf.json["bufferViews"][view].take();
            (source["byteStride"], source["count"], source["mode"]) =
                (12.into(), corners.len().into(), "ATTRIBUTES".into());
            let fallback = gltf
                .push("buffers", json!({"byteLength": 12 * corners.len(), "extensions": {name: {"fallback": true}}}));
            gltf.json["bufferViews"][view] =
                json!({"buffer": fallback, "byteLength": 12 * corners.len(), "extensions": {name: source}});
            let accessor = json!({"bufferView": view, "componentType": 5126, "type": "VEC3", "count": corners.len()});
            json!({"attributes": {"POSITION": gltf.push("accessors", accessor)}})
        });
        assert_holds(&bake(&gltf), &shape(), 0.05);
    }
}

#[test]
fn strips_and_fans_are_triangles() {
    let [a, b, c, d] = [Vec3::ZERO, Vec3::X, Vec3::Z, vec3(1.0, 1.0, 1.0)];
    for (mode, triangles) in [(5, [[a, b, c], [b, c, d]]), (6, [[a, b, c], [a, c, d]])] {
        let gltf = with_primitive(
            |gltf| json!({"mode": mode, "attributes": {"POSITION": gltf.accessor(&[a, b, c, d], 5126, "VEC3")}}),
        );
        assert_holds(&bake(&gltf), &triangles, 0.05);
    }
}

#[test]
fn gpu_instancing_morphs_and_skins_take_their_default_pose() {
    let all = Settings { cast: Cast::All, ..voxel(0.05) };
    let shift = |by: Vec3| moved(&shape(), Affine3A::from_translation(by));
    let mut instanced = Gltf::of(&shape());
    let places = [Vec3::X * 3.0, Vec3::Z * 3.0];
    let turn = Quat::from_rotation_x(1.0);
    let attributes = json!({"TRANSLATION": instanced.accessor(&places, 5126, "VEC3"), "ROTATION": instanced.accessor(&[turn; 2], 5126, "VEC4")});
    instanced.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    assert_holds(
        &bake(&instanced),
        &places.map(|place| moved(&shape(), Affine3A::from_rotation_translation(turn, place))).concat(),
        0.05,
    );

    let mut morphed = Gltf::of(&shape());
    let count = morphed.json["accessors"][0]["count"].as_u64().unwrap() as usize;
    let mut skinned = morphed.clone();
    morphed.json["meshes"][0]["primitives"][0]["targets"] =
        json!([{"POSITION": morphed.accessor(&vec![Vec3::Y * 4.0; count], 5126, "VEC3")}]);
    morphed.json["meshes"][0]["weights"] = json!([0.5]);
    assert_holds(&bake(&morphed), &shift(Vec3::Y * 2.0), 0.05);

    let joint = skinned.root(json!({"translation": [0, 0, 5]}));
    (skinned.json["nodes"][0]["skin"], skinned.json["nodes"][0]["translation"]) =
        (skinned.push("skins", json!({"joints": [joint]})).into(), json!([9, 9, 9]));
    skinned.json["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] =
        skinned.accessor(&vec![[0u8; 4]; count], 5121, "VEC4").into();
    skinned.json["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"] =
        skinned.accessor(&vec![[1f32, 0.0, 0.0, 0.0]; count], 5126, "VEC4").into();
    assert_holds(&try_bake(&skinned, &all).unwrap(), &shift(Vec3::Z * 5.0), 0.05);
    assert_holds(&bake(&skinned), &shift(Vec3::Z * 5.0), 0.05);
}

#[test]
fn any_spelling_of_a_uri_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let mut gltf = Gltf::of(&shape());
    std::fs::create_dir(folder.path().join("a b")).unwrap();
    ["a b/é 窓.bin", "100%20.bin"]
        .iter()
        .for_each(|name| std::fs::write(folder.path().join(name), &gltf.binary).unwrap());
    let data = format!(
        "data:application/octet-stream;base64,{}",
        base64::engine::general_purpose::STANDARD.encode(&gltf.binary)
    );
    let file = format!("file://{}/a%20b/é 窓.bin", folder.path().display());
    for uri in
        ["a b/é 窓.bin", "./a%20b/%C3%A9%20%E7%AA%93.bin", "a b\\é 窓.bin", "100%20.bin", "100%2520.bin", &data, &file]
    {
        gltf.json["buffers"][0]["uri"] = uri.into();
        let path = folder.path().join("level.gltf");
        std::fs::write(&path, format!("\u{feff}{:#}", gltf.json).replace('\n', "\r\n")).unwrap();
        assert_eq!(bake_file(&path, &voxel(0.2)).unwrap().entries()[0].triangles, shape().len() as u64);
    }
}

#[test]
fn the_default_scene_is_baked_or_else_the_first_or_else_every_root() {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    let mesh = gltf.mesh(&plate([0.0, 2.0, 0.0], 1.0));
    let other = gltf.push("nodes", json!({"mesh": mesh}));
    gltf.push("scenes", json!({"nodes": [other]}));
    gltf.push("scenes", json!({}));
    let casting = |gltf: &Gltf| [0.0, 2.0].map(|y| casts_at(&bake(gltf), [0.0, y, 0.0]));
    gltf.json["scene"] = 1.into();
    assert_eq!(casting(&gltf), [false, true]);
    gltf.json.as_object_mut().unwrap().remove("scene");
    assert_eq!(casting(&gltf), [true, false]);
    gltf.json.as_object_mut().unwrap().remove("scenes");
    assert_eq!(casting(&gltf), [true, true]);
}

/// A 16×16 UASTC texture of solid blocks, opaque in its left quarter.
fn ktx2() -> Vec<u8> {
    let block = |at: u32| {
        (0x17 | u128::from(if at.is_multiple_of(4) { 0xff80_8080u32 } else { 0x0080_8080 }) << 5).to_le_bytes()
    };
    let header = [0, 1, 16, 16, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0, 0, 0, 160, 0, 256, 0, 256, 0];
    let descriptor =
        [44, 0, 2 | 40 << 16, 166 | 1 << 8 | 1 << 16, 3 | 3 << 8, 16, 0, 127 << 16 | 3 << 24, 0, 0, u32::MAX, 0, 0, 0];
    let words = header.into_iter().chain(descriptor).flat_map(u32::to_le_bytes);
    b"\xabKTX 20\xbb\r\n\x1a\n".iter().copied().chain(words).chain((0..16).flat_map(block)).collect()
}

fn card(image: &[u8], edit: impl FnOnce(&mut Gltf)) -> Vec<Triangle> {
    let mut gltf = Gltf::default();
    let folder = tempfile::tempdir().unwrap();
    let mesh = gltf.cards(&quad(Vec3::ZERO, Vec3::X, Vec3::Y), image);
    gltf.root(json!({"mesh": mesh}));
    edit(&mut gltf);
    let model = Model::read_visible(gltf.save(folder.path().join("card.glb")), &Settings::default());
    model.map_or(Vec::new(), |model| model.meshes()[0].triangles().to_vec())
}

#[test]
fn a_cut_out_follows_its_alpha_in_png_webp_and_ktx2() {
    assert_solid(&card(&png(200, |u, v| (u - 0.4).hypot(v - 0.6) < 0.3), |_| {}), 0.283, [0.4, 0.6]);
    let pixels: Vec<u8> = (0..256).flat_map(|at| [9, 9, 9, 255 * u8::from(at % 16 < 4)]).collect();
    let mut webp = Vec::new();
    image_webp::WebPEncoder::new(&mut webp).encode(&pixels, 16, 16, image_webp::ColorType::Rgba8).unwrap();
    for (image, name) in [(webp, "EXT_texture_webp"), (ktx2(), "KHR_texture_basisu")] {
        assert_solid(
            &card(&image, |gltf| gltf.json["textures"][0] = json!({"extensions": {name: {"source": 0}}})),
            0.25,
            [0.125, 0.5],
        );
    }
}

#[test]
fn texture_transforms_and_wrapping_move_a_cut_out() {
    let left = png(16, |u, _| u < 0.25);
    let transformed = |transform: serde_json::Value, wrap: u32| {
        card(&left, |gltf| {
            gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] =
                json!({"KHR_texture_transform": transform});
            gltf.json["textures"][0]["sampler"] = gltf.push("samplers", json!({"wrapS": wrap})).into();
        })
    };
    assert_solid(&transformed(json!({"offset": [0.5, 0]}), 10497), 0.25, [0.625, 0.5]);
    assert_solid(&transformed(json!({"offset": [-0.5, 0]}), 33071), 0.75, [0.375, 0.5]);
    assert_solid(&transformed(json!({"scale": [2, 1]}), 33648), 0.25, [0.5, 0.5]);
    // A quarter turn gives u' = v.
    assert_solid(&transformed(json!({"rotation": std::f64::consts::FRAC_PI_2}), 10497), 0.25, [0.5, 0.125]);
}

#[test]
fn factors_cutoffs_and_vertex_alpha_decide_what_is_solid() {
    let opaque = png(4, |_, _| true);
    let with = |mode: &str, alpha: f32, cutoff: f32| {
        card(&opaque, |gltf| {
            let material = &mut gltf.json["materials"][0];
            material["alphaMode"] = mode.into();
            material["alphaCutoff"] = cutoff.into();
            material["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, alpha]);
        })
    };
    let counts = [
        with("BLEND", 0.5, 0.9),
        with("BLEND", 0.4, 0.1),
        with("MASK", 0.4, 0.3),
        with("MASK", 0.8, 0.9),
        with("OPAQUE", 0.0, 0.5),
    ];
    assert_eq!(counts.map(|triangles| triangles.len()), [2, 0, 2, 0, 2]);
    let faded = card(&opaque, |gltf| {
        let colours = gltf.accessor(&[0f32, 1.0, 1.0, 0.0, 1.0, 0.0].map(|alpha| [1.0, 1.0, 1.0, alpha]), 5126, "VEC4");
        gltf.json["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = colours.into();
    });
    assert_solid(&faded, 0.5, [0.75, 0.5]);
}
