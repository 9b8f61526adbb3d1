//! A short cut for many accesses of one time.
//!
//! What [`History::access`] finds out for each access mostly holds for its whole page: where the
//! records are, how wide, and which planes are past altogether. A *cursor* keeps that.

use std::{ptr, slice};

use fabricl_format::abi::journal::{self, Sort};
use fabricl_sim::shared::to_usize;

use super::History;
use super::page::{Page, keep};
use super::plane::{PAGE, PAGE_SHIFT, Plane};
use super::record::{Access, Conflict, Maker, Past, Record, Stamp};

const SLOT_BITS: u32 = 8;
const SLOTS: usize = 1 << SLOT_BITS;

/// Room for the cursors of a [`Batch`]. They mean nothing outside one.
pub struct Cursors {
    slots: Box<[Cursor; SLOTS]>,
    /// Those that have been opened.
    used: Vec<usize>,
}

/// Leads to the records of a page, for aligned accesses of one length.
#[derive(Clone, Copy)]
#[repr(align(128))]
struct Cursor {
    /// The page's address, with the tags that the kernel uses.
    start: u64,
    /// The logarithm of the length, and how many such accesses fit in the page. None do once it is closed.
    shift: u32,
    count: u64,
    /// The [shapes](journal::shape) that it takes, or 0: one that is added to `pair`, the same if that
    /// takes several records, and a plain write.
    adds: u64,
    adds_several: u64,
    writes: u64,
    settled: Stamp,
    write: Row,
    /// The reads, or else the atomic writes. The other two planes are settled.
    pair: [Row; 2],
    values: *mut u8,
}

/// The records of a plane, or null if all are settled.
#[derive(Clone, Copy)]
struct Row {
    records: *mut Record,
    /// How many there are for each access.
    each: usize,
}

impl Row {
    const SETTLED: Self = Self { records: ptr::null_mut(), each: 0 };

    /// That of a plane, unless its records are too wide. One that `is_own` is lent even if it is settled.
    fn of(plane: &mut Plane, len: usize, is_own: bool, [settled, now]: [Stamp; 2]) -> Option<Self> {
        if !is_own && plane.latest() <= settled {
            return Some(Self::SETTLED);
        }
        let (records, each) = plane.lend(len, now)?;
        Some(Self { records: records.as_mut_ptr(), each })
    }

    /// The records for the access with this index. With `IS_ONE` there is just one.
    ///
    /// # Safety
    /// The cursor must be open and have so many accesses, and no other reference to them may be alive.
    #[inline(always)]
    unsafe fn at<'a, const IS_ONE: bool>(self, index: usize) -> Option<&'a mut [Record]> {
        let each = if IS_ONE { 1 } else { self.each };
        // SAFETY: the plane has `each` records for each access, and has not changed since it was lent.
        let records = || unsafe { slice::from_raw_parts_mut(self.records.add(index * each), each) };
        (!self.records.is_null()).then(records)
    }
}

impl Cursor {
    const CLOSED: Self = Self {
        start: 0,
        shift: 0,
        count: 0,
        adds: 0,
        adds_several: 0,
        writes: 0,
        settled: Stamp::NEVER,
        write: Row::SETTLED,
        pair: [Row::SETTLED; 2],
        values: ptr::null_mut(),
    };

