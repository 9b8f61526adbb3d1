//! Each kernel's queue, which decides when a launch may begin.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_os::clock::now_ns;
use smallvec::SmallVec;

use super::holds::Holds;
use super::prologue::Prologue;
use super::{Dispatch, Dispatcher};
use crate::context::Context;
use crate::pool::Thread;
use crate::rtl_kernel;

#[derive(Default)]
pub(super) struct LaunchQueue {
    /// The first is running, unless it follows another kernel.
    waiting: VecDeque<Queued>,
    ended: u64,
    /// Other kernels' launches, each with the value of `ended` that it waits for, in that order.
    followers: VecDeque<(u64, Queued)>,
}

/// What has a place in a kernel's queue.
#[derive(Clone)]
pub(super) enum Queued {
    Launch(Arc<Dispatch>),
    Prologue(Arc<Prologue>),
}

impl Queued {
    fn holds(&self) -> &Holds {
        match self {
            Self::Launch(launch) => &launch.holds,
            Self::Prologue(prologue) => &prologue.holds,
        }
    }

    fn launch(&self) -> Option<&Arc<Dispatch>> {
        if let Self::Launch(launch) = self { Some(launch) } else { None }
    }
}

/// How the launches of one kernel stand.
#[derive(Clone, Copy)]
pub struct Launches {
    /// The kernel's compute unit.
    pub unit: u32,
    /// How many have ended.
    pub ended: u64,
    /// When the one in flight began, or 0 if it has yet to. `None` if there is none.
    pub start_ns: Option<u64>,
}

impl Dispatcher {
    /// Gives it a place in its kernels' queues, and behind the launches that the kernel `after` has.
    /// Only the reader of commands does this, so all queues agree on the order.
    #[inline]
    pub(super) fn enqueue(
        self: &Arc<Self>,
        queued: &Queued,
        kernels: &[u32],
        after: Option<u32>,
        thread: &Thread,
    ) -> Option<()> {
        if let Some(after) = after.filter(|after| !kernels.contains(after)) {
            let mut earlier = self.queues.get(after as usize)?.lock();
            if !earlier.waiting.is_empty() {
                queued.holds().add();
                let ended = earlier.ended + earlier.waiting.len() as u64;
                earlier.followers.push_back((ended, queued.clone()));
            }
        }
        self.board.in_flight.fetch_add(kernels.len(), Relaxed);
        self.board.launches.store(self.board.launches.load(Relaxed) + 1, Relaxed);
        for &kernel in kernels {
            let mut queue = self.queues[kernel as usize].lock();
            queue.waiting.push_back(queued.clone());
            let is_first = queue.waiting.len() == 1;
            drop(queue);
            if is_first {
                self.let_begin(queued.clone(), thread);
            }
        }
        Some(())
    }

    /// Starts the launches that waited for the one that has just ended.
    pub(super) fn advance(self: &Arc<Self>, kernel: u32, thread: &Thread) {
        let mut queue = self.queues[kernel as usize].lock();
        queue.waiting.pop_front();
        queue.ended += 1;
        let next = queue.waiting.front().cloned();
        let (ended, mut followers) = (queue.ended, SmallVec::<[_; 1]>::new());
        while let Some((_, follower)) = queue.followers.pop_front_if(|(at, _)| *at == ended) {
            followers.push(follower);
        }
        drop(queue);
        self.board.in_flight.fetch_sub(1, Relaxed);
        for launch in next.into_iter().chain(followers) {
            self.let_begin(launch, thread);
        }
    }

    /// Ends one of its holds, and begins it if that was the last.
    #[inline]
    fn let_begin(self: &Arc<Self>, queued: Queued, thread: &Thread) {
        match queued {
            _ if !queued.holds().end() => {}
            Queued::Launch(launch) => launch.begin(thread),
            Queued::Prologue(prologue) => prologue.go_on(self, now_ns(), thread),
        }
    }

    /// Lets a kernel's launch go on with an empty printf buffer. `None` if it has no launch.
    pub fn resume_printf(&self, kernel: u32, thread: &Thread) -> Option<()> {
        let running = self.queues.get(kernel as usize)?.lock().waiting.front().cloned()?;
        running.launch()?.run.printf.resume(thread);
        Some(())
    }

    /// The launches of each kernel that the host can launch.
    pub fn launches(&self) -> Vec<Launches> {
        let code = &self.instance.code;
        let of = |(kernel, &index): (u32, &usize)| {
            let queue = self.queues[kernel as usize].lock();
            let start_ns = queue.waiting.front().map(|first| match first {
                Queued::Launch(launch) => launch.start_ns.load(Relaxed),
                Queued::Prologue(prologue) => prologue.start_ns(kernel),
            });
            Launches { unit: code.kernels[index].units.start, ended: queue.ended, start_ns }
        };
        (0..).zip(&code.launchable).map(of).collect()
    }
}

impl Dispatch {
    /// Its kernel's launch at this position among those that have not ended.
    fn queued(&self, position: usize) -> Option<Arc<Self>> {
        let Dispatcher { instance, queues, .. } = &*self.dispatcher;
        let queue = instance.code.launchable.iter().position(|&index| index == self.index)?;
        queues[queue].lock().waiting.get(position)?.launch().cloned()
    }
}

/// The task of a kernel that is Verilog takes that kernel's launches from their queue.
impl rtl_kernel::LaunchQueue for Dispatch {
    fn arguments(&self, position: usize) -> Option<Vec<u8>> {
        self.queued(position).map(|launch| launch.run.args().to_vec())
    }

    fn start(&self, position: usize) {
        self.queued(position).inspect(|launch| launch.start_ns.store(now_ns(), Relaxed));
    }

    fn end(&self, cycles: u64, context: &Context<'_>) {
        if let Some(launch) = self.queued(0) {
            launch.run.cycles.store(cycles.max(1), Relaxed);
            Dispatch::end(&launch, now_ns(), 0, context.fiber.thread());
        }
    }
}
