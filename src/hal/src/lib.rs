//! One FPGA board, reached through its board library.
