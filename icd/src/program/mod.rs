//! Entry points.

entry_points! {}
