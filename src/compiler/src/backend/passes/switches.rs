//! Turns a `switch` that only chooses constants into a table.
//!
//! Hardware makes a ROM of such a decoder. As branches it would be copied whole by unrolling, and
//! lanes would take its cases one after another.

use crate::backend::cost::TABULATED_CASES;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::Function;

/// Has LLVM make the tables, if some `switch` is large.
pub const TABULATE_SWITCHES: Pass = Pass {
    name: "tabulate-switches",
    optional: true,
    requires: &[Answered, LocalsPlaced],
    provides: &[],
    destroys: &[Canonical],
    run: tabulate,
};

fn tabulate(program: &mut Program) -> Result<()> {
    let mut blocks = program.module.definitions().into_iter().flat_map(Function::blocks);
    if !blocks.any(|block| block.successors().len() >= TABULATED_CASES) {
        return Ok(());
    }
    program.run_llvm("function(simplifycfg<switch-to-lookup>,loop-simplify)")
}
