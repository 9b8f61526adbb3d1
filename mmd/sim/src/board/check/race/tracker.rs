//! Follows one launch, whose work-items run one at a time.
//!
//! Their accesses gather in its [`Journal`], and are tested in batches: before what precedes them changes,
//! and before anything could tell another kernel that they have happened.

use std::rc::Rc;
use std::sync::Arc;

use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::trace::{Mode, resumed};
use fabricl_format::finding::Finding;
use fabricl_format::order::{Clock, MAX_CHAINS};
use fabricl_sim::shared::to_usize;

use super::journal::Journal;
use super::memories::{Memories, Tester};
use super::report::{Distance, Party};
use super::sub_groups::SubGroups;
use super::view::{Horizon, Memory, Order, Released, View};
use super::{Global, Races};
use crate::check::caller::Caller;
use crate::check::history::{Access, MAX_BYTES, Maker, Record, Stamp};
use crate::code::Code;
use crate::item_clocks::ItemClocks;

/// The accesses of an asynchronous copy. They may happen at any time until it is waited for, so they
/// are tested then, but against what came before its start.
#[derive(Default)]
pub struct Deferred {
    view: View,
    accesses: Vec<Access>,
    /// What the writes have stored, end to end.
    data: Vec<u8>,
}

/// See the module's description.
pub struct Tracker {
    races: &'static Races,
    party: Arc<Party>,
    chain: usize,
    /// What it knows of other chains. Its work-items share that.
    clock: Clock,
    /// The stamp of its accesses, and the time before that.
    now: Stamp,
    closed: u64,
    /// Whether any access that has been tested has that stamp.
    is_dirty: bool,
    /// It also says which work-item runs.
    pub journal: Rc<Journal>,
    view: View,
    /// What all of the group had acquired at its last barrier, and what any has by now.
    shared_horizon: Horizon,
    next_horizon: Horizon,
    /// Each keeps what any of its work-items has acquired, which their functions may pass on.
    sub_groups: SubGroups<Horizon>,
    /// Its releases to each [`Memory`].
    released: [Released; 2],
    /// The last time that it has passed on through a channel.
    sent: u64,
    memories: Memories,
    /// The copy that is being made.
    copy: Option<Box<Deferred>>,
    /// What is to be reported.
    pub findings: Vec<Finding>,
    /// Whether the history of global memory has had to start afresh.
    pub has_overflowed: bool,
}

impl Tracker {
    /// Starts to follow a launch, or a replica of an autorun kernel, of the kernel with this index.
    pub fn new(
        races: &'static Races,
        caller: &Caller<'_>,
        code: &Arc<Code>,
        kernel: usize,
    ) -> Self {
        let &Caller { unit, run, layout, .. } = caller;
        let party = Arc::new(Party::launch(code, kernel, unit, run));
        let mut global = races.global.lock();
        let start = races.tick();
        let (chain, mut clock) = match &run.order {
            Some(order) => (order.chain, global.commands.begin(order, &party, start)),
            None => ((MAX_CHAINS + unit as usize).min(Stamp::CHAINS - 1), global.everything()),
        };
        clock.join(&global.outside);
        drop(global);
        Self {
            races,
            party,
            chain,
            clock,
            now: Stamp::new(races.tick(), chain),
            closed: start,
            is_dirty: false,
            journal: Journal::new(),
            view: View { before_launch: start, ..View::default() },
            shared_horizon: Horizon::default(),
            next_horizon: Horizon::default(),
            sub_groups: SubGroups::default(),
            released: Default::default(),
            sent: 0,
            memories: Memories::new(layout),
            copy: None,
            findings: Vec::new(),
            has_overflowed: false,
        }
    }

    fn has_order(&self) -> bool {
        self.chain < MAX_CHAINS
    }

    /// Whoever waits for the launch's end learns all that it knows.
    pub fn end(&mut self) {
        self.close();
        let mut global = self.races.global.lock();
        match self.has_order() {
            true => global.commands.end(self.chain, self.clock.clone()),
            false => global.outside.join(&self.clock),
        }
    }

    /// A group starts. With `follows`, the one before it has ended by then, as in an autorun kernel.
    pub fn start_group(&mut self, follows: bool) {
        let time = self.close();
        let before_launch = if follows { time } else { self.view.before_launch };
        self.view =
            View { before_launch, before_group: time, before_local_fence: time, ..View::default() };
        (self.shared_horizon, self.next_horizon, self.released[Memory::Local as usize]) =
            Default::default();
        self.sub_groups.clear();
    }

