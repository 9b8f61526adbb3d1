//! What follows from the way that a branch goes.

use super::graph::Graph;
use crate::ir::{Opcode, Predicate, Value};

/// How many levels of `&&` and `||` are looked into.
const DEPTH: u32 = 6;

/// An integer comparison whose result is known.
#[derive(Clone, Copy)]
pub struct Fact<'m> {
    pub test: Value<'m>,
    pub result: bool,
}

impl<'m> Fact<'m> {
    /// What holds of the test's operands.
    pub fn predicate(self) -> Predicate {
        let asked = self.test.predicate().expect("it compares integers");
        if self.result { asked } else { asked.inverse() }
    }

    /// The values that it shows to be zero. The optimiser tests several at once.
    pub fn zeros(self) -> Vec<Value<'m>> {
        let is_zero = self.predicate() == Predicate::Eq && self.test.operand(1).as_int() == Some(0);
        let mut zeros = Vec::from_iter(is_zero.then(|| self.test.operand(0)));
        for _ in 0..DEPTH {
            let parts = |it: Value<'m>| if it.is(Opcode::Or) { it.operands() } else { vec![it] };
            zeros = zeros.into_iter().flat_map(parts).collect();
        }
        zeros
    }
}

/// What is known where a condition has this result.
pub fn facts(condition: Value<'_>, result: bool) -> Vec<Fact<'_>> {
    within(condition, result, DEPTH)
}

/// What is known at a block that only one branch leads to.
pub fn facts_on_entry<'m>(graph: &Graph<'m>, node: usize) -> Vec<Fact<'m>> {
    let &[above] = &graph.flow.predecessors[node][..] else { return Vec::new() };
    let branch = Some(graph.blocks[above].terminator()).filter(|end| end.is(Opcode::Br));
    match (branch.and_then(Value::condition), &graph.flow.successors[above][..]) {
        (Some(condition), &[yes, no]) if yes != no => facts(condition, yes == node),
        _ => Vec::new(),
    }
}

fn within(condition: Value<'_>, result: bool, depth: u32) -> Vec<Fact<'_>> {
    let is = |index, truth| condition.operand(index) == condition.module().bool(truth);
    let parts: &[usize] = match condition.opcode().filter(|_| depth > 0) {
        Some(Opcode::And) if result => &[0, 1],
        Some(Opcode::Or) if !result => &[0, 1],
        Some(Opcode::Select) if result && is(2, false) => &[0, 1],
        Some(Opcode::Select) if !result && is(1, true) => &[0, 2],
        Some(Opcode::ICmp) => return vec![Fact { test: condition, result }],
        _ => &[],
    };
    parts.iter().flat_map(|&index| within(condition.operand(index), result, depth - 1)).collect()
}
