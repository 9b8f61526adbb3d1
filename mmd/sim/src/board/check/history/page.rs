//! The records of one page.

use std::ops::Range;

use fabricl_format::abi::trace::Mode;
use fabricl_sim::shared::to_usize;

use super::plane::{PAGE, PAGE_SHIFT, Pair, Plane};
use super::record::{Access, Past, Record, Stamp};

/// See the module's description.
#[derive(Default)]
pub struct Page {
    write: Plane,
    reads: Pair,
    atomic_writes: Pair,
    /// What kernels' plain writes have left.
    values: Option<Box<[u8; PAGE]>>,
}

impl Page {
    /// Takes the usual access: it is as wide as those before it, and conflicts with none. Any other
    /// is left as it was.
    #[inline(always)]
    pub fn access_quickly(
        &mut self,
        &Access { address, len, record, is_write }: &Access,
        data: &[u8],
        past: &Past<impl Fn(Record) -> bool>,
    ) -> Option<()> {
        let (offset, shift) = (to_usize(address) % PAGE, (address | len).trailing_zeros());
        if shift > PAGE_SHIFT || len != 1 << shift || !self.write.is_clear(offset, shift, past) {
            return None;
        }
        let (own, others) = match is_write {
            true => (&mut self.atomic_writes, &self.reads),
            false => (&mut self.reads, &self.atomic_writes),
        };
        if !others.is_clear(offset, shift, past) {
            return None;
        }
        if !is_write || record.maker.mode().is_atomic() {
            let Pair([first, second]) = own;
            let first = first.one(offset, shift, record.stamp)?;
            *if past.holds(*first) { first } else { second.one(offset, shift, record.stamp)? } =
                record;
        } else {
            own.is_clear(offset, shift, past).then_some(())?;
            let values = self.values.as_mut()?;
            *self.write.one(offset, shift, record.stamp)? = record;
            keep(&mut values[offset..], data);
        }
        Some(())
    }

    /// Takes any access to a range of the page. `found` gets the offset of each conflict, the earlier
    /// access, and whether that wrote.
    #[inline(always)]
    pub fn access(
        &mut self,
        range: Range<usize>,
        &Access { record, is_write, .. }: &Access,
        data: &[u8],
        bytes: &mut usize,
        past: &Past<impl Fn(Record) -> bool>,
        mut found: impl FnMut(usize, Record, bool),
    ) {
        let mode = record.maker.mode();
        let conflicts = |earlier: Record| !past.holds(earlier) && mode.meets(earlier.maker.mode());
        let mut repeats = false;
        self.write.each(&range, past.settled(), conflicts, |part, earlier| {
            let is_same = |values: &[u8; PAGE]| {
                let new = data.get(part.start - range.start..part.end - range.start);
                earlier.maker.mode() != Mode::Host && new == Some(&values[part.clone()])
            };
            match self.values.as_deref().is_some_and(is_same) {
                true => repeats = true,
                false => found(part.start, earlier, true),
            }
        });
        for plane in &self.atomic_writes.0 {
            plane.each(&range, past.settled(), conflicts, |part, earlier| {
                found(part.start, earlier, true)
            });
        }
        if !is_write {
            return self.reads.add(&range, record, bytes, past);
        }
        // The write that this one repeats has met those reads.
        for plane in self.reads.0.iter().filter(|_| !repeats) {
            plane.each(&range, past.settled(), conflicts, |part, earlier| {
                found(part.start, earlier, false)
            });
        }
        if mode.is_atomic() {
            return self.atomic_writes.add(&range, record, bytes, past);
        }
        self.write.exactly(&range, record.stamp, bytes).fill(record);
        if !data.is_empty() {
            keep(&mut self.values(bytes)[range], data);
        }
    }

    /// Its write, its reads, its atomic writes and its values.
    #[inline]
    pub fn parts(&mut self) -> (&mut Plane, &mut Pair, &mut Pair, Option<&mut [u8; PAGE]>) {
        (&mut self.write, &mut self.reads, &mut self.atomic_writes, self.values.as_deref_mut())
    }

    /// Forgets the accesses to a range.
    pub fn forget(&mut self, range: &Range<usize>, bytes: &mut usize) {
        for plane in self.planes().filter(|plane| plane.bytes() > 0) {
            plane.exactly(range, Stamp::NEVER, bytes).fill(Record::default());
        }
    }

    fn values(&mut self, bytes: &mut usize) -> &mut [u8; PAGE] {
        self.values.get_or_insert_with(|| {
            *bytes += PAGE;
            Box::new([0; PAGE])
        })
    }

    fn planes(&mut self) -> impl Iterator<Item = &mut Plane> {
        [&mut self.write].into_iter().chain(&mut self.reads.0).chain(&mut self.atomic_writes.0)
    }

    /// The memory that it took.
    pub fn bytes(mut self) -> usize {
        let planes: usize = self.planes().map(|plane| plane.bytes()).sum();
        size_of::<Self>() + planes + self.values.map_or(0, |_| PAGE)
    }
}

/// Copies `data` to the start of `values`: without a call, if it is of the usual size.
#[inline(always)]
pub fn keep(values: &mut [u8], data: &[u8]) {
    match *data {
        [a, b, c, d] => values[..4].copy_from_slice(&[a, b, c, d]),
        _ => values[..data.len()].copy_from_slice(data),
    }
}
