//! The threads that run kernels, and their queues.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::thread;

use fabricl_os::futex::{self, Scope};
use fabricl_sim::settings::Settings;
use fabricl_sim::shared::Apart;

use crate::board::board;
use crate::crash;
use crate::idle::Spinner;
use crate::lock::SpinLock;
use crate::run::Run;
use crate::task::Task;

/// Something for a thread to do.
pub enum Job {
    /// Take part in a run.
    Join(Arc<Run>),
    /// Go on with a task that was woken, or that gave way.
    Resume(Arc<Task>),
}

/// A queue of jobs that can be seen to be empty without its lock.
#[derive(Default)]
struct Queue {
    jobs: SpinLock<VecDeque<Job>>,
    len: AtomicUsize,
}

impl Queue {
    #[inline]
    fn change<T>(&self, change: impl FnOnce(&mut VecDeque<Job>) -> T) -> T {
        let mut jobs = self.jobs.lock();
        let result = change(&mut jobs);
        self.len.store(jobs.len(), Relaxed);
        result
    }

    #[inline]
    fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline]
    fn pop(&self) -> Option<Job> {
        if self.len() == 0 { None } else { self.change(VecDeque::pop_front) }
    }
}

/// One thread.
#[derive(Default)]
struct Worker {
    queue: Queue,
    busy: AtomicBool,
    /// The jobs that it has begun.
    turns: AtomicU64,
    /// The same, when the monitor last looked.
    turns_seen: AtomicU64,
}

thread_local! {
    static WORKER: Cell<Option<&'static Worker>> = const { Cell::new(None) };
}

/// Never inlined, so that no fiber keeps one thread's variable across a move to another thread.
#[inline(never)]
fn this_worker() -> Option<&'static Worker> {
    WORKER.get()
}

/// The threads. There are as many as have ever been needed at once.
pub struct Pool {
    cores: usize,
    /// Jobs for whichever thread is free.
    shared: Apart<Queue>,
    workers: SpinLock<Vec<&'static Apart<Worker>>>,
    spinning: AtomicUsize,
    sleeping: AtomicUsize,
    awake: AtomicUsize,
}

