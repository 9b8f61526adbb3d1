//! Finds the loops that only shift or clear private arrays.

use std::ops::Range;

use super::trips::Loop;
use crate::backend::analysis::graph::Graph;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Block, Builder, Function, NO_UNROLLING, Opcode, Value};

/// Replaces the work of each long shifting loop by a `memmove` for each array or row, and that of a
/// clearing one by a `memset`.
pub const FIND_SHIFTS: Pass = Pass {
    name: "find-shifts",
    optional: true,
    requires: &[Scalar],
    provides: &[],
    destroys: &[Canonical],
    run: find_all,
};

/// Marks a loop that is kept from being unrolled only for now.
const HELD: &str = "fabricl.loop.held";

fn find_all(program: &mut Program) -> Result<()> {
    let functions = program.module.definitions();
    functions.iter().copied().for_each(replace_all);
    // The loop over the rows of a line buffer may be inside the long one, or around it. Once it is
    // unrolled, both come to the same.
    let held: Vec<_> = functions.into_iter().flat_map(nested_in_rows).collect();
    if held.is_empty() {
        return Ok(());
    }
    for latch in held.into_iter().filter(|&latch| !latch.has_loop_property(NO_UNROLLING)) {
        [HELD, NO_UNROLLING].into_iter().for_each(|name| latch.add_loop_property(name, None));
    }
    program.run_llvm(
        "function(loop(loop-deletion,loop-unroll-full),instcombine<no-verify-fixpoint>,\
        simplifycfg,loop-simplify)",
    )?;
    for function in program.module.definitions() {
        replace_all(function);
        for latch in function.blocks().into_iter().filter(|&it| it.has_loop_property(HELD)) {
            latch.remove_loop_properties(&[HELD, NO_UNROLLING]);
        }
    }
    Ok(())
}

fn replace_all(function: Function) {
    for block in function.blocks().into_iter().filter(|block| block.successors().contains(block)) {
        Loop::of(block, block).and_then(|found| replace(&found));
    }
}

/// The latches of the long loops that still only copy to private arrays, and hold a loop or lie in one.
fn nested_in_rows(function: Function<'_>) -> Vec<Block<'_>> {
    let Graph { blocks, flow, .. } = Graph::of(function);
    let latch_of = |header: usize| {
        let latch = flow.predecessors[header].iter().copied().find(|&from| from >= header)?;
        Loop::of(blocks[header], blocks[latch])?.trips()?;
        let nodes = (header..blocks.len()).filter(|&node| flow.is_in_loop(node, header));
        let copies: Option<Vec<_>> = nodes.map(|node| copies(blocks[node])).collect();
        let copies = copies?.concat();
        let is_nested = flow.outer[header].is_some() || flow.outer.contains(&Some(header));
        (is_nested && !copies.is_empty() && copies.iter().all(|it| array_of(it.to).is_some()))
            .then_some(blocks[latch])
    };
    (0..blocks.len()).filter_map(latch_of).collect()
}

fn array_of(pointer: Value) -> Option<Value> {
    pointer.with_bases().last().filter(|array| array.is(Opcode::Alloca))
}

/// One copy in each trip: `size` bytes to a pointer, from another or else zeros.
#[derive(Clone, Copy)]
struct Transfer<'m> {
    instruction: Value<'m>,
    to: Value<'m>,
    from: Option<Value<'m>>,
    size: i64,
}

