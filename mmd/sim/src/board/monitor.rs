//! The thread that watches over the others.
//!
//! Workers do the quick thing and assume that kernels are short. The monitor mends that where they
//! are not. It also rings tasks' alarms and runs the watchdog. It ticks only while the board is
//! active, so an idle board uses no processor time.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;
use std::{io, mem, thread};

use fabricl_os::clock::now_ns;
use fabricl_os::futex::{self, Scope};

use crate::pool::Thread;
use crate::server::Server;
use crate::task::Task;
use crate::wait::Reason;
use crate::watchdog::Watchdog;

/// The time between ticks while workers change tasks, and while each stays with one.
const TICK_NS: u64 = 1_000_000;
const SLOW_TICK_NS: u64 = 4_000_000;
/// How long it keeps ticking after a launch, so that not every launch has to wake it.
const LINGER_NS: u64 = 20_000_000;
/// How often it tries again to write an I/O channel that takes no more.
const FLUSH_AGAIN_NS: u64 = 20_000_000;

/// Starts the thread.
pub fn start(server: &'static Server) -> io::Result<()> {
    let builder = thread::Builder::new().name("monitor".into()).stack_size(512 << 10);
    builder.spawn(|| run(server)).map(drop)
}

/// Makes it tick. A worker calls this when it has woken up.
pub fn wake(server: &Server) {
    let sleeps = &server.monitor_sleeps;
    if sleeps.load(SeqCst) != 0 && sleeps.swap(0, SeqCst) != 0 {
        futex::wake(sleeps, 1, Scope::Private);
    }
}

fn run(server: &Server) -> ! {
    let (board, sleeps) = (server.board, &server.monitor_sleeps);
    let (this, mut watchdog) = (board.pool.outside_thread(), Watchdog::new(board));
    let (mut launches, mut linger_until) = (0, 0);
    loop {
        let now = now_ns();
        // Workers that do come round say so again at once.
        board.pool.stop_listening();
        let turning = board.pool.balance();
        if !turning {
            server.serve_commands(this);
        }
        board.host.interrupt_if_overdue(now);
        server.do_chores(this);
        if mem::replace(&mut launches, board.launches.load(Relaxed)) != launches {
            linger_until = now + LINGER_NS;
            // The host may be watching a variable through launches that are too short to be seen.
            board.watched_until_ns.fetch_max(linger_until, Relaxed);
        }

        // A worker that wakes from here on wakes us, so no alarm that it sets is missed.
        sleeps.store(1, SeqCst);
        let active = board.pool.is_active();
        let mut next = u64::MAX;
        if let Some(current) = server.current() {
            let tasks = current.instance.tasks.live();
            watchdog.look(now, &current, &tasks, &server.host_polls, || server.is_behind());
            next = ring_alarms(now, tasks, board.is_watched(now), this);
        }
        if active || now < linger_until || board.host.awaits_collection() {
            sleeps.store(0, SeqCst);
            let tick = if turning || !active { TICK_NS } else { SLOW_TICK_NS };
            thread::sleep(Duration::from_nanos(tick.min(next.saturating_sub(now).max(TICK_NS))));
            continue;
        }
        if board.is_watched(now) {
            next = next.min(watchdog.next_look_ns());
        }
        if board.any_unwritten.load(Relaxed) {
            next = next.min(now + FLUSH_AGAIN_NS);
        }
        let time = (next != u64::MAX).then(|| Duration::from_nanos(next.saturating_sub(now)));
        futex::wait(sleeps, 1, time, Scope::Private);
        if sleeps.swap(0, SeqCst) == 0 {
            // Workers get a whole tick before they count as stuck.
            thread::sleep(Duration::from_nanos(TICK_NS));
        }
    }
}

/// Wakes the tasks whose time has come, and returns when the next one's does. That of a task which
/// was suspended just as the host began to watch has come too.
fn ring_alarms(now: u64, tasks: Vec<Arc<Task>>, is_watched: bool, this: &Thread) -> u64 {
    let mut next = u64::MAX;
    for task in tasks {
        let Some(alarm) = task.alarm_ns() else { continue };
        if alarm <= now || is_watched && task.parked() == Some(Reason::Suspended) {
            task.wake(this);
        } else {
            next = next.min(alarm);
        }
    }
    next
}
