//! Kernels that poll: how one that waits in a loop comes to use no processor time.
//!
//! After a few failed polls in a row, the kernel's registers and stack are copied. If it comes back
//! to the very same state, only a channel or a change of memory can end its loop. It is *steady*,
//! and parks on the channels that it polled, with an alarm in case memory matters.
//!
//! Otherwise it is *restless*: it may be counting towards a time-out. A launched kernel then keeps
//! running. An autorun kernel runs only when a thread is free and the host wants something.

use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use crate::board::board;
use crate::channel::Access;
use crate::task::{Context, Wait};
use crate::{monitor, port};

/// Failed polls before a kernel's state is looked at.
const PATIENCE: u32 = 8;
/// The same after an alarm, for a kernel that might be counting its polls in memory.
const PATIENCE_AFTER_ALARM: u32 = 1024;
/// Failed polls, beyond two for each channel, within which a steady kernel must repeat itself.
const WINDOW: usize = 64;
/// A kernel with a larger stack counts as restless.
const MAX_STATE: usize = 256 << 10;

/// The longest naps: of a launched kernel, which may be watching the host's memory; of an autorun
/// kernel that may be watching a program-scope variable; and of one that has only channels.
const LAUNCHED_NAP_NS: u64 = 4_000_000;
const AUTORUN_NAP_NS: u64 = 64_000_000;
const CHANNELS_ONLY_NAP_NS: u64 = 1_024_000_000;

/// One task's record of failed polls.
#[derive(Default)]
pub struct Polling {
    /// Whether anything has failed since the last success.
    failing: bool,
    /// Failures that are not to be looked at.
    unheeded: u32,
    /// Naps since the last success.
    naps: u32,
    /// Failures since `state` was copied, and the channels among them.
    heeded: usize,
    polled: Vec<(Access, usize)>,
    state: Vec<u8>,
}

enum Verdict {
    Undecided,
    Steady,
    Restless,
}

impl Polling {
    /// Records a failure of the kernel whose registers and frames are `state`.
    fn judge(&mut self, polled: Option<(Access, usize)>, state: &[u8], window: usize) -> Verdict {
        if !std::mem::replace(&mut self.failing, true) {
            (self.unheeded, self.naps, self.heeded) = (PATIENCE, 0, 0);
        }
        if self.unheeded > 0 {
            self.unheeded -= 1;
            return Verdict::Undecided;
        }
        if self.heeded == 0 {
            self.polled.clear();
            self.state.clear();
            self.state.extend(if state.len() <= MAX_STATE { state } else { &[] });
        }
        self.polled.extend(polled.filter(|polled| self.polled.last() != Some(polled)));
        self.heeded += 1;
        let verdict = match self.heeded {
            2.. if self.state == state => Verdict::Steady,
            heeded if heeded > window => Verdict::Restless,
            _ => return Verdict::Undecided,
        };
        self.heeded = 0;
        verdict
    }
}

/// Records that a channel call has moved an item.
#[inline]
pub fn succeeded(context: &Context<'_>) {
    if std::mem::take(&mut context.polling.borrow_mut().failing) {
        context.task.restless.store(false, Relaxed);
    }
}

/// Records a failed poll, of a channel at a site or of memory, and lets other kernels run.
///
/// # Safety
/// `frames` must be the address, on the current fiber's stack, of the kernel's saved registers.
pub unsafe fn failed(context: &Context<'_>, polled: Option<(Access, usize)>, frames: usize) {
    let (run, channels) = (context.run, &context.run.instance.channels);
    let len = std::ptr::from_ref(context).addr() - frames;
    // SAFETY: the stack is mapped from there up to the context, and nothing changes it meanwhile.
    let state = unsafe { slice::from_raw_parts(frames as *const u8, len) };
    let mut polling = context.polling.borrow_mut();
    let restless = match polling.judge(polled, state, WINDOW + 2 * channels.len()) {
        Verdict::Steady => false,
        Verdict::Restless if run.launched.is_none() => true,
        Verdict::Restless | Verdict::Undecided => return context.give_way(),
    };

    let channel = |access: &Access| &channels[access.channel as usize];
    if polling.polled.iter().any(|(access, _)| channel(access).watch(access.is_write, context.task))
    {
        return context.give_way();
    }
    let has_memory = run.instance.code.manifest.statics.size > 0;
    let longest = match run.launched {
        Some(_) => LAUNCHED_NAP_NS,
        None if polling.polled.iter().any(|(access, _)| channel(access).is_port) => {
            port::LONGEST_NAP_NS
        }
        None if has_memory => AUTORUN_NAP_NS,
        None => CHANNELS_ONLY_NAP_NS,
    };
    if run.launched.is_some() && polling.naps > 0 {
        polling.unheeded = PATIENCE_AFTER_ALARM;
    }
    context.task.restless.store(restless, Relaxed);
    if restless {
        board().monitor.note_restless();
    }
    let first = polling.polled.first();
    let (wait, site) =
        first.map_or((Wait::Spinning, 0), |&(access, site)| (Wait::Polling(access), site));
    context.park(wait, site, monitor::alarm(polling.naps, longest));
    polling.naps = polling.naps.saturating_add(1);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_verdict(state: impl Fn(u32) -> u32) -> Option<bool> {
        let mut polling = Polling::default();
        (0..200).find_map(|poll| match polling.judge(None, &state(poll).to_le_bytes(), 64) {
            Verdict::Undecided => None,
            verdict => Some(matches!(verdict, Verdict::Steady)),
        })
    }

    #[test]
    fn a_loop_is_steady_only_if_its_state_comes_round_again() {
        assert_eq!(first_verdict(|_| 7), Some(true));
        assert_eq!(first_verdict(|poll| poll % 20), Some(true));
        assert_eq!(first_verdict(|poll| poll), Some(false));
    }
}
