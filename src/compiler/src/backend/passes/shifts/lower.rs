//! Chooses the form of each shift register.

use std::collections::HashSet;

use super::window::{self, Shift};
use super::{are_apart, borrows};
use crate::backend::analysis::offsets::Offsets;
use crate::backend::analysis::pointers::Uses;
use crate::backend::cost;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Builder, Function, Opcode, Type, Value};

/// Writes out the moves of a shift register that has many taps, and slides one that has few.
pub const LOWER_SHIFTS: Pass = Pass {
    name: "lower-shifts",
    optional: true,
    requires: &[Scalar, DirectServices],
    provides: &[],
    destroys: &[Canonical],
    run: lower_all,
};

fn lower_all(program: &mut Program) -> Result<()> {
    let arrays = program.module.definitions().into_iter().flat_map(Function::variables);
    if arrays.filter_map(lower).count() == 0 {
        return Ok(());
    }
    program.run_llvm(
        "function(sroa<modify-cfg>,instcombine<no-verify-fixpoint>,gvn,dse,adce,simplifycfg)",
    )
}

/// Rewrites an array, if it is a shift register whose address does not escape.
fn lower(array: Value) -> Option<()> {
    let (uses, size) = (Uses::of(array), i64::try_from(array.allocated_size()?).ok()?);
    let users = || uses.users.iter().copied();
    let destinations = users().filter(|&(_, operand)| operand == 0);
    let shifts: Vec<_> = destinations.filter_map(|(user, _)| shift(user, array, size)).collect();
    shifts.first().filter(|_| uses.stay_within(borrows))?;

    let taps: Vec<_> = users().map(|(user, _)| user).filter(|it| it.is(Opcode::Load)).collect();
    let element = element_of(taps.first().map_or(array.module().int(8), |it| it.ty()), &shifts);
    let is_fixed = users().all(|(user, at)| constant_offset(array, user.operand(at)).is_some());
    let elements = size / element.size().cast_signed();
    if is_fixed && cost::is_worth_writing_out(elements, taps.len() as i64) {
        shifts.iter().for_each(|shift| write_out(array, shift, element));
        return Some(());
    }
    let mut groups = groups(array, &shifts, &uses);
    groups.retain(|group| cost::is_worth_sliding(size, group.iter().map(|it| it.len).sum()));
    let step = groups.first()?[0].step();
    groups.retain(|group| group[0].step() == step);
    window::slide(array, size, &groups, &uses);
    Some(())
}

/// Sorts shifts into groups, such as those of a line buffer's rows, that can be made at once where the first stands.
fn groups<'m>(array: Value<'m>, shifts: &[Shift<'m>], uses: &Uses<'m>) -> Vec<Vec<Shift<'m>>> {
    let users: HashSet<_> = uses.users.iter().map(|&(user, _)| user).collect();
    let bytes_of = |access: Value<'m>| {
        let start = constant_offset(array, access.address()?)?;
        Some(start..start.checked_add_unsigned(access.accessed_type().stored_size())?)
    };
    let mut groups = Vec::<Vec<Shift>>::new();
    for block in array.block().function().blocks() {
        // What has been touched since the last group began, if that is known.
        let mut touched = None::<Vec<_>>;
        for user in block.instructions().into_iter().filter(|it| users.contains(it)) {
            let Some(&shift) = shifts.iter().find(|it| it.call == user) else {
                touched = touched.zip(bytes_of(user)).map(|(all, one)| [all, vec![one]].concat());
                continue;
            };
            let is_clear = touched.iter().flatten().all(|it| are_apart(it, &shift.reached()));
            match groups.last_mut().zip(touched.as_mut()) {
                Some((group, touched)) if is_clear && group[0].step() == shift.step() => {
                    group.push(shift);
                    touched.push(shift.reached());
                }
                _ => {
                    groups.push(vec![shift]);
                    touched = Some(vec![shift.reached()]);
                }
            }
        }
    }
    groups
}

/// The shift that an instruction is, if it moves bytes within an array of `size` bytes.
fn shift<'m>(call: Value<'m>, array: Value<'m>, size: i64) -> Option<Shift<'m>> {
    let len = (call.calls("memmove") && call.operand(3).is_zero())
        .then(|| call.operand(2).as_int())??;
    let offset =
        |at| constant_offset(array, call.operand(at)).filter(|it| (0..=size - len).contains(it));
    Some(Shift { call, to: offset(0)?, from: offset(1)?, len })
        .filter(|it| it.to != it.from && len > 0)
}

/// The type in which to move bytes: that of a tap if it can be, so that they meet in registers.
fn element_of<'m>(tap: Type<'m>, shifts: &[Shift]) -> Type<'m> {
    // A load and a store must carry every byte. Those of a vector of three or an odd integer do not.
    let carries = |ty: &Type| {
        ty.scalar().is_native()
            && ty.size() == ty.scalar().size() * u64::from(ty.len())
            && shifts.iter().all(|shift| shift.len % ty.size().cast_signed() == 0)
    };
    [tap, tap.scalar()].into_iter().find(carries).unwrap_or_else(|| tap.module().int(8))
}

/// Replaces a shift by a load and a store of each element.
fn write_out<'m>(array: Value<'m>, &Shift { call, to, from, len }: &Shift<'m>, element: Type<'m>) {
    let (b, step) = (Builder::before(call), element.size().cast_signed());
    let at = |start: i64, index: i64| b.offset(array, b.module.i64(start + index * step));
    let values: Vec<_> =
        (0..len / step).map(|it| b.load(element, at(from, it)).aligned(1)).collect();
    (0..).zip(values).for_each(|(index, value)| _ = b.store(value, at(to, index)).aligned(1));
    call.erase();
}

/// How far a pointer is into an array, if that is constant.
fn constant_offset(array: Value, pointer: Value) -> Option<i64> {
    if pointer == array {
        return Some(0);
    }
    let offsets = pointer.is(Opcode::GetElementPtr).then(|| Offsets::of(pointer))?;
    let base = constant_offset(array, pointer.operand(0)).filter(|_| offsets.terms.is_empty())?;
    base.checked_add(offsets.constant)
}
