//! What a card and its board process say to each other.

use std::ops::Range;

use fabricl_format::board::MemorySpeed;
use fabricl_format::finding::Finding;
use fabricl_format::order::Order;
use fabricl_format::profile::Probes;
use fabricl_format::registers::Invocation;
use serde::{Deserialize, Serialize};

use super::ring::MAX_RECORD;
use crate::settings::Settings;

/// The longest text in an [`Event`].
pub const MAX_TEXT: usize = MAX_RECORD - 64;

/// The longest message on the socket.
pub const MAX_REQUEST: usize = 1 << 30;

/// Tells a board process from one of another release, whose messages may differ.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The first message on the socket, answered by a [`Reply`].
///
/// The process's descriptors are the control block, the interrupt's eventfd, one for each region,
/// and then one for each shadow.
#[derive(Debug, Serialize, Deserialize)]
pub struct Setup {
    /// The sender's [`RELEASE`].
    pub release: String,
    /// The board's name.
    pub board: String,
    /// How to run kernels.
    pub settings: Settings,
    /// The memory that kernels reach.
    pub regions: Vec<Region>,
    /// How many of the regions, from the first on, have a record of what has been set.
    pub shadows: usize,
}

/// Memory that the board process maps at a given address.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Region {
    /// Its name in reports.
    pub name: String,
    /// Where kernels see it.
    pub address: u64,
    /// Its size.
    pub len: u64,
    /// How fast it is to RTL.
    pub speed: MemorySpeed,
}

/// Each later message on the socket. It is answered by a [`Reply`], however busy the kernels are.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Loads a design's code.
    Load {
        /// The number by which [`Command::Select`] names it. It replaces any design with that number.
        slot: u32,
        /// The encoded bitstream.
        #[serde(with = "serde_bytes")]
        bitstream: &'a [u8],
        /// What its code counts, if that was built for a profile.
        probes: Option<Probes>,
    },
    /// For the check for races: tests and remembers what a command of the host does.
    Access(HostAccess),
    /// For the same: forgets the accesses to memory that is freed.
    Forget(Range<u64>),
}

/// Some of the memory that a command of the host reads, or writes.
#[derive(Debug, Serialize, Deserialize)]
pub struct HostAccess {
    /// The command.
    pub order: Order,
    /// Untagged addresses, and lengths.
    pub ranges: Vec<(u64, u64)>,
    /// Whether it writes them.
    pub is_write: bool,
}

/// The most findings in a [`Reply`].
pub const MAX_RACES: usize = 64;

/// The answer to a message on the socket.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// It is done.
    Done,
    /// A region's address is taken in this process. Another process may have more luck.
    Collision,
    /// It failed, for this reason.
    Failed(String),
    /// The host's access has these races.
    Races(Vec<Finding>),
}

/// A record in the ring of commands.
#[derive(Debug, Serialize, Deserialize)]
pub enum Command<'a> {
    /// Makes a loaded design the current one, with empty channels. No kernel is running.
    Select {
        /// As in [`Request::Load`].
        slot: u32,
    },
    /// Starts the current design's autorun kernels.
    StartAutorun,
    /// Starts a kernel, or queues the launch behind that kernel's earlier ones.
    Launch {
        /// Its index in the autodiscovery string.
        kernel: u32,
        /// Another kernel, all of whose launches so far must end first.
        after: Option<u32>,
        /// [`Leading`] launches, which run in turn between those and this one.
        #[serde(with = "serde_bytes")]
        prologue: &'a [u8],
        /// The range.
        #[serde(with = "InvocationFields")]
        invocation: Invocation,
        /// The argument registers. They are the last bytes of the record.
        #[serde(with = "serde_bytes")]
        args: &'a [u8],
    },
    /// The host has emptied this kernel's printf buffer.
    ResumePrintf {
        /// Its index in the autodiscovery string.
        kernel: u32,
    },
    /// Gives a channel its stream, which outlives the process. That of an I/O
    /// channel holds no data, and only counts how much of the file has been used.
    Attach {
        /// Its index in the manifest.
        channel: u32,
        /// Where the stream is.
        address: usize,
        /// The stream's capacity.
        capacity: usize,
    },
    /// The host has moved data in a stream on which a kernel asked for notice.
    WakeChannel {
        /// The channel's index in the manifest.
        channel: u32,
    },
    /// For checking: a range was allocated or freed.
    Allocation(Allocation),
    /// For checking: one argument of the next launch.
    Argument(Argument),
    /// For checking and modelling: the next launch's place among the application's commands.
    Order(Order),
    /// The host has looked for something. It says so again, at intervals, while it goes on looking.
    HostPolled(Polled),
}

