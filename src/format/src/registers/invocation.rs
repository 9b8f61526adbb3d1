//! The registers that describe a launch's range.

/// The invocation image: a launch's range as the hardware takes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Invocation {
    /// The number of dimensions. The others have size 1 and offset 0.
    pub work_dim: u32,
    /// The work-items in a group.
    pub group_items: u32,
    /// The work-items in each dimension.
    pub global_size: [u32; 3],
    /// The groups in each dimension.
    pub num_groups: [u32; 3],
    /// The size of a group in each dimension.
    pub local_size: [u32; 3],
    /// The first global id in each dimension.
    pub global_offset: [u64; 3],
}

/// Where the global offset starts. One word of padding comes before it.
const OFFSET_AT: usize = 48;
/// Where map 3's global offset starts, whose values have 32 bits.
const SHORT_OFFSET_AT: usize = 44;

impl Invocation {
    /// The size of the image.
    pub const LEN: usize = 72;
    /// The size of map 3's image.
    pub const SHORT_LEN: usize = 56;

    /// A single work-item. This is what the registers hold after programming.
    pub const SINGLE_ITEM: Self = Self {
        work_dim: 1,
        group_items: 1,
        global_size: [1; 3],
        num_groups: [1; 3],
        local_size: [1; 3],
        global_offset: [0; 3],
    };

    /// The image as it is written to the registers.
    #[inline]
    pub fn to_bytes(&self) -> [u8; Self::LEN] {
        let mut bytes = [0; Self::LEN];
        let (sizes, offsets) = bytes.split_at_mut(OFFSET_AT);
        let (words, _) = sizes.as_chunks_mut::<4>();
        words[0] = self.work_dim.to_le_bytes();
        words[1] = self.group_items.to_le_bytes();
        words[2..5].copy_from_slice(&self.global_size.map(u32::to_le_bytes));
        words[5..8].copy_from_slice(&self.num_groups.map(u32::to_le_bytes));
        words[8..11].copy_from_slice(&self.local_size.map(u32::to_le_bytes));
        offsets.copy_from_slice(self.global_offset.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// The image as map 3 takes it, or `None` if a global offset needs more than 32 bits.
    pub fn to_short_bytes(&self) -> Option<[u8; Self::SHORT_LEN]> {
        let mut bytes = *self.to_bytes().first_chunk()?;
        for (word, offset) in bytes[SHORT_OFFSET_AT..].chunks_mut(4).zip(self.global_offset) {
            word.copy_from_slice(&u32::try_from(offset).ok()?.to_le_bytes());
        }
        Some(bytes)
    }

    /// Reads the image from registers. One shorter than [`LEN`](Self::LEN) is taken as map 3's.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let word = |index: usize| {
            bytes.as_chunks::<4>().0.get(index).map_or(0, |word| u32::from_le_bytes(*word))
        };
        let triple = |first: usize| [word(first), word(first + 1), word(first + 2)];
        let global_offset = match bytes.get(OFFSET_AT..Self::LEN) {
            Some(offsets) => {
                std::array::from_fn(|axis| u64::from_le_bytes(offsets.as_chunks().0[axis]))
            }
            None => triple(SHORT_OFFSET_AT / 4).map(u64::from),
        };
        Self {
            work_dim: word(0),
            group_items: word(1),
            global_size: triple(2),
            num_groups: triple(5),
            local_size: triple(8),
            global_offset,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_sit_at_the_hardware_offsets() {
        let invocation = Invocation {
            work_dim: 1,
            group_items: 2,
            global_size: [3, 4, 5],
            num_groups: [6, 7, 8],
            local_size: [9, 10, 11],
            global_offset: [12, 13, 14],
        };
        let bytes = invocation.to_bytes();
        let firsts =
            [0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64].map(|offset| bytes[offset]);
        assert_eq!(firsts, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14]);
        assert_eq!(bytes[44..48], [0; 4]);
        assert_eq!(Invocation::from_bytes(&bytes), invocation);

        let short = invocation.to_short_bytes().unwrap();
        assert_eq!([short[40], short[44], short[48], short[52]], [11, 12, 13, 14]);
        assert_eq!(Invocation::from_bytes(&short), invocation);
        assert_eq!(
            Invocation { global_offset: [0, 1 << 32, 0], ..invocation }.to_short_bytes(),
            None
        );
    }
}
