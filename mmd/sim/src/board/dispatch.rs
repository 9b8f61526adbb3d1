//! The life of a launch: its place in its kernel's queue, the threads that share it, and its end.

mod prologue;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use fabricl_format::abi::Autorun;
use fabricl_format::finding::{Finding, Kind};
use fabricl_format::order::Order;
use fabricl_format::registers::Invocation;
use fabricl_os::clock::now_ns;
use fabricl_sim::shared::message::{Argument, Event, clip};
use rustix::thread::sched_getcpu;
use smallvec::SmallVec;

use self::prologue::{Part, Prologue};
use crate::board::Board;
use crate::check::race::Races;
use crate::check::trace::Trace;
use crate::code::Kernel;
use crate::context::Context;
use crate::groups::Cursor;
use crate::instance::Instance;
use crate::lock::{SpinLock, rank};
use crate::pool::{Runnable, Thread};
use crate::profile::Meter;
use crate::run::Run;
use crate::shuffle::Shuffle;
use crate::task::{Fiber, Owner, Task};
use crate::workspace::{Layout, Workspace};
use crate::{library, rtl_kernel, services, spinner, transfer};

/// A launch expected to take this long repays waking more threads.
const SHARE_FROM_NS: u64 = 12_000;
/// A task takes groups for at least about this long at a time.
const LEAST_SHARE_NS: u64 = 2_000;
/// Before a launch expected to take this long, its thread leaves its other duties to others.
const LONG_FROM_NS: u64 = 100_000;

/// A design and its launches.
pub struct Dispatcher {
    board: &'static Board,
    races: &'static Races,
    /// The design.
    pub instance: Instance,
    /// One for each kernel of the autodiscovery string.
    queues: Vec<SpinLock<rank::Leaf, LaunchQueue>>,
}

#[derive(Default)]
struct LaunchQueue {
    /// The first is running, unless it follows another kernel.
    waiting: VecDeque<Queued>,
    ended: u64,
    /// Other kernels' launches, each with the value of `ended` that it waits for, in that order.
    followers: VecDeque<(u64, Queued)>,
}

/// What has a place in a kernel's queue.
#[derive(Clone)]
enum Queued {
    Launch(Arc<Dispatch>),
    Prologue(Arc<Prologue>),
}

impl Queued {
    fn holds(&self) -> &Holds {
        match self {
            Self::Launch(launch) => &launch.holds,
            Self::Prologue(prologue) => &prologue.holds,
        }
    }

    fn launch(&self) -> Option<&Arc<Dispatch>> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }
}

/// Counts what it still waits for: the front of each of its queues, and perhaps another kernel.
struct Holds(AtomicUsize);

impl Holds {
    fn new(queues: usize) -> Self {
        Self(AtomicUsize::new(queues))
    }

    /// Adds one, while nobody else knows of any.
    fn add(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }

    /// Ends one, and says whether it was the last.
    #[inline]
    fn end(&self) -> bool {
        self.0.load(Acquire) == 1 || self.0.fetch_sub(1, AcqRel) == 1
    }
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

/// How the launches of one kernel stand.
#[derive(Clone, Copy)]
pub struct Launches {
    /// The kernel's compute unit.
    pub unit: u32,
    /// How many have ended.
    pub ended: u64,
    /// When the one in flight began, or 0 if it has yet to. `None` if there is none.
    pub start_ns: Option<u64>,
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

