//! Deciding when the host's wait is reported, and as what; and the time limits.
//!
//! | What the waits lead to | Report | After |
//! |---|---|---|
//! | only blocked kernels | a deadlock, which is a finding | [`DEADLOCK_AFTER`] |
//! | the same, but the host may be about to act | no progress | the same |
//! | a kernel that polls in vain while its state changes | no progress | [`POLLING_AFTER`] |
//! | a running autorun kernel, a file or a volatile value; or other launches run | no progress | [`RUNNING_AFTER`] |

use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use fabricl_format::finding::{Finding, Kind};
use fabricl_sim::shared::message::{Event, clip};
use fabricl_sim::shared::waiting;

use crate::application::Application;
use crate::board::Board;
use crate::code::Code;
use crate::dispatch::{Dispatcher, Launches};
use crate::graph::{Activity, Closure, Graph, Wiring};
use crate::host_polls::{HostPolls, PipeWait};
use crate::launch_clocks::LaunchClocks;
use crate::polling::BACKGROUND_FAILURES;
use crate::report;
use crate::task::Task;
use crate::wait::Attempt;

/// The time between looks, unless a quarter of the deadlock limit is less.
const LOOK_EVERY: Duration = Duration::from_millis(50);
const LOOK_AT_MOST_EVERY: Duration = Duration::from_millis(2);

const DEADLOCK_AFTER: Duration = Duration::from_secs(1);
const POLLING_AFTER: Duration = Duration::from_secs(3);
const RUNNING_AFTER: Duration = Duration::from_secs(10);

/// A loop that loads from memory must come round so often after everything has stopped. The first
/// of those trips may have begun before.
const RENEWALS: u64 = 2;

/// What has been said of the present standstill.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reported {
    Nothing,
    NoProgress,
    Deadlock,
}

/// How the host waits.
#[derive(Clone, Copy)]
struct HostWait {
    /// Whether a thread sleeps in the driver. Otherwise one polls, and may stop at will.
    sleeps: bool,
    /// The last time at which it is known to have waited.
    until_ns: u64,
}

/// For how long the host has waited while a value stayed the same.
struct Stopwatch<T>(Option<(T, u64)>);

impl<T: PartialEq> Stopwatch<T> {
    /// `None` if the value is new.
    fn unchanged(&mut self, value: T, host: HostWait, now_ns: u64) -> Option<Duration> {
        match &self.0 {
            Some((old, since_ns)) if *old == value => {
                Some(Duration::from_nanos(host.until_ns.saturating_sub(*since_ns)))
            }
            _ => {
                self.0 = Some((value, now_ns));
                None
            }
        }
    }
}

/// Compute units, each with its progress and the serial number of its proof.
type Progress = Vec<(u32, (u64, u64), Option<u64>)>;

/// The monitor's memory of a standstill.
pub struct Watchdog {
    board: &'static Board,
    next_look_ns: u64,
    wiring: Option<(Weak<Code>, Arc<Wiring>)>,
    /// Watches the launches in flight, the kernels that they are known to wait for, and all that
    /// they might once those are blocked.
    launched: Stopwatch<(Progress, Vec<u64>)>,
    known: Stopwatch<Progress>,
    blocked: Stopwatch<Progress>,
    /// The renewals of each proof when `blocked` was started.
    renewals: Vec<u64>,
    launch_clocks: LaunchClocks,
    reported: Reported,
    /// The launches that had arrived, and were in flight, when the present look began.
    launches_seen: (u64, usize),
    /// Whether commands had yet to take effect then, so that the look may miss what ends the wait.
    is_behind: bool,
    /// Whether the last look ended by finding the application at rest, and whether this one has.
    host_rested: bool,
    host_rests: bool,
}

impl Watchdog {
    /// One that has seen nothing.
    pub fn new(board: &'static Board) -> Self {
        Self {
            board,
            next_look_ns: 0,
            wiring: None,
            launched: Stopwatch(None),
            known: Stopwatch(None),
            blocked: Stopwatch(None),
            renewals: Vec::new(),
            launch_clocks: LaunchClocks::default(),
            reported: Reported::Nothing,
            launches_seen: (0, 0),
            is_behind: false,
            host_rested: false,
            host_rests: false,
        }
    }

    /// When it next wants to look, if the host wants anything of the board.
    pub fn next_look_ns(&self) -> u64 {
        self.next_look_ns
    }

