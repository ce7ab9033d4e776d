//! What a file's animations do to each node: move it, or only hold it in one pose.
//!
//! Exporters often key every node of a scene, so a channel does not mean that its node moves. A property moves only
//! if its keys differ, within one animation or between two.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use glam::DVec4;
use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;

use super::accessor;
use super::document::Document;
use super::json::Json;
use crate::error::Checked;

/// Keys that differ by less than this are the same. It covers a rotation or a weight that was rounded to shorts.
const TOLERANCE: f64 = 1e-4;
/// A large coordinate may differ by this share of itself too, which is a few roundings of a float.
const RELATIVE_TOLERANCE: f64 = 1e-6;
/// A vertex cache has a target for each frame, so this is far more than a face needs.
const MAX_MORPH_TARGETS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Node(usize),
    Mesh(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Visibility,
    /// The weight of one morph target.
    Weight(usize),
}

/// What the keys of a channel are for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    One(Property),
    AllWeights,
}

/// What keys do to one property.
#[derive(Clone, Copy)]
enum Track {
    /// They all have this value, to within the tolerance. It is padded with zeros.
    Held {
        value: DVec4,
        tolerance: f64,
    },
    Moving,
}

impl Track {
    fn holds(self, property: Property, other: DVec4) -> bool {
        let Self::Held { value, tolerance } = self else { return false };
        let tolerance = tolerance + RELATIVE_TOLERANCE * value.length();
        // A quaternion and its negative are the same rotation.
        value.abs_diff_eq(other, tolerance) || (property == Property::Rotation && value.abs_diff_eq(-other, tolerance))
    }

    /// The track of two channels for the same property.
    fn join(self, other: Self, property: Property) -> Self {
        match (self, other) {
            (Self::Held { value, .. }, _) if other.holds(property, value) => self,
            (_, Self::Held { value, .. }) if self.holds(property, value) => other,
            _ => Self::Moving,
        }
    }
}

/// The tracks of one node or mesh.
#[derive(Default)]
pub struct Tracks(BTreeMap<Property, Track>);

impl Tracks {
    fn is_moving(&self, property: Property) -> bool {
        matches!(self.0.get(&property), Some(Track::Moving))
    }

    fn join(&mut self, other: &Self) {
        for (&property, &track) in &other.0 {
            let joined = self.0.get(&property).map_or(track, |earlier| earlier.join(track, property));
            self.0.insert(property, joined);
        }
    }

    /// Whether the transform changes.
    pub fn moves(&self) -> bool {
        [Property::Translation, Property::Rotation, Property::Scale].into_iter().any(|part| self.is_moving(part))
    }

    /// Whether the node is shown at some times and hidden at others.
    pub fn blinks(&self) -> bool {
        self.is_moving(Property::Visibility)
    }

    /// Whether the weight of any of the first `targets` morph targets changes.
    pub fn morphs(&self, targets: usize) -> bool {
        let mut weights = self.0.range(Property::Weight(0)..Property::Weight(targets));
        weights.any(|(_, track)| matches!(track, Track::Moving))
    }

    /// The value that keys hold a property at, unless that is just `rest`, which the file states more exactly.
    pub fn held(&self, property: Property, rest: DVec4) -> Option<DVec4> {
        match self.0.get(&property)? {
            track @ Track::Held { value, .. } if !track.holds(property, rest) => Some(*value),
            _ => None,
        }
    }
}

/// All of a file's animations together. The default has none.
#[derive(Default)]
pub struct Animations {
    tracks: HashMap<Owner, Tracks>,
    no_tracks: Tracks,
}

impl Animations {
    pub fn read(document: &Document) -> Checked<Self> {
        let mut animations = Self::default();
        // Optimisers make many channels share one list of keys, which is read once.
        let mut known_keys = HashMap::new();
        for animation in document.root.get("animations").items() {
            for channel in animation.get("channels").items() {
                let Some((owner, path)) = target_of(&channel) else { continue };
                let sampler = Sampler::of(&animation, &channel, path)?;
                let tracks = match known_keys.entry(sampler) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => unknown.insert(Keys::read(document, sampler)?.tracks()),
                };
                animations.tracks.entry(owner).or_default().join(tracks);
            }
        }
        Ok(animations)
    }

    pub fn of_node(&self, node: &Json) -> &Tracks {
        self.tracks.get(&Owner::Node(node.position())).unwrap_or(&self.no_tracks)
    }

    pub fn of_mesh(&self, mesh: &Json) -> &Tracks {
        self.tracks.get(&Owner::Mesh(mesh.position())).unwrap_or(&self.no_tracks)
    }
}

