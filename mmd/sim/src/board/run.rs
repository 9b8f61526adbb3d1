//! The range of one launch, or of one replica of an autorun kernel.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use fabricl_format::abi::{Autorun, Entry, Launch, Worker};
use fabricl_format::finding::Finding;
use fabricl_format::order::Order;
use fabricl_format::registers::Invocation;
use fabricl_sim::shared::message::Argument;

use crate::groups::Groups;
use crate::printf::PrintfBuffer;
use crate::profile::Tally;
use crate::shuffle::Shuffle;
use crate::touches::Touches;

/// The ids of an autorun kernel wrap around after so many work-items.
const AUTORUN_ITEMS: u64 = 1 << 32;

/// See the module's description.
pub struct Run {
    /// The state of its printf buffer.
    pub printf: PrintfBuffer,
    /// The kernel's index in the autodiscovery string. `None` for an autorun kernel.
    pub launched: Option<u32>,
    /// How many work-groups it has.
    pub groups: u64,
    /// How many launches it stands for, one after another. If several, each has one group, and an
    /// equal part of the arguments.
    pub rounds: usize,
    /// The groups' order, if it is not the usual one.
    pub shuffle: Option<Shuffle>,
    /// Which of them tasks have taken.
    pub shares: Groups,
    /// How many cycles of RTL it has lasted. 0 if it is timed by the host's clock.
    pub cycles: AtomicU64,
    /// For checking: what the runtime has said of its pointer arguments.
    pub arguments: Vec<Argument>,
    /// For checking: its place among the application's commands, if the runtime has said.
    pub order: Option<Order>,
    /// For checking: how it has used those that overlap.
    pub touches: Touches,
    /// For a profile: what it has counted, once it has begun.
    pub tally: OnceLock<Box<Tally>>,
    launch: Launch,
    args: Box<[u8]>,
    failure: OnceLock<Box<Finding>>,
    /// Why it will have failed when it ends. That has been reported already.
    flaw: OnceLock<String>,
}

/// The global ids of a range.
#[derive(Clone, Copy)]
pub struct Ids {
    size: [u64; 3],
    offset: [u64; 3],
}

impl Ids {
    /// The id of the work-item that has this global linear id.
    pub fn global_id(self, linear: u64) -> [u64; 3] {
        let [x, y, _] = self.size.map(|size| size.max(1));
        let position = [linear % x, linear / x % y, linear / x / y];
        std::array::from_fn(|d| self.offset[d].wrapping_add(position[d]))
    }
}

// SAFETY: the only pointer, `launch.args`, points into `args`, which never changes.
unsafe impl Send for Run {}
// SAFETY: as above.
unsafe impl Sync for Run {}

impl Run {
    /// A launch of the kernel with this index in the autodiscovery string.
    #[inline]
    pub fn launch(kernel: u32, range: &Invocation, args: &[u8]) -> Self {
        let args = Box::<[u8]>::from(args);
        let launch = Launch {
            global_size: range.global_size.map(u64::from),
            local_size: range.local_size.map(u64::from),
            groups: range.num_groups.map(u64::from),
            global_offset: range.global_offset,
            args: args.as_ptr(),
            work_dim: range.work_dim,
            compute_id: [0; 3],
        };
        Self::new(Some(kernel), launch, args)
    }

    /// A replica of an autorun kernel. Its groups lie in a row along dimension 0.
    pub fn autorun(autorun: &Autorun, compute_id: [u32; 3]) -> Self {
        let (size @ [x, y, z], args) = (autorun.group_size.map(u64::from), Box::<[u8]>::default());
        let groups = if autorun.counts_groups { AUTORUN_ITEMS / x.max(1) } else { 1 };
        let launch = Launch {
            global_size: [x * groups, y, z],
            local_size: size,
            groups: [groups, 1, 1],
            global_offset: [0; 3],
            args: args.as_ptr(),
            work_dim: if z > 1 { 3 } else { 1 + u32::from(y > 1) },
            compute_id,
        };
        Self::new(None, launch, args)
    }

    #[inline]
    fn new(launched: Option<u32>, launch: Launch, args: Box<[u8]>) -> Self {
        let empty = launch.global_size.contains(&0) || launch.local_size.contains(&0);
        let groups = if empty { 0 } else { product(launch.groups) };
        Self {
            printf: PrintfBuffer::default(),
            launched,
            groups,
            rounds: 1,
            shuffle: None,
            shares: Groups::new(groups),
            cycles: AtomicU64::new(0),
            arguments: Vec::new(),
            order: None,
            touches: Touches::default(),
            tally: OnceLock::new(),
            launch,
            args,
            failure: OnceLock::new(),
            flaw: OnceLock::new(),
        }
    }

    /// The argument registers.
    pub fn args(&self) -> &[u8] {
        &self.args
    }

    /// What the runtime has said of the argument with this index.
    pub fn argument(&self, index: u32) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.index == index)
    }

    /// How its work-items are numbered.
    pub fn ids(&self) -> Ids {
        Ids { size: self.launch.global_size, offset: self.launch.global_offset }
    }

    /// The sizes of its range and of its groups.
    pub fn sizes(&self) -> [[u64; 3]; 2] {
        [self.launch.global_size, self.launch.local_size]
    }

    /// The work-items in a full group.
    pub fn group_items(&self) -> u64 {
        product(self.launch.local_size)
    }

    /// The work-items in the whole range, over all rounds.
    pub fn items(&self) -> u64 {
        product(self.launch.global_size).saturating_mul(self.rounds as u64)
    }

    /// Runs groups.
    ///
    /// # Safety
    /// `entry` must be its kernel's, and `worker` of a workspace made for it, which nothing else uses.
    #[inline]
    pub unsafe fn execute(&self, entry: Entry, worker: &Worker, groups: Range<u64>) {
        // SAFETY: the launch and the worker are as the calling convention requires. What the kernel
        // then does can harm only this process.
        let call = |launch: &Launch, first, count| unsafe { entry(launch, worker, first, count) };
        let launch = &self.launch;
        match &self.shuffle {
            None if self.rounds > 1 => {
                let bytes = self.args.len() / self.rounds;
                for round in 0..self.rounds {
                    call(&Launch { args: self.args[round * bytes..].as_ptr(), ..*launch }, 0, 1);
                }
            }
            None => call(launch, groups.start, groups.end - groups.start),
            Some(shuffle) => groups.for_each(|position| call(launch, shuffle.group(position), 1)),
        }
    }

    /// Fails it, and drops the groups that no task has taken. The caller must have groups of its
    /// own still to account for.
    pub fn fail(&self, finding: Finding) {
        self.failure.get_or_init(|| finding.into());
        self.shares.drop_rest();
    }

    /// Lets it go on, but has it count as failed, for a reason that has been reported.
    pub fn fail_at_end(&self, reason: impl FnOnce() -> String) {
        self.flaw.get_or_init(reason);
    }

    /// The first such reason.
    pub fn flaw(&self) -> Option<&String> {
        self.flaw.get()
    }

    /// Why it was cut short, if it was.
    pub fn failure(&self) -> Option<&Finding> {
        self.failure.get().map(Box::as_ref)
    }
}

fn product(sizes: [u64; 3]) -> u64 {
    sizes.into_iter().fold(1, u64::saturating_mul)
}