    /// Reports a standstill that has lasted, and ends the process at a limit. `is_behind` says
    /// whether a command of the host has yet to take effect.
    pub fn look(
        &mut self,
        now: u64,
        design: &Dispatcher,
        tasks: &[Arc<Task>],
        polls: &HostPolls,
        is_behind: impl FnOnce() -> bool,
    ) {
        let settings = &self.board.settings;
        if now < self.next_look_ns {
            return;
        }
        let every = settings.deadlock_limit.map_or(LOOK_EVERY, |limit| limit / 4);
        self.next_look_ns = now + nanos(every.clamp(LOOK_AT_MOST_EVERY, LOOK_EVERY));
        if settings.debug {
            return;
        }
        self.host_rested = mem::take(&mut self.host_rests);
        self.is_behind = is_behind();
        self.launches_seen = self.launches();
        let (launches, pipes) = (design.launches(), polls.pipes(&design.instance, now));
        let in_flight = launches.iter().any(|launches| launches.start_ns.is_some());
        let host = self.host_wait(now, in_flight, polls, &pipes);
        let overdue = self.overdue(now, design, &launches, &pipes);
        if host.is_none() {
            self.launch_clocks.clear();
            (self.launched.0, self.known.0, self.blocked.0) = (None, None, None);
        }
        if host.is_none() && overdue.is_none() {
            return;
        }
        let wiring = self.wiring(&design.instance.code);
        let host_waits = pipes.iter().map(|pipe| pipe.access).collect();
        let graph = Graph::new(&design.instance, &wiring, &launches, tasks, host_waits, now);
        if let Some(host) = host {
            self.judge(&graph, host, &pipes, now);
        }
        if let Some(overdue) = overdue {
            if self.reported != Reported::Deadlock {
                let text = format!(
                    "no progress: the kernels' waits at the time limit{}",
                    report::waits(&graph, false)
                );
                let (finding, places) =
                    (Finding::new(Kind::TimeLimit, text), report::places(&graph));
                self.board.host.send(&Event::finding(Finding { places, ..finding }));
            }
            self.board
                .exit
                .with(Kind::TimeLimit, format_args!("{overdue}, the FABRICL_TIME_LIMIT"));
        }
    }

    fn launches(&self) -> (u64, usize) {
        (self.board.launches.load(Relaxed), self.board.in_flight.load(Relaxed))
    }

    fn wiring(&mut self, code: &Arc<Code>) -> Arc<Wiring> {
        self.wiring.take_if(|(of, _)| of.as_ptr() != Arc::as_ptr(code));
        let new = || (Arc::downgrade(code), Arc::new(Wiring::of(code)));
        Arc::clone(&self.wiring.get_or_insert_with(new).1)
    }

    fn host_wait(
        &self,
        now: u64,
        in_flight: bool,
        polls: &HostPolls,
        pipes: &[PipeWait],
    ) -> Option<HostWait> {
        let told = self.board.control.host_waiting.load(Relaxed);
        // A runtime that does not tell is taken to wait for its launches.
        if in_flight && told != waiting::NO {
            return Some(HostWait { sleeps: true, until_ns: now });
        }
        let event_ns = polls.event_ns(now).filter(|_| in_flight);
        let until_ns = pipes.iter().map(|pipe| pipe.last_ns).chain(event_ns).max()?;
        Some(HostWait { sleeps: told == waiting::YES, until_ns })
    }

    /// What has outlasted the time limit, as a sentence.
    fn overdue(
        &self,
        now: u64,
        design: &Dispatcher,
        launches: &[Launches],
        pipes: &[PipeWait],
    ) -> Option<String> {
        let (limit, code) = (self.board.settings.time_limit?, &design.instance.code);
        let is_over = |from: u64, to: u64| from != 0 && to.saturating_sub(from) >= nanos(limit);
        if let Some(launch) = launches.iter().find(|it| is_over(it.start_ns.unwrap_or(0), now)) {
            return Some(format!("{} ran for longer than {limit:?}", code.kernel_of(launch.unit)));
        }
        // A host that merely polls a pipe may have nothing to expect.
        let sleeps = self.board.control.host_waiting.load(Relaxed) == waiting::YES;
        let pipe = pipes.iter().find(|pipe| sleeps && is_over(pipe.first_ns, pipe.last_ns))?;
        let name = &code.manifest.channels[pipe.access.channel as usize].name;
        Some(format!("the host waited on pipe {name} for longer than {limit:?}"))
    }

