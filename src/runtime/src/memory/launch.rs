//! The memory of a kernel launch: checking its pointers, and holding its buffers in place.

use std::sync::{Arc, Weak};

use fabricl_format::autodiscovery::AllocTypes;
use fabricl_format::registers::address;
use opencl_sys::{CL_INVALID_ARG_VALUE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_READ_ONLY};
use smallvec::SmallVec;

use super::allocation::{Allocation, AllocationKind, Backing, ContextMemory, is_tagged};
use super::buffer::Buffer;
use super::copies::{Intent, Lease, Locked, Site};
use super::device::{Block, DeviceMemory, Room};
use super::storage::{Storage, tick};
use super::{SMALL_MOVE, wide};
use crate::{Context, Event, OpenDevice, Result, ensure, error, settings};

/// What a kernel may do through an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// It points to constant memory.
    Read,
    /// It points to `const` global memory, which a kernel can cast away.
    Const,
    /// Anything.
    Write,
}

/// How much [`Operands::bind`] may move.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moves {
    /// Nothing: an earlier launch may still write the buffers.
    Forbidden,
    /// Little enough not to hold up the thread.
    Small,
    /// Whatever it takes, evictions included.
    Allowed,
}

/// A pointer that the application gave a kernel. It keeps nothing alive.
///
/// Any value is allowed, since only following a bad one is a mistake.
#[derive(Clone)]
pub struct Pointer {
    address: u64,
    target: Target,
}

#[derive(Clone)]
enum Target {
    Unknown,
    Allocation(Weak<Allocation>),
    Buffer(Weak<Buffer>),
}

impl ContextMemory {
    /// Finds what a USM pointer, an SVM pointer or a buffer's device address points into.
    pub fn pointer(&self, address: u64) -> Pointer {
        let allocation = self.find(address).map(|found| Target::Allocation(Arc::downgrade(&found)));
        let buffer = || {
            self.addressed
                .read()
                .get(address)
                .map(|(_, buffer)| Target::Buffer(Weak::clone(buffer)))
        };
        Pointer { address, target: allocation.or_else(buffer).unwrap_or(Target::Unknown) }
    }
}

impl Pointer {
    /// The value.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Whether it pointed into an allocation or buffer of the context.
    pub fn is_known(&self) -> bool {
        !matches!(self.target, Target::Unknown)
    }

    /// Refuses a pointer that a kernel on `device` cannot follow through an argument wired to `memory`.
    pub fn check(&self, device: &OpenDevice, memory: Option<usize>) -> Result<()> {
        match &self.target {
            Target::Allocation(allocation) => allocation
                .upgrade()
                .map_or(Ok(()), |allocation| self.check_allocation(&allocation, device, memory)),
            Target::Buffer(buffer) => {
                let Some(buffer) = buffer.upgrade() else { return Ok(()) };
                let locked = buffer.storage()?.lock();
                let named = |block: &Block| {
                    !is_tagged(self.address)
                        || block.device().index() == address::device_of(self.address)
                };
                locked
                    .replica_where(0, named)
                    .map_or(Ok(()), |(_, block)| self.check_block(block, device, memory))
            }
            Target::Unknown => Ok(()),
        }
    }

    fn check_block(&self, block: &Block, device: &OpenDevice, memory: Option<usize>) -> Result<()> {
        ensure!(
            block.is_on(device),
            CL_INVALID_ARG_VALUE,
            "{:#x} points into the memory of another board: {}, not {}",
            self.address,
            block.device().device().name(),
            device.device().name()
        );
        self.check_memory(device, Some(block.memory()), memory)
    }

    fn check_memory(
        &self,
        device: &OpenDevice,
        actual: Option<usize>,
        wanted: Option<usize>,
    ) -> Result<()> {
        let Some((actual, wanted)) = actual.zip(wanted) else { return Ok(()) };
        ensure!(
            actual == wanted,
            CL_INVALID_ARG_VALUE,
            "{:#x} points into memory {}, but the argument's buffer_location is {}, and a pointer cannot move",
            self.address,
            device.memory().name(actual),
            device.memory().name(wanted)
        );
        Ok(())
    }

