//! Helper processes that take nothing from the application but what they are given.
//!
//! A child runs in a process group of its own, so the terminal's signals do not reach it. It stays in
//! the session, since Linux schedules sessions apart and a yield seldom crosses them. It starts with
//! default signal handling and without `LD_PRELOAD`. It reports over a socket, because an
//! application that ignores `SIGCHLD`, or reaps every child, leaves us no exit status.

mod child;
mod command;
mod message;
mod parent;

pub use child::{Child, Exit};
pub use command::{CallError, Command};
pub use message::{receive, send};
pub use parent::Parent;

/// The child's descriptor for the socket. Those passed to it follow.
const SOCKET: i32 = 3;

/// Tells the child its parent's process id and the number of descriptors passed, as `ID,COUNT`.
const HANDOVER: &str = "FABRICL_PARENT";
