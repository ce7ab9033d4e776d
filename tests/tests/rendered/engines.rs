//! What an engine needs that builds its own pipelines: viewports, plain layers, layout entries and free groups.

use glam::{DAffine3, DVec3};
use shadowbake_fixtures::shapes::*;
use shadowbake_headless::{self as headless, Buffers, Geometry, Target};
use shadowbake_runtime::{Bounds, Camera, Frame, HostField, HostShape, Lamp, Mask, Shadows, Style, Sun, Viewport};
use shadowbake_tests::*;
use wgpu::TextureFormat::{R8Unorm, Rgba8Unorm};

use crate::*;

const SCREEN: [u32; 2] = [300, 120];
const LEFT: Viewport = Viewport { x: 7, y: 18, width: SIZE[0], height: SIZE[1] };
const RIGHT: Viewport = Viewport { x: 161, y: 5, width: SIZE[0], height: SIZE[1] };

/// A shot's scene, drawn into a viewport of a larger target. The rest of the target has more of the same floor.
fn drawn_into(rig: &Rig, shot: &Shot, viewport: Viewport) -> Buffers {
    let screen = glam::UVec2::from(SCREEN).as_vec2();
    let size = glam::UVec2::new(viewport.width, viewport.height).as_vec2();
    let centre = glam::UVec2::new(viewport.x, viewport.y).as_vec2() + size / 2.0;
    let shift = (2.0 * centre / screen - 1.0) * glam::vec2(1.0, -1.0);
    let to_screen =
        glam::Mat4::from_translation(shift.extend(0.0)) * glam::Mat4::from_scale((size / screen).extend(1.0));
    let camera = shot.buffers.camera;
    let geometry = Geometry::new(&rig.gpu, &shadowbake::Model::from_triangles(solids()), DAffine3::IDENTITY);
    let on_screen = Camera { clip_from_eye: to_screen * camera.clip_from_eye, ..camera };
    Buffers { camera, ..geometry.draw(&rig.gpu, on_screen, Target::new(SCREEN)) }
}

fn solids() -> Vec<Triangle> {
    [floor(), block()].concat()
}

fn crop(picture: &[f32], viewport: Viewport) -> Vec<f32> {
    let rows = picture.chunks(SCREEN[0] as usize).skip(viewport.y as usize).take(viewport.height as usize);
    rows.flat_map(|row| &row[viewport.x as usize..][..viewport.width as usize]).copied().collect()
}

fn read_layer(rig: &Rig, layers: &wgpu::Texture, layer: u32) -> Vec<f32> {
    let copy = rig.gpu.texture([layers.width(), layers.height()], layers.format(), 1);
    let source =
        wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x: 0, y: 0, z: layer }, ..layers.as_image_copy() };
    rig.gpu
        .run(|encoder| encoder.copy_texture_to_texture(source, copy.texture().as_image_copy(), copy.texture().size()));
    rig.gpu.read(copy.texture()).unwrap().into_iter().map(|byte| f32::from(byte) / 255.0).collect()
}

#[test]
fn each_viewport_of_a_split_screen_is_as_if_it_had_the_screen_to_itself() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let lamp = Lamp::point([2.5, 3.0, 0.3], 6.0);
    let frame = Frame { suns: &[hard_sun()], lamps: &[lamp], ..Frame::default() };
    let layers = rig.gpu.layers(SCREEN, 2, R8Unorm);
    let players = [(LEFT, [-3.0, 4.0, 2.0], false), (RIGHT, [1.0, 5.0, -3.0], true)];
    let mut expected_layers = Vec::new();
    for (viewport, eye, with_normals) in players {
        let shot = rig.shoot(&solids(), camera(eye, DVec3::ZERO));
        rig.with_normals = with_normals;
        let alone = ["show_sun(pixel)", "show_lamp(pixel)"].map(|colour| rig.show(&shot, frame, colour));

        let buffers = drawn_into(&rig, &shot, viewport);
        let mut mask = Mask::default();
        rig.gpu.run(|encoder| {
            rig.shadows.record_viewport(encoder, &buffers.view(with_normals), viewport, &mut mask).unwrap();
            rig.shadows.resolve_layers(encoder, &mut mask, &layers).unwrap();
        });
        for (colour, alone) in ["show_sun(pixel)", "show_lamp(pixel)"].into_iter().zip(&alone) {
            let shared = crop(&reds(&rig.gpu.picture_of(&rig.shadows, &mask, &buffers, colour).unwrap()), viewport);
            assert!(difference(alone, &vec![1.0; alone.len()]) > 0.02 && difference(alone, &shared) < 0.001);
        }
        expected_layers.push((viewport, alone));
    }
    for (viewport, alone) in expected_layers {
        for (layer, alone) in (0..).zip(alone) {
            assert!(difference(&alone, &crop(&read_layer(&rig, &layers, layer), viewport)) < 0.001);
        }
    }
}

