//! Whether the lanes of a vector could wait for each other, which in lockstep would be for ever.

use std::collections::HashSet;

use super::conditions::facts_on_entry;
use super::graph::Graph;
use super::pointers::Memory;
use super::polling::{back_edges, may_meet, polls, read_roots, written_roots};
use super::uniformity::intervals;
use crate::backend::calls::{is_barrier, is_plain};
use crate::backend::item::{Input, Item};
use crate::ir::{Block, Function, Value};

/// Whether a function has a loop that may be waiting.
pub fn waits(function: Function) -> bool {
    !back_edges(function, |_| true).is_empty()
}

/// Whether each such loop of a structured item function ends in lockstep if it does when work-items run one
/// by one. Lanes must lie along dimension 0.
///
/// No lane may be held up by the loop: either every trip has a barrier, which all reach before any goes on, or
/// only the first work-item of a row gets there. Nor may a poll see what another lane has half done, such as a
/// lock that it would have given back.
pub fn ends_in_lockstep(item: Item) -> bool {
    let edges = back_edges(item.function, |_| true);
    if edges.is_empty() {
        return true;
    }
    let graph = Graph::of(item.function);
    let first_only = first_only(item, &graph);
    let holds_up_none =
        |(latch, header)| first_only.contains(&latch) || has_barrier_on_every_way(header, latch);
    let polls: HashSet<_> = polls(item.function, |_| true).into_iter().collect();
    let sees_half_done = |interval: &Vec<_>| {
        interval.iter().filter(|it| polls.contains(it)).any(|&poll| {
            let is_first = |it: Value| first_only.contains(&it.block());
            let mut others =
                interval.iter().filter(|&&it| it != poll && !(is_first(it) && is_first(poll)));
            others.any(|&other| may_change(item, other, poll))
        })
    };
    edges.into_iter().all(holds_up_none)
        && !intervals(&graph, is_barrier).iter().any(sees_half_done)
}

/// The blocks that only the first work-item of a row reaches.
fn first_only<'m>(item: Item<'m>, graph: &Graph<'m>) -> HashSet<Block<'m>> {
    let (mut found, place) = (HashSet::new(), item.input(Input::LocalId(0)));
    for (node, &above) in graph.flow.dominator.iter().enumerate() {
        if found.contains(&graph.blocks[above])
            || facts_on_entry(graph, node).iter().any(|fact| fact.zeros().contains(&place))
        {
            found.insert(graph.blocks[node]);
        }
    }
    found
}

fn has_barrier_on_every_way<'m>(from: Block<'m>, to: Block<'m>) -> bool {
    let (mut reached, mut work) = (HashSet::new(), vec![from]);
    while let Some(block) = work.pop() {
        if !block.instructions().into_iter().any(is_barrier) && reached.insert(block) {
            work.extend(block.successors());
        }
    }
    !reached.contains(&to)
}

/// Two arguments may be one buffer. A plain write through the other would be a data race, but no other would.
fn may_change<'m>(item: Item<'m>, writer: Value<'m>, reader: Value<'m>) -> bool {
    let meets = |written, read| {
        may_meet(written, read)
            || !is_plain(writer) && Memory::of(item, written) == Memory::of(item, read)
    };
    let is_read = |written| read_roots(reader).into_iter().any(|read| meets(written, read));
    written_roots(writer).into_iter().any(is_read)
}
