//! Which parts of a buffer are mapped, for the check that kernels keep away from them.
//!
//! A part counts from when its map runs until its unmap does, however early those were enqueued.

use std::ops::Range;
use std::sync::{Arc, Weak};

use fabricl_os::sync::Mutex;

use crate::rank;

/// The bytes of a mapping. It ends with that.
pub struct Region {
    pub range: Range<usize>,
    pub is_for_writing: bool,
}

/// The regions of a buffer and its sub-buffers whose maps have run.
#[derive(Default)]
pub struct MappedRegions(Mutex<rank::Leaf, Vec<Weak<Region>>>);

impl MappedRegions {
    /// Has a region count for as long as it lasts.
    pub fn add(&self, region: &Weak<Region>) {
        let mut regions = self.0.lock();
        regions.retain(|it| it.strong_count() > 0);
        regions.push(Weak::clone(region));
    }

    /// Whether any of `range` is mapped, and if so whether any is for writing.
    pub fn for_writing(&self, range: &Range<usize>) -> Option<bool> {
        let overlaps = |it: &Arc<Region>| it.range.start < range.end && range.start < it.range.end;
        let regions = self.0.lock();
        regions.iter().filter_map(Weak::upgrade).filter(overlaps).map(|it| it.is_for_writing).max()
    }
}
