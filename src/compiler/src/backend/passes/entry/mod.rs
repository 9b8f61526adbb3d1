//! Builds a kernel's entry point: the loops over work-groups, regions and work-items.
//!
//! The item function is called for one *chunk* at a time: as many neighbouring work-items of a row
//! as it has lanes. The first region visits the group row by row. If there are barriers it leaves
//! a frame for each chunk, and the other regions are plain loops over the frames.

mod full;
mod group;
mod launch;
mod range;
mod rows;
mod turns;
mod window;

use fabricl_format::finding::Kind;

use self::launch::Entry;
use super::inlining::{INLINE_MARKED, mark_primitives};
use crate::backend::item::Input;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::{Attribute, Builder};

/// Adds the entry points, as [`fabricl_format::abi::Entry`] describes them, and inlines the item
/// functions into them.
pub const BUILD_ENTRIES: Pass = Pass {
    name: "build-entries",
    optional: false,
    requires: &[Items, Resumable, LocalsPlaced],
    provides: &[Entries],
    destroys: &[Items, Canonical],
    run: build,
};

fn build(program: &mut Program) -> Result<()> {
    let options = program.options;
    for (item, state) in program.items() {
        let module = item.function.module();
        let (pointer, long) = (module.pointer(), module.int(64));
        let signature = module.void().function(&[pointer, pointer, long, long]);
        let function = module.add_function(&state.kernel.entry, signature);
        if item.function.has_debug_info() {
            function.describe_as_generated();
        }
        options.cpu.configure(function);
        let is_scalar = state.plan.lanes == 1;
        // LLVM thinks gathers cheap, and would vectorise a loop with them rather than take the
        // neighbouring accesses of one unrolled trip. Our own vectoriser asks only for those it wants.
        options.cpu.tune_gathers(function, !is_scalar);
        if !is_scalar {
            // Without a frame pointer the stack is not aligned for vectors, and a spill spans two lines.
            function.set_option("frame-pointer", Some("all"));
        }

        let builder = Builder::at_end(function.add_block());
        builder.locate(function.generated_location());
        let entry = Entry::new(builder, item, state, options.checks(Kind::DivergentBarrier));
        let (first, count) = (function.parameter(2), function.parameter(3));
        // On the general path the order of work-items shows, in a channel for one.
        let sees_groups = item.sees_groups() || state.info.sub_group_size.is_some();
        if sees_groups || is_scalar && item.uses(Input::differs_in_group) {
            let [size, all] = [entry.local_size, entry.groups].map(|it| entry.turn(it));
            entry.run_blocks(&entry.range(), size, all, first, count);
        } else {
            entry.run_share(first, count);
        }
        entry.builder.ret(None);
        for function in entry.window_function.into_iter().chain([item.function]) {
            function.internalise();
            function.add(&[Attribute::AlwaysInline]);
        }
    }
    mark_primitives(program.module);
    program.run_llvm(INLINE_MARKED)
}
