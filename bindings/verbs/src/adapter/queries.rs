//! What the device says of itself, and how others name it.

use plait_testbench::Lan;
use plait_wire::MAX_MESSAGE;
use plait_wire::host::{PAGE_BYTES, SEGMENTS};
use rustix::io::Errno;
use zerocopy::IntoBytes;

use super::completions::MOST_CQ_ENTRIES;
use super::qps::DEEPEST_QUEUE;
use super::regions::MOST_DOMAINS;
use super::states::MOST_READS;
use super::{Adapter, Handle, Refusal, require};
use crate::abi::{AhAttr, DeviceAttr, GidEntry, PortAttr};

pub const PORT: u8 = 1;
/// All are the same, so that the indices which scripts use on other RoCE NICs work.
pub const GIDS: u32 = 4;
/// `IBV_MTU_4096`.
pub const LARGEST_MTU: u32 = 5;

fn gid(nic: usize) -> [u8; 16] {
    Lan::address(nic).ip.to_ipv6_mapped().octets()
}

/// RoCE has no LIDs. With one, programs that were given no GID index work too.
fn lid(nic: usize) -> u16 {
    nic as u16 + 1
}

/// The place that an address names, whether or not a NIC is there.
pub fn resolve(address: &AhAttr) -> Option<usize> {
    (0..Lan::NICS)
        .find(|&nic| if address.is_global != 0 { address.dgid == gid(nic) } else { address.dlid == lid(nic) })
}

impl Adapter {
    /// The EUI-64 of its MAC address.
    pub(super) fn guid(&self) -> [u8; 8] {
        let [a, b, c, d, e, f] = Lan::address(self.nic).mac;
        [a ^ 2, b, c, 0xff, 0xfe, d, e, f]
    }

    pub(super) fn query_device(&self, context: Handle, to: u64) -> Result<(), Refusal> {
        const SYS_IMAGE_GUID_AND_RNR_NAK_GEN: u32 = 1 << 11 | 1 << 12;
        const ATOMIC_HCA: u32 = 1;
        self.check_context(context)?;
        let sizes = self.driver.sizes();
        let mut device = DeviceAttr {
            node_guid: self.guid(),
            sys_image_guid: self.guid(),
            max_mr_size: u64::MAX,
            page_size_cap: PAGE_BYTES,
            max_qp: sizes.qps,
            max_qp_wr: DEEPEST_QUEUE,
            device_cap_flags: SYS_IMAGE_GUID_AND_RNR_NAK_GEN,
            max_sge: SEGMENTS as u32,
            max_sge_rd: SEGMENTS as u32,
            max_cq: 2 * sizes.qps,
            max_cqe: MOST_CQ_ENTRIES,
            max_mr: sizes.regions,
            max_pd: MOST_DOMAINS.into(),
            max_qp_rd_atom: MOST_READS.into(),
            max_res_rd_atom: sizes.qps * u32::from(MOST_READS),
            max_qp_init_rd_atom: MOST_READS.into(),
            atomic_cap: ATOMIC_HCA,
            max_pkeys: 1,
            phys_port_cnt: PORT,
            ..DeviceAttr::default()
        };
        let version = env!("CARGO_PKG_VERSION").as_bytes();
        device.fw_ver.as_flattened_mut()[..version.len()].copy_from_slice(version);
        Ok(self.process.put(to, &device)?)
    }

    pub(super) fn query_port(&self, context: Handle, port: u64, to: u64) -> Result<(), Refusal> {
        const ACTIVE: u32 = 4;
        const LINK_UP: u8 = 5;
        const IP_BASED_GIDS: u32 = 1 << 26;
        const FOUR_LANES: u8 = 2;
        const OF_25_GBPS: u8 = 32;
        const ETHERNET: u8 = 2;
        self.check_port(context, port)?;
        let port = PortAttr {
            state: ACTIVE,
            max_mtu: LARGEST_MTU,
            active_mtu: LARGEST_MTU,
            gid_tbl_len: GIDS,
            port_cap_flags: IP_BASED_GIDS,
            max_msg_sz: MAX_MESSAGE,
            pkey_tbl_len: 1,
            lid: lid(self.nic),
            max_vl_num: 1,
            active_width: FOUR_LANES,
            active_speed: OF_25_GBPS,
            phys_state: LINK_UP,
            link_layer: ETHERNET,
            ..PortAttr::default()
        };
        Ok(self.process.put(to, &port)?)
    }

    pub(super) fn query_gid(
        &self,
        context: Handle,
        port: u64,
        index: u64,
        to: u64,
        len: u64,
    ) -> Result<(), Refusal> {
        const ROCE_V2: u32 = 2;
        self.check_port(context, port)?;
        require(index < GIDS.into(), Errno::INVAL)?;
        let (gid_index, port_num) = (index as u32, PORT.into());
        let entry = GidEntry { gid: gid(self.nic), gid_index, port_num, gid_type: ROCE_V2, ndev_ifindex: 0 };
        Ok(self.process.put(to, entry.as_bytes().get(..len as usize).ok_or(Errno::INVAL)?)?)
    }

    pub(super) fn query_pkey(&self, context: Handle, port: u64, index: u64, to: u64) -> Result<(), Refusal> {
        const DEFAULT_PARTITION: u16 = 0xffff;
        self.check_port(context, port)?;
        require(index == 0, Errno::INVAL)?;
        Ok(self.process.put(to, &DEFAULT_PARTITION)?)
    }

    fn check_port(&self, context: Handle, port: u64) -> Result<(), Errno> {
        self.check_context(context).and(require(port == u64::from(PORT), Errno::INVAL))
    }
}
