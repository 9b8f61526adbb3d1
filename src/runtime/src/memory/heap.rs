//! One memory of one board: its free space, who lives there, and who should leave first.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Arc, Weak};

use fabricl_format::autodiscovery::Memory;
use fabricl_os::sync::Mutex;

use super::allocator::{Allocator, UNIT};
use super::narrow;
use super::quarantine::{Quarantine, RED_ZONE};
use crate::{OpenDevice, Result, rank};

/// With more live blocks than this, small freed ones are kept for the next of their size. That spares
/// the search among many holes. With fewer, first fit is as quick, and fragments less.
const CROWD: usize = 256;
/// Blocks of up to this many units are kept.
const SIZE_CLASSES: usize = 64;
const MOST_KEPT_OF_A_SIZE: usize = 64;

/// The answer to a request to leave a memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Eviction {
    /// It has left.
    Done,
    /// Not while a command uses it.
    Pinned,
    /// It must stay.
    Refused,
}

/// What a heap needs of a buffer that it holds.
pub trait Evictable: Send + Sync {
    /// When it was last used. Later uses have larger numbers.
    fn last_use(&self) -> u64;

    /// Frees its replica in this memory, after saving to the host what only that replica holds.
    fn evict(self: Arc<Self>, device: &OpenDevice, memory: usize) -> Result<Eviction>;

    /// The ranges that its replica at `address` holds, unless the buffer is busy.
    fn held_in(self: Arc<Self>, device: &OpenDevice, address: u64) -> Option<Vec<Range<usize>>>;
}

/// Whom a range of board memory belongs to.
#[derive(Clone)]
pub enum Occupant {
    /// USM, or the runtime.
    Fixed,
    /// Nobody: the room is only set aside.
    Vacant,
    /// A buffer, which may be one that can be asked to leave.
    Buffer { storage: Weak<dyn Evictable>, evictable: bool },
}

/// The right to a range of a heap, red zone included.
pub struct HeapRange {
    /// The addresses.
    pub range: Range<u64>,
    /// Its entry among the residents. A fixed block, of which there may be very many, needs none.
    slot: Option<usize>,
}

/// A buffer that might be evicted.
pub struct Victim {
    /// The buffer.
    pub storage: Weak<dyn Evictable>,
    /// When it was last used, as of the scan. If it has been used since, it is no victim.
    pub last_use: u64,
}

/// How a heap is divided. The rest of its addresses belongs to fixed blocks.
pub struct Occupancy {
    /// All its addresses.
    pub whole: Range<u64>,
    /// The free ranges.
    pub holes: Vec<Range<u64>>,
    /// The other blocks.
    pub residents: Vec<(Range<u64>, Occupant)>,
}

/// The allocator of one memory.
pub struct Heap {
    checked: bool,
    state: Mutex<rank::Heap, State>,
}

struct State {
    whole: Range<u64>,
    bank_starts: Vec<u64>,
    allocator: Allocator,
    residents: Vec<Option<(Range<u64>, Occupant)>>,
    spare_slots: Vec<usize>,
    live_ranges: usize,
    used: u64,
    /// The part of `used` that eviction could free.
    evictable: u64,
    /// The last scan, most recently used first. Keeping a list in order at each use would put a
    /// shared lock in every command. But whatever was used or made since the scan is younger than
    /// all the rest, so the old scan stays right once those entries are skipped.
    victims: Vec<Victim>,
    /// Free blocks that the allocator has not been given back, by their number of units less one.
    kept: [Vec<Range<u64>>; SIZE_CLASSES],
    keeps_any: bool,
    quarantine: Quarantine<Range<u64>>,
}

impl Heap {
    /// An empty heap. A `checked` one leaves red zones and delays reuse.
    pub fn new(memory: &Memory, checked: bool) -> Self {
        let state = State {
            whole: Allocator::usable(memory.range()),
            bank_starts: bank_starts(memory),
            allocator: Allocator::new(memory.range()),
            residents: Vec::new(),
            spare_slots: Vec::new(),
            live_ranges: 0,
            used: 0,
            evictable: 0,
            victims: Vec::new(),
            kept: [const { Vec::new() }; SIZE_CLASSES],
            keeps_any: false,
            quarantine: Quarantine::default(),
        };
        Self { checked, state: Mutex::new(state) }
    }

    /// Makes it the heap of another memory, unless a live block lies outside that.
    pub fn reshape(&self, memory: &Memory) -> bool {
        let state = &mut *self.state.lock();
        // No hole is so long, so every block that was held back is given up.
        state.scrape_together(u64::MAX);
        let (old, new) = (state.whole.clone(), Allocator::usable(memory.range()));
        let last_hole = state.allocator.holes().pop().filter(|hole| hole.end == old.end);
        if state.live_ranges == 0 {
            state.allocator = Allocator::new(new.clone());
        } else if new.start != old.start || last_hole.map_or(old.end, |hole| hole.start) > new.end {
            return false;
        } else if new.end > old.end {
            state.allocator.release(old.end..new.end);
        } else if new.end < old.end {
            state.allocator.allocate(old.end - new.end, new.end);
        }
        (state.whole, state.bank_starts) = (new, bank_starts(memory));
        true
    }

