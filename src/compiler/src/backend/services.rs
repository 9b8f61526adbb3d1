//! Calls to the board.

use std::collections::{BTreeSet, HashSet};

use fabricl_format::abi::{SERVICES_SYMBOL, Service};

use super::graph::Graph;
use super::ir::{Block, Builder, Opcode, Unit, Value};
use super::tags;
use crate::check;

/// The service that a function stands for, if any.
pub fn named(function: Value) -> Option<Service> {
    let name = function.name();
    Service::ALL.into_iter().find(|service| service.function_name() == name)
}

/// Adds the table that the board fills, and sends every call to a service through it.
pub fn bind(unit: Unit) {
    let table =
        unit.export_variable(SERVICES_SYMBOL, unit.pointer().array(Service::ALL.len() as u64));
    for (slot, service) in (0..).zip(Service::ALL) {
        for call in unit.function(service.function_name()).map(Value::users).unwrap_or_default() {
            let builder = Builder::before(unit, call);
            let target = builder.load(
                unit.pointer(),
                builder.element(unit.pointer(), table, &[unit.i64(slot)], true),
            );
            call.set_operand(call.arguments().len(), target);
        }
    }
}

/// Turns each guard of the bounds check into a branch to the board's report.
pub fn lower_guards(unit: Unit) {
    for guard in unit.function(check::GUARD).map(Value::users).unwrap_or_default() {
        let (rest, details) = (guard.block(), guard.arguments().split_off(1));
        let types: Vec<_> = details.iter().map(|detail| detail.ty()).collect();
        let report = unit.declare(Service::BadAccess.function_name(), unit.void().function(&types));
        let builder = Builder::at_end(unit, Block::split_before(unit, guard));
        builder.locate(guard.location());
        let bad = builder.new_block();
        builder.branch(guard.operand(0), bad, rest);
        builder.go_to(bad);
        builder.call(report, &details);
        builder.unreachable();
        guard.erase();
    }
}

/// Makes each loop that may be waiting for another kernel, or for the host, give others a turn.
pub fn yield_in_polling_loops(unit: Unit, function: Value) {
    // On the back edges, so that a compare-and-swap that succeeds at once pays nothing.
    for (latch, header) in polling_edges(function, |pointer| !tags::is_unshared(pointer)) {
        yield_on_edge(unit, latch, header);
    }
}

/// Whether a function has a loop that may be waiting for another work-item.
pub fn waits(function: Value) -> bool {
    !polling_edges(function, |_| true).is_empty()
}

/// The back edges of the loops that end on what a volatile or atomic access reads, through a
/// pointer that `matters`.
fn polling_edges(function: Value, matters: impl Fn(Value) -> bool) -> Vec<(Block, Block)> {
    let polls = |access: &Value| {
        access.address_index() == Some(0)
            && (access.is_volatile() || access.is_atomic())
            && matters(access.operand(0))
    };
    let reads: Vec<_> = function.instructions().into_iter().filter(polls).collect();
    if reads.is_empty() {
        return Vec::new();
    }
    let graph = Graph::of(function);
    let mut headers = BTreeSet::new();
    for read in reads {
        let Some(node) = graph.node_of(read).filter(|&node| graph.flow.header[node].is_some())
        else {
            continue;
        };
        let deciding = deciding_blocks(read);
        let decides_exit = |header: usize| {
            deciding.iter().filter_map(|block| graph.index.get(block)).any(|&node| {
                let leaves = |&to: &usize| !graph.flow.is_in_loop(to, header);
                graph.flow.is_in_loop(node, header)
                    && graph.flow.successors[node].iter().any(leaves)
            })
        };
        headers.extend(graph.flow.loops_around(node).find(|&header| decides_exit(header)));
    }
    let back_edges = |header: usize| {
        let latches = graph.flow.predecessors[header].iter().filter(move |&&from| from >= header);
        latches.map(move |&latch| (latch, header))
    };
    headers
        .into_iter()
        .flat_map(back_edges)
        .map(|(from, to)| (graph.blocks[from], graph.blocks[to]))
        .collect()
}

/// The blocks whose branches depend on a value: through data, or through the phis that an earlier
/// such branch chooses between.
fn deciding_blocks(read: Value) -> Vec<Block> {
    let (mut seen, mut work, mut blocks) = (HashSet::new(), read.users(), Vec::new());
    while let Some(user) = work.pop() {
        if !seen.insert(user) {
            continue;
        }
        if user.condition().is_some() {
            blocks.push(user.block());
            let near = user
                .block()
                .successors()
                .into_iter()
                .flat_map(|next| next.successors().into_iter().chain([next]));
            work.extend(near.filter(|&block| block != read.block()).flat_map(Block::phis));
        } else if user.is(Opcode::LLVMStore) && user.operand(1).is(Opcode::LLVMAlloca) {
            work.extend(user.operand(1).users());
        }
        work.extend(user.users());
    }
    blocks
}

fn yield_on_edge(unit: Unit, latch: Block, header: Block) {
    let service = unit.declare(Service::Yield.function_name(), unit.void().function(&[]));
    let end = latch.terminator();
    let Some(condition) = end.condition().filter(|_| end.is(Opcode::LLVMBr)) else {
        Builder::before(unit, end).call(service, &[]);
        return;
    };
    let repeats_if_true = latch.successors()[0] == header;
    let builder = Builder::at_end(unit, Block::split_before(unit, end));
    builder.locate(end.location());
    builder.when(if repeats_if_true { condition } else { builder.not(condition) }, || {
        builder.call(service, &[]);
    });
    builder.jump(latch);
}
