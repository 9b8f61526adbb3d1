//! The kernel compiler of the simulated board.

mod backend;
mod builtins;
mod check;
mod error;
mod llvm;
mod spirv;

fn main() {}
