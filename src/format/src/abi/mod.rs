//! The calling convention between compiled kernels and the simulated board.
//!
//! A design's native code is a shared object. It exports one [`Entry`] for each kernel and a
//! zeroed table, [`SERVICES_SYMBOL`], that the board fills with a pointer for each [`Service`]
//! before it runs anything. Services take no context, since the board knows which kernel is
//! calling. The [`Manifest`] says everything else that the board needs to know.
//!
//! The object must have no mutable data of its own, apart from that table: the board keeps objects
//! loaded while other designs run. Program-scope variables lie in the block at [`STATICS_BASE`].

pub mod check;
pub mod journal;
pub mod trace;

use std::ffi::c_void;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::finding::Suppressions;
use crate::language::MAX_LOCAL_ARGUMENT_BYTES;
use crate::registers::address;
use crate::rtl;

/// The bits of a pointer that hold the address. The others are tags.
pub const ADDRESS_MASK: u64 = address::MASK;

/// The address of the block that holds all of a design's mutable statics. The host reaches it
/// through the memory interface, and programming gives it its initial contents.
pub const STATICS_BASE: u64 = 0x1FFF_0000_0000;

/// The kernel-space address at which the host can also reach that block, through the registers.
pub const STATICS_IN_REGISTERS: u64 = 0x1000_0000;

/// The largest that the statics block may be.
pub const MAX_STATICS_BYTES: u64 = 1 << 32;

/// The alignment of [`Worker::local`] and [`Worker::scratch`].
pub const WORKER_ALIGNMENT: usize = 4096;

/// Each `local` argument starts at an offset that is a multiple of this, after the variables.
pub const LOCAL_ALIGNMENT: u64 = 1024;

/// The unused bytes at each end of [`Worker::local`], so that a vector may be loaded whole when only
/// some of its lanes are inside. Offsets count from behind the first margin.
pub const LOCAL_MARGIN_BYTES: u64 = 1024;

/// The local memory of a group, with its margins, if the kernel's own variables take `variables`
/// bytes and it has this many `local` arguments.
pub const fn local_memory_bytes(variables: u64, arguments: usize) -> u64 {
    variables.next_multiple_of(LOCAL_ALIGNMENT)
        + arguments as u64 * MAX_LOCAL_ARGUMENT_BYTES as u64
        + 2 * LOCAL_MARGIN_BYTES
}

/// A group's item count is rounded up to a multiple of this when its scratch memory is sized.
pub const SCRATCH_ITEM_MULTIPLE: u64 = 64;

/// The most private memory, stack and scratch together, that one running work-group may need.
pub const MAX_PRIVATE_BYTES: u64 = 1 << 32;

/// The name of the object's table of [`Manifest::services`] function pointers.
pub const SERVICES_SYMBOL: &str = "fabricl_services";

/// Runs the work-groups `first_group .. first_group + count` of a launch, one after another.
///
/// Group `g` has the ids `g % groups[0]`, `g / groups[0] % groups[1]` and
/// `g / (groups[0] * groups[1])`. `count` is at least 1. Several threads may be in one entry at
/// once, each with its own worker, and a service may return on another thread than it was called on.
pub type Entry = unsafe extern "C" fn(
    launch: *const Launch,
    worker: *const Worker,
    first_group: u64,
    count: u64,
);

/// One launch. It does not change while the kernel runs.
///
/// Unused dimensions have sizes of 1 and an offset of 0. The last group of a dimension has
/// `global_size - (groups - 1) * local_size` items, which may be fewer than `local_size`.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Launch {
    /// The number of work-items in each dimension.
    pub global_size: [u64; 3],
    /// The size of a full work-group.
    pub local_size: [u64; 3],
    /// The number of work-groups.
    pub groups: [u64; 3],
    /// The first global id.
    pub global_offset: [u64; 3],
    /// The arguments as the host wrote them to the registers: in order, with no padding and no
    /// alignment. Pointers keep their tags, and a `local` pointer is a 4-byte offset from
    /// [`Worker::local`]. [`crate::image_object`] describes images and samplers.
    pub args: *const u8,
    /// What `get_work_dim` returns.
    pub work_dim: u32,
    /// Which replica of an autorun kernel this is. Zeros for other kernels.
    pub compute_id: [u32; 3],
}

