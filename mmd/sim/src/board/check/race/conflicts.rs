//! The conflicts met so far, one for each pair of sites.

use std::collections::HashSet;

use fabricl_format::abi::check::SiteId;

use crate::check::history::Conflict;

/// The later site, the earlier, and the chain of that.
type Key = (SiteId, SiteId, usize);

/// See the module's description.
#[derive(Default)]
pub struct Conflicts {
    seen: HashSet<Key>,
    last: Option<Key>,
    /// Those that are still to be described.
    pub new: Vec<Conflict>,
}

impl Conflicts {
    #[cold]
    pub fn add(&mut self, conflict: Conflict) {
        let Conflict { earlier, later, .. } = conflict;
        let key = (later.maker.site(), earlier.maker.site(), earlier.stamp.chain());
        if self.last.replace(key) != Some(key) && self.seen.insert(key) {
            self.new.push(conflict);
        }
    }
}
