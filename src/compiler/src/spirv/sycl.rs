//! SYCL's pipes and device globals, put in the terms of Intel's OpenCL C dialect.
//!
//! A pipe is a constant that holds its packet size and depth. It becomes a channel, and each
//! decoration becomes the annotation that the dialect would have written.

use std::collections::BTreeMap;
use std::fmt::Write;

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::values::BasicValueEnum;

use super::decoration::Properties;
use crate::dialect::PREFIX;
use crate::error::{Error, Result};
use crate::llvm::{self, Opcode, Value};

/// Part of the names of the functions that turn a pipe's constant into one of its ends.
const OPEN: &str = "__spirv_CreatePipeFromPipeStorage_";

/// The translator's function for each operation on a pipe, the dialect's, and whether it blocks.
const OPERATIONS: [(&str, &str, bool); 4] = [
    ("__read_pipe_2_bl", "__fabricl_source_read", true),
    ("__write_pipe_2_bl", "__fabricl_source_write", true),
    ("__read_pipe_2", "__fabricl_source_try_read", false),
    ("__write_pipe_2", "__fabricl_source_try_write", false),
];

/// Rewrites the module's pipes, and annotates them and the `decorated` variables.
pub fn lower(module: &Module, decorated: &BTreeMap<String, Properties>) -> Result<()> {
    let mut notes = Notes { module, entries: Vec::new() };
    let pipes = open_pipes(module)?;
    for &pipe in &pipes {
        let field = |index| pipe.initializer()?.element(index)?.integer();
        let (Some(width), Some(depth)) = (field(0), field(2)) else {
            return Err(Error::new(format!("pipe '{}' has no constant size", pipe.name())));
        };
        notes.add(pipe, "channel", &[notes.number(width)]);
        if depth > 0 {
            notes.add(pipe, "depth", &[notes.number(depth)]);
        }
    }
    if !pipes.is_empty() {
        define_operations(module)?;
    }

    for (name, properties) in decorated {
        let Some(variable) = module.get_global(name).map(Value::of) else { continue };
        if let Some(id) = properties.io {
            notes.add(variable, "io", &[notes.text(&id.to_string())]);
        } else if let Some((host_name, access)) = &properties.host {
            let host_name = notes.text(host_name);
            if pipes.contains(&variable) {
                notes.add(variable, "host_pipe", &[host_name]);
                notes.add(variable, "implied", &[]);
            } else {
                notes.add(variable, "device_global", &[host_name, notes.number((*access).into())]);
                if properties.init_on_reset {
                    notes.add(variable, "init_on_reset", &[]);
                }
                if properties.in_registers {
                    notes.add(variable, "in_registers", &[]);
                }
            }
        }
    }
    notes.finish();
    Ok(())
}

/// Makes each end of a pipe the address of the pipe's constant, and returns those constants.
fn open_pipes<'ctx>(module: &Module<'ctx>) -> Result<Vec<Value<'ctx>>> {
    let mut pipes = Vec::new();
    let openers =
        llvm::functions(module).into_iter().filter(|function| function.name().contains(OPEN));
    for call in openers.flat_map(Value::calls) {
        let is_cast = |value: &Value| {
            matches!(value.opcode(), Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMBitCast))
        };
        let uncast = |value: &Value<'ctx>| Some(value).filter(|value| is_cast(value))?.operand(0);
        let pipe = std::iter::successors(call.operand(0), uncast).last();
        let pipe =
            pipe.filter(|pipe| pipe.global().is_some() && pipe.basic_type() == call.basic_type());
        let pipe = pipe.ok_or_else(|| Error::new("a pipe is chosen at run time"))?;
        call.replace_uses(pipe);
        call.erase();
        if !pipes.contains(&pipe) {
            pipes.push(pipe);
        }
    }
    Ok(pipes)
}

fn define_operations(module: &Module) -> Result<()> {
    let mut text = String::new();
    for (theirs, ours, blocks) in
        OPERATIONS.iter().filter(|(name, ..)| module.get_function(name).is_some())
    {
        // One that does not block gives 0 for success and a negative number otherwise.
        let (ty, result, end) = match blocks {
            true => ("void", "", "ret void"),
            false => ("i32", "%done =", "%status = sub i32 %done, 1  ret i32 %status"),
        };
        let definition = writeln!(
            text,
            "declare spir_func {ty} @{ours}(ptr addrspace(2), ptr, i32)
             define spir_func {ty} @{theirs}(ptr addrspace(1) %pipe, ptr addrspace(4) %place, i32 %size, i32) {{
                 %channel = addrspacecast ptr addrspace(1) %pipe to ptr addrspace(2)
                 %item = addrspacecast ptr addrspace(4) %place to ptr
                 {result} call spir_func {ty} @{ours}(ptr addrspace(2) %channel, ptr %item, i32 %size)
                 {end}
             }}"
        );
        definition.map_err(Error::internal)?;
    }
    text.push('\0');
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "pipes");
    let operations = module.get_context().create_module_from_ir(buffer).map_err(Error::internal)?;
    operations.set_data_layout(&module.get_data_layout());
    llvm::link(module, operations)?;
    // Each of several modules that are linked together has its own.
    for function in OPERATIONS.iter().filter_map(|(name, ..)| module.get_function(name)) {
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

/// Entries for `llvm.global.annotations`, laid out as clang's are.
struct Notes<'a, 'ctx> {
    module: &'a Module<'ctx>,
    entries: Vec<[BasicValueEnum<'ctx>; 5]>,
}

impl<'ctx> Notes<'_, 'ctx> {
    fn number(&self, number: u64) -> BasicValueEnum<'ctx> {
        self.module.get_context().i32_type().const_int(number, false).into()
    }

    fn text(&self, text: &str) -> BasicValueEnum<'ctx> {
        self.stored(self.module.get_context().const_string(text.as_bytes(), true).into())
    }

    /// The address of a new constant.
    fn stored(&self, content: BasicValueEnum<'ctx>) -> BasicValueEnum<'ctx> {
        let global = self.module.add_global(content.get_type(), Some(1.into()), ".note");
        global.set_initializer(&content);
        global.set_constant(true);
        global.set_linkage(Linkage::Private);
        global.set_section(Some("llvm.metadata"));
        global.as_pointer_value().into()
    }

    fn add(&mut self, subject: Value<'ctx>, name: &str, arguments: &[BasicValueEnum<'ctx>]) {
        let Some(subject) = subject.basic().filter(|_| subject.address_space() == Some(1)) else {
            return;
        };
        let name = self.text(&format!("{PREFIX}{name}"));
        let arguments =
            self.stored(self.module.get_context().const_struct(arguments, false).into());
        self.entries.push([subject, name, name, self.number(0), arguments]);
    }

    fn finish(self) {
        let context = self.module.get_context();
        let entries: Vec<_> =
            self.entries.iter().map(|entry| context.const_struct(entry, false)).collect();
        let Some(first) = entries.first() else { return };
        // The translator's own list holds only hints for a hardware compiler.
        const NAME: &str = "llvm.global.annotations";
        self.module.get_global(NAME).map(Value::of).into_iter().for_each(Value::erase);
        let list = first.get_type().const_array(&entries);
        let global = self.module.add_global(list.get_type(), None, NAME);
        global.set_initializer(&list);
        global.set_linkage(Linkage::Appending);
        global.set_section(Some("llvm.metadata"));
    }
}
