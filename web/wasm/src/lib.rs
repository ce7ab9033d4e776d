//! The runtime, as `web/src` calls it. Settings cross as JSON, and textures as WebGPU's own objects.

mod frame;
mod pack;
mod reads;
mod view;

use shadowbake_runtime::glam::{DAffine3, DMat4};
use shadowbake_runtime::{InstanceId, Options, Shadows};
use wasm_bindgen::prelude::*;

use crate::frame::FrameJson;
use crate::pack::{FetchedPack, PackHandle};
use crate::reads::Read;
use crate::view::ViewMask;

/// A device, and the shadows on it.
#[wasm_bindgen]
pub struct Runtime {
    device: wgpu::Device,
    queue: wgpu::Queue,
    shadows: Shadows,
}

/// A placed asset or part.
#[wasm_bindgen]
pub struct InstanceHandle(InstanceId);

#[wasm_bindgen]
impl Runtime {
    /// wgpu cannot adopt a page's device, so this makes one: with WebGPU's default limits, and with every feature that
    /// the adapter has, since the page draws with it too.
    pub async fn create(options: String) -> Result<Runtime, JsError> {
        let options: Options = serde_json::from_str(&options)?;
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let wanted = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = instance.request_adapter(&wanted).await?;
        let descriptor = wgpu::DeviceDescriptor { required_features: adapter.features(), ..Default::default() };
        let (device, queue) = adapter.request_device(&descriptor).await?;
        let shadows = Shadows::new(&device, &queue, Options { threads: false, ..options });
        Ok(Self { device, queue, shadows })
    }

    /// The device.
    #[wasm_bindgen(unchecked_return_type = "GPUDevice")]
    pub fn device(&self) -> JsValue {
        self.device.as_webgpu().map_or_default(JsValue::from)
    }

    /// Loads a fetched pack.
    pub fn load(&mut self, pack: FetchedPack) -> PackHandle {
        PackHandle(self.shadows.load_ready(pack.0))
    }

    /// Unloads a pack, and removes its instances.
    pub fn unload(&mut self, pack: &PackHandle) {
        self.shadows.unload(pack.0);
    }

    /// Places an asset at a 4×4 matrix.
    pub fn place(&mut self, pack: &PackHandle, asset: Option<String>, at: &[f64]) -> Result<InstanceHandle, JsError> {
        Ok(InstanceHandle(self.shadows.place(pack.0, asset.as_deref(), transform(at)?)?))
    }

    /// Makes a named part an instance of its own.
    pub fn detach(&mut self, instance: &InstanceHandle, part: &str) -> Result<InstanceHandle, JsError> {
        Ok(InstanceHandle(self.shadows.detach(instance.0, part)?))
    }

    /// Where an instance is, as a 4×4 matrix.
    pub fn transform(&self, instance: &InstanceHandle) -> Result<Vec<f64>, JsError> {
        let transform = self.shadows.transform(instance.0).ok_or(shadowbake_runtime::Error::Gone)?;
        Ok(DMat4::from(transform).to_cols_array().into())
    }

    /// Moves an instance to a 4×4 matrix.
    pub fn set_transform(&mut self, instance: &InstanceHandle, to: &[f64]) -> Result<(), JsError> {
        Ok(self.shadows.set_transform(instance.0, transform(to)?)?)
    }

    /// Switches an instance's casting.
    pub fn set_casts(&mut self, instance: &InstanceHandle, casts: bool) -> Result<(), JsError> {
        Ok(self.shadows.set_casts(instance.0, casts)?)
    }

    /// Removes an instance.
    pub fn remove(&mut self, instance: &InstanceHandle) {
        self.shadows.remove(instance.0);
    }

    /// Takes in a frame, and gives the messages of what has happened since the last.
    pub fn update(&mut self, frame: &str) -> Result<Vec<String>, JsError> {
        serde_json::from_str::<FrameJson>(frame)?.update(&mut self.shadows);
        Ok(self.shadows.events().map(|event| event.to_string()).collect())
    }

    /// The reads for the most needed chunks, until they come to this many bytes.
    pub fn reads(&mut self, bytes: f64) -> Vec<Read> {
        reads::join(reads::take(self.shadows.read_requests(), bytes as u64))
    }

    /// Makes a view's mask, writes it to plain layers, and submits that work.
    pub fn record(
        &mut self,
        mask: &mut ViewMask,
        view: &str,
        depth: view::Texture,
        normals: Option<view::Texture>,
        layers: view::Texture,
    ) -> Result<(), JsError> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let textures = view::Textures { depth, normals, layers };
        mask.record(&mut self.shadows, &self.device, &mut encoder, &serde_json::from_str(view)?, textures)?;
        self.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// Draws the frame's debug view over a texture, and submits that work.
    pub fn draw_debug_view(&mut self, mask: &ViewMask, target: view::Texture) -> Result<(), JsError> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        mask.draw_debug_view(&mut self.shadows, &self.device, &mut encoder, target)?;
        self.queue.submit([encoder.finish()]);
        Ok(())
    }

    /// The runtime's counters, as JSON.
    pub fn counters(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(&self.shadows.counters())?)
    }
}

fn transform(columns: &[f64]) -> Result<DAffine3, JsError> {
    let columns = columns.try_into().map_err(|_| JsError::new("a transform is 16 numbers, column by column"))?;
    Ok(DAffine3::from_mat4(DMat4::from_cols_array(columns)))
}
