//! Loops whose `#pragma ivdep` the run may prove false.
//!
//! The board is told of each trip, and of the accesses that the pragma covers. Those are to memory:
//! hardware keeps in registers whatever needs no addresses, and always honours dependences there.

use std::collections::{HashMap, HashSet};

use fabricl_format::abi::Service;
use fabricl_format::abi::check::{Role, Site};
use fabricl_format::abi::trace::trip;
use fabricl_format::finding::SourceLine;

use super::access::Access;
use super::checker::{Checker, each_kernel};
use super::marks;
use super::object::Object;
use super::races::pieces;
use crate::backend::analysis::graph::Graph;
use crate::backend::pass::{Pass, Property::*};
use crate::backend::passes::queries::names_barrier;
use crate::ir::{Attribute, Block, Builder, Function, Metadata, Opcode, Unrolling, Value, space};
use crate::sub_group::gives_way;

/// `void (ptr array, i64 size, i32 line, i32 index)`, at the top of a loop: the pragma on that line,
/// and with that index among the loop's, covers the object that `array` points into. If `size` is not
/// 0, it covers only so many bytes from there.
const COVERS: &str = "fabricl.ivdep";

/// Hardware keeps a private array of up to this size in registers, however it is indexed, and
/// likewise a `local` number.
const PRIVATE_REGISTER_BYTES: u64 = 64;
const LOCAL_REGISTER_BYTES: u64 = 8;

const ATTRIBUTES: &str = "fabricl.attributes";

/// Marks the array that each pragma names, while variables can still be found.
pub const MARK_IVDEPS: Pass = Pass {
    name: "mark-ivdeps",
    optional: false,
    requires: &[Items, AddressSpaces],
    provides: &[],
    destroys: &[],
    run: |program| {
        program.module.definitions().into_iter().for_each(mark);
        Ok(())
    },
};

/// Adds the calls to the board.
pub const CHECK_IVDEPS: Pass = Pass {
    name: "check-ivdeps",
    optional: false,
    requires: &[Inlined, AddressSpaces, LocalVariables],
    provides: &[],
    destroys: &[],
    run: |program| each_kernel(program, check),
};

/// An `ivdep`, in the form that `docs/kernels.md` gives.
#[derive(Clone, Copy)]
struct Pragma<'m>(Metadata<'m>);

impl<'m> Pragma<'m> {
    fn line(self) -> u64 {
        self.0.items().get(1).and_then(|it| it.number()).unwrap_or(0)
    }

    fn clause(self, name: &str) -> Option<Vec<Metadata<'m>>> {
        self.0.items().into_iter().skip(2).find_map(|clause| clause.arguments_of(name))
    }

    fn is_in(self, list: Option<Metadata<'m>>) -> bool {
        list.is_some_and(|list| list.items().contains(&self.0))
    }
}

/// A loop, by the number of its header.
#[derive(Clone, Copy)]
struct Loop<'a, 'm> {
    graph: &'a Graph<'m>,
    header: usize,
}

impl<'a, 'm> Loop<'a, 'm> {
    fn all(graph: &'a Graph<'m>) -> impl Iterator<Item = Self> {
        let headers = (0..graph.blocks.len()).filter(|&node| graph.flow.header[node] == Some(node));
        headers.map(move |header| Self { graph, header })
    }

    fn holds(self, instruction: Value<'m>) -> bool {
        self.graph
            .node_of(instruction)
            .is_some_and(|it| self.graph.flow.is_in_loop(it, self.header))
    }

