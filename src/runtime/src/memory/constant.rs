//! Keeping a board's constant cache from going stale.
//!
//! That cache outlives launches, and learns only of the host's transfers. A buffer that a kernel may
//! have written is [rewritten](Block::rewrite) in place. That will not do for a pointer, which has no
//! length, so that other commands may be writing other parts of its allocation; nor for host memory,
//! which no transfer reaches. The kernel gets a fresh copy of those.

use std::sync::Arc;

use fabricl_hal::Allocation as Purpose;

use super::device::{Block, BlockRequest};
use super::heap::Occupant;
use super::place::Place;
use super::{BASE_ALIGN, narrow, wide};
use crate::{OpenDevice, Result};

/// What a `constant` argument points into.
pub(super) struct Source<'a> {
    /// All that the kernel may read.
    pub place: Place<'a>,
    /// The address at which the kernel would see that.
    pub start: u64,
    /// Its block, unless it lies in host memory of its own.
    pub block: Option<&'a Block>,
    /// The memory that the argument is wired to.
    pub memory: Option<usize>,
}

impl Source<'_> {
    /// The memory in which the kernel must get a copy, if it must. An argument that reaches only the
    /// host's memory cannot have one.
    pub fn needs_copy_in(&self, device: &OpenDevice) -> Option<usize> {
        let memories = device.memory();
        let memory = match (self.place, self.block) {
            (Place::Board { .. }, Some(block)) => {
                let is_stale = block.may_be_stale_in_cache() || memories.had_indirect_access();
                is_stale.then(|| block.memory())
            }
            _ => self.memory.or(memories.reachable().first().copied()),
        };
        memory.filter(|&memory| memories.is_private(memory))
    }

    /// Makes the copy, and gives the address that stands for `start`. `None` if there is no room and
    /// nothing may be evicted.
    pub fn copy(
        &self,
        device: &Arc<OpenDevice>,
        memory: usize,
        may_evict: bool,
    ) -> Result<Option<(Block, u64)>> {
        // A kernel may rely on the alignment of its pointer.
        let skew = narrow(self.start % wide(BASE_ALIGN));
        let size = skew + self.place.len();
        let request = BlockRequest {
            memory,
            size,
            bank: 0,
            is_packed: false,
            purpose: Some(Purpose::Buffer),
        };
        let block = match Block::try_new(device, request, Occupant::Fixed)? {
            Some(block) => block,
            None if may_evict => Block::fixed(device, request)?,
            None => return Ok(None),
        };
        block.place().part(skew..size).relay(self.place)?;
        let start = block.buffer_address() + wide(skew);
        Ok(Some((block, start)))
    }
}
