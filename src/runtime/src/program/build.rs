//! Building, compiling and linking.

use std::env;
use std::sync::Arc;

use fabricl_format::build::{
    Bytes, Extras, Failure, Input, Job, MAX_SOURCE_BYTES, Object, Request, SourceFile,
};
use fabricl_format::options::{Options, Stage};
use opencl_sys::*;

use super::binary::Fit;
use super::create::{load_if_free, open_devices};
use super::library::Shelf;
use super::{Binary, Build, Instance, Origin, Product, Program, extras};
use crate::{
    CompilerMode, Context, Device, Error, OpenDevice, Result, bail, ensure, error, settings,
};

/// A program whose source `#include` finds under this name.
pub type Header<'a> = (&'a str, Arc<Program>);

/// What `clLinkProgram` gives once linking has begun. The program exists even if linking failed,
/// since it holds the log.
pub struct Linked {
    /// The new program.
    pub program: Arc<Program>,
    /// Whether it was linked.
    pub result: Result<()>,
}

/// The error codes of the call that a stage belongs to.
struct Codes {
    options: cl_int,
    unavailable: cl_int,
    failure: cl_int,
}

impl Codes {
    fn of(stage: Stage) -> Self {
        let (options, unavailable, failure) = match stage {
            Stage::Build => {
                (CL_INVALID_BUILD_OPTIONS, CL_COMPILER_NOT_AVAILABLE, CL_BUILD_PROGRAM_FAILURE)
            }
            Stage::Compile => {
                (CL_INVALID_COMPILER_OPTIONS, CL_COMPILER_NOT_AVAILABLE, CL_COMPILE_PROGRAM_FAILURE)
            }
            Stage::Link => {
                (CL_INVALID_LINKER_OPTIONS, CL_LINKER_NOT_AVAILABLE, CL_LINK_PROGRAM_FAILURE)
            }
        };
        Self { options, unavailable, failure }
    }
}

/// One call's work for one device.
struct Task<'a> {
    context: &'a Context,
    device: &'a Arc<OpenDevice>,
    stage: Stage,
    options: &'a str,
    log: String,
}

impl Program {
    /// `clBuildProgram`. No devices means all of the program's.
    pub fn build(&self, devices: &[Arc<Device>], options: &str) -> Result<()> {
        if matches!(self.origin, Origin::Binary) {
            return self.build_binaries(devices, options);
        }
        let input = self.input(&[], "built")?;
        check_options(options, Stage::Build)?;
        self.run(Stage::Build, &self.positions(devices)?, options, |task, _| task.build(&input))
    }

    /// An image is built already, and takes any options. An object needs linking.
    fn build_binaries(&self, devices: &[Arc<Device>], options: &str) -> Result<()> {
        let products: Vec<_> = self.builds().into_iter().map(|build| build.product).collect();
        self.run(Stage::Build, &self.positions(devices)?, options, |task, position| match &products
            [position]
        {
            Some(Product::Object(_, bytes)) => {
                // Options such as `-D` have nothing left to act on, and linking would refuse them.
                if Options::parse(options, Stage::Link).is_err() {
                    task.options = "";
                }
                task.make(Job::Link(vec![Bytes::from(&bytes[..])]))
            }
            Some(Product::Unsupported(_, reason)) => bail!(CL_BUILD_PROGRAM_FAILURE, "{reason}"),
            Some(executable) => Ok(executable.clone()),
            None => bail!(
                CL_INVALID_BINARY,
                "the program has no binary for {}",
                task.device.device().name()
            ),
        })
    }

