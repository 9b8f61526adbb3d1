//! Host memory that a board library allocates, so that kernels can reach it.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use fabricl_format::registers::address::strip;
use fabricl_mmd_abi::*;

use super::Board;
use crate::library::Version;
use crate::{Error, ErrorKind, Result};

/// What a range of memory is used for, as a board that checks kernels' accesses is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Allocation {
    /// Nothing, any more.
    Freed = FABRICL_MMD_ALLOCATION_FREED,
    /// A buffer, or a block of the runtime's own.
    Buffer = FABRICL_MMD_ALLOCATION_BUFFER,
    /// Device USM.
    DeviceUsm = FABRICL_MMD_ALLOCATION_DEVICE_USM,
    /// Host USM.
    HostUsm = FABRICL_MMD_ALLOCATION_HOST_USM,
    /// Shared USM.
    SharedUsm = FABRICL_MMD_ALLOCATION_SHARED_USM,
    /// Shared virtual memory.
    Svm = FABRICL_MMD_ALLOCATION_SVM,
}

/// Host memory that kernels reach. It keeps its boards open, and is freed when dropped.
pub struct HostBlock {
    pointer: NonNull<c_void>,
    size: usize,
    /// Set for the memory of `mapped_alloc`, which has a call of its own to free it.
    mapped_at: Option<u64>,
    boards: Vec<Arc<Board>>,
}

// SAFETY: the block only hands out the address of memory that belongs to no thread.
unsafe impl Send for HostBlock {}
// SAFETY: as above.
unsafe impl Sync for HostBlock {}

impl HostBlock {
    /// Its address in this process.
    pub fn as_ptr(&self) -> *mut u8 {
        self.pointer.as_ptr().cast()
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its address as kernels see it.
    pub fn device_address(&self) -> u64 {
        self.mapped_at.unwrap_or(self.pointer.addr().get() as u64)
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        let board = &self.boards[0];
        if board.mmd.is_inherited() {
            return;
        }
        let (functions, pointer) = (&board.mmd.library.functions.optional, self.pointer.as_ptr());
        let _open = board.handle_lock.read();
        if let Some(address) = self.mapped_at {
            board.mmd.shared_bank.get().inspect(|bank| bank.remove(address));
            functions.shared_mem_free.inspect(|free| {
                // SAFETY: this library allocated the block, which is not used again.
                board.mmd.call(|handle| unsafe { free(handle, pointer, self.size) })
            });
        } else {
            // SAFETY: as above.
            let code =
                functions.free.map_or(0, |free| board.mmd.call(|_| unsafe { free(pointer) }));
            if code != 0 {
                tracing::debug!(
                    "{}",
                    board.mmd.refusal(
                        ErrorKind::Invalid,
                        code,
                        format_args!("freeing {pointer:p}")
                    )
                );
            }
        }
    }
}

/// Allocates host memory that these boards, all of one library, reach at its own address.
///
/// An alignment of 0 is the library's default. Libraries before 2024.2 cannot be told a location.
pub fn host_alloc(
    boards: &[Arc<Board>],
    size: usize,
    alignment: usize,
    location: Option<u32>,
) -> Result<HostBlock> {
    let first = boards
        .first()
        .ok_or_else(|| Error::new(ErrorKind::Invalid, "a host allocation needs a board"))?;
    let library = &first.mmd.library;
    if boards.iter().any(|board| !Arc::ptr_eq(&board.mmd.library, library)) {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "boards of different libraries cannot share a host allocation",
        ));
    }
    let allocate =
        library.functions.optional.host_alloc.ok_or_else(|| first.cannot_allocate("host"))?;
    // One order for all callers, or two of them could wait for each other behind programming.
    let mut boards = boards.to_vec();
    boards.sort_by_key(Arc::as_ptr);
    boards.dedup_by_key(|board| Arc::as_ptr(board));
    let handles_held: Vec<_> = boards.iter().map(|board| board.handle_lock.read()).collect();
    let mut handles: Vec<_> = boards.iter().map(|board| board.mmd.handle()).collect();
    // SAFETY: `handles` has the stated length, and `allocate_with` passes valid pointers.
    let pointer =
        first.allocate_with(size, alignment, location, |_, properties, error| unsafe {
            allocate(handles.as_mut_ptr(), handles.len(), size, alignment, properties, error)
        })?;
    drop(handles_held);
    Ok(HostBlock { pointer, size, mapped_at: None, boards })
}

/// What a board that checks accesses is told of an argument that is a pointer.
#[derive(Debug, Clone, Copy, Default)]
pub struct ArgumentNote {
    /// Its place among the kernel's.
    pub index: u32,
    /// The size of its buffer, sub-buffer or local memory. 0 for any other pointer.
    pub len: u64,
    /// Whether kernels may only read its buffer.
    pub is_read_only: bool,
    /// Whether kernels may only write it.
    pub is_write_only: bool,
    /// Whether the host has it mapped, and if so whether for writing.
    pub mapped_for_writing: Option<bool>,
}

impl Board {
    /// Allocates memory that host and board reach at one address, and that may move between them.
    pub fn shared_alloc(
        self: &Arc<Self>,
        size: usize,
        alignment: usize,
        location: Option<u32>,
    ) -> Result<HostBlock> {
        let allocate = self
            .mmd
            .library
            .functions
            .optional
            .shared_alloc
            .ok_or_else(|| self.cannot_allocate("shared"))?;
        let _open = self.handle_lock.read();
        // SAFETY: `allocate_with` passes valid pointers.
        let pointer =
            self.allocate_with(size, alignment, location, |handle, properties, error| unsafe {
                allocate(handle, size, alignment, properties, error)
            })?;
        Ok(HostBlock { pointer, size, mapped_at: None, boards: vec![Arc::clone(self)] })
    }