    /// One for accesses like this, if the page allows it. `times` are the settled one and the present.
    fn open(page: &mut Page, address: u64, shape: u64, times: [Stamp; 2]) -> Option<Self> {
        let (sort, len) = journal::unpack(shape);
        if !len.is_power_of_two() || !address.is_multiple_of(len) {
            return None;
        }
        let (write, reads, atomic_writes, values) = page.parts();
        let (added, pair, other) = match sort {
            Sort::AtomicWrite => (sort, atomic_writes, reads),
            _ => (Sort::Read, reads, atomic_writes),
        };
        other.is_settled(times[0]).then_some(())?;
        let ([first, second], row) =
            (&mut pair.0, |it, is_own| Row::of(it, to_usize(len), is_own, times));
        let write = row(write, sort == Sort::PlainWrite)?;
        let pair = [row(first, sort == added)?, row(second, false)?];
        let values = values.map_or(ptr::null_mut(), |it| it.as_mut_ptr());
        let is_one = [write, pair[0], pair[1]].iter().all(|row| row.each <= 1);
        let takes = |sort, does: bool| journal::shape(sort, len).filter(|_| does).unwrap_or(0);
        Some(Self {
            start: address & !(PAGE as u64 - 1),
            shift: len.ilog2(),
            count: PAGE as u64 >> len.ilog2(),
            adds: takes(added, pair[0].each > 0 && is_one),
            adds_several: takes(added, pair[0].each > 0),
            writes: takes(Sort::PlainWrite, write.each > 0 && is_one && !values.is_null()),
            settled: times[0],
            write,
            pair,
            values,
        })
    }

    /// Takes a read or an atomic write, unless it may conflict or needs a plane that is not at hand.
    /// Even then it may have replaced the records that it follows, as it would anyway.
    ///
    /// # Safety
    /// As for [`Row::at`].
    #[inline(always)]
    unsafe fn add<const IS_ONE: bool>(
        &self,
        index: usize,
        new: Record,
        past: impl Fn(Record) -> bool,
    ) -> Option<()> {
        // SAFETY: the caller's promise. The three are different planes.
        let at = |row: Row| unsafe { row.at::<IS_ONE>(index) };
        if let Some(writes) = at(self.write) {
            writes.iter().all(|&it| past(it)).then_some(())?;
        }
        let mut follows_all = true;
        for first in at(self.pair[0])? {
            if past(*first) { *first = new } else { follows_all = false }
        }
        if !follows_all {
            at(self.pair[1])?.fill(new);
        }
        Some(())
    }

    /// Takes a plain write, unless it may conflict.
    ///
    /// # Safety
    /// As for [`Row::at`]. The cursor must take writes, and `data` be of its length.
    #[inline(always)]
    unsafe fn write(
        &self,
        index: usize,
        new: Record,
        data: &[u8],
        past: impl Fn(Record) -> bool,
    ) -> Option<()> {
        // SAFETY: the caller's promise. The three are different planes.
        let at = |row: Row| unsafe { row.at::<true>(index) }.map(|it| &mut it[0]);
        let (write, is_clear) = (at(self.write)?, |row| at(row).is_none_or(|it| past(*it)));
        (past(*write) && is_clear(self.pair[0]) && is_clear(self.pair[1])).then_some(())?;
        *write = new;
        let len = data.len();
        // SAFETY: the page's values were lent with its planes, and the access lies inside it.
        let values = unsafe { slice::from_raw_parts_mut(self.values.add(index * len), len) };
        keep(values, data);
        Some(())
    }
}

impl Default for Cursors {
    fn default() -> Self {
        Self { slots: Box::new([Cursor::CLOSED; SLOTS]), used: Vec::new() }
    }
}

/// The slot for the page of an address, whatever its tags.
#[inline(always)]
fn slot(address: u64) -> usize {
    const GOLDEN: u64 = 0x9E37_79B9 << 32;
    to_usize((address >> PAGE_SHIFT).wrapping_mul(GOLDEN) >> (u64::BITS - SLOT_BITS))
}

