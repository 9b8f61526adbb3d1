//! The bytes of a buffer, wherever they are.
//!
//! A buffer and its sub-buffers share one [`Storage`]. It may have a copy on the host, and a
//! *replica* in any memory of any board. Each copy is as large as the whole buffer, so sub-buffers
//! alias it in place, but holds only the ranges that were needed there. That lets boards work on
//! disjoint parts at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use fabricl_os::sync::Mutex;

use super::copies::Copies;
use super::home::Home;
use super::mapped::MappedRegions;
use crate::{OpenDevice, rank};

/// Orders the uses of buffers. Launches and new buffers advance it; transfers only read it, so that
/// threads which just transfer share no written cache line.
static CLOCK: AtomicU64 = AtomicU64::new(0);

/// A time later than all earlier uses of any buffer, and earlier than all later ones.
pub fn tick() -> u64 {
    CLOCK.fetch_add(2, Ordering::Relaxed) + 1
}

/// Where a buffer wants to be.
#[derive(Debug, Clone, Copy, Default)]
pub struct Placement {
    /// The buffer location that the application stated. Such a buffer never moves out to the host.
    pub location: Option<u32>,
    /// The bank to start in, from 1. 0 is any.
    pub bank: usize,
    /// Whether the application knows its addresses, so that its replicas never move at all.
    pub addressed: bool,
    /// Whether its context has several boards.
    pub multi_device: bool,
}

impl Placement {
    /// Whether no eviction can ever take a replica of it.
    pub fn stays(self) -> bool {
        self.addressed || (self.location.is_some() && !self.multi_device)
    }
}

/// The contents of a buffer and its sub-buffers.
pub struct Storage {
    size: usize,
    placement: Placement,
    pub(super) home: Option<Arc<Home>>,
    pub(super) last_use: AtomicU64,
    pub(super) copies: Mutex<rank::Storage, Copies>,
    /// Empty unless kernels are checked against it.
    pub(super) mapped: MappedRegions,
}

impl Storage {
    /// A buffer whose contents are those of its home, or else undefined.
    pub fn new(size: usize, placement: Placement, home: Option<Home>) -> Arc<Self> {
        let copies = Mutex::new(Copies::new(size, home.is_some()));
        let (home, mapped) = (home.map(Arc::new), MappedRegions::default());
        Arc::new(Self { size, placement, home, last_use: AtomicU64::new(tick()), copies, mapped })
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn placement(&self) -> Placement {
        self.placement
    }

    pub fn home(&self) -> Option<&Home> {
        self.home.as_deref()
    }

    /// Where kernels on `device` see its home, if they do.
    pub fn visible_address(&self, device: &OpenDevice) -> Option<u64> {
        let Some(Home::Visible(allocation, range)) = self.home() else { return None };
        let piece = allocation.piece().filter(|piece| piece.is_visible_to(device))?;
        Some(piece.device_address() + super::wide(range.start))
    }

    /// Records a use at `time`, which comes from [`tick`].
    pub fn touch(&self, time: u64) {
        self.last_use.store(time, Ordering::Relaxed);
    }

    /// Records a use by a transfer.
    pub fn touch_now(&self) {
        self.touch(CLOCK.load(Ordering::Relaxed));
    }

    /// The memory of `device` that it goes to unless a kernel's argument says otherwise.
    pub fn preferred_memory(&self, device: &OpenDevice) -> Option<usize> {
        let stated =
            self.placement.location.and_then(|location| device.memory().at_location(location));
        stated.or_else(|| device.memory().default_for(self.size))
    }

    /// Frees every copy. After this, no eviction writes to the application's memory.
    pub fn close(&self) {
        *self.copies.lock() = Copies::new(self.size, false);
    }
}
