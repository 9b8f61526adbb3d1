//! The integer functions.

use super::Call;
use super::convert::saturate_integer;
use super::types::BOOL;
use super::value::{Val, spread_all};

pub fn define<'b>(call: &Call<'b>) -> Option<Val<'b>> {
    if !call.args.iter().all(|arg| arg.ty.is_integer()) {
        return None;
    }
    let sign = if call.args.first()?.ty.is_signed() { "s" } else { "u" };
    let zero_is_poison = call.body.integer(BOOL.scalar(), 0);
    Some(match (call.name, &spread_all(call.args)[..]) {
        ("abs", &[x]) => x.abs(),
        ("clz", &[x]) => x.intrinsic("ctlz", &[zero_is_poison]),
        ("ctz", &[x]) => x.intrinsic("cttz", &[zero_is_poison]),
        ("popcount", &[x]) => x.intrinsic("ctpop", &[]),
        ("abs_diff", &[x, y]) => x.max(y) - x.min(y),
        ("add_sat", &[x, y]) => x.intrinsic(&format!("{sign}add.sat"), &[y]),
        ("sub_sat", &[x, y]) => x.intrinsic(&format!("{sign}sub.sat"), &[y]),
        ("hadd", &[x, y]) => (x & y) + ((x ^ y) >> 1),
        ("rhadd", &[x, y]) => (x | y) - ((x ^ y) >> 1),
        ("max", &[x, y]) => x.max(y),
        ("min", &[x, y]) => x.min(y),
        ("clamp", &[x, low, high]) => x.max(low).min(high),
        ("rotate", &[x, by]) => x.intrinsic("fshl", &[x, by]),
        ("mul24", &[x, y]) => x * y,
        ("mad24", &[x, y, z]) => x * y + z,
        ("mul_hi", &[x, y]) => high_product(x, y),
        ("mad_hi", &[x, y, z]) => high_product(x, y) + z,
        ("mad_sat", &[x, y, z]) => saturate_integer(double(x) * double(y) + double(z), x.ty.kind),
        ("upsample", &[high, low]) => {
            (double(high) << i128::from(high.ty.bits())) | double(low.to(low.ty.unsigned().kind))
        }
        _ => return None,
    })
}

/// The same number in twice as many bits.
fn double(x: Val) -> Val {
    x.to(x.ty.resized(2 * x.ty.bits()).kind)
}

fn high_product<'b>(x: Val<'b>, y: Val<'b>) -> Val<'b> {
    ((double(x) * double(y)) >> i128::from(x.ty.bits())).to(x.ty.kind)
}
