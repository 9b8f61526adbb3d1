//! The module being compiled.

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::{LLVMDWARFEmissionKind, LLVMDWARFSourceLanguage};
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use inkwell::llvm_sys::{LLVMLinkage, LLVMVisibility};
use inkwell::module::Module;

use super::{Type, Value, count, list};

/// A module, with its context and data layout.
#[derive(Clone, Copy)]
pub struct Unit(LLVMModuleRef);

impl Unit {
    /// A handle to `module`.
    pub fn new(module: &Module<'_>) -> Self {
        Self(module.as_mut_ptr())
    }

    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    /// The integer type of this width.
    pub fn int(self, bits: u32) -> Type {
        Type(llvm!(LLVMIntTypeInContext(self.context(), bits)))
    }

    /// A 32-bit constant.
    pub fn i32(self, value: impl Into<i64>) -> Value {
        self.int(32).int(value.into())
    }

    /// A 64-bit constant.
    pub fn i64(self, value: i64) -> Value {
        self.int(64).int(value)
    }

    /// A size or an offset as a 64-bit constant.
    pub fn u64(self, value: u64) -> Value {
        self.i64(value.cast_signed())
    }

    /// The type `double`.
    pub fn double(self) -> Type {
        Type(llvm!(LLVMDoubleTypeInContext(self.context())))
    }

    /// The type `void`.
    pub fn void(self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.context())))
    }

    /// The type of a flat pointer.
    pub fn pointer(self) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.context(), 0)))
    }

    /// The distance between two values of a type in an array.
    pub fn size_of(self, ty: Type) -> u64 {
        llvm!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// The number of bytes that storing a value of a type writes.
    pub fn stored_size_of(self, ty: Type) -> u64 {
        llvm!(LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// The natural alignment of a type.
    pub fn align_of(self, ty: Type) -> u32 {
        llvm!(LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.0), ty.0))
    }

    /// Where a structure's field starts.
    pub fn offset_of(self, structure: Type, field: u32) -> u64 {
        llvm!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), structure.0, field))
    }

    /// The size of an `alloca`'s object, unless only the running program knows it.
    pub fn allocated_size(self, alloca: Value) -> Option<u64> {
        let copies = u64::try_from(alloca.operand(0).as_int()?).ok()?;
        Some(self.size_of(alloca.allocated_type()).saturating_mul(copies))
    }

    /// Every function, defined or not.
    pub fn functions(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstFunction(self.0)), |f| llvm!(LLVMGetNextFunction(f)))
            .map(Value)
            .collect()
    }

    /// Every function that has a body.
    pub fn definitions(self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// Every program-scope variable.
    pub fn variables(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstGlobal(self.0)), |g| llvm!(LLVMGetNextGlobal(g)))
            .map(Value)
            .collect()
    }

    /// The function with this name.
    pub fn function(self, name: &str) -> Option<Value> {
        let name = std::ffi::CString::new(name).ok()?;
        let function = llvm!(LLVMGetNamedFunction(self.0, name.as_ptr()));
        (!function.is_null()).then_some(Value(function))
    }

    /// Adds an external function. It gets another name if this one is taken.
    pub fn add_function(self, name: &str, signature: Type) -> Value {
        let function = Value(llvm!(LLVMAddFunction(self.0, c"".as_ptr(), signature.0)));
        function.set_name(name);
        function
    }

    /// The function with this name, declared if need be.
    pub fn declare(self, name: &str, signature: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    /// The intrinsic `llvm.NAME` for the given overloaded types.
    pub fn intrinsic(self, name: &str, types: &[Type]) -> Value {
        let name = format!("llvm.{name}");
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no {name}");
        Value(llvm!(LLVMGetIntrinsicDeclaration(
            self.0,
            id,
            types.as_ptr().cast_mut().cast(),
            types.len()
        )))
    }

    /// Adds a zeroed variable that is exported, but that no other object can stand in for.
    pub fn export_variable(self, name: &str, ty: Type) -> Value {
        let variable = Value(llvm!(LLVMAddGlobal(self.0, ty.0, c"".as_ptr())));
        variable.set_name(name);
        llvm!(LLVMSetInitializer(variable.0, ty.zero().0));
        llvm!(LLVMSetVisibility(variable.0, LLVMVisibility::LLVMProtectedVisibility));
        variable
    }

    /// Adds constant, NUL-terminated text.
    pub fn add_text(self, text: &str) -> Value {
        let contents = Value(llvm!(LLVMConstStringInContext2(
            self.context(),
            text.as_ptr().cast(),
            text.len(),
            0
        )));
        let variable = llvm!(LLVMAddGlobal(self.0, contents.ty().0, c"text".as_ptr()));
        llvm!(LLVMSetInitializer(variable, contents.0));
        llvm!(LLVMSetGlobalConstant(variable, 1));
        llvm!(LLVMSetLinkage(variable, LLVMLinkage::LLVMPrivateLinkage));
        Value(variable)
    }

    /// Gives a generated function debug information, without which a debugger would not see the
    /// source functions that are inlined into it.
    pub fn describe_generated(self, function: Value) {
        const FILE: &str = "<fabricl>";
        let (name, empty) = (function.name(), c"".as_ptr());
        let builder = llvm!(LLVMCreateDIBuilder(self.0));
        let file =
            llvm!(LLVMDIBuilderCreateFile(builder, FILE.as_ptr().cast(), FILE.len(), empty, 0));
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageOpenCL;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull;
        llvm!(LLVMDIBuilderCreateCompileUnit(
            builder, language, file, empty, 0, 0, empty, 0, 0, empty, 0, kind, 0, 0, 0, empty, 0,
            empty, 0
        ));
        let signature =
            llvm!(LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), count(0), 0));
        let (text, len) = (name.as_ptr().cast(), name.len());
        let scope = llvm!(LLVMDIBuilderCreateFunction(
            builder,
            file,
            text,
            len,
            empty,
            0,
            file,
            0,
            signature,
            0,
            1,
            0,
            LLVMDIFlagArtificial,
            0
        ));
        llvm!(LLVMSetSubprogram(function.0, scope));
        llvm!(LLVMDIBuilderFinalize(builder));
        llvm!(LLVMDisposeDIBuilder(builder));
    }
}
