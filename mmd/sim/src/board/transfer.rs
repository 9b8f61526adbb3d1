//! A kernel's calls on channels.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::finding::Kind;
use fabricl_os::clock::now_ns;
use fabricl_sim::Result;

use crate::channel::{Channel, Item};
use crate::context::Context;
use crate::io_file::RETRY_NS;
use crate::item_clocks::ItemClocks;
use crate::jitter;
use crate::pointer::untagged;
use crate::task::backoff;
use crate::wait::{Access, Attempt, Reason};

/// How long a kernel keeps trying a file before it first sleeps.
const EAGER_NS: u64 = 300_000;

/// Moves an item, and waits for as long as that takes.
///
/// # Safety
/// `item` must be a kernel's pointer to an item of the channel's width.
#[inline(always)]
pub unsafe fn blocking(context: &Context<'_>, attempt: Attempt, item: u64) {
    let channel = channel(context, attempt);
    // SAFETY: the caller's promise, passed on.
    let try_once = |will_wait| unsafe { once(context, channel, attempt.access, item, will_wait) };
    if channel.is_file {
        context.fiber.task.record.set_attempt(attempt);
        return retry_file(context, Reason::Blocked, || try_once(false));
    }
    while !try_once(true) {
        context.fiber.task.record.set_attempt(attempt);
        context.fiber.park(Reason::Blocked, None);
    }
}

/// Moves an item if it can, and says whether it did.
///
/// # Safety
/// As for [`blocking`].
#[inline(always)]
pub unsafe fn non_blocking(context: &Context<'_>, attempt: Attempt, item: u64) -> bool {
    let channel = channel(context, attempt);
    // SAFETY: the caller's promise, passed on.
    unsafe {
        if !attempt.access.is_write && channel.is_offered() {
            take_offer(context, attempt, item);
            return true;
        }
        once(context, channel, attempt.access, item, false)
    }
}

/// Reads from a writer that already waits. Hardware has that item on its wires.
#[cold]
unsafe fn take_offer(context: &Context<'_>, attempt: Attempt, item: u64) {
    // SAFETY: the caller's promise, passed on.
    unsafe { blocking(context, attempt, item) }
}

/// Waits until what a task has written to I/O channels is in their files.
pub fn drain_files(context: &Context<'_>) {
    for index in context.written_files.take() {
        let channel = &context.instance.channels[index as usize];
        retry_file(context, Reason::Output, || or_abandon(context, channel.flush()));
    }
}

/// The channel of a call, after any delay that the seed gives that.
#[inline]
pub fn channel<'a>(context: &Context<'a>, Attempt { access, site }: Attempt) -> &'a Channel {
    let channel = context.instance.channels.get(access.channel as usize).unwrap_or_else(|| {
        context.abandon(Kind::BadAccess, format!("used a channel that does not exist{}", site.at()))
    });
    if let Some(seed) = context.board.settings.seed
        && let Some(item) = channel.new_item(access.is_write)
    {
        jitter::before_item(seed, access, item, &context.fiber);
    }
    channel
}

/// Whether an item has moved, unless the launch fails.
#[inline(always)]
pub fn or_abandon(context: &Context<'_>, done: Result<bool>) -> bool {
    done.unwrap_or_else(|error| context.abandon(Kind::LaunchFailure, format!("failed: {error}")))
}

/// The kernel's side of a transfer.
///
/// # Safety
/// As for [`blocking`]. The result must not outlive the call.
#[inline(always)]
pub unsafe fn item<'a>(channel: &Channel, access: Access, item: u64) -> Item<'a> {
    // SAFETY: the kernel passes an item of the channel's width.
    unsafe {
        if access.is_write {
            Item::Write(slice::from_raw_parts(untagged(item), channel.width))
        } else {
            Item::Read(slice::from_raw_parts_mut(untagged(item), channel.width))
        }
    }
}

/// Makes one attempt. With `will_wait`, the task is woken when another may succeed.
#[inline(always)]
unsafe fn once(
    context: &Context<'_>,
    channel: &Channel,
    access: Access,
    item: u64,
    will_wait: bool,
) -> bool {
    // SAFETY: the caller's promise, passed on.
    let item = unsafe { self::item(channel, access, item) };
    let clocks = context.instance.item_clocks.get(access.channel as usize);
    if let Some(clocks) = clocks {
        before_transfer(context, clocks, access.is_write);
    }
    let moved = or_abandon(context, channel.transfer(item, &context.fiber, will_wait));
    if moved {
        if let Some(clocks) = clocks {
            after_transfer(context, clocks, access.is_write);
        }
        context.progressed(Some(access));
        if channel.is_file && access.is_write {
            context.board.any_unwritten.store(true, Relaxed);
            let mut written = context.written_files.borrow_mut();
            if !written.contains(&access.channel) {
                written.push(access.channel);
            }
        }
    }
    moved
}

/// For the check for races: the next item carries all that the kernel knows, and a read may wait for ever.
#[inline(never)]
fn before_transfer(context: &Context<'_>, clocks: &ItemClocks, is_write: bool) {
    context
        .trace(|trace| if is_write { trace.tracker.send(clocks) } else { trace.tracker.flush() });
}

#[inline(never)]
fn after_transfer(context: &Context<'_>, clocks: &ItemClocks, is_write: bool) {
    if is_write { clocks.sent() } else { context.trace(|trace| trace.tracker.receive(clocks)) }
}

/// Repeats `attempt`, which depends on a file, until it succeeds.
#[inline(never)]
fn retry_file(context: &Context<'_>, reason: Reason, mut attempt: impl FnMut() -> bool) {
    let (mut eager_until, mut alarms) = (None, 0);
    while !attempt() {
        if now_ns() < *eager_until.get_or_insert_with(|| now_ns() + EAGER_NS) {
            // The partner may be waiting for our own output, or for this core.
            context.instance.flush_files();
            context.fiber.yield_now();
            std::thread::yield_now();
        } else {
            context.fiber.park(reason, Some(backoff(alarms, RETRY_NS)));
            alarms += 1;
        }
    }
}
