//! The autodiscovery string: one line of tokens that describes a compiled design.
//!
//! It is stored in the image and in a ROM on the board. [`Design::parse`] reads it, and
//! [`Design::write`] produces it. The grammar is in `docs/autodiscovery.md`.

mod design;
mod error;
mod escape;
mod kernel;
mod parse;
mod rom;
mod tokens;
mod write;

pub use design::{
    AllocTypes, Channel, Design, DeviceGlobal, HostAccess, Memory, MemoryKind, Pipe, SidebandGroup,
    SidebandPort,
};
pub use error::{ParseError, Problem, WriteError};
pub use kernel::{
    Access, AddressSpace, Arg, ArgCategory, ArgInfo, Kernel, LocalArg, LocalSpace, PrintfString,
    Qualifiers, Streaming,
};
pub use rom::{rom_image, rom_size};

/// The version of the grammar, which is the string's first token.
pub const VERSION: u32 = 23;

/// The longest string that is read, in bytes.
pub const MAX_LEN: usize = 16 << 20;

/// The most memories that a design may list.
pub const MAX_MEMORIES: usize = 32;
