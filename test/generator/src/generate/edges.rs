//! Makes tests of a work-item's place: those by which it leaves at once, and those that single it out.

use super::Generator;
use crate::program::*;

impl Generator {
    /// Statements by which the work-items outside a box return, for a kernel's very start.
    pub(super) fn early_exits(&mut self) -> Block {
        let leave = |stays: Expr| only_if(stays.negated(), vec![Statement::Return(None)]);
        let mut tests: Vec<_> = (0..self.pick(&[1, 1, 2, 3])).map(|_| self.edge()).collect();
        if self.one_in(2) {
            let joint = if self.one_in(6) { Op::OrElse } else { Op::AndAlso };
            let all = tests.into_iter().reduce(|a, b| Expr::new(INT, joint.clone(), [a, b]));
            tests = Vec::from_iter(all);
        }
        tests.into_iter().map(leave).collect()
    }

    /// Compares an id with a number that is mostly within its range. Either may wrap.
    fn edge(&mut self) -> Expr {
        use Binary::*;
        let range = self.launch().range;
        let d = self.random.usize(..range.dimensions);
        let (id, first, count) = match (self.below(4), range.local) {
            (0, Some(local)) if self.launch().group.is_some() => {
                (query("get_local_id", d), 0, local[d])
            }
            (1, _) => (self.launch().coordinates[d].clone(), 0, range.global[d]),
            _ => (query("get_global_id", d), range.offset[d], range.global[d]),
        };
        let shift =
            self.pick(&[0, 0, 0, 1, 7, u32::MAX, u32::MAX - 4, (1 << 31) - 9, (1 << 31) - 20]);
        let narrow = self.pick(&[INT, INT, UINT]);
        let id = match shift {
            0 if self.one_in(3) => id.to(self.pick(&[LONG, ULONG])),
            0 => id.to(narrow),
            _ => (id.to(UINT) + self.known(shift, UINT)).to(narrow),
        };
        let id = if self.one_in(4) { id.to(self.pick(&[LONG, ULONG])) } else { id };
        let test = self.pick(&[Lt, Lt, Lt, Le, Le, Gt, Ge, Ne, Eq]);
        let margin = self.below(count / 3 + 1);
        let at = if matches!(test, Lt | Le) { count - margin } else { margin };
        let bound = (first + u64::from(shift) + u64::from(at)) % (1 << 32);
        let bound = self.known(bound.try_into().expect("it is reduced"), narrow);
        id.clone().binary(test, bound.to(id.ty.scalar()))
    }

    /// A condition that at most one of some neighbouring work-items meets.
    pub(super) fn one_of_many(&mut self) -> Expr {
        let launch = self.launch();
        let mut ids = [&launch.coordinates[..], std::slice::from_ref(&launch.me)].concat();
        ids.extend(launch.group.iter().flat_map(|(rank, _)| [rank.clone(), rank.clone()]));
        let (id, other) = (self.pick(&ids), self.pick(&ids));
        let wanted = match self.counter(40) {
            Some((counter, _)) if self.one_in(2) => counter.to(id.ty.scalar()),
            _ => {
                let place = self.pick(&[0, 0, 1, 5, 17]);
                self.known(place, id.ty.scalar())
            }
        };
        let is_wanted = id.binary(Binary::Eq, wanted);
        match self.below(6) {
            0 => Expr::new(INT, Op::AndAlso, [is_wanted, other.equals(0)]),
            1 => Expr::new(INT, Op::OrElse, [is_wanted, other.equals(3)]),
            _ => is_wanted,
        }
    }
}
