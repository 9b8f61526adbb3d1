//! Tells the board of accesses, and of the atomic and volatile ones that order others.

use std::collections::HashSet;

use fabricl_format::abi::Service;
use fabricl_format::abi::check::Role;
use fabricl_format::abi::trace::Mode;

use super::quiet::quiet_reads;
use super::{copies, fences};
use crate::backend::analysis::pointers::is_unshared;
use crate::backend::analysis::polling::back_edges;
use crate::backend::calls::{is_check_service, is_guard, service};
use crate::backend::passes::check::access::Access;
use crate::backend::passes::check::checker::Checker;
use crate::backend::passes::check::marks::{self, DETOUR};
use crate::backend::passes::check::object::Object;
use crate::ir::{AtomicOp, Builder, Function, Module, Opcode, Value, space};

/// On the load of a vector: a mask of the components that are used.
const USED_LANES: &str = "fabricl.used_lanes";

/// On a volatile load that the source uses once. The check for unset values adds uses of its own.
const USED_ONCE: &str = "fabricl.used_once";

/// How deep two addresses are compared, and the new value of an update is searched for the old.
const DEPTH: u32 = 6;

/// Marks a load if it is clang's way to read some components of a vector.
pub fn mark_used_lanes(load: Value) -> Option<()> {
    let is_candidate = load.is(Opcode::Load) && load.ty().is_vector() && load.ty().len() <= 64;
    let [user] = is_candidate.then(|| load.users())?[..] else { return None };
    let bit = |lane: u64| (lane < load.ty().len().into()).then(|| 1u64 << lane);
    let mask = match user.opcode()? {
        Opcode::ExtractElement => bit(user.operand(1).as_uint()?)?,
        Opcode::ShuffleVector if user.operand(1).is_undefined() => {
            let lanes = user.shuffle_mask().into_iter().flatten();
            lanes.filter_map(|lane| bit(lane.into())).fold(0, |mask, bit| mask | bit)
        }
        _ => return None,
    };
    let module = load.module();
    load.set_metadata(
        USED_LANES,
        Some(module.named_node("mask", &[module.u64(mask).as_metadata()])),
    );
    Some(())
}

/// Marks a volatile load whose value goes straight into one operation.
pub fn mark_used_once(load: Value) {
    if load.is(Opcode::Load)
        && load.is_volatile()
        && matches!(load.users()[..], [user] if !user.is(Opcode::Store))
    {
        marks::mark(load, USED_ONCE);
    }
}

/// The offset and the length of each run of bytes that the source means by an access.
pub fn pieces<'m>(access: &Access<'m>) -> Vec<[Value<'m>; 2]> {
    let (instruction, module) = (access.instruction, access.instruction.module());
    let used = || instruction.metadata(USED_LANES)?.items().last()?.constant()?.as_uint();
    let ty = || instruction.accessed_type();
    let mask = access.lanes().or_else(used).filter(|&mask| mask != 0 && ty().is_vector());
    let Some(mut mask) = mask.filter(|_| ty().scalar().is_native()) else {
        return vec![[module.u64(0), access.length]];
    };
    let (size, mut pieces) = (ty().scalar().size(), Vec::new());
    while mask != 0 {
        let first = mask.trailing_zeros();
        let count = (mask >> first).trailing_ones();
        pieces.push([first, count].map(|lanes| module.u64(u64::from(lanes) * size)));
        mask &= u64::MAX.checked_shl(first + count).unwrap_or(0);
    }
    pieces
}

/// The instructions that use what an access has read.
fn users(access: Value) -> Vec<Value> {
    let through = |it| if marks::has(it, DETOUR) { it.users() } else { vec![it] };
    access.users().into_iter().flat_map(through).collect()
}

fn is_volatile(access: Value) -> bool {
    if access.is(Opcode::Call) { !access.operand(3).is_zero() } else { access.is_volatile() }
}

/// Whether the kernel learns by an access what others have just written.
fn is_poll(access: &Access) -> bool {
    let instruction = access.instruction;
    match instruction.is(Opcode::Call) {
        true => access.role == Role::Read && is_volatile(instruction),
        false => {
            (instruction.is_volatile() || instruction.is_atomic()) && !users(instruction).is_empty()
        }
    }
}