    fn judge(&mut self, graph: &Graph<'_>, host: HostWait, pipes: &[PipeWait], now: u64) {
        let is_running = |&unit: &u32| matches!(graph.activity(unit), Activity::Running(_));
        let overdue = self.launch_clocks.overdue(graph, host.until_ns, now, nanos(RUNNING_AFTER));
        // A kernel that looks again at a file or at memory runs for a moment, so the clocks go on.
        if graph.launched.iter().any(is_running) {
            return self.warn_of_some(graph, host, overdue);
        }
        if self.is_behind {
            return;
        }
        let epochs =
            pipes.iter().map(|pipe| pipe.first_ns).chain([self.board.launches.load(Relaxed)]);
        let launched = (progress(graph, &graph.launched, false), epochs.collect());
        let Some(launched) = self.launched.unchanged(launched, host, now) else {
            (self.known.0, self.blocked.0, self.reported) = (None, None, Reported::Nothing);
            return;
        };
        let (known, possible) = (graph.known_closure(), graph.possible_closure());
        let still = self.known.unchanged(progress(graph, &known.units, false), host, now);
        let blocked = self.blocked_for(graph, &possible, host, now);
        if blocked.is_some_and(|lasted| self.report_blocked(graph, &possible, host, lasted)) {
            return;
        }
        let is_ready = |&Attempt { access, .. }: &Attempt| {
            graph.instance.channels[access.channel as usize].level().is_ready(access.is_write)
        };
        // A poller counts only once it has had time on a thread to show that it finds nothing.
        let is_waiting = |&unit: &u32| match graph.activity(unit) {
            Activity::Running(_) => false,
            Activity::Polling(it) if it.proof.is_none() && it.failures < BACKGROUND_FAILURES => {
                false
            }
            activity => !activity.waits().iter().any(is_ready),
        };
        let is_stalled = !known.needs_outside && known.units.iter().all(is_waiting);
        let limit = self.board.settings.deadlock_limit.filter(|_| self.blocked.0.is_none());
        let threshold = limit.map_or(POLLING_AFTER, |limit| limit.min(POLLING_AFTER));
        // A loop that changes shared memory is taken to work, unless the user looks out for hangs.
        if self.board.settings.deadlock_limit.is_none() && stores(graph, &known) {
            return;
        }
        if is_stalled && still >= Some(threshold) || launched >= RUNNING_AFTER {
            self.warn(graph, host, "The wait goes on, since this may yet end by itself.");
        }
    }

    /// Warns of launches that have long waited while others run, unless they wait for those.
    fn warn_of_some(&mut self, graph: &Graph<'_>, host: HostWait, mut units: Vec<u32>) {
        let is_at_work = |unit: &u32| {
            matches!(graph.activity(*unit), Activity::Running(_)) && graph.launched.contains(unit)
        };
        units.retain(|&unit| {
            let known = graph.rooted_at(vec![unit]).known_closure();
            !known.units.iter().any(is_at_work) && !stores(graph, &known)
        });
        if !units.is_empty() {
            self.reported = Reported::Nothing;
            let ending = "The wait goes on, since other launches are still running.";
            self.warn(&graph.rooted_at(units), host, ending);
        }
    }

    /// For how long nothing in the closure has been able to move. That takes two looks, between
    /// which none of it has moved an item, and at both of which all of it was parked.
    fn blocked_for(
        &mut self,
        graph: &Graph<'_>,
        closure: &Closure,
        host: HostWait,
        now: u64,
    ) -> Option<Duration> {
        let activities = || closure.units.iter().map(|&unit| graph.activity(unit));
        let may_move = |activity: &Activity| match activity {
            Activity::Running(_) => true,
            Activity::Polling(polling) => polling.proof.is_none(),
            _ => false,
        };
        if activities().any(may_move) {
            return None;
        }
        let loading = activities().filter_map(Activity::proof).filter(|proof| proof.loads);
        let renewals: Vec<_> = loading.map(|proof| proof.renewals).collect();
        let lasted = self.blocked.unchanged(progress(graph, &closure.units, true), host, now);
        if lasted.is_none() {
            self.renewals.clone_from(&renewals);
        }
        lasted.filter(|_| {
            renewals.iter().zip(&self.renewals).all(|(new, old)| *new >= old + RENEWALS)
        })
    }

