//! Tests, at run time, the guess that an address is linear.
//!
//! An `unsigned` index, a clamped one or a remainder is linear nearly everywhere, but no analysis can
//! promise it. A test and a predicted branch cost far less than a gather.

use super::values::Widener;
use crate::backend::analysis::shape::{Shape, Shapes};
use crate::ir::{Opcode, Predicate, Value};

/// How deep an expression is followed before its lanes are simply compared.
const DEPTH: u32 = 6;

/// How a value's base follows from its operands' bases.
#[derive(PartialEq)]
enum Rule {
    /// By the same operation.
    Linear,
    /// By the same operation, unless it wraps between the first lane and the last.
    Wrapping,
    /// By the same operation, if the operand that is an increment is 1.
    Increment,
}

fn rule<'m>(shapes: &Shapes<'m>, value: Value<'m>) -> Option<Rule> {
    use Opcode::*;
    let constant = || value.operand(1).as_int();
    match value.opcode()? {
        GetElementPtr | Add | Sub | Trunc => Some(Rule::Linear),
        Or if value.is_disjoint() => Some(Rule::Linear),
        Mul | Shl if constant().is_some() => Some(Rule::Linear),
        Mul if value.operands().into_iter().any(|it| shapes.is_increment(it)) => {
            Some(Rule::Increment)
        }
        SExt | ZExt => Some(Rule::Wrapping),
        LShr | AShr if constant().is_some() => Some(Rule::Wrapping),
        And if constant().is_some_and(|mask| mask > 0 && mask & mask.wrapping_add(1) == 0) => {
            Some(Rule::Wrapping)
        }
        _ => None,
    }
}

impl<'m> Widener<'_, 'm> {
    /// The base of a likely linear value, and whether the running lanes do follow from it.
    pub fn test_guess(&self, value: Value<'m>) -> (Value<'m>, Value<'m>) {
        let mut tests = Vec::new();
        let base = self.guessed_base(value, DEPTH, &mut tests);
        let b = &self.builder;
        (
            base,
            tests.into_iter().fold(self.module.bool(true), |all, test| b.and(all, b.freeze(test))),
        )
    }

    /// Whether a value's stride is what its rule makes of its operands' strides. It may not be where
    /// the analysis changed its mind.
    fn follows_rule(&self, value: Value<'m>) -> bool {
        rule(self.shapes, value).is_some()
            && self.shapes.derived(value).stride() == self.shapes.of(value).stride()
    }

    /// Whether tests of scalars are enough for a value.
    fn needs_no_vector(&self, value: Value<'m>, depth: u32) -> bool {
        self.shapes.of(value).is_linear()
            || depth > 0
                && self.follows_rule(value)
                && value
                    .operands()
                    .into_iter()
                    .all(|operand| self.needs_no_vector(operand, depth - 1))
    }

    fn guessed_base(&self, value: Value<'m>, depth: u32, tests: &mut Vec<Value<'m>>) -> Value<'m> {
        let b = &self.builder;
        let Shape::Likely(stride) = self.shapes.of(value) else { return self.base(value) };
        // Where lanes must be compared, it is done once, on the narrowest form of the whole index.
        let narrows = [Opcode::GetElementPtr, Opcode::SExt, Opcode::ZExt]
            .into_iter()
            .any(|opcode| value.is(opcode));
        if !(self.needs_no_vector(value, depth) || depth > 0 && narrows && self.follows_rule(value))
        {
            let lanes = b.freeze(self.vector(value));
            let base = b.member(lanes, 0);
            tests.push(self.holds_for_all(b.equal(lanes, self.series(base, stride))));
            return base;
        }
        let mut bases: Vec<_> = value
            .operands()
            .into_iter()
            .map(|operand| self.guessed_base(operand, depth - 1, tests))
            .collect();
        let first = self.scalar_form(value, &bases);
        if rule(self.shapes, value) == Some(Rule::Increment) {
            let increment = bases[usize::from(self.shapes.is_increment(value.operand(1)))];
            tests.push(b.equal(increment, increment.ty().int(1)));
        } else if rule(self.shapes, value) == Some(Rule::Wrapping) {
            let span = |stride: i64| stride * i64::from(self.lanes - 1);
            let inner =
                span(self.shapes.of(value.operand(0)).stride().expect("it follows its rule"));
            let (narrow, is_signed) = (bases[0].ty(), value.is(Opcode::SExt));
            if (is_signed || value.is(Opcode::ZExt)) && inner > 0 && narrow.bits() < 64 {
                // A stride is so small that a vector's span fits the type.
                let highest = (1 << (narrow.bits() - u32::from(is_signed))) - 1;
                let test = if is_signed { Predicate::Sle } else { Predicate::Ule };
                tests.push(b.compare(test, bases[0], narrow.int(highest - inner)));
            } else {
                bases[0] = self.step(bases[0], self.module.i64(inner));
                let last = self.step(first, self.module.i64(span(stride)));
                tests.push(b.equal(self.scalar_form(value, &bases), last));
            }
        }
        first
    }
}
