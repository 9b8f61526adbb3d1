//! One task's part of the checks that follow its accesses: races, asynchronous copies and `ivdep`.

use std::sync::{Arc, Once};

use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::trace::resumed;
use fabricl_format::board::Size;
use fabricl_format::finding::{Checks, Kind};
use fabricl_sim::shared::message::Event;

use super::async_copy::{Copies, Request};
use super::caller::Caller;
use super::history::MAX_BYTES;
use super::ivdep::Promises;
use super::race::{Deferred, Races, Tracker};
use crate::code::Code;

/// The checks that need a [`Trace`].
const TRACED: Checks = Checks::of(&[Kind::Race, Kind::AsyncCopy, Kind::FalseIvdep]);

/// See the module's description.
pub struct Trace {
    pub tracker: Tracker,
    pub copies: Copies<Box<Deferred>>,
    pub promises: Promises,
    /// The work-items of a full group.
    group_items: u64,
    is_autorun: bool,
}

impl Trace {
    /// That of a task which is about to start, if any of those checks is on.
    #[inline]
    pub fn new(
        caller: &Caller<'_>,
        races: &'static Races,
        code: &Arc<Code>,
        kernel: usize,
    ) -> Option<Box<Self>> {
        caller.board.settings.checks.intersection(TRACED).any().then(|| {
            Box::new(Self {
                tracker: Tracker::new(races, caller, code, kernel),
                copies: Copies::default(),
                promises: Promises::default(),
                group_items: caller.run.group_items(),
                is_autorun: caller.run.launched.is_none(),
            })
        })
    }

    /// A work-item starts, pauses or goes on, as the bits of [`resumed`] say.
    #[inline(always)]
    pub fn resume(&mut self, item: u64, local_id: u64, from: u32) {
        match from >> resumed::SUB_GROUP_SHIFT {
            0 => self.resume_in_order(item, local_id, from),
            above => self.resume_in_sub_group(item, local_id, from, above as usize - 1),
        }
    }

    /// The kernel may change work-items without a word, until something needs to hear of each.
    fn follow_each_item(&mut self) {
        self.tracker.journal.insist();
        self.copies.catch_up(self.tracker.journal.item());
    }

    #[inline(never)]
    fn resume_in_sub_group(&mut self, item: u64, local_id: u64, from: u32, number: usize) {
        self.follow_each_item();
        if from & resumed::PAUSE != 0 {
            self.copies.pause();
            return self.tracker.pause();
        }
        let is_turn = from & resumed::TURN != 0;
        if is_turn {
            self.copies.go_on(item);
            self.tracker.switch_to(item);
        } else {
            self.resume_in_order(item, local_id, from);
        }
        self.tracker.enter_sub_group(number, from);
        if is_turn && from & (resumed::LOCAL_FENCE | resumed::GLOBAL_FENCE) != 0 {
            self.tracker.pass_sub_group_barrier(from, self.group_items);
        }
    }

    /// It starts, or goes on after a barrier of its group.
    #[inline(always)]
    fn resume_in_order(&mut self, item: u64, local_id: u64, from: u32) {
        self.copies.switch_to(item);
        if local_id <= self.tracker.journal.replace_local_id(local_id) {
            self.next_stretch(from);
        }
        self.tracker.switch_to(item);
    }

    /// All work-items of a group have reached a barrier, or their end.
    #[inline(never)]
    fn next_stretch(&mut self, from: u32) {
        if from & resumed::START != 0 {
            self.copies.end_group();
            return self.tracker.start_group(self.is_autorun);
        }
        self.copies.pass_barrier().into_iter().for_each(|copy| self.tracker.complete_copy(*copy));
        self.tracker.pass_barrier(from);
    }

    /// It starts an asynchronous copy. Returns the event of that.
    pub fn start_copy(&mut self, request: Request) -> u64 {
        self.follow_each_item();
        if self.copies.is_first() {
            self.tracker.start_copy(self.group_items == 1);
        }
        self.copies.start(request)
    }

    /// It has made the accesses of that copy, if they are its to make.
    pub fn end_copy(&mut self) {
        if let Some(accesses) = self.tracker.end_copy() {
            self.copies.attach(accesses);
        }
    }

    /// It waits for the copies that have these events.
    pub fn wait_for_copies(&mut self, site: SiteId, events: &[u64]) {
        self.follow_each_item();
        self.copies.wait(site, events);
    }

    /// The task ends: after its last work-item if it `is_complete`, and otherwise wherever it is.
    pub fn end(&mut self, caller: &Caller<'_>, is_complete: bool) {
        if is_complete {
            self.resume(0, 0, resumed::START);
        }
        self.tracker.end();
        self.promises.report(caller);
        self.report(caller);
    }

    /// Whether [`report`](Self::report) has anything to do.
    #[inline(always)]
    pub fn has_news(&self) -> bool {
        !self.tracker.findings.is_empty()
            | self.copies.misuse.is_some()
            | self.tracker.has_overflowed
    }

    /// Sends what has been found.
    #[cold]
    pub fn report(&mut self, caller: &Caller<'_>) {
        static OVERFLOW: Once = Once::new();
        for finding in self.tracker.findings.drain(..).filter(|it| !caller.silences(it)) {
            caller.board.host.send(&Event::finding(finding));
        }
        self.copies.misuse.take().inspect(|misuse| misuse.report(caller));
        if std::mem::take(&mut self.tracker.has_overflowed) {
            let size = Size(MAX_BYTES as u64);
            let text = format!(
                "the check for races has used {size}, and forgets the accesses so far; it may miss some"
            );
            OVERFLOW.call_once(|| caller.board.host.send(&Event::Warning(&text)));
        }
    }
}
