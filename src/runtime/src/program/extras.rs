//! Keeps a design that uses image objects or sub-groups off a board that has neither.

use fabricl_format::aocx::section;
use fabricl_format::autodiscovery::{Arg, ArgCategory};
use fabricl_format::bitstream::Bitstream;
use fabricl_format::build::{Extras, Job, Request};
use fabricl_format::finding::Checks;
use fabricl_format::image_object;

use super::Binary;
use crate::OpenDevice;

/// Says why `device` would have refused the source of `binary`, if it would.
pub(super) fn check(binary: &Binary, device: &OpenDevice) -> Result<(), String> {
    let bitstream = binary.image().and_then(|image| image.container.section(section::BITSTREAM));
    // What another compiler has built, its board can run.
    let Some(bitstream) = bitstream.filter(|it| Bitstream::is_ours(it)) else { return Ok(()) };
    if !device.device().has_images() {
        refuse_images(binary, device)?;
    }
    if !device.device().has_sub_groups() {
        refuse_sub_groups(bitstream, device)?;
    }
    Ok(())
}

fn refuse_images(binary: &Binary, device: &OpenDevice) -> Result<(), String> {
    let is_handle = |arg: &Arg| match arg.category {
        ArgCategory::Value => false,
        ArgCategory::MemoryObject => arg.size == image_object::ARGUMENT_BYTES,
        ArgCategory::Sampler => true,
    };
    match binary.design().kernels.iter().find(|kernel| kernel.args.iter().any(is_handle)) {
        Some(kernel) => Err(format!(
            "kernel '{}' uses images or samplers, which board '{}' does not support",
            kernel.name,
            device.board().design().board
        )),
        None => Ok(()),
    }
}

/// Only the portable code tells, and only the compiler reads that. But bitcode has its functions'
/// names as plain text, so nearly all images are cleared without starting the compiler.
fn refuse_sub_groups(bitstream: &[u8], device: &OpenDevice) -> Result<(), String> {
    let word = Extras::SUB_GROUP_WORD.as_bytes();
    let has_word = || bitstream.windows(word.len()).any(|bytes| bytes == word);
    let Some(path) = device.board().compiler().filter(|_| has_word()) else { return Ok(()) };
    let compiler = &device.programs().compiler;
    let request = Request {
        rom: compiler.rom()?,
        options: String::new(),
        directory: "/".into(),
        checks: Checks::NONE,
        extras: Extras::Refused,
        job: Job::CheckExtras(bitstream.to_vec().into()),
    };
    let reply = compiler.run(path, &request)?;
    let reason = reply.log.trim_end().trim_start_matches("error: ");
    reply.result.map(drop).map_err(|_| reason.to_owned())
}
