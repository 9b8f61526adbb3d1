//! Exponentials, logarithms, powers and the hyperbolic functions.
//!
//! The common `float` ones are Taylor series, short enough to inline. A call would cost more than
//! they do, since it must save every vector register that is in use.

use std::f64::consts::{E, FRAC_1_SQRT_2, LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2, LOG10_E};

use super::exact::{apply_exponent, exponent_to_float};
use crate::builtins::sleef;
use crate::builtins::types::{DOUBLE, FLOAT, INT};
use crate::builtins::value::{Operand, Val, power_of_two};

// The first bits of two logarithms: so few that a product with a `float`'s exponent is exact.
const LEADING_LN_2: f64 = 2839.0 / 4096.0;
const LEADING_LOG10_2: f64 = 1233.0 / 4096.0;

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("exp", &[x]) => exp(x),
        ("exp2", &[x]) if x.ty.kind == FLOAT => exp2_to_float(x),
        ("log", &[x]) if x.ty.kind == FLOAT => log_of_float(x, |e, log| e.mad(LN_2, log)),
        ("log2", &[x]) if x.ty.kind == FLOAT => log_of_float(x, |e, log| log.mad(LOG2_E, e)),
        ("log10", &[x]) if x.ty.kind == FLOAT => log_of_float(x, |e, log| {
            e.mad(LEADING_LOG10_2, log.mad(LOG10_E, e * (LOG10_2 - LEADING_LOG10_2)))
        }),
        ("exp10", &[x]) if x.ty.kind == FLOAT => {
            let x = x.max(-48.0).min(39.0);
            let n = (x * LOG2_10).rint();
            let r = n.mad(LEADING_LOG10_2 - LOG10_2, n.mad(-LEADING_LOG10_2, x));
            apply_exponent(exp_series(r, LN_10).mad(r, 1.0), n.to(INT))
        }
        ("expm1", &[x]) => expm1(x),
        ("exp2" | "exp10" | "log" | "log2" | "log10", [_]) => {
            sleef::call(&format!("{name}_u10"), args)
        }
        ("log1p", &[x]) => log1p(x),

        ("pow", &[x, y]) => pow(x, y),
        ("pown", &[x, n]) => pow(x, n.to(DOUBLE)),
        ("powr", &[x, y]) => {
            let is_extreme = x.eq(0.0) | x.is_infinite();
            let no_limit = (is_extreme & y.eq(0.0)) | (x.eq(1.0) & y.is_infinite());
            magnitude_pow(x, y).except(x.lt(0.0) | no_limit | x.is_nan() | y.is_nan(), f64::NAN)
        }
        ("rootn", &[x, n]) => root(x, n),

        ("sinh", &[x]) => hyperbolic(x, expm1, |t| t + t / (t + 1.0)).with_sign(x),
        ("cosh", &[x]) => hyperbolic(x, exp, |t| t + t.recip()),
        ("tanh", &[x]) => {
            let t = expm1(x.abs().min(20.0) * 2.0);
            (t / (t + 2.0)).with_sign(x)
        }
        ("asinh", &[x]) => {
            let a = x.abs();
            inverse_hyperbolic(a, a + a * a / (a.mad(a, 1.0).sqrt() + 1.0)).with_sign(x)
        }
        ("acosh", &[x]) => {
            let t = x - 1.0;
            inverse_hyperbolic(x, t + t.mad(t, t + t).sqrt()).except(x.lt(1.0), f64::NAN)
        }
        ("atanh", &[x]) if x.ty.kind == FLOAT => {
            let a = x.abs();
            (log1p((a + a) / (1.0.like(a) - a)) * 0.5).with_sign(x)
        }
        ("atanh", &[x]) => sleef::call("atanh_u10", args).except(is_negligible(x), x),
        _ => return None,
    })
}

/// The `native_` functions that have a quicker form.
pub fn native<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    match (name, args) {
        ("native_powr", &[x, y]) => define("exp2", &[y * define("log2", &[x])?]),
        _ => None,
    }
}

/// Whether `x` squared is lost beside `x` in any precision. SLEEF loses bits of such arguments
/// when they are subnormal.
pub fn is_negligible(x: Val) -> Val {
    x.abs().lt(power_of_two(-60))
}

/// `(exp(scale * r) - 1) / r` to `float` accuracy, where `|scale * r| <= ln(2) / 2`.
fn exp_series(r: Val, scale: f64) -> Val {
    let coefficients = (1..=7).scan(1.0, |term, k| {
        *term *= scale / f64::from(k);
        Some(*term)
    });
    r.polynomial(&coefficients.collect::<Vec<_>>())
}

/// A `float` as `n * ln(2) + r`, with `r` small and `n` an `int`.
fn split_ln2(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let n = (x * LOG2_E).rint();
    (n.to(INT), n.mad(LEADING_LN_2 - LN_2, n.mad(-LEADING_LN_2, x)))
}

/// SLEEF's `exp` and `pow` overflow a millionth too early, so the C library checks their infinities.
fn up_to_overflow<'b>(name: &str, args: &[Val<'b>]) -> Val<'b> {
    let result = sleef::call(&format!("{name}_u10"), args);
    result.except_rarely(result.is_infinite(), || sleef::each_lane(name, args))
}

