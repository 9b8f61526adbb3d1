//! What the passes work on.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::cost::LanePlan;
use super::interface::{Kernel, KernelInfo, Options};
use super::item::Item;
use super::sites::Sites;
use crate::error::{Error, Result};
use crate::ir::{Function, Machine, Module};

/// A module and its kernels, on their way through the back end.
pub struct Program<'a> {
    pub module: &'a mut Module,
    pub options: &'a Options,
    pub kernels: Vec<KernelState<'a>>,
    pub machine: Rc<Machine>,
    pub sites: Sites,
}

/// What passes have found out about one kernel. It holds no handle, as LLVM's passes void those.
pub struct KernelState<'a> {
    pub kernel: &'a Kernel,
    /// The name of its item function.
    pub item: String,
    /// For each parameter that is a structure, its size and alignment.
    pub by_value: Vec<Option<(u64, u32)>>,
    /// The parameters that are images.
    pub images: Vec<usize>,
    /// The name of each parameter, if checks need it and the source gives it.
    pub argument_names: Vec<String>,
    /// The parameters that are `restrict`, if checks need that.
    pub restricted: Vec<usize>,
    /// What each work-item has in its sub-group's tray, if they take turns.
    pub tray_bytes_per_item: Option<u64>,
    /// The name of its window function, if it has one.
    pub window: Option<String>,
    pub plan: LanePlan,
    pub regions: Regions,
    pub info: KernelInfo,
}

impl KernelState<'_> {
    /// Adopts a plan for its lanes, or a reason to have none, and turns its item function so that
    /// the lanes lie along dimension 0.
    pub fn set_plan(&mut self, item: Item, plan: Result<LanePlan, String>) {
        self.info.remark = match &plan {
            Ok(LanePlan { lanes, axis: 0, .. }) => format!("vectorised across {lanes} work-items"),
            Ok(LanePlan { lanes, axis, .. }) => {
                format!("vectorised across {lanes} work-items of dimension {axis}")
            }
            Err(why) => format!("not vectorised across work-items: {why}"),
        };
        item.transpose(self.plan.axis);
        self.plan = plan.unwrap_or(LanePlan::SCALAR);
        item.transpose(self.plan.axis);
        self.info.lanes = self.plan.lanes;
    }

    /// Refuses the kernel if its variables of some kind take more than the limit.
    pub fn limit(&self, what: &str, bytes: u64, limit: u64) -> Result<()> {
        if bytes <= limit {
            return Ok(());
        }
        let name = &self.kernel.function;
        let why =
            format!("the {what} of kernel {name} take {bytes} bytes, and the limit is {limit}");
        Err(Error::new(why))
    }
}

/// The stretches of an item function between its barriers. Region 0 is its start.
pub struct Regions {
    /// What each region may return, apart from [`END`](super::item::END).
    pub next: Vec<BTreeSet<u32>>,
    /// The place in the source of the barrier before each region.
    pub sites: Vec<Option<String>>,
    /// The distance between frames; 0 if there is no barrier.
    pub frame_bytes: u64,
    /// The size of what the whole group keeps.
    pub kept_bytes: u64,
    /// Whether all calls of a region are certain to return the same.
    pub lockstep: bool,
    /// Set if some regions start where work-items take turns.
    pub turns: Option<Turns>,
}

/// The regions behind barriers come first, then those behind exchanges, then those behind pauses.
#[derive(Clone, Copy)]
pub struct Turns {
    /// The size of a full sub-group.
    pub lanes: u32,
    pub first_exchange: u32,
    pub first_pause: u32,
}

impl Default for Regions {
    /// Those of a function that has no barrier.
    fn default() -> Self {
        let (next, sites) = (vec![BTreeSet::new()], vec![None]);
        Self { next, sites, frame_bytes: 0, kept_bytes: 0, lockstep: true, turns: None }
    }
}

impl<'a> Program<'a> {
    /// Takes on a module, for the target that the options name.
    pub fn new(
        module: &'a mut Module,
        kernels: &'a [Kernel],
        options: &'a Options,
    ) -> Result<Self> {
        let machine = options.cpu.machine(options.optimise)?;
        module.set_target(&machine);
        let state = |kernel| KernelState {
            kernel,
            item: String::new(),
            by_value: Vec::new(),
            images: Vec::new(),
            argument_names: Vec::new(),
            restricted: Vec::new(),
            tray_bytes_per_item: None,
            window: None,
            plan: LanePlan::SCALAR,
            regions: Regions::default(),
            info: KernelInfo::default(),
        };
        let kernels = kernels.iter().map(state).collect();
        Ok(Self { module, options, kernels, machine, sites: Sites::default() })
    }

    /// Each kernel, with its item function.
    pub fn items(&mut self) -> impl Iterator<Item = (Item<'_>, &mut KernelState<'a>)> {
        let module = &*self.module;
        self.kernels.iter_mut().map(move |state| {
            let function = module.function(&state.item).expect("item functions are kept");
            (Item { function }, state)
        })
    }

    /// The item functions of the kernels that are to be vectorised, each with its number of lanes.
    pub fn wide_items(&mut self) -> impl Iterator<Item = (Item<'_>, u32)> {
        self.items().map(|(item, state)| (item, state.plan.lanes)).filter(|&(_, lanes)| lanes > 1)
    }

    /// The entry points, once they are built, each with its number of lanes.
    pub fn entries(&self) -> impl Iterator<Item = (Function<'_>, u32)> {
        self.kernels.iter().map(|state| {
            let entry = self.module.function(&state.kernel.entry).expect("entry points are kept");
            (entry, state.plan.lanes)
        })
    }

    /// Runs LLVM's passes, written as for `opt -passes=`.
    pub fn run_llvm(&mut self, passes: &str) -> Result<()> {
        Ok(self.module.run_passes(&self.machine, passes)?)
    }
}
