//! The values of the vector function.
//!
//! A linear value, which includes a uniform one, is one scalar. Any other is its *parts*: a vector
//! with an element for each lane, for each scalar in its type. So a `float4` is four vectors of
//! `float`, and its arithmetic is as wide as that of any other type. Some OpenCL vectors are kept in
//! [another order](super::packing).

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use crate::backend::analysis::divergence::Divergence;
use crate::backend::analysis::pointers::Memory;
use crate::backend::analysis::shape::{Shape, Shapes, UNIFORM};
use crate::backend::cost::{self, Prefetch, WRITTEN_OUT_ACCESSES};
use crate::backend::item::Item;
use crate::backend::target::Cpu;
use crate::ir::{Block, Builder, Kind, Module, Type, Value};

/// The scalar types in a type, in order.
pub fn leaves(ty: Type) -> Vec<Type> {
    match ty.kind() {
        Kind::Void => Vec::new(),
        _ if ty.is_composite() => {
            (0..ty.len()).flat_map(|index| leaves(ty.member(index))).collect()
        }
        _ => vec![ty],
    }
}

/// What stands for one value of the scalar function.
struct Definition<'m> {
    values: Vec<Value<'m>>,
    /// Stack variables that hold `values`, made when another block first needs them.
    variables: Vec<Value<'m>>,
}

/// Builds the vector form of an item function.
pub struct Widener<'a, 'm> {
    pub module: &'m Module,
    /// The scalar function.
    pub item: Item<'m>,
    /// Whether a chunk ends with its group's row.
    pub in_groups: bool,
    pub cpu: Cpu,
    pub lanes: u32,
    pub shapes: &'a Shapes<'m>,
    pub builder: Builder<'m>,
    /// The values that are kept as slices, and not as parts.
    pub packed: HashSet<Value<'m>>,
    /// The accesses to prefetch for.
    pub prefetches: HashMap<Value<'m>, Prefetch>,
    /// The stores that each lane makes on its own, with their slices, and all that is in those.
    pub updates: HashMap<Value<'m>, Vec<Value<'m>>>,
    pub sliced: HashSet<Value<'m>>,
    /// The lanes that hold a work-item.
    pub all_lanes: Value<'m>,
    /// The lanes that are running. There is always at least one.
    pub mask: Value<'m>,
    /// How many single lanes' accesses have been written out.
    written_out: Cell<u32>,
    definitions: RefCell<HashMap<Value<'m>, Definition<'m>>>,
    /// For each finished block of the scalar function, the block in which its work ends.
    tails: HashMap<Block<'m>, Block<'m>>,
}

impl<'a, 'm> Widener<'a, 'm> {
    /// Starts building, with the given lanes running.
    pub fn new(
        item: Item<'m>,
        builder: Builder<'m>,
        cpu: Cpu,
        divergence: &'a Divergence<'m>,
        packed: HashSet<Value<'m>>,
        mask: Value<'m>,
    ) -> Self {
        let (module, lanes) = (builder.module, mask.ty().len());
        let updates = cost::updates(divergence);
        Self {
            item,
            in_groups: item.sees_groups(),
            module,
            cpu,
            lanes,
            shapes: &divergence.shapes,
            builder,
            packed,
            prefetches: cost::prefetches(item, divergence),
            sliced: updates.values().flatten().copied().collect(),
            updates,
            all_lanes: mask,
            mask,
            written_out: Cell::new(0),
            definitions: RefCell::default(),
            tails: HashMap::new(),
        }
    }

    /// Whether lanes are likely to be missing, as they are behind a divergent branch.
    pub fn is_sparse(&self) -> bool {
        self.mask != self.all_lanes
    }

    /// Records what stands for a value.
    pub fn define(&self, original: Value<'m>, values: Vec<Value<'m>>) {
        self.definitions
            .borrow_mut()
            .insert(original, Definition { values, variables: Vec::new() });
    }

    /// Records that a block's values are all defined by the end of `tail`.
    pub fn finish_block(&mut self, original: Block<'m>, tail: Block<'m>) {
        self.tails.insert(original, tail);
    }

