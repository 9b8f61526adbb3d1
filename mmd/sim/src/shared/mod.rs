//! What a card and its board process share.
//!
//! Setting up and loading code go over a socket. Everything that must be quick goes through the
//! [`Control`] block: commands in one ring, events in another. A kernel's wild store can reach
//! that block, so the card checks whatever it reads there.

mod mapping;
pub mod message;
mod ring;
mod stream;

use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, fence};

use fabricl_os::futex::{self, Scope};
pub use mapping::{HUGE_PAGE, Mapping, PAGE, SharedMemory};
pub use ring::{Damaged, MAX_RECORD, Ring, Writer};
pub use stream::Stream;

/// A value with a pair of cache lines to itself, since processors fetch them in pairs.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub struct Apart<T>(pub T);

impl<T> Deref for Apart<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The values of [`Control::host_waiting`].
pub mod waiting {
    /// The runtime does not tell.
    pub const UNKNOWN: u32 = 0;
    /// No thread sleeps until the board has done something.
    pub const NO: u32 = 1;
    /// Some thread does.
    pub const YES: u32 = 2;
}

/// The block through which a card drives one board process. It starts as zeros.
#[repr(C)]
pub struct Control {
    /// The futex on which the board's idle workers sleep.
    pub doorbell: Apart<AtomicU32>,
    /// Not 0 while the board will soon look for commands without being woken.
    pub listening: Apart<AtomicU32>,
    /// How many finished launches the host has taken from the registers.
    pub acknowledged: Apart<AtomicU64>,
    /// The processor from which the host last sent a command.
    pub host_cpu: Apart<AtomicU32>,
    /// Not 0 if the host polls the registers, so that an interrupt may be held back.
    pub host_polls: Apart<AtomicU32>,
    /// One of [`waiting`].
    pub host_waiting: Apart<AtomicU32>,
    /// The bytes in the printf buffer of each of the first kernels, so that a crash loses none.
    pub printed: [AtomicU32; 1024],
    /// Why the process ended, as NUL-terminated text.
    last_words: [AtomicU8; 1024],
    /// From the card to the board.
    pub commands: Ring,
    /// From the board to the card.
    pub events: Ring,
}

impl Control {
    /// The block in a mapping of at least its size.
    pub fn of(mapping: &Mapping) -> &Self {
        assert!(mapping.len() >= size_of::<Self>());
        // SAFETY: the mapping is page-aligned and large enough, and the block holds only atomics,
        // for which any bits and any concurrent change are valid.
        unsafe { &*mapping.as_ptr().cast() }
    }

    /// Makes sure that the board sees the commands sent so far.
    pub fn notify_board(&self) {
        // Pairs with the fence of a worker that stops listening and then looks once more.
        fence(SeqCst);
        if self.listening.load(Relaxed) == 0 {
            self.listening.store(1, Relaxed);
            self.ring_doorbell(1);
        }
    }

    /// Wakes up to `count` of the board's idle workers.
    pub fn ring_doorbell(&self, count: u32) {
        self.doorbell.fetch_add(1, SeqCst);
        futex::wake(&self.doorbell, count, Scope::Shared);
    }

    /// Leaves the reason for ending the process. Safe in a signal handler.
    pub fn set_last_words(&self, text: &[u8]) {
        for (cell, &byte) in self.last_words.iter().zip(text) {
            cell.store(byte, Relaxed);
        }
    }

    /// The reason that the process left, if any.
    pub fn last_words(&self) -> Option<String> {
        let bytes = self.last_words.iter().map(|cell| cell.load(Relaxed));
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// An address or size as a `usize`, which has 64 bits wherever this crate builds.
#[allow(clippy::cast_possible_truncation)]
pub const fn to_usize(value: u64) -> usize {
    const { assert!(usize::BITS == 64) };
    value as usize
}
