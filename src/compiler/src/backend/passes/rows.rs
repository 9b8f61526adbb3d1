//! Unrolls a loop in which each work-item goes along a row of its own.
//!
//! Across lanes, each trip of such a loop is a gather or a scatter. Several trips at once reach a stretch
//! of every row, which a few shuffles transpose. The loop itself stays, for the trips that are left over.

use std::collections::HashMap;

use super::llvm::TO_CANONICAL;
use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::loops::InnerLoop;
use crate::backend::analysis::pointers::Memory;
use crate::backend::calls::is_plain;
use crate::backend::cost;
use crate::backend::item::Item;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Builder, Opcode, Predicate, Value};

/// Puts a loop that makes several trips at once before each such loop of one block.
pub const UNROLL_ROWS: Pass = Pass {
    name: "unroll-rows",
    optional: true,
    requires: &[Scalar, FixedFrames, Canonical],
    provides: &[],
    destroys: &[],
    run: unroll_all,
};

fn unroll_all(program: &mut Program) -> Result<()> {
    let mut changed = false;
    for (item, lanes) in program.wide_items() {
        let divergence = Divergence::across_lanes(item, lanes);
        let loops = InnerLoop::all(&divergence.graph);
        let found: Vec<_> = loops.iter().filter_map(|it| Rows::of(item, &divergence, it)).collect();
        changed |= !found.is_empty();
        found.iter().for_each(Rows::unroll);
    }
    if changed { program.run_llvm(&format!("function(adce,{TO_CANONICAL})")) } else { Ok(()) }
}

/// A loop of one block that goes along rows.
struct Rows<'a, 'm> {
    inner: &'a InnerLoop<'m>,
    /// The accesses that move on by one element with each trip, and that nothing else in it can meet.
    accesses: Vec<Value<'m>>,
    /// It goes on until operand 0 of this comparison has risen to operand 1.
    test: Value<'m>,
    /// How many trips to make at once.
    trips: u32,
}

impl<'a, 'm> Rows<'a, 'm> {
    fn of(item: Item<'m>, divergence: &Divergence<'m>, inner: &'a InnerLoop<'m>) -> Option<Self> {
        use Predicate::*;
        let [block] = inner.blocks[..] else { return None };
        let test = block.terminator().condition().filter(|it| it.is(Opcode::ICmp))?;
        let stops_at_limit = match block.successors()[0] == block {
            true => matches!(test.predicate()?, Ne | Slt | Ult | Sle | Ule),
            false => matches!(test.predicate()?, Eq | Sge | Uge | Sgt | Ugt),
        };
        let counts = test.operand(0).ty().is_int()
            && test.operand(0).ty().bits() >= 16
            && inner.step(test.operand(0)).is_some_and(|step| (1..=256).contains(&step))
            && !inner.holds(test.operand(1));
        if !stops_at_limit || !counts || !inner.instructions().all(is_plain) {
            return None;
        }
        let memory = |access: Value<'m>| Some((access, Memory::known(item, access.address()?)));
        let all: Vec<_> = inner.instructions().filter_map(memory).collect();
        let is_row = |&&(access, memory): &&(Value<'m>, Option<Memory>)| {
            let ty = access.accessed_type();
            let is_hindered = all.iter().any(|&(other, its)| {
                let writes = access.is(Opcode::Store) || other.is(Opcode::Store);
                other != access && writes && (its.is_none() || its == memory)
            });
            ty.is_native()
                && !ty.is_pointer()
                && memory.is_some_and(|it| it != Memory::Private)
                && access.address().and_then(|it| inner.step(it)) == Some(ty.size().cast_signed())
                && cost::is_far(&divergence.shapes, access)
                && !is_hindered
        };
        let accesses: Vec<_> = all.iter().filter(is_row).map(|&(access, _)| access).collect();
        let trips = cost::trips_at_once(inner, &accesses)?;
        Some(Self { inner, accesses, test, trips })
    }

