//! The one object that a host keeps.

use std::path::PathBuf;
use std::task::Poll;

use glam::DAffine3;
use shadowbake_format::{Key, Pack};

use crate::gpu::Gpu;
use crate::layout::GpuFrame;
use crate::rebake::Rebaker;
use crate::reload::{self, Reloader};
use crate::residency::Residency;
use crate::scene::Scene;
use crate::{Error, Event, Frame, HostShape, InstanceId, Mask, Options, PackId, ReadyPack, View, wgpu};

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

/// The state of streaming and of the scene, as of the last update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// GPU memory held for bricks and their tables: what the budget limits.
    pub allocated_bytes: u64,
    /// The part of that which is in use.
    pub resident_bytes: u64,
    /// Bricks and pages written in the last update.
    pub uploaded_bytes: u64,
    /// Chunks that are wanted and not yet resident. Streaming has settled when this is 0.
    pub pending_chunks: usize,
    /// Distinct volumes loaded.
    pub volumes: usize,
    /// Instances placed.
    pub instances: usize,
    /// Proxies that cast.
    pub proxies_kept: usize,
    /// Proxies past the cap, or with no size.
    pub proxies_dropped: usize,
}

/// Loaded packs, placed instances, the atlas and the passes.
pub struct Shadows {
    options: Options,
    scene: Scene,
    residency: Residency,
    pub(crate) gpu: Gpu,
    rebaker: Option<Rebaker>,
    reloader: Option<Reloader>,
    events: Vec<Event>,
    proxies_given: usize,
    #[cfg(feature = "maps")]
    maps: (Option<crate::maps::Maps>, crate::maps::Lights),
}

