//! The loops over the rows of a group or of the range, in which its first region runs.

use std::array::from_fn;

use super::group::{Chunk, Group, ID_PERIOD};
use super::launch::Entry;
use crate::backend::item::Input;
use crate::ir::Value;

/// Some of the rows of a range.
#[derive(Clone, Copy)]
pub struct Share<'m> {
    /// The position of the first work-item, and the one after the last.
    pub from: [Value<'m>; 3],
    pub to: [Value<'m>; 3],
    /// The place in each row from which whole chunks have code of their own, if they have any.
    pub inside_from: Option<Value<'m>>,
}

impl<'m> Entry<'_, 'm> {
    /// Runs the first region, for all of a group or for a `share` of it.
    /// Returns the address behind the last frame.
    pub fn first_region(
        &self,
        group: &Group<'m>,
        share: Option<Share<'m>>,
        next: Value<'m>,
    ) -> Value<'m> {
        let (b, module) = (&self.builder, self.module);
        let (long, lanes) = (module.int(64), module.i64(self.plan.lanes.into()));
        let size = self.extent(group);
        let (before, row) = (b.block(), b.start_block());
        let start: [_; 3] =
            from_fn(|d| b.phi(long, &[(share.map_or(long.zero(), |it| it.from[d]), before)]));
        let row_frame = b.phi(module.pointer(), &[(self.scratch, before)]);
        let in_row_of = |a: [Value<'m>; 3], other: [Value<'m>; 3]| {
            b.and(b.equal(a[1], other[1]), b.equal(a[2], other[2]))
        };
        let mut end = share
            .map_or(size[0], |Share { to, .. }| b.select(in_row_of(start, to), to[0], size[0]));
        if self.plan.lanes > 1 && self.item.input(Input::ShortGlobalId(0)).is_used() {
            let phase = b.and(b.add(group.first_item[0], start[0]), module.i64(ID_PERIOD - 1));
            end = b.min(end, b.add(start[0], b.sub(module.i64(ID_PERIOD), phase)));
        }

        let inside = share.and_then(|it| it.inside_from);
        if let Some(inside) = inside {
            end = b.select(b.below(start[0], inside), b.min(end, inside), end);
        }

        // A last, partial chunk has a turn of its own, so that the lanes stay the same for a turn.
        let left = b.sub(end, start[0]);
        let full = b.and(left, b.sub(long.zero(), lanes));
        end = b.select(b.non_zero(full), b.add(start[0], full), end);
        let in_use = b.lshr(module.i64(-1), b.sub(module.i64(64), b.min(lanes, left)));

        let turn = |lanes, inside| {
            let first = Chunk { local_id: start, lanes, frame: row_frame, inside };
            vec![self.along_row(group, &first, end, next)]
        };
        let next_frame = match inside {
            Some(inside) => {
                let is_inside = b.and(b.non_zero(full), b.not(b.below(start[0], inside)));
                b.either(is_inside, || turn(self.all_lanes(), true), || turn(in_use, false))[0]
            }
            None => turn(in_use, false)[0],
        };

        let next_start = self.advance(start, b.sub(end, start[0]), &size[..2]);
        start
            .into_iter()
            .zip(next_start)
            .chain([(row_frame, next_frame)])
            .for_each(|(phi, value)| phi.add_incoming(value, b.block()));
        let more = match share {
            Some(Share { to, .. }) => {
                b.not(b.and(in_row_of(next_start, to), b.equal(next_start[0], to[0])))
            }
            None => b.below(next_start[2], size[2]),
        };
        b.repeat_while(more, row);
        next_frame
    }

    /// Runs the first region of like chunks, from `first` up to `end`. Returns the address behind their frames.
    fn along_row(
        &self,
        group: &Group<'m>,
        first: &Chunk<'m>,
        end: Value<'m>,
        next: Value<'m>,
    ) -> Value<'m> {
        let (b, [start, y, z]) = (&self.builder, first.local_id);
        let (before, top) = (b.block(), b.start_block());
        let [x, frame] = [start, first.frame].map(|it| b.phi(it.ty(), &[(it, before)]));
        self.start(group, &Chunk { local_id: [x, y, z], frame, ..*first }, next);
        let next_x = b.add(x, self.module.i64(self.plan.lanes.into()));
        let next_frame = self.after(frame);
        x.add_incoming(next_x, b.block());
        frame.add_incoming(next_frame, b.block());
        b.repeat_while(b.below(next_x, end), top);
        next_frame
    }
}
