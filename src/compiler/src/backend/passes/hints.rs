//! Tells LLVM what to do with the loops of single tasks. It does so only where it is safe.

use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::loops::InnerLoop;
use crate::backend::cost;
use crate::backend::item::Input;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;

/// Asks for loops over small private arrays to be unrolled, so that those can live in registers.
pub const HINT_UNROLLING: Pass = Pass {
    name: "hint-unrolling",
    optional: true,
    requires: &[Answered, Scalar],
    provides: &[],
    destroys: &[],
    run: |program| {
        hint(program, |inner| cost::is_worth_unrolling(inner).then_some(("unroll.full", None)))
    },
};

/// Asks for long pipelines to run several vectors of trips at once.
pub const HINT_INTERLEAVING: Pass = Pass {
    name: "hint-interleaving",
    optional: true,
    requires: &[Answered, Scalar],
    provides: &[],
    destroys: &[],
    run: |program| {
        hint(program, |inner| Some(("interleave.count", Some(cost::interleave_count(inner)?))))
    },
};

/// A property of a loop, named as after `llvm.loop.`, with its number if it takes one.
type Hint = (&'static str, Option<u32>);

fn hint(program: &mut Program, choose: fn(&InnerLoop) -> Option<Hint>) -> Result<()> {
    for (task, _) in program.items().filter(|(item, _)| !item.uses(Input::counts_lanes)) {
        for inner in InnerLoop::all(&Graph::of(task.function)) {
            let (Some((name, number)), [block]) = (choose(&inner), &inner.blocks[..]) else {
                continue;
            };
            block.add_loop_property(&format!("llvm.loop.{name}"), number);
        }
    }
    Ok(())
}
