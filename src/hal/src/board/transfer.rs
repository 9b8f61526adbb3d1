//! Moving data to, from and within global memory.
//!
//! DMA engines want both addresses aligned to 64 bytes. Libraries answer anything else with a very
//! slow path or an error, so unaligned data goes through an aligned buffer here.

use std::ops::Range;

use fabricl_format::registers::address::strip;
use fabricl_mmd_abi::FABRICL_MMD_ANY_ALIGNMENT;

use super::Board;
use crate::library::{Interface, Port};
use crate::{ErrorKind, Result};

const DMA_ALIGNMENT: usize = 64;
/// The most that is bounced at once: little enough to stay in the cache.
const BOUNCE_LEN: usize = 1 << 20;
/// The most that is moved in one turn of a library that is not thread-safe, so that others get theirs.
const TURN_LEN: usize = 16 << 20;

impl Board {
    /// Reads global memory. The address may carry tags, and nothing need be aligned.
    pub fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        self.transfer(|port| read(port, strip(address), data))
    }

    /// Writes global memory. The address may carry tags, and nothing need be aligned.
    pub fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        self.transfer(|port| write(port, strip(address), data))
    }

    /// Copies between two ranges of global memory that do not overlap.
    pub fn copy(&self, from: u64, to: u64, len: u64) -> Result<()> {
        let step = longest_call(&self.port);
        self.transfer(|port| {
            (0..len).step_by(step).try_for_each(|done| {
                port.copy(strip(from) + done, strip(to) + done, (len - done).min(step as u64))
            })
        })
    }

    /// Says that the contents of a range are no longer needed.
    pub fn discard(&self, address: u64, len: u64) {
        if let Some(discard) =
            self.port.library.extension.discard.filter(|_| !self.port.is_inherited())
        {
            let _open = self.gate.read();
            // SAFETY: it takes only numbers.
            self.port.call(|handle| unsafe { discard(handle, strip(address), len) });
        }
    }

    #[inline]
    fn transfer(&self, act: impl FnOnce(&Port) -> Result<()>) -> Result<()> {
        let _open = self.gate.read();
        let corruptions = self.port.signals.corruptions();
        act(&self.port)?;
        if corruptions != self.port.signals.corruptions() {
            return Err(self.port.error(
                ErrorKind::Transfer,
                "an uncorrectable memory (ECC) error occurred during a transfer",
            ));
        }
        Ok(())
    }
}

/// Reads global memory at an address without tags.
#[inline]
pub(crate) fn read(port: &Port, address: u64, data: &mut [u8]) -> Result<()> {
    let mut bounce = Bounce::default();
    for piece in Pieces::new(port, address, data) {
        let (address, data) = (address + piece.range.start as u64, &mut data[piece.range]);
        if piece.direct {
            port.read(Interface::Memory, address, data)?;
        } else {
            let staged = bounce.take(data.len());
            port.read(Interface::Memory, address, staged)?;
            data.copy_from_slice(staged);
        }
    }
    Ok(())
}

#[inline]
fn write(port: &Port, address: u64, data: &[u8]) -> Result<()> {
    let mut bounce = Bounce::default();
    for piece in Pieces::new(port, address, data) {
        let (address, data) = (address + piece.range.start as u64, &data[piece.range]);
        if piece.direct {
            port.write(Interface::Memory, address, data)?;
        } else {
            let staged = bounce.take(data.len());
            staged.copy_from_slice(data);
            port.write(Interface::Memory, address, staged)?;
        }
    }
    Ok(())
}

fn longest_call(port: &Port) -> usize {
    if port.library.is_serial() { TURN_LEN } else { usize::MAX }
}

/// A buffer that is allocated when first needed.
#[derive(Default)]
struct Bounce(Vec<u8>);

impl Bounce {
    fn take(&mut self, len: usize) -> &mut [u8] {
        self.0.resize(self.0.len().max(len + DMA_ALIGNMENT), 0);
        let skip = self.0.as_ptr().addr().wrapping_neg() % DMA_ALIGNMENT;
        &mut self.0[skip..][..len]
    }
}

/// One call of the library: straight on the caller's bytes, or through the bounce buffer.
#[derive(Debug, PartialEq, Eq)]
struct Piece {
    range: Range<usize>,
    direct: bool,
}

/// Splits a transfer so that every call has an aligned host address, and all but a short first one
/// an aligned device address.
struct Pieces {
    left: Range<usize>,
    device: usize,
    host: usize,
    alignment_mask: usize,
    longest: usize,
}

impl Pieces {
    #[inline]
    fn new(port: &Port, address: u64, data: &[u8]) -> Self {
        let any_alignment = port.library.extension.flags & FABRICL_MMD_ANY_ALIGNMENT != 0;
        Self {
            left: 0..data.len(),
            device: usize::from(address.to_le_bytes()[0]),
            host: data.as_ptr().addr(),
            alignment_mask: if any_alignment { 0 } else { DMA_ALIGNMENT - 1 },
            longest: longest_call(port),
        }
    }
}

impl Iterator for Pieces {
    type Item = Piece;

    #[inline]
    fn next(&mut self) -> Option<Piece> {
        if self.left.is_empty() {
            return None;
        }
        let start = self.left.start;
        let direct = (self.host + start) & self.alignment_mask == 0;
        let limit = match (self.device + start).wrapping_neg() & self.alignment_mask {
            0 if direct => self.longest,
            0 => BOUNCE_LEN,
            head => head,
        };
        self.left.start += limit.min(self.left.len());
        Some(Piece { range: start..self.left.start, direct })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(device: usize, host: usize, len: usize) -> Vec<(Range<usize>, bool)> {
        let pieces = Pieces { left: 0..len, device, host, alignment_mask: 63, longest: TURN_LEN };
        pieces.map(|piece| (piece.range, piece.direct)).collect()
    }

    #[test]
    fn aligned_data_is_not_copied() {
        assert_eq!(split(0, 128, 1000), [(0..1000, true)]);
        assert_eq!(split(60, 124, 1000), [(0..4, false), (4..1000, true)]);
        assert_eq!(
            split(0, 0, TURN_LEN + 1),
            [(0..TURN_LEN, true), (TURN_LEN..TURN_LEN + 1, true)]
        );
        assert_eq!(split(0, 0, 0), []);
    }

    #[test]
    fn unaligned_data_is_bounced_to_aligned_device_addresses() {
        assert_eq!(
            split(0, 16, BOUNCE_LEN + 5),
            [(0..BOUNCE_LEN, false), (BOUNCE_LEN..BOUNCE_LEN + 5, false)]
        );
        assert_eq!(split(1, 0, 100), [(0..63, true), (63..100, false)]);
        assert_eq!(Bounce::default().take(100).as_ptr().addr() % 64, 0);
    }
}
