//! The frame port, with another port, a plain socket or a TAP device at the far end.

#[cfg(all(feature = "tap", target_os = "linux"))]
mod tap;

use std::fs::File;
use std::net::Ipv4Addr;
use std::os::unix::net::UnixDatagram;
use std::{env, iter};

use pcap_file::pcap::PcapReader;
use plait_driver::{
    Access, Address, Counter, Cq, DmaMemory, Driver, Endpoint, Location, Memory, Mtu, Psn, Qp, QpConfig,
    Request, Settings, Status,
};
use plait_testbench::{Cable, Port, Recording, Setup};
use plait_wire::RoceFrame;

const LEN: usize = 100_000;

/// A port with a driver, a QP and one region.
struct Station {
    port: Port,
    driver: Driver<Port>,
    cq: Cq,
    qp: Qp,
    bus_address: u64,
    region: Location,
}

fn address(host: u8) -> Address {
    Address { mac: [2, 0, 0, 0, 0, host], ip: Ipv4Addr::new(192, 0, 2, host) }
}

impl Station {
    fn new(cable: Cable, host: u8, recording: &Recording) -> Self {
        let engine = env::var("PLAIT_ENGINE").map(|name| serde_json::from_value(name.into()).unwrap());
        let setup =
            Setup { engine: engine.unwrap_or_default(), seed: host.into(), junk: true, ..Setup::default() };
        let mut port = Port::new(cable, &setup, recording).unwrap();
        let mut driver = Driver::open(port.clone(), address(host), 0).unwrap();
        let (cq, first_psn) = (driver.create_cq(1).unwrap(), Psn::new(0));
        let config = QpConfig { send_cq: cq, receive_cq: cq, send_depth: 1, receive_depth: 0, first_psn };
        let qp = driver.create_qp(config).unwrap();
        let bus_address = port.allocate(LEN).unwrap();
        let memory = Memory { start: 0, bus_address, len: LEN as u64 };
        let region = driver.register(memory, Access { local_read: true, remote_write: true }).unwrap().at(0);
        Self { port, driver, cq, qp, bus_address, region }
    }

    /// A station, and the socket at the other end of its cable.
    fn with_socket(recording: &Recording) -> (Self, UnixDatagram) {
        let (near, far) = UnixDatagram::pair().unwrap();
        far.set_nonblocking(true).unwrap();
        (Self::new(Cable::socket(near).unwrap(), 1, recording), far)
    }

    fn connect(&mut self, host: u8, base_rtt: u32) {
        let peer = Endpoint { address: address(host), ..self.driver.endpoint(self.qp).unwrap() };
        let settings = Settings::for_path(Mtu::new(256).unwrap(), 100_000_000_000, base_rtt, 500);
        self.driver.connect(self.qp, &peer, &settings).unwrap();
    }

    fn write(&mut self, length: usize, remote: Location) {
        let request = Request { local: self.region, remote, length: length as u32, ..Request::default() };
        self.driver.post(self.qp, request).unwrap();
    }
}

fn drain(socket: &UnixDatagram) -> Vec<Vec<u8>> {
    let mut buffer = [0; 5000];
    iter::from_fn(|| socket.recv(&mut buffer).ok().map(|len| buffer[..len].to_vec())).collect()
}

/// Frames of a WRITE, made by an engine.
fn data_frames(count: usize) -> Vec<Vec<u8>> {
    let (mut station, far) = Station::with_socket(&Recording::default());
    station.connect(1, 100_000);
    station.write(256 * count, station.region);
    station.port.run_for(3000).unwrap();
    drain(&far)
}

/// Returns what the sender's port counted, the receiver's, and the cycles that it took.
fn lossy_write() -> impl PartialEq + std::fmt::Debug {
    let (near, far) = UnixDatagram::pair().unwrap();
    let [mut from, mut to] = [(near, 1), (far, 2)]
        .map(|(socket, host)| Station::new(Cable::socket(socket).unwrap(), host, &Recording::default()));
    from.connect(2, 500);
    to.connect(1, 500);
    from.port.set_loss(0.05).unwrap();
    let bytes: Vec<u8> = (0..LEN).map(|index| (index % 251) as u8).collect();
    from.port.store(from.bus_address, &bytes);
    from.write(LEN, to.region);
    let completion = (0..5000).find_map(|_| {
        from.port.run_for(100).and(to.port.run_for(100)).unwrap();
        from.driver.poll(from.cq).unwrap()
    });
    assert_eq!(completion.unwrap().status, Status::Ok);
    let mut landed = vec![0; LEN];
    to.port.load(to.bus_address, &mut landed);
    assert!(landed == bytes);
    let stats = from.port.stats();
    assert!(stats.lost_outward > 5 && stats.lost_inward > 5, "{stats:?}");
    (stats, to.port.stats(), from.port.cycle())
}

