//! The part of a group or of the range that gets past a kernel's early exits.

use std::array::from_fn;

use super::group::{Chunk, Group};
use super::launch::Entry;
use crate::backend::item::END;
use crate::backend::passes::early_exits::Span;
use crate::ir::{Predicate, Value};

/// A box within another. Work-items outside it need not run.
pub struct Window<'m> {
    /// Its corners. No end is before its first.
    first: [Value<'m>; 3],
    end: [Value<'m>; 3],
    /// Whether all inside it pass. If not, it is the whole of the other box.
    is_known: Value<'m>,
}

impl<'m> Entry<'_, 'm> {
    /// The window in a box.
    pub fn window(&self, group: &Group<'m>) -> Window<'m> {
        let (b, zero) = (&self.builder, self.module.i64(0));
        let Some(function) = self.window_function else {
            return Window { first: [zero; 3], end: group.size, is_known: self.module.bool(true) };
        };
        let chunk = Chunk { local_id: [zero; 3], lanes: zero, frame: self.scratch, inside: false };
        let result = self.call(function, group, &chunk, self.module.i32(END), self.kept);
        let spans = [0, 1, 2].map(|dimension| Span::of(b, result, dimension));
        let reaches = |d: usize| b.compare(Predicate::Sge, spans[d].reach, group.size[d]);
        let is_known = b.and(b.and(reaches(0), reaches(1)), reaches(2));
        let first =
            from_fn(|d| b.select(is_known, b.signed_min(spans[d].first, group.size[d]), zero));
        let end = from_fn(|d| {
            let end = b.signed_max(first[d], b.signed_min(spans[d].end, group.size[d]));
            b.select(is_known, end, group.size[d])
        });
        Window { first, end, is_known }
    }

    /// Whether any work-item is in a window.
    pub fn is_open(&self, window: &Window<'m>) -> Value<'m> {
        let b = &self.builder;
        let along = |d: usize| b.below(window.first[d], window.end[d]);
        b.and(b.and(along(0), along(1)), along(2))
    }

    /// Whether all of a box is known to pass.
    pub fn covers(&self, window: &Window<'m>, group: &Group<'m>) -> Value<'m> {
        let b = &self.builder;
        let along = |d: usize| b.equal(b.sub(window.end[d], window.first[d]), group.size[d]);
        (0..3).map(along).fold(window.is_known, |all, along| b.and(all, along))
    }

    /// Cuts the range down to its window, but so that chunks start where they did. Also gives the place in
    /// each row from which all are known to pass.
    pub fn clip(&self, range: &Group<'m>) -> (Group<'m>, Value<'m>) {
        let (b, window) = (&self.builder, self.window(range));
        let (mut first, lanes) = (window.first, i64::from(self.plan.lanes));
        first[0] = b.and(first[0], self.module.i64(-lanes));
        let clipped = Group {
            id: range.id,
            size: from_fn(|d| b.sub(window.end[d], first[d])),
            first_item: from_fn(|d| b.add(range.first_item[d], first[d])),
        };
        let is_aligned = b.equal(first[0], window.first[0]);
        let inside = b.select(is_aligned, self.module.i64(0), self.module.i64(lanes));
        let nowhere = self.module.u64(u64::MAX);
        (clipped, b.select(window.is_known, inside, nowhere))
    }
}
