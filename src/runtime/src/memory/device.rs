//! The memories of one open board, and blocks allocated in them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use fabricl_format::autodiscovery::{AllocTypes, Design, Memory, MemoryKind};
use fabricl_format::registers::address;
use fabricl_hal::{Allocation as Purpose, Board, Info};
use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

use super::allocator::{Allocator, UNIT};
use super::heap::{Eviction, Heap, HeapRange, Occupant};
use super::place::Place;
use super::pool::{Piece, SharedPool, Source};
use super::transfer_lock::TransferLock;
use super::{POINTERS_HOLD_TAGS, narrow, wide};
use crate::{Device, Error, OpenDevice, Result, ensure, error, settings};

/// The board is told that it may forget a freed block of this size. Smaller ones are likely to be
/// used again soon, and forgetting them would cost more than it saves.
const DISCARD_FROM: usize = 4 << 20;

/// What a device reports about its memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// The sum of the board's own memories.
    pub global_size: u64,
    /// The largest buffer: one that takes a whole memory, if the host can address that much.
    pub max_alloc_size: u64,
    /// Whether it can allocate device USM.
    pub device_usm: bool,
}

impl Limits {
    /// The limits of a board with these memories. Without any of its own, the host's count.
    pub fn of(memories: &[Memory]) -> Self {
        let has_own = memories.iter().any(Memory::holds_device_allocations);
        let counted =
            || memories.iter().filter(|memory| memory.holds_device_allocations() == has_own);
        Self {
            global_size: counted().map(Memory::size).fold(0, u64::saturating_add),
            max_alloc_size: counted().map(capacity).max().unwrap_or(0).min(wide(usize::MAX / 2)),
            device_usm: has_own && POINTERS_HOLD_TAGS,
        }
    }
}

impl Device {
    /// The size of the largest buffer, or 0 if the board cannot be reached.
    pub fn max_allocation(&self) -> u64 {
        self.facts().map_or(0, |facts| Limits::of(&facts.memories).max_alloc_size)
    }

    /// Whether it can allocate device USM. One that cannot be reached is taken to.
    pub fn has_device_usm(&self) -> bool {
        self.facts().map_or(POINTERS_HOLD_TAGS, |facts| Limits::of(&facts.memories).device_usm)
    }
}

/// The memory of an argument with no location. Where the host's is listed first, as on OFS boards,
/// that is the board's own with the lowest address.
fn default_memory(memories: &[Memory]) -> Option<usize> {
    let own = |&index: &usize| memories[index].holds_device_allocations();
    let first = (!memories.is_empty()).then_some(0);
    let lowest = || (0..memories.len()).filter(own).min_by_key(|&it| memories[it].range().start);
    first.filter(own).or_else(lowest).or(first)
}

fn capacity(memory: &Memory) -> u64 {
    let usable = Allocator::usable(memory.range());
    usable.end - usable.start
}

/// The allocators of one open board. All contexts on the board share them.
pub struct DeviceMemory {
    design: Design,
    info: Arc<Info>,
    limits: Limits,
    heaps: Vec<Arc<Heap>>,
    /// What allocations are aligned to, wherever there is room for that.
    alignment: AtomicU64,
    /// The memories that an argument with no location can reach, the default one first.
    reachable: Vec<usize>,
    shared_pool: SharedPool,
    /// Whether any kernel has been allowed to follow pointers that it was not given.
    indirect_access: AtomicBool,
    pub(super) transfers: Arc<TransferLock>,
}

/// What came of trying to free some memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    /// There is room now, unless another thread takes it first.
    Made,
    /// Buffers that could leave are in use.
    Pinned,
    /// What must stay leaves too little.
    Full,
}

impl DeviceMemory {
    /// Empty allocators for the memories of `board`.
    pub fn new(_index: usize, board: &Board) -> Result<Self> {
        let info = board.info();
        Ok(Self::of(info.memories.clone(), info))
    }

    fn of(memories: Vec<Memory>, info: Arc<Info>) -> Self {
        let design = Design::new("", "", memories);
        let memories = &design.memories;
        let mut reachable = Vec::new();
        if let Some(default) = default_memory(memories) {
            reachable.push(default);
            let others = memories[default].reachable.iter();
            reachable.extend(others.filter_map(|name| design.memory_named(name)));
            // Buffers belong on the board.
            reachable.sort_by_key(|&index| !memories[index].holds_device_allocations());
        }
        let heaps =
            memories.iter().map(|it| Arc::new(Heap::new(it, settings().checks.any()))).collect();
        Self {
            info,
            limits: Limits::of(memories),
            design,
            heaps,
            alignment: AtomicU64::new(UNIT),
            reachable,
            shared_pool: SharedPool::default(),
            indirect_access: AtomicBool::new(false),
            transfers: Arc::default(),
        }
    }

