//! One request, from its inputs to its product.

use std::collections::BTreeSet;
use std::path::Path;

use fabricl_format::autodiscovery::Design;
use fabricl_format::build::{
    Bytes, Extras, Input, Job, MAX_SOURCE_BYTES, Object, ObjectKind, Request, SourceFile,
};
use fabricl_format::options::{self, Options, Stage};
use fabricl_format::rtl;

use crate::clang::{self, Unit};
use crate::error::{Error, Result};
use crate::library::{self, Library, Manifest};
use crate::link::Part;
use crate::log::Log;
use crate::{debug, estimate, extras, image, link, native, profile, spirv};

/// Carries out a request.
pub fn run(request: &Request, log: &mut Log) -> Result<Vec<u8>> {
    let stage = match &request.job {
        Job::Build(_) => Stage::Build,
        Job::Compile(_) => Stage::Compile,
        Job::Link(_) => Stage::Link,
        Job::ListFunctions(object) => return list_functions(object, log),
        Job::Estimate { bitstream, family } => {
            let (mut module, manifest) = native::portable_code(bitstream)?;
            return Ok(estimate::report(&mut module, &manifest, *family)?.to_json().into_bytes());
        }
        Job::Profile { bitstream, family } => return profile::build(bitstream, *family),
        Job::Rebuild(bitstream) => {
            let options = Options::parse(&request.options, Stage::Build).map_err(Error::options)?;
            return native::rebuild(bitstream, request.checks, options.debug);
        }
        Job::CheckExtras(bitstream) => {
            let (module, _) = native::portable_code(bitstream)?;
            extras::check(&module, request.extras, &board_of(request)?.board, log)?;
            return Ok(Vec::new());
        }
    };
    let mut options = Options::parse(&request.options, stage).map_err(Error::options)?;
    log.follow(&options);
    let board = board_of(request)?;
    let directory = Path::new(&request.directory);
    let mut parts = Parts {
        log,
        options: &options,
        directory,
        board: &board.board,
        has_extras: request.extras != Extras::Refused,
        code: Vec::new(),
        rtl: Vec::new(),
        rtl_kernels: Vec::new(),
        carried: Vec::new(),
        debug: false,
    };
    match &request.job {
        Job::Build(input) | Job::Compile(input) => parts.add_input(input)?,
        Job::Link(objects) => {
            objects.iter().try_for_each(|bytes| {
                Object::decode(bytes).map(|object| parts.add_object(object)).map_err(Error::new)
            })?;
        }
        Job::Rebuild(_)
        | Job::ListFunctions(_)
        | Job::Estimate { .. }
        | Job::Profile { .. }
        | Job::CheckExtras(_) => {}
    }
    let mut libraries = Vec::new();
    if stage == Stage::Compile {
        libraries = carry(request, &options, parts.log);
    } else {
        options.libraries.iter().try_for_each(|name| parts.add_library(name))?;
        parts.add_carried()?;
    }

    let Parts { code, rtl, rtl_kernels, debug, .. } = parts;
    let mut module = link::join(&code, log)?;
    library::check(&rtl, &module)?;
    estimate::keep_options(&module, &options);
    options.debug |= debug;
    let kind = match stage {
        Stage::Compile => ObjectKind::Compiled,
        _ if options.create_library => ObjectKind::Library,
        _ => return image::build(&mut module, &rtl, &rtl_kernels, &board, request, &options, log),
    };
    let (debug, code) = (options.debug, module.bitcode()?.into());
    Ok(Object { kind, debug, code, rtl, rtl_kernels, options: request.options.clone(), libraries }
        .encode())
}

fn board_of(request: &Request) -> Result<Design> {
    Design::parse(&request.rom)
        .map_err(|error| Error::environment(format!("cannot read the board's ROM: {error}")))
}

/// The libraries that a compilation names, for its object to take to the link. They are not linked
/// in yet, since several objects may name one. Those that cannot be had yet are left to the link's `-l`.
fn carry(request: &Request, options: &Options, log: &mut Log) -> Vec<(String, Bytes)> {
    let library = |name: &String| {
        let folders = options.library_paths.iter().flat_map(|folder| ["-L", folder]);
        let options = options::quote(folders.chain(["-create-library", "-l", name]));
        let request = Request { options, job: Job::Link(Vec::new()), ..request.clone() };
        Some((library_name(name).to_owned(), run(&request, log).ok()?.into()))
    };
    options.libraries.iter().filter_map(library).collect()
}

