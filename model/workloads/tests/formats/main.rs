//! The readers, the generators and the writer, through the crate's public interface.

mod fct;
mod flows;
mod generators;
mod published;
mod robustness;
mod sizes;
mod topologies;

use std::fmt::Debug;
use std::path::Path;

use plait_fabric::Topology;
use plait_fabric::sim::Workload;
use plait_workloads::{Distribution, Error, Loaded, read_flows, topology};

/// Host 0 and hosts 2 to 3 on switch 1, which is joined to switch 4. Host 5 has no link.
const LINKS: &str = "\
6 2 4
1 4
0 1 100Gbps 1000ns 0
2 1 25Gbps 0.002ms 0.001
3 1 25000000000.0 3.33us 0
1 4 400Gbps 1us 0.000000
";

/// Two pods of two leaves, with bundles of two at both levels.
const TIERS: &str = "\
Nodes 16
Tiers 3
Podsize 8
Tier 0
Downlink_speed_Gbps 100
Radix_Down 4
Radix_Up 4
Downlink_Latency_ns 1000
Tier 1
Downlink_speed_Gbps 100
Radix_Down 4
Radix_Up 4
Bundle 2
Oversubscribed 2
Downlink_Latency_ns 500
Tier 2
Downlink_speed_Gbps 50
Radix_Down 4
Bundle 2
Downlink_Latency_ns 2000
";

const FLOWS: &str = "\
2
0 5 3 100 1000000000000 2
7 1 3 101 4096 2.000000027
";

const MATRIX: &str = "\
Nodes 8
Connections 5
Triggers 3
0->1 id 1 start 0 size 5000000000 send_done_trigger 70
1->2 size 10 start 2.5 id 2 recv_done_trigger 9 send_done_trigger 70
2->3 id 3 trigger 70 size 20 send_done_trigger 4
3->4 id 4 trigger 9 size 30
4->5 id 5 trigger 4 size 40
trigger id 4 multishot
trigger id 9 oneshot
trigger id 70 barrier count 2
";

const CDF: &str = "0 0\n1000 12.5\n1000 50\n3000 50\n5000 100\n";

/// Calls `read` on a file that holds `content`.
fn in_file<T>(content: impl AsRef<[u8]>, read: impl FnOnce(&Path) -> T) -> T {
    let file = tempfile::Builder::new().prefix("sample").tempfile().unwrap();
    std::fs::write(&file, content).unwrap();
    read(file.path())
}

fn built(spec: &str) -> Topology {
    topology(spec).unwrap().value
}

fn topology_in(content: impl AsRef<[u8]>) -> Result<Loaded<Topology>, Error> {
    in_file(content, |path| topology(path))
}

/// For eight hosts.
fn flows_in(content: impl AsRef<[u8]>) -> Result<Loaded<Workload>, Error> {
    in_file(content, |path| read_flows(path, &built("leaf-spine:2x4x2"), None))
}

fn sizes_in(content: impl AsRef<[u8]>) -> Result<Loaded<Distribution>, Error> {
    in_file(content, |path| Distribution::open(path, None))
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "expected {words:?} in {message:?}");
}

/// The message names the file and this line, and has these words.
#[track_caller]
fn assert_refused_at(result: Result<impl Debug, Error>, line: u64, words: &str) {
    let message = result.expect_err(words).to_string();
    let is_right = ["sample", &format!(", line {line}: "), words].iter().all(|part| message.contains(part));
    assert!(is_right, "expected line {line} and {words:?} in {message:?}");
}

/// There is one assumption for each entry of `words`, and it has those words.
#[track_caller]
fn assert_assumes<T>(loaded: &Loaded<T>, words: &[&str]) {
    let stated = &loaded.assumptions;
    let is_right = stated.len() == words.len() && stated.iter().zip(words).all(|(a, b)| a.contains(b));
    assert!(is_right, "expected {words:?} in {stated:?}");
}
