//! The few calls that all sub-group functions are made of.
//!
//! The builtins are written in these, and the back end gives them their meaning. A *lane* is a
//! work-item's place in its sub-group.

use fabricl_format::language::{DEFAULT_SUB_GROUP_SIZE, SUB_GROUP_SIZES};

use crate::ir::{Attribute, Builder, Function, Type, Value};

/// How the name of each call here starts.
pub const PREFIX: &str = "fabricl.sub_group.";

/// `i32 ()`: the work-item's lane.
pub const LANE: &str = "fabricl.sub_group.lane";
/// `i32 ()`: the number of its sub-group in the work-group.
pub const NUMBER: &str = "fabricl.sub_group.number";
/// `i32 ()`: the size of the kernel's full sub-groups.
pub const FULL_SIZE: &str = "fabricl.sub_group.full_size";
/// `void ()`: lets the other work-items of the group run.
pub const PAUSE: &str = "fabricl.sub_group.pause";

/// `i1 ()`: false, which nothing knows until the loops that it holds together have served.
pub const NEVER: &str = "__fabricl_never";

/// A kernel's metadata for the size that it requires of its sub-groups.
pub const REQUIRED_SIZE: &str = "intel_reqd_sub_group_size";
/// Its option for the number of them that it requires in a work-group.
pub const REQUIRED_COUNT: &str = "fabricl.sub_groups";

/// Something that the work-items of a sub-group do together: `R (i1 active, T value, i32 argument)`.
///
/// Only the *active* ones bring a value. `R` is `T`, unless it is said to be a mask, which is an `i64`
/// with a bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The mask of the lanes whose `i1` is set.
    Ballot,
    /// A ballot that serves only to check that as many lanes are active as the argument says.
    RollCall,
    /// A ballot that serves only to check that the argument is the same in all active lanes.
    Agreement,
    /// A ballot that orders accesses to memory. The argument has the fence flags.
    Barrier,
    /// The value of the first active lane.
    First,
    /// The value of the lane that the argument names, or zero if there is no such active one.
    Shuffle,
    /// The values combined.
    Fold(Span, Combiner),
}

/// Whose values a [fold](Operation::Fold) combines for a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    All,
    /// Those of its cluster, whose size is the argument.
    Cluster,
    /// Those up to its own.
    Inclusive,
    /// Those before its own.
    Exclusive,
}

/// How a fold combines two numbers. For floating-point ones, the signed forms count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    Add,
    Mul,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

impl Operation {
    fn all() -> impl Iterator<Item = Self> {
        use Combiner::*;
        let combiners = [Add, Mul, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor];
        let spans = [Span::All, Span::Cluster, Span::Inclusive, Span::Exclusive];
        let folds =
            spans.into_iter().flat_map(move |span| combiners.map(|it| Self::Fold(span, it)));
        [Self::Ballot, Self::RollCall, Self::Agreement, Self::Barrier, Self::First, Self::Shuffle]
            .into_iter()
            .chain(folds)
    }

    fn word(self) -> String {
        match self {
            Self::Fold(span, combiner) => format!("{span:?}{combiner:?}"),
            _ => format!("{self:?}"),
        }
    }

    /// The name of its function for a type, which is spelt as in an intrinsic's name.
    pub fn symbol(self, ty: &str) -> String {
        format!("{PREFIX}{}.{ty}", self.word())
    }

    /// The one whose function has this name.
    pub fn named(symbol: &str) -> Option<Self> {
        let (word, _) = symbol.strip_prefix(PREFIX)?.split_once('.')?;
        Self::all().find(|operation| operation.word() == word)
    }

    /// The one that an instruction calls.
    pub fn of(instruction: Value) -> Option<Self> {
        Self::named(&instruction.callee()?.name())
    }

    /// Whether its result is a mask.
    pub fn gives_mask(self) -> bool {
        matches!(self, Self::Ballot | Self::RollCall | Self::Agreement | Self::Barrier)
    }

    /// Whether it only states a rule, and so goes unless that is checked.
    pub fn is_rule(self) -> bool {
        matches!(self, Self::RollCall | Self::Agreement)
    }

    /// Tells LLVM that calls of its function are neither to be merged nor put under new conditions.
    /// They seem to have an effect, so that each stays in its order among the others.
    pub fn describe(self, function: Function) {
        function.add(&[Attribute::Convergent, Attribute::NoMerge, Attribute::NoUnwind]);
        if self != Self::Barrier {
            function.add(&[Attribute::InaccessibleMemoryOnly]);
        }
    }

    /// Builds a call of it.
    pub fn call<'m>(self, b: &Builder<'m>, arguments: [Value<'m>; 3]) -> Value<'m> {
        let types = arguments.map(Value::ty);
        let result = if self.gives_mask() { b.module.int(64) } else { types[1] };
        let function = b.module.declare(&self.symbol(&suffix(types[1])), result.function(&types));
        self.describe(function);
        b.call(function, &arguments)
    }
}

fn suffix(ty: Type) -> String {
    let vector = if ty.is_vector() { format!("v{}", ty.len()) } else { String::new() };
    format!("{vector}{}{}", if ty.scalar().is_float() { 'f' } else { 'i' }, ty.scalar().bits())
}

/// Whether an instruction calls an [`Operation`].
pub fn is_operation(instruction: Value) -> bool {
    Operation::of(instruction).is_some()
}

/// Whether an instruction is a [`PAUSE`].
pub fn is_pause(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == PAUSE)
}

/// Whether other work-items of the group may run during an instruction that is no barrier.
pub fn gives_way(instruction: Value) -> bool {
    is_operation(instruction) || is_pause(instruction)
}

/// A kernel's [`REQUIRED_SIZE`].
pub fn required_size(kernel: Function) -> Option<u32> {
    kernel.metadata(REQUIRED_SIZE)?.items().first()?.constant()?.as_uint()?.try_into().ok()
}

/// The size of a kernel's full sub-groups, or the one that it requires in vain.
pub fn size(kernel: Function) -> Result<u32, u32> {
    let size = required_size(kernel).unwrap_or(DEFAULT_SUB_GROUP_SIZE);
    if SUB_GROUP_SIZES.contains(&size) { Ok(size) } else { Err(size) }
}
