//! Makes idioms in which each work-item does something at a place or a time of its own.

use super::statements::MAX_RUNS;
use super::{Context, Generator};
use crate::program::*;

impl Generator {
    /// Reads some of its own elements, at indices that differ, and then writes them in another order.
    pub(super) fn rotation(&mut self, _: &Context) -> Block {
        let (element, slots) = (self.pick(&[UINT, ULONG, USHORT, UCHAR]), self.between(2, 4));
        let (output, mut block) = (self.rows(element.into(), slots), Block::new());
        let start = self.hash() + self.launch().me.clone().to(UINT) * 7 / 3;
        let mut places: Vec<_> = (0..self.between(2, 3))
            .map(|step| output.slot(self.define(&mut block, "at", (start.clone() + step) % slots)))
            .collect();
        let held: Vec<_> =
            places.iter().map(|place| self.define(&mut block, "held", place.clone())).collect();
        places.rotate_left(1);
        for (place, held) in places.into_iter().zip(held) {
            block.push(place.assign((held.to(UINT) + self.below(3)).to(element)));
        }
        block
    }

    /// A loop that each work-item leaves on the trip that has its number.
    pub(super) fn own_turn(&mut self, context: &Context) -> Block {
        let (me, trips) = (self.launch().me.clone(), (MAX_RUNS / context.runs).clamp(2, 20));
        let counter = self.variable("i", me.ty.clone());
        let (i, end) = (Expr::from(&counter), self.known(trips, me.ty.scalar()));
        let own = self.rows(UINT.into(), 1).slot(uint(0));
        let leave = vec![own.assign(self.hash() + i.clone().to(UINT)), Statement::Break];
        let body = vec![self.fold(i.clone()), only_if(me.binary(Binary::Eq, i), leave)];
        vec![count_up(&counter, end, body).into()]
    }
}
