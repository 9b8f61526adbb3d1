//! The OpenCL C builtins, other than work-item functions, barriers, `printf` and channels.
//!
//! There is no library to load. The language has tens of thousands of overloads and a program uses
//! a handful, so each is written out as IR when a module calls it, from one rule that serves every
//! element type, vector width and address space. The rules avoid branches, so that their results
//! vectorise across work-items. The rarer transcendental functions are calls to SLEEF.

mod atomic;
mod body;
mod collective;
mod convert;
mod geometric;
mod integer;
mod maths;
mod memory;
mod relational;
mod signature;
mod sleef;
#[cfg(test)]
mod tests;
mod types;
mod value;

use std::collections::BTreeMap;

use inkwell::llvm_sys::LLVMCallConv;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};

use self::body::Body;
pub use self::maths::Primitive;
use self::signature::Signature;
pub use self::sleef::{Isa, adapt, vector_variant};
use self::types::Type;
use self::value::Val;
use crate::error::{Error, Result};
use crate::llvm::{self, Value};

/// A call that a rule is asked to define.
struct Call<'a> {
    /// The builtin's name in the source.
    name: &'a str,
    args: &'a [Val<'a>],
    returns: Type,
    /// What the first argument points to, where that is a number or vector.
    pointee: Option<Type>,
    body: &'a Body,
}

/// Computes a call's result, or declines a call that is not its own.
type Rule = for<'a> fn(&Call<'a>) -> Option<Val<'a>>;

const RULES: [Rule; 8] = [
    collective::define,
    convert::define,
    memory::define,
    atomic::define,
    relational::define,
    geometric::define,
    integer::define,
    maths::define,
];

/// Defines every builtin that `module` declares. Other declarations are left alone.
///
/// The definitions may call work-item functions and `barrier`, so those are lowered afterwards.
pub fn link(module: &Module) -> Result<()> {
    let mut text = String::new();
    let mut defined = Vec::new();
    let mut externals = BTreeMap::new();
    for function in module.get_functions().filter(|function| function.count_basic_blocks() == 0) {
        let symbol = Value::of(function).name();
        let Some(signature) = Signature::of(&symbol, Value::of(function)) else { continue };
        if let Some((definition, body)) = define(&signature, function.get_call_conventions()) {
            text += &definition;
            externals.extend(body.into_externals());
            defined.push(symbol);
        }
    }
    if defined.is_empty() {
        return Ok(());
    }
    for (name, declaration) in &externals {
        make_way_for(module, name);
        text += declaration;
    }

    text.push('\0');
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "builtins");
    let library = module.get_context().create_module_from_ir(buffer).map_err(|error| {
        Error::new(format!("a builtin is declared with types that it does not take: {error}"))
    })?;
    library.set_triple(&module.get_triple());
    library.set_data_layout(&module.get_data_layout());
    llvm::link(module, library)?;
    for function in defined.iter().filter_map(|symbol| module.get_function(symbol)) {
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

/// The text of a builtin's definition, and the body that it was made from.
fn define(signature: &Signature, convention: u32) -> Option<(String, Body)> {
    RULES.iter().find_map(|rule| {
        let body = Body::default();
        let args: Vec<_> = signature.parameters.iter().map(|&ty| body.parameter(ty)).collect();
        let Signature { name, returns, pointee, .. } = *signature;
        let result = rule(&Call { name, args: &args, returns, pointee, body: &body })?;
        let text = (result.ty.to_string() == returns.to_string())
            .then(|| body.function(signature.symbol, convention, &args, result))?;
        Some((text, body))
    })
}

/// Renames a function of the program's own that has the name of a C library function we call.
fn make_way_for(module: &Module, name: &str) {
    let own = module.get_function(name).filter(|function| {
        let is_kernel =
            function.get_call_conventions() == LLVMCallConv::LLVMSPIRKERNELCallConv as u32;
        function.count_basic_blocks() > 0 && !is_kernel
    });
    if let Some(own) = own {
        Value::of(own).set_name(&format!("{name}.own"));
    }
}
