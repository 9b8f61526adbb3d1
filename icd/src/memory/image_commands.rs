//! Commands on image objects.

use fabricl_format::image_object::ChannelOrder;
use fabricl_runtime::memory::{self, Buffer, Endpoint, Transfer};

use super::commands::{exchange, triple};
use crate::handle::Ref;
use crate::prelude::*;

entry_points! {
    core {
        clEnqueueReadImage => enqueue_read_image,
        clEnqueueWriteImage => enqueue_write_image,
        clEnqueueCopyImage => enqueue_copy_image,
        clEnqueueCopyImageToBuffer => enqueue_copy_image_to_buffer,
        clEnqueueCopyBufferToImage => enqueue_copy_buffer_to_image,
        clEnqueueFillImage => enqueue_fill_image,
        clEnqueueMapImage => enqueue_map_image,
    }
}

/// The memory object behind a handle, once the queue's device is known to have images.
///
/// # Safety
/// As for [`Call::object`].
unsafe fn image_for(call: &Call, queue: &Queue, image: cl_mem) -> Result<Ref<Buffer>> {
    queue.device().device().require_images()?;
    // SAFETY: the caller's promise.
    unsafe { call.object(image) }
}

/// The command of `clEnqueueCopyImage`.
///
/// # Safety
/// The application's promises to that call.
pub(crate) unsafe fn copy_image(
    call: &Call,
    queue: &Queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
) -> Result<Transfer> {
    // SAFETY: the caller's promise.
    unsafe {
        let (source, target) = (image_for(call, queue, source)?, image_for(call, queue, target)?);
        let (from, to) = (triple(source_origin)?, triple(target_origin)?);
        Transfer::copy_image(queue, (&source, from), (&target, to), triple(region)?)
    }
}

/// The command of `clEnqueueCopyImageToBuffer`.
///
/// # Safety
/// The application's promises to that call.
pub(crate) unsafe fn copy_image_to_buffer(
    call: &Call,
    queue: &Queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
) -> Result<Transfer> {
    // SAFETY: the caller's promise.
    unsafe {
        let (image, buffer) = (image_for(call, queue, image)?, call.object::<Buffer>(buffer)?);
        let (origin, region) = (triple(origin)?, triple(region)?);
        Transfer::copy_image_to_buffer(queue, (&image, origin), (&buffer, offset), region)
    }
}

/// The command of `clEnqueueCopyBufferToImage`.
///
/// # Safety
/// The application's promises to that call.
pub(crate) unsafe fn copy_buffer_to_image(
    call: &Call,
    queue: &Queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
) -> Result<Transfer> {
    // SAFETY: the caller's promise.
    unsafe {
        let (image, buffer) = (image_for(call, queue, image)?, call.object::<Buffer>(buffer)?);
        let (origin, region) = (triple(origin)?, triple(region)?);
        Transfer::copy_buffer_to_image(queue, (&buffer, offset), (&image, origin), region)
    }
}

/// The command of `clEnqueueFillImage`.
///
/// # Safety
/// The application's promises to that call.
pub(crate) unsafe fn fill_image(
    call: &Call,
    queue: &Queue,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    region: *const usize,
) -> Result<Transfer> {
    // SAFETY: the caller's promise.
    unsafe {
        let image = image_for(call, queue, image)?;
        ensure!(!colour.is_null(), CL_INVALID_VALUE, "the colour is NULL");
        let colour = match image.image_on(queue)?.format().order() {
            ChannelOrder::Depth => [colour.cast::<u32>().read_unaligned(), 0, 0, 0],
            _ => colour.cast::<[u32; 4]>().read_unaligned(),
        };
        Transfer::fill_image(queue, (&image, triple(origin)?), triple(region)?, colour)
    }
}

