//! What a function would be like as vector code.

use std::collections::HashSet;

use super::measures::{axes, comes_from, effort, is_far, weight, width};
use super::prefetch::prefetches;
use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::loops::{InnerLoop, RARE};
use crate::backend::analysis::pointers::{Memory, Uses, root_of};
use crate::backend::analysis::shape::{Shape, UNIFORM};
use crate::backend::calls::is_transfer;
use crate::backend::item::Item;
use crate::backend::target::Cpu;
use crate::builtins::Primitive;
use crate::ir::{Opcode, Type, Value};

/// The most operations in loops that leave registers for two vectors of work-items, and for four.
const SMALL_LOOPS: u64 = 120;
const TINY_LOOPS: u64 = 24;

/// What the choice of lanes is made from.
#[derive(Default)]
pub struct Features {
    /// Its accesses to global memory whose lanes lie far apart, with those in loops counting more.
    pub scatter: u64,
    /// Its accesses to any memory whose lanes lie close, counted in the same way.
    pub dense: u64,
    /// Whether a far one has an address that a product goes into and no loaded value, as a column's has.
    pub crosses: bool,
    /// What the far ones cost for each lane, in halves of an operation.
    toll: u64,
    /// The [effort] of running one work-item on its own, counted in the same way.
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
    /// Whether it goes through so many arrays at once, or leaps so far, that it waits for each cache line.
    starves: bool,
    /// Whether an address has gone through a division or a mask, so that only short vectors may be contiguous.
    wraps: bool,
    /// Whether its work-items differ along one dimension only. The rows of other ranges are often short.
    is_flat: bool,
    /// All its operations, and those on its own vector types.
    operations: u64,
    vector_operations: u64,
    /// The most bits of data that a value has for each lane.
    widest: u32,
}

impl Features {
    /// Measures an item function for so many lanes.
    pub fn of<'m>(item: Item<'m>, lanes: u32) -> Self {
        let divergence = Divergence::across_lanes(item, lanes);
        let Divergence { graph, shapes, .. } = &divergence;
        let is_varying =
            |opcode, value: Value<'m>| value.is(opcode) && shapes.of(value) == Shape::Varying;
        let far_address = |access: Value<'m>| {
            let pointer = access.address()?;
            (is_far(shapes, access) && Memory::of(item, pointer) == Memory::Shared)
                .then_some(pointer)
        };
        let is_popped = |value: Value<'m>| {
            is_varying(Opcode::Load, value) && Memory::of(item, value.operand(0)) == Memory::Private
        };
        let spreads = |value: Value<'m>| {
            use Opcode::*;
            let multiplies = matches!(value.opcode(), Some(Mul | Shl | FPToSI | FPToUI));
            let shape = shapes.of(value);
            shape != UNIFORM && (multiplies || value.ty().is_pointer() && shape.stride().is_some())
        };
        let loops = InnerLoop::all(graph);
        let blocks_of = |test: &dyn Fn(&InnerLoop<'m>) -> bool| -> HashSet<_> {
            loops.iter().filter(|inner| test(inner)).flat_map(|it| it.blocks.clone()).collect()
        };
        let rows = blocks_of(&|inner| is_row(inner, far_address));
        let rare = blocks_of(&|inner| inner.blocks.iter().any(|&it| it.has_loop_property(RARE)));
        let cuts = |value: Value<'m>| {
            use Opcode::*;
            matches!(value.opcode(), Some(UDiv | SDiv | URem | SRem | And))
                && matches!(shapes.of(value), Shape::Likely(_))
        };
        let mut features = Self {
            starves: prefetches(item, &divergence).keys().any(|&it| width(it) == 1),
            is_flat: axes(item, None) == [0],
            ..Self::default()
        };
        for (node, block) in graph.blocks.iter().enumerate().filter(|it| !rare.contains(it.1)) {
            let weight = weight(&graph.flow, node);
            for instruction in block.instructions() {
                let (size, shape) = (width(instruction), shapes.of(instruction));
                let pointer = instruction.address();
                let far = far_address(instruction);
                let strays = pointer.is_some_and(|pointer| {
                    shapes.of(pointer) == Shape::Varying
                        && Memory::of(item, pointer) == Memory::Private
                });
                let far_from = |opcode| {
                    far.is_some_and(|far| comes_from(far, &|value| is_varying(opcode, value)))
                };
                features.scatter += u64::from(far.is_some()) * weight;
                features.wraps |= pointer.is_some_and(|it| comes_from(it, &cuts));
                features.operations += size;
                features.vector_operations += if size > 1 { size } else { 0 };
                let is_dense = pointer.is_some_and(|it| shapes.of(it).stride() != Some(0));
                features.dense += u64::from(is_dense && !is_far(shapes, instruction)) * weight;
                features.crosses |=
                    far.is_some_and(|far| comes_from(far, &spreads)) && !far_from(Opcode::Load);
                let is_by_lane = |it: &Value<'m>| it.ty().is_pointer() && shapes.of(*it) != UNIFORM;
                features.toll += weight
                    * match far {
                        Some(_) if bits(instruction.accessed_type()) > 32 => 8,
                        Some(_) => 5,
                        None if is_transfer(instruction)
                            && instruction.arguments().iter().any(is_by_lane) =>
                        {
                            16
                        }
                        None => 0,
                    };
                // Outside loops, what does not depend on data is mostly done once for many work-items.
                let is_spared = weight == 1 && pointer.is_none() && shape != Shape::Varying;
                let work = u64::from(!is_spared) * effort(instruction) * weight;
                features.work += work;
                features.work_in_rows += if rows.contains(block) { work } else { 0 };
                if shape == Shape::Varying && !instruction.ty().is_void() {
                    features.widest = features.widest.max(bits(instruction.ty()));
                }
                if weight > 1 {
                    features.looping_gathers += u64::from(far.is_some() || strays);
                    features.chases += u64::from(far_from(Opcode::Phi));
                    features.backtracks |= far.is_some_and(|far| comes_from(far, &is_popped));
                    features.sweeps |= far.is_some_and(counts_up);
                    features.loops_access |= pointer.is_some_and(|it| shapes.of(it) != UNIFORM);
                    features.looping += size;
                    features.diverges |=
                        instruction.condition().is_some_and(|test| shapes.of(test) != UNIFORM);
                }
            }
        }
        features
    }

    /// Whether it does little but move scattered data, as in copying structures, or gathers in loops
    /// of differing lengths, as in a sparse product. A work-item on its own then reads memory in order.
    pub fn mostly_gathers(&self) -> bool {
        // Walks that backtrack differ most in length.
        let operations_per_gather = if self.backtracks { 16 } else { 8 };
        let is_sparse = self.diverges
            && (self.looping_gathers >= 2 || self.sweeps)
            && self.looping_gathers * operations_per_gather >= self.looping;
        is_sparse || self.toll > 0 && self.toll >= 2 * self.work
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
            0 if !cpu.has_mask_registers() && self.scatter == 0 => 2,
            1..=TINY_LOOPS if !self.diverges || self.chases > 0 => 4,
            1..=SMALL_LOOPS => 2,
            _ => 1,
        };
        for_data.max(for_latency).max(self.vectors_in_long_rows())
    }

    /// The same for gains that a short row would turn into losses, and that take time to compile.
    fn vectors_in_long_rows(&self) -> u32 {
        const MOST_OPERATIONS: u64 = 8000;
        const WORK_PER_ACCESS: u64 = 16;
        let is_long = self.work >= WORK_PER_ACCESS * self.dense
            && 4 * self.vector_operations < self.operations;
        let wanted = if !self.is_flat || self.wraps {
            1
        } else if self.starves && (self.scatter == 0 || self.looping > 0) {
            // Each visit to an array then takes several cache lines.
            4
        } else if is_long && self.scatter == 0 && !self.diverges {
            // The processor sees only so far ahead, and cannot overlap the chunks of a long computation.
            2
        } else {
            1
        };
        1 << (MOST_OPERATIONS / self.operations.max(1)).clamp(1, wanted).ilog2()
    }
}