#[test]
fn write_crosses_two_ports_under_loss_that_the_seed_decides() {
    assert_eq!(lossy_write(), lossy_write());
}

#[test]
fn other_protocols_bypass_the_engine_and_are_padded() {
    let (mut station, far) = Station::with_socket(&Recording::default());
    station.port.set_loss(1.0).unwrap();
    let arp = [[0xff; 12].as_slice(), &[0x08, 0x06], &[7; 28]].concat();
    let padded = [arp.as_slice(), &[0; 18]].concat();
    far.send(&arp).unwrap();
    station.port.run_for(100).unwrap();
    assert_eq!([station.port.receive_bypass(), station.port.receive_bypass()], [Some(padded.clone()), None]);
    assert_eq!(station.driver.counter(Counter::RxFrames).unwrap(), 0);
    assert!(station.port.send_bypass(arp).unwrap());
    assert_eq!(drain(&far), [padded]);
}

#[test]
fn frame_cut_at_any_length_reaches_the_engine_or_the_bypass() {
    let (mut station, far) = Station::with_socket(&Recording::default());
    let frame = data_frames(1).remove(0);
    for len in 1..100 {
        far.send(&frame[..len]).unwrap();
        station.port.run_for(100).unwrap();
    }
    // The UDP destination port ends at byte 38.
    assert_eq!(iter::from_fn(|| station.port.receive_bypass()).count(), 37);
    assert_eq!(station.driver.counter(Counter::RxFrames).unwrap(), 62);
}

#[test]
fn window_sent_again_and_again_waits_only_twice() {
    let (mut station, far) = Station::with_socket(&Recording::default());
    let mut window = data_frames(8);
    for identification in 0..10 {
        for frame in &mut window {
            frame[19] = identification;
            *frame.last_mut().unwrap() ^= identification;
            far.send(frame).unwrap();
        }
    }
    station.port.run_for(1000).unwrap();
    assert_eq!((station.port.stats().received, station.port.stats().surplus), (16, 64));
    far.send(&window[0]).unwrap();
    station.port.run_for(100).unwrap();
    assert_eq!(station.driver.counter(Counter::RxFrames).unwrap(), 17, "a copy that comes later is kept");
}

#[test]
fn peer_that_does_not_read_holds_the_port_back_and_loses_nothing() {
    let (mut station, far) = Station::with_socket(&Recording::default());
    let filler = vec![0; 1000];
    let queued = (0..100_000).take_while(|_| station.port.send_bypass(filler.clone()).unwrap()).count();
    assert!(queued < 100_000);
    station.connect(2, 100_000);
    station.write(256 * 20, station.region);
    station.port.run_for(3000).unwrap();
    assert_eq!(station.port.stats().sent, 0);

    let mut frames = Vec::new();
    for _ in 0..100 {
        frames.extend(drain(&far));
        station.port.run_for(50).unwrap();
    }
    let psns = frames[queued..].iter().map(|frame| RoceFrame::check(frame, None).unwrap().psn().get());
    assert_eq!(Vec::from_iter(psns), Vec::from_iter(0..20));
}

#[test]
fn capture_holds_what_the_engine_sent_even_if_it_was_lost() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (mut station, far) =
        Station::with_socket(&Recording { pcap: Some(file.path().into()), waveforms: None });
    let frames = data_frames(1);
    far.send(&frames[0]).unwrap();
    station.port.run_for(100).unwrap();
    station.port.set_loss(1.0).unwrap();
    far.send(&frames[0]).unwrap();
    station.connect(2, 100_000);
    station.write(256 * 3, station.region);
    station.port.run_for(3000).unwrap();
    station.port.finish().unwrap();

    let mut reader = PcapReader::new(File::open(file.path()).unwrap()).unwrap();
    let last_byte_of_destination =
        iter::from_fn(|| reader.next_packet().map(|packet| packet.unwrap().data[5]));
    assert_eq!(Vec::from_iter(last_byte_of_destination), [1, 2, 2, 2]);
    assert!(drain(&far).is_empty());
}

#[test]
fn closed_peer_and_impossible_loss_are_reported() {
    let (station, far) = Station::with_socket(&Recording::default());
    assert_eq!(station.port.set_loss(1.5).unwrap_err().to_string(), "loss: 1.5 is not from 0 to 1");
    assert!(station.port.set_loss(f64::NAN).is_err());
    drop(far);
    let failure = station.port.send_bypass(vec![0; 60]).unwrap_err().to_string();
    assert!(failure.starts_with("the port's socket: Connection refused"), "{failure}");
}
