//! Whether to vectorise a kernel, and how wide.

use fabricl_format::abi::Service;

use super::calls::is_guard;
use super::counters;
use super::survey::{Survey, width};
use super::tiles::row_of_group;
use crate::backend::graph::Graph;
use crate::backend::ir::{Unit, Value};
use crate::backend::item::{Input, Item};
use crate::backend::queries::is_barrier;
use crate::backend::{Cpu, footprint, services};

/// The most private memory that a work-item may have: a vector needs it for every lane at once.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

/// The most vector operations that are worth the time to compile.
const MAX_OPERATIONS: u64 = 30_000;

/// A guess at a group's width never makes vectors shorter than those of any processor.
const FEWEST_GUESSED: u32 = 4;

/// Why a kernel takes the general path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("vectorisation is turned off")]
    Disabled,
    #[error("its work-items do not differ along dimension 0")]
    NoWidth,
    #[error("its groups seem to be one work-item wide")]
    Column,
    #[error("it uses printf, channels or pipes, which work-items must reach in turn")]
    Services,
    #[error("a loop waits on a volatile or atomic value")]
    Waits,
    #[error("a goto enters the middle of a loop")]
    Irreducible,
    #[error("a work-item has more than {MAX_PRIVATE_BYTES} bytes of private arrays")]
    LargeArrays,
    #[error("its own vector types are wide enough")]
    WideTypes,
    #[error("its barriers may diverge, and are checked for each work-item")]
    CheckedBarriers,
    #[error("it does little but gather and scatter")]
    Gathers,
    #[error("each work-item goes through a row of its own")]
    Rows,
    #[error("it is too large")]
    TooLarge,
}

/// How a kernel is to be vectorised.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The work-items that run at once.
    pub lanes: u32,
    /// The dimension along which they are neighbours: another than 0 where that makes accesses
    /// contiguous. The item function is then [transposed](Item::transpose) already.
    pub axis: usize,
    /// Whether it walks across rows of memory, so that the range is best run in tiles.
    pub tiled: bool,
}

impl Choice {
    /// The general path.
    pub const GENERAL: Self = Self { lanes: 1, axis: 0, tiled: false };
}

/// Chooses the lanes for an item function, or says why it is best left alone. It must have
/// the form that [`vectorise`](super::vectorise) asks for.
pub fn choose_lanes(
    unit: Unit,
    item: Item,
    cpu: Cpu,
    required_size: Option<[u32; 3]>,
) -> Result<Choice, Obstacle> {
    let refuse_if = |condition, obstacle| if condition { Err(obstacle) } else { Ok(()) };
    let sees_groups = item.sees_groups();
    let row = required_size.filter(|_| sees_groups).map_or(u32::MAX, |size| size[0]);
    let most = row.checked_next_power_of_two().unwrap_or(row);
    // The bounds check names the work-item even in a single task.
    let differs = counters(item).into_keys().flat_map(Value::users).any(|user| !is_guard(user));
    refuse_if(most < 2 || !differs, Obstacle::NoWidth)?;

    let tree = footprint::call_tree(item.function);
    refuse_if(tree.iter().any(|&function| services::waits(function)), Obstacle::Waits)?;
    let mut callees =
        tree.iter().flat_map(|function| function.instructions()).filter_map(Value::callee);
    refuse_if(
        callees.any(|callee| services::named(callee).is_some_and(|s| s != Service::Bounds)),
        Obstacle::Services,
    )?;
    let graph = Graph::of(item.function);
    refuse_if(!graph.flow.reducible, Obstacle::Irreducible)?;
    let private = footprint::private_bytes(unit, item.function);
    refuse_if(private.is_none_or(|bytes| bytes > MAX_PRIVATE_BYTES), Obstacle::LargeArrays)?;

    let instructions = item.function.instructions();
    let widths: Vec<_> = instructions.iter().map(|&instruction| width(instruction)).collect();
    let (all, wide) =
        (widths.iter().sum::<u64>(), widths.iter().filter(|&&width| width >= 8).sum::<u64>());
    let is_wide = 2 * wide > all;
    let has_pointer_vector =
        |value: &Value| value.ty().is_vector() && value.ty().scalar().is_pointer();
    refuse_if(instructions.iter().any(has_pointer_vector), Obstacle::WideTypes)?;
    refuse_if(all > MAX_OPERATIONS, Obstacle::TooLarge)?;
    let lanes = cpu.vector_bits() / 32;
    if instructions.into_iter().any(is_barrier) {
        refuse_if(is_wide, Obstacle::WideTypes)?;
        // Work-items that cooperate, yet never ask for their place in a row, are most likely a column.
        let asks = |d| item.uses(|input| input == Input::LocalId(d));
        refuse_if(required_size.is_none() && !asks(0) && (asks(1) || asks(2)), Obstacle::Column)?;
        let guess = if required_size.is_none() { row_of_group(unit, item) } else { None };
        let row = guess.map_or(most, |row| row.clamp(FEWEST_GUESSED, lanes).next_power_of_two());
        return Ok(Choice { lanes: lanes.min(row), ..Choice::GENERAL });
    }

    let mut survey = Survey::of(unit, item, &graph, lanes);
    if is_wide {
        // Each component takes a register, which pays only where the loops leave memory alone.
        refuse_if(!survey.only_computes(), Obstacle::WideTypes)?;
        let lanes = if widths.contains(&16) { lanes / 2 } else { lanes };
        return Ok(Choice { lanes: lanes.min(most), ..Choice::GENERAL });
    }
    let has_dimension =
        |d| item.uses(|input| input == Input::GlobalId(d) || input == Input::ShortGlobalId(d));
    let is_free_plane = !sees_groups && has_dimension(1);
    let mut axis = 0;
    for other in [1, 2].into_iter().filter(|&other| !sees_groups && has_dimension(other)) {
        if survey.scatter > 0 {
            item.transpose(other);
            let turned = Survey::of(unit, item, &graph, lanes);
            item.transpose(other);
            if 2 * turned.scatter < survey.scatter && !turned.mostly_gathers() {
                (axis, survey) = (other, turned);
            }
        }
    }
    refuse_if(survey.mostly_gathers(), Obstacle::Gathers)?;
    refuse_if(survey.mostly_rows(), Obstacle::Rows)?;
    if axis != 0 {
        item.transpose(axis);
    }
    // A group's rows are seldom longer than two vectors.
    let vectors =
        survey.vectors(cpu).min(if sees_groups && required_size.is_none() { 2 } else { 4 });
    Ok(Choice { lanes: most.min(vectors * lanes), axis, tiled: survey.crosses && is_free_plane })
}
