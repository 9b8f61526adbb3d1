//! The annotations in which [`crate::dialect`] and [`crate::spirv`] pass on Intel's attributes.

use std::collections::HashMap;

use inkwell::module::Module;
use inkwell::targets::TargetData;

use crate::dialect::PREFIX;
use crate::error::{Error, Result};
use crate::llvm::{self, Address, Value};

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
    by_name: HashMap<String, Vec<Argument>>,
}

impl Attributes {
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

/// All of a module's annotations, by the name of the function or variable.
#[derive(Default)]
pub struct Annotations(HashMap<(String, Option<usize>), HashMap<String, Vec<Argument>>>);

impl Annotations {
    /// Reads the annotations and removes them, with the lists that only keep symbols alive.
    pub fn take(module: &Module, layout: &TargetData) -> Self {
        let mut annotations = Self::default();
        let table = module.get_global("llvm.global.annotations").map(Value::of);
        for entry in table.and_then(Value::initializer).map(Value::operands).unwrap_or_default() {
            annotations.read(entry, layout);
        }
        for function in llvm::functions(module) {
            let name = function.name();
            let passes_value =
                name.starts_with("llvm.ptr.annotation") || name.starts_with("llvm.annotation");
            if passes_value || name.starts_with("llvm.var.annotation") {
                for call in function.calls() {
                    if passes_value {
                        call.replace_uses(call.arguments()[0]);
                    }
                    call.erase();
                }
                function.erase();
            }
        }
        let is_note = |global: &Value| {
            let section = global
                .global()
                .is_some_and(|global| global.get_section() == Some(c"llvm.metadata"));
            section && global.initializer().is_some_and(|content| content.data().is_none())
                || global.name().starts_with("llvm.")
        };
        llvm::globals(module).into_iter().filter(is_note).for_each(Value::erase);
        annotations
    }

    /// Reads `{ subject, name, file, line, arguments }`.
    fn read(&mut self, entry: Value, layout: &TargetData) -> Option<()> {
        let address = |index| entry.element(index).map(|pointer| Address::of(pointer, layout));
        let text = |address: Address| {
            address.text().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let name = text(address(1)?)?;
        let name = name.strip_prefix(PREFIX)?;
        let (parameter, name) =
            name.split_once('.').map_or((None, name), |(at, name)| (at.parse().ok(), name));
        let list = address(4)?.base.initializer();
        let arguments = (0..).map_while(|index| list?.element(index)).map(|value| {
            let string = || text(Address::of(value, layout)).map(Argument::Text);
            value.integer().map(Argument::Number).or_else(string).unwrap_or(Argument::Other)
        });
        let attributes = self.0.entry((address(0)?.base.name(), parameter)).or_default();
        attributes.insert(name.to_owned(), arguments.collect());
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
        Attributes {
            owner,
            by_name: self.0.get(&(name.to_owned(), parameter)).cloned().unwrap_or_default(),
        }
    }
}
