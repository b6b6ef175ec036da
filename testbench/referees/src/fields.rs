//! What tshark reads in a frame, beside what plait does.

use std::collections::BTreeMap;
use std::path::Path;

use plait_wire::{
    Aeth, Feedback, Headers, Opcode, Psn, QpId, RoceFrame, SizeClass, Stamp, Status, Timestamp, Vlan,
};

use crate::{Row, Tshark, read_pcap};

const SHARED: &str = "frame.number vlan.priority vlan.dei vlan.id udp.srcport data.len";
const RC: &str = "bth.opcode bth.padcnt bth.destqp bth.a bth.psn reth.va reth.r_key reth.dmalen immdt
    atomiceth.swapdt atomiceth.cmpdt atomicacketh.origremdt aeth.syndrome aeth.msn";
const MULTIPATH: &str =
    "opcode pad qp ack_request psn epoch resend slot sent held link offset address key length
    immediate entry operand compare original cumulative received lag status marked duplicate overflow size
    payload_length";

/// One reader's account of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Its tag.
    pub vlan: Option<Vlan>,
    /// Its fields. Those that the reader did not find are zero.
    pub headers: Headers,
    /// Bytes in its payload.
    pub payload: usize,
    /// Bytes in its pad.
    pub pad: usize,
}

impl Reading {
    /// plait's, if it takes the frame.
    pub fn of(frame: &[u8]) -> Option<Self> {
        let vlan = Vlan::of(frame);
        let (headers, payload) = Headers::parse(&RoceFrame::check_on(frame, None, vlan).ok()?).ok()?;
        Some(Self { vlan, headers, payload: payload.len(), pad: payload.len().wrapping_neg() % 4 })
    }

    /// tshark's of each frame with an opcode that plait knows, by its number from 1. The dissector reads
    /// the multipath packets, and tshark's own code the others.
    pub fn by_tshark(pcap: &Path) -> BTreeMap<usize, Self> {
        let groups = [("", SHARED), ("infiniband.", RC), ("plait.", MULTIPATH)];
        let names =
            groups.map(|(prefix, names)| names.split_whitespace().map(move |name| [prefix, name].concat()));
        let names = Vec::from_iter(names.into_iter().flatten());
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let rows = Tshark::WithDissector.fields(pcap, "(infiniband || plait) && !icmp", &names);
        let read = |row: &Row| {
            let reading = if row.contains_key("plait.opcode") { multipath(row) } else { rc(row) };
            Some((number(row, "frame.number") as usize, reading?))
        };
        rows.iter().filter_map(read).collect()
    }
}

/// Asserts that plait and tshark find the same frames in a capture, and the same fields in each.
/// Returns what they found.
#[track_caller]
pub fn assert_tshark_agrees(pcap: &Path) -> Vec<Reading> {
    let theirs = Reading::by_tshark(pcap);
    for (number, frame) in (1..).zip(read_pcap(pcap)) {
        let (ours, theirs) = (Reading::of(&frame), theirs.get(&number).copied());
        assert_eq!(ours, theirs, "{}, frame {number}: plait is left and tshark right", pcap.display());
    }
    theirs.into_values().collect()
}

/// Zero if the field is absent.
fn number(row: &Row, name: &str) -> u64 {
    let parsed = match row.get(name).map(String::as_str) {
        None | Some("False") => Ok(0),
        Some("True") => Ok(1),
        // This one is bytes.
        Some(text) if name.ends_with(".immdt") => u64::from_str_radix(&text.replace(':', ""), 16),
        Some(text) => text.strip_prefix("0x").map_or(text.parse(), |hex| u64::from_str_radix(hex, 16)),
    };
    parsed.unwrap_or_else(|cause| panic!("{name} in {row:?}: {cause}"))
}

fn vlan(row: &Row) -> Option<Vlan> {
    let [priority, dei, id] = ["vlan.priority", "vlan.dei", "vlan.id"].map(|name| number(row, name) as u16);
    row.contains_key("vlan.id").then_some(Vlan(priority << 13 | dei << 12 | id))
}

fn rc(row: &Row) -> Option<Reading> {
    let field = |name| number(row, &format!("infiniband.{name}"));
    let headers = Headers {
        opcode: Opcode::new(field("bth.opcode") as u8)?,
        qp: QpId(field("bth.destqp") as u32),
        psn: Psn::new(field("bth.psn") as u32),
        ack_request: field("bth.a") == 1,
        stamp: Stamp { port: number(row, "udp.srcport") as u16, ..Stamp::default() },
        // tshark files an atomic's address and key under these names too.
        address: field("reth.va"),
        key: field("reth.r_key") as u32,
        length: field("reth.dmalen") as u32,
        immediate: field("immdt") as u32,
        operand: field("atomiceth.swapdt"),
        compare: field("atomiceth.cmpdt"),
        original: field("atomicacketh.origremdt"),
        aeth: Aeth { syndrome: field("aeth.syndrome") as u8, msn: field("aeth.msn") as u32 },
        ..Headers::default()
    };
    let pad = field("bth.padcnt") as usize;
    Some(Reading { vlan: vlan(row), headers, payload: number(row, "data.len") as usize - pad, pad })
}

fn multipath(row: &Row) -> Option<Reading> {
    let field = |name| number(row, &format!("plait.{name}"));
    let psn = |name| Psn::new(field(name) as u32);
    let headers = Headers {
        opcode: Opcode::new(field("opcode") as u8)?,
        qp: QpId(field("qp") as u32),
        psn: psn("psn"),
        ack_request: field("ack_request") == 1,
        epoch: field("epoch") as u8,
        stamp: Stamp {
            slot: field("slot") as u8,
            port: number(row, "udp.srcport") as u16,
            sent: Timestamp::new(field("sent") as u32),
            held: field("held") as u16,
            resend: field("resend") == 1,
        },
        link: row.contains_key("plait.link").then(|| psn("link")),
        address: field("address"),
        key: field("key") as u32,
        length: field("length") as u32,
        offset: field("offset") as u32,
        immediate: field("immediate") as u32,
        entry: field("entry") as u16,
        operand: field("operand"),
        compare: field("compare"),
        original: field("original"),
        aeth: Aeth::default(),
        feedback: Feedback {
            cumulative: psn("cumulative"),
            received: field("received"),
            lag: field("lag") as u16,
            status: Status::from_code(field("status") as u8)?,
            marked: field("marked") == 1,
            duplicate: field("duplicate") == 1,
            overflow: field("overflow") == 1,
            size: SizeClass::ALL[field("size") as usize],
        },
    };
    Some(Reading {
        vlan: vlan(row),
        headers,
        payload: field("payload_length") as usize,
        pad: field("pad") as usize,
    })
}
