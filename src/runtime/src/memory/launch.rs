//! The memory of a kernel launch, and holding it in place.

mod populate;
mod union;

use std::sync::Arc;

use fabricl_format::finding;
use fabricl_hal::ArgumentNote;
use opencl_sys::{CL_INVALID_ARG_VALUE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_READ_ONLY};

pub use union::{Relocations, Union};

use super::allocation::Allocation;
use super::buffer::Buffer;
use super::coherence::Locked;
use super::constant::Source;
use super::copies::{Intent, Lease, Site};
use super::device::{Block, DeviceMemory, Room};
use super::place::Place;
use super::pointer::{Pointer, Target};
use super::storage::{Storage, tick};
use super::uses::Uses;
use super::{SMALL_MOVE, wide};
use crate::{Context, OpenDevice, Result, ensure, error, settings};

/// What a kernel may do through an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It points to constant memory, which is read through a cache.
    Constant,
    /// It points to a buffer that kernels may only read.
    Read,
    /// It points to `const` global memory, which a kernel can cast away.
    Const,
    /// Anything.
    Write,
}

/// How much [`Operands::pin`] may move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moves {
    /// Nothing: an earlier launch may still write the buffers.
    Forbidden,
    /// Little enough not to hold up the thread.
    Small,
    /// Whatever it takes, evictions included.
    Allowed,
}

impl Moves {
    /// The most bytes of one buffer that may move.
    fn allowance(self) -> usize {
        match self {
            Self::Forbidden => 0,
            Self::Small => SMALL_MOVE,
            Self::Allowed => usize::MAX,
        }
    }
}

struct Operand {
    /// While it is pinned: its copy, and the address of the whole storage there. This comes first, so
    /// that the buffer's memory is free by the time its callbacks run.
    pin: Option<(Lease, u64)>,
    buffer: Arc<Buffer>,
    memory: Option<usize>,
    access: Access,
    /// Where its address goes in the packed arguments, unless the kernel has that already.
    offset: Option<usize>,
}

/// A pointer that is a `constant` argument.
#[derive(Clone, Copy)]
struct ConstantPointer {
    address: u64,
    /// Where it lies in the packed arguments.
    offset: usize,
    memory: Option<usize>,
    owner: Owner,
}

/// What a pointer points into, as an index among the launch's.
#[derive(Clone, Copy)]
enum Owner {
    Allocation(usize),
    Buffer(usize),
}

/// What a launch has for the sake of the constant cache.
#[derive(Default)]
struct Constants {
    pointers: Vec<ConstantPointer>,
    /// While it is pinned: the copies that stand in for arguments, each with an offset and an address.
    copies: Vec<(Block, usize, u64)>,
}

/// Everything in memory that one launch may touch. It keeps all of it alive.
///
/// Dropping it may be the end of a buffer, and so run the application's destructor callbacks.
#[derive(Default)]
pub struct Operands {
    buffers: Vec<Operand>,
    allocations: Vec<Arc<Allocation>>,
    /// While it is pinned: the allocations whose watches let the kernel write.
    opened: Vec<Arc<Allocation>>,
    indirect: bool,
    constants: Option<Box<Constants>>,
    /// For a board that checks accesses: each pointer, with its place in the packed bytes unless it is local.
    pub notes: Vec<(ArgumentNote, Option<usize>)>,
}

/// Why one buffer could not be pinned.
enum Obstacle {
    Moves,
    Room(usize),
}

impl Operands {
    /// No operands, with room for so many buffers.
    pub fn with_capacity(buffers: usize) -> Self {
        let (allocations, opened, indirect, constants, notes) = Default::default();
        Self {
            buffers: Vec::with_capacity(buffers),
            allocations,
            opened,
            indirect,
            constants,
            notes,
        }
    }

