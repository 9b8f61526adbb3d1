//! The kernel compiler of the simulated board.

mod error;
mod llvm;

fn main() {}
