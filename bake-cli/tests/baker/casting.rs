//! What casts, and the artists' control of it.

use serde_json::{Value, json};
use shadowbake::glam::{DVec3, Vec3};
use shadowbake::{Cast, NodeRule, Settings};
use shadowbake_fixtures::Gltf;
use shadowbake_fixtures::shapes::*;

use crate::*;

/// A floor, and a plate 2 m above it in node 1 under node 2.
fn scene(edit: impl FnOnce(&mut Gltf)) -> Gltf {
    let mut gltf = Gltf::of(&plate([0.0; 3], 1.0));
    let mesh = gltf.mesh(&plate([0.0, 2.0, 0.0], 1.0));
    gltf.json["meshes"][mesh]["primitives"][0]["material"] = gltf.push("materials", json!({})).into();
    let child = gltf.push("nodes", json!({"mesh": mesh, "name": "Plate"}));
    gltf.root(json!({"children": [child], "name": "Group"}));
    edit(&mut gltf);
    gltf
}

/// Why the plate is skipped, if it is. It always casts under `Cast::All`.
fn reason(edit: impl FnOnce(&mut Gltf)) -> Option<String> {
    let gltf = scene(edit);
    assert!(casts_at(&try_bake(&gltf, &Settings { cast: Cast::All, ..voxel(0.05) }).unwrap(), [0.0, 2.0, 0.0]));
    let pack = bake(&gltf);
    let reason = pack.entries()[0].skipped.first().map(|note| note.text.clone());
    assert!(casts_at(&pack, [0.0; 3]));
    assert_eq!(casts_at(&pack, [0.0, 2.0, 0.0]), reason.is_none());
    reason
}

#[test]
fn names_mark_collision_and_lower_lods() {
    let skipped = ["a-noimp", "UCX_Wall_01", "ucx_a.002", "Tree_LOD1", "tree_lod12.003"];
    let kept = ["Tree_LOD0", "Melody", "aUCX_b", "Tree_LOD"];
    for (list, at) in [("nodes", 1), ("nodes", 2), ("meshes", 1)] {
        for name in skipped.iter().chain(&kept) {
            let reason = reason(|gltf| gltf.json[list][at]["name"] = (*name).into());
            assert_eq!(reason.is_some(), skipped.contains(name), "{name}");
        }
    }
    assert!(
        reason(|gltf| gltf.json["nodes"][0]["extensions"] = json!({"MSFT_lod": {"ids": [2]}}))
            .unwrap()
            .contains("detail")
    );
}

#[test]
fn hidden_and_transmissive_things_do_not_cast() {
    let hide = |gltf: &mut Gltf| {
        gltf.json["nodes"][2]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
        gltf.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    };
    assert_eq!(reason(hide).unwrap(), "hidden");
    let glass = |factor: f32| {
        move |gltf: &mut Gltf| {
            gltf.json["materials"][0]["pbrMetallicRoughness"] = json!({"metallicFactor": 0});
            gltf.json["materials"][0]["extensions"] =
                json!({"KHR_materials_transmission": {"transmissionFactor": factor}})
        }
    };
    assert_eq!((reason(glass(1.0)).unwrap().as_str(), reason(glass(0.0))), ("transmissive", None));
}

#[test]
fn animated_nodes_are_left_to_proxies_unless_their_keys_hold_still() {
    let animate = |to: Vec3| {
        move |gltf: &mut Gltf| {
            let sampler = json!({"input": gltf.accessor(&[0f32, 1.0], 5126, "SCALAR"), "output": gltf.accessor(&[Vec3::ZERO, to], 5126, "VEC3")});
            gltf.push("animations", json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": {"node": 2, "path": "translation"}}]}));
        }
    };
    assert!(reason(animate(Vec3::X)).unwrap().contains("proxies"));
    assert_eq!(reason(animate(Vec3::ZERO)), None);
}

#[test]
fn custom_properties_switch_casting_and_are_inherited() {
    for (list, at) in [("nodes", 1), ("nodes", 2), ("meshes", 1), ("materials", 0)] {
        for off in [json!(false), json!(0), json!("False")] {
            assert!(reason(|gltf| gltf.json[list][at]["extras"] = json!({"shadow_cast": off})).is_some(), "{list}");
        }
    }
    let switched_back_on = |gltf: &mut Gltf| {
        gltf.json["nodes"][2]["extras"] = json!({"shadow_cast": false});
        gltf.json["nodes"][1] = json!({"mesh": 1, "name": "a-colonly", "extras": {"shadow_cast": true}});
    };
    assert_eq!(reason(switched_back_on), None);
    let error = try_bake(&scene(|gltf| gltf.json["nodes"][1]["extras"] = json!({"shadow_cast": "maybe"})), &voxel(0.1))
        .unwrap_err();
    assert!(error.to_string().contains("nodes[1] (\"Plate\"): shadow_cast"), "{error}");
}

#[test]
fn a_custom_property_or_a_rule_sets_the_voxel_size() {
    let voxel_at_edges = |gltf: &Gltf, nodes: Vec<NodeRule>| {
        let mut field = field(&try_bake(gltf, &Settings { nodes, ..Settings::default() }).unwrap());
        [0.0, 2.0].map(|y| field.sample(0, DVec3::new(0.5, y, 0.0)).unwrap().voxel)
    };
    let is_just_under = |voxel: f64, asked: f64| voxel <= asked && voxel > asked / 2.0;
    let [floor, plate] = voxel_at_edges(&scene(|_| {}), Vec::new());
    assert!(floor == plate && plate < 0.003, "{floor} and {plate}");

    let coarse = scene(|gltf| gltf.json["nodes"][2]["extras"] = json!({"shadow_voxel": 0.012}));
    let [floor, plate] = voxel_at_edges(&coarse, Vec::new());
    assert!(floor < 0.003 && is_just_under(plate, 0.012), "{floor} and {plate}");

    let rule = NodeRule { pattern: "pla*".into(), voxel_metres: Some(0.005), ..NodeRule::default() };
    let [_, plate] = voxel_at_edges(&coarse, vec![rule]);
    assert!(is_just_under(plate, 0.005), "{plate}");
}

#[test]
fn a_part_is_a_named_volume_that_moves_without_a_rebake() {
    let part = |node: Value| bake(&scene(|gltf| gltf.json["nodes"][2] = node));
    let still = part(json!({"children": [1], "name": "Door", "extras": {"shadow_volume": true}}));
    let moved = part(
        json!({"children": [1], "translation": [3.3, 0, 0], "rotation": [0, 0.6, 0, 0.8], "extras": {"shadow_volume": "gate"}}),
    );
    assert_eq!([&still, &moved].map(|pack| pack.entries()[0].placements[1].name.clone()), ["Door", "gate"]);
    assert_eq!(still.volumes()[1].source, moved.volumes()[1].source);
    assert!(casts_at(&moved, [3.3, 2.0, 0.0]) && !casts_at(&moved, [0.0, 2.0, 0.0]));
}

#[test]
fn an_unknown_required_extension_is_refused_only_if_it_could_change_what_casts() {
    let with = |name: &str, list: &str| {
        let gltf = scene(|gltf| {
            gltf.json["extensionsRequired"] = json!([name]);
            gltf.json[list][0]["extensions"] = json!({name: {}});
        });
        try_bake(&gltf, &voxel(0.1)).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!([with("KHR_lights_punctual", "nodes"), with("ACME_glitter", "materials")], [Ok(()), Ok(())]);
    assert!(with("ACME_subdivision", "meshes").unwrap_err().contains("ACME_subdivision"));
}
