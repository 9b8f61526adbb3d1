//! Along which dimension the lanes of a vector had best lie.

use super::features::Features;
use crate::backend::item::{Input, Item};

/// The best of some [axes](super::measures::axes): the first, unless another makes accesses contiguous.
pub fn best_axis(item: Item, axes: &[usize], lanes: u32, is_sized: bool) -> usize {
    let (mut axes, sees_groups) = (axes.to_vec(), item.sees_groups());
    let asks = |d| item.uses(|input| input == Input::LocalId(d));
    if sees_groups && !is_sized {
        // Work-items that cooperate, yet never ask for their place in a row, are most likely a column.
        let cooperates = item.has_barriers();
        let first = axes.iter().copied().find(|&d| cooperates && asks(d)).unwrap_or(axes[0]);
        axes.retain(|&d| d == first || d > first && asks(d));
    }
    let [first, ref others @ ..] = axes[..] else { unreachable!("one is kept") };
    if others.is_empty() {
        return first;
    }
    let along = |axis| (axis, item.turned(axis, || Features::of(item, lanes)));
    let choose = |best: (usize, Features), &other: &usize| {
        let (_, features) = &best;
        if features.scatter == 0 {
            return best;
        }
        let (_, turned) = along(other);
        // A group may be short in the other dimension, so there has to be more to gain.
        let gains = !sees_groups || turned.dense > 2 * features.dense;
        let is_better = 2 * turned.scatter < features.scatter && !turned.mostly_gathers();
        if gains && is_better { (other, turned) } else { best }
    };
    others.iter().fold(along(first), choose).0
}
