//! An interrupt that a kernel driver turns into a signal, as those of the PCIe and SoC designs do.
//!
//! The driver masks the interrupt and signals one thread. The library's signal handler calls the
//! runtime's handler and unmasks. If the cause is still there, the next signal follows at once. If
//! the thread blocks the signal or has ended, the interrupt stays masked.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::{mem, ptr};

use fabricl_os::signals::{self, MaskGuard, SignalSet};

/// The signal of the SoC driver. The PCIe library takes the highest one that has no handler.
const SOC_SIGNAL: c_int = 44;

/// The signal in use, and what its handler calls.
static INSTALLED: OnceLock<(c_int, fn())> = OnceLock::new();

/// The thread that a driver signals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The one that opened or programmed the board.
    Opener,
    /// The one that last called the driver.
    LatestCaller,
}

/// Has the signal call `service`, from the first opening of a board on.
pub fn install(target: Target, service: fn()) {
    let free = |signal: &c_int| !SignalSet::caught().contains(*signal);
    INSTALLED.get_or_init(|| {
        let highest_first = (libc::SIGRTMIN()..=libc::SIGRTMAX()).rev().filter(free);
        let mut wanted =
            highest_first.filter(|_| target == Target::LatestCaller).chain([SOC_SIGNAL]);
        (wanted.find(|&signal| catch(signal)).unwrap_or(SOC_SIGNAL), service)
    });
}

/// Unlike the vendors' libraries, this one has interrupted system calls restart: what the
/// application does about `EINTR` is no concern of a runtime's.
fn catch(signal: c_int) -> bool {
    extern "C" fn on_signal(_: c_int) {
        // SAFETY: `errno` is this thread's own.
        let errno = unsafe { *libc::__errno_location() };
        INSTALLED.get().inspect(|(_, service)| service());
        // SAFETY: as above.
        unsafe { *libc::__errno_location() = errno };
    }
    // SAFETY: zeros are a valid action with an empty mask, and the handler stays loaded.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = (on_signal as *const c_void).addr();
        action.sa_flags = libc::SA_RESTART;
        libc::sigaction(signal, &raw const action, ptr::null_mut()) == 0
    }
}

/// Holds the signal back for one call into the library. The locks that the call takes stand for a
/// kernel driver's, under which no signal is delivered.
#[inline]
pub fn hold_back() -> Option<MaskGuard> {
    INSTALLED.get().map(|_| signals::block_all())
}

/// One board's interrupt in its kernel driver.
pub struct Driver {
    target: Target,
    thread: AtomicI32,
    masked: AtomicBool,
    /// The thread that has been signalled and has not yet run the handler, or 0.
    signalled: AtomicI32,
}

impl Driver {
    /// That of a board which this thread opens.
    pub fn new(target: Target) -> Self {
        Self { target, thread: this_thread().into(), masked: true.into(), signalled: 0.into() }
    }

    /// Notes that this thread has opened the board again, which masks the interrupt.
    pub fn note_reopening(&self) {
        self.thread.store(this_thread(), Relaxed);
        self.masked.store(true, SeqCst);
    }

    /// Notes that this thread has called the driver.
    pub fn note_call(&self) {
        if self.target == Target::LatestCaller {
            self.thread.store(this_thread(), Relaxed);
        }
    }

    /// Sends the signal for a raised line, unless the interrupt is masked.
    pub fn fire(&self) {
        if !self.masked.swap(true, SeqCst) {
            self.signal();
        }
    }

    fn signal(&self) {
        if let Some(&(signal, _)) = INSTALLED.get() {
            let thread = self.thread.load(Relaxed);
            self.signalled.store(thread, SeqCst);
            // SAFETY: the signal has a handler, and goes to a thread of this process or to none.
            unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, signal) };
        }
    }

    /// Whether the signal that this thread is handling is this board's.
    pub fn claim_signal(&self) -> bool {
        self.signalled.compare_exchange(this_thread(), 0, SeqCst, SeqCst).is_ok()
    }

    /// Lets the interrupt through, which fires at once if its line is raised.
    ///
    /// A line that is still raised never sees the mask open. The thread that watches it could
    /// otherwise take this turn and be descheduled before it signals, which would pause a storm.
    pub fn unmask(&self, line_is_raised: impl Fn() -> bool) {
        self.note_call();
        let raised = line_is_raised();
        self.masked.store(raised, SeqCst);
        if raised {
            self.signal();
        } else if line_is_raised() {
            self.fire();
        }
    }
}

fn this_thread() -> c_int {
    // SAFETY: it has no precondition.
    unsafe { libc::gettid() }
}
