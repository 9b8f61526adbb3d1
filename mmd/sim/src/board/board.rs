//! What the process has whichever design it runs.

use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use fabricl_sim::settings::Settings;
use fabricl_sim::shared::Control;
use fabricl_sim::shared::message::{Region, Setup};

use crate::allocations::Allocations;
use crate::exit::Exit;
use crate::host::Host;
use crate::pool::Pool;

/// Everything that the process's threads share.
pub struct Board {
    /// Its name, for what the process prints itself.
    pub name: String,
    /// What the card shares with us.
    pub control: &'static Control,
    /// How to run kernels.
    pub settings: Settings,
    /// The memory that kernels reach.
    pub regions: Vec<Region>,
    /// Where the first regions have their records of what has been set, if that is checked.
    pub shadows: Vec<u64>,
    /// The way back to the card.
    pub host: Host,
    /// The threads that run kernels.
    pub pool: Pool,
    /// For checking.
    pub allocations: Allocations,
    /// The way to end.
    pub exit: Exit,
    /// The places that are taken in the kernels' queues of launches.
    pub in_flight: AtomicUsize,
    /// Launches that have arrived. Only the reader of commands changes it.
    pub launches: AtomicU64,
    /// Launches whose groups have been shuffled.
    pub shuffles: AtomicU64,
    /// Until when the host counts as watching, because it has polled or launched.
    pub watched_until_ns: AtomicU64,
    /// Whether some autorun kernel may be suspended until the host watches again.
    pub any_suspended: AtomicBool,
    /// Whether some I/O channel may have items to write.
    pub any_unwritten: AtomicBool,
}

impl Board {
    /// `line` is the interrupt's eventfd.
    pub fn new(control: &'static Control, line: OwnedFd, setup: Setup, shadows: Vec<u64>) -> Self {
        let Setup { board: name, settings, regions, .. } = setup;
        Self {
            name,
            control,
            regions,
            shadows,
            host: Host::new(control, line),
            pool: Pool::new(control, &settings),
            allocations: Allocations::default(),
            exit: Exit::new(control, settings.leaves_files()),
            in_flight: AtomicUsize::new(0),
            launches: AtomicU64::new(0),
            shuffles: AtomicU64::new(0),
            watched_until_ns: AtomicU64::new(0),
            any_suspended: AtomicBool::new(false),
            any_unwritten: AtomicBool::new(false),
            settings,
        }
    }

    /// Where the record is of what has been set at an untagged address, if it has one.
    pub fn shadow(&self, address: u64) -> Option<u64> {
        self.shadows.iter().zip(&self.regions).find_map(|(shadow, region)| {
            let offset = address.wrapping_sub(region.address);
            (offset < region.len).then(|| shadow + offset)
        })
    }

    /// Whether a launch or the host could see what an autorun kernel computes now.
    pub fn is_watched(&self, now_ns: u64) -> bool {
        self.in_flight.load(Relaxed) > 0 || now_ns < self.watched_until_ns.load(Relaxed)
    }
}
