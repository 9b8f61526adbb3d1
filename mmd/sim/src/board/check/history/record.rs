//! What is remembered of an access.

use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::journal::{self, ITEM_SHIFT, MODE_BITS};
use fabricl_format::abi::trace::Mode;
use fabricl_sim::shared::to_usize;

const CHAIN_BITS: u32 = 20;
const SITE_BITS: u32 = ITEM_SHIFT - MODE_BITS;

/// When an access was made, and in which chain of commands. Times start at 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u64);

impl Stamp {
    /// The number of chains that can be told apart.
    pub const CHAINS: usize = 1 << CHAIN_BITS;

    /// That of no access.
    pub const NEVER: Self = Self(0);

    #[inline]
    pub fn new(time: u64, chain: usize) -> Self {
        Self(time << CHAIN_BITS | (chain % Self::CHAINS) as u64)
    }

    /// The highest that has this time.
    #[inline]
    pub fn last_of(time: u64) -> Self {
        Self::new(time, Self::CHAINS - 1)
    }

    #[inline]
    pub fn time(self) -> u64 {
        self.0 >> CHAIN_BITS
    }

    #[inline]
    pub fn chain(self) -> usize {
        to_usize(self.0) % Self::CHAINS
    }
}

/// Who made an access, where in the source, and how.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Maker(u64);

impl Maker {
    /// Only the low 40 bits of `item` are kept.
    #[inline]
    pub fn new(item: u64, site: SiteId, mode: Mode) -> Self {
        Self(journal::maker(item, site, mode))
    }

    /// The one that is this word of a journal.
    #[inline(always)]
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Whether an earlier access names the same work-item.
    #[inline(always)]
    pub fn shares_item(self, earlier: Record) -> bool {
        Self(self.0 ^ earlier.maker.0).item() == 0
    }

    /// Whether its own work-item made an earlier access. A copy is made by none.
    #[inline(always)]
    pub fn has_made(self, earlier: Record) -> bool {
        self.shares_item(earlier) && self.mode() != Mode::Copy
    }

    #[inline]
    pub fn item(self) -> u64 {
        self.0 >> ITEM_SHIFT
    }

    #[inline]
    pub fn site(self) -> SiteId {
        (self.0 >> MODE_BITS & ((1 << SITE_BITS) - 1)) as SiteId
    }

    #[inline]
    pub fn mode(self) -> Mode {
        Mode::numbered(self.0 & ((1 << MODE_BITS) - 1))
    }
}

/// What is remembered of an access. The default stands for none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Record {
    pub stamp: Stamp,
    pub maker: Maker,
}

/// An access to test and to remember.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub address: u64,
    pub len: u64,
    pub record: Record,
    pub is_write: bool,
}

/// Two accesses to one byte that nothing orders.
#[derive(Debug, Clone, Copy)]
pub struct Conflict {
    /// The first byte that both touch, as far as the records tell.
    pub address: u64,
    pub earlier: Record,
    pub earlier_is_write: bool,
    pub later: Record,
    pub later_is_write: bool,
}

/// What is ordered before an access.
pub struct Past<F> {
    settled: Stamp,
    also: F,
}

impl<F: Fn(Record) -> bool> Past<F> {
    /// All accesses up to the time `settled`, in whichever chain, and the later ones that pass a test.
    #[inline(always)]
    pub fn new(settled: u64, also: F) -> Self {
        Self { settled: Stamp::last_of(settled), also }
    }

    #[inline(always)]
    pub fn holds(&self, earlier: Record) -> bool {
        earlier.stamp <= self.settled || (self.also)(earlier)
    }

    /// It holds every access that has this stamp or a lower one.
    #[inline(always)]
    pub fn settled(&self) -> Stamp {
        self.settled
    }
}