    fn unroll(&self) {
        let block = self.inner.blocks[0];
        let entering = |phi: Value<'m>| phi.incoming().iter().position(|&(_, from)| from != block);
        let phis = block.phis().into_iter().filter_map(|phi| Some((phi, entering(phi)?)));
        let phis: Vec<_> = phis.collect();
        let before = phis[0].0.incoming()[phis[0].1].1;
        let b = Builder::splitting(before.terminator());
        let (entry, head) = (b.block(), b.start_block());
        let mut values = HashMap::new();
        for &(phi, at) in &phis {
            values.insert(phi, b.phi(phi.ty(), &[(phi.operand(at), entry)]));
            phi.set_operand(at, values[&phi]);
        }
        let carried = values.clone();
        let body = b.new_block();
        b.branch(self.may_unroll(&b, &carried), body, before);

        b.go_to(body);
        let of = |values: &HashMap<_, _>, value| values.get(&value).copied().unwrap_or(value);
        let next = |values: &HashMap<_, _>, phi| of(values, self.inner.next(phi).unwrap_or(phi));
        let (end, mut stretches) = (block.terminator(), HashMap::new());
        for trip in 0..self.trips {
            if trip > 0 {
                values = phis.iter().map(|&(phi, _)| (phi, next(&values, phi))).collect();
            }
            for original in self.inner.instructions().filter(|&it| it != end && !it.is(Opcode::Phi))
            {
                b.locate(original.location());
                let operands =
                    Vec::from_iter(original.operands().iter().map(|&it| of(&values, it)));
                let copy = match self.accesses.contains(&original) {
                    true => self.access(&b, original, &operands, trip, &mut stretches),
                    false => b.copy(original, &operands),
                };
                values.insert(original, copy);
            }
        }
        carried.iter().for_each(|(&phi, copy)| copy.add_incoming(next(&values, phi), body));
        let ways = block.successors();
        for phi in ways.iter().filter(|&&to| to != block).flat_map(|exit| exit.phis()) {
            let leaving = phi.incoming().into_iter().find(|&(_, from)| from == block);
            leaving.inspect(|&(value, _)| phi.add_incoming(of(&values, value), body));
        }
        let [yes, no] = [0, 1].map(|at| if ways[at] == block { head } else { ways[at] });
        b.branch(of(&values, self.test), yes, no);
    }

    /// Makes one trip's part of an access to a row. The first loads the stretch, and the last stores it.
    fn access(
        &self,
        b: &Builder<'m>,
        original: Value<'m>,
        operands: &[Value<'m>],
        trip: u32,
        stretches: &mut HashMap<Value<'m>, [Value<'m>; 2]>,
    ) -> Value<'m> {
        let (ty, alignment) = (original.accessed_type().vector(self.trips), original.alignment());
        if original.is(Opcode::Load) {
            let load = || [operands[0], b.load(ty, operands[0]).aligned(alignment)];
            return b.member(stretches.entry(original).or_insert_with(load)[1], trip);
        }
        let [start, stretch] = stretches.entry(original).or_insert([operands[1], ty.poison()]);
        *stretch = b.with_member(*stretch, trip, operands[0]);
        if trip + 1 == self.trips { b.store(*stretch, *start).aligned(alignment) } else { *stretch }
    }

    /// Whether enough trips are left, and no index wraps in them, given the phis of the first.
    fn may_unroll(&self, b: &Builder<'m>, phis: &HashMap<Value<'m>, Value<'m>>) -> Value<'m> {
        let (block, mut needs) = (self.inner.blocks[0], Vec::new());
        let (counter, limit) = (self.test.operand(0), self.test.operand(1));
        let step = self.inner.step(counter).expect("it counts");
        let first = self.ahead(b, counter, phis, &mut needs);
        let passes = b.compare_like(self.test, first, limit);
        needs.push(if block.successors()[0] == block { passes } else { b.not(passes) });
        let span = first.ty().int(step * i64::from(self.trips - 2));
        needs.push(b.below(span, b.sub(limit, first)));
        for pointer in self.accesses.iter().filter_map(|access| access.address()) {
            self.ahead(b, pointer, phis, &mut needs);
        }
        needs.into_iter().reduce(|all, one| b.and(all, one)).expect("there are needs")
    }

    /// What a value with a step is on the first trip. Only an extension can make it leave that step,
    /// so each adds the need that it does not.
    fn ahead(
        &self,
        b: &Builder<'m>,
        value: Value<'m>,
        phis: &HashMap<Value<'m>, Value<'m>>,
        needs: &mut Vec<Value<'m>>,
    ) -> Value<'m> {
        if !self.inner.holds(value) || value.is(Opcode::Phi) {
            return phis.get(&value).copied().unwrap_or(value);
        }
        let operands: Vec<_> =
            value.operands().into_iter().map(|it| self.ahead(b, it, phis, needs)).collect();
        // An index that is narrower than an address is extended too.
        let is_index = |at: usize| value.is(Opcode::GetElementPtr) && at > 0;
        for (at, &first) in operands.iter().enumerate() {
            let extends = value.is(Opcode::SExt) || value.is(Opcode::ZExt) || is_index(at);
            let step = self.inner.step(value.operand(at)).filter(|&step| step != 0 && extends);
            if let Some(step) = step.filter(|_| !is_index(at) || first.ty().bits() < 64) {
                let span = step.checked_mul((self.trips - 1).into());
                needs.push(stays_even(b, first, span, !value.is(Opcode::ZExt)));
            }
        }
        b.copy(value, &operands)
    }
}

/// Whether an integer can move by `span` without wrapping.
fn stays_even<'m>(b: &Builder<'m>, first: Value<'m>, span: Option<i64>, signed: bool) -> Value<'m> {
    let is_narrow = |&span: &i64| first.ty().bits() <= 32 && i32::try_from(span).is_ok();
    let Some(span) = span.filter(is_narrow) else { return b.module.bool(false) };
    let extend = |value| b.resize(value, b.module.int(64), signed);
    b.equal(extend(b.add(first, first.ty().int(span))), b.add(extend(first), b.module.i64(span)))
}
