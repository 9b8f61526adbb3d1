//! Finds the loops that only shift or clear private arrays.

use std::collections::HashSet;

use super::streams::Stream;
use super::trips::{Gate, Loop, Trip};
use super::{borrows, rows};
use crate::backend::analysis::graph::Graph;
use crate::backend::analysis::nest::NestedLoop;
use crate::backend::analysis::pointers::Uses;
use crate::backend::cost::ODD_TRIPS;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Block, Builder, Function, Value};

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

fn find_all(program: &mut Program) -> Result<()> {
    replace_everywhere(program)?;
    if rows::unroll(program)? { replace_everywhere(program) } else { Ok(()) }
}

fn replace_everywhere(program: &mut Program) -> Result<()> {
    let functions = program.module.definitions();
    if functions.into_iter().flat_map(replace_all).sum::<usize>() == 0 {
        return Ok(());
    }
    // An array is split into its rows only if the indices in those trips are constants.
    program.run_llvm("function(instsimplify)")
}

/// Returns, for each loop that it replaces on its own, how many trips it has written out.
fn replace_all(function: Function) -> Vec<usize> {
    let graph = Graph::of(function);
    let mut loops: Vec<_> = NestedLoop::all(&graph).iter().filter_map(Loop::of).collect();
    loops.retain(Loop::is_plain);
    // Lanes come first, since the graph must hold for them.
    let mut rest = &loops[..];
    while !rest.is_empty() {
        rest = &rest[replace_lanes(&graph, rest).unwrap_or(1)..];
    }
    loops.iter().filter_map(replace).collect()
}

/// What a loop does: the same copies in all trips, but for a few at its ends.
struct Plan<'a, 'm> {
    leading: Vec<Trip<'a, 'm>>,
    streams: Vec<Stream<'m>>,
    trailing: Vec<Trip<'a, 'm>>,
}

impl<'a, 'm> Plan<'a, 'm> {
    fn of(found: &'a Loop<'m>, gate: Option<Gate<'m>>) -> Option<Self> {
        let (usual, trip) = (found.usual_trips(), |number| Trip::of(found, number, gate));
        let trips = Some(usual.end - usual.start).filter(|it| found.trips - it <= ODD_TRIPS)?;
        Some(Self {
            leading: (0..usual.start).map(trip).collect::<Option<_>>()?,
            streams: Stream::all(&[trip(usual.start)?, trip(usual.end - 1)?], trips)?,
            trailing: (usual.end..found.trips).map(trip).collect::<Option<_>>()?,
        })
    }

    /// The same, if it can be built.
    fn whole(found: &'a Loop<'m>, gate: Option<Gate<'m>>) -> Option<Self> {
        let plan = Self::of(found, gate)?;
        Some(Self { streams: Stream::whole(plan.streams)?, ..plan })
    }

    fn odd_trips(&self) -> usize {
        self.leading.len() + self.trailing.len()
    }

    fn build(&self, b: &Builder<'m>) {
        self.leading.iter().for_each(|trip| trip.write_out(b));
        self.streams.iter().for_each(|stream| stream.build(b));
        self.trailing.iter().for_each(|trip| trip.write_out(b));
    }
}

/// Replaces a loop by one plan, or by two that a condition from outside it chooses between.
fn replace(found: &Loop) -> Option<usize> {
    let (work, end) = (found.work()?, found.before.terminator());
    let odd_trips = if let Some(plan) = Plan::whole(found, None) {
        plan.build(&Builder::before(end));
        plan.odd_trips()
    } else {
        let plans = |gate| {
            let [open, shut] = [true, false].map(|it| Plan::whole(found, Some((gate, it))));
            Some((gate, open?, shut?))
        };
        let (gate, open, shut) =
            found.conditions().filter(|&it| !found.holds(it)).find_map(plans)?;
        let b = Builder::splitting(end);
        let gate = b.freeze(gate);
        b.when(gate, || open.build(&b));
        b.when(b.not(gate), || shut.build(&b));
        b.jump(end.block());
        open.odd_trips() + shut.odd_trips()
    };
    found.empty(work);
    Some(odd_trips)
}

/// Replaces the first few loops, if they follow each other and shift all the lanes of an array
/// between them. That is done where the first stands. Returns how many they were.
fn replace_lanes<'m>(graph: &Graph<'m>, loops: &[Loop<'m>]) -> Option<usize> {
    let (mut lanes, mut work, mut passed) = (Vec::<Stream>::new(), Vec::new(), HashSet::new());
    for (index, found) in loops.iter().enumerate() {
        let plan = Plan::of(found, None).filter(|it| it.odd_trips() == 0)?;
        plan.streams.first().filter(|_| plan.streams.iter().all(Stream::is_lane))?;
        if let Some(last) = loops[..index].last() {
            passed.extend(between(graph, last.after, found.before)?);
            let trip = Trip::of(found, 0, None)?;
            let may_rise = |lane: &Stream<'m>| {
                lanes.iter().any(|it| it.base == lane.base) && is_left_alone(lane, &passed, &trip)
            };
            plan.streams.iter().all(may_rise).then_some(())?;
        }
        lanes.extend(plan.streams);
        work.push(found.work()?);
        if let Some(streams) = Stream::whole(lanes.clone()) {
            let b = Builder::before(loops[0].before.terminator());
            streams.iter().for_each(|stream| stream.build(&b));
            loops.iter().zip(work).for_each(|(each, work)| each.empty(work));
            return Some(index + 1);
        }
    }
    None
}

/// The instructions from one block to another, if there is no way into or out of that stretch.
fn between<'m>(graph: &Graph<'m>, first: Block<'m>, last: Block<'m>) -> Option<Vec<Value<'m>>> {
    let (mut node, mut instructions) = (graph.index[&first], Vec::new());
    while graph.flow.predecessors[node].len() == 1 {
        instructions.extend(graph.blocks[node].instructions());
        if graph.blocks[node] == last {
            return Some(instructions);
        }
        [node] = *graph.flow.successors[node].as_array()?;
    }
    None
}

/// Whether none of some instructions reaches a lane.
fn is_left_alone<'m>(lane: &Stream<'m>, passed: &HashSet<Value<'m>>, trip: &Trip<'_, 'm>) -> bool {
    let misses = |access: Value<'m>| {
        let (base, start) = trip.address(access.address()?)?;
        let end = start.checked_add_unsigned(access.accessed_type().stored_size())?;
        Some(base == lane.base && lane.skips(&(start..end)))
    };
    let uses = Uses::of(lane.array);
    uses.stay_within(borrows)
        && uses.users.iter().all(|&(it, _)| !passed.contains(&it) || misses(it) == Some(true))
}
