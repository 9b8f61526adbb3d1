//! The maths and common functions. Subnormal numbers are honoured throughout.
//!
//! `half` is computed in `float` and rounded once. The `native_` and `half_` functions are the
//! accurate ones, unless something much quicker exists.

mod constant;
mod exact;
mod exponential;
mod inverse;
mod power;
mod primitive;
mod special;
mod trigonometric;

use std::f64::consts::PI;

pub use self::primitive::Primitive;
use super::Call;
use super::convert::{Rounding, float_to_float, widen};
use super::types::{DOUBLE, HALF, INT};
use super::value::{Operand, Val, power_of_two, spread_all};

pub fn define<'b>(call: &Call<'b>) -> Option<Val<'b>> {
    let args = spread_all(call.args);
    let kind = call.returns.kind;
    Some(match (call.name, &args[..]) {
        ("nan", &[code]) if call.returns.is_float() => {
            let quiet = call.body.real(call.returns, f64::NAN);
            (quiet.bits() | code).reinterpret(kind)
        }
        (_, args) if !args.first()?.ty.is_float() => return None,
        ("nextafter", &[x, toward]) => exact::next_after(x, toward),
        // `double` holds the exact result, or at least enough of it to round correctly.
        ("fma", &[x, y, z]) if kind == HALF => {
            float_to_float(x.to(DOUBLE).mad(y.to(DOUBLE), z.to(DOUBLE)), HALF, Rounding::Nearest)
        }
        (name, &[ref args @ .., pointer]) if pointer.ty.is_pointer() => {
            let (result, second) = two_results(name, args)?;
            pointer.store(if second.ty.is_float() { second.to(kind) } else { second });
            result.to(kind)
        }
        (name, args) => {
            one_result(name, &args.iter().copied().map(widen).collect::<Vec<_>>())?.to(kind)
        }
    })
}

fn one_result<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    let plain = name.trim_start_matches("native_").trim_start_matches("half_");
    trigonometric::native(name, args)
        .or_else(|| power::native(name, args))
        .or_else(|| exact::define(plain, args))
        .or_else(|| exponential::define(plain, args))
        .or_else(|| power::define(plain, args))
        .or_else(|| trigonometric::define(plain, args))
        .or_else(|| inverse::define(plain, args))
        .or_else(|| special::define(plain, args))
        .or_else(|| common(plain, args))
}

/// What a function returns, and what it stores through its last argument.
fn two_results<'b>(name: &str, args: &[Val<'b>]) -> Option<(Val<'b>, Val<'b>)> {
    let below_one = 1.0 - power_of_two(-1 - args.first()?.ty.fraction_bits());
    let args: Vec<_> = args.iter().copied().map(widen).collect();
    Some(match (name, &args[..]) {
        ("fract", &[x]) => {
            let fraction = (x - x.floor()).min(below_one);
            (fraction.except(x.is_infinite() | x.eq(0.0), 0.0.like(x).with_sign(x)), x.floor())
        }
        ("modf", &[x]) => {
            let whole = x.intrinsic("trunc", &[]);
            ((x - whole).except(x.is_infinite(), 0.0).with_sign(x), whole)
        }
        ("frexp", &[x]) => exact::split_exponent(x),
        ("remquo", &[x, y]) => exact::remainder_and_quotient(x, y),
        ("sincos", [_]) => (one_result("sin", &args)?, one_result("cos", &args)?),
        ("lgamma_r", &[x]) => {
            let sign = x.body.integer(x.ty.with(INT), 1).except(x.lt(0.0) & x.floor().is_odd(), -1);
            (special::define("lgamma", &args)?, sign.except(x.le(0.0) & x.floor().eq(x), 0))
        }
        _ => return None,
    })
}

fn common<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("degrees", &[x]) => x * (180.0 / PI),
        ("radians", &[x]) => x * (PI / 180.0),
        ("sign", &[x]) => 1.0.like(x).with_sign(x).except(x.eq(0.0), x).except(x.is_nan(), 0.0),
        ("max", &[x, y]) => x.max(y),
        ("min", &[x, y]) => x.min(y),
        ("step", &[edge, x]) => 1.0.like(x).except(x.lt(edge), 0.0),
        // In this order a NaN becomes the lower bound, as it would with `fmax`.
        ("clamp", &[x, low, high]) => low.max(x).min(high),
        ("mad", &[x, y, z]) => x.mad(y, z),
        ("mix", &[x, y, share]) => (y - x).mad(share, x),
        ("smoothstep", &[start, end, x]) => {
            let t = ((x - start) / (end - start)).max(0.0).min(1.0);
            t * t * t.mad(-2.0, 3.0)
        }
        _ => return None,
    })
}
