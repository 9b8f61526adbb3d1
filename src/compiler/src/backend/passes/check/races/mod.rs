//! Data races, and the misuse of asynchronous copies.
//!
//! The board decides both. The kernel tells it which work-item runs and what barrier that has passed,
//! each access to memory that others can reach, and each copy and wait.

mod accesses;
mod copies;
mod journal;
mod quiet;
mod turns;

use fabricl_format::abi::Service;
use fabricl_format::abi::trace::resumed;
use fabricl_format::finding::Kind;

pub use self::accesses::pieces;
pub use self::journal::WRITE_JOURNAL;
use super::checker::{Checker, each_kernel};
use crate::backend::pass::{Pass, Property::*};
use crate::backend::passes::queries::names_barrier;
use crate::ir::{Builder, Function, Value};
use crate::sub_group::gives_way;

/// Marks each copy and wait, and the loads that are used once or only in part.
pub const MARK_RACES: Pass = Pass {
    name: "mark-races",
    optional: false,
    requires: &[Items, AddressSpaces],
    provides: &[],
    destroys: &[],
    run: |program| {
        for instruction in program.module.definitions().into_iter().flat_map(Function::instructions)
        {
            accesses::mark_used_lanes(instruction);
            accesses::mark_used_once(instruction);
            copies::mark(instruction);
        }
        Ok(())
    },
};

/// Adds the calls to the board.
pub const CHECK_RACES: Pass = Pass {
    name: "check-races",
    optional: false,
    requires: &[Inlined, AddressSpaces, LocalVariables, Atomics, Barriers],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        let global = accesses::Synchronisation::global(program.module);
        each_kernel(program, |checker| {
            let is_traced = checker.options.checks(Kind::Race) && accesses::trace(checker, global);
            if copies::lower(checker) || is_traced {
                announce_work_items(checker);
            }
        })
    },
};

/// `CLK_IMAGE_MEM_FENCE`, which is the bit above that for global memory.
const IMAGE_FENCE: u32 = resumed::GLOBAL_FENCE << 1;

/// The fence flags of a barrier, if an instruction is one.
fn fences(instruction: Value) -> Option<Value> {
    instruction.callee().filter(|it| names_barrier(&it.name())).map(|_| instruction.operand(0))
}

/// Calls [`Service::Resume`] at the start, after each barrier, and around whatever gives way to others.
fn announce_work_items<'m>(checker: &Checker<'m>) {
    let (module, function) = (checker.module, checker.item.function);
    let resume = |b: &Builder<'m>, from| {
        let ids = ["_Z20get_global_linear_idv", "_Z19get_local_linear_idv"];
        let [global, local] = ids.map(|name| checker.query(b, name));
        let from = b.or(from, turns::sub_group(checker, b));
        checker.tell(b, Service::Resume, &[global, local, from]);
    };
    // An image is global memory here, so its fence counts for all of that.
    let known = |b: &Builder<'m>, flags| {
        let flags = match checker.state.images.is_empty() {
            true => flags,
            false => b.or(flags, b.lshr(b.and(flags, module.i32(IMAGE_FENCE)), module.i32(1))),
        };
        b.and(flags, module.i32(resumed::LOCAL_FENCE | resumed::GLOBAL_FENCE))
    };
    for call in function.instructions() {
        if let Some(flags) = fences(call) {
            let b = Builder::after(function, call);
            resume(&b, known(&b, flags));
        } else if gives_way(call) {
            resume(&Builder::before(call), module.i32(resumed::PAUSE));
            let b = Builder::after(function, call);
            let flags = known(&b, turns::fences(checker, &b, call));
            resume(&b, b.or(flags, module.i32(resumed::TURN)));
        }
    }
    resume(&Builder::before(function.entry().start()), module.i32(resumed::START));
}