impl Pool {
    /// A pool with no threads yet.
    pub fn new(settings: &Settings) -> Self {
        let available = || thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            cores: settings.threads.or(settings.debug.then_some(1)).unwrap_or_else(available),
            shared: Apart::default(),
            workers: SpinLock::default(),
            spinning: AtomicUsize::new(0),
            sleeping: AtomicUsize::new(0),
            awake: AtomicUsize::new(0),
        }
    }

    /// How many threads should run at once.
    pub fn cores(&self) -> usize {
        self.cores
    }

    /// Starts a thread.
    pub fn add_worker(&self) -> io::Result<()> {
        let builder = thread::Builder::new().name("worker".into()).stack_size(512 << 10);
        builder.spawn(|| board().pool.work()).map(drop)
    }

    /// Queues a job on this thread, which wakes no other.
    #[inline]
    pub fn push(&self, job: Job) {
        match this_worker() {
            Some(worker) => worker.queue.change(|jobs| jobs.push_back(job)),
            None => {
                self.shared.change(|jobs| jobs.push_back(job));
                fence(SeqCst);
                if self.awake.load(SeqCst) == 0 {
                    self.wake(1);
                }
            }
        }
    }

    /// Offers jobs to other threads, and wakes one for each.
    pub fn share(&self, new: impl IntoIterator<Item = Job>) {
        let count = self.shared.change(|jobs| {
            let before = jobs.len();
            jobs.extend(new);
            jobs.len() - before
        });
        self.wake(count);
    }

    /// Has `count` idle threads look for work, starting any that are lacking.
    fn wake(&self, count: usize) {
        fence(SeqCst);
        let count = count.saturating_sub(self.spinning.load(SeqCst));
        let sleepers = count.min(self.sleeping.load(SeqCst));
        if sleepers > 0 {
            board().control.ring_doorbell(u32::try_from(sleepers).unwrap_or(u32::MAX));
        }
        for _ in sleepers..count {
            // Without a new thread the job waits for an old one, and the monitor tries again.
            self.add_worker().ok();
        }
    }

    /// Leaves to others what this thread would have done next, since it will not be back soon.
    pub fn hand_over(&self) {
        let board = board();
        board.host.remind_now();
        board.control.listening.store(0, Relaxed);
        fence(SeqCst);
        board.serve_commands();
        if let Some(worker) = this_worker().filter(|worker| worker.queue.len() > 0) {
            self.give_away(worker, worker.queue.len().min(self.cores));
        }
    }

    fn give_away(&self, worker: &Worker, count: usize) {
        let jobs =
            worker.queue.change(|jobs| jobs.drain(..count.min(jobs.len())).collect::<Vec<_>>());
        let count = jobs.len();
        self.shared.change(|shared| shared.extend(jobs));
        self.wake(count.min(1));
    }

    /// Whether anything waits for this thread.
    #[inline]
    pub fn has_other_work(&self) -> bool {
        this_worker().is_some_and(|worker| worker.queue.len() > 0) || self.has_shared_work()
    }

    #[inline]
    fn has_shared_work(&self) -> bool {
        self.shared.len() > 0 || board().control.commands.has_record()
    }

    /// How many threads are working or spinning.
    pub fn awake(&self) -> usize {
        self.awake.load(SeqCst)
    }

    /// For the monitor: gets jobs to other threads where they have waited since its last call, or
    /// where a core is free. Says whether any job was begun in that time.
    pub fn balance(&self) -> bool {
        let workers = self.workers.lock().clone();
        let busy = workers.iter().filter(|worker| worker.busy.load(Relaxed)).count();
        let (mut turning, mut free_cores) = (false, self.cores.saturating_sub(busy));
        for worker in workers {
            let turns = worker.turns.load(Relaxed);
            let stuck = worker.turns_seen.swap(turns, Relaxed) == turns;
            turning |= !stuck;
            let waiting = worker.queue.len();
            if waiting > 0 && stuck {
                self.give_away(worker, waiting);
            } else if waiting > 0 && free_cores > 0 {
                // Tasks that talk much to those left behind will soon be woken back there.
                free_cores -= 1;
                self.give_away(worker, waiting.div_ceil(2));
            }
        }
        if self.shared.len() > 0 && (!turning || free_cores > 0) {
            self.wake(self.shared.len().min(self.cores));
        }
        turning
    }

    fn work(&self) -> ! {
        let board = board();
        let worker: &'static Apart<Worker> = Box::leak(Box::default());
        WORKER.set(Some(worker));
        self.workers.lock().push(worker);
        crash::prepare_thread();
        self.awake.fetch_add(1, SeqCst);
        board.monitor.rouse();
        let mut spinner = Spinner::default();
        worker.busy.store(true, Relaxed);
        loop {
            listen();
            board.serve_commands();
            let Some(job) = self.shared.pop().or_else(|| worker.queue.pop()) else {
                worker.busy.store(false, Relaxed);
                self.idle(&mut spinner);
                worker.busy.store(true, Relaxed);
                continue;
            };
            worker.turns.store(worker.turns.load(Relaxed) + 1, Relaxed);
            match job {
                Job::Join(run) => run.join(),
                // SAFETY: the job was taken from a queue.
                Job::Resume(task) => unsafe { task.resume() },
            }
        }
    }

    /// Returns when there may be work.
    fn idle(&self, spinner: &mut Spinner) {
        let board = board();
        if board.monitor.use_spare_time() {
            return;
        }
        // One core is the host's.
        let may_spin = self.spinning.fetch_add(1, SeqCst) < (self.cores - 1).max(1);
        let found = may_spin
            && spinner.until(|| {
                listen();
                self.has_shared_work()
            });
        self.spinning.fetch_sub(1, SeqCst);
        if found {
            return;
        }
        let ticket = board.control.doorbell.load(SeqCst);
        self.sleeping.fetch_add(1, SeqCst);
        self.awake.fetch_sub(1, SeqCst);
        board.control.listening.store(0, Relaxed);
        fence(SeqCst);
        if !self.has_shared_work() {
            futex::wait(&board.control.doorbell, ticket, None, Scope::Shared);
        }
        self.awake.fetch_add(1, SeqCst);
        self.sleeping.fetch_sub(1, SeqCst);
        board.monitor.rouse();
    }
}

/// Tells the host that it need not ring the doorbell. Sleepers and the monitor take that back.
#[inline]
fn listen() {
    let listening = &board().control.listening;
    if listening.load(Relaxed) == 0 {
        listening.store(1, Relaxed);
    }
}
