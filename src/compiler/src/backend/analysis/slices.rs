//! The instructions that only compute what one store writes, and could run just before it.

use crate::backend::calls::{is_plain, only_reads};
use crate::ir::{Opcode, Value};

/// How many instructions before its store a slice may begin.
const REACH: usize = 64;

/// The loads that pass a test and serve only a plain store, and the integer arithmetic on the way from them
/// to its value, in their order. They are of its block, and nothing that writes lies between.
pub fn slice_of<'m>(store: Value<'m>, wants: &dyn Fn(Value<'m>) -> bool) -> Vec<Value<'m>> {
    let earlier = std::iter::successors(store.previous(), |it| it.previous());
    let quiet: Vec<_> = earlier.take(REACH).take_while(|&it| only_reads(it)).collect();
    let mut slice = Vec::new();
    if is_plain(store) {
        collect(store.operand(0), &quiet, wants, &mut slice);
    }
    slice
}

/// Adds the part of a slice that ends in `value`, and says whether there is one.
fn collect<'m>(
    value: Value<'m>,
    quiet: &[Value<'m>],
    wants: &dyn Fn(Value<'m>) -> bool,
    slice: &mut Vec<Value<'m>>,
) -> bool {
    use Opcode::*;
    let is_member = quiet.contains(&value)
        && value.users().len() == 1
        && value.ty().is_native()
        && match value.opcode() {
            Some(Load) => wants(value),
            Some(Add | Sub | Mul | And | Or | Xor | Trunc | ZExt | SExt) => {
                let operands = value.operands().into_iter();
                operands.filter(|&operand| collect(operand, quiet, wants, slice)).count() > 0
            }
            _ => false,
        };
    slice.extend(is_member.then_some(value));
    is_member
}