impl Shadows {
    /// Needs only WebGPU's default limits, and no features.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: Options) -> Self {
        let mut residency = Residency::new(options.threads);
        let gpu = Gpu::new(device, queue, options.vram_bytes, &mut residency);
        Self {
            options,
            scene: Scene::default(),
            residency,
            gpu,
            rebaker: None,
            reloader: None,
            events: Vec::new(),
            proxies_given: 0,
            #[cfg(feature = "maps")]
            maps: Default::default(),
        }
    }

    /// Carries on with a new device after the old one was lost. Packs, instances and masks stay valid; fetch the
    /// layout again, and set any host field again.
    pub fn recover(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.gpu = Gpu::new(device, queue, self.options.vram_bytes, &mut self.residency);
        self.scene.trees.set_host(None);
        #[cfg(feature = "maps")]
        self.maps.0.take();
    }

    /// Loads a pack. This reads its coarsest levels now; the rest streams in.
    pub fn load(&mut self, pack: Pack) -> Result<PackId, Error> {
        Ok(self.load_ready(ReadyPack::read(pack)?))
    }

    /// Loads a pack whose coarsest levels were read on another thread.
    pub fn load_ready(&mut self, pack: ReadyPack) -> PackId {
        self.scene.load(pack, &mut self.residency)
    }

    /// Loads a file, and loads it again whenever it changes. A damaged replacement is reported and ignored.
    pub fn load_watched(&mut self, path: impl Into<PathBuf>) -> Result<PackId, Error> {
        let path = path.into();
        let (stamp, id) = (reload::stamp(&path), self.load(Pack::open(&path)?)?);
        self.reloader.get_or_insert_with(|| Reloader::new(self.options.threads)).watch(id, path, stamp);
        Ok(id)
    }

    /// Swaps a pack's contents. Its instances stay, and volumes that did not change stay resident.
    pub fn replace(&mut self, id: PackId, pack: ReadyPack) -> Result<(), Error> {
        self.rebaker.iter_mut().for_each(|rebaker| rebaker.forget(id, &mut self.scene, &mut self.residency));
        self.scene.replace(id, pack, &mut self.residency)
    }

    /// Unloads a pack, and removes its instances.
    pub fn unload(&mut self, id: PackId) {
        self.rebaker.iter_mut().for_each(|rebaker| rebaker.forget(id, &mut self.scene, &mut self.residency));
        self.reloader.iter_mut().for_each(|reloader| reloader.forget(id));
        self.scene.unload(id, &mut self.residency);
    }

    /// Places an asset, by the bake that best fits the transform. A pack of one asset needs no name.
    pub fn place(&mut self, pack: PackId, asset: Option<&str>, transform: DAffine3) -> Result<InstanceId, Error> {
        self.scene.place(pack, asset, transform)
    }

    /// Makes a named part of an instance, such as a door, an instance of its own, with its pivot at the node's origin.
    pub fn detach(&mut self, instance: InstanceId, part: &str) -> Result<InstanceId, Error> {
        self.scene.detach(instance, part)
    }

    /// Where an instance is.
    pub fn transform(&self, instance: InstanceId) -> Option<DAffine3> {
        self.scene.instances.get(instance).map(|instance| instance.transform)
    }

    /// Moves, turns or resizes an instance.
    pub fn set_transform(&mut self, instance: InstanceId, transform: DAffine3) -> Result<(), Error> {
        self.scene.set_transform(instance, transform)
    }

    /// Hides or shows an instance. It casts while it is both visible and casting.
    pub fn set_visible(&mut self, instance: InstanceId, visible: bool) -> Result<(), Error> {
        self.scene.edit(instance).map(|instance| instance.visible = visible)
    }

    /// Switches an instance's casting.
    pub fn set_casts(&mut self, instance: InstanceId, casts: bool) -> Result<(), Error> {
        self.scene.edit(instance).map(|instance| instance.casts = casts)
    }

    /// Removes an instance.
    pub fn remove(&mut self, instance: InstanceId) {
        if self.scene.edit(instance).is_ok() {
            self.scene.instances.remove(instance);
        }
    }

    /// Sets the function that bakes a key. It is called off the render thread, once an instance with no exact bake
    /// has kept its shape for 20 frames, and its pack is then swapped in.
    pub fn set_rebake(&mut self, bake: impl FnMut(&Key) -> Option<Pack> + Send + 'static) {
        self.rebaker = Some(Rebaker::new(self.options.threads, bake));
    }

    /// Sets or clears the host's own field. New WGSL compiles the passes again.
    pub fn set_host_field(&mut self, field: Option<HostField>) {
        self.scene.trees.set_host(field.as_ref().map(|field| field.shape));
        self.gpu.set_host(field);
    }

    /// Changes [`Options::upload_bytes_per_frame`], as for a loading screen.
    pub fn set_upload_cap(&mut self, bytes_per_frame: u64) {
        self.options.upload_bytes_per_frame = bytes_per_frame;
    }

    /// Without [`Options::threads`], does up to `jobs` reads or bakes here. Returns how many it did.
    pub fn pump(&mut self, jobs: usize) -> usize {
        let mut done = self.residency.pump(jobs);
        done += self.reloader.as_mut().map_or(0, |reloader| reloader.pump(jobs - done));
        done + self.rebaker.as_mut().map_or(0, |rebaker| rebaker.pump(jobs - done))
    }

    /// Takes in one frame: streams, and uploads what changed through the queue. Call it once, before recording.
    pub fn update(&mut self, frame: &Frame) {
        while let Some((id, read)) = self.reloader.as_mut().and_then(|reloader| reloader.poll(self.scene.frame)) {
            let event = read
                .map(|pack| self.replace(id, pack))
                .map(|_| Event::Reloaded(self.scene.packs[id].pack.name().into()));
            self.events.push(event.unwrap_or_else(Event::Unreadable));
        }
        let Self { options, scene, residency, gpu, events, .. } = self;
        self.rebaker.iter_mut().for_each(|rebaker| rebaker.update(scene, residency, events));

        gpu.memory.atlas.uploaded = 0;
        let mut rebind = false;
        if residency.bases_changed
            && let Poll::Ready(replaced) = gpu.memory.fit(&gpu.device, residency, events)
        {
            residency.settle_bases(&mut gpu.memory.atlas, events);
            (rebind, scene.trees.outdated) = (replaced, true);
        }
        scene.update(frame, options.max_proxies, options.units_per_metre.into(), residency);
        residency.stream(options.upload_bytes_per_frame, &mut gpu.memory.atlas, events);
        gpu.upload(
            GpuFrame::new(frame, scene.trees.anchor, options.units_per_metre),
            &mut scene.trees,
            residency,
            rebind,
        );
        self.proxies_given = frame.proxies.len();
        #[cfg(feature = "maps")]
        {
            self.maps.1 = crate::maps::Lights::of(frame, self.scene.trees.anchor, self.options.units_per_metre);
        }
    }

    /// Records this frame's shadow maps. Call it once, between [`Shadows::update`] and [`Shadows::record`], and submit
    /// the encoder. In a frame without it, no map is sampled.
    #[cfg(feature = "maps")]
    pub fn draw_maps(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        frame: crate::maps::MapFrame,
    ) -> crate::maps::MapCounters {
        let (maps, lights) = &mut self.maps;
        maps.get_or_insert_with(|| crate::maps::Maps::new(&self.gpu.device)).draw(&mut self.gpu, encoder, lights, frame)
    }

    /// Records the passes that turn a view's depth buffer into its mask.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, view: &View, mask: &mut Mask) -> Result<(), Error> {
        mask.record(&mut self.gpu, encoder, view, view.uniform(self.scene.trees.anchor)?, self.options.timing);
        Ok(())
    }

    /// The WGSL library, with its bindings in `group`. Put it in front of a shader's own source.
    pub fn wgsl(&self, group: u32) -> String {
        shadowbake_shaders::library(group, self.gpu.host.as_ref().map(|host| host.wgsl.as_str()))
    }

    /// The layout of the library's bind group, for fragment and compute shaders.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.gpu.library_layout
    }

    /// The library's bind group for this frame, with a mask that was recorded in it. With none, only the marching
    /// functions find shadows.
    pub fn bind_group<'a>(&'a self, mask: Option<&'a Mask>) -> &'a wgpu::BindGroup {
        mask.and_then(|mask| mask.library_group(&self.gpu)).unwrap_or(&self.gpu.maskless_group)
    }

    /// Takes what has happened since the last call, to log or show.
    pub fn events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.events.drain(..)
    }

    /// The state of streaming and of the scene.
    pub fn counters(&self) -> Counters {
        let (atlas, tops, kept) =
            (&self.gpu.memory.atlas, 4 * self.residency.tops.len() as u64, self.scene.trees.proxies_kept);
        Counters {
            allocated_bytes: atlas.capacity.bytes() + tops,
            resident_bytes: self.residency.resident().bytes() + tops,
            uploaded_bytes: atlas.uploaded,
            pending_chunks: self.residency.pending(),
            volumes: self.residency.volumes.len(),
            instances: self.scene.instances.len(),
            proxies_kept: kept,
            proxies_dropped: self.proxies_given - kept,
        }
    }
}
