//! The OpenCL object model and its scheduler.
