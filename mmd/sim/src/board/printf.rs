//! The kernel's side of printf.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fabricl_format::printf::render;
use fabricl_sim::shared::message::{Event, MAX_TEXT};
use parking_lot::Mutex;

use crate::board::board;
use crate::services::untagged;
use crate::task::{Context, Task, Wait};

/// The state of one launch's buffer.
#[derive(Default)]
pub struct Printf {
    /// Changed only under the lock.
    used: AtomicU32,
    /// `Some` while the host has yet to empty the buffer, with the tasks that wait for that.
    stalled: Mutex<Option<Vec<Arc<Task>>>>,
}

impl Printf {
    /// The bytes in the buffer.
    pub fn used(&self) -> u32 {
        self.used.load(Relaxed)
    }

    /// Goes on with an empty buffer.
    pub fn resume(&self) {
        let mut stalled = self.stalled.lock();
        self.used.store(0, Relaxed);
        stalled.take().into_iter().flatten().for_each(Task::wake);
    }
}

/// Prints a record, and says whether it could.
pub fn print(context: &Context<'_>, record: &[u8]) -> bool {
    let (run, host) = (context.run, &board().host);
    let Some(kernel) = run.launched else {
        let mut text = Vec::new();
        let rendered = render(record, &run.kernel().printf_strings, &mut text).is_ok();
        text.chunks(MAX_TEXT).for_each(|part| host.send(&Event::Output(part)));
        return rendered;
    };
    let Some((buffer, size)) = buffer(run.args()).filter(|_| run.kernel().has_printf_buffer) else {
        return false;
    };
    let Some(len) = u32::try_from(record.len()).ok().filter(|&len| len <= size) else {
        return false;
    };
    loop {
        let mut stalled = run.printf.stalled.lock();
        let used = run.printf.used();
        if stalled.is_none() && len <= size - used {
            // SAFETY: the host gave the buffer `size` bytes. If it lied, only this process suffers.
            unsafe { buffer.add(used as usize).copy_from(record.as_ptr(), record.len()) };
            run.printf.used.store(used + len, Relaxed);
            if let Some(printed) = board().control.printed.get(kernel as usize) {
                printed.store(used + len, Relaxed);
            }
            return true;
        }
        let waiters = stalled.get_or_insert_with(|| {
            host.send(&Event::PrintfFull { kernel, bytes: used });
            Vec::new()
        });
        waiters.push(Arc::clone(context.task));
        drop(stalled);
        context.park(Wait::Output, 0, 0);
    }
}

/// The buffer's address and size, from the two hidden arguments.
fn buffer(args: &[u8]) -> Option<(*mut u8, u32)> {
    let (rest, size) = args.split_last_chunk()?;
    let address = untagged(u64::from_le_bytes(*rest.last_chunk()?));
    (!address.is_null()).then_some((address, u32::from_le_bytes(*size)))
}
