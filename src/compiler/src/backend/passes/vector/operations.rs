//! The vector form of each instruction.
//!
//! Arithmetic runs in all lanes, running or not, so it drops the flags that could make poison.

use std::ops::Range;

use super::values::{Widener, leaves};
use crate::backend::analysis::shape::{Shape, UNIFORM, lane_size};
use crate::backend::calls::{is_hint, takes_from_lone_lane};
use crate::ir::{Opcode, Type, Value};
use crate::sub_group::Operation;

impl<'m> Widener<'_, 'm> {
    /// Builds what stands for an instruction that is neither a phi nor a terminator.
    pub fn widen(&self, instruction: Value<'m>) -> Vec<Value<'m>> {
        let opcode = instruction.opcode().expect("it is an instruction");
        if let Some(operation) = Operation::of(instruction) {
            return self.sub_group(instruction, operation);
        }
        if let Some(slice) = self.updates.get(&instruction) {
            return self.update(instruction, slice);
        }
        match self.shapes.of(instruction) {
            _ if is_hint(instruction) || self.sliced.contains(&instruction) => Vec::new(),
            _ if takes_from_lone_lane(instruction) => {
                vec![self.in_lane(instruction.operand(0), self.first_lane(self.bits(self.mask)))]
            }
            UNIFORM if opcode == Opcode::Alloca => vec![self.reserve(instruction, 1)],
            UNIFORM
                if instruction.operands().into_iter().all(|operand| self.is_uniform(operand)) =>
            {
                let operands: Vec<_> =
                    instruction.operands().into_iter().map(|operand| self.base(operand)).collect();
                vec![self.copy(instruction, &operands)]
            }
            // That includes a uniform value in which strides cancel: lane 0 may not be running.
            Shape::Linear(_) => vec![self.linear(instruction, opcode)],
            _ => self.varying(instruction, opcode),
        }
    }

    fn reserve(&self, alloca: Value<'m>, copies: u32) -> Value<'m> {
        let room = self.module.int(8).array(lane_size(alloca) * u64::from(copies));
        self.builder.variable(room).aligned(alloca.alignment())
    }

    fn linear(&self, instruction: Value<'m>, opcode: Opcode) -> Value<'m> {
        match opcode {
            Opcode::Alloca => self.reserve(instruction, self.lanes),
            Opcode::SExt | Opcode::ZExt => {
                let signed = self.shapes.exact_extension(instruction).expect("its shape is linear");
                self.extended_base(instruction.operand(0), instruction.ty(), signed)
            }
            _ => self.scalar_form(
                instruction,
                &instruction
                    .operands()
                    .into_iter()
                    .map(|operand| self.base(operand))
                    .collect::<Vec<_>>(),
            ),
        }
    }

    /// Repeats an instruction on scalars that may belong to a lane that is not running.
    pub fn scalar_form(&self, instruction: Value<'m>, operands: &[Value<'m>]) -> Value<'m> {
        let b = &self.builder;
        match (instruction.opcode().expect("it is an instruction"), operands) {
            (Opcode::GetElementPtr, [base, indices @ ..]) => {
                b.element(instruction.source_type(), *base, indices, false)
            }
            (Opcode::Freeze, &[value]) => b.freeze(value),
            (Opcode::Or, &[left, right]) => b.add(left, right),
            (opcode, &[value]) => b.cast(opcode, value, instruction.ty()),
            (opcode, &[left, right]) => b.binary(opcode, left, right),
            _ => b.select(operands[0], operands[1], operands[2]),
        }
    }

    /// The base of an exact value, computed in a wider type: in its own, a lane 0 that is not
    /// running might have wrapped.
    fn extended_base(&self, value: Value<'m>, ty: Type<'m>, signed: bool) -> Value<'m> {
        if self.is_uniform(value) || !value.is_instruction() {
            return self.builder.resize(self.base(value), ty, signed);
        }
        self.scalar_form(
            value,
            &[0, 1].map(|index| self.extended_base(value.operand(index), ty, signed)),
        )
    }

    fn varying(&self, instruction: Value<'m>, opcode: Opcode) -> Vec<Value<'m>> {
        use Opcode::*;
        let b = &self.builder;
        let parts = |index| self.operand_for(instruction, instruction.operand(index)).into_iter();
        let flagged = |value: Value<'m>| value.with_math_flags_of(instruction);
        match opcode {
            Load => self.load(instruction),
            Store => self.store(instruction),
            AtomicRmw => self.atomic(instruction),
            Call => self.call(instruction),
            UDiv | SDiv | URem | SRem => {
                let divisor = instruction.operand(1);
                let divisors = if self.is_uniform(divisor) {
                    self.scalars(self.base(divisor))
                } else {
                    self.parts(divisor)
                };
                parts(0).zip(divisors).map(|(x, y)| self.divide(opcode, x, y)).collect()
            }
            Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul | FDiv => {
                parts(0).zip(parts(1)).map(|(x, y)| flagged(b.binary(opcode, x, y))).collect()
            }
            ICmp | FCmp => {
                parts(0).zip(parts(1)).map(|(x, y)| b.compare_like(instruction, x, y)).collect()
            }
            FNeg => parts(0).map(|x| b.negate(x)).collect(),
            Freeze => parts(0).map(|x| b.freeze(x)).collect(),
            BitCast => self.reinterpret(&parts(0).collect::<Vec<_>>(), instruction.ty()),
            // Only AVX-512 converts unsigned numbers in one step.
            UIToFP if instruction.is_non_negative() => parts(0)
                .map(|x| b.cast(SIToFP, x, instruction.ty().scalar().vector(self.lanes)))
                .collect(),
            Trunc | ZExt | SExt | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt
            | PtrToInt | IntToPtr | AddrSpaceCast => parts(0)
                .map(|x| b.cast(opcode, x, instruction.ty().scalar().vector(self.lanes)))
                .collect(),
            Select => {
                let condition = instruction.operand(0);
                let conditions: Vec<_> = if condition.ty().is_vector() {
                    parts(0).collect()
                } else {
                    let lanes = self.narrowest(condition);
                    let each = |(index, _)| self.condition_for(instruction, index, lanes);
                    (0..).zip(leaves(instruction.ty())).map(each).collect()
                };
                conditions
                    .into_iter()
                    .zip(parts(1).zip(parts(2)))
                    .map(|(c, (x, y))| b.select(c, x, y))
                    .collect()
            }
            GetElementPtr => {
                let operands: Vec<_> = instruction
                    .operands()
                    .into_iter()
                    .map(|operand| self.narrowest(operand))
                    .collect();
                vec![b.element(instruction.source_type(), operands[0], &operands[1..], false)]
            }
            ExtractElement => {
                let choose =
                    |rest, (n, part)| self.where_index(instruction.operand(1), n, part, rest);
                let any = parts(0).next().expect("a vector has elements");
                vec![(0..).zip(parts(0)).skip(1).fold(any, choose)]
            }
            InsertElement => {
                let new = self.vector(instruction.operand(1));
                (0..)
                    .zip(parts(0))
                    .map(|(n, old)| self.where_index(instruction.operand(2), n, new, old))
                    .collect()
            }
            ShuffleVector if self.packed.contains(&instruction) => self.swizzle(instruction),
            ShuffleVector => {
                let all: Vec<_> = parts(0).chain(parts(1)).collect();
                instruction
                    .shuffle_mask()
                    .into_iter()
                    .map(|index| index.map_or(all[0].ty().poison(), |i| all[i as usize]))
                    .collect()
            }
            ExtractValue => parts(0).as_slice()[member_range(instruction)].to_vec(),
            InsertValue => {
                let mut all: Vec<_> = parts(0).collect();
                all.splice(member_range(instruction), parts(1));
                all
            }
            _ => self.one_by_one(instruction),
        }
    }

    /// `yes` in the lanes where an index is `n`, and `no` in the rest.
    fn where_index(&self, index: Value<'m>, n: i64, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        if let Some(constant) = index.as_uint() {
            return if constant == n.cast_unsigned() { yes } else { no };
        }
        let (b, index) = (&self.builder, self.narrowest(index));
        // The optimiser may have narrowed it to fewer bits than `n` has.
        let ty = self.module.int(index.ty().scalar().bits().max(8)).shaped_like(index.ty());
        b.select(b.equal(b.resize(index, ty, false), ty.int(n)), yes, no)
    }

    /// The parts of type `to` that have the same bits as the given ones.
    fn reinterpret(&self, parts: &[Value<'m>], to: Type<'m>) -> Vec<Value<'m>> {
        let b = &self.builder;
        let (from_bits, to_bits) = (parts[0].ty().scalar().bits(), to.scalar().bits());
        let integers = |bits| self.module.int(bits).vector(self.lanes);
        let wide = integers(from_bits.max(to_bits));
        let part = |start: u32| {
            let pieces = (start / from_bits..(start + to_bits).div_ceil(from_bits)).map(|index| {
                let piece =
                    b.resize(b.bitcast(parts[index as usize], integers(from_bits)), wide, false);
                match i64::from(index * from_bits) - i64::from(start) {
                    0 => piece,
                    shift if shift > 0 => b.shl(piece, wide.int(shift)),
                    shift => b.lshr(piece, wide.int(-shift)),
                }
            });
            let bits = pieces.reduce(|low, high| b.or(low, high)).expect("a part has bits");
            b.bitcast(b.resize(bits, integers(to_bits), false), to.scalar().vector(self.lanes))
        };
        (0..to.len()).map(|index| part(index * to_bits)).collect()
    }

    /// Divides integers by a vector or by one scalar. The processor has no vector instruction for it,
    /// but dividing `double`s gives the exact quotient of 32-bit numbers.
    fn divide(&self, opcode: Opcode, dividend: Value<'m>, divisor: Value<'m>) -> Value<'m> {
        let (b, ty) = (&self.builder, dividend.ty());
        let spread =
            |value: Value<'m>| if value.ty().is_vector() { value } else { self.splat(value) };
        if divisor.is_constant() {
            return b.binary(opcode, dividend, spread(divisor));
        }
        let remainder = matches!(opcode, Opcode::URem | Opcode::SRem);
        let in_doubles = |x: Value<'m>, y: Value<'m>, signed: bool| {
            let (up, down) = if signed {
                (Opcode::SIToFP, Opcode::FPToSI)
            } else {
                (Opcode::UIToFP, Opcode::FPToUI)
            };
            let [real_x, real_y] =
                [x, y].map(|value| b.cast(up, value, self.module.double().shaped_like(value.ty())));
            let real = if y.ty().is_vector() {
                b.binary(Opcode::FDiv, real_x, real_y)
            } else {
                // The excess outweighs both roundings, and lifts no quotient to the next integer.
                let over_one = (1.0 + 4.0 * f64::EPSILON).to_bits();
                let over_one = b.bitcast(self.module.u64(over_one), real_y.ty());
                let inverse = b.binary(Opcode::FDiv, over_one, real_y);
                b.binary(Opcode::FMul, real_x, self.splat(inverse))
            };
            let quotient = b.cast(down, real, x.ty());
            if remainder { b.sub(x, b.mul(quotient, spread(y))) } else { quotient }
        };
        if ty.scalar().bits() <= 32 {
            return in_doubles(dividend, divisor, matches!(opcode, Opcode::SDiv | Opcode::SRem));
        }
        // Wider numbers are most often sizes, which fit.
        let [x, y] = [dividend, divisor].map(|value| b.freeze(value));
        let short =
            |value: Value<'m>| b.resize(value, self.module.int(32).shaped_like(value.ty()), false);
        b.either(
            self.holds_for_all(b.below(b.or(x, spread(y)), ty.int(1 << 31))),
            || vec![b.resize(in_doubles(short(x), short(y), true), ty, false)],
            || vec![b.binary(opcode, x, b.select(self.mask, spread(y), ty.int(1)))],
        )[0]
    }
}

/// Which leaves of its aggregate an `extractvalue` or an `insertvalue` names.
fn member_range(instruction: Value) -> Range<usize> {
    let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
    for index in instruction.indices() {
        start += (0..index).map(|earlier| leaves(ty.member(earlier)).len()).sum::<usize>();
        ty = ty.member(index);
    }
    start..start + leaves(ty).len()
}
