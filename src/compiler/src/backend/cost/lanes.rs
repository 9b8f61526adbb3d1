//! Whether a kernel that may be vectorised should be, and how wide.

use super::axis::best_axis;
use super::features::{Features, accesses_by_lane};
use super::measures::{axes, width};
use super::tiles::row_of_group;
use crate::backend::analysis::pointers::root_of;
use crate::backend::item::Item;
use crate::backend::target::Cpu;

/// The most vector operations that are worth the time to compile.
const MAX_OPERATIONS: u64 = 30_000;

/// The same of the loads and stores of pixels. A call of `read_image` or `write_image` has five, one
/// for each size of pixel, and each becomes many.
const MAX_PIXEL_ACCESSES: usize = 5 * 12;

/// The most accesses that are made lane by lane. Each is a loop, and allocating registers across
/// thousands of those takes far longer than the vectors save.
const MAX_ACCESSES_BY_LANE: usize = 256;

/// Wider integers have no vector instructions, and each lane's copy of their arithmetic is long.
const WIDEST_INTEGER: u32 = 512;

/// A guess at a group's width never makes vectors shorter than those of any processor.
const FEWEST_GUESSED: u32 = 4;

/// Why vector code would be no faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Drawback {
    #[error("its work-items do not differ")]
    NoWidth,
    #[error("its own vector types are wide enough")]
    WideTypes,
    #[error("it does little but gather and scatter")]
    Gathers,
    #[error("each work-item goes through a row of its own")]
    Rows,
    #[error("it is too large")]
    TooLarge,
    #[error("it reads and writes images in too many places")]
    Pixels,
}

/// Which work-items one call of an item function runs.
#[derive(Clone, Copy)]
pub struct LanePlan {
    /// How many: a power of two, up to 64.
    pub lanes: u32,
    /// The dimension along which they are neighbours.
    pub axis: usize,
    /// Whether they walk across rows of memory, so that the range is best run in tiles.
    pub tiled: bool,
}

impl LanePlan {
    /// One at a time.
    pub const SCALAR: Self = Self { lanes: 1, axis: 0, tiled: false };
}

fn refuse_if(condition: bool, drawback: Drawback) -> Result<(), Drawback> {
    if condition { Err(drawback) } else { Ok(()) }
}

/// The dimensions along which lanes could lie, unless there is none.
pub fn has_width(item: Item, required_size: Option<[u32; 3]>) -> Result<Vec<usize>, Drawback> {
    Some(axes(item, required_size)).filter(|axes| !axes.is_empty()).ok_or(Drawback::NoWidth)
}

/// Refuses a kernel that would be slow to compile because of the arguments that are these `images`.
pub fn has_few_pixels(item: Item, images: &[usize]) -> Result<(), Drawback> {
    if images.is_empty() {
        return Ok(());
    }
    let arguments = item.arguments();
    let roots = item.function.instructions().into_iter().filter_map(|it| it.address().map(root_of));
    let accesses = roots.filter(|&root| images.iter().any(|&image| arguments[image] == root));
    refuse_if(accesses.count() > MAX_PIXEL_ACCESSES, Drawback::Pixels)
}

/// Refuses a kernel whose vector code would take too long to compile.
pub fn is_small_enough(item: Item) -> Result<(), Drawback> {
    let instructions = item.function.instructions();
    let has_huge_integers =
        instructions.iter().any(|it| it.ty().is_int() && it.ty().bits() > WIDEST_INTEGER);
    let all: u64 = instructions.into_iter().map(width).sum();
    refuse_if(all > MAX_OPERATIONS || has_huge_integers, Drawback::TooLarge)
}

/// Plans the lanes of an item function that may be vectorised along these `axes`, or says why it is best
/// left alone.
pub fn plan_lanes(
    item: Item,
    cpu: Cpu,
    axes: &[usize],
    required_size: Option<[u32; 3]>,
) -> Result<LanePlan, Drawback> {
    is_small_enough(item)?;
    let axis = best_axis(item, axes, cpu.vector_bits() / 32, required_size.is_some());
    let row = required_size.filter(|_| item.sees_groups()).map(|size| size[axis]);
    item.turned(axis, || plan_row(item, cpu, row)).map(|plan| LanePlan { axis, ..plan })
}

/// The same along dimension 0, in which a group may be known to have `row` work-items.
fn plan_row(item: Item, cpu: Cpu, row: Option<u32>) -> Result<LanePlan, Drawback> {
    let most = row.and_then(u32::checked_next_power_of_two).unwrap_or(u32::MAX);
    let lanes = cpu.vector_bits() / 32;
    let instructions = item.function.instructions();
    let widths: Vec<_> = instructions.iter().map(|&instruction| width(instruction)).collect();
    let (all, wide) =
        (widths.iter().sum::<u64>(), widths.iter().filter(|&&width| width >= 8).sum::<u64>());
    let is_wide = 2 * wide > all;
    let accesses = instructions.iter().filter(|it| it.address().is_some()).count();
    let exceeds = |count| count > MAX_ACCESSES_BY_LANE;
    refuse_if(exceeds(accesses) && exceeds(accesses_by_lane(item, lanes)), Drawback::TooLarge)?;
    if item.has_barriers() {
        refuse_if(is_wide, Drawback::WideTypes)?;
        let guess = if row.is_none() { row_of_group(item) } else { None };
        let row = guess.map_or(most, |row| row.clamp(FEWEST_GUESSED, lanes).next_power_of_two());
        return Ok(LanePlan { lanes: lanes.min(row), ..LanePlan::SCALAR });
    }

    let features = Features::of(item, lanes);
    if is_wide {
        // Each component takes a register, which pays only where the loops leave memory alone.
        refuse_if(!features.only_computes(), Drawback::WideTypes)?;
        let lanes = if widths.contains(&16) { lanes / 2 } else { lanes };
        return Ok(LanePlan { lanes: lanes.min(most), ..LanePlan::SCALAR });
    }
    let sees_groups = item.sees_groups();
    refuse_if(features.mostly_gathers(), Drawback::Gathers)?;
    refuse_if(features.mostly_rows(), Drawback::Rows)?;
    // A group's rows are seldom longer than two vectors.
    let vectors = features.vectors(cpu).min(if sees_groups && row.is_none() { 2 } else { 4 });
    let tiled = features.crosses && axes(item, None).contains(&1);
    Ok(LanePlan { lanes: most.min(vectors * lanes), tiled, ..LanePlan::SCALAR })
}

/// Whether a kernel should have a second copy of its code, for the groups whose rows are whole vectors.
pub fn is_worth_specialising(item: Item, plan: LanePlan) -> bool {
    const MOST_INSTRUCTIONS: usize = 6000;
    plan.lanes > 1 && !plan.tiled && item.function.instructions().len() <= MOST_INSTRUCTIONS
}

/// The same for the whole chunks of a kernel that runs as one range. Only a short one gains much.
pub fn is_worth_specialising_range(item: Item, plan: LanePlan) -> bool {
    const MOST_OPERATIONS: usize = 12_000;
    let operations = item.function.instructions().len() * plan.lanes as usize;
    is_worth_specialising(item, plan) && operations <= MOST_OPERATIONS
}
