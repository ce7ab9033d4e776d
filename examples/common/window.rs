//! The window and the keyboard, for the examples.

use std::collections::HashSet;
use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use shadowbake_headless::GpuContext;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{Window, WindowId};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The keys that are down.
#[derive(Default)]
pub struct Held(HashSet<KeyCode>);

impl Held {
    /// 1, -1 or 0, by which of two keys is down.
    pub fn axis(&self, more: KeyCode, less: KeyCode) -> f64 {
        f64::from(self.0.contains(&more)) - f64::from(self.0.contains(&less))
    }
}

pub trait Game {
    fn press(&mut self, key: KeyCode);
    /// Moves on by `seconds`, and draws.
    fn frame(&mut self, gpu: &GpuContext, target: &wgpu::TextureView, held: &Held, seconds: f64) -> Outcome;
}

struct Running<G> {
    game: G,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    last_frame: Instant,
}

struct App<G, F> {
    title: &'static str,
    gpu: GpuContext,
    start: F,
    running: Option<Running<G>>,
    held: Held,
    outcome: Outcome,
}

/// Opens a window, starts a game for its format, and runs until it is closed.
pub fn run<G: Game>(title: &'static str, start: impl FnMut(&GpuContext, wgpu::TextureFormat) -> Outcome<G>) -> Outcome {
    let mut app = App { title, gpu: GpuContext::new()?, start, running: None, held: Held::default(), outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut app)?;
    app.outcome
}

impl<G: Game, F: FnMut(&GpuContext, wgpu::TextureFormat) -> Outcome<G>> App<G, F> {
    fn open(&mut self, events: &ActiveEventLoop) -> Outcome {
        let window = Arc::new(events.create_window(Window::default_attributes().with_title(self.title))?);
        let surface = self.gpu.instance.create_surface(window.clone())?;
        let mut config =
            surface.get_default_config(&self.gpu.hardware, 1, 1).ok_or("the adapter cannot draw to this window")?;
        let formats = surface.get_capabilities(&self.gpu.hardware).formats;
        if let Some(srgb) = formats.into_iter().find(|format| format.has_srgb_suffix()) {
            config.format = srgb;
        }
        window.request_redraw();
        let game = (self.start)(&self.gpu, config.format)?;
        self.running = Some(Running { game, window, surface, config, last_frame: Instant::now() });
        Ok(())
    }

    fn redraw(&mut self) -> Outcome {
        let Some(Running { game, window, surface, config, last_frame }) = &mut self.running else { return Ok(()) };
        window.request_redraw();
        let width = window.inner_size().width.max(2);
        let height = window.inner_size().height.max(2);
        if config.width != width || config.height != height {
            config.width = width;
            config.height = height;
            surface.configure(&self.gpu.device, config);
        }
        match surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(target) | wgpu::CurrentSurfaceTexture::Suboptimal(target) => {
                let seconds = std::mem::replace(last_frame, Instant::now()).elapsed().as_secs_f64().min(0.25);
                game.frame(&self.gpu, &target.texture.create_view(&Default::default()), &self.held, seconds)?;
                self.gpu.queue.present(target);
            }
            // This makes the next frame configure the surface again.
            _ => config.width = 0,
        }
        Ok(())
    }

    fn key(&mut self, events: &ActiveEventLoop, key: KeyCode, is_pressed: bool) {
        if !is_pressed {
            self.held.0.remove(&key);
            return;
        }
        let is_repeat = !self.held.0.insert(key);
        if key == KeyCode::Escape {
            events.exit();
        } else if !is_repeat && let Some(running) = &mut self.running {
            running.game.press(key);
        }
    }
}

impl<G: Game, F: FnMut(&GpuContext, wgpu::TextureFormat) -> Outcome<G>> winit::application::ApplicationHandler
    for App<G, F>
{
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.outcome = self.open(events).inspect_err(|_| events.exit());
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested if !events.exiting() => {
                self.outcome = self.redraw().inspect_err(|_| events.exit())
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. }, ..
            } => self.key(events, key, state.is_pressed()),
            _ => {}
        }
    }
}
