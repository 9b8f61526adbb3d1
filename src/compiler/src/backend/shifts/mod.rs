//! Long shift registers.
//!
//! An FPGA kernel moves every element of a private array along by one in each cycle, which costs
//! the hardware nothing. Unrolled, a short one lives in registers. A long one, such as a line buffer
//! with a few taps, would be thousands of moves. So a long shifting loop first becomes a `memmove`
//! ([`find`]). Once the rest is unrolled, the taps can be counted ([`settle`]): if most elements
//! are taps the moves are written out after all, and otherwise the array becomes a window that
//! slides over a larger one, and nothing moves.

mod loops;
mod window;

pub use loops::find;

use super::ir::{Builder, Opcode, Unit, Value};
use super::offsets::Offsets;
use super::services;

/// The most elements that are worth writing moves out for.
const MAX_WRITTEN_OUT: i64 = 1024;

/// A `memmove` within one private array, in bytes.
#[derive(Clone, Copy)]
struct Shift {
    call: Value,
    to: i64,
    from: i64,
    len: i64,
}

/// Chooses the form of each shift register in a function. Returns whether there were any.
pub fn settle(unit: Unit, function: Value) -> bool {
    function.variables().into_iter().filter_map(|array| settle_array(unit, array)).count() > 0
}

fn settle_array(unit: Unit, array: Value) -> Option<()> {
    let accesses = accesses(array)?;
    let offset = |pointer| constant_offset(unit, array, pointer);
    let shift = |call: Value| {
        let len = call.calls("memmove").then(|| call.operand(2).as_int())??;
        Some(Shift { call, to: offset(call.operand(0))?, from: offset(call.operand(1))?, len })
    };
    let shifts: Vec<_> = accesses
        .iter()
        .filter(|&&(_, index)| index == 0)
        .filter_map(|&(user, _)| shift(user))
        .collect();
    let first = *shifts.first()?;

    let taps: Vec<_> = accesses
        .iter()
        .filter(|(user, _)| user.is(Opcode::LLVMLoad))
        .map(|&(load, _)| load)
        .collect();
    let element = taps.first()?.ty();
    let element_size = unit.size_of(element).cast_signed();
    let size = unit.allocated_size(array)?.cast_signed();
    let fits_registers = size / element_size <= MAX_WRITTEN_OUT
        && accesses.iter().all(|&(user, index)| offset(user.operand(index)).is_some())
        && shifts.iter().all(|shift| shift.len % element_size == 0);
    if fits_registers && taps.len() as i64 * 4 >= size / element_size {
        for Shift { call, to, from, len } in shifts {
            let b = Builder::before(unit, call);
            let places = |start: i64| {
                (0..len / element_size).map(move |i| unit.i64(start + i * element_size))
            };
            let values: Vec<_> =
                places(from).map(|at| b.load(element, b.offset(array, at)).aligned(1)).collect();
            places(to)
                .zip(values)
                .for_each(|(at, value)| _ = b.store(value, b.offset(array, at)).aligned(1));
            call.erase();
        }
        return Some(());
    }
    (shifts.len() == 1 && first.len * 8 >= size * 7)
        .then(|| window::slide(unit, array, size, first, &accesses))
}

/// Each instruction that reaches an array, with the operand that it does so through, unless the
/// array's address escapes.
fn accesses(array: Value) -> Option<Vec<(Value, usize)>> {
    let (mut accesses, mut pointers) = (Vec::new(), vec![array]);
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users() {
            if user.is(Opcode::LLVMGetElementPtr) {
                pointers.push(user);
                continue;
            }
            let borrows = user.intrinsic().is_some() && user.ty().is_void()
                || user.callee().and_then(services::named).is_some();
            for index in user.places_of(pointer) {
                (borrows || user.address_index() == Some(index)).then_some(())?;
                accesses.push((user, index));
            }
        }
    }
    Some(accesses)
}

/// How far a pointer is into an array, if that is constant.
fn constant_offset(unit: Unit, array: Value, pointer: Value) -> Option<i64> {
    if pointer == array {
        return Some(0);
    }
    let offsets = pointer
        .is(Opcode::LLVMGetElementPtr)
        .then(|| Offsets::of(unit, pointer))
        .filter(|o| o.terms.is_empty())?;
    constant_offset(unit, array, pointer.operand(0))?.checked_add(offsets.constant)
}

/// Builds a `memmove`.
fn move_bytes(builder: &Builder, to: Value, from: Value, len: i64) {
    let unit = builder.unit;
    builder.intrinsic(
        "memmove",
        &[to.ty(), from.ty(), unit.int(64)],
        &[to, from, unit.i64(len), unit.int(1).zero()],
    );
}
