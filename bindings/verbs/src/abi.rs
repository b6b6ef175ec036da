//! The structures and the numbers of `<infiniband/verbs.h>`, as far as they are used. Pointers are `u64`s.

use plait_driver::{Action, Rights, Status};
use zerocopy::{FromBytes, Immutable, IntoBytes};

macro_rules! structures {
    ($($(#[$about:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$about])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $type),* }
        )*
    };
}

structures! {
    /// What follows the operations of an `ibv_context`.
    ContextTail { cmd_fd: i32, async_fd: i32, num_comp_vectors: u32 }
    DeviceAttr {
        fw_ver: [[u8; 32]; 2], node_guid: [u8; 8], sys_image_guid: [u8; 8], max_mr_size: u64, page_size_cap: u64,
        vendor: [u32; 3], max_qp: u32, max_qp_wr: u32, device_cap_flags: u32, max_sge: u32, max_sge_rd: u32,
        max_cq: u32, max_cqe: u32, max_mr: u32, max_pd: u32, max_qp_rd_atom: u32, max_ee_rd_atom: u32,
        max_res_rd_atom: u32, max_qp_init_rd_atom: u32, max_ee_init_rd_atom: u32, atomic_cap: u32,
        lacking: [u32; 14], max_pkeys: u16, local_ca_ack_delay: u8, phys_port_cnt: u8, padding: u32,
    }
    /// As long as it was in the oldest programs.
    PortAttr {
        state: u32, max_mtu: u32, active_mtu: u32, gid_tbl_len: u32, port_cap_flags: u32, max_msg_sz: u32,
        violations: [u32; 2], pkey_tbl_len: u16, lid: u16, sm_lid: u16, lmc: u8, max_vl_num: u8, subnet: [u8; 3],
        active_width: u8, active_speed: u8, phys_state: u8, link_layer: u8, flags: u8,
    }
    GidEntry { gid: [u8; 16], gid_index: u32, port_num: u32, gid_type: u32, ndev_ifindex: u32 }
    Pd { context: u64, handle: u32, padding: u32 }
    Mr { context: u64, pd: u64, addr: u64, length: u64, handle: u32, lkey: u32, rkey: u32, padding: u32 }
    Channel { context: u64, fd: i32, refcnt: u32 }
    /// Up to its locks.
    Cq { context: u64, channel: u64, cq_context: u64, handle: u32, cqe: u32 }
    /// Up to its locks.
    Qp {
        context: u64, qp_context: u64, pd: u64, send_cq: u64, recv_cq: u64, srq: u64, handle: u32, qp_num: u32,
        state: u32, qp_type: u32,
    }
    QpCap { max_send_wr: u32, max_recv_wr: u32, max_send_sge: u32, max_recv_sge: u32, max_inline_data: u32 }
    QpInitAttr {
        qp_context: u64, send_cq: u64, recv_cq: u64, srq: u64, cap: QpCap, qp_type: u32, sq_sig_all: u32,
        padding: u32,
    }
    AhAttr {
        dgid: [u8; 16], flow_label: u32, sgid_index: u8, hop_limit: u8, traffic_class: u8, padding: u8, dlid: u16,
        sl: u8, src_path_bits: u8, static_rate: u8, is_global: u8, port_num: u8, last_padding: u8,
    }
    /// As long as it was in the oldest programs.
    QpAttr {
        qp_state: u32, cur_qp_state: u32, path_mtu: u32, path_mig_state: u32, qkey: u32, rq_psn: u32, sq_psn: u32,
        dest_qp_num: u32, qp_access_flags: u32, cap: QpCap, ah_attr: AhAttr, alt_ah_attr: AhAttr, pkey_index: u16,
        alt_pkey_index: u16, drain: [u8; 2], max_rd_atomic: u8, max_dest_rd_atomic: u8, min_rnr_timer: u8,
        port_num: u8, timeout: u8, retry_cnt: u8, rnr_retry: u8, alt: [u8; 3],
    }
    Sge { addr: u64, length: u32, lkey: u32 }
    /// The start of an `ibv_send_wr`, and all of an `ibv_recv_wr` but its padding.
    WrHead { wr_id: u64, next: u64, sg_list: u64, num_sge: u32, opcode: u32 }
    /// The key of a WRITE or a READ is the low half of `compare_add`.
    SendWr {
        head: WrHead, send_flags: u32, imm_data: [u8; 4], remote_addr: u64, compare_add: u64, swap: u64,
        atomic_rkey: u32, padding: u32,
    }
    Wc {
        wr_id: u64, status: u32, opcode: u32, vendor_err: u32, byte_len: u32, imm_data: [u8; 4], qp_num: u32,
        src_qp: u32, wc_flags: u32, addressing: [u8; 8],
    }
}

/// Where [`ContextTail`] is: after the device, and 32 operations.
pub const CONTEXT_TAIL: u64 = 33 * 8;
pub const QPT_RC: u32 = 2;
pub const WC_WITH_IMM: u32 = 1 << 1;
pub const EVENT_CQ_ERR: u64 = 0;
pub const EVENT_QP_FATAL: u64 = 1;

/// `ibv_qp_state`.
pub mod state {
    pub const RESET: u32 = 0;
    pub const INIT: u32 = 1;
    pub const RTR: u32 = 2;
    pub const RTS: u32 = 3;
    pub const SQD: u32 = 4;
    pub const ERR: u32 = 6;
}

bitflags::bitflags! {
    /// `ibv_qp_attr_mask`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Mask: u32 {
        const STATE = 1;
        const CUR_STATE = 1 << 1;
        const ACCESS_FLAGS = 1 << 3;
        const PKEY_INDEX = 1 << 4;
        const PORT = 1 << 5;
        const AV = 1 << 7;
        const PATH_MTU = 1 << 8;
        const TIMEOUT = 1 << 9;
        const RETRY_CNT = 1 << 10;
        const RNR_RETRY = 1 << 11;
        const RQ_PSN = 1 << 12;
        const MAX_QP_RD_ATOMIC = 1 << 13;
        const ALT_PATH = 1 << 14;
        const MIN_RNR_TIMER = 1 << 15;
        const SQ_PSN = 1 << 16;
        const MAX_DEST_RD_ATOMIC = 1 << 17;
        const PATH_MIG_STATE = 1 << 18;
        const CAP = 1 << 19;
        const DEST_QPN = 1 << 20;
        const RATE_LIMIT = 1 << 25;
    }

    /// `ibv_access_flags`.
    #[derive(Clone, Copy, Debug)]
    pub struct Access: u32 {
        const LOCAL_WRITE = 1;
        const REMOTE_WRITE = 1 << 1;
        const REMOTE_READ = 1 << 2;
        const REMOTE_ATOMIC = 1 << 3;
        const MW_BIND = 1 << 4;
        const ZERO_BASED = 1 << 5;
        const ON_DEMAND = 1 << 6;
        const HUGETLB = 1 << 7;
        /// Hints that a device may ignore, such as relaxed ordering.
        const OPTIONAL = 0x3ff << 20;
    }

    /// `ibv_send_flags`.
    #[derive(Clone, Copy, Debug)]
    pub struct SendFlags: u32 {
        const FENCE = 1;
        const SIGNALED = 1 << 1;
        const SOLICITED = 1 << 2;
        const INLINE = 1 << 3;
    }
}

