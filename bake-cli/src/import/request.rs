//! What to read from a file.

use crate::settings::Cast;

/// What a model is read for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Baking,
    Drawing,
    /// Drawing, with base colours.
    Painting,
}

/// Which triangles of the default scene are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    /// Those that are visible, solid and still, and that no setting switches off.
    Casters,
    /// Those that a viewer would draw as solid.
    Visible,
    /// Every one, in its rest pose.
    All,
}

#[derive(Clone, Copy)]
pub struct Request {
    pub selection: Selection,
    /// Only drawing needs vertex normals, so a bake does not read them.
    pub normals: bool,
    pub colours: bool,
}

impl Request {
    pub fn new(purpose: Purpose, cast: Cast) -> Self {
        let selection = match (cast, purpose) {
            (Cast::All, _) => Selection::All,
            (Cast::Auto, Purpose::Baking) => Selection::Casters,
            (Cast::Auto, Purpose::Drawing | Purpose::Painting) => Selection::Visible,
        };
        Self { selection, normals: purpose != Purpose::Baking, colours: purpose == Purpose::Painting }
    }
}