/// A launch in the prologue of another, whose [`Event::Finished`] stands for it too.
#[derive(Debug, Serialize, Deserialize)]
pub struct Leading<'a> {
    /// Its kernel's index in the autodiscovery string.
    pub kernel: u32,
    /// The range.
    #[serde(with = "InvocationFields")]
    pub invocation: Invocation,
    /// The arguments.
    #[serde(with = "serde_bytes")]
    pub args: &'a [u8],
}

/// What the host has looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Polled {
    /// The end of a command that had not ended.
    Event,
    /// An item or room, which the host pipe with this index in the manifest did not have.
    Pipe(u32),
    /// The program-scope variables.
    Statics,
}

/// A host that has not polled for this long has stopped.
pub const POLL_GAP_NS: u64 = 2_000_000_000;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Invocation")]
struct InvocationFields {
    work_dim: u32,
    group_items: u32,
    global_size: [u32; 3],
    num_groups: [u32; 3],
    local_size: [u32; 3],
    global_offset: [u64; 3],
}

/// A range that the runtime has handed out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocation {
    /// Its untagged address.
    pub address: u64,
    /// Its exact size.
    pub len: u64,
    /// What it is, or `None` when it is freed.
    pub kind: Option<AllocationKind>,
}

/// What the runtime says of an argument that is a pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    /// Its place among the kernel's.
    pub index: u32,
    /// Its untagged value, or 0 for local memory.
    pub address: u64,
    /// The size of its buffer, sub-buffer or local memory. 0 for any other pointer.
    pub len: u64,
    /// What its buffer's flags forbid, as bits of [`forbidden`](fabricl_format::abi::check::forbidden).
    pub forbidden: u32,
    /// The same of the host's mappings of its buffer.
    pub mapped: u32,
}

/// What the application asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum AllocationKind {
    /// A buffer.
    Buffer,
    /// Device USM.
    DeviceUsm,
    /// Host USM.
    HostUsm,
    /// Shared USM.
    SharedUsm,
    /// Shared virtual memory.
    Svm,
}

/// A record in the ring of events.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event<'a> {
    /// A kernel's oldest launch has ended.
    Finished {
        /// Its index in the autodiscovery string.
        kernel: u32,
        /// When it began, on the monotonic clock.
        #[serde(with = "postcard::fixint::le")]
        start_ns: u64,
        /// When it ended.
        #[serde(with = "postcard::fixint::le")]
        end_ns: u64,
        /// The bytes used in its printf buffer.
        printf_bytes: u32,
        /// Why it failed, if it did.
        failure: Option<&'a str>,
    },
    /// A kernel has stalled on a full printf buffer.
    PrintfFull {
        /// Its index in the autodiscovery string.
        kernel: u32,
        /// The bytes used in the buffer.
        bytes: u32,
    },
    /// What an autorun kernel printed.
    Output(#[serde(with = "serde_bytes")] &'a [u8]),
    /// A bug in the user's program.
    Finding(Finding),
    /// Something that the user should know, and that may be no bug.
    Warning(&'a str),
}

impl Event<'_> {
    /// The event for a finding, cut to fit: first its text, and then its details.
    pub fn finding(mut finding: Finding) -> Self {
        finding.text.truncate(finding.text.floor_char_boundary(MAX_TEXT));
        if encode(&finding).len() >= MAX_RECORD {
            finding = Finding::new(finding.kind, finding.text);
        }
        Self::Finding(finding)
    }
}

/// Encodes a message into `buffer`, replacing what was there.
pub fn encode_into(message: &impl Serialize, buffer: &mut Vec<u8>) {
    buffer.clear();
    append(message, buffer);
}

/// Encodes a message at the end of `buffer`.
#[inline]
pub fn append(message: &impl Serialize, buffer: &mut Vec<u8>) {
    *buffer = postcard::to_extend(message, std::mem::take(buffer))
        .expect("every message has a known length");
}

/// Encodes a message.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut buffer = Vec::new();
    encode_into(message, &mut buffer);
    buffer
}

/// Decodes a message, unless it is damaged.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// The same for the first of several messages, which it takes off `bytes`.
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let message;
    (message, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(message)
}

/// As much of `text` as an [`Event`] holds.
pub fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT)]
}