    /// Adds a buffer for the argument at `offset` in the packed bytes, which is wired to `memory`.
    pub fn add_buffer(
        &mut self,
        buffer: Arc<Buffer>,
        offset: usize,
        memory: Option<usize>,
        access: Access,
    ) {
        let only_read = buffer.flags() & CL_MEM_READ_ONLY != 0 && access != Access::Constant;
        let access = if only_read { Access::Read } else { access };
        self.buffers.push(Operand { pin: None, buffer, memory, access, offset: Some(offset) });
    }

    /// Adds what a pointer points into, if that still exists.
    pub fn add_pointer(&mut self, pointer: &Pointer) {
        if let Some(Owner::Allocation(index)) = self.add_target(pointer, Access::Write) {
            self.allocations[index].block().inspect(|block| block.note_kernel_write());
        }
    }

    /// The same for the `constant` argument at `offset` in the packed bytes, which is wired to `memory`.
    pub fn add_constant_pointer(
        &mut self,
        pointer: &Pointer,
        offset: usize,
        memory: Option<usize>,
    ) {
        if let Some(owner) = self.add_target(pointer, Access::Constant) {
            let pointer = ConstantPointer { address: pointer.address(), offset, memory, owner };
            self.constants.get_or_insert_default().pointers.push(pointer);
        }
    }

    fn add_target(&mut self, pointer: &Pointer, access: Access) -> Option<Owner> {
        match &pointer.target {
            Target::Allocation(allocation) => {
                self.allocations.push(allocation.upgrade()?);
                Some(Owner::Allocation(self.allocations.len() - 1))
            }
            Target::Buffer(buffer) => {
                let buffer = buffer.upgrade()?;
                self.buffers.push(Operand {
                    pin: None,
                    buffer,
                    memory: None,
                    access,
                    offset: None,
                });
                Some(Owner::Buffer(self.buffers.len() - 1))
            }
            Target::Unknown => None,
        }
    }

    /// Says that the kernel may follow pointers into any allocation of the context.
    pub fn set_indirect(&mut self) {
        self.indirect = true;
    }

    /// The allocations that it uses, to be told of the launch's event once there is one.
    pub fn uses(&self) -> Uses {
        Uses { allocations: self.allocations.clone(), indirect: self.indirect }
    }

    /// The same memory for another launch. It must not be pinned.
    pub fn duplicate(&self) -> Self {
        let pointers = self.constants.as_ref().map_or(&[][..], |it| &it.pointers);
        for (index, allocation) in self.allocations.iter().enumerate() {
            let is_this =
                |it: &ConstantPointer| matches!(it.owner, Owner::Allocation(i) if i == index);
            if let Some(block) = allocation.block().filter(|_| !pointers.iter().any(is_this)) {
                block.note_kernel_write();
            }
        }
        let constants = || Box::new(Constants { pointers: pointers.to_vec(), copies: Vec::new() });
        Self {
            buffers: self.buffers.iter().map(Operand::unpinned).collect(),
            allocations: self.allocations.clone(),
            opened: Vec::new(),
            indirect: self.indirect,
            constants: self.constants.is_some().then(constants),
            notes: self.notes.clone(),
        }
    }

    /// Adds to the notes which buffers the host has mapped now, and says whether it has any.
    #[cold]
    pub fn note_mappings(&mut self) -> bool {
        for (note, offset) in self.notes.iter_mut().filter(|(_, offset)| offset.is_some()) {
            let buffer = self.buffers.iter().find(|it| it.offset == *offset).map(|it| &it.buffer);
            note.mapped_for_writing =
                buffer.and_then(|it| it.storage().ok()?.mapped.for_writing(&it.range()));
        }
        self.notes.iter().any(|(note, _)| note.mapped_for_writing.is_some())
    }

