//! Leads all work-items of a sub-group through each operation that any of them reaches.
//!
//! They part at branches and meet again as the lanes of a vector would, in the order of the
//! [schedule](crate::backend::analysis::schedule). Where they may be apart, each operation becomes a
//! *station*. A work-item whose jump would pass stations notes its target, and goes there by way of them,
//! inactive. A loop with a station in it gets two more: a gate before it, and a vote at its end on
//! whether all go round again. The code between stations stays as it is.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound::{Excluded, Included};

use crate::backend::analysis::convergence::Convergence;
use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::pointers::root_of;
use crate::backend::analysis::shape::{Shape, Shapes};
use crate::backend::item::Item;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::passes::queries;
use crate::backend::passes::regions::demote;
use crate::error::{Error, Result};
use crate::ir::{Block, Builder, Function, Opcode, Value, space};
use crate::sub_group::{Operation, is_operation};

/// Makes the operations' `active` flags say who takes part.
pub const CONVERGE: Pass = Pass {
    name: "converge",
    optional: false,
    requires: &[Items, AddressSpaces, Canonical],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        let mut items = program.items().filter(|(_, state)| state.info.sub_group_size.is_some());
        items.try_for_each(|(item, _)| converge(item))
    },
};

fn converge(item: Item) -> Result<()> {
    let function = item.function;
    let is_rule = |it: &Value| Operation::of(*it).is_some_and(Operation::is_rule);
    function.instructions().into_iter().filter(is_rule).for_each(Value::erase);
    function.blocks().into_iter().for_each(isolate_operations);

    let own = function.instructions().into_iter().filter(|&it| may_differ(item, it));
    let divergence =
        Divergence::of(function, Shapes::new(own.map(|it| (it, Shape::Varying)).collect(), 1))
            .ok_or_else(|| Error::internal("a kernel with sub-groups is not structured"))?;
    let convergence = Convergence::of(&divergence);
    if !convergence.is_complete() {
        let routes = Routes::plan(&divergence, &convergence);
        demote_all(function);
        routes.build(&divergence.blocks);
    }
    Ok(())
}

/// Whether an instruction may give work-items different values although its operands are the same.
fn may_differ<'m>(item: Item<'m>, instruction: Value<'m>) -> bool {
    if let Some(callee) = instruction.callee() {
        return queries::differs_in_sub_group(&callee.name());
    }
    let is_fixed = |root: Value<'m>| match root.ty().space() {
        space::PRIVATE => item.arguments().contains(&root),
        space => space == space::CONSTANT,
    };
    instruction.is(Opcode::Load) && !is_fixed(root_of(instruction.operand(0)))
}

/// Whether an instruction does no harm in a work-item that is not active.
fn is_harmless(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.callee() {
        Some(callee) => !callee.may_read() && !callee.may_write(),
        None => {
            let may_trap = matches!(instruction.opcode(), Some(UDiv | SDiv | URem | SRem | Fence));
            !may_trap && instruction.address().is_none()
        }
    }
}

/// Gives each run of operations, with the arithmetic between them, a block of its own.
fn isolate_operations(block: Block) {
    let instructions = block.instructions();
    for run in instructions.split(|&it| !is_operation(it) && !is_harmless(it)) {
        let mut operations = run.iter().copied().filter(|&it| is_operation(it));
        let Some(first) = operations.next() else { continue };
        let after = operations.next_back().unwrap_or(first).next().expect("a call ends no block");
        [first, after].into_iter().for_each(|start| Builder::splitting(start).jump(block));
    }
}

/// Makes values go from block to block through variables, so that edges may be moved.
fn demote_all(function: Function) {
    for phi in function.blocks().into_iter().flat_map(Block::phis) {
        let b = Builder::before(phi.block().start());
        let variable = b.variable(phi.ty());
        for (value, from) in phi.incoming() {
            Builder::before(from.terminator()).store(value, variable);
        }
        phi.replace_with(b.get(variable));
    }
    for block in function.blocks().into_iter().filter(|&it| it != function.entry()) {
        let leaves = |value: &Value| value.users().into_iter().any(|user| user.block() != block);
        block.instructions().into_iter().filter(leaves).for_each(|it| _ = demote(function, it));
    }
}

/// Which end of its block a station is at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Start,
    Finish,
}

/// Where a station is: in which stretch of code that is run apart, and at which place.
type Position = (usize, usize, End);

#[derive(Clone, Copy)]
enum Kind {
    /// A block of operations.
    Stop,
    /// Before a loop's header.
    Gate,
    /// Behind the latch of the loop that has this header.
    Vote(usize),
}

struct Station {
    kind: Kind,
    /// The places that an inactive work-item may be bound for, with no other station on its way.
    exits: BTreeSet<usize>,
    /// Whether one may be bound for the next station.
    passes_on: bool,
}

/// An edge that is to lead to a station instead.
struct Detour {
    from: usize,
    /// Its index among that block's successors.
    index: usize,
    to: usize,
    station: Position,
}

struct Routes {
    stations: BTreeMap<Position, Station>,
    detours: Vec<Detour>,
}

