//! Which parts of a material cast: glass, metal, and textures with a fallback.

use serde_json::{Value, json};
use shadowbake::glam::Vec3;
use shadowbake::{Error, Settings};
use shadowbake_fixtures::shapes::*;
use shadowbake_fixtures::{Gltf, Triangle, png};

use crate::*;

const SIDE: u16 = 32;

/// RGB pixels whose `channel` is full where `is_full` says, and zero elsewhere. The other channels are the opposite.
fn pixels(channel: usize, is_full: impl Fn(f32, f32) -> bool) -> Vec<u8> {
    let coordinate = |texel: u16| (f32::from(texel) + 0.5) / f32::from(SIDE);
    let pixel = |at: u16| {
        let is_full = is_full(coordinate(at % SIDE), coordinate(at / SIDE));
        [0, 1, 2].map(|own| if is_full == (own == channel) { 255 } else { 0 })
    };
    (0..SIDE * SIDE).flat_map(pixel).collect()
}

fn rgb_png(pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, SIDE.into(), SIDE.into());
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    bytes
}

fn rgb_webp(pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = image_webp::WebPEncoder::new(&mut bytes);
    encoder.encode(pixels, SIDE.into(), SIDE.into(), image_webp::ColorType::Rgb8).unwrap();
    bytes
}

fn jpeg(pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    jpeg_encoder::Encoder::new(&mut bytes, 95).encode(pixels, SIDE, SIDE, jpeg_encoder::ColorType::Rgb).unwrap();
    bytes
}

/// A 1 m card whose material is a cut-out by `image`.
fn card(image: &[u8]) -> Gltf {
    let mut gltf = Gltf::default();
    let mesh = gltf.cards(&quad(Vec3::ZERO, Vec3::X, Vec3::Y), image);
    gltf.root(json!({"mesh": mesh}));
    gltf
}

/// A 1 m card of glass. Its metallic factor is left at the default if it is null.
fn pane(transmission: f32, metallic: Value) -> Gltf {
    let mut gltf = card(&png(4, |_, v| v < 0.5));
    let material = &mut gltf.json["materials"][0];
    material["alphaMode"] = "OPAQUE".into();
    material["pbrMetallicRoughness"]["metallicFactor"] = metallic;
    material["extensions"] = json!({"KHR_materials_transmission": {"transmissionFactor": transmission}});
    gltf
}

fn set_transmission_texture(gltf: &mut Gltf, image: &[u8]) {
    let info = json!({"index": gltf.texture(image)});
    gltf.json["materials"][0]["extensions"]["KHR_materials_transmission"]["transmissionTexture"] = info;
}

fn solid_part(gltf: &Gltf) -> Vec<Triangle> {
    let folder = tempfile::tempdir().unwrap();
    match Model::read_visible(gltf.save(folder.path().join("card.glb")), &Settings::default()) {
        Err(Error::NothingCasts { .. }) => Vec::new(),
        model => model.unwrap().meshes()[0].triangles().to_vec(),
    }
}

#[test]
fn only_what_lets_most_light_through_is_left_out() {
    let casts = |transmission, metallic| !solid_part(&pane(transmission, metallic)).is_empty();
    assert!(!casts(1.0, json!(0)));
    assert!(!casts(0.8, json!(0.3)));
    assert!(casts(0.8, json!(0.4)));
    assert!(casts(0.02, json!(0)));
    assert!(casts(1.0, json!(1)));
    assert!(casts(1.0, Value::Null));
}

#[test]
fn a_transmission_texture_leaves_the_frame_of_a_window() {
    for encode in [rgb_png, rgb_webp, jpeg] {
        let mut gltf = pane(1.0, json!(0));
        set_transmission_texture(&mut gltf, &encode(&pixels(0, |u, _| u > 0.25)));
        assert_solid(&solid_part(&gltf), 0.25, [0.125, 0.5]);
    }
}

#[test]
fn metal_transmission_and_alpha_textures_combine() {
    let mut gltf = pane(1.0, Value::Null);
    let metal = gltf.texture(&rgb_png(&pixels(2, |u, _| u > 0.75)));
    gltf.json["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({"index": metal});
    assert_solid(&solid_part(&gltf), 0.25, [0.875, 0.5]);

    set_transmission_texture(&mut gltf, &rgb_png(&pixels(0, |u, _| u > 0.25)));
    assert_solid(&solid_part(&gltf), 0.5, [0.5, 0.5]);

    gltf.json["materials"][0]["alphaMode"] = "MASK".into();
    assert_solid(&solid_part(&gltf), 0.25, [0.5, 0.25]);
}

#[test]
fn glass_that_is_switched_on_still_has_its_cut_out() {
    let mut gltf = pane(1.0, json!(0));
    gltf.json["materials"][0]["extras"] = json!({"shadow_cast": true});
    assert_solid(&solid_part(&gltf), 1.0, [0.5, 0.5]);
    gltf.json["materials"][0]["alphaMode"] = "MASK".into();
    assert_solid(&solid_part(&gltf), 0.5, [0.5, 0.25]);
}

#[test]
fn godots_alpha_suffix_makes_a_material_blend() {
    let mut gltf = pane(0.0, json!(0));
    assert_solid(&solid_part(&gltf), 1.0, [0.5, 0.5]);
    gltf.json["materials"][0]["name"] = "Leaves-alpha".into();
    assert_solid(&solid_part(&gltf), 0.5, [0.5, 0.25]);
}

/// A card whose texture has an image under `extension`, and a fallback.
fn card_with_fallback(extension: &str, image: &[u8], fallback: &[u8]) -> Gltf {
    let mut gltf = card(fallback);
    let view = gltf.view(image);
    let source = gltf.push("images", json!({"bufferView": view}));
    gltf.json["textures"][0]["extensions"] = json!({extension: {"source": source}});
    gltf
}

#[test]
fn a_fallback_image_stands_in_for_avif_or_dds_only_if_no_alpha_is_lost() {
    // Just the parts of the headers that tell.
    let opaque_avif = b"ftypavif av1C";
    let avif = b"ftypavif av1C auxC urn:mpeg:mpegB:cicp:systems:auxiliary:alpha";
    let jpeg = jpeg(&pixels(0, |_, _| true));
    for (extension, image) in [("EXT_texture_avif", &avif[..]), ("MSFT_texture_dds", b"DDS ")] {
        let gltf = card_with_fallback(extension, image, &png(4, |u, _| u < 0.5));
        assert_solid(&solid_part(&gltf), 0.5, [0.25, 0.5]);

        let gltf = card_with_fallback(extension, image, &jpeg);
        let message = read_casters(&gltf, &Settings::default()).unwrap_err().to_string();
        assert!(message.contains("textures[0]") && message.contains(extension) && message.contains("PNG"), "{message}");
    }
    assert_solid(&solid_part(&card_with_fallback("EXT_texture_avif", opaque_avif, &jpeg)), 1.0, [0.5, 0.5]);
}
