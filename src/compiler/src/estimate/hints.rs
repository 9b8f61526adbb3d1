//! Intel's attributes and pragmas, from OpenCL C or from SPIR-V. `docs/kernels.md` has their form.

use crate::ir::{Function, Metadata, Value};

const ATTRIBUTES: &str = "fabricl.attributes";

/// The names that SPIR-V's translator gives to loop controls, and Intel's for them.
const LOOP_CONTROLS: [(&str, &str); 6] = [
    ("llvm.loop.ii.count", "ii"),
    ("llvm.loop.max_concurrency.count", "max_concurrency"),
    ("llvm.loop.coalesce.enable", "loop_coalesce"),
    ("llvm.loop.coalesce.count", "loop_coalesce"),
    ("llvm.loop.intel.speculated.iterations.count", "speculated_iterations"),
    ("llvm.loop.ivdep.enable", "ivdep"),
];

/// The kernel attributes that are metadata of their own.
const KERNEL_PROPERTIES: [&str; 5] = [
    "reqd_work_group_size",
    "max_global_work_dim",
    "num_simd_work_items",
    "scheduler_target_fmax_mhz",
    "disable_loop_pipelining",
];

/// One attribute or pragma.
#[derive(Clone, Default)]
pub struct Hint {
    name: String,
    /// Its numbers, or for an `ivdep` the `safelen`.
    pub numbers: Vec<u64>,
    /// Its text, or for an `ivdep` the array.
    pub text: Option<String>,
}

/// Those of a kernel, a loop or a variable.
#[derive(Clone, Default)]
pub struct Hints(Vec<Hint>);

impl Hints {
    /// Those of a kernel or a variable.
    pub fn of(subject: Value<'_>) -> Self {
        let mut hints = Self::default();
        if let Some(list) = subject.metadata(ATTRIBUTES) {
            hints.add_list(list);
        }
        for name in KERNEL_PROPERTIES {
            if let Some(node) = subject.metadata(name) {
                hints.add(name, &node.items());
            }
        }
        hints
    }

    /// Those of a kernel's parameter.
    pub fn of_parameter(kernel: Function<'_>, index: usize) -> Self {
        let (mut hints, lists) = (Self::default(), kernel.metadata("fabricl.parameters"));
        lists.and_then(|it| it.items().get(index).copied()).inspect(|&list| hints.add_list(list));
        hints
    }

    /// Those among a loop's properties.
    pub fn of_loop(properties: &[Metadata<'_>]) -> Self {
        let mut hints = Self::default();
        for (name, items) in properties.iter().filter_map(|it| it.named()) {
            match name.as_str() {
                ATTRIBUTES => items.into_iter().for_each(|list| hints.add_list(list)),
                "llvm.loop.ivdep.safelen" | "llvm.loop.parallel_access_indices" => {
                    hints.add("ivdep", &items);
                }
                "llvm.loop.intel.pipelining.enable"
                    if items.first().and_then(|it| it.number()) == Some(0) =>
                {
                    hints.add("disable_loop_pipelining", &[]);
                }
                name => {
                    let control = LOOP_CONTROLS.iter().find(|control| control.0 == name);
                    hints.add(control.map_or(name, |control| control.1), &items);
                }
            }
        }
        hints
    }

    fn add_list(&mut self, list: Metadata<'_>) {
        for (name, items) in list.items().into_iter().filter_map(Metadata::named) {
            // The first item is the line.
            self.add(&name, items.get(1..).unwrap_or_default());
        }
    }

    fn add<'m>(&mut self, name: &str, items: &[Metadata<'m>]) {
        // A clause counts as its first argument.
        let plain = |&item: &Metadata<'m>| {
            item.named().and_then(|it| it.1.first().copied()).unwrap_or(item)
        };
        let items: Vec<_> = items.iter().map(plain).collect();
        self.0.push(Hint {
            name: name.to_owned(),
            numbers: items.iter().filter_map(|it| it.number()).collect(),
            text: items.iter().find_map(|item| item.text()),
        });
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Hint> {
        self.0.iter().filter(move |hint| hint.name == name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.all(name).next().is_some()
    }

    /// Whether a loop asks to be unrolled fully.
    pub fn asks_for_no_loop(&self) -> bool {
        self.has("llvm.loop.unroll.enable") || self.has("llvm.loop.unroll.full")
    }

    /// Whether a loop's pragmas make sense only if it is not unrolled.
    pub fn asks_for_a_loop(&self) -> bool {
        let names = ["llvm.loop.unroll.disable", "ii", "loop_coalesce", "disable_loop_pipelining"];
        names.iter().any(|name| self.has(name))
    }

    pub fn numbers(&self, name: &str) -> &[u64] {
        self.0.iter().find(|hint| hint.name == name).map_or(&[], |hint| &hint.numbers)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.numbers(name).first().copied()
    }

    /// Its number, unless that is 0, which leaves the choice to the compiler.
    pub fn positive(&self, name: &str) -> Option<u64> {
        self.number(name).filter(|&number| number > 0)
    }
}
