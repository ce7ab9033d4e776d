//! Tells the library whether it is optimised, so that its build.rs hook can warn when it is not.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=SHADOWBAKE_OPT_LEVEL={}", std::env::var("OPT_LEVEL").unwrap_or_default());
}
