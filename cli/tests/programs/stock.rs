//! Debian's programs, unmodified. Those in `long` run at their default lengths.

use std::fs;

use crate::site::{Ended, Site, until};

const RC: &str = "--engine rtl";
const LOSSY: &str = "--engine rtl --mode multipath --loss 1%";
const PINGPONGS: [&str; 2] = ["ibv_rc_pingpong -c", "ibv_rc_pingpong -e -g 0"];
const BANDWIDTHS: [&str; 4] = ["ib_write_bw", "ib_read_bw", "ib_send_bw", "ib_atomic_bw"];
const LATENCIES: [&str; 2] = ["ib_write_lat", "ib_send_lat"];

/// Runs each program with these arguments, which ask for this many messages. Returns the clients.
fn finish(flags: &str, programs: &[&str], arguments: &str, messages: u64) -> Vec<Ended> {
    let pair = |program: &&str| {
        // perftest's -F lets it run on a processor whose clock varies.
        let lenient = if program.starts_with("ib_") { "-F" } else { "" };
        let [server, client] = Site::new().pair(flags, &format!("{program} {lenient} {arguments}"));
        assert!(!server.text.contains("invalid data"), "{}", server.text);
        assert_eq!([client.count("messages"), client.count("failed_messages")], [messages, 0], "{program}");
        assert_eq!(
            (&client.report["engine"], &client.report["mode"]),
            (&"rtl".into(), &server.report["mode"])
        );
        let figures =
            ["goodput_gbps", "latency_us", "retransmits", "wall_s"].map(|key| client.report[key].to_string());
        println!("{flags} -- {program} {arguments}: {}", figures.join(" "));
        client
    };
    programs.iter().map(pair).collect()
}

fn resent(clients: &[Ended]) -> u64 {
    clients.iter().map(|client| client.count("retransmits")).sum()
}

#[test]
#[ignore = "make programs"]
fn devinfo_shows_an_active_roce_port() {
    let text = Site::new().start(RC, "ibv_devinfo -v").end().success().text;
    for line in ["plait0", "PORT_ACTIVE", "Ethernet", "::ffff:192.0.2.1, RoCE v2"] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
#[ignore = "make programs"]
fn pingpong_finishes_in_both_modes() {
    assert_eq!(resent(&finish(RC, &PINGPONGS, "-n 10", 10)), 0);
    assert!(resent(&finish(LOSSY, &PINGPONGS, "-n 10 -s 32768", 10)) > 0);
}

#[test]
#[ignore = "make programs"]
fn bandwidth_tests_finish_in_both_modes() {
    assert_eq!(resent(&finish(RC, &BANDWIDTHS, "-n 20", 20)), 0);
    assert!(resent(&finish(LOSSY, &BANDWIDTHS, "-n 20", 20)) > 0);
}

#[test]
#[ignore = "make programs"]
fn latency_tests_finish_and_show_the_round_trip_of_the_paths() {
    for client in finish(RC, &LATENCIES, "-n 10", 10) {
        let median = client.report["latency_us"]["p50"].as_f64().unwrap();
        assert!((8.0..13.0).contains(&median), "the links take 8 us, not {median}");
    }
}

#[test]
#[ignore = "make programs"]
fn writes_of_64_kb_reach_90_gbps() {
    // They all fit in the queue, so no delay of the program's can leave the link idle for long.
    let clients = finish(RC, &["ib_write_bw"], "-s 65536 -n 128 -l 128", 128);
    assert!(clients[0].report["goodput_gbps"].as_f64().unwrap() >= 90.0, "{}", clients[0].report);
}

/// Returns the client.
fn kill_the_server(program: &str, captured: u64) -> Ended {
    let site = Site::new();
    let server = site.serve("", program);
    let client = site.start("--pcap frames.pcap", &format!("{program} 127.0.0.1"));
    let staged =
        || fs::read_dir(site.path("")).unwrap().map(|entry| entry.unwrap().path().join("frames.pcap"));
    until("frames flow", || staged().any(|pcap| pcap.metadata().is_ok_and(|it| it.len() > captured)));
    drop(server);
    client.end()
}

#[test]
#[ignore = "make programs"]
fn client_whose_server_is_killed_gets_a_retry_error() {
    let client = kill_the_server("ib_write_bw -F -n 100000", 100_000);
    assert!(client.status == Some(1) && client.text.contains("Failed status 12"), "{client:#?}");
}

#[test]
#[ignore = "make programs"]
fn client_that_polls_memory_does_not_outlast_its_server_for_long() {
    let client = kill_the_server("ib_write_lat -F -n 100000", 1000);
    let says = |words| client.text.contains(words);
    assert!(
        client.status == Some(1) && (says("retry limit exceeded") || says("Failed status 12")),
        "{client:#?}"
    );
}

mod long {
    use super::*;

    #[test]
    #[ignore = "make programs"]
    fn pingpong_and_latency_tests_finish() {
        finish(RC, &PINGPONGS, "", 1000);
        finish(LOSSY, &PINGPONGS, "", 1000);
        finish(RC, &LATENCIES, "", 1000);
    }

    #[test]
    #[ignore = "make programs"]
    fn bandwidth_tests_finish() {
        let clients = finish(RC, &BANDWIDTHS, "-n 1000", 1000);
        assert!(clients[0].report["goodput_gbps"].as_f64().unwrap() >= 90.0);
        finish(LOSSY, &BANDWIDTHS, "-n 1000", 1000);
    }
}
