//! What changes from one trip of a loop to the next.

use super::graph::Graph;
use super::offsets::Offsets;
use crate::ir::{Block, Opcode, Value};

/// How deep an expression is followed.
const DEPTH: u32 = 8;

/// The property of a loop that runs only when the test for a faster copy has failed.
pub const RARE: &str = "fabricl.loop.rare";

/// A loop with no other inside it.
pub struct InnerLoop<'m> {
    /// Its blocks. The header is first.
    pub blocks: Vec<Block<'m>>,
}

impl<'m> InnerLoop<'m> {
    /// Those of a function.
    pub fn all(graph: &Graph<'m>) -> Vec<Self> {
        let flow = &graph.flow;
        let mut blocks = vec![Vec::new(); graph.blocks.len()];
        for (header, &block) in flow.header.iter().zip(&graph.blocks) {
            header.inspect(|&header| blocks[header].push(block));
        }
        flow.outer.iter().flatten().for_each(|&outer| blocks[outer].clear());
        blocks.into_iter().filter(|it| !it.is_empty()).map(|blocks| Self { blocks }).collect()
    }

    /// Its instructions.
    pub fn instructions(&self) -> impl Iterator<Item = Value<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// Whether a value is one of its instructions.
    pub fn holds(&self, value: Value<'m>) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// Whether a value is seen to be computed from one of its phis.
    pub fn is_carried(&self, value: Value<'m>) -> bool {
        self.is_carried_within(value, DEPTH)
    }

    fn is_carried_within(&self, value: Value<'m>, depth: u32) -> bool {
        let is_so = |operand| depth > 0 && self.is_carried_within(operand, depth - 1);
        self.holds(value) && (value.is(Opcode::Phi) || value.operands().into_iter().any(is_so))
    }

    /// What a phi of the header becomes for the next trip.
    pub fn next(&self, phi: Value<'m>) -> Option<Value<'m>> {
        let mut incoming = phi.incoming().into_iter();
        incoming.find(|(_, from)| self.blocks.contains(from)).map(|(value, _)| value)
    }

    /// What each trip adds to an integer or a pointer, if that is constant. Wrapping is ignored.
    pub fn step(&self, value: Value<'m>) -> Option<i64> {
        self.step_within(value, DEPTH)
    }

    fn step_within(&self, value: Value<'m>, depth: u32) -> Option<i64> {
        use Opcode::*;
        if !self.holds(value) {
            return Some(0);
        }
        let of = |value| self.step_within(value, depth.checked_sub(1)?);
        let (operand, constant) = (|at| of(value.operand(at)), || value.operand(1).as_int());
        match value.opcode()? {
            Phi if value.block() == self.blocks[0] => {
                let next = self.next(value).filter(|&next| self.holds(next))?;
                match next.opcode()? {
                    Add if next.operand(0) == value => next.operand(1).as_int(),
                    GetElementPtr if next.operand(0) == value => {
                        let offsets = Offsets::of(next);
                        offsets.terms.is_empty().then_some(offsets.constant)
                    }
                    _ => None,
                }
            }
            Add => operand(0)?.checked_add(operand(1)?),
            Or if value.is_disjoint() => operand(0)?.checked_add(operand(1)?),
            Sub => operand(0)?.checked_sub(operand(1)?),
            Mul => operand(0)?.checked_mul(constant()?),
            Shl => operand(0)?.checked_mul(2i64.checked_pow(constant()?.try_into().ok()?)?),
            SExt | ZExt | Trunc => operand(0),
            GetElementPtr => (Offsets::of(value).terms.into_iter())
                .try_fold(operand(0)?, |sum, (index, scale)| {
                    sum.checked_add(of(index)?.checked_mul(scale)?)
                }),
            _ => None,
        }
    }

    /// Whether a trip needs nothing of the last but counters, and totals that may be made in any order.
    pub fn has_independent_trips(&self) -> bool {
        use Opcode::*;
        let users = |value: Value<'m>| value.users().into_iter().filter(|&user| self.holds(user));
        let is_total = |phi: Value<'m>| {
            let Some(next) = self.next(phi) else { return false };
            let is_extreme = ["smin", "smax", "umin", "umax"].iter().any(|name| next.calls(name));
            let adds_reals = next.is(FAdd) || next.calls("fmuladd") && next.operand(2) == phi;
            (is_extreme
                || adds_reals && next.may_reassociate()
                || matches!(next.opcode(), Some(Add | And | Or | Xor)))
                && users(phi).eq([next])
                && users(next).eq([phi])
        };
        self.blocks[0].phis().into_iter().all(|phi| self.step(phi).is_some() || is_total(phi))
    }
}
