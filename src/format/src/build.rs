//! The conversation with a board's compiler.
//!
//! The compiler is a child process with a socket to its parent. It answers each [`Request`] with
//! one [`Reply`], until the socket closes. The reply is the whole result: the exit status means
//! nothing, since an application that ignores `SIGCHLD` could not learn it.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

pub use crate::envelope::DecodeError;
use crate::envelope::Envelope;
use crate::estimate::Family;
use crate::finding::Checks;
use crate::rtl;

/// A `Vec<u8>` that serialises as one block. Convert with `into()` and `into_vec()`.
pub type Bytes = serde_bytes::ByteBuf;

/// The most bytes of source text, embedded headers included, or of SPIR-V in one request.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The longest request or reply.
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;

const REQUEST: Envelope = Envelope { what: "a build request", magic: b"FCLBUILD", version: 2 };
const REPLY: Envelope = Envelope { what: "a build reply", magic: b"FCLREPLY", version: 1 };
const OBJECT: Envelope = Envelope { what: "a compiled object", magic: b"FCLOBJCT", version: 2 };

/// One piece of work for the compiler. Equal requests have equal encodings, so the encoding can
/// key a cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// An autodiscovery string of the board, which gives its name and memories.
    pub rom: String,
    /// The options as the user wrote them; see [`crate::options`].
    pub options: String,
    /// The folder from which relative paths start.
    pub directory: OsString,
    /// The checks to add to the code.
    pub checks: Checks,
    /// Whether kernels may use images and sub-groups.
    pub extras: Extras,
    /// What to make.
    pub job: Job,
}

/// What becomes of a kernel that uses image objects or sub-groups, which no real board has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extras {
    /// It is built.
    #[default]
    Offered,
    /// It is built with a warning, since the design may be meant for a real board.
    Warned,
    /// It is refused, and the language lacks their macros.
    Refused,
}

impl Extras {
    /// What the name of every sub-group function has in it.
    pub const SUB_GROUP_WORD: &str = "sub_group";
}

/// What to make, and from what.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// Makes an image.
    Build(Input),
    /// Makes an encoded [`Object`].
    Compile(Input),
    /// Joins encoded [`Object`]s into an image or, with `-create-library`, into another object.
    Link(Vec<Bytes>),
    /// Makes an encoded [`crate::bitstream::Bitstream`] for this CPU from the portable code in
    /// another. Only [`Request::checks`] has a bearing on it, and the option `-g`, which asks
    /// for no optimisation if the code was built with `-g`.
    Rebuild(Bytes),
    /// Names the functions that an encoded [`Object`] offers, one on each line.
    ListFunctions(Bytes),
    /// Makes the JSON of a [`crate::estimate::Report`] from a design's portable code.
    Estimate {
        /// The encoded [`crate::bitstream::Bitstream`].
        bitstream: Bytes,
        /// The FPGAs that it is for.
        family: Family,
    },
    /// Makes an encoded [`crate::profile::Instrumented`] for this CPU from a design's portable code.
    Profile {
        /// The encoded [`crate::bitstream::Bitstream`].
        bitstream: Bytes,
        /// The FPGAs that its schedule is for.
        family: Family,
    },
    /// Makes nothing, but holds the portable code in an encoded [`crate::bitstream::Bitstream`] to
    /// [`Request::extras`], as a build would its source.
    CheckExtras(Bytes),
}

/// A program's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// OpenCL C.
    Source {
        /// The files, which are compiled as if joined in this order.
        sources: Vec<SourceFile>,
        /// Files that `#include` finds by name, before those in any `-I` folder.
        headers: Vec<SourceFile>,
    },
    /// A SPIR-V module.
    SpirV {
        /// Its words.
        module: Bytes,
        /// Specialisation constants: the id, and the value's bytes.
        constants: Vec<(u32, Vec<u8>)>,
    },
}

impl Input {
    /// The name in messages of source that came from no file.
    pub const UNNAMED: &str = "<source>";

    /// Source that came from no file.
    pub fn source(text: impl Into<Vec<u8>>) -> Self {
        Self::Source { sources: vec![SourceFile::new(Self::UNNAMED, text)], headers: Vec::new() }
    }
}

/// A named text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// The name in messages. For a source it is also a path, in whose folder `#include` looks.
    pub name: String,
    /// The content.
    pub text: Bytes,
}

impl SourceFile {
    /// Pairs a name with a text.
    pub fn new(name: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), text: Bytes::from(text) }
    }
}

/// The result of a [`Request`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// The build log. After a failure it holds the reason.
    pub log: String,
    /// What the job made.
    pub result: Result<Bytes, Failure>,
    /// The files outside the request on which the result depends.
    pub files: Vec<FileRead>,
    /// Whether the same request and files would give the same result again.
    pub cacheable: bool,
}

/// Who is to blame for a failed job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// The options are wrong.
    Options,
    /// The program is wrong, or uses what the board lacks.
    Program,
    /// The compiler could not work: a tool is missing, say, or the disk is full.
    Compiler,
}

/// A file on which a result depends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRead {
    /// Its absolute path.
    pub path: OsString,
    /// The BLAKE3 hash of its content; or `None` if it did not exist, but would have hidden an
    /// included file.
    pub digest: Option<[u8; 32]>,
}

/// A program that is compiled but not linked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    /// How it was made.
    pub kind: ObjectKind,
    /// Whether any part of it was compiled with `-g`.
    pub debug: bool,
    /// LLVM bitcode for the `spir64` target.
    pub code: Bytes,
    /// Its functions in Verilog. The bitcode has their C models.
    pub rtl: Vec<rtl::Library>,
    /// Its kernels in Verilog.
    pub rtl_kernels: Vec<rtl::KernelSource>,
    /// The options that it was made with.
    pub options: String,
    /// The libraries that `-l` named when it was compiled, and any objects that go with it,
    /// each as an encoded [`Object`].
    pub libraries: Vec<(String, Bytes)>,
}

impl Object {
    /// The binary form.
    pub fn encode(&self) -> Vec<u8> {
        OBJECT.seal(self)
    }

    /// Reads the binary form.
    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        OBJECT.open_or_migrate(bytes, |old| match old.version {
            1 => old.read().map(|(kind, debug, code)| Self {
                kind,
                debug,
                code,
                rtl: Vec::new(),
                rtl_kernels: Vec::new(),
                options: String::new(),
                libraries: Vec::new(),
            }),
            _ => Err(old.unknown()),
        })
    }
}

/// The binary types of OpenCL other than an executable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObjectKind {
    /// From [`Job::Compile`].
    Compiled,
    /// From [`Job::Link`] with `-create-library`.
    Library,
}

macro_rules! encoded_in {
    ($type:ty, $envelope:expr) => {
        impl $type {
            /// The binary form.
            pub fn encode(&self) -> Vec<u8> {
                $envelope.seal(self)
            }

            /// Reads the binary form.
            pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                $envelope.open(bytes)
            }
        }
    };
}

encoded_in!(Request, REQUEST);
encoded_in!(Reply, REPLY);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_round_trips_and_is_no_reply() {
        let request = Request {
            rom: "23".into(),
            options: "-DN=4".into(),
            directory: "/".into(),
            checks: Checks::ALL,
            extras: Extras::Refused,
            job: Job::Build(Input::source("kernel void k() {}")),
        };
        let bytes = request.encode();
        assert_eq!(Request::decode(&bytes), Ok(request));
        assert_eq!(Reply::decode(&bytes), Err(DecodeError::Foreign { what: "a build reply" }));
    }
}
