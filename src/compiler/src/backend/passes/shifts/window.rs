//! Turns a shift register into a window that slides over a larger array.

use std::ops::Range;

use crate::backend::analysis::pointers::Uses;
use crate::backend::calls::is_lifetime_marker;
use crate::backend::cost::WINDOW_TRAVEL;
use crate::ir::{Builder, Opcode, Value};

/// A `memmove` within one private array, in bytes.
#[derive(Clone, Copy)]
pub struct Shift<'m> {
    pub call: Value<'m>,
    pub to: i64,
    pub from: i64,
    pub len: i64,
}

impl Shift<'_> {
    /// How far a window would slide in its place.
    pub fn step(&self) -> i64 {
        self.from - self.to
    }

    /// The bytes that it reads or writes.
    pub fn reached(&self) -> Range<i64> {
        self.to.min(self.from)..self.to.max(self.from) + self.len
    }
}

/// Rewrites an array of `size` bytes. Each group of shifts becomes a step of the window, and all
/// steps are alike.
pub fn slide<'m>(array: Value<'m>, size: i64, groups: &[Vec<Shift<'m>>], uses: &Uses<'m>) {
    let (module, step) = (array.module(), groups[0][0].step());
    // The window starts at one end of its travel, and both ends are aligned as the array was.
    let travel = size.max(WINDOW_TRAVEL).cast_unsigned().next_multiple_of(array.alignment().into());
    let home = module.u64(if step > 0 { 0 } else { travel });
    let b = Builder::after(array.block().function(), array);
    let track = b.variable(module.int(8).array(size.cast_unsigned() + travel));
    let (track, position) = (track.aligned(array.alignment()), b.variable(module.int(64)));
    b.store(home, position);

    // From there it moves in whole steps.
    let alignment = array.alignment().min(1 << step.trailing_zeros().min(31));
    let is_shift = |user| groups.iter().flatten().any(|shift| shift.call == user);
    for &(user, index) in uses.users.iter().filter(|&&(user, _)| !is_shift(user)) {
        if is_lifetime_marker(user) {
            user.erase();
            continue;
        }
        let b = Builder::before(user);
        user.set_operand(index, rebase(&b, user.operand(index), b.offset(track, b.get(position))));
        if user.address_index().is_some() {
            user.aligned(user.alignment().min(alignment));
        } else {
            user.forget_alignment(index);
        }
    }

    let window = Window { track, position, home, size, travel };
    groups.iter().for_each(|group| advance(&window, group));
}

/// An array of `size` bytes that lies up to `travel` bytes into a larger one.
struct Window<'m> {
    track: Value<'m>,
    /// The variable that says how far, and what it holds at first.
    position: Value<'m>,
    home: Value<'m>,
    size: i64,
    travel: u64,
}

/// Replaces a group of shifts by one step.
fn advance<'m>(&Window { track, position, home, size, travel }: &Window<'m>, group: &[Shift<'m>]) {
    let (b, module, step) = (Builder::splitting(group[0].call), track.module(), group[0].step());
    let window = |at: i64| b.offset(b.offset(track, b.get(position)), module.i64(at));
    let slid = || b.add(b.get(position), module.i64(step));
    let back_home = || {
        b.move_bytes(b.offset(track, home), window(0), size.cast_unsigned());
        b.store(home, position);
        Vec::new()
    };
    b.either(b.below(slid(), module.u64(travel + 1)), Vec::new, back_home);

    // What no shift overwrites keeps its place in the window.
    let mut edges: Vec<_> = group.iter().flat_map(|it| [it.to, it.to + it.len]).collect();
    edges.extend([0, size]);
    edges.sort_unstable();
    let save = |(start, end): (i64, i64)| {
        let len = u64::try_from(end - start).ok().filter(|&len| len > 0)?;
        let copy = b.variable(module.int(8).array(len));
        b.move_bytes(copy, window(start), len);
        Some((copy, start, len))
    };
    let saved: Vec<_> = edges.chunks(2).filter_map(|gap| save((gap[0], gap[1]))).collect();
    b.store(slid(), position);
    saved.into_iter().for_each(|(copy, start, len)| b.move_bytes(window(start), copy, len));
    b.jump(group[0].call.block());
    group.iter().for_each(|shift| shift.call.erase());
}

/// The same steps from another base as a pointer takes from its array.
fn rebase<'m>(builder: &Builder<'m>, pointer: Value<'m>, base: Value<'m>) -> Value<'m> {
    if !pointer.is(Opcode::GetElementPtr) {
        return base;
    }
    let from = rebase(builder, pointer.operand(0), base);
    builder.element(pointer.source_type(), from, &pointer.operands()[1..], false)
}
