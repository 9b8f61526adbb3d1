//! Makes the ways in which a work-group shares values. Each ends with a barrier, so that it can be
//! repeated.

use super::{Context, Generator, Role};
use crate::program::*;

pub const BARRIER: Statement = Statement::Barrier { global: false };

impl Generator {
    /// The work-item's place in its group, and the size of its group.
    pub(super) fn rank_and_size(&mut self) -> (Expr, Expr) {
        self.launch().group.clone().expect("the kernel works in groups")
    }

    pub(super) fn local(&mut self, ty: Type) -> Expr {
        if let Type::Array(element, len) = &ty
            && !element.is_array()
            && element.is_shareable()
            && self.one_in(4)
        {
            let pointer = ty.element().pointer(Space::Local, Qualifier::None);
            return self.parameter("shared", pointer, Argument::Local(*len));
        }
        let variable = self.variable_in(Space::Local, "shared", ty, None);
        self.frame.locals.push(variable.clone());
        Expr::from(&variable)
    }

    /// A number for the group that no other has.
    pub(super) fn group_number(&mut self) -> Expr {
        let outer =
            (1..self.launch().range.dimensions).rev().fold(None, |outer: Option<Expr>, d| {
                let id = query("get_group_id", d);
                Some(outer.map_or(id.clone(), |it| it + id) * query("get_num_groups", d - 1))
            });
        outer.into_iter().fold(query("get_group_id", 0), |id, outer| outer + id).to(UINT)
    }

    /// `for (i = rank; i < len; i += size) array[i] = value`
    pub(super) fn fill_together(&mut self, array: &Expr, len: u32, value: Expr) -> Statement {
        let (rank, size) = self.rank_and_size();
        let counter = self.variable("i", rank.ty.clone());
        let i = Expr::from(&counter);
        let mut repeated =
            count_up(&counter, uint(len), vec![array.clone().index(i.clone()).assign(value)]);
        (repeated.counter, repeated.step) =
            (Some((counter, rank)), Some(i.updated(Binary::Add, size)));
        repeated.into()
    }

    /// Some other statements, in the middle of an idiom.
    pub(super) fn interlude(&mut self, context: &Context) -> Block {
        match self.frame.fuel > 0 && self.one_in(3) {
            true => vec![Statement::Scope(self.block(&context.enclosed(), 1))],
            false => Block::new(),
        }
    }

    pub(super) fn exchange(&mut self, context: &Context) -> Block {
        match self.below(10) {
            0 | 1 => self.tree_reduction(),
            2 | 3 => self.broadcast(context),
            4..=6 if self.launch().range.dimensions == 2 => self.transposition(),
            7 => vec![Statement::Barrier { global: self.one_in(2) }],
            _ => self.through_tile(context),
        }
    }

    /// Each work-item writes its element of an array, and then reads another's.
    fn through_tile(&mut self, context: &Context) -> Block {
        let ((rank, size), most) = (self.rank_and_size(), self.launch().range.group_items());
        let (mut block, ty, global) = (Block::new(), self.value_type(), self.one_in(5));
        let global = global && ty.is_shareable();
        let stride = self.pick(&[1, 1, 1, 2, 3]);
        let tile = match global {
            true => {
                let start = self.group_number() * (most * stride);
                let start = self.buffer(ty.clone(), Qualifier::None).index(start).address();
                self.define(&mut block, "tile", start)
            }
            false => self.local(ty.clone().array(most * stride)),
        };
        let at = |index: Expr| tile.clone().index(if stride == 1 { index } else { index * stride });
        block.extend([at(rank.clone()).assign(self.value(&ty, 1)), Statement::Barrier { global }]);
        block.extend(self.interlude(context));
        let scalar = rank.ty.scalar();
        let shared = self.uniformly(true, |this| this.index_below(50, 1)).to(scalar);
        let (index, role) = match self.below(7) {
            0 => (shared % size, Role::Common),
            1 => (size - 1 - rank, Role::State),
            2 => ((rank + shared) % size, Role::State),
            3 => (builtin("min", [rank + 1, size - 1]), Role::State),
            4 => (rank.clone().equals(0).choose(rank.clone(), rank - 1), Role::State),
            5 => (rank / 2, Role::State),
            _ => (self.index_below(1000, 2).to(scalar) % size, Role::State),
        };
        self.introduce(&mut block, role, at(index));
        block.push(Statement::Barrier { global });
        block
    }

