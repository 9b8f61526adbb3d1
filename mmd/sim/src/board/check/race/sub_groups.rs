//! What the barriers of sub-groups order, in the group that is running.

use fabricl_format::abi::trace::resumed;

use crate::check::history::Record;

/// The sub-groups that have started. Each keeps a `T` while another runs.
#[derive(Default)]
pub struct SubGroups<T> {
    all: Vec<SubGroup<T>>,
    /// The number of the running one.
    pub number: usize,
}

#[derive(Default)]
struct SubGroup<T> {
    /// The global linear ids of its work-items.
    members: Vec<u64>,
    /// The last time before its latest fence of global memory, and of local.
    fences: [u64; 2],
    kept: T,
}

impl<T: Default> SubGroups<T> {
    /// A new group starts.
    #[inline]
    pub fn clear(&mut self) {
        self.all.clear();
    }

    /// Whether none has started, as in a kernel that does not use them.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn running(&mut self) -> &mut SubGroup<T> {
        self.all.resize_with(self.all.len().max(self.number + 1), SubGroup::default);
        &mut self.all[self.number]
    }

    /// A work-item of the running one starts.
    pub fn add(&mut self, item: u64) {
        self.running().members.push(item);
    }

    /// What the running one keeps.
    pub fn kept(&mut self) -> &mut T {
        &mut self.running().kept
    }

    /// It has passed a barrier with these bits of [`resumed`], after `time`. Returns its size.
    pub fn pass_barrier(&mut self, fences: u32, time: u64) -> usize {
        let running = self.running();
        for (last, flag) in
            running.fences.iter_mut().zip([resumed::GLOBAL_FENCE, resumed::LOCAL_FENCE])
        {
            if fences & flag != 0 {
                *last = time;
            }
        }
        running.members.len()
    }

    /// Whether a barrier of the running one lies between an access of this launch and now.
    #[inline]
    pub fn orders(&self, earlier: Record, is_local: bool) -> bool {
        self.all.get(self.number).is_some_and(|it| {
            earlier.stamp.time() <= it.fences[usize::from(is_local)]
                && it.members.contains(&earlier.maker.item())
        })
    }
}