    /// Puts each buffer where its argument needs it, pins it there, and says whether that could be
    /// done. It cannot if more would have to move than is allowed or, with [`Moves::Allowed`], if other
    /// commands hold the room for now.
    ///
    /// Whatever the outcome, a launch that does not start must be [unpinned](Self::unpin).
    pub fn pin(
        &mut self,
        context: &Context,
        device: &Arc<OpenDevice>,
        moves: Moves,
    ) -> Result<bool> {
        let mut compacted = Vec::new();
        loop {
            let (index, memory) = match self.try_pin(device, moves, !compacted.is_empty())? {
                Ok(()) => {
                    if device.board().has_constant_cache() && !self.copy_constants(device, moves)? {
                        return Ok(false);
                    }
                    self.open_watches(context);
                    return Ok(true);
                }
                Err((_, Obstacle::Moves)) => return Ok(false),
                Err((index, Obstacle::Room(memory))) => (index, memory),
            };
            self.unpin();
            // The launch's own buffers may lie so that the gaps between them are too small. They are
            // unpinned now, so room can be made for all of them in one piece.
            let needed = self.movable_bytes(device, memory)?;
            let room = DeviceMemory::make_room(device, memory, needed)?;
            if room == Room::Pinned || (room == Room::Made && compacted.contains(&memory)) {
                return Ok(false);
            }
            if room == Room::Full {
                let size = self.buffers[index].buffer.storage()?.size();
                let cause = DeviceMemory::full(device, memory, size);
                return Err(error!(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "the launch needs {needed} bytes of buffers at once, and {cause}"
                ));
            }
            compacted.push(memory);
        }
    }

    /// Lets the buffers move again.
    pub fn unpin(&mut self) {
        self.buffers.iter_mut().for_each(|operand| operand.pin = None);
        self.constants.iter_mut().for_each(|constants| constants.copies.clear());
        self.close_watches();
    }

    /// Writes the pinned buffers' addresses into the packed arguments.
    pub fn write_addresses(&self, args: &mut [u8]) {
        for operand in &self.buffers {
            if let (Some(offset), Some(address)) = (operand.offset, operand.address()) {
                args[offset..][..size_of::<u64>()].copy_from_slice(&address.to_le_bytes());
            }
        }
        let Some(Constants { pointers, copies }) = self.constants.as_deref() else { return };
        let pointers = pointers.iter().map(|pointer| (pointer.offset, pointer.address));
        for (offset, address) in pointers.chain(copies.iter().map(|copy| (copy.1, copy.2))) {
            args[offset..][..size_of::<u64>()].copy_from_slice(&address.to_le_bytes());
        }
    }

    /// Copies what the constant cache could give stale, and says whether that could be done.
    fn copy_constants(&mut self, device: &Arc<OpenDevice>, moves: Moves) -> Result<bool> {
        if self.indirect {
            device.memory().note_indirect_access();
        }
        let buffers = self.buffers.iter().filter(|operand| operand.access == Access::Constant);
        let in_host_memory = buffers.filter_map(|operand| {
            let source = operand.source().filter(|it| matches!(it.place, Place::Host(_)))?;
            Some((operand.offset?, source.start, source))
        });
        let pointers = self.constants.iter().flat_map(|constants| &constants.pointers);
        let pointers =
            pointers.filter_map(|&ConstantPointer { address, offset, memory, owner }| {
                let source = match owner {
                    Owner::Buffer(index) => self.buffers[index].source()?,
                    Owner::Allocation(index) => {
                        let it = &self.allocations[index];
                        Source { place: it.place(), start: it.base(), block: it.block(), memory }
                    }
                };
                Some((offset, address, Source { memory, ..source }))
            });
        let mut copies = Vec::new();
        for (offset, address, source) in in_host_memory.chain(pointers) {
            let Some(memory) = source.needs_copy_in(device) else { continue };
            if source.place.len() > moves.allowance() {
                return Ok(false);
            }
            let Some((block, start)) = source.copy(device, memory, moves == Moves::Allowed)? else {
                return Ok(false);
            };
            copies.push((block, offset, start.wrapping_add(address.wrapping_sub(source.start))));
        }
        if !copies.is_empty() {
            self.constants.get_or_insert_default().copies = copies;
        }
        Ok(true)
    }

