//! The passes that look for the user's mistakes, one for each kind.
//!
//! They work on a kernel's item function while it is still as the source has it: inlined, with its
//! scalars in registers, but not optimised. Each tests what it can in line, and puts a
//! [guard](crate::backend::calls::GUARD) where the board must be told.
//!
//! | What they share | Is |
//! |---|---|
//! | [`checker`] | the way to name a place and to raise an alarm |
//! | [`access`] | the bytes that an instruction reads or writes |
//! | [`object`] | the variable or allocation that a pointer came from, and its offset there |
//! | [`marks`] | what must be noted before inlining, since that would lose it |

mod access;
mod access_modes;
mod alignment;
mod bounds;
mod branches;
mod channels;
mod checker;
mod images;
mod inner_arrays;
mod ivdep;
mod marks;
mod object;
mod races;
mod restrict;
mod sub_groups;
mod unset;
mod variables;
mod versions;

pub use access_modes::CHECK_ACCESS_MODES;
pub use alignment::CHECK_ALIGNMENT;
pub use bounds::CHECK_BOUNDS;
pub use branches::FOLD_BRANCHES;
pub use channels::CHECK_CHANNELS;
pub use images::CHECK_IMAGES;
pub use ivdep::{CHECK_IVDEPS, MARK_IVDEPS};
pub use races::{CHECK_RACES, MARK_RACES, WRITE_JOURNAL};
pub use restrict::CHECK_RESTRICT;
pub use sub_groups::CHECK_SUB_GROUPS;
pub use unset::CHECK_UNSET;
pub use variables::{MARK_VARIABLES, UNMARK_VARIABLES};
pub use versions::VERSION_LOOPS;
