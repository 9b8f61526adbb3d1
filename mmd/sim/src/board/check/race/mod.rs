//! Data races: two accesses to one byte, of which one writes, that nothing orders.
//!
//! Each access is stamped with its command's *chain* and the board's time, and is tested against the
//! [`History`] of its bytes. Whether an earlier one comes before it is decided in two ways.
//!
//! - Between commands, by vector clocks. The runtime says what events, queues and waits order
//!   ([`commands`]). [Items in channels](crate::item_clocks), atomics and flags add to that.
//! - Inside a launch, by a few times that its [`Tracker`] keeps: those of the group's start, its
//!   last fences, and the last release that the work-item may have seen.
//!
//! Wherever less is kept than the whole truth, the error is towards *ordered*. So a race may be
//! missed, but none is made up.

mod commands;
mod conflicts;
mod journal;
mod latest;
mod memories;
mod report;
mod sub_groups;
mod tracker;
mod view;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::abi::trace::Mode;
use fabricl_format::finding::Finding;
use fabricl_format::order::Clock;
use fabricl_sim::shared::message::HostAccess;

use self::commands::Commands;
use self::conflicts::Conflicts;
pub use self::journal::Journal;
use self::latest::Latest;
use self::report::{Distance, Party, Race};
pub use self::tracker::{Deferred, Tracker};
use self::view::is_known;
use super::history::{Access, Conflict, History, Maker, Past, Record, Stamp};
use crate::allocations::Allocations;
use crate::lock::{SpinLock, rank};

/// What all launches and the host's commands share.
pub struct Races {
    allocations: &'static Allocations,
    time: AtomicU64,
    global: SpinLock<rank::Leaf, Global>,
    reported: SpinLock<rank::Leaf, HashSet<report::Key>>,
}

#[derive(Default)]
struct Global {
    history: History,
    latest: Latest,
    commands: Commands,
    /// All that has been released by atomics and flags, at whichever address.
    atomics: Clock,
    /// All that kernels have let the world outside the board know: by flags, host pipes and files.
    outside: Clock,
}

impl Global {
    /// All that the world outside the board can know.
    fn everything(&self) -> Clock {
        let mut clock = self.outside.clone();
        clock.join(&self.commands.ended);
        clock
    }
}

impl Races {
    /// One that has seen nothing.
    pub fn new(allocations: &'static Allocations) -> Self {
        let (time, global, reported) = Default::default();
        Self { allocations, time, global, reported }
    }

    /// A time that is later than all before.
    #[inline]
    fn tick(&self) -> u64 {
        self.time.fetch_add(1, Relaxed) + 1
    }

    /// Tests and remembers what a command of the host does. Returns the races that are new.
    pub fn host_access(&self, HostAccess { order, ranges, is_write }: HostAccess) -> Vec<Finding> {
        let (party, mut conflicts) = (Arc::new(Party::host(&order)), Conflicts::default());
        let mut global = self.global.lock();
        let now = self.tick();
        let mut clock = global.commands.begin(&order, &party, now);
        clock.join(&global.outside);
        let (stamp, maker) = (Stamp::new(now, order.chain), Maker::new(0, 0, Mode::Host));
        let settled = global.latest.settled(&clock, now);
        global.latest.raise(order.chain, now);
        for (address, len) in ranges {
            let access = Access { address, len, record: Record { stamp, maker }, is_write };
            let past = Past::new(settled, |earlier: Record| is_known(earlier.stamp, &clock));
            global.history.access(&access, &[], past, |conflict| conflicts.add(conflict));
        }
        global.commands.end(order.chain, clock);
        drop(global);
        let race = |conflict| self.finding(conflict, &party, Distance::Commands);
        conflicts.new.into_iter().filter_map(race).collect()
    }

    /// Forgets the accesses to memory that is given a new use.
    pub fn forget(&self, range: Range<u64>) {
        self.global.lock().history.forget(range);
    }

    /// The finding for a conflict, unless one has been made for the same lines or a comment allows it.
    fn finding(
        &self,
        conflict: Conflict,
        later: &Arc<Party>,
        distance: Distance,
    ) -> Option<Finding> {
        let earlier = match distance {
            Distance::Commands => self.global.lock().commands.party(conflict.earlier.stamp),
            _ => Some(Arc::clone(later)),
        };
        let race = Race { conflict, earlier: earlier.as_deref(), later, distance };
        let key = race.key();
        let is_new = self.reported.lock().insert(key);
        is_new.then(|| race.finding(self.allocations)).flatten()
    }
}
