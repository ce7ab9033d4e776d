// Draws one caster into one layer of a map. `sb_inputs` is written for the attributes that the caster has.

struct SbDraw {
    to_clip: mat4x4<f32>,
    wind: vec4<f32>,
    glass: vec3<f32>,
    cutoff: f32,
    // From depth to the distance behind the map's centre: a scale and an offset.
    to_distance: vec2<f32>,
    // The peel layer keeps what is at least this much deeper than the static one.
    peel_gap: f32,
}

@group(0) @binding(0) var<uniform> sb_draw: SbDraw;
@group(0) @binding(1) var sb_alpha: texture_2d<f32>;
@group(0) @binding(2) var sb_alpha_filter: sampler;
@group(0) @binding(3) var<storage> sb_palette: array<mat4x4<f32>>;
@group(1) @binding(0) var sb_first_surface: texture_depth_2d;

struct SbInputs {
    uv: vec2<f32>,
    skin: mat4x4<f32>,
    copy: mat4x4<f32>,
}

struct SbCorner {
    @builtin(position) clip: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(attributes: SbAttributes) -> SbCorner {
    let inputs = sb_inputs(attributes);
    let placed = (inputs.copy * inputs.skin * vec4(attributes.position, 1.0)).xyz;
    let root = inputs.copy[3].xyz;
    return SbCorner(sb_draw.to_clip * vec4(placed + shadow_wind(root, placed.y - root.y, sb_draw.wind), 1.0), inputs.uv);
}

fn sb_is_cut(corner: SbCorner) -> bool {
    return textureSample(sb_alpha, sb_alpha_filter, corner.uv).a < sb_draw.cutoff;
}

@fragment
fn cutout(corner: SbCorner) {
    if sb_is_cut(corner) {
        discard;
    }
}

@fragment
fn peel(corner: SbCorner) {
    if sb_is_cut(corner) || corner.clip.z < textureLoad(sb_first_surface, vec2<i32>(corner.clip.xy), 0) + sb_draw.peel_gap {
        discard;
    }
}

// Colours multiply, and the distance of the first pane is kept.
@fragment
fn glass(corner: SbCorner) -> @location(0) vec4<f32> {
    if sb_is_cut(corner) {
        discard;
    }
    return vec4(sb_draw.glass, corner.clip.z * sb_draw.to_distance.x + sb_draw.to_distance.y);
}
