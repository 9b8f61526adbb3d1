//! Host channels.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use fabricl_mmd_abi::*;

use super::library::Library;
use super::{guard, status, store};
use crate::{Context, bail};

const _: aocl_mmd_hostchannel_create_fn = aocl_mmd_hostchannel_create;
const _: aocl_mmd_hostchannel_destroy_fn = aocl_mmd_hostchannel_destroy;
const _: aocl_mmd_hostchannel_get_buffer_fn = aocl_mmd_hostchannel_get_buffer;
const _: aocl_mmd_hostchannel_ack_buffer_fn = aocl_mmd_hostchannel_ack_buffer;

/// No channel has the number 0.
fn number(channel: c_int) -> usize {
    usize::try_from(channel).unwrap_or(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aocl_mmd_hostchannel_create(
    handle: c_int,
    name: *mut c_char,
    bytes: usize,
    direction: c_int,
) -> c_int {
    guard(-1, || {
        if name.is_null() {
            bail!("the host channel's name is NULL");
        }
        // SAFETY: the runtime passes a C string.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        let to_device = direction == AOCL_MMD_CHANNEL_TO_DEVICE;
        let number = Library::get().board(handle)?.card.open_channel(&name, bytes, to_device)?;
        c_int::try_from(number).context("there are too many host channels")
    })
}

#[unsafe(no_mangle)]
extern "C" fn aocl_mmd_hostchannel_destroy(handle: c_int, channel: c_int) -> c_int {
    status(|| Library::get().board(handle)?.card.close_channel(number(channel)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aocl_mmd_hostchannel_get_buffer(
    handle: c_int,
    channel: c_int,
    available: *mut usize,
    status: *mut c_int,
) -> *mut c_void {
    let ((start, len), code) = guard(((ptr::null_mut(), 0), -1), || {
        Ok((Library::get().board(handle)?.card.channel_span(number(channel))?, 0))
    });
    // SAFETY: the runtime passes room for both.
    unsafe {
        store(available, len);
        store(status, code);
    }
    start.cast()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aocl_mmd_hostchannel_ack_buffer(
    handle: c_int,
    channel: c_int,
    bytes: usize,
    status: *mut c_int,
) -> usize {
    let (taken, code) = guard((0, -1), || {
        Ok((Library::get().board(handle)?.card.commit_channel(number(channel), bytes)?, 0))
    });
    // SAFETY: the runtime passes room for it.
    unsafe { store(status, code) };
    taken
}
