//! Where the lanes of a vector part ways, and how their values differ.

use std::collections::HashMap;
use std::rc::Rc;

use super::graph::Graph;
use super::increments::increments;
use super::schedule::{Order, Schedule};
use super::shape::{Shape, Shapes, UNIFORM};
use crate::backend::item::{Input, Item};
use crate::ir::{Block, Function};

/// The shapes of a function's values and the schedule of its blocks, each of which depends on the
/// other.
pub struct Divergence<'m> {
    pub graph: Graph<'m>,
    /// The blocks, in the schedule's order.
    pub blocks: Vec<Block<'m>>,
    pub schedule: Schedule,
    pub shapes: Shapes<'m>,
}

impl<'m> Divergence<'m> {
    /// Analyses an item function that is known to be [vectorisable](super::vectorisable), for so many
    /// neighbouring work-items.
    pub fn across_lanes(item: Item<'m>, lanes: u32) -> Self {
        let counters = Input::all().filter(|input| input.counts_lanes());
        let given = counters.map(|input| (item.input(input), Shape::Linear(1)));
        let shapes = Shapes::new(given.collect(), lanes).with_increments(increments(item));
        Self::of(item.function, shapes).expect("the function is structured")
    }

    /// Analyses a function, given the shapes of the values that are not uniform of themselves. It
    /// starts from no divergence at all, and gives ground until shapes and schedule agree.
    ///
    /// There is no answer for a function that is not [structured](Graph::is_structured).
    pub fn of(function: Function<'m>, mut shapes: Shapes<'m>) -> Option<Self> {
        let graph = Some(Graph::of(function)).filter(Graph::is_structured)?;
        let order = Rc::new(Order::new(&graph.flow));
        let blocks: Vec<_> = order.nodes.iter().map(|&node| graph.blocks[node]).collect();
        let place: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut divergent = vec![false; blocks.len()];
        loop {
            let schedule = Schedule::new(order.clone(), divergent.clone());
            while shapes.sweep(&blocks, |from, to| schedule.joins(place[&from], place[&to])) {}
            let diverges = |(block, &did): (&Block<'m>, &bool)| {
                did || block.terminator().condition().is_some_and(|it| shapes.of(it) != UNIFORM)
            };
            let found: Vec<_> = blocks.iter().zip(&divergent).map(diverges).collect();
            if found == divergent {
                return Some(Self { graph, blocks, schedule, shapes });
            }
            divergent = found;
        }
    }
}
