//! Makes shift registers, and loops that only look like them.

use super::{Context, Feature, Generator, Role};
use crate::program::*;

/// The most elements that a program should move in all, for the oracle's sake.
pub const MAX_MOVES: u32 = 40_000;

/// A private array that moves along by some elements in each trip.
struct Register {
    array: Expr,
    len: u32,
    step: u32,
    /// Whether elements move to higher indices.
    rises: bool,
    /// The scalars of a vector that it is also accessed as, through a cast.
    cast_lanes: Option<u32>,
}

impl Generator {
    pub(super) fn shift_register(&mut self, context: &Context) -> Block {
        let moves = MAX_MOVES / context.runs;
        let wanted = match self.below(6) {
            0 | 1 => self.between(3, 32),
            2 | 3 => self.between(33, 70),
            4 => self.between(71, 200),
            _ => self.pick(&[257, 1030, 1101]),
        };
        let len = wanted.min(moves / 4).max(3);
        let most = (moves / len).clamp(2, 600);
        let trips = if self.one_in(3) { most } else { self.between(2, most.min(50)) };

        let mut element = self.value_type();
        if len > 1000 && self.one_in(2) {
            element = self.pick(&[INT, UINT, ULONG]).into();
        } else if element.size() > 32 || self.one_in(2) {
            element = self.number_type().element();
        }
        if self.one_in(10) {
            element = self.pick(&[INT, UCHAR, SHORT]).vector(3);
        }
        let is_plain = element.is_number() && element.lanes() == 1 && element.is_shareable();
        let cast_lanes = (is_plain && len > 16 && (len > 1000 || self.one_in(3)))
            .then(|| self.pick(&[2, 4, 4, 8]));
        let step = cast_lanes
            .filter(|_| !self.one_in(4))
            .unwrap_or_else(|| self.pick(&[1, 1, 1, 2, 3, 4]));
        let alignment = cast_lanes.map(|lanes| element.size() * lanes as usize);
        let mut block = Block::new();
        let mut register = |this: &mut Self| Register {
            array: this.array(&mut block, element.clone().array(len), alignment, context),
            len,
            step: step.min(len - 1),
            rises: false,
            cast_lanes,
        };
        let mut registers: Vec<_> = (0..self.pick(&[1, 1, 1, 2])).map(|_| register(self)).collect();
        let rises = self.one_in(2);
        registers.iter_mut().for_each(|it| it.rises = rises);

        let counter = self.variable("t", INT);
        let inner = context.enclosed().apart().repeated(trips);
        let body = self.scoped(|this| {
            this.bind(&Expr::from(&counter), Role::Uniform, Some(trips));
            let (mut shift, turn) = (Block::new(), Expr::from(&counter) % this.between(2, 9));
            let gate = this.define(&mut shift, "turn", turn).equals(1);
            shift.push(this.shifting_loop(&registers, gate));
            shift.extend(registers.iter().flat_map(|it| this.feed(it)));
            if this.one_in(8) {
                shift = vec![only_if(this.condition(0), shift)];
            }
            let taps: Block = registers.iter().flat_map(|it| this.taps(it, &inner)).collect();
            if this.one_in(3) { [taps, shift] } else { [shift, taps] }.concat()
        });
        let end = self.known(trips, INT);
        block.push(count_up(&counter, end, body).into());
        if self.one_in(2) {
            block.extend(self.observe(registers[0].array.clone(), context));
        }
        block
    }

    fn shifting_loop(&mut self, registers: &[Register], gate: Expr) -> Statement {
        let Register { len, step, rises, .. } = registers[0];
        let scalar = self.pick(&[INT, INT, INT, UINT, LONG, SHORT]);
        let counter = self.variable("k", scalar);
        let k = Expr::from(&counter);
        // The counter goes through the higher of the two indices, or else the lower.
        let counts_higher = !scalar.is_signed() || self.one_in(2);
        let (lower, higher, mut first, mut end) = match counts_higher {
            true => (k.clone() - step, k.clone(), step, len),
            false => (k.clone(), k.clone() + step, 0, len - step),
        };
        let (mut descends, mut stride, mut computes) = (rises, 1, false);
        match self.below(16) {
            0 => descends = !descends,
            1 => stride = 2,
            2 => first += self.below(end - first).min(5),
            3 => end -= self.below(end - first).min(5),
            4 | 5 => computes = true,
            _ => {}
        }
        let (to, from) = if rises { (higher, lower) } else { (lower, higher) };
        // Some trips may do something else: those near an end, or all at times.
        let exception = match self.below(8) {
            0 | 4 => Some(k.clone().equals(self.pick(&[first, end - 1, first + 1, end / 2]))),
            1 => Some(k.clone().below(k.like(self.pick(&[first + 3, end.saturating_sub(2)])))),
            2 | 3 => Some(gate),
            _ => None,
        };
        let moved = |Register { array, .. }: &Register| {
            let mut value = array.clone().index(from.clone());
            if computes && value.ty.is_number() {
                let other = self.number(&value.ty, 0);
                value = self.combine(value, other);
            }
            let place = array.clone().index(to.clone());
            match exception.clone() {
                Some(condition) => self.unless(condition, place, value),
                None => place.assign(value),
            }
        };
        let mut repeated = count_up(&counter, uint(end), registers.iter().map(moved).collect());
        repeated.counter = Some((counter, k.like(if descends { end - 1 } else { first })));
        let stride = if descends && !scalar.is_signed() { 1 } else { stride };
        repeated.step = Some(
            k.clone().updated(if descends { Binary::Sub } else { Binary::Add }, k.like(stride)),
        );
        if descends {
            repeated.condition = k.clone().binary(Binary::Ge, k.like(first));
        }
        repeated.pragma = (!(computes && len > 16) && self.one_in(2)).then_some("unroll");
        repeated.into()
    }

