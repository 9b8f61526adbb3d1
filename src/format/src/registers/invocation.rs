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

impl Invocation {
    /// The size of the image.
    pub const LEN: usize = 72;
    /// The size of map 3's image, which ends in three words of zeros.
    pub const LEN_WITHOUT_OFFSET: usize = 56;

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

    /// Reads the image from registers. An image shorter than [`LEN`](Self::LEN) has no global offset.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let word = |index: usize| {
            bytes.as_chunks::<4>().0.get(index).map_or(0, |word| u32::from_le_bytes(*word))
        };
        let triple = |first: usize| [word(first), word(first + 1), word(first + 2)];
        let offsets = bytes
            .get(OFFSET_AT..Self::LEN)
            .map_or(&[[0; 8]; 3][..], |offsets| offsets.as_chunks::<8>().0);
        Self {
            work_dim: word(0),
            group_items: word(1),
            global_size: triple(2),
            num_groups: triple(5),
            local_size: triple(8),
            global_offset: std::array::from_fn(|dimension| u64::from_le_bytes(offsets[dimension])),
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
        assert_eq!(
            Invocation::from_bytes(&bytes[..56]),
            Invocation { global_offset: [0; 3], ..invocation }
        );
    }
}
