//! Powers and roots.

use super::constant::{self, by_precision};
use super::exponential::{self, exp2_of_sum, split_for_log};
use crate::builtins::types::{DOUBLE, FLOAT, INT};
use crate::builtins::value::{Val, power_of_two};

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("pow", &[x, y]) => power(x, y, None, |magnitude| {
            let is_complex = x.lt(0.0) & x.is_finite() & y.floor().ne(y);
            let signed = magnitude.except(y.is_odd(), magnitude.with_sign(x));
            signed.except(is_complex, f64::NAN).except(x.eq(1.0), 1.0)
        }),
        ("pown", &[x, n]) => {
            let y = n.to(x.ty.kind);
            let lost = (x.ty.kind == FLOAT).then(|| (n.to(DOUBLE) - y.to(DOUBLE)).to(FLOAT));
            power(x, y, lost, |magnitude| signed_if_odd(magnitude, x, n))
        }
        ("powr", &[x, y]) => {
            let is_extreme = x.eq(0.0) | x.is_infinite();
            let no_limit = (is_extreme & y.eq(0.0)) | (x.eq(1.0) & y.is_infinite());
            let is_invalid = x.lt(0.0) | no_limit | x.is_nan() | y.is_nan();
            power(x.abs(), y, None, |magnitude| magnitude).except(is_invalid, f64::NAN)
        }
        ("rootn", &[x, n]) => {
            let degree = n.to(DOUBLE);
            let y = degree.recip().to(x.ty.kind);
            let lost = (-degree).fma(y.to(DOUBLE), 1.0).to(x.ty.kind) * y;
            let is_complex = x.lt(0.0) & (n & 1).eq(0);
            power(x, y, Some(lost), |magnitude| signed_if_odd(magnitude, x, n))
                .except(n.eq(0) | is_complex, f64::NAN)
        }
        ("rsqrt", &[x]) => x.sqrt().recip(),
        ("cbrt", &[x]) => cube_root(x),
        _ => return None,
    })
}

/// The `native_` functions that have a quicker form.
pub fn native<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    match (name, args) {
        ("native_powr", &[x, y]) => {
            exponential::define("exp2", &[y * exponential::define("log2", &[x])?])
        }
        _ => None,
    }
}

fn signed_if_odd<'b>(magnitude: Val<'b>, x: Val<'b>, n: Val<'b>) -> Val<'b> {
    magnitude.except((n & 1).ne(0), magnitude.with_sign(x))
}

/// `x` to the power of `y`, plus what was `lost` in rounding that. Where `x` is negative or the result
/// extreme, `finish` makes it from its magnitude.
fn power<'b>(
    x: Val<'b>,
    y: Val<'b>,
    lost: Option<Val<'b>>,
    finish: impl FnOnce(Val<'b>) -> Val<'b>,
) -> Val<'b> {
    let LongLog { rough, high, low } = long_log2(x.abs());
    let n = (y * rough).rint();
    let r = y.mad(low, y.fma(high, -n));
    let usual = exp2_of_sum(n, lost.map_or(r, |lost| lost.mad(rough, r)));
    let is_extreme = !n.abs().lt(f64::from(x.ty.max_exponent()) * 1.5);
    let general = usual.except_rarely(is_extreme | x.sign_bit(), || {
        let limit = n.except(n.lt(0.0), 0.0).except(n.gt(0.0), f64::INFINITY);
        let is_one = y.eq(0.0) | (x.abs().eq(1.0) & y.is_infinite());
        finish(usual.except(is_extreme, limit).except(is_one, 1.0))
    });
    let is = |exponent: f64| y.is_constant() & y.eq(exponent);
    general.except(is(2.0), x * x).except(is(3.0), x * x * x)
}

/// A binary logarithm. A power magnifies its error up to a thousand times.
struct LongLog<'b> {
    /// As one number, which may be infinite.
    rough: Val<'b>,
    /// A finite one is the sum of these, to some more digits.
    high: Val<'b>,
    low: Val<'b>,
}

/// Each early rounding is caught, and carried along.
fn long_log2(x: Val<'_>) -> LongLog<'_> {
    let (exponent, factor) = split_for_log(x);
    // Half of the factor's natural logarithm is s + s^3 / 3 + s^5 / 5 + ...
    let (f, inverse) = (factor - 1.0, (factor + 1.0).recip());
    let s = f * inverse;
    let s_lost = (-s).fma(f, s.mad(-2.0, f)) * inverse;
    let square = s * s;
    let cube = square * s;
    let series = |first: u32| {
        let terms = first..=by_precision(x.ty, 5, 11);
        square.polynomial(&terms.map(|k| 1.0 / f64::from(2 * k + 1)).collect::<Vec<_>>())
    };
    let s_lost = s_lost.mad(square, s_lost);
    let (second, rest) = if x.ty.kind == FLOAT {
        (cube * series(1), s_lost)
    } else {
        let second = cube * (1.0 / 3.0);
        let cube_lost = s.fma(s, -square).mad(s, square.fma(s, -cube)) + second.fma(-3.0, cube);
        (second, (cube * square).mad(series(2), cube_lost.mad(1.0 / 3.0, s_lost)))
    };
    let half = s + second;
    let half_rest = (second - (half - s)) + rest;

    let (leading, trailing) = constant::LOG2_E.split(x.ty);
    let (leading, trailing) = (2.0 * leading, 2.0 * trailing);
    let high = half.fma(leading, exponent);
    let high_lost = half.fma(leading, exponent - high);
    let low = half_rest.mad(leading + trailing, half.mad(trailing, high_lost));
    LongLog { rough: (half + rest).mad(leading + trailing, exponent), high, low }
}

fn cube_root(x: Val) -> Val {
    let is_tiny = x.abs().lt(power_of_two(-60));
    let a = x.abs().except(is_tiny, x.abs() * power_of_two(120));
    // A number's leading bits are nearly its logarithm, so they give the inverse root to within 4%.
    let spare = i128::from(x.ty.bits() - 32);
    let log = (a.bits() >> spare).to(INT).to(FLOAT);
    let one = f64::from(x.ty.max_exponent()) - 0.05;
    let one = one * power_of_two(x.ty.fraction_bits() - by_precision(x.ty, 0, 32));
    let guess = log.mad(-1.0 / 3.0, one * 4.0 / 3.0).to(INT).to(a.bits().ty.kind) << spare;
    let inverse = (0..by_precision(x.ty, 1, 2)).fold(guess.reinterpret(x.ty.kind), |z, _| {
        let miss = (-(a * z) * z).mad(z, 1.0);
        (z * miss).mad(miss.polynomial(&[1.0 / 3.0, 2.0 / 9.0, 14.0 / 81.0]), z)
    });
    let root = a * inverse * inverse;
    let root = (-root * root).fma(root, a).mad(inverse * inverse * (1.0 / 3.0), root);
    let root = root.except(is_tiny, root * power_of_two(-40)).with_sign(x);
    root.except(x.eq(0.0) | !x.is_finite(), x)
}
