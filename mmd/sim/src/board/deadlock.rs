//! Noticing that every kernel is blocked, explaining it, and the time limits.

use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fabricl_format::abi::Link;
use fabricl_sim::shared::message::{Event, clip};
use fabricl_sim::shared::waiting;

use crate::board::board;
use crate::channel::Access;
use crate::instance::Instance;
use crate::task::{Task, Wait};
use crate::{check, crash};

/// The time between looks.
pub const LOOK_EVERY_NS: u64 = 50_000_000;
/// How long the host must have waited on blocked kernels before that is reported.
const REPORT_AFTER: Duration = Duration::from_secs(1);
/// The same where a kernel waits for something outside the board, which may just be late.
const REMARK_AFTER: Duration = Duration::from_secs(10);
/// The most kernels that a report lists.
const MAX_LISTED: usize = 40;

/// The monitor's memory of a standstill.
#[derive(Default)]
pub struct Watchdog {
    next_look_ns: u64,
    /// A count that changes with every command and every item.
    progress: u64,
    /// Since when nothing has moved while the host waited.
    since_ns: Option<u64>,
    reported: bool,
}

/// Every kernel is blocked.
struct Standstill {
    /// One line for each kernel.
    lines: String,
    /// Whether a kernel waits for a file, or for output to be taken.
    outside: bool,
}

impl Watchdog {
    /// Reports a standstill that has lasted, and ends the process at a time limit.
    pub fn look(&mut self, now: u64, tasks: &[Arc<Task>]) {
        let board = board();
        if now < self.next_look_ns || board.settings.debug {
            return;
        }
        self.next_look_ns = now + LOOK_EVERY_NS - LOOK_EVERY_NS / 10;
        let Some(instance) = board.instance() else { return };
        let moves = instance.channels.iter().map(|channel| channel.level().moves);
        let progress = moves.fold(board.control.commands.consumed(), u64::wrapping_add);
        if std::mem::replace(&mut self.progress, progress) != progress {
            (self.since_ns, self.reported) = (None, false);
        }
        self.enforce_time_limit(now, &instance, tasks);

        if board.control.host_waiting.load(Relaxed) == waiting::NO {
            self.since_ns = None;
            return;
        }
        if !all_blocked(&instance, tasks) {
            // A polling kernel is awake now and then, so the clock is left running.
            return;
        }
        let lasted = Duration::from_nanos(now - *self.since_ns.get_or_insert(now));
        let limit = board.settings.deadlock_limit.filter(|&limit| lasted >= limit);
        if limit.is_none() && (self.reported || lasted < REPORT_AFTER) {
            return;
        }
        let standstill = Standstill::of(&instance, tasks);
        if let Some(limit) = limit {
            self.report(&standstill, "");
            crash::end(&format!(
                "every kernel was blocked for {limit:?}, the FABRICL_DEADLOCK_LIMIT"
            ));
        }
        if !standstill.outside || lasted >= REMARK_AFTER {
            self.report(
                &standstill,
                "\n  The wait goes on. FABRICL_DEADLOCK_LIMIT=SECONDS would end it.",
            );
        }
    }

    fn enforce_time_limit(&mut self, now: u64, instance: &Instance, tasks: &[Arc<Task>]) {
        let Some(limit) = board().settings.time_limit else { return };
        let overdue =
            |start| start != 0 && Duration::from_nanos(now.saturating_sub(start)) >= limit;
        if let Some(run) = instance.all_running().find(|run| overdue(run.start_ns())) {
            if all_blocked(instance, tasks) {
                self.report(&Standstill::of(instance, tasks), "");
            }
            crash::end(&format!("{run} ran for longer than {limit:?}, the FABRICL_TIME_LIMIT"));
        }
    }

    fn report(&mut self, Standstill { lines, outside }: &Standstill, ending: &str) {
        if std::mem::replace(&mut self.reported, true) {
            return;
        }
        let host = &board().host;
        if *outside {
            let text = format!(
                "the host waits, and every running kernel is blocked, some on I/O{lines}{ending}"
            );
            host.send(&Event::Remark(clip(&text)));
        } else {
            let text = format!(
                "deadlock: the host waits, and every running kernel is blocked{lines}{ending}"
            );
            host.send(&Event::Finding(clip(&text)));
        }
    }
}

/// Whether a launch is running, and no kernel can go on. Blocked autorun kernels alone are a board
/// at rest.
fn all_blocked(instance: &Instance, tasks: &[Arc<Task>]) -> bool {
    let has_task = |run| tasks.iter().any(|task| Arc::ptr_eq(&task.run, &run));
    let launched = tasks.iter().filter(|task| task.run.launched.is_some()).count();
    launched > 0
        && tasks.len() - launched == instance.replicas()
        && instance.all_running().all(has_task)
        && tasks.iter().all(|task| task.parked().is_some() || task.restless.load(Relaxed))
}

impl Standstill {
    fn of(instance: &Instance, tasks: &[Arc<Task>]) -> Self {
        let mut tasks: Vec<_> = tasks.iter().collect();
        tasks.sort_by_cached_key(|task| (task.run.launched.is_none(), task.run.to_string()));
        let mut standstill = Self { lines: String::new(), outside: false };
        for (listed, task) in tasks.iter().enumerate() {
            let (wait, site) = task.parked().unwrap_or((Wait::Spinning, 0));
            let mut channel = |verbs: [&str; 2], access: Access| {
                let (state, outside) = channel_state(instance, access.channel as usize);
                standstill.outside |= outside;
                format!("{} {state}", verbs[usize::from(access.is_write)])
            };
            let doing = match wait {
                Wait::Blocked(access) => channel(["waits to read", "waits to write"], access),
                Wait::Polling(access) => {
                    channel(["keeps trying to read", "keeps trying to write"], access)
                }
                Wait::Spinning => "loops without moving an item".to_owned(),
                Wait::Output => {
                    standstill.outside = true;
                    "waits for its output to be taken".to_owned()
                }
            };
            if listed < MAX_LISTED {
                write!(standstill.lines, "\n  {} {doing}{}", task.run, check::at(site)).ok();
            }
        }
        if let Some(more @ 1..) = tasks.len().checked_sub(MAX_LISTED) {
            write!(standstill.lines, "\n  and {more} more").ok();
        }
        standstill
    }
}

/// A channel's name and state, and whether it leads to a file.
fn channel_state(instance: &Instance, index: usize) -> (String, bool) {
    let declared = &instance.code.manifest.channels[index];
    let name = &declared.name;
    let state = match (&declared.link, instance.channels[index].level().fill) {
        (Link::Io(path), _) => return (format!("I/O channel {name} (file {path})"), true),
        (Link::Kernels, Some((fill, depth))) => {
            format!("channel {name} (fill {fill}, depth {depth})")
        }
        (_, Some((fill, depth))) => format!("host pipe {name} (fill {fill}, depth {depth})"),
        (_, None) => format!("host pipe {name} (not opened by the host)"),
    };
    (state, false)
}
