//! Cuts an item function into regions at its barriers.
//!
//! At a barrier the function returns that barrier's number, and a call with that number goes on
//! behind it. What is live across a barrier is computed again if that is cheap, and is otherwise
//! kept: once if it is the same for the whole group, and if not in the call's *frame*, as are all
//! private variables. Where work-items [take turns](super::sub_groups), it is cut in the same way.

use std::collections::{HashMap, HashSet};

use fabricl_format::abi::WORKER_ALIGNMENT;
use fabricl_format::finding::Kind;

use super::spaces::in_slot;
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::liveness::{self, live_at};
use crate::backend::analysis::uniformity::Uniformity;
use crate::backend::calls::{is_barrier, is_exchange, is_lifetime_marker};
use crate::backend::cost::RECOMPUTED_INSTRUCTIONS;
use crate::backend::interface::Options;
use crate::backend::item::{END, FRAME_HEADER_BYTES, Input, Item};
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::{Regions, Turns};
use crate::ir::{Block, Builder, Function, Opcode, Value};
use crate::sub_group::is_pause;

/// Cuts each item function at its barriers.
pub const SPLIT_REGIONS: Pass = Pass {
    name: "split-regions",
    optional: false,
    requires: &[Answered, Barriers, Atomics, FixedFrames],
    provides: &[Resumable],
    destroys: &[Barriers, Canonical],
    run: |program| {
        let options = program.options;
        for (item, state) in program.items() {
            let tray_bytes = state.tray_bytes_per_item;
            state.regions = split(item, options, state.info.sub_group_size.zip(tray_bytes));
            // A row of one work-item fills a whole frame, so there may be as many frames as items.
            state.info.scratch_bytes_per_item = state.regions.frame_bytes + tray_bytes.unwrap_or(0);
        }
        if !options.optimise {
            program.module.spill_debug_addresses();
        }
        Ok(())
    },
};

/// A barrier: the block that ends at it, and the block that follows it.
struct Cut<'m> {
    before: Block<'m>,
    after: Block<'m>,
}

/// `tray` has its lanes and the bytes of each, if work-items take turns.
fn split(item: Item, options: &Options, tray: Option<(u32, u64)>) -> Regions {
    let (function, module) = (item.function, item.function.module());
    let (instructions, mut barriers) = (function.instructions(), Vec::new());
    let kinds: [fn(Value) -> bool; 3] = [is_barrier, is_exchange, is_pause];
    let [first_exchange, first_pause, _] = kinds.map(|is_kind| {
        barriers.extend(instructions.iter().copied().filter(|&it| is_kind(it)));
        u32::try_from(barriers.len() + 1).expect("a function has fewer instructions")
    });
    if barriers.is_empty() {
        return Regions::default();
    }
    let sites = std::iter::once(None).chain(barriers.iter().map(|it| it.site())).collect();
    let may_share = options.optimise && tray.is_none();
    let uniformity = if may_share { Uniformity::of(item) } else { Uniformity::default() };

    item.forget_inferences();
    let start = function.entry();
    let dispatch = Block::split_before(start.start());
    Builder::at_end(dispatch).jump(start);
    let mut frame =
        Frame { base: item.input(Input::Frame), size: FRAME_HEADER_BYTES, alignment: 8, dispatch };
    frame.take_variables(function);

    let cuts: Vec<_> = barriers.into_iter().map(|barrier| cut_at(barrier)).collect();
    let start = dispatch.successors()[0];
    let kept_bytes = carry_values(&mut frame, item, &cuts, &uniformity.values);

    dispatch.terminator().erase();
    let resumes: Vec<_> = (1..).zip(cuts.iter().map(|cut| cut.after)).collect();
    Builder::at_end(dispatch).switch(item.input(Input::Region), start, &resumes);
    let mut ends = HashMap::new();
    for (region, cut) in (END + 1..).zip(&cuts) {
        cut.before.terminator().erase();
        Builder::at_end(cut.before).ret(Some(module.i32(region)));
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
        kept_bytes: tray.map_or(kept_bytes, |(lanes, bytes)| u64::from(lanes) * bytes),
        turns: tray.map(|(lanes, _)| Turns { lanes, first_exchange, first_pause }),
        // The check compares where each call stopped, which lockstep would not record.
        lockstep: uniformity.lockstep && !options.checks(Kind::DivergentBarrier),
    }
}

/// Replaces a barrier by an edge, to an empty block that nothing else leads to.
fn cut_at(barrier: Value) -> Cut {
    let (rest, before) = (barrier.block(), Block::split_before(barrier));
    barrier.erase();
    let builder = Builder::at_end(before);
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

struct Frame<'m> {
    base: Value<'m>,
    /// The block that every call starts in.
    dispatch: Block<'m>,
    size: u64,
    alignment: u64,
}

impl<'m> Frame<'m> {
    fn reserve(&mut self, size: u64, alignment: u32) -> Value<'m> {
        let alignment = u64::from(alignment).min(WORKER_ALIGNMENT as u64);
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + size;
        self.alignment = self.alignment.max(alignment);
        Builder::before(self.dispatch.terminator())
            .offset(self.base, self.base.module().u64(offset))
    }

    /// Moves the function's private variables into the frame.
    fn take_variables(&mut self, function: Function<'m>) {
        for instruction in function.instructions() {
            if is_lifetime_marker(instruction) {
                instruction.erase();
            } else if instruction.is(Opcode::Alloca) {
                let size = instruction.allocated_size().expect("sizes were checked to be constant");
                instruction.replace_with(self.reserve(size, instruction.alignment()));
            }
        }
    }
}

