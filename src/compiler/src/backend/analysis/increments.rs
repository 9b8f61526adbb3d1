//! Guesses which of a kernel's arguments are increments, as in `x[i * incx]`. Those are nearly always 1.
//!
//! The length of a row looks alike, but is also compared with, or has a column added to its product.

use std::collections::HashSet;

use crate::backend::item::{Input, Item};
use crate::ir::{Opcode, Value};

/// How many operations deep an index is followed.
const DEPTH: u32 = 6;

/// The increments, as they are passed and as they are extended.
pub fn increments(item: Item<'_>) -> HashSet<Value<'_>> {
    let numbers =
        item.arguments().into_iter().flat_map(|argument| match argument.ty().is_vector() {
            true => {
                argument.users().into_iter().filter(|it| it.is(Opcode::ExtractElement)).collect()
            }
            false => vec![argument],
        });
    let with_extensions = |number| {
        let extends = |it: &Value| it.is(Opcode::SExt) || it.is(Opcode::ZExt);
        let mut forms: Vec<_> = Value::users(number).into_iter().filter(extends).collect();
        forms.push(number);
        forms
    };
    let only_scales = |forms: &Vec<_>| {
        let scales = |&form: &Value<'_>| {
            form.users().into_iter().all(|user| forms.contains(&user) || scales(item, form, user))
        };
        forms.iter().all(scales)
    };
    let integers = numbers.filter(|number| number.ty().is_int());
    integers.map(with_extensions).filter(only_scales).flatten().collect()
}

/// Whether `user` multiplies a plain index by `factor`, and the product is the finest step of addresses.
fn scales<'m>(item: Item<'m>, factor: Value<'m>, user: Value<'m>) -> bool {
    user.is(Opcode::Mul)
        && !is_scaled(user.operand(usize::from(user.operand(0) == factor)), item, DEPTH)
        && is_finest(item, user, DEPTH)
}

/// Whether an index has been multiplied by an argument already.
fn is_scaled<'m>(index: Value<'m>, item: Item<'m>, depth: u32) -> bool {
    let has_argument = || index.operands().iter().any(|it| item.arguments().contains(it));
    index.is(Opcode::Mul) && has_argument()
        || depth > 0 && is_sum(index) && terms(index).any(|it| is_scaled(it, item, depth - 1))
}

/// Whether a value only goes into addresses, beside nothing that moves in smaller steps.
fn is_finest<'m>(item: Item<'m>, value: Value<'m>, depth: u32) -> bool {
    value.users().into_iter().all(|user| {
        user.address() == Some(value)
            || user.is(Opcode::Mul)
            || depth > 0
                && is_sum(user)
                && !terms(user).any(|term| term != value && moves(item, term, DEPTH))
                && is_finest(item, user, depth - 1)
    })
}

/// Whether a term has a part that counts: an id, a loop's counter, or the number of a field.
fn moves<'m>(item: Item<'m>, term: Value<'m>, depth: u32) -> bool {
    term.is(Opcode::Phi)
        || term.as_int().is_some_and(|field| field != 0)
        || Input::all().any(|id| id.differs_in_group() && item.input(id) == term)
        || depth > 0 && is_sum(term) && terms(term).any(|it| moves(item, it, depth - 1))
}

fn is_sum(value: Value) -> bool {
    use Opcode::*;
    matches!(value.opcode(), Some(Add | Sub | SExt | ZExt | Trunc | GetElementPtr))
}

fn terms(sum: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    sum.operands().into_iter()
}
