//! The registers outside the window, which the interrupt handler never touches.

use std::time::Duration;

use fabricl_format::autodiscovery::Memory;
use fabricl_format::registers::interface::RESET;
use fabricl_os::clock::now_ns;

use crate::bus::{ALL_ONES, Fault, REREADS};
use crate::library::{Interface, Mmd};
use crate::{ErrorKind, Result};

/// How long a board may take over a reset.
pub(crate) const RESET_TIMEOUT: Duration = Duration::from_secs(2);

/// Reads a register that never holds all ones, riding out a brief loss of the link.
pub(crate) fn read_live(mmd: &Mmd, interface: Interface, offset: u64) -> Result<u32> {
    for _ in 0..=REREADS {
        let value = mmd.read_word(interface, offset)?;
        if value != ALL_ONES {
            return Ok(value);
        }
    }
    Err(Fault::AllOnes { offset }.explain(mmd))
}

/// Polls until `ready` holds. `what` completes "it did not ...".
pub(crate) fn await_ready(
    mmd: &Mmd,
    what: &str,
    timeout: Duration,
    mut ready: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let start = now_ns();
    loop {
        // The clock comes first, so that a thread which was stopped meanwhile gets another look.
        let waited = Duration::from_nanos(now_ns().saturating_sub(start));
        if ready()? {
            return Ok(());
        }
        if waited > timeout {
            return Err(
                mmd.error(ErrorKind::Fault, format_args!("it did not {what} within {timeout:?}"))
            );
        }
        std::thread::sleep(waited / 8);
    }
}

/// Resets the kernels, and waits until that is over.
pub(crate) fn reset(mmd: &Mmd) -> Result<()> {
    mmd.write_word(Interface::Kernel, RESET, 0)?;
    await_reset(mmd)
}

/// Waits until a reset is over.
pub(crate) fn await_reset(mmd: &Mmd) -> Result<()> {
    await_ready(mmd, "come out of reset", RESET_TIMEOUT, || {
        Ok(mmd.read_word(Interface::Kernel, RESET)? != 0)
    })
}

/// Tells each memory with several banks whether to interleave them.
pub(crate) fn organise(mmd: &Mmd, memories: &[Memory]) -> Result<()> {
    memories.iter().filter(|memory| memory.banks.len() > 1 && memory.config_addr != 0).try_for_each(
        |memory| {
            mmd.write_word(Interface::Kernel, memory.config_addr, u32::from(!memory.interleaved))
        },
    )
}