    /// Takes `size` bytes, starting in `bank` (from 1; 0 is any) if there is room.
    pub fn allocate(&self, size: u64, bank: usize, occupant: Occupant) -> Option<HeapRange> {
        self.claim(size, bank, self.checked, occupant)
    }

    /// Takes just `size` bytes of the first hole that has them. A red zone might take the room that
    /// was made for the next block.
    pub fn allocate_packed(&self, size: u64, occupant: Occupant) -> Option<HeapRange> {
        self.claim(size, 0, false, occupant)
    }

    #[inline]
    fn claim(
        &self,
        size: u64,
        bank: usize,
        red_zone: bool,
        occupant: Occupant,
    ) -> Option<HeapRange> {
        let state = &mut *self.state.lock();
        let from = bank.checked_sub(1).and_then(|bank| bank.checked_rem(state.bank_starts.len()));
        let from = from.map_or(0, |bank| state.bank_starts[bank]);
        let range = if red_zone {
            // Checking must not make an allocation fail, so the red zone goes when memory is short.
            state.take(size.saturating_add(RED_ZONE), from).or_else(|| state.take(size, from))
        } else {
            state
                .kept
                .get_mut(size_class(size))
                .filter(|_| bank == 0)
                .and_then(Vec::pop)
                .or_else(|| state.take(size, from))
        }?;
        state.live_ranges += 1;
        state.used += range.end - range.start;
        let slot =
            (!matches!(occupant, Occupant::Fixed)).then(|| state.admit(range.clone(), occupant));
        Some(HeapRange { range, slot })
    }

    /// Aligns later allocations to this power of two, wherever there is room for that.
    pub fn align_to(&self, alignment: u64) {
        let state = &mut *self.state.lock();
        state.return_kept();
        state.allocator.alignment = alignment.max(state.allocator.alignment);
    }

    /// Frees what [`allocate`](Self::allocate) took. Call it once.
    pub fn release(&self, taken: &HeapRange) {
        let (range, len) = (taken.range.clone(), taken.range.end - taken.range.start);
        let state = &mut *self.state.lock();
        state.live_ranges -= 1;
        state.used -= len;
        if let Some(slot) = taken.slot {
            state.spare_slots.push(slot);
            if let Some((_, Occupant::Buffer { evictable: true, .. })) =
                state.residents[slot].take()
            {
                state.evictable -= len;
            }
        }
        if self.checked {
            state.quarantine.push(range, len);
            while let Some(range) = state.quarantine.pop_surplus() {
                state.allocator.release(range);
            }
            return;
        }
        match state.kept.get_mut(size_class(len)).filter(|_| state.live_ranges > CROWD) {
            Some(kept) if kept.len() < MOST_KEPT_OF_A_SIZE => {
                kept.push(range);
                state.keeps_any = true;
            }
            Some(_) => state.allocator.release(range),
            None => {
                // A kept block must not come to split the room that is opening up around it.
                state.return_kept();
                state.allocator.release(range);
            }
        }
    }

    /// The bytes in use.
    pub fn used(&self) -> u64 {
        self.state.lock().used
    }

    /// The bytes that would be free if every evictable buffer left.
    pub fn obtainable(&self) -> u64 {
        let state = self.state.lock();
        state.whole.end - state.whole.start - state.used + state.evictable
    }

    /// Whether an allocation of `size` bytes would succeed now.
    pub fn has_room(&self, size: u64) -> bool {
        self.state.lock().scrape_together(size)
    }

    /// How it is divided now.
    pub fn occupancy(&self) -> Occupancy {
        let state = self.state.lock();
        let mut holes = state.allocator.holes();
        holes.extend(state.kept.iter().flatten().chain(state.quarantine.iter()).cloned());
        Occupancy {
            whole: state.whole.clone(),
            holes,
            residents: state.residents.iter().flatten().cloned().collect(),
        }
    }

    /// The least recently used buffer of the last scan that has not been handed out yet.
    pub fn next_victim(&self) -> Option<Victim> {
        self.state.lock().victims.pop()
    }

    /// Lists the evictable buffers afresh, for [`next_victim`](Self::next_victim).
    pub fn scan_for_victims(&self) {
        // A buffer is looked at outside the lock, since letting go of it may free its memory.
        let residents = self.state.lock().residents.clone();
        let victim = |(_, occupant)| {
            let Occupant::Buffer { storage, evictable: true } = occupant else { return None };
            Some(Victim { last_use: storage.upgrade()?.last_use(), storage })
        };
        let mut victims: Vec<Victim> = residents.into_iter().flatten().filter_map(victim).collect();
        victims.sort_unstable_by_key(|victim| Reverse(victim.last_use));
        self.state.lock().victims = victims;
    }
}

