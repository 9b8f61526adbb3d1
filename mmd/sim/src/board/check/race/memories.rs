//! Tests a launch's accesses, each against the history of its memory.

use std::ops::Range;

use fabricl_format::abi::ADDRESS_MASK;
use fabricl_format::abi::journal::{self, Sort};

use super::conflicts::Conflicts;
use super::latest::Latest;
use super::view::{Memory, Order};
use crate::check::history::{
    Access, Batch, Cursors, History, Maker, Record, Stamp, split_data, split_words,
};
use crate::workspace::Layout;

/// Fewer bytes of a journal than this are not worth a cursor.
const FEW_BYTES: usize = 4 * journal::ENTRY_BYTES;

/// Where the memories of a task lie.
pub struct Map {
    local: Range<u64>,
    private: [Range<u64>; 2],
}

impl Map {
    fn new(layout: &Layout) -> Self {
        let range = |range: &Range<usize>| range.start as u64..range.end as u64;
        Self { local: range(&layout.local), private: [&layout.stack, &layout.scratch].map(range) }
    }

    /// The memory of an untagged address, unless it is private.
    #[inline]
    pub fn memory(&self, address: u64) -> Option<Memory> {
        if self.local.contains(&address) {
            return Some(Memory::Local);
        }
        (!self.private.iter().any(|part| part.contains(&address))).then_some(Memory::Global)
    }
}

/// What a launch keeps for its tests.
pub struct Memories {
    pub map: Map,
    /// Those in each [`Memory`].
    pub conflicts: [Conflicts; 2],
    local: History,
    cursors: Cursors,
}

impl Memories {
    pub fn new(layout: &Layout) -> Self {
        let (conflicts, local, cursors) = Default::default();
        Self { map: Map::new(layout), conflicts, local, cursors }
    }

    /// Starts on accesses with the stamp `now`. `global` is the history of global memory, in which
    /// each chain's `latest` access has the time given.
    pub fn tester<'a>(
        &'a mut self,
        global: &'a mut History,
        latest: &Latest,
        order: Order<'a>,
        now: Stamp,
    ) -> Tester<'a> {
        let settled = latest.settled(order.clock, order.view.global());
        let is_simple = order.is_simple()
            && settled == order.view.global()
            && latest.is_alone(order.chain, settled);
        let histories = [(global, settled), (&mut self.local, order.view.local())];
        let batch = Batch::new(&mut self.cursors, histories, now);
        Tester { batch, map: &self.map, conflicts: &mut self.conflicts, order, is_simple, now }
    }
}

/// Tests accesses that have one time and one past.
pub struct Tester<'a> {
    batch: Batch<'a, 2>,
    map: &'a Map,
    conflicts: &'a mut [Conflicts; 2],
    order: Order<'a>,
    /// Whether, of the accesses that are not settled, just those of a work-item's own come before it.
    is_simple: bool,
    now: Stamp,
}

impl Tester<'_> {
    /// Tests one, and gives it the present time. `data` is what a plain write has stored.
    pub fn access(&mut self, access: Access, data: &[u8]) {
        let Some(memory) = self.map.memory(access.address) else { return };
        let (maker, conflicts) = (access.record.maker, &mut self.conflicts[memory as usize]);
        let access = Access { record: Record { stamp: self.now, maker }, ..access };
        let precedes = |earlier| self.order.precedes(earlier, maker, memory);
        self.batch.access(memory as usize, &access, data, precedes, |it| conflicts.add(it));
    }

    /// Tests the entries of a journal.
    pub fn entries(&mut self, mut entries: &[u8]) {
        while let Some(([address, maker, shape], rest)) = split_words(entries) {
            let untagged = address & ADDRESS_MASK;
            if entries.len() >= FEW_BYTES
                && let Some(memory) = self.map.memory(untagged)
                && self.batch.open(memory as usize, [address, untagged], shape)
            {
                let left = self.take(entries);
                if left.len() < std::mem::replace(&mut entries, left).len() {
                    continue;
                }
            }
            let (sort, len) = journal::unpack(shape);
            let stored = if sort == Sort::PlainWrite { len } else { 0 };
            // A stray write of the kernel may have changed an entry.
            let Some((data, rest)) = split_data(rest, stored).filter(|_| len <= journal::MAX_LEN)
            else {
                return;
            };
            let record = Record { stamp: self.now, maker: Maker::from_bits(maker) };
            let is_write = sort != Sort::Read;
            self.access(Access { address: untagged, len, record, is_write }, data);
            entries = self.take(rest);
        }
    }

    /// Takes the first entries, as long as cursors do, and returns the rest.
    #[inline]
    fn take<'j>(&mut self, entries: &'j [u8]) -> &'j [u8] {
        if self.is_simple { self.take_simply(entries) } else { self.take_in_order(entries) }
    }

    #[inline(never)]
    fn take_simply<'j>(&mut self, entries: &'j [u8]) -> &'j [u8] {
        self.batch.take(entries, |earlier, maker, _| maker.shares_item(earlier))
    }

    #[inline(never)]
    fn take_in_order<'j>(&mut self, entries: &'j [u8]) -> &'j [u8] {
        self.batch.take(
            entries,
            #[inline(always)]
            |earlier, maker, address| {
                let is_local = self.map.local.contains(&(address & ADDRESS_MASK));
                let memory = if is_local { Memory::Local } else { Memory::Global };
                self.order.precedes(earlier, maker, memory)
            },
        )
    }
}
