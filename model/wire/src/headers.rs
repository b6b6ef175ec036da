//! The headers of any packet, in either mode.

use crate::frame::{self, Bth};
use crate::{
    Address, Aeth, Envelope, Feedback, FrameError, Opcode, Operation, Psn, QpId, RoceFrame, Stamp, Vlan,
    multipath, rc,
};

/// The most bytes between the BTH and the payload.
const LONGEST_EXTENSION: usize = 44;

/// Everything from the UDP source port to the payload. Fields that an opcode lacks are ignored when a frame
/// is built, and are zero when one is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headers {
    /// Which packet it is.
    pub opcode: Opcode,
    /// The destination QP, 24 bits.
    pub qp: QpId,
    /// Its PSN; in an answer, that of the packet answered.
    pub psn: Psn,
    /// The sender asks for an answer.
    pub ack_request: bool,
    /// Multipath: the destination QP's epoch.
    pub epoch: u8,
    /// How and when it was sent; in an answer, the packet answered. RC has only the port.
    pub stamp: Stamp,
    /// Multipath: the back-link, within 32,767 of `psn`. Feedback has it only if that PSN never arrived.
    pub link: Option<Psn>,
    /// Where the message of a WRITE or a READ starts, or the word of an atomic.
    pub address: u64,
    /// The key of the region there.
    pub key: u32,
    /// The length of the whole message.
    pub length: u32,
    /// Multipath: where this packet's part starts in the message, a multiple of 256.
    pub offset: u32,
    /// The value for the receiver's completion.
    pub immediate: u32,
    /// Multipath: the index of the receive entry that a SEND or an immediate consumes.
    pub entry: u16,
    /// What an atomic adds, or swaps in.
    pub operand: u64,
    /// What a compare-and-swap expects.
    pub compare: u64,
    /// What an atomic found.
    pub original: u64,
    /// RC: the responder's verdict.
    pub aeth: Aeth,
    /// Multipath: the receiver's report.
    pub feedback: Feedback,
}

impl Headers {
    /// Reads the headers and the payload.
    pub fn parse<'a>(frame: &RoceFrame<'a>) -> Result<(Self, &'a [u8]), FrameError> {
        let opcode = Opcode::new(frame.opcode()).ok_or(FrameError::Foreign)?;
        let (extension, payload) = frame
            .contents()?
            .split_at_checked(opcode.header_len() - frame::offset::AFTER_BTH)
            .filter(|(_, payload)| payload.is_empty() || opcode.operation().has_payload())
            .ok_or(FrameError::Malformed)?;
        let mut headers = Self::of_bth(frame, opcode);
        if opcode.is_rc() {
            rc::parse(extension, &mut headers);
        } else {
            multipath::parse_label(extension, &mut headers);
            multipath::parse_body(extension, &mut headers)?;
        }
        Ok((headers, payload))
    }

    /// Reads a multipath packet that a switch has trimmed, which fails [`RoceFrame::check_on`] as malformed.
    /// A request reads as a probe and a response as a probe's, with no back-link.
    pub fn parse_trimmed(frame: &[u8], local: Option<Address>, vlan: Option<Vlan>) -> Option<Self> {
        let frame = RoceFrame::trimmed(frame, local, vlan)?;
        let operation = match Opcode::new(frame.opcode()).filter(|opcode| !opcode.is_rc())?.operation() {
            Operation::Probe | Operation::PullProbe | Operation::ProbeResponse | Operation::Feedback => None,
            operation if operation.is_response() => Some(Operation::ProbeResponse),
            _ => Some(Operation::Probe),
        };
        let mut headers = Self::of_bth(&frame, Opcode::multipath(operation?, false)?);
        multipath::parse_label(frame.contents().ok()?, &mut headers);
        Some(Self { link: None, ..headers })
    }

    fn of_bth(frame: &RoceFrame<'_>, opcode: Opcode) -> Self {
        Self {
            opcode,
            qp: QpId(frame.qp()),
            psn: frame.psn(),
            ack_request: frame.asks_for_ack(),
            stamp: Stamp { port: frame.source_port(), ..Stamp::default() },
            ..Self::default()
        }
    }

    /// Builds the frame, from the destination MAC to the ICRC. [`Vlan::insert`] adds a tag.
    pub fn to_frame(&self, envelope: &Envelope, payload: &[u8]) -> Vec<u8> {
        let mut extension = [0; LONGEST_EXTENSION];
        let extension = &mut extension[..self.opcode.header_len() - frame::offset::AFTER_BTH];
        if self.opcode.is_rc() {
            rc::emit(self, extension);
        } else {
            multipath::emit(self, extension);
        }
        let bth = Bth {
            source_port: self.stamp.port,
            opcode: self.opcode.code(),
            notifies: self.opcode.operation() == Operation::Cnp,
            qp: self.qp.0,
            ack_request: self.ack_request,
            psn: self.psn,
        };
        frame::build(envelope, &bth, extension, payload)
    }
}
