//! What is the same for a whole work-group, and so need not be kept for each work-item.

use std::collections::HashSet;

use super::divergence::Divergence;
use super::graph::Graph;
use super::pointers::{Memory, root_of};
use super::polling;
use super::shape::{Shape, Shapes, UNIFORM};
use crate::backend::calls::{is_barrier, is_hint, is_probe, once_does_for_all};
use crate::backend::item::{Input, Item};
use crate::ir::{Opcode, Value, space};

/// What all calls of an item function for one work-group have in common. The default is nothing.
#[derive(Default)]
pub struct Uniformity<'m> {
    /// The instructions that have the same result in all.
    pub values: HashSet<Value<'m>>,
    /// Whether all are certain to reach the same barriers, with none returning before.
    pub lockstep: bool,
}

impl<'m> Uniformity<'m> {
    /// Analyses an item function as if its calls were the lanes of one vector. Its atomic operations
    /// must still be such.
    pub fn of(item: Item<'m>) -> Self {
        let own = Input::all().filter(|input| input.differs_in_group());
        let given = own.map(|input| item.input(input)).chain(unstable_reads(item));
        let given = given.map(|value| (value, Shape::Varying)).collect();
        let Some(Divergence { blocks, schedule, shapes, .. }) =
            Divergence::of(item.function, Shapes::new(given, 1))
        else {
            return Self::default();
        };
        let lockstep = blocks.iter().zip(&schedule.waiting).all(|(block, waiting)| {
            waiting.is_empty() || !block.instructions().into_iter().any(is_barrier)
        });
        let instructions = item.function.instructions().into_iter();
        Self { values: instructions.filter(|&it| shapes.of(it) == UNIFORM).collect(), lockstep }
    }
}

/// The reads that may give work-items different values from one address: those of memory that may change
/// between the same two barriers.
///
/// That the source has no data race is no help. A work-item may hold a lock, and the optimiser lets all
/// make a read that the source leaves to one.
fn unstable_reads<'m>(item: Item<'m>) -> Vec<Value<'m>> {
    let mut unstable = Vec::new();
    for interval in intervals(&Graph::of(item.function), is_barrier) {
        let changed: HashSet<_> = interval.iter().flat_map(|&it| changed_by(item, it)).collect();
        let may_change = |pointer| match Class::of(item, pointer) {
            Class::Unknown => !changed.is_empty(),
            Class::Fixed => false,
            class => changed.contains(&class) || changed.contains(&Class::Unknown),
        };
        let is_unstable = |&it: &Value<'m>| match it.callee() {
            Some(callee) => callee.may_read() && !changed.is_empty(),
            None => it.is(Opcode::Load) && may_change(it.operand(0)),
        };
        unstable.extend(interval.iter().copied().filter(is_unstable));
    }
    unstable
}

/// Memories that do not overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    /// What no other work-item can change: private and constant memory.
    Fixed,
    Local,
    Global,
    Unknown,
}

impl Class {
    fn of(item: Item, pointer: Value) -> Self {
        let root = root_of(pointer);
        match (Memory::of(item, pointer), root.ty().space()) {
            (Memory::Private, _) | (_, space::CONSTANT) => Self::Fixed,
            (Memory::Local, _) => Self::Local,
            (_, space::GLOBAL) => Self::Global,
            // A structure that is passed by value.
            _ if item.arguments().contains(&root) && root.ty().space() == space::PRIVATE => {
                Self::Fixed
            }
            _ => Self::Unknown,
        }
    }
}

/// The memories that an instruction may write, or may see others' writes to.
fn changed_by(item: Item, instruction: Value) -> Vec<Class> {
    let mut classes = match instruction.address() {
        // Having read a lock or a flag, it may see what another group or kernel has written.
        Some(pointer) if polling::is_poll(instruction) => match Class::of(item, pointer) {
            Class::Fixed => Vec::new(),
            _ => vec![Class::Unknown],
        },
        Some(pointer) if !instruction.is(Opcode::Load) => vec![Class::of(item, pointer)],
        _ if !instruction.is(Opcode::Call) || is_hint(instruction) || is_probe(instruction) => {
            Vec::new()
        }
        _ if !once_does_for_all(instruction) => vec![Class::Unknown],
        _ if instruction.intrinsic().is_some()
            && instruction.callee().is_some_and(|it| it.may_write()) =>
        {
            let pointers =
                instruction.arguments().into_iter().filter(|it| it.ty().scalar().is_pointer());
            // What is written comes first, also in a copy.
            pointers.take(1).map(|pointer| Class::of(item, pointer)).collect()
        }
        _ => Vec::new(),
    };
    classes.retain(|&class| class != Class::Fixed);
    classes
}

/// A function's instructions, in sets between which control passes only through a barrier.
pub fn intervals<'m>(
    graph: &Graph<'m>,
    is_barrier: impl Fn(Value<'m>) -> bool,
) -> Vec<Vec<Value<'m>>> {
    // Barriers cut each block into stretches, and an edge joins the last of one to the first of another.
    let (mut stretches, mut spans) = (Vec::new(), Vec::new());
    for block in &graph.blocks {
        let first = stretches.len();
        stretches.extend(block.instructions().split(|&it| is_barrier(it)).map(<[_]>::to_vec));
        spans.push((first, stretches.len() - 1));
    }
    let mut neighbours = vec![Vec::new(); stretches.len()];
    for (&(_, last), successors) in spans.iter().zip(&graph.flow.successors) {
        for first in successors.iter().map(|&to| spans[to].0) {
            neighbours[last].push(first);
            neighbours[first].push(last);
        }
    }
    let mut seen = vec![false; stretches.len()];
    let interval = |start| {
        let (mut instructions, mut work) = (Vec::new(), vec![start]);
        while let Some(at) = work.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                instructions.append(&mut stretches[at]);
                work.extend(&neighbours[at]);
            }
        }
        instructions
    };
    (0..neighbours.len()).map(interval).collect()
}
