//! Makes kernels and their ranges.

use std::mem;

use super::{Context, Feature, Frame, Generator, Launch, Role};
use crate::program::*;

impl Generator {
    /// Makes a program's only kernel.
    pub(super) fn lone_kernel(&mut self, size: u32) {
        self.add_tables();
        let is_task = self.one_in(if self.has(Feature::ShiftRegisters) { 2 } else { 16 });
        let in_groups = !is_task
            && (self.has(Feature::Barriers) || self.has(Feature::SubGroups) || self.one_in(6));
        let range = if is_task { Range::TASK } else { self.range(in_groups) };
        let fuel = self.between(3, 7) * size;
        let (mut body, mut context) = self.begin_kernel(Some(range), in_groups, fuel);
        let meets = self.has(Feature::Barriers) || self.has(Feature::SubGroups);
        if range != Range::TASK && !meets && self.one_in(3) {
            body.extend(self.early_exits());
            context = context.apart();
        }
        let first = self.frame.scope.len();
        for _ in 0..self.between(1, 2) {
            body.extend(self.declaration(&context));
        }
        if in_groups || self.one_in(2) {
            body.extend(
                self.statements(&context.clone().with_jump(Statement::Return(None)), 3 * size),
            );
        }
        let rest = context.apart().with_jump(Statement::Return(None));
        if self.frame.fuel > 0 {
            body.extend(self.statements(&rest, fuel));
        }
        body.extend(self.observe_from(first, &rest));
        body.extend(self.results());
        if self.has(Feature::Atomics) && self.one_in(2) {
            body.extend(self.closing_additions());
        }
        self.end_kernel("test", body, None);
    }

    fn range(&mut self, in_groups: bool) -> Range {
        let dimensions = self.pick(&[1, 1, 1, 2, 2, 3]);
        let (mut range, mut local) = (Range { dimensions, ..Range::TASK }, [1; 3]);
        let (is_uneven, is_tall) = (self.is_modern() && self.one_in(4), self.one_in(3));
        for (d, size) in local.iter_mut().enumerate().take(dimensions) {
            *size = match (dimensions, d) {
                (1, _) => self.pick(&[1, 3, 7, 8, 13, 16, 16, 24, 32, 32, 37, 64]),
                (_, 0) if is_tall => self.pick(&[1, 1, 2, 3]),
                (2, 1) | (3, 2) if is_tall => self.pick(&[4, 8, 8, 16, 16, 19]),
                (_, 0) => self.pick(&[1, 3, 4, 5, 8, 8, 12, 16, 17]),
                _ => self.pick(&[1, 2, 2, 3, if dimensions == 2 { 9 } else { 1 }]),
            };
            let so_far = range.items() * *size;
            range.global[d] = *size * self.between(1, (72 / so_far).clamp(1, 4));
            if is_uneven {
                range.global[d] += self.below((*size).min(12));
            }
            if self.one_in(5) {
                range.offset[d] = self.pick(&[1, 5, 100, (1 << 31) - 21, (1 << 32) - 3]);
            }
        }
        Range { local: (in_groups || self.one_in(2)).then_some(local), ..range }
    }

    /// Starts a kernel, which is an autorun kernel if it has no range. Returns its first statements.
    pub(super) fn begin_kernel(
        &mut self,
        range: Option<Range>,
        in_groups: bool,
        fuel: u32,
    ) -> (Block, Context) {
        self.frame = Frame { fuel, ..Frame::default() };
        let mut block = Block::new();
        if let Some(range) = range {
            self.identify(&mut block, range, in_groups);
            let (ty, seed) = (self.shareable_type(), self.random.u64(..));
            let argument = self.parameter("value", ty, Argument::Value { seed });
            self.bind(&argument, Role::Uniform, None);
        }
        self.frame.hash = Some(self.define(&mut block, "h", uint(1)));
        self.bind(&self.hash(), Role::Fixed, None);
        let runs = range.map_or(1, |range| range.items());
        (block, Context { depth: 3, together: true, runs, jumps: Vec::new() })
    }

