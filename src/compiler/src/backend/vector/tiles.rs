//! Guesses how wide a kernel's groups are from the tiles that it keeps in local memory.

use super::survey::{DEPTH, comes_from};
use super::values::Memory;
use crate::backend::ir::{Opcode, Unit, Value};
use crate::backend::item::{Input, Item};
use crate::backend::offsets::Offsets;

/// The most work-items that a row of a group is likely to have, if the kernel says `tile[y][x]`.
pub fn row_of_group(unit: Unit, item: Item) -> Option<u32> {
    let follows = |index: Value, dimension| {
        comes_from(index, &|value| value == item.input(Input::LocalId(dimension)), DEPTH)
    };
    let columns = |access: Value| {
        let pointer = access.operand(access.address_index()?);
        let steps = pointer.with_bases().filter(|step| step.is(Opcode::LLVMGetElementPtr));
        let terms: Vec<_> = steps.flat_map(|step| Offsets::of(unit, step).terms).collect();
        let stride = |along, across| {
            let term = terms.iter().find(|it| follows(it.0, along) && !follows(it.0, across));
            term.map(|&(_, bytes)| bytes)
        };
        let columns = u32::try_from(stride(1, 0)?.checked_div(stride(0, 1)?)?).ok()?;
        (Memory::of(item, pointer) == Memory::Local && columns > 1).then_some(columns)
    };
    let widest = item.function.instructions().into_iter().filter_map(columns).max()?;
    // Up to a third of a tile is padding, or a border around the group.
    Some(widest - widest / 3)
}
