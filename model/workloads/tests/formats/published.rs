//! The files of the other simulators, as their authors published them.
//!
//! They are not part of the repository. They are looked for in `../shared/data`.

use std::io::{self, Write};
use std::path::PathBuf;

use plait_fabric::Time;

use super::*;

#[allow(clippy::explicit_write, reason = "unlike `eprintln!`, this is not hidden when the test passes")]
fn data() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    if !folder.join("formats").is_dir() {
        writeln!(io::stderr(), "SKIPPED: there are no published files in {}", folder.display()).unwrap();
        return None;
    }
    Some(folder)
}

#[test]
fn topologies_have_their_hosts_switches_and_links() {
    let Some(data) = data() else { return };
    for (name, counts, stated) in [
        ("formats/topology/conweave_leaf_spine_128_100G_OS2.txt", (128, 16, 192), &[][..]),
        ("formats/topology/hpcc_fat.txt", (320, 56, 480), &[]),
        ("formats/topology/hpcc_topology.txt", (65, 1, 65), &["the 191 after"]),
        ("formats/htsim/uet_fat_tree_128_1os.topo", (128, 80, 384), &[]),
        ("formats/htsim/uet_leaf_spine_tiny.topo", (32, 6, 40), &[]),
        ("bench/leaf_spine_128_100G_OS2.txt", (128, 16, 192), &[]),
        ("bench/leaf_spine_128.topo", (128, 24, 256), &[]),
        ("bench/fat_tree_128_1os.topo", (128, 80, 384), &[]),
        ("bench/fat_tree_1024_100g.topo", (1024, 320, 3072), &[]),
    ] {
        let loaded = topology(data.join(name)).unwrap();
        let hosts = loaded.value.hosts();
        assert_eq!((hosts, loaded.value.nodes() - hosts, loaded.value.links().len()), counts, "{name}");
        assert_assumes(&loaded, stated);
    }
    for (name, spec) in [
        ("leaf_spine_128.topo", "leaf-spine:16x8x8"),
        ("leaf_spine_128_100G_OS2.txt", "leaf-spine:8x16x8"),
        ("fat_tree_1024_100g.topo", "fat-tree:16"),
    ] {
        assert_eq!(topology(data.join("bench").join(name)).unwrap().value.links(), built(spec).links());
    }
}

#[test]
fn flow_files_have_their_flows_triggers_and_bytes() {
    let Some(data) = data() else { return };
    const MB: u64 = 1_000_000;
    for (name, hosts, counts, first_ns, stated) in [
        ("formats/flows/hpcc_flow.txt", 8, (2, 0, 400 * MB), 2_000_000_000, &["the 254 after"][..]),
        ("formats/flows/hpcc_flow_tcp_0.txt", 8, (0, 0, 0), 0, &[]),
        ("formats/htsim/reps_alltoall2.cm", 32, (992, 480, 1984 * MB), 1000, &["as picoseconds"]),
        ("formats/htsim/uet_alltoall_serial_16n.cm", 16, (240, 224, 480 * MB), 0, &[]),
        ("formats/htsim/uet_incast_128.cm", 128, (127, 0, 254 * MB), 0, &[]),
        ("formats/htsim/uet_perm_128n_128c_2MB.cm", 128, (128, 0, 256 * MB), 0, &[]),
        ("formats/htsim/uet_test_cr_1f10m1p.cm", 2, (10, 0, 40_860), 0, &["msg"]),
        ("bench/incast_32to1_2MB.cm", 128, (32, 0, 64 * MB), 0, &[]),
        ("bench/perm_128n_128c_2MB.cm", 128, (128, 0, 256 * MB), 0, &[]),
        ("bench/perm_1024n_1024c_0u_2000000b.cm", 1024, (1024, 0, 2048 * MB), 0, &[]),
        ("bench/alistorage_128_load50_flow.txt.gz", 128, (97_984, 0, 3_952_908_475), 2_000_000_027, &[]),
    ] {
        let loaded = read_flows(data.join(name), &built(&format!("leaf-spine:1x{hosts}x1")), None).unwrap();
        let Workload { flows, triggers } = &loaded.value;
        assert_eq!((flows.len(), triggers.len(), flows.iter().map(|flow| flow.size).sum()), counts, "{name}");
        assert_eq!(loaded.value.first_start(), Time::from_ns(first_ns), "{name}");
        assert_assumes(&loaded, stated);
    }
}

#[test]
fn distributions_have_their_means_with_no_unit_given() {
    let Some(data) = data() else { return };
    let open = |name| Distribution::open(data.join("formats/cdf").join(name), None).unwrap().value;
    for (name, mean, bytes) in [
        ("conweave_AliStorage2019.txt", 40_870, 1.0),
        ("conweave_DCTCP_CDF.txt", 1_711_250, 1.0),
        ("conweave_FbHdp2015.txt", 121_849, 1.0),
        ("conweave_GoogleRPC2008.txt", 2_968, 1.0),
        ("conweave_Solar2022.txt", 39_424, 1.0),
        ("conweave_mining.txt", 7_487_884, 1.0),
        ("conweave_search.txt", 1_710_004, 1.0),
        ("conweave_workload_mining.tcl", 7_487_884, 1.0),
        ("hkust_VL2_CDF.txt", 12_658_199, 1.0),
        ("hpcc_FbHdp_distribution.txt", 120_421, 1.0),
        ("hpcc_GoogleRPC2008.txt", 2_892, 1.0),
        ("hpcc_WebSearch_distribution.txt", 1_711_250, 1.0),
        ("netsys_CDF_datamining.txt", 5_117, 1460.0),
        ("reps_FbHdp_distribution.txt", 120_421, 1.0),
        ("reps_WebSearch_distribution.txt", 2_786_250, 1.0),
    ] {
        assert_eq!((open(name).mean() / bytes).round() as u64, mean, "{name}");
    }
    let sources = [
        "hpcc_WebSearch_distribution.txt",
        "hpcc_FbHdp_distribution.txt",
        "conweave_AliStorage2019.txt",
        "conweave_Solar2022.txt",
    ];
    assert_eq!(
        Distribution::NAMES.map(|name| Distribution::open(name, None).unwrap().value),
        sources.map(open)
    );
}
