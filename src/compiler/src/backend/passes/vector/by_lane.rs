//! Values and instructions, for one lane at a time.

use super::values::{Widener, leaves};
use crate::backend::analysis::shape::{Shape, UNIFORM};
use crate::ir::{Opcode, Type, Value};

/// Whether a value is cheaper to compute again for one lane than to take from a vector.
fn is_part_of_address(value: Value) -> bool {
    use Opcode::*;
    matches!(value.opcode(), Some(GetElementPtr | SExt | ZExt)) && !value.ty().is_vector()
}

impl<'m> Widener<'_, 'm> {
    /// A value in one lane, whose number is a 64-bit integer.
    pub fn in_lane(&self, original: Value<'m>, lane: Value<'m>) -> Value<'m> {
        let b = &self.builder;
        match self.shapes.of(original) {
            UNIFORM => self.base(original),
            Shape::Linear(stride) => {
                self.step(self.base(original), b.mul(lane, self.module.i64(stride)))
            }
            _ if is_part_of_address(original) => {
                let operands: Vec<_> = original
                    .operands()
                    .into_iter()
                    .map(|operand| self.in_lane(operand, lane))
                    .collect();
                b.copy(original, &operands)
            }
            _ => self.assemble(
                original.ty(),
                &mut self.parts(original).into_iter().map(|part| b.extract(part, lane)),
            ),
        }
    }

    /// Gives a scalar value in one lane after another, by way of memory.
    ///
    /// On Zen 4, updates of memory take up to ten times as long if their indices come straight from
    /// a vector register. The loads are volatile, or LLVM would turn them into just that.
    pub fn by_lane(&self, original: Value<'m>) -> Box<dyn Fn(u32) -> Value<'m> + '_> {
        let (b, ty) = (&self.builder, original.ty());
        if self.shapes.of(original).is_linear() || !ty.is_native() {
            Box::new(move |lane| self.in_lane(original, self.module.i64(lane.into())))
        } else if is_part_of_address(original) && self.vectors_in(original) == 1 {
            let operands: Vec<_> =
                original.operands().into_iter().map(|operand| self.by_lane(operand)).collect();
            Box::new(move |lane| {
                b.copy(original, &operands.iter().map(|at| at(lane)).collect::<Vec<_>>())
            })
        } else {
            let row = b.variable(ty.vector(self.lanes));
            b.store(self.vector(original), row);
            Box::new(move |lane| {
                b.load(ty, b.element(ty, row, &[self.module.i64(lane.into())], true)).volatile()
            })
        }
    }

    /// How many vectors an address is put together from.
    fn vectors_in(&self, original: Value<'m>) -> usize {
        match self.shapes.of(original) {
            Shape::Linear(_) => 0,
            _ if is_part_of_address(original) => {
                original.operands().into_iter().map(|operand| self.vectors_in(operand)).sum()
            }
            _ => 1,
        }
    }

    /// The number of the lowest bit that is set, as a 64-bit integer.
    pub fn first_lane(&self, bits: Value<'m>) -> Value<'m> {
        let wide = self.builder.resize(bits, self.module.int(64), false);
        self.builder.intrinsic("cttz", &[wide.ty()], &[wide, self.module.bool(true)])
    }

    /// Builds a loop that gives `body` the number of each running lane, in order.
    pub fn each_lane(&self, body: impl FnOnce(Value<'m>)) {
        let b = &self.builder;
        let all = b.resize(self.bits(self.mask), self.module.int(64), false);
        let (before, top) = (b.block(), b.start_block());
        let left = b.phi(all.ty(), &[(all, before)]);
        body(self.first_lane(left));
        let rest = b.and(left, b.sub(left, left.ty().int(1)));
        left.add_incoming(rest, b.block());
        b.repeat_while(b.non_zero(rest), top);
    }

    /// Runs an instruction once for each running lane, in order, and returns what stands for it.
    pub fn one_by_one(&self, instruction: Value<'m>) -> Vec<Value<'m>> {
        let b = &self.builder;
        // The results gather in memory: to insert each in a register would stall on a store.
        let types = if instruction.is_used() { leaves(instruction.ty()) } else { Vec::new() };
        // A vector of odd integers is packed bit by bit, where an array of them is not.
        let in_memory = |leaf: Type<'m>| match leaf.is_int() {
            true => self.module.int(leaf.bits().next_power_of_two().max(8)),
            false => leaf,
        };
        let row = |&leaf| {
            let ty = in_memory(leaf).vector(self.lanes);
            let row = b.variable(ty);
            b.store(ty.zero(), row);
            row
        };
        let rows: Vec<_> = types.iter().map(row).collect();
        let convert = |value: Value<'m>, to: Type<'m>| match to.scalar().is_int() {
            true => b.resize(value, to, false),
            false => value,
        };

        self.each_lane(|lane| {
            let operands: Vec<_> =
                instruction.operands().into_iter().map(|it| self.in_lane(it, lane)).collect();
            for (&row, result) in rows.iter().zip(self.scalars(self.copy(instruction, &operands))) {
                let ty = in_memory(result.ty());
                b.store(convert(result, ty), b.element(ty, row, &[lane], true));
            }
        });

        let part = |(row, leaf): (_, Type<'m>)| convert(b.get(row), leaf.vector(self.lanes));
        let parts: Vec<_> = rows.into_iter().zip(types).map(part).collect();
        if parts.is_empty() { parts } else { self.arrange(instruction, parts) }
    }
}
