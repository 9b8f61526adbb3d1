//! Keeps freed memory out of use for a while, so that a stale pointer hits nothing valid.

use std::collections::VecDeque;

use super::allocator::UNIT;

/// The unused bytes after each allocation, when accesses are checked.
pub const RED_ZONE: u64 = UNIT;

const MOST_BYTES: u64 = 256 << 20;

/// Freed blocks, oldest first.
#[derive(Debug)]
pub struct Quarantine<T> {
    blocks: VecDeque<(T, u64)>,
    bytes: u64,
}

impl<T> Default for Quarantine<T> {
    fn default() -> Self {
        Self { blocks: VecDeque::new(), bytes: 0 }
    }
}

impl<T> Quarantine<T> {
    /// Adds a block of `size` bytes.
    pub fn push(&mut self, block: T, size: u64) {
        self.blocks.push_back((block, size));
        self.bytes += size;
    }

    /// The blocks.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.blocks.iter().map(|(block, _)| block)
    }

    /// Lets the oldest block go.
    pub fn pop(&mut self) -> Option<T> {
        let (block, size) = self.blocks.pop_front()?;
        self.bytes -= size;
        Some(block)
    }

    /// Lets the oldest block go if too much is held. The newest stays, whatever its size.
    pub fn pop_surplus(&mut self) -> Option<T> {
        if self.bytes > MOST_BYTES && self.blocks.len() > 1 { self.pop() } else { None }
    }
}
