//! What the host has said that its next launch must follow.

use super::design::Design;
use crate::card::executor::ListedLaunch;
use crate::shared::MAX_RECORD;
use crate::shared::message::{self, Leading};

/// The fields of that name in the launch's command.
#[derive(Debug, Default)]
pub struct Lead {
    pub after: Option<u32>,
    pub prologue: Vec<u8>,
}

impl Lead {
    /// Takes a kernel, by where its registers are, and a prologue. It refuses unless all their
    /// kernels end without help, which one that prints may not.
    pub fn set(
        &mut self,
        design: &Design,
        after: Option<u64>,
        prologue: &mut dyn Iterator<Item = ListedLaunch<'_>>,
    ) -> bool {
        let index_of = |csr_offset| {
            let needs_no_help = |&it: &usize| {
                design.never_waits[it] && design.kernels[it].printf_strings.is_empty()
            };
            design.kernel_at(csr_offset).filter(needs_no_help)?.try_into().ok()
        };
        self.clear();
        self.after = after.and_then(index_of);
        let mut suits = self.after.is_some() == after.is_some();
        while suits && let Some(ListedLaunch { csr_offset, invocation, args }) = prologue.next() {
            let launch = index_of(csr_offset).map(|kernel| Leading { kernel, invocation, args });
            launch.iter().for_each(|launch| message::append(launch, &mut self.prologue));
            // The rest of the record is for the launch itself.
            suits = launch.is_some() && self.prologue.len() <= MAX_RECORD / 2;
        }
        if !suits {
            self.clear();
        }
        suits
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.after.is_none() && self.prologue.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.after = None;
        self.prologue.clear();
    }
}
