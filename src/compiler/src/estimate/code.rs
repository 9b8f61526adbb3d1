//! What the model reads off a kernel's code before it follows that: its loops, lines and attributes.

use std::collections::HashMap;

use fabricl_format::estimate::Place;
use fabricl_format::options::Options;

use super::hints::Hints;
use crate::backend::Graph;
use crate::ir::{Block, Function, Module, Value};
use crate::spirv;

/// The attributes by which kernels keep the options that only estimates heed.
const REASSOCIATE: &str = "fabricl-reassociate";
const CLOCK: &str = "fabricl-clock-mhz";

/// How many instructions before one without a line are looked at, to find that of a call to a library.
const LOOK_BACK: usize = 256;

/// A kernel, after [`super::sites::prepare`]. Blocks are known by their numbers in its graph.
pub struct Code<'m> {
    pub function: Function<'m>,
    pub graph: Graph<'m>,
    pub hints: Hints,
    /// The loops, by their headers.
    pub loops: HashMap<usize, SourceLoop>,
    /// The blocks outside all loops, and the headers of the outermost loops.
    pub members: Vec<usize>,
    /// The instructions of each block, with their sites.
    pub bodies: Vec<Vec<(u32, Value<'m>)>>,
    /// What a report calls each block.
    pub block_numbers: Vec<u32>,
    pub is_ndrange: bool,
    pub may_reassociate: bool,
    instructions: Vec<Value<'m>>,
}

/// A loop of the source.
#[derive(Default)]
pub struct SourceLoop {
    pub place: Place,
    pub hints: Hints,
    /// Its own blocks, and the headers of the loops directly inside it.
    pub members: Vec<usize>,
    /// The blocks that branch back to its header.
    pub latches: Vec<usize>,
    pub tests_last: bool,
}

/// Notes those options on a module's kernels, beside any that their objects were compiled with.
pub fn keep_options(module: &Module, options: &Options) {
    let clock = options.clock_mhz.map(|clock| (CLOCK, clock.to_string()));
    for (key, value) in
        options.reassociate.then(|| (REASSOCIATE, String::new())).into_iter().chain(clock)
    {
        let kernels = module.definitions().into_iter().filter(|it| it.is_kernel());
        kernels.for_each(|kernel| kernel.set_option(key, Some(&value)));
    }
}

/// The name in the source of the function that a call calls, or that of an intrinsic.
pub fn callee_name(call: Value<'_>) -> Option<String> {
    let symbol = call.callee()?.name();
    let demangled = || {
        let rest = symbol.strip_prefix("_Z")?;
        let (length, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        Some(rest.get(..length.parse().ok()?)?.to_owned())
    };
    call.intrinsic().or_else(demangled).or(Some(symbol))
}

fn place_of(instruction: Value<'_>) -> Option<Place> {
    let from_spirv = || {
        let items = instruction.metadata(spirv::LINE)?.items();
        Some((items.first()?.text()?, items.get(1)?.constant()?.as_uint()?.try_into().ok()?))
    };
    instruction.source_line().or_else(from_spirv).map(|(file, line)| Place { file, line })
}

fn tells_items_apart(instruction: Value<'_>) -> bool {
    callee_name(instruction).is_some_and(|name| {
        let is_id = name.starts_with("get_") && name.ends_with("_id");
        is_id || name == "barrier" || name.trim_start_matches("async_").starts_with("work_group_")
    })
}

impl<'m> Code<'m> {
    pub fn of(function: Function<'m>) -> Self {
        let (graph, hints) = (Graph::of(function), Hints::of(function.value()));
        let instructions = function.instructions();
        let mut bodies = vec![Vec::new(); graph.blocks.len()];
        for (site, &instruction) in (0..).zip(&instructions) {
            if let Some(block) = graph.node_of(instruction) {
                bodies[block].push((site, instruction));
            }
        }
        let numbers: HashMap<_, _> = function.blocks().into_iter().zip(0..).collect();
        let is_task = hints.has("task") || hints.number("max_global_work_dim") == Some(0);
        let mut code = Self {
            function,
            block_numbers: graph.blocks.iter().map(|block| numbers[block]).collect(),
            is_ndrange: !is_task && instructions.iter().any(|&it| tells_items_apart(it)),
            may_reassociate: function.option(REASSOCIATE).is_some(),
            graph,
            hints,
            loops: HashMap::new(),
            members: Vec::new(),
            bodies,
            instructions,
        };
        for block in 0..code.graph.blocks.len() {
            let mut around = code.graph.flow.header[block];
            if around == Some(block) {
                code.loops.insert(block, code.read_loop(block));
                around = code.graph.flow.outer[block];
            }
            let around = around.and_then(|header| code.loops.get_mut(&header));
            around.map_or(&mut code.members, |it| &mut it.members).push(block);
        }
        code
    }

    fn read_loop(&self, header: usize) -> SourceLoop {
        let flow = &self.graph.flow;
        let mut latches = flow.predecessors[header].clone();
        latches.retain(|&from| flow.is_in_loop(from, header));
        let blocks = || latches.iter().map(|&latch| self.graph.blocks[latch]);
        let ends = || blocks().map(Block::terminator);
        let properties = blocks().map(Block::loop_properties).find(|it| !it.is_empty());
        let properties = properties.unwrap_or_default();
        let stated = properties.iter().find_map(|it| it.line());
        let tested = || self.bodies[header].iter().rev().find_map(|it| place_of(it.1));
        let place = stated.map(|(file, line)| Place { file, line });
        let leaves = |&to: &usize| !flow.is_in_loop(to, header);
        SourceLoop {
            place: place.or_else(tested).or_else(|| ends().find_map(place_of)).unwrap_or_default(),
            hints: Hints::of_loop(&properties),
            members: vec![header],
            tests_last: latches.iter().any(|&latch| flow.successors[latch].iter().any(leaves)),
            latches,
        }
    }

    /// The line of a site, if it has one.
    pub fn place(&self, site: u32) -> Option<Place> {
        let so_far = self.instructions.get(..=site as usize)?;
        so_far.iter().rev().take(LOOK_BACK).find_map(|&it| place_of(it))
    }

    /// Where the kernel is defined.
    pub fn start(&self) -> Option<Place> {
        let first = || self.instructions.iter().find_map(|&it| place_of(it));
        place_of(self.function.value()).or_else(first)
    }

    /// The clock that the options or the kernel's attributes ask for.
    pub fn clock_mhz(&self) -> Option<u32> {
        let own = self.hints.positive("scheduler_target_fmax_mhz");
        let own = own.and_then(|clock| u32::try_from(clock).ok());
        own.or_else(|| self.function.option(CLOCK)?.parse().ok()).map(|it| it.clamp(1, 2000))
    }
}
