//! One memory of one board: its free space, who lives there, and who should leave first.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Weak;

use fabricl_format::autodiscovery::Memory;
use parking_lot::Mutex;

use super::allocator::Allocator;
use super::quarantine::{Quarantine, RED_ZONE};
use super::storage::Storage;

/// Whom a range of board memory belongs to.
#[derive(Clone, Default)]
pub struct Tenant {
    /// The buffer, or nothing for USM and the runtime's own blocks.
    pub storage: Weak<Storage>,
    /// Whether it can ever be asked to leave.
    pub evictable: bool,
}

/// A tenant and its range, red zone included.
#[derive(Clone)]
pub struct Resident {
    /// The addresses.
    pub range: Range<u64>,
    /// Their owner.
    pub tenant: Tenant,
}

/// A buffer that might be evicted.
pub struct Victim {
    /// The buffer.
    pub storage: Weak<Storage>,
    /// When it was last used, as of the census. If it has been used since, it is no victim.
    pub last_use: u64,
}

/// The allocator of one memory.
pub struct Heap {
    bank_starts: Vec<u64>,
    checked: bool,
    state: Mutex<State>,
}

struct State {
    allocator: Allocator,
    residents: Vec<Option<Resident>>,
    spare_slots: Vec<usize>,
    used: u64,
    /// The part of `used` that no eviction can free.
    fixed: u64,
    /// The last census, most recently used first. Keeping a list in order at each use would put a
    /// shared lock in every command. But whatever was used or made since the census is younger than
    /// all the rest, so the old census stays right once those entries are skipped.
    victims: Vec<Victim>,
    quarantine: Quarantine<Range<u64>>,
}

impl Heap {
    /// An empty heap. A `checked` one leaves red zones and delays reuse.
    pub fn new(memory: &Memory, checked: bool) -> Self {
        let mut bank_starts: Vec<u64> = memory.banks.iter().map(|bank| bank.start).collect();
        bank_starts.sort_unstable();
        let state = State {
            allocator: Allocator::new(memory.range()),
            residents: Vec::new(),
            spare_slots: Vec::new(),
            used: 0,
            fixed: 0,
            victims: Vec::new(),
            quarantine: Quarantine::default(),
        };
        Self { bank_starts, checked, state: Mutex::new(state) }
    }

    /// Takes `size` bytes, starting in `bank` (from 1; 0 is any) if there is room. Returns a slot for
    /// [`release`](Self::release), and the address.
    pub fn allocate(&self, size: u64, bank: usize, tenant: Tenant) -> Option<(usize, u64)> {
        let from = bank.checked_sub(1).and_then(|bank| bank.checked_rem(self.bank_starts.len()));
        let from = from.map_or(0, |bank| self.bank_starts[bank]);
        let state = &mut *self.state.lock();
        let range = if self.checked {
            state.allocate_guarded(size, from)
        } else {
            state.allocator.allocate(size, from)
        }?;
        let (address, len) = (range.start, range.end - range.start);
        state.used += len;
        state.fixed += if tenant.evictable { 0 } else { len };
        let slot = state.spare_slots.pop().unwrap_or_else(|| {
            state.residents.push(None);
            state.residents.len() - 1
        });
        state.residents[slot] = Some(Resident { range, tenant });
        Some((slot, address))
    }

    /// Frees what [`allocate`](Self::allocate) took.
    pub fn release(&self, slot: usize) {
        let state = &mut *self.state.lock();
        let Some(Resident { range, tenant }) = state.residents[slot].take() else { return };
        let len = range.end - range.start;
        state.spare_slots.push(slot);
        state.used -= len;
        state.fixed -= if tenant.evictable { 0 } else { len };
        if !self.checked {
            return state.allocator.release(range);
        }
        state.quarantine.push(range, len);
        while let Some(range) = state.quarantine.pop_surplus() {
            state.allocator.release(range);
        }
    }

    /// The bytes in use.
    pub fn used(&self) -> u64 {
        self.state.lock().used
    }

    /// The bytes that would be free if every evictable buffer left.
    pub fn obtainable(&self) -> u64 {
        let state = self.state.lock();
        state.allocator.capacity() - state.fixed
    }

    /// Whether an allocation of `size` bytes would succeed now.
    pub fn has_room(&self, size: u64) -> bool {
        let state = &mut *self.state.lock();
        while state.allocator.longest_hole() < size {
            let Some(range) = state.quarantine.pop() else { return false };
            state.allocator.release(range);
        }
        true
    }

    /// Everything that lives here now.
    pub fn residents(&self) -> Vec<Resident> {
        self.state.lock().residents.iter().flatten().cloned().collect()
    }

    /// The least recently used buffer of the last census that has not been handed out yet.
    pub fn next_victim(&self) -> Option<Victim> {
        self.state.lock().victims.pop()
    }

    /// Lists the evictable buffers afresh, for [`next_victim`](Self::next_victim).
    pub fn take_census(&self) {
        // A buffer is looked at outside the lock, since letting go of it may free its memory.
        let tenants = self
            .residents()
            .into_iter()
            .map(|resident| resident.tenant)
            .filter(|tenant| tenant.evictable);
        let mut victims: Vec<Victim> = tenants
            .filter_map(|Tenant { storage, .. }| {
                Some(Victim { last_use: storage.upgrade()?.last_use(), storage })
            })
            .collect();
        victims.sort_unstable_by_key(|victim| Reverse(victim.last_use));
        self.state.lock().victims = victims;
    }
}

impl State {
    /// Allocates with a red zone. Checking must not make an allocation fail, so when memory is short
    /// the quarantine is given up, and then the red zone.
    fn allocate_guarded(&mut self, size: u64, from: u64) -> Option<Range<u64>> {
        loop {
            if let Some(range) = self.allocator.allocate(size.saturating_add(RED_ZONE), from) {
                return Some(range);
            }
            match self.quarantine.pop() {
                Some(range) => self.allocator.release(range),
                None => return self.allocator.allocate(size, from),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BANK: u64 = 1 << 20;

    fn heap(checked: bool) -> Heap {
        Heap::new(&Memory::new("DDR", vec![2 * BANK..3 * BANK, BANK..2 * BANK]), checked)
    }

    fn address(heap: &Heap, size: u64, bank: usize) -> Option<u64> {
        heap.allocate(size, bank, Tenant::default()).map(|(_, address)| address)
    }

    #[test]
    fn a_bank_is_a_preference_and_its_number_wraps() {
        let heap = heap(false);
        assert_eq!(address(&heap, BANK, 2), Some(2 * BANK));
        assert_eq!(address(&heap, 1, 2), Some(BANK));
        assert_eq!(address(&heap, 1, 3), Some(BANK + 1024));
        assert_eq!(heap.obtainable(), BANK - 2048);
    }

    #[test]
    fn checking_separates_blocks_and_delays_reuse_but_costs_no_room() {
        let heap = heap(true);
        let (first, _) = heap.allocate(1024, 0, Tenant::default()).unwrap();
        heap.release(first);
        let (second, at) = heap.allocate(1024, 0, Tenant::default()).unwrap();
        assert_eq!(at, BANK + 1024 + RED_ZONE);
        heap.release(second);
        assert_eq!(address(&heap, 2 * BANK, 0), Some(BANK));
    }
}