    /// Gives it a place in its kernels' queues, and behind the launches that the kernel `after` has.
    /// Only the reader of commands does this, so all queues agree on the order.
    #[inline]
    fn enqueue(
        self: &Arc<Self>,
        queued: &Queued,
        kernels: &[u32],
        after: Option<u32>,
        thread: &Thread,
    ) -> Option<()> {
        if let Some(after) = after.filter(|after| !kernels.contains(after)) {
            let mut earlier = self.queues.get(after as usize)?.lock();
            if !earlier.waiting.is_empty() {
                queued.holds().add();
                let ended = earlier.ended + earlier.waiting.len() as u64;
                earlier.followers.push_back((ended, queued.clone()));
            }
        }
        self.board.in_flight.fetch_add(kernels.len(), Relaxed);
        self.board.launches.store(self.board.launches.load(Relaxed) + 1, Relaxed);
        for &kernel in kernels {
            let mut queue = self.queues[kernel as usize].lock();
            queue.waiting.push_back(queued.clone());
            let is_first = queue.waiting.len() == 1;
            drop(queue);
            if is_first {
                self.let_begin(queued.clone(), thread);
            }
        }
        Some(())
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

    /// Starts the launches that waited for the one that has just ended.
    fn advance(self: &Arc<Self>, kernel: u32, thread: &Thread) {
        let mut queue = self.queues[kernel as usize].lock();
        queue.waiting.pop_front();
        queue.ended += 1;
        let next = queue.waiting.front().cloned();
        let (ended, mut followers) = (queue.ended, SmallVec::<[_; 1]>::new());
        while let Some((_, follower)) = queue.followers.pop_front_if(|(at, _)| *at == ended) {
            followers.push(follower);
        }
        drop(queue);
        self.board.in_flight.fetch_sub(1, Relaxed);
        for launch in next.into_iter().chain(followers) {
            self.let_begin(launch, thread);
        }
    }

    /// Ends one of its holds, and begins it if that was the last.
    #[inline]
    fn let_begin(self: &Arc<Self>, queued: Queued, thread: &Thread) {
        match queued {
            _ if !queued.holds().end() => {}
            Queued::Launch(launch) => launch.begin(thread),
            Queued::Prologue(prologue) => prologue.go_on(self, now_ns(), thread),
        }
    }

    /// Lets a kernel's launch go on with an empty printf buffer. `None` if it has no launch.
    pub fn resume_printf(&self, kernel: u32, thread: &Thread) -> Option<()> {
        let running = self.queues.get(kernel as usize)?.lock().waiting.front().cloned()?;
        running.launch()?.run.printf.resume(thread);
        Some(())
    }

    /// The launches of each kernel that the host can launch.
    pub fn launches(&self) -> Vec<Launches> {
        let code = &self.instance.code;
        let of = |(kernel, &index): (u32, &usize)| {
            let queue = self.queues[kernel as usize].lock();
            let start_ns = queue.waiting.front().map(|first| match first {
                Queued::Launch(launch) => launch.start_ns.load(Relaxed),
                Queued::Prologue(prologue) => prologue.start_ns(kernel),
            });
            Launches { unit: code.kernels[index].units.start, ended: queue.ended, start_ns }
        };
        (0..).zip(&code.launchable).map(of).collect()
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

impl Runnable for Dispatch {
    fn run(self: Arc<Self>, thread: &'static Thread) {
        let now = now_ns();
        if self.start_ns.load(Relaxed) == 0 {
            // It is in only one queue until `ask_for_helpers` puts it in more.
            self.start_ns.store(now, Relaxed);
            if self.run.groups == 0 {
                return self.end(now, 0, thread);
            } else if self.run.launched.is_some() {
                self.ask_for_helpers(thread);
            }
        } else if self.run.shares.are_left() {
            // With the host still spinning no core is idle, so a helper is often woken on its
            // waker's, and the system takes milliseconds to part them.
            let core = sched_getcpu();
            if core == self.first_core.load(Relaxed) {
                spinner::leave_core(core);
            }
        }
        if self.run.shares.are_cut() {
            thread.note_sharing();
        }
        let mut cursor = self.run.shares.join();
        let Some(first) = self.run.shares.take(&mut cursor) else { return };
        let (kernel, unit) = (self.kernel(), self.unit);
        match kernel.spare.take(&kernel.compiled, self.run.group_items()) {
            Ok(workspace) => {
                let layout = workspace.layout();
                let body = move |this: &Self, fiber: Fiber<'_>| {
                    work(&this.context(fiber, layout), first, cursor, this)
                };
                Task::start(self, unit, workspace, now, thread, body);
            }
            Err(error) => {
                let text = format!("{} {error}", kernel.unit_name(unit));
                self.run.fail(Finding::new(Kind::LaunchFailure, text));
                self.task_ended(first.end - first.start, now, thread);
            }
        }
    }
}

impl Owner for Dispatch {
    fn task_ended(&self, groups: u64, since_ns: u64, thread: &'static Thread) {
        let now = now_ns();
        if groups == self.run.groups || self.run.launched.is_none() {
            return self.end(now, now - since_ns, thread);
        }
        self.spent_ns.fetch_add(now - since_ns, Relaxed);
        if self.run.shares.finish(groups) {
            self.end(now, self.spent_ns.load(Relaxed), thread);
        }
    }

    fn release(&self, workspace: Workspace) {
        self.kernel().spare.give_back(workspace);
    }
}

impl Dispatch {
    #[inline]
    fn kernel(&self) -> &Kernel {
        &self.dispatcher.instance.code.kernels[self.index]
    }

    #[inline]
    fn context<'a>(&'a self, fiber: Fiber<'a>, layout: Layout) -> Context<'a> {
        let context = Context {
            board: self.dispatcher.board,
            instance: &self.dispatcher.instance,
            kernel: self.kernel(),
            run: &self.run,
            fiber,
            layout,
            poller: Default::default(),
            extents: Default::default(),
            skipped: Default::default(),
            written_files: Default::default(),
            spins: Default::default(),
            groups: Default::default(),
            trace: Default::default(),
            meter: self.meter(),
        };
        let (races, code) = (self.dispatcher.races, &context.instance.code);
        context.trace.replace(Trace::new(&context.checker(), races, code, self.index));
        context
    }

    #[inline]
    fn meter(&self) -> Option<Box<Meter<'_>>> {
        let timing =
            self.dispatcher.instance.timing.as_ref().filter(|_| self.kernel().rtl.is_none())?;
        let (tally, is_timed) = (self.run.tally.get().map(Box::as_ref), timing.follows(self.index));
        Some(Box::new(Meter::new(&timing.plan, self.index, timing.modelling, tally, is_timed)))
    }

    /// Ends it in modelled time, and returns its start and end there if the program is to see those.
    #[inline]
    fn end_in_model(&self, thread: &Thread) -> Option<(u64, u64)> {
        let (timing, tally) = self.dispatcher.instance.timing.as_ref().zip(self.run.tally.get())?;
        let rtl_cycles = self.kernel().rtl.as_ref().map(|_| self.run.cycles.load(Relaxed));
        Some(timing.end(self.index, tally, rtl_cycles, thread))
            .filter(|_| timing.modelling.is_visible)
    }

    /// Makes it ready for a thread.
    #[inline]
    fn begin(self: Arc<Self>, thread: &Thread) {
        if let Some(timing) = &self.dispatcher.instance.timing {
            let Run { order, groups, tally, .. } = &self.run;
            tally.get_or_init(|| {
                timing.start(self.index, order.as_ref(), self.run.sizes(), *groups, thread).into()
            });
        }
        if self.kernel().rtl.is_none() {
            return thread.push(self);
        }
        // The kernel's own task starts it, but the time limit must hold if that never does.
        self.start_ns.compare_exchange(0, now_ns(), Relaxed, Relaxed).ok();
    }

    /// Its kernel's launch at this position among those that have not ended.
    fn queued(&self, position: usize) -> Option<Arc<Self>> {
        let Dispatcher { instance, queues, .. } = &*self.dispatcher;
        let queue = instance.code.launchable.iter().position(|&index| index == self.index)?;
        queues[queue].lock().waiting.get(position)?.launch().cloned()
    }

    /// Decides how many threads to ask for, from what the kernel cost last time.
    fn ask_for_helpers(self: &Arc<Self>, thread: &'static Thread) {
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

    fn end(&self, end_ns: u64, spent_ns: u64, thread: &Thread) {
        let (board, finding) = (self.dispatcher.board, self.run.failure());
        let Some(kernel) = self.run.launched else {
            // An autorun kernel has no launch to fail, so its failure is the whole board's.
            if let Some(finding) = finding {
                board.exit.with(finding.kind, format_args!("{}", finding.text));
            }
            return;
        };
        if let Some(finding) = finding {
            board.host.send(&Event::finding(finding.clone()));
        }
        let failure = self.run.flaw().or(finding.map(|it| &it.text)).map(|text| clip(text));
        let (start_ns, printf_bytes) = (self.start_ns.load(Relaxed), self.run.printf.used());
        let timed_ns = match self.run.cycles.load(Relaxed) {
            0 => end_ns,
            cycles => start_ns + board.settings.clock.nanoseconds(cycles),
        };
        let (start_ns, timed_ns) = self.end_in_model(thread).unwrap_or((start_ns, timed_ns));
        let (start_ns, failure) = self.part.report(start_ns, failure);
        if let Part::Leading(prologue) = &self.part {
            board.host.interrupt_if_overdue(end_ns);
            self.note_cost(spent_ns);
            return prologue.go_on(&self.dispatcher, end_ns, thread);
        }
        let event = Event::Finished { kernel, start_ns, end_ns: timed_ns, printf_bytes, failure };
        board.host.send_finished(&event, end_ns);
        self.note_cost(spent_ns);
        self.dispatcher.advance(kernel, thread);
    }

    #[inline]
    fn note_cost(&self, spent_ns: u64) {
        let cost = spent_ns.saturating_mul(1000) / self.run.items().max(1);
        self.kernel().item_cost_ps.store(cost.max(1), Relaxed);
    }
}

/// The task of a kernel that is Verilog takes that kernel's launches from their queue.
impl rtl_kernel::LaunchQueue for Dispatch {
    fn arguments(&self, position: usize) -> Option<Vec<u8>> {
        self.queued(position).map(|launch| launch.run.args().to_vec())
    }

    fn start(&self, position: usize) {
        self.queued(position).inspect(|launch| launch.start_ns.store(now_ns(), Relaxed));
    }

    fn end(&self, cycles: u64, context: &Context<'_>) {
        if let Some(launch) = self.queued(0) {
            launch.run.cycles.store(cycles.max(1), Relaxed);
            Dispatch::end(&launch, now_ns(), 0, context.fiber.thread());
        }
    }
}

/// A fiber's whole life. Returns how many groups it took.
///
/// Never inlined, so that its variables lie below the context and count as the kernel's state.
#[inline(never)]
fn work(context: &Context<'_>, first: Range<u64>, mut cursor: Cursor, launches: &Dispatch) -> u64 {
    context.enter();
    let run = context.run;
    if run.launched.is_none() || context.kernel.compiled.uses_channels {
        context.instance.tasks.add(context.fiber.task);
    }
    if let Some(kernel) = &context.kernel.rtl {
        rtl_kernel::run(context, kernel, launches);
    }
    if run.launched.is_none() {
        for group in first.cycle() {
            context.execute(group..group + 1);
            // A restart counts as a failed poll, so that a kernel that does nothing comes to rest.
            // SAFETY: we are on the fiber, in a frame below the context.
            unsafe { services::yield_now() };
        }
        return 0;
    }
    let mut share = Some(first);
    while let Some(groups) = share {
        context.groups.update(|taken| taken + groups.end - groups.start);
        context.execute(groups);
        share = run.shares.take(&mut cursor);
    }
    if context.kernel.compiled.calls_rtl {
        library::end_launch(context);
    }
    transfer::drain_files(context);
    context.end_trace(true);
    context.end_meter();
    context.groups.get()
}
