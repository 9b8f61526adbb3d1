//! The beginning and the end of a launch, and who is told of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_os::clock::now_ns;
use fabricl_sim::shared::message::{Event, clip};

use super::Dispatch;
use super::prologue::Part;
use crate::pool::Thread;
use crate::run::Run;

impl Dispatch {
    /// Makes it ready for a thread.
    #[inline]
    pub(super) fn begin(self: Arc<Self>, thread: &Thread) {
        if let Some(timing) = &self.dispatcher.instance.timing {
            let Run { order, groups, tally, .. } = &self.run;
            tally.get_or_init(|| {
                timing.start(self.index, order.as_ref(), self.run.sizes(), *groups, thread).into()
            });
        }
        if self.kernel().rtl.is_none() {
            return thread.push(self);
        }
        // The kernel's own task starts it, but the time limit must hold if that never does.
        self.start_ns.compare_exchange(0, now_ns(), Relaxed, Relaxed).ok();
    }

    /// Reports it to the host, and lets what follows it begin.
    pub(super) fn end(&self, end_ns: u64, spent_ns: u64, thread: &Thread) {
        let (board, finding) = (self.dispatcher.board, self.run.failure());
        let Some(kernel) = self.run.launched else {
            // An autorun kernel has no launch to fail, so its failure is the whole board's.
            if let Some(finding) = finding {
                board.exit.with(finding.kind, format_args!("{}", finding.text));
            }
            return;
        };
        if let Some(finding) = finding {
            board.host.send(&Event::finding(finding.clone()));
        }
        let failure = self.run.flaw().or(finding.map(|it| &it.text)).map(|text| clip(text));
        let (start_ns, printf_bytes) = (self.start_ns.load(Relaxed), self.run.printf.used());
        let timed_ns = match self.run.cycles.load(Relaxed) {
            0 => end_ns,
            cycles => start_ns + board.settings.clock.nanoseconds(cycles),
        };
        let (start_ns, timed_ns) = self.end_in_model(thread).unwrap_or((start_ns, timed_ns));
        let (start_ns, failure) = self.part.report(start_ns, failure);
        if let Part::Leading(prologue) = &self.part {
            board.host.interrupt_if_overdue(end_ns);
            self.note_cost(spent_ns);
            return prologue.go_on(&self.dispatcher, end_ns, thread);
        }
        let event = Event::Finished { kernel, start_ns, end_ns: timed_ns, printf_bytes, failure };
        board.host.send_finished(&event, end_ns);
        self.note_cost(spent_ns);
        self.dispatcher.advance(kernel, thread);
    }

    /// Ends it in modelled time, and returns its start and end there if the program is to see those.
    #[inline]
    fn end_in_model(&self, thread: &Thread) -> Option<(u64, u64)> {
        let (timing, tally) = self.dispatcher.instance.timing.as_ref().zip(self.run.tally.get())?;
        let rtl_cycles = self.kernel().rtl.as_ref().map(|_| self.run.cycles.load(Relaxed));
        Some(timing.end(self.index, tally, rtl_cycles, thread))
            .filter(|_| timing.modelling.is_visible)
    }
}