    fn instructions(self) -> Vec<Value<'m>> {
        let inside = self.graph.flow.nodes_of(self.header);
        inside.flat_map(|node| self.graph.blocks[node].instructions()).collect()
    }

    /// A block that branches back to its header, and says what the source does of it.
    fn latch(self) -> Option<Block<'m>> {
        let sources = self.graph.flow.predecessors[self.header].iter();
        let mut blocks = sources.map(|&node| self.graph.blocks[node]);
        blocks.find(|it| self.holds(it.terminator()) && !it.loop_properties().is_empty())
    }

    fn attributes(self) -> impl Iterator<Item = Metadata<'m>> {
        let list = self.latch().and_then(|it| it.loop_property(ATTRIBUTES)?.first().copied());
        list.map(Metadata::items).unwrap_or_default().into_iter()
    }

    fn pragmas(self) -> Vec<Pragma<'m>> {
        self.attributes().filter(|&it| it.arguments_of("ivdep").is_some()).map(Pragma).collect()
    }

    /// How many levels of loops its `loop_coalesce` makes one, with its own.
    fn levels(self) -> u64 {
        let pragma = self.attributes().find_map(|it| it.arguments_of("loop_coalesce"));
        pragma.map_or(1, |items| items.get(1).and_then(|it| it.number()).unwrap_or(u64::MAX))
    }

    /// The instructions before which a trip ends: at each way back to its top, and after a `break`.
    fn trip_ends(self) -> Vec<Value<'m>> {
        let Graph { blocks, flow, .. } = self.graph;
        let is_inside = |&node: &usize| flow.is_in_loop(node, self.header);
        let mut ends = Vec::new();
        for node in (self.header..blocks.len()).filter(is_inside) {
            let next = &flow.successors[node];
            if next.contains(&self.header) {
                ends.push(blocks[node].terminator());
            } else if node != self.header {
                ends.extend(next.iter().filter(|it| !is_inside(it)).map(|&it| blocks[it].start()));
            }
        }
        ends
    }

    /// The innermost of the loops inside it that a `loop_coalesce` makes one with it.
    fn coalesced(self) -> Vec<Self> {
        let is_merged = |inner: &Self| {
            let around = (0..).zip(self.graph.flow.loops_around(inner.header)).skip(1);
            let mut from_here = around.skip_while(|&(_, header)| header != self.header);
            !inner.is_unrolled()
                && from_here.any(|(depth, header)| depth < Self { header, ..self }.levels())
        };
        let merged: Vec<_> = Self::all(self.graph).filter(is_merged).collect();
        let is_innermost = |it: &Self| {
            merged.iter().all(|other| self.graph.flow.outer[other.header] != Some(it.header))
        };
        merged.iter().copied().filter(is_innermost).collect()
    }

    /// Whether hardware has a copy of its body for each trip.
    fn is_unrolled(self) -> bool {
        self.latch().and_then(Block::unrolling).is_some_and(|asked| match asked {
            Unrolling::Fully => true,
            Unrolling::By(factor) => self.span().is_some_and(|span| span <= factor),
        })
    }

    /// How far its counter goes, if that starts from a constant and is tested against another.
    fn span(self) -> Option<u64> {
        let test = self.graph.blocks[self.header].terminator().condition()?;
        let [counter, limit] = test.predicate().map(|_| test.operands())?[..] else { return None };
        let starts = counter.is(Opcode::Phi).then(|| counter.operands())?;
        Some(starts.into_iter().find_map(Value::as_int)?.abs_diff(limit.as_int()?))
    }
}

fn mark(function: Function) {
    if function.blocks().iter().all(|it| it.loop_properties().is_empty()) {
        return;
    }
    let (graph, module) = (Graph::of(function), function.module());
    for each in Loop::all(&graph) {
        for (index, pragma) in (0..).zip(each.pragmas()) {
            let b = Builder::before(graph.blocks[each.header].start());
            let Some((array, size)) = named_array(&b, pragma) else { continue };
            let array = b.cast(Opcode::AddrSpaceCast, array, module.pointer_in(space::GENERIC));
            let arguments = [array, module.u64(size), module.u64(pragma.line()), module.u64(index)];
            let covers = module.declare(COVERS, module.void().function(&arguments.map(Value::ty)));
            covers.add(&[Attribute::NoUnwind, Attribute::NoMerge]);
            b.call(covers, &arguments);
        }
    }
}

