//! The annotations in which [`crate::dialect`] and [`crate::spirv`] pass on Intel's attributes.

use std::collections::HashMap;

use super::address::Address;
use crate::dialect::PREFIX;
use crate::error::{Error, Result};
use crate::ir::{Global, Metadata, Module, Value, space};

const TABLE: &str = "llvm.global.annotations";

/// An argument of an attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An integer.
    Number(u64),
    /// A string.
    Text(String),
    /// Anything else.
    Other,
}

/// The attributes of one function, parameter or variable.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// How messages name their owner, such as `channel 'taps'`.
    pub owner: String,
    /// Where it is declared, as in `filter.cl:12`, if it has any attribute.
    pub place: Option<String>,
    by_name: HashMap<String, Vec<Argument>>,
}

impl Attributes {
    /// These attributes, each without arguments.
    pub fn plain(owner: String, names: &[&str]) -> Self {
        let by_name = names.iter().map(|&name| (name.to_owned(), Vec::new())).collect();
        Self { owner, place: None, by_name }
    }

    /// Whether the attribute is present.
    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Its arguments, if it is present.
    pub fn arguments(&self, name: &str) -> Option<&[Argument]> {
        self.by_name.get(name).map(Vec::as_slice)
    }

    /// The error for an attribute whose arguments are not as `expected`.
    pub fn misuse(&self, name: &str, expected: &str) -> Error {
        Error::new(format!("the attribute '{name}' of {} takes {expected}", self.owner))
    }

    /// Its arguments as numbers that the autodiscovery string can hold.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<u32>>> {
        let number = |argument: &Argument| match *argument {
            Argument::Number(number) if let Ok(small) = i32::try_from(number) => {
                Ok(small.unsigned_abs())
            }
            _ => Err(self.misuse(name, "integers from 0 to 2147483647")),
        };
        self.arguments(name).map(|arguments| arguments.iter().map(number).collect()).transpose()
    }

    /// Its one argument, a number.
    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        match self.numbers(name)?.as_deref() {
            None => Ok(None),
            Some(&[number]) => Ok(Some(number)),
            Some(_) => Err(self.misuse(name, "one integer")),
        }
    }

    /// Its one argument, a string that is not empty.
    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        match self.arguments(name) {
            None => Ok(None),
            Some([Argument::Text(text)]) if !text.is_empty() => Ok(Some(text)),
            Some(_) => Err(self.misuse(name, "one string")),
        }
    }
}

/// All of a module's annotations, by the name of the function or variable, and of a parameter by
/// its index too.
#[derive(Default)]
pub struct Annotations(HashMap<(String, Option<usize>), Attributes>);

impl Annotations {
    /// Reads a module's annotations.
    pub fn read(module: &Module) -> Self {
        let mut annotations = Self::default();
        for entry in entries(module) {
            annotations.add(entry);
        }
        annotations
    }

    /// Gives a module's annotations the type that they have in every other.
    ///
    /// clang puts the pointer to an annotation's arguments in one address space, or in another if it
    /// has none. The verifier passes such a table, but the linker and the parser of text refuse it.
    pub fn unify(module: &mut Module) {
        let unified: Vec<_> = (entries(module).into_iter().map(Value::operands))
            .filter_map(|fields| {
                let [subject, name, file, line, arguments] = fields[..] else { return None };
                let [subject, name, file, arguments] = [subject, name, file, arguments]
                    .map(|it| it.ty().is_pointer().then(|| it.in_space(space::GLOBAL)));
                let line = Some(line).filter(|it| it.ty() == module.int(32));
                Some(module.record(&[subject?, name?, file?, line?, arguments?]))
            })
            .collect();
        module.set_list(TABLE, &unified);
        module.commit();
    }

    /// Reads `{ subject, name, file, line, arguments }`.
    fn add(&mut self, entry: Value) -> Option<()> {
        let address = |index| entry.element(index).map(Address::of);
        let text = |address: Address| {
            address.text().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let name = text(address(1)?)?;
        let name = name.strip_prefix(PREFIX)?;
        let (parameter, name) =
            name.split_once('.').map_or((None, name), |(at, name)| (at.parse().ok(), name));
        let list = address(4)?.base.as_global().and_then(Global::initializer);
        let arguments = (0..).map_while(|index| list?.element(index)).map(|value| {
            let string = || text(Address::of(value)).map(Argument::Text);
            value.as_uint().map(Argument::Number).or_else(string).unwrap_or(Argument::Other)
        });
        let attributes = self.0.entry((address(0)?.base.name(), parameter)).or_default();
        attributes.by_name.insert(name.to_owned(), arguments.collect());
        if let Some(line @ 1..) = entry.element(3)?.as_uint() {
            attributes.place = Some(format!("{}:{line}", text(address(2)?)?));
        }
        Some(())
    }

    /// The attributes of a function or variable, which messages call a `kind`.
    pub fn of(&self, kind: &str, name: &str) -> Attributes {
        self.get(name, None, format!("{kind} '{name}'"))
    }

    /// The attributes of a kernel's parameter.
    pub fn of_parameter(&self, kernel: &str, index: usize, name: &str) -> Attributes {
        self.get(kernel, Some(index), format!("argument '{name}' of kernel '{kernel}'"))
    }

    fn get(&self, name: &str, parameter: Option<usize>, owner: String) -> Attributes {
        let found = self.0.get(&(name.to_owned(), parameter));
        Attributes { owner, ..found.cloned().unwrap_or_default() }
    }
}

fn entries(module: &Module) -> Vec<Value<'_>> {
    module.variable(TABLE).and_then(Global::initializer).map(Value::operands).unwrap_or_default()
}

/// The arguments of an attribute that the dialect has attached to a global as metadata.
pub fn attached<'m>(global: Global<'m>, name: &str) -> Option<Vec<Metadata<'m>>> {
    let entries = global.metadata("fabricl.attributes")?.items().into_iter().map(Metadata::items);
    // An entry holds the name, the line and the arguments.
    let mut named =
        entries.filter(|it| it.first().and_then(|it| it.text()).is_some_and(|it| it == name));
    Some(named.next()?.get(2..)?.to_vec())
}

/// Removes a module's annotations, with the lists that only keep symbols alive.
pub fn remove(module: &mut Module) {
    for function in module.functions() {
        let name = function.name();
        let passes_value =
            name.starts_with("llvm.ptr.annotation") || name.starts_with("llvm.annotation");
        if passes_value || name.starts_with("llvm.var.annotation") {
            for call in function.call_sites() {
                if passes_value { call.replace_with(call.operand(0)) } else { call.erase() }
            }
            function.erase();
        }
    }
    let is_note = |variable: &Global| {
        let is_list = variable.initializer().is_some_and(|content| content.data().is_none());
        variable.section() == "llvm.metadata" && is_list || variable.name().starts_with("llvm.")
    };
    module.variables().into_iter().filter(is_note).for_each(Global::erase);
    module.commit();
}
