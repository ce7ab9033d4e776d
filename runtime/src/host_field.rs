//! A distance function of the host's own, and the bind group that it is given.

use crate::compat::wgpu;
use crate::scene::HostShape;

/// The group that a host field's WGSL declares its bindings in, and that the passes bind it to.
pub const HOST_FIELD_GROUP: u32 = 2;

/// A distance function of the host's own, for terrain or blobs.
#[derive(Clone, Debug)]
pub struct HostField {
    /// WGSL that defines `fn shadow_host_distance(point: vec3<f32>) -> f32`, which must not overestimate.
    pub wgsl: String,
    /// What it binds as `@group(2)`, visible to compute shaders.
    pub bindings: Option<(wgpu::BindGroupLayout, wgpu::BindGroup)>,
    /// Where it casts.
    pub shape: HostShape,
}

impl HostField {
    pub(crate) fn layout(&self) -> Option<&wgpu::BindGroupLayout> {
        self.bindings.as_ref().map(|(layout, _)| layout)
    }

    pub(crate) fn bind_group(&self) -> Option<&wgpu::BindGroup> {
        self.bindings.as_ref().map(|(_, group)| group)
    }
}

/// A host field's WGSL with its bindings in another group. All of them are in one group, whichever way its number is
/// written.
pub fn with_bindings_in(wgsl: &str, group: u32) -> String {
    let mut pieces = wgsl.split('@');
    let mut moved = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match after_group_attribute(piece) {
            Some(rest) => moved += &format!("@group({group}){rest}"),
            None => moved += &format!("@{piece}"),
        }
    }
    moved
}

/// What follows `group(…)`, if the text starts with that.
fn after_group_attribute(text: &str) -> Option<&str> {
    let argument = text.trim_start().strip_prefix("group")?.trim_start().strip_prefix('(')?;
    let mut open_brackets = 1;
    for (index, letter) in argument.char_indices() {
        match letter {
            '(' => open_brackets += 1,
            ')' if open_brackets == 1 => return Some(&argument[index + 1..]),
            ')' => open_brackets -= 1,
            _ => {}
        }
    }
    None
}

#[test]
fn every_spelling_of_a_group_is_moved_and_nothing_else() {
    let wgsl = "@group(2) @binding(2) var a: T; @binding(0) @ group ( u32(TWO), ) var b: T; // me@groups (2)";
    let moved = "@group(1) @binding(2) var a: T; @binding(0) @group(1) var b: T; // me@groups (2)";
    assert_eq!(with_bindings_in(wgsl, 1), moved);
}
