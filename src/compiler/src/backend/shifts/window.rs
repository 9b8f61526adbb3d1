//! Turns a shift register into a window that slides over a larger array.

use super::{Shift, move_bytes};
use crate::backend::ir::{Block, Builder, Opcode, Unit, Value};

/// The least room that a window has to slide in before it is copied back to the start.
const MIN_TRAVEL: i64 = 4096;

/// Rewrites an array of `size` bytes that `shift` nearly covers, given all that reaches it.
pub fn slide(unit: Unit, array: Value, size: i64, shift: Shift, accesses: &[(Value, usize)]) {
    let (step, travel) = (shift.from - shift.to, size.max(MIN_TRAVEL));
    let home = unit.i64(if step > 0 { 0 } else { travel });
    let b = Builder::after(unit, array.block().function(), array);
    let track =
        b.variable(unit.int(8).array((size + travel).cast_unsigned())).aligned(array.alignment());
    let position = b.variable(unit.int(64));
    b.store(home, position);

    let alignment = 1 << step.trailing_zeros().min(12);
    for &(user, index) in accesses.iter().filter(|&&(user, _)| user != shift.call) {
        let b = Builder::before(unit, user);
        user.set_operand(index, rebase(&b, user.operand(index), b.offset(track, b.get(position))));
        if user.address_index().is_some() {
            user.aligned(user.alignment().min(alignment));
        } else {
            user.forget_alignment(index);
        }
    }
    for (user, _) in accesses
        .iter()
        .filter(|(user, _)| user.calls("lifetime.start") || user.calls("lifetime.end"))
        .collect::<Vec<_>>()
    {
        user.erase();
    }

    let rest = shift.call.block();
    let b = Builder::at_end(unit, Block::split_before(unit, shift.call));
    b.locate(shift.call.location());
    let window = || b.offset(track, b.get(position));
    let slid = || b.add(b.get(position), unit.i64(step));
    let back_home = || {
        move_bytes(&b, b.offset(track, home), window(), size);
        b.store(home, position);
        Vec::new()
    };
    b.either(b.below(slid(), unit.i64(travel + 1)), Vec::new, back_home);

    // What the shift does not overwrite keeps its place in the window.
    let kept = [(0, shift.to), (shift.to + shift.len, size)]
        .into_iter()
        .filter(|(start, end)| start < end);
    let save = |(start, end): (i64, i64)| {
        let copy = b.variable(unit.int(8).array((end - start).cast_unsigned()));
        move_bytes(&b, copy, b.offset(window(), unit.i64(start)), end - start);
        (copy, start, end - start)
    };
    let saved: Vec<_> = kept.map(save).collect();
    b.store(slid(), position);
    for (copy, start, len) in saved {
        move_bytes(&b, b.offset(window(), unit.i64(start)), copy, len);
    }
    b.jump(rest);
    shift.call.erase();
}

/// The same steps from another base as a pointer takes from its array.
fn rebase(builder: &Builder, pointer: Value, base: Value) -> Value {
    if !pointer.is(Opcode::LLVMGetElementPtr) {
        return base;
    }
    let from = rebase(builder, pointer.operand(0), base);
    builder.element(pointer.source_type(), from, &pointer.operands()[1..], false)
}
