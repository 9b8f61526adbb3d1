//! The interrupt line, and the thread that watches it and the board process.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use fabricl_os::descriptor::above_stdio;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use super::Card;
use crate::{Context, Result};

/// The interrupt is a level, so it comes again while its cause stays: first after this time, and
/// then at doubling intervals.
const FIRST_REPEAT: Duration = Duration::from_millis(1);
const LAST_REPEAT: Duration = Duration::from_millis(500);

/// What wakes the interrupt thread. The board process has it too.
#[derive(Debug)]
pub struct Line(OwnedFd);

impl Line {
    /// A line that is down.
    pub fn new() -> Result<Self> {
        let flags = EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK;
        let line = eventfd(0, flags).map_or_else(|errno| Err(errno.into()), above_stdio);
        line.map(Self).context("cannot make the board's interrupt line")
    }

    /// Has the thread look at the board.
    pub fn raise(&self) {
        rustix::io::write(&self.0, &1u64.to_ne_bytes()).ok();
    }
}

impl AsFd for Line {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Calls `interrupt`, with no lock held, whenever a kernel needs attention, until the card closes.
pub fn watch(card: &Card, interrupt: impl Fn()) {
    let line = &card.hardware.line;
    let mut repeat: Option<Duration> = None;
    while !card.is_closed() {
        let lifeline = card.interface.lock().fabric.lifeline();
        let mut sources = vec![PollFd::new(line, PollFlags::IN)];
        sources.extend(lifeline.as_ref().map(|socket| PollFd::new(socket, PollFlags::empty())));
        poll(&mut sources, repeat.and_then(|time| Timespec::try_from(time).ok()).as_ref()).ok();
        let raised = rustix::io::read(line, &mut [0; 8]).is_ok();
        if sources.get(1).is_some_and(|socket| !socket.revents().is_empty()) {
            card.interface.lock().fabric.notice_death();
        }
        repeat = card.interrupts().then(|| {
            interrupt();
            repeat.filter(|_| !raised).map_or(FIRST_REPEAT, |time| LAST_REPEAT.min(time * 2))
        });
    }
}
