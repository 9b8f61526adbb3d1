//! Accesses that a buffer's flags forbid, or the host's mappings of it.

use fabricl_format::abi::Service;
use fabricl_format::abi::check::{Alarm, forbidden};

use super::checker::{Checker, each_kernel};
use super::object::Object;
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Builder, space};

/// Puts a guard before each access through an argument that may be a buffer.
pub const CHECK_ACCESS_MODES: Pass = Pass {
    name: "check-access-modes",
    optional: false,
    requires: &[Inlined, AddressSpaces],
    provides: &[],
    destroys: &[],
    run: |program| each_kernel(program, check),
};

fn may_be_buffer(object: &Object) -> bool {
    object.argument.is_some() && matches!(object.space(), space::GLOBAL | space::CONSTANT)
}

fn check(checker: &Checker) {
    let int = checker.module.int(32);
    let modes = checker.objects.carrier(|b, object| match object.argument_index() {
        argument if may_be_buffer(&object) => {
            [argument, checker.ask(b, Service::Forbidden, int, &[argument])]
        }
        argument => [argument, int.zero()],
    });
    for access in checker.accesses() {
        if !checker.objects.of(access.pointer).iter().any(may_be_buffer) {
            continue;
        }
        let needed = forbidden::needed_by(access.role);
        let (b, [argument, forbidden]) =
            (Builder::before(access.instruction), modes.of(access.pointer));
        let is_forbidden = b.non_zero(b.and(forbidden, checker.module.i32(needed)));
        let bad = b.and(is_forbidden, b.non_zero(access.length));
        checker.guard(&b, bad, Alarm::AccessMode, checker.site_of(&access), &[argument]);
    }
}
