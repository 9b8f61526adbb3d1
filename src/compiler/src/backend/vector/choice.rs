//! Whether to vectorise a kernel, and how wide.

use std::collections::HashSet;

use fabricl_format::abi::Service;

use super::shape::{Shape, Shapes, UNIFORM};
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
    #[error("its barriers are checked for each work-item")]
    CheckedBarriers,
    #[error("its loops diverge and do little but gather")]
    Gathers,
    #[error("it is too large")]
    TooLarge,
}

/// Chooses the number of lanes for an item function, or says why it is best left alone. It must have
/// the form that [`vectorise`](super::vectorise) asks for.
pub fn choose_lanes(
    unit: Unit,
    item: Item,
    cpu: Cpu,
    required_size: Option<[u32; 3]>,
) -> Result<u32, Obstacle> {
    let refuse_if = |condition, obstacle| if condition { Err(obstacle) } else { Ok(()) };
    let row = required_size.map_or(u32::MAX, |size| size[0]);
    let most = row.checked_next_power_of_two().unwrap_or(row);
    let differs = Input::all().any(|input| input.counts_lanes() && item.input(input).is_used());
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
        return Ok(lanes.min(most));
    }
    refuse_if(mostly_gathers(unit, item, &graph, lanes), Obstacle::Gathers)?;
    Ok(most.min(if is_bound_by_latency(&graph) { 2 * lanes } else { lanes }))
}

/// Whether a function's loops differ in length between work-items and do little but gather, as in a
/// sparse product. Each work-item on its own then reads memory in order, and idles in no lane.
fn mostly_gathers(unit: Unit, item: Item, graph: &Graph, lanes: u32) -> bool {
    const OPERATIONS_PER_GATHER: usize = 8;
    let looping: Vec<_> = looping(graph).collect();
    if looping.is_empty() {
        return false;
    }
    let (order, blocks) = order_of(graph);
    let (shapes, _) = Shapes::analyse(unit, counters(item), lanes, HashSet::new(), &order, &blocks);
    let is_gather = |access: &&Value| {
        let pointer = access.address_index().map(|index| access.operand(index));
        pointer.is_some_and(|p| {
            shapes.of(p) == Shape::Varying && Memory::of(item, p) == Memory::Shared
        })
    };
    let gathers = looping.iter().filter(is_gather).count();
    let diverges = looping
        .iter()
        .filter_map(|branch| branch.condition())
        .any(|test| shapes.of(test) != UNIFORM);
    diverges && gathers >= 2 && gathers * OPERATIONS_PER_GATHER >= looping.len()
}

/// The instructions that are in any loop.
fn looping(graph: &Graph) -> impl Iterator<Item = Value> {
    let blocks = graph.blocks.iter().zip(&graph.flow.header).filter(|(_, header)| header.is_some());
    blocks.flat_map(|(block, _)| block.instructions())
}

/// Whether a function spends its time in small loops. Each trip of one mostly waits for the last,
/// so a second vector of work-items runs alongside almost for nothing.
fn is_bound_by_latency(graph: &Graph) -> bool {
    (1..=SMALL_LOOPS).contains(&looping(graph).map(width).sum())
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
