//! Whether the objects of a program mean the same by a name.

use std::fmt::Display;

use super::shape::Shape;
use super::symbol::Symbol;
use crate::error::{Error, Result};
use crate::log::Log;

/// How well one type stands in for another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Same,
    /// The program is wrong, but can give the results that were meant.
    Workable,
    Clash,
}

/// Compares the symbols of one name with their definition.
pub fn check(namesakes: &[Symbol], log: &mut Log) -> Result<()> {
    let definitions = namesakes.iter().filter(|symbol| !symbol.global.is_declaration());
    let Some(definition) = definitions.min_by_key(|it| (it.global.is_weak(), !it.is_used)) else {
        return Ok(());
    };
    let name = definition.global.name();
    let is_imported = namesakes.iter().any(|it| it.is_used && it.global.is_declaration());
    for other in namesakes.iter().filter(|other| other.global != definition.global) {
        let (kind, first, second) = (definition.kind(), &definition.place, &other.place);
        let is_defined = !other.global.is_declaration();
        // In an old object, the declaration of a channel looks like that of a variable.
        let may_be_channel = !is_defined && (kind, other.kind()) == ("channel", "variable");
        if kind != other.kind() && !may_be_channel {
            let other = other.kind();
            return Err(Error::new(format!(
                "'{name}' is a {kind} at {first}, and a {other} at {second}"
            )));
        }
        // Each object keeps to its own sampler, so they need agree only for one that has none.
        let is_ambiguous = is_imported
            && other.is_sampler()
            && other.global.initializer() != definition.global.initializer();
        if is_defined && (is_ambiguous || !other.global.is_weak()) {
            let places = match first == second {
                true => format!("two objects have the definition at {first}"),
                false => format!("at {first} and at {second}"),
            };
            return Err(Error::new(format!("'{name}' is defined twice: {places}")));
        }
        let (fit, message) = compare(definition, other);
        match fit {
            Fit::Same => {}
            Fit::Clash if other.is_used => return Err(Error::new(message)),
            _ => log.warn_at(second, message),
        }
        if fit != Fit::Same && is_defined && !other.is_used {
            // The linker might prefer it to the definition that is in use.
            other.global.internalise();
        }
        for attribute in ["depth", "io", "host_pipe"] {
            let [one, another] = [definition, other].map(|it| it.attributes.arguments(attribute));
            if one.zip(another).is_some_and(|(one, another)| one != another) {
                log.warn_at(
                    second,
                    format!("{kind} '{name}' has another '{attribute}' than at {first}"),
                );
            }
        }
    }
    Ok(())
}

/// How `other` fits its definition, and the sentence for a misfit.
fn compare(definition: &Symbol, other: &Symbol) -> (Fit, String) {
    let (kind, name) = (definition.kind(), definition.global.name());
    let (first, second) = (&definition.place, &other.place);
    let (defined, declared) = (&definition.shape, &other.shape);
    let (fit, [defined, declared]) = match kind {
        "function" => (call(defined, declared), [defined, declared].map(Shape::clone)),
        "channel" => {
            let items = [defined, declared].map(without_last_dimension);
            (channel(&items[0], &items[1]), items)
        }
        _ => (variable(defined, declared), [defined, declared].map(Shape::clone)),
    };
    let sentence = |defined: &dyn Display, declared: &dyn Display| match kind {
        "function" => format!(
            "function '{name}' is defined as {defined} at {first}, and called as {declared} at {second}"
        ),
        _ => format!("{kind} '{name}' holds {defined} at {first}, and {declared} at {second}"),
    };
    match (&definition.source_type, &other.source_type) {
        (Some(one), Some(another)) if one.differs_in_handles(another) => {
            (Fit::Clash, sentence(one, another))
        }
        (Some(one), Some(another)) if fit == Fit::Same && one.differs_from(another) => {
            (Fit::Workable, sentence(one, another))
        }
        _ => (fit, sentence(&defined, &declared)),
    }
}

/// A channel is an array of one item.
fn without_last_dimension(shape: &Shape) -> Shape {
    match shape {
        Shape::Array(inner, length) if matches!(**inner, Shape::Array(..)) || *length != 1 => {
            Shape::Array(without_last_dimension(inner).into(), *length)
        }
        Shape::Array(item, _) => (**item).clone(),
        other => other.clone(),
    }
}

fn call(defined: &Shape, called: &Shape) -> Fit {
    let (
        Shape::Function { result: given, parameters: taken },
        Shape::Function { result: wanted, parameters: passed },
    ) = (defined, called)
    else {
        return Fit::Clash;
    };
    let result = match (&**given, &**wanted) {
        (Shape::Void, Shape::Void) => Fit::Same,
        (Shape::Struct { .. }, Shape::Void) => Fit::Clash,
        (_, Shape::Void) => Fit::Workable,
        _ => passing(given, wanted),
    };
    let count = match passed.len().cmp(&taken.len()) {
        std::cmp::Ordering::Less => Fit::Clash,
        std::cmp::Ordering::Equal => Fit::Same,
        std::cmp::Ordering::Greater => Fit::Workable,
    };
    passed.iter().zip(taken).map(|(from, to)| passing(from, to)).fold(result.max(count), Fit::max)
}

/// How a value fares that goes into a call, or out of one, as one type and arrives as another.
fn passing(from: &Shape, to: &Shape) -> Fit {
    match (from, to) {
        _ if from == to => Fit::Same,
        (Shape::Pointer(_), Shape::Pointer(_)) => Fit::Workable,
        (&Shape::Integer(from @ ..=64), &Shape::Integer(to)) if from > to => Fit::Workable,
        (Shape::Integer(_), Shape::Integer(_)) | (Shape::Vector(..), Shape::Vector(..))
            if from.size() == to.size() =>
        {
            Fit::Workable
        }
        (Shape::Struct { .. }, Shape::Struct { .. }) => bytes(from, to),
        _ => Fit::Clash,
    }
}

/// How the bytes of one type fare when they are read as another.
fn bytes(one: &Shape, other: &Shape) -> Fit {
    let kinds = one.is_floating().zip(other.is_floating());
    match () {
        _ if one.size() != other.size() || kinds.is_some_and(|(a, b)| a != b) => Fit::Clash,
        _ if one == other || one.is_vague() || other.is_vague() => Fit::Same,
        _ => Fit::Workable,
    }
}

fn channel(defined: &Shape, declared: &Shape) -> Fit {
    let ((lengths, item), (other_lengths, other_item)) =
        (defined.dimensions(), declared.dimensions());
    bytes(item, other_item).max(dimensions(&lengths, &other_lengths))
}

fn variable(defined: &Shape, declared: &Shape) -> Fit {
    let ((lengths, element), (other_lengths, other_element)) =
        (defined.dimensions(), declared.dimensions());
    if element.is_vague() || other_element.is_vague() {
        let agree = [0, defined.size()].contains(&declared.size());
        return if agree { Fit::Same } else { Fit::Workable };
    }
    bytes(element, other_element).max(dimensions(&lengths, &other_lengths).min(Fit::Workable))
}

/// Only the first dimension has no bearing on where an element is. A declaration may leave it open.
fn dimensions(defined: &[u32], declared: &[u32]) -> Fit {
    let inner = |lengths: &[u32]| lengths.get(1..).unwrap_or_default().to_vec();
    match () {
        _ if inner(defined) != inner(declared) => Fit::Clash,
        _ if defined == declared || declared.first() == Some(&0) => Fit::Same,
        _ => Fit::Workable,
    }
}
