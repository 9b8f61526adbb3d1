//! Which contiguous accesses to global memory the processor's own prefetcher would not keep up with.

use std::collections::HashMap;

use super::measures::axes;
use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::loops::InnerLoop;
use crate::backend::analysis::pointers::Memory;
use crate::backend::item::Item;
use crate::ir::{Opcode, Value};

/// What to prefetch at an access.
#[derive(Clone, Copy)]
pub enum Prefetch {
    /// What it reaches so many trips later, if its address goes on moving as it last did.
    Trips(u64),
    /// What it reaches so many chunks later.
    Chunks(u64),
}

/// The processor follows shorter steps than this itself, and fewer streams than this at once.
const LEAP_BYTES: u64 = 1024;
const MANY_STREAMS: usize = 16;

/// The accesses that gain from a prefetch.
pub fn prefetches<'m>(item: Item<'m>, divergence: &Divergence<'m>) -> HashMap<Value<'m>, Prefetch> {
    let Divergence { graph, shapes, .. } = divergence;
    let is_stream = |access: &Value<'m>| {
        access.address().is_some_and(|pointer| {
            shapes.of(pointer).stride().is_some_and(|stride| stride > 0)
                && Memory::of(item, pointer) == Memory::Shared
        })
    };
    let straight = graph.blocks.iter().zip(&graph.flow.header).filter(|it| it.1.is_none());
    let mut found: HashMap<_, _> = (straight.flat_map(|(block, _)| block.instructions()))
        .filter(is_stream)
        .map(|access| (access, Prefetch::Chunks(2)))
        .collect();
    if found.len() < MANY_STREAMS {
        found.clear();
    }
    // With another loop or dimension around it, a loop most likely reads what is in a cache already.
    let is_flat = axes(item, None) == [0];
    let runs_once = |it: &InnerLoop| graph.flow.outer[graph.index[&it.blocks[0]]].is_none();
    for inner in InnerLoop::all(graph).into_iter().filter(|it| is_flat && runs_once(it)) {
        for load in inner.instructions().filter(|it| it.is(Opcode::Load)).filter(is_stream) {
            match inner.step(load.operand(0)) {
                None => found.insert(load, Prefetch::Trips(8)),
                // A constant is mostly a power of two, so later trips would meet in one set of the cache.
                Some(step) if step.unsigned_abs() >= LEAP_BYTES => {
                    found.insert(load, Prefetch::Chunks(1))
                }
                Some(_) => None,
            };
        }
    }
    found
}
