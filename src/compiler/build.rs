//! Compiles the bridge to clang, whose compiler has no C interface, and links clang's library.

use std::process::Command;

const BRIDGE: &str = "src/clang/bridge.cpp";

fn llvm_config(option: &str) -> String {
    let output = Command::new("llvm-config-19").arg(option).output();
    let output = output.expect("cannot run llvm-config-19; `make packages` installs it");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    let libraries = llvm_config("--libdir");
    // The bridge does no work of its own, and optimising clang's headers is slow.
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .warnings_into_errors(true)
        .flags(["-fno-rtti", "-fno-exceptions", "-isystem", &llvm_config("--includedir")])
        .define("NDEBUG", None)
        .file(BRIDGE)
        .compile("clang_bridge");
    println!("cargo::rerun-if-changed={BRIDGE}");
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-lib=dylib:+verbatim=libclang-cpp.so.19.1");
    println!("cargo::rustc-env=CLANG_HEADERS={libraries}/clang/19/include");
}
