//! Cuts an item function into regions at its barriers.
//!
//! At a barrier the function returns that barrier's number, and a call with that number goes on
//! behind it. What is live across a barrier is computed again if that is cheap, and is otherwise
//! kept: once if it is the same for the whole group, and if not in the call's *frame*, as are all
//! private variables.

use std::collections::{BTreeSet, HashMap, HashSet};

use fabricl_format::abi::WORKER_ALIGNMENT;

use super::graph::Graph;
use super::ir::{Block, Builder, Opcode, Unit, Value};
use super::item::{END, Input, Item};
use super::queries::is_barrier;
use super::vector::Agreement;

/// The bytes at the start of a frame that belong to the entry point.
pub const FRAME_HEADER_BYTES: u64 = 24;

/// The most instructions that are repeated behind a barrier to avoid keeping one value.
const RECOMPUTE_LIMIT: u32 = 12;

/// The regions of an item function. Region 0 is its start.
pub struct Regions {
    /// What each region may return, apart from [`END`].
    pub next: Vec<BTreeSet<u32>>,
    /// The place in the source of the barrier before each region.
    pub sites: Vec<Option<String>>,
    /// The distance between frames; 0 if there is no barrier.
    pub frame_bytes: u64,
    /// The size of what the whole group keeps.
    pub kept_bytes: u64,
    /// Whether all calls of a region are certain to return the same.
    pub lockstep: bool,
}

/// A barrier: the block that ends at it, and the block that follows it.
struct Cut {
    before: Block,
    after: Block,
}

/// Cuts an item function at its barriers.
pub fn split(unit: Unit, item: Item, agreement: &Agreement) -> Regions {
    let function = item.function;
    let barriers: Vec<_> =
        function.instructions().into_iter().filter(|&call| is_barrier(call)).collect();
    let sites =
        std::iter::once(None).chain(barriers.iter().map(|barrier| barrier.site())).collect();
    if barriers.is_empty() {
        return Regions {
            next: vec![BTreeSet::new()],
            sites,
            frame_bytes: 0,
            kept_bytes: 0,
            lockstep: true,
        };
    }

    item.forget_inferences();
    let start = function.entry();
    let dispatch = Block::split_before(unit, start.start());
    Builder::at_end(unit, dispatch).jump(start);
    let mut frame = Frame {
        base: item.input(Input::Frame),
        size: FRAME_HEADER_BYTES,
        alignment: 8,
        dispatch,
        unit,
    };
    frame.take_variables(function);

    let cuts: Vec<_> = barriers.into_iter().map(|barrier| cut_at(unit, barrier)).collect();
    let start = dispatch.successors()[0];
    let kept_bytes = carry_values(&mut frame, item, &cuts, &agreement.values);

    dispatch.terminator().erase();
    let resumes: Vec<_> = (1..).zip(cuts.iter().map(|cut| cut.after)).collect();
    Builder::at_end(unit, dispatch).switch(item.input(Input::Region), start, &resumes);
    let mut ends = HashMap::new();
    for (region, cut) in (END + 1..).zip(&cuts) {
        cut.before.terminator().erase();
        Builder::at_end(unit, cut.before).ret(Some(unit.i32(region)));
        ends.insert(cut.before, region);
    }
    let starts = std::iter::once(start).chain(cuts.iter().map(|cut| cut.after));
    let next = starts.map(|start| {
        reachable(start).iter().filter_map(|block| ends.get(block).copied()).collect()
    });
    Regions {
        next: next.collect(),
        sites,
        frame_bytes: frame.size.next_multiple_of(frame.alignment),
        kept_bytes,
        lockstep: agreement.lockstep,
    }
}

/// Replaces a barrier by an edge, to an empty block that nothing else leads to.
fn cut_at(unit: Unit, barrier: Value) -> Cut {
    let (rest, before) = (barrier.block(), Block::split_before(unit, barrier));
    barrier.erase();
    let builder = Builder::at_end(unit, before);
    let after = builder.start_block();
    builder.jump(rest);
    Cut { before, after }
}

fn reachable(start: Block) -> HashSet<Block> {
    let (mut seen, mut work) = (HashSet::new(), vec![start]);
    while let Some(block) = work.pop() {
        if seen.insert(block) {
            work.extend(block.successors());
        }
    }
    seen
}

struct Frame {
    unit: Unit,
    base: Value,
    /// The block that every call starts in.
    dispatch: Block,
    size: u64,
    alignment: u64,
}

impl Frame {
    fn reserve(&mut self, size: u64, alignment: u32) -> Value {
        let alignment = u64::from(alignment).min(WORKER_ALIGNMENT as u64);
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + size;
        self.alignment = self.alignment.max(alignment);
        Builder::before(self.unit, self.dispatch.terminator())
            .offset(self.base, self.unit.u64(offset))
    }

    /// Moves the function's private variables into the frame.
    fn take_variables(&mut self, function: Value) {
        for instruction in function.instructions() {
            if instruction.calls("lifetime.start") || instruction.calls("lifetime.end") {
                instruction.erase();
            } else if instruction.is(Opcode::LLVMAlloca) {
                let size = self
                    .unit
                    .allocated_size(instruction)
                    .expect("sizes were checked to be constant");
                instruction.replace_with(self.reserve(size, instruction.alignment()));
            }
        }
    }
}

/// How a value gets across a barrier.
#[derive(Clone, Copy)]
enum Carriage {
    Recomputed,
    /// At this offset in what the group keeps.
    Kept(Value),
    /// At this address in the frame, with this alignment.
    InFrame(Value, u32),
}