impl Access {
    pub fn rights(self) -> Rights {
        let pairs = [
            (Self::LOCAL_WRITE, Rights::LOCAL_WRITE),
            (Self::REMOTE_WRITE, Rights::REMOTE_WRITE),
            (Self::REMOTE_READ, Rights::REMOTE_READ),
            (Self::REMOTE_ATOMIC, Rights::REMOTE_ATOMIC),
        ];
        pairs.into_iter().filter(|&(flag, _)| self.contains(flag)).map(|(_, right)| right).collect()
    }
}

/// What an `ibv_wr_opcode` asks for, if plait has it.
pub fn action(opcode: u32) -> Option<Action> {
    use Action::*;
    [Write, WriteImmediate, Send, SendImmediate, Read, CompareSwap, FetchAdd].get(opcode as usize).copied()
}

/// The `ibv_wc_opcode` of a request.
pub fn request_opcode(action: Option<Action>) -> u32 {
    match action {
        Some(Action::Write | Action::WriteImmediate) => 1,
        Some(Action::Read) => 2,
        Some(Action::CompareSwap) => 3,
        Some(Action::FetchAdd) => 4,
        _ => 0,
    }
}

/// The same for a receive.
pub fn receive_opcode(action: Option<Action>) -> u32 {
    128 + u32::from(action == Some(Action::WriteImmediate))
}

/// `ibv_wc_status`. The engine gives a receive that fails the status that its sender gets.
pub fn status(status: Status, is_receive: bool) -> u32 {
    match status {
        Status::Ok => 0,
        Status::RemoteLength if is_receive => 1,
        Status::LocalRequest => 2,
        Status::RemoteDma if is_receive => 4,
        Status::LocalAccess | Status::LocalDma => 4,
        Status::Flushed => 5,
        Status::RemoteAccess if is_receive => 8,
        Status::RemoteLength => 9,
        Status::RemoteAccess => 10,
        Status::RemoteDma => 11,
        Status::RetryExceeded => 12,
        Status::NotReady | Status::NotReadyExceeded => 13,
    }
}
