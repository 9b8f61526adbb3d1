//! The formats that fabricl reads and writes.

pub mod abi;
pub mod bitstream;
pub mod build;
pub mod language;
pub mod metadata;
pub mod options;
mod envelope;
