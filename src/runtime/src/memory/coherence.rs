//! Keeping the copies of one buffer coherent.

use std::ops::Range;
use std::sync::Arc;

use fabricl_hal::Allocation as Purpose;
use fabricl_os::sync::MutexGuard;
use opencl_sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use smallvec::SmallVec;

use super::copies::{Copies, Intent, Lease, Site};
use super::device::{Block, BlockRequest};
use super::heap::{Eviction, Occupant};
use super::home::Home;
use super::host::Pages;
use super::storage::{Placement, Storage};
use super::validity::Holders;
use crate::{OpenDevice, Result, ensure, rank};

/// A write also takes the untouched bytes around it, up to a multiple of this, so that scattered
/// small writes do not each cost a run.
const EXCLUSIVE_GRAIN: usize = 1 << 20;

/// A storage, and the right to change where its bytes are.
pub struct Locked<'a> {
    storage: &'a Arc<Storage>,
    state: MutexGuard<'a, rank::Storage, Copies>,
}

impl<'a> Locked<'a> {
    /// Pairs a storage with the guard of its own copies.
    pub fn new(storage: &'a Arc<Storage>, state: MutexGuard<'a, rank::Storage, Copies>) -> Self {
        Self { storage, state }
    }

    /// The cheapest copy that holds the byte at `offset`, if any does, and where that run of bytes ends.
    pub fn holder(&self, device: &OpenDevice, offset: usize) -> (Option<Site>, usize) {
        let (holders, end) = self.state.validity.run_from(offset);
        (self.best_of(holders, Some(device)), end)
    }

    /// The ranges that `site` holds.
    pub fn held_by(&self, site: Site) -> Vec<Range<usize>> {
        let runs = self.state.validity.runs(0..self.storage.size()).into_iter();
        runs.filter(|(_, holders)| holders.meets(site.holders())).map(|(run, _)| run).collect()
    }

    /// Every replica.
    pub fn replicas(&self) -> impl Iterator<Item = (Site, &Arc<Block>)> {
        let numbered = self.state.replicas.iter().enumerate();
        numbered.filter_map(|(number, block)| Some((Site::Replica(number), block.as_ref()?)))
    }

    /// Its replica in this memory.
    pub fn replica_in(&self, device: &OpenDevice, memory: usize) -> Option<Site> {
        self.replicas()
            .find(|(_, block)| block.is_on(device) && block.memory() == memory)
            .map(|(site, _)| site)
    }

    /// Among the replicas that `suits` accepts, one that holds the byte at `offset`, or else any.
    pub fn replica_where(
        &self,
        offset: usize,
        suits: impl Fn(&Block) -> bool,
    ) -> Option<(Site, &Arc<Block>)> {
        let (holders, _) = self.state.validity.run_from(offset);
        self.replicas()
            .filter(|(_, block)| suits(block))
            .min_by_key(|(site, _)| !holders.meets(site.holders()))
    }

    /// Finds or makes a replica in this memory, if that takes no eviction. A `packed` one goes into the
    /// first hole that fits, whatever bank it would like.
    pub fn try_place(
        &mut self,
        device: &Arc<OpenDevice>,
        memory: usize,
        packed: bool,
    ) -> Result<Option<Site>> {
        if let Some(site) = self.replica_in(device, memory) {
            return Ok(Some(site));
        }
        let placement = self.storage.placement();
        let replicas = &mut self.state.replicas;
        let number = replicas.iter().position(Option::is_none).unwrap_or(replicas.len());
        ensure!(
            number < Holders::MAX_REPLICAS,
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "one buffer cannot be in more than {number} memories at once"
        );
        let request = BlockRequest {
            memory,
            size: self.storage.size(),
            bank: placement.bank,
            is_packed: packed,
            purpose: Some(Purpose::Buffer),
        };
        let evictable = !placement.stays();
        let Some(block) = Block::try_new(
            device,
            request,
            Occupant::Buffer { storage: Arc::<Storage>::downgrade(self.storage), evictable },
        )?
        else {
            return Ok(None);
        };
        if number == replicas.len() {
            replicas.push(None);
        }
        replicas[number] = Some(Arc::new(block));
        Ok(Some(Site::Replica(number)))
    }