/// A pointer to the array that a pragma names, and its size if it is a member of something larger.
fn named_array<'m>(b: &Builder<'m>, pragma: Pragma<'m>) -> Option<(Value<'m>, u64)> {
    let (function, module) = (b.block().function(), b.module);
    let path: Vec<_> = pragma.clause("array")?.iter().filter_map(|it| it.number()).collect();
    let globals = module.variables().into_iter().map(|it| (it.value(), it.value_type()));
    let privates = function.variables().into_iter().map(|it| (it, it.allocated_type()));
    let variable = privates.chain(globals).find(|(it, _)| pragma.is_in(it.metadata(ATTRIBUTES)));
    let parameter = || {
        let lists = function.metadata("fabricl.parameters")?.items();
        let index = lists.into_iter().position(|list| pragma.is_in(Some(list)))?;
        function.parameters().get(index).copied().filter(|it| it.ty().is_pointer())
    };
    let mut pointer = match variable {
        Some((place, ty)) if ty.is_pointer() => b.load(ty, place),
        Some((place, _)) => place,
        None => parameter()?,
    };
    // After the size come an offset, and then an address space and an offset for each pointer on the way.
    let [size, first, ref rest @ ..] = path[..] else { return Some((pointer, 0)) };
    pointer = b.offset(pointer, module.u64(first));
    for &[space, offset] in rest.as_chunks().0 {
        let loaded = b.load(module.pointer_in(space.try_into().ok()?), pointer).aligned(1);
        pointer = b.offset(loaded, module.u64(offset));
    }
    Some((pointer, size))
}

fn is_mark(instruction: &Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == COVERS)
}

fn check<'m>(checker: &Checker<'m>) {
    let (module, graph) = (checker.module, Graph::of(checker.item.function));
    let mut numbers = 0..;
    for each in Loop::all(&graph) {
        let pragmas = each.pragmas();
        let body = if pragmas.is_empty() { Vec::new() } else { each.instructions() };
        // Work-items take turns at a barrier, and hardware does not overlap the trips of such a loop.
        if body.iter().filter_map(|it| it.callee()).any(|it| names_barrier(&it.name()))
            || body.iter().any(|&it| gives_way(it))
        {
            continue;
        }
        let accesses = in_memory(checker, each, &body);
        for (index, pragma) in (0..).zip(pragmas) {
            let is_own = |mark: &&Value<'m>| {
                is_mark(mark)
                    && graph
                        .node_of(**mark)
                        .is_some_and(|it| graph.flow.header[it] == Some(each.header))
                    && [2, 3].map(|at| mark.operand(at).as_uint())
                        == [Some(pragma.line()), Some(index)]
            };
            let mark = body.iter().find(is_own).copied();
            let mut covered: Vec<_> = match (pragma.clause("array"), mark) {
                (None, _) => accesses.clone(),
                (_, None) => Vec::new(),
                (_, Some(mark)) => {
                    let named = checker.objects.of(mark.operand(0));
                    let is_named =
                        |it: &Object<'m>| named.iter().any(|named| named.root == it.root);
                    let is_covered =
                        |it: &&Access<'m>| checker.objects.of(it.pointer).iter().all(is_named);
                    accesses.iter().filter(is_covered).copied().collect()
                }
            };
            if pragma.clause("safelen").is_some() {
                covered.retain(|access| !is_bypassed(each, access.instruction));
            }
            if covered.iter().any(|access| access.role != Role::Read) {
                let number = module.i32(numbers.next().unwrap_or(0));
                count_trips(checker, each, pragma, mark, number);
                let awaited = awaited_reads(checker, each, &covered);
                for access in &covered {
                    trace(checker, access, awaited.contains(&access.instruction), number);
                }
            }
        }
    }
    checker.item.function.instructions().into_iter().filter(is_mark).for_each(Value::erase);
}

/// The accesses of a loop by which one trip may meet another in memory.
fn in_memory<'m>(checker: &Checker<'m>, each: Loop<'_, 'm>, body: &[Value<'m>]) -> Vec<Access<'m>> {
    let mut accesses: Vec<_> = body.iter().copied().flat_map(Access::of).collect();
    // An atomic operation is one step, wherever it is in a pipeline.
    accesses.retain(|it| !it.is_incidental() && it.role != Role::Atomic);
    let (mut written, mut indexed, mut fixed) = (HashSet::new(), HashSet::new(), HashMap::new());
    for access in &accesses {
        for object in checker.objects.of(access.pointer).iter() {
            written.extend((access.role == Role::Write).then_some(identity(object)));
            if object.space() == space::PRIVATE && !is_fixed(each.graph, access.pointer, &mut fixed)
            {
                indexed.insert(object.root);
            }
        }
    }
    let is_in_memory = |object: &Object<'m>| match object.space() {
        space::PRIVATE if object.size.is_some_and(|size| size <= PRIVATE_REGISTER_BYTES) => false,
        space::LOCAL if object.size.is_some_and(|size| size <= LOCAL_REGISTER_BYTES) => {
            object.root.as_global().is_some_and(|it| it.value_type().is_composite())
        }
        space::PRIVATE => indexed.contains(&object.root) && outlives_trips(each, object.root),
        space::GENERIC => false,
        _ => true,
    };
    let is_written = |object: &Object<'m>| written.iter().any(|&it| may_meet(it, identity(object)));
    accesses.retain(|access| {
        let objects = checker.objects.of(access.pointer);
        objects.iter().all(is_in_memory) && objects.iter().any(is_written)
    });
    accesses
}