/// The memory that belongs to one caller of an [`Entry`]. Its contents are undefined on entry.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Worker {
    /// The work-group's local memory: [`CompiledKernel::local_bytes`] bytes, static variables first.
    pub local: *mut u8,
    /// Room for what work-items keep across barriers: [`CompiledKernel::scratch_bytes`] bytes.
    pub scratch: *mut u8,
}

/// A place in the source, as NUL-terminated text such as `filter.cl:12`. May be null.
pub type Site = *const c_void;

/// What the board does for a kernel. The discriminant is the index in the table.
///
/// All use the C calling convention and do not unwind. Pointers may carry tags. In code that
/// [has shadows](check::Instrumentation::has_shadows), each `item` is a [`check::ShadowedItem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    /// `i32 (ptr record, i32 len)`: appends a whole record to the launch's printf buffer, stalling
    /// while that is full. Returns 0, or -1 if the record can never fit.
    Printf = 0,
    /// `void (i32 channel, ptr item, ptr site)`: waits for an item of [`Manifest::channels`]`[channel]`.
    ChannelRead = 1,
    /// `void (i32 channel, ptr item, ptr site)`: waits for room and adds the item.
    ChannelWrite = 2,
    /// `i32 (i32 channel, ptr item, ptr site)`: 1 if there was an item. Otherwise `item` is left alone.
    ChannelTryRead = 3,
    /// `i32 (i32 channel, ptr item, ptr site)`: 1 if there was room.
    ChannelTryWrite = 4,
    /// `void ()`: gives other kernels a turn. For loops that wait on a volatile or atomic value.
    Yield = 5,
    /// `{i64, i64} (i64 root)`: [`Extent`](Self::Extent) as code of format 1 asks for it.
    Bounds = 6,
    /// `void (i64 root, i64 address, i64 len, i32 is_write, ptr site, i64 x, i64 y, i64 z)`: how code
    /// of format 1 reports an access outside that. It fails the launch and does not return.
    BadAccess = 7,
    /// `void (ptr site, ptr other_site, i64 x, i64 y, i64 z)`: reports that the work-item with that
    /// global id did not reach the barrier at `site`, but the one at `other_site` or, if that is null,
    /// the kernel's end. Unless that is silenced, it fails the launch and does not return.
    DivergentBarrier = 8,
    /// `void (i32 uses)`: says, as bits of [`memory_use`], what the kernel does to memory that others
    /// can reach. An autorun kernel, or one with non-blocking calls, does so for every such access
    /// before its next service call or return. The board sees the rest of its state for itself, and
    /// so can prove that a loop changes nothing.
    NoteMemoryUse = 9,
    /// `i32 (i32 call)`: 1 if the C model is to run before [`RtlCall`](Self::RtlCall) with this index
    /// of [`rtl::Parts::calls`], and to leave its result in the frame.
    RtlWantsModel,
    /// `void (i64 address, i64 len)`: the C model of a function that takes pointers is about to write.
    RtlModelStore,
    /// `void (i32 call, ptr frame)`: runs a function's module. [`rtl::Callee`] lays out the frame.
    RtlCall,
    /// `{i64, i64} (i64, i64, i64, i64, i64, i64)`: the result of an encoded
    /// [`Operation`](crate::arbitrary::Operation) on two operands. Each of the four is a pair of
    /// words, the low one first. It has no effect, so calls may be merged and moved.
    Arbitrary,
    /// `void (i32 alarm, i32 site, i64 a, i64 b, i64 c, i64 d, i64 x, i64 y, i64 z)`: says that a
    /// [test](check::Alarm) has failed, with its details, for the work-item with that global id.
    Alarm,
    /// `{i64, i64} (i64 root, i64 argument)`: the untagged start and end of the object that `root`
    /// points into, or just past. `argument` is the index of the one that `root` is, if any. The range is
    /// empty for freed or unknown memory. Like those of the next three, the result holds for the
    /// whole launch, so calls may be merged and hoisted.
    Extent,
    /// `i32 (i64 argument)`: what the flags of an argument's buffer forbid, as bits of [`check::forbidden`].
    Forbidden,
    /// `i32 (i64 argument, i64 rivals)`: 1 if an argument overlaps one whose bit is set in `rivals`.
    Overlaps,
    /// `{i64, i64} (i64 address)`: the [`check::Shadow`] of an address.
    Shadow,
    /// `void (i64 item, i64 local_id, i32 from)`: the work-item with these linear ids runs until the next
    /// such call. `from` has bits of [`trace::resumed`]. A group's work-items come in order from
    /// its start and from each of its barriers.
    Resume,
    /// `void (i64 address, i64 len, i32 site, i32 mode)`: it has read these bytes, in a [`trace::Mode`].
    TraceRead,
    /// The same for a write: after a plain one, and before any other.
    TraceWrite,
    /// `void (i64 address, i32 mode)`: it is about to make an atomic or volatile write that others may await.
    Release,
    /// `void (i64 address, i32 mode)`: it has made an atomic or volatile read, and uses the result.
    Acquire,
    /// `i64 (i64 to, i64 from, i64 count, i64 stride, i64 event, i32 site)`: it starts an asynchronous
    /// copy, and gets the number of its event. The accesses up to the next service are the copy's.
    StartCopy,
    /// `void ()`: that copy has been made.
    CopyMade,
    /// `void (i64 events, i32 count, i32 site)`: it waits, at the next barrier, for the events at this address.
    WaitForCopies,
    /// `void (i32 pragma, i32 step, i32 site, i64 safelen, i64 item, i64 start, i64 size)`: a [step](trace::trip)
    /// of the loop whose `ivdep` has this number in the kernel. `safelen` is 0 for none. Unless
    /// `size` is 0, the pragma covers only so many bytes from `start`.
    Trip,
    /// `void (i64 address, i64 len, i32 site, i32 is_write, i32 is_awaited, i32 pragma)`: the trip has made an
    /// access that the pragma covers. A read `is_awaited` if no later write can overtake it.
    TripAccess,
    /// `ptr ()`: the caller's [counters](crate::profile::KernelProbes). They stay where they are.
    Counters,
    /// `void (i32 counter, i64 address, i64 item)`: the work-item with this local linear id makes the
    /// access that has this counter.
    Sample,
    /// `i64 ()`: a trip begins of a loop in which one whose polls all fail changes only counts, by
    /// constant steps. Returns how many such trips the loop is to skip, since they have been accounted for.
    SkipTrips,
    /// `ptr ()`: the caller's [`journal`]. It stays where it is.
    Journal,
}

