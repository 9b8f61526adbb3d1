//! Finds and adds a module's functions and variables.

use std::ffi::CString;

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::ffi::{self, UNNAMED};
use super::handles::{Function, Global, Module, Type, Value};
use super::types::{Kind, space};

/// What an intrinsic is overloaded on, which LLVM takes on trust: for each type, whether it is a vector,
/// a pointer or any number.
fn overloads(name: &str) -> &'static str {
    match name {
        "trap" => "",
        "prefetch" | "stacksave" | "addressofreturnaddress" => "p",
        "ptrmask" | "memset" | "memset.inline" => "pn",
        "memcpy" | "memcpy.inline" | "memmove" => "ppn",
        "masked.load" | "masked.store" | "masked.gather" | "masked.scatter" => "vp",
        "fptosi.sat" | "fptoui.sat" => "nn",
        "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round"
        | "roundeven" | "canonicalize" | "is.fpclass" | "minnum" | "maxnum" | "minimum"
        | "maximum" | "copysign" | "fma" | "fmuladd" | "abs" | "ctlz" | "cttz" | "ctpop"
        | "bswap" | "bitreverse" | "fshl" | "fshr" | "smin" | "smax" | "umin" | "umax"
        | "sadd.sat" | "uadd.sat" | "ssub.sat" | "usub.sat" => "n",
        _ if name.ends_with(".with.overflow") => "n",
        _ if name.starts_with("vector.reduce.") => "v",
        _ if name.starts_with("x86.") => "",
        _ => panic!("the types of the intrinsic {name} are not known"),
    }
}

impl Module {
    /// The one way to a global, and so to all that can be changed.
    ///
    /// # Safety
    /// `raw` is null, or a function or variable of this module.
    unsafe fn global(&self, raw: LLVMValueRef) -> Option<Global<'_>> {
        self.verified.set(false);
        // SAFETY: the caller vouches for it.
        unsafe { Value::maybe(self, raw) }.filter(|global| !global.is_erased()).map(Global)
    }

    /// Every function, defined or not.
    pub fn functions(&self) -> Vec<Function<'_>> {
        // SAFETY: the list holds this module's functions.
        unsafe {
            let all = ffi::list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction);
            all.into_iter().filter_map(|raw| self.global(raw)).map(Function).collect()
        }
    }

    /// Every function that has a body.
    pub fn definitions(&self) -> Vec<Function<'_>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// Every program-scope variable, defined or not.
    pub fn variables(&self) -> Vec<Global<'_>> {
        // SAFETY: the list holds this module's variables.
        unsafe {
            let all = ffi::list(LLVMGetFirstGlobal(self.raw), LLVMGetNextGlobal);
            all.into_iter().filter_map(|raw| self.global(raw)).collect()
        }
    }

    /// Every function and every variable.
    pub fn globals(&self) -> Vec<Global<'_>> {
        self.functions().into_iter().map(|function| *function).chain(self.variables()).collect()
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name ends in a NUL, and the result is null or one of this module's functions.
        unsafe { self.global(LLVMGetNamedFunction(self.raw, name.as_ptr())) }.map(Function)
    }

    /// The program-scope variable with this name.
    pub fn variable(&self, name: &str) -> Option<Global<'_>> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name ends in a NUL, and the result is null or one of this module's variables.
        unsafe { self.global(LLVMGetNamedGlobal(self.raw, name.as_ptr())) }
    }

    /// The direct calls to the function with this name.
    pub fn calls_to(&self, name: &str) -> Vec<Value<'_>> {
        self.function(name).map(Function::call_sites).unwrap_or_default()
    }

    /// Adds an external function. It gets another name if this one is taken.
    pub fn add_function(&self, name: &str, signature: Type<'_>) -> Function<'_> {
        assert!(signature.kind() == Kind::Function, "the type is not that of a function");
        // SAFETY: the type is a function's, and the result is this module's.
        let added =
            unsafe { self.global(LLVMAddFunction(self.raw, UNNAMED, signature.raw_in(self))) };
        let function = Function(added.expect("it has just been added"));
        function.set_name(name);
        function
    }

    /// The function with this name, declared if need be.
    pub fn declare(&self, name: &str, signature: Type<'_>) -> Function<'_> {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    /// The intrinsic `llvm.NAME`, for the types that it is overloaded on.
    pub fn intrinsic(&self, name: &str, types: &[Type<'_>]) -> Function<'_> {
        let wanted = overloads(name).chars();
        let fits = |(class, ty): (char, &Type)| match class {
            'v' => ty.is_vector(),
            'p' => ty.scalar().is_pointer(),
            _ => ty.scalar().bits() > 0,
        };
        assert!(
            wanted.clone().count() == types.len() && wanted.zip(types).all(fits),
            "bad types for {name}"
        );
        let name = format!("llvm.{name}");
        let mut raw: Vec<_> = types.iter().map(|ty| ty.raw_in(self)).collect();
        // SAFETY: the id is found to exist, the types are those that it takes, and the result is this module's.
        let declared = unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0, "LLVM has no {name}");
            self.global(LLVMGetIntrinsicDeclaration(self.raw, id, raw.as_mut_ptr(), types.len()))
        };
        Function(declared.expect("it has just been declared"))
    }

    /// Adds an external variable. It gets another name if this one is taken.
    pub fn add_variable(&self, name: &str, initial: Value<'_>) -> Global<'_> {
        self.add_variable_in(space::PRIVATE, name, initial)
    }

    /// Gives one of LLVM's lists, which the linker joins, these entries in place of any that it has.
    pub fn set_list(&self, name: &str, entries: &[Value<'_>]) {
        self.variable(name).into_iter().for_each(Global::erase);
        if !entries.is_empty() {
            let list = self.add_variable(name, Value::array(entries));
            list.make_appending();
            list.put_in_metadata_section();
        }
    }

    /// Adds an external variable in an address space.
    pub fn add_variable_in(&self, space: u32, name: &str, initial: Value<'_>) -> Global<'_> {
        assert!(initial.is_constant(), "an initial value is a constant");
        let (ty, initial) = (initial.ty().sized().raw, initial.live_in(self));
        // SAFETY: the variable is of the constant's type, and is this module's.
        let added = unsafe {
            let raw = LLVMAddGlobalInAddressSpace(self.raw, ty, UNNAMED, space);
            LLVMSetInitializer(raw, initial);
            self.global(raw)
        };
        let variable = added.expect("it has just been added");
        variable.set_name(name);
        variable
    }

    /// Adds constant text that ends in a NUL, and returns its address.
    pub fn add_text(&self, text: &str) -> Value<'_> {
        let variable = self.add_variable("text", self.bytes(&[text.as_bytes(), b"\0"].concat()));
        variable.make_anonymous_constant();
        variable.value()
    }
}
