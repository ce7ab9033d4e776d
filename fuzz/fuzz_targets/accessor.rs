//! The accessor reader, through a mesh whose every count, offset, stride and type is arbitrary.

#![no_main]

use serde_json::json;
use shadowbake::{Model, Settings};
use shadowbake_fixtures::Gltf;

libfuzzer_sys::fuzz_target!(|input: ([[u8; 10]; 2], u8, Vec<u8>)| {
    let (mut gltf, (accessors, mode, bytes)) = (Gltf::default(), input);
    gltf.view(&bytes);
    for [count, offset, stride, component, kind, start, length, sparse, places, values] in accessors {
        let view = gltf
            .push("bufferViews", json!({"buffer": 0, "byteOffset": start, "byteLength": length, "byteStride": stride}));
        let component = 5120 + u32::from(component % 8);
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT3"][usize::from(kind % 5)];
        let sparse = (sparse > 0).then(|| {
            let indices = json!({"bufferView": 0, "byteOffset": places, "componentType": component});
            json!({"count": sparse, "indices": indices, "values": {"bufferView": 0, "byteOffset": values}})
        });
        let (view, normalized) = ((offset < 250).then_some(view), count % 2 == 0);
        let mut accessor =
            json!({"bufferView": view, "byteOffset": offset, "count": count, "type": kind, "sparse": sparse});
        (accessor["componentType"], accessor["normalized"]) = (component.into(), normalized.into());
        gltf.push("accessors", accessor);
    }
    gltf.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": mode % 8}]}));
    gltf.root(json!({"mesh": 0}));
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    let _ = Model::read_visible(gltf.save(file.path()), &Settings::default());
});