/// What `-l` calls a library, wherever it lies.
fn library_name(given: &str) -> &str {
    let file = given.rsplit('/').next().unwrap_or(given);
    file.strip_suffix(".aoclib").unwrap_or(file)
}

fn list_functions(object: &[u8], log: &mut Log) -> Result<Vec<u8>> {
    let object = Object::decode(object).map_err(Error::new)?;
    let module = link::join(&[Part::Stored(object.code.into_vec())], log)?;
    let offered = module.globals().into_iter().filter(|global| {
        global.as_function().is_some() && !global.is_declaration() && !global.is_internal()
    });
    let in_rtl = object.rtl.iter().flat_map(|library| &library.functions).map(|it| it.name.clone());
    let names = offered.map(|function| function.name()).chain(in_rtl);
    let names: BTreeSet<_> = names.map(|name| name + "\n").collect();
    Ok(names.into_iter().collect::<String>().into_bytes())
}

/// The modules of a program, as they are gathered.
struct Parts<'a> {
    log: &'a mut Log,
    options: &'a Options,
    directory: &'a Path,
    board: &'a str,
    has_extras: bool,
    code: Vec<Part>,
    rtl: Vec<rtl::Library>,
    rtl_kernels: Vec<rtl::KernelSource>,
    /// The libraries that the objects have brought along.
    carried: Vec<(String, Bytes)>,
    /// Whether any object was compiled for debugging.
    debug: bool,
}

impl Parts<'_> {
    fn add_input(&mut self, input: &Input) -> Result<()> {
        let size = match input {
            Input::Source { sources, headers } => {
                sources.iter().chain(headers).map(|file| file.text.len()).sum()
            }
            Input::SpirV { module, .. } => module.len(),
        };
        if size > MAX_SOURCE_BYTES {
            return Err(Error::new(format!(
                "the program takes {size} bytes, over the limit of {MAX_SOURCE_BYTES}"
            )));
        }
        match input {
            Input::SpirV { module, constants } => {
                self.code.push(Part::Compiled(spirv::translate(module, constants, self.log)?))
            }
            Input::Source { sources, headers } => {
                let mut files = Vec::new();
                for source in sources {
                    match Manifest::read(
                        &self.directory.join(&source.name),
                        &source.text,
                        self.log,
                    )? {
                        Some(Manifest { models, rtl }) => {
                            files.extend(models);
                            self.add_rtl(rtl);
                        }
                        None if self.options.debug => files.push(debug::as_file(source, self.log)),
                        None => files.push(source.clone()),
                    }
                }
                self.add_sources(&files, headers)?;
            }
        }
        Ok(())
    }

    fn add_sources(&mut self, sources: &[SourceFile], headers: &[SourceFile]) -> Result<()> {
        let unit = Unit {
            sources,
            headers,
            options: self.options,
            directory: self.directory,
            board: self.board,
            has_extras: self.has_extras,
        };
        self.code.push(Part::Compiled(clang::compile(&unit, self.log)?));
        Ok(())
    }

    fn add_object(&mut self, object: Object) {
        self.debug |= object.debug;
        self.carried.extend(object.libraries);
        self.code.push(Part::Stored(object.code.into_vec()));
        self.rtl_kernels.extend(object.rtl_kernels);
        object.rtl.into_iter().for_each(|library| self.add_rtl(library));
    }

    fn add_rtl(&mut self, library: rtl::Library) {
        if !self.rtl.contains(&library) {
            self.rtl.push(library);
        }
    }

    /// Adds each carried library once, unless `-l` has named one of its name.
    fn add_carried(&mut self) -> Result<()> {
        let mut names: BTreeSet<_> =
            self.options.libraries.iter().map(|name| library_name(name).to_owned()).collect();
        for (name, bytes) in std::mem::take(&mut self.carried) {
            if names.insert(name) {
                self.add_object(Object::decode(&bytes).map_err(Error::new)?);
            }
        }
        Ok(())
    }

    fn add_library(&mut self, name: &str) -> Result<()> {
        match library::find(name, self.options, self.directory, self.log)? {
            Library::Object(object) => self.add_object(object),
            Library::Manifest(Manifest { models, rtl }) => {
                self.add_sources(&models, &[])?;
                self.add_rtl(rtl);
            }
        }
        Ok(())
    }
}
