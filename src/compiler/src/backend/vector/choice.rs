//! Whether to vectorise a kernel, and how wide.

use std::collections::HashSet;

use fabricl_format::abi::Service;

use super::calls::is_guard;
use super::shape::{Shapes, UNIFORM};
use super::values::Memory;
use super::{counters, order_of};
use crate::backend::graph::Graph;
use crate::backend::ir::{Kind, Opcode, Type, Unit, Value};
use crate::backend::item::{Input, Item};
use crate::backend::queries::is_barrier;
use crate::backend::{Cpu, footprint, services};

/// The most private memory that a work-item may have: a vector needs it for every lane at once.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

/// The most vector operations that are worth the time to compile.
const MAX_OPERATIONS: u64 = 30_000;

/// The most operations in loops that leave registers for two vectors of work-items.
const SMALL_LOOPS: u64 = 100;

/// Why a kernel takes the general path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("vectorisation is turned off")]
    Disabled,
    #[error("its work-items do not differ along dimension 0")]
    NoWidth,
    #[error("it uses printf, channels or pipes, which work-items must reach in turn")]
    Services,
    #[error("a loop waits on a volatile or atomic value")]
    Waits,
    #[error("a goto enters the middle of a loop")]
    Irreducible,
    #[error("a work-item has more than {MAX_PRIVATE_BYTES} bytes of private arrays")]
    LargeArrays,
    #[error("its own vector types are wide enough")]
    WideTypes,
    #[error("its barriers may diverge, and are checked for each work-item")]
    CheckedBarriers,
    #[error("it does little but gather and scatter")]
    Gathers,
    #[error("it is too large")]
    TooLarge,
}

/// How a kernel is to be vectorised.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The work-items that run at once.
    pub lanes: u32,
    /// Whether they are neighbours along dimension 1, where that makes accesses contiguous. The item
    /// function is then [transposed](Item::transpose) already.
    pub transposed: bool,
}

impl Choice {
    /// The general path.
    pub const GENERAL: Self = Self { lanes: 1, transposed: false };
}

/// Chooses the lanes for an item function, or says why it is best left alone. It must have
/// the form that [`vectorise`](super::vectorise) asks for.
pub fn choose_lanes(
    unit: Unit,
    item: Item,
    cpu: Cpu,
    required_size: Option<[u32; 3]>,
) -> Result<Choice, Obstacle> {
    let refuse_if = |condition, obstacle| if condition { Err(obstacle) } else { Ok(()) };
    let sees_groups = item.sees_groups();
    let row = required_size.filter(|_| sees_groups).map_or(u32::MAX, |size| size[0]);
    let most = row.checked_next_power_of_two().unwrap_or(row);
    // The bounds check names the work-item even in a single task.
    let differs = counters(item).into_keys().flat_map(Value::users).any(|user| !is_guard(user));
    refuse_if(most < 2 || !differs, Obstacle::NoWidth)?;

    let tree = footprint::call_tree(item.function);
    refuse_if(tree.iter().any(|&function| services::waits(function)), Obstacle::Waits)?;
    let mut callees =
        tree.iter().flat_map(|function| function.instructions()).filter_map(Value::callee);
    refuse_if(
        callees.any(|callee| services::named(callee).is_some_and(|s| s != Service::Bounds)),
        Obstacle::Services,
    )?;
    let graph = Graph::of(item.function);
    refuse_if(!graph.flow.reducible, Obstacle::Irreducible)?;
    let private = footprint::private_bytes(unit, item.function);
    refuse_if(private.is_none_or(|bytes| bytes > MAX_PRIVATE_BYTES), Obstacle::LargeArrays)?;

    let instructions = item.function.instructions();
    let widths: Vec<_> = instructions.iter().map(|&instruction| width(instruction)).collect();
    let (all, wide) =
        (widths.iter().sum::<u64>(), widths.iter().filter(|&&width| width >= 8).sum::<u64>());
    refuse_if(2 * wide > all, Obstacle::WideTypes)?;
    let has_pointer_vector =
        |value: &Value| value.ty().is_vector() && value.ty().scalar().is_pointer();
    refuse_if(instructions.iter().any(has_pointer_vector), Obstacle::WideTypes)?;
    refuse_if(all > MAX_OPERATIONS, Obstacle::TooLarge)?;
    let lanes = cpu.vector_bits() / 32;
    if instructions.into_iter().any(is_barrier) {
        return Ok(Choice { lanes: lanes.min(most), transposed: false });
    }

    let mut survey = Survey::of(unit, item, &graph, lanes);
    let mut transposed = false;
    if survey.scatter > 0
        && !sees_groups
        && item.uses(|input| matches!(input, Input::GlobalId(1) | Input::ShortGlobalId(1)))
    {
        item.transpose();
        let other = Survey::of(unit, item, &graph, lanes);
        transposed = 2 * other.scatter < survey.scatter && !other.mostly_gathers();
        if transposed { survey = other } else { item.transpose() }
    }
    refuse_if(survey.mostly_gathers(), Obstacle::Gathers)?;
    Ok(Choice {
        lanes: most.min(if survey.is_bound_by_latency() { 2 * lanes } else { lanes }),
        transposed,
    })
}

