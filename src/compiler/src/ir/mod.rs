//! The one layer over LLVM. It is safe: a misuse is a compile error or a panic.
//!
//! | Hazard in LLVM's C interface | How it is ruled out |
//! |---|---|
//! | a handle outlives its object | A handle borrows its [`Module`]. Whatever frees objects, such as running passes, takes `&mut Module` |
//! | use after `erase` | Erasing only unlinks. The memory is freed by [`Module::commit`], and until then a use panics |
//! | a call on the wrong class of value | Functions, variables, blocks and types have handles of their own, and each method of [`Value`] checks the class that it needs |
//! | operands of the wrong type, or of another module | [`Builder`] checks them |
//! | passes or code generation on invalid IR | The module is verified first |
//! | an error that ends the process | It comes back as a [`Diagnostic`] or, if LLVM cannot go on, goes to [`on_fatal_error`] |
//!
//! [`handles`] defines the types, and each other file adds one group of methods.

mod attributes;
mod block;
mod builder;
mod constant;
mod context;
mod debug;
mod ffi;
mod function;
mod global;
mod handles;
mod instruction;
mod machine;
mod metadata;
mod module;
mod opcode;
mod properties;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod variables;

pub use attributes::Attribute;
pub use builder::Builder;
pub use context::{Context, Diagnostic, on_fatal_error};
pub use handles::{Block, Function, Global, Metadata, Module, Type, Value};
pub use machine::{Architecture, Machine};
pub use opcode::{AtomicOp, Opcode, Predicate};
pub use properties::{FULL_UNROLLING, NO_UNROLLING, Unrolling};
pub use types::{Kind, space};
pub use variables::Field;
