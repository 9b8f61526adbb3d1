//! Keeps a sub-group function in the loops that the source puts it in.
//!
//! In `for (;;) if (turn) { sub_group_...(); break; }` the call is on no cycle, so to LLVM it comes
//! after the loop, where all work-items would meet. A way back to the loop's start that is never taken
//! keeps them apart, by the trip on which they get there.

use std::collections::HashMap;

use super::reachable;
use crate::backend::Graph;
use crate::ir::{Attribute, Builder, Function, Module, Value};
use crate::sub_group::NEVER;

/// Adds those ways, to the functions that are still as clang has made them.
pub fn lower(module: &Module) {
    let is_builtin = |function: &Function| {
        let name = function.name();
        let word = name.trim_start_matches("_Z").trim_start_matches(|it: char| it.is_ascii_digit());
        function.is_declaration() && word.starts_with("sub_group_")
    };
    if !module.functions().iter().any(is_builtin) {
        return;
    }
    let mut known = HashMap::new();
    let mut cooperates =
        |callee| *known.entry(callee).or_insert_with(|| reachable(callee).iter().any(is_builtin));
    for function in module.definitions().into_iter().filter(|it| it.has_debug_info()) {
        let mut calls = function.instructions();
        calls.retain(|call| call.callee().is_some_and(&mut cooperates));
        for (call, start) in strays(function, &calls) {
            let never = module.declare(NEVER, module.int(1).function(&[]));
            never.add(&[Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn]);
            let next = call.next().expect("a call ends no block");
            let b = Builder::splitting(next);
            b.branch(b.call(never, &[]), start.block(), next.block());
        }
    }
}

/// Each call that the source has in a loop and the graph does not, with that loop's first instruction.
fn strays<'m>(function: Function<'m>, calls: &[Value<'m>]) -> Vec<(Value<'m>, Value<'m>)> {
    let (graph, mut strays) = (Graph::of(function), Vec::new());
    let layout: HashMap<_, _> = function.blocks().into_iter().zip(0usize..).collect();
    let flow = &graph.flow;
    for (header, block) in graph.blocks.iter().enumerate() {
        let latches = flow.predecessors[header].iter().filter(|&&it| flow.dominates(header, it));
        let last = latches.map(|&it| graph.blocks[it]).max_by_key(|it| layout[it]);
        let Some(last) = last.filter(|_| block.phis().is_empty()) else { continue };
        let ends: Vec<_> = last.loop_properties().iter().filter_map(|it| it.location()).collect();
        // Within a macro all have one place, and only the order of blocks tells.
        let is_within = |call: Value| match (&ends[..], call.location().map(|it| it.position())) {
            _ if (layout[block]..layout[&last]).contains(&layout[&call.block()]) => true,
            (&[start, end], Some(place)) => start.position() < place && place < end.position(),
            _ => false,
        };
        let is_outside = |node| flow.dominates(header, node) && !flow.is_in_loop(node, header);
        let stray =
            |call: &&Value<'m>| graph.node_of(**call).is_some_and(is_outside) && is_within(**call);
        strays.extend(calls.iter().filter(stray).map(|&call| (call, block.start())));
    }
    strays
}
