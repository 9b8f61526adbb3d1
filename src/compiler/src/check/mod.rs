//! Bounds checks on a kernel's accesses to global memory, for `FABRICL_CHECK`.
//!
//! An access is held to the allocation of its *root*: the pointer that its address was computed
//! from. So a stray index is caught even where it lands in another live allocation. Roots seldom
//! change within a kernel, so the board is asked for their bounds about once, and what remains at
//! each access is one comparison. No branch is added, and checked kernels still vectorise.

mod roots;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use fabricl_format::abi::{ADDRESS_MASK, Service};
use inkwell::IntPredicate;
use inkwell::builder::Builder;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetData;
use inkwell::types::IntType;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, IntValue, PointerValue};

use self::roots::Roots;
use crate::error::{Error, Result};
use crate::llvm::{self, Opcode, Value};

/// `void (i1 bad, ...)`: calls [`Service::BadAccess`] with the other arguments if `bad`. The back
/// end lowers it, after vectorising.
pub const GUARD: &str = "__fabricl_check";

const GLOBAL_ID: &str = "_Z13get_global_idj";
const SATURATING_SUB: &str = "llvm.usub.sat.i64";

/// The global, constant and generic address spaces.
const CHECKED_SPACES: [u32; 3] = [1, 2, 4];

/// Checks every access in a module whose functions are inlined and whose variables are promoted.
pub fn instrument(module: &Module) -> Result<()> {
    declare(module)?;
    let mut checker = Checker {
        module,
        builder: module.get_context().create_builder(),
        layout: TargetData::create(&module.get_data_layout().as_str().to_string_lossy()),
        roots: Roots::new(module),
        sites: HashMap::new(),
    };
    for instruction in llvm::functions(module).into_iter().flat_map(Value::instructions) {
        for access in checker.accesses(instruction).unwrap_or_default() {
            checker.check(instruction, &access)?;
        }
    }
    Ok(())
}

fn declare(module: &Module) -> Result<()> {
    const PURE: &str = "memory(none) nounwind willreturn speculatable";
    let bounds = Service::Bounds.function_name();
    let text = format!(
        "declare {{i64, i64}} @{bounds}(i64) {PURE}
         declare i64 @{GLOBAL_ID}(i32) {PURE}
         declare i64 @{SATURATING_SUB}(i64, i64)
         declare void @{GUARD}(i1, i64, i64, i64, i32, ptr, i64, i64, i64)
             memory(inaccessiblemem: readwrite) nounwind\0"
    );
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "check");
    let declarations =
        module.get_context().create_module_from_ir(buffer).map_err(Error::internal)?;
    // The linker would drop them, as nothing calls them yet.
    for model in declarations.get_functions() {
        let name = Value::of(model).name();
        if module.get_function(&name).is_none() {
            let function = module.add_function(&name, model.get_type(), None);
            let place = inkwell::attributes::AttributeLoc::Function;
            model
                .attributes(place)
                .into_iter()
                .for_each(|each| function.add_attribute(place, each));
        }
    }
    Ok(())
}

/// The bytes that an instruction reads or writes through one pointer.
struct Access<'ctx> {
    pointer: Value<'ctx>,
    length: IntValue<'ctx>,
    is_write: bool,
}

struct Checker<'a, 'ctx> {
    module: &'a Module<'ctx>,
    builder: Builder<'ctx>,
    layout: TargetData,
    roots: Roots<'ctx>,
    /// The text that stands for each source line.
    sites: HashMap<(String, u32), PointerValue<'ctx>>,
}

