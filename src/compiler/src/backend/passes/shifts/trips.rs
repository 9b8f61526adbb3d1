//! Follows a loop with constant bounds through its trips.

use std::collections::HashMap;
use std::ops::Range;

use super::writes;
use crate::backend::analysis::nest::NestedLoop;
use crate::backend::analysis::offsets::Offsets;
use crate::backend::cost::SHIFT_TRIPS;
use crate::ir::{Block, Builder, Opcode, Predicate, Value};

/// How deep an index is followed.
const DEPTH: u32 = 12;

/// A long loop that tests last, and whose header's one phi counts up or down by a constant.
pub struct Loop<'m> {
    pub before: Block<'m>,
    /// Each comes before those that it leads to within a trip. The header is first, and the latch last.
    pub blocks: Vec<Block<'m>>,
    pub after: Block<'m>,
    pub trips: i64,
    counter: Value<'m>,
    start: i64,
    step: i64,
}

/// A comparison of a linear function of the counter with a constant.
struct Test {
    predicate: Predicate,
    first: i64,
    step: i64,
    limit: i64,
}

impl Test {
    fn holds(&self, trip: i64) -> bool {
        use Predicate::*;
        let (value, limit) = (self.first + trip * self.step, self.limit);
        match self.predicate {
            Eq => value == limit,
            Ne => value != limit,
            Slt | Ult => value < limit,
            Sle | Ule => value <= limit,
            Sgt | Ugt => value > limit,
            Sge | Uge => value >= limit,
        }
    }
}

/// A condition from outside a loop, and what it is taken to be.
pub type Gate<'m> = (Value<'m>, bool);

impl<'m> Loop<'m> {
    /// What a loop is, if it makes a constant number of trips, and enough for a `memmove`.
    pub fn of(nested: &NestedLoop<'_, 'm>) -> Option<Self> {
        let (blocks, latch) = (nested.blocks(), nested.latch());
        let [counter] = blocks[0].phis()[..] else { return None };
        let [a, b] = counter.incoming()[..] else { return None };
        let ((start, before), (next, _)) = if b.1 == latch { (a, b) } else { (b, a) };
        let step = (next.is(Opcode::Add) && next.operand(0) == counter)
            .then(|| next.operand(1).as_int())??;
        let [yes, no] = latch.successors()[..] else { return None };
        let (repeats_if, start) = (yes == blocks[0], start.as_int()?);
        let after = if repeats_if { no } else { yes };
        let is_left = blocks.last() == Some(&latch) && !blocks.contains(&after);
        (before.successors() == blocks[..1] && is_left).then_some(())?;
        let mut found = Self { before, blocks, after, trips: 2, counter, start, step };

        let condition = latch.terminator().condition()?;
        let test = found.test(condition)?;
        found.trips = 1 + (0..*SHIFT_TRIPS.end()).find(|&trip| test.holds(trip) != repeats_if)?;
        found.test(condition).filter(|_| SHIFT_TRIPS.contains(&found.trips)).map(|_| found)
    }

    /// Its instructions, each before its users in the same trip.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// Whether a value is one of them.
    pub fn holds(&self, value: Value<'m>) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// Whether it reaches memory only by plain loads, stores and copies.
    pub fn is_plain(&self) -> bool {
        self.instructions().all(|it| match it.opcode() {
            Some(Opcode::Call) if !writes(it) => {
                let is_pure = it.callee().is_some_and(|it| !it.may_read() && !it.may_write());
                is_pure && it.intrinsic().is_some()
            }
            Some(Opcode::Fence | Opcode::Alloca) => false,
            _ => !it.is_atomic() && !it.is_volatile(),
        })
    }

    /// Its accesses and all that depends on them, if it writes, and can do without those.
    pub fn work(&self) -> Option<Vec<Value<'m>>> {
        let mut work = Vec::new();
        for it in self.instructions() {
            if writes(it) || it.is(Opcode::Load) || it.operands().iter().any(|it| work.contains(it))
            {
                work.push(it);
            }
        }
        let is_spare = |it: &Value<'m>| {
            *it != it.block().terminator() && it.users().iter().all(|user| work.contains(user))
        };
        (work.iter().any(|&it| writes(it)) && work.iter().all(is_spare)).then_some(work)
    }

    /// Takes its [work](Self::work) away. LLVM deletes what is left.
    pub fn empty(&self, work: Vec<Value<'m>>) {
        work.into_iter().rev().for_each(Value::erase);
        self.latch().forget_unrolling();
    }

    fn latch(&self) -> Block<'m> {
        self.blocks[self.blocks.len() - 1]
    }

    /// What its branches and choices depend on, the test for its end aside.
    pub fn conditions(&self) -> impl Iterator<Item = Value<'m>> {
        let end = self.latch().terminator();
        let condition = |it: Value<'m>| match it.opcode()? {
            Opcode::Select => Some(it.operand(0)),
            _ => it.condition(),
        };
        let conditions = self.instructions().filter(move |&it| it != end).filter_map(condition);
        conditions.filter(|it| it.ty().is_int() && it.ty().bits() == 1)
    }

    fn test(&self, condition: Value<'m>) -> Option<Test> {
        let predicate = condition.is(Opcode::ICmp).then(|| condition.predicate())??;
        let at =
            |trip| self.integer(condition.operand(0), trip, DEPTH, &|it| it).filter(|&it| it >= 0);
        // `integer` vouches for both ends, and so for all between.
        let (first, second, _) = (at(0)?, at(1)?, at(self.trips - 1)?);
        let limit = condition.operand(1).as_int().filter(|&limit| limit >= 0)?;
        Some(Test { predicate, first, step: second - first, limit })
    }

    fn tests(&self) -> impl Iterator<Item = (Value<'m>, Test)> {
        self.conditions().filter_map(|it| Some((it, self.test(it)?)))
    }

    /// The trips around the middle one in which each test of the counter comes out as it does there.
    pub fn usual_trips(&self) -> Range<i64> {
        let (middle, mut usual) = (self.trips / 2, 0..self.trips);
        for (_, test) in self.tests() {
            let differs = |&trip: &i64| test.holds(trip) != test.holds(middle);
            usual.start = (usual.start..middle).rfind(differs).map_or(usual.start, |it| it + 1);
            usual.end = (middle..usual.end).find(differs).unwrap_or(usual.end);
        }
        usual
    }

    /// A linear function of the counter in one trip, if it is the same signed as unsigned, or a constant.
    fn integer(
        &self,
        value: Value<'m>,
        trip: i64,
        depth: u32,
        resolve: &dyn Fn(Value<'m>) -> Value<'m>,
    ) -> Option<i64> {
        use Opcode::*;
        let value = resolve(value);
        if let Some(constant) = value.as_int() {
            return Some(constant);
        }
        let operand =
            |index| self.integer(value.operand(index), trip, depth.checked_sub(1)?, resolve);
        let constant = |index| resolve(value.operand(index)).as_int();
        let result = match value.opcode()? {
            _ if value == self.counter => self.start.checked_add(self.step.checked_mul(trip)?),
            SExt if constant(0).is_some() => return constant(0),
            ZExt if constant(0).is_some() => resolve(value.operand(0)).as_uint()?.try_into().ok(),
            SExt | ZExt | Trunc => operand(0),
            Add => operand(0)?.checked_add(operand(1)?),
            Or if value.is_disjoint() => operand(0)?.checked_add(constant(1)?),
            Mul => operand(0)?.checked_mul(constant(1)?),
            Shl => operand(0)?.checked_mul(2i64.checked_pow(constant(1)?.try_into().ok()?)?),
            Sub => operand(0)?.checked_sub(operand(1)?),
            _ => None,
        };
        result.filter(|&result| (0..1 << (value.ty().bits().min(32) - 1)).contains(&result))
    }
}

