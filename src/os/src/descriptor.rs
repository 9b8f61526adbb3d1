//! Keeping our descriptors out of the places of the standard streams.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

/// Moves a new descriptor above 2, if it is not there already.
///
/// An application may run with its standard streams closed. A descriptor that took one of their
/// numbers would receive whatever the application prints.
pub fn above_stdio(descriptor: OwnedFd) -> io::Result<OwnedFd> {
    const FIRST_FREE: i32 = 3;
    if descriptor.as_raw_fd() >= FIRST_FREE {
        return Ok(descriptor);
    }
    Ok(rustix::io::fcntl_dupfd_cloexec(&descriptor, FIRST_FREE)?)
}