/// For each place, a number that it shares with those that may be run while the same lanes are apart.
fn stretches(successors: &[Vec<usize>], convergence: &Convergence) -> Vec<usize> {
    let mut leader: Vec<_> = (0..successors.len()).collect();
    let find = |leader: &[usize], mut at: usize| {
        while leader[at] != at {
            at = leader[at];
        }
        at
    };
    for (from, targets) in
        successors.iter().enumerate().filter(|it| convergence.is_left_apart[it.0])
    {
        for &to in
            targets.iter().filter(|&&to| convergence.counts[to] && convergence.is_partial[to])
        {
            let [one, other] = [from, to].map(|at| find(&leader, at));
            leader[one.max(other)] = one.min(other);
        }
    }
    (0..leader.len()).map(|at| find(&leader, at)).collect()
}

impl Routes {
    fn plan(Divergence { blocks, schedule, .. }: &Divergence, convergence: &Convergence) -> Self {
        let Convergence { operates, counts, is_partial, is_left_apart } = convergence;
        let successors = &schedule.order.successors;
        let stretch = stretches(successors, convergence);
        let mut stations = BTreeMap::new();
        let mut add = |at: usize, end, kind| {
            let station = Station { kind, exits: BTreeSet::new(), passes_on: false };
            stations.insert((stretch[at], at, end), station);
        };
        let mut loops = Vec::new();
        for at in (0..blocks.len()).filter(|&at| counts[at]) {
            if operates[at] && is_partial[at] {
                add(at, End::Start, Kind::Stop);
            }
            let is_gated =
                |&&to: &&usize| to <= at && is_partial[to] && operates[to..=at].contains(&true);
            if let Some(&header) = successors[at].iter().find(is_gated) {
                add(header, End::Start, Kind::Gate);
                add(at, End::Finish, Kind::Vote(header));
                loops.push((stretch[at], header, End::Start)..(stretch[at], at, End::Finish));
            }
        }
        // One that has left a loop goes round with the others.
        for range in loops {
            stations.range_mut(range).for_each(|(_, station)| station.passes_on = true);
        }

        let place: HashMap<_, _> = blocks.iter().zip(0..).collect();
        let mut detours = Vec::new();
        for (from, block) in blocks.iter().enumerate() {
            let targets = block.successors().into_iter().map(|it| place[&it]).enumerate();
            for (index, to) in targets.filter(|&(_, to)| counts[to]) {
                let only = |position| (Included(position), Included(position));
                let own = stretch[from];
                let range = match is_left_apart[from] {
                    _ if to <= from => only((own, from, End::Finish)),
                    true => (Excluded((own, from, End::Start)), Included((own, to, End::Start))),
                    false => only((stretch[to], to, End::Start)),
                };
                let mut passed: Vec<_> = stations.range_mut(range).collect();
                detours.extend(passed.first().map(|&(&station, _)| Detour {
                    from,
                    index,
                    to,
                    station,
                }));
                if let Some((&(_, at, _), last)) = passed.pop() {
                    last.exits.extend(Some(to).filter(|&to| to > at));
                }
                passed.into_iter().for_each(|(_, station)| station.passes_on = true);
            }
        }
        Self { stations, detours }
    }

    fn build<'m>(&self, blocks: &[Block<'m>]) {
        let b = Builder::before(blocks[0].terminator());
        let module = b.module;
        let target = b.variable(module.int(32));
        let number = |place: usize| u32::try_from(place).expect("a function has fewer blocks");
        let entries: BTreeMap<_, _> = (self.stations.iter())
            .map(|(&position, station)| match station.kind {
                Kind::Stop => (position, blocks[position.1]),
                _ => (position, b.new_block()),
            })
            .collect();
        let start_at = |block, model: Block<'m>| {
            let b = Builder::at_end(block);
            b.locate(model.terminator().location());
            b
        };
        for &Detour { from, index, to, station } in &self.detours {
            let b = start_at(b.new_block(), blocks[from]);
            blocks[from].set_successor(index, b.block());
            b.store(module.i32(number(to)), target);
            b.jump(entries[&station]);
        }

        for (&position @ (stretch, at, _), station) in &self.stations {
            let (entry, inactive) = (entries[&position], start_at(b.new_block(), blocks[at]));
            let is_bound_for =
                |b: &Builder<'m>, place| b.equal(b.get(target), module.i32(number(place)));
            let (b, goes_on, onward) = match station.kind {
                Kind::Stop => {
                    let active = is_bound_for(&Builder::before(entry.start()), at);
                    let operations =
                        entry.instructions().into_iter().filter(|&it| is_operation(it));
                    operations.for_each(|operation| operation.set_operand(0, active));
                    let (b, after) = (start_at(entry, entry), entry.successors()[0]);
                    entry.terminator().erase();
                    (b, active, after)
                }
                Kind::Gate => {
                    let b = start_at(entry, blocks[at]);
                    let active = is_bound_for(&b, at);
                    (b, active, blocks[at])
                }
                Kind::Vote(header) => {
                    let b = start_at(entry, blocks[at]);
                    let vote = [is_bound_for(&b, header), module.bool(true), module.i32(0)];
                    let again = b.non_zero(Operation::Ballot.call(&b, vote));
                    (b, again, entries[&(stretch, header, End::Start)])
                }
            };
            b.branch(goes_on, onward, inactive.block());

            let mut exits: Vec<_> =
                station.exits.iter().map(|&it| (number(it), blocks[it])).collect();
            let next = entries.range(position..).nth(1).filter(|_| station.passes_on);
            match next.map(|(_, &entry)| entry).or_else(|| exits.pop().map(|(_, block)| block)) {
                Some(otherwise) => inactive.switch(inactive.get(target), otherwise, &exits),
                None => inactive.unreachable(),
            }
        }
    }
}
