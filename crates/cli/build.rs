//! MSVC gives the main thread 1 MB of stack, where the other systems give it 8.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|linker| linker == "msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
}
