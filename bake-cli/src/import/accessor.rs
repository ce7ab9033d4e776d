//! The one reader of accessors: any component type, interleaved, quantized or sparse.

use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;

use super::document::Document;
use super::json::Json;
use crate::error::Checked;

/// How elements lie in some bytes.
#[derive(Clone, Copy)]
pub struct Layout {
    pub component: ComponentType,
    pub width: usize,
    pub normalized: bool,
    pub stride: Option<usize>,
}

/// What components are read as: `f32` for attributes, `u32` for indices.
pub trait Number: Copy + Default {
    const READS_FLOATS: bool;
    fn from_f64(value: f64) -> Self;
}

impl Number for f32 {
    const READS_FLOATS: bool = true;
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Number for u32 {
    const READS_FLOATS: bool = false;
    fn from_f64(value: f64) -> Self {
        // A negative index must stay out of range.
        value as i64 as u32
    }
}

impl Layout {
    /// Reads the first `N` components of `count` elements.
    pub fn read<T: Number, const N: usize>(self, owner: &Json, bytes: &[u8], count: usize) -> Checked<Vec<[T; N]>> {
        let size = self.component.size() * self.width;
        let stride = self.stride.unwrap_or(size);
        if self.width < N || (self.component == ComponentType::F32 && !T::READS_FLOATS) {
            return Err(owner.fault("has the wrong type for its use"));
        }
        let needed = count.saturating_sub(1).saturating_mul(stride).saturating_add(size);
        if stride < size || (count > 0 && needed > bytes.len()) {
            return Err(owner.fault(format_args!("{count} elements do not fit the {} bytes of its view", bytes.len())));
        }
        let elements = bytes.chunks(stride).take(count);
        Ok(match self.component {
            ComponentType::I8 => self.convert(elements, i8::from_le_bytes, Some(i8::MAX)),
            ComponentType::U8 => self.convert(elements, u8::from_le_bytes, Some(u8::MAX)),
            ComponentType::I16 => self.convert(elements, i16::from_le_bytes, Some(i16::MAX)),
            ComponentType::U16 => self.convert(elements, u16::from_le_bytes, Some(u16::MAX)),
            ComponentType::U32 => self.convert(elements, u32::from_le_bytes, Some(u32::MAX)),
            ComponentType::F32 => self.convert(elements, f32::from_le_bytes, None),
        })
    }

    /// `one` is the stored value that stands for 1 if the accessor is normalized.
    fn convert<'a, Stored: Into<f64>, T: Number, const SIZE: usize, const N: usize>(
        self,
        elements: impl Iterator<Item = &'a [u8]>,
        decode: impl Fn([u8; SIZE]) -> Stored,
        one: Option<Stored>,
    ) -> Vec<[T; N]> {
        let one: Option<f64> = one.filter(|_| self.normalized && T::READS_FLOATS).map(Into::into);
        let number = |bytes: [u8; SIZE]| {
            let value: f64 = decode(bytes).into();
            // A signed type has one more negative value than positive ones, and that stands for -1 too.
            T::from_f64(one.map_or(value, |one| (value / one).max(-1.0)))
        };
        let element = |bytes: &[u8]| {
            let (components, _) = bytes.as_chunks();
            std::array::from_fn(|at| number(components[at]))
        };
        elements.map(element).collect()
    }
}

/// Reads the first `N` components of each element of an accessor.
pub fn read<T: Number, const N: usize>(document: &Document, json: &Json) -> Checked<Vec<[T; N]>> {
    let accessor: Accessor = json.parse()?;
    let layout = Layout {
        component: json.valid(accessor.component_type, "componentType")?.0,
        width: json.valid(accessor.type_, "type")?.multiplicity(),
        normalized: accessor.normalized,
        stride: None,
    };
    let count = document.reserve(json, accessor.count.0, size_of::<[T; N]>())?;
    let mut elements = match accessor.buffer_view {
        Some(_) => read_view(document, json, layout, count)?,
        None => vec![[T::default(); N]; count],
    };
    if let Some(sparse) = accessor.sparse {
        let indices = json.get("sparse").get("indices");
        let component = indices.valid(sparse.indices.component_type, "componentType")?.0;
        let count = document.reserve(json, sparse.count.0, size_of::<[T; N]>())?;
        let places = read_view::<u32, 1>(document, &indices, Layout { component, width: 1, ..layout }, count)?;
        let values = read_view(document, &json.get("sparse").get("values"), layout, count)?;
        for ([place], value) in places.into_iter().zip(values) {
            let Some(element) = elements.get_mut(place as usize) else {
                return Err(indices.fault(format_args!("{place} is out of range")));
            };
            *element = value;
        }
    }
    Ok(elements)
}

fn read_view<T: Number, const N: usize>(
    document: &Document,
    owner: &Json,
    layout: Layout,
    count: usize,
) -> Checked<Vec<[T; N]>> {
    let (bytes, stride) = document.view(&owner.get("bufferView"))?;
    let start = owner.optional("byteOffset")?.unwrap_or(0);
    Layout { stride, ..layout }.read(owner, bytes.get(start..).unwrap_or_default(), count)
}
