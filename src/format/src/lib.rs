//! The formats that fabricl reads and writes.
