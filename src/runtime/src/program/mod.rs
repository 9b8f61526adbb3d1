//! Programs.
#![allow(missing_docs)]
use crate::{OpenDevice, Result};
#[derive(Default)]
pub struct ContextPrograms {}
pub struct DevicePrograms;
impl DevicePrograms {
    pub fn new(_: usize, _: &fabricl_hal::Board) -> Result<Self> {
        Ok(Self)
    }
    pub fn poll(&self, _: &OpenDevice) -> bool {
        false
    }
    pub fn stalled(&self, _: &OpenDevice, _: std::time::Duration) {}
    pub fn reset(&self, _: &OpenDevice) -> Result<()> {
        Ok(())
    }
}
