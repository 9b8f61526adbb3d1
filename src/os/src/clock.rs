//! The monotonic clock, as plain numbers that mean the same in every process.

use rustix::time::{ClockId, Timespec, clock_getres, clock_gettime};

/// Nanoseconds of `CLOCK_MONOTONIC`.
#[inline]
pub fn now_ns() -> u64 {
    nanoseconds(clock_gettime(ClockId::Monotonic))
}

/// The smallest step of [`now_ns`].
pub fn resolution_ns() -> u64 {
    nanoseconds(clock_getres(ClockId::Monotonic)).max(1)
}

#[inline]
fn nanoseconds(time: Timespec) -> u64 {
    time.tv_sec.cast_unsigned() * 1_000_000_000 + time.tv_nsec.cast_unsigned()
}
