//! Makes atomic operations and locks, in ways whose results do not depend on the order of
//! work-items. What an atomic operation returns does depend on it, so that never comes into scope.

use super::groups::BARRIER;
use super::{Context, Generator, Role};
use crate::program::*;

/// Sets of operations that commute with each other.
const COMMUTING: [&[&str]; 8] = [
    &["add"],
    &["add"],
    &["add", "sub", "inc", "dec"],
    &["min"],
    &["max"],
    &["and"],
    &["or"],
    &["xor"],
];

impl Generator {
    fn atomic(&mut self, name: &'static str, place: Expr, operand: Expr) -> Expr {
        let (ty, takes_operand) = (place.ty.clone(), !matches!(name, "inc" | "dec"));
        let is_c11 = self.is_modern() && takes_operand && self.one_in(3);
        let order = is_c11.then(|| self.pick(&["relaxed", "relaxed", "acq_rel", "seq_cst"]));
        let operands = [place.address()].into_iter().chain(takes_operand.then_some(operand));
        Expr::new(ty, Op::Atomic(name, order), operands.collect::<Vec<_>>())
    }

    /// A set of commuting operations, and a type for which they cannot overflow.
    fn commuting(&mut self) -> (&'static [&'static str], Scalar) {
        let (names, scalar) = (self.pick(&COMMUTING), self.pick(&[INT, UINT, UINT, LONG, ULONG]));
        (names, if names[0] == "add" { scalar.unsigned() } else { scalar })
    }

    fn sometimes(&mut self, block: Block) -> Block {
        let block = if self.one_in(2) { vec![only_if(self.condition(0), block)] } else { block };
        vec![Statement::Scope(block)]
    }

    /// Operations on some of an array's elements, whose results are not used.
    fn accumulate(&mut self, names: &[&'static str], bins: &Expr, len: u32) -> Block {
        let operation = |_| {
            let uniform = self.one_in(3);
            let bin = bins.clone().index(self.uniformly(uniform, |this| this.index_below(len, 2)));
            let (name, operand) = (self.pick(names), self.number(&bin.ty, 1));
            Statement::Evaluate(self.atomic(name, bin, operand))
        };
        (0..names.len().min(2)).map(operation).collect()
    }

    pub(super) fn global_atomic(&mut self, _: &Context) -> Block {
        match self.below(6) {
            0 => self.claim_global_slots(),
            1 if self.one_in(2) => {
                let total = self.buffer(UINT.into(), Qualifier::None).index(self.index_below(3, 1));
                self.add_by_exchange(total)
            }
            _ => {
                let (names, scalar) = self.commuting();
                let (bins, len) =
                    (self.buffer(scalar.into(), Qualifier::None), self.pick(&[1, 4, 37, 300]));
                self.accumulate(names, &bins, len)
            }
        }
    }

    /// Additions that are a work-item's last steps, which a compiler may put off.
    pub(super) fn closing_additions(&mut self) -> Block {
        let (bins, len) =
            (self.buffer(UINT.into(), Qualifier::None), self.pick(&[1, 16, 256, 5000]));
        let names = self.pick(&[&["add"][..], &["inc"], &["add", "sub"]]);
        let block = self.accumulate(names, &bins, len);
        self.sometimes(block)
    }

    /// `do old = total; while (!compare_and_swap(total, old, old + value))`
    fn add_by_exchange(&mut self, total: Expr) -> Block {
        let (mut block, value) = (Block::new(), self.number(&UINT.into(), 1));
        let value = self.define(&mut block, "v", value);
        let address = self.define(&mut block, "p", total.address());
        let old = self.define(&mut block, "old", uint(0));
        let read = old.clone().assign(self.atomic("or", address.clone().at(0), uint(0)));
        let swap = Expr::new(
            UINT,
            Op::Atomic("cmpxchg", None),
            [address, old.clone(), old.clone() + value],
        );
        block.push(
            Loop {
                tests_last: true,
                ..Loop::while_holds(swap.binary(Binary::Ne, old), vec![read])
            }
            .into(),
        );
        block
    }

    /// Each work-item takes some slots of a buffer, and marks them.
    fn claim_global_slots(&mut self) -> Block {
        let (next, marks) =
            (self.zeroed_buffer(UINT).at(0), self.buffer(UINT.into(), Qualifier::None));
        let mut block = Block::new();
        let count = if self.one_in(2) { uint(1) } else { self.number(&UINT.into(), 0) & 3 };
        let count = self.define(&mut block, "n", count);
        let claim = self.atomic("add", next, count.clone());
        let (first, counter) = (self.define(&mut block, "slot", claim), self.variable("i", UINT));
        let slot = first + Expr::from(&counter);
        block.push(
            count_up(
                &counter,
                count,
                vec![marks.index(slot.clone()).update(Binary::Add, slot * 3 + 1)],
            )
            .into(),
        );
        self.sometimes(block)
    }

    pub(super) fn local_atomics(&mut self, context: &Context) -> Block {
        if self.one_in(2) {
            return self.tickets(context, |this, next, ticket| {
                let name = this.pick(&["inc", "add"]);
                ticket.assign(this.atomic(name, next, uint(1)))
            });
        }
        let ((names, scalar), len) = (self.commuting(), self.pick(&[1, 4, 8, 37]));
        let bins = self.local(Type::from(scalar).array(len));
        let start = self.constant(&scalar.into());
        let mut block = vec![self.fill_together(&bins, len, start), BARRIER];
        let operations = match names == ["add"] && scalar == UINT && self.one_in(3) {
            true => self.add_by_exchange(bins.clone().at(0)),
            false => self.accumulate(names, &bins, len),
        };
        block.extend([self.sometimes(operations), self.interlude(context), vec![BARRIER]].concat());
        let uniform = self.one_in(2);
        let bin = bins.index(self.uniformly(uniform, |this| this.index_below(len, 2)));
        self.introduce(&mut block, if uniform { Role::Common } else { Role::State }, bin);
        block.push(BARRIER);
        block
    }

    pub(super) fn lock(&mut self, context: &Context) -> Block {
        let (lock, (rank, _)) = (self.local(INT.into()), self.rank_and_size());
        let free = only_if(rank.equals(0), vec![lock.clone().assign(lock.like(0))]);
        let draws = self.tickets(context, |this, next, ticket| {
            let draw = vec![ticket.assign(next.clone()), next.update(Binary::Add, uint(1))];
            let locked = Statement::Locked(lock.address(), draw);
            // Only the first of each row may draw, or a few.
            match this.below(4) {
                0 => only_if(query("get_local_id", 0).equals(0), vec![locked]),
                1 => only_if((query("get_local_id", 0) % 4).equals(0), vec![locked]),
                _ => locked,
            }
        });
        [vec![free], draws].concat()
    }

    /// Work-items draw tickets from a counter in local memory, and use them behind a barrier.
    fn tickets(
        &mut self,
        context: &Context,
        draw: impl FnOnce(&mut Self, Expr, Expr) -> Statement,
    ) -> Block {
        let ((rank, _), most) = (self.rank_and_size(), self.launch().range.group_items());
        let next = self.local(UINT.into());
        let mut block = vec![only_if(rank.equals(0), vec![next.clone().assign(uint(0))]), BARRIER];
        let ticket = self.define(&mut block, "ticket", uint(most));
        let drawn = draw(self, next.clone(), ticket.clone());
        block
            .extend([self.sometimes(vec![drawn]), vec![BARRIER], self.interlude(context)].concat());
        let has_ticket = ticket.clone().below(uint(most));
        if self.one_in(2) {
            // The list's order differs from run to run, but not its sum.
            let (list, counter) =
                (self.local(Type::from(UINT).array(most)), self.variable("i", UINT));
            let enter = list.clone().index(ticket).assign(self.number(&UINT.into(), 1));
            block.extend([only_if(has_ticket, vec![enter]), BARRIER]);
            let add = self.hash().update(Binary::Add, list.index(Expr::from(&counter)));
            let (rank, _) = self.rank_and_size();
            block.push(only_if(
                (rank % 16).equals(0),
                vec![count_up(&counter, next, vec![add]).into()],
            ));
        } else {
            let ty = self.shareable_type();
            let slot = self.group_number() * most + ticket;
            let value = self.uniformly(true, |this| this.value(&ty, 1));
            let mark = self.buffer(ty, Qualifier::None).index(slot).assign(value);
            block.push(only_if(has_ticket, vec![mark]));
        }
        block.push(Statement::Barrier { global: true });
        block
    }
}
