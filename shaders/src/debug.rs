//! The debug views, their colours and their legends. `passes/debug_view.wgsl` paints them.

/// Red, green and blue, encoded as sRGB.
pub type Colour = [u8; 3];

const BLACK: Colour = [16, 18, 24];
const WHITE: Colour = [240, 240, 240];
const VIOLET: Colour = [130, 90, 220];
const BLUE: Colour = [70, 150, 245];
const GREEN: Colour = [80, 200, 120];
const YELLOW: Colour = [245, 225, 70];
const ORANGE: Colour = [250, 150, 40];
const RED: Colour = [235, 50, 60];
/// From the least to the most.
const RAMP: [Colour; 6] = [VIOLET, BLUE, GREEN, YELLOW, ORANGE, RED];

/// One debug view.
pub struct View {
    /// What the shader knows it by.
    pub code: u32,
    /// The legend's first line.
    pub title: &'static str,
    /// What each of its colours means.
    pub legend: &'static [(Colour, &'static str)],
}

/// What rays from the eye meet.
pub const FIELD: View = View {
    code: 0,
    title: "What casts",
    legend: &[
        (WHITE, "A baked surface"),
        (GREEN, "Thin things, which dim light"),
        (ORANGE, "A proxy"),
        (BLUE, "The host's field"),
    ],
};

/// The size of the resident voxels.
pub const VOXELS: View = View {
    code: 1,
    title: "Voxel size",
    legend: &[
        (RAMP[0], "Up to 1 cm"),
        (RAMP[1], "2 cm"),
        (RAMP[2], "4 cm"),
        (RAMP[3], "8 cm"),
        (RAMP[4], "16 cm"),
        (RAMP[5], "Larger"),
        (WHITE, "Nothing is baked here"),
    ],
};

/// Where finer voxels are yet to stream in.
pub const RESIDENT: View = View {
    code: 2,
    title: "What is resident",
    legend: &[(GREEN, "All of the pack's detail"), (RED, "Only coarser voxels"), (WHITE, "Nothing is baked here")],
};

/// How long rays take.
pub const STEPS: View = View {
    code: 3,
    title: "Steps of the longest ray",
    legend: &[
        (RAMP[0], "Up to 8"),
        (RAMP[1], "16"),
        (RAMP[2], "32"),
        (RAMP[3], "64"),
        (RAMP[4], "128"),
        (RAMP[5], "More"),
    ],
};

/// Where rays gave up.
pub const OUT_OF_STEPS: View = View {
    code: 4,
    title: "Rays out of steps",
    legend: &[(WHITE, "Every ray finished"), (RED, "One ran out, and is dark")],
};

/// Where what is drawn is not what was baked.
pub const MISMATCH: View = View {
    code: 5,
    title: "The drawn surface is",
    legend: &[
        (WHITE, "On the baked one"),
        (BLUE, "Over it"),
        (RED, "Under it"),
        (YELLOW, "Far from any, and casts nothing"),
    ],
};

/// Declares the colours and the views' codes, with the prefix `SB_`.
pub(crate) fn wgsl() -> String {
    let vector = |[red, green, blue]: Colour| format!("vec3<f32>({red}, {green}, {blue}) / 255.0");
    let colours = [
        ("BLACK", BLACK),
        ("WHITE", WHITE),
        ("BLUE", BLUE),
        ("GREEN", GREEN),
        ("YELLOW", YELLOW),
        ("ORANGE", ORANGE),
        ("RED", RED),
    ];
    let views = [
        ("FIELD", FIELD),
        ("VOXELS", VOXELS),
        ("STEPS", STEPS),
        ("OUT_OF_STEPS", OUT_OF_STEPS),
        ("MISMATCH", MISMATCH),
    ];
    let colours = colours.map(|(name, colour)| format!("const SB_{name} = {};\n", vector(colour)));
    let views = views.map(|(name, view)| format!("const SB_SHOW_{name} = {}u;\n", view.code));
    let ramp = RAMP.map(vector).join(", ");
    format!("{}{}const SB_RAMP = array({ramp});\n", colours.concat(), views.concat())
}
