//! The table of where the time went, printed at exit beside a trace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::time::Duration;

/// The most names that one group lists. The rest are added up.
const MOST_NAMES: usize = 6;

/// The kinds of thing that take time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Kernels,
    Commands,
    Driver,
    Calls,
}

impl Group {
    /// Its name in the trace.
    pub(super) fn category(self) -> &'static str {
        match self {
            Self::Kernels => "kernel",
            Self::Commands => "command",
            Self::Driver => "driver",
            Self::Calls => "call",
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Kernels => "kernels",
            Self::Commands => "other commands",
            Self::Driver => "work in the driver",
            Self::Calls => "calls, waiting included",
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Total {
    count: u64,
    nanoseconds: u64,
}

impl Total {
    fn plus(self, other: Self) -> Self {
        Self { count: self.count + other.count, nanoseconds: self.nanoseconds + other.nanoseconds }
    }
}

pub(super) struct Summary {
    began: u64,
    groups: BTreeMap<Group, HashMap<String, Total>>,
}

impl Summary {
    pub(super) fn new(began: u64) -> Self {
        Self { began, groups: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, group: Group, name: &str, nanoseconds: u64) {
        let total = self.groups.entry(group).or_default().entry(name.to_owned()).or_default();
        *total = total.plus(Total { count: 1, nanoseconds });
    }

    pub(super) fn render(&self, now: u64) -> String {
        let time = |nanoseconds| format!("{:.1?}", Duration::from_nanos(nanoseconds));
        let title = format!("in {} of running", time(now - self.began));
        let mut table = format!("  {title:<42} {:>9} {:>9} {:>9}", "count", "total", "mean");
        for (group, names) in &self.groups {
            let mut rows: Vec<_> =
                names.iter().map(|(name, total)| (name.as_str(), *total)).collect();
            rows.sort_by_key(|&(name, total)| (Reverse(total.nanoseconds), name));
            if rows.len() > MOST_NAMES + 1 {
                let rest =
                    rows.drain(MOST_NAMES..).fold(Total::default(), |sum, row| sum.plus(row.1));
                rows.push(("(others)", rest));
            }
            let _ = write!(table, "\n  {}", group.heading());
            for (name, Total { count, nanoseconds }) in rows {
                let (total, mean) = (time(nanoseconds), time(nanoseconds / count));
                let _ = write!(table, "\n    {name:<40} {count:>9} {total:>9} {mean:>9}");
            }
        }
        table
    }
}
