//! Builds the vector function's control flow from a schedule.
//!
//! The lanes that wait at each block, and the values of its phis, are kept in stack variables,
//! which LLVM then moves to registers.

use std::collections::{HashMap, HashSet};

use super::values::Widener;
use crate::backend::analysis::schedule::{Exit, Jump, Schedule};
use crate::backend::item::END;
use crate::ir::{Block, Opcode, Value};

/// The vector function's side of one block.
struct Place<'m> {
    start: Block<'m>,
    /// The variable for the lanes that have arrived.
    arrived: Value<'m>,
    /// The variable for the lanes that it last ran with.
    ran: Value<'m>,
    /// The variables for each phi.
    phis: Vec<(Value<'m>, Vec<Value<'m>>)>,
}

/// Builds the body of the vector function. `blocks` are the scalar function's, in the schedule's order.
pub fn build<'m>(widener: Widener<'_, 'm>, schedule: &Schedule, blocks: &[Block<'m>]) {
    let b = &widener.builder;
    let place = |phis: Vec<Value<'m>>| {
        let variables =
            |phi| (phi, widener.stored_types(phi).into_iter().map(|ty| b.variable(ty)).collect());
        let [arrived, ran] = [(); 2].map(|()| b.variable(widener.mask.ty()));
        Place {
            start: b.new_block(),
            arrived,
            ran,
            phis: phis.into_iter().map(variables).collect(),
        }
    };
    let places: Vec<_> =
        blocks.iter().map(|block| block.phis()).chain([Vec::new()]).map(place).collect();
    b.jump(places[0].start);
    b.go_to(places[blocks.len()].start);
    b.ret(Some(widener.module.i32(END)));

    let rare = blocks.iter().filter_map(|block| block.rare_successor()).collect();
    let mut control = Control { widener, schedule, places, rare };
    for (at, &block) in blocks.iter().enumerate() {
        control.block(at, block);
    }
}

struct Control<'a, 'm> {
    widener: Widener<'a, 'm>,
    schedule: &'a Schedule,
    places: Vec<Place<'m>>,
    /// The blocks that lanes seldom reach. Saying so keeps what their calls spill off the usual path.
    rare: HashSet<Block<'m>>,
}

impl<'m> Control<'_, 'm> {
    fn block(&mut self, at: usize, block: Block<'m>) {
        self.widener.builder.go_to(self.places[at].start);
        self.widener.mask = self.enter(at, block);
        let w = &self.widener;
        w.builder.store(w.mask, self.places[at].ran);
        for (phi, variables) in &self.places[at].phis {
            w.define(*phi, variables.iter().map(|&variable| w.builder.get(variable)).collect());
        }
        let terminator = block.terminator();
        for instruction in block.instructions() {
            if !instruction.is(Opcode::Phi) && instruction != terminator {
                w.builder.locate(instruction.location());
                w.define(instruction, w.widen(instruction));
            }
        }
        let tail = w.builder.block();
        self.leave(at, block);
        self.widener.finish_block(block, tail);
    }

    /// Jumps over a block if no lane has arrived at it. Returns the lanes that it runs with.
    fn enter(&self, at: usize, block: Block<'m>) -> Value<'m> {
        let (w, b) = (&self.widener, &self.widener.builder);
        if self.schedule.waiting[at].is_empty() {
            return w.all_lanes;
        }
        if let Some(equivalent) = self.schedule.order.equivalent[at] {
            return b.get(self.places[equivalent].ran);
        }
        let mask = b.get(self.places[at].arrived);
        if let Some(jump) = self.schedule.skip(at) {
            let (body, skip) = (b.new_block(), b.new_block());
            match self.rare.contains(&block) {
                true => b.branch_rarely(w.any(mask), body, skip),
                false => _ = b.branch(w.any(mask), body, skip),
            }
            b.go_to(skip);
            self.jump(&jump);
            b.go_to(body);
        }
        mask
    }

    fn leave(&self, at: usize, block: Block<'m>) {
        let (w, b) = (&self.widener, &self.widener.builder);
        let successors = &self.schedule.order.successors[at];
        let condition = || block.terminator().operand(0);
        let fork = |condition, keeps_odds: bool, ways: [&dyn Fn(); 2]| {
            let starts = [b.new_block(), b.new_block()];
            let odds = block.terminator().metadata("prof").filter(|_| keeps_odds);
            b.branch(condition, starts[0], starts[1]).set_metadata("prof", odds);
            for (start, way) in starts.into_iter().zip(ways) {
                b.go_to(start);
                way();
            }
        };
        let part_ways = || {
            // Freezing keeps LLVM from making the other mask with a second comparison.
            let taken = b.and(w.mask, b.freeze(w.vector(condition())));
            let masks = [taken, b.xor(w.mask, taken)];
            successors.iter().zip(masks).for_each(|(&to, mask)| self.send(at, block, to, mask));
            masks
        };
        match self.schedule.exit(at) {
            Exit::Together(jumps) => {
                let follow = |index: usize| {
                    self.send(at, block, successors[index], w.mask);
                    self.jump(&jumps[index]);
                };
                if jumps.len() == 1 {
                    follow(0)
                } else {
                    fork(w.base(condition()), true, [&|| follow(0), &|| follow(1)])
                }
            }
            Exit::Apart(jump) => {
                part_ways();
                self.jump(&jump);
            }
            Exit::Repeat { again, done } => {
                let remaining = part_ways()[usize::from(successors[0] != again.to)];
                fork(w.any(remaining), false, [&|| self.jump(&again), &|| self.jump(&done)]);
            }
        }
    }

    /// Records that the lanes of `mask` take an edge, with their values for its target's phis.
    fn send(&self, from: usize, block: Block<'m>, to: usize, mask: Value<'m>) {
        let (w, b, target) = (&self.widener, &self.widener.builder, &self.places[to]);
        let joins = self.schedule.joins(from, to);
        b.store(if joins { b.or(b.get(target.arrived), mask) } else { mask }, target.arrived);
        for (phi, variables) in &target.phis {
            let sources: HashMap<_, _> =
                phi.incoming().into_iter().map(|(value, from)| (from, value)).collect();
            let source = sources[&block];
            let values = match w.shapes.of(*phi).is_linear() {
                true => w.stored(source),
                false => w.operand_for(*phi, source),
            };
            for ((index, &variable), value) in (0..).zip(variables).zip(values) {
                let merged =
                    || b.select(w.condition_for(*phi, index, mask), value, b.get(variable));
                b.store(if joins { merged() } else { value }, variable);
            }
        }
    }

    fn jump(&self, jump: &Jump) {
        let b = &self.widener.builder;
        // The target expects lanes in these places on some other path, but this one has left none.
        for &vacant in self.schedule.waiting[jump.to].difference(&jump.waiting) {
            let place = &self.places[vacant];
            b.store(self.widener.all_lanes.ty().zero(), place.arrived);
            for &variable in place.phis.iter().flat_map(|(_, variables)| variables) {
                b.store(variable.allocated_type().poison(), variable);
            }
        }
        b.jump(self.places[jump.to].start);
    }
}
