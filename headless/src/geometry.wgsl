@group(0) @binding(0) var<uniform> clip_from_eye: mat4x4<f32>;

// An interpolated normal that is shorter than this has no direction worth using.
const SHORTEST_NORMAL = 1e-3;

struct Corner {
    @builtin(position) @invariant clip: vec4<f32>,
    @location(0) position: vec3<f32>,
    // Zero if the mesh has no vertex normals. The centroid keeps it inside the triangle under MSAA.
    @location(1) @interpolate(perspective, centroid) normal: vec3<f32>,
}

@vertex
fn vertex(
    @location(0) corner: vec3<f32>,
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
    @location(5) vertex_normal: vec3<f32>,
) -> Corner {
    let position = mat4x4(x, y, z, w) * vec4(corner, 1.0);
    // The cofactor matrix is the inverse transpose, but for a scale and a sign. Neither matters here.
    let cofactor = mat3x3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
    var normal = cofactor * vertex_normal;
    if dot(normal, normal) > 0.0 {
        normal = normalize(normal);
    }
    return Corner(clip_from_eye * position, position.xyz, normal);
}

// The vertex normal, or else the face's normal, on the side that is seen.
@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    // Screen derivatives give the side that faces the eye, whichever way the file winds its triangles.
    var normal = normalize(cross(normalize(dpdy(corner.position)), normalize(dpdx(corner.position))));
    if length(corner.normal) > SHORTEST_NORMAL {
        let seen_from_behind = dot(corner.normal, normal) < 0.0;
        normal = normalize(select(corner.normal, -corner.normal, seen_from_behind));
    }
    return vec4(normal * 0.5 + 0.5, 1.0);
}
