//! Finds the loops that only shift private arrays.

use std::collections::HashSet;

use super::move_bytes;
use crate::backend::ir::{Block, Builder, Opcode, Predicate, Unit, Value};
use crate::backend::offsets::Offsets;

/// Shorter loops are left to be unrolled, and longer ones are not followed to their end.
const TRIPS: std::ops::RangeInclusive<i64> = 33..=1 << 20;

/// Replaces the work of each long shifting loop by a `memmove` for each array.
pub fn find(unit: Unit, function: Value) {
    for block in function.blocks().into_iter().filter(|block| block.successors().contains(block)) {
        Loop::of(unit, block).and_then(Loop::replace);
    }
}

/// A loop of one block, whose one phi counts up or down by a constant.
struct Loop {
    unit: Unit,
    block: Block,
    before: Block,
    counter: Value,
    start: i64,
    step: i64,
}

/// One copy of an element in each trip: `size` bytes from one pointer to another.
struct Copy {
    instruction: Value,
    to: Value,
    from: Value,
    size: i64,
}

impl Loop {
    fn of(unit: Unit, block: Block) -> Option<Self> {
        let [counter] = block.phis()[..] else { return None };
        let [a, b] = counter.incoming()[..] else { return None };
        let ((start, before), (next, _)) = if b.1 == block { (a, b) } else { (b, a) };
        let step = (next.is(Opcode::LLVMAdd) && next.operand(0) == counter)
            .then(|| next.operand(1).as_int())??;
        (before.successors() == [block]).then_some(Self {
            unit,
            block,
            before,
            counter,
            start: start.as_int()?,
            step,
        })
    }

    fn replace(self) -> Option<()> {
        let (copies, trips) = (self.copies()?, self.trips()?);
        let (mut moves, mut arrays) = (Vec::new(), HashSet::new());
        for copy in &copies {
            let [(base, to), (source, from)] =
                [self.address(copy.to, 0)?, self.address(copy.from, 0)?];
            let travel = [
                self.address(copy.to, trips - 1)?.1 - to,
                self.address(copy.from, trips - 1)?.1 - from,
            ];
            let array = base.with_bases().last()?;
            // Each element must be read before it is overwritten.
            let is_shift = base == source
                && travel[0] == travel[1]
                && travel[0].abs() == copy.size * (trips - 1)
                && (from - to).signum() == travel[0].signum();
            (is_shift && array.is(Opcode::LLVMAlloca) && arrays.insert(array)).then_some(())?;
            moves.push((base, to + travel[0].min(0), from + travel[0].min(0), copy.size * trips));
        }
        let b = Builder::before(self.unit, self.before.terminator());
        for (base, to, from, len) in moves {
            move_bytes(
                &b,
                b.offset(base, self.unit.i64(to)),
                b.offset(base, self.unit.i64(from)),
                len,
            );
        }
        copies.into_iter().for_each(|copy| copy.instruction.erase());
        Some(())
    }

    /// The loop's copies, unless it does anything else to memory.
    fn copies(&self) -> Option<Vec<Copy>> {
        let mut copies = Vec::new();
        for instruction in self.block.instructions() {
            let operand = |index| instruction.operand(index);
            if instruction.address_index().is_some()
                && (instruction.is_atomic() || instruction.is_volatile())
            {
                return None;
            }
            match instruction.opcode()? {
                Opcode::LLVMStore
                    if operand(0).is(Opcode::LLVMLoad) && operand(0).block() == self.block =>
                {
                    let size = self.unit.stored_size_of(operand(0).ty()).cast_signed();
                    copies.push(Copy {
                        instruction,
                        to: operand(1),
                        from: operand(0).operand(0),
                        size,
                    });
                }
                Opcode::LLVMCall if instruction.calls("memcpy") => {
                    copies.push(Copy {
                        instruction,
                        to: operand(0),
                        from: operand(1),
                        size: operand(2).as_int()?,
                    });
                }
                Opcode::LLVMLoad if self.is_only_stored(instruction) => {}
                Opcode::LLVMLoad | Opcode::LLVMStore | Opcode::LLVMCall | Opcode::LLVMFence => {
                    return None;
                }
                _ => {}
            }
        }
        (!copies.is_empty()).then_some(copies)
    }

    fn is_only_stored(&self, load: Value) -> bool {
        let [user] = load.users()[..] else { return false };
        user.is(Opcode::LLVMStore) && user.block() == self.block
    }

    fn trips(&self) -> Option<i64> {
        use Predicate::*;
        let test = self.block.terminator().condition().filter(|test| test.is(Opcode::LLVMICmp))?;
        let (first, limit) = (self.integer(test.operand(0), 0)?, test.operand(1).as_int()?);
        let step = self.integer(test.operand(0), 1)? - first;
        let (repeats_if, predicate) = (self.block.successors()[0] == self.block, test.predicate());
        let holds = |value: i64| match predicate {
            LLVMIntEQ => value == limit,
            LLVMIntNE => value != limit,
            LLVMIntSLT | LLVMIntULT => value < limit,
            LLVMIntSLE | LLVMIntULE => value <= limit,
            LLVMIntSGT | LLVMIntUGT => value > limit,
            LLVMIntSGE | LLVMIntUGE => value >= limit,
        };
        let last = (0..*TRIPS.end()).find(|trip| holds(first + trip * step) != repeats_if)?;
        // `integer` vouches for both ends, and so for all between.
        self.integer(test.operand(0), last)?;
        Some(last + 1).filter(|trips| TRIPS.contains(trips) && limit >= 0)
    }

    /// A linear function of the counter in one trip, if it is the same signed as unsigned.
    fn integer(&self, value: Value, trip: i64) -> Option<i64> {
        use Opcode::*;
        let operand = || self.integer(value.operand(0), trip);
        let constant = || value.operand(1).as_int();
        let result = match value.opcode()? {
            _ if value == self.counter => self.start.checked_add(self.step.checked_mul(trip)?),
            LLVMSExt | LLVMZExt | LLVMTrunc => operand(),
            LLVMAdd => operand()?.checked_add(constant()?),
            LLVMSub => {
                value.operand(0).as_int()?.checked_sub(self.integer(value.operand(1), trip)?)
            }
            _ => None,
        };
        result.filter(|&result| (0..1 << (value.ty().bits().min(32) - 1)).contains(&result))
    }

    /// An address in one trip: a pointer from outside the loop, and an offset from that.
    fn address(&self, pointer: Value, trip: i64) -> Option<(Value, i64)> {
        if !pointer.is_instruction() || pointer.block() != self.block {
            return Some((pointer, 0));
        }
        let Offsets { constant, terms } =
            pointer.is(Opcode::LLVMGetElementPtr).then(|| Offsets::of(self.unit, pointer))?;
        let (base, start) = self.address(pointer.operand(0), trip)?;
        let add = |sum: i64, (index, scale): (Value, i64)| {
            sum.checked_add(self.integer(index, trip)?.checked_mul(scale)?)
        };
        Some((base, terms.into_iter().try_fold(start.checked_add(constant)?, add)?))
    }
}
