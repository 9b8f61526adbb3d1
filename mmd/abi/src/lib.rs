//! The C interface of a board library, or MMD.
//!
//! A board library is a shared object that exports the `aocl_mmd_*` functions. The `*_fn` types in
//! [`functions`] give their signatures: `aocl_mmd_read_fn` is the type of `aocl_mmd_read`, and so on.
//! It may also export `fabricl_mmd_extension`, for what that interface cannot say.
//!
//! The names are C's, because the headers in `include/` are generated from this crate.

#![no_std]
#![allow(non_camel_case_types)]

pub mod constants;
pub mod extension;
pub mod functions;

pub use constants::*;
pub use extension::*;
pub use functions::*;
