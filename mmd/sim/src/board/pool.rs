//! The threads that run kernels, and their queues.
//!
//! | Queue | Holds | Served |
//! |---|---|---|
//! | shared | work for whichever thread is free | first |
//! | a thread's *ready* | what that thread has started or woken | next |
//! | a thread's *deferred* | kernels that have just begun to poll in vain | when nothing is ready |
//! | background | kernels that have long done so, yet may be computing | last, on spare cores, and always by one thread |

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, fence};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{io, ptr, thread};

use fabricl_os::futex::{self, Scope};
use fabricl_sim::settings::Settings;
use fabricl_sim::shared::{CachePadded, Control};
use rustix::time::{ClockId, clock_gettime};

use crate::lock::{SpinLock, rank};
use crate::queue::Queue;
use crate::thread_clock::{Pace, ThreadClock};

/// Something that is ready for a thread.
pub trait Runnable: Send + Sync {
    /// Runs it until it waits or ends.
    fn run(self: Arc<Self>, thread: &'static Thread);
}

/// Something that can use a thread, but should not keep what is ready waiting.
pub trait Deferred: Send + Sync {
    /// Runs it for a while, unless it has been woken since it was queued.
    fn run_deferred(self: Arc<Self>, thread: &'static Thread);

    /// Whether it has not run since the last call, though it would.
    fn is_starved(&self) -> bool;

    /// Forgets that it is queued if it is no longer deferred, and says whether it did.
    fn leave_queue(&self) -> bool;
}

/// What the pool's threads do beside serving its queues.
pub trait Duties: Sync {
    /// The whole life of a new thread.
    fn work(&'static self, thread: &'static Thread) -> !;

    /// Does what must not wait for a thread that is about to be busy for long.
    fn before_long_work(&self, thread: &'static Thread);
}

/// The threads. There are as many as have ever been needed at once.
pub struct Pool {
    control: &'static Control,
    duties: OnceLock<&'static dyn Duties>,
    cores: usize,
    shared: CachePadded<Queue<dyn Runnable>>,
    background: CachePadded<Queue<dyn Deferred>>,
    /// The thread that serves the background queue even if no core is spare. Only compared.
    background_thread: AtomicPtr<Thread>,
    /// Whether the background queue has been served since starved tasks were last looked for.
    background_served: AtomicBool,
    /// The processor time that the process had used by then.
    fed_at: SpinLock<rank::Leaf, Duration>,
    threads: SpinLock<rank::Leaf, Vec<&'static Thread>>,
    spinning: AtomicUsize,
    /// Whether a thread [stands by](Thread::stand_by).
    standing_by: AtomicBool,
    sleeping: AtomicUsize,
    awake: AtomicUsize,
}

/// One thread's way to the pool.
#[repr(align(128))]
pub struct Thread {
    /// The pool.
    pub pool: &'static Pool,
    /// Whether it runs what it queues. The monitor does not.
    is_worker: bool,
    ready: Queue<dyn Runnable>,
    deferred: Queue<dyn Deferred>,
    busy: AtomicBool,
    /// Whether some task in `deferred` is likely to move an item without being woken.
    expects_progress: AtomicBool,
    /// Whether it has shared a launch since it was last idle.
    has_shared: AtomicBool,
    clock: ThreadClock,
}

impl Pool {
    /// A pool with no threads yet.
    pub fn new(control: &'static Control, settings: &Settings) -> Self {
        let available = || thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            control,
            duties: OnceLock::new(),
            cores: settings.threads.or(settings.debug.then_some(1)).unwrap_or_else(available),
            shared: CachePadded::default(),
            background: CachePadded::default(),
            background_thread: AtomicPtr::default(),
            background_served: AtomicBool::new(false),
            fed_at: SpinLock::default(),
            threads: SpinLock::default(),
            spinning: AtomicUsize::new(0),
            standing_by: AtomicBool::new(false),
            sleeping: AtomicUsize::new(0),
            awake: AtomicUsize::new(0),
        }
    }

