//! A running child, as its parent sees it.

use std::fmt;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitId, WaitIdOptions};

use crate::descriptor::above_stdio;
use crate::fork::Origin;

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
    /// The application ignores `SIGCHLD`, or collected the status itself.
    Unknown,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(libc::SIGKILL) => f.write_str("was killed (SIGKILL)"),
            Self::Signal(libc::SIGSEGV) => f.write_str("crashed (SIGSEGV)"),
            Self::Signal(libc::SIGABRT) => f.write_str("aborted (SIGABRT)"),
            Self::Signal(libc::SIGXFSZ) => f.write_str("exceeded `ulimit -f` (SIGXFSZ)"),
            Self::Signal(signal) => write!(f, "was killed by signal {signal}"),
            Self::Unknown => f.write_str("ended"),
        }
    }
}

/// A child process. Dropping it kills the child, with whatever that has started, and reaps it.
#[derive(Debug)]
pub struct Child {
    pid: Pid,
    pidfd: Option<OwnedFd>,
    socket: UnixStream,
    exit: OnceLock<Exit>,
    origin: Origin,
}

impl Child {
    pub(super) fn adopt(pid: Pid, socket: UnixStream) -> Self {
        let pidfd = process::pidfd_open(pid, PidfdFlags::empty());
        let exit = match pidfd {
            Err(Errno::SRCH) => OnceLock::from(Exit::Unknown),
            _ => OnceLock::new(),
        };
        let pidfd = pidfd.ok().and_then(|pidfd| above_stdio(pidfd).ok());
        Self { pid, pidfd, socket, exit, origin: Origin::here() }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.pid.as_raw_pid().cast_unsigned()
    }

    /// Our end of the socket. It hangs up when the child ends.
    pub fn socket(&self) -> &UnixStream {
        &self.socket
    }

    /// A descriptor that becomes readable when the child ends. Valgrind offers none.
    pub fn pidfd(&self) -> Option<BorrowedFd<'_>> {
        self.pidfd.as_ref().map(AsFd::as_fd)
    }

    /// How the child ended, if it has.
    pub fn try_wait(&self) -> Option<Exit> {
        self.reap(WaitIdOptions::NOHANG)
    }

    /// Waits for the child to end.
    pub fn wait(&self) -> Exit {
        self.reap(WaitIdOptions::empty()).unwrap_or(Exit::Unknown)
    }

    /// Kills the child and its process group. In a forked copy of the parent this does nothing.
    pub fn kill(&self) {
        // Once the child has been reaped, its id may be another process's.
        if !self.origin.is_forked() && self.try_wait().is_none() {
            // Failure means that it has just ended.
            process::kill_process_group(self.pid, Signal::KILL).ok();
        }
    }

    fn reap(&self, options: WaitIdOptions) -> Option<Exit> {
        if let Some(&exit) = self.exit.get() {
            return Some(exit);
        }
        let id = || self.pidfd().map_or(WaitId::Pid(self.pid), WaitId::PidFd);
        let exit = match retry_on_intr(|| process::waitid(id(), options | WaitIdOptions::EXITED)) {
            Ok(None) => return None,
            Ok(Some(status)) => (status.exit_status().map(Exit::Code))
                .or(status.terminating_signal().map(Exit::Signal))
                .unwrap_or(Exit::Unknown),
            Err(_) => Exit::Unknown,
        };
        Some(*self.exit.get_or_init(|| exit))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.origin.is_forked() {
            self.kill();
            self.wait();
        }
    }
}
