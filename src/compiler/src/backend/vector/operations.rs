//! The vector form of each instruction.
//!
//! Arithmetic runs in all lanes, running or not, so it drops the flags that could make poison.

use std::ops::Range;

use super::shape::{Shape, UNIFORM, lane_size};
use super::values::{Widener, leaves};
use crate::backend::ir::{Opcode, Type, Value};

impl Widener<'_> {
    /// Builds what stands for an instruction that is neither a phi nor a terminator.
    pub fn widen(&self, instruction: Value) -> Vec<Value> {
        let opcode = instruction.opcode().expect("it is an instruction");
        match self.shapes.of(instruction) {
            _ if super::calls::is_hint(instruction) => Vec::new(),
            UNIFORM if opcode == Opcode::LLVMAlloca => vec![self.reserve(instruction, 1)],
            UNIFORM => {
                let operands: Vec<_> =
                    instruction.operands().into_iter().map(|operand| self.base(operand)).collect();
                vec![self.builder.copy(instruction, &operands)]
            }
            Shape::Linear(_) => vec![self.linear(instruction, opcode)],
            _ => self.varying(instruction, opcode),
        }
    }

    fn reserve(&self, alloca: Value, copies: u32) -> Value {
        let room = self.unit.int(8).array(lane_size(self.unit, alloca) * u64::from(copies));
        self.builder.variable(room).aligned(alloca.alignment())
    }

    fn linear(&self, instruction: Value, opcode: Opcode) -> Value {
        match opcode {
            Opcode::LLVMAlloca => self.reserve(instruction, self.lanes),
            Opcode::LLVMSExt | Opcode::LLVMZExt => {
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
    pub fn scalar_form(&self, instruction: Value, operands: &[Value]) -> Value {
        let b = &self.builder;
        match (instruction.opcode().expect("it is an instruction"), operands) {
            (Opcode::LLVMGetElementPtr, [base, indices @ ..]) => {
                b.element(instruction.source_type(), *base, indices, false)
            }
            (Opcode::LLVMFreeze, &[value]) => b.freeze(value),
            (Opcode::LLVMOr, &[left, right]) => b.add(left, right),
            (opcode, &[value]) => b.cast(opcode, value, instruction.ty()),
            (opcode, &[left, right]) => b.binary(opcode, left, right),
            _ => b.select(operands[0], operands[1], operands[2]),
        }
    }

    /// The base of an exact value, computed in a wider type: in its own, a lane 0 that is not
    /// running might have wrapped.
    fn extended_base(&self, value: Value, ty: Type, signed: bool) -> Value {
        if self.is_uniform(value) || !value.is_instruction() {
            return self.builder.resize(self.base(value), ty, signed);
        }
        self.scalar_form(
            value,
            &[0, 1].map(|index| self.extended_base(value.operand(index), ty, signed)),
        )
    }

    fn varying(&self, instruction: Value, opcode: Opcode) -> Vec<Value> {
        use Opcode::*;
        let b = &self.builder;
        let parts = |index| self.operand_for(instruction, instruction.operand(index)).into_iter();
        let flagged = |value: Value| value.with_math_flags_of(instruction);
        match opcode {
            LLVMLoad => self.load(instruction),
            LLVMStore => self.store(instruction),
            LLVMAtomicRMW => self.atomic(instruction),
            LLVMCall => self.call(instruction),
            LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => {
                let divisor = instruction.operand(1);
                let divisors = if self.is_uniform(divisor) {
                    self.scalars(self.base(divisor))
                } else {
                    self.parts(divisor)
                };
                parts(0).zip(divisors).map(|(x, y)| self.divide(opcode, x, y)).collect()
            }
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv => {
                parts(0).zip(parts(1)).map(|(x, y)| flagged(b.binary(opcode, x, y))).collect()
            }
            LLVMICmp | LLVMFCmp => {
                parts(0).zip(parts(1)).map(|(x, y)| b.compare_like(instruction, x, y)).collect()
            }
            LLVMFNeg => parts(0).map(|x| b.negate(x)).collect(),
            LLVMFreeze => parts(0).map(|x| b.freeze(x)).collect(),
            LLVMBitCast => self.reinterpret(&parts(0).collect::<Vec<_>>(), instruction.ty()),
            // Only AVX-512 converts unsigned numbers in one step.
            LLVMUIToFP if instruction.is_non_negative() => parts(0)
                .map(|x| b.cast(LLVMSIToFP, x, instruction.ty().scalar().vector(self.lanes)))
                .collect(),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast => parts(0)
                .map(|x| b.cast(opcode, x, instruction.ty().scalar().vector(self.lanes)))
                .collect(),
            LLVMSelect => {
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
            LLVMGetElementPtr => {
                let operands: Vec<_> = instruction
                    .operands()
                    .into_iter()
                    .map(|operand| self.narrowest(operand))
                    .collect();
                vec![b.element(instruction.source_type(), operands[0], &operands[1..], false)]
            }
            LLVMExtractElement => {
                let choose =
                    |rest, (n, part)| self.where_index(instruction.operand(1), n, part, rest);
                let any = parts(0).next().expect("a vector has elements");
                vec![(0..).zip(parts(0)).skip(1).fold(any, choose)]
            }
            LLVMInsertElement => {
                let new = self.vector(instruction.operand(1));
                (0..)
                    .zip(parts(0))
                    .map(|(n, old)| self.where_index(instruction.operand(2), n, new, old))
                    .collect()
            }
            LLVMShuffleVector if self.packed.contains(&instruction) => self.swizzle(instruction),
            LLVMShuffleVector => {
                let all: Vec<_> = parts(0).chain(parts(1)).collect();
                instruction
                    .shuffle_mask()
                    .into_iter()
                    .map(|index| index.map_or(all[0].ty().poison(), |i| all[i]))
                    .collect()
            }
            LLVMExtractValue => parts(0).as_slice()[member_range(instruction)].to_vec(),
            LLVMInsertValue => {
                let mut all: Vec<_> = parts(0).collect();
                all.splice(member_range(instruction), parts(1));
                all
            }
            _ => self.one_by_one(instruction),
        }
    }

    /// `yes` in the lanes where an index is `n`, and `no` in the rest.
    fn where_index(&self, index: Value, n: i64, yes: Value, no: Value) -> Value {
        if let Some(constant) = index.as_int() {
            return if constant == n { yes } else { no };
        }
        let index = self.narrowest(index);
        self.builder.select(self.builder.equal(index, index.ty().int(n)), yes, no)
    }

    /// The parts of type `to` that have the same bits as the given ones.
    fn reinterpret(&self, parts: &[Value], to: Type) -> Vec<Value> {
        let b = &self.builder;
        let (from_bits, to_bits) = (parts[0].ty().scalar().bits(), to.scalar().bits());
        let integers = |bits| self.unit.int(bits).vector(self.lanes);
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
    fn divide(&self, opcode: Opcode, dividend: Value, divisor: Value) -> Value {
        let (b, ty) = (&self.builder, dividend.ty());
        let spread = |value: Value| if value.ty().is_vector() { value } else { self.splat(value) };
        if divisor.is_constant() {
            return b.binary(opcode, dividend, spread(divisor));
        }
        let remainder = matches!(opcode, Opcode::LLVMURem | Opcode::LLVMSRem);
        let in_doubles = |x: Value, y: Value, signed: bool| {
            let (up, down) = if signed {
                (Opcode::LLVMSIToFP, Opcode::LLVMFPToSI)
            } else {
                (Opcode::LLVMUIToFP, Opcode::LLVMFPToUI)
            };
            let [real_x, real_y] =
                [x, y].map(|value| b.cast(up, value, self.unit.double().shaped_like(value.ty())));
            let real = if y.ty().is_vector() {
                b.binary(Opcode::LLVMFDiv, real_x, real_y)
            } else {
                // The excess outweighs both roundings, and lifts no quotient to the next integer.
                let over_one = (1.0 + 4.0 * f64::EPSILON).to_bits();
                let over_one = b.bitcast(self.unit.u64(over_one), real_y.ty());
                let inverse = b.binary(Opcode::LLVMFDiv, over_one, real_y);
                b.binary(Opcode::LLVMFMul, real_x, self.splat(inverse))
            };
            let quotient = b.cast(down, real, x.ty());
            if remainder { b.sub(x, b.mul(quotient, spread(y))) } else { quotient }
        };
        if ty.scalar().bits() <= 32 {
            return in_doubles(
                dividend,
                divisor,
                matches!(opcode, Opcode::LLVMSDiv | Opcode::LLVMSRem),
            );
        }
        // Wider numbers are most often sizes, which fit.
        let [x, y] = [dividend, divisor].map(|value| b.freeze(value));
        let short =
            |value: Value| b.resize(value, self.unit.int(32).shaped_like(value.ty()), false);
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
