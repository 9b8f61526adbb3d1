//! The vectoriser: makes an item function run neighbouring work-items in the lanes of vectors.
//!
//! It works on the whole function, so loops, branches and barriers are no obstacle. Values that are
//! the same in all lanes or rise evenly ([`shape`](crate::backend::analysis::shape)) stay scalar, and
//! make accesses contiguous. Only where lanes may part ways
//! ([`schedule`](crate::backend::analysis::schedule)) is control flow replaced by masks. A row's last,
//! partial vector runs the same code with fewer lanes in its mask.

mod atomics;
mod by_lane;
mod calls;
mod control;
mod guess;
mod memory;
mod operations;
mod packing;
mod prefetch;
mod probes;
mod scattered;
mod sub_groups;
mod updates;
mod values;

use self::values::Widener;
use crate::backend::analysis::divergence::Divergence;
use crate::backend::cost;
use crate::backend::item::{Input, Item};
use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::backend::target::Cpu;
use crate::error::Result;
use crate::ir::Builder;

/// Replaces each item function that has lanes planned by one that runs so many work-items.
pub const VECTORISE: Pass = Pass {
    name: "vectorise",
    optional: false,
    requires: &[Scalar, FixedFrames, Canonical, Atomics, Barriers],
    provides: &[],
    destroys: &[Scalar, Canonical],
    run: vectorise_all,
};

fn vectorise_all(program: &mut Program) -> Result<()> {
    let cpu = program.options.cpu;
    program.wide_items().for_each(|(item, lanes)| vectorise(item, cpu, lanes));
    // Values have gone from block to block through variables.
    program.run_llvm("function(mem2reg,instsimplify,simplifycfg,early-cse,adce)")
}

fn vectorise(item: Item, cpu: Cpu, lanes: u32) {
    let (divergence, module) = (Divergence::across_lanes(item, lanes), item.function.module());
    let wide = Item { function: module.add_function("", item.function.value_type()) };
    cpu.configure(wide.function);
    let b = Builder::at_end(wide.function.add_block());
    let bits = b.resize(wide.input(Input::Lanes), module.int(lanes), false);
    let mask = b.bitcast(bits, module.int(1).vector(lanes));
    let packed = cost::packed_values(&divergence, packing::can_be_packed);
    let widener = Widener::new(item, b, cpu, &divergence, packed, mask);
    for (old, new) in item.function.parameters().into_iter().zip(wide.function.parameters()) {
        widener.define(old, vec![new]);
    }
    control::build(widener, &divergence.schedule, &divergence.blocks);
    wide.function.supersede(item.function);
}