/// What a function would be like as vector code.
#[derive(Default)]
struct Survey {
    /// Its accesses to global memory whose lanes lie far apart, with those in loops counting more.
    scatter: u64,
    /// Its accesses and arithmetic, counted in the same way.
    work: u64,
    /// How many far accesses are in loops.
    looping_gathers: u64,
    /// Whether one of those goes through an array in order.
    sweeps: bool,
    /// The operations in its loops.
    looping: u64,
    /// Whether lanes part ways in a loop.
    diverges: bool,
}

impl Survey {
    fn of(unit: Unit, item: Item, graph: &Graph, lanes: u32) -> Self {
        const TRIPS: u64 = 16;
        let (order, blocks) = order_of(graph);
        let (shapes, _) =
            Shapes::analyse(unit, counters(item), lanes, HashSet::new(), &order, &blocks);
        let mut survey = Self::default();
        for (node, block) in graph.blocks.iter().enumerate() {
            let weight = graph.flow.loops_around(node).take(4).fold(1, |weight, _| weight * TRIPS);
            for instruction in block.instructions() {
                let pointer = instruction.address_index().map(|index| instruction.operand(index));
                let is_far = |p| {
                    shapes
                        .of(p)
                        .stride()
                        .is_none_or(|stride| stride.unsigned_abs() > 16 * width(instruction))
                };
                let gathers = u64::from(
                    pointer.is_some_and(|p| is_far(p) && Memory::of(item, p) == Memory::Shared),
                );
                survey.scatter += gathers * weight;
                survey.work += u64::from(!instruction.is(Opcode::LLVMGetElementPtr))
                    * width(instruction)
                    * weight;
                if weight > 1 {
                    survey.looping_gathers += gathers;
                    survey.sweeps |= gathers > 0 && pointer.is_some_and(counts_up);
                    survey.looping += width(instruction);
                    survey.diverges |=
                        instruction.condition().is_some_and(|test| shapes.of(test) != UNIFORM);
                }
            }
        }
        survey
    }

    /// Whether it does little but move scattered data, as in copying structures, or gathers in loops
    /// of differing lengths, as in a sparse product. A work-item on its own then reads memory in order.
    fn mostly_gathers(&self) -> bool {
        const OPERATIONS_PER_GATHER: u64 = 8;
        let is_sparse = self.diverges
            && (self.looping_gathers >= 2 || self.sweeps)
            && self.looping_gathers * OPERATIONS_PER_GATHER >= self.looping;
        is_sparse || 2 * self.scatter >= self.work
    }

    /// Whether it spends its time in small loops whose trips each wait for the last, so that a second
    /// vector of work-items runs alongside almost for nothing.
    fn is_bound_by_latency(&self) -> bool {
        (1..=SMALL_LOOPS).contains(&self.looping) && self.looping_gathers == 0
    }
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
fn width(instruction: Value) -> u64 {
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
