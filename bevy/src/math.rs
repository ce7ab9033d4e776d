//! Converts Bevy's vectors to the runtime's, which may be from another version of glam.

use bevy::prelude::*;
use shadowbake_runtime::glam;

pub fn vector(vector: Vec3) -> glam::Vec3 {
    vector.to_array().into()
}

pub fn position(position: Vec3) -> glam::DVec3 {
    vector(position).as_dvec3()
}

pub fn rotation(rotation: Quat) -> glam::Quat {
    glam::Quat::from_array(rotation.to_array())
}

pub fn matrix(matrix: Mat4) -> glam::Mat4 {
    glam::Mat4::from_cols_array(&matrix.to_cols_array())
}

pub fn transform(transform: &GlobalTransform) -> glam::DAffine3 {
    glam::DAffine3::from_cols_array(&transform.affine().to_cols_array().map(f64::from))
}
