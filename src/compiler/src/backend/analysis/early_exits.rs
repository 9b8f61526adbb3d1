//! The tests at a kernel's start by which work-items outside a box leave before they do anything.

use std::iter::successors;

use super::conditions::{Fact, facts};
use crate::backend::calls::only_reads;
use crate::backend::item::{Input, Item};
use crate::ir::{Block, Opcode, Predicate, Value};

/// How many operations deep an expression is followed, and how many blocks a way out may have.
const DEPTH: u32 = 6;

/// A test that a work-item passes if `place` compares with `bound` as `predicate` says.
pub struct Limit<'m> {
    /// The comparison as the kernel has it, and its result for a work-item that passes.
    pub fact: Fact<'m>,
    /// It rises by one along `dimension` and is the same along the others, unless it wraps.
    pub place: Value<'m>,
    pub dimension: usize,
    /// Never [`Predicate::Ne`].
    pub predicate: Predicate,
    /// It is the same for a whole group, and for the whole range if the kernel cannot tell groups apart.
    pub bound: Value<'m>,
}

/// The limits of an item function. A work-item that fails any has no effect. Places and bounds follow
/// from its parameters by arithmetic that cannot trap.
pub fn limits(item: Item<'_>) -> Vec<Limit<'_>> {
    let (mut found, mut block, mut seen) = (Vec::new(), item.function.entry(), Vec::new());
    while is_idle(block) && !seen.contains(&block) {
        seen.push(block);
        block = match (&block.successors()[..], block.terminator().condition()) {
            (&[next], _) => next,
            (&[yes, no], Some(condition)) if leaves(yes) != leaves(no) => {
                found.extend(
                    facts(condition, leaves(no)).into_iter().filter_map(|it| limit(item, it)),
                );
                if leaves(no) { yes } else { no }
            }
            _ => break,
        };
    }
    found
}

fn is_idle(block: Block) -> bool {
    block.instructions().into_iter().all(only_reads)
}

/// Whether a work-item that comes to a block does nothing more.
fn leaves(block: Block) -> bool {
    let way = successors(Some(block), |block| block.successors().as_array().map(|&[next]| next));
    let mut idle = way.take(DEPTH as usize).take_while(|&block| is_idle(block));
    idle.any(|block| block.terminator().is(Opcode::Ret))
}

fn limit<'m>(item: Item<'m>, fact: Fact<'m>) -> Option<Limit<'m>> {
    let (mut place, mut bound) = (fact.test.operand(0), fact.test.operand(1));
    let mut predicate = fact.predicate();
    if is_fixed(item, place, DEPTH) {
        (place, bound, predicate) = (bound, place, predicate.swapped());
    }
    if predicate == Predicate::Ne {
        predicate = Some(Predicate::Ugt).filter(|_| bound.as_int() == Some(0))?;
    }
    let dimension = rises_along(item, place, DEPTH).filter(|_| is_fixed(item, bound, DEPTH))?;
    Some(Limit { fact, place, dimension, predicate, bound })
}

/// The dimension along which a number of 32 or 64 bits rises by one.
fn rises_along<'m>(item: Item<'m>, value: Value<'m>, depth: u32) -> Option<usize> {
    use Opcode::*;
    let ids = [Input::GlobalId, Input::ShortGlobalId, Input::LocalId];
    let is_word = value.ty().is_int() && matches!(value.ty().bits(), 32 | 64);
    let depth = depth.checked_sub(1).filter(|_| is_word)?;
    let fixed = |index| is_fixed(item, value.operand(index), depth);
    let rising = match value.opcode() {
        None => return (0..3).find(|&d| ids.iter().any(|id| item.input(id(d)) == value)),
        Some(Trunc | SExt | ZExt) => 0,
        Some(Add | Sub) if fixed(1) => 0,
        Some(Add) if fixed(0) => 1,
        _ => return None,
    };
    rises_along(item, value.operand(rising), depth)
}

/// Whether an integer does not depend on a work-item's place in its group.
fn is_fixed<'m>(item: Item<'m>, value: Value<'m>, depth: u32) -> bool {
    use Opcode::*;
    if !value.ty().is_int() || depth == 0 {
        return false;
    }
    if !value.is_instruction() {
        let mut own = Input::all().filter(|it| it.differs_in_group() || it.counts_lanes());
        let is_parameter = item.function.parameters().contains(&value);
        return value.as_int().is_some() || is_parameter && own.all(|it| item.input(it) != value);
    }
    let constant = || value.operand(1).as_int();
    let is_defined = match value.opcode() {
        Some(Add | Sub | Mul | And | Or | Xor | Trunc | SExt | ZExt) => true,
        Some(Shl | LShr | AShr) => {
            constant().is_some_and(|by| (0..value.ty().bits().into()).contains(&by))
        }
        Some(SDiv | UDiv) => constant().is_some_and(|divisor| divisor > 0),
        _ => false,
    };
    is_defined && value.operands().into_iter().all(|operand| is_fixed(item, operand, depth - 1))
}
