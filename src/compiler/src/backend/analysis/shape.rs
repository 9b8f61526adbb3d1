//! How each value differs from one lane to the next.

use std::collections::{HashMap, HashSet};

use super::offsets::Offsets;
use crate::backend::calls::{once_does_for_all, takes_from_lone_lane};
use crate::ir::{Block, Opcode, Type, Value};
use crate::sub_group::{Operation, Span};

/// The kind of metadata on a private array that has room for every lane already.
pub const INTERLEAVED: &str = "fabricl.interleaved";

/// How deep an expression is searched for a proof that it does not wrap.
const PROOF_DEPTH: u32 = 8;

/// How a value differs between the lanes that are running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It rises by this much from each lane to the next, so one scalar stands for it: its value in
    /// lane 0, or what that would be if lane 0 were running.
    Linear(i64),
    /// It probably does, except at an edge or a wrap. This is only a guess, which an access to
    /// memory tests as it runs.
    Likely(i64),
    /// Nothing is known.
    Varying,
}

/// The shape of a value that is the same in all lanes.
pub const UNIFORM: Shape = Shape::Linear(0);

impl Shape {
    /// The known or likely step.
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear(stride) | Self::Likely(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    /// Whether a scalar stands for the value.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Linear(_))
    }

    /// The shape of a value that is one of two. One that is sometimes uniform, as a clamped index
    /// is, most likely follows the other.
    fn join(self, other: Self) -> Self {
        match (self.stride(), other.stride()) {
            _ if self == other => self,
            (Some(a), Some(b)) if a == b || a == 0 || b == 0 => Self::Likely(a | b),
            _ => Self::Varying,
        }
    }

    /// The shape of a value that is `self` in some lanes and another such value in the rest.
    fn mixed(self) -> Self {
        self.stride().filter(|&stride| stride != 0).map_or(Self::Varying, Self::Likely)
    }

    fn guess(self) -> Self {
        self.stride().map_or(Self::Varying, Self::Likely)
    }

    fn map(self, change: impl FnOnce(i64) -> Option<i64>) -> Self {
        let kind = if self.is_linear() { Self::Linear } else { Self::Likely };
        self.stride().and_then(change).map_or(Self::Varying, kind)
    }

    fn scale(self, factor: i64) -> Self {
        self.map(|stride| stride.checked_mul(factor))
    }

    fn plus(self, other: Self) -> Self {
        let sum = self.map(|stride| stride.checked_add(other.stride()?));
        if other.is_linear() { sum } else { sum.guess() }
    }

    /// Gives up on a stride that would wrap a type within any vector.
    fn fit(self, ty: Type) -> Self {
        let fits = |stride: i64| {
            (8..=64).contains(&ty.bits()) && stride.unsigned_abs() < 1 << (ty.bits() - 7)
        };
        if self == UNIFORM || (ty.is_int() || ty.is_pointer()) && self.stride().is_some_and(fits) {
            self
        } else {
            Self::Varying
        }
    }
}

/// The shapes of a function's values.
pub struct Shapes<'m> {
    lanes: u32,
    known: HashMap<Value<'m>, Shape>,
    /// The uniform values that are [probably 1](super::increments).
    increments: HashSet<Value<'m>>,
}

impl<'m> Shapes<'m> {
    /// Starts from the values that are not uniform of themselves.
    pub fn new(given: HashMap<Value<'m>, Shape>, lanes: u32) -> Self {
        Self { lanes, known: given, increments: HashSet::new() }
    }

    /// Has it guess that these values are 1.
    pub fn with_increments(self, increments: HashSet<Value<'m>>) -> Self {
        Self { increments, ..self }
    }

    /// Whether a value is guessed to be 1.
    pub fn is_increment(&self, value: Value<'m>) -> bool {
        self.increments.contains(&value)
    }

    /// The shape of a value. For an instruction with no result, [`UNIFORM`] means that running it
    /// once does for all lanes.
    pub fn of(&self, value: Value<'m>) -> Shape {
        self.known.get(&value).copied().unwrap_or(UNIFORM)
    }

