//! Makes a random program from a seed.
//!
//! Each program uses only some [`Feature`]s and a few types, so that those meet each other often,
//! and so that one which turns off an optimisation does not hide the rest. The programs are meant
//! to be valid by construction; the oracle has the last word.

mod accumulators;
mod atomics;
mod buffers;
mod calls;
mod channels;
mod control;
mod edges;
mod expressions;
mod groups;
mod kernels;
mod layouts;
mod lines;
mod places;
mod rows;
mod shifts;
mod statements;
mod sub_groups;
mod turns;
mod types;

use std::rc::Rc;

use clap::ValueEnum;

use self::buffers::Output;
use crate::program::*;

/// A part of the language that a program may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Feature {
    Vectors,
    Floats,
    Half,
    ApInt,
    Structs,
    Unions,
    Arrays,
    ShiftRegisters,
    Builtins,
    Jumps,
    Calls,
    Pointers,
    Barriers,
    Atomics,
    Locks,
    GroupFunctions,
    SubGroups,
    ProgramScope,
    Channels,
}

impl Feature {
    /// The programs in a hundred that have it.
    fn share(self) -> u32 {
        match self {
            Self::Half | Self::ApInt | Self::Channels => 10,
            Self::Floats | Self::Unions | Self::ShiftRegisters | Self::Locks | Self::SubGroups => {
                25
            }
            Self::Calls | Self::Pointers | Self::Barriers | Self::ProgramScope => 33,
            _ => 50,
        }
    }
}

/// The program of a seed, in which a lone kernel has `size` times the usual statements.
pub fn program(seed: u64, without: &[Feature], size: u32) -> Program {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut features = Feature::value_variants().to_vec();
    features.retain(|feature| random.u32(..100) < feature.share() && !without.contains(feature));
    let standard = ["CL1.2", "CL2.0", "CL3.0", "CL3.0"][random.usize(..4)];
    let mut generator = Generator {
        random,
        features,
        program: Program { standard, ..Program::default() },
        numbers: Vec::new(),
        records: Vec::new(),
        tables: Vec::new(),
        frame: Frame::default(),
        uniform: false,
        is_tangled: false,
    };
    generator.choose_types();
    match generator.has(Feature::Channels) {
        true => generator.pipeline(),
        false => generator.lone_kernel(size),
    }
    generator.program
}

/// What may be done with a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It may be assigned anywhere.
    State,
    /// It may only be read.
    Fixed,
    /// It may only be read, and is the same for a whole work-group.
    Uniform,
    /// It is the same for a whole work-group, and may be assigned where all of that is together.
    Common,
}

/// A place that is in scope.
#[derive(Clone)]
struct Binding {
    place: Expr,
    role: Role,
    /// For a counter, a number that it stays below.
    limit: Option<u32>,
}

/// The function that is being made.
#[derive(Default)]
struct Frame {
    scope: Vec<Binding>,
    /// The `uint` that values are folded into, so that they show in the results.
    hash: Option<Expr>,
    /// The statements that are still to be made. Compile time follows from it.
    fuel: u32,
    /// What only a launched kernel has.
    launch: Option<Launch>,
    locals: Vec<Variable>,
}

/// A kernel's launch, and the arguments that it has come to need.
struct Launch {
    range: Range,
    parameters: Vec<(Variable, Argument)>,
    /// The global ids, counted from the offset.
    coordinates: Vec<Expr>,
    /// The linear global id.
    me: Expr,
    /// The linear local id and the group's size, if the kernel works in groups.
    group: Option<(Expr, Expr)>,
    inputs: Vec<Expr>,
    outputs: Vec<Output>,
}

/// A statement that leaves the current block.
#[derive(Clone)]
struct Jump {
    statement: Statement,
    /// Whether it may skip a barrier, so that all work-items must take it or none.
    skips_barriers: bool,
}

/// Where a statement stands.
#[derive(Clone)]
struct Context {
    /// How many more blocks may nest.
    depth: u32,
    /// Whether every work-item of the group gets here.
    together: bool,
    /// About how often it runs in all, which is the oracle's cost.
    runs: u32,
    jumps: Vec<Jump>,
}

impl Context {
    /// Inside a construct that nothing may leave early.
    fn enclosed(&self) -> Self {
        Self { depth: self.depth.saturating_sub(1), jumps: Vec::new(), ..*self }
    }

    fn apart(self) -> Self {
        Self { together: false, ..self }
    }

    fn repeated(self, trips: u32) -> Self {
        Self { runs: self.runs.saturating_mul(trips), ..self }
    }
}

struct Generator {
    random: fastrand::Rng,
    features: Vec<Feature>,
    program: Program,
    /// The types that this program favours.
    numbers: Vec<Type>,
    records: Vec<Type>,
    /// Places at program scope that are only read.
    tables: Vec<Expr>,
    frame: Frame,
    /// Whether expressions must be the same for a whole work-group.
    uniform: bool,
    /// Whether they are in a loop of `goto`s, whose trips the source does not tell apart.
    is_tangled: bool,
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether the language has what OpenCL C 2.0 added.
    fn is_modern(&self) -> bool {
        self.program.standard != "CL1.2"
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.random.u32(..limit)
    }

    fn between(&mut self, least: u32, most: u32) -> u32 {
        self.random.u32(least..=most)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn weighted<T: Copy>(&mut self, choices: &[(u32, T)]) -> T {
        let mut rest = self.below(choices.iter().map(|(weight, _)| weight).sum());
        let is_chosen =
            |(weight, _): &&(u32, T)| rest.checked_sub(*weight).map(|it| rest = it).is_none();
        choices.iter().find(is_chosen).expect("the weights add up").1
    }

    fn id(&mut self) -> usize {
        self.program.ids += 1;
        self.program.ids - 1
    }

    fn variable_in(
        &mut self,
        space: Space,
        stem: &str,
        ty: Type,
        attribute: Option<String>,
    ) -> Variable {
        let id = self.id();
        Rc::new(Declared { id, name: format!("{stem}{id}"), ty, space, attribute })
    }

    fn variable(&mut self, stem: &str, ty: impl Into<Type>) -> Variable {
        self.variable_in(Space::Private, stem, ty.into(), None)
    }

    /// Declares a variable that only the caller knows of.
    fn define(&mut self, block: &mut Block, stem: &str, value: Expr) -> Expr {
        let variable = self.variable(stem, value.ty.clone());
        block.push(Statement::Declare(variable.clone(), Some(value)));
        Expr::from(&variable)
    }

    /// Declares a variable that what follows may use.
    fn introduce(&mut self, block: &mut Block, role: Role, value: Expr) -> Expr {
        let place = self.define(block, "v", value);
        self.bind(&place, role, None);
        place
    }

    fn bind(&mut self, place: &Expr, role: Role, limit: Option<u32>) {
        self.frame.scope.push(Binding { place: place.clone(), role, limit });
    }

    /// Forgets what `make` brings into scope.
    fn scoped<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.scope.len();
        let made = make(self);
        self.frame.scope.truncate(outer);
        made
    }

    /// Makes expressions that are the same for a whole work-group, if that is `wanted`.
    fn uniformly<T>(&mut self, wanted: bool, make: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.uniform;
        self.uniform |= wanted;
        let made = make(self);
        self.uniform = before;
        made
    }

    fn is_launched(&self) -> bool {
        self.frame.launch.is_some()
    }

    fn launch(&mut self) -> &mut Launch {
        self.frame.launch.as_mut().expect("the function is a launched kernel")
    }
}
