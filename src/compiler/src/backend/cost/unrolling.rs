//! How much code unrolling may make.
//!
//! To hardware, a pragma may ask for thousands of copies. A processor gains nothing from that, and the
//! time of LLVM's vectorisers and code generator grows with the square of a block's size.

use crate::backend::analysis::nest::NestedLoop;
use crate::backend::analysis::pointers::root_of;
use crate::backend::calls::is_hint;
use crate::ir::{Opcode, Value};

/// The size up to which LLVM unrolls a loop unasked.
pub const UNASKED_SIZE: usize = 150;

/// The largest size of any unrolled loop.
pub const UNROLLED_SIZE: usize = 6000;

/// The size of a function beyond which its loops are not unrolled.
pub const FUNCTION_SIZE: usize = 10_000;

/// The most copies that are made of the loops over the rows of a line buffer, to find its shifts.
pub const UNROLLED_ROWS: usize = 128;

fn is_private(pointer: Value) -> bool {
    pointer.ty().is_pointer() && root_of(pointer).is(Opcode::Alloca)
}

/// What an instruction adds to the size of each copy of its loop.
pub fn unrolled_size(instruction: Value) -> usize {
    use Opcode::*;
    /// An element that is written becomes a value which the loops around have to carry.
    const PRIVATE_STORE: usize = 8;
    match instruction.opcode() {
        Some(Phi | GetElementPtr | Trunc | ZExt | SExt | Br) => 0,
        Some(Switch) => instruction.block().successors().len(),
        Some(Store) if is_private(instruction.operand(1)) => PRIVATE_STORE,
        _ => usize::from(!is_hint(instruction)),
    }
}

/// Whether to unroll a loop to this size. It may be larger if a private array could then live in registers.
pub fn is_worth_its_size(each: &NestedLoop, size: usize) -> bool {
    const PLAIN_SIZE: usize = 2048;
    let helps = |value: Value| match value.opcode() {
        Some(Opcode::GetElementPtr | Opcode::Phi) => value.operands().into_iter().any(is_private),
        // It bounds a loop inside, which can then be unrolled too.
        Some(Opcode::Br) => value.block() != each.latch() && value.block().unrolling().is_some(),
        _ => false,
    };
    size <= PLAIN_SIZE || size <= UNROLLED_SIZE && each.counted().into_iter().any(helps)
}
