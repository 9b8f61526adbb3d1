//! What keeps a queued launch from beginning.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// Counts what a launch still waits for: the front of each of its queues, and perhaps another kernel.
pub struct Holds(AtomicUsize);

impl Holds {
    /// One for each of its queues.
    pub fn new(queues: usize) -> Self {
        Self(AtomicUsize::new(queues))
    }

    /// Adds one, while nobody else knows of any.
    pub fn add(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }

    /// Ends one, and says whether it was the last.
    #[inline]
    pub fn end(&self) -> bool {
        self.0.load(Acquire) == 1 || self.0.fetch_sub(1, AcqRel) == 1
    }
}
