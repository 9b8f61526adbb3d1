//! Storage for the local variables that the dialect allows outside a kernel's outermost block.

use inkwell::AddressSpace;
use inkwell::module::Linkage;

use super::{Program, place};
use crate::dialect::LOCAL_STORAGE;
use crate::error::{Error, Result};
use crate::llvm::{self, Value};

/// The address space of local memory.
const LOCAL: u16 = 3;

/// The alignment of the widest built-in type.
const ALIGNMENT: u32 = 128;

/// Replaces each request for storage by a variable like those of a kernel.
pub fn lower(program: &Program) -> Result<()> {
    for call in llvm::calls_to(program.module, LOCAL_STORAGE) {
        let size = call.arguments().first().and_then(|size| u32::try_from(size.integer()?).ok());
        let size = size.ok_or_else(|| {
            Error::new(format!("the local variable at {} is too large", place(call)))
        })?;
        let bytes = program.module.get_context().i8_type().array_type(size);
        let variable = program.module.add_global(bytes, Some(AddressSpace::from(LOCAL)), "local");
        variable.set_linkage(Linkage::Internal);
        variable.set_initializer(&bytes.get_undef());
        variable.set_alignment(ALIGNMENT);
        call.replace_uses(Value::of(variable));
        call.erase();
    }
    Ok(())
}
