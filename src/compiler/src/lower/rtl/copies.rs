//! Gives a function that has state as many calls as hardware would have instances of its module.
//!
//! Intel's compiler inlines every function and unrolls as the pragmas ask, and then makes an
//! instance for each call that is left.

use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::ir::{Attribute, Block, Function, Module, Unrolling, Value};
use crate::log::Log;
use crate::lower::{place, reachable, simplify};

/// Inlines and unrolls whatever holds a call to one of these functions.
pub fn separate(module: &mut Module, names: &[&str], log: &mut Log) -> Result<()> {
    let is_chosen = |function: &Function| names.contains(&function.name().as_str());
    let callers = module.definitions().into_iter().filter(|it| !is_chosen(it));
    let mut has_helpers = false;
    for caller in callers.filter(|&it| reachable(it).iter().any(is_chosen)) {
        caller.remove(&[Attribute::OptNone, Attribute::NoInline]);
        if !caller.call_sites().is_empty() {
            caller.add(&[Attribute::AlwaysInline]);
            has_helpers = true;
        }
    }
    if has_helpers {
        let chosen = names.iter().filter_map(|name| module.function(name));
        chosen.for_each(|function| function.remove(&[Attribute::AlwaysInline]));
        simplify(module, "always-inline")?;
    }
    if !still_to_unroll(module, names).is_empty() {
        // Code that is optimised for size is unrolled only where a pragma asks.
        let optimised = module.definitions().into_iter().filter(|it| !it.has(Attribute::OptNone));
        optimised.for_each(|function| function.add(&[Attribute::OptSize]));
        simplify(
            module,
            "function(sroa,instsimplify,loop(loop-rotate,loop-unroll-full),simplifycfg)",
        )?;
        module.definitions().into_iter().for_each(|it| it.remove(&[Attribute::OptSize]));
    }
    let places: HashSet<_> = still_to_unroll(module, names).into_iter().map(place).collect();
    let mut places = Vec::from_iter(places);
    places.sort();
    for place in places {
        log.warn_at(
            place,
            "this call is in a loop that fabricl does not unroll in full, so its copies share the \
             state of one module; in hardware each has its own",
        );
    }
    Ok(())
}

/// The calls that lie in a loop whose pragma asks for unrolling.
fn still_to_unroll<'m>(module: &'m Module, names: &[&str]) -> Vec<Value<'m>> {
    let mut calls: Vec<_> = names.iter().flat_map(|name| module.calls_to(name)).collect();
    let callers: HashSet<_> = calls.iter().map(|call| call.block().function()).collect();
    let blocks: HashSet<_> = callers.into_iter().flat_map(blocks_to_unroll).collect();
    calls.retain(|call| blocks.contains(&call.block()));
    calls
}

fn blocks_to_unroll(function: Function<'_>) -> HashSet<Block<'_>> {
    let mut predecessors = HashMap::<_, Vec<_>>::new();
    for block in function.blocks() {
        block
            .successors()
            .into_iter()
            .for_each(|it| predecessors.entry(it).or_default().push(block));
    }
    let mut all = HashSet::new();
    let asks = |it: &Block| matches!(it.unrolling(), Some(Unrolling::Fully | Unrolling::By(2..)));
    for latch in function.blocks().into_iter().filter(asks) {
        // Going backwards from a latch, the first of its successors that is met is the header.
        let (ends, mut pending, mut body) = (latch.successors(), vec![latch], HashSet::new());
        while let Some(block) = pending.pop() {
            if body.insert(block) && !ends.contains(&block) {
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        all.extend(body);
    }
    all
}