/// The reads whose result each write that could meet them needs. No pipeline lets a later trip's write
/// overtake such a read, as in `a[i] = a[i + 1]`.
fn awaited_reads<'m>(
    checker: &Checker<'m>,
    each: Loop<'_, 'm>,
    all: &[Access<'m>],
) -> HashSet<Value<'m>> {
    let identities =
        |it: &Access<'m>| Vec::from_iter(checker.objects.of(it.pointer).iter().map(identity));
    let (mut reads, writes): (Vec<&Access<'m>>, Vec<_>) =
        all.iter().partition(|it| it.role == Role::Read);
    for write in writes {
        let (mut needed, mut work) = (HashSet::new(), vec![write.instruction]);
        while let Some(value) = work.pop() {
            let is_of_trip = value.is_instruction()
                && each.holds(value)
                && !(value.is(Opcode::Phi) && value.block() == each.graph.blocks[each.header]);
            if is_of_trip && needed.insert(value) {
                work.extend(value.operands());
            }
        }
        let written = identities(write);
        let is_apart =
            |read| !identities(read).iter().any(|&a| written.iter().any(|&b| may_meet(a, b)));
        reads.retain(|&read| needed.contains(&read.instruction) || is_apart(read));
    }
    reads.into_iter().map(|read| read.instruction).collect()
}

/// Whether an instruction is a load that a cache stands in front of: its value goes nowhere but to a
/// choice between that and one kept from an earlier trip. So a stale value may do no harm.
fn is_bypassed<'m>(each: Loop<'_, 'm>, load: Value<'m>) -> bool {
    if !load.is(Opcode::Load) {
        return false;
    }
    let (graph, is_detour) = (each.graph, |it: &Value<'m>| marks::has(*it, marks::DETOUR));
    let is_carried = |it: Value<'m>| it.is(Opcode::Phi) && it.block() == graph.blocks[each.header];
    let is_choice =
        |it: &Value<'m>| (it.is(Opcode::Select) || it.is(Opcode::Phi)) && !is_carried(*it);
    let value = load.users().into_iter().find(is_detour).unwrap_or(load);
    // A load inside one arm of a branch is made only when it is chosen.
    let follows = |user: &Value<'m>| {
        graph
            .node_of(value)
            .zip(graph.node_of(*user))
            .is_some_and(|(a, b)| graph.flow.dominates(a, b))
    };
    let (mut choices, mut work) = (HashSet::from([value]), value.users());
    if !work.iter().all(|user| is_choice(user) && follows(user)) {
        return false;
    }
    while let Some(choice) = work.pop() {
        if choices.insert(choice) {
            work.extend(choice.users().into_iter().filter(is_choice));
        }
    }
    let is_kept = |it: Value<'m>| it.is(Opcode::Load) || is_detour(&it) || is_carried(it);
    let mut others = choices.iter().filter(|&&it| it != value).flat_map(|it| it.operands());
    others.any(|other| !choices.contains(&other) && is_kept(other))
}

/// Whether objects with these [identities](identity) can share a byte.
fn may_meet<'m>(
    (space, a): (u32, Option<Value<'m>>),
    (other, b): (u32, Option<Value<'m>>),
) -> bool {
    space == other && (a == b || a.is_none() || b.is_none())
}

/// An object's space, and its root if no other can lead to the same bytes.
fn identity<'m>(object: &Object<'m>) -> (u32, Option<Value<'m>>) {
    (object.space(), object.size.map(|_| object.root))
}

