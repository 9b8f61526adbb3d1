//! The C types of the board library (MMD) interface.
