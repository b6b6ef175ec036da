//! Embeds the files of `rtl/plait.f`, so that the program synthesises them from any folder.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

#[path = "src/file_list.rs"]
mod file_list;

fn main() -> Result<(), Box<dyn Error>> {
    let rtl = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("embedded/rtl");
    let list = rtl.join(file_list::NAME);
    println!("cargo::rerun-if-changed={}", list.display());

    let text = if list.exists() { fs::read_to_string(list)? } else { String::new() };
    let row = |name| format!("({name:?}, include_str!({:?})),\n", rtl.join(name));
    let rows: String = file_list::entries(&text).map(row).collect();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("embedded.rs"), format!("[{rows}]"))?)
}
