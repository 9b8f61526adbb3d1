//! Where values are live, and which can be kept in one place.

use std::collections::{BTreeSet, HashMap};

use super::graph::Graph;
use crate::ir::{Opcode, Value};

/// The nodes at whose start a value is live.
pub fn live_at(graph: &Graph, value: Value) -> BTreeSet<usize> {
    let home = graph.node_of(value);
    let mut work = Vec::new();
    for user in value.users() {
        if user.is(Opcode::Phi) {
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
    live
}

/// Numbers a slot for each of some values, which are given with where they are [live](live_at). A value is
/// written to its slot as soon as it is made, and is read from there only in later blocks. A phi shares
/// with what flows into it where it can, which saves a copy.
pub fn share_slots<'m>(
    graph: &Graph<'m>,
    values: &[(Value<'m>, BTreeSet<usize>)],
) -> HashMap<Value<'m>, usize> {
    let outlives = |one: usize, other: usize| {
        let after = graph.node_of(values[other].0).map(|node| &graph.flow.successors[node]);
        after.is_none_or(|nodes| nodes.iter().any(|node| values[one].1.contains(node)))
    };
    let mut slots: HashMap<_, _> = values.iter().map(|&(value, _)| value).zip(0..).collect();
    let mut owners: Vec<_> = (0..values.len()).map(|at| vec![at]).collect();
    for &(phi, _) in values.iter().filter(|(value, _)| value.is(Opcode::Phi)) {
        for source in sources(phi, |value| slots.contains_key(&value)) {
            let (ours, theirs) = (slots[&phi], slots[&source]);
            let clashes = |&a: &usize| {
                owners[theirs].iter().any(|&z| a == z || outlives(a, z) || outlives(z, a))
            };
            if !owners[ours].iter().any(clashes) {
                let moved = std::mem::take(&mut owners[theirs]);
                slots.extend(moved.iter().map(|&at| (values[at].0, ours)));
                owners[ours].extend(moved);
            }
        }
    }
    slots
}

/// The values that pass a test and flow into a phi, perhaps through a few others.
fn sources<'m>(phi: Value<'m>, test: impl Fn(Value<'m>) -> bool) -> Vec<Value<'m>> {
    const DEPTH: usize = 3;
    let (mut found, mut phis) = (Vec::new(), vec![phi]);
    for _ in 0..DEPTH {
        let (wanted, others): (Vec<_>, Vec<_>) =
            phis.iter().flat_map(|it| it.operands()).partition(|&it| test(it));
        found.extend(wanted);
        phis = others.into_iter().filter(|it| it.is(Opcode::Phi)).take(8).collect();
    }
    found
}
