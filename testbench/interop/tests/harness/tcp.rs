//! One TCP connection of the engine's host, through the port's bypass.

use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet};
use smoltcp::phy::{self, Device, DeviceCapabilities, Medium};
use smoltcp::socket::tcp::{Socket, SocketBuffer, State};
use smoltcp::time::Instant;
use smoltcp::wire::{EthernetAddress, IpCidr};

use plait_testbench::Port;

use super::{ENGINE, LINUX, wait_for};

struct Bypass(Port);
struct Arrived(Vec<u8>);

impl phy::RxToken for Arrived {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(&self.0)
    }
}

impl phy::TxToken for &Bypass {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, len: usize, fill: F) -> R {
        let mut frame = vec![0; len];
        let result = fill(&mut frame);
        self.0.send_bypass(frame).unwrap();
        result
    }
}

impl Device for Bypass {
    type RxToken<'a> = Arrived;
    type TxToken<'a> = &'a Self;

    fn receive(&mut self, _: Instant) -> Option<(Arrived, &Self)> {
        self.0.receive_bypass().map(|frame| (Arrived(frame), &*self))
    }

    fn transmit(&mut self, _: Instant) -> Option<&Self> {
        Some(self)
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        (capabilities.medium, capabilities.max_transmission_unit) = (Medium::Ethernet, 1514);
        capabilities
    }
}

pub struct Tcp {
    bypass: Bypass,
    interface: Interface,
    sockets: SocketSet<'static>,
    socket: SocketHandle,
}

impl Tcp {
    /// Waits for the guest to connect.
    pub fn accept(port: &Port, number: u16) -> Self {
        let mut tcp = Self::new(port);
        tcp.socket().listen(number).unwrap();
        tcp.run_until("the guest to connect", |socket| socket.may_send());
        tcp
    }

    /// Connects to the guest, trying again until it listens.
    pub fn connect(port: &Port, number: u16) -> Self {
        let mut tcp = Self::new(port);
        wait_for("the guest to listen", || {
            let socket = tcp.sockets.get_mut::<Socket>(tcp.socket);
            socket.connect(tcp.interface.context(), (LINUX.ip, number), number).unwrap();
            tcp.run_until("an answer to SYN", |socket| socket.state() != State::SynSent);
            tcp.socket().may_send().then_some(())
        });
        tcp
    }

    /// Returns once the guest has acknowledged the bytes.
    pub fn write(&mut self, bytes: &[u8]) {
        assert_eq!(self.socket().send_slice(bytes), Ok(bytes.len()));
        self.run_until("a TCP acknowledgement", |socket| socket.send_queue() == 0);
    }

    pub fn read<const N: usize>(&mut self) -> [u8; N] {
        self.run_until("bytes from the guest", |socket| socket.recv_queue() >= N);
        let mut bytes = [0; N];
        assert_eq!(self.socket().recv_slice(&mut bytes), Ok(N));
        bytes
    }

    fn new(port: &Port) -> Self {
        let mut bypass = Bypass(port.clone());
        let mut interface =
            Interface::new(Config::new(EthernetAddress(ENGINE.mac).into()), &mut bypass, Instant::now());
        interface.update_ip_addrs(|addresses| addresses.push(IpCidr::new(ENGINE.ip.into(), 24)).unwrap());
        let mut sockets = SocketSet::new(Vec::new());
        let socket =
            sockets.add(Socket::new(SocketBuffer::new(vec![0; 1024]), SocketBuffer::new(vec![0; 1024])));
        Self { bypass, interface, sockets, socket }
    }

    fn socket(&mut self) -> &mut Socket<'static> {
        self.sockets.get_mut(self.socket)
    }

    fn run_until(&mut self, what: &str, is_done: impl Fn(&Socket) -> bool) {
        wait_for(what, || {
            self.interface.poll(Instant::now(), &mut self.bypass, &mut self.sockets);
            self.bypass.0.serve().unwrap();
            is_done(self.socket()).then_some(())
        });
    }
}
