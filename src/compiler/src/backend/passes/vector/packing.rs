//! Leaves OpenCL vectors in the order that they have in memory, where that saves shuffles.
//!
//! A `float4` is usually four parts, one for each component, so each load and store transposes. If it
//! only goes through arithmetic that treats its components alike, it is better *packed*: its four
//! vectors are then slices of all lanes' `float4`s, laid end to end.

use super::calls::is_elementwise;
use super::values::Widener;
use crate::ir::{Opcode, Value};

/// The size of the blocks of a register, within which shuffles are quickest.
pub const BLOCK_BYTES: u32 = 16;

/// Whether an instruction that makes a vector has a packed form.
pub fn can_be_packed(instruction: Value) -> bool {
    use Opcode::*;
    let keeps_length = || {
        let from = instruction.operand(0).ty();
        from.is_vector() && from.len() == instruction.ty().len()
    };
    match instruction.opcode().filter(|_| instruction.is_instruction()) {
        Some(
            Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul | FDiv | FNeg
            | ICmp | FCmp | Select | Freeze | Phi | Load | ShuffleVector | Trunc | ZExt | SExt
            | FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt,
        ) => true,
        Some(BitCast) => keeps_length(),
        Some(Call) => is_elementwise(instruction),
        _ => false,
    }
}

/// The order of the elements in the vectors that stand for an OpenCL vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Packing {
    pub lanes: u32,
    pub components: u32,
    pub packed: bool,
}

impl Packing {
    /// Where a lane's component is, if the vectors are laid end to end.
    pub fn position(self, lane: u32, component: u32) -> u32 {
        if self.packed { lane * self.components + component } else { component * self.lanes + lane }
    }

    /// The lane and the component of each element of one vector.
    pub fn contents(self, vector: u32) -> impl Iterator<Item = (u32, u32)> {
        (0..self.lanes).map(move |element| {
            let position = vector * self.lanes + element;
            let in_order = (position / self.components, position % self.components);
            if self.packed { in_order } else { (element, vector) }
        })
    }
}

impl<'m> Widener<'_, 'm> {
    /// The order that a number or an OpenCL vector is kept in.
    pub fn packing(&self, original: Value<'m>) -> Packing {
        let packed = self.packed.contains(&original);
        Packing { lanes: self.lanes, components: original.ty().len(), packed }
    }

    /// The vectors in some order, from one that has each lane's component at `position`.
    pub fn select_from(
        &self,
        whole: Value<'m>,
        to: Packing,
        position: impl Fn(u32, u32) -> u32,
    ) -> Vec<Value<'m>> {
        let vector = |index| to.contents(index).map(|(lane, component)| position(lane, component));
        (0..to.components).map(|index| self.builder.pick(whole, vector(index))).collect()
    }

    /// The vectors in some order that have one number or OpenCL vector in every lane.
    pub fn spread(&self, one: Value<'m>, to: Packing) -> Vec<Value<'m>> {
        if one.ty().is_vector() {
            self.select_from(one, to, |_, at| at)
        } else {
            vec![self.splat(one)]
        }
    }

    /// Turns parts into slices, or slices into parts.
    pub fn transpose(&self, vectors: &[Value<'m>], pack: bool) -> Vec<Value<'m>> {
        let whole = self.builder.concatenate(vectors);
        let to =
            Packing { lanes: self.lanes, components: whole.ty().len() / self.lanes, packed: pack };
        let from = Packing { packed: !pack, ..to };
        self.select_from(whole, to, |lane, component| from.position(lane, component))
    }

    /// The parts of a vector that fills a block, from each lane's. No shuffle leaves its block.
    pub fn columns(&self, rows: &[Value<'m>]) -> Vec<Value<'m>> {
        let (b, side) = (&self.builder, rows[0].ty().len());
        let every = |first: u32| rows.iter().copied().skip(first as usize).step_by(side as usize);
        let stacked = (0..side).map(|first| b.concatenate(&Vec::from_iter(every(first))));
        let zip = |left, right, half: u32| {
            let source = |at: u32| at - at % side + (half * side + at % side) / 2;
            b.shuffle(left, right, (0..self.lanes).map(|at| Some(source(at) + at % 2 * self.lanes)))
        };
        (0..side.ilog2()).fold(stacked.collect(), |vectors: Vec<_>, _| {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            low.iter().zip(high).flat_map(|(&x, &y)| [0, 1].map(|half| zip(x, y, half))).collect()
        })
    }

    /// An instruction's parts, in the order that it is kept in.
    pub fn arrange(&self, instruction: Value<'m>, parts: Vec<Value<'m>>) -> Vec<Value<'m>> {
        if self.packed.contains(&instruction) { self.transpose(&parts, true) } else { parts }
    }

    /// The vectors of an operand, in the order that its user is kept in.
    pub fn operand_for(&self, user: Value<'m>, operand: Value<'m>) -> Vec<Value<'m>> {
        if !self.packed.contains(&user) {
            self.parts(operand)
        } else if self.packed.contains(&operand) {
            self.stored(operand)
        } else if self.is_uniform(operand) {
            self.spread(self.base(operand), self.packing(user))
        } else {
            self.transpose(&self.parts(operand), true)
        }
    }

    /// A condition on lanes, for one of the vectors that stand for a value.
    pub fn condition_for(
        &self,
        original: Value<'m>,
        vector: u32,
        condition: Value<'m>,
    ) -> Value<'m> {
        if !self.packed.contains(&original) || !condition.ty().is_vector() {
            return condition;
        }
        self.builder.pick(condition, self.packing(original).contents(vector).map(|(lane, _)| lane))
    }

    /// The slices of a packed `shufflevector`.
    pub fn swizzle(&self, shuffle: Value<'m>) -> Vec<Value<'m>> {
        let sources = [0, 1].map(|index| shuffle.operand(index));
        let vectors: Vec<_> = sources.iter().flat_map(|&it| self.operand_for(it, it)).collect();
        let (choice, from) = (shuffle.shuffle_mask(), sources.map(|it| self.packing(it)));
        let position = |lane, component: u32| {
            let index = choice[component as usize].unwrap_or(0);
            match u32::checked_sub(index, from[0].components) {
                None => from[0].position(lane, index),
                Some(index) => from[0].components * self.lanes + from[1].position(lane, index),
            }
        };
        self.select_from(self.builder.concatenate(&vectors), self.packing(shuffle), position)
    }
}
