//! Fibers: the stacks on which kernels run, and how they wait and are woken.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::board::board;
use crate::channel::Access;
use crate::check::BoundsCache;
use crate::polling::Polling;
use crate::pool::Job;
use crate::run::Run;
use crate::workspace::{Layout, Workspace};
use crate::{port, services};

/// On a thread, and not woken since it got there.
const RUNNING: u8 = 0;
/// Waiting. Whoever wakes it queues it.
const PARKED: u8 = 1;
/// In a queue, or woken while on a thread, so that it will not stay parked.
const WOKEN: u8 = 2;

/// Why a fiber gives its thread back.
enum Pause {
    /// It can go on, after the others.
    Yield,
    /// It waits to be woken.
    Park,
    /// It has failed, having taken this many groups, and must not go on.
    Abandon(u64),
}

/// It is given its task when resumed, and returns how many groups it took.
type Fiber = Coroutine<*const Task, Pause, u64, Workspace>;

/// What a parked task waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// In a blocking channel call.
    Blocked(Access),
    /// In a loop that nothing but a channel, or a change of memory, can end.
    Polling(Access),
    /// In such a loop that has called on no channel.
    Spinning,
    /// For the host to empty its printf buffer, or for an I/O channel to take its last items.
    Output,
}

impl Wait {
    fn pack(self) -> u64 {
        let access =
            |access: Access| u64::from(access.channel) << 32 | u64::from(access.is_write) << 2;
        match self {
            Self::Blocked(it) => access(it),
            Self::Polling(it) => access(it) | 1,
            Self::Spinning => 2,
            Self::Output => 3,
        }
    }

    fn unpack(bits: u64) -> Self {
        let access = Access { channel: (bits >> 32) as u32, is_write: bits & 4 != 0 };
        [Self::Blocked(access), Self::Polling(access), Self::Spinning, Self::Output]
            [(bits & 3) as usize]
    }
}

/// One thread's worth of a run.
pub struct Task {
    /// What it works on.
    pub run: Arc<Run>,
    /// When the monitor is to wake it. 0 for never.
    pub alarm_ns: AtomicU64,
    /// Whether it polls in vain while its own state changes, as a counter's does.
    pub restless: AtomicBool,
    state: AtomicU8,
    ended: AtomicBool,
    wait: AtomicU64,
    site: AtomicUsize,
    since_ns: u64,
    /// Only the thread that holds the task's one [`Job`] may touch it.
    fiber: UnsafeCell<Option<Fiber>>,
}

// SAFETY: one thread at a time has the fiber, and gets it through a lock. What is on the fiber's
// stack is tied to no thread: `Context` finds the thread anew after every pause.
unsafe impl Send for Task {}
// SAFETY: as above.
unsafe impl Sync for Task {}

impl Task {
    /// Runs `first` and then further groups of `run` on this thread, until that must wait.
    pub fn start(run: Arc<Run>, first: Range<u64>, since_ns: u64) {
        let workspace = match Workspace::take(run.kernel(), run.group_items()) {
            Ok(workspace) => workspace,
            Err(error) => {
                run.fail(error);
                return run.leave(first.end - first.start, since_ns);
            }
        };
        let layout = workspace.layout();
        let body = move |yielder: &Yielder<_, _>, task: *const Task| {
            // SAFETY: `resume` passes the pointer of an `Arc` that outlives the fiber's running.
            let task = ManuallyDrop::new(unsafe { Arc::from_raw(task) });
            Context::new(&task, yielder, layout).work(first)
        };
        let task = Self {
            run,
            alarm_ns: AtomicU64::new(0),
            restless: AtomicBool::new(false),
            state: AtomicU8::new(WOKEN),
            ended: AtomicBool::new(false),
            wait: AtomicU64::new(0),
            site: AtomicUsize::new(0),
            since_ns,
            fiber: UnsafeCell::new(Some(Fiber::with_stack(workspace, body))),
        };
        // SAFETY: no one else knows the task yet.
        unsafe { Arc::new(task).resume() };
    }

    /// Runs it on this thread until it waits or ends.
    ///
    /// # Safety
    /// The caller must have taken the task's [`Job::Resume`] from a queue.
    #[inline]
    pub unsafe fn resume(self: Arc<Self>) {
        // SAFETY: a task has at most one job, and none while it is on a thread.
        let slot = unsafe { &mut *self.fiber.get() };
        let Some(fiber) = slot else { return };
        self.state.store(RUNNING, Relaxed);
        let outcome = fiber.resume(Arc::as_ptr(&self));
        set_current(ptr::null());
        let groups = match outcome {
            CoroutineResult::Yield(Pause::Park)
                if self.state.compare_exchange(RUNNING, PARKED, AcqRel, Acquire).is_ok() =>
            {
                return;
            }
            CoroutineResult::Yield(Pause::Park | Pause::Yield) => {
                return board().pool.push(Job::Resume(self));
            }
            CoroutineResult::Yield(Pause::Abandon(groups)) => {
                // SAFETY: `abandon` has dropped what the stack owned, and nothing points into it.
                unsafe { fiber.force_reset() };
                groups
            }
            CoroutineResult::Return(groups) => groups,
        };
        self.ended.store(true, Release);
        self.run.leave(groups, self.since_ns);
        if let Some(fiber) = slot.take() {
            fiber.into_stack().give_back(self.run.kernel());
        }
    }

