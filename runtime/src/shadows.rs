//! The one object that a host keeps. It owns the stages, and hands each one's changes to the next.

use std::path::PathBuf;

use glam::{DAffine3, DVec3};
use shadowbake_format::{Key, Pack};

use crate::compat::wgpu;
use crate::error::{Error, Event};
use crate::frame::Frame;
use crate::gpu::{Atlas, Gpu, MemoryAnswer, ShapeBuffers};
use crate::host_field::{self, HOST_FIELD_GROUP, HostField};
use crate::io::{ChunkReader, ReadRequest, Rebaked, Rebaker, WatchedFile, Watcher};
use crate::layout::GpuFrame;
#[cfg(feature = "maps")]
use crate::passes::maps::{MapCounters, MapFrame, Maps};
use crate::passes::mask::{self, Compilation, Mask, MaskPasses};
use crate::ready::ReadyPack;
use crate::scene::{CasterLimits, InstanceId, PackId, Scene, SceneChanges};
use crate::settings::{DebugView, ExtraLayers, Options, Sky};
use crate::stream::{Reader, Stream};
use crate::view::{View, ViewSetup, Viewport};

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
    extra_layers: ExtraLayers,
    scene: Scene,
    stream: Stream,
    chunk_reader: ChunkReader,
    rebaker: Option<Rebaker>,
    watcher: Option<Watcher>,
    gpu: Gpu,
    passes: Passes,
    events: Vec<Event>,
    proxies_given: usize,
}

struct Passes {
    mask: MaskPasses,
    #[cfg(feature = "maps")]
    maps: Maps,
}

impl Passes {
    #[cfg(feature = "maps")]
    fn new(gpu: &Gpu, options: Options) -> Self {
        let maps = Maps::new(&gpu.device, &gpu.queue);
        Self { mask: MaskPasses::new(gpu, Some(maps.layout().clone()), options), maps }
    }

    #[cfg(not(feature = "maps"))]
    fn new(gpu: &Gpu, options: Options) -> Self {
        Self { mask: MaskPasses::new(gpu, None, options) }
    }
}

