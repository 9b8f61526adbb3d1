//! Loops that count, for the passes that test something before a loop and then run a faster copy.
//!
//! An offset that rises evenly with the counter lies between its values on the first and the last
//! trip, so a test of those two holds for all.

use std::collections::HashMap;

use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::offsets::Offsets;
use crate::backend::analysis::ranges::Counter;
use crate::ir::{Block, Builder, Opcode, Predicate, Value};

/// How many operations deep an index is followed.
const DEPTH: u32 = 12;

/// A loop that tests its counter first, in LLVM's simplified and loop-closed forms.
pub struct CountedLoop<'a, 'm> {
    pub graph: &'a Graph<'m>,
    pub header: usize,
    /// Its blocks. The header is first.
    pub blocks: Vec<Block<'m>>,
    pub counter: Counter<'m>,
    before: Block<'m>,
}

/// The copy of a loop.
pub struct Twin<'m> {
    /// The copy of each instruction.
    pub copies: HashMap<Value<'m>, Value<'m>>,
    /// An empty block on the way into it.
    pub entry: Block<'m>,
    /// One on each way out.
    pub exits: Vec<Block<'m>>,
}

impl<'a, 'm> CountedLoop<'a, 'm> {
    /// The loop with this header, if it counts and can be copied.
    pub fn of(graph: &'a Graph<'m>, header: usize) -> Option<Self> {
        let flow = &graph.flow;
        let blocks: Vec<_> = flow.nodes_of(header).map(|node| graph.blocks[node]).collect();
        let before = flow.dominator[header];
        let counter = blocks[0].phis().into_iter().find_map(|phi| Counter::of(graph, phi))?;
        let is_simple = flow.reducible
            && flow.successors[before] == [header]
            && !blocks.iter().any(|block| block.terminator().is(Opcode::Switch));
        is_simple.then(|| Self { graph, header, blocks, counter, before: graph.blocks[before] })
    }

    /// Its instructions.
    pub fn instructions(&self) -> Vec<Value<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions()).collect()
    }

    /// Whether a value is one of its instructions.
    pub fn holds(&self, value: Value<'m>) -> bool {
        let is_inside = |node| self.graph.flow.is_in_loop(node, self.header);
        value.is_instruction() && self.graph.node_of(value).is_some_and(is_inside)
    }

    /// A builder at the end of the block before it.
    pub fn ahead(&self) -> Builder<'m> {
        Builder::before(self.before.terminator())
    }

    /// A value that is the same on all trips, computed before the loop if need be.
    pub fn fixed(&self, b: &Builder<'m>, value: Value<'m>) -> Option<Value<'m>> {
        self.fixed_within(b, value, DEPTH)
    }

    fn fixed_within(&self, b: &Builder<'m>, value: Value<'m>, depth: u32) -> Option<Value<'m>> {
        use Opcode::*;
        if !self.holds(value) {
            return Some(value);
        }
        let operands = match value.opcode()? {
            Call if value.callee().is_some_and(|it| !it.may_read() && !it.may_write()) => {
                value.arguments()
            }
            Trunc | ZExt | SExt | ICmp | Select | Freeze | GetElementPtr | AddrSpaceCast => {
                value.operands()
            }
            // Divisions have been made total.
            opcode if opcode.is_integer_arithmetic() => value.operands(),
            _ => return None,
        };
        let depth = depth.checked_sub(1)?;
        let operands: Option<Vec<_>> =
            operands.into_iter().map(|it| self.fixed_within(b, it, depth)).collect();
        Some(b.copy(value, &operands?))
    }

    /// Adds a copy, which runs in its place if `safe`.
    pub fn copy(&self, safe: Value<'m>) -> Twin<'m> {
        let new_block = || self.before.function().add_block();
        let entry = new_block();
        let mut twins: HashMap<_, _> = self.blocks.iter().map(|&it| (it, new_block())).collect();
        twins.insert(self.before, entry);
        let (mut copies, mut exits) = (HashMap::new(), Vec::new());
        let copy_of = |copies: &HashMap<_, _>, value| copies.get(&value).copied().unwrap_or(value);
        for &block in &self.blocks {
            let (b, end) = (Builder::at_end(twins[&block]), block.terminator());
            for instruction in block.instructions().into_iter().filter(|&it| it != end) {
                b.locate(instruction.location());
                let operands = || instruction.operands().into_iter().map(|it| copy_of(&copies, it));
                let copy = match instruction.is(Opcode::Phi) {
                    true => b.phi(instruction.ty(), &[]),
                    false => b.copy(instruction, &Vec::from_iter(operands())),
                };
                copies.insert(instruction, copy);
            }
            let mut way_to = |next: Block<'m>| {
                if self.blocks.contains(&next) {
                    return twins[&next];
                }
                let exit = new_block();
                Builder::at_end(exit).jump(next);
                for phi in next.phis() {
                    let arriving = phi.incoming().into_iter().find(|&(_, from)| from == block);
                    arriving.inspect(|&(value, _)| phi.add_incoming(copy_of(&copies, value), exit));
                }
                exits.push(exit);
                exit
            };
            let ways: Vec<_> = block.successors().into_iter().map(&mut way_to).collect();
            b.locate(end.location());
            match end.condition() {
                Some(condition) => _ = b.branch(copy_of(&copies, condition), ways[0], ways[1]),
                None => b.jump(ways[0]),
            }
            b.block().set_loop_properties(&block.loop_properties());
        }
        for phi in self.blocks.iter().flat_map(|block| block.phis()) {
            for (value, from) in phi.incoming() {
                copies[&phi].add_incoming(copy_of(&copies, value), twins[&from]);
            }
        }
        Builder::at_end(entry).jump(twins[&self.blocks[0]]);
        self.before.terminator().erase();
        Builder::at_end(self.before).branch(safe, entry, self.blocks[0]);
        Twin { copies, entry, exits }
    }
}

