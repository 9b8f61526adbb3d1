//! Stores that each lane makes on its own, with the loads and the arithmetic that lead to them.

use std::collections::HashMap;

use super::values::Widener;
use crate::ir::Value;

impl<'m> Widener<'_, 'm> {
    /// Runs a store's [slice](crate::backend::analysis::slices) and then the store, for one lane after another.
    pub fn update(&self, store: Value<'m>, slice: &[Value<'m>]) -> Vec<Value<'m>> {
        let steps = [slice, &[store]].concat();
        let mut inputs = Vec::new();
        for operand in steps.iter().flat_map(|step| step.operands()) {
            if !slice.contains(&operand) && !inputs.contains(&operand) {
                inputs.push(operand);
            }
        }
        let replay = |values: Vec<Value<'m>>| {
            let mut known: HashMap<_, _> = inputs.iter().copied().zip(values).collect();
            for &step in &steps {
                let operands: Vec<_> = step.operands().iter().map(|it| known[it]).collect();
                known.insert(step, self.copy(step, &operands));
            }
        };
        let in_a_loop = || {
            self.each_lane(|lane| {
                replay(inputs.iter().map(|&it| self.in_lane(it, lane)).collect())
            });
            Vec::new()
        };
        if !self.may_write_out() {
            return in_a_loop();
        }
        let written_out = || {
            let sources: Vec<_> = inputs.iter().map(|&input| self.by_lane(input)).collect();
            (0..self.lanes).for_each(|lane| replay(sources.iter().map(|at| at(lane)).collect()));
            Vec::new()
        };
        self.builder.either(self.is_full(), written_out, in_a_loop)
    }
}
