//! Short waits that avoid the cost of sleeping.
//!
//! A partner on another core answers within a microsecond. One that takes longer may be waiting
//! for this very core, so after that time every look is followed by a yield.

use std::sync::LazyLock;
use std::time::Duration;

use crate::clock::now_ns;

/// How long to keep the core before offering it to others.
const KEEP_CORE_NS: u64 = 1_000;

/// Looks between two readings of the clock, which costs more than a look.
const LOOKS_PER_READING: u32 = 4;

/// On a single core the partner cannot run until we yield.
static SINGLE_CORE: LazyLock<bool> =
    LazyLock::new(|| rustix::thread::sched_getaffinity(None).is_ok_and(|cpus| cpus.count() == 1));

/// Paces a polling loop. Making one costs nothing: its time starts at the first pause.
#[derive(Debug)]
pub struct Spinner {
    budget_ns: u64,
    started: Option<u64>,
    looks: u32,
    yielding: bool,
}

impl Spinner {
    /// A spinner that gives up after `budget`.
    #[inline]
    pub fn new(budget: Duration) -> Self {
        let budget_ns = u64::try_from(budget.as_nanos()).unwrap_or(u64::MAX);
        Self { budget_ns, started: None, looks: 0, yielding: false }
    }

    /// Waits a moment. Returns `false` once the budget is spent and the caller should sleep.
    #[inline]
    pub fn pause(&mut self) -> bool {
        if self.yielding || self.looks.is_multiple_of(LOOKS_PER_READING) {
            let now = now_ns();
            let spent = now - *self.started.get_or_insert(now);
            if spent >= self.budget_ns {
                return false;
            }
            self.yielding = spent >= KEEP_CORE_NS || *SINGLE_CORE;
        }
        self.looks = self.looks.wrapping_add(1);
        if self.yielding {
            std::thread::yield_now();
        } else {
            std::hint::spin_loop();
        }
        true
    }
}

/// Polls `ready` for up to `budget`, and returns its last answer.
#[inline]
pub fn until(budget: Duration, mut ready: impl FnMut() -> bool) -> bool {
    let mut spinner = Spinner::new(budget);
    while !ready() {
        if !spinner.pause() {
            return ready();
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_stops_at_the_first_yes() {
        let mut looks = 0;
        assert!(until(Duration::MAX, || {
            looks += 1;
            looks == 10
        }));
        assert_eq!(looks, 10);
    }

    #[test]
    fn polling_gives_up_no_sooner_than_asked() {
        let started = now_ns();
        assert!(!until(Duration::from_micros(200), || false));
        assert!(now_ns() - started >= 200_000);
    }
}
