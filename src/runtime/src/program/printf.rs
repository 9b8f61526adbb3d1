//! The way from a kernel's printf buffer to the application's standard output.

use std::env;
use std::sync::LazyLock;

use fabricl_format::autodiscovery::Kernel;
use fabricl_format::printf::{self, BUFFER_BYTES};
use opencl_sys::CL_OUT_OF_RESOURCES;

use crate::{Result, error};

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
}

/// The size of a printf buffer. A kernel that fills it waits until the host has emptied it.
pub(crate) fn buffer_bytes() -> u32 {
    static BYTES: LazyLock<u32> = LazyLock::new(|| {
        let Ok(text) = env::var("ACL_PRINTF_BUFFER_SIZE") else { return BUFFER_BYTES };
        text.trim().parse().ok().filter(|bytes| (1..=BUFFER_BYTES).contains(bytes)).unwrap_or_else(|| {
            tracing::warn!("ACL_PRINTF_BUFFER_SIZE is '{text}', expected 1 to {BUFFER_BYTES}; it is ignored");
            BUFFER_BYTES
        })
    });
    *BYTES
}

/// Prints a kernel's records, up to the first bad one.
pub(super) fn print(kernel: &Kernel, records: &[u8]) -> Result<()> {
    if records.is_empty() {
        return Ok(());
    }
    let mut text = Vec::new();
    let rendered = printf::render(records, &kernel.printf_strings, &mut text);
    // C's own stream keeps the text in order with what the application has printed.
    // SAFETY: `stdout` is a stream for the life of the process, and `text` is readable.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
    rendered.map_err(|reason| {
        error!(CL_OUT_OF_RESOURCES, "output of kernel '{}' is lost: {reason}", kernel.name)
    })
}
