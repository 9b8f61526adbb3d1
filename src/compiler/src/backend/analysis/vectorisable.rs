//! Whether work-items may run in the lanes of a vector. Whether they should is for the cost model.

use fabricl_format::finding::{self, Checks};

use super::convergence::Convergence;
use super::divergence::Divergence;
use super::footprint;
use super::graph::Graph;
use super::uniformity::Uniformity;
use super::waits::{ends_in_lockstep, waits};
use crate::backend::calls::{is_ordered_service, is_yield};
use crate::backend::item::Item;
use crate::ir::{Kind, Type};
use crate::sub_group::is_pause;

/// The most private memory that a work-item may have: a vector needs it for every lane at once.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

/// The checks that follow one work-item at a time.
pub const SEQUENTIAL: Checks = {
    use finding::Kind::{AsyncCopy, FailedRead, FalseIvdep, Race, Restrict, Unset};
    Checks::of(&[Restrict, Unset, FailedRead, Race, AsyncCopy, FalseIvdep])
};

/// Why vector code would be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("its checks follow one work-item at a time")]
    Checks,
    #[error("its barriers may diverge, and are checked for each work-item")]
    CheckedBarriers,
    #[error("a loop waits on a volatile or atomic value")]
    Waits,
    #[error("it uses printf, channels, pipes or RTL, which work-items must reach in turn")]
    Services,
    #[error("its work-items must run row by row, and do not differ within a row")]
    Order,
    #[error("a goto enters the middle of a loop")]
    Unstructured,
    #[error("a work-item has more than {MAX_PRIVATE_BYTES} bytes of private arrays")]
    LargeArrays,
    #[error("it has values that no vector can hold")]
    Types,
    #[error("a sub-group is not proved to reach its functions together")]
    Apart,
}

/// Proves that an item function may be vectorised, or says what stands in the way.
pub fn prove(item: Item, checks: Checks) -> Result<(), Obstacle> {
    let refuse_if = |condition, obstacle| if condition { Err(obstacle) } else { Ok(()) };
    refuse_if(checks.intersection(SEQUENTIAL).any(), Obstacle::Checks)?;
    let tree = footprint::call_tree(item.function);
    refuse_if(!Graph::of(item.function).is_structured(), Obstacle::Unstructured)?;
    let mut callees = tree.iter().filter(|&&function| function != item.function);
    refuse_if(!ends_in_lockstep(item) || callees.any(|&it| waits(it)), Obstacle::Waits)?;
    let mut instructions = tree.iter().flat_map(|function| function.instructions());
    refuse_if(instructions.any(|it| is_ordered_service(it) && !is_yield(it)), Obstacle::Services)?;
    let private = footprint::private_bytes(item.function);
    refuse_if(private.is_none_or(|bytes| bytes > MAX_PRIVATE_BYTES), Obstacle::LargeArrays)?;
    let mut types = item.function.instructions().into_iter().map(|it| it.ty());
    refuse_if(!types.all(has_vector_form), Obstacle::Types)?;
    let checks_barriers = checks.contains(finding::Kind::DivergentBarrier);
    refuse_if(checks_barriers && !Uniformity::of(item).lockstep, Obstacle::CheckedBarriers)
}

/// Whether a group's work-items must run in the order of their linear ids, so that lanes may lie only
/// along dimension 0. The `work_group_` functions rely on that order of their atomics on local memory,
/// and so does the [proof](ends_in_lockstep) that a loop may wait.
pub fn needs_linear_order(item: Item) -> bool {
    item.function.instructions().into_iter().any(|it| it.is_single_thread()) || waits(item.function)
}

/// Proves that the lanes of a sub-group would do each of its operations in one step.
pub fn prove_together(item: Item, lanes: u32) -> Result<(), Obstacle> {
    if item.function.instructions().into_iter().any(is_pause) {
        return Err(Obstacle::Waits);
    }
    let is_complete = Convergence::of(&Divergence::across_lanes(item, lanes)).is_complete();
    is_complete.then_some(()).ok_or(Obstacle::Apart)
}

fn has_vector_form(ty: Type) -> bool {
    match ty.kind() {
        Kind::Vector => !ty.scalar().is_pointer(),
        Kind::Array => has_vector_form(ty.member(0)),
        Kind::Struct => (0..ty.len()).all(|field| has_vector_form(ty.member(field))),
        _ => ty.is_void() || ty.bits() > 0,
    }
}