    /// The room that the launch's buffers take in `memory`, leaving out those that are there to stay.
    fn movable_bytes(&self, device: &OpenDevice, memory: usize) -> Result<usize> {
        let mut counted: Vec<&Arc<Storage>> = Vec::new();
        for operand in &self.buffers {
            let storage = operand.buffer.storage()?;
            let locked = storage.lock();
            let stays = storage.placement().stays() && locked.replica_in(device, memory).is_some();
            let here = operand.in_place(storage, device).is_none()
                && operand.memory(&locked, storage, device)? == memory;
            if here && !stays && !counted.iter().any(|other| Arc::ptr_eq(other, storage)) {
                counted.push(storage);
            }
        }
        Ok(counted.iter().map(|storage| storage.size().next_multiple_of(super::BASE_ALIGN)).sum())
    }

    /// Pins the buffers, or gives the index of one that cannot be.
    fn try_pin(
        &mut self,
        device: &Arc<OpenDevice>,
        moves: Moves,
        packed: bool,
    ) -> Result<Result<(), (usize, Obstacle)>> {
        if self.buffers.is_empty() {
            return Ok(Ok(()));
        }
        let now = tick();
        // Where one buffer is in two memories at once, the copy that is made exclusive last is the one that counts.
        for writes in [false, true] {
            for (index, operand) in self.buffers.iter_mut().enumerate() {
                if (operand.access == Access::Write) == writes {
                    match operand.lease(device, moves, packed, now)? {
                        Ok(pin) => operand.pin = Some(pin),
                        Err(obstacle) => return Ok(Err((index, obstacle))),
                    }
                }
            }
        }
        self.check_aliases().map(Ok)
    }

    /// Refuses a launch that could write the same bytes in two memories, since one write would be lost.
    fn check_aliases(&self) -> Result<()> {
        let writers = self
            .buffers
            .iter()
            .filter(|operand| operand.access == Access::Write && operand.offset.is_some());
        if writers.clone().all(|operand| operand.memory.is_none()) {
            return Ok(());
        }
        let base = |operand: &Operand| operand.pin.as_ref().map(|&(_, base)| base);
        for (position, a) in writers.clone().enumerate() {
            for b in writers.clone().take(position) {
                let (here, there) = (a.buffer.range(), b.buffer.range());
                let same = Arc::ptr_eq(a.buffer.storage()?, b.buffer.storage()?)
                    && here.start < there.end
                    && there.start < here.end;
                ensure!(
                    !same || base(a) == base(b),
                    CL_INVALID_ARG_VALUE,
                    "one buffer is set on two arguments that write different memories; declare one of them const"
                );
            }
        }
        Ok(())
    }

    fn open_watches(&mut self, context: &Context) {
        if !settings().checks.contains(finding::Kind::UnmappedWrite) {
            return;
        }
        self.opened.clone_from(&self.allocations);
        if self.indirect {
            self.opened.extend(context.memory().watched());
        }
        for allocation in &self.opened {
            if let Some(watch) = allocation.watch() {
                watch.open(context, 0..allocation.size(), "at the next launch");
            }
        }
    }

    fn close_watches(&mut self) {
        while let Some(allocation) = self.opened.pop() {
            allocation.watch().iter().for_each(|watch| watch.close(&(0..allocation.size())));
        }
    }
}

impl Drop for Operands {
    fn drop(&mut self) {
        self.close_watches();
    }
}

impl Operand {
    fn unpinned(&self) -> Self {
        Self { pin: None, buffer: Arc::clone(&self.buffer), ..*self }
    }

    /// What the kernel is given for it, while it is pinned.
    fn address(&self) -> Option<u64> {
        self.pin.as_ref().map(|(_, base)| base + wide(self.buffer.origin()))
    }