    /// Allocates host memory that the board reaches at another address, as libraries before 20.3 do.
    pub fn mapped_alloc(self: &Arc<Self>, size: usize) -> Result<HostBlock> {
        let allocate = self
            .mmd
            .library
            .functions
            .optional
            .shared_mem_alloc
            .ok_or_else(|| self.cannot_allocate("mapped"))?;
        let open = self.handle_lock.read();
        let mut address = 0;
        // SAFETY: the pointer is valid.
        let pointer = NonNull::new(
            self.mmd.call(|handle| unsafe { allocate(handle, size, &raw mut address) }),
        );
        let pointer = pointer.ok_or_else(|| {
            self.mmd
                .error(ErrorKind::OutOfMemory, format_args!("its library cannot map {size} bytes"))
        })?;
        drop(open);
        let mut block =
            HostBlock { pointer, size, mapped_at: Some(address), boards: vec![Arc::clone(self)] };
        if let Some(bank) = self.mmd.shared_bank.get() {
            // SAFETY: dropping the block removes it before it is freed.
            let seen = unsafe {
                bank.insert(address, NonNull::slice_from_raw_parts(pointer.cast(), size))
            };
            // No block is ever at this address, so one that is refused removes no other.
            block.mapped_at = Some(seen.unwrap_or(u64::MAX));
            seen.ok_or_else(|| {
                let what = format_args!(
                    "its library mapped {size} bytes at the physical address {address:#x}, which kernels cannot reach"
                );
                self.mmd.error(ErrorKind::OutOfMemory, what)
            })?;
        }
        Ok(block)
    }

    /// Whether it checks kernels' accesses against what [`note_allocation`](Self::note_allocation) says.
    pub fn checks_accesses(&self) -> bool {
        self.mmd.library.extension.note_allocation.is_some()
    }

    /// Tells a board that checks accesses what a range is now used for.
    pub fn note_allocation(&self, address: u64, len: u64, kind: Allocation) {
        if let Some(note) =
            self.mmd.library.extension.note_allocation.filter(|_| !self.mmd.is_inherited())
        {
            let _open = self.handle_lock.read();
            // SAFETY: it takes only numbers.
            self.mmd.call(|handle| unsafe { note(handle, strip(address), len, kind as c_int) });
        }
    }

    /// Tells such a board what an argument of a kernel's next launch points to.
    pub fn note_argument(&self, kernel: usize, address: u64, note: &ArgumentNote) {
        let design = self.design();
        let (Some(tell), Some(kernel)) =
            (self.mmd.library.extension.note_argument, design.kernels.get(kernel))
        else {
            return;
        };
        let flag = |holds, flag| if holds { flag } else { 0 };
        let flags = flag(note.is_read_only, FABRICL_MMD_ARGUMENT_READ_ONLY)
            | flag(note.is_write_only, FABRICL_MMD_ARGUMENT_WRITE_ONLY)
            | flag(note.mapped_for_writing == Some(false), FABRICL_MMD_ARGUMENT_MAPPED_READ)
            | flag(note.mapped_for_writing == Some(true), FABRICL_MMD_ARGUMENT_MAPPED_WRITE);
        let _open = self.handle_lock.read();
        // SAFETY: it takes only numbers.
        self.mmd.call(|handle| unsafe {
            tell(handle, kernel.csr_offset.into(), note.index, strip(address), note.len, flags)
        });
    }

    fn cannot_allocate(&self, kind: &str) -> Error {
        self.mmd.error(
            ErrorKind::Unsupported,
            format_args!("its library does not allocate {kind} memory"),
        )
    }

    fn allocate_with(
        &self,
        size: usize,
        alignment: usize,
        location: Option<u32>,
        allocate: impl FnOnce(c_int, *mut aocl_mmd_mem_properties_t, *mut c_int) -> *mut c_void,
    ) -> Result<NonNull<c_void>> {
        let location = location.filter(|_| self.mmd.library.version >= Version::LOCATIONS);
        let mut properties = location
            .map(|location| [AOCL_MMD_MEM_PROPERTIES_BUFFER_LOCATION, location.cast_signed(), 0]);
        // Some libraries refuse an empty list, so none is passed instead.
        let properties = properties.as_mut().map_or(ptr::null_mut(), |list| list.as_mut_ptr());
        let mut code = AOCL_MMD_ERROR_SUCCESS;
        let pointer = self.mmd.call(|handle| allocate(handle, properties, &raw mut code));
        NonNull::new(pointer).filter(|_| code == AOCL_MMD_ERROR_SUCCESS).ok_or_else(|| {
            let (kind, what) = match (code, location) {
                (AOCL_MMD_ERROR_UNSUPPORTED_ALIGNMENT, _) => {
                    (ErrorKind::Alignment, format!("aligning an allocation to {alignment} bytes"))
                }
                (AOCL_MMD_ERROR_UNSUPPORTED_PROPERTY, Some(location)) => {
                    (ErrorKind::Property, format!("allocating in buffer location {location}"))
                }
                _ => (ErrorKind::OutOfMemory, format!("allocating {size} bytes of host memory")),
            };
            self.mmd.refusal(kind, code, what)
        })
    }
}
