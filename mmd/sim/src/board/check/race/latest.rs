//! When each chain last added to the history of global memory. That spares most looks at single records.

use fabricl_format::order::{Clock, MAX_CHAINS};

/// See the module's description.
#[derive(Default)]
pub struct Latest {
    times: Clock,
    /// That of all chains beyond the clocks.
    beyond: u64,
}

impl Latest {
    /// A chain adds accesses of this time.
    #[inline]
    pub fn raise(&mut self, chain: usize, time: u64) {
        match chain < MAX_CHAINS {
            true => self.times.raise(chain, time),
            false => self.beyond = self.beyond.max(time),
        }
    }

    fn each(&self) -> impl Iterator<Item = (usize, u64)> {
        self.times.entries().iter().copied().enumerate()
    }

    /// The time up to which every access comes before one that knows `clock`, and at most `limit`.
    #[inline]
    pub fn settled(&self, clock: &Clock, limit: u64) -> u64 {
        let unknown = self.each().filter(|&(chain, latest)| clock.get(chain) < latest);
        unknown.fold(limit, |least, (chain, _)| least.min(clock.get(chain)))
    }

    /// Whether all accesses after a time are of this chain.
    #[inline]
    pub fn is_alone(&self, chain: usize, time: u64) -> bool {
        self.beyond <= time && self.each().all(|(other, latest)| other == chain || latest <= time)
    }
}
