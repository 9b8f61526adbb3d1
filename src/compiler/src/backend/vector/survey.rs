//! What a function would be like as vector code.

use std::collections::HashSet;

use super::shape::{Shape, Shapes, UNIFORM};
use super::values::Memory;
use super::{counters, order_of};
use crate::backend::Cpu;
use crate::backend::graph::Graph;
use crate::backend::ir::{Kind, Opcode, Type, Unit, Value};
use crate::backend::item::Item;
use crate::backend::loops::InnerLoop;
use crate::builtins::Primitive;

/// The most operations in loops that leave registers for two vectors of work-items, and for four.
const SMALL_LOOPS: u64 = 120;
const TINY_LOOPS: u64 = 24;

/// How deep an address is searched for what it comes from.
pub const DEPTH: u32 = 6;

/// See the module's description.
#[derive(Default)]
pub struct Survey {
    /// Its accesses to global memory whose lanes lie far apart, with those in loops counting more.
    pub scatter: u64,
    /// Whether one of those has an address that a product goes into and no loaded value, as a column's has.
    pub crosses: bool,
    /// Its accesses and arithmetic, counted in the same way.
    work: u64,
    /// The part of that in loops that one work-item runs better on its own.
    work_in_rows: u64,
    /// How many accesses in loops are far, or go to a different place of each lane's private array.
    looping_gathers: u64,
    /// How many of those go where the last trip has led, as in a search.
    chases: u64,
    /// Whether one goes where a private array says, as in a walk of a tree with a stack.
    backtracks: bool,
    /// Whether one goes through an array in order.
    sweeps: bool,
    /// Whether a loop has an access that differs between lanes.
    loops_access: bool,
    /// The operations in its loops.
    looping: u64,
    /// Whether lanes part ways in a loop.
    diverges: bool,
    /// The most bits of data that a value has for each lane.
    widest: u32,
}

impl Survey {
    /// Surveys an item function for so many lanes.
    pub fn of(unit: Unit, item: Item, graph: &Graph, lanes: u32) -> Self {
        let (order, blocks) = order_of(graph);
        let (shapes, _) =
            Shapes::analyse(unit, counters(item), lanes, HashSet::new(), &order, &blocks);
        let is_varying =
            |opcode, value: Value| value.is(opcode) && shapes.of(value) == Shape::Varying;
        let far_address = |access: Value| {
            let pointer = access.operand(access.address_index()?);
            let is_far = |stride: i64| stride.unsigned_abs() > 16 * width(access);
            (shapes.of(pointer).stride().is_none_or(is_far)
                && Memory::of(item, pointer) == Memory::Shared)
                .then_some(pointer)
        };
        let is_popped = |value: Value| {
            is_varying(Opcode::LLVMLoad, value)
                && Memory::of(item, value.operand(0)) == Memory::Private
        };
        let spreads = |value: Value| {
            use Opcode::*;
            let multiplies =
                matches!(value.opcode(), Some(LLVMMul | LLVMShl | LLVMFPToSI | LLVMFPToUI));
            let shape = shapes.of(value);
            shape != UNIFORM && (multiplies || value.ty().is_pointer() && shape.stride().is_some())
        };
        let rows: HashSet<_> = (InnerLoop::all(unit, graph).into_iter())
            .filter(|inner| is_row(unit, inner, far_address))
            .flat_map(|inner| inner.blocks)
            .collect();
        let mut survey = Self::default();
        for (node, block) in graph.blocks.iter().enumerate() {
            let weight = graph.flow.weight(node);
            for instruction in block.instructions() {
                let (size, shape) = (width(instruction), shapes.of(instruction));
                let pointer = instruction.address_index().map(|index| instruction.operand(index));
                let far = far_address(instruction);
                let strays = pointer.is_some_and(|pointer| {
                    shapes.of(pointer) == Shape::Varying
                        && Memory::of(item, pointer) == Memory::Private
                });
                let far_from = |opcode| {
                    far.is_some_and(|far| {
                        comes_from(far, &|value| is_varying(opcode, value), DEPTH)
                    })
                };
                survey.scatter += u64::from(far.is_some()) * weight;
                survey.crosses |= far.is_some_and(|far| comes_from(far, &spreads, DEPTH))
                    && !far_from(Opcode::LLVMLoad);
                let work = u64::from(!instruction.is(Opcode::LLVMGetElementPtr)) * size * weight;
                survey.work += work;
                survey.work_in_rows += if rows.contains(block) { work } else { 0 };
                if shape == Shape::Varying && !instruction.ty().is_void() {
                    survey.widest = survey.widest.max(bits(instruction.ty()));
                }
                if weight > 1 {
                    survey.looping_gathers += u64::from(far.is_some() || strays);
                    survey.chases += u64::from(far_from(Opcode::LLVMPHI));
                    survey.backtracks |= far.is_some_and(|far| comes_from(far, &is_popped, DEPTH));
                    survey.sweeps |= far.is_some_and(counts_up);
                    survey.loops_access |= pointer.is_some_and(|it| shapes.of(it) != UNIFORM);
                    survey.looping += size;
                    survey.diverges |=
                        instruction.condition().is_some_and(|test| shapes.of(test) != UNIFORM);
                }
            }
        }
        survey
    }

