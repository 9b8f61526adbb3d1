//! Memory.
#![allow(missing_docs)]
use crate::{Header, Kind, Result, impl_object};
pub const BASE_ALIGN: usize = 1024;
pub struct Buffer {
    header: Header,
}
impl_object!(Buffer, Kind::Memory, |_| None);
#[derive(Default)]
pub struct ContextMemory {}
pub struct DeviceMemory;
impl DeviceMemory {
    pub fn new(_: usize, _: &fabricl_hal::Board) -> Result<Self> {
        Ok(Self)
    }
    pub fn usage(&self) -> Vec<u64> {
        Vec::new()
    }
}
pub struct Limits {
    pub global_size: u64,
    pub max_alloc_size: u64,
}
impl Limits {
    pub fn of(design: &fabricl_format::autodiscovery::Design) -> Self {
        let size = design.memories.first().map_or(0, |memory| memory.size());
        Self { global_size: size, max_alloc_size: size }
    }
}
