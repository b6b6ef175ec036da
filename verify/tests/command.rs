//! The `verify` command, as far as it is quick. CI also runs all of `verify prove`.

use std::process::{Command, Output};

fn verify(arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_verify")).args(arguments.split(' ')).output().unwrap()
}

#[test]
fn mutants_compile_and_a_shard_lists_its_own() {
    let output = verify("mutate --list --shard 2/3");
    let text = String::from_utf8(output.stdout.clone()).unwrap();
    let numbers = text.lines().map(|line| line.split_whitespace().next().unwrap().parse::<usize>().unwrap());
    assert!(numbers.eq((2..150).step_by(3)), "{output:?}");
}

#[test]
fn filter_that_matches_no_proof_is_refused() {
    let output = verify("prove nothing");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no proof has `nothing`"), "{output:?}");
}
