//! The rough measures that the guesses are made of.

use crate::backend::analysis::graph::Flow;
use crate::backend::analysis::shape::Shapes;
use crate::backend::calls::is_guard;
use crate::backend::item::{Input, Item};
use crate::ir::{Kind, Opcode, Type, Value};

/// A guess at how often a block runs.
pub fn weight(flow: &Flow, node: usize) -> u64 {
    const TRIPS: u64 = 16;
    flow.loops_around(node).take(4).fold(1, |weight, _| weight * TRIPS)
}

/// Whether a value is one that passes a test, or is computed from one in a few steps.
pub fn comes_from<'m>(value: Value<'m>, test: &dyn Fn(Value<'m>) -> bool) -> bool {
    fn within<'m>(value: Value<'m>, test: &dyn Fn(Value<'m>) -> bool, steps: u32) -> bool {
        let is_computed = value.is_instruction() && !value.is(Opcode::Load) && steps > 0;
        test(value)
            || is_computed && value.operands().into_iter().any(|it| within(it, test, steps - 1))
    }
    within(value, test, 6)
}

/// The number of scalar operations that an instruction amounts to.
pub fn width(instruction: Value) -> u64 {
    fn scalars(ty: Type) -> u64 {
        match ty.kind() {
            Kind::Struct => (0..ty.len()).map(|field| scalars(ty.member(field))).sum(),
            Kind::Array => u64::from(ty.len()).saturating_mul(scalars(ty.member(0))),
            _ => ty.len().into(),
        }
    }
    match instruction.opcode() {
        Some(Opcode::InsertElement | Opcode::ExtractElement) => 1,
        Some(Opcode::Store) => scalars(instruction.operand(0).ty()),
        _ => scalars(instruction.ty()),
    }
}

/// Whether an instruction is an access whose lanes lie far apart.
pub fn is_far<'m>(shapes: &Shapes<'m>, access: Value<'m>) -> bool {
    let is_long = |stride: i64| stride.unsigned_abs() > 16 * width(access);
    access.address().is_some_and(|pointer| shapes.of(pointer).stride().is_none_or(is_long))
}

/// What an instruction costs a single work-item, where an addition costs one.
pub fn effort(instruction: Value) -> u64 {
    use Opcode::*;
    let each = match instruction.opcode() {
        Some(GetElementPtr | SExt | ZExt | Trunc | AddrSpaceCast | Phi) => 0,
        Some(FDiv | UDiv | SDiv | URem | SRem) => 6,
        Some(Call) if instruction.calls("sqrt") => 6,
        _ => 1,
    };
    each * width(instruction)
}

/// The dimensions along which a kernel's work-items differ, and of which a group may have several.
pub fn axes(item: Item, required_size: Option<[u32; 3]>) -> Vec<usize> {
    // Naming the work-item in an alarm does not count.
    let depends_on = |input| item.input(input).users().into_iter().any(|user| !is_guard(user));
    let differs = |d| {
        let ids = [Input::LocalId(d), Input::GlobalId(d), Input::ShortGlobalId(d)];
        ids.into_iter().any(depends_on)
    };
    let size = required_size.filter(|_| item.sees_groups());
    (0..3).filter(|&d| differs(d) && size.is_none_or(|size| size[d] > 1)).collect()
}
