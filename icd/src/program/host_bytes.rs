//! The application's memory, lent to a command.

use std::ptr::NonNull;
use std::slice;

use crate::prelude::*;

/// Bytes that a command reads or fills. The runtime looks at them only after it has checked their
/// size against the global or pipe.
pub(super) struct HostBytes {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: the application leaves the bytes to the command, on whichever thread that runs.
unsafe impl Send for HostBytes {}

impl HostBytes {
    /// # Safety
    ///
    /// `start` is null, or `size` bytes there are the command's until it ends. They need to be
    /// writable only if the value is used through `AsMut`.
    pub unsafe fn new(start: *const c_void, size: usize) -> Result<Self> {
        let start = NonNull::new(start.cast_mut().cast())
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the host pointer is null"))?;
        Ok(Self { start, size })
    }
}

impl AsRef<[u8]> for HostBytes {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: as the caller of `new` promised.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.size) }
    }
}

impl AsMut<[u8]> for HostBytes {
    fn as_mut(&mut self) -> &mut [u8] {
        // SAFETY: as the caller of `new` promised.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.size) }
    }
}
