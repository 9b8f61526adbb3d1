//! A design's native code, loaded.

use std::collections::HashMap;
use std::ffi::c_void;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use fabricl_format::abi::check::SiteId;
use fabricl_format::abi::{self, ChannelView, Entry, Manifest, Service};
use fabricl_format::autodiscovery::{Design, PrintfString};
use fabricl_format::bitstream::Bitstream;
use fabricl_format::finding::Kind;
use fabricl_format::profile::Probes;
use fabricl_rtl::Built;
use fabricl_sim::{Context, Result, bail};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::board::Board;
use crate::lock::{SpinLock, rank};
use crate::profile::Plan;
use crate::rtl;
use crate::workspace::Workspaces;

/// The stack of a kernel in Verilog: that of a thread, which Verilator's code expects.
const RTL_STACK_BYTES: u64 = 8 << 20;

/// What makes a finding a repeat of another: the first compute unit of its kernel, its kind and its sites.
pub type FindingKey = (u32, Kind, [SiteId; 2]);

/// What stays of a design from one programming to the next.
pub struct Code {
    /// The design's channels and statics.
    pub manifest: Manifest,
    /// Its kernels, in the manifest's order.
    pub kernels: Vec<Kernel>,
    /// For each kernel of the autodiscovery string, its index in `kernels`.
    pub launchable: Vec<usize>,
    /// The designs of the manifest's RTL. Empty if C models run in their place.
    pub rtl: Vec<Built>,
    /// What its checks have found, and whether each finding stood or was silenced.
    pub reported: SpinLock<rank::Leaf, HashMap<FindingKey, bool>>,
    /// Its schedule and probes, if it was built for a profile.
    pub plan: Option<Arc<Plan>>,
    library: Library,
    /// Open for as long as the library is, so that no other gets its name and a debugger can read it.
    _file: File,
}

/// One kernel's code.
pub struct Kernel {
    /// What the compiler says of it.
    pub compiled: abi::CompiledKernel,
    /// Its entry point.
    pub entry: Entry,
    /// Its Verilog, which runs in place of that.
    pub rtl: Option<fabricl_format::rtl::Kernel>,
    /// Whether its last two arguments are a printf buffer and its size.
    pub has_printf_buffer: bool,
    /// The printf strings of an autorun kernel.
    pub printf_strings: Vec<PrintfString>,
    /// What a work-item cost in the last launch, in picoseconds. 0 before the first.
    pub item_cost_ps: AtomicU64,
    /// The memory of tasks that have ended, for the next ones.
    pub spare: Workspaces,
    /// The numbers of its compute units: one for each replica, with dimension 0 counting fastest.
    pub units: Range<u32>,
}

