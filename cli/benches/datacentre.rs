//! The speed and memory of `plait sim`, as a whole process.
//!
//! With `HTSIM` set to the path of htsim's `htsim_uec`, that runs in turn on the same files. The files are
//! looked for in `../shared/data/bench`; without them, only the generated cases run.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use wait4::Wait4;

struct Case {
    name: &'static str,
    /// A topology and its flows.
    files: Option<[&'static str; 2]>,
    flags: &'static str,
    /// Flags for each row of the table.
    schemes: &'static [&'static str],
    /// Its hosts, if htsim can run it.
    htsim_nodes: Option<&'static str>,
    turns: usize,
}

const PLAIT: &str = "--transport plait";
const NSCC: &str = "--transport nscc --trim";
const CASES: &[Case] = &[
    Case {
        name: "128-host permutation",
        files: Some(["leaf_spine_128.topo", "perm_128n_128c_2MB.cm"]),
        flags: "--preset htsim",
        schemes: &[NSCC, PLAIT],
        htsim_nodes: Some("128"),
        turns: 15,
    },
    Case {
        name: "1,024-host permutation",
        files: Some(["fat_tree_1024_100g.topo", "perm_1024n_1024c_0u_2000000b.cm"]),
        flags: "--preset htsim",
        schemes: &[NSCC, PLAIT],
        htsim_nodes: Some("1024"),
        turns: 3,
    },
    Case {
        name: "AliStorage file",
        files: Some(["leaf_spine_128_100G_OS2.txt", "alistorage_128_load50_flow.txt.gz"]),
        flags: "--preset conweave",
        schemes: &["--transport dcqcn --pfc", "--transport irn --routing conweave", PLAIT],
        htsim_nodes: None,
        turns: 3,
    },
    Case {
        name: "8,192-host permutation",
        files: None,
        flags: "--preset htsim --topology fat-tree:32",
        schemes: &[PLAIT],
        htsim_nodes: None,
        turns: 1,
    },
    Case {
        name: "128-host permutation, generated",
        files: None,
        flags: "--preset htsim",
        schemes: &["--size 2MB", "--size 200MB"],
        htsim_nodes: None,
        turns: 1,
    },
];

/// What one run cost, and what it printed.
struct Cost {
    seconds: f64,
    megabytes: f64,
    output: String,
}

fn measure(command: &mut Command) -> Cost {
    #[allow(clippy::zombie_processes, reason = "`wait4` reaps it")]
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("it must start");
    let mut output = String::new();
    child.stdout.take().expect("it is piped").read_to_string(&mut output).expect("it prints text");
    let ended = child.wait4().expect("it must end");
    assert!(ended.status.success(), "{command:?} failed");
    let usage = ended.rusage;
    Cost { seconds: (usage.utime + usage.stime).as_secs_f64(), megabytes: usage.maxrss as f64 / 1e6, output }
}

fn plait(case: &Case, scheme: &str, files: Option<&[PathBuf; 2]>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plait"));
    command.args(["sim", "--json"]).args(case.flags.split(' ')).args(scheme.split(' '));
    if let Some([topology, flows]) = files {
        command.arg("--topology").arg(topology).arg("--flows").arg(flows);
    }
    command
}

/// NSCC with its default path choice and trimming. htsim leaves a log where it runs.
fn htsim(nodes: &str, [topology, flows]: &[PathBuf; 2], folder: &Path) -> Option<Command> {
    let mut command = Command::new(std::path::absolute(std::env::var_os("HTSIM")?).ok()?);
    let flags = "-sender_cc_only -sender_cc_algo nscc -mtu 4160 -linkspeed 100000 -end 20000 -seed 13";
    command.args(flags.split(' ')).args(["-load_balancing_algo", "mixed", "-nodes", nodes]);
    command.arg("-topo").arg(topology).arg("-tm").arg(flows).current_dir(folder);
    Some(command)
}

fn median(mut costs: Vec<Cost>) -> Cost {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    costs.swap_remove(costs.len() / 2)
}

fn main() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/bench");
    let scratch = tempfile::tempdir().expect("there must be a temporary folder");
    println!(
        "| Case | Flags | CPU s | Peak MB | Packets a CPU second | Times htsim |\n|---|---|---|---|---|---|"
    );
    for case in CASES {
        let files = case.files.map(|names| names.map(|name| data.join(name)));
        if let Some(missing) = files.iter().flatten().find(|path| !path.exists()) {
            eprintln!("SKIPPED: there is no {}", missing.display());
            continue;
        }
        let peer = case
            .htsim_nodes
            .zip(files.as_ref())
            .and_then(|(nodes, files)| htsim(nodes, files, scratch.path()));
        let has_peer = peer.is_some();
        let ours = case.schemes.iter().map(|scheme| plait(case, scheme, files.as_ref()));
        let mut entrants = Vec::from_iter(ours.chain(peer).map(|command| (command, Vec::new())));
        for _ in 0..case.turns {
            entrants.iter_mut().for_each(|(command, costs)| costs.push(measure(command)));
        }
        let costs = Vec::from_iter(entrants.into_iter().map(|(_, costs)| median(costs)));
        let peer_seconds = costs.last().filter(|_| has_peer).map(|peer| peer.seconds);
        let mut packets = 0.0;
        for (index, Cost { seconds, megabytes, output }) in costs.iter().enumerate() {
            let flags = case
                .schemes
                .get(index)
                .map_or_else(|| "htsim itself".to_owned(), |flags| format!("`{flags}`"));
            // htsim prints no JSON, and delivers the same packets as the row before it.
            let summary = serde_json::from_str::<Value>(output).unwrap_or_default();
            packets = summary["data_packets"].as_f64().unwrap_or(packets);
            let ratio = peer_seconds.map_or_else(String::new, |peer| format!("{:.1}", peer / seconds));
            let rate = indicatif::HumanCount((packets / seconds / 1000.0).round() as u64 * 1000);
            println!("| {} | {flags} | {seconds:.3} | {megabytes:.0} | {rate} | {ratio} |", case.name);
        }
    }
}
