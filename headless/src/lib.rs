//! A small headless host for the runtime. `shadowbake preview`, the tests and the benchmarks share it; it is not
//! part of the API.

#![allow(missing_docs)]

mod camera;
mod context;
mod error;
mod geometry;
mod objects;
mod paint;
mod picture;
mod timing;
mod walk;

pub use self::camera::{facing, look_at};
pub use self::context::GpuContext;
pub use self::error::Error;
pub use self::geometry::{Buffers, Geometry, Mesh, Meshes, Target, map_over};
pub use self::objects::{Raster, STORAGE, TEXTURE, UNIFORM, WRITTEN_STORAGE, cleared};
pub use self::paint::{Coat, Mip, Paint};
pub use self::picture::{Show, shrunk};
pub use self::timing::PassTimes;
pub use self::walk::Walk;
