//! Short waits that avoid the cost of sleeping.
//!
//! A partner on another core answers within a few microseconds. One that takes longer may be waiting
//! for this very core, so after that time every look is followed by a yield. On a crowded machine,
//! though, a yield hands some stranger a whole time slice, while a sleeper is woken at once. So a
//! slow yield makes the process's spinners give up where they would have yielded, for a while.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::clock::now_ns;

/// How long to keep the core before offering it to others.
const KEEP_CORE_NS: u64 = 6_000;
/// What a yield counts for at most. If it takes longer the core has done other work, such as the partner's.
const YIELD_NS: u64 = 3_000;
/// A yield that takes this long gave the core to something other than a quick partner.
const SLOW_YIELD_NS: u64 = 500_000;
/// After one, spinners do not yield for this many times as long, which bounds the time lost.
const BACKOFF_FACTOR: u64 = 20;
/// The longest that they go without yielding. The process may simply have been stopped.
const LONGEST_BACKOFF_NS: u64 = 1_000_000_000;

/// Looks between two readings of the clock, which costs more than a look.
const LOOKS_PER_READING: u32 = 4;

/// On a single core the partner cannot run until we yield.
static SINGLE_CORE: LazyLock<bool> =
    LazyLock::new(|| rustix::thread::sched_getaffinity(None).is_ok_and(|cpus| cpus.count() == 1));

/// Whether it is no use looking for a partner's answer before the first pause.
#[inline]
pub fn is_single_core() -> bool {
    *SINGLE_CORE
}

/// When spinners may yield again.
static YIELD_FROM_NS: AtomicU64 = AtomicU64::new(0);

/// Offers the core to others, and says for how long, if it did.
fn give_way(now: u64) -> Option<u64> {
    if now < YIELD_FROM_NS.load(Ordering::Relaxed) {
        return None;
    }
    rustix::thread::sched_yield();
    let took = now_ns() - now;
    if took > SLOW_YIELD_NS {
        let backoff = (took * BACKOFF_FACTOR).min(LONGEST_BACKOFF_NS);
        YIELD_FROM_NS.fetch_max(now + took + backoff, Ordering::Relaxed);
    }
    Some(took)
}

/// Paces a polling loop. Making one costs nothing: its time starts at the first pause.
#[derive(Debug)]
pub struct Spinner {
    budget_ns: u64,
    started: Option<u64>,
    looks: u32,
}

impl Spinner {
    /// A spinner that gives up once it has had the core for `budget`.
    #[inline]
    pub fn new(budget: Duration) -> Self {
        let budget_ns = u64::try_from(budget.as_nanos()).unwrap_or(u64::MAX);
        Self { budget_ns, started: None, looks: 0 }
    }

    /// Waits a moment. Returns `false` once the caller should sleep: at the latest when the budget is spent.
    #[inline]
    pub fn pause(&mut self) -> bool {
        if self.looks.is_multiple_of(LOOKS_PER_READING) {
            let now = now_ns();
            let spent = now - *self.started.get_or_insert(now);
            if spent >= self.budget_ns {
                return false;
            }
            if spent >= KEEP_CORE_NS || *SINGLE_CORE {
                let took = give_way(now);
                let away = took.map_or(0, |took| took.saturating_sub(YIELD_NS));
                self.budget_ns = self.budget_ns.saturating_add(away);
                return took.is_some();
            }
        }
        self.looks = self.looks.wrapping_add(1);
        std::hint::spin_loop();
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
            looks == 2
        }));
        assert_eq!(looks, 2);
    }

    #[test]
    fn polling_gives_up() {
        assert!(!until(Duration::from_micros(200), || false));
    }

    #[test]
    fn after_a_slow_yield_a_spinner_gives_up_rather_than_yield() {
        YIELD_FROM_NS.store(u64::MAX, Ordering::Relaxed);
        assert_eq!(give_way(now_ns()), None);
    }
}
