// How neighbours share the samples of a light's disc.
//
// A penumbra needs about 64 rays to look smooth, and where it is wide, neighbours see nearly the same thing. So each
// corner or pixel traces only one run of the samples. The runs repeat with a period of 1, 2 or 4 along each axis of the
// screen, and a filter as wide as the period then holds every sample once (Keller and Heidrich, "Interleaved Sampling",
// 2001). A narrower penumbra gets a shorter period, so that the filter does not blur it.

// The samples that one period of corners shares, for each number of halvings. A small view can afford more.
const SB_CORNER_SAMPLES = vec3(128u, 32u, 16u);
const SB_LONGEST_PERIOD = 4;
// Past a large view's size, and again past this, pixels are small enough to hide the grain of half as many rays.
const SB_HUGE_VIEW_PIXELS = 4 * SB_LARGE_VIEW_PIXELS;
// Past this share of its range, a lamp is dim enough to hide it too.
const SB_DIM_RANGE = 0.5;
const SB_MOST_HALVINGS = 2u;
// A penumbra's grade goes up by one for each doubling of its width on the screen. Grade 1 starts at this many pixels.
const SB_GRADE_PIXELS = 3.0;
const SB_WIDEST_GRADE = 7u;
// From this grade up, a penumbra is interpolated between corners.
const SB_SMOOTH_GRADE = 3u;
// A neighbour shares its rays if it is within this share of the penumbra's width.
const SB_SHARING_REACH = 0.6;

// How many times the rays of a narrow penumbra are halved, as its grain would not show.
fn sb_halvings(light: u32, disc: SbDisc) -> u32 {
    let pixels = sb_view.size.x * sb_view.size.y;
    let is_large = pixels > SB_LARGE_VIEW_PIXELS / i32(sb_quartet_count());
    let is_dim = sb_is_lamp(light) && disc.distance > SB_DIM_RANGE * sb_frame.lights[light].reach;
    return min(u32(is_large) + u32(pixels > SB_HUGE_VIEW_PIXELS) + u32(is_dim), SB_MOST_HALVINGS);
}

fn sb_exact_grades(width_pixels: vec2<f32>) -> vec2<f32> {
    return 1.0 + log2(max(width_pixels / SB_GRADE_PIXELS, vec2(0.5)));
}

fn sb_grades(width_pixels: vec2<f32>) -> vec2<u32> {
    return vec2<u32>(min(sb_exact_grades(width_pixels), vec2(f32(SB_WIDEST_GRADE))));
}

fn sb_periods(grades: vec2<u32>) -> vec2<u32> {
    return min(vec2(1u) << grades, vec2(u32(SB_LONGEST_PERIOD)));
}

// A penumbra's grades, counted in corners and not in pixels.
fn sb_corner_grades(grades: vec2<u32>) -> vec2<u32> {
    return max(grades, vec2(SB_SMOOTH_GRADE)) - SB_SMOOTH_GRADE;
}

fn sb_corner_periods(grades: vec2<u32>) -> vec2<u32> {
    return sb_periods(sb_corner_grades(grades));
}

fn sb_corner_rays(corner: SbCorner) -> u32 {
    let periods = sb_corner_periods(corner.grades);
    // Only the widest penumbrae are much wider than the filter, and so show the bands that few samples leave.
    let hides_bands = corner.halvings == SB_MOST_HALVINGS && any(corner.grades < vec2(SB_WIDEST_GRADE));
    return clamp(SB_CORNER_SAMPLES[corner.halvings] / (periods.x * periods.y), select(4u, 2u, hides_bands), 32u);
}

fn sb_pixel_rays(cell: SbCell) -> u32 {
    return select(1u, 4u >> cell.halvings, cell.is_sampled);
}

// The first of the `count` samples that a corner or a pixel traces.
fn sb_first_sample(site: vec2<i32>, periods: vec2<u32>, count: u32) -> u32 {
    let phase = vec2<u32>(site) & (periods - 1u);
    return count * (periods.x * periods.y + phase.x + periods.x * phase.y);
}

// How differently two receivers see a light. A step across it moves through a penumbra, and a step toward it only
// changes the penumbra's width.
fn sb_view_offset(disc: SbDisc, offset: vec3<f32>) -> vec3<f32> {
    return offset - disc.toward * dot(offset, disc.toward) * (1.0 - min(2.0 * disc.slope, 1.0));
}

fn sb_view_distance(disc: SbDisc, offset: vec3<f32>) -> f32 {
    return length(sb_view_offset(disc, offset));
}

fn sb_first_pixel_sample(pixel: vec2<i32>, cell: SbCell) -> u32 {
    return select(SB_CENTRE_SAMPLE, sb_first_sample(pixel, sb_periods(cell.grades), sb_pixel_rays(cell)), cell.is_sampled);
}
