//! The loops over the regions and the chunks of one work-group.

use std::array::from_fn;

use fabricl_format::abi::Service;

use super::launch::Entry;
use crate::backend::cost;
use crate::backend::item::{END, FRAME_HEADER_BYTES, Input};
use crate::backend::passes::linear_ids::position;
use crate::ir::{Block, Function, Value};

/// A frame's header: the lanes in use, the region that the chunk waits for, and its local ids.
const LANES_AT: usize = 0;
pub const REGION_AT: usize = 8;
pub const LOCAL_ID_AT: usize = 12;
const _: () = assert!((LOCAL_ID_AT + 3 * 4) as u64 <= FRAME_HEADER_BYTES);

/// A chunk never spans a multiple of this in global ids, so that they do not wrap as `int`.
pub const ID_PERIOD: i64 = 1 << 31;

/// One work-group or, if the kernel cannot tell, a tile or the whole range.
pub struct Group<'m> {
    pub id: [Value<'m>; 3],
    pub size: [Value<'m>; 3],
    pub first_item: [Value<'m>; 3],
}

/// The work-items of one call of the item function.
pub struct Chunk<'m> {
    pub local_id: [Value<'m>; 3],
    pub lanes: Value<'m>,
    pub frame: Value<'m>,
    /// Whether they are known to get past the kernel's early exits.
    pub inside: bool,
}

impl<'m> Entry<'_, 'm> {
    fn has_barriers(&self) -> bool {
        self.regions.frame_bytes != 0
    }

    pub fn needs_local_id(&self, dimension: usize) -> bool {
        let from_it =
            [Input::LocalId, Input::GlobalId, Input::ShortGlobalId].map(|input| input(dimension));
        dimension == 0
            || self.check
            || from_it.into_iter().any(|input| self.item.input(input).is_used())
    }

    /// The box whose rows are run.
    pub fn extent(&self, group: &Group<'m>) -> [Value<'m>; 3] {
        let (b, [x, y, z], one) = (&self.builder, group.size, self.module.i64(1));
        if self.sub_group_size.is_some() { [b.mul(b.mul(x, y), z), one, one] } else { group.size }
    }

    /// Moves a position `step` places along dimension 0, carrying into the next at each of these limits.
    pub fn advance(
        &self,
        position: [Value<'m>; 3],
        step: Value<'m>,
        limits: &[Value<'m>],
    ) -> [Value<'m>; 3] {
        let (b, mut carry) = (&self.builder, step);
        from_fn(|d| {
            let moved = b.add(position[d], carry);
            let Some(&limit) = limits.get(d) else {
                carry = moved.ty().zero();
                return moved;
            };
            let wraps = b.equal(moved, limit);
            carry = b.resize(wraps, moved.ty(), false);
            b.select(wraps, moved.ty().zero(), moved)
        })
    }

    /// Runs a group from its start to its end.
    pub fn run_group(&self, group: &Group<'m>) {
        if let Some(turns) = self.regions.turns {
            return self.take_turns(group, turns);
        }
        let run = |is_full| {
            self.run_regions(group, is_full);
            Vec::new()
        };
        let (b, window) = (&self.builder, self.window(group));
        b.when(self.is_open(&window), || {
            if self.sub_group_size.is_none() && cost::is_worth_specialising(self.item, self.plan) {
                let is_full = b.and(self.is_full(group), self.covers(&window, group));
                b.either(is_full, || run(true), || run(false));
            } else {
                run(false);
            }
        });
    }

    fn run_regions(&self, group: &Group<'m>, is_full: bool) {
        let (b, regions) = (&self.builder, self.regions);
        // The region that the group goes on in: the highest that any chunk asks for, so that
        // work-items that have returned early do not end the others.
        let next = b.variable(self.module.int(32));
        b.store(self.module.i32(END), next);
        let frames_end = match is_full {
            true => self.first_full_region(group, next),
            false => self.first_region(group, None, next),
        };
        if !self.has_barriers() {
            return;
        }
        let done = b.new_block();
        let starts: Vec<Block> = regions.next.iter().skip(1).map(|_| b.new_block()).collect();
        for (region, successors) in (0..).zip(&regions.next) {
            if region != END {
                b.go_to(starts[region as usize - 1]);
                b.store(self.module.i32(END), next);
                self.each_frame(frames_end, |chunk, waits_for| {
                    let lanes = if is_full { self.all_lanes() } else { chunk.lanes };
                    let run = || self.run(group, &Chunk { lanes, ..*chunk }, region, next);
                    if regions.lockstep {
                        run()
                    } else {
                        b.when(b.equal(waits_for, self.module.i32(region)), run)
                    }
                });
            }
            b.copy_bytes(self.kept[0], self.kept[1], regions.kept_bytes);
            if self.check {
                self.check_arrival(group, frames_end, b.get(next));
            }
            let cases: Vec<_> =
                successors.iter().map(|&to| (to, starts[to as usize - 1])).collect();
            b.switch(b.get(next), done, &cases);
        }
        b.go_to(done);
    }

    /// Runs the first region of a chunk, whose frame then says which it is.
    pub fn start(&self, group: &Group<'m>, chunk: &Chunk<'m>, next: Value<'m>) {
        let b = &self.builder;
        if self.has_barriers() {
            b.store(chunk.lanes, self.header(chunk.frame, LANES_AT));
            for d in (0..3).filter(|&d| self.needs_local_id(d)) {
                let id = b.resize(chunk.local_id[d], self.module.int(32), false);
                b.store(id, self.header(chunk.frame, LOCAL_ID_AT + 4 * d));
            }
        }
        self.run(group, chunk, END, next);
    }

    /// Reports the first work-item that is not waiting for region `next`.
    pub fn check_arrival(&self, group: &Group<'m>, frames_end: Value<'m>, next: Value<'m>) {
        let (b, module) = (&self.builder, self.module);
        let (pointer, long) = (module.pointer(), module.int(64));
        let signature = module.void().function(&[pointer, pointer, long, long, long]);
        let report = module.declare(Service::DivergentBarrier.function_name(), signature);
        let barriers = self.regions.turns.map_or(usize::MAX, |it| it.first_exchange as usize);
        let sites = self.regions.sites.iter().take(barriers).skip(1);
        let sites: Vec<_> = sites
            .map(|site| module.add_text(site.as_deref().unwrap_or("an unknown line")))
            .collect();
        let site = |region| {
            (1..).zip(&sites).fold(pointer.zero(), |other, (n, &text)| {
                b.select(b.equal(region, module.i32(n)), text, other)
            })
        };
        self.each_frame(frames_end, |chunk, waits_for| {
            b.when(b.not(b.equal(waits_for, next)), || {
                let local_id = match self.sub_group_size {
                    Some(_) => position(b, chunk.local_id[0], group.size),
                    None => chunk.local_id,
                };
                let [x, y, z] = self.turn(from_fn(|d| b.add(group.first_item[d], local_id[d])));
                b.call(report, &[site(next), site(waits_for), x, y, z]);
            });
        });
    }

    /// Builds a loop that gives `body` each chunk, and the region that it waits for.
    pub fn each_frame(&self, end: Value<'m>, body: impl FnOnce(&Chunk<'m>, Value<'m>)) {
        let (b, module) = (&self.builder, self.module);
        let (before, top) = (b.block(), b.start_block());
        let frame = b.phi(module.pointer(), &[(self.scratch, before)]);
        let word = |offset| b.load(module.int(32), self.header(frame, offset));
        let local_id = from_fn(|d| b.resize(word(LOCAL_ID_AT + 4 * d), module.int(64), false));
        let lanes = b.load(module.int(64), self.header(frame, LANES_AT));
        body(&Chunk { local_id, lanes, frame, inside: false }, word(REGION_AT));
        let next = self.after(frame);
        frame.add_incoming(next, b.block());
        b.repeat_while(b.below(next, end), top);
    }

    pub fn header(&self, frame: Value<'m>, offset: usize) -> Value<'m> {
        self.builder.offset(frame, self.module.u64(offset as u64))
    }

    pub fn after(&self, frame: Value<'m>) -> Value<'m> {
        self.builder.offset(frame, self.module.u64(self.regions.frame_bytes))
    }

    /// Runs one region of one chunk, and records where it stopped.
    pub fn run(&self, group: &Group<'m>, chunk: &Chunk<'m>, region: u32, next: Value<'m>) {
        let stopped =
            self.call(self.item.function, group, chunk, self.module.i32(region), self.kept);
        if self.regions.lockstep {
            self.builder.store(stopped, next);
        } else {
            self.builder.store(stopped, self.header(chunk.frame, REGION_AT));
            self.raise(next, stopped);
        }
    }

    /// Makes a variable hold a region, unless it holds a higher one.
    pub fn raise(&self, variable: Value<'m>, region: Value<'m>) {
        let b = &self.builder;
        b.store(b.intrinsic("umax", &[region.ty()], &[b.get(variable), region]), variable);
    }

    /// Calls the item function, which gives the region that it stops before, or the window function.
    pub fn call(
        &self,
        function: Function<'m>,
        group: &Group<'m>,
        chunk: &Chunk<'m>,
        region: Value<'m>,
        kept: [Value<'m>; 2],
    ) -> Value<'m> {
        let (b, module) = (&self.builder, self.module);
        let lanes = self.sub_group_size.unwrap_or(1);
        let short = |value| b.resize(value, module.int(32), false);
        let global_id = |d: usize| b.add(group.first_item[d], chunk.local_id[d]);
        let private = if self.has_barriers() {
            [chunk.frame, self.after(chunk.frame)].map(|p| b.address(p))
        } else {
            self.stack
        };
        let inputs =
            Input::all().zip(function.parameters()).map(|(input, parameter)| match input {
                _ if !parameter.is_used() => parameter.ty().zero(),
                Input::Region => region,
                Input::Frame => chunk.frame,
                Input::Kept => kept[0],
                Input::ToKeep => kept[1],
                Input::LocalMemory => self.local_memory,
                Input::PrivateStart => private[0],
                Input::PrivateEnd => private[1],
                Input::Lanes => chunk.lanes,
                Input::Inside => module.i32(chunk.inside),
                Input::Lane => module.i32(0),
                Input::LinearId => short(chunk.local_id[0]),
                Input::SubGroup => b.lshr(short(chunk.local_id[0]), module.i32(lanes.ilog2())),
                Input::SubGroupLane if self.plan.lanes > 1 => module.i32(0),
                Input::SubGroupLane => b.and(short(chunk.local_id[0]), module.i32(lanes - 1)),
                Input::WorkDim => self.work_dim,
                Input::ShortGlobalId(d) => short(global_id(d)),
                Input::LocalId(d) => short(chunk.local_id[d]),
                Input::GlobalId(d) => global_id(d),
                Input::GroupId(d) => short(group.id[d]),
                Input::LocalSize(d) => short(group.size[d]),
                Input::EnqueuedSize(d) => short(self.local_size[d]),
                Input::GlobalSize(d) => self.global_size[d],
                Input::Groups(d) => self.groups[d],
                Input::GlobalOffset(d) => self.global_offset[d],
                Input::ComputeId(d) => self.compute_id[d],
            });
        b.call(function, &inputs.chain(self.arguments.iter().copied()).collect::<Vec<_>>())
    }
}
