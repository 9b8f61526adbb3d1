//! Where a pointer comes from, and what is done with it.

use super::offsets::Offsets;
use crate::backend::calls::{is_lifetime_marker, is_transfer};
use crate::backend::item::{Input, Item};
use crate::ir::{Opcode, Type, Value, space};

/// A pointer, and each that it is an offset, a cast or the untagged form of.
fn with_sources(pointer: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(Some(pointer), |&it| {
        let derived = matches!(it.opcode(), Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast));
        (derived || it.calls("ptrmask")).then(|| it.operand(0))
    })
}

/// What a pointer is an offset from.
pub fn root_of(pointer: Value) -> Value {
    with_sources(pointer).last().unwrap_or(pointer)
}

/// The private array that a pointer is into.
pub fn array_of(pointer: Value) -> Option<Value> {
    pointer.with_bases().last().filter(|array| array.is(Opcode::Alloca))
}

/// Whether a pointer is known to be to memory that only this work-group's thread reaches. Pointers
/// must still have their address spaces.
pub fn is_unshared(pointer: Value) -> bool {
    with_sources(pointer).any(|it| matches!(it.ty().space(), space::LOCAL | space::PRIVATE))
}

/// What a pointer is known to point into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Memory {
    Private,
    Local,
    /// Global or constant memory, or any.
    Shared,
}

impl Memory {
    /// Traces a pointer of an item function to where it comes from.
    pub fn of(item: Item, pointer: Value) -> Self {
        let known = |it: Value| match it.ty().space() {
            space::LOCAL => Some(Self::Local),
            _ if it == item.input(Input::LocalMemory) => Some(Self::Local),
            _ => it.is(Opcode::Alloca).then_some(Self::Private),
        };
        with_sources(pointer).find_map(known).unwrap_or(Self::Shared)
    }

    /// The same, but nothing for a pointer that may be to any.
    pub fn known(item: Item, pointer: Value) -> Option<Self> {
        let is_global = matches!(root_of(pointer).ty().space(), space::GLOBAL | space::CONSTANT);
        Some(Self::of(item, pointer)).filter(|&memory| memory != Self::Shared || is_global)
    }
}

/// Everything that is done with the address of a private array.
#[derive(Default)]
pub struct Uses<'m> {
    /// The `getelementptr`s that lead from it.
    pub steps: Vec<Value<'m>>,
    /// Each other instruction that is given a pointer into it, with the operand that is.
    pub users: Vec<(Value<'m>, usize)>,
}

impl<'m> Uses<'m> {
    /// Collects the uses of an `alloca`.
    pub fn of(array: Value<'m>) -> Self {
        let (mut uses, mut pointers) = (Self::default(), vec![array]);
        while let Some(pointer) = pointers.pop() {
            let mut seen = std::collections::HashSet::new();
            for user in pointer.users().into_iter().filter(|&user| seen.insert(user)) {
                if user.is(Opcode::GetElementPtr) {
                    uses.steps.push(user);
                    pointers.push(user);
                } else {
                    uses.users.extend(user.places_of(pointer).into_iter().map(|at| (user, at)));
                }
            }
        }
        uses
    }

    /// Whether the address is only accessed, or lent to calls that pass a test.
    pub fn stay_within(&self, borrows: impl Fn(Value<'m>) -> bool) -> bool {
        self.users.iter().all(|&(user, at)| user.address_index() == Some(at) || borrows(user))
    }

    /// The unit in which the array is used, if there is one and its address does not escape.
    pub fn element(&self) -> Option<Type<'m>> {
        let users = || self.users.iter().map(|&(user, _)| user);
        let mut accesses = users().filter(|user| user.address_index().is_some()).peekable();
        let bits =
            Some(accesses.peek()?.accessed_type().scalar()).filter(|it| it.is_native())?.bits();
        let whole = |bytes: i64| bytes % i64::from(bits / 8) == 0;
        let is_whole_step = |&step: &Value| {
            let offsets = Offsets::of(step);
            whole(offsets.constant) && offsets.terms.iter().all(|&(_, scale)| whole(scale))
        };
        let holds = self.stay_within(|call| is_transfer(call) || is_lifetime_marker(call))
            && accesses.all(|it| !it.is_atomic() && it.accessed_type().scalar().bits() == bits)
            && self.steps.iter().all(is_whole_step)
            && users()
                .filter(|&it| is_transfer(it))
                .all(|it| it.operand(2).as_int().is_some_and(whole));
        holds.then(|| self.users[0].0.module().int(bits))
    }
}
