//! The cases of the C program in `c/`, which is built against Debian's header and linked to its library.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::site::{Ended, Site, libraries, packages, until};

const MODES: [&str; 2] = ["--mode rc", "--mode multipath"];

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verbs-cases");
    let mut cc = Command::new("cc");
    cc.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/c"));
    cc.args(["-Wall", "-Wextra", "-Werror", "-pthread", "fixture.c", "objects.c", "traffic.c", "failures.c"]);
    cc.arg("-isystem").arg(packages().join("usr/include")).args(["-libverbs", "-lmlx5", "-o"]).arg(&program);
    assert!(
        cc.env("LIBRARY_PATH", libraries()).env("LD_LIBRARY_PATH", libraries()).status().unwrap().success()
    );
    program
});

#[track_caller]
fn run_at(site: &Site, flags: &str, case: &str) -> Ended {
    fs::copy(&*PROGRAM, site.path("cases")).unwrap();
    site.start(flags, &format!("./cases {case}")).end().success()
}

#[track_caller]
fn run(flags: &str, case: &str) -> Ended {
    run_at(&Site::new(), flags, case)
}

#[test]
#[ignore = "make programs"]
fn device_and_objects_are_as_the_header_describes_them() {
    assert_eq!(run("", "queries").count("nics"), 1);
}

#[test]
#[ignore = "make programs"]
fn what_is_lacking_or_false_is_refused_with_its_errno() {
    run("", "refusals");
}

#[test]
#[ignore = "make programs"]
fn every_function_of_the_real_library_that_takes_a_handle_is_hidden() {
    const HARMLESS: &str = "_str _from_kern _to_kern _rate _mbps _mult fork sysfs";
    let site = Site::new();
    let preloaded = site.start("", "printenv LD_PRELOAD").end().success().text;
    let functions = |library: &Path| {
        let listed = Command::new("nm").args(["-D", "--defined-only"]).arg(library).output().unwrap().stdout;
        let listed = String::from_utf8(listed).unwrap();
        let public =
            listed.lines().filter(|line| !line.contains("PRIVATE") && !line.contains("register_driver"));
        BTreeSet::from_iter(
            public.filter_map(|line| Some(line.split_once(" T ")?.1.split('@').next()?.to_owned())),
        )
    };
    let mut folders = Vec::from_iter(std::env::split_paths(&libraries())).into_iter();
    let real = functions(&folders.find_map(|it| it.join("libibverbs.so.1").canonicalize().ok()).unwrap());
    let ours = functions(Path::new(preloaded.trim()));
    let is_harmless = |name: &&String| HARMLESS.split(' ').any(|part| name.contains(part));
    assert!(real.len() > 70);
    assert_eq!(Vec::from_iter(real.difference(&ours).filter(|name| !is_harmless(name))), [""; 0]);
}

#[test]
#[ignore = "make programs"]
fn qp_follows_the_states_of_the_standard() {
    MODES.into_iter().for_each(|mode| drop(run(mode, "states")));
}

#[test]
#[ignore = "make programs"]
fn every_verb_moves_its_bytes_between_two_processes_in_frames() {
    for flags in ["--mode rc", "--mode multipath --loss 10% --jitter 5us --stall 0.3 --dma pcie3x16"] {
        let site = Site::new();
        let ended = run_at(&site, &format!("{flags} --pcap frames.pcap --vcd nic.vcd@10us..11us"), "verbs");
        assert_eq!(["nics", "messages", "receives"].map(|key| ended.count(key)), [2, 9, 3]);
        assert_eq!([ended.count("bytes"), ended.count("arrived_bytes")], [84_131, 84_131 + 16]);
        assert_eq!(ended.count("retransmits") > 0, flags.contains("loss"));

        let mut decode = Command::new(env!("CARGO_BIN_EXE_plait"));
        let decoded = decode.args(["decode", "--json"]).arg(site.path("frames.pcap")).output().unwrap();
        let decoded: serde_json::Value = serde_json::from_slice(&decoded.stdout).unwrap();
        assert!(decoded["roce_frames"].as_u64().unwrap() > 84_131 / 1024 && decoded["bad_icrc"] == 0);
        for name in ["nic.vcd", "nic.nic0-model.vcd", "nic.nic1-rtl.vcd", "nic.nic1-model.vcd"] {
            assert!(fs::read_to_string(site.path(name)).unwrap().contains("\n#10000\n"), "{name}");
        }
    }
}

#[test]
#[ignore = "make programs"]
fn five_processes_share_the_network() {
    let ended = run("--engine model --mode multipath", "crowd");
    assert_eq!(["nics", "arrived_bytes"].map(|key| ended.count(key)), [5, 4 << 17]);
}

#[test]
#[ignore = "make programs"]
fn threads_wait_apart() {
    assert_eq!(run("--engine model", "threads").count("receives"), 40);
}

#[test]
#[ignore = "make programs"]
fn channel_gives_one_event_for_each_request() {
    run("", "events");
}

#[test]
#[ignore = "make programs"]
fn failed_work_has_the_status_of_the_standard_and_the_qp_can_be_used_again() {
    MODES.into_iter().for_each(|mode| assert_eq!(run(mode, "errors").count("failed_messages"), 7));
}

#[test]
#[ignore = "make programs"]
fn queues_hold_what_they_promise_and_no_more() {
    assert!(run("", "limits").text.contains("A completion queue of 1 entries has overrun"));
}

#[test]
#[ignore = "make programs"]
fn receiver_whose_peer_is_killed_gets_a_retry_error() {
    MODES
        .into_iter()
        .for_each(|mode| assert!(run(mode, "killed").text.contains("has ended, and the QP fails")));
}

#[test]
#[ignore = "make programs"]
fn lost_last_acknowledgement_fails_nobody() {
    assert!(run("--engine model --loss 15%", "parting").count("retransmits") > 0);
}

#[test]
#[ignore = "make programs"]
fn process_that_outlives_its_exec_is_woken_and_is_not_taken_for_another() {
    let site = Site::new();
    run_at(&site, "--engine model", "orphan");
    let _next = site.serve("--engine model", "ibv_rc_pingpong");
    fs::write(site.path("next"), "").unwrap();
    until("the orphan is refused", || !site.path("next").exists());
}
