//! Decides which kernels are vectorised, from what is proved right and what is guessed to be fast.

use crate::backend::analysis::vectorisable::{self, Obstacle};
use crate::backend::cost::{self, LanePlan};
use crate::backend::interface::Options;
use crate::backend::item::Item;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::{KernelState, Program};
use crate::error::Result;

/// Plans each kernel's lanes.
pub const PLAN_LANES: Pass = Pass {
    name: "plan-lanes",
    optional: true,
    requires: &[Answered, Scalar, Atomics, Barriers, FixedFrames, Canonical],
    provides: &[],
    destroys: &[],
    run: plan_all,
};

fn plan_all(program: &mut Program) -> Result<()> {
    let options = program.options;
    for (item, state) in program.items() {
        let plan = match state.info.sub_group_size {
            Some(lanes) => plan_sub_groups(item, options, lanes),
            None => plan(item, options, state),
        };
        state.set_plan(item, plan);
    }
    Ok(())
}

fn plan(item: Item, options: &Options, state: &KernelState) -> Result<LanePlan, String> {
    let size = state.kernel.required_size;
    let mut axes = cost::has_width(item, size).map_err(|why| why.to_string())?;
    vectorisable::prove(item, options.checks).map_err(|why| why.to_string())?;
    if vectorisable::needs_linear_order(item) {
        axes.retain(|&axis| axis == 0);
        axes.first().ok_or_else(|| Obstacle::Order.to_string())?;
    }
    cost::has_few_pixels(item, &state.images).map_err(|why| why.to_string())?;
    let plan = cost::plan_lanes(item, options.cpu, &axes, size).map_err(|why| why.to_string())?;
    // Only a kernel that cannot tell its groups apart may be run in other blocks than those.
    Ok(LanePlan { tiled: plan.tiled && !item.sees_groups(), ..plan })
}

/// A vector is one sub-group, however wide the processor's are. To take turns is slower than any.
fn plan_sub_groups(item: Item, options: &Options, lanes: u32) -> Result<LanePlan, String> {
    vectorisable::prove(item, options.checks).map_err(|why| why.to_string())?;
    vectorisable::prove_together(item, lanes).map_err(|why| why.to_string())?;
    cost::is_small_enough(item).map_err(|why| why.to_string())?;
    Ok(LanePlan { lanes, ..LanePlan::SCALAR })
}