/// Defines the entry point of a read or a write, which makes commands of this type.
macro_rules! exchange_with_host {
    ($name:literal => $function:ident($pointer:ty), $kind:ident) => {
        unsafe extern "C" fn $function(
            queue: cl_command_queue,
            image: cl_mem,
            blocking: cl_bool,
            origin: *const usize,
            region: *const usize,
            row_pitch: usize,
            slice_pitch: usize,
            pointer: $pointer,
            wait_count: cl_uint,
            wait_list: *const cl_event,
            event: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the application passes what the specification requires.
            guard($name, |call| unsafe {
                let queue = call.object::<Queue>(queue)?;
                let image = image_for(call, &queue, image)?;
                let events = call.events(wait_count, wait_list, event)?.blocking(blocking);
                let (origin, region) = (triple(origin)?, triple(region)?);
                let inside = Endpoint::image(&queue, (&image, origin), region)?;
                let pitches = [row_pitch, slice_pitch];
                let outside = image.image_on(&queue)?.shape_outside(0, region, pitches)?;
                exchange(&queue, $kind, &events, (&image, inside), (pointer, outside))
            })
        }
    };
}

exchange_with_host!("clEnqueueReadImage" => enqueue_read_image(*mut c_void), CL_COMMAND_READ_IMAGE);
exchange_with_host!("clEnqueueWriteImage" => enqueue_write_image(*const c_void), CL_COMMAND_WRITE_IMAGE);

unsafe extern "C" fn enqueue_copy_image(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the application passes what the specification requires.
    guard("clEnqueueCopyImage", |call| unsafe {
        let queue = call.object::<Queue>(queue)?;
        let transfer =
            copy_image(call, &queue, source, target, source_origin, target_origin, region)?;
        let events = call.events(wait_count, wait_list, event)?;
        events.finish(transfer.enqueue(&queue, CL_COMMAND_COPY_IMAGE, &events)?)
    })
}

unsafe extern "C" fn enqueue_copy_image_to_buffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the application passes what the specification requires.
    guard("clEnqueueCopyImageToBuffer", |call| unsafe {
        let queue = call.object::<Queue>(queue)?;
        let transfer = copy_image_to_buffer(call, &queue, image, buffer, origin, region, offset)?;
        let events = call.events(wait_count, wait_list, event)?;
        events.finish(transfer.enqueue(&queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, &events)?)
    })
}

unsafe extern "C" fn enqueue_copy_buffer_to_image(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the application passes what the specification requires.
    guard("clEnqueueCopyBufferToImage", |call| unsafe {
        let queue = call.object::<Queue>(queue)?;
        let transfer = copy_buffer_to_image(call, &queue, buffer, image, offset, origin, region)?;
        let events = call.events(wait_count, wait_list, event)?;
        events.finish(transfer.enqueue(&queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, &events)?)
    })
}

unsafe extern "C" fn enqueue_fill_image(
    queue: cl_command_queue,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    // SAFETY: the application passes what the specification requires.
    guard("clEnqueueFillImage", |call| unsafe {
        let queue = call.object::<Queue>(queue)?;
        let transfer = fill_image(call, &queue, image, colour, origin, region)?;
        let events = call.events(wait_count, wait_list, event)?;
        events.finish(transfer.enqueue(&queue, CL_COMMAND_FILL_IMAGE, &events)?)
    })
}

unsafe extern "C" fn enqueue_map_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    status: *mut cl_int,
) -> *mut c_void {
    // SAFETY: the application passes what the specification requires.
    unsafe {
        guard_create("clEnqueueMapImage", status, |call| {
            let queue = call.object::<Queue>(queue)?;
            let image = image_for(call, &queue, image)?;
            let events = call.events(wait_count, wait_list, event)?.blocking(blocking);
            let [row, slice] = image.image_on(&queue)?.pitches();
            ensure!(
                !row_pitch.is_null() && (slice == 0 || !slice_pitch.is_null()),
                CL_INVALID_VALUE,
                "the place for a pitch is NULL"
            );
            let (at, region) = ((&*image, triple(origin)?), triple(region)?);
            let (pointer, event) = memory::map_image(&queue, &events, at, flags, region)?;
            raw::store(row_pitch, row);
            raw::store(slice_pitch, slice);
            events.finish(event).map(|()| pointer.cast())
        })
    }
}
