//! Adds up the atomic additions that end work-items, so that threads do not fight over a histogram.
//!
//! To put off a work-item's last step is only another schedule, as long as nothing waits for it. So
//! such an addition goes to a small table of the thread's own, unless another address has its entry,
//! and the table goes to memory when the thread's share of the launch is done.

use std::mem::offset_of;

use fabricl_format::abi::{Launch, Service};

use super::graph::Graph;
use super::ir::{AtomicOp, Block, Builder, Opcode, Unit, Value, space};
use super::item::{Input, Item};
use super::{footprint, services, spaces, tags};

/// The kind of metadata that carries a choice through the optimiser and the vectoriser.
const MARK: &str = "fabricl.tally";

/// The most entries that a table has.
const ENTRIES: u64 = 4096;

/// Marks the additions that may be put off. Pointers must still have their address spaces.
pub fn mark(unit: Unit, item: Item) {
    let may_wait = |instruction: Value| match instruction.address_index() {
        Some(0) if instruction.is_atomic() || instruction.is_volatile() => {
            instruction.is_used() && !tags::is_unshared(instruction.operand(0))
        }
        _ => instruction.callee().and_then(services::named).is_some_and(|s| s != Service::Bounds),
    };
    let mut all = footprint::call_tree(item.function).into_iter().flat_map(Value::instructions);
    if !item.uses(Input::differs_in_group) || all.any(may_wait) {
        return;
    }
    let graph = Graph::of(item.function);
    // Whether a block, and all that follows it, does nothing. A loop counts as doing something.
    let mut is_idle = vec![false; graph.blocks.len()];
    for (node, block) in graph.blocks.iter().enumerate().rev() {
        if graph.flow.successors[node].iter().all(|&next| is_idle[next]) {
            let last = block.instructions().into_iter().rfind(|&it| has_effect(it));
            is_idle[node] = last.is_none();
            let is_global =
                |it: Value| spaces::root_of(it.operand(0)).ty().space() == space::GLOBAL;
            if let Some(addition) = last.filter(|&it| is_addition(it) && is_global(it)) {
                unit.attach(addition, MARK, unit.node(&[]));
            }
        }
    }
}

fn has_effect(instruction: Value) -> bool {
    instruction.address_index().is_some()
        || instruction.is(Opcode::LLVMFence)
        || instruction.is(Opcode::LLVMCall) && !instruction.calls("lifetime.end")
}

fn is_addition(atomic: Value) -> bool {
    atomic.is(Opcode::LLVMAtomicRMW)
        && atomic.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpAdd
        && atomic.ty().bits() == 32
}

/// Sends the marked additions of an entry point through a table.
pub fn defer(unit: Unit, entry: Value) {
    let instructions = entry.instructions();
    // The optimiser turns an addition of zero into another operation, and leaves the mark on it.
    let is_marked = |it: Value| is_addition(it) && unit.carries(it, MARK);
    let marked: Vec<_> = instructions.iter().filter(|&&it| is_marked(it)).collect();
    let Some(&&model) = marked.first() else { return };
    let table = Table::new(unit, entry, model);
    for &addition in &marked {
        insert_before(unit, *addition, |b| table.add(b, addition.operand(0), addition.operand(1)));
    }
    for &end in instructions.iter().filter(|it| it.is(Opcode::LLVMRet)) {
        insert_before(unit, end, |b| table.empty(b));
    }
    marked.into_iter().for_each(|addition| addition.erase());
}

/// Builds code that has branches of its own in the middle of a block.
fn insert_before(unit: Unit, instruction: Value, build: impl FnOnce(&Builder)) {
    let b = Builder::at_end(unit, Block::split_before(unit, instruction));
    b.locate(instruction.location());
    build(&b);
    b.jump(instruction.block());
}

/// A direct-mapped table from addresses to what is still to be added there.
struct Table {
    /// An addition to copy.
    model: Value,
    /// The number of entries, less one. A small launch has few to clear.
    mask: Value,
    /// Each entry's address, or all ones if it is vacant.
    addresses: Value,
    totals: Value,
    /// The entries that are not vacant, and how many they are.
    taken: Value,
    count: Value,
}

impl Table {
    fn new(unit: Unit, entry: Value, model: Value) -> Self {
        let (b, long) = (Builder::before(unit, entry.entry().terminator()), unit.int(64));
        let sizes = b.offset(entry.parameter(0), unit.u64(offset_of!(Launch, global_size) as u64));
        let [x, y, z] = [0, 8, 16].map(|at| b.load(long, b.offset(sizes, unit.i64(at))));
        let items = b.or(b.min(b.mul(b.mul(x, y), z), unit.u64(ENTRIES - 1)), unit.i64(1));
        let zeros = b.intrinsic("ctlz", &[long], &[items, unit.int(1).zero()]);
        let array = |bits| b.variable(unit.int(bits).array(ENTRIES));
        let table = Self {
            model,
            mask: b.lshr(unit.i64(-1), zeros),
            addresses: array(64),
            totals: array(32),
            taken: array(16),
            count: b.variable(long),
        };
        let bytes = b.mul(b.add(table.mask, unit.i64(1)), unit.i64(8));
        let arguments = [table.addresses, unit.int(8).int(-1), bytes, unit.int(1).zero()];
        b.intrinsic("memset", &[unit.pointer(), long], &arguments);
        b.store(long.zero(), table.count);
        table
    }

    fn add(&self, b: &Builder, pointer: Value, amount: Value) {
        let (unit, address) = (b.unit, b.address(pointer));
        let index = b.and(b.lshr(address, unit.i64(2)), self.mask);
        let (held, total) = (at(b, self.addresses, index), at(b, self.totals, index));
        let holder = b.load(address.ty(), held);
        let [is_own, is_vacant] = [address, unit.i64(-1)].map(|it| b.equal(holder, it));
        let add_up = || {
            b.store(b.add(b.load(amount.ty(), total), amount), total);
            Vec::new()
        };
        let take_or_pass = || {
            b.when(is_vacant, || {
                let count = b.get(self.count);
                b.store(b.resize(index, unit.int(16), false), at(b, self.taken, count));
                b.store(b.add(count, unit.i64(1)), self.count);
                b.store(address, held);
                b.store(amount, total);
            });
            b.when(b.not(is_vacant), || _ = b.copy(self.model, &[pointer, amount]));
            Vec::new()
        };
        b.either(is_own, add_up, take_or_pass);
    }

    fn empty(&self, b: &Builder) {
        let (unit, count) = (b.unit, b.get(self.count));
        b.when(b.non_zero(count), || {
            let (before, top) = (b.block(), b.start_block());
            let done = b.phi(count.ty(), &[(unit.i64(0), before)]);
            let index = b.load(unit.int(16), at(b, self.taken, done));
            let index = b.resize(index, count.ty(), false);
            let pointer = b.load(unit.pointer(), at(b, self.addresses, index));
            b.copy(self.model, &[pointer, b.load(self.model.ty(), at(b, self.totals, index))]);
            let one_more = b.add(done, unit.i64(1));
            done.add_incoming(one_more, b.block());
            b.repeat_while(b.below(one_more, count), top);
        });
    }
}

/// The address of an element of an array on the stack.
fn at(b: &Builder, array: Value, index: Value) -> Value {
    b.element(array.allocated_type().member(0), array, &[index], true)
}
