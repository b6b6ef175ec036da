//! Compiles the library that programs are given. It is embedded, since `cargo install` installs only programs.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const FLAGS: &str = "--edition 2024 --crate-type cdylib --crate-name plait_verbs -Copt-level=2 -Cpanic=abort \
                     -Cstrip=symbols library/lib.rs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=library");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(FLAGS.split_whitespace()).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.arg("-o").arg(PathBuf::from(env::var("OUT_DIR")?).join("library.so")).status()?;
    if status.success() { Ok(()) } else { Err("the verbs library does not compile".into()) }
}