/// A block's copies, unless it does anything else to memory.
fn copies(block: Block<'_>) -> Option<Vec<Transfer<'_>>> {
    let is_only_stored = |load: Value| {
        let [user] = load.users()[..] else { return false };
        user.is(Opcode::Store) && user.block() == block
    };
    let mut copies = Vec::new();
    for instruction in block.instructions() {
        let operand = |index| instruction.operand(index);
        if instruction.is_atomic() || instruction.is_volatile() {
            return None;
        }
        let stored = || operand(0).ty().stored_size().cast_signed();
        let (to, from, size) = match instruction.opcode()? {
            Opcode::Store if operand(0).is(Opcode::Load) && operand(0).block() == block => {
                (operand(1), Some(operand(0).operand(0)), stored())
            }
            Opcode::Store if operand(0).is_zero() => (operand(1), None, stored()),
            Opcode::Call if instruction.calls("memcpy") && operand(3).is_zero() => {
                (operand(0), Some(operand(1)), operand(2).as_int()?)
            }
            Opcode::Load if is_only_stored(instruction) => continue,
            Opcode::Load | Opcode::Store | Opcode::Call | Opcode::Fence => return None,
            _ => continue,
        };
        copies.push(Transfer { instruction, to, from, size });
    }
    Some(copies)
}

/// Bytes that each trip writes, further on in one array.
#[derive(Clone, Copy)]
struct Stream<'m> {
    array: Value<'m>,
    base: Value<'m>,
    /// Where the first trip writes, how much, and how far each goes on.
    to: i64,
    size: i64,
    stride: i64,
    /// How far from there it reads, unless it writes zeros.
    distance: Option<i64>,
}

impl<'m> Stream<'m> {
    fn of(found: &Loop<'m>, trips: i64, copy: &Transfer<'m>) -> Option<Self> {
        let course = |pointer| {
            let [(base, first), (_, last)] =
                [found.address(pointer, 0)?, found.address(pointer, trips - 1)?];
            Some((base, first, last.checked_sub(first)? / (trips - 1)))
        };
        let (base, to, stride) = course(copy.to)?;
        let distance = match copy.from {
            None => None,
            Some(from) => {
                let (_, from, _) = course(from).filter(|it| (it.0, it.2) == (base, stride))?;
                // Each element must be read before it is overwritten.
                Some(from.checked_sub(to).filter(|it| it.signum() == stride.signum())?)
            }
        };
        Some(Self { array: array_of(base)?, base, to, size: copy.size, stride, distance })
    }

    /// Takes in one that writes the next bytes of the same trip, if neither reads what that trip writes.
    fn join(&mut self, next: &Self) -> bool {
        let size = self.size + next.size;
        let follows = (self.base, self.stride, self.distance)
            == (next.base, next.stride, next.distance)
            && self.to + self.size == next.to
            && size <= self.stride.abs()
            && self.distance.is_none_or(|it| it.abs() >= self.stride.abs());
        self.size = if follows { size } else { self.size };
        follows
    }

    fn written(&self, trips: i64) -> Range<i64> {
        let start = self.to + (self.stride * (trips - 1)).min(0);
        start..start + self.size * trips
    }

    fn reached(&self, trips: i64) -> Range<i64> {
        let (written, distance) = (self.written(trips), self.distance.unwrap_or(0));
        written.start + distance.min(0)..written.end + distance.max(0)
    }
}

fn replace(found: &Loop) -> Option<()> {
    let (copies, trips) = (copies(found.header)?, found.trips()?);
    let mut parts =
        copies.iter().map(|it| Stream::of(found, trips, it)).collect::<Option<Vec<_>>>()?;
    parts.sort_by_key(|it| it.to);
    let mut streams = Vec::<Stream>::new();
    for part in parts {
        if !streams.iter_mut().any(|stream| stream.join(&part)) {
            streams.push(part);
        }
    }
    let are_apart = |a: &Stream, b: &Stream| {
        let [one, other] = [a.reached(trips), b.reached(trips)];
        a.array != b.array || a.base == b.base && (one.end <= other.start || other.end <= one.start)
    };
    let is_whole = |(index, it): (usize, &Stream)| {
        it.size == it.stride.abs() && streams[..index].iter().all(|earlier| are_apart(earlier, it))
    };
    streams.iter().enumerate().all(is_whole).then_some(())?;

    let b = Builder::before(found.before.terminator());
    for stream in streams {
        let Range { start, end } = stream.written(trips);
        let (at, len) = (|offset| b.offset(stream.base, b.module.i64(offset)), end.abs_diff(start));
        match stream.distance {
            Some(distance) => b.move_bytes(at(start), at(start + distance), len),
            None => b.clear_bytes(at(start), len),
        }
    }
    copies.into_iter().for_each(|copy| copy.instruction.erase());
    Some(())
}
