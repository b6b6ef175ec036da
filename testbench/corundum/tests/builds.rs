//! The files with which other tools build the block.

use std::path::Path;
use std::process::Command;

const FILE_LIST: &str = include_str!("../../../rtl/plait.f");

#[test]
fn fusesoc_core_names_the_files_of_the_list_in_its_order() {
    let core = include_str!("../../../plait.core");
    let files: Vec<_> = core.lines().filter_map(|line| line.trim_start().strip_prefix("- rtl/")).collect();
    assert_eq!(files, Vec::from_iter(FILE_LIST.lines()));
}

#[test]
fn makefile_lines_add_the_files_of_the_list_from_any_folder() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().canonicalize().unwrap();
    let rule = "--eval=show: ; @printf '%s\\n' $(SYN_FILES)";
    let mut make = Command::new("make");
    make.args(["--silent", "-f", "../constraints/corundum.mk", rule, "show"]).current_dir(root.join("docs"));
    let printed = String::from_utf8(make.output().unwrap().stdout).unwrap();
    let expected: Vec<_> = FILE_LIST.lines().map(|file| root.join("rtl").join(file)).collect();
    assert_eq!(Vec::from_iter(printed.lines().map(Path::new)), expected);
}
