//! Fetches ahead in loops that stride over an array by the size of the range.
//!
//! Each trip of such a loop is in another page, where the processor's own prefetcher cannot follow.

use super::survey::{DEPTH, comes_from};
use super::values::{Memory, Widener};
use crate::backend::ir::{Opcode, Value};
use crate::backend::item::Input;

const TRIPS_AHEAD: u64 = 8;
const LINE_BYTES: usize = 64;

impl Widener<'_> {
    /// Prefetches what a later trip reads, where this one reads `bytes` from `start` through `pointer`.
    pub fn look_ahead(&self, pointer: Value, start: Value, bytes: u64) {
        let sizes = [Input::GlobalSize(0), Input::Groups(0)].map(|input| self.item.input(input));
        let strides = |counter: Value| {
            let is_next = |next: Value| {
                next.is(Opcode::LLVMAdd)
                    && next.operands().contains(&counter)
                    && (next.operands().into_iter().filter(|&step| step != counter))
                        .any(|step| comes_from(step, &|value| sizes.contains(&value), DEPTH))
            };
            counter.is(Opcode::LLVMPHI) && counter.operands().into_iter().any(is_next)
        };
        if self.memory(pointer) != Memory::Shared || !comes_from(pointer, &strides, DEPTH) {
            return;
        }
        let (b, per_item) = (&self.builder, bytes / u64::from(self.lanes));
        let distance = b.mul(self.base(sizes[0]), self.unit.u64(TRIPS_AHEAD * per_item));
        for line in (0..bytes).step_by(LINE_BYTES) {
            b.prefetch(b.offset(start, b.add(distance, self.unit.u64(line))));
        }
    }
}
