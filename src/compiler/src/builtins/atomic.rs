//! Atomic operations, in the OpenCL 1 and C11 spellings, and fences.
//!
//! Every operation is sequentially consistent across the whole system, which satisfies any order
//! and scope. On x86-64 that costs nothing more, except for stores and fences, which therefore look
//! at the order that was asked for.

use super::Call;
use super::types::{BOOL, INT, Type};
use super::value::Val;

/// `memory_order_seq_cst`, as clang numbers it.
const SEQUENTIALLY_CONSISTENT: i128 = 5;

pub fn define<'b>(call: &Call<'b>) -> Option<Val<'b>> {
    let body = call.body;
    match (call.name, call.args) {
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", [_]) => {
            return Some(body.statement("fence acq_rel"));
        }
        ("atomic_work_item_fence", &[_, order, _]) => {
            body.statement("fence acq_rel");
            let is_total = order.eq(SEQUENTIALLY_CONSISTENT);
            return Some(body.when(is_total, || body.statement("fence seq_cst")));
        }
        _ => {}
    }

    let name = call.name.strip_prefix("atomic_").or(call.name.strip_prefix("atom_"))?;
    let name = name.trim_end_matches("_explicit").trim_start_matches("fetch_");
    let (&object, args) = call.args.split_first().filter(|(object, _)| object.ty.is_pointer())?;
    let flag = |value| body.integer(INT.scalar(), value);
    Some(match (name, args) {
        ("init", &[value]) => object.store(value),
        ("load", _) => {
            let (ty, align) = (call.returns, alignment(call.returns));
            body.emit(ty, format!("load atomic {ty}, {object} seq_cst, align {align}"))
        }
        ("store", &[value, ref order @ ..]) => store(object, value, order.first()),
        ("flag_clear", order) => store(object, flag(0), order.first()),
        ("flag_test_and_set", _) => modify("xchg", object, flag(1)).ne(0).to(call.returns.kind),
        ("inc", []) => modify("add", object, body.integer(call.returns, 1)),
        ("dec", []) => modify("sub", object, body.integer(call.returns, 1)),
        ("xchg" | "exchange", &[value, ..]) => modify("xchg", object, value),
        ("add" | "sub" | "min" | "max" | "and" | "or" | "xor", &[value, ..]) => {
            modify(name, object, value)
        }
        ("cmpxchg", &[expected, desired]) => compare_exchange(object, expected, desired).0,
        ("compare_exchange_strong" | "compare_exchange_weak", &[expected, desired, ..]) => {
            let (found, done) = compare_exchange(object, expected.load(desired.ty), desired);
            body.when(!done, || expected.store(found));
            done.to(call.returns.kind)
        }
        _ => return None,
    })
}

fn alignment(ty: Type) -> u32 {
    ty.bits().div_ceil(8)
}

/// Applies an operation, and gives the old value.
pub fn modify<'b>(operation: &str, object: Val<'b>, value: Val<'b>) -> Val<'b> {
    let prefix = match operation {
        "add" | "sub" | "min" | "max" if value.ty.is_float() => "f",
        "min" | "max" if !value.ty.is_signed() => "u",
        _ => "",
    };
    let align = alignment(value.ty);
    object.body.emit(
        value.ty,
        format!("atomicrmw {prefix}{operation} {object}, {value} seq_cst, align {align}"),
    )
}

fn store<'b>(object: Val<'b>, value: Val<'b>, order: Option<&Val<'b>>) -> Val<'b> {
    let (body, align) = (object.body, alignment(value.ty));
    let store =
        |order| body.statement(format!("store atomic {value}, {object} {order}, align {align}"));
    let Some(&order) = order else { return store("seq_cst") };
    let is_total = order.eq(SEQUENTIALLY_CONSISTENT);
    body.when(is_total, || store("seq_cst"));
    body.when(!is_total, || store("release"))
}

/// The old value, and whether its bits were those expected.
fn compare_exchange<'b>(
    object: Val<'b>,
    expected: Val<'b>,
    desired: Val<'b>,
) -> (Val<'b>, Val<'b>) {
    let (body, align) = (object.body, alignment(desired.ty));
    let (old, new) = (expected.bits(), desired.bits());
    let pair =
        body.emit(new.ty, format!("cmpxchg {object}, {old}, {new} seq_cst seq_cst, align {align}"));
    let part =
        |ty, at| body.emit(ty, format!("extractvalue {{{}, i1}} {}, {at}", new.ty, pair.bare()));
    (part(new.ty, 0).reinterpret(desired.ty.kind), part(BOOL.scalar(), 1))
}