    /// Makes it look again at what it waits for.
    #[inline]
    pub fn wake(self: Arc<Self>) {
        if self.state.swap(WOKEN, AcqRel) == PARKED {
            board().pool.push(Job::Resume(self));
        }
    }

    /// Whether it has ended.
    pub fn has_ended(&self) -> bool {
        self.ended.load(Acquire)
    }

    /// What it waits for and at which source site, if it is parked.
    pub fn parked(&self) -> Option<(Wait, usize)> {
        let parked = self.state.load(Acquire) == PARKED;
        parked.then(|| (Wait::unpack(self.wait.load(Relaxed)), self.site.load(Relaxed)))
    }
}

thread_local! {
    static CURRENT: Cell<*const Context<'static>> = const { Cell::new(ptr::null()) };
}

/// Never inlined, so that no caller keeps one thread's variable across a move to another thread.
#[inline(never)]
fn set_current(context: *const Context<'_>) {
    CURRENT.set(context.cast());
}

/// What a fiber knows of itself. It lives on the fiber's stack, above the kernel's frames.
pub struct Context<'a> {
    /// Its task.
    pub task: &'a Arc<Task>,
    /// Its run.
    pub run: &'a Run,
    /// Where its memory is.
    pub layout: Layout,
    /// Its record of failed polls.
    pub polling: RefCell<Polling>,
    /// The allocations that it has used lately.
    pub bounds: RefCell<BoundsCache>,
    /// The I/O channels that it has written.
    pub written_ports: RefCell<Vec<u32>>,
    yielder: &'a Yielder<*const Task, Pause>,
    groups: Cell<u64>,
    watched: Cell<bool>,
}

impl<'a> Context<'a> {
    fn new(task: &'a Arc<Task>, yielder: &'a Yielder<*const Task, Pause>, layout: Layout) -> Self {
        Self {
            task,
            run: &task.run,
            layout,
            polling: RefCell::default(),
            bounds: RefCell::default(),
            written_ports: RefCell::default(),
            yielder,
            groups: Cell::new(0),
            watched: Cell::new(false),
        }
    }

    /// The context of the fiber on this thread, if any. It is valid until that fiber ends.
    #[inline(never)]
    pub fn current() -> *const Context<'static> {
        CURRENT.get()
    }

    /// The fiber's whole life. Returns how many groups it took.
    #[inline(never)]
    fn work(&self, first: Range<u64>) -> u64 {
        set_current(self);
        let worker = self.layout.worker();
        // SAFETY: the workspace was made for this run, and is this fiber's alone.
        let execute = |groups| unsafe { self.run.execute(&worker, groups) };
        while self.run.launched.is_none() {
            execute(first.clone());
            // A restart counts as a failed poll, so that a kernel that does nothing comes to rest.
            // SAFETY: we are on the fiber, in a frame below the context.
            unsafe { services::give_way() };
        }
        let mut share = Some(first);
        while let Some(groups) = share {
            self.groups.set(self.groups.get() + groups.end - groups.start);
            execute(groups);
            share = self.run.claim();
        }
        port::drain(self);
        self.groups.get()
    }

    #[inline]
    fn pause(&self, pause: Pause) {
        self.yielder.suspend(pause);
        set_current(self);
    }

    /// Gives whatever else waits for this thread a turn.
    #[inline]
    pub fn give_way(&self) {
        if board().pool.has_other_work() {
            self.be_watched();
            self.pause(Pause::Yield);
        }
    }

    /// Waits to be woken, at the latest at `alarm_ns` unless that is 0. It may return for no reason.
    #[inline]
    pub fn park(&self, wait: Wait, site: usize, alarm_ns: u64) {
        self.be_watched();
        self.task.wait.store(wait.pack(), Relaxed);
        self.task.site.store(site, Relaxed);
        self.task.alarm_ns.store(alarm_ns, Relaxed);
        self.pause(Pause::Park);
    }

    #[inline]
    fn be_watched(&self) {
        if !self.watched.replace(true) {
            board().monitor.watch(Arc::clone(self.task));
        }
    }

    /// Fails the launch and ends this task where it stands. No cell of the context may be borrowed.
    pub fn abandon(&self, what: impl Display) -> ! {
        self.run.fail(what);
        drop((self.polling.take(), self.written_ports.take()));
        self.pause(Pause::Abandon(self.groups.get()));
        unreachable!("an abandoned fiber is not resumed");
    }
}
