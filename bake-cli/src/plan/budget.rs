//! Picks the finest voxels that a number of bricks allows, for all the assets of a pack.
//!
//! Each asset first takes the finest edge voxel that it could have in a pack of its own. If they do not all fit
//! together, one size is found for the pack, and no asset's edge voxel is finer than that. Sizes come in steps, so
//! some bricks are left over. The widest asset, which is usually the level, keeps its own choice if those pay for it.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::Plan;
use crate::rounding::SizeStep;
use crate::voxel::{Detail, Estimate, Soup};

/// Small volumes get the first of these numbers of voxels along their longest side that the pack can afford,
const VOXELS_ALONG_SMALL_VOLUMES: [f64; 5] = [96.0, 48.0, 24.0, 12.0, 4.0];
/// with this share of its bricks.
const SMALL_VOLUME_SHARE: f64 = 0.5;
/// More than a volume takes at the first of those numbers.
const SMALL_VOLUME_BRICKS: f64 = 8000.0;
/// A landscape's broad triangles are coarsened if its small features would otherwise be under this many voxels wide,
const UNRESOLVED_VOXELS: f64 = 1.5;
/// and if that makes its edge voxel finer by this many steps.
const WORTHWHILE_STEPS: u64 = 2;
/// No triangle is coarsened by more than this, so no more can be gained.
const MAX_GAINED_STEPS: u64 = 12;

/// What to spend.
#[derive(Clone, Copy)]
pub struct BrickBudget {
    pub bricks: f64,
    /// Whether each asset takes only the detail that is in proportion to it.
    pub is_sparing: bool,
}

/// The detail of one plan, and its cost.
#[derive(Clone)]
pub struct Choice {
    pub detail: Detail,
    pub estimate: Estimate,
}

pub struct Choices {
    /// For each plan.
    pub each: Vec<Choice>,
    /// Whether the assets gave up any detail to fit together.
    pub are_squeezed: bool,
}

pub fn choose(plans: &[&Plan], budget: BrickBudget) -> Choices {
    let min_voxels_along = voxels_along_small_volumes(plans, budget);
    let choosers: Vec<_> = plans.iter().map(|plan| Chooser::new(plan, budget, min_voxels_along)).collect();
    let (own_steps, each): (Vec<_>, Vec<_>) = choosers.par_iter().map(Chooser::choose_alone).unzip();
    if plans.len() == 1 || chosen_bricks(&each) <= budget.bricks {
        return Choices { each, are_squeezed: min_voxels_along < VOXELS_ALONG_SMALL_VOLUMES[0] };
    }

    let assured = if budget.is_sparing { None } else { usual_choices(plans, budget, min_voxels_along) };
    let no_finer_than = |pack_step: SizeStep| -> Vec<Choice> {
        let choose = |(at, chooser): (usize, &Chooser)| {
            let step = pack_step.max(own_steps[at]);
            match assured.as_ref().map(|assured| &assured[at]) {
                Some((usual_step, usual)) if *usual_step <= step => usual.clone(),
                _ => chooser.at(step, each[at].detail.coarsen_broad),
            }
        };
        choosers.par_iter().enumerate().map(choose).collect()
    };
    let finest = own_steps.iter().copied().fold(SizeStep(u64::MAX), SizeStep::min);
    let coarsest = choosers.iter().map(|chooser| *chooser.steps.end()).fold(finest, SizeStep::max);
    let if_fits = |step| Some(no_finer_than(step)).filter(|each| chosen_bricks(each) <= budget.bricks);
    let mut squeezed =
        finest_that_fits(finest..=coarsest, if_fits).map_or_else(|| no_finer_than(coarsest), |(_, each)| each);
    spare_the_widest(plans, each, &mut squeezed, budget);
    Choices { each: squeezed, are_squeezed: true }
}

/// The detail that is in proportion to each asset, if the budget has room for all of them at that. An ample budget
/// then leaves no asset with less, however much larger another is.
fn usual_choices(plans: &[&Plan], budget: BrickBudget, min_voxels_along: f64) -> Option<Vec<(SizeStep, Choice)>> {
    let sparing = BrickBudget { is_sparing: true, ..budget };
    let choose = |plan: &&Plan| Chooser::new(plan, sparing, min_voxels_along).choose_alone();
    let usual: Vec<_> = plans.par_iter().map(choose).collect();
    let bricks: f64 = usual.iter().map(|(_, choice)| choice.estimate.chosen).sum();
    (bricks <= budget.bricks).then_some(usual)
}

/// Gives the widest asset its own choice back, if the budget has room for that.
fn spare_the_widest(plans: &[&Plan], mut own: Vec<Choice>, squeezed: &mut [Choice], budget: BrickBudget) {
    let width = |at: usize| plans[at].bounds.size().max_element() / plans[at].units_per_metre;
    let Some(widest) = (0..plans.len()).max_by(|&a, &b| width(a).total_cmp(&width(b))) else { return };
    let extra_bricks = own[widest].estimate.chosen - squeezed[widest].estimate.chosen;
    if chosen_bricks(squeezed) + extra_bricks <= budget.bricks {
        squeezed[widest] = own.swap_remove(widest);
    }
}

