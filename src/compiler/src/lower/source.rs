//! What the source says of an external function or variable. `dialect/plugin/symbols.cpp` records it.
//!
//! The record is `!fabricl.source !{!"file:line", TYPE}`, and a type is `!{!"PATTERN", TYPE...}`.
//! SPIR-V and objects of format version 1 have none.

use std::fmt;

use fabricl_format::image_object::ImageType;

use crate::ir::{Global, Metadata};

/// The most parts that are read of one type. An object's metadata may have a cycle.
const MAX_PARTS: u32 = 1024;

/// A type without typedefs, qualifiers, address spaces or the names of structures.
#[derive(Clone)]
pub struct SourceType {
    /// Its spelling, with `%` for each part. One that starts with `?` agrees with any type.
    pattern: String,
    /// Such as a pointee, the members of a structure, or a function's result and then its parameters.
    pub parts: Vec<Self>,
}

/// Where a global is defined, or else first declared.
pub fn declared_at(global: Global<'_>) -> Option<String> {
    record(global, 0)?.text()
}

fn record(global: Global<'_>, field: usize) -> Option<Metadata<'_>> {
    global.metadata("fabricl.source")?.items().into_iter().nth(field)
}

impl SourceType {
    /// The type of a function, or of the elements of a variable or a channel.
    pub fn of(global: Global<'_>) -> Option<Self> {
        Self::read(record(global, 1)?, &mut { MAX_PARTS })
    }

    fn read(node: Metadata<'_>, allowance: &mut u32) -> Option<Self> {
        *allowance = allowance.checked_sub(1)?;
        let mut items = node.items().into_iter();
        let pattern = items.next()?.text()?;
        let parts = items.map(|part| Self::read(part, allowance)).collect::<Option<_>>()?;
        Some(Self { pattern, parts })
    }

    /// Whether the two are known to be different types.
    pub fn differs_from(&self, other: &Self) -> bool {
        let mut parts = self.parts.iter().zip(&other.parts);
        [self, other].iter().all(|it| !it.pattern.starts_with('?'))
            && (self.pattern != other.pattern || parts.any(|(one, other)| one.differs_from(other)))
    }

    /// Whether one of two functions has an image or a sampler where the other has another type.
    pub fn differs_in_handles(&self, other: &Self) -> bool {
        self.parts.iter().zip(&other.parts).any(|(one, other)| one.handle() != other.handle())
    }

    /// Whether it is `sampler_t`.
    pub fn is_sampler(&self) -> bool {
        self.handle() == Some("sampler")
    }

    /// The name of an image or a sampler, without its access qualifier.
    fn handle(&self) -> Option<&str> {
        let stem = self.pattern.rsplit(' ').next()?.strip_suffix("_t")?;
        (stem == "sampler" || ImageType::from_stem(stem).is_some()).then_some(stem)
    }
}

impl fmt::Display for SourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = self.parts.iter();
        self.pattern.trim_start_matches('?').split('%').try_for_each(|text| {
            f.write_str(text)?;
            parts.next().map_or(Ok(()), |part| write!(f, "{part}"))
        })
    }
}