#[test]
fn plain_layers_have_each_lights_styled_term_and_visibility() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let tinted = Style { tint: [0.0, 0.2, 0.6], ..hard_sun().style };
    let suns = [Sun { style: tinted, ..hard_sun() }, sun([-1.0, 1.0, 0.0], 0.0)];
    let lamps = [-3.0, -1.5, 0.5, 1.5, 3.0].map(|x| Lamp::point([x, 4.0, 1.0], 30.0));
    let shot = floor_from_above(&rig);
    rig.show(&shot, Frame { suns: &suns, lamps: &lamps, ..Frame::default() }, "show_sun(pixel)");
    let layers = rig.gpu.layers(SIZE, 8, Rgba8Unorm);
    rig.gpu.run(|encoder| rig.shadows.resolve_layers(encoder, &mut rig.mask, &layers)).unwrap();

    let visibility = |layer| -> Vec<f32> { read_layer(&rig, &layers, layer).into_iter().skip(3).step_by(4).collect() };
    for (layer, sun) in (0..).zip(suns) {
        shot.assert_shadows(&visibility(layer), &block(), sun, 0.04);
    }
    for (layer, lamp) in (2..).zip(lamps) {
        shot.assert_both(&visibility(layer), |hit| lamp_clear(&block(), hit, lamp.position, 0.06));
    }
    shot.assert_all(&visibility(7), true);
    for texel in read_layer(&rig, &layers, 0).chunks(4).filter(|texel| texel[3] == 0.0) {
        assert_eq!(texel[..3], tinted.tint);
    }
}

#[test]
fn a_wrong_viewport_or_layers_texture_is_an_error() {
    let mut rig = Rig::default();
    let shot = floor_from_above(&rig);
    rig.shadows.update(&Frame { suns: &[hard_sun(); 2], ..Frame::default() });
    let mut encoder = rig.gpu.device.create_command_encoder(&Default::default());
    let view = shot.buffers.view(false);
    for viewport in [LEFT, Viewport { x: 0, y: 0, width: 0, height: 5 }, Viewport { x: u32::MAX, ..LEFT }] {
        let error = rig.shadows.record_viewport(&mut encoder, &view, viewport, &mut rig.mask).unwrap_err();
        assert!(error.to_string().contains("viewport"));
    }
    let mut error_of = |rig: &mut Rig, size, layers, format| {
        let texture = rig.gpu.layers(size, layers, format);
        rig.shadows.resolve_layers(&mut encoder, &mut rig.mask, &texture).unwrap_err().to_string()
    };
    assert!(error_of(&mut rig, SIZE, 2, R8Unorm).contains("call `record` first"));
    rig.draw(&shot, "show_sun(pixel)");
    assert!(error_of(&mut rig, SIZE, 1, R8Unorm).contains("too few layers"));
    assert!(error_of(&mut rig, [64, 64], 2, R8Unorm).contains("smaller than the view"));
    assert!(error_of(&mut rig, SIZE, 2, wgpu::TextureFormat::R8Uint).contains("wrong kind"));
}

