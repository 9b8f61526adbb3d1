//! Makes scalar code of what at most one lane runs, as under `if (get_local_id(0) == 0)`.
//!
//! Each value that comes into such a stretch goes through a [call](crate::backend::calls::LONE) that
//! takes it from that lane. All that follows from those is then uniform.

use std::collections::{HashMap, HashSet};

use crate::backend::analysis::conditions::{Fact, facts_on_entry};
use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::shape::{Shape, Shapes, UNIFORM};
use crate::backend::calls::{LONE, once_does_for_all};
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Attribute, Block, Builder, Opcode, Predicate, Value};

/// Leaves calls that only the vectoriser can remove.
pub const ISOLATE_LANES: Pass = Pass {
    name: "isolate-lanes",
    optional: true,
    requires: &[Scalar, FixedFrames, Canonical],
    provides: &[],
    destroys: &[],
    run: |program| {
        for (item, state) in program.items() {
            if state.plan.lanes > 1 && state.info.sub_group_size.is_none() {
                let Divergence { graph, shapes, .. } =
                    &Divergence::across_lanes(item, state.plan.lanes);
                stretches(graph, shapes).iter().for_each(|blocks| isolate(blocks, shapes));
            }
        }
        Ok(())
    },
};

/// The sets of blocks that one lane runs alone. The first block of each dominates the others.
fn stretches<'m>(graph: &Graph<'m>, shapes: &Shapes<'m>) -> Vec<Vec<Block<'m>>> {
    let (flow, mut found) = (&graph.flow, Vec::<Vec<_>>::new());
    // Behind a loop, the lanes of all its trips are together again.
    let is_in_trip =
        |node, branch: usize| flow.header[branch].is_none_or(|it| flow.is_in_loop(node, it));
    // For each node of a stretch: which that is, and the node whose branch leads to it.
    let mut owners = HashMap::<usize, (usize, usize)>::new();
    for (node, &above) in flow.dominator.iter().enumerate() {
        let starts = || {
            let is_alone =
                facts_on_entry(graph, node).into_iter().any(|it| singles_out(shapes, it));
            (is_alone && is_in_trip(node, above)).then_some((found.len(), above))
        };
        let inherited = owners.get(&above).copied().filter(|&(_, branch)| is_in_trip(node, branch));
        if let Some(owner @ (stretch, _)) = inherited.or_else(starts) {
            found.resize(found.len().max(stretch + 1), Vec::new());
            found[stretch].push(graph.blocks[node]);
            owners.insert(node, owner);
        }
    }
    found
}

/// Whether a fact holds in at most one lane.
fn singles_out<'m>(shapes: &Shapes<'m>, fact: Fact<'m>) -> bool {
    let (left, right) = (fact.test.operand(0), fact.test.operand(1));
    let cross = |a, b| match (shapes.of(a), shapes.of(b)) {
        (Shape::Linear(a), Shape::Linear(b)) => a != b,
        _ => false,
    };
    fact.predicate() == Predicate::Eq && cross(left, right)
        || fact.zeros().into_iter().any(|zero| cross(zero, right))
}

fn isolate<'m>(blocks: &[Block<'m>], shapes: &Shapes<'m>) {
    let (first, inside) = (blocks[0], blocks.iter().copied().collect::<HashSet<_>>());
    let is_entering = |value: Value<'m>| value.is(Opcode::Phi) && value.block() == first;
    let is_made_inside = |value: Value<'m>| {
        value.is_instruction() && inside.contains(&value.block()) && !is_entering(value)
    };
    let has_effect = |it: Value<'m>| match it.callee() {
        Some(_) => !once_does_for_all(it),
        None => it.is(Opcode::AtomicRmw) || it.is(Opcode::AtomicCmpXchg),
    };
    let users = blocks.iter().flat_map(|block| block.instructions());
    let mut taken = HashMap::new();
    for user in users.filter(|&it| !is_entering(it)).collect::<Vec<_>>() {
        for (at, value) in user.operands().into_iter().enumerate() {
            let builder = match is_made_inside(value) {
                _ if shapes.of(value) == UNIFORM => continue,
                true if !has_effect(value) => continue,
                true => Builder::after(first.function(), value),
                false => Builder::before(first.start()),
            };
            user.set_operand(at, *taken.entry(value).or_insert_with(|| take(&builder, value)));
        }
    }
}

fn take<'m>(b: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    let ty = value.ty();
    let function = b.module.declare(&format!("{LONE}{}", ty.text()), ty.function(&[ty]));
    function.add(&[Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn]);
    b.call(function, &[value])
}
