//! The part of the calling convention that only code with checks uses.
//!
//! The code tests what it can by itself, and raises an [`Alarm`] where a test fails. It names places
//! in the source by their index in [`Instrumentation::sites`], and leaves all words to the board.

use serde::{Deserialize, Serialize};

use crate::finding::{Checks, Kind, SourceLine};
use crate::image_object::Encoding;

/// The checks that need code in the kernels.
pub const COMPILED: Checks = Checks::of(&[
    Kind::BadAccess,
    Kind::Misaligned,
    Kind::AccessMode,
    Kind::Restrict,
    Kind::Unset,
    Kind::FailedRead,
    Kind::Race,
    Kind::AsyncCopy,
    Kind::FalseIvdep,
    Kind::DivergentBarrier,
    Kind::ImageFormat,
    Kind::Sampler,
]);

/// Those of [`COMPILED`] that kernels need for the checks that are `wanted`.
pub const fn compiled_for(wanted: Checks) -> Checks {
    // A mapping forbids accesses just as a buffer's flags do, so the same code finds them.
    let shared: &[Kind] =
        if wanted.contains(Kind::MappedAccess) { &[Kind::AccessMode] } else { &[] };
    wanted.intersection(COMPILED).union(Checks::of(shared))
}

/// The checks that follow values which were never set, and so need [`Shadow`] memory.
pub const SHADOWED: Checks = Checks::of(&[Kind::Unset, Kind::FailedRead]);

/// The checks that a design's native code was built with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instrumentation {
    /// Some of [`COMPILED`].
    pub checks: Checks,
    /// The places that the code can name. The first stands for an unknown one.
    pub sites: Vec<Site>,
}

impl Instrumentation {
    /// Whether the code follows values that were never set.
    pub fn has_shadows(&self) -> bool {
        self.checks.intersection(SHADOWED).any()
    }
}

/// An index in [`Instrumentation::sites`].
pub type SiteId = u32;

/// Something that a kernel does, or declares.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Where, if that is known.
    pub source: Option<SourceLine>,
    /// The variable or argument concerned, if there is just one and it has a name.
    pub variable: Option<String>,
    /// What.
    pub role: Role,
}

/// What happens at a [`Site`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// It is not known.
    #[default]
    Unknown,
    /// Memory is read.
    Read,
    /// Memory is written.
    Write,
    /// Memory is read and written in one atomic step.
    Atomic,
    /// A variable comes into being.
    Declaration,
    /// A value decides a branch.
    Branch,
    /// A value decides an address, or which channel is used.
    Address,
    /// A value is printed.
    Print,
    /// An item is written to a channel.
    Send,
    /// An item is read from a channel.
    Receive,
    /// A value is taken from another work-item of a sub-group.
    Shuffle,
}

/// Which test has failed. Each says what the four details of [`Service::Alarm`](super::Service::Alarm) are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Alarm {
    /// An access would leave its object, and is not made: the object's root, the offset from that,
    /// the length, and the root's argument. For a root of [`VARIABLE`], the last is the object's size.
    Bounds,
    /// An access leaves an array inside its object: the offset in the array, the length, the array's
    /// size, and that of an element.
    Index,
    /// An index leaves an array of channels: the number of its first, and the offset in bytes.
    Channel,
    /// An access is not aligned: the low bits of its address, its length, and the alignment it needs.
    Alignment,
    /// A buffer's flags or its mappings forbid an access: the argument.
    AccessMode,
    /// An access goes through an argument that overlaps another, and may yet be right: the argument,
    /// the address, the length, and the argument's rivals, as in [`Service::Overlaps`](super::Service::Overlaps).
    Overlap,
    /// A value that was never set is used: the [`SiteId`] of its origin.
    Unset,
    /// A pixel lies outside its image: its three signed coordinates, with [`NO_COORDINATE`] for
    /// those that the image lacks, and the image's [size](crate::image_object::Descriptor::size_in).
    Pixel,
    /// A function does not suit an image: the number of its format, and the function's [`Colour`].
    ImageFormat,
    /// A sampler does not suit a read: its bits, and which [`SamplerRule`] it breaks.
    Sampler,
    /// A function for whole sub-groups is called by a part of one: the first lane that is missing. Or an
    /// argument differs that must not: then also the caller's, and that of the first that takes part.
    SubGroup,
}

