//! The latest accesses to each byte, against which a new one is tested.
//!
//! Memory is cut into pages, and a page has a *plane* of records for each sort of access. A plane is
//! made when it is first needed, and is only as fine as the accesses have been: one record if the host
//! has written the whole page, and one for each `float4` if that is what kernels read.
//!
//! One write is kept, two reads and two atomic writes. Two are enough, since a later access is
//! ordered after both only if their makers have met. A record that is dropped can hide a conflict,
//! but never makes one up.

mod cursors;
mod page;
mod plane;
mod record;

use std::ops::Range;

use fabricl_sim::shared::to_usize;

pub use self::cursors::{Batch, Cursors, split_data, split_words};
use self::page::Page;
use self::plane::{PAGE, PAGE_SHIFT};
pub use self::record::{Access, Conflict, Maker, Past, Record, Stamp};

/// The pages in one table.
const TABLE: usize = 512;

/// The most that a history should take.
pub const MAX_BYTES: usize = 2 << 30;

/// See the module's description.
pub struct History {
    /// Sorted by their numbers.
    tables: Vec<Table>,
    /// Where a table was last found, by the low bits of its number.
    hints: [usize; 64],
    bytes: usize,
}

struct Table {
    number: u64,
    pages: Box<[Option<Box<Page>>; TABLE]>,
}

impl Default for History {
    fn default() -> Self {
        Self { tables: Vec::new(), hints: [0; 64], bytes: 0 }
    }
}

impl History {
    /// Remembers an access, and gives `found` each earlier one with which it conflicts. `data` is what
    /// a kernel's plain write has stored: to store the same as another is no conflict.
    #[inline(always)]
    pub fn access(
        &mut self,
        access: &Access,
        data: &[u8],
        past: Past<impl Fn(Record) -> bool>,
        found: impl FnMut(Conflict),
    ) {
        let page = self.page_at_hand(access.address);
        if page.and_then(|page| page.access_quickly(access, data, &past)).is_none() {
            self.access_fully(access, data, past, found);
        }
    }

    #[inline(never)]
    fn access_fully(
        &mut self,
        access: &Access,
        mut data: &[u8],
        past: Past<impl Fn(Record) -> bool>,
        mut found: impl FnMut(Conflict),
    ) {
        let (mut address, mut left) = (access.address, to_usize(access.len));
        while left > 0 {
            let offset = to_usize(address) % PAGE;
            let len = left.min(PAGE - offset);
            let (here, rest) = data.split_at(len.min(data.len()));
            let (page, bytes) = self.page(address);
            let start = address - offset as u64;
            let found = |offset: usize, earlier, earlier_is_write| {
                let (address, later, later_is_write) =
                    (start + offset as u64, access.record, access.is_write);
                found(Conflict { address, earlier, earlier_is_write, later, later_is_write });
            };
            page.access(offset..offset + len, access, here, bytes, &past, found);
            (address, left, data) = (address.wrapping_add(len as u64), left - len, rest);
        }
    }

    /// Forgets the accesses to a range, and perhaps to a few bytes around it.
    pub fn forget(&mut self, range: Range<u64>) {
        const GRAIN: u64 = 64;
        let (start, end) = (range.start / GRAIN * GRAIN, range.end.saturating_add(GRAIN - 1));
        let (end, size) = (end / GRAIN * GRAIN, PAGE as u64);
        let numbers = start / size / TABLE as u64..=end / size / TABLE as u64;
        for table in self.tables.iter_mut().filter(|table| numbers.contains(&table.number)) {
            for (number, slot) in (table.number * TABLE as u64..).zip(table.pages.iter_mut()) {
                let offset =
                    |address: u64| to_usize(address.saturating_sub(number * size).min(size));
                let inside = offset(start)..offset(end);
                if inside.len() == PAGE {
                    self.bytes -= slot.take().map_or(0, |page| page.bytes());
                } else if let Some(page) = slot.as_mut().filter(|_| !inside.is_empty()) {
                    page.forget(&inside, &mut self.bytes);
                }
            }
        }
    }

    /// Starts afresh if it has outgrown `bytes`, and says whether it had.
    #[inline]
    pub fn limit(&mut self, bytes: usize) -> bool {
        let is_full = self.bytes > bytes;
        if is_full {
            *self = Self::default();
        }
        is_full
    }

    /// The page of an address, if it exists and its table has been used lately.
    #[inline(always)]
    fn page_at_hand(&mut self, address: u64) -> Option<&mut Page> {
        let page = to_usize(address >> PAGE_SHIFT);
        let table = self.tables.get_mut(self.hints[page / TABLE % self.hints.len()])?;
        table.pages[page % TABLE].as_deref_mut().filter(|_| table.number == (page / TABLE) as u64)
    }

    /// The page of an address, and the count of our bytes.
    #[inline(always)]
    fn page(&mut self, address: u64) -> (&mut Page, &mut usize) {
        let page = address >> PAGE_SHIFT;
        let number = page / TABLE as u64;
        let hint = to_usize(number) % self.hints.len();
        if self.tables.get(self.hints[hint]).is_none_or(|table| table.number != number) {
            self.hints[hint] = self.find_table(number);
        }
        let slot = &mut self.tables[self.hints[hint]].pages[to_usize(page) % TABLE];
        let page = slot.get_or_insert_with(|| {
            self.bytes += size_of::<Page>();
            Box::default()
        });
        (page, &mut self.bytes)
    }

    #[cold]
    fn find_table(&mut self, number: u64) -> usize {
        self.tables.binary_search_by_key(&number, |table| table.number).unwrap_or_else(|at| {
            self.tables.insert(at, Table { number, pages: Box::new([const { None }; TABLE]) });
            self.bytes += TABLE * size_of::<usize>();
            at
        })
    }
}

