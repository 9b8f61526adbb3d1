//! The fabricl command, also known as aoc and aocl.

fn main() {}
