//! What this library tells fabricl beyond the standard interface.

use std::ffi::{CStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, LazyLock};
use std::{ptr, slice};

use fabricl_format::abi::check::forbidden;
use fabricl_format::finding::Kind;
use fabricl_format::order::{Clock, Order};
use fabricl_format::registers::Invocation;
use fabricl_mmd_abi::*;
use fabricl_mmd_kit::boundary::{last_error, store_launch_result};
use fabricl_os::files;
use fabricl_settings::{BOARD_PACKAGE, LENIENT, SIM_BOARD};

use super::library::Library;
use super::quirks::{Delivery, Quirks};
use super::{guard, impersonation, status, store_text};
use crate::card::ListedLaunch;
use crate::shared::message::{Allocation, AllocationKind, Argument, HostAccess};
use crate::shared::to_usize;
use crate::{Context, Result, bail};

const _: fabricl_mmd_extension_fn = fabricl_mmd_extension;

#[unsafe(no_mangle)]
extern "C" fn fabricl_mmd_extension() -> *const fabricl_mmd_extension_t {
    static TABLE: LazyLock<fabricl_mmd_extension_t> = LazyLock::new(|| fabricl_mmd_extension_t {
        size: size_of::<fabricl_mmd_extension_t>(),
        flags: flags(Library::get().quirks()),
        launch_result: Some(launch_result),
        compiler: Some(compiler),
        discard: Some(discard),
        hold_autorun: Some(hold_autorun),
        host_waiting: Some(host_waiting),
        host_polled: Some(host_polled),
        last_error: Some(last_error),
        note_allocation: fabricl_settings::CHECK.get().any().then_some(note_allocation),
        impersonate: if fabricl_settings::SIM_BOARD.is_set() { None } else { Some(impersonate) },
        note_argument: fabricl_settings::CHECK.get().any().then_some(note_argument),
        note_order: (fabricl_settings::CHECK.get().contains(Kind::Race)
            || fabricl_settings::models_time())
        .then_some(note_order),
        note_access: fabricl_settings::CHECK.get().contains(Kind::Race).then_some(note_access),
        launch_after: Some(launch_after),
        populate: Some(populate),
    });
    // With a bad description the table is still needed, to say what is wrong with it.
    let offered = || Library::get().description().map_or(true, |description| description.extension);
    guard(ptr::null(), || Ok(if offered() { &raw const *TABLE } else { ptr::null() }))
}

fn flags(quirks: &Quirks) -> u64 {
    let like_rtl = Library::get().project().is_some() || fabricl_settings::SEED.get().is_some();
    let flag = |flag, holds| if holds { flag } else { 0 };
    // oneAPI's designs for a family of FPGAs number their own memory interfaces.
    let is_any_board = LENIENT.get() && !SIM_BOARD.is_set() && !BOARD_PACKAGE.is_set();
    flag(FABRICL_MMD_ANY_LOCATION, is_any_board)
        | flag(FABRICL_MMD_EXTRAS, Library::get().description().is_ok_and(|board| board.extras))
        | flag(FABRICL_MMD_THREAD_SAFE, quirks.thread_safe)
        | flag(FABRICL_MMD_ANY_ALIGNMENT, !quirks.aligned_dma)
        | flag(FABRICL_MMD_OUTLIVES_EXIT, !quirks.torn_down_at_exit)
        | flag(FABRICL_MMD_DEFERRED_INTERRUPT, quirks.delivery == Delivery::Thread)
        | flag(FABRICL_MMD_NO_CONSTANT_CACHE, !like_rtl)
}

unsafe extern "C" fn launch_result(
    handle: c_int,
    csr_offset: u64,
    result: *mut fabricl_mmd_launch_result_t,
    reason: *mut c_char,
    reason_size: usize,
) -> c_int {
    status(|| {
        let board = Library::get().board(handle)?;
        board.risk_memory_error(|| "a kernel ran".to_owned(), &mut []);
        let Some(ended) = board.card.launch_result(csr_offset) else {
            bail!("the kernel at {csr_offset:#x} has no result to take");
        };
        // SAFETY: the runtime passes room for the result and the reason.
        unsafe { store_launch_result(ended, result, reason, reason_size) };
        Ok(())
    })
}

unsafe extern "C" fn compiler(_name: *const c_char, path: *mut c_char, size: usize) -> c_int {
    status(|| {
        if Library::get().project().is_some() {
            bail!("a board that simulates Intel's RTL has no compiler");
        }
        let compiler = files::find(files::COMPILER).context("the board has no compiler")?;
        if compiler.as_os_str().len() >= size {
            bail!("the path {} does not fit in {size} bytes", compiler.display());
        }
        // SAFETY: the runtime passes `size` writable bytes.
        unsafe { store_text(path, size, compiler.as_os_str().as_bytes()) };
        Ok(())
    })
}

unsafe extern "C" fn impersonate(
    handle: c_int,
    image: *const u8,
    size: usize,
    act: c_int,
) -> c_int {
    guard(-1, || {
        // SAFETY: the runtime passes `size` readable bytes.
        let board = impersonation::board_of(unsafe { std::slice::from_raw_parts(image, size) })?;
        if act == 0 { Ok(handle) } else { Library::get().exchange(handle, board) }
    })
}

extern "C" fn discard(handle: c_int, offset: u64, len: u64) -> c_int {
    status(|| Library::get().board(handle)?.card.memories().discard(offset, to_usize(len)))
}

