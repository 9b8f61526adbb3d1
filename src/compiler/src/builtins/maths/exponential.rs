//! Exponentials, logarithms and the hyperbolic functions.
//!
//! They are Taylor series, short enough to inline. A call would cost more than they do, since it must
//! save every vector register that is in use.

use std::f64::consts::{E, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E, SQRT_2};

use super::constant::{self, by_precision};
use super::primitive::Primitive::{Exponent, Mantissa, Scale};
use crate::builtins::value::{Operand, Val, power_of_two};

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    let &[x] = args else { return None };
    Some(match name {
        "exp" => exp(x),
        "exp2" => {
            let x = within_reach(x, 1.0);
            let n = x.rint();
            exp2_of_sum(n, x - n)
        }
        "exp10" => {
            let x = within_reach(x, LOG10_2);
            let n = (x * LOG2_10).rint();
            let r = constant::LOG10_2.take_from(x, n);
            Scale.of(&[exp_series(r, LN_10).mad(r, 1.0), n])
        }
        "expm1" => expm1(x),
        "log" => logarithm(x, |e, log| e.mad(LN_2, log)),
        "log2" => logarithm(x, |e, log| log.mad(LOG2_E, e)),
        "log10" => logarithm(x, |e, log| {
            let (leading, rest) = constant::LOG10_2.split(e.ty);
            e.mad(leading, log.mad(LOG10_E, e * rest))
        }),
        "log1p" => log1p(x),

        "sinh" => hyperbolic(x, expm1, |t| t + t / (t + 1.0)).with_sign(x),
        "cosh" => hyperbolic(x, exp, |t| t + t.recip()),
        "tanh" => {
            let t = expm1(x.abs().min(20.0) * 2.0);
            (t / (t + 2.0)).with_sign(x)
        }
        "asinh" => {
            let a = x.abs();
            inverse_hyperbolic(a, a + a * a / (a.mad(a, 1.0).sqrt() + 1.0)).with_sign(x)
        }
        "acosh" => {
            let t = x - 1.0;
            inverse_hyperbolic(x, t + t.mad(t, t + t).sqrt()).except(x.lt(1.0), f64::NAN)
        }
        "atanh" => {
            let a = x.abs();
            (log1p((a + a) / (1.0.like(a) - a)) * 0.5).with_sign(x)
        }
        _ => return None,
    })
}

/// Whether `x` squared is lost beside `x` in any precision.
fn is_negligible(x: Val) -> Val {
    x.abs().lt(power_of_two(-60))
}

/// Limits an exponent to a little beyond where the power overflows or vanishes. Each `unit` of it
/// doubles the power.
fn within_reach(x: Val, unit: f64) -> Val {
    let (greatest, fraction) = (x.ty.max_exponent(), x.ty.fraction_bits());
    x.max(f64::from(-greatest - fraction - 8) * unit).min(f64::from(greatest + 2) * unit)
}

/// `(exp(scale * r) - 1) / r`, where `|scale * r| <= ln(2) / 2`.
fn exp_series(r: Val, scale: f64) -> Val {
    let coefficients = (1..=by_precision(r.ty, 7, 13)).scan(1.0, |term, k| {
        *term *= scale / f64::from(k);
        Some(*term)
    });
    r.polynomial(&coefficients.collect::<Vec<_>>())
}

/// Two to the power of a whole number that [`Scale`] takes, plus at most a half.
pub fn exp2_of_sum<'b>(n: Val<'b>, r: Val<'b>) -> Val<'b> {
    Scale.of(&[exp_series(r, LN_2).mad(r, 1.0), n])
}

/// A number as `n * ln(2) + r`, with `r` small and `n` whole.
fn split_ln2(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let n = (x * LOG2_E).rint();
    (n, constant::LN_2.take_from(x, n))
}

pub fn exp(x: Val) -> Val {
    let (n, r) = split_ln2(within_reach(x, LN_2));
    Scale.of(&[exp_series(r, 1.0).mad(r, 1.0), n])
}

fn expm1(x: Val) -> Val {
    // Half of the result comes first, since the power of two for all of it may overflow.
    let (n, r) = split_ln2(x.max(-40.0).min(by_precision(x.ty, 89.0, 710.0)));
    let scale = Scale.of(&[0.5.like(x), n]);
    ((exp_series(r, 1.0) * r).mad(scale, scale - 0.5) * 2.0).except(is_negligible(x), x)
}

/// A number as an exponent and a factor between `sqrt(1/2)` and `sqrt(2)`. The exponent of zero or
/// infinity is infinite, and the factor of a negative number is NaN.
pub fn split_for_log(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let (exponent, mantissa) = (Exponent.of(&[x]), Mantissa.of(&[x]));
    let is_high = mantissa.gt(SQRT_2);
    (exponent.except(is_high, exponent + 1.0), mantissa.except(is_high, mantissa * 0.5))
}

/// The logarithm of such a factor `1 + f`, from the series for `2 atanh(f / (2 + f))`.
fn log_series(factor: Val) -> Val {
    let f = factor - 1.0;
    let s = f / (factor + 1.0);
    let terms = 1..=by_precision(f.ty, 4, 9);
    let coefficients: Vec<_> = terms.map(|k| 2.0 / f64::from(2 * k + 1)).collect();
    let square = s * s;
    square.polynomial(&coefficients).mad(square, -f).mad(s, f)
}

/// A logarithm, which `combine` makes from the exponent and the factor's natural logarithm.
fn logarithm<'b>(x: Val<'b>, combine: fn(Val<'b>, Val<'b>) -> Val<'b>) -> Val<'b> {
    let (exponent, factor) = split_for_log(x);
    combine(exponent, log_series(factor))
}

fn log1p(x: Val) -> Val {
    let sum = x + 1.0;
    let lost = (x - (sum - 1.0)) / sum;
    let (exponent, factor) = split_for_log(sum);
    let log = log_series(factor);
    exponent.mad(LN_2, (log + lost).except(lost.is_nan(), log)).except(is_negligible(x), x)
}

/// Half of `twice(grow(|x|))`. For large `x` that is `exp(|x|) / 2`, which is finite a little
/// further than `exp(|x|)` is.
fn hyperbolic<'b>(
    x: Val<'b>,
    grow: fn(Val<'b>) -> Val<'b>,
    twice: fn(Val<'b>) -> Val<'b>,
) -> Val<'b> {
    let x = x.abs();
    let is_large = x.gt(42.0);
    let t = grow(x.except(is_large, x - 2.0));
    (twice(t) * 0.5).except(is_large, t * (E * E / 2.0))
}

/// `log1p(excess)`, or `log(2 x)` where `x` is so large that computing `excess` overflows.
fn inverse_hyperbolic<'b>(x: Val<'b>, excess: Val<'b>) -> Val<'b> {
    let is_large = x.gt(power_of_two(60));
    let log = log1p(excess.except(is_large, x));
    log.except(is_large, log + LN_2)
}
