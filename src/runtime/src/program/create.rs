//! The ways of making a program.

use std::sync::Arc;

use fabricl_format::build::{DecodeError, MAX_SOURCE_BYTES, Object};
use fabricl_format::{aocx, spirv};
use opencl_sys::*;

use super::binary::Fit;
use super::{Binary, Instance, Origin, Product, Program, extras, listed};
use crate::{CompilerMode, Context, Device, OpenDevice, Result, bail, ensure, error};

/// When an image reaches the board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    /// At once if no other program holds the board, and otherwise when a command needs it.
    WhenFree,
    /// Before the call returns, whatever the board holds and even if its memories differ.
    Now,
}

impl Program {
    /// `clCreateProgramWithSource`.
    pub fn from_source(context: &Arc<Context>, text: Vec<u8>) -> Arc<Self> {
        Self::unbuilt(context, Origin::Source(text))
    }

    /// `clCreateProgramWithIL`.
    pub fn from_il(context: &Arc<Context>, module: &[u8]) -> Result<Arc<Self>> {
        let compiles = context.devices().iter().any(|device| device.board().compiler().is_some());
        ensure!(
            compiles,
            CL_INVALID_OPERATION,
            "no board of the context has a compiler, so none takes SPIR-V"
        );
        ensure!(
            module.len() <= MAX_SOURCE_BYTES,
            CL_INVALID_VALUE,
            "the module takes {} bytes, over the limit of {MAX_SOURCE_BYTES}",
            module.len()
        );
        let parsed =
            spirv::Module::parse(module).map_err(|why| error!(CL_INVALID_VALUE, "{why}"))?;
        let origin =
            Origin::Il { module: module.to_vec(), constant_sizes: parsed.constant_sizes() };
        Ok(Self::unbuilt(context, origin))
    }

    fn unbuilt(context: &Arc<Context>, origin: Origin) -> Arc<Self> {
        Self::new(
            context,
            origin,
            context.devices().iter().map(|device| (device.clone(), None)).collect(),
        )
    }

    /// `clCreateProgramWithBinary`. `report` is given the position and the status of each binary.
    pub fn from_binaries(
        context: &Arc<Context>,
        binaries: &[(Arc<Device>, &[u8])],
        loading: Loading,
        mut report: impl FnMut(usize, cl_int),
    ) -> Result<Arc<Self>> {
        let devices = open_devices(context, binaries.iter().map(|(device, _)| device))?;
        let mut products = Vec::new();
        for (position, (device, (_, bytes))) in devices.iter().zip(binaries).enumerate() {
            let product = read_binary(context, device, bytes, loading);
            report(position, product.as_ref().map_or_else(crate::Error::code, |_| CL_SUCCESS));
            products.push(product);
        }
        let products = products.into_iter().collect::<Result<Vec<_>>>()?;
        for (device, product) in devices.iter().zip(&products) {
            let Product::Executable(instance) = product else { continue };
            match loading {
                Loading::WhenFree => load_if_free(context, device, instance),
                Loading::Now => device
                    .programs()
                    .load_now(device, instance)
                    .map_err(|error| error!(CL_DEVICE_NOT_AVAILABLE, "{}", error.message()))?,
            }
        }
        Ok(Self::new(
            context,
            Origin::Binary,
            devices.into_iter().zip(products.into_iter().map(Some)).collect(),
        ))
    }

    /// `clCreateProgramWithBuiltInKernels`: kernels of the designs that the boards hold now.
    pub fn from_built_in(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        names: &str,
    ) -> Result<Arc<Self>> {
        let names: Vec<_> = names
            .split(';')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        ensure!(!names.is_empty(), CL_INVALID_VALUE, "the list of built-in kernels is empty");
        let mut builds = Vec::new();
        for device in open_devices(context, devices.iter())? {
            let binary = device.programs().loaded_binary();
            if let Some(name) = names.iter().find(|name| binary.kernel_index(name).is_none()) {
                let (device, known) = (device.device().name(), listed(binary.kernel_names()));
                bail!(
                    CL_INVALID_VALUE,
                    "the design on {device} has no kernel '{name}'; it has {known}"
                );
            }
            let instance = Instance::new(binary, context.options().mode, &device);
            builds.push((device, Some(Product::Executable(instance))));
        }
        Ok(Self::new(context, Origin::BuiltIn(names), builds))
    }
}

/// The context's open form of each device.
pub(super) fn open_devices<'a>(
    context: &Context,
    devices: impl Iterator<Item = &'a Arc<Device>>,
) -> Result<Vec<Arc<OpenDevice>>> {
    devices.map(|device| Ok(context.devices()[context.position(device)?].clone())).collect()
}

/// Programs a board that nobody holds. A failure is only noted: the first launch tries again.
pub(super) fn load_if_free(context: &Context, device: &Arc<OpenDevice>, instance: &Arc<Instance>) {
    if !fabricl_settings::EAGER_LOADING.get() {
        return;
    }
    if let Err(error) = device.programs().load_if_free(device, instance) {
        context.notify(error.message());
    }
}

fn read_binary(
    context: &Context,
    device: &OpenDevice,
    bytes: &[u8],
    loading: Loading,
) -> Result<Product> {
    ensure!(
        !bytes.is_empty(),
        CL_INVALID_VALUE,
        "the binary for {} is null or empty",
        device.device().name()
    );
    let mode = context.options().mode;
    let fit = if loading == Loading::Now { Fit::BoardOnly } else { Fit::Whole };
    if mode == CompilerMode::Preloaded && loading == Loading::WhenFree {
        // The board's own design counts. An image of that design only adds what a ROM cannot say.
        let loaded = device.programs().loaded_binary();
        let given =
            Binary::read(bytes, device, fit).ok().filter(|given| given.same_design(&loaded));
        return Ok(Product::Executable(Instance::new(given.unwrap_or(loaded), mode, device)));
    }
    if !aocx::has_magic(bytes) {
        match Object::decode(bytes) {
            Ok(object) => return Ok(Product::Object(object.kind, bytes.into())),
            Err(DecodeError::Foreign { .. }) => {}
            Err(error) => bail!(CL_INVALID_BINARY, "{error}"),
        }
    }
    let binary = Binary::read(bytes, device, fit)?;
    if let Err(reason) = extras::check(&binary, device) {
        ensure!(loading == Loading::WhenFree, CL_INVALID_BINARY, "{reason}");
        // A host that never builds its program would otherwise not learn why it has no kernels.
        context.notify(&reason);
        return Ok(Product::Unsupported(binary, reason));
    }
    let mode = if loading == Loading::Now { CompilerMode::Offline } else { mode };
    Ok(Product::Executable(Instance::new_or_shared(binary, mode, device)))
}
