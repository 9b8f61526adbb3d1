//! Where code that is checked for races writes down its usual events, which saves a call for each.
//!
//! A journal is a [`Header`] and then entries, end to end. An entry stands for a call of
//! [`TraceRead`](super::Service::TraceRead) or [`TraceWrite`](super::Service::TraceWrite). It is three
//! words: the address, the [`maker`] and the [`shape`]. What a plain write has stored follows them,
//! padded to a whole word. The board may change the header in any service.

use std::cell::Cell;

use super::check::SiteId;
use super::trace::Mode;

/// The bytes of an entry before its data.
pub const ENTRY_BYTES: usize = 24;

/// The longest access that an entry can stand for.
pub const MAX_LEN: u64 = 128;

/// The low bits of a [`maker`], which hold the mode.
pub const MODE_BITS: u32 = 3;

/// Where its work-item starts. The site lies between the two.
pub const ITEM_SHIFT: u32 = 24;

/// The start of a journal.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Header {
    /// The bytes that the entries take.
    pub used: Cell<u64>,
    /// Another entry may be added while `used` is less.
    pub room: Cell<u64>,
    /// The global linear id of the running work-item, shifted as in a [`maker`].
    pub item: Cell<u64>,
    /// Its local linear id. To set these two stands for a call of [`Resume`](super::Service::Resume),
    /// if the new local id is above `local_id | insists`.
    pub local_id: Cell<u64>,
    /// All ones if the board wants each such call, and otherwise 0.
    pub insists: Cell<u64>,
}

/// Who makes an access, where and how. An id loses its high bits, and too high a site becomes the unknown one.
#[inline]
pub const fn maker(item: u64, site: SiteId, mode: Mode) -> u64 {
    let site = if site >> (ITEM_SHIFT - MODE_BITS) == 0 { site as u64 } else { 0 };
    item << ITEM_SHIFT | site << MODE_BITS | mode as u64
}

/// What an access does, as far as a journal cares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// It reads.
    Read,
    /// It writes, and its entry has data.
    PlainWrite,
    /// It writes atomically, or to a flag.
    AtomicWrite,
}

impl Sort {
    /// That of an access in a mode.
    #[inline]
    pub const fn of(is_write: bool, mode: Mode) -> Self {
        match is_write {
            false => Self::Read,
            true if mode.is_atomic() => Self::AtomicWrite,
            true => Self::PlainWrite,
        }
    }

    /// The size of the whole entry for an access of so many bytes.
    #[inline]
    pub const fn entry_bytes(self, len: u64) -> u64 {
        let data = if matches!(self, Self::PlainWrite) { len.next_multiple_of(8) } else { 0 };
        ENTRY_BYTES as u64 + data
    }
}

/// The sort and the length of an access as one word, which is never 0. `None` if no entry can stand for it.
#[inline]
pub const fn shape(sort: Sort, len: u64) -> Option<u64> {
    if len > 0 && len <= MAX_LEN { Some(len << 2 | sort as u64) } else { None }
}

/// What [`shape`] was given.
#[inline]
pub const fn unpack(shape: u64) -> (Sort, u64) {
    let sort = match shape & 3 {
        0 => Sort::Read,
        1 => Sort::PlainWrite,
        _ => Sort::AtomicWrite,
    };
    (sort, shape >> 2)
}