    /// Assigns a value, but under a condition another, or none.
    fn unless(&mut self, condition: Expr, place: Expr, value: Expr) -> Statement {
        let ty = place.ty.clone();
        let other = match self.below(6) {
            0 => return only_if(condition.negated(), vec![place.assign(value)]),
            1 if ty.is_number() => Expr::zero(ty.clone()),
            2 => place.clone(),
            _ => self.value(&ty, 0),
        };
        if ty.is_number() && self.one_in(2) {
            return place.assign(condition.choose(other, value));
        }
        Statement::If(condition, vec![place.clone().assign(other)], vec![place.assign(value)])
    }

    /// Fills the elements that a shift has left.
    fn feed(&mut self, register: &Register) -> Block {
        let Register { array, len, step, rises, cast_lanes } = register;
        let (element, first) = (array.ty.element(), if *rises { 0 } else { len - step });
        if Some(*step) == *cast_lanes {
            let (start, ty) = (array.clone().at(first).address(), element.scalar().vector(*step));
            let value = self.number(&ty, 1);
            return vec![match first.is_multiple_of(*step) {
                true => start.pointing_to(ty).at(0).assign(value),
                false => {
                    let operands = [value, Expr::integer(ULONG, 0), start];
                    Statement::Evaluate(Expr::new(Type::Void, Op::Store, operands))
                }
            }];
        }
        (first..first + step)
            .map(|at| array.clone().at(at).assign(self.value(&element, 1)))
            .collect()
    }

    /// Folds some elements into the hash.
    fn taps(&mut self, register: &Register, context: &Context) -> Block {
        let Register { array, len, cast_lanes, .. } = register;
        let (element, mut block) = (array.ty.element(), Block::new());
        if let Some(lanes) = cast_lanes.filter(|_| !self.one_in(4)) {
            let start = array.clone().at(self.below(len / lanes) * lanes).address();
            let tap = self.define(
                &mut block,
                "tap",
                start.pointing_to(element.scalar().vector(lanes)).at(0),
            );
            block.extend(self.observe(tap, context));
            return block;
        }
        let is_plain = element.is_number() && element.lanes() == 1 && element.is_shareable();
        let lanes = if is_plain && (self.has(Feature::Vectors) || self.one_in(4)) {
            self.vector_lanes()
        } else {
            1
        };
        if *len <= 70 && lanes <= *len && self.one_in(2) {
            let counter = self.variable("k", INT);
            let (k, count) = (Expr::from(&counter), (len / lanes).min(self.between(8, 20)));
            let tap = match lanes {
                1 => array.clone().index(k * (len / count)),
                _ => Expr::new(
                    element.scalar().vector(lanes),
                    Op::Load,
                    [k.to(ULONG), array.clone().at(0).address()],
                ),
            };
            let tap = self.part(tap, &Type::is_number, 0);
            let tap = self.define(&mut block, "tap", tap);
            block.extend((0..lanes.min(2)).map(|_| self.fold(tap.clone())));
            let pragma = (!self.one_in(4)).then_some("unroll");
            return vec![Loop { pragma, ..count_up(&counter, uint(count), block) }.into()];
        }
        for _ in 0..self.between(1, 3) {
            let index =
                if self.one_in(6) { self.index_below(*len, 1) } else { uint(self.below(*len)) };
            let tap = self.part(array.clone().index(index), &Type::is_number, 0);
            block.push(self.fold(tap));
        }
        block
    }
}
