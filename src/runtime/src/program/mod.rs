//! Programs: where their code comes from, and how it gets onto a board.
//!
//! A [`Program`] has, for each device that it is built for, an [`Instance`]: an immutable
//! [`Binary`] and the program's own values of the device globals. A board holds one design at a
//! time. [`DevicePrograms`] knows which, follows the launches in flight, and programs the board
//! when a command needs another.

mod binary;
mod board;
mod build;
mod cache;
mod channels;
mod compiler;
mod create;
mod extras;
mod failures;
mod first_image;
mod global_layout;
mod globals;
mod instance;
mod launch_queue;
mod legacy_pipe;
mod library;
mod pipes;
mod printf;
pub mod profiler;
mod series;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use fabricl_format::build::ObjectKind;
use fabricl_format::options::{Options, Stage};
use fabricl_os::sync::Mutex;
use opencl_sys::*;

pub(crate) use binary::Binary;
pub(crate) use board::Acquisition;
pub use board::DevicePrograms;
pub use build::{Header as EmbeddedHeader, Linked};
pub use create::Loading;
pub(crate) use instance::Instance;
pub(crate) use launch_queue::Invocation;
pub use legacy_pipe::HostPipe;
pub(crate) use series::Call;

use crate::{
    Context, Device, Header, Kind, OpenDevice, Queue, Result, ensure, error, impl_object, rank,
};

/// A `cl_program`.
pub struct Program {
    header: Header,
    context: Arc<Context>,
    devices: Vec<Arc<OpenDevice>>,
    origin: Origin,
    state: Mutex<rank::Program, State>,
}

impl_object!(Program, Kind::Program, |this| Some(&this.context));

/// The call that made a program, and what it was given.
enum Origin {
    Source(Vec<u8>),
    Il {
        module: Vec<u8>,
        /// The size of each specialisation constant, by its id.
        constant_sizes: HashMap<u32, usize>,
    },
    Binary,
    /// The names of the kernels that were asked for.
    BuiltIn(Vec<String>),
    Linked,
}

struct State {
    /// One for each of the program's devices.
    builds: Vec<Build>,
    /// The specialisation constants that have been set.
    constants: BTreeMap<u32, Vec<u8>>,
    /// The number of live kernel objects, which forbid a new build.
    kernels: usize,
}

/// The last build of a program for one device.
#[derive(Clone)]
pub struct Build {
    /// The answer to `CL_PROGRAM_BUILD_STATUS`.
    pub status: cl_build_status,
    /// The options, as they were given.
    pub options: String,
    /// The compiler's messages.
    pub log: String,
    product: Option<Product>,
}

#[derive(Clone)]
enum Product {
    Object(ObjectKind, Arc<[u8]>),
    Executable(Arc<Instance>),
    /// A sound image that uses what the device lacks. Building it fails, for this reason.
    Unsupported(Arc<Binary>, String),
}

impl Build {
    fn of(product: Option<Product>) -> Self {
        let status = match product {
            None | Some(Product::Unsupported(..)) => CL_BUILD_NONE,
            Some(_) => CL_BUILD_SUCCESS,
        };
        Self { status, options: String::new(), log: String::new(), product }
    }

    fn instance(&self) -> Option<&Arc<Instance>> {
        match &self.product {
            Some(Product::Executable(instance)) => Some(instance),
            _ => None,
        }
    }

    /// The answer to `CL_PROGRAM_BINARY_TYPE`.
    pub fn binary_type(&self) -> cl_program_binary_type {
        match self.product {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(Product::Object(ObjectKind::Compiled, _)) => {
                CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
            }
            Some(Product::Object(ObjectKind::Library, _)) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(Product::Executable(_) | Product::Unsupported(..)) => {
                CL_PROGRAM_BINARY_TYPE_EXECUTABLE
            }
        }
    }

    /// What `clCreateProgramWithBinary` takes back. It is empty where there is nothing to give.
    pub fn binary(&self) -> &[u8] {
        match &self.product {
            None => &[],
            Some(Product::Object(_, bytes)) => bytes,
            Some(Product::Executable(instance)) => instance.binary().bytes(),
            Some(Product::Unsupported(binary, _)) => binary.bytes(),
        }
    }

    /// The bytes that the program's global variables take.
    pub fn global_variable_bytes(&self) -> usize {
        self.instance().map_or(0, |instance| instance.binary().globals().total_bytes())
    }
}

