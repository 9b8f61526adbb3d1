//! Finds the kernels that use sub-groups, and brings them into shape.

use fabricl_format::language::SUB_GROUP_SIZES;

use crate::backend::analysis::pointers::root_of;
use crate::backend::analysis::{footprint, polling};
use crate::backend::pass::{Pass, Property::*};
use crate::backend::passes::inlining::{INLINE_MARKED, mark_all};
use crate::backend::passes::polling::on_edge;
use crate::backend::passes::queries;
use crate::backend::program::Program;
use crate::error::{Error, Result};
use crate::ir::{Attribute, Function, Value, space};
use crate::sub_group::{self, PAUSE, PREFIX};

/// Inlines, and gives control flow its canonical form, in the same way whatever the options.
pub const INLINE_SUB_GROUPS: Pass = Pass {
    name: "inline-sub-groups",
    optional: false,
    requires: &[Items, AddressSpaces],
    provides: &[Canonical],
    destroys: &[],
    run: inline,
};

/// Makes a work-item that may be waiting let the others of its group run, so that each sub-group
/// makes progress by itself.
pub const PAUSE_IN_WAITS: Pass = Pass {
    name: "pause-in-waits",
    optional: false,
    requires: &[Inlined, AddressSpaces, Atomics],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        for (item, _) in program.items().filter(|(_, state)| state.info.sub_group_size.is_some()) {
            let module = item.function.module();
            for (latch, header) in
                polling::back_edges(item.function, |it| root_of(it).ty().space() != space::PRIVATE)
            {
                let pause = module.declare(PAUSE, module.void().function(&[]));
                pause.add(&[Attribute::NoUnwind]);
                on_edge(latch, header, |b| _ = b.call(pause, &[]));
            }
        }
        Ok(())
    },
};

/// The size of a kernel's sub-groups, if it calls their functions or requires a size that there is.
pub fn size_in_use(kernel: Function) -> Result<Option<u32>> {
    let tree = footprint::call_tree(kernel).into_iter();
    let mut callees = tree.flat_map(Function::instructions).filter_map(Value::callee);
    if !callees.any(|callee| callee.name().starts_with(PREFIX)) {
        return Ok(sub_group::required_size(kernel).and(sub_group::size(kernel).ok()));
    }
    sub_group::size(kernel).map(Some).map_err(|size| {
        Error::new(format!(
            "kernel {} requires sub-groups of {size} work-items, and the sizes are {SUB_GROUP_SIZES:?}",
            kernel.name()
        ))
    })
}

fn inline(program: &mut Program) -> Result<()> {
    mark_all(program)?;
    // Queries touch no memory, which those from SPIR-V do not say.
    let is_pure = |name: &str| queries::provides(name) && !queries::names_barrier(name);
    for query in program.module.functions().into_iter().filter(|it| is_pure(&it.name())) {
        query.add(&[Attribute::NoMemory]);
    }
    // Variables go to registers last, or what is then known of values would shape the loops. `sccp`
    // is there to drop the blocks that nothing reaches.
    let promote = program.options.optimise || program.options.checks.any();
    program.run_llvm(&format!(
        "{INLINE_MARKED},function(lower-switch,sccp,fix-irreducible,loop-simplify,{}lcssa)",
        if promote { "sroa<preserve-cfg>," } else { "" }
    ))
}
