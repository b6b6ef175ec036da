//! Writes five bytes from one simulated NIC to the other.

use plait_driver::{DmaMemory, Domain, Driver, Memory, Mtu, Psn, QpConfig, Rights, Settings, Status, Work};
use plait_testbench::{Recording, Rig, Setup};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rig = Rig::new(&Setup::default(), &Recording::default())?;
    let open = |nic| -> Result<_, Box<dyn std::error::Error>> {
        let mut driver = Driver::open(rig.host(nic), Rig::address(nic), 0)?;
        let buffer = rig.host(nic).allocate(4096).ok_or("no memory")?;
        let memory = Memory { start: 0x1000, bus_address: buffer, len: 4096 };
        let region = driver.register_in(Domain(0), memory, Rights::all())?;
        let (cq, first_psn) = (driver.create_cq(32)?, Psn::new(0));
        let config = QpConfig { send_cq: cq, receive_cq: cq, send_depth: 16, receive_depth: 16, first_psn };
        Ok((driver.create_qp(config)?, driver, buffer, region, cq))
    };
    let ((a_qp, mut a, a_buffer, a_region, a_cq), (b_qp, mut b, b_buffer, b_region, _)) =
        (open(0)?, open(1)?);

    // 100 Gb/s, an idle round trip of 2,400 ticks of 4 ns, and 550 more inside the hosts.
    let settings = Settings::for_path(Mtu::MAX, 100_000_000_000, 2400, 550);
    a.connect(a_qp, &b.endpoint(b_qp)?, &settings)?;
    b.connect(b_qp, &a.endpoint(a_qp)?, &settings)?;

    rig.host(0).store(a_buffer, b"hello");
    a.submit(a_qp, &[Work::write(7, &[a_region.segment(0, 5)], b_region.at(100))])?;
    rig.run_for(5000)?;
    let mut arrived = [0; 5];
    rig.host(1).load(b_buffer + 100, &mut arrived);
    assert_eq!((a.poll(a_cq)?.map(|done| done.status), &arrived), (Some(Status::Ok), b"hello"));
    println!("NIC 1 has {}.", str::from_utf8(&arrived)?);
    Ok(())
}
