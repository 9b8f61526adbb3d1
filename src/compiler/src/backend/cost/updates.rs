//! Which scattered stores are best made lane by lane together with the scattered loads that feed them.
//!
//! In `counts[bin]++` a vector would be filled element by element, only to be taken apart again.

use std::collections::{HashMap, HashSet};

use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::shape::Shapes;
use crate::backend::analysis::slices::slice_of;
use crate::ir::{Opcode, Value};

/// For each such store, its [slice](slice_of).
pub fn updates<'m>(divergence: &Divergence<'m>) -> HashMap<Value<'m>, Vec<Value<'m>>> {
    let Divergence { blocks, shapes, .. } = divergence;
    let is_scattered = |access: Value<'m>| {
        access.address().is_some_and(|it| shapes.of(it).stride().is_none())
            && access.accessed_type().is_native()
    };
    let instructions = blocks.iter().flat_map(|block| block.instructions());
    let stores = instructions.filter(|&it| it.is(Opcode::Store) && is_scattered(it));
    let slices = stores.map(|store| (store, slice_of(store, &is_scattered)));
    slices.filter(|(_, slice)| pays(shapes, slice)).collect()
}

/// Each lane is spared putting what it loads into a vector, and taking out what it stores. For that it does
/// the arithmetic itself, and takes the other operands out of their vectors.
fn pays<'m>(shapes: &Shapes<'m>, slice: &[Value<'m>]) -> bool {
    let (loads, arithmetic): (Vec<Value>, _) = slice.iter().partition(|it| it.is(Opcode::Load));
    let operands = arithmetic.iter().flat_map(|it| it.operands());
    let taken: HashSet<_> =
        operands.filter(|it| !slice.contains(it) && !shapes.of(*it).is_linear()).collect();
    let is_free = |it: &&Value| [Opcode::Trunc, Opcode::ZExt].iter().any(|&cast| it.is(cast));
    let work = arithmetic.iter().filter(|it| !is_free(it)).count();
    !loads.is_empty() && work + taken.len() <= loads.len() + 1
}
