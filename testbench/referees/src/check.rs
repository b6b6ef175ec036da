//! Whether the RoCE frames in a capture are sound.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::{fmt, thread};

use crate::tools::{Row, Tshark, ask_scapy};

const NUMBER: &str = "frame.number";
const OPCODE: &str = "infiniband.bth.opcode";
const ICRC: &str = "infiniband.invariant.crc";
const MALFORMED: &str = "_ws.malformed";
const REMARK: &str = "_ws.expert.message";

const ROCE: &str = "udp.dstport == 4791 && !icmp";
/// tshark takes all that follows the BTH for vendor data from here on, the CNP included.
const FIRST_OPAQUE_OPCODE: u8 = 0x80;

/// What a sound capture held.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checked {
    /// How many frames went to the RoCE port. Each was judged by both tools.
    pub frames: usize,
    /// Their BTH opcodes.
    pub opcodes: BTreeSet<u8>,
}

/// What is wrong with a capture: a reason for each bad frame, by its number from 1.
#[derive(Clone, PartialEq, Eq)]
pub struct Objections(pub BTreeMap<usize, String>);

/// Checks each frame to UDP port 4791: that stock tshark dissects it with nothing malformed and no remark,
/// and that scapy computes the same ICRC. Other frames, such as ARP and TCP, are passed over.
///
/// # Panics
///
/// If there is no such frame, since nothing would have been checked.
pub fn check(pcap: &Path) -> Result<Checked, Objections> {
    let (rows, icrcs) = thread::scope(|scope| {
        let icrcs = scope.spawn(|| ask_scapy(pcap));
        (Tshark::Stock.fields(pcap, ROCE, &[NUMBER, OPCODE, ICRC, MALFORMED, REMARK]), icrcs.join().unwrap())
    });
    assert!(!rows.is_empty(), "there is no RoCE frame in {}", pcap.display());
    let (mut opcodes, mut objections) = (BTreeSet::new(), BTreeMap::new());
    for row in &rows {
        let number = row[NUMBER].parse().unwrap();
        match judge(row, icrcs.get(&number).copied()) {
            Ok(opcode) => drop(opcodes.insert(opcode)),
            Err(reason) => drop(objections.insert(number, reason)),
        }
    }
    if objections.is_empty() {
        Ok(Checked { frames: rows.len(), opcodes })
    } else {
        Err(Objections(objections))
    }
}

/// The opcode of a sound frame.
fn judge(row: &Row, has_good_icrc: Option<bool>) -> Result<u8, String> {
    if let Some(complaint) = row.get(MALFORMED).or(row.get(REMARK)) {
        return Err(format!("tshark: {complaint}"));
    }
    let opcode = row.get(OPCODE).ok_or("tshark finds no BTH")?.parse().unwrap();
    if opcode < FIRST_OPAQUE_OPCODE && !row.contains_key(ICRC) {
        return Err("tshark does not reach the ICRC".into());
    }
    match has_good_icrc {
        Some(true) => Ok(opcode),
        Some(false) => Err("scapy computes another ICRC".into()),
        None => Err("scapy finds no BTH".into()),
    }
}

impl fmt::Display for Objections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bad frames: {}", self.0.len())?;
        self.0.iter().take(10).try_for_each(|(number, reason)| write!(f, "\nframe {number}: {reason}"))
    }
}

/// The same as `Display`, so that `unwrap` is readable.
impl fmt::Debug for Objections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for Objections {}