    /// Reports blocked kernels if it is time to, and says whether it was.
    fn report_blocked(
        &mut self,
        graph: &Graph<'_>,
        closure: &Closure,
        host: HostWait,
        lasted: Duration,
    ) -> bool {
        if let Some(limit) = self.board.settings.deadlock_limit.filter(|&limit| lasted >= limit) {
            // A short limit can pass while the thread that has the next launch waits for a core.
            if closure.needs_host
                && lasted < DEADLOCK_AFTER
                && (Application::look().is_busy || !self.confirm_rest())
            {
                return false;
            }
            if closure.needs_outside {
                self.warn(graph, host, "");
            } else {
                self.report_deadlock(graph, host, "");
            }
            let reason = "every kernel that the host waits for was blocked";
            let reason = format_args!("{reason} for {limit:?}, the FABRICL_DEADLOCK_LIMIT");
            self.board.exit.with(Kind::Deadlock, reason);
        }
        if closure.needs_outside || lasted < DEADLOCK_AFTER {
            return false;
        }
        if self.reported == Reported::Deadlock {
            return true;
        }
        let ending = match self.board.settings.deadlock_limit {
            None => "The wait goes on. FABRICL_DEADLOCK_LIMIT=SECONDS would end it.",
            Some(_) => "The wait goes on until the FABRICL_DEADLOCK_LIMIT.",
        };
        let sleeps = self.board.control.host_waiting.load(Relaxed) == waiting::YES;
        match (closure.needs_host && sleeps).then(Application::look) {
            None if !closure.needs_host => self.report_deadlock(graph, host, ending),
            Some(Application { is_busy: true, .. }) => return false,
            Some(it) if it.is_single_threaded() => {
                if self.confirm_rest() {
                    self.report_deadlock(graph, host, ending);
                }
            }
            _ => self.warn(
                graph,
                host,
                &format!("This is a deadlock unless the host acts.\n  {ending}"),
            ),
        }
        true
    }

    /// Notes that the application is at rest, and says whether it was so before this look began too.
    /// If not, it may have sent a launch or an item since the graph was taken.
    fn confirm_rest(&mut self) -> bool {
        self.host_rests = true;
        self.host_rested
    }

    fn report_deadlock(&mut self, graph: &Graph<'_>, host: HostWait, ending: &str) {
        if self.reported < Reported::Deadlock {
            self.reported = Reported::Deadlock;
            self.launch_clocks.mark_reported(&graph.launched);
            let heading = format!("deadlock: {host}, and its kernels can make no progress");
            let finding = Finding::new(Kind::Deadlock, text(&heading, graph, true, ending));
            self.board
                .host
                .send(&Event::finding(Finding { places: report::places(graph), ..finding }));
        }
    }

    fn warn(&mut self, graph: &Graph<'_>, host: HostWait, ending: &str) {
        if self.reported < Reported::NoProgress {
            self.reported = Reported::NoProgress;
            self.launch_clocks.mark_reported(&graph.launched);
            let heading = format!("no progress: {host}, and no item reaches what it waits for");
            let text = text(&heading, graph, false, ending);
            // The kernels have run on meanwhile, and a wait that is over needs no warning.
            if self.launches_seen == self.launches() {
                self.board.host.send(&Event::Warning(clip(&text)));
            }
        }
    }
}

impl std::fmt::Display for HostWait {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.sleeps { "the host waits" } else { "the host polls" })
    }
}

fn text(heading: &str, graph: &Graph<'_>, is_certain: bool, ending: &str) -> String {
    format!("{heading}{}\n  {ending}", report::waits(graph, is_certain)).trim_end().to_owned()
}

fn stores(graph: &Graph<'_>, closure: &Closure) -> bool {
    let stores = |&unit: &u32| matches!(graph.activity(unit), Activity::Polling(it) if it.stores);
    closure.units.iter().any(stores)
}

fn progress(graph: &Graph<'_>, units: &[u32], with_proofs: bool) -> Progress {
    let proof = |unit| graph.activity(unit).proof().filter(|_| with_proofs).map(|it| it.serial);
    units.iter().map(|&unit| (unit, graph.progress[unit as usize], proof(unit))).collect()
}

fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}
