//! From the range that a caller asks for to the one that the hardware takes.

use fabricl_format::autodiscovery::Kernel;
use fabricl_format::registers::Invocation;

/// The work-items of a launch. Unused dimensions have size 1 and offset 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    /// The number of dimensions.
    pub dimensions: u32,
    /// The work-items in each dimension.
    pub global: [u64; 3],
    /// The size of a work-group. Where it does not divide the range, the last groups are smaller.
    pub local: [u64; 3],
    /// The first global id in each dimension.
    pub offset: [u64; 3],
}

impl Range {
    /// One work-item.
    pub const SINGLE: Self = Self { dimensions: 1, global: [1; 3], local: [1; 3], offset: [0; 3] };

    /// The invocation image for a kernel, and the number of times to run it.
    pub(super) fn invocation(&self, kernel: &Kernel) -> Result<(Invocation, u64), String> {
        let Self { dimensions, mut global, mut local, offset } = *self;
        if global.contains(&0) || local.contains(&0) {
            return Err(format!(
                "the range {global:?} in groups of {local:?} has an empty dimension"
            ));
        }
        if kernel.workitem_invariant {
            let items = global.iter().try_fold(1, |items: u64, &size| items.checked_mul(size));
            let items =
                items.ok_or_else(|| format!("the range {global:?} has too many work-items"))?;
            return Ok((Invocation { global_offset: offset, ..Invocation::SINGLE_ITEM }, items));
        }
        if kernel.workgroup_invariant {
            local = global;
        }
        let lanes = u64::from(kernel.simd_lanes);
        if lanes > 1 {
            if !global[0].is_multiple_of(lanes) || !local[0].is_multiple_of(lanes) {
                return Err(format!(
                    "its {lanes} SIMD lanes must divide the global size {} and the local size {}",
                    global[0], local[0]
                ));
            }
            global[0] /= lanes;
            local[0] /= lanes;
        }
        let too_large = || {
            format!("the range {global:?} in groups of {local:?} does not fit its 32-bit registers")
        };
        let (global_size, local_size) = narrow(global).zip(narrow(local)).ok_or_else(too_large)?;
        let invocation = Invocation {
            work_dim: dimensions,
            group_items: local_size
                .into_iter()
                .try_fold(1, u32::checked_mul)
                .ok_or_else(too_large)?,
            global_size,
            num_groups: std::array::from_fn(|axis| global_size[axis].div_ceil(local_size[axis])),
            local_size,
            global_offset: offset,
        };
        Ok((invocation, 1))
    }
}

fn narrow([x, y, z]: [u64; 3]) -> Option<[u32; 3]> {
    Some([x.try_into().ok()?, y.try_into().ok()?, z.try_into().ok()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANGE: Range =
        Range { dimensions: 2, global: [64, 7, 1], local: [16, 2, 1], offset: [8, 0, 0] };

    fn kernel(change: impl FnOnce(&mut Kernel)) -> Kernel {
        let mut kernel = Kernel::new("k", 0, 256);
        change(&mut kernel);
        kernel
    }

    #[test]
    fn a_partial_group_counts() {
        let (invocation, runs) = RANGE.invocation(&kernel(|_| ())).unwrap();
        assert_eq!((invocation.num_groups, invocation.group_items, runs), ([4, 4, 1], 32, 1));
    }

    #[test]
    fn lanes_divide_the_sizes_but_not_the_offset() {
        let (invocation, _) = RANGE.invocation(&kernel(|kernel| kernel.simd_lanes = 4)).unwrap();
        assert_eq!((invocation.global_size, invocation.local_size), ([16, 7, 1], [4, 2, 1]));
        assert_eq!((invocation.group_items, invocation.global_offset), (8, [8, 0, 0]));
        assert!(
            RANGE
                .invocation(&kernel(|kernel| kernel.simd_lanes = 32))
                .unwrap_err()
                .contains("32 SIMD lanes")
        );
    }

    #[test]
    fn invariant_kernels_get_one_group_or_one_item() {
        let (invocation, _) =
            RANGE.invocation(&kernel(|kernel| kernel.workgroup_invariant = true)).unwrap();
        assert_eq!((invocation.local_size, invocation.num_groups), ([64, 7, 1], [1; 3]));
        let (invocation, runs) =
            RANGE.invocation(&kernel(|kernel| kernel.workitem_invariant = true)).unwrap();
        assert_eq!((invocation.global_size, runs), ([1; 3], 448));
    }

    #[test]
    fn sizes_beyond_the_registers_are_refused() {
        let range = Range { global: [1 << 32, 1, 1], ..RANGE };
        assert!(range.invocation(&kernel(|_| ())).unwrap_err().contains("32-bit"));
    }
}