    fn check_allocation(
        &self,
        allocation: &Allocation,
        device: &OpenDevice,
        memory: Option<usize>,
    ) -> Result<()> {
        let piece = match &allocation.backing {
            Backing::Board(block) => return self.check_block(block, device, memory),
            Backing::Host { piece, .. } => piece,
        };
        let (address, kind) = (self.address, allocation.kind.name());
        ensure!(
            piece.is_visible_to(device),
            CL_INVALID_ARG_VALUE,
            "{address:#x} points into {kind} of another board than {}",
            device.device().name()
        );
        let Some(wanted) = memory else { return Ok(()) };
        if let Some(location) = allocation.location {
            return self.check_memory(device, device.memory().at_location(location), memory);
        }
        let needed = if allocation.kind == AllocationKind::Shared {
            AllocTypes::SHARED
        } else {
            AllocTypes::HOST
        };
        ensure!(
            device.memory().reaches_host(memory, needed),
            CL_INVALID_ARG_VALUE,
            "{address:#x} points into {kind}, but the argument's buffer_location is {}, which takes none",
            device.memory().name(wanted)
        );
        Ok(())
    }
}

struct Operand {
    buffer: Arc<Buffer>,
    memory: Option<usize>,
    access: Access,
    /// Its place among those that [`Operands::add_buffer`] was given.
    slot: Option<usize>,
}

/// Everything in memory that one launch may touch. It keeps all of it alive.
#[derive(Default)]
pub struct Operands {
    buffers: SmallVec<[Operand; 4]>,
    slots: usize,
    allocations: SmallVec<[Arc<Allocation>; 4]>,
    indirect: bool,
}

/// What came of [`Operands::bind`].
#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one, and boxing would allocate"
)]
pub enum Bound {
    /// The launch can start.
    Ready(Pins),
    /// More would have to move than was allowed; or, with [`Moves::Allowed`], other commands hold the
    /// room that the launch needs, so it should try again later.
    Blocked,
}

/// Why one buffer could not be bound.
enum Obstacle {
    Moves,
    Room(usize),
}

impl Operands {
    /// Adds a buffer for an argument wired to `memory`. Returns the slot for [`Pins::address`].
    pub fn add_buffer(
        &mut self,
        buffer: Arc<Buffer>,
        memory: Option<usize>,
        access: Access,
    ) -> usize {
        let access = if buffer.flags() & CL_MEM_READ_ONLY != 0 { Access::Read } else { access };
        self.buffers.push(Operand { buffer, memory, access, slot: Some(self.slots) });
        self.slots += 1;
        self.slots - 1
    }

