//! Image objects and sub-groups are *extras*: no real board has them.

use fabricl_format::build::Extras;

use crate::error::{Error, Result};
use crate::image_objects::Handle;
use crate::ir::{Function, Module};
use crate::log::Log;
use crate::lower;

/// Refuses or warns of the first kernel that uses any, if the request for `board` says so.
pub fn check(module: &Module, extras: Extras, board: &str, log: &mut Log) -> Result<()> {
    if extras == Extras::Offered {
        return Ok(());
    }
    let mut kernels = module.definitions().into_iter().filter(|it| it.is_kernel());
    let Some((kernel, what)) = kernels.find_map(|it| Some((it.name(), used_by(it)?))) else {
        return Ok(());
    };
    if extras == Extras::Refused {
        let why = format!("kernel '{kernel}' uses {what}, which board '{board}' does not support");
        return Err(Error::new(why));
    }
    log.warn(format!(
        "kernel '{kernel}' uses {what}, which only the simulated board has; Intel's compiler \
         cannot build it for this driver"
    ));
    Ok(())
}

fn used_by(kernel: Function) -> Option<&'static str> {
    if (0..kernel.parameters().len()).any(|index| Handle::of(kernel, index).is_some()) {
        return Some("images or samplers");
    }
    let is_builtin = |callee: &Function| {
        let name = callee.name();
        let is_reserved = name.starts_with("_Z") || name.starts_with("fabricl.");
        callee.is_declaration() && is_reserved && name.contains(Extras::SUB_GROUP_WORD)
    };
    lower::reachable(kernel).iter().any(is_builtin).then_some("sub-groups")
}
