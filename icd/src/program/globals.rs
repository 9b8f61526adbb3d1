//! `cl_intel_global_variable_access`.

use std::ptr;

use fabricl_runtime::program::Program;

use super::host_bytes::HostBytes;
use crate::prelude::*;

entry_points! {
    extensions {
        clEnqueueReadGlobalVariableINTEL => enqueue_read_global,
        clEnqueueWriteGlobalVariableINTEL => enqueue_write_global,
        clGetDeviceGlobalVariablePointerINTEL => get_global_pointer,
    }
}

unsafe extern "C" fn enqueue_read_global(
    queue: cl_command_queue,
    program: cl_program,
    name: *const c_char,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    pointer: *mut c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    guard("clEnqueueReadGlobalVariableINTEL", |call| {
        // SAFETY: the application passes null or live handles, null or a string, and null or `size` bytes.
        let (queue, program, name, bytes, events) = unsafe {
            let (queue, program) = (call.object::<Queue>(queue)?, call.object::<Program>(program)?);
            (
                queue,
                program,
                raw::text(name, "the global's name")?,
                HostBytes::new(pointer, size)?,
                call.events(num_events, wait_list, event)?,
            )
        };
        let events = events.blocking(blocking);
        let enqueued = program.read_global(&queue, &events, name, offset, bytes, size)?;
        events.finish(enqueued)
    })
}

unsafe extern "C" fn enqueue_write_global(
    queue: cl_command_queue,
    program: cl_program,
    name: *const c_char,
    blocking: cl_bool,
    size: usize,
    offset: usize,
    pointer: *const c_void,
    num_events: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    guard("clEnqueueWriteGlobalVariableINTEL", |call| {
        // SAFETY: the application passes null or live handles, null or a string, and null or `size` bytes.
        let (queue, program, name, bytes, events) = unsafe {
            let (queue, program) = (call.object::<Queue>(queue)?, call.object::<Program>(program)?);
            (
                queue,
                program,
                raw::text(name, "the global's name")?,
                HostBytes::new(pointer, size)?,
                call.events(num_events, wait_list, event)?,
            )
        };
        let events = events.blocking(blocking);
        let enqueued = program.write_global(&queue, &events, name, offset, bytes, size)?;
        events.finish(enqueued)
    })
}

unsafe extern "C" fn get_global_pointer(
    device: cl_device_id,
    program: cl_program,
    name: *const c_char,
    size_ret: *mut usize,
    pointer_ret: *mut *mut c_void,
) -> cl_int {
    guard("clGetDeviceGlobalVariablePointerINTEL", |call| {
        // SAFETY: the application passes null or live handles, and null or a string.
        let (program, device, name) = unsafe {
            (
                call.object::<Program>(program)?,
                call.object::<Device>(device)?,
                raw::text(name, "the global's name")?,
            )
        };
        let (size, address) = program.locate_global(&device, name)?;
        let address = address.and_then(|address| usize::try_from(address).ok());
        ensure!(
            address.is_some() || pointer_ret.is_null(),
            CL_INVALID_OPERATION,
            "device global '{name}' is not in the board's memory, so it has no pointer"
        );
        // SAFETY: the application passes null or room for each result.
        unsafe {
            raw::store(size_ret, size);
            raw::store(pointer_ret, ptr::without_provenance_mut(address.unwrap_or_default()));
        }
        Ok(())
    })
}
