//! What an operation computes, from vectors with an element for each lane.

use crate::ir::{Builder, Opcode, Type, Value};
use crate::sub_group::{Combiner, Operation, Span};

/// The result for one component of the value: a scalar if it is the same in all lanes, and otherwise a
/// vector. The `argument` may be either too.
pub fn evaluate<'m>(
    b: &Builder<'m>,
    operation: Operation,
    active: Value<'m>,
    values: Value<'m>,
    argument: Value<'m>,
) -> Value<'m> {
    let (module, ty, argument) = (b.module, values.ty(), b.freeze(argument));
    let (lanes, active) = (ty.len(), b.freeze(active));
    let mask = |bits| b.resize(b.bitcast(bits, module.int(lanes)), module.int(64), false);
    let or_else = |idle| b.select(active, b.freeze(values), idle);
    match operation {
        Operation::Ballot | Operation::RollCall | Operation::Agreement | Operation::Barrier => {
            mask(or_else(ty.zero()))
        }
        Operation::First => {
            let some = b.or(mask(active), module.u64(1 << (lanes - 1)));
            let first = b.intrinsic("cttz", &[some.ty()], &[some, module.bool(true)]);
            b.extract(or_else(ty.zero()), first)
        }
        Operation::Shuffle => shuffle(b, or_else(ty.zero()), argument),
        Operation::Fold(span, combiner) => {
            let [neutral, empty] =
                identities(b, combiner, ty.scalar()).map(|it| b.splat(it, lanes));
            Fold { b, combiner, neutral, empty }.over(span, or_else(neutral), argument)
        }
    }
}

fn shuffle<'m>(b: &Builder<'m>, values: Value<'m>, from: Value<'m>) -> Value<'m> {
    let (ty, lanes) = (values.ty(), values.ty().len());
    let within = b.and(from, from.ty().int((lanes - 1).into()));
    let take = |all, lane| b.with_member(all, lane, b.extract(values, b.member(within, lane)));
    let taken = match from.ty().is_vector() {
        true => (0..lanes).fold(ty.poison(), take),
        false => b.extract(values, within),
    };
    b.select(b.equal(from, within), taken, taken.ty().zero())
}

/// The number that changes no other, not even a NaN or the sign of zero, and the result for no numbers.
fn identities<'m>(b: &Builder<'m>, combiner: Combiner, ty: Type<'m>) -> [Value<'m>; 2] {
    use Combiner::*;
    if ty.is_float() {
        let reals = match combiner {
            Mul => [1.0, 1.0],
            Min => [f64::NAN, f64::INFINITY],
            Max => [f64::NAN, f64::NEG_INFINITY],
            _ => [-0.0, 0.0],
        };
        let reals = reals.map(|real| b.bitcast(b.module.u64(real.to_bits()), b.module.double()));
        return reals
            .map(|real| if ty == real.ty() { real } else { b.cast(Opcode::FPTrunc, real, ty) });
    }
    let lowest = -1 << (ty.bits() - 1);
    let identity = ty.int(match combiner {
        Add | Or | Xor | UnsignedMax => 0,
        Mul => 1,
        And | UnsignedMin => -1,
        Max => lowest,
        Min => !lowest,
    });
    [identity; 2]
}

struct Fold<'a, 'm> {
    b: &'a Builder<'m>,
    combiner: Combiner,
    neutral: Value<'m>,
    empty: Value<'m>,
}

impl<'m> Fold<'_, 'm> {
    /// Combines lanes that are 1 apart, then 2, and so on.
    fn over(&self, span: Span, values: Value<'m>, cluster: Value<'m>) -> Value<'m> {
        let (b, lanes) = (self.b, values.ty().len());
        let distances = (0..lanes.ilog2()).map(|round| 1 << round);
        let exchange = |all, by: u32| self.combine(all, b.pick(all, (0..lanes).map(|it| it ^ by)));
        let shifted = |all, by| {
            b.shuffle(all, self.neutral, (0..lanes).map(|it| it.checked_sub(by).or(Some(lanes))))
        };
        let scan = |all| distances.clone().fold(all, |all, by| self.combine(shifted(all, by), all));
        match span {
            Span::All => b.member(distances.clone().fold(values, exchange), 0),
            Span::Cluster => distances.clone().fold(values, |all, by| {
                b.select(b.below(cluster.ty().int(by.into()), cluster), exchange(all, by), all)
            }),
            Span::Inclusive => scan(values),
            Span::Exclusive => self.combine(self.empty, shifted(scan(values), 1)),
        }
    }

    fn combine(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        use Combiner::*;
        let (b, is_float) = (self.b, left.ty().scalar().is_float());
        let intrinsic = |name| b.intrinsic(name, &[left.ty()], &[left, right]);
        match self.combiner {
            Add if is_float => b.binary(Opcode::FAdd, left, right),
            Mul if is_float => b.binary(Opcode::FMul, left, right),
            Min if is_float => intrinsic("minnum"),
            Max if is_float => intrinsic("maxnum"),
            Add => b.add(left, right),
            Mul => b.mul(left, right),
            Min => intrinsic("smin"),
            Max => intrinsic("smax"),
            UnsignedMin => intrinsic("umin"),
            UnsignedMax => intrinsic("umax"),
            And => b.and(left, right),
            Or => b.or(left, right),
            Xor => b.xor(left, right),
        }
    }
}
