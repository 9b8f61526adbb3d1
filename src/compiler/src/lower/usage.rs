//! Which kernel reads and writes which channel.
//!
//! The answer comes from a simplified copy of the program, in which helper functions are inlined
//! and code under a false condition is gone.

use std::collections::{BTreeSet, HashSet};

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Module;

use super::channels::{Declaration, OPERATIONS, Origin};
use super::{Kernel, Program, place};
use crate::error::Result;
use crate::llvm::{self, Address, Opcode, Value};

const SIMPLIFY: &str = "sroa,instsimplify,simplifycfg";

/// One kernel's access to a channel or an array of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    /// The index of the declaration.
    pub declaration: usize,
    /// Whether it writes.
    pub writes: bool,
    /// The element of the array, if it is known before the kernel runs.
    pub element: Option<u64>,
    /// The index of the kernel.
    pub kernel: usize,
    /// Where in the source.
    pub place: String,
}

/// Every use, in order.
pub fn find(
    program: &Program,
    kernels: &[Kernel],
    declarations: &[Declaration],
) -> Result<Vec<Use>> {
    let copy = program.module.clone();
    let kind = Attribute::get_named_enum_kind_id;
    for function in copy.get_functions().filter(|function| function.count_basic_blocks() > 0) {
        for name in ["noinline", "optnone"] {
            function.remove_enum_attribute(AttributeLoc::Function, kind(name));
        }
        let always = copy.get_context().create_enum_attribute(kind("alwaysinline"), 0);
        function.add_attribute(AttributeLoc::Function, always);
    }
    let machine = llvm::machine("x86-64", "", OptimizationLevel::None)?;
    llvm::run_passes(
        &copy,
        &machine,
        &format!("function({SIMPLIFY}),always-inline,function({SIMPLIFY})"),
    )?;
    let uses = collect(program, &copy, kernels, declarations);

    // Unrolling can be slow, so it is tried only where it could reveal a second writer.
    let is_single = |found: &&Use| {
        found.writes && kernels[found.kernel].metadata.autorun.is_none_or(|copies| copies == [1; 3])
    };
    let writes: Vec<_> = uses.iter().filter(is_single).collect();
    let in_doubt = writes.chunk_by(|a, b| a.declaration == b.declaration).any(|writes| {
        writes.iter().any(|write| write.element.is_none())
            && writes.iter().any(|write| write.kernel != writes[0].kernel)
    });
    if !in_doubt {
        return Ok(uses);
    }
    llvm::run_passes(
        &copy,
        &machine,
        &format!("function(loop(loop-rotate,loop-unroll-full),{SIMPLIFY})"),
    )?;
    Ok(collect(program, &copy, kernels, declarations))
}

fn collect(
    program: &Program,
    copy: &Module,
    kernels: &[Kernel],
    declarations: &[Declaration],
) -> Vec<Use> {
    let mut uses = BTreeSet::new();
    for operation in OPERATIONS {
        for call in llvm::calls_to(copy, operation.function) {
            let caller = call.parent().map(Value::name).unwrap_or_default();
            let Some(kernel) = kernels.iter().position(|kernel| kernel.record.name == caller)
            else {
                continue;
            };
            for Address { base, offset } in origins(program, call.arguments()[0]) {
                let parameter = base
                    .parent()
                    .and_then(|parent| parent.parameters().iter().position(|&one| one == base));
                let origin = parameter.map_or_else(
                    || Origin::Variable(base.name()),
                    |index| Origin::Parameter { kernel, index },
                );
                let Some(declaration) =
                    declarations.iter().position(|one| one.origins.contains(&origin))
                else {
                    continue;
                };
                let channel = &declarations[declaration].channel;
                let element = if channel.dimensions.is_empty() {
                    Some(0)
                } else {
                    offset.map(|at| at / u64::from(channel.width))
                };
                uses.insert(Use {
                    declaration,
                    writes: operation.writes,
                    element,
                    kernel,
                    place: place(call),
                });
            }
        }
    }
    uses.into_iter().collect()
}

/// The addresses that a pointer may hold.
fn origins<'ctx>(program: &Program, pointer: Value<'ctx>) -> Vec<Address<'ctx>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = vec![(pointer, true)];
    while let Some((pointer, exact)) = waiting.pop() {
        let Address { base, offset } = Address::of(pointer, &program.layout);
        if matches!(base.opcode(), Some(Opcode::LLVMPHI | Opcode::LLVMSelect)) {
            let choices =
                base.operands().into_iter().filter(|choice| choice.address_space().is_some());
            waiting.extend(
                choices.filter(|&choice| seen.insert(choice)).map(|choice| (choice, false)),
            );
        } else {
            found.push(Address { base, offset: offset.filter(|_| exact) });
        }
    }
    found
}
