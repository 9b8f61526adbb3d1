//! An event's life in the dependency graph: linked, run, concluded, published.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use fabricl_os::sync::{MutexGuard, assert_unlocked};
use opencl_sys::*;

use super::causality::Causes;
use super::event::{Dependency, Edge, Record, State};
use super::failure::Failure;
use super::wake::Next;
use super::work_list::{self, Task};
use super::{Command, Event, Execution, Progress, Queue, Times};
use crate::diagnostics::{profile, trace};
use crate::{Error, Result, clock, ensure, error, rank};

impl Edge {
    /// Tells the successor that its predecessor has finished, with this status. `span` is what
    /// [`settle_times`](Event::settle_times) gave.
    pub(super) fn resolve(
        self,
        failure: Option<&Arc<Failure>>,
        status: cl_int,
        span: Option<(u64, u64)>,
    ) {
        let mut state = self.successor.state.lock();
        match (failure, self.dependency) {
            (None, _) => {}
            (Some(failure), Dependency::Internal) => state.fail(Arc::clone(failure), status),
            (Some(failure), dependency) => self.successor.inherit(&mut state, failure, dependency),
        }
        if let (Some(record), Some((began, ended))) = (&mut state.record, span) {
            record.engine_free = record.engine_free.max(ended);
            if self.dependency == Dependency::Internal {
                record.group_began = Some(record.group_began.map_or(began, |it| it.min(began)));
            }
        }
        let next = state.gates.predecessor_finished(self.holds_start);
        drop(state);
        proceed(self.successor, next);
    }
}

fn proceed(event: Arc<Event>, next: Next) {
    match next {
        Next::Nothing => {}
        Next::Run => work_list::push(Task::Run(event)),
        Next::Publish => work_list::push(Task::Publish(event)),
    }
}

impl Event {
    /// Makes it wait for `predecessor`. It must not have been [armed](Self::arm) yet.
    pub(super) fn follow(self: &Arc<Self>, predecessor: &Self, dependency: Dependency) {
        if predecessor.status() != CL_COMPLETE {
            self.link(predecessor, dependency);
        }
        // What the predecessor has yet to learn comes along the edge.
        self.causes.follow(&predecessor.causes);
    }

    fn link(self: &Arc<Self>, predecessor: &Self, dependency: Dependency) {
        let mut before = predecessor.state.lock();
        if !predecessor.is_finished() {
            let holds_start = !(before.gates.is_submitted() && self.shares_engine(predecessor));
            self.state.lock().gates.add_predecessor(holds_start);
            before.successors.push(Edge { successor: Arc::clone(self), dependency, holds_start });
        } else if let (Some(failure), Dependency::Explicit) = (&before.failure, dependency) {
            self.inherit(&mut self.state.lock(), failure, dependency);
        }
    }

    /// Finishes a user event with `CL_COMPLETE` or a negative status.
    pub fn resolve(self: &Arc<Self>, status: cl_int) -> Result<()> {
        ensure!(
            self.kind() == CL_COMMAND_USER,
            CL_INVALID_EVENT,
            "the event is a command's, not a user event"
        );
        ensure!(
            status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "the status is {status}, but must be CL_COMPLETE or negative"
        );
        let mut state = self.state.lock();
        ensure!(
            !state.resolved,
            CL_INVALID_OPERATION,
            "the user event's status has already been set"
        );
        state.resolved = true;
        self.causes.follow(&Causes::new());
        if status < 0 {
            let failure =
                Failure::new(error!(status, "a user event was given the status {status}"), true);
            failure.mark_known();
            state.fail(Arc::new(failure), status);
        }
        drop(state);
        work_list::push(Task::Conclude(Arc::clone(self), Ok(())));
        Ok(())
    }

    fn shares_engine(&self, other: &Self) -> bool {
        self.attributes.engine.is_some() && self.attributes.engine == other.attributes.engine
    }

