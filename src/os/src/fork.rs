//! Telling that an object was inherited through `fork`, without a system call.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicU32 = AtomicU32::new(0);

extern "C" fn count_fork() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
}

/// The process in which something was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin(u32);

impl Origin {
    /// The calling process.
    pub fn here() -> Self {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            // SAFETY: the handler only touches an atomic, which is allowed after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
        });
        Self(GENERATION.load(Ordering::Relaxed))
    }

    /// Whether the caller is a forked descendant of that process, and so has none of its threads.
    #[inline]
    pub fn is_forked(self) -> bool {
        self.0 != GENERATION.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_child_sees_the_fork() {
        let origin = Origin::here();
        let mut status = -1;
        // SAFETY: the child reads atomics and exits, without running any destructor.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(i32::from(!origin.is_forked() || Origin::here().is_forked())),
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        assert_eq!(status, 0);
        assert!(!origin.is_forked());
    }
}
