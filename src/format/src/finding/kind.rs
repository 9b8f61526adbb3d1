//! The kinds of finding, and sets of them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($(#[doc = $summary:literal] $kind:ident = $name:literal,)*) => {
        /// What sort of mistake a finding is. Users' files hold its name, which never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Kind {
            $(#[doc = $summary] #[serde(rename = $name)] $kind,)*
        }

        impl Kind {
            /// Every kind. Images hold positions in this list, so a new one goes last.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// What users call it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// One sentence that says what it is.
            pub const fn summary(self) -> &'static str {
                match self {
                    $(Self::$kind => $summary.trim_ascii_start(),)*
                }
            }
        }
    };
}

kinds! {
    /// A kernel crashed, or took the board down with it.
    Crash = "crash",
    /// A launch could not go on, as when a file of its cannot be written.
    LaunchFailure = "launch-failure",
    /// Kernels wait for each other, or for one that is not running.
    Deadlock = "deadlock",
    /// A launch, or a wait on a host pipe, outlasted the time limit.
    TimeLimit = "time-limit",
    /// RTL broke the rules of a bus.
    BusViolation = "bus-violation",
    /// RTL left a transaction on a bus unanswered or unfinished.
    HungBus = "hung-bus",
    /// RTL stopped its own simulation, as `$fatal` does.
    Assertion = "assertion",
    /// An access lay outside the object that its pointer came from, or outside an image.
    BadAccess = "bounds",
    /// An access was not aligned as its type requires.
    Misaligned = "alignment",
    /// A kernel wrote to a read-only buffer, or read a write-only one.
    AccessMode = "access-mode",
    /// Memory that was written through a `restrict` argument was reached through another.
    Restrict = "restrict",
    /// A value that was never set decided a branch or an address, or left the kernel.
    Unset = "unset",
    /// The result of a non-blocking read was used although the read had failed.
    FailedRead = "failed-read",
    /// Nothing orders two accesses to the same memory, and one of them is a write.
    Race = "race",
    /// An asynchronous copy or its event was misused.
    AsyncCopy = "async-copy",
    /// A loop has a dependence that its `ivdep` denies.
    FalseIvdep = "ivdep",
    /// Not all work-items of a group reached a barrier.
    DivergentBarrier = "barrier",
    /// A work-group is larger than Intel's compiler would build the kernel for.
    GroupLimit = "group-limit",
    /// A `local` argument is larger than the memory that Intel's compiler would give it.
    LocalLimit = "local-limit",
    /// A library function's Verilog and its C model gave different results.
    ModelMismatch = "model-mismatch",
    /// The host wrote to coarse-grained SVM that it had not mapped.
    UnmappedWrite = "unmapped-write",
    /// The application exited without releasing some objects.
    Leak = "leak",
    /// Under the `strict` model a channel of `depth(0)` holds nothing, which may show as a deadlock.
    ZeroDepth = "zero-depth",
    /// An image was read or written by a function that does not suit its format.
    ImageFormat = "image-format",
    /// An image was read through a sampler that does not suit the coordinates or the function.
    Sampler = "sampler",
    /// A kernel used a buffer that the host had mapped, and one of the two may write.
    MappedAccess = "mapped-access",
}

impl Kind {
    /// Whether it is looked for only on request. The others can be neither chosen nor silenced.
    pub const fn is_check(self) -> bool {
        use Kind::{Assertion, BusViolation, Crash, Deadlock, HungBus, LaunchFailure, TimeLimit};
        !matches!(
            self,
            Crash | LaunchFailure | Deadlock | TimeLimit | BusViolation | HungBus | Assertion
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of the kinds that are [checks](Kind::is_check).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checks(u32);

impl Checks {
    /// No check.
    pub const NONE: Self = Self(0);
    /// Every check.
    pub const ALL: Self = Self::of(Kind::ALL);

    /// Those of `kinds` that are checks.
    pub const fn of(mut kinds: &[Kind]) -> Self {
        let mut bits = 0;
        while let [kind, rest @ ..] = kinds {
            bits |= (kind.is_check() as u32) << *kind as u32;
            kinds = rest;
        }
        Self(bits)
    }

    /// Whether `kind` is one of them.
    pub const fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    /// Whether there is any.
    pub const fn any(self) -> bool {
        self.0 != 0
    }

    /// Those that `other` has too.
    #[must_use]
    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// These, and those of `other`.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Its members.
    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}

/// A word in a list of checks that names none.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no check; expected all, or some of {all}", all = Checks::ALL)]
pub struct UnknownCheck(String);

impl FromStr for Checks {
    type Err = UnknownCheck;

    /// Reads names with commas between them. `all` is every check, and `no-` before a name leaves
    /// that one out: of all, if the list names no other.
    fn from_str(list: &str) -> Result<Self, UnknownCheck> {
        let (mut chosen, mut left_out) = (0, 0);
        for word in list.split_terminator(',').map(str::trim) {
            let lower = word.to_ascii_lowercase();
            let (set, name) = match lower.strip_prefix("no-") {
                Some(name) => (&mut left_out, name),
                None => (&mut chosen, lower.as_str()),
            };
            *set |= match Self::ALL.iter().find(|kind| kind.name() == name) {
                Some(kind) => Self::of(&[kind]).0,
                None if name == "all" => Self::ALL.0,
                None => return Err(UnknownCheck(word.to_owned())),
            };
        }
        match (chosen, left_out) {
            (0, 0) => Err(UnknownCheck(String::new())),
            (0, _) => Ok(Self(Self::ALL.0 & !left_out)),
            _ => Ok(Self(chosen & !left_out)),
        }
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(Kind::name).collect();
        f.write_str(&if names.is_empty() { "no-all".to_owned() } else { names.join(",") })
    }
}

impl fmt::Debug for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_choose_and_leave_out() {
        let two = Checks::of(&[Kind::BadAccess, Kind::Race]);
        assert_eq!(" Race , bounds,".parse(), Ok(two));
        assert_eq!("all".parse(), Ok(Checks::ALL));
        for list in ["no-leak", "all,no-leak", "no-leak,all"] {
            let checks: Checks = list.parse().unwrap();
            assert!(!checks.contains(Kind::Leak));
            assert_eq!(checks.iter().count(), Checks::ALL.iter().count() - 1);
        }
        for checks in [two, Checks::ALL, Checks::NONE] {
            assert_eq!(checks.to_string().parse(), Ok(checks));
        }
    }

    #[test]
    fn what_is_no_check_is_named() {
        for (list, word) in [("bounds,rase", "rase"), ("deadlock", "deadlock"), ("", "")] {
            assert_eq!(list.parse::<Checks>(), Err(UnknownCheck(word.to_owned())));
        }
    }
}
