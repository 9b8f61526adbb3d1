//! Runs [`wake`](super::wake) under loom, which tries every interleaving and reports any that
//! deadlocks.

use std::time::Duration;

use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use loom::sync::{Arc, Mutex};
use loom::thread::spawn;

/// Stands in for [`super::sync`]. A wait here has no time limit, so that a lost wake-up is a
/// deadlock.
mod sync {
    use loom::sync::atomic::AtomicU32;
    pub(super) use loom::sync::atomic::{AtomicUsize, Ordering};
    use loom::sync::{Condvar, Mutex};

    pub(super) struct Futex(AtomicU32, Mutex<()>, Condvar);

    impl Futex {
        pub(super) fn new(value: u32) -> Self {
            Self(AtomicU32::new(value), Mutex::new(()), Condvar::new())
        }

        pub(super) fn word(&self) -> &AtomicU32 {
            &self.0
        }

        pub(super) fn wait(&self, value: u32, _: std::time::Duration) {
            let guard = self.1.lock().unwrap();
            // The kernel sees the latest value, as only a read-modify-write does in the model.
            if self.0.fetch_add(0, Ordering::AcqRel) == value {
                drop(self.2.wait(guard));
            }
        }

        pub(super) fn wake_all(&self) {
            let _guard = self.1.lock().unwrap();
            self.2.notify_all();
        }
    }
}

#[path = "wake.rs"]
#[allow(clippy::duplicate_mod, reason = "the same source, over loom's primitives")]
mod wake;

use wake::{Gates, Latch, Next, Workload};

#[test]
fn every_sleeper_wakes_and_sees_the_result() {
    loom::model(|| {
        let shared = Arc::new((Latch::new(), AtomicBool::new(false)));
        let sleepers = [(); 2].map(|()| {
            let shared = shared.clone();
            spawn(move || {
                shared.0.sleep(Duration::MAX);
                assert!(shared.1.load(Ordering::Relaxed));
            })
        });
        shared.1.store(true, Ordering::Relaxed);
        shared.0.open();
        sleepers.into_iter().for_each(|sleeper| sleeper.join().unwrap());
    });
}

/// The service thread decides to doze just as other threads each submit a launch whose interrupt will
/// be lost.
#[test]
fn the_service_thread_never_dozes_through_work() {
    // With no bound, two submitters take half a minute.
    for (was_awake, count, bound) in
        [(false, 1, None), (true, 1, None), (false, 2, Some(3)), (true, 2, Some(3))]
    {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = bound;
        model.check(move || {
            let shared = Arc::new((Workload::new(), sync::Futex::new(0)));
            let (workload, doorbell) = &*shared;
            if was_awake {
                assert!(workload.begin());
                workload.end();
            }
            let submit = |_| {
                let shared = shared.clone();
                spawn(move || {
                    if shared.0.begin() {
                        shared.1.word().fetch_add(1, Ordering::AcqRel);
                        shared.1.wake_all();
                    }
                })
            };
            let submitters: Vec<_> = (0..count).map(submit).collect();
            let ticket = doorbell.word().load(Ordering::Acquire);
            if workload.try_doze() {
                doorbell.wait(ticket, Duration::MAX);
            }
            assert!(!workload.is_idle());
            submitters.into_iter().for_each(|submitter| submitter.join().unwrap());
        });
    }
}

/// One command's gates, and a count of each thing that they have asked for.
struct Node {
    gates: Mutex<Gates>,
    runs: AtomicUsize,
    publications: AtomicUsize,
}

impl Node {
    fn new(predecessors: &[bool]) -> Arc<Self> {
        let mut gates = Gates::new();
        predecessors.iter().for_each(|&holds_start| gates.add_predecessor(holds_start));
        Arc::new(Self {
            gates: Mutex::new(gates),
            runs: AtomicUsize::new(0),
            publications: AtomicUsize::new(0),
        })
    }

    /// Makes one call, and does what it asks for. `command` is given the number of earlier runs.
    fn step(&self, call: impl FnOnce(&mut Gates) -> Next, command: fn(&Self, usize) -> Next) {
        let mut next = call(&mut self.gates.lock().unwrap());
        while next == Next::Run {
            next = command(self, self.runs.fetch_add(1, Ordering::Relaxed));
        }
        if next == Next::Publish {
            assert!(!self.gates.lock().unwrap().is_early());
            self.publications.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Makes the calls at once, each on its own thread, and returns the counts of runs and
    /// publications.
    fn race(
        node: &Arc<Self>,
        calls: &[fn(&mut Gates) -> Next],
        command: fn(&Self, usize) -> Next,
    ) -> (usize, usize) {
        let start = |&call: &fn(&mut Gates) -> Next| {
            let node = node.clone();
            spawn(move || node.step(call, command))
        };
        let threads: Vec<_> = calls[1..].iter().map(start).collect();
        node.step(calls[0], command);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        (node.runs.load(Ordering::Relaxed), node.publications.load(Ordering::Relaxed))
    }
}

#[test]
fn a_command_runs_once_whichever_predecessor_is_last() {
    loom::model(|| {
        let calls: [fn(&mut Gates) -> Next; 3] = [
            Gates::let_start,
            |gates| gates.predecessor_finished(true),
            |gates| gates.predecessor_finished(false),
        ];
        let counts = Node::race(&Node::new(&[true, false]), &calls, |node, _| {
            node.gates.lock().unwrap().conclude()
        });
        assert_eq!(counts, (1, 1));
    });
}

#[test]
fn a_wake_up_that_overtakes_the_blocking_is_not_lost() {
    loom::model(|| {
        let node = Node::new(&[]);
        assert_eq!(node.gates.lock().unwrap().let_start(), Next::Run);
        let counts = Node::race(&node, &[Gates::block, Gates::wake], |node, _| {
            node.gates.lock().unwrap().conclude()
        });
        assert_eq!(counts, (1, 1));
    });
}

#[test]
fn a_command_that_falls_behind_runs_again() {
    loom::model(|| {
        let calls: [fn(&mut Gates) -> Next; 2] =
            [Gates::let_start, |gates| gates.predecessor_finished(false)];
        let counts = Node::race(&Node::new(&[false]), &calls, |node, runs| {
            let mut gates = node.gates.lock().unwrap();
            if runs == 0 { gates.fall_behind() } else { gates.conclude() }
        });
        assert_eq!(counts, (2, 1));
    });
}

#[test]
fn an_early_launch_is_published_once_and_after_its_predecessor() {
    loom::model(|| {
        let node = Node::new(&[false]);
        assert_eq!(node.gates.lock().unwrap().let_start(), Next::Run);
        let submit = |gates: &mut Gates| {
            gates.submit();
            Next::Nothing
        };
        let calls: [fn(&mut Gates) -> Next; 3] =
            [submit, Gates::conclude, |gates| gates.predecessor_finished(false)];
        assert_eq!(Node::race(&node, &calls, |_, _| unreachable!("it has been submitted")), (0, 1));
        assert!(!node.gates.lock().unwrap().is_submitted());
    });
}
