//! Launching the loaded design's kernels, and learning how they ended.

mod circuit;
mod range;
mod shadow;

use std::sync::Arc;

use fabricl_format::autodiscovery::Design;
use fabricl_format::registers::{KernelMap, STATUS, status};

pub use range::Range;

use crate::library::Port;
use crate::window::{self, Window};
use crate::{Error, ErrorKind, Result};
use circuit::{Block, Circuit};

/// One launch of a kernel.
#[derive(Debug, Clone, Copy)]
pub struct Launch<'a> {
    /// Its work-items.
    pub range: Range,
    /// Its arguments as the registers take them, the two hidden ones of printf included.
    pub args: &'a [u8],
    /// The buffer that those two describe.
    pub printf: Option<PrintfBuffer>,
}

/// A block of global memory that a kernel writes printf records to.
#[derive(Debug, Clone, Copy)]
pub struct PrintfBuffer {
    /// Its address, with or without tags.
    pub address: u64,
    /// Its size in bytes.
    pub size: u32,
}

/// News of a kernel's oldest launch.
#[derive(Debug)]
pub enum Report {
    /// It filled its printf buffer with these records, and has been resumed.
    Printf(Vec<u8>),
    /// It has ended.
    Finished(Finished),
}

/// How a launch ended.
#[derive(Debug)]
pub struct Finished {
    /// Whether it ran to its end.
    pub result: Result<()>,
    /// When it began and ended, in nanoseconds of `CLOCK_MONOTONIC`, if the board says.
    pub times: Option<(u64, u64)>,
    /// The records left in its printf buffer.
    pub printf: Vec<u8>,
}

/// The kernels of the loaded design, and the window that reaches them.
pub(crate) struct Kernels {
    pub window: Window,
    design: Arc<Design>,
    /// Learnt from the first kernel's status when first needed.
    map: Option<&'static KernelMap>,
    circuits: Vec<Circuit>,
    /// A reset failed, so launches that were given up on may still be counted as finished.
    needs_reset: bool,
}

impl Kernels {
    /// The state of a design that has just been reset.
    pub fn new(design: Arc<Design>) -> Self {
        let circuits = design.kernels.iter().map(|_| Circuit::default()).collect();
        Self { window: Window::default(), design, map: None, circuits, needs_reset: false }
    }

    /// As [`new`](Self::new), but keeps the circuits' allocations. No launch may be unreported.
    pub fn replace(&mut self, design: Arc<Design>) {
        self.circuits.resize_with(design.kernels.len(), Circuit::default);
        self.circuits.iter_mut().for_each(Circuit::forget_registers);
        self.window.forget();
        (self.design, self.map, self.needs_reset) = (design, None, false);
    }

    /// Until the register map is known, there is room for the one launch that will find it out.
    pub fn room(&self, index: usize) -> usize {
        let Some((circuit, kernel)) = self.circuits.get(index).zip(self.design.kernels.get(index))
        else {
            return 0;
        };
        self.map.map_or(1, |map| circuit.room(kernel, map))
    }

    pub fn launch(&mut self, port: &Port, index: usize, launch: &Launch) -> Result<()> {
        if self.needs_reset {
            window::reset(port)?;
            self.needs_reset = false;
        }
        let result = self.with_block(port, index, |circuit, block| circuit.launch(block, launch));
        // A start that the library failed may have reached the kernel all the same.
        result.inspect_err(|error| {
            if error.kind() == ErrorKind::Fault {
                self.recover(port, error);
            }
        })
    }

    pub fn poll(&mut self, port: &Port, index: usize) -> Option<Report> {
        let circuit = self.circuits.get_mut(index)?;
        let waiting = circuit.next_report();
        if waiting.is_some() || !circuit.is_running() {
            return waiting;
        }
        if let Err(error) = self.with_block(port, index, Circuit::service) {
            self.recover(port, &error);
        }
        self.circuits[index].next_report()
    }

    /// Resets the kernels. Each running launch is then reported with this error.
    pub fn reset(&mut self, port: &Port, error: &Error) -> Result<()> {
        let result = window::reset(port);
        self.needs_reset = result.is_err();
        self.window.forget();
        self.circuits.iter_mut().for_each(|circuit| circuit.abandon(error));
        port.signals.doorbell.ring();
        result
    }

    /// Stops everything after a fault, since no launch can be trusted to be reported any more.
    #[cold]
    fn recover(&mut self, port: &Port, error: &Error) {
        tracing::warn!("resetting the kernels: {error}");
        if let Err(error) = self.reset(port, error) {
            tracing::warn!("the reset failed, and is left to the next launch: {error}");
        }
    }

    fn with_block(
        &mut self,
        port: &Port,
        index: usize,
        act: impl FnOnce(&mut Circuit, &mut Block) -> Result<()>,
    ) -> Result<()> {
        let kernel = self.design.kernels.get(index).ok_or_else(|| {
            port.error(ErrorKind::Invalid, format_args!("its design has no kernel {index}"))
        })?;
        if !self.design.has_csr || kernel.streaming.is_some() {
            let name = &kernel.name;
            return Err(port.error(
                ErrorKind::Unsupported,
                format_args!("kernel {name} is started by a stream, which no board library drives"),
            ));
        }
        let map = match self.map {
            Some(map) => map,
            None => *self.map.insert(read_map(port, &mut self.window, &self.design)?),
        };
        act(&mut self.circuits[index], &mut Block { port, window: &mut self.window, map, kernel })
    }
}

/// All the kernels of a design share the map of the first that has registers.
fn read_map(port: &Port, window: &mut Window, design: &Design) -> Result<&'static KernelMap> {
    let first = design.kernels.iter().find(|kernel| kernel.streaming.is_none());
    let block = first.map_or(0, |kernel| u64::from(kernel.csr_offset));
    let version = status::version(window.read_word(port, block + STATUS)?);
    KernelMap::of_version(version).ok_or_else(|| {
        port.error(
            ErrorKind::Unsupported,
            format_args!("found register map {version}, expected 3, 4 or 5"),
        )
    })
}
