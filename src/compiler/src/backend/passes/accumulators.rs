//! Keeps in a register what a loop adds up in global memory.
//!
//! `sum[i] += a[k]` must store on every trip, since `a` may be `sum`, and across lanes that is often a
//! scatter. So the addresses are compared before the loop. If nothing else in it meets the element, a
//! copy of the loop runs that reads it once and writes it once. An element that is only read is
//! treated alike.

use super::counted::{CountedLoop, Sweep, Twin};
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::loops::{InnerLoop, RARE};
use crate::backend::analysis::offsets::Offsets;
use crate::backend::analysis::pointers::{Memory, root_of};
use crate::backend::calls::is_plain;
use crate::backend::cost;
use crate::backend::item::{Input, Item};
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Block, Builder, NO_UNROLLING, Opcode, Predicate, Value, space};

/// Gives each innermost loop that accesses one element on all trips a copy that does not.
pub const PROMOTE_ACCUMULATORS: Pass = Pass {
    name: "promote-accumulators",
    optional: true,
    requires: &[Answered, Scalar, LocalsPlaced],
    provides: &[],
    destroys: &[Canonical],
    run: promote_all,
};

fn promote_all(program: &mut Program) -> Result<()> {
    if !program.items().any(|(item, _)| !candidates(item).is_empty()) {
        return Ok(());
    }
    program.run_llvm("function(loop-simplify,lcssa)")?;
    for (item, _) in program.items() {
        let mut graph = Graph::of(item.function);
        for header in candidates(item) {
            let counted = CountedLoop::of(&graph, graph.index[&header]);
            if counted.and_then(|counted| promote(item, &counted)).is_some() {
                graph = Graph::of(item.function);
            }
        }
    }
    Ok(())
}

/// The headers of the loops that are worth a closer look.
fn candidates<'m>(item: Item<'m>) -> Vec<Block<'m>> {
    if !item.uses(Input::counts_lanes) {
        return Vec::new();
    }
    let mut loops = InnerLoop::all(&Graph::of(item.function));
    loops.retain(|inner| {
        let stays = |it: Value<'m>| it.address().is_some_and(|at| !inner.is_carried(at));
        inner.instructions().all(is_plain)
            && inner.instructions().any(|it| stays(it) && is_candidate(item, it))
    });
    loops.into_iter().map(|inner| inner.blocks[0]).collect()
}

/// An element of global memory that a loop accesses on every trip.
struct Element<'m> {
    /// Its address, before the loop.
    pointer: Value<'m>,
    /// The loads and stores of it. Every trip makes the first, which is a store if any is.
    accesses: Vec<Value<'m>>,
}

impl<'m> Element<'m> {
    fn is_written(&self) -> bool {
        self.accesses[0].is(Opcode::Store)
    }

    /// Whether it must stay in memory if an access meets it.
    fn minds(&self, access: Value<'m>) -> bool {
        !self.accesses.contains(&access) && (self.is_written() || access.is(Opcode::Store))
    }

    /// Makes the copy of the loop use a private variable in its place.
    fn promote(&self, twin: &Twin<'m>) {
        let (ty, alignment) = (self.accesses[0].accessed_type(), self.accesses[0].alignment());
        let b = Builder::before(twin.entry.terminator());
        let register = b.variable(ty).aligned(alignment.max(ty.alignment()));
        b.store(b.load(ty, self.pointer).aligned(alignment), register);
        for copy in self.accesses.iter().map(|access| twin.copies[access]) {
            copy.set_operand(usize::from(copy.is(Opcode::Store)), register);
            copy.aligned(alignment).set_metadata("tbaa", None);
        }
        for exit in twin.exits.iter().filter(|_| self.is_written()) {
            let b = Builder::before(exit.terminator());
            b.store(b.get(register), self.pointer).aligned(alignment);
        }
    }
}

