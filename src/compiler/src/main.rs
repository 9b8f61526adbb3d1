//! The kernel compiler of the simulated board.

mod builtins;
mod error;
mod llvm;

fn main() {}
