//! What a running kernel has at hand when it calls on the board.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::{fmt, ptr, slice};

use fabricl_format::finding::{Finding, Kind};

use crate::board::Board;
use crate::check::extents::ExtentCache;
use crate::check::trace::Trace;
use crate::check::{self, Outcome};
use crate::code::Kernel;
use crate::instance::Instance;
use crate::polling::{Caller, Poller};
use crate::profile::Meter;
use crate::run::Run;
use crate::task::{self, Fiber};
use crate::wait::{Access, Attempt};
use crate::workspace::Layout;

/// A task that has done without so many accesses may be in a loop that needs them to end.
const MAX_SKIPPED: u32 = 1 << 18;

/// It lives on the fiber's stack, above the kernel's frames.
pub struct Context<'a> {
    /// The board.
    pub board: &'static Board,
    /// The design.
    pub instance: &'a Instance,
    /// The kernel.
    pub kernel: &'a Kernel,
    /// The launch or replica.
    pub run: &'a Run,
    /// The fiber.
    pub fiber: Fiber<'a>,
    /// Where its memory is.
    pub layout: Layout,
    /// Its run of failed polls.
    pub poller: RefCell<Poller>,
    /// The allocations that it has used lately.
    pub extents: RefCell<ExtentCache>,
    /// What follows its accesses, if any check does.
    pub trace: RefCell<Option<Box<Trace>>>,
    /// What it counts with, if it was built for a profile.
    pub meter: Option<Box<Meter<'a>>>,
    /// How many bad accesses it has done without.
    pub skipped: Cell<u32>,
    /// The I/O channels that it has written.
    pub written_files: RefCell<Vec<u32>>,
    /// How often it has gone round a loop that waits on memory.
    pub spins: Cell<u64>,
    /// How many groups it has taken.
    pub groups: Cell<u64>,
}

impl<'a> Context<'a> {
    /// The context of the fiber on this thread, if any. It is valid until that fiber ends.
    #[inline]
    pub fn current() -> *const Self {
        task::fiber_local().cast()
    }

    /// That of the kernel that calls a service. Nothing else may ask.
    #[inline]
    pub fn of_caller() -> &'a Self {
        // SAFETY: kernels run only on fibers, and the reference does not outlive the service's call.
        unsafe { &*Self::current() }
    }

    /// Makes it the current one whenever its fiber runs. It must not move afterwards.
    pub fn enter(&self) {
        self.fiber.set_local(ptr::from_ref(self).cast());
    }

    /// The name of its compute unit. This allocates nothing, so a signal handler may use it.
    pub fn name(&self) -> impl fmt::Display {
        self.kernel.unit_name(self.fiber.task.unit)
    }

    /// What the checks know of it.
    #[inline]
    pub fn checker(&self) -> check::Caller<'_> {
        let Self { board, kernel, run, layout, .. } = self;
        check::Caller {
            board,
            code: &self.instance.code,
            kernel,
            unit: self.fiber.task.unit,
            run,
            layout,
        }
    }

    /// Tells its trace of something, if it has one, and reports what that finds.
    #[inline(always)]
    pub fn trace<T: Default>(&self, tell: impl FnOnce(&mut Trace) -> T) -> T {
        let Some(trace) = &mut *self.trace.borrow_mut() else { return T::default() };
        let answer = tell(trace);
        if trace.has_news() {
            trace.report(&self.checker());
        }
        answer
    }

    /// Ends its trace: after its last work-item if it `is_complete`.
    #[inline]
    pub fn end_trace(&self, is_complete: bool) {
        if let Some(mut trace) = self.trace.take() {
            trace.end(&self.checker(), is_complete);
        }
    }

    /// Does as a check has decided. No cell of the context may be borrowed.
    pub fn follow(&self, outcome: Outcome) {
        match outcome {
            Outcome::GoOn => {}
            Outcome::Skipped if self.run.launched.is_none() => {}
            Outcome::Skipped if self.skipped.replace(self.skipped.get() + 1) < MAX_SKIPPED => {}
            Outcome::Skipped => {
                self.run.shares.drop_rest();
                self.leave()
            }
            Outcome::Abandon(finding) => {
                self.run.fail(*{ finding });
                self.leave()
            }
        }
    }

    /// Runs groups.
    #[inline]
    pub fn execute(&self, groups: Range<u64>) {
        // SAFETY: the workspace was made for this run, and is this fiber's alone.
        let execute =
            |groups| unsafe { self.run.execute(self.kernel.entry, &self.layout.worker(), groups) };
        match &self.meter {
            Some(meter) => {
                meter.execute(groups, |at| Some(self.run.shuffle.as_ref()?.group(at)), execute)
            }
            None => execute(groups),
        }
    }

    /// Hands in what it has counted, if anything.
    #[inline]
    pub fn end_meter(&self) {
        let Some((meter, timing)) = self.meter.as_ref().zip(self.instance.timing.as_ref()) else {
            return;
        };
        if self.kernel.compiled.uses_channels {
            let (unit, elapsed) =
                (self.fiber.task.unit as usize, timing.elapsed(&self.fiber, meter));
            timing.tell(self.fiber.thread(), |network| network.advance(unit, elapsed));
        }
        meter.hand_in();
    }

    /// Records that an item has moved by this access, or a record was printed.
    #[inline]
    pub fn progressed(&self, access: Option<Access>) {
        self.fiber.task.record.count_progress();
        self.poller.borrow_mut().succeeded(access);
    }

    /// Records a failed poll, and perhaps pauses.
    ///
    /// # Safety
    /// `frames` must be the address, on this fiber's stack, of the kernel's saved registers.
    #[inline]
    pub unsafe fn poll_failed(&self, attempt: Option<Attempt>, frames: usize) {
        let len = ptr::from_ref(self).addr() - frames;
        let [local, scratch] = self.layout.group_memory();
        // SAFETY: the stack is mapped from there up to the context, and the workspace for as long as
        // the fiber lives. Only the kernel changes them, and it is waiting for this call.
        let state =
            unsafe { [slice::from_raw_parts(frames as *const u8, len), &*local, &*scratch] };
        let Self { board, instance, kernel, fiber, .. } = self;
        self.poller.borrow_mut().failed(&Caller { board, instance, kernel, fiber }, attempt, state);
    }

    /// Fails the launch and ends this task where it stands. `what` continues a sentence that starts
    /// with the kernel. No cell of the context may be borrowed.
    pub fn abandon(&self, kind: Kind, what: String) -> ! {
        self.run.fail(Finding::new(kind, format!("{} {what}", self.name())));
        drop(what);
        self.leave()
    }

    fn leave(&self) -> ! {
        self.end_trace(false);
        self.end_meter();
        drop((self.poller.take(), self.written_files.take()));
        // SAFETY: the stack holds the kernel's frames, which own nothing, and this context.
        unsafe { self.fiber.abandon(self.groups.get()) }
    }
}
