//! The calls that mean something to the back end.

use fabricl_format::abi::Service;

use crate::ir::{Function, Opcode, Value};

/// The one function that all forms of barrier become.
pub const BARRIER: &str = "fabricl.barrier";

/// `void ()`: waits until the sub-group's other work-items have left their operands too.
pub const EXCHANGE: &str = "fabricl.exchange";

/// `void (i1 bad, ...)`: calls [`Service::Alarm`] with the other arguments if `bad`. It becomes a
/// branch only after vectorising.
pub const GUARD: &str = "__fabricl_guard";

/// `void (i32 counter, i64 amount)`: adds to one of the [counters](Service::Counters) of a profile.
pub const COUNT: &str = "__fabricl_count";

/// `void (i32 counter, i64 address, i64 item)`: calls [`Service::Sample`] if the board wants that.
pub const SAMPLE: &str = "__fabricl_probe";

/// `i1 (i32 counter)`: whether it does.
pub const IS_SAMPLED: &str = "__fabricl_is_sampled";

/// Starts the names of the functions that give their operand as it is in the only lane that is running.
pub const LONE: &str = "fabricl.lone.";

fn calls_function(call: Value, name: &str) -> bool {
    call.callee().is_some_and(|callee| callee.name() == name)
}

/// Whether an instruction is a barrier, once queries are answered.
pub fn is_barrier(instruction: Value) -> bool {
    calls_function(instruction, BARRIER)
}

/// Whether an instruction is an [exchange](EXCHANGE).
pub fn is_exchange(instruction: Value) -> bool {
    calls_function(instruction, EXCHANGE)
}

/// Whether an instruction is a [guard](GUARD).
pub fn is_guard(instruction: Value) -> bool {
    calls_function(instruction, GUARD)
}

/// Whether an instruction takes a value from the [only lane](LONE).
pub fn takes_from_lone_lane(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name().starts_with(LONE))
}

/// Whether an instruction is one of the calls of a profile, which become plain code only at the end.
pub fn is_probe(instruction: Value) -> bool {
    instruction.callee().is_some_and(|it| [COUNT, SAMPLE, IS_SAMPLED].contains(&it.name().as_str()))
}

/// The service of the board that a function stands for, if any.
pub fn service(function: Function) -> Option<Service> {
    let name = function.name();
    Service::ALL.into_iter().find(|service| service.function_name() == name)
}

/// Whether an instruction calls the board in a way that others can observe, or that may wait.
pub fn is_ordered_service(instruction: Value) -> bool {
    instruction
        .callee()
        .and_then(service)
        .is_some_and(|service| service != Service::Arbitrary && !is_check_service(service))
}

/// Whether an instruction gives other kernels a turn.
pub fn is_yield(instruction: Value) -> bool {
    instruction.callee().and_then(service) == Some(Service::Yield)
}

/// Whether a service serves only the checks, so that the program cannot tell when it is called.
pub fn is_check_service(service: Service) -> bool {
    service == Service::Journal
        || (Service::Alarm as usize..=Service::TripAccess as usize).contains(&(service as usize))
}

/// Whether a call marks where a variable's life starts or ends.
pub fn is_lifetime_marker(call: Value) -> bool {
    call.intrinsic().is_some_and(|name| name.starts_with("lifetime."))
}

/// Whether a call fills or copies bytes.
pub fn is_transfer(call: Value) -> bool {
    call.calls("memset") || call.calls("memcpy")
}

/// Whether a call only informs the optimiser, so that it can be left out.
pub fn is_hint(call: Value) -> bool {
    const HINTS: [&str; 5] =
        ["lifetime.start", "lifetime.end", "assume", "experimental.noalias.scope.decl", "prefetch"];
    call.intrinsic().is_some_and(|name| HINTS.contains(&name.as_str()))
}

/// Whether a call that every lane makes with the same arguments need only be made once.
pub fn once_does_for_all(call: Value) -> bool {
    call.callee().is_some_and(|callee| !callee.may_write())
        || call.intrinsic().is_some()
        || is_barrier(call)
        || is_guard(call)
}

/// Whether an instruction reaches memory only as a plain load or store, and orders nothing.
pub fn is_plain(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::Call) => {
            is_hint(instruction)
                || instruction.callee().is_some_and(|it| !it.may_read() && !it.may_write())
        }
        Some(Opcode::Fence) => false,
        _ => !instruction.is_atomic() && !instruction.is_volatile(),
    }
}

/// Whether it is [plain](is_plain) and no store, so that nothing but its result shows that it has run.
pub fn only_reads(instruction: Value) -> bool {
    is_plain(instruction) && !instruction.is(Opcode::Store)
}