/// What a channel animates, if that can change what casts.
fn target_of(channel: &Json) -> Option<(Owner, Path)> {
    let target = &channel.value["target"];
    let (owner, path) = match target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() {
        Some(pointer) => split_pointer(pointer)?,
        None => (Owner::Node(target["node"].as_u64()? as usize), target["path"].as_str()?),
    };
    let property = match path {
        "weights" => return Some((owner, Path::AllWeights)),
        "translation" => Property::Translation,
        "rotation" => Property::Rotation,
        "scale" => Property::Scale,
        "extensions/KHR_node_visibility/visible" => Property::Visibility,
        _ => Property::Weight(path.strip_prefix("weights/")?.parse().ok()?),
    };
    Some((owner, Path::One(property)))
}

/// Splits a pointer such as `/nodes/3/weights/1` into its owner and the rest.
fn split_pointer(pointer: &str) -> Option<(Owner, &str)> {
    let (list, rest) = pointer.strip_prefix('/')?.split_once('/')?;
    let (index, path) = rest.split_once('/')?;
    let index = index.parse().ok()?;
    match list {
        "nodes" => Some((Owner::Node(index), path)),
        "meshes" => Some((Owner::Mesh(index), path)),
        _ => None,
    }
}

/// Where a channel's keys are, and how they are laid out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sampler {
    /// The index of an accessor.
    output: usize,
    key_count: usize,
    is_spline: bool,
    path: Path,
}

impl Sampler {
    fn of(animation: &Json, channel: &Json, path: Path) -> Checked<Self> {
        let json = animation.get("samplers").at(channel.get("sampler").parse()?);
        Ok(Self {
            output: json.get("output").index_in("accessors")?,
            key_count: json.get("input").follow("accessors")?.get("count").parse()?,
            is_spline: json.value["interpolation"] == "CUBICSPLINE",
            path,
        })
    }
}

/// A sampler's output, as a table with a column for each property that it sets.
struct Keys {
    sampler: Sampler,
    /// Row by row. A spline has three rows for each key: its in-tangent, its value and its out-tangent.
    cells: Vec<[f32; 4]>,
    columns: usize,
    tolerance: f64,
}

impl Keys {
    fn read(document: &Document, sampler: Sampler) -> Checked<Self> {
        let output = document.root.get("accessors").at(sampler.output);
        let cells = match sampler.path {
            Path::One(Property::Rotation) => read_padded::<4>(document, &output)?,
            Path::One(Property::Translation | Property::Scale) => read_padded::<3>(document, &output)?,
            _ => read_padded::<1>(document, &output)?,
        };
        let rows_per_key = if sampler.is_spline { 3 } else { 1 };
        let columns = match sampler.path {
            Path::One(_) => 1,
            Path::AllWeights => cells.len() / sampler.key_count.max(1) / rows_per_key,
        };
        if columns > MAX_MORPH_TARGETS {
            return Err(output.fault(format_args!("has keys for over {MAX_MORPH_TARGETS} morph targets")));
        }
        // Noise can tip a key into the next step of a byte, which is far more than the usual tolerance.
        let accessor: Accessor = output.parse()?;
        let tolerance = match output.valid(accessor.component_type, "componentType")?.0 {
            ComponentType::I8 if accessor.normalized => TOLERANCE + 1.0 / 127.0,
            ComponentType::U8 if accessor.normalized => TOLERANCE + 1.0 / 255.0,
            _ => TOLERANCE,
        };
        Ok(Self { sampler, cells, columns, tolerance })
    }

    fn tracks(&self) -> Tracks {
        let mut tracks = BTreeMap::new();
        for column in 0..self.columns {
            let property = match self.sampler.path {
                Path::One(property) => property,
                Path::AllWeights => Property::Weight(column),
            };
            if let Some(track) = self.track(column, property) {
                tracks.insert(property, track);
            }
        }
        Tracks(tracks)
    }

    /// `None` if there are no keys.
    fn track(&self, column: usize, property: Property) -> Option<Track> {
        let cells = self.cells.iter().skip(column).step_by(self.columns);
        let mut values: Vec<_> = cells.map(|cell| DVec4::from(cell.map(f64::from))).collect();
        if self.sampler.is_spline {
            let keys = values.as_chunks::<3>().0;
            // The tangents before the first key and after the last are not used.
            let mut tangents = keys.array_windows().flat_map(|[from, to]| [from[2], to[0]]);
            if !tangents.all(|tangent| tangent.abs_diff_eq(DVec4::ZERO, self.tolerance)) {
                return Some(Track::Moving);
            }
            values = keys.iter().map(|key| key[1]).collect();
        }
        if property == Property::Visibility {
            // Any number but zero is true.
            values = values.iter().map(|value| if value.x == 0.0 { DVec4::ZERO } else { DVec4::X }).collect();
        }
        let held = Track::Held { value: *values.first()?, tolerance: self.tolerance };
        Some(if values.iter().all(|&value| held.holds(property, value)) { held } else { Track::Moving })
    }
}

fn read_padded<const N: usize>(document: &Document, output: &Json) -> Checked<Vec<[f32; 4]>> {
    let pad = |value: &[f32; N]| std::array::from_fn(|at| value.get(at).copied().unwrap_or(0.0));
    Ok(accessor::read::<f32, N>(document, output)?.iter().map(pad).collect())
}