    /// Goes through the function once, and says whether anything changed.
    pub(super) fn sweep(
        &mut self,
        blocks: &[Block<'m>],
        joins: impl Fn(Block<'m>, Block<'m>) -> bool,
    ) -> bool {
        let mut changed = false;
        for instruction in blocks.iter().flat_map(|block| block.instructions()) {
            let found = if instruction.is(Opcode::Phi) {
                self.phi(instruction, &joins)
            } else {
                self.derived(instruction)
            };
            let old = self.known.get(&instruction).copied();
            let new = old
                .map_or(found, |old| if old == UNIFORM { found } else { old.join(found) })
                .fit(instruction.ty());
            changed |= old != Some(new);
            self.known.insert(instruction, new);
        }
        changed
    }

    fn phi(&self, phi: Value<'m>, joins: impl Fn(Block<'m>, Block<'m>) -> bool) -> Shape {
        let incoming = phi.incoming();
        let seen = |value: &Value<'m>| {
            if value.is_instruction() {
                self.known.contains_key(value)
            } else {
                !value.is_undefined()
            }
        };
        let shapes =
            incoming.iter().map(|&(value, _)| value).filter(seen).map(|value| self.of(value));
        let shape = shapes.reduce(Shape::join).unwrap_or(UNIFORM);
        if incoming.iter().any(|&(_, from)| joins(from, phi.block())) {
            shape.mixed()
        } else {
            shape
        }
    }

    /// The shape that follows from the operands of an instruction that is no phi.
    pub fn derived(&self, instruction: Value<'m>) -> Shape {
        use Opcode::*;
        let opcode = instruction.opcode().expect("it is an instruction");
        match opcode {
            Alloca if instruction.metadata(INTERLEAVED).is_some() => return UNIFORM,
            Alloca => return Shape::Linear(lane_size(instruction).cast_signed()),
            AtomicRmw | AtomicCmpXchg => return Shape::Varying,
            Call if takes_from_lone_lane(instruction) => return UNIFORM,
            Call if !once_does_for_all(instruction) => return self.of_effect(instruction),
            _ => {}
        }
        let operands = instruction.operands();
        if operands.iter().all(|&operand| self.of(operand) == UNIFORM) {
            return UNIFORM;
        }
        let shape = |index: usize| self.of(operands[index]);
        match opcode {
            Add => shape(0).plus(shape(1)),
            Or if instruction.is_disjoint() => shape(0).plus(shape(1)),
            Sub => shape(0).plus(shape(1).scale(-1)),
            Trunc | Freeze | AddrSpaceCast => shape(0),
            PtrToInt | IntToPtr if operands[0].ty().bits() == 64 => shape(0),
            SExt | ZExt if self.exact_extension(instruction).is_some() => shape(0),
            SExt | ZExt => shape(0).guess(),
            Select if shape(0) == UNIFORM => shape(1).join(shape(2)),
            Select => shape(1).join(shape(2)).mixed(),
            GetElementPtr
                if operands[1..]
                    .iter()
                    .all(|&index| index.ty().bits() == 64 || self.of(index) == UNIFORM) =>
            {
                let terms = Offsets::of(instruction).terms;
                terms
                    .into_iter()
                    .fold(shape(0), |sum, (index, scale)| sum.plus(self.of(index).scale(scale)))
            }
            Call => match instruction.intrinsic().as_deref() {
                Some("smin" | "smax" | "umin" | "umax") => shape(0).join(shape(1)).guess(),
                Some("abs" | "ptrmask") => shape(0).guess(),
                _ => Shape::Varying,
            },
            _ if operands.len() == 2 => self.with_uniform(opcode, operands[0], operands[1]),
            _ => Shape::Varying,
        }
    }

