//! Facts about IR. Each holds until its function changes, so a pass computes what it needs.

pub mod conditions;
pub mod convergence;
pub mod divergence;
pub mod early_exits;
pub mod footprint;
pub mod graph;
pub mod increments;
pub mod liveness;
pub mod loops;
pub mod nest;
pub mod offsets;
pub mod pointers;
pub mod polling;
pub mod ranges;
pub mod schedule;
pub mod shape;
pub mod slices;
pub mod uniformity;
pub mod vectorisable;
pub mod waits;
