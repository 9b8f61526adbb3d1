//! The launches that lead up to another, and that the host hears nothing of.
//!
//! They take one place in each of their kernels' queues. Once they are first in all of those, they
//! run in turn, and touch no queue until the last has ended. Neighbours that differ only in their
//! arguments, and have no groups to share out, are the *rounds* of one run.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use fabricl_format::registers::Invocation;
use fabricl_sim::shared::message::{self, Leading};
use smallvec::SmallVec;

use super::holds::Holds;
use super::{Dispatcher, Notes};
use crate::pool::Thread;

/// That of an allocation, which other launches' arguments have.
const ARGS_ALIGNMENT: usize = 16;

/// What a launch is among others.
pub enum Part {
    /// It has no prologue, and is in none.
    Whole,
    /// It is in one.
    Leading(Arc<Prologue>),
    /// It has one.
    Last(Arc<Prologue>),
}

/// See the module's description. Its launches follow one another, so one thread at a time changes it.
pub struct Prologue {
    /// Its kernels, once each.
    pub kernels: SmallVec<[u32; 4]>,
    pub holds: Holds,
    steps: Vec<Step>,
    /// The arguments of all the launches, each padded to [`ARGS_ALIGNMENT`].
    args: Vec<u8>,
    /// How many steps have been begun, and when the last of those was.
    begun: AtomicUsize,
    since_ns: AtomicU64,
    start_ns: OnceLock<u64>,
    failure: OnceLock<String>,
}

/// Launches that make one run.
struct Step {
    kernel: u32,
    invocation: Invocation,
    rounds: usize,
    args: Range<usize>,
}

impl Step {
    /// Whether a launch is like those that it has, and they have a single group.
    fn repeats_in(&self, kernel: u32, invocation: &Invocation, args: usize) -> bool {
        (self.kernel, &self.invocation) == (kernel, invocation)
            && self.args.len() == self.rounds * args
            && invocation.num_groups == [1; 3]
    }
}

impl Prologue {
    /// That of some [`Leading`] launches, unless they are damaged or the design lacks a kernel.
    pub fn decode(record: &[u8], dispatcher: &Dispatcher) -> Option<Self> {
        let (mut rest, mut kernels) = (record, SmallVec::new());
        let (mut steps, mut all_args) = (Vec::<Step>::new(), Vec::with_capacity(record.len()));
        while !rest.is_empty() {
            let Leading { kernel, invocation, args } = message::take(&mut rest)?;
            if !kernels.contains(&kernel) {
                dispatcher.queues.get(kernel as usize)?;
                kernels.push(kernel);
            }
            let start = all_args.len();
            let args_end = start + args.len().next_multiple_of(ARGS_ALIGNMENT);
            all_args.extend_from_slice(args);
            all_args.resize(args_end, 0);
            match steps.last_mut() {
                Some(last)
                    if last.repeats_in(kernel, &invocation, args_end - start)
                        && !dispatcher.follows_each_launch(kernel) =>
                {
                    (last.rounds, last.args.end) = (last.rounds + 1, args_end);
                }
                _ => steps.push(Step { kernel, invocation, rounds: 1, args: start..args_end }),
            }
        }
        Some(Self {
            holds: Holds::new(kernels.len()),
            kernels,
            steps,
            args: all_args,
            begun: AtomicUsize::new(0),
            since_ns: AtomicU64::new(0),
            start_ns: OnceLock::new(),
            failure: OnceLock::new(),
        })
    }

    /// Begins its next step, or else leaves the queues.
    pub fn go_on(self: &Arc<Self>, dispatcher: &Arc<Dispatcher>, now_ns: u64, thread: &Thread) {
        let begun = self.begun.load(Relaxed);
        let Some(Step { kernel, invocation, rounds, args }) = self.steps.get(begun) else {
            return self.kernels.iter().for_each(|&kernel| dispatcher.advance(kernel, thread));
        };
        self.since_ns.store(now_ns, Relaxed);
        self.begun.store(begun + 1, Relaxed);
        let (args, part) = (&self.args[args.clone()], Part::Leading(Arc::clone(self)));
        let notes = Notes { further_rounds: rounds - 1, ..Notes::default() };
        dispatcher.prepare(*kernel, invocation, args, notes, part).begin(thread);
    }

    /// When its launch of this kernel began, or 0 if none is in flight.
    pub fn start_ns(&self, kernel: u32) -> u64 {
        let running = self.begun.load(Relaxed).checked_sub(1).map(|last| self.steps[last].kernel);
        if running == Some(kernel) { self.since_ns.load(Relaxed) } else { 0 }
    }
}

impl Part {
    /// Takes a launch's own start and failure as it ends, and gives those of all the launches so far.
    #[inline]
    pub fn report<'a>(&'a self, start_ns: u64, failure: Option<&'a str>) -> (u64, Option<&'a str>) {
        let (Self::Leading(prologue) | Self::Last(prologue)) = self else {
            return (start_ns, failure);
        };
        if let Some(failure) = failure {
            prologue.failure.get_or_init(|| failure.to_owned());
        }
        (*prologue.start_ns.get_or_init(|| start_ns), prologue.failure.get().map(String::as_str))
    }
}
