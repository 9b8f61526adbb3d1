//! What changes from one trip of a loop to the next.

use super::graph::Graph;
use super::ir::{Block, Opcode, Unit, Value};
use super::offsets::Offsets;

/// How deep an expression is followed.
const DEPTH: u32 = 8;

/// The most instructions in a loop that is unrolled without being asked to be.
const SHORT_BODY: usize = 24;

/// The fewest stages that make a pipeline long, and how many vectors then go through it side by side.
const LONG_PIPELINE: usize = 8;
const SIDE_BY_SIDE: u32 = 4;

/// A loop with no other inside it.
pub struct InnerLoop {
    unit: Unit,
    /// Its blocks. The header is first.
    pub blocks: Vec<Block>,
}

impl InnerLoop {
    /// Those of a function.
    pub fn all(unit: Unit, graph: &Graph) -> Vec<Self> {
        let flow = &graph.flow;
        let mut blocks = vec![Vec::new(); graph.blocks.len()];
        for (header, &block) in flow.header.iter().zip(&graph.blocks) {
            header.inspect(|&header| blocks[header].push(block));
        }
        flow.outer.iter().flatten().for_each(|&outer| blocks[outer].clear());
        blocks.into_iter().filter(|it| !it.is_empty()).map(|blocks| Self { unit, blocks }).collect()
    }

    /// Its instructions.
    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    fn holds(&self, value: Value) -> bool {
        value.is_instruction() && self.blocks.contains(&value.block())
    }

    /// What a phi of the header becomes for the next trip.
    fn next(&self, phi: Value) -> Option<Value> {
        let mut incoming = phi.incoming().into_iter();
        incoming.find(|(_, from)| self.blocks.contains(from)).map(|(value, _)| value)
    }

    /// What each trip adds to an integer or a pointer, if that is constant. Wrapping is ignored.
    pub fn step(&self, value: Value) -> Option<i64> {
        self.step_within(value, DEPTH)
    }

    fn step_within(&self, value: Value, depth: u32) -> Option<i64> {
        use Opcode::*;
        if !self.holds(value) {
            return Some(0);
        }
        let of = |value| self.step_within(value, depth.checked_sub(1)?);
        let (operand, constant) = (|at| of(value.operand(at)), || value.operand(1).as_int());
        match value.opcode()? {
            LLVMPHI if value.block() == self.blocks[0] => {
                let next = self.next(value).filter(|&next| self.holds(next))?;
                match next.opcode()? {
                    LLVMAdd if next.operand(0) == value => next.operand(1).as_int(),
                    LLVMGetElementPtr if next.operand(0) == value => {
                        let offsets = Offsets::of(self.unit, next);
                        offsets.terms.is_empty().then_some(offsets.constant)
                    }
                    _ => None,
                }
            }
            LLVMAdd => operand(0)?.checked_add(operand(1)?),
            LLVMSub => operand(0)?.checked_sub(operand(1)?),
            LLVMMul => operand(0)?.checked_mul(constant()?),
            LLVMShl => operand(0)?.checked_mul(2i64.checked_pow(constant()?.try_into().ok()?)?),
            LLVMSExt | LLVMZExt | LLVMTrunc => operand(0),
            LLVMGetElementPtr => (Offsets::of(self.unit, value).terms.into_iter())
                .try_fold(operand(0)?, |sum, (index, scale)| {
                    sum.checked_add(of(index)?.checked_mul(scale)?)
                }),
            _ => None,
        }
    }

    /// Whether a trip needs nothing of the last but counters, and totals of integers.
    pub fn has_independent_trips(&self) -> bool {
        use Opcode::*;
        let users = |value: Value| value.users().into_iter().filter(|&user| self.holds(user));
        let is_total = |phi: Value| {
            let Some(next) = self.next(phi) else { return false };
            let is_extreme = ["smin", "smax", "umin", "umax"].iter().any(|name| next.calls(name));
            (is_extreme || matches!(next.opcode(), Some(LLVMAdd | LLVMAnd | LLVMOr | LLVMXor)))
                && users(phi).eq([next])
                && users(next).eq([phi])
        };
        self.blocks[0].phis().into_iter().all(|phi| self.step(phi).is_some() || is_total(phi))
    }

    /// Asks for it to be unrolled if it goes through a private array of at most so many elements,
    /// which can then live in registers. Nothing comes of it unless its trips can be counted.
    pub fn unroll_if_over_array(&self, most_elements: u64) {
        let ([block], unit) = (&self.blocks[..], self.unit) else { return };
        let goes_through = |access: Value| {
            let pointer = access.operand(access.address_index()?);
            let step = self.step(pointer).filter(|&step| step != 0)?.unsigned_abs();
            let array = pointer.with_bases().last()?;
            let size = array.is(Opcode::LLVMAlloca).then(|| unit.allocated_size(array))??;
            Some(size <= step * most_elements)
        };
        let is_short = block.instructions().len() <= SHORT_BODY;
        if is_short && self.instructions().any(|access| goes_through(access) == Some(true)) {
            let unrolled = unit.loop_with(unit.note("llvm.loop.unroll.full", &[]));
            unit.attach(block.terminator(), "llvm.loop", unrolled);
        }
    }

    /// Asks for several vectors of trips at once if it is a long pipeline, each stage of which works on
    /// what the one before made in the last trip. In a single vector, each would wait for that one.
    pub fn interleave_if_pipeline(&self) {
        let ([block], unit) = (&self.blocks[..], self.unit) else { return };
        let is_carried = |value: Value| value.is(Opcode::LLVMPHI) && self.holds(value);
        let is_stage = |&phi: &Value| {
            self.next(phi).filter(|&next| self.holds(next) && !is_carried(next)).is_some_and(
                |next| {
                    let inputs = next.operands();
                    !inputs.contains(&phi) && inputs.into_iter().any(is_carried)
                },
            )
        };
        if block.phis().into_iter().filter(is_stage).count() >= LONG_PIPELINE {
            let count =
                unit.note("llvm.loop.interleave.count", &[unit.i32(SIDE_BY_SIDE).as_note()]);
            unit.attach(block.terminator(), "llvm.loop", unit.loop_with(count));
        }
    }
}
