//! The loops over the work-groups that one call of an entry point is given.

use std::array::from_fn;

use super::group::{Chunk, Group};
use super::launch::Entry;
use super::rows::Share;
use crate::backend::cost::{self, TILE_ROWS};
use crate::backend::item::{END, Input};
use crate::backend::passes::linear_ids::position;
use crate::ir::{Opcode, Value};

impl<'m> Entry<'_, 'm> {
    /// Puts the lanes' dimension first, or back in its place.
    pub fn turn(&self, mut values: [Value<'m>; 3]) -> [Value<'m>; 3] {
        values.swap(0, self.plan.axis);
        values
    }

    /// The whole range, with the lanes' dimension first.
    pub fn range(&self) -> Group<'m> {
        Group {
            id: [self.module.i64(0); 3],
            size: self.turn(self.global_size),
            first_item: self.turn(self.global_offset),
        }
    }

    /// The loop over `count` work-groups or tiles of one `size`, of which the range has `all`.
    pub fn run_blocks(
        &self,
        range: &Group<'m>,
        size: [Value<'m>; 3],
        all: [Value<'m>; 3],
        first: Value<'m>,
        count: Value<'m>,
    ) {
        let (b, module) = (&self.builder, self.module);
        let (long, one) = (module.int(64), module.i64(1));
        let start = position(b, first, all);
        let (before, top) = (b.block(), b.start_block());
        let id = start.map(|value| b.phi(long, &[(value, before)]));
        let left = b.phi(long, &[(count, before)]);

        let skipped: [_; 3] = from_fn(|d| b.mul(id[d], size[d]));
        self.run_group(&Group {
            id,
            size: from_fn(|d| b.min(size[d], b.sub(range.size[d], skipped[d]))),
            first_item: from_fn(|d| b.add(range.first_item[d], skipped[d])),
        });

        let (next, still_left) = (self.advance(id, one, &all[..2]), b.sub(left, one));
        id.into_iter()
            .zip(next)
            .chain([(left, still_left)])
            .for_each(|(phi, value)| phi.add_incoming(value, b.block()));
        b.repeat_while(b.non_zero(still_left), top);
    }

    /// For a kernel that cannot tell its groups apart: runs the same share of all chunks, or of tiles of
    /// them, as the given groups are of all groups. Vectors are then full, whatever size the caller
    /// chose for groups.
    pub fn run_share(&self, first: Value<'m>, count: Value<'m>) {
        let (b, module, (whole, inside)) = (&self.builder, self.module, self.clip(&self.range()));
        let (long, lanes) = (module.int(64), module.i64(self.plan.lanes.into()));
        let rows = if self.plan.tiled { TILE_ROWS } else { 1 };
        let size = [lanes, module.i64(rows), module.i64(1)];
        let chunks = from_fn(|d| {
            b.binary(Opcode::UDiv, b.add(whole.size[d], b.sub(size[d], module.i64(1))), size[d])
        });

        // Any rising map does, provided that it starts at 0 and ends at the last chunk.
        let [all_chunks, all_groups] = [chunks, self.groups].map(|[x, y, z]| b.mul(b.mul(x, y), z));
        let real = |value| b.cast(Opcode::SIToFP, value, module.double());
        let ratio = b.binary(Opcode::FDiv, real(all_chunks), real(all_groups));
        let [start, stop] = [first, b.add(first, count)].map(|group| {
            let scaled = b.cast(Opcode::FPToSI, b.binary(Opcode::FMul, real(group), ratio), long);
            b.select(b.equal(group, all_groups), all_chunks, b.min(scaled, all_chunks))
        });

        let next = b.variable(module.int(32));
        b.when(b.below(start, stop), || {
            if self.plan.tiled {
                return self.run_blocks(&whole, size, chunks, start, b.sub(stop, start));
            }
            if self.item.uses(Input::differs_in_group) {
                let [from, to] = [start, stop]
                    .map(|chunk| position(b, chunk, chunks))
                    .map(|[x, y, z]| [b.mul(x, lanes), y, z]);
                let inside_from =
                    cost::is_worth_specialising_range(self.item, self.plan).then_some(inside);
                self.first_region(&whole, Some(Share { from, to, inside_from }), next);
                return;
            }
            let chunk = Chunk {
                local_id: whole.id,
                lanes: module.i64(1),
                frame: self.scratch,
                inside: false,
            };
            b.count(start, stop, |_| self.run(&whole, &chunk, END, next));
        });
    }
}