    /// The existing copy that suits a transfer on a queue of `device`.
    pub fn nearest(&self, device: &OpenDevice, offset: usize) -> Option<Site> {
        if matches!(self.storage.home(), Some(Home::Visible(..))) {
            return Some(Site::Host);
        }
        let on_board =
            self.replica_where(offset, |block| block.is_on(device)).map(|(site, _)| site);
        let on_host = self.storage.home().is_some() || self.state.pages.is_some();
        on_board.or((on_host && self.storage.placement().location.is_none()).then_some(Site::Host))
    }

    /// The cheapest of `holders` to copy from, for a destination on `device` or else on the host.
    fn best_of(&self, holders: Holders, device: Option<&OpenDevice>) -> Option<Site> {
        let mut holding = self.replicas().filter(|(site, _)| holders.meets(site.holders()));
        let local = device.and_then(|device| holding.find(|(_, block)| block.is_on(device)));
        let host = holders.meets(Holders::HOST).then_some(Site::Host);
        local.map(|(site, _)| site).or(host).or(holders.first_replica().map(Site::Replica))
    }

    /// Holds a copy as it is. The host's is made on demand.
    pub fn lease(&mut self, site: Site) -> Result<Lease> {
        Ok(match (site, &self.storage.home, &self.state.pages) {
            (Site::Replica(number), ..) => Lease::Replica(Arc::clone(
                self.state.replicas[number].as_ref().expect("a site names a replica"),
            )),
            (Site::Host, Some(home), _) => Lease::Home(Arc::clone(home)),
            (Site::Host, None, Some(pages)) => Lease::Pages(Arc::clone(pages)),
            (Site::Host, None, None) => Lease::Pages(Arc::clone(
                self.state.pages.insert(Arc::new(Pages::new(self.storage.size())?)),
            )),
        })
    }

    /// The bytes of `range` that would have to move for `site` to hold them.
    pub fn missing(&self, site: Site, range: &Range<usize>) -> usize {
        let lacks = |holders: Holders| holders != Holders::NONE && !holders.meets(site.holders());
        if let Some(holders) = self.state.validity.uniform(range) {
            return if lacks(holders) { range.len() } else { 0 };
        }
        let runs = self.state.validity.runs(range.clone());
        runs.into_iter().filter(|(_, holders)| lacks(*holders)).map(|(run, _)| run.len()).sum()
    }

    /// Makes `site` hold `range` for a command with this intent, and leases it.
    pub fn acquire(&mut self, site: Site, range: Range<usize>, intent: Intent) -> Result<Lease> {
        let lease = self.lease(site)?;
        let holders = self.state.validity.uniform(&range);
        if holders.is_some_and(|all| {
            all == site.holders() || (intent == Intent::Read && all.meets(site.holders()))
        }) {
            return Ok(lease);
        }
        if intent != Intent::Overwrite {
            self.fetch(site, &lease, range.clone())?;
        }
        if intent != Intent::Read {
            self.make_exclusive(site, range);
        }
        self.tidy(site);
        Ok(lease)
    }

    /// Copies into `site` what it lacks of `range`.
    fn fetch(&mut self, site: Site, lease: &Lease, range: Range<usize>) -> Result<()> {
        let device = if let Lease::Replica(block) = lease { Some(&**block.device()) } else { None };
        for (run, holders) in self.state.validity.runs(range) {
            let Some(source) =
                self.best_of(holders, device).filter(|_| !holders.meets(site.holders()))
            else {
                continue;
            };
            // A host that peeks while a kernel runs gets what is there, but must look again next time.
            let provisional = site == Site::Host && self.is_pinned(source);
            if let Lease::Pages(pages) = lease {
                pages.will_fill(&run);
            }
            lease
                .place()
                .part(run.clone())
                .copy_from(self.lease(source)?.place().part(run.clone()))?;
            if !provisional {
                self.state.validity.set(run, holders.with(site.holders()));
            }
        }
        Ok(())
    }

