//! Decoding what a library writes in answer to a question.
//!
//! A question is a function that fills a buffer and returns a negative number on failure.

use std::ffi::c_int;

/// A buffer that a library may store any C scalar in.
#[repr(C, align(8))]
struct Aligned<const N: usize>([u8; N]);

/// The bytes of a scalar.
pub(super) fn scalar<const N: usize>(ask: impl FnOnce(&mut [u8]) -> c_int) -> Option<[u8; N]> {
    let mut out = Aligned([0; N]);
    (ask(&mut out.0) >= 0).then_some(out.0)
}

pub(super) fn int(ask: impl FnOnce(&mut [u8]) -> c_int) -> Option<c_int> {
    scalar(ask).map(c_int::from_ne_bytes)
}

/// A string of at most `N` bytes, which need not be terminated.
pub(super) fn bytes<const N: usize>(ask: impl FnOnce(&mut [u8]) -> c_int) -> Option<Vec<u8>> {
    Some(until_nul(&scalar::<N>(ask)?).to_vec())
}

pub(super) fn text<const N: usize>(ask: impl FnOnce(&mut [u8]) -> c_int) -> Option<String> {
    Some(String::from_utf8_lossy(until_nul(&scalar::<N>(ask)?)).into_owned())
}

pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}
