//! The functions that kernels call. Their contracts are those of [`Service`].

use std::ffi::c_void;
use std::slice;

use fabricl_format::abi::check::{Alarm, NO_ARGUMENT, Role, Shadow, ShadowedItem};
use fabricl_format::abi::{ADDRESS_MASK, Manifest, Service};
use fabricl_format::arbitrary::Operation;
use fabricl_format::finding::Kind;

use crate::check::extents::{self, Extent};
use crate::check::unset::{self, ItemRecord};
use crate::check::{self, Incident, Outcome, WorkItem, arguments, barrier, bounds};
use crate::context::Context;
use crate::pointer::{Site, untagged};
use crate::wait::{Access, Attempt};
use crate::{arbitrary, library, printf, profile_services, trace_services, transfer};

/// The function for a service, in a design with this manifest.
pub fn address(service: Service, manifest: &Manifest) -> *const c_void {
    let has_shadows = manifest.instrumentation.has_shadows();
    match service {
        Service::ChannelRead if has_shadows => shadowed_transfer::<false> as *const c_void,
        Service::ChannelWrite if has_shadows => shadowed_transfer::<true> as *const c_void,
        Service::ChannelTryRead if has_shadows => shadowed_try_read as *const c_void,
        Service::ChannelTryWrite if has_shadows => shadowed_try_write as *const c_void,
        Service::Printf => print as *const c_void,
        Service::ChannelRead => transfer::<false> as *const c_void,
        Service::ChannelWrite => transfer::<true> as *const c_void,
        Service::ChannelTryRead => try_read as *const c_void,
        Service::ChannelTryWrite => try_write as *const c_void,
        Service::Yield => yield_now as *const c_void,
        Service::Bounds => old_extent as *const c_void,
        Service::BadAccess => bad_access as *const c_void,
        Service::DivergentBarrier => divergent_barrier as *const c_void,
        Service::NoteMemoryUse => note_memory_use as *const c_void,
        Service::RtlWantsModel => rtl_wants_model as *const c_void,
        Service::RtlModelStore => rtl_model_store as *const c_void,
        Service::RtlCall => rtl_call as *const c_void,
        Service::Arbitrary => evaluate as *const c_void,
        Service::Alarm => alarm as *const c_void,
        Service::Extent => extent as *const c_void,
        Service::Forbidden => forbidden as *const c_void,
        Service::Overlaps => overlaps as *const c_void,
        Service::Shadow => shadow as *const c_void,
        Service::Journal => trace_services::journal as *const c_void,
        Service::Resume => trace_services::resume as *const c_void,
        Service::TraceRead => trace_services::read as *const c_void,
        Service::TraceWrite => trace_services::write as *const c_void,
        Service::Release => trace_services::synchronise::<true> as *const c_void,
        Service::Acquire => trace_services::synchronise::<false> as *const c_void,
        Service::StartCopy => trace_services::start_copy as *const c_void,
        Service::CopyMade => trace_services::end_copy as *const c_void,
        Service::WaitForCopies => trace_services::wait_for_copies as *const c_void,
        Service::Trip => trace_services::trip as *const c_void,
        Service::TripAccess => trace_services::trip_access as *const c_void,
        Service::Counters => profile_services::counters as *const c_void,
        Service::Sample => profile_services::sample as *const c_void,
        Service::SkipTrips => profile_services::skip_trips as *const c_void,
    }
}

/// The same in a design that was built for a profile.
pub fn address_in_profile(service: Service, manifest: &Manifest) -> *const c_void {
    match service {
        Service::ChannelRead => profile_services::transfer::<false> as *const c_void,
        Service::ChannelWrite => profile_services::transfer::<true> as *const c_void,
        Service::ChannelTryRead => timed_try_read as *const c_void,
        Service::ChannelTryWrite => timed_try_write as *const c_void,
        _ => address(service, manifest),
    }
}

/// The context of the calling kernel.
#[inline]
fn caller<'a>() -> &'a Context<'a> {
    Context::of_caller()
}