    /// The shape of a call that has an effect. Only those of sub-groups give all lanes the same.
    fn of_effect(&self, call: Value<'m>) -> Shape {
        match Operation::of(call) {
            Some(Operation::Shuffle) if self.of(call.operand(2)) != UNIFORM => Shape::Varying,
            Some(Operation::Fold(span, _)) if span != Span::All => Shape::Varying,
            Some(_) => UNIFORM,
            None => Shape::Varying,
        }
    }

    /// The shape of a binary operation that keeps a pattern only if one operand is uniform.
    fn with_uniform(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Shape {
        use Opcode::*;
        let commutes = matches!(opcode, Mul | And | Or | Xor);
        let (left, right) =
            if commutes && self.of(left) == UNIFORM { (right, left) } else { (left, right) };
        let (shape, constant) = (self.of(left), right.as_int());
        let Some(stride) = shape.stride() else { return Shape::Varying };
        if self.of(right).stride() != Some(0) {
            return Shape::Varying;
        }
        let span = stride.saturating_abs().saturating_mul(self.lanes.into());
        let power = constant.filter(|shift| (0..63).contains(shift)).map(|shift| 1i64 << shift);
        // Whether blocks of this size are likely to hold whole vectors.
        let coarse = |size: Option<i64>| size.is_none_or(|size| size >= span);
        let low_bits =
            |bits: i64| bits & (span.cast_unsigned().next_power_of_two() - 1).cast_signed();
        match (opcode, constant, power) {
            (Mul, Some(factor), _) | (Shl, _, Some(factor)) => shape.scale(factor),
            (Mul, ..) if self.is_increment(right) => shape.guess(),
            (Xor, Some(-1), _) => shape.scale(-1),
            (LShr | AShr, _, Some(divisor)) if stride % divisor == 0 => {
                Shape::Likely(stride / divisor)
            }
            (Mul | Shl, ..) if stride == 0 => Shape::Likely(0),
            (LShr | AShr, ..) if coarse(power) => Shape::Likely(0),
            (UDiv | SDiv, ..) if coarse(constant) => Shape::Likely(0),
            (URem | SRem, ..) if coarse(constant) => shape.guess(),
            (And, Some(mask), _) if low_bits(mask) == 0 => Shape::Likely(0),
            (And, ..) if constant.is_none_or(|mask| low_bits(!mask) < stride.abs()) => {
                shape.guess()
            }
            (Or | Xor, ..) if constant.is_none_or(|bits| low_bits(bits) < stride.abs().max(1)) => {
                shape.guess()
            }
            _ => Shape::Varying,
        }
    }

    /// If a `sext` or `zext` is linear because its operand does not wrap between lanes, whether
    /// that holds of the operand as a signed number.
    pub fn exact_extension(&self, extension: Value<'m>) -> Option<bool> {
        let holds =
            |signed| self.is_exact(extension.operand(0), signed, PROOF_DEPTH).then_some(signed);
        let signed = extension.is(Opcode::SExt);
        holds(signed).or_else(|| (!signed && extension.is_non_negative()).then(|| holds(true))?)
    }

    /// Whether a value is linear as a true integer, with nothing wrapped.
    fn is_exact(&self, value: Value<'m>, signed: bool, depth: u32) -> bool {
        use Opcode::*;
        let shape = self.of(value);
        if shape == UNIFORM || !value.is_instruction() {
            return true;
        }
        let keeps = match value.opcode() {
            Some(Add | Sub) => value.never_wraps(signed),
            Some(Mul | Shl) => {
                value.never_wraps(signed)
                    && (signed || value.operand(1).as_int().is_some_and(|c| c >= 0))
            }
            Some(Or) => value.is_disjoint(),
            _ => false,
        };
        keeps
            && shape.is_linear()
            && depth > 0
            && value.operands().into_iter().all(|operand| self.is_exact(operand, signed, depth - 1))
    }
}

/// The room that each lane's copy of a private variable takes.
pub fn lane_size(alloca: Value) -> u64 {
    let size = alloca.allocated_size().expect("sizes were checked to be constant");
    size.max(1).next_multiple_of(alloca.alignment().into())
}
