//! The functions that kernels call. Their contracts are those of [`Service`].

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::slice;

use fabricl_format::abi::{ADDRESS_MASK, Service};
use fabricl_sim::shared::to_usize;

use crate::channel::{Access, Channel, Item};
use crate::check::{self, Bounds, WorkItem};
use crate::task::{Context, Wait};
use crate::{polling, port, printf};

/// The function for a service.
pub fn address(service: Service) -> *const c_void {
    match service {
        Service::Printf => print as *const c_void,
        Service::ChannelRead => transfer::<false> as *const c_void,
        Service::ChannelWrite => transfer::<true> as *const c_void,
        Service::ChannelTryRead => try_read as *const c_void,
        Service::ChannelTryWrite => try_write as *const c_void,
        Service::Yield => give_way as *const c_void,
        Service::Bounds => bounds as *const c_void,
        Service::BadAccess => bad_access as *const c_void,
        Service::DivergentBarrier => divergent_barrier as *const c_void,
    }
}

/// A kernel's pointer as this process can use it.
#[inline]
pub fn untagged(pointer: u64) -> *mut u8 {
    to_usize(pointer & ADDRESS_MASK) as *mut u8
}

/// The text of a site that a kernel passed.
pub fn site_text(site: usize) -> Option<String> {
    let text = untagged(site as u64).cast::<c_char>();
    // SAFETY: a site is null or constant text in the code, which outlives its tasks.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// The context of the calling kernel.
#[inline]
fn caller<'a>() -> &'a Context<'a> {
    // SAFETY: kernels run only on fibers, and the reference does not outlive the service's call.
    unsafe { &*Context::current().cast() }
}

unsafe extern "C" fn print(record: u64, len: u32) -> i32 {
    // SAFETY: the kernel passes a record of that length.
    let record = unsafe { slice::from_raw_parts(untagged(record), len as usize) };
    if printf::print(caller(), record) { 0 } else { -1 }
}

#[inline]
fn channel<'a>(context: &Context<'a>, index: u32, site: usize) -> &'a Channel {
    context.run.instance.channels.get(index as usize).unwrap_or_else(|| {
        context.abandon(format!("used a channel that does not exist{}", check::at(site)))
    })
}

/// Makes one attempt to move an item. With `waits`, the task is woken when another may succeed.
#[inline(always)]
unsafe fn attempt(
    context: &Context<'_>,
    channel: &Channel,
    access: Access,
    item: u64,
    waits: bool,
) -> bool {
    let waiter = waits.then_some(context.task);
    // SAFETY: the kernel passes an item of the channel's width.
    let item = unsafe {
        if access.is_write {
            Item::Write(slice::from_raw_parts(untagged(item), channel.width))
        } else {
            Item::Read(slice::from_raw_parts_mut(untagged(item), channel.width))
        }
    };
    let moved = channel.transfer(item, waiter);
    let moved = moved.unwrap_or_else(|error| context.abandon(format!("failed: {error}")));
    if moved {
        polling::succeeded(context);
        if channel.is_port && access.is_write {
            let mut written = context.written_ports.borrow_mut();
            if !written.contains(&access.channel) {
                written.push(access.channel);
            }
        }
    }
    moved
}

unsafe extern "C" fn transfer<const WRITE: bool>(index: u32, item: u64, site: usize) {
    let (context, access) = (caller(), Access { channel: index, is_write: WRITE });
    let channel = channel(context, index, site);
    // SAFETY: the kernel's promise, passed on.
    unsafe {
        if channel.is_port {
            let attempt = || attempt(context, channel, access, item, false);
            return port::wait_for(context, Wait::Blocked(access), site, attempt);
        }
        while !attempt(context, channel, access, item, true) {
            context.park(Wait::Blocked(access), site, 0);
        }
    }
}

unsafe extern "C" fn try_transfer<const WRITE: bool>(
    index: u32,
    item: u64,
    site: usize,
    frames: usize,
) -> i32 {
    let (context, access) = (caller(), Access { channel: index, is_write: WRITE });
    // SAFETY: the kernel's promise, and that of `with_frames`, passed on.
    unsafe {
        let moved = attempt(context, channel(context, index, site), access, item, false);
        if !moved {
            polling::failed(context, Some((access, site)), frames);
        }
        moved.into()
    }
}

unsafe extern "C" fn spin(_: u64, _: u64, _: u64, frames: usize) {
    /// Calls between two offers of the core to other processes, such as the host that is awaited.
    const KEEP_CORE: u32 = 2048;
    thread_local! {
        static CALLS: Cell<u32> = const { Cell::new(0) };
    }
    let context = caller();
    if context.run.launched.is_none() {
        // SAFETY: the promise of `with_frames`, passed on.
        return unsafe { polling::failed(context, None, frames) };
    }
    // Such a loop is as likely to be retrying a compare-and-swap as to be waiting, so it never naps.
    if CALLS.replace((CALLS.get() + 1) % KEEP_CORE) == KEEP_CORE - 1 {
        std::thread::yield_now();
    }
    context.give_way();
}

/// Defines a function that pushes the caller's registers and calls `$target` with its own three
/// arguments and the address of those registers. From there up, the stack is the caller's whole state.
macro_rules! with_frames {
    ($(#[$doc:meta])* $visibility:vis $name:ident => $target:expr) => {
        $(#[$doc])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            naked_asm!(
                ".cfi_startproc",
                ".irp register, rbx, rbp, r12, r13, r14, r15, 0",
                "push \\register",
                ".cfi_adjust_cfa_offset 8",
                ".endr",
                "mov rcx, rsp",
                "call {target}",
                // The target has preserved the registers itself.
                "add rsp, 56",
                ".cfi_adjust_cfa_offset -56",
                "ret",
                ".cfi_endproc",
                target = sym $target,
            )
        }
    };
}

with_frames!(try_read => try_transfer::<false>);
with_frames!(try_write => try_transfer::<true>);
with_frames!(
    /// [`Service::Yield`].
    ///
    /// # Safety
    /// The caller must be on a fiber, below its context.
    pub give_way => spin
);

extern "C" fn bounds(root: u64) -> Bounds {
    check::bounds(caller(), root & ADDRESS_MASK)
}

extern "C" fn bad_access(
    root: u64,
    address: u64,
    len: u64,
    is_write: u32,
    site: usize,
    x: u64,
    y: u64,
    z: u64,
) -> ! {
    let (root, address) = (root & ADDRESS_MASK, address & ADDRESS_MASK);
    let context = caller();
    context.abandon(check::bad_access(
        context,
        root,
        address,
        len,
        is_write != 0,
        site,
        WorkItem([x, y, z]),
    ))
}

extern "C" fn divergent_barrier(site: usize, other_site: usize, x: u64, y: u64, z: u64) -> ! {
    caller().abandon(check::divergent_barrier(site, other_site, WorkItem([x, y, z])))
}