unsafe extern "C" fn print(record: u64, len: u32) -> i32 {
    // SAFETY: the kernel passes a record of that length.
    let record = unsafe { slice::from_raw_parts(untagged(record), len as usize) };
    let context @ Context { board, kernel, run, fiber, .. } = caller();
    context.progressed(None);
    let printed = match run.launched {
        None => printf::print_directly(board, &kernel.printf_strings, record),
        Some(index) => {
            kernel.has_printf_buffer && run.printf.append(board, fiber, index, run.args(), record)
        }
    };
    if printed { 0 } else { -1 }
}

unsafe extern "C" fn transfer<const WRITE: bool>(channel: u32, item: u64, site: Site) {
    let attempt = Attempt { access: Access { channel, is_write: WRITE }, site };
    // SAFETY: the kernel's promise, passed on.
    unsafe { transfer::blocking(caller(), attempt, item) }
}

unsafe extern "C" fn try_transfer<const WRITE: bool>(
    channel: u32,
    item: u64,
    site: Site,
    frames: usize,
) -> i32 {
    let (context, attempt) =
        (caller(), Attempt { access: Access { channel, is_write: WRITE }, site });
    // SAFETY: the kernel's promise, and that of `with_frames`, passed on.
    unsafe {
        let moved = transfer::non_blocking(context, attempt, item);
        if !moved {
            context.poll_failed(Some(attempt), frames);
        }
        moved.into()
    }
}

/// Has the record of a [`ShadowedItem`] go where `attempt` takes the item, if it succeeds.
unsafe fn with_shadow<const WRITE: bool>(
    channel: u32,
    item: u64,
    attempt: impl FnOnce(u64) -> bool,
) -> bool {
    // SAFETY: code with shadows passes such an item, which lives for the whole call.
    let (item, record) = unsafe {
        let item = untagged(item).cast::<ShadowedItem>().read_unaligned();
        (item.item, ItemRecord::new(caller().instance, channel, &item))
    };
    let Some(mut record) = record else { return attempt(item) };
    if WRITE {
        record.send();
    }
    let moved = attempt(item);
    match (WRITE, moved) {
        (true, _) => {}
        (false, true) => record.receive(),
        (false, false) => record.fail(),
    }
    moved
}

unsafe extern "C" fn shadowed_transfer<const WRITE: bool>(channel: u32, item: u64, site: Site) {
    // SAFETY: the kernel's promise, passed on.
    unsafe {
        with_shadow::<WRITE>(channel, item, |item| {
            transfer::<WRITE>(channel, item, site);
            true
        });
    }
}

unsafe extern "C" fn shadowed_try_transfer<const WRITE: bool>(
    channel: u32,
    item: u64,
    site: Site,
    frames: usize,
) -> i32 {
    // SAFETY: the kernel's promise, and that of `with_frames`, passed on.
    unsafe {
        with_shadow::<WRITE>(channel, item, |item| {
            try_transfer::<WRITE>(channel, item, site, frames) != 0
        })
        .into()
    }
}

unsafe extern "C" fn spin(_: u64, _: u64, _: u64, frames: usize) {
    /// Calls between two offers of the core to other processes, such as the host that is awaited.
    const KEEP_CORE: u64 = 2048;
    let context = caller();
    if context.run.launched.is_none() {
        // SAFETY: the promise of `with_frames`, passed on.
        return unsafe { context.poll_failed(None, frames) };
    }
    // Such a loop is as likely to be retrying a compare-and-swap as to be waiting, so it never sleeps.
    context.spins.update(|spins| spins + 1);
    if context.spins.get().is_multiple_of(KEEP_CORE) {
        std::thread::yield_now();
    }
    if let Some(timing) =
        context.instance.timing.as_ref().filter(|_| context.kernel.compiled.uses_channels)
    {
        let (unit, none) = (context.fiber.task.unit as usize, std::iter::empty());
        timing.tell(context.fiber.thread(), |network| network.sleeps(unit, none));
    }
    context.fiber.yield_now();
}