    /// `clCompileProgram`. No devices means all of the program's.
    pub fn compile(
        &self,
        devices: &[Arc<Device>],
        options: &str,
        headers: &[Header<'_>],
    ) -> Result<()> {
        let input = self.input(headers, "compiled")?;
        check_options(options, Stage::Compile)?;
        self.run(Stage::Compile, &self.positions(devices)?, options, |task, _| {
            task.make(Job::Compile(input.clone()))
        })
    }

    /// `clLinkProgram`. No devices means all of the context's.
    pub fn link(
        context: &Arc<Context>,
        devices: &[Arc<Device>],
        options: &str,
        inputs: &[Arc<Program>],
    ) -> Result<Linked> {
        let devices = if devices.is_empty() {
            context.devices().to_vec()
        } else {
            open_devices(context, devices.iter())?
        };
        check_options(options, Stage::Link)?;
        let foreign = inputs.iter().position(|input| !Arc::ptr_eq(&input.context, context));
        if let Some(index) = foreign {
            bail!(CL_INVALID_PROGRAM, "input program {index} belongs to another context");
        }
        let objects = devices
            .iter()
            .map(|device| objects_for(device.device(), inputs))
            .collect::<Result<Vec<_>>>()?;
        let positions: Vec<_> =
            (0..devices.len()).filter(|&position| !objects[position].is_empty()).collect();
        ensure!(
            !positions.is_empty(),
            CL_INVALID_OPERATION,
            "no input program is a compiled object or a library"
        );
        let program = Self::new(
            context,
            Origin::Linked,
            devices.into_iter().map(|device| (device, None)).collect(),
        );
        match program.run(Stage::Link, &positions, options, |task, position| {
            task.make(Job::Link(objects[position].clone()))
        }) {
            Err(error) if error.code() != CL_LINK_PROGRAM_FAILURE => Err(error),
            result => Ok(Linked { program, result }),
        }
    }

    fn input(&self, headers: &[Header<'_>], verb: &str) -> Result<Input> {
        match &self.origin {
            Origin::Source(text) => {
                let embed = |(name, header): &Header<'_>| match header.source() {
                    Some(text) => Ok(SourceFile::new(*name, text)),
                    None => Err(error!(
                        CL_INVALID_OPERATION,
                        "the program given as header '{name}' has no source"
                    )),
                };
                let headers = headers.iter().map(embed).collect::<Result<_>>()?;
                Ok(Input::Source {
                    sources: vec![SourceFile::new(Input::UNNAMED, text.as_slice())],
                    headers,
                })
            }
            Origin::Il { module, .. } => {
                let constants = self.state.lock().constants.clone().into_iter().collect();
                Ok(Input::SpirV { module: Bytes::from(module.clone()), constants })
            }
            _ => bail!(
                CL_INVALID_OPERATION,
                "the program has neither source nor SPIR-V, so it cannot be {verb}"
            ),
        }
    }

    fn positions(&self, devices: &[Arc<Device>]) -> Result<Vec<usize>> {
        if devices.is_empty() {
            return Ok((0..self.devices.len()).collect());
        }
        devices.iter().map(|device| self.position(device)).collect()
    }

    /// Replaces the builds at `positions` by what `work` makes. All are tried; the first error counts.
    fn run(
        &self,
        stage: Stage,
        positions: &[usize],
        options: &str,
        work: impl Fn(&mut Task<'_>, usize) -> Result<Product>,
    ) -> Result<()> {
        self.begin(positions, options)?;
        let mut result = Ok(());
        for &position in positions {
            let device = &self.devices[position];
            let mut task =
                Task { context: &self.context, device, stage, options, log: String::new() };
            let made = work(&mut task, position);
            let mut state = self.state.lock();
            let build = &mut state.builds[position];
            build.log = task.log;
            match made {
                Ok(product) => (build.status, build.product) = (CL_BUILD_SUCCESS, Some(product)),
                Err(error) => {
                    build.status = CL_BUILD_ERROR;
                    if build.log.is_empty() {
                        build.log = format!("error: {}\n", error.message());
                    }
                    result = result.and(Err(error));
                }
            }
        }
        result
    }

    fn begin(&self, positions: &[usize], options: &str) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(
            state.kernels == 0,
            CL_INVALID_OPERATION,
            "the program still has {} kernel objects",
            state.kernels
        );
        let busy =
            positions.iter().any(|&position| state.builds[position].status == CL_BUILD_IN_PROGRESS);
        ensure!(!busy, CL_INVALID_OPERATION, "another build of the program has not ended");
        for &position in positions {
            let build = &mut state.builds[position];
            // A binary is all that such a program has, so a failed build must not lose it.
            let product = build.product.take().filter(|_| matches!(self.origin, Origin::Binary));
            *build = Build {
                status: CL_BUILD_IN_PROGRESS,
                options: options.to_owned(),
                log: String::new(),
                product,
            };
        }
        Ok(())
    }
}

impl Task<'_> {
    /// Makes an executable in the way that the context's compiler mode asks for.
    fn build(&mut self, input: &Input) -> Result<Product> {
        let options = self.context.options();
        let shelf = match input {
            Input::Source { sources, .. }
                if matches!(
                    options.mode,
                    CompilerMode::CreateLibrary | CompilerMode::UseLibrary
                ) =>
            {
                Shelf::new(
                    &options.library_root,
                    &self.device.board().design().board,
                    self.options,
                    &sources[0].text,
                )
            }
            _ => return self.make(Job::Build(input.clone())),
        };
        if options.mode == CompilerMode::UseLibrary {
            let image = shelf.image()?;
            return self.executable(&image);
        }
        shelf.store_source(options.compile_command.as_deref())?;
        let product = self.make(Job::Build(input.clone()))?;
        if let Product::Executable(instance) = &product {
            shelf.store_image(instance.binary().bytes())?;
        }
        Ok(product)
    }

