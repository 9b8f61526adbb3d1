//! The board's half of `FABRICL_CHECK`: what memory a kernel may use, and the words for when it strays.

use std::collections::BTreeMap;
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use fabricl_format::abi::STATICS_BASE;
use fabricl_sim::shared::message::{Allocation, AllocationKind, Region};
use fabricl_sim::shared::{PAGE, to_usize};
use parking_lot::RwLock;

use crate::board::board;
use crate::services::site_text;
use crate::task::Context;

/// The addresses that a pointer may reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Bounds {
    start: u64,
    end: u64,
}

impl Bounds {
    const NOTHING: Self = Self { start: 0, end: 0 };
    const EVERYTHING: Self = Self { start: 0, end: u64::MAX };
}

/// Something that a kernel may, or once might, access.
#[derive(Debug, Clone)]
struct Object {
    range: Range<u64>,
    kind: AllocationKind,
    freed: bool,
}

/// What the runtime has allocated. Freed ranges are remembered until they are used again.
#[derive(Default)]
pub struct Allocations {
    objects: RwLock<BTreeMap<u64, Object>>,
    /// 0 for as long as the runtime has told us nothing.
    changes: AtomicU64,
}

impl Allocations {
    /// Records an allocation or its end.
    pub fn note(&self, Allocation { address, len, kind }: Allocation) {
        let mut objects = self.objects.write();
        if let Some(kind) = kind {
            let end = address.saturating_add(len);
            while let Some((&start, old)) = objects.range(..end).next_back()
                && old.range.end > address
            {
                objects.remove(&start);
            }
            objects.insert(address, Object { range: address..end, kind, freed: false });
        } else if let Some(object) = objects.get_mut(&address) {
            object.freed = true;
        }
        self.changes.fetch_add(1, Release);
    }

    /// The object that `address` points into or just past.
    fn holding(&self, address: u64) -> Option<Object> {
        let objects = self.objects.read();
        let (_, object) = objects.range(..=address).next_back()?;
        (address <= object.range.end).then(|| object.clone())
    }

    fn nearest(&self, address: u64) -> Option<Object> {
        let objects = self.objects.read();
        let neighbours = objects
            .range(..=address)
            .next_back()
            .into_iter()
            .chain(objects.range(address..).next());
        let distance = |range: &Range<u64>| {
            range.start.saturating_sub(address).max(address.saturating_sub(range.end))
        };
        neighbours.map(|(_, object)| object).min_by_key(|object| distance(&object.range)).cloned()
    }
}

/// One task's latest answers, each with the pointers that it is good for.
#[derive(Default)]
pub struct BoundsCache {
    changes: u64,
    answers: [(Range<u64>, Bounds); 8],
    oldest: usize,
}

/// What the untagged pointer `root` may reach.
#[inline]
pub fn bounds(context: &Context<'_>, root: u64) -> Bounds {
    let mut cache = context.bounds.borrow_mut();
    let changes = board().allocations.changes.load(Acquire);
    if cache.changes != changes {
        *cache = BoundsCache { changes, ..BoundsCache::default() };
    }
    if let Some((_, bounds)) = cache.answers.iter().find(|(roots, _)| roots.contains(&root)) {
        return *bounds;
    }
    let (roots, bounds) = look_up(context, root, changes > 0);
    let oldest = cache.oldest;
    cache.answers[oldest] = (roots, bounds);
    cache.oldest = (oldest + 1) % cache.answers.len();
    bounds
}

fn region(address: u64) -> Option<&'static Region> {
    board().regions.iter().find(|region| address.wrapping_sub(region.address) < region.len)
}

/// The program-scope variable that `address` points into, and its addresses.
fn variable<'a>(context: &Context<'a>, address: u64) -> Option<(&'a str, Range<u64>)> {
    let variables = context.run.instance.code.manifest.statics.variables.iter();
    variables
        .map(|it| (it.name.as_str(), STATICS_BASE + it.offset..STATICS_BASE + it.offset + it.size))
        .find(|(_, range)| range.contains(&address))
}

/// The bounds of `root`, and other roots that have the same.
fn look_up(context: &Context<'_>, root: u64, told: bool) -> (Range<u64>, Bounds) {
    let exactly =
        |range: Range<u64>| (range.clone(), Bounds { start: range.start, end: range.end });
    if let Some(object) = board().allocations.holding(root).filter(|object| !object.freed) {
        return exactly(object.range);
    }
    if let Some((_, range)) = variable(context, root) {
        return exactly(range);
    }
    let statics = STATICS_BASE..STATICS_BASE + context.run.instance.code.manifest.statics.size;
    if (statics.start..=statics.end).contains(&root) {
        return (0..0, exactly(statics).1);
    }
    if let Some(region) = region(root) {
        // A runtime that does not know our extension leaves only whole memories to check against.
        let whole = region.address..region.address + region.len;
        return if told { (0..0, Bounds::NOTHING) } else { exactly(whole) };
    }
    let layout = &context.layout;
    for part in [&layout.stack, &layout.local, &layout.scratch] {
        if part.contains(&to_usize(root)) {
            return (part.start as u64..part.end as u64, Bounds::EVERYTHING);
        }
    }
    let page = root / PAGE as u64 * PAGE as u64;
    let in_code = loaded_at(to_usize(root))
        .is_some_and(|base| Some(base) == loaded_at(context.run.kernel().entry as usize));
    if in_code { (page..page + PAGE as u64, Bounds::EVERYTHING) } else { (0..0, Bounds::NOTHING) }
}

