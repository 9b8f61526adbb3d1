//! The passes that are LLVM's own.
//!
//! Together they are a good deal shorter than `-O2`. Kernels are inlined whole and have no use for
//! most of it, and for a small program the pipeline is much of the build's time.

use crate::backend::pass::{Pass, Property::*};
use crate::backend::program::Program;
use crate::error::Result;
use crate::ir::Attribute;

/// Begins to optimise a single work-item, and leaves its loops rotated.
///
/// Clang leads a `break` through the end of its scope, where it meets the path that goes on. Unless those
/// jumps are threaded, what the rest of a trip changes would seem to differ between lanes.
pub const SIMPLIFY: Pass = Pass {
    name: "simplify",
    optional: true,
    requires: &[Answered, LocalsPlaced],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        program.run_llvm(
            "globaldce,cgscc(function-attrs),function(\
            sroa<modify-cfg>,jump-threading,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
            loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,\
            loop-rotate,licm<allowspeculation>,simple-loop-unswitch),\
            simplifycfg,instcombine<no-verify-fixpoint>,loop-simplify)",
        )
    },
};

/// Unrolls the loops that are asked to be or are short, and optimises what that exposes.
///
/// It does not merge the ends of branches: two contiguous accesses would become one that is scattered.
pub const UNROLL: Pass = Pass {
    name: "unroll",
    optional: true,
    requires: &[Answered],
    provides: &[],
    destroys: &[Canonical],
    run: |program| {
        program.run_llvm(
            "function(loop(indvars,loop-deletion,loop-unroll-full),\
            sroa<modify-cfg>,gvn<no-pre>,sccp,lower-constant-intrinsics,instcombine<no-verify-fixpoint>,\
            loop-mssa(licm<allowspeculation>),dse,adce,\
            simplifycfg<hoist-common-insts>,instcombine<no-verify-fixpoint>,\
            simplifycfg)",
        )
    },
};

/// What gives a function the [`Canonical`] form.
pub const TO_CANONICAL: &str = "lower-switch,loop-simplify,lcssa";

/// Gives control flow the form in which divergence can be analysed.
pub const CANONICALISE: Pass = Pass {
    name: "canonicalise",
    optional: false,
    requires: &[],
    provides: &[Canonical],
    destroys: &[],
    run: |program| program.run_llvm(&format!("function({TO_CANONICAL})")),
};

/// Tidies entry points, and hoists what their loops do not change.
pub const FINISH: Pass = Pass {
    name: "finish",
    optional: true,
    requires: &[Entries],
    provides: &[],
    destroys: &[Canonical],
    run: finish,
};

fn finish(program: &mut Program) -> Result<()> {
    const FOR_VECTORS: &str = "loop-mssa(licm<allowspeculation>,simple-loop-unswitch<nontrivial>),simplifycfg,instcombine<no-verify-fixpoint>";
    // Kernels on the general path get LLVM's own vectorisers.
    const FOR_SCALARS: &str = "correlated-propagation,aggressive-instcombine,\
        loop-mssa(licm<allowspeculation>),loop(loop-idiom,loop-deletion),loop-vectorize,\
        instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,vector-combine,loop-unroll<O2>,\
        instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>)";
    program.run_llvm(
        "function(sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)",
    )?;
    run_on_entries(program, FOR_VECTORS, |lanes| lanes > 1)?;
    run_on_entries(program, FOR_SCALARS, |lanes| lanes == 1)?;
    program.run_llvm("function(adce,simplifycfg)")
}

/// Runs passes on the entry points whose number of lanes passes a test, and on what any entry point calls.
fn run_on_entries(program: &mut Program, passes: &str, chooses: fn(u32) -> bool) -> Result<()> {
    /// LLVM's passes leave a function alone that has these.
    const HELD_BACK: [Attribute; 2] = [Attribute::OptNone, Attribute::NoInline];
    if program.entries().any(|(_, lanes)| chooses(lanes)) {
        let others = program.entries().filter(|&(_, lanes)| !chooses(lanes));
        others.for_each(|(entry, _)| entry.add(&HELD_BACK));
        program.run_llvm(&format!("function({passes})"))?;
    }
    program.entries().for_each(|(entry, _)| entry.remove(&HELD_BACK));
    Ok(())
}
