//! Soft, stable shadows from shadowbake packs, recorded into a wgpu host's own frame.
//!
//! ```no_run
//! use shadowbake_runtime::{Camera, Frame, Mask, Options, Pack, Shadows, Sun, View, glam::DAffine3, wgpu};
//!
//! # fn host(device: &wgpu::Device, queue: &wgpu::Queue, encoder: &mut wgpu::CommandEncoder, camera: Camera,
//! # depth: &wgpu::TextureView, pass: &mut wgpu::RenderPass) -> Result<(), shadowbake_runtime::Error> {
//! let mut shadows = Shadows::new(device, queue, Options::default());
//! let pack = shadows.load(Pack::open("level.sdfv")?)?;
//! shadows.place(pack, None, DAffine3::IDENTITY)?;
//! let mut mask = Mask::default();
//! // Put `shadows.wgsl(1)` before the lighting shader, and `shadows.layout()` in its pipeline's group 1.
//!
//! // Each frame, after the depth pass:
//! shadows.update(&Frame { eye: camera.eye, suns: &[Sun::toward([0.4, 0.8, 0.3])], ..Frame::default() });
//! shadows.record(encoder, &View { camera, depth, normals: None }, &mut mask)?;
//! // In the lighting pass, whose shader multiplies the sun by `shadow_sun(position.xy, 0u)`:
//! pass.set_bind_group(1, shadows.bind_group(Some(&mask)), &[]);
//! # Ok(()) }
//! ```

#[doc(hidden)]
pub mod compat;
mod error;
mod frame;
mod gpu;
#[cfg(any(feature = "grid", not(target_family = "wasm")))]
mod grid;
mod host_field;
mod io;
mod layout;
mod passes;
mod ready;
mod scene;
mod settings;
mod shadows;
mod stream;
#[cfg(test)]
mod test_packs;
mod view;

pub use compat::wgpu;
pub use error::{Error, Event};
pub use frame::{Frame, Lamp, MAX_LAMPS, MAX_SUNS, Proxy, Spot, Sun};
pub use glam;
#[cfg(any(feature = "grid", not(target_family = "wasm")))]
pub use grid::DistanceGrid;
pub use host_field::HostField;
pub use io::ReadRequest;
#[cfg(feature = "flat")]
pub use passes::flat;
#[cfg(feature = "maps")]
pub use passes::maps;
pub use passes::mask::{Compilation, Mask};
pub use ready::ReadyPack;
pub use scene::{HostShape, InstanceId, PackId};
pub use settings::{Contact, DebugView, Options, Quality, Sky, Softness, Style};
pub use shadowbake_format::{Bounds, Key, Pack};
pub use shadows::{Counters, Shadows};
pub use view::{Camera, View, ViewSetup, Viewport};