/// Whether a 64-bit number is one of so many bits.
fn fits<'m>(b: &Builder<'m>, value: Value<'m>, bits: u32, is_signed: bool) -> Value<'m> {
    let lowest = if is_signed { -1 << (bits - 1) } else { 0 };
    b.compare(Predicate::Ult, b.sub(value, b.module.i64(lowest)), b.module.u64(1 << bits))
}

/// An index as a 64-bit number on the first and the last trip.
#[derive(Clone, Copy)]
struct Ends<'m> {
    values: [Value<'m>; 2],
    is_fixed: bool,
}

/// Computes offsets on the first and the last trip, before the loop.
#[derive(Clone)]
pub struct Sweep<'a, 'm> {
    counted: &'a CountedLoop<'a, 'm>,
    pub b: &'a Builder<'m>,
    /// The counter on those trips.
    trips: [Value<'m>; 2],
    /// What must be true for the results to hold: that nothing wraps.
    pub needs: Vec<Value<'m>>,
}

impl<'a, 'm> Sweep<'a, 'm> {
    /// Starts on a loop, if its limit is the same on all trips.
    pub fn new(counted: &'a CountedLoop<'a, 'm>, b: &'a Builder<'m>) -> Option<Self> {
        let Counter { start, limit, step, reaches_limit, is_signed, .. } = counted.counter;
        let (long, bits) = (b.module.int(64), start.ty().bits());
        let [first, limit] = [start, counted.fixed(b, limit).filter(|_| bits <= 64)?]
            .map(|it| b.resize(it, long, true));
        let bound = b.sub(limit, long.int(if reaches_limit { 0 } else { step.signum() }));
        let steps = b.binary(Opcode::SDiv, b.sub(bound, first), long.int(step));
        let last = b.add(first, b.mul(steps, long.int(step)));
        let holds = |value| fits(b, value, bits.min(48) - u32::from(!is_signed), is_signed);
        let needs = [first, limit, b.add(last, long.int(step))].map(holds).into();
        Some(Self { counted, b, trips: [first, last], needs })
    }

    /// Whether all of its needs are met. One that is poison does not spoil the others.
    pub fn is_safe(&self) -> Value<'m> {
        let met = self.needs.iter().map(|&need| self.b.freeze(need));
        met.reduce(|all, one| self.b.and(all, one)).expect("the counter has needs")
    }

    /// The sum of a number and the offsets of an access, on the first trip and on the last. An access
    /// that comes before the counter's test has none, as it is made once more.
    pub fn ends(
        &mut self,
        access: Value<'m>,
        start: Value<'m>,
        offsets: &Offsets<'m>,
    ) -> Option<[Value<'m>; 2]> {
        let (b, CountedLoop { graph, counter, .. }) = (self.b, self.counted);
        graph.node_of(access).filter(|&node| graph.flow.dominates(counter.body, node))?;
        let mut ends = [b.add(start, b.module.i64(offsets.constant)); 2];
        for &(index, scale) in &offsets.terms {
            let values = self.extended(index, true, DEPTH)?.values;
            ends = [0, 1].map(|end| b.add(ends[end], b.mul(values[end], b.module.i64(scale))));
        }
        Some(ends)
    }

    /// An integer, extended with its sign or with zeros.
    fn extended(&mut self, value: Value<'m>, is_signed: bool, depth: u32) -> Option<Ends<'m>> {
        let (b, bits) =
            (self.b, Some(value.ty().bits()).filter(|&bits| value.ty().is_int() && bits <= 64)?);
        if let Some(fixed) = self.counted.fixed_within(b, value, depth) {
            return Some(Ends {
                values: [b.resize(fixed, b.module.int(64), is_signed); 2],
                is_fixed: true,
            });
        }
        let ends = self.low_bits(value, depth)?;
        self.needs.extend(ends.values.map(|end| fits(b, end, bits.min(48), is_signed)));
        Some(ends)
    }

    /// A number that rises evenly, and whose low bits are those of an integer.
    fn low_bits(&mut self, value: Value<'m>, depth: u32) -> Option<Ends<'m>> {
        use Opcode::*;
        let (b, depth) = (self.b, depth.checked_sub(1)?);
        if let Some(fixed) = self.counted.fixed_within(b, value, depth) {
            return Some(Ends {
                values: [b.resize(fixed, b.module.int(64), true); 2],
                is_fixed: true,
            });
        }
        match value.opcode()? {
            Phi if value == self.counted.counter.phi => {
                Some(Ends { values: self.trips, is_fixed: false })
            }
            opcode @ (SExt | ZExt) => self.extended(value.operand(0), opcode == SExt, depth),
            Trunc => self.low_bits(value.operand(0), depth),
            opcode @ (Add | Sub | Mul | Shl) => {
                let (left, right) = (
                    self.low_bits(value.operand(0), depth)?,
                    self.low_bits(value.operand(1), depth)?,
                );
                let is_even = match opcode {
                    Mul => left.is_fixed || right.is_fixed,
                    Shl => value.operand(1).as_uint().is_some_and(|shift| shift < 32),
                    _ => true,
                };
                // A narrower product has narrow factors, and cannot wrap in 64 bits.
                if matches!(opcode, Mul | Shl) && value.ty().bits() > 32 {
                    let mut factors = [left.values, right.values].concat();
                    factors.dedup();
                    self.needs.extend(factors.into_iter().map(|it| fits(b, it, 32, true)));
                }
                let values =
                    [0, 1].map(|end| b.binary(opcode, left.values[end], right.values[end]));
                is_even.then_some(Ends { values, is_fixed: false })
            }
            _ => None,
        }
    }
}
