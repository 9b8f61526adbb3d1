//! What one object says of a name.

use std::collections::HashSet;

use super::shape::Shape;
use crate::ir::{Global, Value};
use crate::lower::{Annotations, Attributes, SourceType, attached, declared_at};

/// A function or variable as one object declares or defines it.
pub struct Symbol<'m> {
    pub global: Global<'m>,
    pub shape: Shape,
    pub attributes: Attributes,
    /// Objects of format version 1 do not tell.
    pub source_type: Option<SourceType>,
    /// Whether the object's code uses it.
    pub is_used: bool,
    /// Its line if that is known, or else that of a declaration's first use, or else its file.
    pub place: String,
}

impl<'m> Symbol<'m> {
    pub fn of(global: Global<'m>, annotations: &Annotations) -> Self {
        let uses = uses(global);
        let attributes = annotations.of("channel", &global.name());
        let first_use = || uses.iter().rev().find_map(|user| user.site());
        let defined_at = || declared_at(global).filter(|_| !global.is_declaration());
        let place = global.site().or_else(|| attributes.place.clone()).or_else(defined_at);
        // A use would pass for the line of the definition.
        let place = place.or_else(|| first_use().filter(|_| global.is_declaration()));
        Self {
            global,
            shape: Shape::of_global(global),
            attributes,
            source_type: SourceType::of(global),
            is_used: !uses.is_empty(),
            place: place.unwrap_or_else(|| global.module().source_name()),
        }
    }

    pub fn is_channel(&self) -> bool {
        self.attributes.has("channel") || attached(self.global, "channel").is_some()
    }

    pub fn is_sampler(&self) -> bool {
        self.source_type.as_ref().is_some_and(SourceType::is_sampler)
    }

    /// What messages call it.
    pub fn kind(&self) -> &'static str {
        match self.global.as_function() {
            Some(_) => "function",
            None if self.is_channel() => "channel",
            None if self.is_sampler() => "sampler",
            None => "variable",
        }
    }
}

/// The instructions that use a global, be it inside a constant or through a variable's initial value.
pub fn uses(global: Global<'_>) -> Vec<Value<'_>> {
    let (mut found, mut seen, mut waiting) = (Vec::new(), HashSet::new(), vec![global.value()]);
    while let Some(value) = waiting.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
            if user.is_instruction() { found.push(user) } else { waiting.push(user) }
        }
    }
    found
}