    /// The bytes that the kernel gets, while it is pinned.
    fn source(&self) -> Option<Source<'_>> {
        let (lease, base) = self.pin.as_ref()?;
        Some(Source {
            place: lease.place().part(self.buffer.range()),
            start: base + wide(self.buffer.origin()),
            block: if let Lease::Replica(block) = lease { Some(block) } else { None },
            memory: self.memory,
        })
    }

    /// The address at which the kernel can use the buffer's host memory as it is.
    fn in_place(&self, storage: &Storage, device: &OpenDevice) -> Option<u64> {
        let address = storage.visible_address(device)?;
        let wants_board = self.memory.is_some_and(|memory| device.memory().is_private(memory));
        (!wants_board || storage.placement().addressed).then_some(address)
    }

    /// The memory that the buffer must be in: the argument's, or else any that the argument reaches.
    fn memory(&self, locked: &Locked<'_>, storage: &Storage, device: &OpenDevice) -> Result<usize> {
        let addressed = storage.placement().addressed;
        if let Some(memory) = self.memory.filter(|_| !addressed) {
            return Ok(memory);
        }
        let reachable = device.memory().reachable();
        let suits = |block: &Block| {
            block.is_on(device) && (addressed || reachable.contains(&block.memory()))
        };
        let current =
            locked.replica_where(self.buffer.origin(), suits).map(|(_, block)| block.memory());
        let preferred =
            || storage.preferred_memory(device).filter(|memory| reachable.contains(memory));
        let memory = current.or_else(preferred).or(reachable.first().copied());
        let memory = memory.ok_or_else(|| {
            error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} has no memory", device.device().name())
        })?;
        ensure!(
            self.memory.is_none_or(|wanted| wanted == memory),
            CL_INVALID_ARG_VALUE,
            "a buffer with a device address cannot leave memory {} for its argument's buffer_location",
            device.memory().name(memory)
        );
        Ok(memory)
    }

    /// Leases the copy that the kernel is to use, and gives its address.
    fn lease(
        &self,
        device: &Arc<OpenDevice>,
        moves: Moves,
        packed: bool,
        now: u64,
    ) -> Result<Result<(Lease, u64), Obstacle>> {
        let (storage, range) = (self.buffer.storage()?, self.buffer.range());
        storage.touch(now);
        let in_place = self.in_place(storage, device);
        let mut locked = storage.lock();
        let site = if in_place.is_some() {
            Site::Host
        } else {
            let memory = self.memory(&locked, storage, device)?;
            match locked.try_place(device, memory, packed)? {
                Some(site) => site,
                None if moves != Moves::Allowed => return Ok(Err(Obstacle::Moves)),
                None => {
                    drop(locked);
                    let Ok(placed) = storage.lock_in(device, memory)? else {
                        return Ok(Err(Obstacle::Room(memory)));
                    };
                    let site;
                    (locked, site) = placed;
                    site
                }
            }
        };
        let allowance = moves.allowance();
        if locked.missing(site, &range) > allowance {
            return Ok(Err(Obstacle::Moves));
        }
        let only_reads = matches!(self.access, Access::Constant | Access::Read);
        let intent = if only_reads { Intent::Read } else { Intent::Modify };
        let lease = locked.acquire(site, range.clone(), intent)?;
        if let Lease::Replica(block) = &lease {
            if !only_reads {
                block.note_kernel_write();
            } else if self.access == Access::Constant
                && self.offset.is_some()
                && block.may_be_stale_in_cache()
                && device.board().has_constant_cache()
            {
                if range.len() > allowance {
                    return Ok(Err(Obstacle::Moves));
                }
                block.rewrite(range)?;
            }
        }
        let address = match &lease {
            Lease::Replica(block) if storage.placement().addressed => block.pointer(),
            Lease::Replica(block) => block.buffer_address(),
            _ => in_place.unwrap_or(0),
        };
        Ok(Ok((lease, address)))
    }
}