fn bank_starts(memory: &Memory) -> Vec<u64> {
    let mut starts: Vec<u64> = memory.banks.iter().map(|bank| bank.start).collect();
    starts.sort_unstable();
    starts
}

fn size_class(size: u64) -> usize {
    narrow(size.saturating_sub(1) / UNIT)
}

impl State {
    fn take(&mut self, size: u64, from: u64) -> Option<Range<u64>> {
        self.scrape_together(size);
        self.allocator.allocate(size, from)
    }

    /// Gives up kept and quarantined blocks until there is a hole of `size` bytes, if that makes one.
    fn scrape_together(&mut self, size: u64) -> bool {
        if self.allocator.longest_hole() < size {
            self.return_kept();
        }
        while self.allocator.longest_hole() < size {
            let Some(range) = self.quarantine.pop() else { return false };
            self.allocator.release(range);
        }
        true
    }

    fn return_kept(&mut self) {
        if std::mem::take(&mut self.keeps_any) {
            self.kept
                .iter_mut()
                .flat_map(|kept| kept.drain(..))
                .for_each(|range| self.allocator.release(range));
        }
    }

    fn admit(&mut self, range: Range<u64>, occupant: Occupant) -> usize {
        if let Occupant::Buffer { evictable: true, .. } = occupant {
            self.evictable += range.end - range.start;
        }
        let slot = self.spare_slots.pop().unwrap_or_else(|| {
            self.residents.push(None);
            self.residents.len() - 1
        });
        self.residents[slot] = Some((range, occupant));
        slot
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::memory::seeded;

    const BANK: u64 = 1 << 20;

    fn heap(checked: bool) -> Heap {
        Heap::new(&Memory::new("DDR", vec![2 * BANK..3 * BANK, BANK..2 * BANK]), checked)
    }

    fn address(heap: &Heap, size: u64, bank: usize) -> Option<u64> {
        heap.allocate(size, bank, Occupant::Fixed).map(|taken| taken.range.start)
    }

    #[test]
    fn a_bank_is_a_preference_and_its_number_wraps() {
        let heap = heap(false);
        assert_eq!(address(&heap, BANK, 2), Some(2 * BANK));
        assert_eq!(address(&heap, 1, 2), Some(BANK));
        assert_eq!(address(&heap, 1, 3), Some(BANK + UNIT));
        assert_eq!(heap.obtainable(), BANK - 2 * UNIT);
    }

    #[test]
    fn a_heap_changes_size_around_its_live_blocks() {
        let heap = heap(true);
        let of = |range: Range<u64>| Memory::new("QDR", Vec::from([range]));
        let far = heap.allocate(UNIT, 2, Occupant::Fixed).unwrap();
        assert_eq!(address(&heap, UNIT, 0), Some(BANK));
        assert!(!heap.reshape(&of(BANK..2 * BANK)) && !heap.reshape(&of(2 * BANK..9 * BANK)));
        heap.release(&far);
        assert!(heap.reshape(&of(BANK..2 * BANK)));
        assert_eq!(address(&heap, BANK, 0), None);
        assert!(heap.reshape(&of(BANK..9 * BANK)));
        assert_eq!(address(&heap, 7 * BANK, 0), Some(BANK + UNIT + RED_ZONE));
    }

    #[test]
    fn checking_separates_blocks_and_delays_reuse() {
        let heap = heap(true);
        heap.release(&heap.allocate(UNIT, 0, Occupant::Fixed).unwrap());
        assert_eq!(address(&heap, UNIT, 0), Some(BANK + UNIT + RED_ZONE));
    }

    proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn blocks_held_back_cost_no_room(
            checked: bool,
            steps in prop::collection::vec((0..4u8, 1..8 * UNIT, any::<prop::sample::Index>()), 1500),
        ) {
            let heap = heap(checked);
            let mut live_ranges: Vec<HeapRange> = Vec::new();
            for (action, size, pick) in steps {
                if action == 0 && !live_ranges.is_empty() {
                    heap.release(&live_ranges.swap_remove(pick.index(live_ranges.len())));
                } else if let Some(taken) = heap.allocate(size, 0, Occupant::Vacant) {
                    prop_assert!(taken.range.end - taken.range.start >= size);
                    live_ranges.push(taken);
                } else {
                    let holes = heap.occupancy().holes;
                    prop_assert!(holes.iter().all(|hole| hole.end - hole.start < size));
                }
            }
            let Occupancy { whole, holes: mut parts, residents } = heap.occupancy();
            parts.extend(residents.into_iter().map(|(range, _)| range));
            parts.sort_by_key(|part| part.start);
            prop_assert_eq!(parts.iter().try_fold(whole.start, |end, part| (end == part.start).then_some(part.end)), Some(whole.end));
            live_ranges.iter().for_each(|taken| heap.release(taken));
            prop_assert_eq!(address(&heap, 2 * BANK, 0), Some(BANK));
        }
    }
}