/// One trip, whose way through its loop is known.
pub struct Trip<'a, 'm> {
    pub found: &'a Loop<'m>,
    number: i64,
    decided: HashMap<Value<'m>, bool>,
    way: Vec<Block<'m>>,
}

impl<'a, 'm> Trip<'a, 'm> {
    /// The one with this number, if the counter and the gate decide each branch that it meets.
    pub fn of(found: &'a Loop<'m>, number: i64, gate: Option<Gate<'m>>) -> Option<Self> {
        let decided =
            found.tests().map(|(it, test)| (it, test.holds(number))).chain(gate).collect();
        let mut trip = Self { found, number, decided, way: vec![found.blocks[0]] };
        while let Some(&block) = trip.way.last().filter(|&&it| it != found.latch()) {
            let end = Some(block.terminator()).filter(|it| it.is(Opcode::Br))?;
            let taken = end.condition().map_or(Some(-1), |it| trip.resolve(it).as_int())?;
            let next = block.successors()[usize::from(taken == 0)];
            (found.blocks.contains(&next) && !trip.way.contains(&next)).then_some(())?;
            trip.way.push(next);
        }
        Some(trip)
    }

    /// The instructions that it runs.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.way.iter().flat_map(|block| block.instructions())
    }

    /// What a value stands for, if it is a condition or a choice that is decided.
    pub fn resolve(&self, value: Value<'m>) -> Value<'m> {
        if let Some(&holds) = self.decided.get(&value) {
            return value.module().bool(holds);
        }
        let chosen = || match value.opcode().filter(|_| self.found.holds(value))? {
            Opcode::Select => {
                let taken = self.resolve(value.operand(0)).as_int()?;
                Some(value.operand(1 + usize::from(taken == 0)))
            }
            Opcode::Phi => {
                let from = self.way.windows(2).find(|pair| pair[1] == value.block())?[0];
                value.incoming().into_iter().find(|it| it.1 == from).map(|it| it.0)
            }
            _ => None,
        };
        chosen().map_or(value, |it| self.resolve(it))
    }

    /// An address: a pointer from outside the loop, and an offset from that.
    pub fn address(&self, pointer: Value<'m>) -> Option<(Value<'m>, i64)> {
        let pointer = self.resolve(pointer);
        let offsets = pointer.is(Opcode::GetElementPtr).then(|| Offsets::of(pointer));
        if !self.found.holds(pointer) && offsets.as_ref().is_none_or(|it| !it.terms.is_empty()) {
            return Some((pointer, 0));
        }
        let Offsets { constant, terms } = offsets?;
        let (base, start) = self.address(pointer.operand(0))?;
        let add = |sum: i64, (index, scale): (Value<'m>, i64)| {
            let index = self.found.integer(index, self.number, DEPTH, &|it| self.resolve(it))?;
            sum.checked_add(index.checked_mul(scale)?)
        };
        Some((base, terms.into_iter().try_fold(start.checked_add(constant)?, add)?))
    }

    /// Builds a copy of all that it does.
    pub fn write_out(&self, b: &Builder<'m>) {
        let &Loop { counter, start, step, .. } = self.found;
        let mut copies = HashMap::from([(counter, counter.ty().int(start + step * self.number))]);
        let is_work = |it: &Value| !it.is(Opcode::Phi) && !it.is(Opcode::Br);
        for instruction in self.instructions().filter(is_work) {
            let copy_of = |value| copies.get(&value).copied().unwrap_or(value);
            let operands = instruction.operands().into_iter().map(|it| copy_of(self.resolve(it)));
            let copy = b.copy(instruction, &Vec::from_iter(operands));
            copies.insert(instruction, copy);
        }
    }
}
