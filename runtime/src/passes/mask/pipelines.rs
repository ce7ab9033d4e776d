//! The pipelines of the mask's passes. Each is compiled when it is first used, or earlier if the host asks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use shadowbake_shaders::{Pass, Variant};
use wgpu::{BindingType, ShaderStages, TextureFormat, TextureViewDimension as Shape};

use super::layers::{self, Drawing};
use super::library::{MASK_FORMAT, TILES, TILES_FORMAT};
use crate::compat::wgpu;
use crate::gpu::{Gpu, bind};
use crate::host_field::HostField;

pub const PROBES_FORMAT: TextureFormat = TextureFormat::R32Uint;
/// Of the records of corners and of cells.
pub const PLANS_FORMAT: TextureFormat = TextureFormat::Rg32Uint;
pub const SKY_SITES_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::R32Float;
pub const DOUBTS_FORMAT: TextureFormat = TextureFormat::R32Uint;
const RECORDS: BindingType = bind::texture(wgpu::TextureSampleType::Uint, Shape::D2Array);

/// All that it takes to compile one pass, on any thread.
pub struct PassPipeline {
    pub view_layout: wgpu::BindGroupLayout,
    pub pass: Pass,
    pub variant: Variant,
    device: wgpu::Device,
    layout: wgpu::PipelineLayout,
    host_wgsl: Option<String>,
    compiled: OnceLock<wgpu::ComputePipeline>,
}

impl PassPipeline {
    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    pub fn compiled(&self) -> &wgpu::ComputePipeline {
        self.compiled.get_or_init(|| {
            let source = shadowbake_shaders::pass(self.pass, self.variant, self.host_wgsl.as_deref());
            let make_module = if self.host_wgsl.is_some() { bind::module } else { bind::module_with_finite_loops };
            let module = make_module(&self.device, "shadowbake pass", source);
            bind::compute_pipeline(&self.device, &module, "main", &self.layout)
        })
    }
}

/// Compiles those that still need it, each on a thread of its own. A driver takes up to a second for each.
#[cfg(not(target_family = "wasm"))]
pub fn compile_together(pipelines: impl Iterator<Item = Arc<PassPipeline>>) {
    // An error in a host's WGSL must reach its error scopes, which belong to the calling thread.
    let is_wanted = |pipeline: &Arc<PassPipeline>| !pipeline.is_compiled() && pipeline.host_wgsl.is_none();
    let wanted: Vec<_> = pipelines.filter(is_wanted).collect();
    std::thread::scope(|scope| {
        for pipeline in &wanted {
            // One that gets no thread is compiled when it is used.
            _ = std::thread::Builder::new()
                .name("shadowbake compiler".into())
                .spawn_scoped(scope, || pipeline.compiled());
        }
    });
}

/// A browser compiles in the background already.
#[cfg(target_family = "wasm")]
pub fn compile_together(_: impl Iterator<Item = Arc<PassPipeline>>) {}

/// The same for a pass that draws from a mask into a texture of one format.
pub struct LayerPipeline {
    device: wgpu::Device,
    library_layout: wgpu::BindGroupLayout,
    drawing: Drawing,
    format: TextureFormat,
    compiled: OnceLock<wgpu::RenderPipeline>,
}

impl LayerPipeline {
    pub fn compiled(&self) -> &wgpu::RenderPipeline {
        self.compiled.get_or_init(|| layers::pipeline(&self.device, &self.library_layout, self.drawing, self.format))
    }
}

/// Pipelines that are yet to be compiled, from [`Shadows::compilation`](crate::Shadows::compilation).
///
/// It borrows nothing, so it can run on a loading thread. A frame that needs one of its pipelines meanwhile waits for
/// that one, or compiles it.
#[must_use = "nothing is compiled until it is run"]
#[derive(Default)]
pub struct Compilation {
    pub(super) passes: Vec<Arc<PassPipeline>>,
    pub(super) layers: Option<Arc<LayerPipeline>>,
    pub(super) threads: bool,
}

impl Compilation {
    /// Compiles them all.
    pub fn run(self) {
        if self.threads {
            compile_together(self.passes.iter().cloned());
        }
        for pass in self.passes {
            pass.compiled();
        }
        if let Some(layers) = self.layers {
            layers.compiled();
        }
    }
}

#[derive(Default)]
struct PassPipelines(Mutex<HashMap<(Pass, Variant), Arc<PassPipeline>>>);

