//! The vectoriser: makes an item function run neighbouring work-items in the lanes of vectors.
//!
//! It works on the whole function, so loops, branches and barriers are no obstacle. [`shape`] finds
//! the values that are the same in all lanes or rise evenly, which stay scalar and make accesses
//! contiguous. [`schedule`] finds where lanes may part ways, and only there is control flow replaced
//! by masks. A row's last, partial vector runs the same code with fewer lanes in its mask.

mod calls;
mod control;
mod guess;
mod memory;
mod operations;
mod private;
mod schedule;
mod shape;
mod values;

use fabricl_format::abi::Service;
use schedule::Order;
use shape::Shapes;
use values::Widener;

use super::graph::Graph;
use super::ir::{Builder, Kind, Opcode, Unit, Value};
use super::item::{Input, Item};
use super::{Cpu, footprint, prepare, services};

/// The most private memory that a work-item may have: a vector needs it for every lane at once.
const MAX_PRIVATE_BYTES: u64 = 64 << 10;

/// The most vector operations that are worth the time to compile.
const MAX_OPERATIONS: u64 = 30_000;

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
    #[error("it is too large")]
    TooLarge,
}

/// Chooses the number of lanes for an item function, or says why it is best left alone.
pub fn choose_lanes(
    unit: Unit,
    item: Item,
    cpu: Cpu,
    required_size: Option<[u32; 3]>,
) -> Result<u32, Obstacle> {
    let refuse_if = |condition, obstacle| if condition { Err(obstacle) } else { Ok(()) };
    let row = required_size.map_or(u32::MAX, |size| size[0]);
    let lanes = (cpu.vector_bits() / 32).min(row.checked_next_power_of_two().unwrap_or(row));
    let differs = Input::all().any(|input| input.counts_lanes() && item.input(input).is_used());
    refuse_if(lanes < 2 || !differs, Obstacle::NoWidth)?;

    let tree = footprint::call_tree(item.function);
    refuse_if(tree.iter().any(|&function| services::waits(function)), Obstacle::Waits)?;
    let mut callees =
        tree.iter().flat_map(|function| function.instructions()).filter_map(Value::callee);
    refuse_if(
        callees.any(|callee| services::named(callee).is_some_and(|s| s != Service::Bounds)),
        Obstacle::Services,
    )?;
    refuse_if(!Graph::of(item.function).flow.reducible, Obstacle::Irreducible)?;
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
    Ok(lanes)
}

/// The number of scalar operations that an instruction amounts to.
fn width(instruction: Value) -> u64 {
    fn scalars(ty: super::ir::Type) -> u64 {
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

/// Replaces an item function by one that runs `lanes` work-items.
///
/// The function has no switch and no unreachable block, and its loops are in LLVM's simplified and
/// loop-closed forms.
pub fn vectorise(unit: Unit, item: Item, cpu: Cpu, lanes: u32) -> Item {
    let interleaved = private::interleave(unit, item, lanes);
    let graph = Graph::of(item.function);
    let order = Order::new(&graph.flow);
    let blocks: Vec<_> = order.nodes.iter().map(|&node| graph.blocks[node]).collect();
    let (shapes, schedule) = Shapes::analyse(unit, item, lanes, interleaved, &order, &blocks);

    let wide = Item { function: unit.add_function("", item.function.value_type()) };
    prepare::configure(wide.function, cpu);
    let builder = Builder::at_end(unit, wide.function.add_block());
    let mask = builder.bitcast(
        builder.resize(wide.input(Input::Lanes), unit.int(lanes), false),
        unit.int(1).vector(lanes),
    );
    let widener = Widener::new(builder, cpu, &shapes, mask);
    for (old, new) in item.function.parameters().into_iter().zip(wide.function.parameters()) {
        widener.define(old, vec![new]);
    }
    control::build(widener, &schedule, &blocks);
    wide.function.supersede(item.function);
    wide
}
