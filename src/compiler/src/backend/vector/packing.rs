//! Leaves OpenCL vectors in the order that they have in memory, where that saves shuffles.
//!
//! A `float4` is usually four parts, one for each component, so each load and store transposes. If it
//! only goes through arithmetic that treats its components alike, it is better *packed*: its four
//! vectors are then slices of all lanes' `float4`s, laid end to end.

use std::collections::{HashMap, HashSet};

use super::calls::is_elementwise;
use super::shape::{Shapes, UNIFORM};
use super::values::Widener;
use crate::backend::graph::Graph;
use crate::backend::ir::{Opcode, Value};

/// The cost of changing a value's order, and that of moving components within each lane.
const TRANSPOSE: i64 = 3;
const SWIZZLE: i64 = 1;

/// The values that are best packed. Those that are computed from each other go together.
pub fn choose(graph: &Graph, shapes: &Shapes) -> HashSet<Value> {
    let mut weights = HashMap::new();
    for (node, block) in graph.blocks.iter().enumerate() {
        let weight = graph.flow.weight(node).cast_signed();
        weights.extend(block.instructions().into_iter().map(|instruction| (instruction, weight)));
    }
    let varies = |value: &Value| value.ty().is_vector() && shapes.of(*value) != UNIFORM;
    let may_pack = |value: &Value| varies(value) && can_be_packed(*value);
    let saving = |value: Value| {
        let own = match value.opcode() {
            Some(Opcode::LLVMLoad) => TRANSPOSE,
            Some(Opcode::LLVMShuffleVector) => -SWIZZLE,
            _ => {
                let apart = value.operands().into_iter().filter(|it| varies(it) && !may_pack(it));
                apart.map(|_| -TRANSPOSE).sum()
            }
        };
        let (stores, others): (Vec<_>, Vec<_>) = (value.users().into_iter())
            .filter(|user| !may_pack(user))
            .partition(|user| user.is(Opcode::LLVMStore));
        let stored: i64 = stores.iter().map(|store| weights[store]).sum();
        let taken_apart = others.iter().map(|user| weights[user]).max().unwrap_or(0);
        own * weights[&value] + TRANSPOSE * (stored - taken_apart)
    };

    let (mut seen, mut packed) = (HashSet::new(), HashSet::new());
    for &first in weights.keys() {
        let (mut family, mut work) = (Vec::new(), vec![first]);
        while let Some(value) = work.pop() {
            if may_pack(&value) && seen.insert(value) {
                family.push(value);
                work.extend(value.operands().into_iter().chain(value.users()));
            }
        }
        if family.iter().copied().map(saving).sum::<i64>() > 0 {
            packed.extend(family);
        }
    }
    packed
}

/// Whether an instruction that makes a vector has a packed form.
fn can_be_packed(instruction: Value) -> bool {
    use Opcode::*;
    let keeps_length = || {
        let from = instruction.operand(0).ty();
        from.is_vector() && from.len() == instruction.ty().len()
    };
    match instruction.opcode().filter(|_| instruction.is_instruction()) {
        Some(
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMICmp | LLVMFCmp
            | LLVMSelect | LLVMFreeze | LLVMPHI | LLVMLoad | LLVMShuffleVector | LLVMTrunc
            | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc
            | LLVMFPExt,
        ) => true,
        Some(LLVMBitCast) => keeps_length(),
        Some(LLVMCall) => is_elementwise(instruction),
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

impl Widener<'_> {
    /// The order that a number or an OpenCL vector is kept in.
    pub fn packing(&self, original: Value) -> Packing {
        let packed = self.packed.contains(&original);
        Packing { lanes: self.lanes, components: original.ty().len(), packed }
    }

    /// The vectors in some order, from one that has each lane's component at `position`.
    pub fn select_from(
        &self,
        whole: Value,
        to: Packing,
        position: impl Fn(u32, u32) -> u32,
    ) -> Vec<Value> {
        let vector = |index| to.contents(index).map(|(lane, component)| position(lane, component));
        (0..to.components).map(|index| self.builder.pick(whole, vector(index))).collect()
    }

    /// Turns parts into slices, or slices into parts.
    pub fn transpose(&self, vectors: &[Value], pack: bool) -> Vec<Value> {
        let whole = self.builder.concatenate(vectors);
        let to =
            Packing { lanes: self.lanes, components: whole.ty().len() / self.lanes, packed: pack };
        let from = Packing { packed: !pack, ..to };
        self.select_from(whole, to, |lane, component| from.position(lane, component))
    }

    /// An instruction's parts, in the order that it is kept in.
    pub fn arrange(&self, instruction: Value, parts: Vec<Value>) -> Vec<Value> {
        if self.packed.contains(&instruction) { self.transpose(&parts, true) } else { parts }
    }

    /// The vectors of an operand, in the order that its user is kept in.
    pub fn operand_for(&self, user: Value, operand: Value) -> Vec<Value> {
        if !self.packed.contains(&user) {
            self.parts(operand)
        } else if self.packed.contains(&operand) {
            self.stored(operand)
        } else if self.is_uniform(operand) {
            self.select_from(self.base(operand), self.packing(user), |_, component| component)
        } else {
            self.transpose(&self.parts(operand), true)
        }
    }

    /// A condition on lanes, for one of the vectors that stand for a value.
    pub fn condition_for(&self, original: Value, vector: u32, condition: Value) -> Value {
        if !self.packed.contains(&original) || !condition.ty().is_vector() {
            return condition;
        }
        self.builder.pick(condition, self.packing(original).contents(vector).map(|(lane, _)| lane))
    }

    /// The slices of a packed `shufflevector`.
    pub fn swizzle(&self, shuffle: Value) -> Vec<Value> {
        let sources = [0, 1].map(|index| shuffle.operand(index));
        let vectors: Vec<_> = sources.iter().flat_map(|&it| self.operand_for(it, it)).collect();
        let (choice, from) = (shuffle.shuffle_mask(), sources.map(|it| self.packing(it)));
        let position = |lane, component: u32| {
            let index = choice[component as usize].and_then(|it| it.try_into().ok()).unwrap_or(0);
            match u32::checked_sub(index, from[0].components) {
                None => from[0].position(lane, index),
                Some(index) => from[0].components * self.lanes + from[1].position(lane, index),
            }
        };
        self.select_from(self.builder.concatenate(&vectors), self.packing(shuffle), position)
    }
}