/// Whether a private variable is declared outside a loop, and not asked to be in registers.
fn outlives_trips<'m>(each: Loop<'_, 'm>, variable: Value<'m>) -> bool {
    if !variable.is(Opcode::Alloca) {
        return false;
    }
    let attributes = variable.metadata(ATTRIBUTES).map(Metadata::items).unwrap_or_default();
    let mut births =
        variable.users().into_iter().filter(|it| it.calls("lifetime.start")).peekable();
    births.peek().is_some()
        && !births.any(|birth| each.holds(birth))
        && !attributes.into_iter().any(|it| it.arguments_of("register").is_some())
}

/// Whether a value is a constant in each copy that unrolling makes. `known` has the answers so far.
fn is_fixed<'m>(graph: &Graph<'m>, value: Value<'m>, known: &mut HashMap<Value<'m>, bool>) -> bool {
    if !value.is_instruction() || value.is(Opcode::Alloca) {
        return value.is_constant() || value.is_instruction();
    }
    // While it is being worked out it counts as fixed, so that a counter can depend on itself.
    if let Some(&answer) = known.get(&value) {
        return answer;
    }
    known.insert(value, true);
    let header = graph.node_of(value).filter(|&it| graph.flow.header[it] == Some(it));
    let counts =
        value.is(Opcode::Phi) && header.is_some_and(|header| !Loop { graph, header }.is_unrolled());
    let reads = value.address().is_some() && !is_table(value.operand(0));
    let answer =
        !counts && !reads && value.operands().into_iter().all(|it| is_fixed(graph, it, known));
    known.insert(value, answer);
    answer
}

fn is_table(pointer: Value) -> bool {
    super::object::strip(pointer).as_global().is_some_and(|it| it.is_read_only())
}

/// Calls [`Service::Trip`] at the top of a loop, and at the end of those coalesced with it.
fn count_trips<'m>(
    checker: &Checker<'m>,
    each: Loop<'_, 'm>,
    pragma: Pragma<'m>,
    mark: Option<Value<'m>>,
    number: Value<'m>,
) {
    let (module, graph) = (checker.module, each.graph);
    let header = graph.blocks[each.header];
    let first = header.first().expect("a block has a terminator");
    let step = Builder::before(first).phi(module.int(32), &[]);
    // A phi needs an entry for each edge, even from a block that cannot be reached.
    for from in header.function().blocks() {
        for _ in from.successors().into_iter().filter(|&to| to == header) {
            let kind = if each.holds(from.terminator()) { trip::NEXT } else { trip::FIRST };
            step.add_incoming(module.i32(kind), from);
        }
    }
    let b = Builder::before(mark.unwrap_or_else(|| header.start()));
    let line = pragma.line().try_into().unwrap_or(0);
    let source =
        each.instructions().into_iter().find_map(marks::line).map(|it| SourceLine { line, ..it });
    let variable = pragma.clause("array").and_then(|items| items.first()?.text());
    let site = checker.number(Site { source, variable, role: Role::Unknown });
    let safelen = pragma.clause("safelen").and_then(|items| items.first()?.number());
    let [start, size] = match mark {
        Some(mark) if !mark.operand(1).is_zero() => [b.address(mark.operand(0)), mark.operand(1)],
        _ => [module.u64(0); 2],
    };
    let item = checker.query(&b, "_Z20get_global_linear_idv");
    let arguments =
        |step| [number, step, site, module.u64(safelen.unwrap_or(0)), item, start, size];
    checker.tell(&b, Service::Trip, &arguments(step));
    let inner = each.coalesced().into_iter().filter(|_| safelen.is_some());
    for end in inner.flat_map(Loop::trip_ends).filter(|&end| each.holds(end)) {
        checker.tell(&Builder::before(end), Service::Trip, &arguments(module.i32(trip::INNER)));
    }
}

fn trace<'m>(checker: &Checker<'m>, access: &Access<'m>, is_awaited: bool, number: Value<'m>) {
    let b = Builder::after(checker.item.function, access.instruction);
    let (site, is_write) =
        (checker.site_of(access), checker.module.i32(access.role == Role::Write));
    for [offset, length] in pieces(access) {
        let (start, length) =
            (b.add(b.address(access.pointer), offset), b.resize(length, offset.ty(), false));
        checker.tell(
            &b,
            Service::TripAccess,
            &[start, length, site, is_write, checker.module.i32(is_awaited), number],
        );
    }
}
