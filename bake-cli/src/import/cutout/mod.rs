//! Cut-outs: surfaces that cast only where their alpha passes a test.
//!
//! The importer leaves their triangles whole. Their solid parts are traced into smaller triangles only when the
//! resolution is known, and a bake traces only the region that it is working on.

mod alpha_test;
mod stencil;
mod trace;

pub use self::alpha_test::{Corner, Coverage, Cutout, CutoutSurface, EVERYWHERE, Paint, Region, StencilTexture};
pub use self::stencil::{Stencils, Threshold};