    /// What stands for a value. A definition need not dominate its uses any more, since its block
    /// can be jumped over, so values reach other blocks through variables.
    pub fn stored(&self, original: Value<'m>) -> Vec<Value<'m>> {
        let mut definitions = self.definitions.borrow_mut();
        let Some(definition) = definitions.get_mut(&original) else { return vec![original] };
        let Some(tail) =
            original.is_instruction().then(|| self.tails.get(&original.block())).flatten()
        else {
            return definition.values.clone();
        };
        if definition.variables.is_empty() {
            let builder = Builder::before(tail.terminator());
            for &value in &definition.values {
                let variable = builder.variable(value.ty());
                builder.store(value, variable);
                definition.variables.push(variable);
            }
        }
        definition.variables.iter().map(|&variable| self.builder.get(variable)).collect()
    }

    /// The types of what stands for a value.
    pub fn stored_types(&self, original: Value<'m>) -> Vec<Type<'m>> {
        if self.shapes.of(original).is_linear() {
            return vec![original.ty()];
        }
        leaves(original.ty()).into_iter().map(|leaf| leaf.vector(self.lanes)).collect()
    }

    /// The scalar that stands for a linear value.
    pub fn base(&self, original: Value<'m>) -> Value<'m> {
        assert!(self.shapes.of(original).is_linear(), "no scalar stands for the value");
        self.stored(original)[0]
    }

    /// The parts of any value.
    pub fn parts(&self, original: Value<'m>) -> Vec<Value<'m>> {
        match self.shapes.of(original) {
            UNIFORM => self
                .scalars(self.base(original))
                .into_iter()
                .map(|scalar| self.splat(scalar))
                .collect(),
            Shape::Linear(stride) => vec![self.series(self.base(original), stride)],
            _ if self.packed.contains(&original) => self.transpose(&self.stored(original), false),
            _ => self.stored(original),
        }
    }

    /// The one part of a scalar value.
    pub fn vector(&self, original: Value<'m>) -> Value<'m> {
        self.parts(original)[0]
    }

    /// A scalar if the value is uniform, or else its vector.
    pub fn narrowest(&self, original: Value<'m>) -> Value<'m> {
        if self.is_uniform(original) { self.base(original) } else { self.vector(original) }
    }

    /// Whether a value is the same in all lanes.
    pub fn is_uniform(&self, original: Value<'m>) -> bool {
        self.shapes.of(original) == UNIFORM
    }

    /// Copies an instruction of the scalar function, with other operands.
    pub fn copy(&self, instruction: Value<'m>, operands: &[Value<'m>]) -> Value<'m> {
        let copy = self.builder.copy(instruction, operands);
        // What `restrict` promises holds within a scope, whose declaration is not copied.
        ["alias.scope", "noalias"].into_iter().for_each(|kind| copy.set_metadata(kind, None));
        copy
    }

    /// An integer or a pointer, plus a 64-bit number.
    pub fn step(&self, from: Value<'m>, by: Value<'m>) -> Value<'m> {
        let b = &self.builder;
        if from.ty().is_pointer() {
            b.offset(from, by)
        } else {
            b.add(from, b.resize(by, from.ty(), true))
        }
    }

    /// A scalar in every lane.
    pub fn splat(&self, scalar: Value<'m>) -> Value<'m> {
        self.builder.splat(scalar, self.lanes)
    }

    /// The vector that starts at `base` and rises by `stride`.
    pub fn series(&self, base: Value<'m>, stride: i64) -> Value<'m> {
        let ty = self.module.int(base.ty().bits());
        let steps: Vec<_> = (0..i64::from(self.lanes)).map(|lane| ty.int(lane * stride)).collect();
        let steps = Value::vector(&steps);
        if base.ty().is_pointer() {
            self.builder.offset(base, steps)
        } else {
            self.builder.add(self.splat(base), steps)
        }
    }

    /// The scalars in a value.
    pub fn scalars(&self, whole: Value<'m>) -> Vec<Value<'m>> {
        match whole.ty() {
            ty if ty.is_void() => Vec::new(),
            ty if ty.is_composite() => (0..ty.len())
                .flat_map(|index| self.scalars(self.builder.member(whole, index)))
                .collect(),
            _ => vec![whole],
        }
    }

    /// A value from its scalars.
    pub fn assemble(
        &self,
        ty: Type<'m>,
        scalars: &mut dyn Iterator<Item = Value<'m>>,
    ) -> Value<'m> {
        if !ty.is_composite() {
            return scalars.next().expect("there is a scalar for each leaf");
        }
        (0..ty.len()).fold(ty.poison(), |whole, index| {
            self.builder.with_member(whole, index, self.assemble(ty.member(index), scalars))
        })
    }

    /// A mask as an integer with a bit for each lane.
    pub fn bits(&self, mask: Value<'m>) -> Value<'m> {
        self.builder.bitcast(mask, self.module.int(self.lanes))
    }

    /// Whether a mask holds any lane.
    pub fn any(&self, mask: Value<'m>) -> Value<'m> {
        self.builder.non_zero(self.bits(mask))
    }

    /// Whether one more access may be written out for every lane, which is slow to compile.
    pub fn may_write_out(&self) -> bool {
        self.written_out.replace(self.written_out.get() + self.lanes) < WRITTEN_OUT_ACCESSES
    }

    /// Whether every lane is running.
    pub fn is_full(&self) -> Value<'m> {
        self.runs(self.lanes)
    }

    /// Whether just the first so many lanes are running.
    pub fn runs(&self, lanes: u32) -> Value<'m> {
        let bits = self.bits(self.mask);
        self.builder.equal(bits, bits.ty().int((u64::MAX >> (u64::BITS - lanes)).cast_signed()))
    }

    /// Whether just one lane is running.
    pub fn is_lone(&self) -> Value<'m> {
        let (b, bits) = (&self.builder, self.bits(self.mask));
        b.equal(b.and(bits, b.sub(bits, bits.ty().int(1))), bits.ty().zero())
    }

    /// What a pointer points into.
    pub fn memory(&self, pointer: Value<'m>) -> Memory {
        Memory::of(self.item, pointer)
    }

    /// The running lanes in which a condition holds. In the others it may be poison.
    pub fn running_where(&self, condition: Value<'m>) -> Value<'m> {
        self.builder.select(self.mask, condition, self.mask.ty().zero())
    }

    /// Whether a condition holds in every running lane.
    pub fn holds_for_all(&self, condition: Value<'m>) -> Value<'m> {
        self.builder.not(self.any(self.running_where(self.builder.not(condition))))
    }
}
