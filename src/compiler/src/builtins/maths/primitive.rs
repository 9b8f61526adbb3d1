//! Steps of the exponentials and logarithms that AVX-512 does in one instruction.
//!
//! Each is a function of its own, which the vectoriser may replace. The definitions here give the same
//! bits, and are inlined wherever it has not.

use super::exact::apply_exponent;
use crate::builtins::types::INT;
use crate::builtins::value::{Operand, Val, power_of_two};

/// One such step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// A number near 1, times two to the power of a whole number that is less than twice the greatest
    /// exponent in magnitude.
    Scale,
    /// The binary logarithm of the magnitude, rounded down.
    Exponent,
    /// What remains, from 1 up to 2. It is 1 for zeros and infinity, and NaN below zero.
    Mantissa,
}

impl Primitive {
    fn prefix(self) -> &'static str {
        match self {
            Self::Scale => "fabricl.scale.",
            Self::Exponent => "fabricl.exponent.",
            Self::Mantissa => "fabricl.mantissa.",
        }
    }

    /// The step that the function with this symbol takes.
    pub fn named(symbol: &str) -> Option<Self> {
        let all = [Self::Scale, Self::Exponent, Self::Mantissa];
        all.into_iter().find(|step| symbol.starts_with(step.prefix()))
    }

    /// Takes the step. The arguments have one floating-point type, as has the result.
    pub(super) fn of<'b>(self, args: &[Val<'b>]) -> Val<'b> {
        let name = format!("{}{}", self.prefix(), args[0].ty.suffix());
        args[0].body.call_own(&name, args, |args| match self {
            Self::Scale => apply_exponent(args[0], args[1].to(INT)),
            Self::Exponent => exponent(args[0].abs()),
            Self::Mantissa => mantissa(args[0]),
        })
    }
}

/// The bits of a number, made normal, and whether that took scaling.
fn normalised(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let is_subnormal = x.lt(power_of_two(1 - x.ty.max_exponent()));
    (x.except(is_subnormal, x * power_of_two(x.ty.fraction_bits())).bits(), is_subnormal)
}

fn exponent(x: Val) -> Val {
    let (bits, is_scaled) = normalised(x);
    let shift = i128::from(x.ty.fraction_bits());
    let exponent = (bits >> shift) - i128::from(x.ty.max_exponent());
    let exponent = exponent.except(is_scaled, exponent - shift).to(INT).to(x.ty.kind);
    exponent.except(x.eq(0.0), f64::NEG_INFINITY).except(!x.is_finite(), x)
}

fn mantissa(x: Val) -> Val {
    let fraction = normalised(x).0 & ((1 << x.ty.fraction_bits()) - 1);
    (fraction | 1.0.like(x).bits()).reinterpret(x.ty.kind).except(!x.ge(0.0), f64::NAN)
}
