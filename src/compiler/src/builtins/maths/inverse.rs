//! The inverse trigonometric functions.
//!
//! Each polynomial is `(f(x) / x - 1) / x^2` in `x^2`, and interpolates that at Chebyshev nodes.

use std::f64::consts::{FRAC_PI_2, PI};

use super::constant::{by_precision, pi_parts};
use crate::builtins::sleef;
use crate::builtins::value::{Operand, Val};

/// For `atan`, with `x` up to 1.
const ATAN: [f64; 9] = [
    -0.333_333_317,
    0.199_997_393,
    -0.142_785_687,
    0.110_337_641,
    -0.086_568_804,
    0.062_501_694,
    -0.035_871_539,
    0.013_507_771,
    -0.002_386_997,
];
const LONG_ATAN: [f64; 20] = [
    -0.3333333333333333,
    0.1999999999999753,
    -0.14285714285384132,
    0.11111111093490827,
    -0.09090908590891934,
    0.07692298971033217,
    -0.06666564699289104,
    0.05881506877793656,
    -0.052579733342841106,
    0.04737749579527779,
    -0.04260356632601652,
    0.03749486812535247,
    -0.031277189066996385,
    0.023696731580048622,
    -0.015535152475414177,
    0.008368931178450162,
    -0.0034958859739163094,
    0.0010496035084968515,
    -0.00019996189377901382,
    1.806195461861215e-05,
];

/// For `asin`, with `x` up to a half.
const ASIN: [f64; 5] = [0.166_666_724, 0.074_988_551, 0.045_001_380, 0.026_554_542, 0.038_085_024];
const LONG_ASIN: [f64; 12] = [
    0.1666666666666665,
    0.07500000000020764,
    0.044642857103423646,
    0.03038194736709848,
    0.02237204763174451,
    0.017355259955786323,
    0.013929652902326633,
    0.011875494382636922,
    0.0078029494773533175,
    0.01603551434914882,
    -0.010749050339697808,
    0.028169218060881414,
];

pub fn define<'b>(name: &str, args: &[Val<'b>]) -> Option<Val<'b>> {
    Some(match (name, args) {
        ("atan", &[y]) => first_quadrant(y.abs(), 1.0.like(y)).with_sign(y),
        ("atan2", &[y, x]) => {
            let angle = first_quadrant(y.abs(), x.abs());
            angle.except(x.sign_bit(), taken_from(PI, angle)).with_sign(y)
        }
        ("asin", &[x]) => {
            let (is_steep, angle) = small_asin(x.abs());
            angle.except(is_steep, taken_from(FRAC_PI_2, angle + angle)).with_sign(x)
        }
        ("acos", &[x]) => {
            let (is_steep, angle) = small_asin(x.abs());
            let steep = (angle + angle).except(x.lt(0.0), taken_from(PI, angle + angle));
            taken_from(FRAC_PI_2, angle.with_sign(x)).except(is_steep, steep)
        }
        ("asinpi" | "acospi" | "atanpi", [_]) | ("atan2pi", [_, _]) => {
            sleef::call(&name.replace("pi", "_u10"), args) / PI
        }
        _ => return None,
    })
}

/// A half or a quarter turn, less an angle.
fn taken_from(turn: f64, angle: Val) -> Val {
    let [leading, rest, _] = pi_parts(angle.ty).map(|part| part * (turn / PI));
    leading.like(angle) - (angle - rest)
}

/// The angle of a point whose coordinates are not negative.
fn first_quadrant<'b>(y: Val<'b>, x: Val<'b>) -> Val<'b> {
    let is_steep = y.gt(x);
    let slope = y.except(is_steep, x) / x.except(is_steep, y);
    // Two zeros and two infinities have no quotient.
    let slope = slope.except(y.eq(x), 1.0.like(x).except(x.eq(0.0), 0.0));
    let square = slope * slope;
    let terms = by_precision(x.ty, &ATAN[..], &LONG_ATAN);
    let angle = square.polynomial(terms).mad(square * slope, slope);
    angle.except(is_steep, taken_from(FRAC_PI_2, angle))
}

/// Whether `x` is over a half. If so half of `acos(x)`, and if not `asin(x)`.
fn small_asin(x: Val<'_>) -> (Val<'_>, Val<'_>) {
    let is_steep = x.gt(0.5);
    let square = (x * x).except(is_steep, x.mad(-0.5, 0.5));
    let sine = x.except(is_steep, square.sqrt());
    let terms = by_precision(x.ty, &ASIN[..], &LONG_ASIN);
    (is_steep, square.polynomial(terms).mad(square * sine, sine))
}
