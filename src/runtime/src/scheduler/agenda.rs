//! Each thread's list of steps that it has set in motion and not yet taken.
//!
//! Finishing one command readies the next. Going through a list rather than calling keeps the stack
//! flat however long the chain, and lets a command be finished under a lock that its successors
//! need.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Event, Result};

/// One step in an event's life.
pub(super) enum Task {
    /// Its command is ready to run.
    Run(Arc<Event>),
    /// What its command waited for may have happened.
    Wake(Arc<Event>),
    /// Its own work has ended.
    Conclude(Arc<Event>, Result<()>),
    /// Its own work has ended, and so have all its predecessors.
    Publish(Arc<Event>),
}

impl Task {
    fn take(self) {
        match self {
            Self::Run(event) => event.schedule(),
            Self::Wake(event) => event.wake(),
            Self::Conclude(event, result) => event.conclude(result),
            Self::Publish(event) => event.publish(),
        }
    }
}

/// A first-in, first-out list that owns no heap memory while it is empty.
struct Tasks {
    slots: SmallVec<[Option<Task>; Self::INLINE]>,
    head: usize,
}

impl Tasks {
    const INLINE: usize = 8;

    fn pop(&mut self) -> Option<Task> {
        let task = self.slots.get_mut(self.head)?.take();
        self.head += 1;
        if self.head == self.slots.len() {
            self.slots.clear();
            self.slots.shrink_to_fit();
            self.head = 0;
        } else if self.head >= Self::INLINE && self.head * 2 >= self.slots.len() {
            self.slots.drain(..self.head);
            self.head = 0;
        }
        task
    }
}

struct Agenda {
    /// Whether a caller further up the stack will take the tasks.
    attended: Cell<bool>,
    /// Without a destructor, it stays usable in the application's static destructors.
    tasks: RefCell<ManuallyDrop<Tasks>>,
}

thread_local! {
    static AGENDA: Agenda = const {
        Agenda {
            attended: Cell::new(false),
            tasks: RefCell::new(ManuallyDrop::new(Tasks { slots: SmallVec::new_const(), head: 0 })),
        }
    };
}

impl Agenda {
    fn drain(&self) {
        loop {
            let Some(task) = self.tasks.borrow_mut().pop() else { return };
            // The panic hook has logged it. The other tasks belong to other commands, and must
            // still be taken.
            let _ = catch_unwind(AssertUnwindSafe(|| task.take()));
        }
    }
}

/// Drains the agenda and restores its `attended` flag, even after a panic.
struct Scope<'a> {
    agenda: &'a Agenda,
    was_attended: bool,
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        if !self.was_attended {
            self.agenda.drain();
        }
        self.agenda.attended.set(self.was_attended);
    }
}

/// Runs `work`, putting off the effects of each [`Completion`](super::Completion) and
/// [`Waker`](super::Waker) that it uses until it has returned.
pub fn batch<T>(work: impl FnOnce() -> T) -> T {
    AGENDA.with(|agenda| {
        let _scope = Scope { agenda, was_attended: agenda.attended.replace(true) };
        work()
    })
}

/// Whether this thread is in the middle of a step, which other commands may be waiting for.
pub(super) fn is_attended() -> bool {
    AGENDA.with(|agenda| agenda.attended.get())
}

/// Runs `work` with nothing put off. A wait that is nested in a task needs this, or it might wait
/// for itself.
pub(super) fn unbatched<T>(work: impl FnOnce() -> T) -> T {
    AGENDA.with(|agenda| {
        let _scope = Scope { agenda, was_attended: agenda.attended.get() };
        agenda.drain();
        agenda.attended.set(false);
        work()
    })
}

/// Takes the step now, or when the enclosing [`batch`] ends.
pub(super) fn push(task: Task) {
    AGENDA.with(|agenda| {
        let _scope = Scope { agenda, was_attended: agenda.attended.replace(true) };
        agenda.tasks.borrow_mut().slots.push(Some(task));
    });
}
