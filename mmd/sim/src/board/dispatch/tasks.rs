//! The tasks in which threads run a launch's work-groups.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::finding::{Finding, Kind};
use fabricl_os::clock::now_ns;
use rustix::thread::sched_getcpu;

use super::Dispatch;
use crate::check::trace::Trace;
use crate::context::Context;
use crate::groups::Cursor;
use crate::pool::{Runnable, Thread};
use crate::profile::Meter;
use crate::task::{Fiber, Owner, Task};
use crate::workspace::{Layout, Workspace};
use crate::{library, rtl_kernel, services, spinner, transfer};

impl Runnable for Dispatch {
    fn run(self: Arc<Self>, thread: &'static Thread) {
        let now = now_ns();
        if self.start_ns.load(Relaxed) == 0 {
            // It is in only one queue until `ask_for_helpers` puts it in more.
            self.start_ns.store(now, Relaxed);
            if self.run.groups == 0 {
                return self.end(now, 0, thread);
            } else if self.run.launched.is_some() {
                self.ask_for_helpers(thread);
            }
        } else if self.run.shares.are_left() {
            // With the host still spinning no core is idle, so a helper is often woken on its
            // waker's, and the system takes milliseconds to part them.
            let core = sched_getcpu();
            if core == self.first_core.load(Relaxed) {
                spinner::leave_core(core);
            }
        }
        if self.run.shares.are_cut() {
            thread.note_sharing();
        }
        let mut cursor = self.run.shares.join();
        let Some(first) = self.run.shares.take(&mut cursor) else { return };
        let (kernel, unit) = (self.kernel(), self.unit);
        match kernel.spare.take(&kernel.compiled, self.run.group_items()) {
            Ok(workspace) => {
                let layout = workspace.layout();
                let body = move |this: &Self, fiber: Fiber<'_>| {
                    work(&this.context(fiber, layout), first, cursor, this)
                };
                Task::start(self, unit, workspace, now, thread, body);
            }
            Err(error) => {
                let text = format!("{} {error}", kernel.unit_name(unit));
                self.run.fail(Finding::new(Kind::LaunchFailure, text));
                self.task_ended(first.end - first.start, now, thread);
            }
        }
    }
}

impl Owner for Dispatch {
    fn task_ended(&self, groups: u64, since_ns: u64, thread: &'static Thread) {
        let now = now_ns();
        if groups == self.run.groups || self.run.launched.is_none() {
            return self.end(now, now - since_ns, thread);
        }
        self.spent_ns.fetch_add(now - since_ns, Relaxed);
        if self.run.shares.finish(groups) {
            self.end(now, self.spent_ns.load(Relaxed), thread);
        }
    }

    fn release(&self, workspace: Workspace) {
        self.kernel().spare.give_back(workspace);
    }
}

impl Dispatch {
    #[inline]
    fn context<'a>(&'a self, fiber: Fiber<'a>, layout: Layout) -> Context<'a> {
        let context = Context {
            board: self.dispatcher.board,
            instance: &self.dispatcher.instance,
            kernel: self.kernel(),
            run: &self.run,
            fiber,
            layout,
            poller: Default::default(),
            extents: Default::default(),
            skipped: Default::default(),
            written_files: Default::default(),
            spins: Default::default(),
            groups: Default::default(),
            trace: Default::default(),
            meter: self.meter(),
        };
        let (races, code) = (self.dispatcher.races, &context.instance.code);
        context.trace.replace(Trace::new(&context.checker(), races, code, self.index));
        context
    }

    #[inline]
    fn meter(&self) -> Option<Box<Meter<'_>>> {
        let timing =
            self.dispatcher.instance.timing.as_ref().filter(|_| self.kernel().rtl.is_none())?;
        let (tally, is_timed) = (self.run.tally.get().map(Box::as_ref), timing.follows(self.index));
        Some(Box::new(Meter::new(&timing.plan, self.index, timing.modelling, tally, is_timed)))
    }
}

/// A fiber's whole life. Returns how many groups it took.
///
/// Never inlined, so that its variables lie below the context and count as the kernel's state.
#[inline(never)]
fn work(context: &Context<'_>, first: Range<u64>, mut cursor: Cursor, launches: &Dispatch) -> u64 {
    context.enter();
    let run = context.run;
    if run.launched.is_none() || context.kernel.compiled.uses_channels {
        context.instance.tasks.add(context.fiber.task);
    }
    if let Some(kernel) = &context.kernel.rtl {
        rtl_kernel::run(context, kernel, launches);
    }
    if run.launched.is_none() {
        for group in first.cycle() {
            context.execute(group..group + 1);
            // A restart counts as a failed poll, so that a kernel that does nothing comes to rest.
            // SAFETY: we are on the fiber, in a frame below the context.
            unsafe { services::yield_now() };
        }
        return 0;
    }
    let mut share = Some(first);
    while let Some(groups) = share {
        context.groups.update(|taken| taken + groups.end - groups.start);
        context.execute(groups);
        share = run.shares.take(&mut cursor);
    }
    if context.kernel.compiled.calls_rtl {
        library::end_launch(context);
    }
    transfer::drain_files(context);
    context.end_trace(true);
    context.end_meter();
    context.groups.get()
}
