//! A kernel's buffers, and the patterns in which work-items go through them.

use super::{Feature, Generator};
use crate::program::*;

/// A buffer or an array in which each work-item owns some elements.
#[derive(Clone)]
pub struct Output {
    pub base: Expr,
    /// A number that no other work-item has.
    pub owner: Expr,
    pub slots: u32,
    /// The distance between an owner's elements, unless they are neighbours.
    pitch: Option<u32>,
}

impl Output {
    /// One of the work-item's own elements.
    pub fn slot(&self, which: Expr) -> Expr {
        let (owner, which) = (self.owner.clone(), which.to(self.owner.ty.scalar()));
        self.base.clone().index(match self.pitch {
            _ if self.slots == 1 => owner,
            None => owner * self.slots + which,
            Some(pitch) => which * pitch + owner,
        })
    }
}

impl Generator {
    pub(super) fn parameter(&mut self, stem: &str, ty: Type, argument: Argument) -> Expr {
        let restrict = (ty.is_pointer() && self.one_in(3)).then(|| "restrict".to_owned());
        let variable = self.variable_in(Space::Private, stem, ty, restrict);
        self.launch().parameters.push((variable.clone(), argument));
        Expr::from(&variable)
    }

    /// A buffer of random elements that may be written.
    pub(super) fn buffer(&mut self, element: Type, qualifier: Qualifier) -> Expr {
        let seed = self.random.u64(..);
        self.parameter("out", element.pointer(Space::Global, qualifier), Argument::Random { seed })
    }

    pub(super) fn zeroed_buffer(&mut self, element: Scalar) -> Expr {
        let ty = Type::from(element).pointer(Space::Global, Qualifier::None);
        self.parameter("out", ty, Argument::Zeros)
    }

    /// A buffer that is only read.
    pub(super) fn input(&mut self, element: Type) -> Expr {
        if let Some(known) = self.launch().inputs.iter().find(|it| it.ty.element() == element) {
            return known.clone();
        }
        let space =
            if element.size() <= 4 && self.one_in(8) { Space::Constant } else { Space::Global };
        let seed = self.random.u64(..);
        let input = self.parameter(
            "in",
            element.pointer(space, Qualifier::Const),
            Argument::Random { seed },
        );
        self.launch().inputs.push(input.clone());
        input
    }

    pub(super) fn input_element(&mut self, element: Type, depth: u32) -> Expr {
        let (input, index) = (self.input(element), self.input_index(depth));
        if index.ty.scalar().is_signed() && self.one_in(6) {
            let ahead = self.between(1, 40);
            return input.at(ahead).address().index(index - ahead);
        }
        input.index(index)
    }

    /// A number that is known when the program is made, in one of the ways that kernels learn such.
    pub(super) fn known(&mut self, value: u32, scalar: Scalar) -> Expr {
        match self.is_launched() && self.launch().parameters.len() < 12 && self.one_in(2) {
            true => self.parameter("n", INT.into(), Argument::Integer(value)).to(scalar),
            false => Expr::integer(scalar, value),
        }
    }

    /// An index that mostly rises evenly from one work-item to the next.
    pub(super) fn input_index(&mut self, depth: u32) -> Expr {
        let counter = self.counter(400).map(|(counter, _)| counter);
        if self.uniform || self.launch().range.items() == 1 || self.one_in(8) {
            return match counter {
                Some(counter) if !self.one_in(4) => counter * self.between(1, 2) + self.below(4),
                _ => self.index_below(64, depth),
            };
        }
        let launch = self.launch();
        let (items, mut ids) = (launch.range.items(), launch.coordinates.clone());
        ids.extend([launch.me.clone(), launch.me.clone()]);
        ids.extend(launch.group.iter().map(|(rank, _)| rank.clone()));
        let mut id = self.pick(&ids);
        if self.one_in(5) {
            id = id.to(self.pick(&[INT, UINT, LONG, ULONG]));
        }
        let (scalar, small) = (id.ty.scalar(), self.between(1, 9));
        let index = match self.below(24) {
            0 => id + small,
            1 => id * self.between(2, 5) + self.below(3),
            2 => self.known(items, scalar) - id,
            3 => (id.like(items) - id) * 2,
            4 => id + self.uniformly(true, |this| this.index_below(40, 1)).to(scalar),
            5 => (id.to(UINT) - small) & self.pick(&[15, 31, 255]),
            6 => {
                let last = self.known(items / 2, INT);
                builtin("clamp", [id.to(INT) - small, last.like(0), last])
            }
            7 => builtin("min", [id + small, self.known(items - 1, scalar)]),
            8 => (id + small) % self.known(items / 3 + 1, scalar),
            9 => id / self.known(small + 1, scalar),
            10 => id >> self.between(1, 3),
            11 => id ^ self.pick(&[1, 3, 8, 48]),
            12 => (id + 240).to(UCHAR),
            13 => (id + 120).to(CHAR).to(INT) + 128,
            14 => id.clone().equals(0).choose(id.like(0), id - 1),
            15 => (id.clone() >> 3) * 16 + (id & 7),
            16 => id * 37 % 251,
            17 => {
                let other = self.pick(&ids).to(scalar);
                other % 16 * self.known(small + 20, scalar) + id
            }
            // An id with its offset may wrap as an `int` or a `uint`.
            18 => query("get_global_id", 0).to(self.pick(&[INT, UINT])) & 255,
            19 => query("get_global_id", 0).to(self.pick(&[UINT, ULONG])) % self.pick(&[100, 128]),
            20 | 21 => {
                let increment = self.pick(&[1, 1, 1, 0, 2, 3]);
                id * self.known(increment, scalar)
            }
            _ => id,
        };
        match counter.filter(|_| !self.one_in(3) && !index.ty.scalar().is_promoted()) {
            None => index,
            Some(counter) => {
                let counter = counter.to(index.ty.scalar());
                match self.below(3) {
                    0 => index + counter,
                    1 => index * 4 + counter,
                    _ => counter % 8 * items + index,
                }
            }
        }
    }

