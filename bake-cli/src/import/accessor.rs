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
        macro_rules! convert {
            ($stored:ty, $full:expr) => {{
                let number = |bytes| match (f64::from(<$stored>::from_le_bytes(bytes)), self.normalized) {
                    (value, true) if T::READS_FLOATS && $full != 1.0 => T::from_f64((value / $full).max(-1.0)),
                    (value, _) => T::from_f64(value),
                };
                elements.map(|element| std::array::from_fn(|at| number(element.as_chunks().0[at]))).collect()
            }};
        }
        Ok(match self.component {
            ComponentType::I8 => convert!(i8, 127.0),
            ComponentType::U8 => convert!(u8, 255.0),
            ComponentType::I16 => convert!(i16, 32_767.0),
            ComponentType::U16 => convert!(u16, 65_535.0),
            ComponentType::U32 => convert!(u32, f64::from(u32::MAX)),
            ComponentType::F32 => convert!(f32, 1.0),
        })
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
        let (indices, values) = (json.get("sparse").get("indices"), json.get("sparse").get("values"));
        let component = indices.valid(sparse.indices.component_type, "componentType")?.0;
        let count = document.reserve(json, sparse.count.0, size_of::<[T; N]>())?;
        let places = read_view(document, &indices, Layout { component, width: 1, ..layout }, count)?;
        for ([place], value) in places.into_iter().zip(read_view(document, &values, layout, count)?) {
            let place: u32 = place;
            *elements
                .get_mut(place as usize)
                .ok_or_else(|| indices.fault(format_args!("{place} is out of range")))? = value;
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
