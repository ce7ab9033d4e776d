// Fog with shafts of light in it, and hail that bounces off the level. `weather.rs` declares `GRID` and `STONES`.

struct Weather {
    clip_from_eye: mat4x4<f32>,
    eye_from_clip: mat4x4<f32>,
    eye: vec3<f32>,
    step_seconds: f32,
    toward_sun: vec3<f32>,
    frame: u32,
}

struct Stone {
    position: vec3<f32>,
    seconds_left: f32,
    velocity: vec3<f32>,
    sunlight: f32,
}

@group(1) @binding(0) var<uniform> weather: Weather;
// The compute shaders have these, and the drawing has the next three.
@group(2) @binding(0) var<storage, read_write> stones: array<Stone>;
@group(2) @binding(1) var<storage, read_write> cell_light: array<f32>;
@group(2) @binding(0) var<storage> drawn_stones: array<Stone>;
@group(2) @binding(1) var<storage> drawn_light: array<f32>;
@group(2) @binding(2) var depths: texture_2d<f32>;

const FOG_METRES = 30.0;
const FOG_PER_METRE = 0.02;
const SUNLIGHT = vec3(0.8, 0.72, 0.6);
const SKYLIGHT = vec3(0.11, 0.15, 0.24);
const STONE_RADIUS = 0.02;

// `place` runs from 0 to 1 across the screen and down it.
fn from_screen(place: vec2<f32>, depth: f32) -> vec3<f32> {
    let point = weather.eye_from_clip * vec4((place - 0.5) * vec2(2.0, -2.0), depth, 1.0);
    return point.xyz / point.w;
}

// The grid's slices are thinner near the eye.
fn slice_distance(slice: f32) -> f32 {
    let share = slice / f32(GRID.z);
    return FOG_METRES * share * share;
}

fn cell_index(cell: vec3<u32>) -> u32 {
    return cell.z + GRID.z * (cell.x + GRID.x * cell.y);
}

@compute @workgroup_size(8, 8)
fn light_fog(@builtin(global_invocation_id) cell: vec3<u32>) {
    let toward = normalize(from_screen((vec2<f32>(cell.xy) + 0.5) / vec2<f32>(GRID.xy), 1.0));
    let position = toward * slice_distance(f32(cell.z) + 0.5);
    // Each slice looks at another point of the sun, which softens the shafts.
    cell_light[cell_index(cell)] = shadow_sun_in_air(position, 0u, cell.z);
}

// Three numbers from 0 to 1.
fn random(seed: u32) -> vec3<f32> {
    var bits = vec3(seed) * vec3(0x9e3779b9u, 0x85ebca6bu, 0xc2b2ae35u);
    bits = (bits ^ (bits.yzx >> vec3(15u))) * 0x2c1b3c6du;
    return vec3<f32>(bits ^ (bits >> vec3(13u))) * 0x1p-32f;
}

fn fallen(before: Stone) -> Stone {
    var stone = before;
    stone.velocity.y -= 9.8 * weather.step_seconds;
    var seconds = weather.step_seconds;
    // No move is longer than the gap to the closest surface, so a fast stone cannot pass through a roof.
    for (var moves = 0; moves < 8 && seconds > 0.0; moves++) {
        let surface = shadow_closest_surface(stone.position - weather.eye, 2.0);
        let gap = surface.distance - max(STONE_RADIUS, surface.voxel);
        let closing = dot(stone.velocity, surface.away);
        if gap <= 0.0 && closing < 0.0 {
            stone.velocity = 0.8 * (stone.velocity - 1.5 * closing * surface.away);
        }
        let taken = min(seconds, (max(gap, 0.0) + 0.3 * STONE_RADIUS) / max(length(stone.velocity), 1e-6));
        stone.position += stone.velocity * taken;
        seconds -= taken;
    }
    return stone;
}

@compute @workgroup_size(64)
fn move_stones(@builtin(global_invocation_id) id: vec3<u32>) {
    var stone = stones[id.x];
    stone.seconds_left -= weather.step_seconds;
    if stone.seconds_left < 0.0 {
        let chance = random(id.x + STONES * weather.frame);
        let position = weather.eye + (chance - vec3(0.5, -1.0, 0.5)) * vec3(24.0, 7.0, 24.0);
        stone = Stone(position, 2.0 + 4.0 * chance.y, vec3(0.4, -2.0, -0.6), 1.0);
    }
    stone = fallen(stone);
    stone.sunlight = shadow_sun_in_air(stone.position - weather.eye, 0u, id.x);
    stones[id.x] = stone;
}

// A triangle that covers the square from -1 to 1.
fn cover(corner: u32) -> vec2<f32> {
    return 4.0 * vec2(f32(corner & 1u), f32(corner >> 1u)) - 1.0;
}

@vertex
fn fog_vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4<f32> {
    return vec4(cover(corner), 0.0, 1.0);
}

@fragment
fn fog_fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let place = pixel.xy / vec2<f32>(textureDimensions(depths));
    let surface = from_screen(place, max(textureLoad(depths, vec2<u32>(pixel.xy), 0).r, 1e-6));
    let within = clamp(place * vec2<f32>(GRID.xy) - 0.5, vec2(0.0), vec2<f32>(GRID.xy) - 1.001);
    let share = fract(within);
    // Fog is brightest toward the sun.
    let sunlight = SUNLIGHT * (0.8 + 3.0 * pow(saturate(dot(normalize(surface), weather.toward_sun)), 4.0));
    var fog = vec4(0.0);
    // A slice that holds the surface is left out, as its middle may be behind that.
    for (var slice = 0u; slice < GRID.z && slice_distance(f32(slice) + 1.0) < length(surface); slice++) {
        let first = cell_index(vec3(vec2<u32>(within), slice));
        let upper = mix(drawn_light[first], drawn_light[first + GRID.z], share.x);
        let lower = mix(drawn_light[first + GRID.z * GRID.x], drawn_light[first + GRID.z * (GRID.x + 1u)], share.x);
        let opacity = FOG_PER_METRE * (slice_distance(f32(slice) + 1.0) - slice_distance(f32(slice)));
        fog += vec4(SKYLIGHT + sunlight * mix(upper, lower, share.y), 1.0) * opacity * (1.0 - fog.a);
    }
    return fog;
}

struct StoneCorner {
    @builtin(position) clip: vec4<f32>,
    @location(0) within: vec2<f32>,
    @location(1) sunlight: f32,
}

@vertex
fn stone_vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> StoneCorner {
    let stone = drawn_stones[index];
    let within = cover(corner);
    let right = normalize(weather.eye_from_clip[0].xyz);
    let up = normalize(weather.eye_from_clip[1].xyz);
    let position = stone.position - weather.eye + STONE_RADIUS * (within.x * right + within.y * up);
    return StoneCorner(weather.clip_from_eye * vec4(position, 1.0), within, stone.sunlight);
}

@fragment
fn stone_fragment(corner: StoneCorner) -> @location(0) vec4<f32> {
    let is_in_front = corner.clip.z > textureLoad(depths, vec2<u32>(corner.clip.xy), 0).r;
    let opacity = select(0.0, saturate(4.0 * (1.0 - length(corner.within))), is_in_front);
    return vec4(2.0 * SKYLIGHT + SUNLIGHT * corner.sunlight, 1.0) * opacity;
}