    /// Whether it does little but move scattered data, as in copying structures, or gathers in loops
    /// of differing lengths, as in a sparse product. A work-item on its own then reads memory in order.
    pub fn mostly_gathers(&self) -> bool {
        // Walks that backtrack differ most in length.
        let operations_per_gather = if self.backtracks { 16 } else { 8 };
        let is_sparse = self.diverges
            && (self.looping_gathers >= 2 || self.sweeps)
            && self.looping_gathers * operations_per_gather >= self.looping;
        is_sparse || 2 * self.scatter >= self.work
    }

    /// Whether each work-item spends its time going through memory of its own, in order.
    pub fn mostly_rows(&self) -> bool {
        4 * self.work_in_rows > 3 * self.work
    }

    /// Whether it spends its time in loops that read at most what all lanes share.
    pub fn only_computes(&self) -> bool {
        self.looping > 0 && !self.loops_access
    }

    /// How many vectors of 32-bit lanes it had best run at once. Narrow data needs more to fill a
    /// register. And where each trip of a small loop waits for the last, more run almost for nothing,
    /// as a second does in straight code if vectors are short.
    pub fn vectors(&self, cpu: Cpu) -> u32 {
        let for_data = match self.widest {
            1..=8 => 4,
            9..=16 => 2,
            _ => 1,
        };
        let for_latency = match self.looping {
            _ if self.looping_gathers > self.chases || self.sweeps => 1,
            0 if cpu < Cpu::V4 && self.scatter == 0 => 2,
            1..=TINY_LOOPS if !self.diverges || self.chases > 0 => 4,
            1..=SMALL_LOOPS => 2,
            _ => 1,
        };
        for_data.max(for_latency)
    }
}

/// Whether a loop would gather across lanes what it reads and writes in order across trips, and either
/// suits LLVM's loop vectoriser or does little else.
fn is_row(unit: Unit, inner: &InnerLoop, far_address: impl Fn(Value) -> Option<Value>) -> bool {
    const OPERATIONS_PER_ACCESS: usize = 6;
    let far: Vec<_> = inner.instructions().filter_map(|it| Some((it, far_address(it)?))).collect();
    let is_store = |access: Value| access.is(Opcode::LLVMStore);
    let in_order = |&(access, pointer): &(Value, Value)| {
        let ty = if is_store(access) { access.operand(0).ty() } else { access.ty() };
        inner.step(pointer).is_some_and(|step| step.unsigned_abs() == unit.size_of(ty))
    };
    let is_opaque = |call: Value| {
        call.intrinsic().is_none()
            && call.callee().is_some_and(|callee| Primitive::named(&callee.name()).is_none())
    };
    let has_vectors = || inner.instructions().any(|instruction| instruction.ty().is_vector());
    let vectorises = || {
        inner.blocks.len() == 1
            && inner.has_independent_trips()
            && !inner.instructions().any(is_opaque)
            && !has_vectors()
    };
    let only_moves = || {
        far.iter().any(|&(access, _)| is_store(access))
            && inner.instructions().count() <= OPERATIONS_PER_ACCESS * far.len()
    };
    !far.is_empty() && far.iter().all(in_order) && (vectorises() || only_moves())
}

/// Whether a value is, or is computed from, one that passes a test.
pub fn comes_from(value: Value, test: &dyn Fn(Value) -> bool, depth: u32) -> bool {
    let is_computed = value.is_instruction() && !value.is(Opcode::LLVMLoad) && depth > 0;
    test(value)
        || is_computed && value.operands().into_iter().any(|it| comes_from(it, test, depth - 1))
}

/// The bits of a number or of a vector's element. Anything else counts as wide.
fn bits(ty: Type) -> u32 {
    Some(ty.scalar().bits()).filter(|&bits| bits > 0).unwrap_or(u64::BITS)
}

/// Whether an address is indexed by a loop's counter that rises by one.
fn counts_up(pointer: Value) -> bool {
    let is_step = |counter, next: Value| {
        next.is(Opcode::LLVMAdd)
            && next.operand(0) == counter
            && next.operand(1).as_int() == Some(1)
    };
    let is_counter = |index: Value| {
        index.is(Opcode::LLVMPHI) && index.operands().into_iter().any(|next| is_step(index, next))
    };
    pointer.is(Opcode::LLVMGetElementPtr) && pointer.operands().pop().is_some_and(is_counter)
}

/// The number of scalar operations that an instruction amounts to.
pub fn width(instruction: Value) -> u64 {
    fn scalars(ty: Type) -> u64 {
        match ty.kind() {
            Kind::LLVMStructTypeKind => (0..ty.len()).map(|field| scalars(ty.member(field))).sum(),
            Kind::LLVMArrayTypeKind => u64::from(ty.len()).saturating_mul(scalars(ty.member(0))),
            _ => ty.len().into(),
        }
    }
    match instruction.opcode() {
        Some(Opcode::LLVMInsertElement | Opcode::LLVMExtractElement) => 1,
        Some(Opcode::LLVMStore) => scalars(instruction.operand(0).ty()),
        _ => scalars(instruction.ty()),
    }
}
