//! An open board.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fabricl_format::autodiscovery::Design;
use fabricl_format::bitstream::linux::{Bitstream, Instance};
use fabricl_format::board::MAX_LEN;
use fabricl_format::board::linux::{BoardFile, Memory};
use fabricl_os::sync::Mutex;

use crate::device::node::Locked;
use crate::device::{Device, Mapping, Vfio};
use crate::interface::Interface;
use crate::kernel::Kernel;
use crate::memory::Memories;
use crate::watcher::Watcher;
use crate::{programmer, rank};

/// How long a device may take to come back after programming, and a kernel to become idle.
const PATIENCE: Duration = Duration::from_secs(2);

/// An open board. Its parts are dropped in this order.
#[derive(Debug)]
pub struct Board {
    watcher: Option<Watcher>,
    /// What the driver takes for its registers.
    pub interface: Arc<Mutex<rank::Interface, Interface>>,
    /// Closed while the FPGA is programmed, and until then if the file asks for that.
    device: Option<Arc<Device>>,
    /// Its global memories.
    pub memories: Memories,
    /// What its file says.
    pub file: BoardFile,
    folder: PathBuf,
    /// The design with no kernels.
    blank: Design,
    /// The board file, which keeps other processes out while the device is closed.
    _lock: Locked,
}

impl Board {
    /// Opens the board that a file describes. It accesses no kernel's registers.
    pub fn open(path: &Path) -> Result<Self> {
        let (mut file, lock) = read_file(path).with_context(|| path.display().to_string())?;
        let folder = path.parent().unwrap_or(path).to_owned();
        file.root = folder.join(&file.root);
        programmer::check(&file.program, &folder)?;
        let memories = Memories::open(&file)?;
        let blank = file.design_at(&memories.ranges())?;
        let interface = Arc::new(Mutex::new(Interface::new(&blank, Vec::new())?));
        let mut board = Self {
            watcher: None,
            interface,
            device: None,
            memories,
            file,
            folder,
            blank,
            _lock: lock,
        };
        if board.file.needs_programming {
            Device::check(&board.file)?;
        } else {
            board.attach(Device::open(&board.file)?)?;
        }
        Ok(board)
    }

    fn attach(&mut self, device: Device) -> Result<Arc<Device>> {
        let device = Arc::new(device);
        device.map(self.file.registers, 0, 4).context("`registers`")?;
        self.memories.attach(&self.file, &device)?;
        Ok(Arc::clone(self.device.insert(device)))
    }

    /// The device's IOMMU, unless that is closed.
    pub fn iommu(&self) -> Option<&Vfio> {
        self.device.as_ref()?.vfio().ok()
    }

    /// Has `notify` called whenever a launch has finished, until the next programming.
    pub fn watch(&mut self, notify: impl Fn() + Send + 'static) -> Result<()> {
        ensure!(self.file.interrupts > 0, "the board is polled");
        self.watcher = None;
        if let Some(device) = self.device.clone().filter(|_| !self.interface.lock().is_blank()) {
            self.watcher = Some(Watcher::start(device, Arc::clone(&self.interface), notify)?);
        }
        Ok(())
    }

    /// Leaves the board with no kernels.
    fn unload(&mut self) -> Result<()> {
        self.watcher = None;
        let mut interface = self.interface.lock();
        // Only a design that no longer answers refuses.
        interface.enable_interrupts(false).ok();
        *interface = Interface::new(&self.blank, Vec::new())?;
        Ok(())
    }

    /// Loads a design. If its bitstream is to be programmed, memory cannot be preserved.
    pub fn program(&mut self, bytes: &[u8], preserve: bool) -> Result<()> {
        let bitstream = Bitstream::decode(bytes)?;
        if let Some(configuration) = &bitstream.configuration {
            ensure!(!preserve, "programming may lose the board's memory");
            ensure!(
                !self.file.program.is_empty(),
                "the image has a bitstream, and the board file names no `program` to load it"
            );
            self.unload()?;
            // The command may well remove the device, which waits for its last user.
            self.memories.detach();
            self.device = None;
            programmer::run(&self.file.program, &self.folder, configuration)?;
        }
        self.unload()?;
        let device = match self.device.clone() {
            Some(device) => device,
            None => self.attach(patiently(|| Device::open(&self.file))?)?,
        };
        self.connect(&bitstream, &device)
    }

    /// Takes charge of the kernels that the FPGA now holds.
    fn connect(&self, bitstream: &Bitstream, device: &Device) -> Result<()> {
        let design = bitstream.design(self.blank.clone());
        let kernels = bitstream.kernels.iter().zip(&design.kernels).map(|(instance, record)| {
            let registers = self.map_registers(device, instance);
            let registers = registers.with_context(|| format!("kernel {}", record.name))?;
            Ok(Kernel::new(instance, record, registers))
        });
        let mut interface = Interface::new(&design, kernels.collect::<Result<_>>()?)?;
        patiently(|| match interface.settle()? {
            None => Ok(()),
            Some(name) => bail!(
                "kernel {name} is not idle: it still runs, or the FPGA has no such kernel at that offset"
            ),
        })?;
        interface.enable_interrupts(device.interrupt.is_some())?;
        *self.interface.lock() = interface;
        Ok(())
    }

    fn map_registers(&self, device: &Device, instance: &Instance) -> Result<Mapping> {
        let (region, range) = (self.file.registers, instance.registers());
        for memory in &self.file.memories {
            if let &Memory::Bar { index, offset, size, .. } = memory {
                let apart = range.end <= offset || offset.saturating_add(size.0) <= range.start;
                let name = memory.name();
                ensure!(
                    index != region || apart,
                    "its registers at {range:#x?} lie in memory {name}"
                );
            }
        }
        device.map(region, range.start, range.end - range.start)
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        self.unload().ok();
    }
}

fn read_file(path: &Path) -> Result<(BoardFile, Locked)> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    let lock = Locked::read(path)?;
    let mut bytes = Vec::new();
    (&lock.file).take(MAX_LEN as u64 + 1).read_to_end(&mut bytes)?;
    Ok((BoardFile::parse(&encoding_rs::UTF_8.decode(&bytes).0)?, lock))
}

/// Tries until it works, or an attempt fails that began after [`PATIENCE`] had passed.
fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        let waited = started.elapsed();
        match attempt() {
            Err(_) if waited < PATIENCE => thread::sleep(waited / 8),
            result => return result,
        }
    }
}
