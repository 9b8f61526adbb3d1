//! Makes branches, loops and jumps, which may be uniform or divergent.

use super::statements::MAX_RUNS;
use super::{Context, Generator, Jump, Role};
use crate::program::*;

impl Context {
    /// Inside a construct that all work-items enter alike, or need not.
    fn nested(&self, together: bool) -> Self {
        Self { depth: self.depth - 1, together: self.together && together, ..self.clone() }
    }

    /// With one more way out, in place of an outer one that is written the same.
    pub(super) fn with_jump(mut self, statement: Statement) -> Self {
        let hides = |outer: &Jump| {
            matches!(
                (&outer.statement, &statement),
                (Statement::Break, Statement::Break) | (Statement::Continue, Statement::Continue)
            )
        };
        self.jumps.retain(|outer| !hides(outer));
        self.jumps.push(Jump { statement, skips_barriers: self.together });
        self
    }
}

impl Generator {
    /// The condition of a branch or a jump.
    fn decision(&mut self, uniform: bool) -> Expr {
        match !uniform && self.is_launched() && self.one_in(3) {
            true => self.one_of_many(),
            false => self.uniformly(uniform, |this| this.condition(1)),
        }
    }

    pub(super) fn branch(&mut self, context: &Context) -> Block {
        let uniform = self.one_in(3);
        let (condition, inner) = (self.decision(uniform), context.nested(uniform));
        let yes = self.block(&inner, 3);
        let no = if self.one_in(2) { self.block(&inner, 2) } else { Block::new() };
        vec![Statement::If(condition, yes, no)]
    }

    /// An access whose index is far out of bounds in the work-items that skip it.
    pub(super) fn guarded(&mut self, context: &Context) -> Block {
        let (base, len) = match self.bound(Role::State, Type::is_array) {
            Some(array) => {
                let len = array.ty.size() / array.ty.element().size();
                (array, len as u32)
            }
            None if self.is_launched() => {
                let element = self.shareable_type();
                (self.input(element), self.between(1, 100))
            }
            None => return self.assignment(context),
        };
        let index = match self.below(3) {
            0 if self.is_launched() => self.launch().me.clone().to(UINT) - self.below(9),
            choice => self.uniformly(choice == 1, |this| this.number(&UINT.into(), 1)),
        };
        let mut block = Block::new();
        let index = self.define(&mut block, "at", index);
        let is_written = base.ty.is_array() && self.one_in(2);
        let place = self.part(base.index(index.clone()), &Type::is_number, 0);
        let access = if is_written { self.change(place, 1) } else { self.fold(place) };
        block.push(only_if(index.below(uint(len)), vec![access]));
        block
    }

    pub(super) fn switch(&mut self, context: &Context) -> Block {
        let (uniform, count) = (self.one_in(4), self.between(2, 4));
        let spread = self.pick(&[1, 1, 100]);
        let selector =
            self.uniformly(uniform, |this| this.number(&UINT.into(), 1)) % (count + 1) * spread;
        let inner = context.nested(uniform).with_jump(Statement::Break);
        let default = self.below(count + 2);
        let case = |index: u32| {
            let mut block = if self.one_in(5) { Block::new() } else { self.block(&inner, 1) };
            block.extend((!self.one_in(3)).then_some(Statement::Break));
            ((index != default).then_some((index * spread).into()), block)
        };
        vec![Statement::Switch(selector, (0..count).map(case).collect())]
    }

    /// A `switch` of many cases that only choose constants.
    pub(super) fn decoder(&mut self, _: &Context) -> Block {
        let (uniform, count, first) = (self.one_in(4), self.between(8, 24), self.pick(&[0, 0, 3]));
        let selector = self.uniformly(uniform, |this| this.number(&UINT.into(), 1)) % (count + 4);
        let (mut block, scalar) = (Block::new(), self.pick(&[UCHAR, SHORT, INT, ULONG]));
        let code = self.define(&mut block, "code", Expr::integer(scalar, 1));
        let mut cases = Vec::new();
        for label in (first..first + count).map(|it| Some(it.into())).chain([None]) {
            if !self.one_in(8) {
                let chosen = code.clone().assign(code.like(self.below(256)));
                cases.push((label, vec![chosen, Statement::Break]));
            }
        }
        block.extend([Statement::Switch(selector, cases), self.fold(code)]);
        block
    }

    pub(super) fn jump(&mut self, context: &Context) -> Block {
        let mut jumps = context.jumps.clone();
        jumps.retain(|jump| context.together || !jump.skips_barriers);
        let Some(Jump { statement, skips_barriers }) = self.random.choice(jumps) else {
            return vec![self.change(self.hash(), 1)];
        };
        let uniform = skips_barriers || self.one_in(5);
        let condition = self.decision(uniform);
        let mut block = Block::new();
        if self.one_in(2) {
            let leaves = matches!(statement, Statement::Return(None)) && self.is_launched();
            let place = if leaves { self.own_element(0) } else { self.target(1) };
            let place = self.part(place, &Type::is_number, 0);
            block.push(self.change(place, 1));
        }
        block.push(statement);
        vec![only_if(condition, block)]
    }

