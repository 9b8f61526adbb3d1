//! Makes blocks, declarations and assignments, and has their values show in the results.

use super::{Context, Feature, Generator, Role};
use crate::program::*;

/// The most times that a statement should run in all, for the oracle's sake.
pub const MAX_RUNS: u32 = 2500;

/// Makes one statement, or the several of an idiom.
type Maker = fn(&mut Generator, &Context) -> Block;

impl Generator {
    /// A block of up to `most` statements. Its own variables are observed at its end.
    pub(super) fn block(&mut self, context: &Context, most: u32) -> Block {
        self.scoped(|this| {
            let outer = this.frame.scope.len();
            let count = this.between(1, most);
            let mut block = this.statements(context, count);
            block.extend(this.observe_from(outer, context));
            block
        })
    }

    /// At least one statement, and at most `count`. Their variables stay in scope.
    pub(super) fn statements(&mut self, context: &Context, count: u32) -> Block {
        let mut block = self.statement(context);
        for _ in 1..count {
            if self.frame.fuel > 0 {
                block.extend(self.statement(context));
            }
        }
        block
    }

    fn statement(&mut self, context: &Context) -> Block {
        use Feature::*;
        self.frame.fuel = self.frame.fuel.saturating_sub(1);
        let (nests, launched) = (context.depth > 0 && self.frame.fuel > 0, self.is_launched());
        let repeats = nests && context.runs * 2 <= MAX_RUNS;
        let cooperates = context.together && launched && self.launch().group.is_some();
        let may_meet =
            launched && self.launch().group.is_some() && !self.is_tangled && !self.has(Channels);
        let makers: [(u32, bool, Maker); _] = [
            (12, true, Self::assignment),
            (3, self.frame.fuel > 0, Self::declaration),
            (1, context.together, Self::common_assignment),
            (2, self.has(Vectors), Self::vector_store),
            (2, self.has(Vectors), Self::three_lanes),
            (3, self.has(Unions), Self::pun),
            (
                3,
                self.has(Structs) && self.has(Arrays) && context.runs <= MAX_RUNS / 4,
                Self::fields,
            ),
            (3, self.has(Pointers), Self::pointer),
            (1, launched, Self::neighbours),
            (1, launched, Self::rotation),
            (1, launched && repeats, Self::own_turn),
            (3, launched && repeats, Self::accumulation),
            (3, launched && repeats, Self::row_reading),
            (2, true, Self::guarded),
            (6, nests, Self::branch),
            (6, repeats, Self::repetition),
            (2, nests, Self::switch),
            (1, true, Self::decoder),
            (6, self.has(Jumps) && !context.jumps.is_empty(), Self::jump),
            (2, self.has(Jumps) && repeats, Self::labelled),
            (6, self.has(Calls) && nests, Self::outlined),
            (8, self.has(ShiftRegisters) && repeats, Self::shift_register),
            (4, self.has(ShiftRegisters) && repeats && context.runs <= 100, Self::line_buffer),
            (4, self.has(Atomics) && launched, Self::global_atomic),
            (14, self.has(Barriers) && cooperates, Self::exchange),
            (8, self.has(Atomics) && cooperates, Self::local_atomics),
            (5, self.has(Locks) && cooperates, Self::lock),
            (6, self.has(GroupFunctions) && cooperates && self.is_modern(), Self::group_function),
            (24, self.has(SubGroups) && may_meet, Self::sub_group_function),
        ];
        self.weighted(&makers.map(|(weight, allowed, make)| (weight * u32::from(allowed), make)))(
            self, context,
        )
    }

    pub(super) fn hash(&self) -> Expr {
        self.frame.hash.clone().expect("every function has a hash")
    }

    /// Folds a scalar, or one lane of a vector, into the hash.
    pub(super) fn fold(&mut self, number: Expr) -> Statement {
        let (scalar, lanes) = (number.ty.scalar(), number.ty.lanes());
        let mut bits = if lanes == 1 { number } else { number.swizzle(vec![self.below(lanes)]) };
        if scalar.is_float() {
            bits = bits.reinterpret(scalar.unsigned().into());
        }
        if scalar.bits > 32 {
            let high = bits.clone().binary(Binary::Shr, uint(scalar.bits - 32));
            bits = bits.to(UINT) + high.to(UINT);
        }
        self.hash().assign(self.hash() * 33 + bits.to(UINT))
    }

    /// Makes the value of a place show in the results.
    pub(super) fn observe(&mut self, place: Expr, context: &Context) -> Block {
        if let Type::Array(_, len) = place.ty
            && context.runs * len <= 2 * MAX_RUNS
            && self.one_in(2)
        {
            let counter = self.variable("i", INT);
            let part = self.part(place.index(Expr::from(&counter)), &Type::is_number, 0);
            return vec![count_up(&counter, uint(len), vec![self.fold(part)]).into()];
        }
        let place = self.part(place, &|ty| !ty.is_array(), 1);
        let is_small = place.ty.is_number() && place.ty.lanes() == 1;
        if !is_small && place.ty.is_shareable() && self.is_launched() && !self.one_in(3) {
            return vec![self.rows(place.ty.clone(), 1).slot(uint(0)).assign(place)];
        }
        let fold_part = |_| {
            let part = self.part(place.clone(), &Type::is_number, 0);
            self.fold(part)
        };
        (0..if is_small { 1 } else { 2 }).map(fold_part).collect()
    }

