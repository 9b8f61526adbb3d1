//! The cost model: every guess at what makes code fast.
//!
//! It chooses only among forms that a pass has proved right, so no result depends on it. Its numbers
//! were fitted to the benchmark's kernels, on Ice Lake and Zen 4.

mod axis;
mod features;
mod lanes;
mod loops;
mod masks;
mod measures;
mod packing;
mod prefetch;
mod thresholds;
mod tiles;
mod unrolling;
mod updates;

pub use lanes::{
    LanePlan, has_few_pixels, has_width, is_small_enough, is_worth_specialising,
    is_worth_specialising_range, plan_lanes,
};
pub use loops::{
    interleave_count, is_worth_promoting, is_worth_unrolling, may_differ_by_lane, trips_at_once,
};
pub use masks::mask_bits;
pub use measures::is_far;
pub use packing::packed_values;
pub use prefetch::{Prefetch, prefetches};
pub use thresholds::*;
pub use unrolling::*;
pub use updates::updates;