/// Where the library that holds `address` starts.
fn loaded_at(address: usize) -> Option<usize> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` when it succeeds.
    unsafe {
        let found = libc::dladdr(address as *const _, info.as_mut_ptr()) != 0;
        found.then(|| info.assume_init().dli_fbase as usize)
    }
}

/// A work-item's global id.
pub struct WorkItem(pub [u64; 3]);

impl fmt::Display for WorkItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "work-item ({x},{y},{z})")
    }
}

/// " at FILE:LINE", or nothing for no site.
pub fn at(site: usize) -> String {
    site_text(site).map_or_else(String::new, |text| format!(" at {text}"))
}

/// Describes an access outside the bounds of `root`, continuing a sentence about the kernel.
pub fn bad_access(
    context: &Context<'_>,
    root: u64,
    address: u64,
    len: u64,
    is_write: bool,
    site: usize,
    item: WorkItem,
) -> String {
    let verb = if is_write { "wrote" } else { "read" };
    let allocations = &board().allocations;
    let place = if let Some((name, range)) = variable(context, root) {
        format!(
            "{} the variable {name} of {}",
            position(address, len, &range),
            bytes(range.end - range.start)
        )
    } else if let Some(object) = allocations.holding(root) {
        format!("{} {}", position(address, len, &object.range), describe(&object))
    } else if root < PAGE as u64 {
        "through a null pointer".to_owned()
    } else if let Some(object) = region(address).and_then(|_| allocations.nearest(address)) {
        format!(
            "through a pointer to no allocation, {} {}",
            position(address, len, &object.range),
            describe(&object)
        )
    } else {
        "in no memory that the board can reach, such as the host's own".to_owned()
    };
    format!(
        "made a bad access{}\n  {item} {verb} {} at {address:#x},\n  {place}",
        at(site),
        bytes(len)
    )
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn position(address: u64, len: u64, range: &Range<u64>) -> String {
    if address < range.start {
        format!("{} before", bytes(range.start - address))
    } else if address >= range.end {
        format!("{} past the end of", bytes(address - range.end))
    } else if len > range.end - address {
        format!("reaching {} past the end of", bytes(len - (range.end - address)))
    } else {
        format!("{} into", bytes(address - range.start))
    }
}

fn describe(Object { range, kind, freed }: &Object) -> String {
    let kind = match kind {
        AllocationKind::Buffer => "buffer",
        AllocationKind::DeviceUsm => "device USM allocation",
        AllocationKind::HostUsm => "host USM allocation",
        AllocationKind::SharedUsm => "shared USM allocation",
        AllocationKind::Svm => "SVM allocation",
    };
    let freed = if *freed { "freed " } else { "" };
    let memory =
        region(range.start).map_or_else(String::new, |region| format!(" in {}", region.name));
    format!("the {freed}{kind} of {} at {:#x}{memory}", bytes(range.end - range.start), range.start)
}

/// Describes a barrier that a work-item missed, continuing a sentence about the kernel.
pub fn divergent_barrier(site: usize, other_site: usize, item: WorkItem) -> String {
    let instead = match site_text(other_site) {
        Some(other) => format!("the barrier at {other}"),
        None => "the end of the kernel".to_owned(),
    };
    format!(
        "has a barrier{} that not all work-items reach\n  {item} reached {instead} instead",
        at(site)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_freed_range_is_remembered_until_it_is_used_again() {
        let allocations = Allocations::default();
        let note = |address, len, kind| allocations.note(Allocation { address, len, kind });
        let freed = |address| allocations.holding(address).map(|object| object.freed);
        note(100, 10, Some(AllocationKind::Buffer));
        note(200, 10, Some(AllocationKind::Svm));
        note(100, 0, None);
        assert_eq!(
            [freed(99), freed(105), freed(210), freed(211)],
            [None, Some(true), Some(false), None]
        );
        assert_eq!(allocations.nearest(190).unwrap().range, 200..210);
        note(108, 4, Some(AllocationKind::Buffer));
        assert_eq!([freed(105), freed(108)], [None, Some(false)]);
    }
}