/// Accesses of one time to some histories, each of which is settled up to a time of its own.
///
/// Nothing else can reach those meanwhile, and it closes a page's cursor before it touches the page in
/// any other way. So the pointers of an open cursor are good.
pub struct Batch<'a, const N: usize> {
    cursors: &'a mut Cursors,
    histories: [(&'a mut History, u64); N],
    now: Stamp,
}

impl<'a, const N: usize> Batch<'a, N> {
    /// One with no cursor open.
    pub fn new(
        cursors: &'a mut Cursors,
        histories: [(&'a mut History, u64); N],
        now: Stamp,
    ) -> Self {
        let mut batch = Self { cursors, histories, now };
        batch.close_all();
        batch
    }

    fn close_all(&mut self) {
        let Cursors { slots, used } = &mut *self.cursors;
        used.drain(..).for_each(|at| slots[at].count = 0);
    }

    /// Takes the entries at the start of a journal for which it has cursors, and returns the rest.
    /// `precedes` says whether an access that is not settled comes before that of a maker. It is also
    /// given the address.
    #[inline(always)]
    pub fn take<'j>(
        &mut self,
        mut entries: &'j [u8],
        precedes: impl Fn(Record, Maker, u64) -> bool,
    ) -> &'j [u8] {
        let (slots, stamp) = (&*self.cursors.slots, self.now);
        while let Some(([address, maker, shape], rest)) = split_words(entries) {
            let (cursor, maker) = (&slots[slot(address)], Maker::from_bits(maker));
            // An address in another page, or one that is not aligned, gives an index beyond all.
            let index = address.wrapping_sub(cursor.start).rotate_right(cursor.shift);
            if index >= cursor.count {
                break;
            }
            let (index, new) = (to_usize(index), Record { stamp, maker });
            let past = |it: Record| it.stamp <= cursor.settled || precedes(it, maker, address);
            // SAFETY: the cursor is open and has that index. A shape of 0 meets rows that are null or
            // have at least one record for each access, and has no data.
            let taken = unsafe {
                if shape == cursor.adds {
                    cursor.add::<true>(index, new, past).map(|()| rest)
                } else if shape == cursor.writes && shape != 0 {
                    split_data(rest, shape >> 2).and_then(|(data, rest)| {
                        cursor.write(index, new, data, past).map(|()| rest)
                    })
                } else if shape == cursor.adds_several {
                    cursor.add::<false>(index, new, past).map(|()| rest)
                } else {
                    None
                }
            };
            let Some(rest) = taken else { break };
            entries = rest;
        }
        entries
    }

    /// Opens a cursor for accesses of this shape to a page of one history, and says whether it could.
    /// `address` is the same as `untagged`, but for its tags.
    pub fn open(&mut self, which: usize, [address, untagged]: [u64; 2], shape: u64) -> bool {
        let ((history, settled), at) = (&mut self.histories[which], slot(address));
        let times = [Stamp::last_of(*settled), self.now];
        let cursor = Cursor::open(history.page(untagged).0, address, shape, times);
        self.cursors.slots[at] = cursor.unwrap_or(Cursor::CLOSED);
        self.cursors.used.push(at);
        cursor.is_some()
    }

    /// Takes any access to one history, as [`History::access`] does.
    #[inline(always)]
    pub fn access(
        &mut self,
        which: usize,
        access: &Access,
        data: &[u8],
        precedes: impl Fn(Record) -> bool,
        found: impl FnMut(Conflict),
    ) {
        if access.len > PAGE as u64 {
            self.close_all();
        }
        for address in [access.address, access.address.wrapping_add(access.len.saturating_sub(1))] {
            self.cursors.slots[slot(address)].count = 0;
        }
        let (history, settled) = &mut self.histories[which];
        history.access(access, data, Past::new(*settled, precedes), found);
    }
}

/// The words of a journal's first entry, and what follows them.
#[inline(always)]
pub fn split_words(entries: &[u8]) -> Option<([u64; 3], &[u8])> {
    let (entry, rest) = entries.split_first_chunk::<{ journal::ENTRY_BYTES }>()?;
    let words = entry.as_chunks().0;
    Some(([0, 1, 2].map(|at| u64::from_ne_bytes(words[at])), rest))
}

/// The data that comes next, and what follows its padding.
#[inline(always)]
pub fn split_data(entries: &[u8], len: u64) -> Option<(&[u8], &[u8])> {
    let len = to_usize(len);
    Some((entries.get(..len)?, entries.get((len + 7) & !7..)?))
}
