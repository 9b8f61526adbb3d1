//! The formats that fabricl reads and writes.

pub mod abi;
