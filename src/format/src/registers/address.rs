//! The tag bits of a device address.
//!
//! Kernels get tagged addresses and must mask them. A board library gets only the bits of [`MASK`].

/// The bits that address memory.
pub const MASK: u64 = (1 << DEVICE_SHIFT) - 1;
/// Set in the pointers of device USM, which the host therefore cannot dereference.
pub const DEVICE_USM: u64 = 1 << 61;
/// The number of devices that a tag can tell apart.
pub const MAX_DEVICES: usize = 128;

const DEVICE_SHIFT: u32 = 54;

/// The address of a buffer on the device with this index, as a kernel gets it.
pub const fn tag_buffer(address: u64, device: usize) -> u64 {
    strip(address) | ((device % MAX_DEVICES) as u64) << DEVICE_SHIFT
}

/// The pointer to device USM on the device with this index.
pub const fn tag_usm(address: u64, device: usize) -> u64 {
    tag_buffer(address, device) | DEVICE_USM
}

/// The address without its tags.
pub const fn strip(tagged: u64) -> u64 {
    tagged & MASK
}

/// The index of the device that a tagged address belongs to.
pub const fn device_of(tagged: u64) -> usize {
    (tagged >> DEVICE_SHIFT) as usize % MAX_DEVICES
}

/// Whether this is a pointer to device USM.
pub const fn is_device_usm(tagged: u64) -> bool {
    tagged & DEVICE_USM != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_sit_in_the_hardware_bits() {
        assert_eq!(tag_usm(0x400, 0), 0x2000_0000_0000_0400);
        assert_eq!(tag_buffer(0x400, 127), 0x1FC0_0000_0000_0400);
        let pointer = tag_usm(0x2000_0000_1234, 5);
        assert_eq!(
            (strip(pointer), device_of(pointer), is_device_usm(pointer)),
            (0x2000_0000_1234, 5, true)
        );
    }
}