    /// A permutation of the work-items.
    fn owner(&mut self) -> Expr {
        let Range { global: [width, height, _], dimensions, .. } = self.launch().range;
        let (items, me) = (self.launch().range.items(), self.launch().me.clone());
        let scalar = me.ty.scalar();
        match self.below(10) {
            0 => self.known(items - 1, scalar) - me,
            1 => (me + self.below(9)) % items,
            2 if !items.is_multiple_of(7) => me * 7 % items,
            3 if items.is_multiple_of(2) => me ^ 1,
            4..=6 if dimensions == 2 && width > 1 => {
                let ids = self.launch().coordinates.clone();
                ids[0].clone() * self.known(height, scalar) + ids[1].clone()
            }
            _ => me,
        }
    }

    /// A new buffer in which each work-item has so many elements side by side.
    pub(super) fn rows(&mut self, element: Type, slots: u32) -> Output {
        let (base, mut owner) = (self.buffer(element, Qualifier::None), self.owner());
        if self.one_in(8) {
            let increment = self.between(1, 2);
            owner = owner.clone() * self.known(increment, owner.ty.scalar());
        }
        Output { base, owner, slots, pitch: None }
    }

    /// Makes an output that later statements may read and write.
    pub(super) fn new_output(&mut self, element: Type) -> Output {
        let (items, slots) = (self.launch().range.items(), self.pick(&[1, 1, 1, 2, 3, 4]));
        let base = if self.has(Feature::ProgramScope) && self.is_modern() && self.one_in(3) {
            let array = self.variable_in(Space::Global, "g", element.array(items * slots), None);
            self.program.globals.push((array.clone(), None));
            Expr::from(&array)
        } else {
            let is_volatile = element.is_number() && self.one_in(16);
            self.buffer(element, if is_volatile { Qualifier::Volatile } else { Qualifier::None })
        };
        let output =
            Output { base, owner: self.owner(), slots, pitch: self.one_in(2).then_some(items) };
        self.launch().outputs.push(output.clone());
        output
    }

    /// A buffer that is only read, and is shared out as an output is.
    pub(super) fn input_like(&mut self, output: &Output) -> Output {
        Output { base: self.input(output.base.ty.element()), ..output.clone() }
    }

    /// An element that this work-item owns.
    pub(super) fn own_element(&mut self, depth: u32) -> Expr {
        let outputs = self.launch().outputs.clone();
        let output = if outputs.len() < 2 && self.one_in(2) || outputs.is_empty() {
            let element = self.shareable_type();
            self.new_output(element)
        } else {
            self.pick(&outputs)
        };
        output.slot(self.index_below(output.slots, depth))
    }

    /// Reads neighbouring elements, and writes them to neighbouring ones, each in a random order
    /// and with gaps.
    pub(super) fn neighbours(&mut self, _: &super::Context) -> Block {
        let (element, slots) = (self.shareable_type(), self.between(2, 6));
        let output = self.rows(if element.size() > 32 { INT.into() } else { element }, slots);
        let input = self.input_like(&output);
        let mut block = Block::new();
        for _ in 0..slots {
            let source = if self.one_in(4) { &output } else { &input };
            let mut value = source.slot(uint(self.below(slots)));
            if value.ty.is_number() && !self.one_in(3) {
                let other = input.slot(uint(self.below(slots)));
                value = self.combine(value, other);
            }
            block.push(output.slot(uint(self.below(slots))).assign(value));
        }
        block
    }
}
