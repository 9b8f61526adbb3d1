//! Follows a nest of loops through its trips, as far as constants decide them.

use std::collections::{HashMap, HashSet};

use super::graph::Graph;
use crate::ir::{Block, Builder, Opcode, Value};

/// How deep an expression is followed.
const DEPTH: u32 = 8;

/// The constants that the counters of some loops hold in one trip.
pub type Counters<'m> = HashMap<Value<'m>, Value<'m>>;

/// A loop with one way back to its start.
pub struct NestedLoop<'a, 'm> {
    graph: &'a Graph<'m>,
    /// Its header's number in the graph.
    pub header: usize,
    latch: usize,
}

impl<'a, 'm> NestedLoop<'a, 'm> {
    /// The one that a node starts, if any.
    pub fn of(graph: &'a Graph<'m>, header: usize) -> Option<Self> {
        let flow = &graph.flow;
        let mut latches = flow.predecessors[header].iter().copied().filter(|&from| from >= header);
        let latch = latches.next().filter(|_| flow.header[header] == Some(header))?;
        latches.next().is_none().then_some(Self { graph, header, latch })
    }

    /// Those of a function. Each comes before those inside it.
    pub fn all(graph: &'a Graph<'m>) -> Vec<Self> {
        (0..graph.blocks.len()).filter_map(|header| Self::of(graph, header)).collect()
    }

    /// The block that ends each trip.
    pub fn latch(&self) -> Block<'m> {
        self.graph.blocks[self.latch]
    }

    /// Its blocks, with those of the loops inside it. The header is first.
    pub fn blocks(&self) -> Vec<Block<'m>> {
        self.graph.flow.nodes_of(self.header).map(|node| self.graph.blocks[node]).collect()
    }

    /// The instructions of those.
    pub fn instructions(&self) -> Vec<Value<'m>> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// Whether another lies inside it.
    pub fn encloses(&self, other: &Self) -> bool {
        self.header != other.header && self.has_node(other.header)
    }

    fn has_node(&self, node: usize) -> bool {
        self.graph.flow.is_in_loop(node, self.header)
    }

    /// Its instructions that are computed from its counters, be those integers or pointers.
    pub fn counted(&self) -> Vec<Value<'m>> {
        let mut pending = self.graph.blocks[self.header].phis();
        pending.retain(|phi| phi.ty().is_int() || phi.ty().is_pointer());
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if self.graph.node_of(value).is_some_and(|it| self.has_node(it)) && seen.insert(value) {
                found.push(value);
                pending.extend(value.users());
            }
        }
        found
    }

    /// The counters in each of its trips, given those of the loops around it, if they decide when it
    /// ends. The list stops at `most`.
    pub fn trips(&self, around: &Counters<'m>, most: usize) -> Option<Vec<Counters<'m>>> {
        let (Graph { blocks, flow, .. }, latch) = (self.graph, self.latch());
        let (b, phis) = (Builder::before(latch.terminator()), blocks[self.header].phis());
        let enter = |known: &Counters<'m>, is_first: bool| {
            let arrival = |&phi: &Value<'m>| {
                let (value, _) =
                    phi.incoming().into_iter().find(|it| (it.1 != latch) == is_first)?;
                Some((phi, fold(&b, value, known, DEPTH)?))
            };
            let outer = around.iter().map(|(&phi, &value)| (phi, value));
            outer.chain(phis.iter().filter_map(arrival)).collect::<Counters>()
        };
        let test_of = |node: usize| {
            let [yes, no] = flow.successors[node][..] else { return None };
            let end = Some(blocks[node].terminator()).filter(|it| it.is(Opcode::Br))?;
            let leaves = self.has_node(yes) != self.has_node(no);
            (leaves && flow.dominates(node, self.latch))
                .then(|| (end.operand(0), self.has_node(yes)))
        };
        let tests: Vec<_> = (self.header..=self.latch).filter_map(test_of).collect();
        let mut trips = vec![enter(around, true)];
        while let Some(known) = trips.last().filter(|_| trips.len() < most) {
            let stays = |&(test, stays_if): &(Value<'m>, bool)| {
                Some(fold(&b, test, known, DEPTH)?.is_zero() != stays_if)
            };
            if !tests.iter().filter_map(stays).reduce(|all, one| all && one)? {
                break;
            }
            trips.push(enter(known, false));
        }
        Some(trips)
    }
}

/// The integer that a value comes to. The builder is given only constants, so it adds nothing.
fn fold<'m>(
    b: &Builder<'m>,
    value: Value<'m>,
    known: &Counters<'m>,
    depth: u32,
) -> Option<Value<'m>> {
    use Opcode::*;
    if value.as_int().is_some() {
        return Some(value);
    }
    let operand = |index| fold(b, value.operand(index), known, depth.checked_sub(1)?);
    let result = match value.opcode()? {
        Phi => *known.get(&value)?,
        ICmp => b.compare_like(value, operand(0)?, operand(1)?),
        Select => operand(1 + usize::from(operand(0)?.is_zero()))?,
        opcode @ (Trunc | ZExt | SExt) => b.cast(opcode, operand(0)?, value.ty()),
        opcode if opcode.is_integer_arithmetic() => b.binary(opcode, operand(0)?, operand(1)?),
        _ => return None,
    };
    result.as_int().map(|_| result)
}