#[derive(Default)]
pub struct Pipelines {
    host_field: Option<HostField>,
    /// Siblings share these.
    without_host_field: Arc<PassPipelines>,
    with_host_field: PassPipelines,
    layers: HashMap<(Drawing, TextureFormat), Arc<LayerPipeline>>,
}

#[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync, reason = "they are Send and Sync elsewhere"))]
impl Pipelines {
    pub fn sibling(&self) -> Self {
        Self { without_host_field: self.without_host_field.clone(), ..Self::default() }
    }

    pub fn host_field(&self) -> Option<&HostField> {
        self.host_field.as_ref()
    }

    pub fn set_host_field(&mut self, field: Option<HostField>) {
        let is_same_code = match (&field, &self.host_field) {
            (Some(new), Some(old)) => new.wgsl == old.wgsl && new.layout() == old.layout(),
            (new, old) => new.is_none() && old.is_none(),
        };
        if !is_same_code {
            self.with_host_field = PassPipelines::default();
        }
        self.host_field = field;
    }

    /// `map_layout` is needed by the variants that sample shadow maps.
    pub fn pass(
        &self,
        gpu: &Gpu,
        pass: Pass,
        variant: Variant,
        map_layout: Option<&wgpu::BindGroupLayout>,
    ) -> Arc<PassPipeline> {
        let host_field = self.host_field.as_ref();
        let passes = if host_field.is_some() { &self.with_host_field } else { &self.without_host_field };
        let mut passes = passes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reusing = Variant { reuses: true, ..variant };
        let variant = if passes.contains_key(&(pass, reusing)) { reusing } else { variant };
        let pipeline = passes.entry((pass, variant)).or_insert_with(|| {
            let view_layout = view_layout(&gpu.device, pass, variant);
            let groups = [
                Some(&gpu.scene_layout),
                Some(&view_layout),
                host_field.and_then(HostField::layout),
                map_layout.filter(|_| variant.maps),
            ];
            Arc::new(PassPipeline {
                device: gpu.device.clone(),
                layout: bind::pipeline_layout(&gpu.device, groups),
                view_layout,
                pass,
                variant,
                host_wgsl: host_field.map(|field| field.wgsl.clone()),
                compiled: OnceLock::new(),
            })
        });
        pipeline.clone()
    }

    pub fn layers(
        &mut self,
        gpu: &Gpu,
        library: &wgpu::BindGroupLayout,
        drawing: Drawing,
        format: TextureFormat,
    ) -> &Arc<LayerPipeline> {
        self.layers.entry((drawing, format)).or_insert_with(|| {
            let device = gpu.device.clone();
            let library_layout = library.clone();
            Arc::new(LayerPipeline { device, library_layout, drawing, format, compiled: OnceLock::new() })
        })
    }
}

fn view_layout(device: &wgpu::Device, pass: Pass, variant: Variant) -> wgpu::BindGroupLayout {
    let input =
        |multisampled| BindingType::Texture { sample_type: bind::UNFILTERED, view_dimension: Shape::D2, multisampled };
    let output = match pass {
        Pass::LampTiles => bind::written(TILES_FORMAT, Shape::D2),
        Pass::Probe | Pass::FilterCorners => bind::written(PROBES_FORMAT, Shape::D2Array),
        Pass::PlanCorners | Pass::PlanPixels => bind::written(PLANS_FORMAT, Shape::D2Array),
        Pass::TraceSky | Pass::FilterSky(_) | Pass::SmoothSky(_) => bind::written(SKY_SITES_FORMAT, Shape::D2),
        Pass::Reproject
        | Pass::Trace
        | Pass::WriteMask
        | Pass::LeftOvers
        | Pass::Join
        | Pass::WriteSky
        | Pass::DebugView => bind::written(MASK_FORMAT, Shape::D2Array),
    };
    let mut types = vec![
        bind::UNIFORM,
        input(variant.multisampled),
        input(variant.normals == Some(true)),
        output,
        TILES,
        RECORDS,
        RECORDS,
        RECORDS,
        bind::WRITTEN_STORAGE,
        BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering),
        bind::texture(wgpu::TextureSampleType::Uint, Shape::D2),
        bind::texture(bind::UNFILTERED, Shape::D2Array),
        input(false),
        bind::UNIFORM,
    ];
    if pass == Pass::Reproject {
        types.push(bind::written(DEPTH_FORMAT, Shape::D2));
        types.push(bind::written(DOUBTS_FORMAT, Shape::D2Array));
        types.push(bind::written(TILES_FORMAT, Shape::D2));
    }
    bind::layout(device, "shadowbake view", ShaderStages::COMPUTE, &types)
}