/// How some code synchronises through one memory.
#[derive(Clone, Copy)]
pub struct Synchronisation {
    /// Whether it may acquire there. If not, counting there releases nothing.
    polls: bool,
    /// Whether it waits there, or may take locks. If not, `volatile` is more likely to stand in for a
    /// barrier, as it can on a GPU, or to turn off a cache.
    has_flags: bool,
}

impl Synchronisation {
    /// Those of a whole design, in global memory.
    pub fn global(module: &Module) -> Self {
        Self::of(&module.definitions(), |pointer| !is_unshared(pointer))
    }

    fn of(functions: &[Function], matters: fn(Value) -> bool) -> Self {
        let all = functions.iter().flat_map(|it| it.instructions()).flat_map(Access::of);
        let polls: Vec<_> = all.filter(|it| is_poll(it) && matters(it.pointer)).collect();
        let has_flags = polls.iter().any(|poll| poll.role == Role::Atomic)
            || functions.iter().any(|&function| !back_edges(function, matters).is_empty());
        Self { polls: !polls.is_empty(), has_flags }
    }
}

/// Whether an address is the same for all work-items and all trips, as that of a flag is.
fn is_fixed(value: Value, depth: u32) -> bool {
    let is_computed = || !matches!(value.opcode(), Some(Opcode::Phi | Opcode::Call | Opcode::Load));
    !value.is_instruction()
        || depth > 0
            && is_computed()
            && value.operands().into_iter().all(|it| is_fixed(it, depth - 1))
}

/// The volatile load that a volatile store updates, as in `*counter += 1`.
fn updated_load(store: Value) -> Option<Value> {
    let (mut work, pointer) = (vec![(store.operand(0), DEPTH)], store.operand(1));
    while let Some((value, depth)) = work.pop() {
        if value.is(Opcode::Load) {
            if value.is_volatile()
                && (marks::has(value, USED_ONCE) || users(value).len() == 1)
                && is_same(value.operand(0), pointer, DEPTH)
            {
                return Some(value);
            }
        } else if depth > 0
            && value.is_instruction()
            && (!value.is(Opcode::Phi) || marks::has(value, DETOUR))
        {
            work.extend(value.operands().into_iter().map(|operand| (operand, depth - 1)));
        }
    }
    None
}

/// Whether two addresses are computed alike.
fn is_same<'m>(a: Value<'m>, b: Value<'m>, depth: u32) -> bool {
    use Opcode::{Add, AddrSpaceCast, GetElementPtr, Mul, SExt, ZExt};
    let is_alike = || {
        matches!(a.opcode(), Some(Add | AddrSpaceCast | GetElementPtr | Mul | SExt | ZExt))
            && (a.opcode(), a.operands().len()) == (b.opcode(), b.operands().len())
            && a.operands().into_iter().zip(b.operands()).all(|(a, b)| is_same(a, b, depth - 1))
    };
    a == b || depth > 0 && is_alike()
}

/// Adds the calls for one kernel, and says whether there are any.
pub fn trace(checker: &Checker, global: Synchronisation) -> bool {
    let (function, mut accesses) = (checker.item.function, checker.accesses());
    let has_copies = function.instructions().into_iter().any(|it| copies::target(it).is_some());
    let is_alone = is_task(checker) && !has_copies;
    let is_shared = |object: &Object| match object.space() {
        space::PRIVATE => false,
        space::LOCAL => !is_alone,
        _ => !object.root.as_global().is_some_and(|it| it.is_read_only()),
    };
    accesses.retain(|access| checker.objects.of(access.pointer).iter().any(is_shared));

    let may_be_local =
        |pointer: Value| matches!(pointer.ty().space(), space::LOCAL | space::GENERIC);
    let is_store = |it: &Value| it.is(Opcode::Store) && it.is_volatile();
    let stores = accesses.iter().map(|access| access.instruction).filter(is_store);
    let updates = stores.filter_map(|store| Some([updated_load(store)?, store]));
    let tracer = Tracer {
        checker,
        waits: !back_edges(function, |_| true).is_empty(),
        publishes: function.instructions().into_iter().any(|it| it.is(Opcode::Fence)),
        global,
        local: Synchronisation::of(&[function], may_be_local),
        updates: updates.flatten().collect(),
        quiet: quiet_reads(checker),
    };
    accesses.iter().for_each(|access| tracer.trace(access));
    !accesses.is_empty()
}