    /// Adds what a pointer points into, if that still exists.
    pub fn add_pointer(&mut self, pointer: Pointer) {
        match pointer.target {
            Target::Allocation(allocation) => self.allocations.extend(allocation.upgrade()),
            Target::Buffer(buffer) => {
                let operand =
                    |buffer| Operand { buffer, memory: None, access: Access::Write, slot: None };
                self.buffers.extend(buffer.upgrade().map(operand));
            }
            Target::Unknown => {}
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

    /// Puts each buffer where its argument needs it, and pins it there.
    pub fn bind(
        &self,
        context: &Arc<Context>,
        device: &Arc<OpenDevice>,
        moves: Moves,
    ) -> Result<Bound> {
        let mut compacted = SmallVec::<[usize; 2]>::new();
        loop {
            let (operand, memory) = match self.try_bind(device, moves, !compacted.is_empty())? {
                Ok(mut pins) => {
                    self.hold_allocations(context, &mut pins);
                    return Ok(Bound::Ready(pins));
                }
                Err((_, Obstacle::Moves)) => return Ok(Bound::Blocked),
                Err((operand, Obstacle::Room(memory))) => (operand, memory),
            };
            // The launch's own buffers may lie so that the gaps between them are too small. They are
            // unpinned now, so room can be made for all of them in one piece.
            let needed = self.movable_bytes(device, memory)?;
            let room = DeviceMemory::make_room(device, memory, needed)?;
            if room == Room::Pinned || (room == Room::Made && compacted.contains(&memory)) {
                return Ok(Bound::Blocked);
            }
            if room == Room::Full {
                let size = operand.buffer.storage()?.size();
                let cause = DeviceMemory::full(device, memory, size);
                return Err(error!(
                    CL_MEM_OBJECT_ALLOCATION_FAILURE,
                    "the launch needs {needed} bytes of buffers at once, and {cause}"
                ));
            }
            compacted.push(memory);
        }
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

    fn try_bind(
        &self,
        device: &Arc<OpenDevice>,
        moves: Moves,
        packed: bool,
    ) -> Result<Result<Pins, (&Operand, Obstacle)>> {
        let mut pins = Pins::default();
        pins.addresses.resize(self.slots, 0);
        if self.buffers.is_empty() {
            return Ok(Ok(pins));
        }
        let now = tick();
        // Where one buffer is in two memories at once, the copy that is claimed last is the one that counts.
        let writers = self.buffers.iter().filter(|operand| operand.access == Access::Write);
        for operand in
            self.buffers.iter().filter(|operand| operand.access != Access::Write).chain(writers)
        {
            match operand.bind(device, moves, packed, now)? {
                Ok((lease, address)) => {
                    operand.slot.inspect(|&slot| {
                        pins.addresses[slot] = address + wide(operand.buffer.origin())
                    });
                    pins.buffers.push((lease, Arc::clone(&operand.buffer)));
                }
                Err(obstacle) => return Ok(Err((operand, obstacle))),
            }
        }
        self.check_aliases(&pins)?;
        Ok(Ok(pins))
    }

    /// Refuses a launch that could write the same bytes in two memories, since one write would be lost.
    fn check_aliases(&self, pins: &Pins) -> Result<()> {
        let writers = self
            .buffers
            .iter()
            .filter(|operand| operand.access == Access::Write && operand.slot.is_some());
        if writers.clone().all(|operand| operand.memory.is_none()) {
            return Ok(());
        }
        let base = |operand: &Operand| {
            operand.slot.map(|slot| pins.addresses[slot] - wide(operand.buffer.origin()))
        };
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

    fn hold_allocations(&self, context: &Context, pins: &mut Pins) {
        pins.allocations.clone_from(&self.allocations);
        if settings().check {
            pins.allocations.extend(if self.indirect {
                context.memory().watched()
            } else {
                Vec::new()
            });
            for allocation in &pins.allocations {
                allocation.watch.iter().for_each(|watch| {
                    watch.open(context, 0..allocation.size(), "at the next launch")
                });
            }
        }
    }
}

impl Operand {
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

    fn bind(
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
        let allowance = match moves {
            Moves::Forbidden => 0,
            Moves::Small => SMALL_MOVE,
            Moves::Allowed => usize::MAX,
        };
        if locked.missing(site, &range) > allowance {
            return Ok(Err(Obstacle::Moves));
        }
        let lease = locked.acquire(
            site,
            range,
            if self.access == Access::Read { Intent::Read } else { Intent::Modify },
        )?;
        let address = match &lease {
            Lease::Replica(block) if storage.placement().addressed => block.pointer(),
            Lease::Replica(block) => block.buffer_address(),
            _ => in_place.unwrap_or(0),
        };
        Ok(Ok((lease, address)))
    }
}

/// The allocations of a launch that is being enqueued.
pub struct Uses {
    allocations: SmallVec<[Arc<Allocation>; 4]>,
    indirect: bool,
}

impl Uses {
    /// Makes a blocking free of any of them wait for `event`.
    pub fn note(self, context: &Context, event: &Arc<Event>) {
        self.allocations.iter().for_each(|allocation| allocation.users.add(event));
        if self.indirect {
            context.memory().indirect_users.add(event);
        }
    }
}

/// Holds a launch's memory alive and in place until it is dropped.
///
/// That may be the end of a buffer, and so run the application's destructor callbacks.
#[derive(Default)]
pub struct Pins {
    addresses: SmallVec<[u64; 4]>,
    /// The lease comes first, so that the buffer's memory is free by the time its callbacks run.
    buffers: SmallVec<[(Lease, Arc<Buffer>); 4]>,
    allocations: SmallVec<[Arc<Allocation>; 4]>,
}

impl Pins {
    /// The value of the argument that [`Operands::add_buffer`] gave this slot.
    pub fn address(&self, slot: usize) -> u64 {
        self.addresses[slot]
    }
}

impl Drop for Pins {
    fn drop(&mut self) {
        for allocation in &self.allocations {
            allocation.watch.iter().for_each(|watch| watch.close(&(0..allocation.size())));
        }
    }
}