    /// The allocators of the same board with other memories. They take over these heaps and their blocks.
    pub(super) fn rearranged(&self, memories: &[Memory]) -> Result<Self> {
        // It is a particular board from now on, and has only that one's locations.
        let info = Info { any_location: false, ..Info::clone(&self.info) };
        let mut new = Self::of(memories.to_vec(), Arc::new(info));
        new.transfers = Arc::clone(&self.transfers);
        for (index, heap) in self.heaps.iter().enumerate() {
            ensure!(
                heap.reshape(memories.get(index).unwrap_or(&Memory::new("", Vec::new()))),
                CL_OUT_OF_RESOURCES,
                "what is allocated in {} cannot move, and lies outside the memories of the image's \
                 board; create the program first",
                self.name(index)
            );
            new.heaps.get_mut(index).into_iter().for_each(|new| *new = Arc::clone(heap));
        }
        Ok(new)
    }

    /// Undoes what [`rearranged`](Self::rearranged) did to the heaps.
    pub(super) fn restore_heaps(&self) {
        for (heap, memory) in self.heaps.iter().zip(&self.design.memories) {
            heap.reshape(memory);
        }
    }

    /// The bytes in use in each memory.
    pub fn usage(&self) -> Vec<u64> {
        self.heaps.iter().map(|heap| heap.used()).collect()
    }

    /// Says that a kernel is about to be allowed into any allocation.
    pub(super) fn note_indirect_access(&self) {
        self.indirect_access.store(true, Relaxed);
    }

    pub(super) fn had_indirect_access(&self) -> bool {
        self.indirect_access.load(Relaxed)
    }

    /// Aligns later allocations to this power of two, for kernels that rely on more than the usual.
    pub fn align_to(&self, alignment: u64) {
        if self.alignment.fetch_max(alignment, Relaxed) < alignment {
            self.heaps.iter().for_each(|heap| heap.align_to(alignment));
        }
    }

    pub(super) fn alignment(&self) -> u64 {
        self.alignment.load(Relaxed)
    }

    pub(super) fn heaps(&self) -> &[Arc<Heap>] {
        &self.heaps
    }

    pub(super) fn max_alloc_size(&self) -> usize {
        narrow(self.limits.max_alloc_size)
    }

    /// What the board's library offers.
    pub(super) fn info(&self) -> &Info {
        &self.info
    }

    /// Whether the library has any host memory that kernels can use.
    pub(super) fn offers_host_memory(&self) -> bool {
        self.info.host_usm.access || self.info.svm.coarse || self.info.mapped_memory
    }

    pub(super) fn name(&self, memory: usize) -> &str {
        &self.design.memories[memory].name
    }

    /// The number of banks of a memory.
    pub(super) fn banks(&self, memory: usize) -> usize {
        self.design.memories[memory].banks.len()
    }

    /// The memory that a buffer location selects.
    pub(super) fn at_location(&self, location: u32) -> Option<usize> {
        let default = || default_memory(&self.design.memories).filter(|_| self.info.any_location);
        self.design.memory_at_location(location).or_else(default)
    }

    /// The buffer location of a memory.
    pub(super) fn location_of(&self, memory: usize) -> Option<u32> {
        self.design.location_of(memory)
    }

    /// The locations and their names, for a message.
    pub(super) fn describe_locations(&self) -> String {
        let describe =
            |memory| Some(format!("{} ({})", self.location_of(memory)?, self.name(memory)));
        (0..self.heaps.len()).filter_map(describe).collect::<Vec<_>>().join(", ")
    }

    /// Whether the memory is on the board, and not the host's.
    pub(super) fn is_private(&self, memory: usize) -> bool {
        self.design.memories[memory].holds_device_allocations()
    }

    /// The memories that an argument with no location can reach, the default one first.
    pub(super) fn reachable(&self) -> &[usize] {
        &self.reachable
    }

    /// Where `size` bytes with no location go: the default memory, or else one that is large enough.
    pub(super) fn default_for(&self, size: usize) -> Option<usize> {
        let memories = &self.design.memories;
        let others =
            (0..memories.len()).filter(|&memory| memories[memory].holds_device_allocations());
        self.reachable.iter().copied().chain(others).find(|&memory| self.could_hold(memory, size))
    }

    /// Whether `size` bytes would fit in the memory if it were empty.
    pub(super) fn could_hold(&self, memory: usize, size: usize) -> bool {
        wide(size) <= capacity(&self.design.memories[memory])
    }