impl Alarm {
    /// Every alarm, by its number.
    pub const ALL: &[Self] = {
        use Alarm::*;
        &[
            Bounds,
            Index,
            Channel,
            Alignment,
            AccessMode,
            Overlap,
            Unset,
            Pixel,
            ImageFormat,
            Sampler,
            SubGroup,
        ]
    };
}

/// In place of a pixel's coordinate: the image has no such axis.
pub const NO_COORDINATE: i64 = i64::MIN;

/// The type in which a function reads or writes the colour of a pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colour {
    /// `float`.
    Float,
    /// `half`.
    Half,
    /// `int`.
    Signed,
    /// `uint`.
    Unsigned,
    /// An integer of SPIR-V, which has no sign.
    Integer,
}

impl Colour {
    /// Each, by its number.
    pub const ALL: [Self; 5] =
        [Self::Float, Self::Half, Self::Signed, Self::Unsigned, Self::Integer];

    /// What follows `read_image` or `write_image` in the function's name.
    pub fn suffix(self) -> &'static str {
        ["f", "h", "i", "ui", "n"][self as usize]
    }

    /// Whether the function is defined for channels of an encoding.
    pub fn suits(self, encoding: Encoding) -> bool {
        match encoding {
            Encoding::Unorm | Encoding::Snorm | Encoding::Half => {
                matches!(self, Self::Float | Self::Half)
            }
            Encoding::Float => self == Self::Float,
            Encoding::Signed => matches!(self, Self::Signed | Self::Integer),
            Encoding::Unsigned => matches!(self, Self::Unsigned | Self::Integer),
        }
    }
}

/// What OpenCL C asks of the sampler of a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SamplerRule {
    /// Only normalised coordinates repeat.
    RepeatIsNormalised,
    /// Integer coordinates are neither normalised nor filtered.
    IntegerCoordinates,
    /// Integer colours are not filtered.
    IntegerColours,
}

impl SamplerRule {
    /// Each, by its number.
    pub const ALL: [Self; 3] =
        [Self::RepeatIsNormalised, Self::IntegerCoordinates, Self::IntegerColours];
}

/// In place of a root: the object is a variable that the compiler knows.
pub const VARIABLE: u64 = u64::MAX;

/// In place of an argument's index: the root is no argument.
pub const NO_ARGUMENT: u64 = u64::MAX;

/// The bits of [`Service::Forbidden`](super::Service::Forbidden).
pub mod forbidden {
    /// Kernels may not read it.
    pub const READ: u32 = 1;
    /// Kernels may not write it.
    pub const WRITE: u32 = 2;

    /// Those that an access needs to be clear.
    pub const fn needed_by(role: super::Role) -> u32 {
        match role {
            super::Role::Read => READ,
            super::Role::Write => WRITE,
            _ => READ | WRITE,
        }
    }
}

/// The [`SiteId`] that an unset byte came from, or 0 if that is not recorded.
pub type Origin = u16;

/// Where the record of what has been set is kept, for the memory at some address and after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Shadow {
    /// The address of one bit for each bit of the memory: 1 if that has been set.
    pub bits: u64,
    /// For private and local memory, the address of an [`Origin`] for each byte. Otherwise
    /// [`GLOBAL`](Self::GLOBAL) or [`ALWAYS_SET`](Self::ALWAYS_SET).
    pub origins: u64,
}

impl Shadow {
    /// It is global memory, which has no origins.
    pub const GLOBAL: u64 = 0;
    /// The memory has no record. `bits` leads to [`SCRAP_BYTES`](Self::SCRAP_BYTES) that mean nothing.
    pub const ALWAYS_SET: u64 = 1;
    /// Room for the widest number.
    pub const SCRAP_BYTES: usize = 1024;
}

/// What code with shadows gives a channel's service in place of the item's address.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct ShadowedItem {
    /// The item's address.
    pub item: u64,
    /// As in [`Shadow`], or 0 for none.
    pub bits: u64,
    /// As in [`Shadow`], or 0 for none.
    pub origins: u64,
    /// The origin of what a read that fails leaves there.
    pub failure: u64,
}
