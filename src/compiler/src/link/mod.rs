//! Joins objects into one module, and makes sure that they agree.
//!
//! LLVM's linker goes by names alone. So each use of a symbol is first compared with its definition.

mod agreement;
mod shape;
mod symbol;

use std::collections::{BTreeMap, HashSet};

use self::symbol::Symbol;
use crate::error::{Error, Result};
use crate::image_objects;
use crate::ir::{Context, Module};
use crate::log::Log;
use crate::lower::{self, Annotations};

/// The bitcode of one part of a program.
pub enum Part {
    /// This job made it.
    Compiled(Vec<u8>),
    /// It comes from an object or a library.
    Stored(Vec<u8>),
}

/// Links a program's parts.
pub fn join(parts: &[Part], log: &mut Log) -> Result<Module> {
    let context = Context::new();
    let load = |part: &Part| match part {
        Part::Compiled(code) => {
            Module::from_bitcode(&context, code).map_err(|why| Error::from(why).during("front end"))
        }
        Part::Stored(code) => Module::from_bitcode(&context, code)
            .map_err(|_| Error::new("the code in an object or a library is damaged")),
    };
    let prepare = |part| {
        let mut module = load(part)?;
        Annotations::unify(&mut module);
        image_objects::as_pointers(module)
    };
    let modules = parts.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    if modules.len() > 1 {
        compare(&modules, log)?;
    }
    let mut modules = modules.into_iter();
    let mut whole = modules.next().ok_or_else(|| Error::new("there is nothing to link"))?;
    for module in modules {
        whole.link(module).map_err(|why| Error::from(why).during("linking"))?;
    }
    Ok(whole)
}

fn compare(modules: &[Module], log: &mut Log) -> Result<()> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for module in modules {
        let annotations = Annotations::read(module);
        for global in module.globals() {
            let name = global.name();
            if !global.is_internal() && !name.starts_with("llvm.") {
                by_name.entry(name).or_default().push(Symbol::of(global, &annotations));
            }
        }
    }
    by_name.values().try_for_each(|namesakes| agreement::check(namesakes, log))
}

/// Refuses a program whose kernels use a function or variable that nothing defines.
pub fn check_defined(module: &Module, is_provided: impl Fn(&str) -> bool) -> Result<()> {
    let kernels = module.definitions().into_iter().filter(|function| function.is_kernel());
    let reached: HashSet<_> = kernels.flat_map(lower::reachable).collect();
    for global in module.globals().into_iter().filter(|global| global.is_declaration()) {
        let name = global.name();
        if is_provided(&name) {
            continue;
        }
        let mut uses = symbol::uses(global).into_iter();
        if let Some(user) = uses.rfind(|user| reached.contains(&user.block().function())) {
            let hint = match global.as_function() {
                Some(_) if !name.starts_with("_Z") => "; if a library has it, name that with -l",
                _ => "",
            };
            let place = lower::place(user);
            return Err(Error::new(format!("'{name}', used at {place}, is not defined{hint}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_code_is_named_in_our_own_words() {
        let mut whole =
            Module::from_text(&Context::new(), "define void @f() { ret void }").unwrap();
        let whole = whole.bitcode().unwrap();
        for damaged in [&whole[..whole.len() / 8 * 4], b"no bitcode"] {
            let error = |part| {
                let parts = [Part::Stored(whole.clone()), part];
                join(&parts, &mut Log::default()).err().unwrap().to_string()
            };
            let stored = error(Part::Stored(damaged.to_vec()));
            assert_eq!(stored, "the code in an object or a library is damaged");
            assert!(error(Part::Compiled(damaged.to_vec())).starts_with("internal compiler error"));
        }
    }
}