    pub(super) fn inherit(
        &self,
        state: &mut State,
        failure: &Arc<Failure>,
        dependency: Dependency,
    ) {
        if dependency == Dependency::Explicit || failure.reaches(self.epoch) {
            state.fail(Arc::clone(failure), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }

    /// Ends the linking. If nothing holds the command back it runs here and now, and then an error
    /// of its own is also returned. Otherwise the result says whether it ran.
    pub(super) fn arm(self: &Arc<Self>) -> Result<bool> {
        let mut state = self.state.lock();
        if state.gates.let_start() != Next::Run {
            return Ok(false);
        }
        super::batch(|| match self.context().scheduler().shuffle() {
            Some(shuffle) if self.queue().is_some() => {
                drop(state);
                shuffle.hold(Arc::clone(self));
                Ok(true)
            }
            _ => self.run(state, self.attributes.blocking, true).map(|()| true),
        })
    }

    /// Runs a command that has become ready, unless the order is being shuffled.
    pub(super) fn schedule(self: Arc<Self>) {
        match self.context().scheduler().shuffle() {
            Some(shuffle) if self.queue().is_some() => shuffle.hold(Arc::clone(&self)),
            _ => self.resume(false),
        }
    }

    pub(super) fn wake(self: Arc<Self>) {
        if self.state.lock().gates.wake() == Next::Run {
            self.resume(false);
        }
    }

    /// Runs the command on behalf of an enqueuer that has moved on.
    pub(super) fn resume(self: &Arc<Self>, may_block: bool) {
        // An error has gone into the event and to the context's callback.
        let _ = super::batch(|| self.run(self.state.lock(), may_block, false));
    }

    /// Takes one step of the command. `direct`: the caller is its enqueuer, and passes an error on.
    fn run(
        self: &Arc<Self>,
        mut state: MutexGuard<'_, rank::Event, State>,
        may_block: bool,
        direct: bool,
    ) -> Result<()> {
        let (mut command, queue) = match (state.command.take(), self.queue()) {
            (Some(command), Some(queue)) if state.failure.is_none() => (command, queue),
            (command, _) => {
                drop(state);
                drop(command);
                self.conclude(Ok(()));
                return Ok(());
            }
        };
        let early = state.gates.is_early();
        if let Some(record) = &mut state.record {
            record.times.started = clock::now();
            if record.times.submitted == 0 {
                record.times.submitted = record.times.started;
            }
        }
        let callbacks = self.advance(&mut state, CL_SUBMITTED);
        drop(state);
        self.deliver(callbacks);

        assert_unlocked("a command");
        let execution = Execution { event: self, queue, may_block, early };
        match catch_unwind(AssertUnwindSafe(|| command.run(&execution)))
            .unwrap_or_else(|panic| Err(Error::from_panic(panic)))
        {
            Ok(Progress::Done) => {
                self.causes.finish();
                drop(command);
                self.conclude(Ok(()));
            }
            Ok(Progress::Submitted) => {
                drop(command);
                self.submit();
            }
            Ok(progress) => self.suspend(command, queue, progress),
            Err(error) => {
                drop(command);
                if direct && !self.attributes.fails_alone {
                    // The call fails, so to the application nothing was enqueued.
                    if !early {
                        self.causes.observe_end();
                    }
                    self.state
                        .lock()
                        .fail(Arc::new(Failure::harmless(error.clone())), error.code());
                    self.conclude(Ok(()));
                    return Err(error);
                }
                self.conclude(Err(error));
            }
        }
        Ok(())
    }

    /// Puts the command back, to be run again in the way that it asked for.
    fn suspend(self: &Arc<Self>, command: Box<dyn Command>, queue: &Queue, progress: Progress) {
        let mut state = self.state.lock();
        state.command = Some(command);
        let next = match progress {
            Progress::Blocked => state.gates.block(),
            Progress::Behind => state.gates.fall_behind(),
            _ => Next::Nothing,
        };
        drop(state);
        let event = Arc::clone(self);
        match progress {
            Progress::Offload => queue.context().scheduler().workers.run(move || {
                // A command with an engine runs when its engine says so.
                if event.attributes.engine.is_none() {
                    event.note_running();
                }
                event.resume(true);
            }),
            Progress::Polling => queue.device().service().poll_again(event),
            _ => proceed(event, next),
        }
    }

    /// Lets the successors on the same engine start.
    fn submit(&self) {
        let mut state = self.state.lock();
        state.gates.submit();
        for edge in &mut state.successors {
            if edge.holds_start && self.shares_engine(&edge.successor) {
                edge.holds_start = false;
                edge.successor.causes.follow(&self.causes);
                if edge.successor.state.lock().gates.let_start() == Next::Run {
                    work_list::push(Task::Run(Arc::clone(&edge.successor)));
                }
            }
        }
    }

    /// Ends the event's own work. It finishes now, or when the last predecessor on its engine does.
    pub(super) fn conclude(self: &Arc<Self>, result: Result<()>) {
        // The callback hears first, so that whoever sees the event fail can look up why.
        if let Err(error) = &result
            && !self.attributes.fails_alone
            && !self.is_finished()
        {
            self.context().report(error);
        }
        let mut state = self.state.lock();
        if let Err(error) = result
            && !self.is_finished()
        {
            let status = error.code().min(-1);
            let failure = if self.attributes.fails_alone {
                Failure::harmless(error)
            } else {
                Failure::new(error, self.attributes.watched)
            };
            state.fail(Arc::new(failure), status);
        }
        if let Some(record) = state.record.as_mut().filter(|record| record.times.ended == 0) {
            record.times.ended = clock::now();
        }
        if state.gates.conclude() == Next::Publish {
            self.publish_locked(state);
        }
    }

    pub(super) fn publish(self: &Arc<Self>) {
        self.publish_locked(self.state.lock());
    }

    /// Makes the result visible, wakes the waiters and frees the successors.
    fn publish_locked(self: &Arc<Self>, mut state: MutexGuard<'_, rank::Event, State>) {
        let (failure, outcome) = (state.failure.clone(), state.outcome);
        if let (Some(failure), Some(queue)) = (&failure, self.queue()) {
            queue.note_failure(failure);
        }
        let span = state.record.as_deref_mut().map(|record| self.settle_times(record, outcome));
        let callbacks = self.advance(&mut state, outcome);
        let successors = std::mem::take(&mut state.successors);
        drop(state);
        self.deliver(callbacks);
        self.finished.open();
        for edge in successors {
            edge.successor.causes.follow(&self.causes);
            edge.resolve(failure.as_ref(), outcome, span);
        }
    }

    /// Puts the times in order, since some are the board's and some are guesses, and returns when it,
    /// or the part of a group that leads to it, began and ended.
    fn settle_times(&self, record: &mut Record, outcome: cl_int) -> (u64, u64) {
        let times = &mut record.times;
        if let Some(started) = record.group_began.filter(|_| self.attributes.is_group) {
            // A board that models time may be behind the host's clock.
            let [queued, submitted] = [times.queued, times.submitted].map(|it| it.min(started));
            *times = Times {
                queued,
                submitted,
                started,
                ended: std::mem::take(&mut record.engine_free),
            };
        }
        if times.submitted == 0 {
            times.submitted = times.ended;
        }
        times.started = times.started.max(times.submitted).max(record.engine_free);
        times.ended = times.ended.max(times.started);
        if let (true, Some(queue)) = (self.attributes.traced, self.queue()) {
            let (device, queue) = (queue.device().index(), queue.number());
            if profile::is_on() && outcome == opencl_sys::CL_COMPLETE {
                let name = record.label.as_deref().unwrap_or_default();
                let entry =
                    profile::Entry { device, queue, name, start: times.started, end: times.ended };
                profile::command(self.kind(), entry, &record.counters);
            }
            trace::command(trace::Command {
                device,
                queue,
                kind: self.kind(),
                label: record.label.as_deref(),
                queued: times.queued,
                start: times.started,
                end: times.ended,
                status: outcome,
            });
        }
        (record.group_began.map_or(times.started, |it| it.min(times.started)), times.ended)
    }
}

impl Drop for Event {
    /// Only a user event can be dropped with successors. Nothing can finish it now, so they fail
    /// rather than hang.
    fn drop(&mut self) {
        let successors = std::mem::take(&mut self.state.get_mut().successors);
        if !successors.is_empty() {
            let error =
                error!(CL_INVALID_EVENT, "a user event was released before its status was set");
            let failure = Arc::new(Failure::new(error, true));
            failure.mark_known();
            super::batch(|| {
                successors
                    .into_iter()
                    .for_each(|edge| edge.resolve(Some(&failure), CL_INVALID_EVENT, None))
            });
        }
    }
}
