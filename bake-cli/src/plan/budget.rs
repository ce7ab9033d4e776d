//! Picks the finest edge voxel that a budget allows, and bakes a plan's volumes at it.

use rayon::prelude::*;
use shadowbake_format::Link;

use crate::Settings;
use crate::error::{Checked, Fault};
use crate::plan::{Plan, Planned};
use crate::voxel::{self, BakedVolume, Context, Estimate, MAX_VOXELS_ALONG};

/// The finest edge voxel that the baker picks for anything but a tiny asset.
const FINEST_METRES: f64 = 1.0 / 128.0 * 1.25;
/// By default an asset gets this many bricks, and this many bytes. One with more than the usual triangles
/// gets more of both in proportion.
const DEFAULT_BRICKS: f64 = 400_000.0;
const DEFAULT_BYTES: f64 = 39e6;
const USUAL_TRIANGLES: f64 = 3e6;
/// Over 8 GB on the GPU.
const MAX_BRICKS: f64 = 16_000_000.0;
/// Smaller subtrees of a rejected try are quicker to bake again than they are worth remembering.
const REMEMBERED_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Budget {
    pub bricks: f64,
    pub bytes: f64,
}

pub struct Fitted {
    pub volumes: Vec<BakedVolume>,
    pub estimate: Estimate,
    /// Subtrees of the tries that were too large.
    pub rejected: Vec<Link>,
}

pub fn fit(
    plan: &Plan,
    settings: &Settings,
    budget: Option<Budget>,
    context: &Context,
    advance: &(dyn Fn(f64) + Sync),
) -> Checked<Fitted> {
    check_precision(plan, settings)?;
    let triangles = plan.volumes.iter().map(|planned| planned.soup.len()).sum::<usize>() as f64;
    let allowance = (triangles / USUAL_TRIANGLES).max(1.0);
    let budget = budget.unwrap_or(Budget { bricks: DEFAULT_BRICKS * allowance, bytes: DEFAULT_BYTES * allowance });
    let bake_all = |edge_voxel: f64, only_measure: bool| -> Vec<BakedVolume> {
        let bake = |Planned { soup, .. }: &Planned| {
            voxel::bake(soup, edge_voxel, only_measure, context, &|done| advance(done * soup.len() as f64 / triangles))
        };
        plan.volumes.par_iter().map(bake).collect()
    };

    // The estimate cannot see where meshes pass through each other, so some levels need a second try.
    let (mut bricks, mut tried, mut rejected) = (budget.bricks.min(MAX_BRICKS / 2.0), 0.0, Vec::new());
    loop {
        let (edge_voxel, estimate) = choose_voxel(plan, settings, bricks);
        check_asked(estimate.asked())?;
        let volumes = bake_all(edge_voxel, true);
        let room = budget.bytes / volumes.iter().map(|baked| baked.volume.base.subtree_bytes as f64).sum::<f64>();
        if room >= 1.0 || estimate.asked() > 0.0 || edge_voxel == tried {
            let volumes = if volumes.iter().all(BakedVolume::is_whole) { volumes } else { bake_all(edge_voxel, false) };
            return Ok(Fitted { volumes, estimate, rejected });
        }
        let links = volumes.into_iter().flat_map(|baked| baked.links);
        rejected.extend(links.filter(|link| link.subtree_bytes >= REMEMBERED_BYTES));
        (bricks, tried) = (estimate.chosen() * room, edge_voxel);
    }
}

fn check_asked(bricks: f64) -> Checked<()> {
    if bricks > MAX_BRICKS {
        let problem = format_args!("its voxel size would need about {:.0} GB of bricks", bricks * 512e-9);
        let factor = (bricks / MAX_BRICKS).sqrt() + 0.05;
        return Err(Fault::new(problem, format_args!("make it {factor:.1} times as large, or leave it to the baker")));
    }
    Ok(())
}

fn check_precision(plan: &Plan, settings: &Settings) -> Checked<()> {
    for soup in plan.volumes.iter().map(|planned| &planned.soup) {
        let least = soup.bounds.size().max_element() / MAX_VOXELS_ALONG;
        if let Some(voxel) = soup.finest_asked().filter(|&voxel| voxel < least) {
            let [voxel, least] = [voxel, least].map(|size| (size / settings.units_per_metre) as f32);
            let problem = format_args!("a voxel of {voxel} m is too small for a volume this large");
            return Err(Fault::new(problem, format_args!("use {least} m or more, or leave it to the baker")));
        }
    }
    Ok(())
}

/// The finest edge voxel whose bricks fit the budget, unless one is given. The sizes are a fixed series, four to each
/// doubling, so that an edit seldom changes the choice and with it every chunk.
fn choose_voxel(plan: &Plan, settings: &Settings, budget: f64) -> (f64, Estimate) {
    let soups = || plan.volumes.iter().map(|planned| &planned.soup);
    let finest = settings.voxel_metres.unwrap_or(FINEST_METRES) * settings.units_per_metre;
    let sides = soups().filter(|_| settings.voxel_metres.is_none()).map(|soup| soup.bounds.size().max_element());
    let coarsest = sides.fold(finest, |coarsest, side| coarsest.max(side / 32.0));
    let series =
        (0..60).flat_map(|doublings| [1.0, 1.2, 1.4, 1.6].map(|step| finest * step * (1u64 << doublings) as f64));
    let sizes: Vec<f64> = series.take_while(|&voxel| voxel <= coarsest).collect();

    let (mut left, mut best) = (&sizes[..sizes.len() - 1], None);
    while let (finer, [voxel, coarser @ ..]) = left.split_at(left.len() / 2) {
        let estimate = Estimate::new(soups(), *voxel, budget, false);
        (left, best) = if estimate.chosen() <= budget { (finer, Some((*voxel, estimate))) } else { (coarser, best) };
    }
    let last = sizes[sizes.len() - 1];
    best.unwrap_or_else(|| (last, Estimate::new(soups(), last, budget, true)))
}
