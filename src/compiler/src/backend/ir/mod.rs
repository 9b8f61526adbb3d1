//! Untyped, copyable handles to LLVM IR.
//!
//! The back end rewrites instructions whatever their type, which inkwell's one Rust type for each
//! kind of value makes laborious. These handles wrap the C API directly, and hold all of the back
//! end's `unsafe`. They follow LLVM's own rule: a handle is valid while its module lives and until
//! its object is erased. None leaves [`compile`](super::compile), which borrows the module.

/// Calls a function of LLVM's C API.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        #[allow(unused_imports)]
        use inkwell::llvm_sys::{comdat::*, core::*, debuginfo::*, target::*};
        // SAFETY: handles are live, as the module comment explains, and each wrapper passes
        // objects of the kinds that the function documents, with slices that outlive the call.
        unsafe { $function($($argument),*) }
    }};
}

mod builder;
mod function;
mod metadata;
mod types;
mod unit;
mod value;

pub use builder::Builder;
pub use function::Block;
pub use inkwell::llvm_sys::{
    LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as Predicate, LLVMOpcode as Opcode,
    LLVMTypeKind as Kind,
};
pub use types::Type;
pub use unit::Unit;
pub use value::{Location, Value};

/// The address spaces of OpenCL, as SPIR numbers them.
pub mod space {
    /// `private`, and every pointer once the spaces are flattened.
    pub const PRIVATE: u32 = 0;
    /// `global`.
    pub const GLOBAL: u32 = 1;
    /// `constant`.
    pub const CONSTANT: u32 = 2;
    /// `local`.
    pub const LOCAL: u32 = 3;
}

/// A count as the C API takes it.
fn count(n: usize) -> u32 {
    u32::try_from(n).expect("LLVM holds fewer than 2^32 of anything")
}

/// Copies a string that LLVM owns.
fn text(pointer: *const std::ffi::c_char, len: usize) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: LLVM has just returned this pointer with this length.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(pointer.cast(), len) }).into_owned()
}

/// Collects one of LLVM's linked lists, so that the caller may change it while going through it.
fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let live = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(live(first), move |&item| live(next(item)))
}
