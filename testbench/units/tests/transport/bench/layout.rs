//! The structs of `plait_transport_pkg` that describe what a receiver hears and what it makes of that.

use plait_transport::{Ruling, Sighting};
use plait_wire::{Headers, Operation, Psn, Write};

use crate::harness::{Fields, fields, layout};

/// `message_t`.
pub fn message(Write { offset, address, key, length, .. }: Write) -> Fields {
    layout::message(offset, address, key, length)
}

/// `message_t`, with only what a packet of this opcode says.
pub fn carried(headers: &Headers) -> Fields {
    let Headers { opcode, original, aeth, .. } = *headers;
    let (operation, write) = (opcode.operation(), Write::of(headers));
    let described = !opcode.is_rc() || opcode.is_first();
    match operation {
        Operation::Write | Operation::Read => message(write).only_if(described),
        Operation::Send => {
            let place = fields().maybe("offset", 24, described.then_some(write.offset / 256));
            place.any("address and key", 96).maybe("length", 32, (!opcode.is_rc()).then_some(write.length))
        }
        _ if operation.is_atomic() => message(Write { offset: 0, length: 8, ..write }),
        Operation::Acknowledge => fields().any("place", 88).and(layout::aeth(aeth)).any("length", 32),
        Operation::AtomicResponse => {
            fields().any("offset", 24).with("original", 64, original).any("rest", 64)
        }
        _ => message(write).only_if(false),
    }
}

/// `label_t`. An RC packet has only a PSN.
pub fn label(Headers { opcode, psn, stamp, link, .. }: &Headers) -> Fields {
    match opcode.is_rc() {
        true => {
            fields().with("psn", 24, psn.get()).any("stamp", 61).with("link", 1, false).any("distance", 16)
        }
        false => layout::label(*psn, *stamp, *link),
    }
}

/// `arrival_t`.
pub fn arrival(headers: &Headers, message: Fields, [marked, trimmed]: [bool; 2], payload: u32) -> Fields {
    let opcode = headers.opcode;
    let names_entry = !opcode.is_rc() && (opcode.has_immediate() || opcode.operation() == Operation::Send);
    fields()
        .with("epoch", 8, headers.epoch)
        .and(layout::form(opcode))
        .and(label(headers))
        .with("ack_request", 1, headers.ack_request)
        .with("marked", 1, marked)
        .with("trimmed", 1, trimmed)
        .and(message)
        .maybe("entry", 16, names_entry.then_some(headers.entry))
        .with("payload", 13, payload)
}

/// `sighting_t`, for a response with this PSN.
pub fn sighting(sighting: Option<Sighting>, psn: Psn) -> Fields {
    let restart = sighting.and_then(|sighting| sighting.restart);
    fields()
        .with("expected", 1, sighting.is_some())
        .maybe("atomic", 1, sighting.map(|sighting| sighting.atomic))
        .maybe("restart", 1, sighting.map(|_| restart.is_some()))
        .maybe("at", 10, restart.map(|first| psn.ahead_of(first)))
}

/// `ruling_t`. Only a packet that was `heard` has feedback.
pub fn ruling(ruling: &Ruling, heard: bool) -> Fields {
    fields()
        .with("accept", 1, ruling.accept)
        .with("replay", 1, ruling.replay)
        .with("reply", 3, ruling.reply as u8)
        .with("lost", 1, ruling.lost.is_some())
        .with("notify", 1, ruling.notify)
        .with("fatal", 1, ruling.fatal)
        .and(layout::feedback(ruling.feedback).and(layout::aeth(ruling.aeth)).only_if(heard))
}
