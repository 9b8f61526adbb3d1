//! A design's launches, each from its command to a run that a thread can take.
//!
//! A launch then waits in its kernel's [queue](queues), [begins](lifecycle), is [shared](sharing)
//! among threads, runs in their [`tasks`], and [ends](lifecycle).

mod holds;
mod lifecycle;
mod prologue;
mod queues;
mod sharing;
mod tasks;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use fabricl_format::abi::Autorun;
use fabricl_format::order::Order;
use fabricl_format::registers::Invocation;
use fabricl_sim::shared::message::Argument;

use self::holds::Holds;
use self::prologue::{Part, Prologue};
pub use self::queues::Launches;
use self::queues::{LaunchQueue, Queued};
use crate::board::Board;
use crate::check::race::Races;
use crate::code::Kernel;
use crate::instance::Instance;
use crate::lock::{SpinLock, rank};
use crate::pool::Thread;
use crate::run::Run;
use crate::shuffle::Shuffle;

/// A design and its launches.
pub struct Dispatcher {
    board: &'static Board,
    races: &'static Races,
    /// The design.
    pub instance: Instance,
    /// One for each kernel of the autodiscovery string.
    queues: Vec<SpinLock<rank::Leaf, LaunchQueue>>,
}

/// What a launch must follow, as in its command.
pub struct Lead<'a> {
    /// Another kernel.
    pub after: Option<u32>,
    /// Encoded launches.
    pub prologue: &'a [u8],
}

/// What the runtime has said of a launch, beside what its registers hold.
#[derive(Default)]
pub struct Notes {
    /// For checking: its arguments that are pointers.
    pub arguments: Vec<Argument>,
    /// Its place among the application's commands.
    pub order: Option<Order>,
    /// How many launches just like it follow in the same run, with their arguments after its own.
    further_rounds: usize,
}

impl Dispatcher {
    /// One with nothing running.
    pub fn new(board: &'static Board, races: &'static Races, instance: Instance) -> Self {
        let queues = instance.code.launchable.iter().map(|_| SpinLock::default()).collect();
        Self { board, races, instance, queues }
    }

    /// Starts a launch of the kernel with this index, or queues it behind that kernel's launches and
    /// its lead. `None` if that makes no sense.
    pub fn launch(
        self: &Arc<Self>,
        kernel: u32,
        Lead { mut after, prologue }: Lead<'_>,
        range: &Invocation,
        args: &[u8],
        notes: Notes,
        thread: &Thread,
    ) -> Option<()> {
        let (code, mut part) = (&self.instance.code, Part::Whole);
        let code = &code.kernels[*code.launchable.get(kernel as usize)?];
        if !prologue.is_empty() {
            let prologue = Arc::new(Prologue::decode(prologue, self)?);
            let (queued, kernels) = (Queued::Prologue(Arc::clone(&prologue)), &prologue.kernels);
            self.enqueue(&queued, kernels, after, thread)?;
            // It leaves all its queues only when it has ended.
            after = Some(kernels[0]);
            part = Part::Last(prologue);
        }
        let launch = Queued::Launch(self.prepare(kernel, range, args, notes, part));
        self.enqueue(&launch, &[kernel], after, thread)?;
        if code.rtl.is_some() {
            let tasks = self.instance.tasks.live().into_iter();
            tasks.filter(|task| task.unit == code.units.start).for_each(|task| task.wake(thread));
        }
        Some(())
    }

    /// A launch of a kernel that the design has.
    fn prepare(
        self: &Arc<Self>,
        kernel: u32,
        range: &Invocation,
        args: &[u8],
        Notes { arguments, order, further_rounds }: Notes,
        part: Part,
    ) -> Arc<Dispatch> {
        let (board, index) = (self.board, self.instance.code.launchable[kernel as usize]);
        let (code, mut run) =
            (&self.instance.code.kernels[index], Run::launch(kernel, range, args));
        (run.arguments, run.order, run.rounds) = (arguments, order, 1 + further_rounds);
        let seed = board.settings.seed.filter(|_| run.groups > 1 && !code.compiled.uses_channels);
        run.shuffle =
            seed.map(|seed| Shuffle::new(seed, board.shuffles.fetch_add(1, Relaxed), run.groups));
        self.dispatch(index, code.units.start, run, part)
    }

    /// Whether anything must see where one launch of a kernel ends and the next begins.
    fn follows_each_launch(&self, kernel: u32) -> bool {
        let (settings, code) = (&self.board.settings, &self.instance.code);
        settings.checks.any()
            || settings.time_limit.is_some()
            || self.instance.timing.is_some()
            || code.kernels[code.launchable[kernel as usize]].compiled.calls_rtl
    }

    /// Starts every replica of every autorun kernel, and every kernel that is Verilog.
    pub fn start_autorun(self: &Arc<Self>, thread: &Thread) {
        for (index, kernel) in self.instance.code.kernels.iter().enumerate() {
            let verilog = kernel.rtl.as_ref().map(|_| Autorun::single());
            let Some(autorun) = kernel.compiled.autorun.as_ref().or(verilog.as_ref()) else {
                continue;
            };
            for unit in kernel.units.clone() {
                if let Some(timing) = self.instance.timing.as_ref().filter(|it| it.follows(index)) {
                    timing.tell(thread, |network| network.start(unit as usize, 0, &[], 0));
                }
                let run = Run::autorun(autorun, kernel.compute_id(unit));
                thread.push(self.dispatch(index, unit, run, Part::Whole));
            }
        }
    }

    #[inline]
    fn dispatch(self: &Arc<Self>, index: usize, unit: u32, run: Run, part: Part) -> Arc<Dispatch> {
        Arc::new(Dispatch {
            dispatcher: Arc::clone(self),
            index,
            unit,
            run,
            part,
            holds: Holds::new(1),
            first_core: AtomicUsize::new(usize::MAX),
            start_ns: AtomicU64::new(0),
            spent_ns: AtomicU64::new(0),
        })
    }
}

/// A run on its way through the pool. Each thread that takes it from a queue starts a task for it.
struct Dispatch {
    dispatcher: Arc<Dispatcher>,
    /// The kernel's index in the code.
    index: usize,
    unit: u32,
    run: Run,
    part: Part,
    holds: Holds,
    /// The core of the thread that asked for helpers.
    first_core: AtomicUsize,
    /// When it began. 0 if it has not.
    start_ns: AtomicU64,
    /// The time that its tasks have taken together.
    spent_ns: AtomicU64,
}

impl Dispatch {
    #[inline]
    fn kernel(&self) -> &Kernel {
        &self.dispatcher.instance.code.kernels[self.index]
    }
}
