//! The records of one sort of access to a page.

use std::ops::Range;

use super::record::{Past, Record, Stamp};

pub const PAGE_SHIFT: u32 = 12;
pub const PAGE: usize = 1 << PAGE_SHIFT;

/// A record for each `1 << shift` bytes of a page, or none at all.
pub struct Plane {
    records: Box<[Record]>,
    shift: u32,
    /// No record has a higher stamp. Most planes are past as a whole, and need no closer look.
    latest: Stamp,
}

impl Default for Plane {
    fn default() -> Self {
        Self { records: Box::default(), shift: PAGE_SHIFT + 1, latest: Stamp::NEVER }
    }
}

impl Plane {
    #[inline(always)]
    pub fn latest(&self) -> Stamp {
        self.latest
    }

    /// The record at an offset, if it is for just `1 << shift` bytes. It may be given the stamp `now`.
    #[inline(always)]
    pub fn one(&mut self, offset: usize, shift: u32, now: Stamp) -> Option<&mut Record> {
        self.latest = self.latest.max(now);
        self.records.get_mut(offset >> shift).filter(|_| self.shift == shift)
    }

    /// All records, which may be given the stamp `now`, and how many there are for each `len` bytes.
    /// That must be a power of two. `None` if a record is for more.
    #[inline]
    pub fn lend(&mut self, len: usize, now: Stamp) -> Option<(&mut [Record], usize)> {
        let each = Some(len >> self.shift).filter(|&each| each > 0 && len <= PAGE)?;
        self.latest = self.latest.max(now);
        Some((&mut self.records, each))
    }

    /// Whether what it has for `1 << shift` aligned bytes is past, as far as one look tells.
    #[inline(always)]
    pub fn is_clear(
        &self,
        offset: usize,
        shift: u32,
        past: &Past<impl Fn(Record) -> bool>,
    ) -> bool {
        self.latest <= past.settled()
            || self.shift >= shift
                && self.records.get(offset >> self.shift).is_none_or(|&it| past.holds(it))
    }

    /// Gives `visit` each record in a range that is not settled and passes a test, with its part of the range.
    #[inline(always)]
    pub fn each(
        &self,
        range: &Range<usize>,
        settled: Stamp,
        test: impl Fn(Record) -> bool,
        mut visit: impl FnMut(Range<usize>, Record),
    ) {
        if self.latest <= settled {
            return;
        }
        let mut index = range.start >> self.shift;
        while let Some(&record) = self.records.get(index) {
            let (start, end) = (index << self.shift, (index + 1) << self.shift);
            if test(record) {
                visit(start.max(range.start)..end.min(range.end), record);
            }
            if end >= range.end {
                return;
            }
            index += 1;
        }
    }

    /// The records of just this range, for which it is made finer if need be. They may be given
    /// the stamp `now`. `bytes` counts the memory that is taken.
    #[inline(always)]
    pub fn exactly(
        &mut self,
        range: &Range<usize>,
        now: Stamp,
        bytes: &mut usize,
    ) -> &mut [Record] {
        self.latest = self.latest.max(now);
        let shift = (range.start | range.end).trailing_zeros();
        if shift < self.shift {
            self.refine(shift, bytes);
        }
        &mut self.records[range.start >> self.shift..range.end >> self.shift]
    }

    #[cold]
    fn refine(&mut self, shift: u32, bytes: &mut usize) {
        let old = |index| self.records.get(index >> (self.shift - shift)).copied();
        let records: Box<_> = (0..PAGE >> shift).map(|it| old(it).unwrap_or_default()).collect();
        *bytes += size_of_val(&*records) - self.bytes();
        (self.records, self.shift) = (records, shift);
    }

    /// The memory that its records take.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.records)
    }
}

/// The oldest access that no later one of its sort has followed, and the latest that did not.
#[derive(Default)]
pub struct Pair(pub [Plane; 2]);

impl Pair {
    /// Whether no record has a higher stamp than this.
    #[inline(always)]
    pub fn is_settled(&self, settled: Stamp) -> bool {
        self.0.iter().all(|plane| plane.latest <= settled)
    }

    /// Whether both planes [are](Plane::is_clear).
    #[inline(always)]
    pub fn is_clear(
        &self,
        offset: usize,
        shift: u32,
        past: &Past<impl Fn(Record) -> bool>,
    ) -> bool {
        self.0[0].is_clear(offset, shift, past) && self.0[1].is_clear(offset, shift, past)
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        range: &Range<usize>,
        record: Record,
        bytes: &mut usize,
        past: &Past<impl Fn(Record) -> bool>,
    ) {
        let mut follows_all = true;
        for first in self.0[0].exactly(range, record.stamp, bytes) {
            if past.holds(*first) { *first = record } else { follows_all = false }
        }
        if !follows_all {
            self.0[1].exactly(range, record.stamp, bytes).fill(record);
        }
    }
}
