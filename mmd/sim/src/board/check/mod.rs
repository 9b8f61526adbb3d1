//! The board's half of the checks: it answers what the code cannot know, and puts its alarms into words.
//!
//! Each kind has a file. All report through [`Caller::report`], which folds repeats, and the run goes on.

pub mod alignment;
pub mod arguments;
pub mod async_copy;
pub mod barrier;
pub mod bounds;
mod caller;
pub mod extents;
mod history;
pub mod images;
pub mod ivdep;
pub mod race;
mod sub_group;
pub mod trace;
pub mod unset;

use fabricl_format::abi::check::Alarm;

pub use self::caller::{Caller, Incident, Outcome, WorkItem};

/// Acts on a failed test, with the details that its [`Alarm`] lists.
pub fn alarm(caller: &Caller<'_>, alarm: Alarm, incident: Incident, details: [u64; 4]) -> Outcome {
    match alarm {
        Alarm::Bounds => return bounds::outside_object(caller, incident, details),
        Alarm::Channel => return bounds::outside_channels(caller, incident, details),
        Alarm::Index => bounds::outside_array(caller, incident, details),
        Alarm::Alignment => alignment::misaligned(caller, incident, details),
        Alarm::AccessMode => arguments::forbidden_access(caller, incident, details),
        Alarm::Overlap => arguments::overlapping_access(caller, incident, details),
        Alarm::SubGroup => sub_group::misused(caller, incident, details),
        Alarm::Unset => unset::used(caller, incident, details),
        Alarm::Pixel => images::outside(caller, incident, details),
        Alarm::ImageFormat => images::wrong_function(caller, incident, details),
        Alarm::Sampler => images::wrong_sampler(caller, incident, details),
    }
    Outcome::GoOn
}
