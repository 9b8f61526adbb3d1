//! The pipelines of LLVM passes.
//!
//! They are a good deal shorter than `-O2`. Kernels are inlined whole and have no use for most of
//! it, and for a small program the pipeline is much of the build's time.

/// Drops what no item function reaches.
pub const PRUNE: &str = "globaldce";

/// Inlines what is marked for it, and drops the originals.
pub const INLINE: &str = "always-inline,globaldce";

/// The same, with variables moved to registers: in the callees first, so that each is done once.
pub const INLINE_AND_PROMOTE: &str =
    "function(sroa<modify-cfg>),always-inline,globaldce,function(sroa<modify-cfg>,simplifycfg)";

/// Begins to optimise a single work-item, and leaves its loops rotated.
pub const SIMPLIFY: &str = "globaldce,cgscc(function-attrs),function(\
    sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>,simple-loop-unswitch),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop-simplify)";

/// Unrolls the loops that are asked to be or are short, and optimises what that exposes.
pub const UNROLL: &str = "function(loop(indvars,loop-deletion,loop-unroll-full),\
    sroa<modify-cfg>,gvn,sccp,instcombine<no-verify-fixpoint>,dse,adce,\
    simplifycfg<hoist-common-insts;sink-common-insts>,instcombine<no-verify-fixpoint>,simplifycfg)";

/// Tidies up after shift registers are rewritten.
pub const TIDY: &str = "function(sroa<modify-cfg>,instcombine<no-verify-fixpoint>,gvn,dse,adce,simplifycfg)";

/// Gives control flow the form that the vectoriser expects.
pub const CANONICAL: &str = "function(lower-switch,loop-simplify,lcssa)";

/// Moves the variables that a rewrite has introduced to registers.
pub const PROMOTE: &str = "function(mem2reg,instsimplify,simplifycfg,early-cse,adce)";

/// Tidies entry points, and hoists what their loops do not change.
pub const FINISH: &str = "function(sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(licm<allowspeculation>),instcombine<no-verify-fixpoint>,adce,simplifycfg)";

/// What [`FINISH`] does, and LLVM's own vectorisers for kernels on the general path.
pub const FINISH_GENERAL: &str = "function(sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(licm<allowspeculation>),loop(loop-idiom,loop-deletion),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,\
    slp-vectorizer,vector-combine,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),adce,simplifycfg)";
