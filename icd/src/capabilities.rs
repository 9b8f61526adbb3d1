//! The lists of what a device offers. Those of the kernel language are the compiler's own.

use fabricl_format::language::{self, Capability};

use crate::prelude::*;

/// A name, with its major, minor and patch version.
pub(crate) type Named = (&'static str, [u32; 3]);

pub(crate) const VERSION: &str = concat!("OpenCL 3.0 fabricl ", env!("CARGO_PKG_VERSION"));
pub(crate) const PROFILE: &str = "FULL_PROFILE";

const USM: &str = "cl_intel_unified_shared_memory";

const API: &[Named] = &[
    ("cl_khr_icd", [1, 0, 0]),
    ("cl_khr_command_buffer", [0, 9, 8]),
    ("cl_khr_command_buffer_mutable_dispatch", [0, 9, 5]),
    ("cl_khr_create_command_queue", [1, 0, 0]),
    ("cl_khr_extended_versioning", [1, 0, 0]),
    ("cl_ext_buffer_device_address", [1, 0, 2]),
    ("cl_intel_create_buffer_with_properties", [1, 0, 0]),
    ("cl_intel_global_variable_access", [0, 9, 0]),
    ("cl_intel_mem_alloc_buffer_location", [1, 0, 0]),
    ("cl_intel_mem_channel_property", [1, 0, 0]),
    ("cl_intel_program_scope_host_pipe", [1, 0, 0]),
    (USM, [1, 1, 0]),
];

/// The versions of SPIR-V that the compiler takes.
const SPIRV: &[Named] = &[("SPIR-V", [1, 0, 0]), ("SPIR-V", [1, 1, 0]), ("SPIR-V", [1, 2, 0])];

fn named(list: &'static [Capability]) -> impl Iterator<Item = Named> {
    list.iter().map(|capability| (capability.name, capability.version))
}

fn named_if(is_there: bool, list: &'static [Capability]) -> impl Iterator<Item = Named> {
    named(if is_there { list } else { &[] })
}

/// The extensions of the API. That of USM demands device USM.
pub(crate) fn api(device_usm: bool) -> impl Iterator<Item = Named> {
    API.iter().copied().filter(move |&(name, _)| device_usm || name != USM)
}

/// A device without a compiler still names the language's extensions, since its images may use
/// them.
///
/// The names must fit 1,024 bytes together, for the hosts of Intel's examples read them into that.
pub(super) fn extensions(device: &Device) -> impl Iterator<Item = Named> {
    let il = device.has_compiler().then_some(("cl_khr_il_program", [1, 0, 0]));
    let from_buffer = device.has_images().then_some(("cl_khr_image2d_from_buffer", [1, 0, 0]));
    let images = named_if(device.has_images(), language::IMAGE_EXTENSIONS).chain(from_buffer);
    let sub_groups = named_if(device.has_sub_groups(), language::SUB_GROUP_EXTENSIONS);
    api(device.has_device_usm())
        .chain(il)
        .chain(named(language::EXTENSIONS))
        .chain(images)
        .chain(sub_groups)
}

pub(super) fn features(device: &Device) -> impl Iterator<Item = Named> {
    named(language::FEATURES)
        .chain(named_if(device.has_images(), language::IMAGE_FEATURES))
        .chain(named_if(device.has_sub_groups(), language::SUB_GROUP_FEATURES))
}

pub(super) fn sub_group_sizes(device: &Device) -> &'static [u32] {
    if device.has_sub_groups() { &language::SUB_GROUP_SIZES } else { &[] }
}

pub(super) fn has_feature(name: &str) -> bool {
    named(language::FEATURES).any(|feature| feature.0 == name)
}

pub(super) fn language_versions() -> impl Iterator<Item = Named> {
    language::VERSIONS.iter().map(|&[major, minor]| ("OpenCL C", [major, minor, 0]))
}

pub(super) fn intermediate_languages(device: &Device) -> impl Iterator<Item = Named> {
    if device.has_compiler() { SPIRV } else { &[] }.iter().copied()
}

/// The names, with spaces between them.
pub(crate) fn names(list: impl Iterator<Item = Named>) -> String {
    list.map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}
