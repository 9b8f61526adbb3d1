//! Kernels.
#![allow(missing_docs)]
use crate::{Header, Kind, impl_object};
pub struct Kernel {
    header: Header,
}
impl_object!(Kernel, Kind::Kernel, |_| None);
