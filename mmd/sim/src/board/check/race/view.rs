//! What comes before a work-item's accesses. Inside a launch, a few times say that.

use std::ops::Range;

use fabricl_format::abi::trace::Mode;
use fabricl_format::order::{Clock, MAX_CHAINS};

use super::sub_groups::SubGroups;
use crate::check::history::{Maker, Record, Stamp};

/// The times up to which a work-item has learnt of others' accesses by acquiring.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Horizon {
    /// Of its own group.
    pub group: u64,
    /// Of any group.
    pub launch: u64,
}

impl Horizon {
    pub fn join(&mut self, other: Self) {
        *self = Self { group: self.group.max(other.group), launch: self.launch.max(other.launch) };
    }
}

/// What the releases to one memory have passed on.
#[derive(Clone, Copy, Default)]
pub struct Released {
    pub by_all: Horizon,
    /// The work-item that made the last ones, and what the others had passed on before.
    last_item: u64,
    by_others: Horizon,
}

impl Released {
    pub fn add(&mut self, item: u64, horizon: Horizon) {
        self.by_others = self.seen_by(item);
        self.last_item = item;
        self.by_all.join(horizon);
    }

    /// A work-item learns nothing from its own, though their times cover others' accesses.
    pub fn seen_by(&self, item: u64) -> Horizon {
        if item == self.last_item { self.by_others } else { self.by_all }
    }
}

/// What of its own chain comes before a work-item's next access. Each time is the last of its kind.
#[derive(Clone, Copy, Default)]
pub struct View {
    pub before_launch: u64,
    pub before_group: u64,
    pub before_global_fence: u64,
    pub before_local_fence: u64,
    pub horizon: Horizon,
}

impl View {
    /// The time up to which it sees every access to global memory.
    #[inline(always)]
    pub fn global(&self) -> u64 {
        self.before_launch.max(self.horizon.launch)
    }

    /// The later times at which it sees those too, since they are its own group's.
    #[inline(always)]
    pub fn global_in_group(&self) -> Range<u64> {
        self.before_group + 1..self.before_global_fence.max(self.horizon.group) + 1
    }

    /// The time up to which it sees every access to local memory.
    #[inline(always)]
    pub fn local(&self) -> u64 {
        self.before_local_fence.max(self.horizon.group).max(self.horizon.launch)
    }
}

/// The memories that work-items share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Global,
    Local,
}

/// Whether an access of another command comes before those of one that knows `clock`. A launch
/// whose place the runtime has not given, such as an autorun kernel's, has a chain beyond the clocks.
#[inline(always)]
pub fn is_known(stamp: Stamp, clock: &Clock) -> bool {
    stamp.time() <= clock.get(stamp.chain()) || stamp.chain() >= MAX_CHAINS
}

/// All that comes before a work-item's accesses.
pub struct Order<'a> {
    pub chain: usize,
    pub clock: &'a Clock,
    pub view: View,
    pub sub_groups: &'a SubGroups<Horizon>,
}

impl Order<'_> {
    /// Whether an earlier access to a memory comes before that of a maker.
    #[inline(always)]
    pub fn precedes(&self, earlier: Record, maker: Maker, memory: Memory) -> bool {
        let time = earlier.stamp.time();
        match memory {
            _ if earlier.stamp.chain() != self.chain => {
                is_known(earlier.stamp, self.clock) || self.chain >= MAX_CHAINS
            }
            _ if maker.has_made(earlier) => true,
            Memory::Global => {
                time <= self.view.global()
                    || self.view.global_in_group().contains(&time)
                    || self.sub_groups.orders(earlier, false)
            }
            // A copy is the whole group's.
            Memory::Local => {
                time <= self.view.local()
                    || self.sub_groups.orders(earlier, true) && maker.mode() != Mode::Copy
            }
        }
    }

    /// Whether no fence of global memory and no sub-group has ordered anything in the running group.
    pub fn is_simple(&self) -> bool {
        self.view.global_in_group().is_empty() && self.sub_groups.is_empty()
    }
}