    /// Observes the variables that are in scope from some position on.
    pub(super) fn observe_from(&mut self, first: usize, context: &Context) -> Block {
        let variables = self.frame.scope[first..].to_vec();
        variables.into_iter().flat_map(|it| self.observe(it.place, context)).collect()
    }

    /// A change to a place that mostly keeps something of its old value.
    pub(super) fn change(&mut self, place: Expr, depth: u32) -> Statement {
        use Binary::*;
        let value = self.value(&place.ty, depth);
        if !place.ty.is_number() {
            return place.assign(value);
        }
        let scalar = place.ty.scalar();
        let wraps = !scalar.is_signed()
            || scalar.arbitrary
            || scalar.is_promoted() && place.ty.lanes() == 1;
        match self.below(5) {
            0 if Some(&place) != self.frame.hash.as_ref() => place.assign(value),
            1 => place.clone().assign(self.combine(place, value)),
            _ if scalar.is_float() => place.update(self.pick(&[Add, Sub]), value),
            _ => place.update(if wraps { self.pick(&[Add, Sub, Xor]) } else { Xor }, value),
        }
    }

    pub(super) fn assignment(&mut self, _: &Context) -> Block {
        let (place, depth) = (self.target(1), self.between(1, 2));
        vec![self.change(place, depth)]
    }

    fn common_assignment(&mut self, context: &Context) -> Block {
        match self.bound(Role::Common, Type::is_number) {
            Some(place) => vec![self.uniformly(true, |this| this.change(place, 1))],
            None => self.assignment(context),
        }
    }

    pub(super) fn declaration(&mut self, context: &Context) -> Block {
        let (mut block, ty) = (Block::new(), self.value_type());
        if self.has(Feature::Arrays) && self.one_in(2) {
            let ty = if ty.lanes() > 1 && self.one_in(2) { ty.element() } else { ty };
            let len = match self.below(8) {
                0 if context.runs <= 4 && ty.size() <= 8 => self.pick(&[300, 2000, 8192, 20_000]),
                1 if context.runs <= MAX_RUNS / 8 => self.between(9, 70),
                _ => self.between(2, 8),
            };
            let ty = if len <= 4 && self.one_in(3) { ty.array(self.between(2, 3)) } else { ty };
            let alignment = self.one_in(5).then(|| self.pick(&[16, 64, 256]));
            let array = self.array(&mut block, ty.array(len), alignment, context);
            self.bind(&array, Role::State, None);
        } else if ty.is_number() && context.together && self.one_in(5) {
            let value = self.uniformly(true, |this| this.number(&ty, 1));
            self.introduce(&mut block, Role::Common, value);
        } else {
            let value = self.value(&ty, 1);
            self.introduce(&mut block, Role::State, value);
        }
        block
    }

    /// Declares a private array, and gives every element a value.
    pub(super) fn array(
        &mut self,
        block: &mut Block,
        ty: Type,
        alignment: Option<usize>,
        context: &Context,
    ) -> Expr {
        let attribute = alignment.map(|bytes| format!("aligned({})", bytes.max(ty.alignment())));
        let array = self.variable_in(Space::Private, "a", ty.clone(), attribute);
        let (element, len) = (ty.element(), (ty.size() / ty.element().size()) as u32);
        if element.is_array() || context.runs * len > 4 * MAX_RUNS || self.one_in(3) {
            let value = if len > 70 { Expr::zero(ty) } else { self.value(&ty, 0) };
            block.push(Statement::Declare(array.clone(), Some(value)));
            return Expr::from(&array);
        }
        let counter = self.variable("i", INT);
        let value = self.scoped(|this| {
            this.bind(&Expr::from(&counter), Role::Uniform, Some(len));
            let value = this.value(&element, 0);
            match element.is_number() {
                true => {
                    let position = this.coerce(Expr::from(&counter), &element);
                    this.combine(value, position)
                }
                false => value,
            }
        });
        let fill = Expr::from(&array).index(Expr::from(&counter)).assign(value);
        block.extend([
            Statement::Declare(array.clone(), None),
            count_up(&counter, uint(len), vec![fill]).into(),
        ]);
        Expr::from(&array)
    }

    /// Declares a pointer to one of two private variables or elements, for what follows to use.
    fn pointer(&mut self, context: &Context) -> Block {
        let Some(whole) = self.bound(Role::State, |_| true) else {
            return self.assignment(context);
        };
        let element = |this: &mut Self, mut place: Expr| {
            while let Type::Array(_, len) = place.ty {
                place = place.index(this.index_below(len, 1));
            }
            place.address()
        };
        let mut address = element(self, whole);
        let target = address.ty.element();
        let fits = |ty: &Type| *ty == target || ty.is_array() && ty.element() == target;
        if let Some(other) = self.bound(Role::State, fits).filter(|_| !self.one_in(3)) {
            address = self.condition(0).choose(address, element(self, other));
        }
        let mut block = Block::new();
        let place = self.define(&mut block, "p", address).at(0);
        self.bind(&place, Role::State, None);
        let part = self.part(place, &Type::is_number, 1);
        block.push(self.change(part, 1));
        block
    }
}
