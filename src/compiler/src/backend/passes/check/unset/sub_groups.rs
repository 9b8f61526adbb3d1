//! How shadows pass between the work-items of a sub-group: by the same operations as their values.

use fabricl_format::abi::check::Role;

use super::shadow::{self, Shadow, bits_type, spread};
use super::values::ShadowOf;
use crate::backend::passes::check::checker::Checker;
use crate::ir::{Builder, Value};
use crate::sub_group::{Combiner, Operation, Span};

/// The shadow of an operation's result.
pub fn propagate<'m>(
    checker: &Checker<'m>,
    call: Value<'m>,
    operation: Operation,
    of: &ShadowOf<'_, 'm>,
) -> Shadow<'m> {
    let (b, ty) = (Builder::before(call), bits_type(call.ty()));
    let [active, value, argument] = [0, 1, 2].map(|it| of(call.operand(it)));
    active.forbid(checker, &b, || checker.site(call, Role::Branch, None));
    let apply = |it: Operation, value| it.call(&b, [call.operand(0), value, call.operand(2)]);
    let latest = |span| apply(Operation::Fold(span, Combiner::UnsignedMax), value.origin);
    match operation {
        // A lane that is not there gives zeros, which these turn into an unset value from this line.
        Operation::Shuffle => {
            let here = shadow::origin(checker.site(call, Role::Shuffle, None));
            let bits = b.not(apply(operation, b.not(value.bits)));
            let origin = b.xor(apply(operation, b.xor(value.origin, here)), here);
            Shadow { bits, origin }.under(&b, argument.reduced(&b))
        }
        _ if value.is_clean() => Shadow::clean(call.ty()),
        Operation::First => {
            Shadow { bits: apply(operation, value.bits), origin: apply(operation, value.origin) }
        }
        Operation::Ballot | Operation::RollCall | Operation::Agreement | Operation::Barrier => {
            Shadow { bits: apply(Operation::Ballot, value.bits), origin: latest(Span::All) }
        }
        Operation::Fold(span, combiner) => {
            let bits = apply(Operation::Fold(span, Combiner::Or), value.bits);
            let is_bitwise = matches!(combiner, Combiner::And | Combiner::Or | Combiner::Xor);
            let bits = if is_bitwise { bits } else { spread(&b, b.non_zero(bits), ty) };
            Shadow { bits, origin: latest(span) }
        }
    }
}
