//! Buffers, image objects, unified shared memory (USM) and shared virtual memory (SVM).
//!
//! From the bottom up:
//!
//! | Layer | Modules |
//! |---|---|
//! | Bookkeeping with no board in sight | `allocator`, `index`, `validity`, `shape`, `image_layout`, `colour`, `quarantine` |
//! | Raw memory, and moving bytes | `host`, `place`, `pool`, `heap`, `transfer_lock`, `device`, `preserve` |
//! | USM and SVM | `shadow`, `allocation`, `usm`, `svm` |
//! | Buffers | `home`, `copies`, `mapped`, `storage`, `coherence`, `access`, `buffer` |
//! | A context's addresses | `address_map` |
//! | Commands | `races`, `uses`; `transfer`, `mapping`, `migrate`; `image`, `pointer` and `launch` |
//!
//! A buffer has no fixed home. Its `Storage` knows which copies hold each byte, and moves only
//! what a command lacks. A USM or SVM allocation has one home for life.

mod access;
mod address_map;
mod allocation;
mod allocator;
mod buffer;
mod coherence;
mod colour;
mod constant;
mod copies;
mod device;
mod heap;
mod home;
mod host;
mod image;
mod image_layout;
mod index;
mod launch;
mod mapped;
mod mapping;
mod migrate;
mod place;
mod pointer;
mod pool;
mod preserve;
mod properties;
mod quarantine;
mod races;
mod rearrange;
mod shadow;
mod shape;
mod storage;
mod svm;
mod transfer;
mod transfer_lock;
mod uses;
mod usm;
mod validity;

pub use address_map::ContextMemory;
pub use allocation::{AllocationKind, Summary};
pub use buffer::Buffer;
pub use device::{DeviceMemory, Limits, Scratch};
pub use image::map_image;
pub use image_layout::{ImageLayout, Pixels, image_formats};
pub use launch::{Access, Moves, Operands, Relocations, Union};
pub use mapping::{map_buffer, unmap_buffer};
pub use migrate::{advise_pointer, migrate_buffers, migrate_pointers};
pub use pointer::Pointer;
pub use preserve::{detach, preserve};
pub use properties::check_buffer_flags;
pub use rearrange::rearrange;
pub use shape::Shape;
pub use svm::{allocate_svm, enqueue_free_svm, free_svm, map_svm, require_svm, unmap_svm};
pub use transfer::{Endpoint, Transfer};
pub use uses::Uses;
pub use usm::{allocate_usm, free_usm};

/// The alignment of every buffer, sub-buffer and USM allocation, in bytes.
pub const BASE_ALIGN: usize = 1024;

/// The most bytes that a command moves on a thread that may not block.
const SMALL_MOVE: usize = 256 << 10;

/// Whether a host's pointer has room for a device pointer's tag, which is in bit 61.
pub const POINTERS_HOLD_TAGS: bool = usize::BITS == u64::BITS;

/// Widens a size.
#[inline]
const fn wide(size: usize) -> u64 {
    size as u64
}

/// The reverse of [`wide`]. What a 32-bit host cannot count becomes a size that nothing has.
#[inline]
fn narrow(size: u64) -> usize {
    usize::try_from(size).unwrap_or(usize::MAX)
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x00fa_b21c);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
