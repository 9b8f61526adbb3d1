//! The thread that watches over the others.
//!
//! Workers do the quick thing and assume that kernels are short. The monitor mends that where they
//! are not. It also rings tasks' alarms and looks for deadlocks. It ticks only while the board is
//! active, so an idle board uses no processor time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, fence};
use std::thread;
use std::time::Duration;

use fabricl_os::clock::now_ns;
use fabricl_os::futex::{self, Scope};
use parking_lot::Mutex;

use crate::board::board;
use crate::deadlock::{self, Watchdog};
use crate::task::Task;

/// The time between ticks while workers change jobs, and while each stays with one.
const TICK_NS: u64 = 1_000_000;
const SLOW_TICK_NS: u64 = 4_000_000;
/// How long it keeps ticking after a command, so that not every launch has to wake it.
const LINGER_NS: u64 = 20_000_000;
/// How often it tries again to write an I/O channel that takes no more.
const FLUSH_AGAIN_NS: u64 = 20_000_000;

/// What other threads share with the monitor.
#[derive(Default)]
pub struct Monitor {
    /// 1 while it sleeps for longer than a tick.
    dozing: AtomicU32,
    /// Every task that has ever paused, until some time after its end.
    tasks: Mutex<Vec<Arc<Task>>>,
    /// Whether some restless task may be parked.
    any_restless: AtomicBool,
    /// Whether some I/O channel may have items to write.
    any_unwritten: AtomicBool,
}

/// Starts the thread.
pub fn start() -> io::Result<()> {
    let builder = thread::Builder::new().name("monitor".into()).stack_size(512 << 10);
    builder.spawn(|| board().monitor.run()).map(drop)
}

impl Monitor {
    /// Makes it tick. A worker calls this when it has woken up.
    pub fn rouse(&self) {
        if self.dozing.load(SeqCst) != 0 && self.dozing.swap(0, SeqCst) != 0 {
            futex::wake(&self.dozing, 1, Scope::Private);
        }
    }

    /// Adds a task to those whose alarms it rings and whose waits it reports.
    pub fn watch(&self, task: Arc<Task>) {
        self.tasks.lock().push(task);
    }

    /// Notes that a restless task is about to park.
    pub fn note_restless(&self) {
        self.any_restless.store(true, Relaxed);
    }

    /// Notes that an I/O channel has items to write.
    #[inline]
    pub fn note_unwritten(&self) {
        self.any_unwritten.store(true, Relaxed);
    }

    /// For a worker with nothing to do: does what can wait for such a time. Says whether that made work.
    #[inline]
    pub fn use_spare_time(&self) -> bool {
        self.flush_ports();
        let wanted = self.any_restless.load(Relaxed) && board().is_in_demand();
        if wanted {
            self.any_restless.store(false, Relaxed);
            let tasks = self.tasks.lock();
            tasks.iter().filter(|task| task.restless.load(Relaxed)).cloned().for_each(Task::wake);
        }
        wanted
    }

    #[inline]
    fn flush_ports(&self) {
        if self.any_unwritten.load(Relaxed)
            && self.any_unwritten.swap(false, SeqCst)
            && board().instance().is_some_and(|instance| !instance.flush_ports())
        {
            self.note_unwritten();
        }
    }

    fn run(&self) -> ! {
        let board = board();
        let mut watchdog = Watchdog::default();
        let (mut commands, mut linger_until) = (0, 0);
        loop {
            let now = now_ns();
            // Workers that do come round say so again at once.
            board.control.listening.store(0, Relaxed);
            fence(SeqCst);
            let turning = board.pool.balance();
            if !turning {
                board.serve_commands();
            }
            board.host.remind(now);
            self.flush_ports();
            if std::mem::replace(&mut commands, board.control.commands.consumed()) != commands {
                linger_until = now + LINGER_NS;
            }

            // A worker that wakes from here on rouses us, so no alarm that it sets is missed.
            self.dozing.store(1, SeqCst);
            let awake = board.pool.awake() > 0;
            let tasks = self.live_tasks();
            watchdog.look(now, &tasks);
            let mut next = ring_alarms(now, tasks);
            if awake || now < linger_until || board.host.awaits_collection() {
                self.dozing.store(0, SeqCst);
                let tick = if turning || !awake { TICK_NS } else { SLOW_TICK_NS };
                thread::sleep(Duration::from_nanos(
                    tick.min(next.saturating_sub(now).max(TICK_NS)),
                ));
                continue;
            }
            if board.in_flight.load(Relaxed) > 0 {
                next = next.min(now + deadlock::LOOK_EVERY_NS);
            }
            if self.any_unwritten.load(Relaxed) {
                next = next.min(now + FLUSH_AGAIN_NS);
            }
            let time = (next != u64::MAX).then(|| Duration::from_nanos(next.saturating_sub(now)));
            futex::wait(&self.dozing, 1, time, Scope::Private);
            if self.dozing.swap(0, SeqCst) == 0 {
                // Workers get a whole tick before they count as stuck.
                thread::sleep(Duration::from_nanos(TICK_NS));
            }
        }
    }

    fn live_tasks(&self) -> Vec<Arc<Task>> {
        let mut tasks = self.tasks.lock();
        tasks.retain(|task| !task.has_ended());
        tasks.clone()
    }
}

/// Wakes the tasks whose time has come, and returns when the next one's does.
fn ring_alarms(now: u64, tasks: Vec<Arc<Task>>) -> u64 {
    let mut next = u64::MAX;
    for task in tasks.into_iter().filter(|task| task.parked().is_some()) {
        match task.alarm_ns.load(Relaxed) {
            0 => {}
            alarm if alarm <= now => task.wake(),
            alarm => next = next.min(alarm),
        }
    }
    next
}

/// The end of a nap that is the task's `count`th in a row. Naps double from one tick to at most
/// `longest_ns`, and end on multiples of their length, so that many tasks share one wake-up.
pub fn alarm(count: u32, longest_ns: u64) -> u64 {
    let length = (TICK_NS << count.min(20)).min(longest_ns);
    (now_ns() + 1).next_multiple_of(length)
}
