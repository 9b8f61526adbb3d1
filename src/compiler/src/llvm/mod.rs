//! What inkwell lacks: bitcode from plain bytes, errors that do not end the process, and one
//! [`Value`] type for walking any IR.

mod address;
mod value;

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMMemoryBufferRef};
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, bit_reader, core, linker};
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};

pub use self::address::Address;
pub use self::value::{Opcode, Value};
use crate::error::{Error, Result};

/// The target of native code.
pub const HOST_TRIPLE: &str = "x86_64-unknown-linux-gnu";

thread_local! {
    /// The errors that LLVM has reported on this thread and nobody has yet collected.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn keep_error(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the description is ours to read and free.
    unsafe {
        if core::LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            let text = core::LLVMGetDiagInfoDescription(info);
            let message = std::ffi::CStr::from_ptr(text).to_string_lossy().into_owned();
            core::LLVMDisposeMessage(text);
            ERRORS.with_borrow_mut(|errors| errors.push(message));
        }
    }
}

/// A context whose errors go to [`take_errors`]. By default LLVM prints them and exits.
pub fn context() -> Context {
    let context = Context::create();
    // SAFETY: the context is live, and the handler uses no payload.
    unsafe {
        core::LLVMContextSetDiagnosticHandler(context.raw(), Some(keep_error), ptr::null_mut());
    }
    context
}

/// The errors that LLVM has reported since the last call, one to a line; empty if none.
pub fn take_errors() -> String {
    ERRORS.take().join("\n")
}

fn copy_to_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: LLVM copies exactly this range.
    unsafe {
        core::LLVMCreateMemoryBufferWithMemoryRangeCopy(
            bytes.as_ptr().cast(),
            bytes.len(),
            c"".as_ptr(),
        )
    }
}

/// Loads all of a module.
pub fn parse_bitcode<'ctx>(context: &'ctx Context, bitcode: &[u8]) -> Result<Module<'ctx>> {
    let buffer = copy_to_buffer(bitcode);
    let mut module = ptr::null_mut();
    // SAFETY: the parser only borrows the buffer, and on success hands over a new module.
    unsafe {
        let failed = bit_reader::LLVMParseBitcodeInContext2(context.raw(), buffer, &mut module);
        core::LLVMDisposeMemoryBuffer(buffer);
        if failed != 0 {
            return Err(Error::new(format!("cannot read the bitcode: {}", take_errors())));
        }
        Ok(Module::new(module))
    }
}

/// Loads a module from LLVM's assembly language.
pub fn parse_text<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(format!("{text}\0").as_bytes(), "");
    context.create_module_from_ir(buffer).map_err(Error::internal)
}

/// A module's bitcode.
pub fn write_bitcode(module: &Module) -> Vec<u8> {
    // SAFETY: the buffer is new, is copied within its bounds, and is freed once.
    unsafe {
        let buffer =
            inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(module.as_mut_ptr());
        let start = core::LLVMGetBufferStart(buffer).cast::<u8>();
        let bytes = std::slice::from_raw_parts(start, core::LLVMGetBufferSize(buffer)).to_vec();
        core::LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Moves the content of `other` into `module`. Unlike inkwell's, it keeps our error handler.
pub fn link<'ctx>(module: &Module<'ctx>, other: Module<'ctx>) -> Result<()> {
    let other = std::mem::ManuallyDrop::new(other);
    // SAFETY: both modules are live and share a context; the call consumes the second.
    match unsafe { linker::LLVMLinkModules2(module.as_mut_ptr(), other.as_mut_ptr()) } {
        0 => Ok(()),
        _ => Err(Error::new(take_errors())),
    }
}

/// A machine that makes position-independent code for an x86-64 CPU.
pub fn machine(cpu: &str, features: &str, level: OptimizationLevel) -> Result<TargetMachine> {
    Target::initialize_x86(&InitializationConfig::default());
    let triple = TargetTriple::create(HOST_TRIPLE);
    let target = Target::from_triple(&triple).map_err(Error::internal)?;
    target
        .create_target_machine(&triple, cpu, features, level, RelocMode::PIC, CodeModel::Small)
        .ok_or_else(|| Error::internal(format!("LLVM cannot make code for the CPU '{cpu}'")))
}

/// Runs a pipeline, written as for `opt -passes=`.
pub fn run_passes(module: &Module, machine: &TargetMachine, passes: &str) -> Result<()> {
    module.run_passes(passes, machine, PassBuilderOptions::create()).map_err(Error::internal)
}

/// A module's functions, declarations included.
pub fn functions<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    module.get_functions().map(Value::of).collect()
}

/// A module's global variables, declarations included.
pub fn globals<'ctx>(module: &Module<'ctx>) -> Vec<Value<'ctx>> {
    module.get_globals().map(Value::of).collect()
}

/// The direct calls to the function with this name.
pub fn calls_to<'ctx>(module: &Module<'ctx>, name: &str) -> Vec<Value<'ctx>> {
    module.get_function(name).map(|function| Value::of(function).calls()).unwrap_or_default()
}
