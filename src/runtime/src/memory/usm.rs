//! Allocating and freeing unified shared memory.

use std::sync::Arc;

use fabricl_hal::Allocation as Purpose;
use opencl_sys::*;

use super::allocation::{Allocation, AllocationKind, Backing, Summary};
use super::device::{Block, BlockRequest, DeviceMemory};
use super::pool::{Call, Source};
use super::properties::{Properties, check_bank, check_size, memory_at};
use super::{BASE_ALIGN, POINTERS_HOLD_TAGS};
use crate::{Context, Device, OpenDevice, Result, bail, ensure, error, settings};

const PLACEMENT_FLAGS: u64 =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// Allocates USM and returns its address. Device USM needs a `device`, and shared USM may have one.
pub fn allocate_usm(
    context: &Context,
    kind: AllocationKind,
    device: Option<&Device>,
    properties: &[u64],
    size: usize,
    alignment: u32,
) -> Result<u64> {
    let position = device.map(|device| context.position(device)).transpose()?;
    let devices =
        position.map_or(context.devices(), |position| &context.devices()[position..=position]);
    let properties = Properties::parse(properties, CL_MEM_ALLOC_FLAGS_INTEL)?;
    let flags = check_flags(kind, properties.allocation_flags)?;
    ensure!(
        alignment == 0 || (alignment.is_power_of_two() && alignment as usize <= BASE_ALIGN),
        CL_INVALID_VALUE,
        "an alignment of {alignment} is not a power of two up to {BASE_ALIGN}"
    );
    check_size(devices, size)?;
    let (backing, location) = if kind == AllocationKind::Device {
        let block = on_board(&devices[0], &properties, size)?;
        let location = devices[0].memory().location_of(block.memory());
        check_bank(context, &devices[0], location, properties.bank.unwrap_or(0));
        (Backing::Board(block), location)
    } else {
        (on_host(context, kind, devices, &properties, size)?, properties.location)
    };
    let device = position.and_then(|position| u8::try_from(position).ok());
    let summary = Summary { kind, device, flags, location: location.unwrap_or(0) };
    Ok(context.memory().register(Allocation::new(kind, properties.location, backing), summary))
}

/// Frees USM. If `blocking`, first waits for the commands that may use it. NULL is no allocation.
pub fn free_usm(context: &Context, address: u64, blocking: bool) -> Result<()> {
    if address == 0 {
        return Ok(());
    }
    let allocation = context.memory().unregister(context, address, false)?;
    if blocking {
        // Intel's runtime does not wait for kernels that merely might follow a pointer to it, and some
        // never end. The memory outlives them either way.
        let indirect = (!settings().lenient).then_some(&context.memory().indirect_users);
        for event in
            indirect.into_iter().chain([&allocation.users]).flat_map(|users| users.unfinished())
        {
            // A command that failed has reported that itself, and is done with the memory all the same.
            let _ = event.wait();
        }
        crate::scheduler::observe_finished();
    }
    Ok(())
}

/// The flags are hints, which memory that is coherent and stays in one place has no use for.
fn check_flags(kind: AllocationKind, flags: u64) -> Result<u8> {
    let allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL
        | if kind == AllocationKind::Shared { PLACEMENT_FLAGS } else { 0 };
    let valid = flags & !allowed == 0 && flags & PLACEMENT_FLAGS != PLACEMENT_FLAGS;
    let flags_if_valid = u8::try_from(flags).ok().filter(|_| valid);
    flags_if_valid.ok_or_else(|| {
        error!(CL_INVALID_PROPERTY, "{flags:#x} are not valid flags for {}", kind.name())
    })
}

fn on_board(device: &Arc<OpenDevice>, properties: &Properties, size: usize) -> Result<Block> {
    ensure!(
        POINTERS_HOLD_TAGS,
        CL_INVALID_OPERATION,
        "a device pointer has 64 bits, and this host's have {}: use a buffer",
        usize::BITS
    );
    let memory = match properties.location {
        Some(location) => memory_at(device, location)?,
        None => device.memory().default_for(size).unwrap_or(0),
    };
    ensure!(
        device.memory().is_private(memory),
        if properties.location.is_some() { CL_INVALID_PROPERTY } else { CL_INVALID_OPERATION },
        "memory {} of {} is the host's, and takes no device USM",
        device.memory().name(memory),
        device.device().name()
    );
    let request = BlockRequest {
        memory,
        size,
        bank: properties.bank.unwrap_or(0),
        is_packed: false,
        purpose: Some(Purpose::DeviceUsm),
    };
    let full =
        if properties.location.is_some() { CL_INVALID_PROPERTY } else { CL_OUT_OF_RESOURCES };
    Block::fixed(device, request).map_err(|error| error.with_code(full))
}

fn on_host(
    context: &Context,
    kind: AllocationKind,
    devices: &[Arc<OpenDevice>],
    properties: &Properties,
    size: usize,
) -> Result<Backing> {
    let shared = kind == AllocationKind::Shared;
    let offers = |device: &&Arc<OpenDevice>| {
        let info = device.memory().info();
        if shared { info.shared_usm.access } else { info.host_usm.access }
    };
    let capable: smallvec::SmallVec<[_; 2]> = devices.iter().filter(offers).cloned().collect();
    let Some(first) = capable.first() else {
        bail!(CL_INVALID_OPERATION, "{} offers no {}", devices[0].device().name(), kind.name());
    };
    let memory = properties.location.map(|location| memory_at(first, location)).transpose()?;
    let _reserve = memory.map(|memory| reserve(first, memory, size)).transpose()?.flatten();
    // Memory shared with several boards is host memory, since a library shares with one at a time.
    let call = if shared && capable.len() == 1 { Call::Shared } else { Call::Host };
    let location = memory.and_then(|memory| first.memory().location_of(memory));
    let source = Source { call, devices: &capable, location };
    let purpose = if shared { Purpose::SharedUsm } else { Purpose::HostUsm };
    Ok(Backing::Host {
        piece: context.memory().pools.allocate(source, size, BASE_ALIGN, purpose)?,
        _reserve,
    })
}

/// Counts an allocation against the memory that its location names, so that a full one refuses.
fn reserve(device: &Arc<OpenDevice>, memory: usize, size: usize) -> Result<Option<Box<Block>>> {
    let outcome = if device.memory().is_private(memory) {
        Block::fixed(
            device,
            BlockRequest { memory, size, bank: 0, is_packed: false, purpose: None },
        )
        .map(|block| Some(Box::new(block)))
    } else if device.memory().could_hold(memory, size) {
        Ok(None)
    } else {
        Err(DeviceMemory::full(device, memory, size))
    };
    outcome.map_err(|error| error.with_code(CL_INVALID_PROPERTY))
}
