//! Cycle counters: endless loops that poll, and meanwhile only count.
//!
//! After a trip in which every poll failed, the next is the same but for its counts. So the board can
//! have such a loop skip all the trips up to the next that may differ, however many cycles that is.

use std::collections::HashSet;

use fabricl_format::abi::Service;

use super::trips;
use crate::backend::Graph;
use crate::ir::{Builder, Opcode, Value};

/// Lets a loop skip trips, if it is such a one.
pub fn let_skip<'m>(graph: &Graph<'m>, header: usize) -> Option<()> {
    let (flow, block) = (&graph.flow, graph.blocks[header]);
    let nodes = || flow.nodes_of(header);
    nodes()
        .all(|node| flow.successors[node].iter().all(|&to| flow.is_in_loop(to, header)))
        .then_some(())?;
    let instructions: Vec<_> = nodes().flat_map(|node| graph.blocks[node].instructions()).collect();
    let step = |phi: Value<'m>| {
        let is_inside =
            |from| graph.index.get(&from).is_some_and(|&it| flow.is_in_loop(it, header));
        let [(next, _)] =
            Vec::from_iter(phi.incoming().into_iter().filter(|it| is_inside(it.1)))[..]
        else {
            return None;
        };
        Some((phi, i64::try_from(trips::step(phi, next)?).ok()?))
    };
    let counts = block.phis().into_iter().map(step).collect::<Option<Vec<_>>>()?;
    let may_skip = !counts.is_empty()
        && instructions.iter().all(|&it| keeps_nothing(it))
        && !decide_anything(block.phis());
    may_skip.then_some(())?;

    let (b, module) = (Builder::before(block.start()), block.function().module());
    let skipped = b.call(
        module.declare(Service::SkipTrips.function_name(), module.int(64).function(&[])),
        &[],
    );
    for (phi, step) in counts {
        let users = phi.users();
        let later = b.add(phi, b.mul(b.resize(skipped, phi.ty(), false), phi.ty().int(step)));
        for user in users {
            user.places_of(phi).into_iter().for_each(|at| user.set_operand(at, later));
        }
    }
    Some(())
}

/// Whether an instruction leaves nothing in memory for a later trip. Items pass through private variables.
fn keeps_nothing(instruction: Value) -> bool {
    let is_item = |pointer: Value, test: fn(Value) -> bool| {
        pointer
            .with_bases()
            .last()
            .is_some_and(|it| it.is(Opcode::Alloca) && it.users().into_iter().any(test))
    };
    match instruction.opcode() {
        Some(Opcode::Store) => {
            let (value, pointer) = (instruction.operand(0), instruction.operand(1));
            is_item(pointer, writes_channel)
                || value.is_constant() && is_item(pointer, reads_channel)
        }
        Some(Opcode::Load) => is_item(instruction.operand(0), reads_channel),
        Some(Opcode::Call) => {
            let is_marker =
                instruction.intrinsic().is_some_and(|name| name.starts_with("lifetime."));
            let is_pure = instruction.callee().is_some_and(|it| !it.may_read() && !it.may_write());
            is_marker || is_pure || reads_channel(instruction) || writes_channel(instruction)
        }
        _ => instruction.address().is_none(),
    }
}

/// Whether these values have a say in a branch, or in which channel is used.
fn decide_anything(mut values: Vec<Value>) -> bool {
    let mut seen = HashSet::new();
    while let Some(value) = values.pop() {
        if value == value.block().terminator() || reads_channel(value) || writes_channel(value) {
            return true;
        }
        values.extend(value.users().into_iter().filter(|&user| seen.insert(user)));
    }
    false
}

fn calls(instruction: Value, services: [Service; 2]) -> bool {
    instruction
        .callee()
        .is_some_and(|callee| services.iter().any(|it| it.function_name() == callee.name()))
}

/// Whether an instruction reads a channel.
pub fn reads_channel(instruction: Value) -> bool {
    calls(instruction, [Service::ChannelRead, Service::ChannelTryRead])
}

/// Whether it writes one.
pub fn writes_channel(instruction: Value) -> bool {
    calls(instruction, [Service::ChannelWrite, Service::ChannelTryWrite])
}