#[cfg(test)]
mod tests {
    use fabricl_format::abi::journal::{self, Sort};
    use fabricl_format::abi::trace::Mode;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// An access of a work-item that nothing orders with the others.
    fn access(item: u64, address: u64, len: u64, is_write: bool) -> Access {
        let record = Record { stamp: Stamp::new(1, 0), maker: Maker::new(item, 7, Mode::Plain) };
        Access { address, len, record, is_write }
    }

    /// Makes the access, with `value` in each byte that it writes.
    fn conflicts(history: &mut History, access: &Access, value: u8) -> Vec<Conflict> {
        let (item, mut found) = (access.record.maker.item(), Vec::new());
        let data = vec![value; if access.is_write { to_usize(access.len) } else { 0 }];
        let past = Past::new(0, |it: Record| it.maker.item() == item);
        history.access(access, &data, past, |it| found.push(it));
        found
    }

    #[test]
    fn the_same_value_is_no_conflict_whatever_the_widths() {
        let history = &mut History::default();
        conflicts(history, &access(1, 4090, 16, true), 5);
        assert!(conflicts(history, &access(2, 4093, 7, true), 5).is_empty());
        assert_eq!(conflicts(history, &access(3, 4105, 2, true), 6)[0].address, 4105);
    }

    #[test]
    fn memory_follows_the_pages_touched_and_the_width_of_accesses() {
        let history = &mut History::default();
        let tables = 2 * TABLE * size_of::<usize>();
        conflicts(history, &access(1, 0, 16, false), 0);
        conflicts(history, &access(1, 1 << 40, 4096, false), 0);
        assert_eq!(history.bytes, tables + 2 * size_of::<Page>() + 4096 + 16);
        history.forget(0..64);
        assert!(conflicts(history, &access(2, 0, 16, true), 0).is_empty());
        history.forget(0..u64::MAX >> 8);
        assert_eq!(history.bytes, tables);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        /// Work-items take turns as they do on the board. The model keeps every access.
        #[test]
        fn the_first_conflict_is_found_and_none_is_made_up(
            mut steps in prop::collection::vec(
                (0..4u64, 4040..4150u64, 1..18u64, any::<bool>(), prop::bool::weighted(0.2)), 0..24),
        ) {
            steps.sort_by_key(|step| step.0);
            let (mut history, mut all) = (History::default(), Vec::<Access>::new());
            for (item, address, len, is_word, is_write) in steps {
                let (address, len) = if is_word { (address & !3, 4) } else { (address, len) };
                let new = access(item, address, len, is_write);
                let found = conflicts(&mut history, &new, u8::try_from(item).unwrap());
                let meets = |old: &&Access| {
                    old.record != new.record && (old.is_write || is_write)
                        && old.address < address + len && address < old.address + old.len
                };
                let real: Vec<_> = all.iter().filter(meets).collect();
                prop_assert_eq!(found.is_empty(), real.is_empty());
                for conflict in &found {
                    prop_assert!(real.iter().any(|old| old.record == conflict.earlier
                        && old.is_write == conflict.earlier_is_write
                        && (old.address..old.address + old.len).contains(&conflict.address)));
                }
                if !found.is_empty() {
                    break;
                }
                all.push(new);
            }
        }

        /// Each batch has a time of its own. The model goes the long way, and nothing is settled for it.
        #[test]
        fn no_short_cut_changes_a_conflict(
            batches in prop::collection::vec((0..3u64, prop::collection::vec(
                (0..3u64, 1016..1032u64, prop::sample::select(&[2, 4, 4, 4, 4, 4, 4, 8, 16][..]),
                 prop::bool::weighted(0.3), prop::bool::weighted(0.1)), 0..24)), 0..8),
        ) {
            let [mut quick, mut model] = [(); 2].map(|()| (History::default(), Vec::new()));
            let (mut cursors, key) = (Cursors::default(), |it: Conflict| (it.address, it.earlier, it.later));
            for (time, (lag, accesses)) in (3..).zip(batches) {
                let (stamp, settled) = (Stamp::new(time, 0), time - 1 - lag);
                let mut batch = Batch::new(&mut cursors, [(&mut quick.0, settled)], stamp);
                for (item, word, len, is_write, is_atomic) in accesses {
                    let mode = if is_atomic { Mode::Atomic } else { Mode::Plain };
                    let (maker, sort) = (Maker::new(item, 7, mode), Sort::of(is_write, mode));
                    let new = Access { address: 4 * word, len, record: Record { stamp, maker }, is_write };
                    let data = vec![u8::from(item == 0); if sort == Sort::PlainWrite { to_usize(len) } else { 0 }];
                    let (tagged, shape) = (new.address | item << 60, journal::shape(sort, len).unwrap());
                    let mut entry = [tagged, maker.bits(), shape].map(u64::to_ne_bytes).concat();
                    entry.extend(&data);
                    entry.resize(to_usize(sort.entry_bytes(len)), 0);
                    let takes = |batch: &mut Batch<'_, 1>| batch.take(&entry, |it, by, _| by.has_made(it)).is_empty();
                    if !(takes(&mut batch) || batch.open(0, [tagged, new.address], shape) && takes(&mut batch)) {
                        batch.access(0, &new, &data, |it| maker.has_made(it), |it| quick.1.push(key(it)));
                    }
                    let past = Past::new(0, |it: Record| it.stamp.time() <= settled || maker.has_made(it));
                    model.0.access_fully(&new, &data, past, |it| model.1.push(key(it)));
                }
            }
            prop_assert_eq!(quick.1, model.1);
        }
    }
}