/// The bits of [`Service::NoteMemoryUse`]. A store that is known to change nothing counts as a load.
pub mod memory_use {
    /// A plain load.
    pub const LOAD: u32 = 1;
    /// A volatile or atomic load, whose value anyone may change at any time.
    pub const VOLATILE_LOAD: u32 = 2;
    /// A store to the statics block, which the host sees only through the board.
    pub const STATICS_STORE: u32 = 4;
    /// Any other store.
    pub const STORE: u32 = 8;
    /// No access, but said when an autorun kernel starts: it has code for a [`STORE`].
    pub const MAY_STORE: u32 = 16;
}

impl Service {
    /// Every service, in the table's order.
    pub const ALL: [Self; 33] = [
        Self::Printf,
        Self::ChannelRead,
        Self::ChannelWrite,
        Self::ChannelTryRead,
        Self::ChannelTryWrite,
        Self::Yield,
        Self::Bounds,
        Self::BadAccess,
        Self::DivergentBarrier,
        Self::NoteMemoryUse,
        Self::RtlWantsModel,
        Self::RtlModelStore,
        Self::RtlCall,
        Self::Arbitrary,
        Self::Alarm,
        Self::Extent,
        Self::Forbidden,
        Self::Overlaps,
        Self::Shadow,
        Self::Resume,
        Self::TraceRead,
        Self::TraceWrite,
        Self::Release,
        Self::Acquire,
        Self::StartCopy,
        Self::CopyMade,
        Self::WaitForCopies,
        Self::Trip,
        Self::TripAccess,
        Self::Counters,
        Self::Sample,
        Self::SkipTrips,
        Self::Journal,
    ];

