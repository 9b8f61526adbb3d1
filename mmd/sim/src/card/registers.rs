//! The kernel interface: which register, ROM byte or variable an access reaches.

use fabricl_format::abi::{STATICS_BASE, STATICS_IN_REGISTERS};
use fabricl_format::board::Rom;
use fabricl_format::registers::interface::{
    FIXED_ROM, FIXED_ROM_SIZE, FIXED_ROM_VERSION, KERNEL_SPACE_SIZE, RESET, VERSION, WINDOW,
    WINDOW_BASE, WINDOW_SIZE, WINDOWED_ROM_VERSION,
};

use super::fabric::{Fabric, Use};
use super::kernel::overlap;
use super::log::RegisterLog;
use super::{Hardware, Result};
use crate::bail;
use crate::shared::to_usize;

/// What lies at an offset of the kernel interface.
#[derive(Debug, Clone, Copy)]
enum Place {
    /// The interface's own registers, or nothing.
    Interface,
    FixedRom,
    /// An index into the design's register pipes.
    Pipe(usize),
    /// A kernel's index, and an offset in its block.
    Kernel(usize, u64),
    /// An offset in the statics block.
    Statics(u64),
    /// Any other address in kernel space, where the windowed ROM is.
    KernelSpace(u64),
}

/// The registers in front of a fabric.
#[derive(Debug)]
pub struct Interface {
    /// What they control.
    pub fabric: Fabric,
    /// Where accesses are logged.
    pub log: Option<RegisterLog>,
    window: u32,
}

impl Interface {
    /// The registers as they are when a board is opened.
    pub fn new(fabric: Fabric, log: Option<RegisterLog>) -> Self {
        Self { fabric, log, window: 0 }
    }

    #[inline]
    fn place(&self, offset: u64, len: usize) -> Result<Place> {
        if let Some(index) = self.fabric.register_pipes.iter().position(|pipe| pipe.is_at(offset)) {
            return Ok(Place::Pipe(index));
        }
        let within = offset.wrapping_sub(WINDOW);
        if within >= WINDOW_SIZE {
            let in_rom = offset.wrapping_sub(FIXED_ROM) < FIXED_ROM_SIZE as u64;
            return Ok(if in_rom { Place::FixedRom } else { Place::Interface });
        }
        if len as u64 > WINDOW_SIZE - within {
            bail!("{len} bytes at {offset:#x} run past the end of the register window");
        }
        let address = (u64::from(self.window) & (KERNEL_SPACE_SIZE - WINDOW_SIZE)) + within;
        let design = self.fabric.design();
        // The compiler lays blocks out in the kernels' order.
        let after =
            design.kernels.partition_point(|kernel| u64::from(kernel.csr_offset) <= address);
        if let Some(index) = after.checked_sub(1)
            && let offset = address - u64::from(design.kernels[index].csr_offset)
            && offset < u64::from(design.kernels[index].csr_bytes)
        {
            return Ok(Place::Kernel(index, offset));
        }
        let offset = address.wrapping_sub(STATICS_IN_REGISTERS);
        let in_statics = offset < design.manifest.statics.size && address < self.rom_start();
        Ok(if in_statics { Place::Statics(offset) } else { Place::KernelSpace(address) })
    }

    fn rom_start(&self) -> u64 {
        KERNEL_SPACE_SIZE - self.fabric.design().rom_image.len() as u64
    }

    /// Reads at an offset of the kernel interface. Where nothing lies, it reads zeros.
    pub fn read(&mut self, hardware: &Hardware, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let place = self.place(offset, bytes.len())?;
        if !matches!(place, Place::Pipe(_)) {
            bytes.fill(0);
        }
        let mut show = |at: u64, start: u64, contents: &[u8]| {
            if let Some((part, from)) = overlap(at, bytes.len(), start, contents.len()) {
                bytes[part].copy_from_slice(&contents[from]);
            }
        };
        match (place, hardware.rom) {
            (Place::Kernel(index, offset), _) => {
                self.fabric.collect();
                self.fabric.kernels[index].read(offset, bytes);
                self.fabric.acknowledge(index);
            }
            (Place::Interface, rom) => {
                let version =
                    if rom == Rom::Fixed { FIXED_ROM_VERSION } else { WINDOWED_ROM_VERSION };
                for (register, value) in
                    [(VERSION, version), (WINDOW_BASE, self.window), (RESET, 1)]
                {
                    show(offset, register, &value.to_le_bytes());
                }
            }
            (Place::FixedRom, Rom::Fixed) => {
                show(offset, FIXED_ROM, self.fabric.design().rom.as_bytes())
            }
            (Place::KernelSpace(address), Rom::Windowed) => {
                show(address, self.rom_start(), &self.fabric.design().rom_image);
            }
            (Place::FixedRom | Place::KernelSpace(_), _) => {}
            (Place::Statics(offset), _) => hardware.memories.read(STATICS_BASE + offset, bytes)?,
            (Place::Pipe(index), _) => {
                self.fabric.stir(Use::Output);
                self.fabric.register_pipes[index].read(offset, bytes);
                self.used_pipe(index);
            }
        }
        self.log(false, offset, place, bytes);
        Ok(())
    }

    /// Writes at an offset of the kernel interface. Where nothing lies, it has no effect.
    pub fn write(&mut self, hardware: &Hardware, offset: u64, bytes: &[u8]) -> Result<()> {
        let place = self.place(offset, bytes.len())?;
        self.log(true, offset, place, bytes);
        match place {
            Place::Kernel(index, offset) => {
                let requests = self.fabric.kernels[index].write(offset, bytes);
                self.fabric.acknowledge(index);
                self.fabric.serve(index, &requests);
            }
            // Addresses are linear however a memory is organised, so those registers need nothing.
            Place::Interface => match (offset, bytes.first_chunk()) {
                (WINDOW_BASE, Some(&word)) => self.window = u32::from_le_bytes(word),
                (RESET, _) => self.fabric.reset(),
                _ => {}
            },
            Place::FixedRom | Place::KernelSpace(_) => {}
            Place::Statics(offset) => {
                let room = to_usize(self.fabric.design().manifest.statics.size - offset);
                hardware.memories.write(STATICS_BASE + offset, &bytes[..bytes.len().min(room)])?;
            }
            Place::Pipe(index) => {
                let to_device = self.fabric.register_pipes[index].to_device;
                self.fabric.stir(if to_device { Use::Input } else { Use::Output });
                self.fabric.register_pipes[index].write(offset, bytes);
                self.used_pipe(index);
            }
        }
        Ok(())
    }

    fn used_pipe(&mut self, index: usize) {
        let stream = self.fabric.register_pipes[index].stream;
        self.fabric.moved_data(stream, |fabric| Some(&fabric.register_pipes[index].link));
    }

    #[inline]
    fn log(&mut self, is_write: bool, offset: u64, place: Place, bytes: &[u8]) {
        let Some(log) = &mut self.log else { return };
        let name = match place {
            Place::Interface => "interface".to_owned(),
            Place::FixedRom => "rom".to_owned(),
            Place::Pipe(_) => "pipe".to_owned(),
            Place::Kernel(index, offset) => {
                format!("{}+{offset:#04x}", self.fabric.design().kernels[index].name)
            }
            Place::Statics(offset) => format!("statics+{offset:#04x}"),
            Place::KernelSpace(address) => format!("space+{address:#x}"),
        };
        log.access(is_write, offset, &name, bytes);
    }
}
