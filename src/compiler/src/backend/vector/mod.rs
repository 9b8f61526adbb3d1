//! The vectoriser: makes an item function run neighbouring work-items in the lanes of vectors.
//!
//! It works on the whole function, so loops, branches and barriers are no obstacle. [`shape`] finds
//! the values that are the same in all lanes or rise evenly, which stay scalar and make accesses
//! contiguous. [`schedule`] finds where lanes may part ways, and only there is control flow replaced
//! by masks. A row's last, partial vector runs the same code with fewer lanes in its mask.

mod agreement;
mod atomics;
mod calls;
mod choice;
mod coalesce;
mod control;
mod flatten;
mod guess;
mod memory;
mod operations;
mod packing;
mod prefetch;
mod private;
mod schedule;
mod shape;
mod survey;
mod tiles;
mod values;

use std::collections::{HashMap, HashSet};

pub use agreement::Agreement;
pub use choice::{Choice, Obstacle, choose_lanes};
use schedule::Order;
use shape::{Shape, Shapes};
use values::Widener;

use super::graph::Graph;
use super::ir::{Block, Builder, Unit, Value};
use super::item::{Input, Item};
use super::{Cpu, prepare};

/// Replaces an item function by one that runs `lanes` work-items.
///
/// The function has no switch and no unreachable block, and its loops are in LLVM's simplified and
/// loop-closed forms.
pub fn vectorise(unit: Unit, item: Item, cpu: Cpu, lanes: u32) -> Item {
    let (order, blocks) = order_of(&Graph::of(item.function));
    let (shapes, _) = Shapes::analyse(unit, counters(item), lanes, HashSet::new(), &order, &blocks);
    coalesce::merge(unit, item.function, &shapes);
    let interleaved = private::interleave(unit, item, lanes);
    let graph = Graph::of(item.function);
    let (order, blocks) = order_of(&graph);
    let (shapes, schedule) =
        Shapes::analyse(unit, counters(item), lanes, interleaved, &order, &blocks);

    let wide = Item { function: unit.add_function("", item.function.value_type()) };
    prepare::configure(wide.function, cpu);
    let builder = Builder::at_end(unit, wide.function.add_block());
    let mask = builder.bitcast(
        builder.resize(wide.input(Input::Lanes), unit.int(lanes), false),
        unit.int(1).vector(lanes),
    );
    let widener = Widener::new(item, builder, cpu, &shapes, packing::choose(&graph, &shapes), mask);
    for (old, new) in item.function.parameters().into_iter().zip(wide.function.parameters()) {
        widener.define(old, vec![new]);
    }
    control::build(widener, &schedule, &blocks);
    wide.function.supersede(item.function);
    wide
}

/// Empties the small blocks behind divergent branches, and says whether there were any. The function
/// has the same form.
pub fn flatten(unit: Unit, item: Item, lanes: u32) -> bool {
    let graph = Graph::of(item.function);
    let (order, blocks) = order_of(&graph);
    let (shapes, _) = Shapes::analyse(unit, counters(item), lanes, HashSet::new(), &order, &blocks);
    flatten::hoist(unit, &graph, &shapes)
}

fn order_of(graph: &Graph) -> (Order, Vec<Block>) {
    let order = Order::new(&graph.flow);
    let blocks = order.nodes.iter().map(|&node| graph.blocks[node]).collect();
    (order, blocks)
}

/// The shapes of the inputs that differ between lanes.
fn counters(item: Item) -> HashMap<Value, Shape> {
    Input::all()
        .filter(|input| input.counts_lanes())
        .map(|input| (item.input(input), Shape::Linear(1)))
        .collect()
}
