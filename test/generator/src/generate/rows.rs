//! Makes loops in which each work-item goes along rows of its own.

use super::statements::MAX_RUNS;
use super::{Context, Generator};
use crate::program::*;

impl Generator {
    pub(super) fn row_reading(&mut self, context: &Context) -> Block {
        let trips = self.between(2, (MAX_RUNS / context.runs).clamp(2, 27));
        let (mut block, me) = (Block::new(), self.launch().me.clone());
        let element = self.pick(&[INT, UINT, FLOAT, FLOAT, DOUBLE, ULONG, USHORT, UCHAR]);
        let input = self.input(element.into());
        let pitch = self.between(17, 24);
        let row = me.clone() * self.known(pitch, me.ty.scalar());
        let scalar = self.pick(&[INT, INT, UINT, LONG, ULONG]);
        let counter = self.variable("i", scalar);
        let end = match self.one_in(3) {
            true => (me.clone().to(UINT) % (trips + 1)).to(scalar),
            false => self.parameter("n", INT.into(), Argument::Integer(trips)).to(scalar),
        };
        let (i, end) = (Expr::from(&counter), self.define(&mut block, "n", end));
        let sum = self.define(&mut block, "sum", input.clone().at(0));
        // An index of its own may wrap in the middle of a row.
        let first = self.between(236, 255);
        let first = if self.one_in(2) { me.to(UINT) + first } else { self.known(first, UINT) };
        let narrow = self.define(&mut block, "j", first.to(UCHAR));

        let mut repeated = count_up(&counter, end.clone(), Block::new());
        if self.one_in(4) {
            repeated.condition = i.clone().binary(self.pick(&[Binary::Le, Binary::Ne]), end);
        }
        for _ in 0..self.between(1, 2) {
            let place = match self.below(4) {
                0 => input.clone().index(row.clone()).address().index(narrow.clone()),
                1 => input.clone().index(row.clone()).address().index(i.clone()),
                _ => {
                    input.clone().index(row.clone() + i.clone().to(row.ty.scalar()) + self.below(3))
                }
            };
            repeated.body.push(sum.clone().assign(self.combine(sum.clone(), place)));
            repeated.body.push(self.fold(sum.clone()));
        }
        repeated.body.push(narrow.clone().assign((narrow.to(UINT) + 1).to(UCHAR)));
        // It may write a row too: a global one, which the input might be, or one in local memory.
        let written = match self.below(3) {
            0 => Some(self.rows(element.into(), trips + 1).slot(i.clone())),
            1 if self.launch().group.is_some() && context.together => {
                let (rank, items) = (self.rank_and_size().0, self.launch().range.group_items());
                Some(
                    self.local(Type::from(element).array(trips + 1).array(items))
                        .index(rank)
                        .index(i.clone()),
                )
            }
            _ => None,
        };
        repeated.body.extend(written.clone().map(|place| place.assign(sum)));
        let mut again = Loop { body: Block::new(), ..repeated.clone() };
        block.push(repeated.into());
        if let Some(place) = written {
            again.body.push(self.fold(place));
            block.push(again.into());
        }
        block
    }
}