impl Code {
    /// Loads the code in a bitstream, and gives it the function for each service.
    pub fn load(
        board: &Board,
        bitstream: &[u8],
        probes: Option<Probes>,
        services: impl Fn(Service, &Manifest) -> *const c_void,
    ) -> Result<Self> {
        let Bitstream { rom, mut manifest, native, .. } =
            Bitstream::decode(bitstream).context("the bitstream is not usable")?;
        if manifest.services > Service::ALL.len() {
            bail!("the image was built by a newer fabricl");
        }
        let design = Design::parse(&rom).context("the bitstream's ROM is not valid")?;
        let failed = "cannot load the kernels' code";
        let mut file = File::from(memfd_create("kernels", MemfdFlags::CLOEXEC).context(failed)?);
        file.write_all(&native).context(failed)?;
        // A debugger opens this path too, and would take `self` for itself.
        let process = std::fs::read_link("/proc/self").context("cannot read /proc/self")?;
        let path = format!("/proc/{}/fd/{}", process.display(), file.as_raw_fd());
        // SAFETY: an image is code, and whoever programs it trusts it. This process is the sandbox.
        let library =
            unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.context(failed)?;

        // SAFETY: the calling convention gives the symbol this type and length. Code that calls no service may
        // do without it.
        unsafe {
            if let Ok(table) = library.get::<*mut *const c_void>(abi::SERVICES_SYMBOL.as_bytes()) {
                for service in Service::ALL.into_iter().filter(|&it| manifest.knows(it)) {
                    table.add(service as usize).write(services(service, &manifest));
                }
            }
        }

        let mut kernels = Vec::<Kernel>::new();
        for mut compiled in std::mem::take(&mut manifest.kernels) {
            // SAFETY: the calling convention gives the symbol this type.
            let entry =
                *unsafe { library.get::<Entry>(compiled.symbol.as_bytes()) }.context(failed)?;
            let strings = compiled.autorun.iter().flat_map(|autorun| &autorun.printf_strings);
            let strings =
                strings.map(|(index, text)| PrintfString { index: *index, text: text.clone() });
            let first = kernels.last().map_or(0, |kernel| kernel.units.end);
            let replicas = compiled.autorun.as_ref().map_or([1; 3], |autorun| autorun.replicas);
            let count = replicas.into_iter().try_fold(1, u32::checked_mul).filter(|&it| it > 0);
            let Some(end) = count.and_then(|count| first.checked_add(count)) else {
                bail!("kernel {} cannot have {replicas:?} replicas", compiled.name);
            };
            let rtl = manifest.rtl.kernels.iter().find(|it| it.description.name == compiled.name);
            if rtl.is_some() {
                compiled.stack_bytes = RTL_STACK_BYTES;
            }
            kernels.push(Kernel {
                rtl: rtl.cloned(),
                units: first..end,
                printf_strings: strings.collect(),
                compiled,
                entry,
                has_printf_buffer: false,
                item_cost_ps: AtomicU64::new(0),
                spare: Workspaces::new(manifest.instrumentation.has_shadows()),
            });
        }
        let mut launchable = Vec::new();
        for listed in &design.kernels {
            let Some(index) = kernels.iter().position(|it| it.compiled.name == listed.name) else {
                bail!("the bitstream has no code for kernel {}", listed.name);
            };
            kernels[index].has_printf_buffer = !listed.printf_strings.is_empty();
            launchable.push(index);
        }
        let rtl = rtl::build(board, &manifest.rtl)?;
        let plan = probes.zip(board.settings.modelling.as_ref());
        let plan = plan
            .map(|(probes, it)| Plan::new(probes, kernels.len(), it).map(Arc::new))
            .transpose()?;
        Ok(Self {
            plan,
            manifest,
            kernels,
            launchable,
            rtl,
            reported: SpinLock::default(),
            library,
            _file: file,
        })
    }

    /// Each channel's entry for a debugger, if the code has one.
    pub fn channel_views(&self) -> Vec<Option<NonNull<ChannelView>>> {
        let mut previous: Option<(&str, NonNull<ChannelView>)> = None;
        let channels = self.manifest.channels.iter().enumerate();
        let entries = channels.map(|(index, channel)| {
            let array = channel.name.split_once('[').map(|(array, _)| array);
            // SAFETY: the calling convention gives the symbol an entry for each element of the array.
            let entry = unsafe {
                match previous.filter(|&(name, _)| array == Some(name)) {
                    Some((_, entry)) => Some(entry.add(1)),
                    None => {
                        self.library.get(ChannelView::symbol(index).as_bytes()).ok().map(|it| *it)
                    }
                }
            };
            previous = array.zip(entry);
            entry
        });
        entries.collect()
    }

    /// How many compute units the design has.
    pub fn units(&self) -> u32 {
        self.kernels.last().map_or(0, |kernel| kernel.units.end)
    }

    /// The kernel that a compute unit runs.
    pub fn kernel_of(&self, unit: u32) -> &Kernel {
        &self.kernels[self.kernels.partition_point(|kernel| kernel.units.end <= unit)]
    }
}

impl Kernel {
    /// What `get_compute_id` returns in one of its compute units.
    pub fn compute_id(&self, unit: u32) -> [u32; 3] {
        let [width, height, _] = self.compiled.autorun.as_ref().map_or([1; 3], |it| it.replicas);
        let replica = unit - self.units.start;
        [replica % width, replica / width % height, replica / width / height]
    }

    /// The name of one of its compute units. This allocates nothing, so a signal handler may use it.
    pub fn unit_name(&self, unit: u32) -> impl fmt::Display {
        let [x, y, z] = self.compute_id(unit);
        fmt::from_fn(move |f| match self.units.len() {
            1 => write!(f, "{self}"),
            _ => write!(f, "{self}({x},{y},{z})"),
        })
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let autorun = if self.compiled.autorun.is_some() { "autorun " } else { "" };
        write!(f, "{autorun}kernel {}", self.compiled.name)
    }
}
