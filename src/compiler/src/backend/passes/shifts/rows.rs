//! Unrolls the loops over the rows of a line buffer.
//!
//! Such a loop may be inside the long one, or around it. Once it is unrolled, both come to the same.

use super::streams::destination;
use super::trips::Loop;
use super::writes;
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::nest::{Counters, NestedLoop};
use crate::backend::analysis::pointers::array_of;
use crate::backend::cost::{self, UNROLLED_ROWS, UNROLLED_SIZE};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Block, FULL_UNROLLING, Function, NO_UNROLLING, Opcode, Value};

/// Marks a loop that is kept from being unrolled only for now.
const HELD: &str = "fabricl.loop.held";

/// Unrolls those loops and no others. Returns whether there were any.
pub fn unroll(program: &mut Program) -> Result<bool> {
    let functions = program.module.definitions();
    let rows: Vec<_> = functions.iter().copied().flat_map(row_loops).collect();
    if rows.is_empty() {
        return Ok(false);
    }
    for function in functions {
        for latch in NestedLoop::all(&Graph::of(function)).iter().map(NestedLoop::latch) {
            if rows.contains(&latch) {
                latch.forget_unrolling();
                latch.add_loop_property(FULL_UNROLLING, None);
            } else if !latch.has_loop_property(NO_UNROLLING) {
                [HELD, NO_UNROLLING].into_iter().for_each(|it| latch.add_loop_property(it, None));
            }
        }
    }
    program.run_llvm(
        "function(loop(loop-deletion,loop-unroll-full),instcombine<no-verify-fixpoint>,\
        simplifycfg,loop-simplify)",
    )?;
    let blocks = program.module.definitions().into_iter().flat_map(Function::blocks);
    for latch in blocks.filter(|it| it.has_loop_property(HELD)) {
        latch.remove_loop_properties(&[HELD, NO_UNROLLING]);
    }
    Ok(true)
}

/// Their latches.
fn row_loops(function: Function<'_>) -> Vec<Block<'_>> {
    let graph = Graph::of(function);
    let loops = NestedLoop::all(&graph);
    loops.iter().filter_map(|long| rows_of(long, &loops)).flatten().collect()
}

/// Those of one long loop, if it may be a shift, and they have few and no more trips than it.
fn rows_of<'a, 'm>(
    long: &NestedLoop<'a, 'm>,
    loops: &[NestedLoop<'a, 'm>],
) -> Option<Vec<Block<'m>>> {
    let (found, instructions) = (Loop::of(long)?, long.instructions());
    let written: Vec<_> = instructions.iter().copied().filter(|&it| writes(it)).collect();
    let is_plain = found.is_plain() && written.iter().all(|&it| may_shift(it));
    written.first().filter(|_| is_plain)?;

    let chooses_row = |around: &NestedLoop<'a, 'm>| {
        let counted = around.counted();
        written.iter().any(|&it| counted.contains(&destination(it)))
    };
    let (mut rows, mut copies, mut size) = (Vec::new(), 1, 0);
    for other in loops.iter().filter(|it| long.encloses(it) || it.encloses(long) && chooses_row(it))
    {
        let trips = other.trips(&Counters::new(), UNROLLED_ROWS + 1).map(|trips| trips.len());
        // Of two with as many trips, the inner is taken for the long one.
        let most = usize::try_from(found.trips).ok()? - usize::from(long.encloses(other));
        copies *= trips.filter(|&trips| trips <= most && copies * trips <= UNROLLED_ROWS)?;
        size = size.max(other.instructions().into_iter().map(cost::unrolled_size).sum());
        rows.push(other.latch());
    }
    (copies * size <= UNROLLED_SIZE).then_some(rows)
}

/// Whether a write could clear a private array, or copy within one.
fn may_shift(write: Value) -> bool {
    use Opcode::*;
    let value = write.operand(0);
    let is_copy = !write.is(Store)
        || value.is_zero()
        || matches!(value.opcode(), Some(Phi | Select | ShuffleVector))
        || value.is(Load) && {
            let from = value.operand(0);
            array_of(from) == array_of(destination(write)) || from.is(Phi) || from.is(Select)
        };
    is_copy && array_of(destination(write)).is_some()
}
