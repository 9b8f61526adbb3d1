//! Mapping buffers and images into the host's memory.
//!
//! A mapping points into the buffer's host copy: its home if it has one, and otherwise pages that last
//! until the last mapping ends. All mappings of one buffer therefore alias.

use std::sync::Arc;

use fabricl_format::finding::Kind;
use fabricl_os::sync::Mutex;
use opencl_sys::*;

use super::SMALL_MOVE;
use super::buffer::{Buffer, Mapping};
use super::copies::{Intent, Site};
use super::home::Home;
use super::mapped::Region;
use super::shape::Shape;
use super::storage::Storage;
use crate::{Event, Execution, Progress, Queue, Request, Result, ensure, error, rank, settings};

/// Checks the arguments that every map has. No flags at all allow both reading and writing.
pub(super) fn check_map_flags(flags: cl_map_flags, size: usize) -> Result<Intent> {
    ensure!(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
    match flags {
        CL_MAP_READ => Ok(Intent::Read),
        CL_MAP_WRITE_INVALIDATE_REGION => Ok(Intent::Overwrite),
        _ if flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 => Ok(Intent::Modify),
        _ => Err(error!(CL_INVALID_VALUE, "{flags:#x} is not a valid set of map flags")),
    }
}

/// Enqueues a map of `size` bytes at `offset`. Returns where they will be.
pub fn map_buffer(
    queue: &Arc<Queue>,
    request: &Request,
    buffer: &Arc<Buffer>,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<(*mut u8, Arc<Event>)> {
    buffer.refuse_image()?;
    map(queue, CL_COMMAND_MAP_BUFFER, request, buffer, flags, Shape::linear(offset, size)?)
}

/// Enqueues a map of some rows. What lies between them is left to other mappings and commands.
pub(super) fn map(
    queue: &Arc<Queue>,
    kind: cl_command_type,
    request: &Request,
    buffer: &Arc<Buffer>,
    flags: cl_map_flags,
    shape: Shape,
) -> Result<(*mut u8, Arc<Event>)> {
    let storage = buffer.storage()?;
    buffer.check_context(queue.context())?;
    let intent = check_map_flags(flags, shape.volume())?;
    let shape = shape.moved_to(buffer.locate(&shape.extent())?.start).coalesced();
    buffer.check_host_access(flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0)?;
    let host = storage.lock().lease(Site::Host).map_err(|error| error.with_code(CL_MAP_FAILURE))?;
    let region = is_checked(buffer, storage).then(|| {
        Arc::new(Region { range: shape.extent(), is_for_writing: intent != Intent::Read })
    });
    let mapping = Mapping { shape, intent, host, region };
    let (mapped, region) = (Arc::clone(buffer), mapping.region.as_ref().map(Arc::downgrade));
    let event = queue.enqueue(kind, request, move |execution: &Execution| {
        let mut locked = mapped.storage()?.lock();
        if !execution.may_block()
            && intent != Intent::Overwrite
            && locked.missing(Site::Host, &shape.extent()) > SMALL_MOVE
        {
            return Ok(Progress::Offload);
        }
        shape.rows().try_for_each(|row| locked.acquire(Site::Host, row, intent).map(drop))?;
        drop(locked);
        if let Some(region) = &region {
            mapped.storage()?.mapped.add(region);
        }
        if intent != Intent::Overwrite {
            mapped.storage()?.note_access(execution, &shape, Intent::Read);
        }
        Ok(Progress::Done)
    })?;
    let pointer = mapping.pointer();
    buffer.mappings.lock().push(mapping);
    Ok((pointer, event))
}

/// Whether a kernel's use of a buffer while it is mapped is a finding. It is none where the two share
/// the same bytes, or would on a SoC, whose hosts keep such buffers mapped.
fn is_checked(buffer: &Buffer, storage: &Storage) -> bool {
    settings().checks.contains(Kind::MappedAccess)
        && buffer.flags() & CL_MEM_ALLOC_HOST_PTR == 0
        && !matches!(storage.home(), Some(Home::Visible(..)))
}

/// Enqueues the end of the mapping at `pointer`.
pub fn unmap_buffer(
    queue: &Arc<Queue>,
    request: &Request,
    buffer: &Arc<Buffer>,
    pointer: *mut u8,
) -> Result<Arc<Event>> {
    buffer.storage()?;
    buffer.check_context(queue.context())?;
    let mapping = take_mapping(buffer, pointer)?;
    let Mapping { shape, intent, .. } = mapping.clone();
    // Shared with the command, so that the mapping can be put back if the enqueue is refused.
    let pending = Arc::new(Mutex::<rank::Mappings, _>::new(Some(mapping)));
    let (mapped, ending) = (Arc::clone(buffer), Arc::clone(&pending));
    let outcome =
        queue.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, request, move |execution: &Execution| {
            let storage = mapped.storage()?;
            if !execution.may_block() && storage.home().is_none() && shape.cost() > SMALL_MOVE {
                return Ok(Progress::Offload);
            }
            let note = || intent == Intent::Read || storage.note_access(execution, &shape, intent);
            let is_noted = note();
            let mut locked = storage.lock();
            if intent != Intent::Read {
                // Again, since a launch that used other parts of the buffer may have taken it all meanwhile.
                for row in shape.rows() {
                    locked.acquire(Site::Host, row, Intent::Overwrite)?;
                }
            }
            ending.lock().take();
            shape.rows().try_for_each(|row| locked.settle(execution.device(), row))?;
            drop(locked);
            if !is_noted {
                // Its first replica may have just been made.
                note();
            }
            Ok(Progress::Done)
        });
    if outcome.is_err() {
        let mapping = pending.lock().take();
        buffer.mappings.lock().extend(mapping);
    }
    outcome
}

/// Removes a mapping at `pointer`. Where several start there, nothing says which is meant, so the
/// one that allows least goes: what the others still write is then not lost.
fn take_mapping(buffer: &Buffer, pointer: *mut u8) -> Result<Mapping> {
    let mut mappings = buffer.mappings.lock();
    let candidates =
        mappings.iter().enumerate().filter(|(_, mapping)| mapping.pointer() == pointer);
    let least = candidates
        .min_by_key(|(_, mapping)| (mapping.intent != Intent::Read, mapping.shape.volume()));
    let (position, _) = least
        .ok_or_else(|| error!(CL_INVALID_VALUE, "{pointer:p} is no live mapping of this buffer"))?;
    let taken = mappings.swap_remove(position);
    // Any of the others may be the one that was meant, so none can be held against a kernel.
    mappings.iter_mut().filter(|it| it.pointer() == pointer).for_each(|it| it.region = None);
    Ok(taken)
}
