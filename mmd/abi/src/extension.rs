//! What a board library can tell fabricl beyond the standard interface. All of it is optional.

use core::ffi::{c_char, c_int};

/// Its functions may be called on several threads at once, and while the process exits. Only
/// `program` and `close` need a board to themselves.
pub const FABRICL_MMD_THREAD_SAFE: u64 = 1;
/// Transfers are just as fast whatever the alignment of the host's and the board's address.
pub const FABRICL_MMD_ANY_ALIGNMENT: u64 = 2;
/// The library has no destructor or exit handler, so it may be called until the process is gone.
/// `FABRICL_MMD_THREAD_SAFE` implies this.
pub const FABRICL_MMD_OUTLIVES_EXIT: u64 = 4;
/// It calls the interrupt handler on a thread of its own, never in a signal handler, and the
/// handler may return with the interrupt still raised.
pub const FABRICL_MMD_DEFERRED_INTERRUPT: u64 = 8;
/// Kernels see memory as it is through `constant` arguments too, whoever wrote it.
pub const FABRICL_MMD_NO_CONSTANT_CACHE: u64 = 16;
/// Its boards stand for no board in particular, so a buffer location that one lacks means its
/// default memory.
pub const FABRICL_MMD_ANY_LOCATION: u64 = 32;
/// Its boards take the image objects and sub-groups that their compiler can build.
pub const FABRICL_MMD_EXTRAS: u64 = 64;

/// The launch ran to its end.
pub const FABRICL_MMD_LAUNCH_OK: i32 = 0;
/// The launch crashed, was stopped or broke a rule. Its `reason` says which.
pub const FABRICL_MMD_LAUNCH_FAILED: i32 = -1;

/// `note_allocation`: the range was freed.
pub const FABRICL_MMD_ALLOCATION_FREED: c_int = 0;
/// `note_allocation`: a buffer, or a block that the runtime uses itself.
pub const FABRICL_MMD_ALLOCATION_BUFFER: c_int = 1;
/// `note_allocation`: device USM.
pub const FABRICL_MMD_ALLOCATION_DEVICE_USM: c_int = 2;
/// `note_allocation`: host USM.
pub const FABRICL_MMD_ALLOCATION_HOST_USM: c_int = 3;
/// `note_allocation`: shared USM.
pub const FABRICL_MMD_ALLOCATION_SHARED_USM: c_int = 4;
/// `note_allocation`: shared virtual memory.
pub const FABRICL_MMD_ALLOCATION_SVM: c_int = 5;

/// `note_argument`: kernels may only read the buffer.
pub const FABRICL_MMD_ARGUMENT_READ_ONLY: u32 = 1;
/// `note_argument`: kernels may only write the buffer.
pub const FABRICL_MMD_ARGUMENT_WRITE_ONLY: u32 = 2;
/// `note_argument`: the host has the buffer mapped for reading, so kernels may not write it.
pub const FABRICL_MMD_ARGUMENT_MAPPED_READ: u32 = 4;
/// `note_argument`: the host has the buffer mapped for writing, so kernels may not use it.
pub const FABRICL_MMD_ARGUMENT_MAPPED_WRITE: u32 = 8;

/// `launch_after`: the offset of no kernel's registers.
pub const FABRICL_MMD_NO_KERNEL: u64 = 1;

/// A launch that a board is to start by itself. Its kernel does not print.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fabricl_mmd_launch_t {
    /// Where its kernel's registers are.
    pub csr_offset: u64,
    /// Its invocation image, as register maps 4 and 5 take that.
    pub invocation: [u8; 72],
    /// Its arguments, as the registers take them.
    pub args: *const u8,
    /// Their size.
    pub args_size: usize,
}

/// How one launch ended.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fabricl_mmd_launch_result_t {
    /// `FABRICL_MMD_LAUNCH_OK`, or negative. A failed launch still counts as finished in the registers.
    pub status: i32,
    /// When it began, in nanoseconds of `CLOCK_MONOTONIC`. 0 if unknown.
    pub start_ns: u64,
    /// When it ended, on the same clock. 0 if unknown.
    pub end_ns: u64,
}

/// A command's place among the application's, as a vector clock.
///
/// Commands are put in chains, in which each comes after the one before, and are numbered there from 1.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fabricl_mmd_order_t {
    /// What the command is, such as "read buffer".
    pub name: *const c_char,
    /// The number of its queue, from 1.
    pub queue: u64,
    /// Its chain.
    pub chain: usize,
    /// For each chain, the number of the last command that comes before this one, or is this one.
    pub clock: *const u64,
    /// The length of `clock`: at most 256.
    pub chains: usize,
}

/// Some bytes, at a device address without tags or at a host address.
#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct fabricl_mmd_range_t {
    /// The first.
    pub address: u64,
    /// How many.
    pub len: u64,
}