/// How many accesses are neither a vector nor a gather of words: those to private variables that cannot
/// be interleaved, and scattered stores.
pub fn accesses_by_lane(item: Item, lanes: u32) -> usize {
    let Divergence { shapes, .. } = &Divergence::across_lanes(item, lanes);
    let is_mixed = |&variable: &Value| Uses::of(variable).element().is_none();
    let mixed: HashSet<_> = item.function.variables().into_iter().filter(is_mixed).collect();
    let is_by_lane = |access: &Value| {
        access.address().is_some_and(|pointer| {
            mixed.contains(&root_of(pointer))
                || access.is(Opcode::Store) && shapes.of(pointer) == Shape::Varying
        })
    };
    item.function.instructions().into_iter().filter(is_by_lane).count()
}

/// Whether a loop would gather across lanes what it reads and writes in order across trips, and either
/// suits LLVM's loop vectoriser or does little else.
fn is_row<'m>(inner: &InnerLoop<'m>, far_address: impl Fn(Value<'m>) -> Option<Value<'m>>) -> bool {
    const OPERATIONS_PER_ACCESS: usize = 6;
    let far: Vec<_> = inner.instructions().filter_map(|it| Some((it, far_address(it)?))).collect();
    let is_store = |access: Value<'m>| access.is(Opcode::Store);
    let in_order = |&(access, pointer): &(Value<'m>, Value<'m>)| {
        inner.step(pointer).is_some_and(|step| step.unsigned_abs() == access.accessed_type().size())
    };
    let is_opaque = |call: Value<'m>| {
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

/// The bits of a number or of a vector's element. Anything else counts as wide.
fn bits(ty: Type) -> u32 {
    Some(ty.scalar().bits()).filter(|&bits| bits > 0).unwrap_or(u64::BITS)
}

/// Whether an address is indexed by a loop's counter that rises by one.
fn counts_up(pointer: Value) -> bool {
    let is_step = |counter: Value, next: Value| {
        next.is(Opcode::Add) && next.operand(0) == counter && next.operand(1).as_int() == Some(1)
    };
    let is_counter = |index: Value| {
        index.is(Opcode::Phi) && index.operands().into_iter().any(|next| is_step(index, next))
    };
    pointer.is(Opcode::GetElementPtr) && pointer.operands().pop().is_some_and(is_counter)
}
