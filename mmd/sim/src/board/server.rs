//! The card's commands, and the designs that they act on.

use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Once};

use fabricl_format::abi::{MAX_STATICS_BYTES, STATICS_BASE};
use fabricl_format::finding::{Finding, Kind};
use fabricl_format::profile::Probes;
use fabricl_os::clock::now_ns;
use fabricl_sim::Result;
use fabricl_sim::shared::Stream;
use fabricl_sim::shared::message::{self, Command, HostAccess};

use crate::board::Board;
use crate::check::race::Races;
use crate::code::Code;
use crate::dispatch::{Dispatcher, Lead, Notes};
use crate::host_polls::HostPolls;
use crate::instance::Instance;
use crate::lock::{SpinLock, rank};
use crate::pool::Thread;
use crate::wait::Reason;
use crate::{debugger, profile_part, services};

/// For so long after it has polled, the host counts as watching.
const WATCHED_NS: u64 = 200_000_000;

/// The whole process.
pub struct Server {
    /// What does not depend on the design.
    pub board: &'static Board,
    /// What the check for races knows, which outlasts a design.
    pub races: &'static Races,
    /// What the host has lately looked for in the current design.
    pub host_polls: HostPolls,
    /// The futex of the monitor: 1 while it sleeps for longer than a tick.
    pub monitor_sleeps: AtomicU32,
    loaded: SpinLock<rank::Leaf, HashMap<u32, Arc<Code>>>,
    /// Held by the thread that reads commands.
    reader: SpinLock<rank::Commands, Reader>,
    /// The same as the reader's, for those who must not keep it from reading.
    current: SpinLock<rank::Leaf, Option<Arc<Dispatcher>>>,
    debugger: Once,
}

#[derive(Default)]
struct Reader {
    record: Vec<u8>,
    /// Those of the next launch.
    notes: Notes,
    current: Option<Arc<Dispatcher>>,
}

impl Server {
    /// One with no design.
    pub fn new(board: &'static Board) -> Self {
        let (host_polls, monitor_sleeps, loaded, reader, current) = Default::default();
        let races = Box::leak(Box::new(Races::new(&board.allocations)));
        Self {
            board,
            races,
            host_polls,
            monitor_sleeps,
            loaded,
            reader,
            current,
            debugger: Once::new(),
        }
    }

    /// Loads a design's code into a slot.
    pub fn load(&self, slot: u32, bitstream: &[u8], probes: Option<Probes>) -> Result<()> {
        let address =
            if probes.is_some() { services::address_in_profile } else { services::address };
        let code = Arc::new(Code::load(self.board, bitstream, probes, address)?);
        let replaced = self.loaded.lock().insert(slot, code);
        drop(replaced);
        if self.board.settings.debug {
            self.debugger.call_once(debugger::wait);
        }
        Ok(())
    }

    /// Tests what a command of the host does for races, and returns the first few that the user is to hear of.
    pub fn host_access(&self, access: HostAccess) -> Vec<Finding> {
        let mut findings = self.races.host_access(access);
        findings.retain(|finding| !self.board.settings.suppressions.silence(finding));
        findings.truncate(message::MAX_RACES);
        findings
    }

    /// The current design.
    pub fn current(&self) -> Option<Arc<Dispatcher>> {
        self.current.lock().clone()
    }

    /// Whether a command that the host has sent is still waiting, or is being carried out.
    pub fn is_behind(&self) -> bool {
        // In this order, since a command leaves the ring under the lock.
        self.board.control.commands.has_record() || self.reader.is_locked()
    }

    /// Carries out the waiting commands, unless another thread is at it.
    #[inline]
    pub fn serve_commands(&self, thread: &Thread) {
        let commands = &self.board.control.commands;
        if commands.has_record()
            && let Some(mut reader) = self.reader.try_lock()
        {
            let Reader { record, notes, current } = &mut *reader;
            loop {
                match commands.pop(record) {
                    Ok(false) => return,
                    Ok(true) if self.serve(record, notes, current, thread).is_some() => {}
                    _ => self.board.exit.with(
                        Kind::Crash,
                        format_args!("a kernel overwrote the board's control block"),
                    ),
                }
            }
        }
    }

    /// Carries out a command, unless it makes no sense.
    fn serve(
        &self,
        record: &[u8],
        notes: &mut Notes,
        current: &mut Option<Arc<Dispatcher>>,
        thread: &Thread,
    ) -> Option<()> {
        let board = self.board;
        let channel = |index: u32| current.as_ref()?.instance.channels.get(index as usize);
        match message::decode(record)? {
            Command::Launch { kernel, after, prologue, invocation, args } => {
                let (design, notes) = (current.as_ref()?, std::mem::take(notes));
                design.launch(
                    kernel,
                    Lead { after, prologue },
                    &invocation,
                    args,
                    notes,
                    thread,
                )?;
            }
            Command::Select { slot } => {
                let code = Arc::clone(self.loaded.lock().get(&slot)?);
                let instance = Instance::new(code, &board.settings);
                if board.settings.debug {
                    instance.show_channels();
                }
                if let Some(timing) = instance.timing.clone() {
                    profile_part::turn_to(Box::new(move || timing.profile(&board.name)));
                }
                let new = Dispatcher::new(board, self.races, instance);
                self.races.forget(STATICS_BASE..STATICS_BASE + MAX_STATICS_BYTES);
                let old = current.replace(Arc::new(new));
                self.current.lock().clone_from(current);
                self.host_polls.clear();
                if let Some(old) = old {
                    old.instance.retire(thread);
                }
            }
            Command::StartAutorun => current.as_ref()?.start_autorun(thread),
            Command::ResumePrintf { kernel } => current.as_ref()?.resume_printf(kernel, thread)?,
            Command::Attach { channel: index, address, capacity } => {
                // SAFETY: the card keeps the stream, which is in the arena, until we have ended.
                channel(index)?.attach(unsafe { Stream::at(address, capacity) }, thread);
            }
            Command::WakeChannel { channel: index } => channel(index)?.wake(thread),
            Command::Allocation(allocation) => board.allocations.note(allocation),
            Command::Argument(argument) => notes.arguments.push(argument),
            Command::Order(order) => notes.order = Some(order),
            Command::HostPolled(polled) => {
                let now = now_ns();
                self.host_polls.note(polled, &current.as_ref()?.instance, now)?;
                board.watched_until_ns.store(now + WATCHED_NS, Relaxed);
            }
        }
        Some(())
    }

    /// Does what can wait until a thread is idle, or the monitor ticks. Says whether that made work.
    #[inline]
    pub fn do_chores(&self, thread: &Thread) -> bool {
        let board = self.board;
        if board.any_unwritten.load(Relaxed)
            && board.any_unwritten.swap(false, SeqCst)
            && self.current().is_some_and(|current| !current.instance.flush_files())
        {
            board.any_unwritten.store(true, Relaxed);
        }
        let resumes = board.any_suspended.load(Relaxed) && board.is_watched(now_ns());
        if resumes && let Some(current) = self.current() {
            board.any_suspended.store(false, Relaxed);
            let tasks = current.instance.tasks.live().into_iter();
            let suspended = tasks.filter(|task| task.parked() == Some(Reason::Suspended));
            suspended.for_each(|task| task.wake(thread));
        }
        resumes
    }
}