/// The table that `fabricl_mmd_extension` returns. Any function may be null.
///
/// Later versions only add fields at the end.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default)]
pub struct fabricl_mmd_extension_t {
    /// The size of this table as the library knows it. Fields beyond it count as null.
    pub size: usize,
    /// `FABRICL_MMD_THREAD_SAFE` and the other flags above.
    pub flags: u64,
    /// Takes the oldest result not yet taken of the kernel whose registers are at `csr_offset`.
    ///
    /// It is called once for each launch that the registers have reported as finished. For a failure
    /// it also writes a NUL-terminated sentence to `reason`, cut to `reason_size` bytes. Returns 0, or
    /// a negative number if there is no result. Other runtimes never call it, so a library keeps only
    /// the latest results; a reset or programming drops them all.
    pub launch_result: Option<
        unsafe extern "C" fn(
            handle: c_int,
            csr_offset: u64,
            result: *mut fabricl_mmd_launch_result_t,
            reason: *mut c_char,
            reason_size: usize,
        ) -> c_int,
    >,
    /// Writes the NUL-terminated path of the compiler for the board of this name, which need not be open.
    /// Returns 0, or a negative number if there is none or the path needs more than `size` bytes.
    pub compiler:
        Option<unsafe extern "C" fn(name: *const c_char, path: *mut c_char, size: usize) -> c_int>,
    /// Says that the contents of this range of global memory are no longer needed.
    pub discard: Option<unsafe extern "C" fn(handle: c_int, offset: u64, len: u64) -> c_int>,
    /// While `hold` is non-zero, autorun kernels do not start: not after programming, nor after a reset.
    /// The setting passes to the handle that programming returns.
    pub hold_autorun: Option<unsafe extern "C" fn(handle: c_int, hold: c_int) -> c_int>,
    /// Says whether some thread of the application now sleeps until the board has done something.
    /// With that, a board whose kernels are all blocked can report a deadlock.
    pub host_waiting: Option<unsafe extern "C" fn(handle: c_int, waiting: c_int)>,
    /// Writes a NUL-terminated sentence on why the calling thread's last call failed, cut to `size`
    /// bytes. Returns 0, or a negative number if it has nothing to say.
    pub last_error: Option<unsafe extern "C" fn(message: *mut c_char, size: usize) -> c_int>,
    /// Says that kernels may now use exactly this range, or that it was freed. `address` is a device
    /// address without tags, or a host address. Set only by a board that checks kernels' accesses.
    pub note_allocation:
        Option<unsafe extern "C" fn(handle: c_int, address: u64, len: u64, kind: c_int) -> c_int>,
    /// Says that the application has asked whether one of the board's commands has ended, and that
    /// it had not. It comes for each such query, so it should be quick.
    pub host_polled: Option<unsafe extern "C" fn(handle: c_int)>,
    /// Turns the board into the one that this whole image was built for: blank, with that name and those
    /// memories, whose contents are lost. Returns its new handle, as programming does, or a negative
    /// number if it cannot. With `act` 0 it only answers, and changes nothing.
    pub impersonate: Option<
        unsafe extern "C" fn(handle: c_int, image: *const u8, size: usize, act: c_int) -> c_int,
    >,
    /// Describes the argument with this index, for the later launches of the kernel whose registers are at
    /// `csr_offset`. It comes for each pointer before each launch. `address` has no tags, and is 0 for local
    /// memory. `len` is the size of the buffer, sub-buffer or local memory, and 0 for any other pointer.
    /// Set only by a board that checks kernels' accesses.
    pub note_argument: Option<
        unsafe extern "C" fn(
            handle: c_int,
            csr_offset: u64,
            index: u32,
            address: u64,
            len: u64,
            flags: u32,
        ) -> c_int,
    >,
    /// Gives the place of the launch that is started next. Set only by a board that looks for races or models time.
    pub note_order:
        Option<unsafe extern "C" fn(handle: c_int, order: *const fabricl_mmd_order_t) -> c_int>,
    /// Says that a command of the host has read `count` ranges, or is about to write them. One command
    /// may make several calls. The runtime's own transfers make none. Set only by one that looks for races.
    pub note_access: Option<
        unsafe extern "C" fn(
            handle: c_int,
            order: *const fabricl_mmd_order_t,
            ranges: *const fabricl_mmd_range_t,
            count: usize,
            is_write: c_int,
        ) -> c_int,
    >,
    /// Gives the launch that is started next, of whichever kernel, something to wait for. That is, one after another:
    /// all the launches that the kernel whose registers are at `csr_offset` has now, unless that is
    /// `FABRICL_MMD_NO_KERNEL`, and then `count` launches which the board starts by itself. The registers show nothing of
    /// those: their time and their failure count as the started launch's. It replaces any earlier call. Returns 0, or a negative
    /// number if it will do none of this. A launch that waits holds up its own kernel's later ones, so a board refuses wherever one of the
    /// kernels waited for might itself wait for another.
    pub launch_after: Option<
        unsafe extern "C" fn(
            handle: c_int,
            csr_offset: u64,
            launches: *const fabricl_mmd_launch_t,
            count: usize,
        ) -> c_int,
    >,
    /// Says that a kernel is likely to write this range of global memory, for the first time since it was
    /// allocated. It must not change the contents.
    pub populate: Option<unsafe extern "C" fn(handle: c_int, offset: u64, len: u64) -> c_int>,
}

/// Returns the library's table, which lives as long as the library, or null for none.
pub type fabricl_mmd_extension_fn = unsafe extern "C" fn() -> *const fabricl_mmd_extension_t;
