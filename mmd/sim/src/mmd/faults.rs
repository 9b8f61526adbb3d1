//! The faults that a description asks for.
//!
//! Each kind of fault draws from a sequence of its own, which depends only on the seed and the board.
//! So the n-th transfer fails in every run, however the threads interleave their other calls.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use fabricl_format::board::{Chance, Faults};
use fabricl_format::registers::interface::{
    FIXED_ROM, FIXED_ROM_SIZE, KERNEL_SPACE_SIZE, WINDOW, WINDOW_BASE, WINDOW_SIZE,
};
use fabricl_mmd_abi::{AOCL_MMD_EXCEPTION_ECC_CORRECTABLE, AOCL_MMD_EXCEPTION_ECC_UNCORRECTABLE};

/// The longest delay of a late interrupt, in microseconds.
const MAX_DELAY_US: u64 = 20_000;
/// A window at or above this address shows the ROM.
const ROM_AREA: u64 = KERNEL_SPACE_SIZE - (32 << 20);

/// A sequence of random numbers.
#[derive(Debug, Clone, Copy)]
enum Stream {
    Lost,
    Late,
    Spurious,
    Transfer,
    Programming,
    Rom,
    AllOnes,
    Correctable,
    Uncorrectable,
    /// The details of a fault that has been decided on.
    Noise,
}

/// Decides on one board's faults. Its sequences go on when the board is closed and opened again.
#[derive(Debug)]
pub struct Injector {
    faults: Faults,
    key: u64,
    draws: [AtomicU64; Stream::Noise as usize + 1],
    transfers: AtomicU64,
    window: AtomicU32,
}

impl Injector {
    /// The injector of the board with this index.
    pub fn new(faults: Faults, board: usize) -> Self {
        let key = mix(u64::from(faults.seed) << 32 | board as u64);
        Self {
            faults,
            key,
            draws: Default::default(),
            transfers: AtomicU64::new(0),
            window: AtomicU32::new(0),
        }
    }

    fn draw(&self, stream: Stream) -> u64 {
        let position = self.draws[stream as usize].fetch_add(1, Relaxed);
        mix(mix(self.key ^ stream as u64).wrapping_add(position))
    }

    fn happens(&self, stream: Stream, chance: Chance) -> bool {
        let chance = f64::from(chance);
        chance > 0.0
            && self.transfers.load(Relaxed) >= self.faults.after_transfers.into()
            && ((self.draw(stream) >> 11) as f64) < chance * (1u64 << 53) as f64
    }

    /// How long to hold an interrupt back, or `None` to lose it.
    pub fn interrupt_delay(&self) -> Option<Duration> {
        if self.happens(Stream::Lost, self.faults.lost_interrupts) {
            return None;
        }
        let late = self.happens(Stream::Late, self.faults.late_interrupts);
        Some(Duration::from_micros(if late { self.draw(Stream::Noise) % MAX_DELAY_US } else { 0 }))
    }

    /// Whether to interrupt without a cause.
    pub fn interrupts_spuriously(&self) -> bool {
        self.happens(Stream::Spurious, self.faults.spurious_interrupts)
    }

    /// Whether this transfer of global memory fails.
    pub fn fails_transfer(&self) -> bool {
        self.happens(Stream::Transfer, self.faults.failed_transfers)
    }

    /// Counts a transfer that is over.
    pub fn count_transfer(&self) {
        self.transfers.fetch_add(1, Relaxed);
    }

    /// Whether this programming fails.
    pub fn fails_programming(&self) -> bool {
        self.happens(Stream::Programming, self.faults.failed_programming)
    }

    /// The exception, if any, that this use of memory raises.
    pub fn memory_error(&self) -> Option<u64> {
        if self.happens(Stream::Uncorrectable, self.faults.uncorrectable_ecc) {
            return Some(AOCL_MMD_EXCEPTION_ECC_UNCORRECTABLE);
        }
        self.happens(Stream::Correctable, self.faults.correctable_ecc)
            .then_some(AOCL_MMD_EXCEPTION_ECC_CORRECTABLE)
    }

    /// Flips two bits, as an uncorrectable error does.
    pub fn corrupt(&self, bytes: &mut [u8]) {
        let at = self.draw(Stream::Noise).checked_rem(bytes.len() as u64);
        if let Some(byte) = at.and_then(|at| bytes.get_mut(usize::try_from(at).ok()?)) {
            *byte ^= 0b11;
        }
    }

    /// Follows the window, to know when it shows the ROM.
    pub fn note_register_write(&self, offset: u64, bytes: &[u8]) {
        if let (WINDOW_BASE, Some(&word)) = (offset, bytes.first_chunk()) {
            self.window.store(u32::from_le_bytes(word), Relaxed);
        }
    }

    /// Answers a read of registers with nonsense, or returns false to let it reach the board.
    pub fn answers_register_read(&self, offset: u64, bytes: &mut [u8]) -> bool {
        if self.happens(Stream::AllOnes, self.faults.all_ones_reads) {
            bytes.fill(u8::MAX);
            return true;
        }
        let windowed = (WINDOW..WINDOW + WINDOW_SIZE).contains(&offset)
            && u64::from(self.window.load(Relaxed)) >= ROM_AREA;
        let fixed = (FIXED_ROM..FIXED_ROM + FIXED_ROM_SIZE as u64).contains(&offset);
        let garbled = (windowed || fixed) && self.happens(Stream::Rom, self.faults.garbage_rom);
        if garbled {
            bytes.fill_with(|| self.draw(Stream::Noise).to_le_bytes()[0]);
        }
        garbled
    }
}

/// One step of SplitMix64.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ value >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(seed: u32, board: usize, interleaved: bool) -> Vec<bool> {
        let quarter = Chance::try_from(0.25).unwrap();
        let faults = Faults {
            seed,
            after_transfers: 10,
            failed_transfers: quarter,
            lost_interrupts: quarter,
            ..Faults::default()
        };
        let injector = Injector::new(faults, board);
        let transfer = |_| {
            if interleaved {
                injector.interrupt_delay();
            }
            let fails = injector.fails_transfer();
            injector.count_transfer();
            fails
        };
        (0..4010).map(transfer).collect()
    }

    #[test]
    fn faults_follow_the_seed_and_the_board_alone() {
        let first = failures(1, 0, false);
        assert_eq!(first, failures(1, 0, true));
        assert_ne!(first, failures(2, 0, false));
        assert_ne!(first, failures(1, 1, false));
        assert!(!first[..10].contains(&true));
        assert!((900..1100).contains(&first.iter().filter(|&&fails| fails).count()));
    }
}
