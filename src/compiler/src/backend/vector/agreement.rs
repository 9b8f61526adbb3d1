//! What is the same for a whole work-group, and so need not be kept for each work-item.

use std::collections::HashSet;

use super::order_of;
use super::shape::{Shape, Shapes, UNIFORM};
use crate::backend::graph::Graph;
use crate::backend::ir::{Opcode, Unit, Value};
use crate::backend::item::{Input, Item};
use crate::backend::queries::is_barrier;

/// What all calls of an item function for one work-group have in common.
#[derive(Default)]
pub struct Agreement {
    /// The instructions that have the same result in all.
    pub values: HashSet<Value>,
    /// Whether all are certain to reach the same barriers, with none returning before.
    pub lockstep: bool,
}

impl Agreement {
    /// Analyses an item function as if its calls were the lanes of one vector. It must have the form
    /// that [`vectorise`](super::vectorise) asks for.
    pub fn of(unit: Unit, item: Item) -> Self {
        let graph = Graph::of(item.function);
        if !graph.flow.reducible {
            return Self::default();
        }
        let (order, blocks) = order_of(&graph);
        let own = Input::all().filter(|input| input.differs_in_group());
        let inputs = own.map(|input| (item.input(input), Shape::Varying));
        let instructions = item.function.instructions();
        let polls =
            |load: &&Value| load.is(Opcode::LLVMLoad) && (load.is_atomic() || load.is_volatile());
        let changing = instructions.iter().filter(polls).map(|&load| (load, Shape::Varying));
        let (shapes, schedule) = Shapes::analyse(
            unit,
            inputs.chain(changing).collect(),
            1,
            HashSet::new(),
            &order,
            &blocks,
        );
        let mut places = blocks.iter().zip(&schedule.waiting);
        let lockstep = places.all(|(block, waiting)| {
            waiting.is_empty() || !block.instructions().into_iter().any(is_barrier)
        });
        Self {
            values: instructions.into_iter().filter(|&value| shapes.of(value) == UNIFORM).collect(),
            lockstep,
        }
    }
}
