//! Work-groups whose rows are whole vectors, as most are. Their code needs no mask for the end of a row.

use std::array::from_fn;

use super::group::{Chunk, Group, ID_PERIOD};
use super::launch::Entry;
use crate::backend::item::Input;
use crate::ir::Value;

impl<'m> Entry<'_, 'm> {
    /// The highest dimension in which the kernel tells work-items apart.
    fn last_dimension(&self) -> usize {
        (0..3).rfind(|&d| self.needs_local_id(d)).unwrap_or(0)
    }

    /// Whether every chunk of a group has all its lanes, and it has no dimension that the kernel ignores.
    pub fn is_full(&self, group: &Group<'m>) -> Value<'m> {
        let (b, module) = (&self.builder, self.module);
        let rest = b.and(group.size[0], module.i64(i64::from(self.plan.lanes) - 1));
        let mut full = b.equal(rest, module.i64(0));
        for &size in &group.size[self.last_dimension() + 1..] {
            full = b.and(full, b.equal(size, module.i64(1)));
        }
        if self.item.input(Input::ShortGlobalId(0)).is_used() {
            let phase = b.and(group.first_item[0], module.i64(ID_PERIOD - 1));
            full = b.and(full, b.below(b.add(phase, group.size[0]), module.i64(ID_PERIOD + 1)));
        }
        full
    }

    /// The lanes of a full chunk.
    pub fn all_lanes(&self) -> Value<'m> {
        self.module.u64(u64::MAX >> (u64::BITS - self.plan.lanes))
    }

    /// Runs the first region of such a group, and returns the address behind the last frame. It is a
    /// single loop, since a row is often one chunk.
    pub fn first_full_region(&self, group: &Group<'m>, next: Value<'m>) -> Value<'m> {
        let (b, module, last) = (&self.builder, self.module, self.last_dimension());
        let (zero, lanes) = (module.i64(0), module.i64(self.plan.lanes.into()));
        let (before, top) = (b.block(), b.start_block());
        let local_id: [_; 3] = from_fn(|_| b.phi(zero.ty(), &[(zero, before)]));
        let frame = b.phi(module.pointer(), &[(self.scratch, before)]);
        self.start(group, &Chunk { local_id, lanes: self.all_lanes(), frame, inside: true }, next);
        let next_id = self.advance(local_id, lanes, &group.size[..last]);
        let next_frame = self.after(frame);
        local_id.iter().zip(next_id).for_each(|(phi, value)| phi.add_incoming(value, b.block()));
        frame.add_incoming(next_frame, b.block());
        b.repeat_while(b.below(next_id[last], group.size[last]), top);
        next_frame
    }
}