    /// The function that stands for the service in IR, until calls to it are sent through the table.
    pub const fn function_name(self) -> &'static str {
        match self {
            Self::Printf => "__fabricl_printf",
            Self::ChannelRead => "__fabricl_channel_read",
            Self::ChannelWrite => "__fabricl_channel_write",
            Self::ChannelTryRead => "__fabricl_channel_try_read",
            Self::ChannelTryWrite => "__fabricl_channel_try_write",
            Self::Yield => "__fabricl_yield",
            Self::Bounds => "__fabricl_bounds",
            Self::BadAccess => "__fabricl_bad_access",
            Self::DivergentBarrier => "__fabricl_divergent_barrier",
            Self::NoteMemoryUse => "__fabricl_note_memory_use",
            Self::RtlWantsModel => "__fabricl_rtl_wants_model",
            Self::RtlModelStore => "__fabricl_rtl_model_store",
            Self::RtlCall => "__fabricl_rtl_call",
            Self::Arbitrary => "__fabricl_arbitrary",
            Self::Alarm => "__fabricl_alarm",
            Self::Extent => "__fabricl_extent",
            Self::Forbidden => "__fabricl_forbidden",
            Self::Overlaps => "__fabricl_overlaps",
            Self::Shadow => "__fabricl_shadow",
            Self::Resume => "__fabricl_resume",
            Self::TraceRead => "__fabricl_trace_read",
            Self::TraceWrite => "__fabricl_trace_write",
            Self::Release => "__fabricl_release",
            Self::Acquire => "__fabricl_acquire",
            Self::StartCopy => "__fabricl_start_copy",
            Self::CopyMade => "__fabricl_copy_made",
            Self::WaitForCopies => "__fabricl_wait_for_copies",
            Self::Trip => "__fabricl_trip",
            Self::TripAccess => "__fabricl_trip_access",
            Self::Counters => "__fabricl_counters",
            Self::Sample => "__fabricl_sample",
            Self::SkipTrips => "__fabricl_skip_trips",
            Self::Journal => "__fabricl_journal",
        }
    }
}

/// How the names of the variables start that an object has only for a debugger to read.
pub const DEBUG_SYMBOL_PREFIX: &str = "fabricl_debug_";

/// A channel as a debugger shows it.
///
/// An object that was built with `-g` exports a zeroed array of these for each channel or array of
/// channels. The board fills them in while it runs under a debugger.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct ChannelView {
    /// The number of items in it.
    pub fill: u64,
    /// How many it holds.
    pub depth: u64,
    /// The items, the oldest first. Null if the board does not hold them itself.
    pub items: *const u8,
}

impl ChannelView {
    /// The name of the array that starts at this index of [`Manifest::channels`].
    pub fn symbol(first: usize) -> String {
        format!("{DEBUG_SYMBOL_PREFIX}channel_{first}")
    }
}

/// What the board must know of a design beyond its autodiscovery string.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// Every kernel. Those that the host launches have the same name in the autodiscovery string.
    pub kernels: Vec<CompiledKernel>,
    /// Every channel and pipe, with arrays flattened.
    pub channels: Vec<Channel>,
    /// How channel depths are treated, unless the environment says otherwise.
    pub depth_model: DepthModel,
    /// The block at [`STATICS_BASE`].
    pub statics: Statics,
    /// How many of [`Service::ALL`] the code was built to know, and its table has room for.
    pub services: usize,
    /// The findings that comments in the source silence.
    pub suppressions: Suppressions,
    /// What runs as RTL.
    pub rtl: rtl::Parts,
    /// The checks in the code.
    pub instrumentation: check::Instrumentation,
}

impl Manifest {
    /// Whether the code was built to use this service where its contract says so.
    pub fn knows(&self, service: Service) -> bool {
        (service as usize) < self.services
    }
}

/// One compiled kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompiledKernel {
    /// The kernel's name.
    pub name: String,
    /// The name of its [`Entry`] in the object.
    pub symbol: String,
    /// An upper bound on the stack that its own code uses. The board adds room for libraries.
    pub stack_bytes: u64,
    /// Its static local memory, and the most that its `local` arguments may add.
    pub local_bytes: u64,
    /// The scratch memory that a work-group needs whatever its size.
    pub scratch_bytes_per_group: u64,
    /// The scratch memory that each work-item adds.
    pub scratch_bytes_per_item: u64,
    /// Whether it uses channels, so that its work-groups must run in order, one at a time.
    pub uses_channels: bool,
    /// Set if it starts by itself.
    pub autorun: Option<Autorun>,
    /// Every end of a channel that it may use. `None` if that is not known.
    pub endpoints: Option<Vec<Endpoint>>,
    /// Whether it calls a function in Verilog, so that its work-groups must run one at a time.
    pub calls_rtl: bool,
    /// Whether it is known to end without help: it has no channel, and no loop that waits on memory.
    pub never_waits: bool,
}

