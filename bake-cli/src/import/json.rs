//! Checked look-ups in a glTF's JSON. Each value knows its place, so that errors can name it.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Checked, Fault};

/// A value in the document, or `null` where it has none. Objects are parsed into the `gltf` crate's types
/// only as they are needed, so that a flaw in something that casts no shadow does not stop a bake.
#[derive(Clone)]
pub struct Json<'a> {
    root: &'a Value,
    pub value: &'a Value,
    place: String,
}

impl<'a> Json<'a> {
    pub fn root(root: &'a Value) -> Self {
        Self { root, value: root, place: String::new() }
    }

    pub fn get(&self, key: &str) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        Self { root: self.root, value: &self.value[key], place: [&self.place, dot, key].concat() }
    }

    pub fn at(&self, index: usize) -> Self {
        Self { root: self.root, value: &self.value[index], place: format!("{}[{index}]", self.place) }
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

    /// The object's name, or else its place.
    pub fn name(&self) -> &str {
        self.value["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(&self.place)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Checked<T> {
        T::deserialize(self.value).map_err(|cause| self.fault(cause))
    }

    /// Parses the value under `key`, if there is one.
    pub fn optional<T: DeserializeOwned>(&self, key: &str) -> Checked<Option<T>> {
        self.value.get(key).map_or(Ok(None), |_| self.get(key).parse())
    }

    /// This value as a position in the top-level `list`.
    pub fn index_in(&self, list: &str) -> Checked<usize> {
        let (index, length) = (self.parse()?, self.root[list].as_array().map_or(0, Vec::len));
        match index < length {
            true => Ok(index),
            false => Err(self.fault(format_args!("refers to {list}[{index}], but there are {length}"))),
        }
    }

    /// The object in the top-level `list` that this value refers to.
    pub fn follow(&self, list: &str) -> Checked<Self> {
        Ok(Self::root(self.root).get(list).at(self.index_in(list)?))
    }

    /// The object that `key` refers to, if there is such a key.
    pub fn follow_key(&self, key: &str, list: &str) -> Checked<Option<Self>> {
        self.get(key).present().map(|index| index.follow(list)).transpose()
    }

    pub fn fault(&self, problem: impl Display) -> Fault {
        self.advise(problem, "export the file again")
    }

    pub fn advise(&self, problem: impl Display, remedy: impl Display) -> Fault {
        let name = self.value["name"].as_str().map(|name| format!(" (\"{name}\")")).unwrap_or_default();
        Fault::new(format_args!("{}{name}: {problem}", self.place), remedy)
    }

    /// Unwraps one of the `gltf` crate's enumerations.
    pub fn valid<T>(&self, checked: gltf::json::validation::Checked<T>, what: &str) -> Checked<T> {
        match checked {
            gltf::json::validation::Checked::Valid(value) => Ok(value),
            gltf::json::validation::Checked::Invalid => Err(self.fault(format_args!("its {what} is not a glTF one"))),
        }
    }
}
