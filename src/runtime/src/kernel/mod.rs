//! Kernel objects: their arguments, and the launches made from them.

mod arguments;
mod hardware;
mod images;
mod launch;
mod range;
mod series;
mod signature;
mod sub_groups;

use std::sync::Arc;

use fabricl_format::autodiscovery::{self, Access, AddressSpace, Qualifiers};
use fabricl_format::metadata;
use fabricl_os::sync::Mutex;
use opencl_sys::*;

pub use arguments::{Indirect, PointerList};
pub(crate) use launch::Launch;
pub use range::NdRange;
pub(crate) use series::{Series, SeriesBuilder};
pub use signature::ParameterKind;
pub use sub_groups::SubGroups;

use crate::program::{Instance, Program, listed, not_built, not_built_for};
use crate::{Context, Device, Header, Kind, Result, bail, ensure, error, impl_object, rank};
use arguments::Arguments;
use range::Limits;
use signature::Signature;

/// A `cl_kernel`.
pub struct Kernel {
    header: Header,
    program: Attachment,
    /// The kernel on each of the program's devices that has an executable.
    targets: Vec<Option<Arc<Target>>>,
    /// The first of those, which stands for all where they must agree.
    model: Arc<Target>,
    arguments: Mutex<rank::Arguments, Arguments>,
}

impl_object!(Kernel, Kind::Kernel, |this| Some(this.context()));

/// Keeps a program from being built again.
struct Attachment(Arc<Program>);

impl Attachment {
    fn new(program: &Arc<Program>) -> (Self, Vec<Option<Arc<Instance>>>) {
        let instances = program.attach_kernel();
        (Self(program.clone()), instances)
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.detach_kernel();
    }
}

/// A kernel as one device's executable has it.
struct Target {
    instance: Arc<Instance>,
    /// Its index in the design.
    index: usize,
    signature: Signature,
    limits: Limits,
}

impl Target {
    fn new(instance: Arc<Instance>, index: usize, device: &Device) -> Arc<Self> {
        let binary = instance.binary();
        let (design, metadata) = (binary.design(), binary.kernel_metadata(index));
        let kernel = &design.kernels[index];
        let signature = Signature::new(design, kernel, metadata);
        let mut limits = Limits::new(kernel, metadata, device.index());
        if let Some(items) = metadata.and_then(|it| hardware::default_limit(kernel, it, device)) {
            limits.allow(items);
        }
        if let Some(items) = metadata.and_then(|it| hardware::group_limit(kernel, it)) {
            limits.advise(items);
        }
        Arc::new(Self { instance, index, signature, limits })
    }

    fn definition(&self) -> &autodiscovery::Kernel {
        &self.instance.binary().design().kernels[self.index]
    }

    fn metadata(&self) -> Option<&metadata::Kernel> {
        self.instance.binary().kernel_metadata(self.index)
    }
}

/// The answers of `clGetKernelArgInfo`.
pub struct ArgumentInfo<'a> {
    /// The argument's name.
    pub name: &'a str,
    /// The name of its type, without qualifiers.
    pub type_name: &'a str,
    /// Its address space.
    pub address: cl_kernel_arg_address_qualifier,
    /// Its access qualifier.
    pub access: cl_kernel_arg_access_qualifier,
    /// Its type qualifiers. They take 64 bits, though `opencl-sys` gives their type 32.
    pub qualifiers: cl_bitfield,
}

/// The answers of `clGetKernelWorkGroupInfo`.
pub struct WorkGroupInfo {
    /// The most work-items in a group.
    pub max_items: u64,
    /// The group size that the source requires, or zeros.
    pub required_size: [u64; 3],
    /// The group size of which multiples run best.
    pub preferred_multiple: u64,
    /// The local memory of the kernel's variables and of the arguments set so far.
    pub local_bytes: u64,
    /// The private memory of a work-item.
    pub private_bytes: u64,
    /// The largest range. Only a built-in kernel has an answer.
    pub max_global_size: Option<[u64; 3]>,
}

impl Kernel {
    /// `clCreateKernel`.
    pub fn new(program: &Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let (attachment, instances) = Attachment::new(program);
        let first = instances.iter().flatten().next().ok_or_else(not_built)?;
        if !program.offers(name)
            || instances
                .iter()
                .flatten()
                .all(|instance| instance.binary().kernel_index(name).is_none())
        {
            let known = listed(first.binary().kernel_names().filter(|name| program.offers(name)));
            bail!(
                CL_INVALID_KERNEL_NAME,
                "the program has no kernel '{name}' that the host can launch; it has {known}"
            );
        }
        let differs = || {
            error!(
                CL_INVALID_KERNEL_DEFINITION,
                "kernel '{name}' is not defined alike for all of the program's devices"
            )
        };
        let mut targets = Vec::new();
        for (instance, device) in instances.into_iter().zip(program.devices()) {
            let target = |instance: Arc<Instance>| {
                let index = instance.binary().kernel_index(name).ok_or_else(differs)?;
                Ok::<_, crate::Error>(Target::new(instance, index, device.device()))
            };
            targets.push(instance.map(target).transpose()?);
        }
        let model = targets.iter().flatten().next().ok_or_else(not_built)?.clone();
        if !targets
            .iter()
            .flatten()
            .all(|target| target.signature.takes_the_same_as(&model.signature))
        {
            return Err(differs());
        }
        let arguments = Mutex::new(Arguments::new(&model.signature));
        Ok(Arc::new(Self {
            header: Header::default(),
            program: attachment,
            targets,
            model,
            arguments,
        }))
    }

