//! Sub-group functions that only a part of a sub-group reaches, or whose arguments differ where they must not.

use fabricl_format::abi::check::{Alarm, Role};

use super::checker::{Checker, each_kernel};
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Builder, Value};
use crate::sub_group::Operation;

/// Turns each operation that states a rule into one that tests it, and a guard.
pub const CHECK_SUB_GROUPS: Pass = Pass {
    name: "check-sub-groups",
    optional: false,
    requires: &[Items, Canonical],
    provides: &[],
    destroys: &[],
    run: |program| each_kernel(program, check),
};

fn check(checker: &Checker) {
    for call in checker.item.function.instructions() {
        let test = match Operation::of(call) {
            Some(Operation::RollCall) => roll_call,
            Some(Operation::Agreement) => agreement,
            _ => continue,
        };
        let b = Builder::before(call);
        let (bad, details) = test(&b, call);
        checker.guard(&b, bad, Alarm::SubGroup, checker.site(call, Role::Unknown, None), &details);
        call.erase();
    }
}

/// Whether a lane is missing, and the first such.
fn roll_call<'m>(b: &Builder<'m>, call: Value<'m>) -> (Value<'m>, Vec<Value<'m>>) {
    let (module, long) = (b.module, b.module.int(64));
    let present = Operation::Ballot.call(b, [call.operand(0), call.operand(1), module.i32(0)]);
    let missing = b.intrinsic("cttz", &[long], &[b.not(present), module.bool(false)]);
    (b.below(missing, b.resize(call.operand(2), long, false)), vec![missing])
}

/// Whether the argument is not that of the first lane, and the two behind a lane that is not used.
fn agreement<'m>(b: &Builder<'m>, call: Value<'m>) -> (Value<'m>, Vec<Value<'m>>) {
    let (own, zero) = (call.operand(2), b.module.i32(0));
    let first = Operation::First.call(b, [call.operand(0), own, zero]);
    (b.not(b.equal(own, first)), vec![zero, own, first])
}