    /// The size of the smallest memory that buffers can be in.
    pub(super) fn smallest_capacity(&self) -> usize {
        let private = self.design.memories.iter().filter(|it| it.holds_device_allocations());
        private.map(capacity).min().map_or(usize::MAX, narrow)
    }

    /// Whether an argument wired to `memory`, or to the default one, can follow a pointer of this kind
    /// into the host's memory.
    pub(super) fn reaches_host(&self, memory: Option<usize>, kind: AllocTypes) -> bool {
        let takes = |&memory: &usize| {
            let memory = &self.design.memories[memory];
            memory.kind != MemoryKind::DevicePrivate
                || memory.alloc_types == AllocTypes::default()
                || memory.alloc_types.contains(kind)
        };
        memory.as_ref().map_or_else(|| self.reachable.iter().any(takes), takes)
    }

    /// Evicts the least recently used buffers until `size` bytes fit. No storage may be locked.
    pub(super) fn make_room(device: &OpenDevice, memory: usize, size: usize) -> Result<Room> {
        let heap = &device.memory().heaps[memory];
        if heap.obtainable() < wide(size) {
            return Ok(Room::Full);
        }
        // Giving up takes a whole pass over a fresh scan in which nothing left.
        let mut fruitless = None;
        while !heap.has_room(wide(size)) {
            let Some(victim) = heap.next_victim() else {
                if let Some(outcome) = fruitless {
                    return Ok(outcome);
                }
                heap.scan_for_victims();
                fruitless = Some(Room::Full);
                continue;
            };
            let eviction = match victim.storage.upgrade() {
                Some(storage) if storage.last_use() == victim.last_use => {
                    storage.evict(device, memory)?
                }
                Some(_) => Eviction::Pinned,
                None => Eviction::Done,
            };
            match eviction {
                Eviction::Done => fruitless = None,
                Eviction::Pinned => fruitless = fruitless.and(Some(Room::Pinned)),
                Eviction::Refused => {}
            }
        }
        Ok(Room::Made)
    }

    /// The error for `size` bytes that do not fit.
    pub(super) fn full(device: &OpenDevice, memory: usize, size: usize) -> Error {
        let this = device.memory();
        error!(
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "memory {} of {} has no room for {size} bytes in one piece: {} of its {} bytes are in use",
            this.name(memory),
            device.device().name(),
            this.heaps[memory].used(),
            capacity(&this.design.memories[memory]),
        )
    }
}

/// What to allocate, and where.
#[derive(Debug, Clone, Copy)]
pub(super) struct BlockRequest {
    /// The index of the memory.
    pub memory: usize,
    /// The exact size.
    pub size: usize,
    /// The bank to start in, from 1. 0 is any.
    pub bank: usize,
    /// Whether it goes into the first hole that fits, whatever the bank, and with no red zone.
    pub is_packed: bool,
    /// What a checking board should call it. Nothing for room that is set aside and never accessed.
    pub purpose: Option<Purpose>,
}

/// A range of one of a board's memories, freed on drop.
pub(super) struct Block {
    device: Arc<OpenDevice>,
    request: BlockRequest,
    address: u64,
    backing: Backing,
    /// Whether a kernel may have written it since the constant cache last saw all of it written.
    kernel_wrote: AtomicBool,
    /// Whether the board has been asked to [populate](Self::populate) any of it.
    is_populated: AtomicBool,
}

enum Backing {
    /// A part of the memory's heap.
    Heap(HeapRange),
    /// The memory is the host's, so the board's library allocates it.
    Host(Box<Piece>),
}

impl Block {
    /// Allocates if there is room as things stand.
    pub fn try_new(
        device: &Arc<OpenDevice>,
        request: BlockRequest,
        occupant: Occupant,
    ) -> Result<Option<Self>> {
        let BlockRequest { memory, size, bank, is_packed, purpose } = request;
        let (address, backing) = if device.memory().is_private(memory) {
            let heap = &device.memory().heaps[memory];
            let taken = if is_packed {
                heap.allocate_packed(wide(size), occupant)
            } else {
                heap.allocate(wide(size), bank, occupant)
            };
            let Some(taken) = taken else { return Ok(None) };
            let address = taken.range.start;
            purpose
                .inspect(|&purpose| device.board().note_allocation(address, wide(size), purpose));
            (address, Backing::Heap(taken))
        } else {
            let source = Source::visible_to(std::slice::from_ref(device));
            let piece = device.memory().shared_pool.allocate(source, size)?;
            (piece.device_address(), Backing::Host(Box::new(piece)))
        };
        Ok(Some(Self {
            device: Arc::clone(device),
            request,
            address,
            backing,
            kernel_wrote: AtomicBool::new(false),
            is_populated: AtomicBool::new(false),
        }))
    }

