//! A function's control-flow graph, with its dominators and loops.

use std::collections::HashMap;

use crate::ir::{Block, Function, Opcode, Value};

/// The reachable blocks of a function, numbered in reverse post-order.
pub struct Graph<'m> {
    /// The blocks. The entry is first.
    pub blocks: Vec<Block<'m>>,
    /// The number of each block.
    pub index: HashMap<Block<'m>, usize>,
    /// The edges and what follows from them.
    pub flow: Flow,
}

impl<'m> Graph<'m> {
    /// Reads the graph of a function.
    pub fn of(function: Function<'m>) -> Self {
        let all = function.blocks();
        let position: HashMap<_, _> = all.iter().zip(0..).map(|(&block, i)| (block, i)).collect();
        let edges: Vec<Vec<usize>> =
            all.iter().map(|b| b.successors().iter().map(|s| position[s]).collect()).collect();
        let blocks: Vec<_> = reverse_post_order(&edges).into_iter().map(|i| all[i]).collect();
        let index: HashMap<_, _> = blocks.iter().zip(0..).map(|(&block, i)| (block, i)).collect();
        let successors =
            blocks.iter().map(|b| b.successors().iter().map(|s| index[s]).collect()).collect();
        Self { blocks, index, flow: Flow::new(successors) }
    }

    /// Whether masks can stand in for the function's branches: every block is reachable, no branch has
    /// more than two ways, each cycle is a loop with one entry and one back edge, and a value leaves
    /// its loop only through a phi.
    pub fn is_structured(&self) -> bool {
        let flow = &self.flow;
        let is_closed = |node: usize, header: usize| {
            let is_inside = |block| flow.is_in_loop(self.index[&block], header);
            self.blocks[node].instructions().into_iter().all(|value| {
                value.users().into_iter().all(|user| match user.is(Opcode::Phi) {
                    true => user.incoming().into_iter().all(|it| it.0 != value || is_inside(it.1)),
                    false => is_inside(user.block()),
                })
            })
        };
        let is_plain = |node: usize| {
            !self.blocks[node].terminator().is(Opcode::Switch)
                && flow.predecessors[node].iter().filter(|&&from| from >= node).count() <= 1
                && flow.header[node].is_none_or(|header| is_closed(node, header))
        };
        flow.reducible
            && self.blocks[0].function().blocks().len() == self.blocks.len()
            && (0..self.blocks.len()).all(is_plain)
    }

    /// The number of the block that holds an instruction, if that is reachable.
    pub fn node_of(&self, instruction: Value<'m>) -> Option<usize> {
        self.index.get(&instruction.block()).copied()
    }
}

/// The nodes that node 0 reaches, each before its successors except around cycles.
pub fn reverse_post_order(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; successors.len()];
    let (mut order, mut stack) = (Vec::new(), vec![(0, successors[0].iter().rev())]);
    seen[0] = true;
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next]) {
            seen[next] = true;
            stack.push((next, successors[next].iter().rev()));
        } else {
            order.push(*node);
            stack.pop();
        }
    }
    order.reverse();
    order
}

/// A graph whose nodes are numbered in reverse post-order.
pub struct Flow {
    /// Where each node leads.
    pub successors: Vec<Vec<usize>>,
    /// What leads to each node.
    pub predecessors: Vec<Vec<usize>>,
    /// Each node's immediate dominator. The entry has itself.
    pub dominator: Vec<usize>,
    /// The header of the innermost loop that holds each node. A header has itself.
    pub header: Vec<Option<usize>>,
    /// For a header, the header of the loop around its own.
    pub outer: Vec<Option<usize>>,
    /// Whether every cycle has a single entry. If not, some cycles are no loops.
    pub reducible: bool,
}

impl Flow {
    /// Analyses a graph.
    pub fn new(successors: Vec<Vec<usize>>) -> Self {
        let len = successors.len();
        let mut predecessors = vec![Vec::new(); len];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        let dominator = dominators(&predecessors);
        let (header, outer) = (vec![None; len], vec![None; len]);
        let mut flow = Self { successors, predecessors, dominator, header, outer, reducible: true };
        (0..len).rev().for_each(|node| flow.find_loop(node));
        flow
    }

    /// Records the loop that `header` starts, if any. Loops inside it are known already.
    fn find_loop(&mut self, header: usize) {
        let backward = self.predecessors[header].iter().copied().filter(|&from| from >= header);
        let (mut work, irregular): (Vec<_>, Vec<_>) =
            backward.partition(|&from| self.dominates(header, from));
        self.reducible &= irregular.is_empty();
        if !work.is_empty() {
            self.header[header] = Some(header);
        }
        while let Some(node) = work.pop() {
            match self.loops_around(node).last() {
                Some(outermost) if outermost == header => {}
                Some(inner) => {
                    self.outer[inner] = Some(header);
                    work.extend(&self.predecessors[inner]);
                }
                None => {
                    self.header[node] = Some(header);
                    work.extend(&self.predecessors[node]);
                }
            }
        }
    }

    /// Whether every path to `node` passes through `above`.
    pub fn dominates(&self, above: usize, mut node: usize) -> bool {
        while node > above {
            node = self.dominator[node];
        }
        node == above
    }

    /// The headers of the loops that hold a node, from the inside out.
    pub fn loops_around(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.header[node], |&header| self.outer[header])
    }

    /// The nodes of the loop with this header, which is the first, and of the loops inside it.
    pub fn nodes_of(&self, header: usize) -> impl Iterator<Item = usize> {
        (header..self.successors.len()).filter(move |&node| self.is_in_loop(node, header))
    }

    /// Whether the loop with this header holds a node.
    pub fn is_in_loop(&self, node: usize, header: usize) -> bool {
        self.loops_around(node).any(|around| around == header)
    }
}

/// Immediate dominators, by the iterative algorithm of Cooper, Harvey and Kennedy.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let mut dominator = vec![UNKNOWN; predecessors.len()];
    dominator[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for node in 1..predecessors.len() {
            let common = |mut a: usize, mut b: usize| {
                while a != b {
                    if a > b { a = dominator[a] } else { b = dominator[b] }
                }
                a
            };
            let known =
                predecessors[node].iter().copied().filter(|&from| dominator[from] != UNKNOWN);
            let found = known.reduce(common).unwrap_or(UNKNOWN);
            changed |= std::mem::replace(&mut dominator[node], found) != found;
        }
    }
    dominator
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_loops_are_found() {
        let flow = Flow::new(vec![vec![1], vec![2], vec![2, 3], vec![1, 4], vec![]]);
        assert_eq!(flow.header, [None, Some(1), Some(2), Some(1), None]);
        assert_eq!(flow.loops_around(2).collect::<Vec<_>>(), [2, 1]);
        assert_eq!(flow.dominator, [0, 0, 1, 2, 3]);
        assert!(flow.reducible);
    }

    #[test]
    fn a_cycle_with_two_entries_is_no_loop() {
        let flow = Flow::new(vec![vec![1, 2], vec![2], vec![1]]);
        assert!(!flow.reducible);
        assert_eq!(flow.header, [None; 3]);
    }
}
