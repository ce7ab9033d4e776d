//! Checked look-ups in a glTF's JSON. Each value knows its place, so that errors can name it.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Checked, Fault, without_rust_types};

/// Doubles hold every whole number up to this.
const MAX_EXACT_INTEGER: f64 = (1u64 << 53) as f64;

/// Parses JSON as exporters write it.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    // The first error is the one to report, because quoting moves the columns.
    let mut root =
        serde_json::from_str(text).or_else(|cause| serde_json::from_str(&quote_non_finite(text)).map_err(|_| cause))?;
    make_integers(&mut root);
    Ok(root)
}

/// Puts quotes around each bare `NaN` or `Infinity`. JSON has no such numbers, but Python and C write them.
///
/// As text they do no harm in what casts no shadow, and anywhere else they are refused with their place.
fn quote_non_finite(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut in_string = false;
    for piece in text.split_inclusive(['"', ',', ':', '[', ']', '}']) {
        let word = piece.trim_end_matches([',', ']', '}']);
        if !in_string && is_non_finite(word.trim()) {
            quoted += &format!("\"{}\"{}", word.trim(), &piece[word.len()..]);
        } else {
            quoted += piece;
        }
        if let Some(before_quote) = piece.strip_suffix('"') {
            let backslashes = before_quote.len() - before_quote.trim_end_matches('\\').len();
            in_string ^= backslashes.is_multiple_of(2);
        }
    }
    quoted
}

fn is_non_finite(word: &str) -> bool {
    // Microsoft's C library writes `-nan(ind)`.
    word.trim_end_matches("(ind)").parse().is_ok_and(|number: f64| !number.is_finite())
}

/// Turns `1.0` into `1`. They are the same number to JavaScript, so an index may be written either way.
///
/// The parser limits nesting to 128 levels, which bounds the recursion.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(members) => members.values_mut().for_each(make_integers),
        _ => {
            if let Some(number) = value.as_f64()
                && number.fract() == 0.0
                && number.abs() < MAX_EXACT_INTEGER
            {
                *value = (number as i64).into();
            }
        }
    }
}

/// A value in the document, or `null` where it has none. Objects are parsed into the `gltf` crate's types
/// only as they are needed, so that a flaw in something that casts no shadow does not stop a bake.
#[derive(Clone)]
pub struct Json<'a> {
    root: &'a Value,
    pub value: &'a Value,
    place: String,
    position: usize,
}

impl<'a> Json<'a> {
    pub fn root(root: &'a Value) -> Self {
        Self { root, value: root, place: String::new(), position: 0 }
    }

    pub fn get(&self, key: &str) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        Self { root: self.root, value: &self.value[key], place: [&self.place, dot, key].concat(), position: 0 }
    }

    pub fn at(&self, index: usize) -> Self {
        Self { root: self.root, value: &self.value[index], place: format!("{}[{index}]", self.place), position: index }
    }

    /// The index of an item in its list.
    pub fn position(&self) -> usize {
        self.position
    }

    pub fn has(&self, key: &str) -> bool {
        !self.value[key].is_null()
    }

    pub fn present(self) -> Option<Self> {
        (!self.value.is_null()).then_some(self)
    }

    pub fn len(&self) -> usize {
        self.value.as_array().map_or(0, Vec::len)
    }

    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let list = self.clone();
        (0..self.len()).map(move |index| list.at(index))
    }

    pub fn extension(&self, name: &str) -> Option<Self> {
        self.value["extensions"].get(name)?;
        self.get("extensions").get(name).present()
    }

    /// The name that the object's author gave it.
    pub fn given_name(&self) -> Option<&'a str> {
        self.value["name"].as_str().filter(|name| !name.is_empty())
    }

    /// The object's name, or else its place.
    pub fn name(&self) -> &str {
        self.given_name().unwrap_or(&self.place)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Checked<T> {
        T::deserialize(self.value).map_err(|cause| {
            let values = self.value.as_array().map_or(std::slice::from_ref(self.value), Vec::as_slice);
            match values.iter().filter_map(Value::as_str).find(|word| is_non_finite(word)) {
                Some(word) => self.advise(format_args!("has {word} for a number"), "reset that value and export again"),
                None => self.fault(without_rust_types(cause)),
            }
        })
    }

    /// Parses the value under `key`, if there is one.
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Checked<Option<T>> {
        if !self.has(key) {
            return Ok(None);
        }
        self.get(key).parse().map(Some)
    }

    /// This value as a position in the top-level `list`.
    pub fn index_in(&self, list: &str) -> Checked<usize> {
        let index = self.parse()?;
        let length = self.root[list].as_array().map_or(0, Vec::len);
        if index >= length {
            return Err(self.fault(format_args!("refers to {list}[{index}], but there are {length}")));
        }
        Ok(index)
    }

    /// The object in the top-level `list` that this value refers to.
    pub fn follow(&self, list: &str) -> Checked<Self> {
        Ok(Self::root(self.root).get(list).at(self.index_in(list)?))
    }

    /// The object that `key` refers to, if there is such a key.
    pub fn follow_key(&self, key: &str, list: &str) -> Checked<Option<Self>> {
        self.get(key).present().map(|index| index.follow(list)).transpose()
    }

    /// An error at this place, for a file that breaks the rules of glTF.
    pub fn fault(&self, problem: impl Display) -> Fault {
        self.advise(problem, "export the file again")
    }

    /// An error at this place, with a remedy of its own.
    pub fn advise(&self, problem: impl Display, remedy: impl Display) -> Fault {
        let name = self.given_name().map(|name| format!(" (\"{name}\")")).unwrap_or_default();
        Fault::new(format_args!("{}{name}: {problem}", self.place), remedy)
    }

    /// Unwraps one of the `gltf` crate's enumerations, which was parsed from under `key`.
    pub fn valid<T>(&self, checked: gltf::json::validation::Checked<T>, key: &str) -> Checked<T> {
        match checked {
            gltf::json::validation::Checked::Valid(value) => Ok(value),
            gltf::json::validation::Checked::Invalid => {
                Err(self.fault(format_args!("its {key}, {}, is not one of glTF's", self.value[key])))
            }
        }
    }
}