/// How a value gets across a barrier.
#[derive(Clone, Copy)]
enum Transport<'m> {
    Recomputed,
    /// At this offset in what the group keeps.
    Kept(Value<'m>),
    /// At this address in the frame, with this alignment.
    InFrame(Value<'m>, u32),
}

/// Makes each value that is live across a barrier available behind it. Returns the size of what the
/// group keeps, which is those of them that are `common`.
fn carry_values<'m>(
    frame: &mut Frame<'m>,
    item: Item<'m>,
    cuts: &[Cut<'m>],
    common: &HashSet<Value<'m>>,
) -> u64 {
    let (module, function) = (item.function.module(), item.function);
    let graph = Graph::of(function);
    let resumes: HashMap<_, _> =
        cuts.iter().filter_map(|cut| Some((*graph.index.get(&cut.after)?, cut))).collect();
    let values = graph.blocks[1..].iter().flat_map(|block| block.instructions());
    let live: Vec<_> = values
        .map(|value| (value, live_at(&graph, value)))
        .filter(|(_, at)| at.iter().any(|node| resumes.contains_key(node)))
        .collect();
    let homes = liveness::share_slots(&graph, &live);
    let mut addresses = HashMap::new();

    // All copies are made first, while operands still are the values themselves.
    let (mut restored, mut kept_bytes) = (Vec::new(), 0u64);
    for (value, nodes) in live {
        let transport = if is_cheap(value, frame.dispatch, &mut { RECOMPUTED_INSTRUCTIONS }) {
            Transport::Recomputed
        } else if common.contains(&value) {
            let offset = module.u64(kept_bytes);
            kept_bytes += value.ty().size();
            Transport::Kept(offset)
        } else {
            let alignment = value.ty().alignment().min(64);
            let reserve = || frame.reserve(value.ty().size(), alignment);
            Transport::InFrame(*addresses.entry(homes[&value]).or_insert_with(reserve), alignment)
        };
        let restore = |node: &usize| {
            let cut = *resumes.get(node)?;
            let b = Builder::before(cut.after.terminator());
            let copy = match transport {
                Transport::Recomputed => recompute(&b, value, frame.dispatch),
                Transport::Kept(offset) => {
                    b.load(value.ty(), b.offset(item.input(Input::Kept), offset)).aligned(1)
                }
                Transport::InFrame(address, alignment) => {
                    in_slot(b.load(value.ty(), address).aligned(alignment))
                }
            };
            Some((cut, copy))
        };
        restored.push((value, transport, nodes.iter().filter_map(restore).collect::<Vec<_>>()));
    }
    for (value, transport, copies) in restored {
        let variable = demote(function, value);
        if let Transport::InFrame(address, alignment) = transport {
            in_slot(Builder::after(function, value).store(value, address).aligned(alignment));
        }
        for (cut, copy) in copies {
            Builder::before(cut.after.terminator()).store(copy, variable);
            if let Transport::Kept(offset) = transport {
                let b = Builder::before(cut.before.terminator());
                b.store(b.get(variable), b.offset(item.input(Input::ToKeep), offset)).aligned(1);
            }
        }
    }
    kept_bytes
}

/// Whether every region has a value without doing anything.
fn is_at_hand(value: Value, dispatch: Block) -> bool {
    !value.is_instruction() || value.block() == dispatch
}

/// Whether a value follows from the function's inputs in a few quick steps.
fn is_cheap<'m>(value: Value<'m>, dispatch: Block<'m>, budget: &mut u32) -> bool {
    use Opcode::*;
    if is_at_hand(value, dispatch) {
        return true;
    }
    let quick = matches!(
        value.opcode(),
        Some(
            Add | Sub
                | Mul
                | Shl
                | LShr
                | AShr
                | And
                | Or
                | Xor
                | ICmp
                | Select
                | Trunc
                | ZExt
                | SExt
                | BitCast
                | AddrSpaceCast
                | GetElementPtr
                | InsertElement
                | ShuffleVector
        )
    );
    if *budget == 0 || !(quick || value.calls("ptrmask")) {
        return false;
    }
    *budget -= 1;
    value.operands().into_iter().all(|operand| is_cheap(operand, dispatch, budget))
}

fn recompute<'m>(builder: &Builder<'m>, value: Value<'m>, dispatch: Block<'m>) -> Value<'m> {
    if is_at_hand(value, dispatch) {
        return value;
    }
    let operands: Vec<_> =
        value.operands().into_iter().map(|operand| recompute(builder, operand, dispatch)).collect();
    builder.copy(value, &operands)
}

/// Makes the users of a value read it from a new stack variable, which is returned.
pub fn demote<'m>(function: Function<'m>, value: Value<'m>) -> Value<'m> {
    let users = value.users();
    let builder = Builder::after(function, value);
    let variable = builder.variable(value.ty());
    builder.store(value, variable);
    for user in users {
        // A phi that names one block twice must have the same value for both.
        let mut loads = HashMap::new();
        for index in user.places_of(value) {
            let place =
                if user.is(Opcode::Phi) { user.incoming()[index].1.terminator() } else { user };
            user.set_operand(
                index,
                *loads.entry(place).or_insert_with(|| Builder::before(place).get(variable)),
            );
        }
    }
    variable
}
