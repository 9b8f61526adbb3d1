//! The passes in their order, and what runs them.

use std::collections::BTreeSet;

use fabricl_format::abi::check::SHADOWED;
use fabricl_format::finding::Kind;

use super::analysis::footprint;
use super::analysis::vectorisable::SEQUENTIAL;
use super::dump::Dump;
use super::interface::{Kernel, Native, Options};
use super::pass::{Pass, Property};
use super::passes::*;
use super::program::Program;
use super::{calls, link};
use crate::builtins::IMAGE_RULE;
use crate::error::{Error, Result};
use crate::ir::Module;

/// Whether a pass has anything to do for a program.
type Condition = fn(&Program) -> bool;

/// Every pass, with when it runs.
#[rustfmt::skip]
pub const PIPELINE: &[(&Pass, Condition)] = &[
    // One function for each kernel, which runs one work-item.
    (&items::FORM_ITEMS,           always),
    (&padding::DEFINE_PADDING,     always),
    (&traps::GUARD_DIVISION,       always),
    (&check::MARK_VARIABLES,       checking),
    (&check::MARK_RACES,           checking_races),
    (&check::MARK_IVDEPS,          |it| it.options.checks(Kind::FalseIvdep)),
    (&check::CHECK_CHANNELS,       |it| it.options.checks(Kind::BadAccess)),
    (&sub_groups::INLINE_SUB_GROUPS, has_sub_groups),
    (&check::CHECK_SUB_GROUPS,     |it| has_sub_groups(it) && it.options.checks(Kind::DivergentBarrier)),
    (&sub_groups::CONVERGE,        has_sub_groups),
    (&inlining::INLINE,            always),
    (&sub_groups::PAUSE_IN_WAITS,  has_sub_groups),
    // The user's mistakes are looked for, while the code is still as the source has it.
    (&check::FOLD_BRANCHES,        checking),
    (&check::CHECK_IMAGES,         |it| it.module.function(IMAGE_RULE).is_some()),
    (&check::CHECK_ACCESS_MODES,   |it| it.options.checks(Kind::AccessMode)),
    (&check::CHECK_ALIGNMENT,      |it| it.options.checks(Kind::Misaligned)),
    (&check::VERSION_LOOPS,        checking_bounds_at_speed),
    (&check::CHECK_BOUNDS,         |it| it.options.checks(Kind::BadAccess)),
    (&check::CHECK_RESTRICT,       |it| it.options.checks(Kind::Restrict)),
    (&check::CHECK_UNSET,          |it| it.options.checks.intersection(SHADOWED).any()),
    (&check::CHECK_IVDEPS,         |it| it.options.checks(Kind::FalseIvdep)),
    (&check::CHECK_RACES,          checking_races),
    (&check::UNMARK_VARIABLES,     checking),
    // What is particular to OpenCL becomes plain code.
    (&fields::MERGE_OFFSETS,       optimising),
    (&queries::ANSWER_QUERIES,     always),
    (&spaces::SEPARATE_MEMORIES,   optimising),
    (&deferral::MARK_ADDITIONS,    optimising),
    (&locals::PLACE_LOCALS,        always),
    (&queries::ANSWER_SPACES,      always),
    (&polling::YIELD_IN_LOOPS,     always),
    (&memory_use::NOTE_MEMORY_USE, always),
    (&tags::MASK_TAGS,             always),
    // A single work-item is optimised.
    (&accumulators::PROMOTE_ACCUMULATORS, vectorising),
    (&llvm::SIMPLIFY,              optimising),
    (&switches::TABULATE_SWITCHES, optimising),
    (&shifts::FIND_SHIFTS,         optimising),
    (&hints::HINT_UNROLLING,       optimising),
    (&unrolling::LIMIT_UNROLLING,  optimising),
    (&llvm::UNROLL,                optimising),
    (&shifts::LOWER_SHIFTS,        optimising),
    (&hints::HINT_INTERLEAVING,    optimising),
    (&items::MEASURE_PRIVATES,     always),
    (&indirection::FIND_INDIRECTION, always),
    // Neighbouring work-items go into the lanes of vectors.
    (&llvm::CANONICALISE,          vectorising),
    (&lanes::PLAN_LANES,           vectorising),
    (&flatten::FLATTEN,            has_lanes),
    (&rows::UNROLL_ROWS,           has_lanes),
    (&coalesce::COALESCE,          has_lanes),
    (&interleave::INTERLEAVE,      has_lanes),
    (&lone::ISOLATE_LANES,         has_lanes),
    (&early_exits::HOIST_EXITS,    has_lanes),
    (&vector::VECTORISE,           has_lanes),
    (&spaces::SEPARATE_VECTORS,    has_lanes),
    // Entry points loop over groups, regions and work-items.
    (&llvm::CANONICALISE,          optimising_barriers),
    (&sub_groups::TAKE_TURNS,      has_sub_groups),
    (&regions::SPLIT_REGIONS,      always),
    (&atomics::UNLOCK_ATOMICS,     always),
    (&entry::BUILD_ENTRIES,        always),
    (&deferral::DEFER_ADDITIONS,   optimising),
    (&llvm::FINISH,                optimising),
    (&masks::WIDEN_MASKS,          optimising_without_mask_registers),
    (&services::LOWER_GUARDS,      checking),
    (&check::WRITE_JOURNAL,        |it| optimising(it) && it.options.checks(Kind::Race)),
    (&probes::LOWER_PROBES,        profiling),
    (&traps::TRAP_UNREACHABLE,     always),
    (&services::BIND_SERVICES,     always),
];