fn promote<'m>(item: Item<'m>, counted: &CountedLoop<'_, 'm>) -> Option<()> {
    let (instructions, latch) = (counted.instructions(), latch_of(counted)?);
    if !cost::is_worth_promoting(&counted.counter, instructions.len()) {
        return None;
    }
    let is_shared =
        |it: &Value<'m>| it.address().is_some_and(|at| Memory::of(item, at) == Memory::Shared);
    let mut shared: Vec<_> = instructions.into_iter().filter(is_shared).collect();
    shared.sort_by_key(|access| access.is(Opcode::Load));
    let is_certain = |access| {
        counted.graph.node_of(access).is_some_and(|it| counted.graph.flow.dominates(it, latch))
    };

    let (b, mut elements) = (counted.ahead(), Vec::<Element>::new());
    for &first in shared.iter().filter(|&&it| is_candidate(item, it) && is_certain(it)) {
        let others = shared.iter().copied().filter(|&it| it != first && is_alike(it, first));
        let accesses: Vec<_> = [first].into_iter().chain(others).collect();
        let is_new = first.is(Opcode::Store) || accesses.iter().all(|it| it.is(Opcode::Load));
        if is_new && !elements.iter().any(|it| it.accesses.contains(&first)) {
            let pointer = counted.fixed(&b, first.address()?);
            elements.extend(pointer.map(|pointer| Element { pointer, accesses }));
        }
    }
    // LLVM takes care of one that nothing could meet.
    shared.retain(|&access| elements.iter().any(|it| it.minds(access)));
    shared.first()?;

    let mut sweep = Sweep::new(counted, &b)?;
    let test = counted.blocks[0].terminator().condition()?;
    let limit = counted.fixed(&b, counted.counter.limit)?;
    sweep.needs.push(b.compare_like(test, counted.counter.start, limit));
    for access in shared {
        let ends = match counted.fixed(&b, access.address()?) {
            Some(pointer) => [b.address(pointer); 2],
            // One that is not made on all trips may wrap around the whole address space between them.
            None => addresses(counted, &mut sweep, access).filter(|_| is_certain(access))?,
        };
        let [low, high] = bytes_of(&b, access, ends);
        for element in elements.iter().filter(|it| it.minds(access)) {
            let [start, end] = bytes_of(&b, element.accesses[0], [b.address(element.pointer); 2]);
            let [below, above] =
                [(high, start), (end, low)].map(|(a, z)| b.compare(Predicate::Ule, a, z));
            sweep.needs.push(b.or(below, above));
        }
    }

    let twin = counted.copy(sweep.is_safe());
    elements.iter().for_each(|element| element.promote(&twin));
    let latch = counted.graph.blocks[latch];
    latch.add_loop_property(RARE, None);
    latch.add_loop_property(NO_UNROLLING, None);
    Some(())
}

/// The node that ends each trip, if the loop is left only by the test of its counter.
fn latch_of(counted: &CountedLoop) -> Option<usize> {
    let stays = |block: &Block| block.successors().iter().all(|it| counted.blocks.contains(it));
    let mut arrivals = counted.graph.flow.predecessors[counted.header].iter().copied();
    arrivals.find(|&from| from > counted.header).filter(|_| counted.blocks[1..].iter().all(stays))
}

/// Whether an access to global memory costs enough to avoid. Through a `restrict` pointer, LLVM does so.
fn is_candidate<'m>(item: Item<'m>, access: Value<'m>) -> bool {
    let is_costly = |pointer| access.is(Opcode::Store) || cost::may_differ_by_lane(item, pointer);
    access.address().is_some_and(|it| root_of(it).ty().space() == space::GLOBAL && is_costly(it))
        && access.metadata("alias.scope").is_none()
}

/// Whether two accesses have one type, and spell one address.
fn is_alike<'m>(access: Value<'m>, other: Value<'m>) -> bool {
    fn is_same<'m>(a: Value<'m>, b: Value<'m>, depth: u32) -> bool {
        use Opcode::*;
        let is_pure = |opcode: Opcode| {
            matches!(opcode, Trunc | ZExt | SExt)
                || opcode.is_integer_arithmetic()
                || opcode == GetElementPtr && a.source_type() == b.source_type()
        };
        a == b
            || depth > 0
                && (a.opcode(), a.ty()) == (b.opcode(), b.ty())
                && a.opcode().is_some_and(is_pure)
                && a.operands().len() == b.operands().len()
                && std::iter::zip(a.operands(), b.operands()).all(|(a, b)| is_same(a, b, depth - 1))
    }
    access.accessed_type() == other.accessed_type()
        && access.address().zip(other.address()).is_some_and(|(a, b)| is_same(a, b, 8))
}

/// The address of an access on the first trip and on the last, if it moves evenly.
fn addresses<'m>(
    counted: &CountedLoop<'_, 'm>,
    sweep: &mut Sweep<'_, 'm>,
    access: Value<'m>,
) -> Option<[Value<'m>; 2]> {
    let (mut base, mut offsets) = (access.address()?, Offsets::default());
    while counted.holds(base) && base.is(Opcode::GetElementPtr) {
        offsets.extend(Offsets::of(base));
        base = base.operand(0);
    }
    sweep.ends(access, sweep.b.address(counted.fixed(sweep.b, base)?), &offsets)
}

/// Where the bytes start and end that an access reaches at two addresses and all between.
fn bytes_of<'m>(
    b: &Builder<'m>,
    access: Value<'m>,
    [first, last]: [Value<'m>; 2],
) -> [Value<'m>; 2] {
    let rises = b.below(first, last);
    let [low, high] = match first == last {
        true => [first; 2],
        false => [b.select(rises, first, last), b.select(rises, last, first)],
    };
    [low, b.add(high, b.module.u64(access.accessed_type().size()))]
}
