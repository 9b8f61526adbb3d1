//! Sleeping until a board, or another thread, has news.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use fabricl_os::futex::{self, Scope};

/// Wakes the threads that wait for a board.
///
/// Take a [`ticket`](Self::ticket), look for work, then [`wait`](Self::wait) with that ticket: a ring
/// in between is not lost.
#[derive(Debug, Default)]
pub struct Doorbell {
    rings: AtomicU32,
    sleepers: AtomicU32,
}

impl Doorbell {
    /// Stands for all the rings so far.
    pub fn ticket(&self) -> u32 {
        self.rings.load(SeqCst)
    }

    /// Wakes every waiter. Safe in a signal handler, and makes no system call if nobody sleeps.
    pub fn ring(&self) {
        self.rings.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) != 0 {
            futex::wake_all(&self.rings, Scope::Private);
        }
    }

    /// Sleeps unless it has rung since `ticket` was taken. Returns whether it has; it may wake early.
    pub fn wait(&self, ticket: u32, timeout: Option<Duration>) -> bool {
        self.sleepers.fetch_add(1, SeqCst);
        futex::wait(&self.rings, ticket, timeout, Scope::Private);
        self.sleepers.fetch_sub(1, SeqCst);
        self.ticket() != ticket
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_before_the_wait_is_kept() {
        let bell = Doorbell::default();
        let ticket = bell.ticket();
        assert!(!bell.wait(ticket, Some(Duration::from_millis(1))));
        bell.ring();
        assert!(bell.wait(ticket, None));
    }

    #[test]
    fn a_ring_wakes_a_sleeper() {
        let bell = Doorbell::default();
        let ticket = bell.ticket();
        std::thread::scope(|scope| {
            scope.spawn(|| while !bell.wait(ticket, None) {});
            while bell.sleepers.load(SeqCst) == 0 {
                std::thread::yield_now();
            }
            bell.ring();
        });
        assert_eq!(bell.sleepers.load(SeqCst), 0);
    }
}
