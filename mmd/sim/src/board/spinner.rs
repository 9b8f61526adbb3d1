//! How a worker waits for the next command before it goes to sleep.
//!
//! On a core of its own it simply spins. On the host's core every moment of that delays the very
//! command that it waits for, so it moves to another core if it may, and otherwise yields.
//!
//! A launch that is shared needs the host's core too. The worker that helped there stays, and takes
//! turns with the host by yielding, which is far quicker than being woken for the next launch.

use std::hint::spin_loop;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_os::clock::now_ns;
use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity, sched_yield};

use crate::board::Board;

/// How long a worker waits before it sleeps.
const SPIN_NS: u64 = 100_000;
/// Looks between two readings of the clock.
const LOOKS: u32 = 16;
/// A yield that takes this long gave the core to something other than our host.
const SLOW_YIELD_NS: u64 = 500_000;
/// For so long after that, the worker sleeps instead of yielding: a sleeper is woken at once.
const NO_YIELD_NS: u64 = 100_000_000;
/// The least time between two attempts to leave the host's core.
const MOVE_EVERY_NS: u64 = 2_000_000;

/// What one worker has learnt of its surroundings.
#[derive(Default)]
pub struct Spinner {
    next_move_ns: u64,
    next_yield_ns: u64,
}

impl Spinner {
    /// Polls `ready` for a short time, and returns its last answer.
    pub fn until(&mut self, board: &Board, ready: impl Fn() -> bool) -> bool {
        let mut deadline = None;
        loop {
            let cpu = sched_getcpu();
            let beside_host = is_hosts(board, cpu);
            if ready() {
                return true;
            }
            for _ in 1..if beside_host { 1 } else { LOOKS } {
                spin_loop();
                if ready() {
                    return true;
                }
            }
            let now = now_ns();
            board.host.interrupt_if_overdue(now);
            if now >= *deadline.get_or_insert(now + SPIN_NS) {
                return false;
            }
            if !beside_host {
                continue;
            }
            // Another worker can do the waiting, and this core is then ours for the next large launch.
            if board.pool.awake() > 1 || !(self.leave(cpu, now) || self.yield_core(now)) {
                return false;
            }
        }
    }

    /// The same while this worker [is spare](is_spare), yielding between looks.
    pub fn yield_until(&mut self, board: &Board, ready: impl Fn() -> bool) -> bool {
        let deadline = now_ns() + SPIN_NS;
        while !ready() {
            let now = now_ns();
            board.host.interrupt_if_overdue(now);
            if now >= deadline || !is_spare(board) || !self.yield_core(now) {
                return false;
            }
        }
        true
    }

    /// Moves this thread off a core unless it has lately tried to, and says whether it did.
    fn leave(&mut self, cpu: usize, now: u64) -> bool {
        if now < self.next_move_ns {
            return false;
        }
        self.next_move_ns = now + MOVE_EVERY_NS;
        leave_core(cpu)
    }

    /// Offers the core to the host, and says whether it did.
    fn yield_core(&mut self, now: u64) -> bool {
        if now < self.next_yield_ns {
            return false;
        }
        sched_yield();
        let after = now_ns();
        if after - now > SLOW_YIELD_NS {
            self.next_yield_ns = after + NO_YIELD_NS;
        }
        true
    }
}

#[inline]
fn is_hosts(board: &Board, cpu: usize) -> bool {
    board.control.host_cpu.load(Relaxed) as usize == cpu
}

/// Whether this worker is on the host's core, and another can wait for commands.
pub fn is_spare(board: &Board) -> bool {
    is_hosts(board, sched_getcpu()) && board.pool.awake() > 1
}

/// Moves this thread off a core, without tying it to any other, and says whether it did.
pub fn leave_core(cpu: usize) -> bool {
    let Ok(allowed) = sched_getaffinity(None) else { return false };
    let mut others = allowed;
    others.unset(cpu);
    let moved = others.count() > 0 && sched_setaffinity(None, &others).is_ok();
    moved && sched_setaffinity(None, &allowed).is_ok()
}