    /// `clCreateKernelsInProgram`: every kernel that is defined alike for all devices.
    pub fn all_of(program: &Arc<Program>) -> Result<Vec<Arc<Self>>> {
        let kernels = program.kernel_names()?.into_iter().map(|name| Self::new(program, &name));
        kernels.filter(|kernel| !matches!(kernel, Err(error) if error.code() == CL_INVALID_KERNEL_DEFINITION)).collect()
    }

    /// `clCloneKernel`.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            program: Attachment::new(self.program()).0,
            targets: self.targets.clone(),
            model: self.model.clone(),
            arguments: Mutex::new(self.arguments.lock().clone()),
        })
    }

    /// The program that it belongs to.
    pub fn program(&self) -> &Arc<Program> {
        &self.program.0
    }

    /// The context that it belongs to.
    pub fn context(&self) -> &Arc<Context> {
        self.program().context()
    }

    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.model.definition().name
    }

    /// The number of arguments that the source declares.
    pub fn argument_count(&self) -> usize {
        self.model.signature.parameters.len()
    }

    /// The answer to `CL_KERNEL_ATTRIBUTES`, which is empty unless the program came from source.
    pub fn attributes(&self) -> &str {
        self.model
            .metadata()
            .filter(|_| self.program().source().is_some())
            .map_or("", |kernel| &kernel.attributes)
    }

    /// What the source says of an argument.
    pub fn argument_info(&self, index: usize) -> Result<ArgumentInfo<'_>> {
        self.parameter(index)?;
        ensure!(
            self.program().describes_arguments(),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info"
        );
        let arg = &self.model.definition().args[index];
        let Some(info) = &arg.info else {
            bail!(
                CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                "the image does not describe the arguments of kernel '{}'",
                self.name()
            );
        };
        let spelt_out = self
            .model
            .metadata()
            .and_then(|kernel| kernel.args.get(index))
            .map(|arg| &arg.type_name);
        let qualifiers = [
            (Qualifiers::CONST, CL_KERNEL_ARG_TYPE_CONST),
            (Qualifiers::RESTRICT, CL_KERNEL_ARG_TYPE_RESTRICT),
            (Qualifiers::VOLATILE, CL_KERNEL_ARG_TYPE_VOLATILE),
            (Qualifiers::PIPE, CL_KERNEL_ARG_TYPE_PIPE),
        ];
        Ok(ArgumentInfo {
            name: &info.name,
            type_name: spelt_out.or(info.type_name.as_ref()).map_or("", String::as_str),
            address: match arg.space {
                AddressSpace::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
                AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            },
            access: match info.access {
                Access::None => CL_KERNEL_ARG_ACCESS_NONE,
                Access::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Access::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            qualifiers: qualifiers
                .iter()
                .filter(|(ours, _)| arg.qualifiers.contains(*ours))
                .map(|&(_, bit)| cl_bitfield::from(bit))
                .sum(),
        })
    }

    /// The kernel on `device`, which may be left out if there is only one.
    fn target_on(&self, device: Option<&Device>) -> Result<&Target> {
        let count = self.targets.len();
        ensure!(
            device.is_some() || count == 1,
            CL_INVALID_DEVICE,
            "the kernel has {count} devices, so one must be named"
        );
        Ok(match device {
            None => &self.model,
            Some(device) => self.targets[self.program().position(device)?]
                .as_ref()
                .ok_or_else(|| error!(CL_INVALID_DEVICE, "{}", not_built_for(device).message()))?,
        })
    }

    /// Its sub-groups on such a device.
    pub fn sub_groups(&self, device: Option<&Device>) -> Result<SubGroups> {
        let target = self.target_on(device)?;
        ensure!(
            device.unwrap_or(self.program().devices()[0].device()).has_sub_groups(),
            CL_INVALID_OPERATION,
            "the device does not support sub-groups"
        );
        Ok(target.limits.sub_groups)
    }

    /// A group of so many dimensions that it allows there, and that has `count` full sub-groups.
    pub fn group_with_sub_groups(
        &self,
        device: Option<&Device>,
        count: u64,
        dimensions: usize,
    ) -> Result<Option<[u64; 3]>> {
        let local = self.target_on(device)?.limits.group_with_sub_groups(count);
        Ok(local.filter(|local| local.iter().skip(dimensions).all(|&size| size == 1)))
    }

    /// What it needs and allows there.
    pub fn work_group_info(&self, device: Option<&Device>) -> Result<WorkGroupInfo> {
        let target = self.target_on(device)?;
        Ok(WorkGroupInfo {
            max_items: target.limits.reported_items(),
            required_size: target.limits.required.unwrap_or_default(),
            preferred_multiple: target.limits.multiple,
            local_bytes: self.arguments.lock().local_bytes(target),
            private_bytes: target.metadata().map_or(0, |kernel| kernel.private_bytes),
            max_global_size: self.program().is_built_in().then(|| target.limits.max_global_size()),
        })
    }
}