    fn transposition(&mut self) -> Block {
        let [width, height, _] = self.launch().range.local.expect("the kernel works in groups");
        let (ty, padding) = (self.number_type(), self.below(2));
        let tile = self.local(ty.clone().array(width + padding).array(height));
        let [x, y] = [0, 1].map(|d| query("get_local_id", d).to(INT));
        let [across, down] = [0, 1].map(|d| query("get_local_size", d).to(INT));
        let mut block = vec![
            tile.clone().index(y.clone()).index(x.clone()).assign(self.number(&ty, 1)),
            BARRIER,
        ];
        self.introduce(&mut block, Role::State, tile.index(x % down).index(y % across));
        block.push(BARRIER);
        block
    }

    /// One work-item writes a variable, and all read it.
    fn broadcast(&mut self, context: &Context) -> Block {
        let ((rank, size), ty) = (self.rank_and_size(), self.value_type());
        let shared = self.local(ty.clone());
        let writer = if self.one_in(2) { rank.like(0) } else { size - 1 };
        let write = only_if(
            rank.binary(Binary::Eq, writer),
            vec![shared.clone().assign(self.value(&ty, 1))],
        );
        let mut block = [vec![write, BARRIER], self.interlude(context)].concat();
        self.introduce(&mut block, Role::Common, shared);
        block.push(BARRIER);
        block
    }

    fn tree_reduction(&mut self) -> Block {
        let ((rank, size), most) = (self.rank_and_size(), self.launch().range.group_items());
        let ty = self.number_type();
        let (tile, counter) =
            (self.local(ty.clone().array(most)), self.variable("s", rank.ty.clone()));
        let (mine, s) = (tile.clone().index(rank.clone()), Expr::from(&counter));
        let partner = rank.clone() + s.clone();
        let takes_part =
            Expr::new(INT, Op::AndAlso, [rank.below(s.clone()), partner.clone().below(size)]);
        let merge = mine.clone().assign(self.combine(mine.clone(), tile.clone().index(partner)));
        let rounds = Loop {
            counter: Some((counter, s.like(most.next_power_of_two() / 2))),
            step: Some(s.clone().updated(Binary::Shr, s.like(1))),
            ..Loop::while_holds(s.like(0).below(s), vec![only_if(takes_part, vec![merge]), BARRIER])
        };
        let mut block = vec![mine.assign(self.number(&ty, 1)), BARRIER, rounds.into()];
        self.introduce(&mut block, Role::Common, tile.at(0));
        block.push(BARRIER);
        block
    }

    pub(super) fn group_function(&mut self, _: &Context) -> Block {
        let name = self.pick(&[
            "reduce_add",
            "reduce_min",
            "reduce_max",
            "scan_inclusive_add",
            "scan_inclusive_max",
            "scan_exclusive_add",
            "scan_exclusive_min",
            "broadcast",
            "any",
            "all",
        ]);
        let operands = match name {
            "any" | "all" => vec![self.condition(1)],
            _ => {
                let scalars = if name.ends_with("add") { [UINT, ULONG] } else { [INT, LONG] };
                let ty = Type::from(self.pick(&[UINT, scalars[0], scalars[1]]));
                vec![self.number(&ty, 1)]
            }
        };
        let mut call = Expr::new(operands[0].ty.clone(), Op::Collective(name), operands);
        if name == "broadcast" && self.launch().range.dimensions == 1 {
            let from = self.uniformly(true, |this| this.index_below(50, 1)).to(ULONG);
            call.operands.push(from % query("get_local_size", 0));
        } else if name == "broadcast" {
            call.op = Op::Collective("reduce_max");
        }
        let mut block = Block::new();
        self.introduce(
            &mut block,
            if name.starts_with("scan") { Role::State } else { Role::Common },
            call,
        );
        block
    }
}
