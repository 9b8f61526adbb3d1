//! Makes each loop that may be waiting for another kernel, or for the host, give others a turn.

use fabricl_format::abi::Service;

use crate::backend::analysis::footprint::call_tree;
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::{pointers, polling};
use crate::backend::calls::is_yield;
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Block, Builder, Function, Opcode, Value};

/// The most trips that a loop makes without giving others a turn, if none of them polls.
const MOST_TRIPS: u32 = 1024;

/// Calls the board on such a loop's back edges, so that a compare-and-swap that succeeds at once pays
/// nothing. A trip that does not poll seldom does, as in a worker that now and then fetches a task.
/// Records which kernels have such a loop.
pub const YIELD_IN_LOOPS: Pass = Pass {
    name: "yield-in-loops",
    optional: false,
    requires: &[AddressSpaces, Atomics, DirectServices, Items],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        program.module.definitions().into_iter().for_each(add_yields);
        for (item, state) in program.items() {
            let mut code = call_tree(item.function).into_iter().flat_map(|it| it.instructions());
            state.info.polls = code.any(is_yield);
        }
        Ok(())
    },
};

fn add_yields(function: Function) {
    let (module, is_shared) = (function.module(), |pointer| !pointers::is_unshared(pointer));
    let edges = polling::back_edges(function, is_shared);
    if edges.is_empty() {
        return;
    }
    let service = module.declare(Service::Yield.function_name(), module.void().function(&[]));
    let (graph, polls) = (Graph::of(function), polling::polls(function, is_shared));
    let (seldom, always): (Vec<_>, _) =
        edges.into_iter().partition(|&edge| polls_on_some_trips(&graph, &polls, edge));
    for (latch, header) in always {
        on_edge(latch, header, |b| _ = b.call(service, &[]));
    }
    if !seldom.is_empty() {
        let trips = trips_since_yield(function, &polls);
        for (latch, header) in seldom {
            on_edge(latch, header, |b| {
                let counted = b.add(b.get(trips), module.i32(1));
                b.store(counted, trips);
                b.when(b.below(module.i32(MOST_TRIPS), counted), || {
                    b.store(module.i32(0), trips);
                    b.call(service, &[]);
                });
            });
        }
    }
}

/// Whether a back edge is that of a loop which can end, and can also go round without a poll.
fn polls_on_some_trips<'m>(
    graph: &Graph<'m>,
    polls: &[Value<'m>],
    (latch, header): (Block<'m>, Block<'m>),
) -> bool {
    let (flow, latch, header) = (&graph.flow, graph.index[&latch], graph.index[&header]);
    let holds = |&node: &usize| flow.is_in_loop(node, header);
    let mut polling = polls.iter().filter_map(|&poll| graph.node_of(poll)).filter(holds);
    flow.reducible
        && flow.nodes_of(header).any(|node| !flow.successors[node].iter().all(holds))
        && !polling.any(|node| flow.dominates(node, latch))
}

/// A new variable that counts trips from 0, and in which each of these polls uses them all up.
fn trips_since_yield<'m>(function: Function<'m>, polls: &[Value<'m>]) -> Value<'m> {
    let module = function.module();
    let trips = Builder::before(function.entry().start()).variable(module.int(32));
    for &poll in polls {
        Builder::after(function, poll).store(module.i32(MOST_TRIPS), trips);
    }
    Builder::after(function, trips).store(module.i32(0), trips);
    trips
}

/// Builds code on the way from a latch to its header.
pub fn on_edge<'m>(latch: Block<'m>, header: Block<'m>, build: impl FnOnce(&Builder<'m>)) {
    let end = latch.terminator();
    let (repeats_if_true, b) = (latch.successors()[0] == header, Builder::splitting(end));
    match end.condition().filter(|_| end.is(Opcode::Br)) {
        Some(test) => b.when(if repeats_if_true { test } else { b.not(test) }, || build(&b)),
        None => build(&b),
    }
    b.jump(latch);
}
