//! Finds the loops that may be waiting for another work-item, another kernel or the host.

use std::collections::HashSet;

use super::footprint::call_tree;
use super::graph::Graph;
use super::pointers::root_of;
use crate::ir::{Block, Function, Opcode, Value};

/// Whether an instruction reads memory that others may change meanwhile, and the result is used.
pub fn is_poll(access: Value) -> bool {
    (access.is_volatile() || access.is_atomic()) && access.is_used()
}

/// A function's polls through a pointer that `matters`, and its calls that may make one.
pub fn polls<'m>(function: Function<'m>, matters: impl Fn(Value<'m>) -> bool) -> Vec<Value<'m>> {
    let is_direct = |it: Value<'m>| is_poll(it) && matters(it.operand(0));
    let polls = |&it: &Value<'m>| match it.callee() {
        Some(callee) => {
            call_tree(callee).into_iter().flat_map(Function::instructions).any(is_direct)
        }
        None => is_direct(it),
    };
    function.instructions().into_iter().filter(polls).collect()
}

/// The back edges of the loops whose end may depend on such a poll.
pub fn back_edges<'m>(
    function: Function<'m>,
    matters: impl Fn(Value<'m>) -> bool,
) -> Vec<(Block<'m>, Block<'m>)> {
    let polls: HashSet<_> = polls(function, matters).into_iter().collect();
    if polls.is_empty() {
        return Vec::new();
    }
    let graph = Graph::of(function);
    let flow = &graph.flow;
    let polling: HashSet<_> = polls.iter().filter_map(|&poll| graph.node_of(poll)).collect();
    let mut waiting = Vec::new();
    // Inner loops come first, since a loop around one that waits may be polling under a lock.
    for header in (0..graph.blocks.len()).rev().filter(|&node| flow.header[node] == Some(node)) {
        let holds = |&node: &usize| flow.is_in_loop(node, header);
        if polling.iter().any(holds) {
            let body = Body { graph: &graph, header, synchronises: waiting.iter().any(holds) };
            waiting.extend(body.ends_on(&polls).then_some(header));
        }
    }
    // A cycle with several entries is no loop, and is not looked into.
    let is_back_edge = |&(from, to): &(usize, usize)| {
        from >= to && (waiting.contains(&to) || !flow.dominates(to, from))
    };
    let edges = flow.successors.iter().enumerate();
    let edges = edges.flat_map(|(from, targets)| targets.iter().map(move |&to| (from, to)));
    edges.filter(is_back_edge).map(|(from, to)| (graph.blocks[from], graph.blocks[to])).collect()
}

/// A loop that holds a poll.
struct Body<'a, 'm> {
    graph: &'a Graph<'m>,
    header: usize,
    /// Whether a loop inside it waits, after which any memory may have changed.
    synchronises: bool,
}

impl<'m> Body<'_, 'm> {
    /// Whether the number of trips may depend on one of `polls`: through data, through the branches
    /// that choose between values or lead to an exit, or through memory that the loop writes.
    fn ends_on(&self, polls: &HashSet<Value<'m>>) -> bool {
        let (graph, flow) = (self.graph, &self.graph.flow);
        let holds = |node: usize| flow.is_in_loop(node, self.header);
        let nodes: Vec<_> = flow.nodes_of(self.header).collect();
        let condition = |&node: &usize| graph.blocks[node].terminator().condition();
        let latches: Vec<_> =
            flow.predecessors[self.header].iter().filter(|&&it| holds(it)).collect();
        let exits =
            nodes.iter().filter(|&&node| !flow.successors[node].iter().all(|&to| holds(to)));

        let mut branches = Some(nodes.iter().filter_map(condition));
        let mut work: Vec<_> = exits.clone().filter_map(condition).collect();
        let is_on_every_trip = |&exit: &usize| latches.iter().all(|&&it| flow.dominates(exit, it));
        // A loop that has no exit waits for nothing, but must not keep its thread either.
        if work.is_empty() {
            return true;
        } else if !exits.clone().all(is_on_every_trip) {
            work.extend(branches.take().into_iter().flatten());
        }
        let instructions = nodes.iter().flat_map(|&node| graph.blocks[node].instructions());
        let written: Vec<_> = instructions.flat_map(written_roots).collect();

        let mut seen = HashSet::new();
        while let Some(value) = work.pop() {
            let node = value.is_instruction().then(|| graph.node_of(value)).flatten();
            let Some(node) = node.filter(|&node| holds(node) && seen.insert(value)) else {
                continue;
            };
            let may_change =
                |root| self.synchronises || written.iter().any(|&it| may_meet(it, root));
            if polls.contains(&value) || read_roots(value).into_iter().any(may_change) {
                return true;
            }
            if value.is(Opcode::Phi) && (node != self.header || latches.len() > 1) {
                work.extend(branches.take().into_iter().flatten());
            }
            work.extend(value.operands());
        }
        false
    }
}

/// The roots of the pointers that a call is given.
fn lent_roots(call: Value) -> Vec<Value> {
    call.arguments().into_iter().filter(|it| it.ty().is_pointer()).map(root_of).collect()
}

/// The roots of the pointers through which an instruction may read.
pub fn read_roots(instruction: Value) -> Vec<Value> {
    match instruction.callee() {
        Some(callee) if callee.may_read() => lent_roots(instruction),
        _ => instruction.address().map(root_of).into_iter().collect(),
    }
}

/// The same for writing.
pub fn written_roots(instruction: Value) -> Vec<Value> {
    match instruction.callee() {
        Some(callee) if callee.may_write() => lent_roots(instruction),
        _ if instruction.is(Opcode::Load) => Vec::new(),
        _ => instruction.address().map(root_of).into_iter().collect(),
    }
}

/// Whether a work-item might pass itself a value by writing through one root and reading through the
/// other. It is taken not to do so through two of its arguments.
pub fn may_meet(a: Value, b: Value) -> bool {
    let is_named = |root: Value| !root.is_instruction() || root.is(Opcode::Alloca);
    a == b || !is_named(a) || !is_named(b)
}
