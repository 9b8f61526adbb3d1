//! Intel's calls for its hardware profiler. We do not read that profiler out, so these only check
//! their arguments, and programs that call them keep running.

use fabricl_runtime::program::Program;

use crate::prelude::*;

entry_points! {
    extensions {
        clGetProfileInfoIntelFPGA => get_profile_info,
        clGetProfileDataDeviceIntelFPGA => get_profile_data_device,
    }
}

unsafe extern "C" fn get_profile_info(event: cl_event) -> cl_int {
    guard("clGetProfileInfoIntelFPGA", |call| {
        // SAFETY: the application passes null or a live handle.
        let event = unsafe { call.object::<Event>(event) }?;
        let is_launch = matches!(event.kind(), CL_COMMAND_NDRANGE_KERNEL | CL_COMMAND_TASK);
        ensure!(
            is_launch && event.status() == CL_RUNNING,
            CL_INVALID_EVENT,
            "the event is not that of a running kernel"
        );
        Ok(())
    })
}

unsafe extern "C" fn get_profile_data_device(
    device: cl_device_id,
    program: cl_program,
    _enqueued: cl_bool,
    _autorun: cl_bool,
    _clear: cl_bool,
    _size: usize,
    _value: *mut c_void,
    size_ret: *mut usize,
    errcode_ret: *mut cl_int,
) -> cl_int {
    let code = guard("clGetProfileDataDeviceIntelFPGA", |call| {
        // SAFETY: the application passes null or live handles.
        let (program, device) =
            unsafe { (call.object::<Program>(program)?, call.object::<Device>(device)?) };
        program.build_for(&device)?;
        // SAFETY: the application passes null or room for the size.
        unsafe { raw::store(size_ret, 0) };
        Ok(())
    });
    // SAFETY: the application passes null or room for the code.
    unsafe { raw::store(errcode_ret, code) };
    code
}