    /// Starts the first thread.
    pub fn start(&'static self, duties: &'static dyn Duties) -> io::Result<()> {
        self.duties.get_or_init(|| duties);
        self.add_worker()
    }

    fn duties(&self) -> &'static dyn Duties {
        *self.duties.get().expect("the pool is started before it is given work")
    }

    fn add_worker(&'static self) -> io::Result<()> {
        let builder = thread::Builder::new().name("worker".into()).stack_size(512 << 10);
        let work = move || {
            let thread = self.new_thread(true);
            self.threads.lock().push(thread);
            self.awake.fetch_add(1, SeqCst);
            self.duties().work(thread)
        };
        builder.spawn(work).map(drop)
    }

    /// The way to the pool for a thread that queues work, and runs none.
    pub fn outside_thread(&'static self) -> &'static Thread {
        self.new_thread(false)
    }

    fn new_thread(&'static self, is_worker: bool) -> &'static Thread {
        Box::leak(Box::new(Thread {
            pool: self,
            is_worker,
            ready: Queue::default(),
            deferred: Queue::default(),
            busy: AtomicBool::new(true),
            expects_progress: AtomicBool::new(false),
            has_shared: AtomicBool::new(false),
            clock: ThreadClock::of_this_thread(),
        }))
    }

    /// How many threads should run at once.
    pub fn cores(&self) -> usize {
        self.cores
    }

    /// How many threads are working or spinning.
    pub fn awake(&self) -> usize {
        self.awake.load(SeqCst)
    }

    /// How many of those only look for work.
    fn looking(&self) -> usize {
        self.spinning.load(SeqCst) + usize::from(self.standing_by.load(SeqCst))
    }

    /// Whether anything runs, or waits for a thread.
    pub fn is_active(&self) -> bool {
        self.awake() > 0 || self.has_deferred(&self.threads.lock())
    }

    /// Offers work to other threads, and wakes one for each piece.
    pub fn share(&'static self, work: impl ExactSizeIterator<Item = Arc<dyn Runnable>>) {
        let count = work.len();
        self.shared.change(|shared| shared.extend(work));
        self.wake(count);
    }

    /// Has `count` idle threads look for work, starting any that are lacking.
    fn wake(&'static self, count: usize) {
        fence(SeqCst);
        let count = count.saturating_sub(self.looking());
        let sleepers = count.min(self.sleeping.load(SeqCst));
        if sleepers > 0 {
            self.control.ring_doorbell(u32::try_from(sleepers).unwrap_or(u32::MAX));
        }
        for _ in sleepers..count {
            // Without a new thread the work waits for an old one, and the monitor tries again.
            self.add_worker().ok();
        }
    }

    #[inline]
    fn has_shared_work(&self) -> bool {
        self.shared.len() > 0 || self.control.commands.has_record()
    }

    /// For the monitor: gets work to other threads where it has waited since the last call, or
    /// where a core is free. Says whether any was begun in that time.
    pub fn balance(&'static self) -> bool {
        let threads = self.threads.lock().clone();
        let busy = threads.iter().filter(|thread| thread.busy.load(Relaxed));
        let mut free_cores = self.cores.saturating_sub(busy.count());
        let (mut turning, mut all_stuck) = (false, true);
        for thread in &threads {
            let (pace, waiting) = (thread.clock.pace(), thread.ready.len());
            turning |= pace == Pace::Turning;
            all_stuck &= pace == Pace::Stuck || !thread.busy.load(Relaxed);
            if waiting > 0 && pace == Pace::Stuck {
                thread.offload(waiting);
            } else if waiting > 0 && pace == Pace::Turning && free_cores > 0 {
                // Tasks that talk much to those left behind will soon be woken back there.
                free_cores -= 1;
                thread.offload(waiting.div_ceil(2));
            }
        }
        if self.shared.len() > 0 && (all_stuck || free_cores > 0) {
            self.wake(self.shared.len().min(self.cores));
        }
        self.feed_starved(&threads, free_cores);
        turning
    }

    /// Finds a thread for deferred tasks that have had none. Their wait is measured in processor
    /// time: while the system runs none of our threads, one more would not help.
    fn feed_starved(&'static self, threads: &[&Thread], free_cores: usize) {
        const STARVED_AFTER: Duration = Duration::from_millis(1);
        if !self.has_deferred(threads) {
            return;
        }
        let used = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let mut fed_at = self.fed_at.lock();
        if used < *fed_at + STARVED_AFTER && self.awake() > 0 {
            return;
        }
        *fed_at = used;
        drop(fed_at);
        for thread in threads {
            let starved = thread.deferred.extract(|task| task.is_starved());
            // A thread that sleeps does not clear out those that were woken, and would keep us ticking.
            if !thread.busy.load(Relaxed) {
                thread.deferred.extract(|task| task.leave_queue());
            }
            self.background.change(|background| background.extend(starved));
        }
        let is_empty = self.background.len() == 0;
        let served = self.background_served.swap(false, Relaxed);
        if !is_empty && !served {
            self.background_thread.store(ptr::null_mut(), Relaxed);
        }
        if !is_empty && (!served || free_cores > 0) {
            self.wake(1);
        }
    }

    fn has_deferred(&self, threads: &[&Thread]) -> bool {
        self.background.len() > 0 || threads.iter().any(|thread| thread.has_deferred_work())
    }

    /// Tells the host that it need not ring the doorbell.
    #[inline]
    pub fn listen(&self) {
        if self.control.listening.load(Relaxed) == 0 {
            self.control.listening.store(1, Relaxed);
        }
    }

    /// Takes that back. The caller must then see to the commands that have come.
    pub fn stop_listening(&self) {
        self.control.listening.store(0, Relaxed);
        fence(SeqCst);
    }
}

impl Thread {
    /// Queues work on this thread, which wakes no other.
    #[inline]
    pub fn push(&self, work: Arc<dyn Runnable>) {
        if self.is_worker {
            return self.ready.push(work);
        }
        self.pool.shared.push(work);
        fence(SeqCst);
        if self.pool.awake() == 0 {
            self.pool.wake(1);
        }
    }

    /// Queues a task for when this thread has nothing ready, or else in the background.
    #[inline]
    pub fn defer(&self, task: Arc<dyn Deferred>, to_background: bool) {
        if to_background { &*self.pool.background } else { &self.deferred }.push(task);
    }

    /// Says that a task about to be deferred is likely to move an item without being woken.
    pub fn expect_deferred_progress(&self) {
        self.expects_progress.store(true, Relaxed);
    }

    /// Whether anything that is ready waits for this thread.
    #[inline]
    pub fn has_ready_work(&self) -> bool {
        self.ready.len() > 0 || self.pool.has_shared_work()
    }

    /// Whether a deferred task waits for this thread.
    pub fn has_deferred_work(&self) -> bool {
        self.deferred.len() > 0
    }

    /// Leaves to others what this thread would have done next, since it will not be back soon.
    pub fn hand_over(&'static self) {
        self.pool.duties().before_long_work(self);
        if self.ready.len() > 0 {
            self.offload(self.pool.cores);
        }
    }

    fn offload(&self, most: usize) {
        let take = |ready: &mut VecDeque<_>| ready.drain(..most.min(ready.len())).collect();
        let work: Vec<_> = self.ready.change(take);
        let count = work.len();
        self.pool.shared.change(|shared| shared.extend(work));
        self.pool.wake(count.min(1));
    }

    /// Runs the most urgent work until it waits or ends, and says whether there was any.
    #[inline]
    pub fn run_next(&'static self) -> bool {
        if let Some(work) = self.pool.shared.pop().or_else(|| self.ready.pop()) {
            self.clock.count_turn();
            work.run(self);
        } else if let Some(task) = self.take_deferred().or_else(|| self.take_background()) {
            self.clock.count_turn();
            task.run_deferred(self);
        } else {
            return false;
        }
        true
    }

    /// While another thread works, deferred tasks most likely wait for it, and are left for it to
    /// wake. If both threads polled, a pipeline would stay split between them, and would stall
    /// whenever either lost its core.
    fn take_deferred(&self) -> Option<Arc<dyn Deferred>> {
        if !self.has_deferred_work() {
            self.expects_progress.store(false, Relaxed);
            return None;
        }
        let is_alone = self.pool.awake() <= self.pool.looking() + 1;
        (is_alone || self.expects_progress.load(Relaxed)).then(|| self.deferred.pop())?
    }

    fn take_background(&self) -> Option<Arc<dyn Deferred>> {
        let task = self.has_background_work().then(|| self.pool.background.pop())??;
        self.pool.background_served.store(true, Relaxed);
        Some(task)
    }

    #[inline]
    fn has_background_work(&self) -> bool {
        let (pool, this) = (self.pool, ptr::from_ref(self).cast_mut());
        let is_chosen = || {
            let vacant = ptr::null_mut();
            let chosen = pool.background_thread.compare_exchange(vacant, this, Relaxed, Relaxed);
            chosen.is_ok() || chosen == Err(this)
        };
        pool.background.len() > 0 && (pool.awake() <= pool.cores || is_chosen())
    }

    /// Says that it shares a launch with other threads.
    #[inline]
    pub fn note_sharing(&self) {
        self.has_shared.store(true, Relaxed);
    }

    /// Whether it has done so since the last call.
    #[inline]
    pub fn take_has_shared(&self) -> bool {
        let has_shared = self.has_shared.load(Relaxed);
        self.has_shared.store(false, Relaxed);
        has_shared
    }

    /// Looks for work from the host's core, beside the threads that spin on their own, unless another
    /// does already. `wait` is like the `spin` of [`idle`](Self::idle), and gives the result.
    ///
    /// Work that is shared meanwhile wakes no thread in this one's place. So if it finds none, it must
    /// look once more, as `idle` does.
    pub fn stand_by(&self, wait: impl FnOnce(&dyn Fn() -> bool) -> bool) -> bool {
        let pool = self.pool;
        if pool.standing_by.swap(true, SeqCst) {
            return false;
        }
        self.busy.store(false, Relaxed);
        // It cannot promise to see a command soon: the host may keep the core.
        pool.stop_listening();
        let found = wait(&|| pool.has_shared_work());
        pool.standing_by.store(false, SeqCst);
        self.busy.store(true, Relaxed);
        found
    }

    /// Returns when there may be work, and says whether it slept. `spin` polls its argument for a
    /// short time, and returns the last answer.
    #[inline]
    pub fn idle(&self, spin: impl FnOnce(&dyn Fn() -> bool) -> bool) -> bool {
        let pool = self.pool;
        let has_work = || pool.has_shared_work() || self.has_background_work();
        self.busy.store(false, Relaxed);
        // One core is the host's.
        let may_spin = pool.spinning.fetch_add(1, SeqCst) < (pool.cores - 1).max(1);
        let found = may_spin
            && spin(&|| {
                pool.listen();
                has_work()
            });
        pool.spinning.fetch_sub(1, SeqCst);
        if !found {
            let ticket = pool.control.doorbell.load(SeqCst);
            pool.sleeping.fetch_add(1, SeqCst);
            pool.awake.fetch_sub(1, SeqCst);
            pool.stop_listening();
            if !pool.has_shared_work() {
                futex::wait(&pool.control.doorbell, ticket, None, Scope::Shared);
            }
            pool.awake.fetch_add(1, SeqCst);
            pool.sleeping.fetch_sub(1, SeqCst);
        }
        self.busy.store(true, Relaxed);
        !found
    }
}