    /// Makes `site` the only holder of `range`.
    fn make_exclusive(&mut self, site: Site, range: Range<usize>) {
        let end = range.end.next_multiple_of(EXCLUSIVE_GRAIN).min(self.storage.size());
        let validity = &mut self.state.validity;
        for margin in [range.start / EXCLUSIVE_GRAIN * EXCLUSIVE_GRAIN..range.start, range.end..end]
        {
            if validity.uniform(&margin) == Some(Holders::NONE) {
                validity.set(margin, site.holders());
            }
        }
        validity.set(range, site.holders());
    }

    /// Declares the contents of `range` undefined, so that they are never moved.
    pub fn discard(&mut self, range: Range<usize>) {
        self.state.validity.set(range, Holders::NONE);
    }

    /// Frees the copies that have become needless now that `keep` is in use: the host's, and those in
    /// other memories of the same board. Replicas on other boards stay until their room is wanted.
    pub fn tidy(&mut self, keep: Site) {
        let Site::Replica(number) = keep else { return };
        let Some(kept) = &self.state.replicas[number] else { return };
        let neighbours =
            self.replicas().filter(|&(site, block)| site != keep && block.is_on(kept.device()));
        let mut others: SmallVec<[Site; 2]> = neighbours.map(|(site, _)| site).collect();
        others.extend(self.state.pages.is_some().then_some(Site::Host));
        for site in others {
            if !self.is_pinned(site) && !self.state.validity.needs(site.holders()) {
                self.remove(site);
            }
        }
    }

    /// Ends a mapping: what the host wrote goes to the board, if the buffer is on one, so that the
    /// host's copy can go.
    pub fn settle(&mut self, device: &OpenDevice, range: Range<usize>) -> Result<()> {
        let local = self.replica_where(range.start, |block| block.is_on(device));
        let anywhere =
            self.replicas().next().filter(|_| self.storage.placement().location.is_some());
        let Some((site, _)) = local.or(anywhere) else { return Ok(()) };
        if self.storage.home().is_none() || self.storage.placement().addressed {
            if self
                .state
                .validity
                .runs(range.clone())
                .iter()
                .any(|(_, holders)| *holders == Holders::HOST)
            {
                self.acquire(site, range, Intent::Modify)?;
            }
            self.tidy(site);
        }
        Ok(())
    }

    /// Frees a replica, after saving to the host what only it holds.
    pub fn evict(&mut self, site: Site) -> Result<Eviction> {
        let Placement { location, addressed, .. } = self.storage.placement();
        let needed = self.state.validity.needs(site.holders());
        if addressed || (location.is_some() && (needed || self.replicas().count() == 1)) {
            return Ok(Eviction::Refused);
        }
        if self.is_pinned(site) {
            return Ok(Eviction::Pinned);
        }
        for (run, holders) in self.state.validity.runs(0..self.storage.size()) {
            if holders == site.holders() {
                let host = self.lease(Site::Host)?;
                self.fetch(Site::Host, &host, run)?;
            }
        }
        self.remove(site);
        Ok(Eviction::Done)
    }

    /// Leases are only made under the lock, so a copy that is not pinned stays so while it is held.
    pub fn is_pinned(&self, site: Site) -> bool {
        match site {
            Site::Host => {
                self.state.pages.as_ref().is_some_and(|pages| Arc::strong_count(pages) > 1)
            }
            Site::Replica(number) => self.state.replicas[number]
                .as_ref()
                .is_some_and(|block| Arc::strong_count(block) > 1),
        }
    }

    fn remove(&mut self, site: Site) {
        self.state.validity.forget(site.holders());
        match site {
            Site::Host => self.state.pages = None,
            Site::Replica(number) => self.state.replicas[number] = None,
        }
    }
}