    /// The group has passed a barrier with these bits of [`resumed`].
    pub fn pass_barrier(&mut self, fences: u32) {
        let time = self.close();
        if fences & resumed::LOCAL_FENCE != 0 {
            self.view.before_local_fence = time;
        }
        if fences & resumed::GLOBAL_FENCE != 0 {
            self.view.before_global_fence = time;
        }
        (self.shared_horizon, self.view.horizon) = (self.next_horizon, self.next_horizon);
    }

    /// Another work-item runs.
    pub fn switch_to(&mut self, item: u64) {
        if self.view.horizon != self.shared_horizon {
            self.flush();
            self.view.horizon = self.shared_horizon;
        }
        self.journal.set_item(item);
    }

    /// That work-item is of the sub-group with this number, and comes from where the bits of [`resumed`] say.
    pub fn enter_sub_group(&mut self, number: usize, from: u32) {
        if number != self.sub_groups.number {
            self.flush();
            self.sub_groups.number = number;
        }
        if from & resumed::START != 0 {
            self.sub_groups.add(self.journal.item());
        }
        let kept = *self.sub_groups.kept();
        if from & resumed::TURN != 0 && kept != Horizon::default() {
            self.flush();
            self.view.horizon.join(kept);
        }
    }

    /// It is about to let others run.
    pub fn pause(&mut self) {
        self.sub_groups.kept().join(self.view.horizon);
    }

    /// Its sub-group has passed a barrier, in a group of so many work-items.
    pub fn pass_sub_group_barrier(&mut self, fences: u32, group_items: u64) {
        let time = self.close();
        if self.sub_groups.pass_barrier(fences, time) as u64 == group_items {
            self.pass_barrier(fences);
        }
    }

    /// The running work-item has accessed some bytes. `data` is what a plain write has stored.
    pub fn access(
        &mut self,
        (address, len): (u64, u64),
        (site, mode): (SiteId, Mode),
        is_write: bool,
        data: &[u8],
    ) {
        let mode = if self.copy.is_some() { Mode::Copy } else { mode };
        let record = Record { stamp: self.now, maker: Maker::new(self.journal.item(), site, mode) };
        let access = Access { address, len, record, is_write };
        if let Some(copy) = &mut self.copy {
            copy.accesses.push(access);
            copy.data.extend_from_slice(data);
        } else if self.journal.push(&access, data).is_none() {
            self.flush();
            self.test(self.view, |tester| tester.access(access, data));
        }
    }

    /// Tests what is in the journal.
    #[inline]
    pub fn flush(&mut self) {
        if !self.journal.is_empty() {
            let journal = Rc::clone(&self.journal);
            // SAFETY: the kernel is waiting for this call, and a tester cannot reach the journal.
            self.test(self.view, |tester| tester.entries(unsafe { journal.take() }));
        }
    }

