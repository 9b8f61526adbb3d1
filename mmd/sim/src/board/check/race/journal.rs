//! Accesses that have been made and not yet tested, in their order. They are all of one time.
//!
//! The kernel mostly adds them by itself: [`fabricl_format::abi::journal`] has the form.

use std::cell::Cell;
use std::ptr;
use std::rc::Rc;
use std::sync::LazyLock;

use fabricl_format::abi::journal::{self, ENTRY_BYTES, Header, ITEM_SHIFT, MAX_LEN, Sort};
use fabricl_sim::shared::to_usize;

use crate::check::history::Access;

/// So much is worth the lock on the history, and still fits in the processor's first cache.
const ROOM: usize = 24 << 10;

/// See the module's description.
#[repr(C)]
pub struct Journal {
    header: Header,
    entries: [Cell<u8>; ROOM + ENTRY_BYTES + to_usize(MAX_LEN)],
}

impl Journal {
    /// An empty one. It is shared with the kernel.
    pub fn new() -> Rc<Self> {
        let journal =
            Rc::new(Self { header: Header::default(), entries: [const { Cell::new(0) }; _] });
        journal.admit(true);
        journal
    }

    /// Where the kernel finds it.
    pub fn address(&self) -> usize {
        ptr::from_ref(self).expose_provenance()
    }

    /// The address of one that takes nothing, for checked code that runs while the check is off.
    pub fn closed() -> usize {
        static HEADER: LazyLock<usize> = LazyLock::new(|| {
            let header = Header { insists: u64::MAX.into(), ..Header::default() };
            Box::into_raw(Box::new(header)).expose_provenance()
        });
        *HEADER
    }

    /// The global linear id of the running work-item.
    #[inline]
    pub fn item(&self) -> u64 {
        self.header.item.get() >> ITEM_SHIFT
    }

    pub fn set_item(&self, item: u64) {
        self.header.item.set(item << ITEM_SHIFT);
    }

    /// Sets the local id of the work-item that last resumed, and returns what it was.
    pub fn replace_local_id(&self, local_id: u64) -> u64 {
        self.header.local_id.replace(local_id)
    }

    /// Has the kernel call for each change of work-item from now on.
    #[inline]
    pub fn insist(&self) {
        self.header.insists.set(u64::MAX);
    }

    /// Lets entries be added, or has the kernel call for each access.
    pub fn admit(&self, is_open: bool) {
        self.header.room.set(if is_open { ROOM as u64 } else { 0 });
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.header.used.get() == 0
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.header.used.get() >= ROOM as u64
    }

    /// Adds an access as the kernel would, unless it is full or no entry can stand for that.
    pub fn push(&self, access: &Access, data: &[u8]) -> Option<()> {
        let &Access { address, len, record, is_write } = access;
        let (sort, used) = (Sort::of(is_write, record.maker.mode()), self.header.used.get());
        let shape = journal::shape(sort, len).filter(|_| !self.is_full())?;
        let words = [address, record.maker.bits(), shape].map(u64::to_ne_bytes);
        let (entry, rest) = self.entries[to_usize(used)..].split_at(ENTRY_BYTES);
        entry.iter().zip(words.as_flattened()).for_each(|(cell, &byte)| cell.set(byte));
        rest.iter().zip(data).for_each(|(cell, &byte)| cell.set(byte));
        self.header.used.set(used + sort.entry_bytes(len));
        Some(())
    }

    /// Empties it, and returns the entries.
    ///
    /// # Safety
    /// Nothing may be added while they are in use.
    #[inline]
    pub unsafe fn take(&self) -> &[u8] {
        // A stray write of the kernel may have changed the count.
        let entries = self.entries.get(..to_usize(self.header.used.take())).unwrap_or_default();
        // SAFETY: a cell is laid out as its byte, and the caller's promise keeps those as they are.
        unsafe { std::slice::from_raw_parts(entries.as_ptr().cast(), entries.len()) }
    }
}
