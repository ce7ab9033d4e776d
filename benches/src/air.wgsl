// What a game's own compute shaders ask of the field.

const GRID = vec3(160u, 90u, 64u);
const NEAR_METRES = 0.5;
const FAR_METRES = 64.0;
// A particle has no use for a surface that is further than this.
const REACH_METRES = 2.0;

@group(1) @binding(0) var<uniform> eye_from_clip: mat4x4<f32>;
@group(1) @binding(1) var<storage> points: array<vec4<f32>>;
@group(1) @binding(2) var<storage, read_write> results: array<vec4<f32>>;

@compute @workgroup_size(8, 8)
fn fog(@builtin(global_invocation_id) cell: vec3<u32>) {
    if cell.y >= GRID.y {
        return;
    }
    let share = (vec3<f32>(cell) + 0.5) / vec3<f32>(GRID);
    let toward = normalize((eye_from_clip * vec4(2.0 * share.xy - 1.0, 1.0, 1.0)).xyz);
    let position = toward * NEAR_METRES * pow(FAR_METRES / NEAR_METRES, share.z);
    let sample = cell.x % 4u + 4u * (cell.y % 4u) + 16u * cell.z;
    results[cell.x + GRID.x * (cell.y + GRID.y * cell.z)] = vec4(shadow_sun_in_air(position, 0u, sample));
}

@compute @workgroup_size(64)
fn queries(@builtin(global_invocation_id) id: vec3<u32>) {
    let surface = shadow_closest_surface(points[id.x].xyz, REACH_METRES);
    results[id.x] = vec4(surface.away, surface.distance);
}