impl Shadows {
    /// Needs only WebGPU's default limits, and no features.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, options: Options) -> Self {
        let stream = Stream::new(options.vram_bytes, Atlas::limits(device));
        let limits = CasterLimits {
            units_per_metre: options.units_per_metre.into(),
            max_proxies: options.max_proxies,
            max_shapes: ShapeBuffers::max_shapes(device),
        };
        let gpu = Gpu::new(device, queue, stream.atlas_side());
        Self {
            options,
            extra_layers: ExtraLayers::default(),
            scene: Scene::new(limits),
            stream,
            chunk_reader: ChunkReader::new(options.threads),
            rebaker: None,
            watcher: None,
            passes: Passes::new(&gpu, options),
            gpu,
            events: Vec::new(),
            proxies_given: 0,
        }
    }

    /// Another `Shadows` on the same device, with nothing loaded, as for a second world. The two compile each pass
    /// only once.
    pub fn sibling(&self, options: Options) -> Self {
        let mut sibling = Self::new(&self.gpu.device, &self.gpu.queue, options);
        sibling.passes.mask.share_pipelines_of(&self.passes.mask);
        sibling
    }

    /// Carries on with a new device after the old one was lost. Packs, instances and masks stay valid; fetch the
    /// layout again, and set any host field again.
    pub fn recover(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.scene.set_host_shape(None);
        self.scene.set_max_shapes(ShapeBuffers::max_shapes(device));
        self.stream.reset(self.options.vram_bytes, Atlas::limits(device));
        self.gpu = Gpu::new(device, queue, self.stream.atlas_side());
        self.passes = Passes::new(&self.gpu, self.options);
    }

    /// Loads a pack. This reads its coarsest levels now; the rest streams in.
    pub fn load(&mut self, pack: Pack) -> Result<PackId, Error> {
        Ok(self.load_ready(ReadyPack::read(pack)?))
    }

    /// Loads a pack whose coarsest levels were read on another thread, or fetched by the host.
    pub fn load_ready(&mut self, pack: ReadyPack) -> PackId {
        self.scene.load(pack)
    }

    /// Loads a file, and loads it again whenever it changes. A damaged replacement is reported and ignored.
    pub fn load_watched(&mut self, path: impl Into<PathBuf>) -> Result<PackId, Error> {
        let file = WatchedFile::new(path.into());
        let id = self.load(Pack::open(file.path())?)?;
        self.watcher.get_or_insert_with(|| Watcher::new(self.options.threads)).watch(id, file);
        Ok(id)
    }

    /// Swaps a pack's contents. Its instances stay, and volumes that did not change stay resident.
    pub fn replace(&mut self, id: PackId, pack: ReadyPack) -> Result<(), Error> {
        self.scene.replace(id, pack)
    }

    /// Unloads a pack, and removes its instances.
    pub fn unload(&mut self, id: PackId) {
        if let Some(watcher) = &mut self.watcher {
            watcher.forget(id);
        }
        self.scene.unload(id);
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
        self.scene.transform(instance)
    }

    /// Moves, turns or resizes an instance.
    pub fn set_transform(&mut self, instance: InstanceId, transform: DAffine3) -> Result<(), Error> {
        self.scene.set_transform(instance, transform)
    }

    /// Hides or shows an instance. It casts while it is both visible and casting.
    pub fn set_visible(&mut self, instance: InstanceId, visible: bool) -> Result<(), Error> {
        self.scene.set_visible(instance, visible)
    }

    /// Switches an instance's casting.
    pub fn set_casts(&mut self, instance: InstanceId, casts: bool) -> Result<(), Error> {
        self.scene.set_casts(instance, casts)
    }

    /// Removes an instance.
    pub fn remove(&mut self, instance: InstanceId) {
        self.scene.remove(instance);
    }

    /// Sets the function that bakes a key. It is called off the render thread, once an instance with no exact bake
    /// has kept its shape for 20 frames, and its pack is then swapped in. Setting another function drops the
    /// packs that the first one made.
    pub fn set_rebake(&mut self, bake: impl FnMut(&Key) -> Option<Pack> + Send + 'static) {
        self.scene.restart_rebakes();
        self.rebaker = Some(Rebaker::new(self.options.threads, bake));
    }

    /// Sets or clears the host's own field. New WGSL compiles the passes again.
    ///
    /// Shaders that were made from [`Shadows::wgsl`] earlier keep working. Their marching functions see the field
    /// that there was then, if any.
    pub fn set_host_field(&mut self, field: Option<HostField>) {
        self.scene.set_host_shape(field.as_ref().map(|field| field.shape));
        self.passes.mask.set_host_field(field);
    }

    /// Adds sky visibility to each mask from the next update on, or leaves it out.
    pub fn set_sky(&mut self, sky: Option<Sky>) {
        self.extra_layers.sky = sky;
    }

    /// Chooses what [`Shadows::draw_debug_view`] draws, from the next update on.
    pub fn set_debug_view(&mut self, view: Option<DebugView>) {
        self.extra_layers.debug_view = view;
    }

    /// Changes [`Options::upload_bytes_per_frame`], as for a loading screen.
    pub fn set_upload_cap(&mut self, bytes_per_frame: u64) {
        self.options.upload_bytes_per_frame = bytes_per_frame;
    }

    /// Streams detail in around these places too, until they are changed. Call it ahead of a cut or a teleport,
    /// or for particles that collide far from the eye. The detail is there once [`Counters::pending_chunks`] is 0. They
    /// share the budget with the views.
    pub fn prefetch(&mut self, places: &[DVec3]) {
        self.scene.set_prefetched(places);
    }

    /// The reads that streaming needs of packs from [`ReadyPack::fetch`], the most needed first. Call it after each
    /// update, and take as many as you want to have in flight; the rest are offered again.
    pub fn read_requests(&mut self) -> impl Iterator<Item = ReadRequest> + '_ {
        std::iter::from_fn(|| Some(self.chunk_reader.ask_host(self.stream.next_read(Reader::Host)?)))
    }

    /// Without [`Options::threads`], does up to `jobs` reads or bakes here. Returns how many it did.
    pub fn pump(&mut self, jobs: usize) -> usize {
        let mut done = self.chunk_reader.pump(jobs);
        if let Some(watcher) = &mut self.watcher {
            done += watcher.pump(jobs - done);
        }
        if let Some(rebaker) = &mut self.rebaker {
            done += rebaker.pump(jobs - done);
        }
        done
    }

    /// Takes in one frame: streams, and uploads what changed through the queue. Call it once, before recording.
    pub fn update(&mut self, frame: &Frame) {
        self.reload_changed_files();
        self.exchange_rebakes();

        let SceneChanges { volumes, bvhs, viewpoints, event } = self.scene.update(frame);
        self.events.extend(event);

        self.stream.begin_frame(volumes, viewpoints, self.options.upload_bytes_per_frame);
        self.negotiate_memory();
        self.exchange_chunks();
        self.events.extend(self.stream.take_events());

        let casters = self.scene.casters();
        let lights = GpuFrame::new(frame, self.extra_layers, casters.anchor, self.options.units_per_metre);
        self.gpu.update(lights, casters, &bvhs, &self.stream);
        self.proxies_given = frame.proxies.len();

        self.passes.mask.rebind(&self.gpu);
        #[cfg(feature = "maps")]
        self.passes.maps.set_lights(frame, casters.anchor, self.options.units_per_metre);
    }

    /// Records this frame's shadow maps. Call it once, between [`Shadows::update`] and [`Shadows::record`], and submit
    /// the encoder. In a frame without it, no map is sampled.
    #[cfg(feature = "maps")]
    pub fn draw_maps(&mut self, encoder: &mut wgpu::CommandEncoder, frame: MapFrame) -> MapCounters {
        let (counters, mapped_lights) = self.passes.maps.draw(encoder, self.gpu.frame(), frame);
        self.gpu.write_frame(mapped_lights);
        counters
    }

    /// Records the passes that turn a view's depth buffer into its mask. From the next update on, detail streams in
    /// around this view's camera too.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, view: &View, mask: &mut Mask) -> Result<(), Error> {
        self.record_viewport(encoder, view, Viewport::whole(view.depth.texture()), mask)
    }

    /// The same for a view that fills only a part of its depth buffer, as in a split screen. Shaders still give the
    /// library `@builtin(position).xy`.
    pub fn record_viewport(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        viewport: Viewport,
        mask: &mut Mask,
    ) -> Result<(), Error> {
        let projection = view.projection(viewport)?;
        let uniform = view.uniform(&projection, viewport, self.scene.casters().anchor);
        let maps = cfg_select! {
            feature = "maps" => self.passes.maps.bind_group(),
            _ => None,
        };
        let inputs = mask::ViewInputs { gpu: &self.gpu, view, viewport, projection, uniform, maps };
        self.passes.mask.record(encoder, &inputs, mask);
        self.scene.note_view(view.camera.eye);
        Ok(())
    }

    /// Writes a mask that was recorded in this frame to plain layers, for shaders that cannot include our WGSL.
    ///
    /// `layers` is a 2D array the size of the depth buffer, with `RENDER_ATTACHMENT`. Its layers are the frame's suns,
    /// its lamps and any sky, and any more are white. A texel has the styled term in RGB and the bare visibility in
    /// alpha, so `R8Unorm` is enough unless shadows are tinted. Only the mask's viewport is written.
    pub fn resolve_layers(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        mask: &mut Mask,
        layers: &wgpu::Texture,
    ) -> Result<(), Error> {
        self.passes.mask.resolve_layers(&self.gpu, encoder, mask, layers)
    }

    /// Draws the [debug view](Shadows::set_debug_view) over a recorded mask's viewport, or nothing if none is set.
    ///
    /// `target` is the size of the depth buffer, with `RENDER_ATTACHMENT` and one sample. Draw it after tone mapping,
    /// so that its colours are those of the legend.
    pub fn draw_debug_view(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        mask: &Mask,
        target: &wgpu::Texture,
    ) -> Result<(), Error> {
        self.passes.mask.draw_debug_view(&self.gpu, encoder, mask, target)
    }

    /// The pipelines that recording such a frame and view would compile. Run it while loading, on any thread, and the
    /// first frame will not wait for them. Set any host field and sky first.
    pub fn compilation(&mut self, frame: &Frame, setup: ViewSetup) -> Compilation {
        let lights = GpuFrame::new(frame, self.extra_layers, frame.eye, self.options.units_per_metre);
        self.passes.mask.compilation(&self.gpu, &lights, setup)
    }

    /// The WGSL library, with its bindings in `group`. Put it in front of a shader's own source.
    ///
    /// A host field's bindings, which only the marching functions use, are in group 2; or in 3, if `group` is 2.
    pub fn wgsl(&self, group: u32) -> String {
        self.wgsl_with_host_field_in(group, HOST_FIELD_GROUP + u32::from(group == HOST_FIELD_GROUP))
    }

    /// The same, with a host field's bindings in a group of your choice.
    pub fn wgsl_with_host_field_in(&self, group: u32, host_field_group: u32) -> String {
        let field = self.passes.mask.host_field();
        let wgsl = field.map(|field| host_field::with_bindings_in(&field.wgsl, host_field_group));
        shadowbake_shaders::library(group, wgsl.as_deref())
    }

    /// The layout of the library's bind group, for fragment and compute shaders.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        self.passes.mask.library_layout()
    }

    /// The entries of that layout, for engines that make their own. They depend on neither the device nor the options.
    pub fn layout_entries() -> Vec<wgpu::BindGroupLayoutEntry> {
        mask::layout_entries()
    }

    /// The library's bind group for this frame, with a mask that was recorded in it. With none, only the marching
    /// functions find shadows.
    pub fn bind_group<'a>(&'a self, mask: Option<&'a Mask>) -> &'a wgpu::BindGroup {
        self.passes.mask.library_group(&self.gpu, mask)
    }

    /// Takes what has happened since the last call, to log or show.
    pub fn events(&mut self) -> impl Iterator<Item = Event> + '_ {
        self.events.drain(..)
    }

    /// The state of streaming and of the scene.
    pub fn counters(&self) -> Counters {
        let proxies_kept = self.scene.casters().proxies.shapes.len();
        Counters {
            allocated_bytes: self.stream.allocated_bytes(),
            resident_bytes: self.stream.resident_bytes(),
            uploaded_bytes: self.stream.uploads().bytes(),
            pending_chunks: self.stream.pending(),
            volumes: self.scene.volume_count(),
            instances: self.scene.instance_count(),
            proxies_kept,
            proxies_dropped: self.proxies_given - proxies_kept,
        }
    }

    fn reload_changed_files(&mut self) {
        while let Some((id, read)) = self.watcher.as_mut().and_then(Watcher::next_change) {
            match read {
                Ok(pack) => {
                    let name = pack.pack().name().into();
                    if self.scene.replace(id, pack).is_ok() {
                        self.events.push(Event::Reloaded(name));
                    }
                }
                Err(error) => self.events.push(Event::Unreadable(error)),
            }
        }
    }

    fn exchange_rebakes(&mut self) {
        let Some(rebaker) = &mut self.rebaker else { return };
        while let Some(Rebaked { request, pack }) = rebaker.next_result() {
            let pack = pack.unwrap_or_else(|event| {
                self.events.push(event);
                None
            });
            self.scene.finish_rebake(request, pack);
        }
        while rebaker.has_room()
            && let Some(request) = self.scene.next_rebake()
        {
            rebaker.start(request);
        }
    }

    fn negotiate_memory(&mut self) {
        while let Some(capacity) = self.stream.wanted_capacity() {
            match self.gpu.field.allocate(capacity) {
                MemoryAnswer::Granted(atlas) => self.gpu.field.move_into(atlas, &self.stream.grant()),
                MemoryAnswer::Refused => self.stream.refuse(),
                MemoryAnswer::Pending => return,
            }
        }
    }

    fn exchange_chunks(&mut self) {
        while let Some(read) = self.stream.next_urgent_read() {
            self.stream.accept_urgent(ChunkReader::read_now(read));
        }
        self.stream.end_frame(|| self.chunk_reader.next_answer());
        while let Some(read) = self.stream.next_read(Reader::Runtime) {
            self.chunk_reader.read_later(read);
        }
    }
}
