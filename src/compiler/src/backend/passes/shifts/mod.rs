//! Long shift registers.
//!
//! An FPGA kernel moves every element of a private array along by one in each cycle, which costs
//! the hardware nothing. Unrolled, a short one lives in registers. A long one, such as a line buffer
//! with a few taps, would be thousands of moves. So a long shifting loop first becomes a `memmove`
//! ([`FIND_SHIFTS`]). Once the rest is unrolled, the taps can be counted ([`LOWER_SHIFTS`]): if most elements
//! are taps the moves are written out after all, and otherwise the array becomes a window that
//! slides over a larger one, and nothing moves.

mod find;
mod lower;
mod rows;
mod streams;
mod trips;
mod window;

use std::ops::Range;

pub use find::FIND_SHIFTS;
pub use lower::LOWER_SHIFTS;

use crate::backend::calls;
use crate::ir::{Opcode, Value};

/// Whether an instruction is a plain store or `memcpy`.
fn writes(instruction: Value) -> bool {
    instruction.is(Opcode::Store) && !instruction.is_atomic() && !instruction.is_volatile()
        || instruction.calls("memcpy") && instruction.operand(3).is_zero()
}

/// Whether a call has no use for its pointers once it has returned.
fn borrows(call: Value) -> bool {
    call.intrinsic().is_some() && call.ty().is_void()
        || call.callee().and_then(calls::service).is_some()
}

/// Whether two ranges have nothing in common.
fn are_apart(one: &Range<i64>, other: &Range<i64>) -> bool {
    one.end <= other.start || other.end <= one.start
}
