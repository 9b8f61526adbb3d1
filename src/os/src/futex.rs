//! Sleeping on a word of memory.

use std::sync::atomic::AtomicU32;
use std::time::Duration;

use rustix::io::Errno;
use rustix::thread::futex::{self, Flags, Timespec};

/// Who may wait on a word. Its waiters and wakers must all name the same scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Threads of this process. This is the quicker kind.
    Private,
    /// Every process that maps the word.
    Shared,
}

impl Scope {
    fn flags(self) -> Flags {
        match self {
            Self::Private => Flags::PRIVATE,
            Self::Shared => Flags::empty(),
        }
    }
}

/// Sleeps while `word` holds `expected`. Returns `false` if the time ran out.
///
/// It may return early for no reason, so check the condition again.
pub fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>, scope: Scope) -> bool {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    futex::wait(word, scope.flags(), expected, timeout.as_ref()) != Err(Errno::TIMEDOUT)
}

/// Wakes up to `count` sleepers, and returns how many there were. Safe in a signal handler.
pub fn wake(word: &AtomicU32, count: u32, scope: Scope) -> usize {
    // The kernel reads the count as signed.
    futex::wake(word, scope.flags(), count.min(i32::MAX.cast_unsigned())).unwrap_or(0)
}

/// Wakes every sleeper, and returns how many there were.
pub fn wake_all(word: &AtomicU32, scope: Scope) -> usize {
    wake(word, u32::MAX, scope)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn a_wait_times_out_only_while_the_word_is_unchanged() {
        let word = AtomicU32::new(1);
        assert!(!wait(&word, 1, Some(Duration::from_millis(1)), Scope::Private));
        assert!(wait(&word, 0, Some(Duration::MAX), Scope::Private));
    }

    #[test]
    fn every_sleeper_is_woken() {
        for scope in [Scope::Private, Scope::Shared] {
            let word = AtomicU32::new(0);
            std::thread::scope(|threads| {
                for _ in 0..3 {
                    threads.spawn(|| {
                        while word.load(SeqCst) == 0 {
                            assert!(wait(&word, 0, Some(Duration::from_secs(30)), scope));
                        }
                    });
                }
                std::thread::sleep(Duration::from_millis(10));
                word.store(1, SeqCst);
                wake_all(&word, scope);
            });
        }
    }
}