    /// Declares a work-item's ids.
    fn identify(&mut self, block: &mut Block, range: Range, in_groups: bool) {
        let scalar = self.pick(&[INT, INT, UINT, ULONG]);
        let (me, coordinates) = (Expr::integer(scalar, 0), Vec::new());
        let (parameters, inputs, outputs) = Default::default();
        self.frame.launch =
            Some(Launch { range, parameters, coordinates, me, group: None, inputs, outputs });
        if range == Range::TASK && !in_groups {
            return;
        }
        for d in 0..range.dimensions {
            let mut id = query("get_global_id", d);
            if range.offset[d] != 0 {
                id = id - query("get_global_offset", d);
            }
            let id = self.define(block, ["x", "y", "z"][d], id.to(scalar));
            self.bind(&id, Role::Fixed, None);
            self.launch().coordinates.push(id);
        }
        // Work-items may be numbered down the columns, which makes vectors lie along those.
        let mut order = Vec::from_iter(0..range.dimensions);
        if self.one_in(3) && !self.has(Feature::SubGroups) {
            order.reverse();
        }
        let ids = order.iter().map(|&d| self.launch().coordinates[d].clone()).collect();
        let me = self.linear(ids, |this, at| match this.one_in(2) {
            true => query("get_global_size", order[at]).to(scalar),
            false => this.known(range.global[order[at]], scalar),
        });
        self.launch().me = self.define(block, "me", me);
        if in_groups {
            let ask = |name| order.iter().map(move |&d| query(name, d).to(scalar));
            let rank = self.linear(ask("get_local_id").collect(), |_, at| {
                query("get_local_size", order[at]).to(scalar)
            });
            let size =
                ask("get_local_size").reduce(|size, more| size * more).expect("it has a dimension");
            let (rank, size) = (self.define(block, "rank", rank), self.define(block, "size", size));
            self.bind(&rank, Role::Fixed, None);
            self.launch().group = Some((rank, size));
        }
    }

    /// `(z * height + y) * width + x`
    fn linear(
        &mut self,
        mut ids: Vec<Expr>,
        mut size: impl FnMut(&mut Self, usize) -> Expr,
    ) -> Expr {
        let last = ids.pop().expect("it has a dimension");
        ids.into_iter().enumerate().rev().fold(last, |outer, (d, id)| outer * size(self, d) + id)
    }

    /// Stores the hash, with what the work-item has put in variables at program scope.
    pub(super) fn results(&mut self) -> Block {
        let mut block = Block::new();
        for output in self.launch().outputs.clone().iter().filter(|it| it.base.ty.is_array()) {
            let element = output.slot(self.index_below(output.slots, 1));
            let part = self.part(element, &Type::is_number, 0);
            block.push(self.fold(part));
        }
        block.push(self.rows(UINT.into(), 1).slot(uint(0)).assign(self.hash()));
        block
    }

    pub(super) fn end_kernel(&mut self, name: &str, body: Block, autorun: Option<u32>) {
        let Frame { launch, locals, .. } = mem::take(&mut self.frame);
        let (range, parameters) =
            launch.map_or((Range::TASK, Vec::new()), |it| (it.range, it.parameters));
        let is_even =
            range.local.is_some_and(|local| (0..3).all(|d| range.global[d] % local[d] == 0));
        let requires_size = is_even && autorun.is_none() && self.one_in(4);
        let sub_group_size = (self.has(Feature::SubGroups) && self.one_in(2))
            .then(|| self.pick(&[4, 4, 8, 8, 32, 64]));
        let name = name.to_owned();
        self.program.kernels.push(Kernel {
            name,
            parameters,
            locals,
            body,
            range,
            requires_size,
            sub_group_size,
            autorun,
        });
    }
}
