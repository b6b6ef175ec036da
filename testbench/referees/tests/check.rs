//! The check passes sound frames, and objects to each kind of damage.

use plait_referees::{ENVELOPE, check, samples, softroce_captures, write_pcap};
use plait_wire::{Headers, Opcode, Operation, RoceFrame, icrc};

const IP_CHECKSUM: usize = 24;
const OPCODE: usize = 42;

fn send(payload: &[u8]) -> Vec<u8> {
    let opcode = Opcode::rc(Operation::Send, true, true, false).unwrap();
    let mut headers = Headers { opcode, qp: plait_wire::QpId(17), ..Headers::default() };
    headers.stamp.port = 0xc000;
    headers.to_frame(&ENVELOPE, payload)
}

fn flipped(mut frame: Vec<u8>, at: usize) -> Vec<u8> {
    frame[at] ^= 1;
    frame
}

#[test]
fn frames_of_every_opcode_pass() {
    let frames = samples();
    let checked = check(&write_pcap(&frames)).unwrap();
    assert_eq!(checked.frames, frames.len());
    assert_eq!(checked.opcodes, Opcode::all().map(Opcode::code).collect());
}

#[test]
fn frames_from_linux_pass() {
    let Some(captures) = softroce_captures() else { return };
    let frames = Vec::from_iter(captures.iter().flat_map(|path| plait_referees::read_pcap(path)));
    let roce = frames.iter().filter(|frame| RoceFrame::check(frame, None).is_ok()).count();
    assert_eq!(check(&write_pcap(frames)).unwrap().frames, roce);
}

#[test]
fn each_spoilt_frame_is_named_and_no_other() {
    let sound = send(&[7; 8]);
    // A WRITE with no room for its RETH, and the ICRC that fits that.
    let mut short = sound.clone();
    short[OPCODE] = 0x0a;
    let (covered, stored) = short.split_at_mut(sound.len() - icrc::LEN);
    stored.copy_from_slice(&icrc::compute(covered).to_le_bytes());
    let frames = [
        sound.clone(),
        flipped(sound.clone(), sound.len() - 1),
        flipped(sound.clone(), sound.len() - 5),
        flipped(sound.clone(), IP_CHECKSUM),
        short,
        // Ethernet pads the shortest frames.
        [send(&[]), vec![0; 2]].concat(),
    ];
    let objections = check(&write_pcap(frames)).unwrap_err().0;
    let expected = [(2, "another ICRC"), (3, "another ICRC"), (4, "Bad checksum"), (5, "Malformed")];
    assert_eq!(objections.len(), expected.len(), "{objections:?}");
    for (number, words) in expected {
        assert!(objections[&number].contains(words), "{objections:?}");
    }
}

#[test]
#[should_panic = "there is no RoCE frame"]
fn capture_with_nothing_to_check_does_not_pass() {
    check(&write_pcap([[0; 60]])).ok();
}
