//! The pipelines of LLVM passes.
//!
//! They are a good deal shorter than `-O2`. Kernels are inlined whole and have no use for most of
//! it, and for a small program the pipeline is much of the build's time.

/// A named list of passes.
#[derive(Clone, Copy)]
pub struct Pipeline {
    /// What it is called in dumps.
    pub name: &'static str,
    /// The passes, in the syntax of `opt -passes`.
    pub passes: &'static str,
}

/// Drops what no item function reaches.
pub const PRUNE: Pipeline = Pipeline { name: "prune", passes: "globaldce" };

/// Inlines what is marked for it, and drops the originals.
pub const INLINE: Pipeline = Pipeline { name: "inline", passes: "always-inline,globaldce" };

/// The same, with variables moved to registers: in the callees first, so that each is done once.
pub const INLINE_AND_PROMOTE: Pipeline = Pipeline {
    name: "inline-and-promote",
    passes: "function(sroa<modify-cfg>),always-inline,globaldce,function(sroa<modify-cfg>,simplifycfg)",
};

/// Begins to optimise a single work-item, and leaves its loops rotated.
pub const SIMPLIFY: Pipeline = Pipeline {
    name: "simplify",
    passes: "globaldce,cgscc(function-attrs),function(\
    sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,\
    loop-rotate,licm<allowspeculation>,simple-loop-unswitch),\
    simplifycfg,instcombine<no-verify-fixpoint>,loop-simplify)",
};

/// Unrolls the loops that are asked to be or are short, and optimises what that exposes.
pub const UNROLL: Pipeline = Pipeline {
    name: "unroll",
    passes: "function(loop(indvars,loop-deletion,loop-unroll-full),\
    sroa<modify-cfg>,gvn,sccp,lower-constant-intrinsics,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm<allowspeculation>),dse,adce,\
    simplifycfg<hoist-common-insts;sink-common-insts>,instcombine<no-verify-fixpoint>,simplifycfg)",
};

/// Tidies up after shift registers are rewritten.
pub const TIDY: Pipeline = Pipeline {
    name: "tidy",
    passes: "function(sroa<modify-cfg>,instcombine<no-verify-fixpoint>,gvn,dse,adce,simplifycfg)",
};

/// Gives control flow the form that the vectoriser expects.
pub const CANONICAL: Pipeline =
    Pipeline { name: "canonical", passes: "function(lower-switch,loop-simplify,lcssa)" };

/// Removes the branches around blocks that have been emptied, and restores that form.
pub const FLATTEN: Pipeline = Pipeline {
    name: "flatten",
    passes: "function(simplifycfg<keep-loops>,lower-switch,loop-simplify,lcssa)",
};

/// Moves the variables that a rewrite has introduced to registers.
pub const PROMOTE: Pipeline = Pipeline {
    name: "promote",
    passes: "function(mem2reg,instsimplify,simplifycfg,early-cse,adce)",
};

/// Tidies entry points, and hoists what their loops do not change.
pub const FINISH: Pipeline = Pipeline {
    name: "finish",
    passes: "function(sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(licm<allowspeculation>),instcombine<no-verify-fixpoint>,adce,simplifycfg)",
};

/// What [`FINISH`] does, and LLVM's own vectorisers for kernels on the general path.
pub const FINISH_GENERAL: Pipeline = Pipeline {
    name: "finish-general",
    passes: "function(sroa<modify-cfg>,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    correlated-propagation,aggressive-instcombine,\
    loop-mssa(licm<allowspeculation>),loop(loop-idiom,loop-deletion),loop-vectorize,\
    instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,vector-combine,loop-unroll<O2>,\
    instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),adce,simplifycfg)",
};
