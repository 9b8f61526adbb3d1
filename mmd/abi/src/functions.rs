//! The types of the functions that a board library exports, and of the handlers that it calls.
//!
//! Unless stated, an `int` result is 0 for success and negative for failure.

use core::ffi::{c_char, c_int, c_ulonglong, c_void};

use crate::constants::*;

/// The caller's token for a transfer that does not block. Null makes it block.
pub type aocl_mmd_op_t = *mut c_void;

/// An exception that a board reports.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct aocl_mmd_interrupt_info {
    /// `AOCL_MMD_EXCEPTION_*` bits.
    pub exception_type: c_ulonglong,
    /// Details in the vendor's own format, valid during the call. May be null.
    pub user_private_info: *mut c_void,
    /// Their size in bytes.
    pub user_cb: usize,
}

/// Told that some kernel needs attention. May be called on any thread, or in a signal handler.
pub type aocl_mmd_interrupt_handler_fn =
    Option<unsafe extern "C" fn(handle: c_int, user_data: *mut c_void)>;

/// Told of an exception. May be called on any thread, or in a signal handler.
pub type aocl_mmd_device_interrupt_handler_fn = Option<
    unsafe extern "C" fn(handle: c_int, info: *mut aocl_mmd_interrupt_info, user_data: *mut c_void),
>;

/// Told, once, that a transfer with an `op` has ended. `status` is 0 for success.
pub type aocl_mmd_status_handler_fn = Option<
    unsafe extern "C" fn(handle: c_int, user_data: *mut c_void, op: aocl_mmd_op_t, status: c_int),
>;

/// Answers a question about the library, with no board open. `size_ret` may be null.
pub type aocl_mmd_get_offline_info_fn = unsafe extern "C" fn(
    id: aocl_mmd_offline_info_t,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> c_int;

/// Answers a question about an open board. `size_ret` may be null.
pub type aocl_mmd_get_info_fn = unsafe extern "C" fn(
    handle: c_int,
    id: aocl_mmd_info_t,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> c_int;

/// Opens the board of this name, and returns its handle, which is not negative.
pub type aocl_mmd_open_fn = unsafe extern "C" fn(name: *const c_char) -> c_int;

/// Closes a board. No handler runs for it afterwards.
pub type aocl_mmd_close_fn = unsafe extern "C" fn(handle: c_int) -> c_int;

/// Sets the function to call while any kernel needs attention.
pub type aocl_mmd_set_interrupt_handler_fn = unsafe extern "C" fn(
    handle: c_int,
    handler: aocl_mmd_interrupt_handler_fn,
    user_data: *mut c_void,
) -> c_int;

/// Optional. Sets the function to call for an exception.
pub type aocl_mmd_set_device_interrupt_handler_fn = unsafe extern "C" fn(
    handle: c_int,
    handler: aocl_mmd_device_interrupt_handler_fn,
    user_data: *mut c_void,
) -> c_int;

/// Sets the function to call when a transfer with an `op` ends.
pub type aocl_mmd_set_status_handler_fn = unsafe extern "C" fn(
    handle: c_int,
    handler: aocl_mmd_status_handler_fn,
    user_data: *mut c_void,
) -> c_int;

/// Lends the calling thread to the library. Returns non-zero if it did some work.
pub type aocl_mmd_yield_fn = unsafe extern "C" fn(handle: c_int) -> c_int;

/// Reads from an interface. With a null `op` it blocks.
pub type aocl_mmd_read_fn = unsafe extern "C" fn(
    handle: c_int,
    op: aocl_mmd_op_t,
    len: usize,
    dst: *mut c_void,
    iface: c_int,
    offset: usize,
) -> c_int;

/// Writes to an interface. With a null `op` it blocks.
pub type aocl_mmd_write_fn = unsafe extern "C" fn(
    handle: c_int,
    op: aocl_mmd_op_t,
    len: usize,
    src: *const c_void,
    iface: c_int,
    offset: usize,
) -> c_int;

/// Copies within an interface. With a null `op` it blocks.
pub type aocl_mmd_copy_fn = unsafe extern "C" fn(
    handle: c_int,
    op: aocl_mmd_op_t,
    len: usize,
    iface: c_int,
    src_offset: usize,
    dst_offset: usize,
) -> c_int;

/// From 18.1. Loads an image's `.acl.fpga.bin`, and returns the board's new handle.
pub type aocl_mmd_program_fn = unsafe extern "C" fn(
    handle: c_int,
    data: *mut c_void,
    size: usize,
    mode: aocl_mmd_program_mode_t,
) -> c_int;

/// Before 18.1. Loads an image's `.acl.fpga.bin`, losing memory, and returns the board's new handle.
pub type aocl_mmd_reprogram_fn =
    unsafe extern "C" fn(handle: c_int, data: *mut c_void, size: usize) -> c_int;

/// Optional. Allocates host memory that these boards reach at the same address.
pub type aocl_mmd_host_alloc_fn = unsafe extern "C" fn(
    handles: *mut c_int,
    count: usize,
    size: usize,
    alignment: usize,
    properties: *mut aocl_mmd_mem_properties_t,
    error: *mut c_int,
) -> *mut c_void;

/// Optional. Allocates memory that may move between host and board, at the same address in both.
pub type aocl_mmd_shared_alloc_fn = unsafe extern "C" fn(
    handle: c_int,
    size: usize,
    alignment: usize,
    properties: *mut aocl_mmd_mem_properties_t,
    error: *mut c_int,
) -> *mut c_void;

/// Optional. Frees a host or shared allocation.
pub type aocl_mmd_free_fn = unsafe extern "C" fn(pointer: *mut c_void) -> c_int;

/// Optional. Moves part of a shared allocation ahead of its use.
pub type aocl_mmd_shared_migrate_fn = unsafe extern "C" fn(
    handle: c_int,
    pointer: *mut c_void,
    size: usize,
    destination: aocl_mmd_migrate_t,
) -> c_int;

/// Optional, before 20.3. Allocates host memory that the board reaches at `*device_address`.
pub type aocl_mmd_shared_mem_alloc_fn = unsafe extern "C" fn(
    handle: c_int,
    size: usize,
    device_address: *mut c_ulonglong,
) -> *mut c_void;

/// Optional, before 20.3. Frees what `aocl_mmd_shared_mem_alloc` returned.
pub type aocl_mmd_shared_mem_free_fn =
    unsafe extern "C" fn(handle: c_int, pointer: *mut c_void, size: usize);

/// Optional. Opens a host channel that holds `bytes`, and returns its positive number.
pub type aocl_mmd_hostchannel_create_fn =
    unsafe extern "C" fn(handle: c_int, name: *mut c_char, bytes: usize, direction: c_int) -> c_int;

/// Optional. Closes a host channel.
pub type aocl_mmd_hostchannel_destroy_fn =
    unsafe extern "C" fn(handle: c_int, channel: c_int) -> c_int;

/// Optional. Returns a span of free space or of waiting data, in whole packets, and consumes nothing.
pub type aocl_mmd_hostchannel_get_buffer_fn = unsafe extern "C" fn(
    handle: c_int,
    channel: c_int,
    available: *mut usize,
    status: *mut c_int,
) -> *mut c_void;

/// Optional. Commits the first `bytes` of that span, and returns how many it took.
pub type aocl_mmd_hostchannel_ack_buffer_fn =
    unsafe extern "C" fn(handle: c_int, channel: c_int, bytes: usize, status: *mut c_int) -> usize;
