//! The bytes that the trips of a loop copy or clear.

use std::ops::Range;

use super::trips::Trip;
use super::{are_apart, writes};
use crate::backend::analysis::pointers::array_of;
use crate::ir::{Builder, Kind, Opcode, Value};

/// The pointer that a store or `memcpy` writes through.
pub fn destination(write: Value) -> Value {
    write.address().unwrap_or_else(|| write.operand(0))
}

/// Bytes that each trip writes, further on in one array.
#[derive(Clone, Copy)]
pub struct Stream<'m> {
    pub array: Value<'m>,
    pub base: Value<'m>,
    trips: i64,
    /// Where the first trip writes, how much, and how far each goes on.
    to: i64,
    size: i64,
    stride: i64,
    /// How far from there it reads, unless it writes zeros.
    distance: Option<i64>,
}

impl<'m> Stream<'m> {
    /// Those of so many trips that go the same way, given the first and the last, if they write nothing else.
    pub fn all(ends: &[Trip<'_, 'm>; 2], trips: i64) -> Option<Vec<Self>> {
        ends[0]
            .instructions()
            .filter(|&it| writes(it))
            .map(|it| Self::of(ends, trips, it))
            .collect()
    }

    fn of([first, last]: &[Trip<'_, 'm>; 2], trips: i64, write: Value<'m>) -> Option<Self> {
        let course = |pointer| {
            let [(base, start), (_, end)] = [first.address(pointer)?, last.address(pointer)?];
            Some((base, start, end.checked_sub(start)? / (trips - 1)))
        };
        let (base, to, stride) = course(destination(write))?;
        let array = array_of(base)?;
        let (from, size) = if write.is(Opcode::Store) {
            let stored = first.resolve(write.operand(0));
            let size = stored.ty().stored_size().cast_signed();
            let is_padded = padded_size(array, stored)
                .is_some_and(|element| base == array && to % element == 0 && stride % element == 0);
            (if stored.is_zero() { None } else { Some(source(first, stored, is_padded)?) }, size)
        } else {
            (Some(write.operand(1)), write.operand(2).as_int()?)
        };
        let distance = match from {
            None => None,
            Some(from) => {
                let (_, from, _) = course(from).filter(|it| (it.0, it.2) == (base, stride))?;
                // Each element must be read before it is overwritten.
                Some(from.checked_sub(to).filter(|it| it.signum() != -stride.signum())?)
            }
        };
        Some(Self { array, base, trips, to, size, stride, distance }).filter(|_| stride != 0)
    }

    /// Joins parts into streams that leave no gaps and do not meet, if that can be done.
    pub fn whole(mut parts: Vec<Self>) -> Option<Vec<Self>> {
        parts.sort_by_key(|it| it.to);
        let mut streams = Vec::<Self>::new();
        for part in parts {
            if !streams.iter_mut().any(|stream| stream.join(&part)) {
                streams.push(part);
            }
        }
        let avoids = |a: &Self, b: &Self| {
            a.array != b.array || a.base == b.base && are_apart(&a.reached(), &b.reached())
        };
        let is_whole = |(index, it): (usize, &Self)| {
            it.size == it.stride.abs() && streams[..index].iter().all(|other| avoids(other, it))
        };
        streams.iter().enumerate().all(is_whole).then_some(streams)
    }

    /// Takes in one that writes the next bytes of the same trip, if neither reads what that trip writes.
    fn join(&mut self, next: &Self) -> bool {
        let size = self.size + next.size;
        let follows = (self.base, self.trips, self.stride, self.distance)
            == (next.base, next.trips, next.stride, next.distance)
            && self.to + self.size == next.to
            && size <= self.stride.abs()
            && self.distance.is_none_or(|it| it.abs() >= self.stride.abs());
        self.size = if follows { size } else { self.size };
        follows
    }

    /// Whether it keeps to a lane: the same bytes of each element, with gaps between.
    pub fn is_lane(&self) -> bool {
        self.size < self.stride.abs() && self.distance.unwrap_or(0) % self.stride == 0
    }

    /// Whether some bytes from its base lie in a gap of its lane.
    pub fn skips(&self, bytes: &Range<i64>) -> bool {
        let start = (bytes.start - self.to).rem_euclid(self.stride);
        self.size <= start && start + (bytes.end - bytes.start) <= self.stride.abs()
    }

    fn written(&self) -> Range<i64> {
        let start = self.to + (self.stride * (self.trips - 1)).min(0);
        start..start + self.size * self.trips
    }

    fn reached(&self) -> Range<i64> {
        let (written, distance) = (self.written(), self.distance.unwrap_or(0));
        written.start + distance.min(0)..written.end + distance.max(0)
    }

    /// Does the work of a whole one at once.
    pub fn build(&self, b: &Builder<'m>) {
        let Range { start, end } = self.written();
        let (at, len) = (|offset| b.offset(self.base, b.module.i64(offset)), end.abs_diff(start));
        match self.distance {
            Some(0) => {}
            Some(distance) => b.move_bytes(at(start), at(start + distance), len),
            None => b.clear_bytes(at(start), len),
        }
    }
}

/// The size of the vectors of three that an array is made of, if it is, and a value is one with its padding.
fn padded_size(array: Value, stored: Value) -> Option<i64> {
    let mut element = array.allocated_type();
    while element.kind() == Kind::Array {
        element = element.member(0);
    }
    let is_padded = element.is_vector() && element.len() == 3;
    (is_padded && stored.ty() == element.scalar().vector(4)).then(|| element.size().cast_signed())
}

/// Where in this trip a stored value was read. Padding may as well be moved as cleared.
fn source<'m>(trip: &Trip<'_, 'm>, stored: Value<'m>, is_padded: bool) -> Option<Value<'m>> {
    let mut value = stored;
    while is_padded
        && value.is(Opcode::ShuffleVector)
        && value.operand(0).ty().len() >= 3
        && value.shuffle_mask().starts_with(&[Some(0), Some(1), Some(2)])
    {
        value = trip.resolve(value.operand(0));
    }
    let is_read = value.is(Opcode::Load) && value.ty() == stored.ty() && trip.found.holds(value);
    is_read.then(|| value.operand(0))
}
