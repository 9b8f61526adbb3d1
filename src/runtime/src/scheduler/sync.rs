//! The primitives under [`wake`](super::wake).

use std::sync::atomic::AtomicU32;
pub(super) use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fabricl_os::futex::{self, Scope};

/// A word that this process's threads can sleep on.
pub(super) struct Futex(AtomicU32);

impl Futex {
    pub(super) fn new(value: u32) -> Self {
        Self(AtomicU32::new(value))
    }

    pub(super) fn word(&self) -> &AtomicU32 {
        &self.0
    }

    /// Sleeps if the word has this value. A changed value, a signal and the time limit all mean
    /// "look again".
    pub(super) fn wait(&self, value: u32, limit: Duration) {
        futex::wait(&self.0, value, Some(limit), Scope::Private);
    }

    pub(super) fn wake_all(&self) {
        futex::wake_all(&self.0, Scope::Private);
    }
}
