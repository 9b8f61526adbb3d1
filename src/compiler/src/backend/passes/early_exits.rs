//! Turns a kernel's [early exits](crate::backend::analysis::early_exits) into the limits of the entry
//! point's loops.
//!
//! A *window function* takes what the item function takes, for the first work-item of a box. It says which
//! part of the box passes the tests, so that the rest need not run. The tests stay in the kernel, for chunks
//! on an edge and for ids that wrap, and [`Input::Inside`] overrides them.

use crate::backend::analysis::conditions::Fact;
use crate::backend::analysis::early_exits::{Limit, limits};
use crate::backend::item::{Input, Item};
use crate::backend::pass::{Pass, Property::*};
use crate::ir::{Builder, Function, Opcode, Predicate, Value};

/// Gives a window function to each kernel that has lanes and early exits, and whose work-items never meet.
pub const HOIST_EXITS: Pass = Pass {
    name: "hoist-exits",
    optional: true,
    requires: &[Scalar, Answered, Barriers, Canonical],
    provides: &[],
    destroys: &[],
    run: |program| {
        for (item, state) in program.items().filter(|(_, state)| state.plan.lanes > 1) {
            if item.has_barriers() || state.info.sub_group_size.is_some() {
                continue;
            }
            let limits = limits(item);
            if !limits.is_empty() {
                state.window = Some(window_function(item, &limits).name());
                limits.iter().for_each(|limit| override_test(item, limit.fact));
            }
        }
        Ok(())
    },
};

/// What a window function says of one dimension, in signed 64-bit distances from the first work-item.
#[derive(Clone, Copy)]
pub struct Span<'m> {
    /// The first that passes, and the one after the last.
    pub first: Value<'m>,
    pub end: Value<'m>,
    /// How many work-items that holds for: beyond those, something wraps.
    pub reach: Value<'m>,
}

impl<'m> Span<'m> {
    /// Takes one from a window function's result.
    pub fn of(b: &Builder<'m>, result: Value<'m>, dimension: u32) -> Self {
        let [first, end, reach] = [0, 1, 2].map(|at| b.member(result, 3 * dimension + at));
        Self { first, end, reach }
    }

    /// Narrows it to the work-items that pass a limit. Both sides are read as signed.
    fn narrow(&mut self, w: &WindowBuilder<'m>, limit: &Limit<'m>) {
        use Predicate::*;
        let (b, long) = (&w.builder, w.builder.module.int(64));
        let place = self.without_wrap(w, limit.place, matches!(limit.predicate, Ugt | Uge));
        let bound = b.resize(w.copy(limit.bound), long, true);
        self.require(b, is_moderate(b, bound));
        if matches!(limit.predicate, Ult | Ule | Ugt | Uge) {
            self.require(b, b.compare(Sge, bound, long.zero()));
        }
        let at = b.sub(bound, place);
        let (after, zero) = (b.add(at, long.int(1)), b.sub(long.zero(), place));
        let (first, end) = match limit.predicate {
            Slt => (None, Some(at)),
            Sle => (None, Some(after)),
            Ult => (Some(zero), Some(at)),
            Ule => (Some(zero), Some(after)),
            Sge | Uge => (Some(at), None),
            Sgt | Ugt => (Some(after), None),
            Eq => (Some(at), Some(after)),
            Ne => unreachable!("no limit is one"),
        };
        self.first = first.map_or(self.first, |first| b.signed_max(self.first, first));
        self.end = end.map_or(self.end, |end| b.signed_min(self.end, end));
    }

    /// A rising value for the first work-item, in 64 bits. The reach ends where it would wrap, or anything
    /// that it is extended from.
    fn without_wrap(
        &mut self,
        w: &WindowBuilder<'m>,
        value: Value<'m>,
        is_unsigned: bool,
    ) -> Value<'m> {
        let (b, long) = (&w.builder, w.builder.module.int(64));
        self.extend_without_wrap(w, value);
        let start = b.resize(w.copy(value), long, true);
        let highest = MODERATE.min(1 << (value.ty().bits().min(63) - 1));
        self.reach = b.signed_min(self.reach, b.sub(long.int(highest), start));
        self.require(b, is_moderate(b, start));
        if is_unsigned {
            self.require(b, b.compare(Predicate::Sge, start, long.zero()));
        }
        start
    }

    fn extend_without_wrap(&mut self, w: &WindowBuilder<'m>, value: Value<'m>) {
        match value.opcode() {
            _ if !w.rises(value) => {}
            Some(Opcode::SExt) => _ = self.without_wrap(w, value.operand(0), false),
            Some(Opcode::ZExt) => _ = self.without_wrap(w, value.operand(0), true),
            Some(_) => value.operands().into_iter().for_each(|it| self.extend_without_wrap(w, it)),
            None => {}
        }
    }

    fn require(&mut self, b: &Builder<'m>, condition: Value<'m>) {
        self.reach = b.select(condition, self.reach, self.reach.ty().zero());
    }
}

/// Sums and differences of a few numbers below this do not overflow.
const MODERATE: i64 = 1 << 60;

fn is_moderate<'m>(b: &Builder<'m>, value: Value<'m>) -> Value<'m> {
    b.below(b.add(value, value.ty().int(MODERATE)), value.ty().int(2 * MODERATE))
}

/// Builds the window function of an item function.
struct WindowBuilder<'m> {
    item: Item<'m>,
    builder: Builder<'m>,
}

impl<'m> WindowBuilder<'m> {
    /// Whether a part of a limit depends on an id.
    fn rises(&self, value: Value<'m>) -> bool {
        match value.is_instruction() {
            true => value.operands().into_iter().any(|operand| self.rises(operand)),
            false => Input::all().any(|it| it.differs_in_group() && self.item.input(it) == value),
        }
    }

    /// Computes a part of a limit here. The copy wraps where the original might be poison.
    fn copy(&self, value: Value<'m>) -> Value<'m> {
        let b = &self.builder;
        let Some(opcode) = value.opcode() else {
            let position = self.item.function.parameters().iter().position(|&it| it == value);
            return position.map_or(value, |it| b.block().function().parameter(it));
        };
        match value.operands()[..] {
            [only] => b.cast(opcode, self.copy(only), value.ty()),
            _ => b.binary(opcode, self.copy(value.operand(0)), self.copy(value.operand(1))),
        }
    }
}

fn window_function<'m>(item: Item<'m>, limits: &[Limit<'m>]) -> Function<'m> {
    let module = item.function.module();
    let (long, parameters) = (module.int(64), item.function.value_type().parameters());
    let function = module.add_function("fabricl.window", long.array(9).function(&parameters));
    let window = WindowBuilder { item, builder: Builder::at_end(function.add_block()) };
    let all = long.int(MODERATE);
    let mut spans = [Span { first: long.zero(), end: all, reach: all }; 3];
    limits.iter().for_each(|limit| spans[limit.dimension].narrow(&window, limit));
    let fields = (0..).zip(spans.into_iter().flat_map(|it| [it.first, it.end, it.reach]));
    let b = &window.builder;
    b.ret(Some(fields.fold(long.array(9).poison(), |all, (at, it)| b.with_member(all, at, it))));
    function
}

fn override_test<'m>(item: Item<'m>, Fact { test, result }: Fact<'m>) {
    let (b, users) = (Builder::after(item.function, test), test.users());
    let inside = b.non_zero(item.input(Input::Inside));
    let overridden = b.select(inside, b.module.bool(result), test);
    for user in users {
        user.places_of(test).into_iter().for_each(|at| user.set_operand(at, overridden));
    }
}