/// Whether a kernel's groups have one work-item, or it is written as if they had.
fn is_task(checker: &Checker) -> bool {
    const IDS: [&str; 4] = [
        "_Z13get_global_idj",
        "_Z12get_local_idj",
        "_Z20get_global_linear_idv",
        "_Z19get_local_linear_idv",
    ];
    let is_check =
        |it: Value| is_guard(it) || it.callee().and_then(service).is_some_and(is_check_service);
    let tells_apart = |it: Value| {
        it.callee().is_some_and(|callee| IDS.contains(&callee.name().as_str()))
            && !it.users().into_iter().all(is_check)
    };
    checker.state.kernel.required_size == Some([1; 3])
        || !checker
            .item
            .function
            .instructions()
            .into_iter()
            .any(|it| tells_apart(it) || fences(it).is_some())
}

fn is_global(pointer: Value) -> bool {
    matches!(pointer.ty().space(), space::GLOBAL | space::CONSTANT)
}

struct Tracer<'a, 'm> {
    checker: &'a Checker<'m>,
    /// Whether the kernel has a loop that waits for a value in memory.
    waits: bool,
    /// Whether it has a `mem_fence`, as one does that counts to tell others that its data is there.
    publishes: bool,
    global: Synchronisation,
    local: Synchronisation,
    /// The loads and stores of volatile updates.
    updates: HashSet<Value<'m>>,
    quiet: HashSet<Value<'m>>,
}

impl<'m> Tracer<'_, 'm> {
    fn mode(&self, access: &Access<'m>) -> Mode {
        let instruction = access.instruction;
        match access.role {
            Role::Atomic if instruction.atomic_op() == Some(AtomicOp::Xchg) => Mode::Flag,
            Role::Atomic if self.waits && is_poll(access) => Mode::Flag,
            Role::Atomic
                if self.publishes
                    && is_global(access.pointer)
                    && is_fixed(access.pointer, DEPTH) =>
            {
                Mode::Flag
            }
            Role::Atomic => Mode::Atomic,
            _ if !instruction.is(Opcode::Call) && instruction.is_atomic() => Mode::Flag,
            _ if !is_volatile(instruction) => Mode::Plain,
            _ if is_unshared(access.pointer) && !self.local.has_flags => Mode::Plain,
            _ if is_global(access.pointer)
                && !self.global.has_flags
                && !is_fixed(access.pointer, DEPTH) =>
            {
                Mode::Plain
            }
            Role::Write if self.updates.contains(&instruction) => Mode::VolatileUpdate,
            _ => Mode::Flag,
        }
    }

    fn trace(&self, access: &Access<'m>) {
        let (checker, instruction, mode) = (self.checker, access.instruction, self.mode(access));
        let (module, site) = (checker.module, checker.site_of(access));
        let before = Builder::before(instruction);
        let after = Builder::after(checker.item.function, instruction);
        after.locate(instruction.location());
        let (address, how) = (|b: &Builder<'m>| b.address(access.pointer), module.i32(mode as u32));
        let tell = |b: &Builder<'m>, service| {
            for [offset, length] in pieces(access) {
                let (start, length) =
                    (b.add(address(b), offset), b.resize(length, offset.ty(), false));
                checker.tell(b, service, &[start, length, site, how]);
            }
        };
        if mode != Mode::Plain && is_poll(access) && !self.updates.contains(&instruction) {
            checker.tell(&after, Service::Acquire, &[address(&after), how]);
        }
        match (access.role, mode) {
            (Role::Read, _) if self.quiet.contains(&instruction) => return,
            // A kernel that waits for a flag does not mind how that is set.
            (Role::Read, Mode::Flag) if self.waits => return,
            (Role::Read, _) => return tell(&after, Service::TraceRead),
            (_, Mode::Plain) => return tell(&after, Service::TraceWrite),
            // It must be known before it is released, and one that fails only reads.
            _ if instruction.is(Opcode::AtomicCmpXchg) => {
                let b = Builder::splitting(instruction);
                let found = b.freeze(b.load(instruction.accessed_type(), access.pointer));
                tell(&b, Service::TraceRead);
                b.when(b.equal(found, instruction.operand(1)), || tell(&b, Service::TraceWrite));
                b.jump(instruction.block());
            }
            _ => tell(&before, Service::TraceWrite),
        }
        let may_be_seen = self.global.polls && !is_unshared(access.pointer)
            || self.local.polls && !is_global(access.pointer);
        if may_be_seen || mode != Mode::Atomic {
            checker.tell(&before, Service::Release, &[address(&before), how]);
        }
    }
}