fn always(_: &Program) -> bool {
    true
}

fn checking(program: &Program) -> bool {
    program.options.checks.any()
}

fn checking_races(program: &Program) -> bool {
    program.options.checks(Kind::Race) || program.options.checks(Kind::AsyncCopy)
}

/// Beside the checks that follow each work-item, those of bounds cost little.
fn checking_bounds_at_speed(program: &Program) -> bool {
    let options = program.options;
    options.optimise
        && options.checks(Kind::BadAccess)
        && !options.checks.intersection(SEQUENTIAL).any()
}

fn profiling(program: &Program) -> bool {
    program.module.function(calls::COUNT).is_some()
}

fn optimising(program: &Program) -> bool {
    program.options.optimise
}

fn vectorising(program: &Program) -> bool {
    optimising(program) && program.options.vectorise
}

fn has_sub_groups(program: &Program) -> bool {
    program.kernels.iter().any(|state| state.info.sub_group_size.is_some())
}

fn has_lanes(program: &Program) -> bool {
    program.kernels.iter().any(|state| state.plan.lanes > 1)
}

fn optimising_barriers(program: &Program) -> bool {
    optimising(program) && program.module.function(calls::BARRIER).is_some()
}

fn optimising_without_mask_registers(program: &Program) -> bool {
    optimising(program) && !program.options.cpu.has_mask_registers()
}

/// What supplies maths, `memcpy` and conversions of `half`.
const LIBRARIES: &[&str] = &["libsleef.so.3", "libm.so.6", "libgcc_s.so.1", "libc.so.6"];

/// Compiles kernels to a shared object. The module is of no use afterwards.
pub fn compile(module: &mut Module, kernels: &[Kernel], options: &Options) -> Result<Native> {
    let (dump, steps) = (Dump::new(), enabled(options)?);
    let mut program = Program::new(module, kernels, options)?;
    for (pass, applies) in steps {
        if applies(&program) {
            let outcome = run(pass, &mut program);
            dump.module(pass.name, program.module)?;
            outcome?;
        }
    }
    let Program { module, kernels, machine, sites, .. } = program;
    let infos = kernels.into_iter().map(|mut state| {
        let entry = module.function(&state.kernel.entry).expect("entry points are kept");
        state.info.stack_bytes = footprint::stack_bytes(entry);
        state.info
    });
    let kernels = infos.collect();
    let object = module.emit_object(&machine).map_err(|why| Error::from(why).during("codegen"))?;
    let shared_object = link::shared_object(&object, options.cpu.linking(), LIBRARIES)?;
    dump.file("kernels.so", || shared_object.clone())?;
    Ok(Native { shared_object, kernels, sites: sites.into_list() })
}

/// Runs a pass, and verifies what it leaves.
pub fn run(pass: &Pass, program: &mut Program) -> Result<()> {
    let outcome = (pass.run)(program).and_then(|()| Ok(program.module.verify()?));
    outcome.map_err(|why| why.during(pass.name))
}

/// The steps that the options leave on, once it is certain that each pass gets what it requires.
fn enabled(options: &Options) -> Result<Vec<(&'static Pass, Condition)>> {
    let optional: BTreeSet<_> =
        PIPELINE.iter().filter(|(pass, _)| pass.optional).map(|(pass, _)| pass.name).collect();
    let disabled = &options.disabled_passes;
    if let Some(name) = disabled.iter().find(|name| !optional.contains(name.as_str())) {
        let names = Vec::from_iter(optional).join(", ");
        return Err(Error::options(format!("option '-disable-pass' takes {names}, not '{name}'")));
    }
    let mut steps = PIPELINE.to_vec();
    steps.retain(|(pass, _)| !disabled.iter().any(|name| name == pass.name));
    check_order(steps.iter().map(|&(pass, _)| pass))?;
    Ok(steps)
}

/// Fails if a pass would run without something that it requires.
pub fn check_order<'a>(passes: impl IntoIterator<Item = &'a Pass>) -> Result<()> {
    let mut holding = Property::INITIAL.to_vec();
    for pass in passes {
        if let Some(missing) = pass.requires.iter().find(|it| !holding.contains(it)) {
            return Err(Error::internal(format!("{} runs without {missing:?}", pass.name)));
        }
        holding.retain(|property| !pass.destroys.contains(property));
        holding.extend(pass.provides);
    }
    Ok(())
}
