//! Which copies of a buffer hold the current contents of each of its bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

/// A set of a buffer's copies. Bytes with the empty set were never written, and need no moving.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Holders(u128);

impl Holders {
    /// No copy.
    pub const NONE: Self = Self(0);
    /// The copy in host memory.
    pub const HOST: Self = Self(1 << Self::MAX_REPLICAS);
    /// How many copies in board memory a set can tell apart.
    pub const MAX_REPLICAS: usize = 127;

    /// The copy in board memory with this number.
    pub fn replica(number: usize) -> Self {
        Self(1 << number)
    }

    /// Whether the two sets have a copy in common.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The union.
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The difference.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The lowest-numbered copy in board memory.
    pub fn first_replica(self) -> Option<usize> {
        Some(self.0.trailing_zeros() as usize).filter(|&number| number < Self::MAX_REPLICAS)
    }
}

/// Runs of bytes, each with its holders.
pub type Runs = SmallVec<[(Range<usize>, Holders); 2]>;

/// The holders of every byte of a buffer. The usual single run needs no heap memory.
#[derive(Debug)]
pub struct Validity {
    size: usize,
    first: Holders,
    /// The start of each later run. Neighbouring runs differ.
    changes: BTreeMap<usize, Holders>,
}

impl Validity {
    /// `size` bytes that are all held by `holders`.
    pub fn new(size: usize, holders: Holders) -> Self {
        Self { size, first: holders, changes: BTreeMap::new() }
    }

    /// The holders of `range`, if they are the same throughout.
    pub fn uniform(&self, range: &Range<usize>) -> Option<Holders> {
        match self.changes.range(..range.end).next_back() {
            None => Some(self.first),
            Some((&start, &holders)) => (start <= range.start).then_some(holders),
        }
    }

    /// The holders of the byte at `offset`, and where their run ends.
    pub fn run_from(&self, offset: usize) -> (Holders, usize) {
        if self.changes.is_empty() {
            return (self.first, self.size);
        }
        (
            self.at(offset),
            self.changes.range(offset + 1..).next().map_or(self.size, |(&end, _)| end),
        )
    }

    /// Whether `copy` is the only holder of some byte.
    pub fn needs(&self, copy: Holders) -> bool {
        self.first == copy || self.changes.values().any(|&holders| holders == copy)
    }

    /// The runs that make up `range`, in order.
    pub fn runs(&self, range: Range<usize>) -> Runs {
        let mut runs = Runs::new();
        if range.is_empty() {
            return runs;
        }
        let (mut start, mut holders) = (range.start, self.at(range.start));
        for (&next, &next_holders) in self.changes.range(range.start + 1..range.end) {
            runs.push((start..next, holders));
            (start, holders) = (next, next_holders);
        }
        runs.push((start..range.end, holders));
        runs
    }

    /// Makes `holders` the only holders of `range`.
    pub fn set(&mut self, range: Range<usize>, holders: Holders) {
        if range.is_empty() || self.uniform(&range) == Some(holders) {
            return;
        }
        let after = self.at(range.end);
        while let Some((&start, _)) = self.changes.range(range.start..=range.end).next() {
            self.changes.remove(&start);
        }
        if range.start == 0 {
            self.first = holders;
        } else if self.at(range.start) != holders {
            self.changes.insert(range.start, holders);
        }
        if range.end < self.size && after != holders {
            self.changes.insert(range.end, after);
        }
    }

    /// Takes `copy` out of the holders of every byte.
    pub fn forget(&mut self, copy: Holders) {
        for (run, holders) in self.runs(0..self.size) {
            self.set(run, holders.without(copy));
        }
    }

    fn at(&self, offset: usize) -> Holders {
        self.changes.range(..=offset).next_back().map_or(self.first, |(_, &holders)| holders)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::memory::seeded;

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn agrees_with_a_set_for_each_byte(steps in prop::collection::vec((0..=32usize, 0..=32usize, 0..5u128), 1..40)) {
            let mut validity = Validity::new(32, Holders::NONE);
            let mut bytes = [Holders::NONE; 32];
            for (a, b, bits) in steps {
                let range = a.min(b)..a.max(b);
                if bits == 4 {
                    validity.forget(Holders::replica(0));
                    bytes = bytes.map(|holders| holders.without(Holders::replica(0)));
                } else {
                    let runs = validity.runs(range.clone());
                    let listed: Vec<_> = runs.iter().flat_map(|(run, holders)| run.clone().map(|_| *holders)).collect();
                    prop_assert_eq!(&listed, &bytes[range.clone()]);
                    prop_assert!(range.is_empty() || validity.uniform(&range).is_some() == (runs.len() == 1));
                    validity.set(range.clone(), Holders(bits));
                    bytes[range].fill(Holders(bits));
                }
                prop_assert_eq!(validity.runs(0..32).len(), bytes.chunk_by(|a, b| a == b).count());
            }
        }
    }
}
