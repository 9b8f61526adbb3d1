//! How many threads share a launch.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::finding::Kind;
use rustix::thread::sched_getcpu;

use super::Dispatch;
use crate::pool::{Runnable, Thread};

/// A launch expected to take this long repays waking more threads.
const SHARE_FROM_NS: u64 = 12_000;
/// A task takes groups for at least about this long at a time.
const LEAST_SHARE_NS: u64 = 2_000;
/// Before a launch expected to take this long, its thread leaves its other duties to others.
const LONG_FROM_NS: u64 = 100_000;

impl Dispatch {
    /// Decides how many threads to ask for, from what the kernel cost last time.
    pub(super) fn ask_for_helpers(self: &Arc<Self>, thread: &'static Thread) {
        let (run, kernel) = (&self.run, self.kernel());
        let expected_ns = match kernel.item_cost_ps.load(Relaxed) {
            0 => u64::MAX,
            cost => cost.saturating_mul(run.items()) / 1000,
        };
        let is_traced = self.dispatcher.board.settings.checks.contains(Kind::Race);
        let alone = kernel.compiled.uses_channels
            || kernel.compiled.calls_rtl
            || run.shuffle.is_some()
            || is_traced;
        let most = if alone { 1 } else { thread.pool.cores() };
        let threads = usize::try_from(run.groups).map_or(most, |groups| groups.min(most));
        let helpers = (1..threads).map(|_| Arc::clone(self) as Arc<dyn Runnable>);
        if threads > 1 && expected_ns >= SHARE_FROM_NS {
            run.shares.take_at_least(run.groups / (expected_ns / LEAST_SHARE_NS));
            run.shares.cut(threads);
            self.first_core.store(sched_getcpu(), Relaxed);
            thread.pool.share(helpers);
        } else if threads > 1 {
            // Should the guess be wrong, the monitor finds these and hands them out.
            run.shares.take_at_least(run.groups.div_ceil(2 * threads as u64));
            helpers.for_each(|helper| thread.push(helper));
        }
        if expected_ns >= LONG_FROM_NS && !kernel.compiled.uses_channels {
            thread.hand_over();
        }
    }

    /// Keeps what it has cost, for the next launch of its kernel.
    #[inline]
    pub(super) fn note_cost(&self, spent_ns: u64) {
        let cost = spent_ns.saturating_mul(1000) / self.run.items().max(1);
        self.kernel().item_cost_ps.store(cost.max(1), Relaxed);
    }
}
