//! Finds the allocation around an address in constant time.
//!
//! This is a page table over [`UNIT`]-sized pages. An allocation is entered at the highest levels
//! that it covers completely, so the cost depends neither on how many there are nor, much, on their
//! size. A search tree would take a cache miss at each of its many levels.

use std::ops::Range;

use super::allocator::UNIT;

const FAN_BITS: u32 = 6;
const FAN: usize = 1 << FAN_BITS;
/// The shift that selects a slot of the root table from a page number.
const ROOT_SHIFT: u32 = (u64::BITS - UNIT.ilog2() - 1) / FAN_BITS * FAN_BITS;

/// A slot holds nothing, the number of a table, or this bit and the number of a value.
const VALUE: u32 = 1 << 31;
const EMPTY: u32 = 0;

/// A map from disjoint ranges of addresses, each starting on a [`UNIT`], to values.
#[derive(Debug)]
pub struct AddressIndex<T> {
    /// Table 0 is the root, which is why 0 can stand for an empty slot.
    tables: Vec<[u32; FAN]>,
    spare_tables: Vec<u32>,
    values: Vec<Option<(Range<u64>, T)>>,
    spare_values: Vec<u32>,
}

impl<T> Default for AddressIndex<T> {
    fn default() -> Self {
        Self {
            tables: vec![[EMPTY; FAN]],
            spare_tables: Vec::new(),
            values: Vec::new(),
            spare_values: Vec::new(),
        }
    }
}

impl<T> AddressIndex<T> {
    /// The range that holds `address`, and its value.
    pub fn get(&self, address: u64) -> Option<(&Range<u64>, &T)> {
        let (range, value) = self.values[self.find(address)? as usize].as_ref()?;
        range.contains(&address).then_some((range, value))
    }

    /// Enters a range that is not empty and shares no page with another.
    pub fn insert(&mut self, range: Range<u64>, value: T) {
        let number = self.spare_values.pop().unwrap_or_else(|| grow(&mut self.values, None));
        self.assign(0, ROOT_SHIFT, pages(&range), VALUE | number);
        self.values[number as usize] = Some((range, value));
    }

    /// Removes the range that starts at `start`.
    pub fn remove(&mut self, start: u64) -> Option<T> {
        let number = self.find(start)?;
        let (range, value) =
            self.values[number as usize].take_if(|(range, _)| range.start == start)?;
        self.assign(0, ROOT_SHIFT, pages(&range), EMPTY);
        self.spare_values.push(number);
        Some(value)
    }

    /// Every value, in no particular order.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.iter().flatten().map(|(_, value)| value)
    }

    fn find(&self, address: u64) -> Option<u32> {
        let (mut table, mut shift) = (0, ROOT_SHIFT);
        loop {
            match self.tables[table as usize][slot_of(address / UNIT, shift)] {
                EMPTY => return None,
                slot if slot & VALUE != 0 => return Some(slot & !VALUE),
                slot => (table, shift) = (slot, shift - FAN_BITS),
            }
        }
    }

    /// Points `pages`, which all lie under `table`, at `content`.
    fn assign(&mut self, table: u32, shift: u32, pages: Range<u64>, content: u32) {
        let mut page = pages.start;
        while page < pages.end {
            let slot = slot_of(page, shift);
            let end = pages.end.min(((page >> shift) + 1) << shift);
            self.tables[table as usize][slot] = if end - page == 1 << shift {
                content
            } else {
                self.assign_below(
                    self.tables[table as usize][slot],
                    shift - FAN_BITS,
                    page..end,
                    content,
                )
            };
            page = end;
        }
    }

    /// As [`assign`](Self::assign), in a table that is made on demand. Returns the slot for that table.
    fn assign_below(&mut self, mut table: u32, shift: u32, pages: Range<u64>, content: u32) -> u32 {
        if table == EMPTY {
            table = self.spare_tables.pop().unwrap_or_else(|| grow(&mut self.tables, [EMPTY; FAN]));
        }
        let first = slot_of(pages.start, shift);
        self.assign(table, shift, pages, content);
        let slots = &self.tables[table as usize];
        if slots[first] == EMPTY && *slots == [EMPTY; FAN] {
            self.spare_tables.push(table);
            return EMPTY;
        }
        table
    }
}

fn pages(range: &Range<u64>) -> Range<u64> {
    range.start / UNIT..range.end.div_ceil(UNIT)
}

fn slot_of(page: u64, shift: u32) -> usize {
    super::narrow(page >> shift) % FAN
}

fn grow<T>(list: &mut Vec<T>, item: T) -> u32 {
    let number = u32::try_from(list.len()).ok().filter(|number| number & VALUE == 0);
    list.push(item);
    number.expect("fewer than 2^31 allocations are live")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::memory::seeded;

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn agrees_with_a_list(
            base in prop_oneof![Just(0), 0..1u64 << 53],
            layout in prop::collection::vec((0..3u64, 0..36u32, any::<u64>(), any::<bool>()), 1..40),
        ) {
            let mut index = AddressIndex::default();
            let mut next = base * UNIT;
            let mut all = Vec::new();
            for (gap, bits, size, keep) in layout {
                let start = next + gap * UNIT;
                let range = start..start + 1 + size % (1 << bits);
                next = range.end.next_multiple_of(UNIT);
                index.insert(range.clone(), start);
                all.push((range, keep));
            }
            for (range, _) in all.iter().filter(|(_, keep)| !keep) {
                prop_assert_eq!(index.remove(range.start + 1), None);
                prop_assert_eq!(index.remove(range.start), Some(range.start));
            }
            for (Range { start, end }, _) in &all {
                for address in [start.wrapping_sub(1), *start, start.midpoint(*end), end - 1, *end, u64::MAX] {
                    let expected = all.iter().find(|(range, keep)| *keep && range.contains(&address));
                    prop_assert_eq!(index.get(address), expected.map(|(range, _)| (range, &range.start)));
                }
            }
            for (range, keep) in all {
                prop_assert_eq!(index.remove(range.start).is_some(), keep);
            }
            prop_assert_eq!(index.spare_tables.len(), index.tables.len() - 1);
        }
    }
}
