//! The names of BTH opcodes, those that plait does not use included.

use plait_wire::{Opcode, Operation};

/// An InfiniBand opcode gives the service in its top three bits, and in the others an operation that
/// the services number alike.
const OPERATIONS: u8 = 32;

/// As in `RC WriteFirst`, `MP Feedback` or `UD SendOnly`.
pub(super) fn name(code: u8) -> String {
    let (service, number) = (code / OPERATIONS, code % OPERATIONS);
    let service = match (Opcode::new(code), service, number) {
        (Some(opcode), ..) if opcode.operation() == Operation::Cnp => return "CNP".into(),
        (Some(opcode), ..) if !opcode.is_rc() => return format!("MP {opcode}"),
        (_, 0, ..=0x14 | 0x16 | 0x17) => "RC",
        (_, 1, ..=0x0b) => "UC",
        (_, 2, ..=0x15) => "RD",
        (_, 3, 0x04 | 0x05) => "UD",
        (_, 5, ..=0x14 | 0x16 | 0x17) => "XRC",
        _ => return format!("opcode {code:#04x}"),
    };
    match (number, Opcode::new(number)) {
        (0x15, _) => format!("{service} Resync"),
        (0x16, _) => format!("{service} SendLastInvalidate"),
        (0x17, _) | (_, None) => format!("{service} SendOnlyInvalidate"),
        (_, Some(opcode)) => format!("{service} {opcode}"),
    }
}
