//! The kernel compiler of the simulated board.

fn main() {}
