//! The choices that come down to comparing a size with a number.

use super::measures::width;
use crate::ir::Value;

/// Whether to inline a function of so many unoptimised instructions at each of its calls.
pub fn is_worth_inlining(size: u64, calls: u64, asks_not_to: bool) -> bool {
    // A call is made for one lane at a time, so a small function has no say.
    const SMALL_FUNCTION: u64 = 200;
    const MOST_GROWTH: u64 = 40_000;
    size < SMALL_FUNCTION || !asks_not_to && size.saturating_mul(calls - 1) <= MOST_GROWTH
}

/// The trips of the shifting loops that become a `memmove`. Shorter ones are left to be unrolled, and
/// longer ones are not followed to their end.
pub const SHIFT_TRIPS: std::ops::RangeInclusive<i64> = 33..=1 << 20;

/// How many of those may differ from the others, and are written out.
pub const ODD_TRIPS: i64 = 16;

/// The fewest cases of a `switch` for which tables are made.
pub const TABULATED_CASES: usize = 8;

/// Whether a shift register of so many elements, with so many reads, is best kept in registers.
pub fn is_worth_writing_out(elements: i64, taps: i64) -> bool {
    elements <= 1024 && taps * 4 >= elements
}

/// Whether to slide an array of `size` bytes, `moved` of which are shifted, rather than copy those.
pub fn is_worth_sliding(size: i64, moved: i64) -> bool {
    moved * 8 >= size * 7
}

/// The least room that a window has to slide in before it is copied back to the start.
pub const WINDOW_TRAVEL: i64 = 4096;

/// How many levels of small divergent branches are flattened.
pub const FLATTENED_LEVELS: usize = 3;

/// Whether to do this arithmetic in all lanes, rather than risk a mispredicted jump over it.
pub fn is_worth_flattening(work: &[Value]) -> bool {
    (1..=10).contains(&work.iter().copied().map(width).sum::<u64>())
}

/// The most neighbouring scalars that are merged into one access.
pub const COALESCED_SCALARS: usize = 8;

/// A copy or a fill of up to this many elements of an interleaved array is written out, and a longer
/// one is a loop.
pub const WRITTEN_OUT_ELEMENTS: i64 = 8;

/// A contiguous access may cover this many times the elements that it wants.
pub const SPARSEST_SPAN: u32 = 4;

/// The most elements of a masked access that get a branch each, where the processor has no such mask.
pub const MOST_MASKED_BRANCHES: u32 = 8;

/// The most accesses of single lanes that one function has written out, which is slow to compile.
pub const WRITTEN_OUT_ACCESSES: u32 = 1024;

/// The most instructions that are repeated behind a barrier to avoid keeping one value.
pub const RECOMPUTED_INSTRUCTIONS: u32 = 12;

/// The rows of a tile of the range: enough to use whole cache lines of a column.
pub const TILE_ROWS: i64 = 32;

/// The most entries in a thread's table of deferred additions. Indices into it have 16 bits.
pub const DEFERRED_ADDRESSES: u16 = 4096;

/// The size of a cache line.
pub const LINE_BYTES: u64 = 64;

/// The most instructions of a loop that is copied so that it can run without bounds checks, or stores.
pub const VERSIONED_INSTRUCTIONS: usize = 400;

/// The largest private array that a loop with others inside may use, if it is to lose its checks.
pub const VERSIONED_ARRAY_BYTES: u64 = 256;
