//! Building, compiling and linking. These calls do their work before they return, so a callback
//! runs on the caller's thread.

use std::ptr;

use fabricl_runtime::Platform;
use fabricl_runtime::program::{Linked, Program};

use super::Notify;
use crate::prelude::*;

entry_points! {
    core {
        clBuildProgram => build_program,
        clCompileProgram => compile_program,
        clLinkProgram => link_program,
        clSetProgramSpecializationConstant => set_program_specialization_constant,
        clUnloadCompiler => unload_compiler,
        clUnloadPlatformCompiler => unload_platform_compiler,
    }
}

/// # Safety
///
/// `options` is null or a string that outlives the result.
unsafe fn read_options<'a>(options: *const c_char, code: cl_int) -> Result<&'a str> {
    if options.is_null() {
        return Ok("");
    }
    // SAFETY: as the caller promises.
    unsafe { raw::text(options, "the option string") }
        .map_err(|error| Error::new(code, error.message()))
}

fn check_callback(notify: Notify, user_data: *mut c_void) -> Result<()> {
    ensure!(
        notify.is_some() || user_data.is_null(),
        CL_INVALID_VALUE,
        "user data is given without a callback"
    );
    Ok(())
}

/// Tells the application that a build has ended, if `result` shows that it began.
///
/// # Safety
///
/// `notify` is the application's callback for `user_data`.
unsafe fn conclude(
    program: cl_program,
    notify: Notify,
    user_data: *mut c_void,
    result: &Result<()>,
) {
    let failures = [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE];
    if let Some(notify) = notify
        .filter(|_| result.as_ref().err().is_none_or(|error| failures.contains(&error.code())))
    {
        // SAFETY: as the caller promises.
        unsafe { notify(program, user_data) };
    }
}

unsafe extern "C" fn build_program(
    handle: cl_program,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    guard("clBuildProgram", |call| {
        // SAFETY: the application passes null or live handles, and null or a string.
        let (program, devices, options) = unsafe {
            (
                call.object::<Program>(handle)?,
                call.objects::<Device>(num_devices, devices)?,
                read_options(options, CL_INVALID_BUILD_OPTIONS)?,
            )
        };
        check_callback(notify, user_data)?;
        // The callback may release the application's last reference.
        let program = Arc::clone(&program);
        let result = program.build(&devices, options);
        // SAFETY: the application gave the two together.
        unsafe { conclude(handle, notify, user_data, &result) };
        result
    })
}

unsafe extern "C" fn compile_program(
    handle: cl_program,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    num_headers: cl_uint,
    headers: *const cl_program,
    header_names: *mut *const c_char,
    notify: Notify,
    user_data: *mut c_void,
) -> cl_int {
    guard("clCompileProgram", |call| {
        // SAFETY: the application passes null or live handles, and null or a string.
        let (program, devices, options) = unsafe {
            (
                call.object::<Program>(handle)?,
                call.objects::<Device>(num_devices, devices)?,
                read_options(options, CL_INVALID_COMPILER_OPTIONS)?,
            )
        };
        ensure!(
            header_names.is_null() == (num_headers == 0),
            CL_INVALID_VALUE,
            "the list of header names does not match their count, {num_headers}"
        );
        check_callback(notify, user_data)?;
        // SAFETY: each list is null or has `num_headers` items, which are null or valid.
        let headers = unsafe {
            let names = raw::slice(header_names, num_headers as usize)
                .iter()
                .map(|&name| raw::text(name, "a header's name"));
            names
                .zip(call.objects::<Program>(num_headers, headers)?)
                .map(|(name, header)| Ok((name?, header)))
                .collect::<Result<Vec<_>>>()?
        };
        // The callback may release the application's last reference.
        let program = Arc::clone(&program);
        let result = program.compile(&devices, options, &headers);
        // SAFETY: the application gave the two together.
        unsafe { conclude(handle, notify, user_data, &result) };
        result
    })
}

unsafe extern "C" fn link_program(
    context: cl_context,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    num_inputs: cl_uint,
    inputs: *const cl_program,
    notify: Notify,
    user_data: *mut c_void,
    errcode_ret: *mut cl_int,
) -> cl_program {
    // A failed link gives both an error and a program, from which the log can be read.
    let mut linked = ptr::null_mut();
    let code = guard("clLinkProgram", |call| {
        // SAFETY: the application passes null or live handles, and null or a string.
        let (context, devices, inputs, options) = unsafe {
            let (context, devices) =
                (call.object::<Context>(context)?, call.objects::<Device>(num_devices, devices)?);
            (
                context,
                devices,
                call.objects::<Program>(num_inputs, inputs)?,
                read_options(options, CL_INVALID_LINKER_OPTIONS)?,
            )
        };
        ensure!(!inputs.is_empty(), CL_INVALID_VALUE, "the list of input programs is empty");
        check_callback(notify, user_data)?;
        let Linked { program, result } = Program::link(&context, &devices, options, &inputs)?;
        linked = handle::publish(program);
        // SAFETY: the application gave the two together.
        unsafe { conclude(linked, notify, user_data, &result) };
        result
    });
    // SAFETY: the application passes null or room for the code.
    unsafe { raw::store(errcode_ret, code) };
    linked
}

unsafe extern "C" fn set_program_specialization_constant(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    guard("clSetProgramSpecializationConstant", |call| {
        // SAFETY: the application passes null or a live handle, and null or `size` bytes.
        let (program, value) =
            unsafe { (call.object::<Program>(program)?, raw::slice(value.cast::<u8>(), size)) };
        program.specialise(id, value)
    })
}

/// Both calls are hints. No compiler is in this process, and its child ends with the last context.
extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}

unsafe extern "C" fn unload_platform_compiler(platform: cl_platform_id) -> cl_int {
    // SAFETY: the application passes null or a live handle.
    guard("clUnloadPlatformCompiler", |call| unsafe { call.object::<Platform>(platform) }.map(drop))
}
