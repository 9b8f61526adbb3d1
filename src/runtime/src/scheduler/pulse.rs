//! Lets a waiter see that its queue moves, whichever thread collects the commands.

use std::sync::atomic::{AtomicU32, Ordering};

/// Counts the ends of a queue's commands. It is only a hint, so a race may lose one.
#[derive(Default)]
pub(super) struct Pulse(AtomicU32);

impl Pulse {
    #[inline]
    pub(super) fn beat(&self) {
        self.0.store(self.count().wrapping_add(1), Ordering::Relaxed);
    }

    fn count(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Takes the pulse of a queue, if there is one.
pub(super) struct Watch<'a> {
    pulse: Option<&'a Pulse>,
    seen: u32,
}

impl<'a> Watch<'a> {
    pub(super) fn new(pulse: Option<&'a Pulse>) -> Self {
        Self { pulse, seen: pulse.map_or(0, Pulse::count) }
    }

    /// The beats since the last look.
    pub(super) fn beats(&mut self) -> u32 {
        let now = self.pulse.map_or(0, Pulse::count);
        now.wrapping_sub(std::mem::replace(&mut self.seen, now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_sees_each_later_beat_once_even_as_the_count_wraps() {
        let pulse = Pulse(AtomicU32::new(u32::MAX - 1));
        let mut watch = Watch::new(Some(&pulse));
        (0..3).for_each(|_| pulse.beat());
        assert_eq!([watch.beats(), watch.beats()], [3, 0]);
    }
}
