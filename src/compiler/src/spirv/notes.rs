//! The annotations that Intel's OpenCL C dialect would have written.

use crate::dialect::PREFIX;
use crate::ir::{Global, Module, Value, space};

/// Entries for `llvm.global.annotations`, laid out as clang's are.
pub struct Notes<'m> {
    module: &'m Module,
    entries: Vec<Value<'m>>,
}

impl<'m> Notes<'m> {
    /// No entries yet.
    pub fn new(module: &'m Module) -> Self {
        Self { module, entries: Vec::new() }
    }

    /// A number as an argument.
    pub fn number(&self, number: u64) -> Value<'m> {
        self.module.int(32).int(number.cast_signed())
    }

    /// A string as an argument.
    pub fn text(&self, text: &str) -> Value<'m> {
        self.stored(self.module.bytes(&[text.as_bytes(), b"\0"].concat()))
    }

    /// The address of a new constant.
    fn stored(&self, content: Value<'m>) -> Value<'m> {
        let variable = self.module.add_variable_in(space::GLOBAL, ".note", content);
        variable.make_anonymous_constant();
        variable.put_in_metadata_section();
        variable.value()
    }

    /// Gives an attribute to a function or a global variable.
    pub fn add(&mut self, subject: Global<'m>, name: &str, arguments: &[Value<'m>]) {
        if subject.as_function().is_some() || subject.ty().space() == space::GLOBAL {
            let name = self.text(&format!("{PREFIX}{name}"));
            let arguments = self.stored(self.module.record(arguments));
            let subject = subject.value().in_space(space::GLOBAL);
            let entry = [subject, name, name, self.number(0), arguments];
            self.entries.push(self.module.record(&entry));
        }
    }

    /// Puts the entries in the module.
    pub fn finish(self) {
        // The translator's own list holds only hints for a hardware compiler.
        self.module.set_list("llvm.global.annotations", &self.entries);
    }
}
