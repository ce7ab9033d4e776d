//! Opens a pack through a JavaScript function that reads it.

use std::io;
use std::ops::Range;

use js_sys::{Function, Promise, Uint8Array};
use serde::Serialize;
use shadowbake_format::{ANIMATED, Entry};
use shadowbake_runtime::glam::DVec3;
use shadowbake_runtime::{PackId, ReadyPack};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// A pack whose coarsest levels have come.
#[wasm_bindgen]
pub struct FetchedPack(pub(crate) ReadyPack);

/// A loaded pack.
#[wasm_bindgen]
pub struct PackHandle(pub(crate) PackId);

#[derive(Serialize)]
struct AssetJson<'a> {
    name: &'a str,
    triangles: u64,
    min: DVec3,
    max: DVec3,
    parts: Vec<&'a str>,
    animated: Vec<&'a str>,
}

#[wasm_bindgen]
impl FetchedPack {
    /// `read` takes a first byte and an end, and promises those bytes or fails with a string.
    pub async fn fetch(name: String, read: Function) -> Result<FetchedPack, JsError> {
        Ok(Self(ReadyPack::fetch(&name, |range| call(&read, range)).await?))
    }

    /// What it holds, as JSON.
    pub fn assets(&self) -> Result<String, JsError> {
        let variants = self.0.pack().entries().chunk_by(|a, b| a.key.asset() == b.key.asset());
        let assets: Vec<AssetJson> = variants.map(|variants| describe(&variants[0])).collect();
        Ok(serde_json::to_string(&assets)?)
    }
}

fn describe(entry: &Entry) -> AssetJson<'_> {
    let parts = entry.placements.iter().map(|placement| placement.name.as_str()).filter(|name| !name.is_empty());
    let animated = entry.skipped.iter().filter(|note| note.text == ANIMATED).map(|note| note.subject.as_str());
    AssetJson {
        name: entry.key.asset(),
        triangles: entry.triangles,
        min: entry.bounds.min,
        max: entry.bounds.max,
        parts: parts.collect(),
        animated: animated.collect(),
    }
}

async fn call(read: &Function, range: Range<u64>) -> io::Result<Vec<u8>> {
    let failure = |cause: JsValue| io::Error::other(cause.as_string().unwrap_or_default());
    let [start, end] = [range.start, range.end].map(|offset| JsValue::from(offset as f64));
    let promise = Promise::from(read.call2(&JsValue::NULL, &start, &end).map_err(failure)?);
    Ok(Uint8Array::from(JsFuture::from(promise).await.map_err(failure)?).to_vec())
}