/// Makes each value that is live across a barrier available behind it. Returns the size of what the
/// group keeps, which is those of them that are `common`.
fn carry_values(frame: &mut Frame, item: Item, cuts: &[Cut], common: &HashSet<Value>) -> u64 {
    let (unit, function) = (frame.unit, item.function);
    let graph = Graph::of(function);
    let resumes: HashMap<_, _> =
        cuts.iter().filter_map(|cut| Some((*graph.index.get(&cut.after)?, cut))).collect();
    let values = graph.blocks[1..].iter().flat_map(|block| block.instructions());
    let live: Vec<_> = values
        .map(|value| (value, live_at(&graph, value, &resumes)))
        .filter(|(_, at)| !at.is_empty())
        .collect();

    // All copies are made first, while operands still are the values themselves.
    let (mut restored, mut kept_bytes) = (Vec::new(), 0u64);
    for (value, nodes) in live {
        let carriage = if is_cheap(value, frame.dispatch, &mut { RECOMPUTE_LIMIT }) {
            Carriage::Recomputed
        } else if common.contains(&value) {
            let offset = unit.u64(kept_bytes);
            kept_bytes += unit.size_of(value.ty());
            Carriage::Kept(offset)
        } else {
            let alignment = unit.align_of(value.ty()).min(64);
            Carriage::InFrame(frame.reserve(unit.size_of(value.ty()), alignment), alignment)
        };
        let restore = |node: &usize| {
            let cut = resumes[node];
            let b = Builder::before(unit, cut.after.terminator());
            let copy = match carriage {
                Carriage::Recomputed => recompute(&b, value, frame.dispatch),
                Carriage::Kept(offset) => {
                    b.load(value.ty(), b.offset(item.input(Input::Kept), offset)).aligned(1)
                }
                Carriage::InFrame(address, alignment) => {
                    b.load(value.ty(), address).aligned(alignment)
                }
            };
            (cut, copy)
        };
        restored.push((value, carriage, nodes.iter().map(restore).collect::<Vec<_>>()));
    }
    for (value, carriage, copies) in restored {
        let variable = demote(unit, function, value);
        if let Carriage::InFrame(address, alignment) = carriage {
            Builder::after(unit, function, value).store(value, address).aligned(alignment);
        }
        for (cut, copy) in copies {
            Builder::before(unit, cut.after.terminator()).store(copy, variable);
            if let Carriage::Kept(offset) = carriage {
                let b = Builder::before(unit, cut.before.terminator());
                b.store(b.get(variable), b.offset(item.input(Input::ToKeep), offset)).aligned(1);
            }
        }
    }
    kept_bytes
}

/// Those of `resumes` at whose start a value is live.
fn live_at(graph: &Graph, value: Value, resumes: &HashMap<usize, &Cut>) -> BTreeSet<usize> {
    let home = graph.node_of(value);
    let mut work = Vec::new();
    for user in value.users() {
        if user.is(Opcode::LLVMPHI) {
            let sources = user.incoming().into_iter().filter(|&(incoming, _)| incoming == value);
            work.extend(sources.filter_map(|(_, from)| graph.index.get(&from)));
        } else {
            work.extend(graph.node_of(user));
        }
    }
    let mut live = BTreeSet::new();
    while let Some(node) = work.pop() {
        if Some(node) != home && live.insert(node) {
            work.extend(&graph.flow.predecessors[node]);
        }
    }
    live.retain(|node| resumes.contains_key(node));
    live
}

/// Whether every region has a value without doing anything.
fn is_at_hand(value: Value, dispatch: Block) -> bool {
    !value.is_instruction() || value.block() == dispatch
}

/// Whether a value follows from the function's inputs in a few quick steps.
fn is_cheap(value: Value, dispatch: Block, budget: &mut u32) -> bool {
    use Opcode::*;
    if is_at_hand(value, dispatch) {
        return true;
    }
    let quick = matches!(
        value.opcode(),
        Some(
            LLVMAdd
                | LLVMSub
                | LLVMMul
                | LLVMShl
                | LLVMLShr
                | LLVMAShr
                | LLVMAnd
                | LLVMOr
                | LLVMXor
                | LLVMICmp
                | LLVMSelect
                | LLVMTrunc
                | LLVMZExt
                | LLVMSExt
                | LLVMBitCast
                | LLVMAddrSpaceCast
                | LLVMGetElementPtr
                | LLVMInsertElement
                | LLVMShuffleVector
        )
    );
    if *budget == 0 || !(quick || value.calls("ptrmask")) {
        return false;
    }
    *budget -= 1;
    value.operands().into_iter().all(|operand| is_cheap(operand, dispatch, budget))
}

fn recompute(builder: &Builder, value: Value, dispatch: Block) -> Value {
    if is_at_hand(value, dispatch) {
        return value;
    }
    let operands: Vec<_> =
        value.operands().into_iter().map(|operand| recompute(builder, operand, dispatch)).collect();
    builder.copy(value, &operands)
}

/// Makes the users of a value read it from a new stack variable, which is returned.
fn demote(unit: Unit, function: Value, value: Value) -> Value {
    let users = value.users();
    let builder = Builder::after(unit, function, value);
    let variable = builder.variable(value.ty());
    builder.store(value, variable);
    for user in users {
        // A phi that names one block twice must have the same value for both.
        let mut loads = HashMap::new();
        for index in user.places_of(value) {
            let place =
                if user.is(Opcode::LLVMPHI) { user.incoming()[index].1.terminator() } else { user };
            user.set_operand(
                index,
                *loads.entry(place).or_insert_with(|| Builder::before(unit, place).get(variable)),
            );
        }
    }
    variable
}