    /// Has the board's compiler do `job`.
    fn make(&mut self, job: Job) -> Result<Product> {
        let (codes, name) = (Codes::of(self.stage), self.device.device().name());
        let compiler = &self.device.programs().compiler;
        let Some(path) = self.device.board().compiler() else {
            bail!(
                codes.unavailable,
                "{name} has no compiler; it takes only images that were compiled for it ahead of time"
            );
        };
        let mode = self.context.options().mode;
        ensure!(
            mode != CompilerMode::Preloaded,
            codes.unavailable,
            "compiler mode 3 uses only the design that is on {name}"
        );
        let size = source_bytes(&job);
        ensure!(
            size <= MAX_SOURCE_BYTES,
            codes.failure,
            "the program takes {size} bytes, over the limit of {MAX_SOURCE_BYTES}"
        );
        let failed = |reason: String| Error::new(codes.failure, reason);
        let request = Request {
            rom: compiler.rom().map_err(failed)?,
            options: self.options.to_owned(),
            // A process may outlive its working folder. Only relative includes need one.
            directory: env::current_dir().map_or_else(|_| "/".into(), Into::into),
            checks: fabricl_format::abi::check::compiled_for(settings().checks),
            extras: if self.device.device().has_images() {
                Extras::Offered
            } else {
                Extras::Refused
            },
            job,
        };
        let reply = compiler.run(path, &request).map_err(failed)?;
        self.log = reply.log;
        let output = reply.result.map_err(|failure| {
            let code = if failure == Failure::Options { codes.options } else { codes.failure };
            let cause =
                self.log.lines().find(|line| line.contains("error")).unwrap_or(self.log.trim_end());
            error!(
                code,
                "the compiler of {name} failed (the build log has all its messages): {cause}"
            )
        })?;
        match Object::decode(&output) {
            Ok(object) => Ok(Product::Object(object.kind, output.into_vec().into())),
            Err(_) => self.executable(&output),
        }
    }

    fn executable(&self, image: &[u8]) -> Result<Product> {
        let failure = Codes::of(self.stage).failure;
        let binary = Binary::read(image, self.device, Fit::Whole);
        let binary = binary.map_err(|error| Error::new(failure, error.message()))?;
        extras::check(&binary, self.device).map_err(|reason| Error::new(failure, reason))?;
        let instance = Instance::new_or_shared(binary, self.context.options().mode, self.device);
        // Only autorun kernels can tell whether a design is loaded before a command needs it.
        if instance.binary().metadata().is_none_or(|metadata| metadata.has_autorun()) {
            load_if_free(self.context, self.device, &instance);
        }
        Ok(Product::Executable(instance))
    }
}

fn check_options(options: &str, stage: Stage) -> Result<()> {
    Options::parse(options, stage)
        .map(drop)
        .map_err(|reason| error!(Codes::of(stage).options, "{reason}"))
}

fn source_bytes(job: &Job) -> usize {
    match job {
        Job::Build(Input::Source { sources, headers })
        | Job::Compile(Input::Source { sources, headers }) => {
            sources.iter().chain(headers).map(|file| file.text.len()).sum()
        }
        Job::Build(Input::SpirV { module, .. }) | Job::Compile(Input::SpirV { module, .. }) => {
            module.len()
        }
        Job::Link(_)
        | Job::Rebuild(_)
        | Job::ListFunctions(_)
        | Job::Estimate { .. }
        | Job::Profile { .. }
        | Job::CheckExtras(_) => 0,
    }
}

/// The inputs' objects for `device`: one from each, or none at all.
fn objects_for(device: &Device, inputs: &[Arc<Program>]) -> Result<Vec<Bytes>> {
    let mut objects = Vec::new();
    for build in inputs.iter().filter_map(|input| input.build_for(device).ok()) {
        ensure!(
            build.status != CL_BUILD_IN_PROGRESS,
            CL_INVALID_OPERATION,
            "an input program is still being compiled"
        );
        if let Some(Product::Object(_, bytes)) = &build.product {
            objects.push(Bytes::from(&bytes[..]));
        }
    }
    ensure!(
        objects.is_empty() || objects.len() == inputs.len(),
        CL_INVALID_OPERATION,
        "only {} of the {} input programs are compiled objects or libraries for {}",
        objects.len(),
        inputs.len(),
        device.name()
    );
    Ok(objects)
}
