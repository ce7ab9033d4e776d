//! Mutates glTF files in ways that keep their JSON well formed, so that most runs get past the parser.

use serde_json::{Value, json};

/// The length of a .glb's header, and of the header of its JSON chunk.
const JSON_START: usize = 20;

/// A file's JSON, and the chunks that follow it if it is a .glb.
pub struct Parts {
    pub json: Value,
    pub rest: Vec<u8>,
}

impl Parts {
    pub fn of(file: &[u8]) -> Option<Self> {
        if !file.starts_with(b"glTF") {
            return Some(Self { json: serde_json::from_slice(file).ok()?, rest: Vec::new() });
        }
        let length = u32::from_le_bytes(*file.get(12..)?.first_chunk()?);
        let (text, rest) = file.get(JSON_START..)?.split_at_checked(length as usize)?;
        Some(Self { json: serde_json::from_slice(text).ok()?, rest: rest.into() })
    }

    pub fn to_glb(&self) -> Vec<u8> {
        let text = self.json.to_string().into_bytes();
        let word = |number: usize| (number as u32).to_le_bytes();
        let total = JSON_START + text.len() + self.rest.len();
        let headers = [*b"glTF", word(2), word(total), word(text.len()), *b"JSON"];
        [headers.as_flattened(), &text, &self.rest].concat()
    }

    /// Replaces one value with an awkward one, a nearby one, or another part of the document.
    pub fn mutate_json(&mut self, random: &mut fastrand::Rng) {
        let awkward = json!([
            null,
            true,
            -1,
            0,
            1,
            2,
            3,
            4,
            255,
            65_536,
            u32::MAX,
            u64::MAX,
            0.5,
            1e-40,
            1e30,
            -1e300,
            [],
            {},
            5120,
            5121,
            5122,
            5123,
            5125,
            5126,
            "SCALAR",
            "VEC2",
            "VEC3",
            "VEC4",
            "MAT4",
            "MASK",
            "BLEND",
            "CUBICSPLINE",
            "weights"
        ]);
        let awkward = random.choice(awkward.as_array().expect("a list")).expect("a value").clone();
        let other_part = pick(&mut self.json, random).clone();
        let value = pick(&mut self.json, random);
        *value = match (random.u8(..4), value.as_i64()) {
            (0, _) => other_part,
            (1 | 2, Some(number)) => number.saturating_add(random.i64(-4..=4)).into(),
            _ => awkward,
        };
    }
}

/// Descends at random, and usually as far as a leaf.
fn pick<'a>(value: &'a mut Value, random: &mut fastrand::Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if count == 0 || random.u8(..12) == 0 {
        return value;
    }
    let at = random.usize(..count);
    let child = match value {
        Value::Array(items) => items.get_mut(at),
        Value::Object(members) => members.values_mut().nth(at),
        _ => None,
    };
    pick(child.expect("a child"), random)
}