/// A forward shader that marches from each point of `floor_from_above`, with its own layout for the library.
fn forward_pipeline(rig: &Rig, library: &str, groups: &[Option<&wgpu::BindGroupLayout>]) -> wgpu::RenderPipeline {
    let [width, height] = SIZE;
    let module = rig.gpu.module(&format!(
        "{library}
        @vertex fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {{
            return vec4(vec2(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
        }}
        @fragment fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {{
            let ground = 8.0 * pixel.xy / vec2({width}.0, {height}.0) - 4.0;
            return vec4(shadow_march_sun(vec3(ground.x, -10.0, ground.y), vec3(0.0, 1.0, 0.0), 0u));
        }}"
    ));
    let unused = rig.gpu.layout(&[]);
    let groups: Vec<_> = groups.iter().map(|group| group.unwrap_or(&unused)).collect();
    rig.gpu.pipeline(&module, &groups, Some(Rgba8Unorm), Default::default())
}

fn draw_forward(rig: &Rig, pipeline: &wgpu::RenderPipeline, groups: &[Option<&wgpu::BindGroup>]) -> Vec<f32> {
    let unused = rig.gpu.group(&rig.gpu.layout(&[]), &[]);
    let picture = rig.gpu.texture(SIZE, Rgba8Unorm, 1);
    rig.gpu.run(|encoder| {
        let target = [headless::cleared(&picture)];
        let mut pass =
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &target, ..Default::default() });
        pass.set_pipeline(pipeline);
        for (index, group) in (0..).zip(groups) {
            pass.set_bind_group(index, group.unwrap_or(&unused), &[]);
        }
        pass.draw(0..3, 0..1);
    });
    reds(&rig.gpu.read(picture.texture()).unwrap())
}

#[test]
fn a_host_field_leaves_earlier_shaders_working_and_any_group_free() {
    let mut rig = Rig::default();
    rig.cast(&block());
    let shot = floor_from_above(&rig);
    let entries = Shadows::layout_entries();
    let own_layout =
        rig.gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
    let earlier = forward_pipeline(&rig, &rig.shadows.wgsl(0), &[Some(&own_layout)]);

    let field_layout = rig.gpu.layout(&[headless::UNIFORM]);
    let radius = rig.gpu.buffer(bytemuck::bytes_of(&[0.8f32; 4]), wgpu::BufferUsages::UNIFORM);
    let field_group = rig.gpu.group(&field_layout, &[radius.as_entire_binding()]);
    rig.shadows.set_host_field(Some(HostField {
        wgsl: "@group(2) @binding(0) var<uniform> radius: vec4<f32>;
               fn shadow_host_distance(point: vec3<f32>) -> f32 { return length(point) - radius.x; }"
            .into(),
        bindings: Some((field_layout.clone(), field_group.clone())),
        shape: HostShape {
            transform: DAffine3::from_translation(DVec3::new(2.0, 2.0, 2.0)),
            bounds: Bounds { min: -DVec3::ONE, max: DVec3::ONE },
            tolerance: 0.01,
        },
    }));
    rig.sunlit(&shot, hard_sun());
    let library_group = rig.shadows.bind_group(None);
    shot.assert_shadows(&draw_forward(&rig, &earlier, &[Some(library_group)]), &block(), hard_sun(), 0.04);

    let casters = [block(), sphere([2.0; 3], 0.8, 10)].concat();
    let choices =
        [(1, 2, rig.shadows.wgsl(1)), (2, 3, rig.shadows.wgsl(2)), (3, 0, rig.shadows.wgsl_with_host_field_in(3, 0))];
    for (library_index, field_index, wgsl) in choices {
        let mut layouts = [None; 4];
        layouts[library_index] = Some(&own_layout);
        layouts[field_index] = Some(&field_layout);
        let mut groups = [None; 4];
        groups[library_index] = Some(library_group);
        groups[field_index] = Some(&field_group);
        let picture = draw_forward(&rig, &forward_pipeline(&rig, &wgsl, &layouts), &groups);
        shot.assert_shadows(&picture, &casters, hard_sun(), 0.04);
    }
}
