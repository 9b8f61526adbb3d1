//! The entry points for events and profiling.

use fabricl_runtime::{Object, Times};

use crate::prelude::*;

entry_points! {
    core {
        clCreateUserEvent => create_user_event,
        clSetUserEventStatus => set_user_event_status,
        clRetainEvent => retain_event,
        clReleaseEvent => release_event,
        clWaitForEvents => wait_for_events,
        clSetEventCallback => set_event_callback,
        clGetEventInfo => get_event_info,
        clGetEventProfilingInfo => get_event_profiling_info,
    }
}

unsafe extern "C" fn create_user_event(context: cl_context, status: *mut cl_int) -> cl_event {
    // SAFETY: the application passes null or a live handle, and null or room for the status.
    unsafe {
        guard_create("clCreateUserEvent", status, |call| {
            Ok(handle::publish(Event::user(&*call.object(context)?)))
        })
    }
}

unsafe extern "C" fn set_user_event_status(event: cl_event, status: cl_int) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clSetUserEventStatus", |call| unsafe { call.object::<Event>(event) }?.resolve(status))
}

unsafe extern "C" fn retain_event(event: cl_event) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clRetainEvent", |call| unsafe { call.retain::<Event>(event) })
}

unsafe extern "C" fn release_event(event: cl_event) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clReleaseEvent", |call| unsafe { call.release::<Event>(event) })
}

unsafe extern "C" fn wait_for_events(count: cl_uint, list: *const cl_event) -> cl_int {
    guard("clWaitForEvents", |call| {
        // SAFETY: the application passes null or a list of handles that are null or live.
        let events = unsafe { call.objects::<Event>(count, list) }?;
        Event::wait_for_all(&events).inspect_err(|_| {
            events.iter().take(1).for_each(|event| call.report_to(event.context()))
        })
    })
}

unsafe extern "C" fn set_event_callback(
    event: cl_event,
    status: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    guard("clSetEventCallback", |call| {
        // SAFETY: the application passes null or a live handle. The callback may run at once and
        // release it.
        let event = Arc::clone(&*unsafe { call.object::<Event>(event) }?);
        let Some(callback) = callback else { bail!(CL_INVALID_VALUE, "the callback is NULL") };
        let user_data = UserData::new(user_data);
        // SAFETY: the application gave this function for this purpose.
        event.on_status(status, move |event, status| unsafe {
            callback(handle::of(event), status, user_data.get())
        })
    })
}

unsafe extern "C" fn get_event_info(
    event: cl_event,
    name: cl_event_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    guard("clGetEventInfo", |call| {
        // SAFETY: the application passes null or a live handle, and null or room for the results.
        let (event, out) =
            unsafe { (call.object::<Event>(event)?, Info::new(size, value, size_ret)) };
        match name {
            CL_EVENT_COMMAND_QUEUE => {
                out.value(event.queue().map_or(std::ptr::null_mut(), handle::of))
            }
            CL_EVENT_CONTEXT => out.value(handle::of(event.context())),
            CL_EVENT_COMMAND_TYPE => out.value(event.kind()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => out.value(event.poll_status()),
            CL_EVENT_REFERENCE_COUNT => out.value(event.header().references()),
            _ => Err(unknown_query(name)),
        }
    })
}

unsafe extern "C" fn get_event_profiling_info(
    event: cl_event,
    name: cl_profiling_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    guard("clGetEventProfilingInfo", |call| {
        // SAFETY: the application passes null or a live handle, and null or room for the results.
        let (event, out) =
            unsafe { (call.object::<Event>(event)?, Info::new(size, value, size_ret)) };
        let pick: fn(Times) -> cl_ulong = match name {
            CL_PROFILING_COMMAND_QUEUED => |times| times.queued,
            CL_PROFILING_COMMAND_SUBMIT => |times| times.submitted,
            CL_PROFILING_COMMAND_START => |times| times.started,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => |times| times.ended,
            _ => return Err(unknown_query(name)),
        };
        out.value(pick(event.times()?))
    })
}
