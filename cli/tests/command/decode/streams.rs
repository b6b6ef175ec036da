//! Pipes, in and out.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};

use plait_referees::samples;

use super::pcap;
use crate::Desk;

fn spawn(desk: &Desk, arguments: &str) -> Child {
    desk.command(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn frame_on_standard_input_is_shown_before_the_next_arrives() {
    let desk = Desk::new();
    let mut child = spawn(&desk, "decode -");
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    pcap(&samples()[..1]).chunks(3).for_each(|bytes| input.write_all(bytes).unwrap());
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert!(line.contains("MP Write"), "{line}");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn reader_that_goes_away_ends_it_quietly() {
    let desk = Desk::with("a.pcap", pcap([&samples()[0]; 20_000]));
    let mut child = spawn(&desk, "decode a.pcap");
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