    /// Has some accesses tested, which have the present time and come after what `view` sees.
    #[inline(never)]
    fn test(&mut self, view: View, give: impl FnOnce(&mut Tester<'_>)) {
        let order =
            Order { chain: self.chain, clock: &self.clock, view, sub_groups: &self.sub_groups };
        let mut global = self.races.global.lock();
        let Global { history, latest, .. } = &mut *global;
        latest.raise(self.chain, self.now.time());
        give(&mut self.memories.tester(history, latest, order, self.now));
        self.has_overflowed |= history.limit(MAX_BYTES);
        drop(global);
        self.is_dirty = true;
        if self.memories.conflicts.iter().any(|it| !it.new.is_empty()) {
            self.describe_conflicts();
        }
    }

    #[cold]
    fn describe_conflicts(&mut self) {
        let [global, local] = &mut self.memories.conflicts;
        let local = local.new.drain(..).map(|it| (it, Distance::Local));
        let global = global.new.drain(..).map(|conflict| {
            let earlier = conflict.earlier.stamp;
            let distance = match earlier.time() > self.view.before_group {
                _ if earlier.chain() != self.chain => Distance::Commands,
                true => Distance::Group,
                false => Distance::Groups,
            };
            (conflict, distance)
        });
        let finding = |(conflict, distance)| self.races.finding(conflict, &self.party, distance);
        self.findings.extend(local.chain(global).filter_map(finding));
    }

    /// Ends the present time, if any access has it. Returns the last time that has ended.
    #[inline]
    fn close(&mut self) -> u64 {
        self.flush();
        if std::mem::take(&mut self.is_dirty) {
            (self.closed, self.now) = (self.now.time(), Stamp::new(self.races.tick(), self.chain));
            if self.has_order() {
                self.clock.raise(self.chain, self.closed);
            }
        }
        self.closed
    }

    /// The running work-item comes after all that `horizon` covers.
    fn advance(&mut self, horizon: Horizon) {
        // The next one does not.
        self.journal.insist();
        self.view.horizon.join(horizon);
        self.next_horizon.join(horizon);
    }

    /// An atomic or volatile write is about to pass on what the work-item has done and seen.
    pub fn release(&mut self, address: u64, mode: Mode) {
        let Some(memory) = self.memories.map.memory(address) else { return };
        let (time, item) = (self.close(), self.journal.item());
        let released = &mut self.released[memory as usize];
        if memory == Memory::Local {
            return released.add(item, Horizon { group: time, ..self.view.horizon });
        }
        released.add(item, Horizon { group: 0, launch: time });
        let mut global = self.races.global.lock();
        global.atomics.join(&self.clock);
        if mode != Mode::Atomic {
            global.outside.join(&self.clock);
        }
    }

    /// An atomic or volatile read may have seen any such write.
    pub fn acquire(&mut self, address: u64, mode: Mode) {
        let Some(memory) = self.memories.map.memory(address) else { return };
        self.flush();
        let released = self.released[memory as usize];
        self.advance(released.seen_by(self.journal.item()));
        // Its own atomic operation is over once it has the result, whatever the next barrier fences.
        self.next_horizon.join(released.by_all);
        if memory == Memory::Global {
            self.clock.join(&self.races.global.lock().atomics);
            if mode != Mode::Atomic {
                self.receive_from_outside();
            }
        }
    }

    /// An item is about to be written to a channel.
    #[inline]
    pub fn send(&mut self, channel: &ItemClocks) {
        self.sent = self.close();
        match channel.leads_outside {
            true => self.races.global.lock().outside.join(&self.clock),
            false => channel.prepare(&mut self.clock),
        }
    }

    /// An item has been read from a channel.
    #[inline]
    pub fn receive(&mut self, channel: &ItemClocks) {
        if channel.leads_outside {
            return self.receive_from_outside();
        }
        self.flush();
        let is_due = channel.received(|clock| {
            self.clock.join(clock);
            // It may answer what another work-item of this launch has sent.
            let launch = if self.has_order() { clock.get(self.chain) } else { self.sent };
            self.advance(Horizon { group: 0, launch });
        });
        if is_due {
            self.close();
            channel.note_reader(&self.clock);
        }
    }

    /// Something has been read that the host may have written, having seen whatever it could.
    pub fn receive_from_outside(&mut self) {
        self.flush();
        let flagged = self.released[Memory::Global as usize].seen_by(self.journal.item()).launch;
        self.advance(Horizon { group: 0, launch: self.sent.max(flagged) });
        let global = self.races.global.lock();
        self.clock.join(&global.outside);
        self.clock.join(&global.commands.ended);
    }

    /// The accesses that follow are those of an asynchronous copy. One that a lone work-item starts
    /// needs no barrier before it.
    pub fn start_copy(&mut self, is_alone: bool) {
        if is_alone {
            self.pass_barrier(resumed::LOCAL_FENCE | resumed::GLOBAL_FENCE);
        }
        self.copy = Some(Box::new(Deferred { view: self.view, ..Deferred::default() }));
        self.journal.admit(false);
    }

    /// They have all been made.
    pub fn end_copy(&mut self) -> Option<Box<Deferred>> {
        self.journal.admit(true);
        self.copy.take()
    }

    /// A copy has been waited for. The barrier of that wait comes next.
    pub fn complete_copy(&mut self, Deferred { view, accesses, data }: Deferred) {
        self.flush();
        self.test(view, |tester| {
            let mut rest = &data[..];
            for access in accesses {
                let stored = if access.is_write { to_usize(access.len) } else { 0 };
                tester.access(access, rest.split_off(..stored).unwrap_or_default());
            }
        });
    }
}