pub fn exp(x: Val) -> Val {
    if x.ty.kind == DOUBLE {
        return up_to_overflow("exp", &[x]);
    }
    let (n, r) = split_ln2(x.max(-110.0).min(90.0));
    apply_exponent(exp_series(r, 1.0).mad(r, 1.0), n)
}

fn expm1(x: Val) -> Val {
    if x.ty.kind == DOUBLE {
        return sleef::call("expm1_u10", &[x]);
    }
    // Half of the result comes first, since the power of two for all of it may overflow.
    let (n, r) = split_ln2(x.max(-20.0).min(89.0));
    let scale = exponent_to_float(n - 1, x.ty);
    ((exp_series(r, 1.0) * r).mad(scale, scale - 0.5) * 2.0).except(is_negligible(x), x)
}

/// Two to the power of a `float` or `double`, as a `float`.
fn exp2_to_float(x: Val) -> Val {
    let x = x.max(-160.0).min(130.0);
    let n = x.rint();
    let r = (x - n).to(FLOAT);
    apply_exponent(exp_series(r, LN_2).mad(r, 1.0), n.to(INT))
}

/// A positive `float` as an exponent and a factor between `sqrt(1/2)` and `sqrt(2)`.
fn split_for_log(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let subnormal = x.lt(f64::from(f32::MIN_POSITIVE));
    let bits = x.except(subnormal, x * power_of_two(23)).bits();
    let exponent = (bits - FRAC_1_SQRT_2.like(x).bits()) >> 23;
    (exponent.except(subnormal, exponent - 23), (bits - (exponent << 23)).reinterpret(FLOAT))
}

/// The logarithm of such a factor `1 + f`, from the series for `2 atanh(f / (2 + f))`.
fn log_series(factor: Val, terms: u32) -> Val {
    let f = factor - 1.0;
    let s = f / (factor + 1.0);
    let coefficients: Vec<_> = (1..=terms).map(|k| 2.0 / f64::from(2 * k + 1)).collect();
    let square = s * s;
    square.polynomial(&coefficients).mad(square, -f).mad(s, f)
}

/// Gives `log` the values that every logarithm has at zero, infinity and below zero.
fn with_log_limits<'b>(log: Val<'b>, x: Val<'b>) -> Val<'b> {
    let log = log.except(x.eq(0.0), f64::NEG_INFINITY).except(x.eq(f64::INFINITY), f64::INFINITY);
    log.except(!x.ge(0.0), f64::NAN)
}

/// A logarithm, which `combine` makes from the exponent and the factor's natural logarithm.
fn log_of_float<'b>(x: Val<'b>, combine: fn(Val<'b>, Val<'b>) -> Val<'b>) -> Val<'b> {
    let (exponent, factor) = split_for_log(x);
    with_log_limits(combine(exponent.to(FLOAT), log_series(factor, 4)), x)
}

fn log1p(x: Val) -> Val {
    if x.ty.kind == FLOAT {
        let sum = x + 1.0;
        let lost = (x - (sum - 1.0)) / sum;
        let (exponent, factor) = split_for_log(sum);
        let log = exponent.to(FLOAT).mad(LN_2, log_series(factor, 4) + lost);
        return with_log_limits(log, sum).except(is_negligible(x), x);
    }
    // SLEEF's overflows in the top few binades, where the 1 no longer matters.
    let is_large = x.gt(power_of_two(100));
    let log = sleef::call("log1p_u10", &[x.except(is_large, x * power_of_two(-8))]);
    log.except(is_large, log + 8.0 * LN_2).except(is_negligible(x), x)
}

/// `|x|` to the power of `y`, which may be a `double` where `x` is a `float`.
fn magnitude_pow<'b>(x: Val<'b>, y: Val<'b>) -> Val<'b> {
    let x = x.abs();
    if x.ty.kind == DOUBLE {
        return up_to_overflow("pow", &[x, y]);
    }
    // `y` magnifies the logarithm's error up to 150 times, so that is taken in `double`.
    let (exponent, factor) = split_for_log(x);
    let log = log_series(factor.to(DOUBLE), 5).mad(LOG2_E, exponent.to(DOUBLE));
    let power = exp2_to_float(with_log_limits(log, x) * y.to(DOUBLE));
    power.except(y.eq(0.0) | (x.eq(1.0) & y.is_infinite()), 1.0)
}

fn pow<'b>(x: Val<'b>, y: Val<'b>) -> Val<'b> {
    let power = magnitude_pow(x, y);
    let is_complex = x.lt(0.0) & x.is_finite() & y.floor().ne(y);
    power.except(y.is_odd(), power.with_sign(x)).except(is_complex, f64::NAN).except(x.eq(1.0), 1.0)
}

fn root<'b>(x: Val<'b>, n: Val<'b>) -> Val<'b> {
    let degree = n.to(DOUBLE);
    let y = degree.recip();
    let mut root = magnitude_pow(x, y);
    if x.ty.kind == DOUBLE {
        // Make up for the rounding of `1 / n`, to first order.
        let lost = (-degree).fma(y, 1.0) * y;
        let corrected = root.mad(lost * sleef::call("log_u10", &[x.abs()]), root);
        root = root.except(corrected.is_finite(), corrected);
    }
    let is_odd = (n & 1).ne(0);
    root.except(is_odd, root.with_sign(x)).except(n.eq(0) | (x.lt(0.0) & !is_odd), f64::NAN)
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