/// The bricks at the voxel sizes that the baker chose.
pub fn chosen_bricks(choices: &[Choice]) -> f64 {
    choices.iter().map(|choice| choice.estimate.chosen).sum()
}

fn voxels_along_small_volumes(plans: &[&Plan], budget: BrickBudget) -> f64 {
    let [most, .., least] = VOXELS_ALONG_SMALL_VOLUMES;
    let affordable = SMALL_VOLUME_SHARE * budget.bricks;
    let volumes: usize = plans.iter().map(|plan| plan.volumes.len()).sum();
    if volumes as f64 * SMALL_VOLUME_BRICKS <= affordable {
        return most;
    }
    let is_affordable = |&voxels_along: &f64| {
        let at_coarsest = |plan: &&Plan| {
            let chooser = Chooser::new(plan, budget, voxels_along);
            chooser.at(*chooser.steps.end(), false)
        };
        chosen_bricks(&plans.par_iter().map(at_coarsest).collect::<Vec<_>>()) <= affordable
    };
    VOXELS_ALONG_SMALL_VOLUMES.into_iter().find(is_affordable).unwrap_or(least)
}

/// The first step for which `if_fits` gives something, by bisection.
fn finest_that_fits<T>(
    steps: RangeInclusive<SizeStep>,
    if_fits: impl Fn(SizeStep) -> Option<T>,
) -> Option<(SizeStep, T)> {
    let mut untried = steps.start().0..steps.end().0 + 1;
    let mut best = None;
    while !untried.is_empty() {
        let middle = SizeStep(untried.start.midpoint(untried.end));
        match if_fits(middle) {
            Some(result) => {
                best = Some((middle, result));
                untried.end = middle.0;
            }
            None => untried.start = middle.0 + 1,
        }
    }
    best
}

/// Chooses for one plan. Its steps are sizes in metres, so that assets in different units can share one.
struct Chooser<'a> {
    plan: &'a Plan,
    bricks: f64,
    min_voxels_along: f64,
    /// From the finest edge voxel that is of use to the coarsest that makes any difference.
    steps: RangeInclusive<SizeStep>,
}

impl<'a> Chooser<'a> {
    fn new(plan: &'a Plan, budget: BrickBudget, min_voxels_along: f64) -> Self {
        let step_of = |size: f64| SizeStep::below(size / plan.units_per_metre);
        let finest = step_of(if budget.is_sparing { plan.needs.usual_voxel } else { plan.needs.finest_voxel });
        let largest_volume = plan.volumes.iter().map(Soup::extent).fold(0.0, f64::max);
        let coarsest = step_of(largest_volume / min_voxels_along);
        let bricks = if budget.is_sparing { budget.bricks.min(plan.needs.bricks) } else { budget.bricks };
        Self { plan, bricks, min_voxels_along, steps: finest..=coarsest.max(finest) }
    }

    fn detail(&self, step: SizeStep, coarsen_broad: bool) -> Detail {
        let edge_voxel = self.plan.uniform_voxel_metres.unwrap_or(step.size()) * self.plan.units_per_metre;
        Detail { edge_voxel, min_voxels_along: self.min_voxels_along, coarsen_broad }
    }

    fn at(&self, step: SizeStep, coarsen_broad: bool) -> Choice {
        let detail = self.detail(step, coarsen_broad);
        Choice { detail, estimate: Estimate::new(&self.plan.volumes, detail, self.bricks) }
    }

    fn search(&self, steps: RangeInclusive<SizeStep>, coarsen_broad: bool) -> Option<(SizeStep, Choice)> {
        finest_that_fits(steps, |step| {
            let detail = self.detail(step, coarsen_broad);
            Some(Choice { detail, estimate: Estimate::within(&self.plan.volumes, detail, self.bricks)? })
        })
    }

    fn choose_alone(&self) -> (SizeStep, Choice) {
        let (finest, coarsest) = self.steps.clone().into_inner();
        let at_coarsest = || (coarsest, self.at(coarsest, false));
        if self.plan.uniform_voxel_metres.is_some() {
            return at_coarsest();
        }
        let (step, choice) = self.search(finest..=coarsest, false).unwrap_or_else(at_coarsest);
        let needs = &self.plan.needs;
        if !needs.is_landscape || needs.small_features >= UNRESOLVED_VOXELS * choice.detail.edge_voxel {
            return (step, choice);
        }
        let gains = finest.max(SizeStep(step.0 - MAX_GAINED_STEPS))..=SizeStep(step.0 - WORTHWHILE_STEPS);
        self.search(gains, true).unwrap_or((step, choice))
    }
}
