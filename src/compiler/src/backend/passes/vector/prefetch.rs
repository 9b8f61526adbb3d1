//! Prefetches for the contiguous accesses that the cost model names.

use super::values::Widener;
use crate::backend::cost::{LINE_BYTES, Prefetch};
use crate::ir::{Builder, Value};

impl<'m> Widener<'_, 'm> {
    /// Looks ahead of an access that covers `bytes` from `start`.
    pub fn look_ahead(&self, access: Value<'m>, start: Value<'m>, bytes: u64) {
        let (b, module) = (&self.builder, self.module);
        let distance = match self.prefetches.get(&access) {
            None => return,
            Some(&Prefetch::Chunks(chunks)) => module.u64(chunks * bytes.max(LINE_BYTES)),
            Some(&Prefetch::Trips(trips)) => {
                let (now, last) = (b.address(start), b.variable(module.int(64)));
                Builder::after(b.block().function(), last).store(module.i64(0), last);
                let step = b.sub(now, b.get(last));
                b.store(now, last);
                b.mul(step, module.u64(trips))
            }
        };
        for line in 0..bytes.div_ceil(LINE_BYTES) {
            b.prefetch(b.offset(start, b.add(distance, module.u64(line * LINE_BYTES))));
        }
    }
}
