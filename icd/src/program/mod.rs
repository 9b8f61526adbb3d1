//! Programs: their creation, builds and queries, and the globals and pipes that they declare.

mod build;
mod create;
mod fpga;
mod globals;
mod host_bytes;
mod info;
mod pipes;

use fabricl_runtime::program::Program;

use crate::prelude::*;

entry_points! {
    modules { build, create, fpga, globals, info, pipes }
    core {
        clRetainProgram => retain_program,
        clReleaseProgram => release_program,
        clSetProgramReleaseCallback => set_program_release_callback,
    }
}

unsafe extern "C" fn retain_program(program: cl_program) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clRetainProgram", |call| unsafe { call.retain::<Program>(program) })
}

unsafe extern "C" fn release_program(program: cl_program) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clReleaseProgram", |call| unsafe { call.release::<Program>(program) })
}

/// What the program entry points call back.
type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

unsafe extern "C" fn set_program_release_callback(
    program: cl_program,
    notify: Notify,
    _user_data: *mut c_void,
) -> cl_int {
    guard("clSetProgramReleaseCallback", |call| {
        // SAFETY: the application passes null or a live handle.
        unsafe { call.object::<Program>(program) }?;
        ensure!(notify.is_some(), CL_INVALID_VALUE, "the callback is null");
        bail!(CL_INVALID_OPERATION, "no device supports destructors of program-scope variables")
    })
}
