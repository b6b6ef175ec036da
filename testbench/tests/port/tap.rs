//! The TAP device exists only in a network namespace that the test makes for itself.

use std::env;
use std::net::UdpSocket;
use std::process::Command;
use std::time::Duration;

use plait_driver::{Counter, DmaMemory};
use plait_testbench::{Cable, Recording};

use crate::Station;

const INSIDE: &str = "PLAIT_TEST_IN_NAMESPACE";

fn in_new_namespace(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut unshare = Command::new("unshare");
    let path = format!("{}:/usr/sbin:/sbin", env::var("PATH").unwrap_or_default());
    unshare.env("PATH", path).args(["--map-root-user", "--net"]).arg(program);
    unshare
}

#[test]
fn frames_pass_both_ways_between_the_engine_and_the_kernel() {
    if env::var_os(INSIDE).is_some() {
        return talk_to_the_kernel();
    }
    let trial = in_new_namespace("ip").args(["tuntap", "add", "trial0", "mode", "tap"]).output();
    if !trial.as_ref().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this machine allows no TAP device in a private namespace: {trial:?}");
    }
    let mut again = in_new_namespace(env::current_exe().unwrap());
    let output =
        again.args(["--exact", std::thread::current().name().unwrap()]).env(INSIDE, "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

fn talk_to_the_kernel() {
    let failure = Cable::tap("lo").unwrap_err().to_string();
    assert!(failure.starts_with("TAP device lo: "), "{failure}");

    let mut station = Station::new(Cable::tap("plait0").unwrap(), 1, &Recording::default());
    for command in [
        "link set plait0 address 02:00:00:00:00:02 up",
        "address add 192.0.2.2/24 dev plait0",
        "neighbour add 192.0.2.1 lladdr 02:00:00:00:00:01 dev plait0",
    ] {
        assert!(Command::new("ip").args(command.split(' ')).status().unwrap().success(), "ip {command}");
    }
    let socket = UdpSocket::bind("192.0.2.2:4791").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();

    station.connect(2, 100_000);
    station.port.store(station.bus_address, b"over a TAP device...");
    station.write(20, station.region);
    station.port.run_for(3000).unwrap();
    let mut datagram = [0; 200];
    let len = socket.recv(&mut datagram).unwrap();
    assert!(datagram[..len - plait_wire::icrc::LEN].ends_with(b"over a TAP device..."));

    // The ICRC covers the addresses, so the packet that comes back has a wrong one.
    socket.send_to(&datagram[..len], "192.0.2.1:4791").unwrap();
    let has_come = (0..10_000).any(|_| {
        station.port.serve().unwrap();
        station.driver.counter(Counter::RxBadIcrc).unwrap() == 1
    });
    assert!(has_come, "{:?}", station.port.stats());
}
