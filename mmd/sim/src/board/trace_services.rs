//! The services through which a kernel's accesses are followed. Their contracts are those of
//! [`Service`](fabricl_format::abi::Service).

use std::slice;

use fabricl_format::abi::ADDRESS_MASK;
use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::trace::{Mode, trip};
use fabricl_sim::shared::to_usize;

use crate::check::async_copy::Request;
use crate::check::ivdep::Pragma;
use crate::check::race::Journal;
use crate::context::Context;
use crate::pointer::untagged;

/// The most events of one wait that are looked at.
const MAX_EVENTS: u32 = 1 << 16;

/// What a write has just stored.
///
/// # Safety
/// The calling kernel must have written those bytes.
#[inline(always)]
unsafe fn stored<'a>(address: u64, len: u64) -> &'a [u8] {
    match len {
        0 => &[],
        // SAFETY: the caller's promise. If another kernel changes them, that is the race to be found.
        _ => unsafe { slice::from_raw_parts(untagged(address), to_usize(len)) },
    }
}

pub extern "C" fn journal() -> usize {
    Context::of_caller()
        .trace(|trace| Some(trace.tracker.journal.address()))
        .unwrap_or_else(Journal::closed)
}

pub extern "C" fn resume(item: u64, local_id: u64, from: u32) {
    Context::of_caller().trace(|trace| trace.resume(item, local_id, from));
}

pub extern "C" fn read(address: u64, len: u64, site: SiteId, mode: u32) {
    let (at, how) = ((address & ADDRESS_MASK, len), (site, Mode::numbered(mode.into())));
    Context::of_caller().trace(|trace| trace.tracker.access(at, how, false, &[]));
}

pub unsafe extern "C" fn write(address: u64, len: u64, site: SiteId, mode: u32) {
    let (at, mode) = ((address & ADDRESS_MASK, len), Mode::numbered(mode.into()));
    // SAFETY: a plain write comes before its call.
    let data = if mode == Mode::Plain { unsafe { stored(address, len) } } else { &[] };
    Context::of_caller().trace(|trace| trace.tracker.access(at, (site, mode), true, data));
}

pub extern "C" fn synchronise<const RELEASES: bool>(address: u64, mode: u32) {
    let (address, mode) = (address & ADDRESS_MASK, Mode::numbered(mode.into()));
    Context::of_caller().trace(|trace| match RELEASES {
        true => trace.tracker.release(address, mode),
        false => trace.tracker.acquire(address, mode),
    });
}

pub extern "C" fn start_copy(
    to: u64,
    from: u64,
    count: u64,
    stride: u64,
    event: u64,
    site: SiteId,
) -> u64 {
    let request = Request { site, to, from, count, stride, event };
    Context::of_caller().trace(|trace| trace.start_copy(request))
}

pub extern "C" fn end_copy() {
    Context::of_caller().trace(|trace| trace.end_copy());
}

pub unsafe extern "C" fn wait_for_copies(list: u64, count: u32, site: SiteId) {
    let (list, count) = (untagged(list).cast::<u64>(), if count > MAX_EVENTS { 0 } else { count });
    // SAFETY: the kernel passes that many events. If it does not, that is its own bad access.
    let events: Vec<_> =
        (0..count as usize).map(|at| unsafe { list.add(at).read_unaligned() }).collect();
    Context::of_caller().trace(|trace| trace.wait_for_copies(site, &events));
}

pub extern "C" fn trip(
    number: u32,
    step: u32,
    site: SiteId,
    safelen: u64,
    item: u64,
    start: u64,
    size: u64,
) {
    Context::of_caller().trace(|trace| {
        if step == trip::INNER {
            return trace.promises.end_inner_trip(number as usize);
        }
        if step == trip::FIRST {
            trace.promises.enter(number as usize, Pragma { site, safelen, item });
        }
        let start = start & ADDRESS_MASK;
        trace.promises.begin_trip(number as usize, (size != 0).then(|| start..start + size));
    });
}

pub unsafe extern "C" fn trip_access(
    address: u64,
    len: u64,
    site: SiteId,
    is_write: u32,
    is_awaited: u32,
    number: u32,
) {
    // SAFETY: a write comes before its call.
    let data = (is_write != 0).then(|| unsafe { stored(address, len) });
    let (context, at) = (Context::of_caller(), (address & ADDRESS_MASK, len));
    context.trace(|trace| {
        trace.promises.access(number as usize, at, site, data, is_awaited != 0);
        // Others report at their end, which such a kernel may never reach.
        if context.kernel.compiled.uses_channels || context.run.launched.is_none() {
            trace.promises.report(&context.checker());
        }
    });
}
