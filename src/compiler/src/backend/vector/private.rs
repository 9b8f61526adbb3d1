//! Interleaves the lanes' copies of a private array.
//!
//! With one copy after another, `a[i]` for a uniform `i` would be a gather. With the same element
//! of every copy side by side it is one vector. That is possible where the array's address is only
//! indexed, and is always read and written in units of one size, its *grain*.

use std::collections::HashSet;

use crate::backend::ir::{Block, Builder, Opcode, Type, Unit, Value};
use crate::backend::item::{Input, Item};
use crate::backend::offsets::Offsets;

/// A copy or a fill of up to this many grains is written out, and a longer one is a loop.
const UNROLLED_GRAINS: i64 = 8;

/// Interleaves the arrays that allow it, and returns them. Each now has room for all lanes.
pub fn interleave(unit: Unit, item: Item, lanes: u32) -> HashSet<Value> {
    let rewrite = |array| {
        let uses = Uses::of(array)?;
        let grain = uses.grain(unit)?;
        uses.transfers.iter().for_each(|&transfer| expand(unit, transfer, grain));
        let builder = Builder::before(unit, array);
        let size = unit.allocated_size(array)? * u64::from(lanes);
        let wide = builder.variable(unit.int(8).array(size)).aligned(64);
        let lane = builder.resize(item.input(Input::Lane), unit.int(64), false);
        let start = builder.element(grain, wide, &[lane], false);
        redirect(unit, array, start, lanes.into());
        Some(wide)
    };
    item.function.variables().into_iter().filter_map(rewrite).collect()
}

/// Everything that is done with an array's address.
#[derive(Default)]
struct Uses {
    steps: Vec<Value>,
    /// The types that are loaded and stored.
    accesses: Vec<Type>,
    /// Calls to `memset` and `memcpy`.
    transfers: HashSet<Value>,
}

impl Uses {
    /// Collects the uses, unless one lets the address escape.
    fn of(array: Value) -> Option<Self> {
        let (mut uses, mut pointers) = (Self::default(), vec![array]);
        while let Some(pointer) = pointers.pop() {
            for user in pointer.users() {
                match (user.opcode()?, user.intrinsic().as_deref()) {
                    (Opcode::LLVMGetElementPtr, _) => {
                        uses.steps.push(user);
                        pointers.push(user);
                    }
                    (Opcode::LLVMLoad, _) => uses.accesses.push(user.ty()),
                    (Opcode::LLVMStore, _) if user.operand(0) != pointer => {
                        uses.accesses.push(user.operand(0).ty())
                    }
                    (_, Some("memset" | "memcpy")) => _ = uses.transfers.insert(user),
                    (_, Some("lifetime.start" | "lifetime.end")) => {}
                    _ => return None,
                }
            }
        }
        Some(uses)
    }

    /// The unit in which the array is used, if there is one.
    fn grain(&self, unit: Unit) -> Option<Type> {
        let grain = self.accesses.first()?.scalar();
        let size = Some(i64::from(grain.bits() / 8)).filter(|_| grain.is_native())?;
        let whole = |bytes: i64| bytes % size == 0;
        let step_is_whole = |&step: &Value| {
            let offsets = Offsets::of(unit, step);
            whole(offsets.constant) && offsets.terms.iter().all(|&(_, scale)| whole(scale))
        };
        (self.accesses.iter().all(|ty| ty.scalar().bits() == grain.bits())
            && self.steps.iter().all(step_is_whole)
            && self
                .transfers
                .iter()
                .all(|transfer| transfer.operand(2).as_int().is_some_and(whole)))
        .then(|| unit.int(grain.bits()))
    }
}

/// Replaces a `memset` or a `memcpy` by accesses to single grains.
fn expand(unit: Unit, transfer: Value, grain: Type) {
    let count =
        transfer.operand(2).as_int().expect("the length is constant") / i64::from(grain.bits() / 8);
    let one = |builder: &Builder, index: Value| {
        let (at, source) =
            (|pointer| builder.element(grain, pointer, &[index], false), transfer.operand(1));
        let value = match source.ty().is_pointer() {
            true => builder.load(grain, at(source)).aligned(1),
            false => {
                builder.mul(builder.resize(source, grain, false), grain.int(0x0101_0101_0101_0101))
            }
        };
        builder.store(value, at(transfer.operand(0))).aligned(1);
    };
    if count <= UNROLLED_GRAINS {
        (0..count).for_each(|index| one(&Builder::before(unit, transfer), unit.i64(index)));
    } else {
        let (rest, before) = (transfer.block(), Block::split_before(unit, transfer));
        let builder = Builder::at_end(unit, before);
        let top = builder.start_block();
        let index = builder.phi(unit.int(64), &[(unit.i64(0), before)]);
        one(&builder, index);
        let next = builder.add(index, unit.i64(1));
        index.add_incoming(next, top);
        builder.branch(builder.below(next, unit.i64(count)), top, rest);
    }
    transfer.erase();
}

/// Makes the users of `old` work from `new`, with every offset `lanes` times as large, and erases `old`.
fn redirect(unit: Unit, old: Value, new: Value, lanes: i64) {
    for user in old.users() {
        let b = Builder::before(unit, user);
        let place = |ty: Type, index: u32| {
            b.offset(new, unit.i64(i64::from(index * ty.scalar().bits() / 8) * lanes))
        };
        match user.opcode() {
            Some(Opcode::LLVMGetElementPtr) => {
                let Offsets { constant, terms } = Offsets::of(unit, user);
                let step = |pointer, (index, scale): (Value, i64)| {
                    b.element(
                        unit.int(8).array((scale * lanes).cast_unsigned()),
                        pointer,
                        &[index],
                        false,
                    )
                };
                let moved = terms
                    .into_iter()
                    .fold(b.offset(new, unit.i64(constant.wrapping_mul(lanes))), step);
                redirect(unit, user, moved, lanes);
            }
            Some(Opcode::LLVMLoad) => {
                let ty = user.ty();
                let load = |index| b.load(ty.scalar(), place(ty, index));
                let gather = || {
                    (0..ty.len())
                        .fold(ty.poison(), |whole, index| b.with_member(whole, index, load(index)))
                };
                user.replace_with(if ty.is_vector() { gather() } else { load(0) });
            }
            Some(Opcode::LLVMStore) => {
                let (value, ty) = (user.operand(0), user.operand(0).ty());
                for index in 0..ty.len() {
                    b.store(
                        if ty.is_vector() { b.member(value, index) } else { value },
                        place(ty, index),
                    );
                }
                user.erase();
            }
            _ => user.erase(),
        }
    }
    old.erase();
}
