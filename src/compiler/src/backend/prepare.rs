//! Turns a SPIR module into an x86-64 one, and decides what is inlined.

use std::collections::{HashMap, HashSet};

use super::cpu::Cpu;
use super::ir::{Opcode, Unit, Value, space};
use super::queries;
use crate::builtins::Primitive;
use crate::error::{Error, Result};

/// The most unoptimised instructions that the extra copies of one function may add.
const INLINE_BUDGET: u64 = 40_000;

/// A function of fewer instructions is always inlined, since a call is made for one lane at a time.
const SMALL_FUNCTION: u64 = 200;

/// Hides every definition, so that whatever no item function reaches can be dropped.
pub fn internalise(unit: Unit) {
    for variable in unit.variables() {
        if variable.name().starts_with("llvm.") {
            variable.erase_variable();
        } else if !variable.is_declaration() {
            variable.internalise();
        }
    }
    unit.definitions().into_iter().for_each(Value::internalise);
}

/// Replaces SPIR's conventions in every function by the host's.
pub fn retarget(unit: Unit, cpu: Cpu) {
    for function in unit.functions() {
        function.use_c_convention();
        function.remove_attribute("convergent");
        if function.is_declaration() {
            continue;
        }
        // These two together are clang's way to say "not optimised", not the author's "noinline".
        if function.has_attribute("optnone") {
            function.remove_attribute("optnone");
            function.remove_attribute("noinline");
        }
        configure(function, cpu);
        for call in function
            .instructions()
            .into_iter()
            .filter(|instruction| instruction.is(Opcode::LLVMCall))
        {
            call.use_c_convention();
            call.remove_attribute("convergent");
        }
    }
}

/// Gives a function the attributes that all generated code has.
pub fn configure(function: Value, cpu: Cpu) {
    const ASYNCHRONOUS_TABLES: u64 = 2;
    function.add_attribute("nounwind", 0);
    function.add_attribute("uwtable", ASYNCHRONOUS_TABLES);
    // An access through a null pointer is to fault, not to be optimised away with its neighbours.
    function.add_attribute("null_pointer_is_valid", 0);
    // `to_private` takes the stack pointer for the lowest private address.
    function.add_attribute("noredzone", 0);
    for stale in ["target-features", "min-legal-vector-width", "frame-pointer", "denormal-fp-math"]
    {
        function.set_option(stale, None);
    }
    function.set_option("target-cpu", Some(cpu.name()));
    function.set_option("prefer-vector-width", Some(&cpu.vector_bits().to_string()));
    function.set_option("probe-stack", Some("inline-asm"));
}

/// Keeps LLVM from vectorising a loop with gathers. It thinks them cheap, and would take them over
/// the neighbouring accesses of one unrolled trip.
pub fn avoid_gathers(function: Value) {
    function.set_option("target-features", Some("+prefer-no-gather,+prefer-no-scatter"));
}

/// Lets a function use AVX2's gather where the vectoriser has asked for one.
pub fn allow_gathers(function: Value) {
    function.set_option("target-features", Some("+fast-gather"));
}

/// Has the steps of maths functions inlined, once the vectoriser has no more use for them.
pub fn inline_primitives(unit: Unit) {
    for function in unit.definitions() {
        if Primitive::named(&function.name()).is_some() {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline", 0);
        }
    }
}

/// The functions that use any of `roots`, directly or through calls.
fn users_of(roots: impl IntoIterator<Item = Value>) -> HashSet<Value> {
    let mut functions = HashSet::new();
    let mut work: Vec<_> = roots.into_iter().flat_map(Value::users).collect();
    while let Some(user) = work.pop() {
        if !user.is_instruction() {
            work.extend(if user.is_global() { Vec::new() } else { user.users() });
        } else if functions.insert(user.block().function()) {
            work.extend(user.block().function().users());
        }
    }
    functions
}

/// Marks the functions to inline: all but the very large, and the large that ask not to be. One that
/// needs to know its work-item has no choice, and with `all` none has.
pub fn plan_inlining(unit: Unit, items: &[Value], all: bool) -> Result<()> {
    let named =
        |test: fn(&str) -> bool| unit.functions().into_iter().filter(move |f| test(&f.name()));
    let locals =
        unit.variables().into_iter().filter(|variable| variable.ty().space() == space::LOCAL);
    let mut required = users_of(named(queries::provides).chain(locals));
    let passes_event = |function: &Value| function.parameters().into_iter().any(queries::is_event);
    required
        .extend(unit.definitions().into_iter().filter(|function| all || passes_event(function)));

    // `restrict` would let a value be carried over a barrier while another work-item changes it.
    for function in
        users_of(named(queries::names_barrier)).into_iter().filter(|f| !items.contains(f))
    {
        (0..function.parameters().len())
            .for_each(|index| function.remove_parameter_attribute(index, "noalias"));
    }

    let mut planner = Planner { required, sizes: HashMap::new() };
    for callee in items.iter().flat_map(|item| item.instructions()).filter_map(Value::callee) {
        planner.plan(callee)?;
    }
    Ok(())
}

struct Planner {
    required: HashSet<Value>,
    /// What a call to each function adds to its caller. `None` while that is being worked out.
    sizes: HashMap<Value, Option<u64>>,
}

impl Planner {
    fn plan(&mut self, function: Value) -> Result<u64> {
        if function.is_declaration() || Primitive::named(&function.name()).is_some() {
            return Ok(1);
        }
        if let Some(known) = self.sizes.get(&function) {
            let name = function.name();
            return known.ok_or_else(|| {
                Error::new(format!("function {name} is recursive, which OpenCL C does not allow"))
            });
        }
        self.sizes.insert(function, None);
        let mut size = 0u64;
        for instruction in function.instructions() {
            size = size
                .saturating_add(instruction.callee().map_or(Ok(1), |callee| self.plan(callee))?);
        }
        let growth = size.saturating_mul(function.users().len() as u64 - 1);
        let wanted =
            size < SMALL_FUNCTION || !function.has_attribute("noinline") && growth <= INLINE_BUDGET;
        let inline = wanted || self.required.contains(&function);
        function.remove_attribute(if inline { "noinline" } else { "alwaysinline" });
        function.add_attribute(if inline { "alwaysinline" } else { "noinline" }, 0);
        let added = if inline { size } else { 1 };
        self.sizes.insert(function, Some(added));
        Ok(added)
    }
}