extern "C" fn note_memory_use(uses: u32) {
    caller().poller.borrow_mut().note_memory_use(uses);
}

extern "C" fn rtl_wants_model(call: u32) -> i32 {
    library::wants_model(caller(), call).into()
}

extern "C" fn rtl_model_store(address: u64, len: usize) {
    library::note_model_store(caller(), address, len);
}

unsafe extern "C" fn rtl_call(call: u32, frame: u64) {
    // SAFETY: the kernel's promise, passed on.
    unsafe { library::call(caller(), call, frame) }
}

/// Two words travel in the registers of one `u128`.
extern "C" fn evaluate(low: u64, high: u64, a: u128, b: u128) -> u128 {
    let fail = |reason| caller().abandon(Kind::LaunchFailure, format!("failed: {reason}"));
    match Operation::decode([low, high]) {
        Some(operation) => arbitrary::evaluate(&operation, [a, b]).unwrap_or_else(|it| fail(it.0)),
        None => fail("it asks for an unknown operation".to_owned()),
    }
}

/// Defines a function that pushes the caller's registers and calls `$target` with its own three
/// arguments and the address of those registers. From there up, the stack holds all of the caller's state that is in no other memory.
macro_rules! with_frames {
    ($(#[$doc:meta])* $visibility:vis $name:ident => $target:expr) => {
        $(#[$doc])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            fabricl_sim::call_with_registers!($target)
        }
    };
}

with_frames!(try_read => try_transfer::<false>);
with_frames!(try_write => try_transfer::<true>);
with_frames!(timed_try_read => profile_services::try_transfer::<false>);
with_frames!(timed_try_write => profile_services::try_transfer::<true>);
with_frames!(shadowed_try_read => shadowed_try_transfer::<false>);
with_frames!(shadowed_try_write => shadowed_try_transfer::<true>);
with_frames!(
    /// [`Service::Yield`].
    ///
    /// # Safety
    /// The caller must be on a fiber, below its context.
    pub yield_now => spin
);

extern "C" fn alarm(alarm: u32, site: u32, a: u64, b: u64, c: u64, d: u64, x: u64, y: u64, z: u64) {
    let (context, incident) = (caller(), Incident { site, item: WorkItem([x, y, z]) });
    if let Some(&alarm) = Alarm::ALL.get(alarm as usize) {
        context.follow(check::alarm(&context.checker(), alarm, incident, [a, b, c, d]));
    }
}

extern "C" fn extent(root: u64, argument: u64) -> Extent {
    let context = caller();
    extents::of(
        &context.checker(),
        &mut context.extents.borrow_mut(),
        root & ADDRESS_MASK,
        argument,
    )
}

extern "C" fn forbidden(argument: u64) -> u32 {
    arguments::forbidden(&caller().checker(), argument)
}

extern "C" fn overlaps(argument: u64, rivals: u64) -> u32 {
    arguments::overlaps(&caller().checker(), argument, rivals).into()
}

extern "C" fn shadow(address: u64) -> Shadow {
    unset::shadow(&caller().checker(), address & ADDRESS_MASK)
}

extern "C" fn divergent_barrier(site: Site, other_site: Site, x: u64, y: u64, z: u64) {
    let context = caller();
    context.follow(barrier::divergent(&context.checker(), site, other_site, [x, y, z]));
}

extern "C" fn old_extent(root: u64) -> Extent {
    extent(root, NO_ARGUMENT)
}

extern "C" fn bad_access(
    root: u64,
    address: u64,
    len: u64,
    is_write: u32,
    site: Site,
    x: u64,
    y: u64,
    z: u64,
) {
    let (context, role) = (caller(), if is_write == 0 { Role::Read } else { Role::Write });
    let finding = bounds::outside_object_in_old_code(
        &context.checker(),
        [root, address, len],
        role,
        site,
        [x, y, z],
    );
    context.follow(Outcome::Abandon(finding.into()));
}
