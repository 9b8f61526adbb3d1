//! Which loops gain from being copied, unrolled or interleaved.

use super::measures::{comes_from, width};
use super::thresholds::VERSIONED_INSTRUCTIONS;
use crate::backend::analysis::loops::InnerLoop;
use crate::backend::analysis::pointers::array_of;
use crate::backend::analysis::ranges::Counter;
use crate::backend::item::{Input, Item};
use crate::ir::{Opcode, Value};

/// Whether a loop may have enough trips to pay for a test of its addresses, and is small enough to copy.
pub fn is_worth_promoting(counter: &Counter, instructions: usize) -> bool {
    const FEWEST_TRIPS: u64 = 8;
    let distance = counter.start.as_int().zip(counter.limit.as_int()).map(|(a, z)| a.abs_diff(z));
    distance.is_none_or(|it| it / counter.step.unsigned_abs() >= FEWEST_TRIPS)
        && instructions <= VERSIONED_INSTRUCTIONS
}

/// Whether an address seems to depend on the work-item. One that does not is cheap to read again.
pub fn may_differ_by_lane<'m>(item: Item<'m>, pointer: Value<'m>) -> bool {
    let ids: Vec<_> =
        Input::all().filter(|it| it.counts_lanes()).map(|it| item.input(it)).collect();
    comes_from(pointer, &|value| ids.contains(&value))
}

/// Whether a short loop goes through a private array that could live in registers were it unrolled.
pub fn is_worth_unrolling<'m>(inner: &InnerLoop<'m>) -> bool {
    const MOST_INSTRUCTIONS: usize = 24;
    const MOST_ELEMENTS: u64 = 64;
    let goes_through = |access: Value<'m>| {
        let pointer = access.address()?;
        let step = inner.step(pointer).filter(|&step| step != 0)?.unsigned_abs();
        Some(array_of(pointer)?.allocated_size()? <= step.saturating_mul(MOST_ELEMENTS))
    };
    inner.blocks.len() == 1
        && inner.instructions().count() <= MOST_INSTRUCTIONS
        && inner.instructions().any(|access| goes_through(access) == Some(true))
}

/// How many vectors of trips to run side by side, if a loop is a long pipeline, each stage of which
/// works on what the one before made in the last trip. In a single vector, each would wait for that.
pub fn interleave_count<'m>(inner: &InnerLoop<'m>) -> Option<u32> {
    const FEWEST_STAGES: usize = 8;
    const SIDE_BY_SIDE: u32 = 4;
    let [block] = inner.blocks[..] else { return None };
    let is_carried = |value: Value<'m>| value.is(Opcode::Phi) && inner.holds(value);
    let is_stage = |&phi: &Value<'m>| {
        let next = inner.next(phi).filter(|&next| inner.holds(next) && !is_carried(next));
        let inputs = next.map(Value::operands).unwrap_or_default();
        !inputs.contains(&phi) && inputs.into_iter().any(is_carried)
    };
    (block.phis().into_iter().filter(is_stage).count() >= FEWEST_STAGES).then_some(SIDE_BY_SIDE)
}

/// How many trips of a loop to make at once, so that these accesses reach a stretch of each lane's row.
pub fn trips_at_once(inner: &InnerLoop, accesses: &[Value]) -> Option<u32> {
    const MOST_INSTRUCTIONS: u64 = 480;
    const MOST_VECTORS: u64 = 16;
    const STRETCH_BYTES: u64 = 32;
    let widest = accesses.iter().map(|it| it.accessed_type().size()).max()?;
    let size: u64 = inner.instructions().map(width).sum();
    let fits = |trips: u64| {
        trips * widest <= STRETCH_BYTES
            && trips * size <= MOST_INSTRUCTIONS
            && (trips <= 4 || trips * accesses.len() as u64 <= MOST_VECTORS)
    };
    [8, 4, 2].into_iter().find(|&trips| fits(trips.into()))
}
