//! Dealing a launch's work-groups out to its tasks.
//!
//! A launch that threads share is cut into a part for each. A task empties its own part before it
//! helps with the others, so a thread mostly meets the same data in launch after launch, and finds it
//! in its own core's cache. The first task goes through the parts in order, so the lowest group that has not
//! ended never waits for a higher one.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use fabricl_sim::shared::CachePadded;

/// A task takes at least this fraction of what is left of a part. So shares shrink towards the end,
/// and threads finish together.
const SHARES: u64 = 4;

/// The groups of one launch, and which have been taken.
pub struct Groups {
    /// The fewest that a task takes at a time.
    least: AtomicU64,
    /// All of them, unless there are `parts`. Each share of these is the least.
    whole: Part,
    parts: OnceLock<Box<[CachePadded<Part>]>>,
    /// How many tasks have been given one of those.
    arrivals: AtomicUsize,
    /// The groups that have not been accounted for.
    unfinished: AtomicU64,
}

struct Part {
    /// The first group that no task has taken.
    next: AtomicU64,
    end: u64,
}

/// One task's place among the parts.
pub struct Cursor(Range<usize>);

impl Part {
    fn new(groups: Range<u64>) -> Self {
        Self { next: AtomicU64::new(groups.start), end: groups.end }
    }

    #[inline]
    fn take(&self, least: u64, shares: u64) -> Option<Range<u64>> {
        let end = |next: u64| {
            let left = self.end - next;
            next + (left / shares).max(least).min(left)
        };
        let advance = |next| (next < self.end).then(|| end(next));
        self.next.fetch_update(Relaxed, Relaxed, advance).ok().map(|first| first..end(first))
    }
}

impl Groups {
    /// So many, which the first task takes all at once.
    #[inline]
    pub fn new(count: u64) -> Self {
        Self {
            least: AtomicU64::new(count),
            whole: Part::new(0..count),
            parts: OnceLock::new(),
            arrivals: AtomicUsize::new(0),
            unfinished: AtomicU64::new(count),
        }
    }

    /// Lets tasks take as few as `least` at a time.
    #[inline]
    pub fn take_at_least(&self, least: u64) {
        self.least.store(least.max(1), Relaxed);
    }

    /// Cuts them into parts for so many tasks. None may have [joined](Self::join) yet.
    pub fn cut(&self, tasks: usize) {
        let (count, tasks) = (self.whole.end, tasks as u64);
        let start = |part: u64| count / tasks * part + part.min(count % tasks);
        let part = |part| CachePadded(Part::new(start(part)..start(part + 1)));
        self.parts.get_or_init(|| (0..tasks).map(part).collect());
    }

    /// Whether they have been [cut](Self::cut).
    #[inline]
    pub fn are_cut(&self) -> bool {
        self.parts.get().is_some()
    }

    /// Gives a new task its place.
    #[inline]
    pub fn join(&self) -> Cursor {
        Cursor(self.parts.get().map_or(0..0, |parts| {
            let own = self.arrivals.fetch_add(1, Relaxed);
            own..own + parts.len()
        }))
    }

    /// Takes some for a task.
    #[inline]
    pub fn take(&self, Cursor(turns): &mut Cursor) -> Option<Range<u64>> {
        let least = self.least.load(Relaxed);
        let Some(parts) = self.parts.get() else { return self.whole.take(least, u64::MAX) };
        let (turn, groups) = turns
            .clone()
            .find_map(|turn| Some((turn, parts[turn % parts.len()].take(least, SHARES)?)))?;
        turns.start = turn;
        Some(groups)
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        let parts = self.parts.get();
        let whole = parts.is_none().then_some(&self.whole);
        parts.into_iter().flatten().map(|part| &part.0).chain(whole)
    }

    /// Whether any is still to be taken.
    pub fn are_left(&self) -> bool {
        self.parts().any(|part| part.next.load(Relaxed) < part.end)
    }

    /// Drops those that no task has taken. The caller must have some of its own still to account for.
    pub fn drop_rest(&self) {
        let dropped = self.parts().map(|part| part.end - part.next.swap(part.end, Relaxed)).sum();
        self.unfinished.fetch_sub(dropped, AcqRel);
    }

    /// Accounts for those that a task has taken, and says whether they were the last.
    pub fn finish(&self, count: u64) -> bool {
        self.unfinished.fetch_sub(count, AcqRel) == count
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    fn cut(count: u64, tasks: usize) -> Groups {
        let groups = Groups::new(count);
        groups.take_at_least(2);
        groups.cut(tasks);
        groups
    }

    #[test]
    fn a_task_that_stays_alone_takes_every_group_in_order() {
        for (count, tasks) in [(2, 2), (7, 3), (1000, 16)] {
            let groups = cut(count, tasks);
            let mut cursor = groups.join();
            assert!(iter::from_fn(|| groups.take(&mut cursor)).flatten().eq(0..count));
            assert!(!groups.are_left() && groups.finish(count));
        }
    }

    #[test]
    fn a_helper_begins_with_its_own_part_and_ends_with_the_others() {
        let groups = cut(100, 3);
        let [mut first, mut second] = [groups.join(), groups.join()];
        assert_eq!(groups.take(&mut first), Some(0..8));
        assert!(iter::from_fn(|| groups.take(&mut second)).flatten().eq((34..100).chain(8..34)));
        assert_eq!(groups.take(&mut first), None);
    }

    #[test]
    fn dropped_groups_are_not_waited_for() {
        let groups = cut(100, 2);
        let taken = [groups.join(), groups.join()].map(|mut it| groups.take(&mut it));
        assert_eq!(taken, [Some(0..12), Some(50..62)]);
        groups.drop_rest();
        assert_eq!([groups.are_left(), groups.finish(12), groups.finish(12)], [false, false, true]);
    }
}
