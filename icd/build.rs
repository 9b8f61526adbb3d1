//! Sets the driver's linker options.

fn main() {
    // Its threads may outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // The ICD loader exports the same names, and a call that bound to one of those would come back
    // here for ever.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic-functions");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libfabricl.so");
    println!("cargo::rerun-if-changed=build.rs");
}