/// Channels that a kernel may read, or may write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    /// Their indices in [`Manifest::channels`].
    pub channels: Range<u32>,
    /// Whether it writes them.
    pub is_write: bool,
    /// The replica that does, with dimension 0 counting fastest. `None` for any.
    pub replica: Option<u32>,
}

impl CompiledKernel {
    /// The size of [`Worker::scratch`] for groups of `items` work-items, unless that overflows.
    pub fn scratch_bytes(&self, items: u64) -> Option<u64> {
        let items = items.checked_next_multiple_of(SCRATCH_ITEM_MULTIPLE)?;
        self.scratch_bytes_per_item.checked_mul(items)?.checked_add(self.scratch_bytes_per_group)
    }
}

/// A kernel that starts with the design, has no arguments, and starts again when it returns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Autorun {
    /// The number of copies in each dimension.
    pub replicas: [u32; 3],
    /// The size of the work-group that each copy runs.
    pub group_size: [u32; 3],
    /// The strings that its printf records refer to, by index. It has no buffer, so the board prints.
    pub printf_strings: Vec<(u32, Vec<u8>)>,
    /// Whether each start runs the next work-group of a range of 2³² items, and not the same again.
    pub counts_groups: bool,
}

impl Autorun {
    /// One copy of a single task, which prints nothing.
    pub fn single() -> Self {
        Self {
            replicas: [1; 3],
            group_size: [1; 3],
            printf_strings: Vec::new(),
            counts_groups: false,
        }
    }
}

/// A first-in, first-out queue with a kernel at one end or both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// Its name in reports, such as `taps[3]`.
    pub name: String,
    /// The size of an item.
    pub width: u32,
    /// The depth that the source declares, if any.
    pub depth: Option<u32>,
    /// What is at the other end.
    pub link: Link,
}

/// What a kernel exchanges items with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// Another kernel.
    Kernels,
    /// The file or FIFO of this name, from `io("name")`.
    Io(String),
    /// The host, through the board library's host channel of this name.
    Host(String),
    /// The host, through the registers of the autodiscovery string's pipe with this logical name.
    Registers(String),
}

/// How many items a channel holds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum DepthModel {
    /// As many as it declares, or many if it declares no depth.
    #[default]
    Declared,
    /// As many as it declares, or one. One of `depth(0)` holds none while that is checked.
    Strict,
    /// Many, whatever it declares.
    Ignore,
}

impl DepthModel {
    /// The least that a channel holds when depths are ignored, and a host pipe that declares none.
    pub const MANY: u32 = 1 << 16;

    /// The model with this name in Intel's options and variables.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "default" => Some(Self::Declared),
            "strict" => Some(Self::Strict),
            "ignore-depth" | "ignoredepth" => Some(Self::Ignore),
            _ => None,
        }
    }
}

/// A design's mutable statics, and the constants that they point to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statics {
    /// The size of the block.
    pub size: u64,
    /// Its first bytes after programming, already relocated. The rest are zero.
    pub initial: Vec<u8>,
    /// The variables in it. A device global that lives in registers is found here by its name.
    pub variables: Vec<Variable>,
}

/// One variable in the statics block.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name, which for a device global is the one in the autodiscovery string.
    pub name: String,
    /// Where it starts in the block.
    pub offset: u64,
    /// Its size.
    pub size: u64,
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_layout_that_images_rely_on_is_fixed() {
        let offsets = [
            offset_of!(Launch, global_size),
            offset_of!(Launch, local_size),
            offset_of!(Launch, groups),
            offset_of!(Launch, global_offset),
            offset_of!(Launch, args),
            offset_of!(Launch, work_dim),
            offset_of!(Launch, compute_id),
        ];
        assert_eq!(offsets, [0, 24, 48, 72, 96, 104, 108]);
        assert_eq!((offset_of!(Worker, local), offset_of!(Worker, scratch)), (0, 8));
        assert!(Service::ALL.iter().enumerate().all(|(index, &service)| service as usize == index));
    }

    #[test]
    fn scratch_covers_whole_vectors_and_does_not_wrap() {
        let compiled = CompiledKernel {
            scratch_bytes_per_group: 10,
            scratch_bytes_per_item: 4,
            ..CompiledKernel::default()
        };
        assert_eq!(compiled.scratch_bytes(65), Some(10 + 4 * 128));
        assert_eq!(compiled.scratch_bytes(u64::MAX / 2), None);
    }
}