extern "C" fn populate(handle: c_int, offset: u64, len: u64) -> c_int {
    status(|| Library::get().board(handle)?.card.memories().populate(offset, to_usize(len)))
}

extern "C" fn hold_autorun(handle: c_int, hold: c_int) -> c_int {
    status(|| Library::get().board(handle).map(|board| board.card.hold_autorun(hold != 0)))
}

extern "C" fn host_waiting(handle: c_int, waiting: c_int) {
    status(|| Library::get().board(handle).map(|board| board.card.host_waiting(waiting != 0)));
}

extern "C" fn host_polled(handle: c_int) {
    status(|| Library::get().board(handle).map(|board| board.card.host_polled()));
}

unsafe extern "C" fn launch_after(
    handle: c_int,
    csr_offset: u64,
    launches: *const fabricl_mmd_launch_t,
    count: usize,
) -> c_int {
    guard(-1, || {
        let launches = match count {
            0 => &[],
            // SAFETY: the runtime passes that many launches.
            _ => unsafe { slice::from_raw_parts(launches, count) },
        };
        let mut prologue = launches.iter().map(|it| ListedLaunch {
            csr_offset: it.csr_offset,
            invocation: Invocation::from_bytes(&it.invocation),
            args: if it.args_size == 0 {
                &[]
            } else {
                // SAFETY: and with each, its arguments.
                unsafe { slice::from_raw_parts(it.args, it.args_size) }
            },
        });
        let after = (csr_offset != FABRICL_MMD_NO_KERNEL).then_some(csr_offset);
        Ok(if Library::get().board(handle)?.card.launch_after(after, &mut prologue) {
            0
        } else {
            -1
        })
    })
}

extern "C" fn note_allocation(handle: c_int, address: u64, len: u64, kind: c_int) -> c_int {
    status(|| {
        let kind = match kind {
            FABRICL_MMD_ALLOCATION_FREED => None,
            FABRICL_MMD_ALLOCATION_BUFFER => Some(AllocationKind::Buffer),
            FABRICL_MMD_ALLOCATION_DEVICE_USM => Some(AllocationKind::DeviceUsm),
            FABRICL_MMD_ALLOCATION_HOST_USM => Some(AllocationKind::HostUsm),
            FABRICL_MMD_ALLOCATION_SHARED_USM => Some(AllocationKind::SharedUsm),
            FABRICL_MMD_ALLOCATION_SVM => Some(AllocationKind::Svm),
            _ => bail!("there is no kind of allocation {kind}"),
        };
        Library::get().board(handle)?.card.note_allocation(Allocation { address, len, kind });
        Ok(())
    })
}

extern "C" fn note_argument(
    handle: c_int,
    csr_offset: u64,
    index: u32,
    address: u64,
    len: u64,
    flags: u32,
) -> c_int {
    let bit = |flag, bit| if flags & flag == 0 { 0 } else { bit };
    let mapped = bit(FABRICL_MMD_ARGUMENT_MAPPED_READ, forbidden::WRITE)
        | bit(FABRICL_MMD_ARGUMENT_MAPPED_WRITE, forbidden::READ | forbidden::WRITE);
    let forbidden = bit(FABRICL_MMD_ARGUMENT_READ_ONLY, forbidden::WRITE)
        | bit(FABRICL_MMD_ARGUMENT_WRITE_ONLY, forbidden::READ);
    let argument = Argument { index, address, len, forbidden, mapped };
    status(|| {
        Library::get().board(handle).map(|board| board.card.note_argument(csr_offset, argument))
    })
}

/// # Safety
/// `order` must be null, or point to all that its type promises.
unsafe fn read_order(order: *const fabricl_mmd_order_t) -> Result<Order> {
    // SAFETY: the caller's promise.
    let order = unsafe { order.as_ref() }.filter(|it| !it.name.is_null() && !it.clock.is_null());
    let Some(&fabricl_mmd_order_t { name, queue, chain, clock, chains }) = order else {
        bail!("an order, its name or its clock is NULL");
    };
    // SAFETY: as above.
    let (name, entries) = unsafe { (CStr::from_ptr(name), slice::from_raw_parts(clock, chains)) };
    let Some(clock) = Clock::of(entries).filter(|clock| clock.get(chain) > 0) else {
        bail!("a clock of {chains} entries is too long, or has none for chain {chain}");
    };
    Ok(Order { chain, clock, queue, name: name.to_string_lossy().chars().take(64).collect() })
}

unsafe extern "C" fn note_order(handle: c_int, order: *const fabricl_mmd_order_t) -> c_int {
    status(|| {
        // SAFETY: the runtime passes an order.
        Library::get().board(handle)?.card.note_order(unsafe { read_order(order) }?);
        Ok(())
    })
}

unsafe extern "C" fn note_access(
    handle: c_int,
    order: *const fabricl_mmd_order_t,
    ranges: *const fabricl_mmd_range_t,
    count: usize,
    is_write: c_int,
) -> c_int {
    status(|| {
        if ranges.is_null() {
            bail!("the list of ranges is NULL");
        }
        // SAFETY: the runtime passes an order, and that many ranges.
        let (order, ranges) = unsafe { (read_order(order)?, slice::from_raw_parts(ranges, count)) };
        let ranges = ranges.iter().map(|range| (range.address, range.len)).collect();
        let access = HostAccess { order, ranges, is_write: is_write != 0 };
        // It may print, and so must not hold the board.
        let card = Arc::clone(&Library::get().board(handle)?.card);
        card.note_access(access);
        Ok(())
    })
}
