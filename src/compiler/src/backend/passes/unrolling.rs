//! Bounds the code that unrolling makes, and with it the time of a build.

use std::collections::HashMap;

use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::nest::{Counters, NestedLoop};
use crate::backend::cost::{self, FUNCTION_SIZE, UNASKED_SIZE, UNROLLED_SIZE};
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Function, Unrolling};

/// Takes the pragma from each loop that would grow too large, or make its function so.
pub const LIMIT_UNROLLING: Pass = Pass {
    name: "limit-unrolling",
    optional: true,
    requires: &[Scalar],
    provides: &[],
    destroys: &[],
    run: |program| {
        program.module.definitions().into_iter().for_each(limit);
        Ok(())
    },
};

/// The sizes that a function's loops come to, by their present pragmas.
struct Sizes<'a, 'm> {
    loops: &'a [NestedLoop<'a, 'm>],
    /// By header, or none for the function: the size of its own blocks, and the loops directly inside it.
    parts: HashMap<Option<usize>, (usize, Vec<usize>)>,
}

impl<'a, 'm> Sizes<'a, 'm> {
    fn of(graph: &Graph<'m>, loops: &'a [NestedLoop<'a, 'm>]) -> Self {
        let (flow, mut parts) = (&graph.flow, HashMap::<_, (usize, Vec<_>)>::new());
        let is_listed =
            |&header: &usize| loops.binary_search_by_key(&header, |it| it.header).is_ok();
        for (node, block) in graph.blocks.iter().enumerate() {
            let size: usize = block.instructions().into_iter().map(cost::unrolled_size).sum();
            parts.entry(flow.loops_around(node).find(is_listed)).or_default().0 += size;
        }
        for (index, each) in loops.iter().enumerate() {
            let around = flow.loops_around(each.header).skip(1).find(is_listed);
            parts.entry(around).or_default().1.push(index);
        }
        Self { loops, parts }
    }

    /// That of one copy of a loop's body, or of the function.
    fn body(&self, header: Option<usize>, known: &Counters<'m>) -> usize {
        let (own, inner) = &self.parts[&header];
        own + inner.iter().map(|&index| self.unrolled(&self.loops[index], known)).sum::<usize>()
    }

    /// That of a loop. Counting stops above the limit.
    fn unrolled(&self, each: &NestedLoop<'a, 'm>, known: &Counters<'m>) -> usize {
        let (header, asked) = (Some(each.header), each.latch().unrolling());
        let (most, most_trips) = match asked {
            Some(Unrolling::By(factor)) => (UNROLLED_SIZE, factor.try_into().unwrap_or(usize::MAX)),
            Some(Unrolling::Fully) => (UNROLLED_SIZE, usize::MAX),
            None => (UNASKED_SIZE, usize::MAX),
        };
        let needed = (most / self.parts[&header].0.max(1)).min(most_trips) + 1;
        let trips = each.trips(known, needed).filter(|trips| trips.len() <= most_trips);
        let Some(trips) = trips else {
            let copies = if most_trips == usize::MAX { 1 } else { most_trips };
            return self.body(header, known).saturating_mul(copies);
        };
        let mut size = 0;
        for trip in &trips {
            size += self.body(header, trip).max(1);
            if size > most {
                return if asked.is_some() { size } else { self.body(header, known) };
            }
        }
        size
    }
}

fn limit(function: Function) {
    if function.blocks().iter().all(|block| block.unrolling().is_none()) {
        return;
    }
    let (graph, unknown) = (Graph::of(function), Counters::new());
    let loops = NestedLoop::all(&graph);
    let sizes = Sizes::of(&graph, &loops);

    // From the inside out, since a loop that stays one makes those around it smaller.
    let mut granted = Vec::new();
    for each in loops.iter().rev().filter(|it| it.latch().unrolling().is_some()) {
        let size = sizes.unrolled(each, &unknown);
        let growth = size.saturating_sub(sizes.body(Some(each.header), &unknown));
        if growth == 0 || cost::is_worth_its_size(each, size) {
            granted.push((each, growth));
        } else {
            each.latch().forget_unrolling();
        }
    }

    let mut excess = sizes.body(None, &unknown).saturating_sub(FUNCTION_SIZE);
    granted.retain(|&(_, growth)| growth > UNASKED_SIZE);
    while excess > 0 {
        let is_outermost = |&at: &usize| granted.iter().all(|it| !it.0.encloses(granted[at].0));
        let largest = (0..granted.len()).filter(is_outermost).max_by_key(|&at| granted[at].1);
        let Some((each, growth)) = largest.map(|at| granted.swap_remove(at)) else { break };
        each.latch().forget_unrolling();
        excess = excess.saturating_sub(growth);
    }
}