impl<'ctx> Checker<'_, 'ctx> {
    fn long(&self) -> IntType<'ctx> {
        self.module.get_context().i64_type()
    }

    fn accesses(&self, instruction: Value<'ctx>) -> Option<Vec<Access<'ctx>>> {
        let operands = instruction.operands();
        let sized = |pointer, like: Value<'ctx>, is_write| {
            let length =
                self.long().const_int(self.layout.get_store_size(&like.basic_type()?), false);
            Some(vec![Access { pointer, length, is_write }])
        };
        match instruction.opcode()? {
            Opcode::LLVMLoad => sized(operands[0], instruction, false),
            Opcode::LLVMStore => sized(operands[1], operands[0], true),
            Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => {
                sized(operands[0], operands[1], true)
            }
            Opcode::LLVMCall => {
                let name = instruction.callee()?.name();
                let pointers = match name.strip_prefix("llvm.")?.split('.').next()? {
                    "memset" => 1,
                    "memcpy" | "memmove" => 2,
                    _ => return None,
                };
                let length = operands[2].basic()?.into_int_value();
                let access = |at| Access { pointer: operands[at], length, is_write: at == 0 };
                Some((0..pointers).rev().map(access).collect())
            }
            _ => None,
        }
    }

    fn check(&mut self, instruction: Value<'ctx>, access: &Access<'ctx>) -> Result<()> {
        let is_checked = |pointer: Value| {
            pointer.address_space().is_some_and(|space| CHECKED_SPACES.contains(&space))
        };
        let origin = roots::strip(access.pointer);
        let Some(place) = instruction.instruction() else { return Ok(()) };
        if !is_checked(origin) || origin.global().is_some() {
            return Ok(());
        }
        let root = self.roots.of(access.pointer)?;
        let site = self.site(instruction);

        let (builder, long) = (&self.builder, self.long());
        let context = self.module.get_context();
        builder.position_before(&place);
        let address = roots::address(builder, long, access.pointer)?;
        let length = builder.build_int_z_extend_or_bit_cast(access.length, long, "")?;
        let bounds =
            self.call(Service::Bounds.function_name(), &[root.into()])?.into_struct_value();
        let start = builder.build_extract_value(bounds, 0, "")?.into_int_value();
        let end = builder.build_extract_value(bounds, 1, "")?.into_int_value();

        // Grouped so that all but the index is the same from one access to the next.
        let untagged = builder.build_and(root, long.const_int(ADDRESS_MASK, false), "")?;
        let root_offset = builder.build_int_sub(untagged, start, "")?;
        let offset =
            builder.build_int_add(builder.build_int_sub(address, root, "")?, root_offset, "")?;
        let size = builder.build_int_sub(end, start, "")?;
        let last = builder.build_int_sub(length, long.const_int(1, false), "")?;
        let limit = self.call(SATURATING_SUB, &[size.into(), last.into()])?.into_int_value();
        let outside = builder.build_int_compare(IntPredicate::UGE, offset, limit, "")?;
        let touches = builder.build_int_compare(IntPredicate::NE, length, long.const_zero(), "")?;
        let bad = builder.build_and(outside, touches, "")?;

        let is_write = context.i32_type().const_int(access.is_write.into(), false);
        let mut args: Vec<BasicMetadataValueEnum> = vec![
            bad.into(),
            root.into(),
            address.into(),
            length.into(),
            is_write.into(),
            site.into(),
        ];
        for dimension in 0..3 {
            args.push(
                self.call(GLOBAL_ID, &[context.i32_type().const_int(dimension, false).into()])?
                    .into(),
            );
        }
        let guard = self.module.get_function(GUARD).ok_or_else(|| Error::internal("no guard"))?;
        builder.build_call(guard, &args, "")?;
        Ok(())
    }

    fn call(
        &self,
        name: &str,
        args: &[BasicMetadataValueEnum<'ctx>],
    ) -> Result<BasicValueEnum<'ctx>> {
        let misdeclared = || Error::new(format!("the program declares {name} in a way of its own"));
        let function = self.module.get_function(name).ok_or_else(misdeclared)?;
        Value::of(self.builder.build_call(function, args, "")?).basic().ok_or_else(misdeclared)
    }

    /// The text `file:line` of an instruction, or null where it has no line.
    fn site(&mut self, instruction: Value<'ctx>) -> PointerValue<'ctx> {
        let context = self.module.get_context();
        let Some(location) = instruction.location() else {
            return context.ptr_type(0.into()).const_null();
        };
        *self.sites.entry(location).or_insert_with_key(|(file, line)| {
            let text = context.const_string(format!("{file}:{line}").as_bytes(), true);
            let site = self.module.add_global(text.get_type(), None, "site");
            site.set_initializer(&text);
            site.set_constant(true);
            site.set_linkage(Linkage::Private);
            site.as_pointer_value()
        })
    }
}
