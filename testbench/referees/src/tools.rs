//! Running tshark and scapy. They are found by the rules of scripts/find.sh.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// tshark guesses at the protocol inside an RDMA payload, and calls random bytes a malformed packet of it.
const PAYLOAD_GUESSES: [&str; 9] = [
    "--disable-heuristic=eth_over_ib",
    "--disable-heuristic=mellanox_eoib",
    "--disable-protocol=fcoib",
    "--disable-protocol=infiniband_sdp",
    "--disable-protocol=iser",
    "--disable-protocol=lnet",
    "--disable-protocol=rpcordma",
    "--disable-protocol=smb_direct",
    "--disable-protocol=smc",
];

pub(crate) fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The program in `.tools` if it is there, or else the one on `PATH`.
fn program(own: &str, system: &str) -> PathBuf {
    Some(in_repository(own)).filter(|own| own.exists()).unwrap_or_else(|| system.into())
}

fn output(command: &mut Command) -> String {
    let advice = "this test needs tshark and scapy, which `make setup` installs";
    let output = command.output().expect(advice);
    let complaints = String::from_utf8_lossy(&output.stderr);
    // tshark carries on after a script has failed to load.
    assert!(output.status.success() && !complaints.contains("Lua"), "{command:?}:\n{complaints}\n{advice}");
    String::from_utf8(output.stdout).unwrap()
}

/// For each frame that scapy reads as RoCE, by its number from 1: whether its ICRC is right.
pub(crate) fn ask_scapy(pcap: &Path) -> BTreeMap<usize, bool> {
    let mut python = Command::new(program(".tools/venv/bin/python", "python3"));
    let text = output(python.args(["-c", include_str!("check_icrc.py")]).arg(pcap));
    let verdicts = text.lines().map(|line| line.split_once(' ').unwrap());
    verdicts.map(|(number, verdict)| (number.parse().unwrap(), verdict == "good")).collect()
}

/// The fields that a frame has, as tshark prints them. One that occurs twice has its first value.
pub type Row = BTreeMap<String, String>;

/// A way to run tshark. It checks IP checksums, and leaves payloads alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tshark {
    /// As it comes.
    Stock,
    /// With the dissector in tools/wireshark.
    WithDissector,
}

impl Tshark {
    /// A row for each frame that passes a display filter, which may be empty.
    pub fn fields(self, pcap: &Path, filter: &str, fields: &[&str]) -> Vec<Row> {
        let program =
            env::var_os("TSHARK").map_or_else(|| program(".tools/bin/tshark", "tshark"), Into::into);
        let mut tshark = Command::new(program);
        // The user's preferences and plugins, which may include an older dissector, are left out.
        let home = tempfile::tempdir().unwrap();
        tshark.env("HOME", home.path()).env_remove("XDG_CONFIG_HOME").env_remove("WIRESHARK_CONFIG_DIR");
        tshark.args(PAYLOAD_GUESSES).args(["-n", "-oip.check_checksum:TRUE", "-Tfields", "-Eoccurrence=f"]);
        if self == Self::WithDissector {
            tshark.arg(format!("-Xlua_script:{}", in_repository("tools/wireshark/plait.lua").display()));
        }
        tshark.args(fields.iter().map(|field| format!("-e{field}"))).args(["-Y", filter, "-r"]).arg(pcap);
        let row = |line: &str| {
            let present = fields.iter().zip(line.split('\t')).filter(|(_, value)| !value.is_empty());
            present.map(|(field, value)| (field.to_string(), value.to_owned())).collect()
        };
        output(&mut tshark).lines().map(row).collect()
    }
}
