//! The loops for a work-group whose work-items take turns, within sub-groups and between them.
//!
//! A *stretch* runs from one barrier to the next, in *passes* over the sub-groups. In a pass, a
//! sub-group runs in *rounds* of its lanes, from one operation to the next, until it has none left or a
//! lane pauses. Only then is there another pass.

use super::group::{Chunk, Group, LOCAL_ID_AT, REGION_AT};
use super::launch::Entry;
use crate::backend::item::END;
use crate::backend::program::Turns;
use crate::ir::Value;

/// The first and the last of some regions.
type Span<'m> = [Value<'m>; 2];

impl<'m> Entry<'_, 'm> {
    /// Runs a group from its start to its end.
    pub fn take_turns(&self, group: &Group<'m>, turns: Turns) {
        let (b, module) = (&self.builder, self.module);
        let (int, zero, lanes) = (module.int(32), module.i64(0), module.i64(turns.lanes.into()));
        let items = self.extent(group)[0];
        let sub_groups = b.lshr(
            b.add(items, b.sub(lanes, module.i64(1))),
            module.i64(turns.lanes.ilog2().into()),
        );
        let frames_end = self.frame(items);
        let tray_bytes = module.u64(self.regions.kept_bytes);
        b.fill_bytes(frames_end, module.int(8).zero(), b.mul(sub_groups, tray_bytes));
        b.count(zero, items, |id| {
            b.store(module.i32(END), self.header(self.frame(id), REGION_AT));
            b.store(b.resize(id, int, false), self.header(self.frame(id), LOCAL_ID_AT));
        });

        let (wanted, next, pauses) =
            ([int; 2].map(|it| b.variable(it)), b.variable(int), b.variable(module.int(1)));
        b.store(module.i32(END), next);
        let stretch = b.start_block();
        wanted.into_iter().for_each(|end| _ = b.store(b.get(next), end));
        let pass = b.start_block();
        b.store(module.bool(false), pauses);
        b.count(zero, sub_groups, |number| {
            let first = b.mul(number, lanes);
            let ids = [first, b.min(b.add(first, lanes), items)];
            let tray = b.offset(frames_end, b.mul(number, tray_bytes));
            let has_paused = self.rounds(group, turns, ids, tray, wanted.map(|end| b.get(end)));
            b.store(b.or(b.get(pauses), has_paused), pauses);
        });
        b.store(module.i32(turns.first_pause), wanted[0]);
        b.store(module.i32(-1), wanted[1]);
        b.repeat_while(b.get(pauses), pass);

        // Work-items that have returned early do not end the others.
        b.store(module.i32(END), next);
        self.each_frame(frames_end, |_, waits_for| self.raise(next, waits_for));
        if self.check {
            self.check_arrival(group, frames_end, b.get(next));
        }
        b.repeat_while(b.non_zero(b.get(next)), stretch);
    }

    /// Runs the sub-group that has the linear ids from one up to another, starting with the lanes that wait
    /// for a region in `first`. Returns whether any lane has paused.
    fn rounds(
        &self,
        group: &Group<'m>,
        turns: Turns,
        [start, end]: [Value<'m>; 2],
        tray: Value<'m>,
        first: Span<'m>,
    ) -> Value<'m> {
        let (b, module) = (&self.builder, self.module);
        let (int, zero) = (module.int(32), module.i64(0));
        let exchanges: Span =
            [turns.first_exchange, turns.first_pause - 1].map(|it| module.i32(it));
        // Barriers have the lowest numbers and pauses the highest, so this tells what is to do.
        let highest = b.variable(int);
        let (before, round) = (b.block(), b.start_block());
        let wanted = first.map(|region| b.phi(int, &[(region, before)]));
        b.store(module.i32(END), highest);
        b.count(start, end, |id| {
            let chunk = Chunk {
                local_id: [id, zero, zero],
                lanes: module.i64(1),
                frame: self.frame(id),
                inside: false,
            };
            let state = self.header(chunk.frame, REGION_AT);
            let region = b.load(int, state);
            b.when(self.holds(wanted, region), || {
                b.store(
                    self.call(self.item.function, group, &chunk, region, [self.kept[0], tray]),
                    state,
                );
            });
            self.raise(highest, b.load(int, state));
        });
        let (highest, again, done) = (b.get(highest), b.new_block(), b.new_block());
        b.branch(self.holds(exchanges, highest), again, done);

        b.go_to(again);
        b.copy_bytes(self.kept[0], tray, self.regions.kept_bytes);
        b.clear_bytes(tray, turns.lanes.into());
        wanted.into_iter().zip(exchanges).for_each(|(phi, end)| phi.add_incoming(end, b.block()));
        b.jump(round);
        b.go_to(done);
        b.below(exchanges[1], highest)
    }

    fn holds(&self, [first, last]: Span<'m>, region: Value<'m>) -> Value<'m> {
        let b = &self.builder;
        b.not(b.or(b.below(region, first), b.below(last, region)))
    }

    /// The frame of the work-item with a linear id.
    fn frame(&self, id: Value<'m>) -> Value<'m> {
        let b = &self.builder;
        b.offset(self.scratch, b.mul(id, self.module.u64(self.regions.frame_bytes)))
    }
}