    /// Allocates for good, and evicts buffers if it must.
    pub fn fixed(device: &Arc<OpenDevice>, request: BlockRequest) -> Result<Self> {
        let occupant =
            || if request.purpose.is_some() { Occupant::Fixed } else { Occupant::Vacant };
        loop {
            if let Some(block) = Self::try_new(device, request, occupant())? {
                return Ok(block);
            }
            if DeviceMemory::make_room(device, request.memory, request.size)? != Room::Made {
                return Err(DeviceMemory::full(device, request.memory, request.size));
            }
        }
    }

    pub fn device(&self) -> &Arc<OpenDevice> {
        &self.device
    }

    /// Says that a kernel is about to get it for writing.
    pub fn note_kernel_write(&self) {
        self.kernel_wrote.store(true, Relaxed);
    }

    /// Whether there is any point in [`populate`](Self::populate).
    pub fn is_unpopulated(&self) -> bool {
        !self.is_populated.load(Relaxed)
            && matches!(self.backing, Backing::Heap(_))
            && self.device.board().populates()
    }

    /// Tells the board that a kernel is likely to write a range.
    pub fn populate(&self, range: Range<usize>) {
        self.is_populated.store(true, Relaxed);
        self.device.board().populate(self.address + wide(range.start), wide(range.len()));
    }

    /// Whether a constant cache may hold older bytes of it.
    pub fn may_be_stale_in_cache(&self) -> bool {
        self.kernel_wrote.load(Relaxed)
    }

    /// Has the host write a range again, which takes it out of the constant cache.
    pub fn rewrite(&self, range: Range<usize>) -> Result<()> {
        let place = self.place().part(range);
        place.relay(place)?;
        if place.len() == self.request.size {
            self.kernel_wrote.store(false, Relaxed);
        }
        Ok(())
    }

    /// The index of its memory.
    pub fn memory(&self) -> usize {
        self.request.memory
    }

    pub fn is_on(&self, device: &OpenDevice) -> bool {
        std::ptr::eq(&*self.device, device)
    }

    /// The untagged address on the board.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The address as a kernel gets it for a buffer.
    pub fn buffer_address(&self) -> u64 {
        match self.backing {
            Backing::Heap(_) => address::tag_buffer(self.address, self.device.index()),
            Backing::Host(_) => self.address,
        }
    }

    /// The address as the application gets it: tagged, so that the host cannot follow it.
    pub fn pointer(&self) -> u64 {
        match self.backing {
            Backing::Heap(_) => address::tag_usm(self.address, self.device.index()),
            Backing::Host(_) => self.address,
        }
    }

    /// Where its bytes are, for a transfer.
    pub fn place(&self) -> Place<'_> {
        match &self.backing {
            Backing::Heap(_) => {
                Place::Board { device: &self.device, address: self.address, len: self.request.size }
            }
            Backing::Host(piece) => Place::Host(piece.span()),
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Backing::Heap(taken) = &self.backing {
            let (board, size) = (self.device.board(), self.request.size);
            if self.request.purpose.is_some() {
                board.note_allocation(self.address, wide(size), Purpose::Freed);
                if size >= DISCARD_FROM {
                    board.discard(self.address, wide(size));
                }
            }
            self.device.memory().heaps[self.request.memory].release(taken);
        }
    }
}

/// Board memory for the runtime's own use, such as a printf buffer. It keeps the board open.
pub struct Scratch(Block);

impl Scratch {
    /// Allocates `size` bytes that an argument with no location can reach.
    pub fn new(device: &Arc<OpenDevice>, size: u64) -> Result<Self> {
        let mut outcome =
            Err(error!(CL_OUT_OF_RESOURCES, "{} has no global memory", device.device().name()));
        for &memory in device.memory().reachable() {
            outcome = Block::fixed(
                device,
                BlockRequest {
                    memory,
                    size: narrow(size),
                    bank: 0,
                    is_packed: false,
                    purpose: Some(Purpose::Buffer),
                },
            );
            if outcome.is_ok() {
                break;
            }
        }
        outcome.map(Self)
    }

    /// The address to give a kernel.
    pub fn address(&self) -> u64 {
        self.0.buffer_address()
    }

    /// Reads the bytes at `offset`.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.part(offset, bytes.len())?.read(bytes)
    }

    /// Writes the bytes at `offset`.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.part(offset, bytes.len())?.write(bytes)
    }

    fn part(&self, offset: u64, len: usize) -> Result<Place<'_>> {
        let (start, size) = (narrow(offset), self.0.request.size);
        ensure!(
            start <= size && len <= size - start,
            CL_OUT_OF_RESOURCES,
            "{len} bytes at offset {offset} do not fit in an internal block of {size} bytes"
        );
        Ok(self.0.place().part(start..start + len))
    }
}
