//! Does a little arithmetic in all lanes, rather than branch around it.
//!
//! Whether any lane needs a block depends on the data, so the jump over it is often mispredicted.

use super::shape::{Shapes, UNIFORM};
use super::survey::width;
use crate::backend::graph::Graph;
use crate::backend::ir::{Builder, Opcode, Unit, Value};

/// The most operations that are cheaper than a jump.
const MOST_OPERATIONS: u64 = 10;

/// Moves the work of small blocks above the divergent branches that lead to them, and says whether
/// there were any. Simplifying the control flow then removes those branches.
pub fn hoist(unit: Unit, graph: &Graph, shapes: &Shapes) -> bool {
    let mut changed = false;
    for (block, predecessors) in graph.blocks.iter().zip(&graph.flow.predecessors) {
        let &[above] = &predecessors[..] else { continue };
        let branch = graph.blocks[above].terminator();
        let mut work = block.instructions();
        work.pop();
        let stays_in_loop = graph.flow.header[above] == graph.flow.header[graph.index[block]];
        if stays_in_loop
            && branch.condition().is_some_and(|test| shapes.of(test) != UNIFORM)
            && work.iter().all(|&instruction| is_quick_and_safe(instruction))
            && (1..=MOST_OPERATIONS).contains(&work.iter().copied().map(width).sum())
        {
            let builder = Builder::before(unit, branch);
            work.into_iter().for_each(|instruction| builder.adopt(instruction));
            changed = true;
        }
    }
    changed
}

fn is_quick_and_safe(instruction: Value) -> bool {
    use Opcode::*;
    const INTRINSICS: [&str; 9] =
        ["smin", "smax", "umin", "umax", "fabs", "fmuladd", "fshl", "fshr", "copysign"];
    matches!(
        instruction.opcode(),
        Some(
            LLVMAdd
                | LLVMSub
                | LLVMMul
                | LLVMShl
                | LLVMLShr
                | LLVMAShr
                | LLVMAnd
                | LLVMOr
                | LLVMXor
                | LLVMFAdd
                | LLVMFSub
                | LLVMFMul
                | LLVMFNeg
                | LLVMICmp
                | LLVMFCmp
                | LLVMSelect
                | LLVMTrunc
                | LLVMZExt
                | LLVMSExt
                | LLVMSIToFP
                | LLVMUIToFP
                | LLVMBitCast
        )
    ) || INTRINSICS.iter().any(|name| instruction.calls(name))
}