impl Program {
    fn new(
        context: &Arc<Context>,
        origin: Origin,
        builds: Vec<(Arc<OpenDevice>, Option<Product>)>,
    ) -> Arc<Self> {
        let (devices, builds) =
            builds.into_iter().map(|(device, product)| (device, Build::of(product))).unzip();
        let state = Mutex::new(State { builds, constants: BTreeMap::new(), kernels: 0 });
        Arc::new(Self {
            header: Header::default(),
            context: context.clone(),
            devices,
            origin,
            state,
        })
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// The devices that it can be built for.
    pub fn devices(&self) -> &[Arc<OpenDevice>] {
        &self.devices
    }

    /// Its OpenCL C text, if it was made from that.
    pub fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(text) => Some(text),
            _ => None,
        }
    }

    /// Its SPIR-V module, if it was made from one.
    pub fn il(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Il { module, .. } => Some(module),
            _ => None,
        }
    }

    /// Whether its kernels are a device's built-in ones.
    pub fn is_built_in(&self) -> bool {
        matches!(self.origin, Origin::BuiltIn(_))
    }

    /// The last build for each device, in the order of [`devices`](Self::devices).
    pub fn builds(&self) -> Vec<Build> {
        self.state.lock().builds.clone()
    }

    /// The last build for one device.
    pub fn build_for(&self, device: &Device) -> Result<Build> {
        let position = self.position(device)?;
        Ok(self.state.lock().builds[position].clone())
    }

    /// The names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let instance = self.any_instance()?;
        Ok(instance
            .binary()
            .kernel_names()
            .filter(|name| self.offers(name))
            .map(str::to_owned)
            .collect())
    }

    /// The names of its program-scope host pipes.
    pub fn host_pipe_names(&self) -> Result<Vec<String>> {
        let instance = self.any_instance()?;
        Ok(instance
            .binary()
            .design()
            .pipes
            .iter()
            .filter_map(|pipe| pipe.logical_name.clone())
            .collect())
    }

    /// Fails unless it has an executable for at least one device.
    pub fn check_executable(&self) -> Result<()> {
        self.any_instance().map(drop)
    }

    /// Gives a specialisation constant its value for later builds.
    pub fn specialise(&self, id: u32, value: &[u8]) -> Result<()> {
        let Origin::Il { constant_sizes, .. } = &self.origin else {
            return Err(error!(
                CL_INVALID_PROGRAM,
                "only a program made from SPIR-V has specialisation constants"
            ));
        };
        let size = *constant_sizes.get(&id).ok_or_else(|| {
            error!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}")
        })?;
        ensure!(
            value.len() == size,
            CL_INVALID_VALUE,
            "specialisation constant {id} takes {size} bytes, not {}",
            value.len()
        );
        self.state.lock().constants.insert(id, value.to_vec());
        Ok(())
    }

    /// Counts one more kernel object, and gives the executable of each device. Until the matching
    /// [`detach_kernel`](Self::detach_kernel) these cannot change.
    pub(crate) fn attach_kernel(&self) -> Vec<Option<Arc<Instance>>> {
        let mut state = self.state.lock();
        state.kernels += 1;
        state.builds.iter().map(|build| build.instance().cloned()).collect()
    }

    pub(crate) fn detach_kernel(&self) {
        self.state.lock().kernels -= 1;
    }

    /// Whether `clGetKernelArgInfo` answers. For a build from source, that takes an option.
    pub(crate) fn describes_arguments(&self) -> bool {
        let asks = |build: &Build| {
            Options::parse(&build.options, Stage::Build).is_ok_and(|options| options.argument_info)
        };
        self.source().is_none() || self.state.lock().builds.iter().any(asks)
    }

    /// Whether a kernel of the design is one of the program's.
    pub(crate) fn offers(&self, kernel: &str) -> bool {
        match &self.origin {
            Origin::BuiltIn(names) => names.iter().any(|name| name == kernel),
            _ => true,
        }
    }

    /// The place of `device` among the program's devices.
    pub(crate) fn position(&self, device: &Device) -> Result<usize> {
        let position = self.devices.iter().position(|ours| ours.index() == device.index());
        position.ok_or_else(|| {
            error!(CL_INVALID_DEVICE, "{} is not one of the program's devices", device.name())
        })
    }

    /// The executable that commands on `queue` address.
    fn instance_for(&self, queue: &Queue) -> Result<Arc<Instance>> {
        let same_context = Arc::ptr_eq(queue.context(), &self.context);
        ensure!(
            same_context,
            CL_INVALID_CONTEXT,
            "the queue and the program belong to different contexts"
        );
        self.instance_on(queue.device().device())
    }

    fn instance_on(&self, device: &Device) -> Result<Arc<Instance>> {
        let instance = self
            .position(device)
            .ok()
            .and_then(|at| self.state.lock().builds[at].instance().cloned());
        instance.ok_or_else(|| not_built_for(device))
    }

    fn any_instance(&self) -> Result<Arc<Instance>> {
        self.state.lock().builds.iter().find_map(Build::instance).cloned().ok_or_else(not_built)
    }
}

pub(crate) fn not_built() -> crate::Error {
    error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable")
}

pub(crate) fn not_built_for(device: &Device) -> crate::Error {
    error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has no executable for {}", device.name())
}

/// Names for a message: `a, b, c`, with a long list cut short.
pub(crate) fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    const MOST: usize = 8;
    let mut names: Vec<_> = names.take(MOST + 1).collect();
    if let Some(extra) = names.get_mut(MOST) {
        *extra = "...";
    }
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