    pub(super) fn repetition(&mut self, context: &Context) -> Block {
        let most = (MAX_RUNS / context.runs).clamp(2, 40);
        let trips =
            if self.one_in(4) { self.between(2, most) } else { self.between(2, most.min(6)) };
        let uniform = !self.one_in(3);
        // A loop may have barriers or divergent jumps, but not both.
        let inner = context.nested(uniform && !self.one_in(3)).repeated(trips);
        let inner = inner.with_jump(Statement::Break).with_jump(Statement::Continue);
        let scalar = self.pick(&[INT, INT, INT, UINT, UINT, ULONG, LONG, UCHAR, SHORT]);
        let counter = self.variable("i", scalar);
        let (mut block, i) = (Block::new(), Expr::from(&counter));
        let is_fixed = uniform && !self.one_in(3);
        let end = if is_fixed {
            self.known(trips, scalar)
        } else {
            let count = self.uniformly(uniform, |this| this.number(&UINT.into(), 1)) % (trips + 1);
            self.define(&mut block, "n", count.to(scalar))
        };
        let is_unrolled = matches!(end.op, Op::Constant(_)) && trips <= 4 && self.one_in(3);
        let mut repeated = count_up(&counter, end.clone(), Block::new());
        let mut limit = Some(trips + 1);
        match self.below(10) {
            0 => {
                repeated.counter = Some((counter, end));
                repeated.condition = i.like(0).below(i.clone());
                repeated.step = Some(i.clone().updated(Binary::Sub, i.like(1)));
            }
            1 => repeated.step = Some(i.clone().updated(Binary::Add, i.like(self.between(2, 3)))),
            2 | 3 => {
                block.push(Statement::Declare(counter, Some(i.like(0))));
                let goes_on = i.clone().updated(Binary::Add, i.like(1)).binary(Binary::Le, end);
                repeated =
                    Loop { tests_last: self.one_in(2), ..Loop::while_holds(goes_on, Block::new()) };
            }
            4 if !uniform && !scalar.is_promoted() && self.is_launched() => {
                let (items, me) = (self.launch().range.items(), self.launch().me.clone());
                let stride = query("get_global_size", 0).to(scalar);
                let width = self.launch().range.global[0];
                repeated.counter = Some((counter, me.to(scalar)));
                repeated.condition =
                    i.clone().below(self.known(items.min(width * 2) * trips.min(3) - 1, scalar));
                repeated.step = Some(i.clone().updated(Binary::Add, stride));
                limit = Some(items * 3);
            }
            _ => {
                limit = Some(trips);
                repeated.pragma = match self.below(8) {
                    _ if is_unrolled => Some("unroll"),
                    0 => Some(self.pick(&["unroll 1", "unroll 2"])),
                    _ => None,
                };
            }
        }
        repeated.body = self.scoped(|this| {
            this.bind(&i, if uniform { Role::Uniform } else { Role::Fixed }, limit);
            this.block(&inner, 3)
        });
        block.push(repeated.into());
        block
    }

    /// A block that `goto` leaves, or a loop that is made of `goto` and may have two entries.
    pub(super) fn labelled(&mut self, context: &Context) -> Block {
        let (first, uniform) = (self.id(), self.one_in(3));
        if self.one_in(2) {
            let inner = context.nested(uniform).with_jump(Statement::Goto(first));
            let mut body = self.jump(&inner);
            body.extend(self.block(&inner, 3));
            return vec![Statement::Scope(body), Statement::Label(first)];
        }
        let (mut block, second, inner) =
            (Block::new(), self.id(), context.nested(uniform).repeated(2));
        let trips = self.uniformly(uniform, |this| this.number(&INT.into(), 0)) & 3;
        let left = self.define(&mut block, "n", trips);
        if self.one_in(2) {
            let condition = self.uniformly(uniform, |this| this.condition(0));
            block.push(only_if(condition, vec![Statement::Goto(second)]));
        }
        let was_tangled = std::mem::replace(&mut self.is_tangled, true);
        for label in [first, second] {
            block.extend([Statement::Label(label), Statement::Scope(self.block(&inner, 1))]);
        }
        self.is_tangled = was_tangled;
        let goes_on = left.like(0).below(left.clone().updated(Binary::Sub, left.like(1)));
        block.push(only_if(goes_on, vec![Statement::Goto(first)]));
        block
    }
}
