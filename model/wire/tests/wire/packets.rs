//! Packets survive the wire, and damaged frames are refused for the right reason.

use plait_wire::{
    Body, DATA_OVERHEAD, Ecn, Envelope, FrameError, Headers, Immediate, LINE_OVERHEAD, MAX_FRAME, Packet,
    QpId, RoceFrame, Stamp, Timestamp, Write, mark_congestion, trim,
};
use proptest::prelude::*;
use proptest::{collection, option, sample};

use crate::strategies::{address, envelope, feedback, psn, reseal};

/// The bytes that the ICRC leaves out, besides the MAC addresses: TOS, TTL, the IP and UDP checksums,
/// and the BTH's congestion bits.
const MUTABLE: [usize; 7] = [15, 22, 24, 25, 40, 41, 46];
const MAC_ADDRESSES: usize = 12;
const OPCODE: usize = 42;

#[derive(Clone, Debug)]
struct Sent {
    envelope: Envelope,
    packet: Packet,
    payload: Vec<u8>,
}

impl Sent {
    fn frame(&self) -> Vec<u8> {
        self.packet.to_frame(&self.envelope, &self.payload)
    }
}

prop_compose! {
    fn write()(
        (address, key, length) in any::<(u64, u32, u32)>(),
        offset in 0..1u32 << 24,
        immediate in option::of(any::<(u32, u16)>()),
    ) -> Body {
        let immediate = immediate.map(|(value, entry)| Immediate { value, entry });
        Body::Write(Write { address, key, length, offset: offset * 256, immediate })
    }
}

prop_compose! {
    fn sent()(
        envelope in envelope(),
        (qp, psn, slot) in (0..1u32 << 24, psn(), 0..16u8),
        (epoch, port, sent, held, resend) in any::<(u8, u16, u32, u16, bool)>(),
        distance in option::of(-0x7fff..=0x7fffi32),
        body in prop_oneof![3 => write(), 1 => Just(Body::Probe), 2 => feedback().prop_map(Body::Feedback)],
        payload in prop_oneof![collection::vec(any::<u8>(), 0..9), collection::vec(any::<u8>(), 0..=4096)],
    ) -> Sent {
        let stamp = Stamp { slot, port, sent: Timestamp::new(sent), held, resend };
        let link = distance.map(|distance| psn - distance.cast_unsigned());
        let payload = if matches!(body, Body::Write(_)) { payload } else { Vec::new() };
        Sent { envelope, packet: Packet { qp: QpId(qp), epoch, psn, stamp, link, body }, payload }
    }
}

fn parse(frame: &[u8]) -> Result<(Packet, Vec<u8>), FrameError> {
    Packet::parse(&RoceFrame::check(frame, None)?).map(|(packet, payload)| (packet, payload.to_vec()))
}

fn has_valid_ip_checksum(frame: &[u8]) -> bool {
    let words = frame[14..34].chunks(2).map(|word| u32::from(u16::from_be_bytes([word[0], word[1]])));
    words.sum::<u32>().is_multiple_of(0xffff)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn packet_survives_the_wire(sent in sent()) {
        let frame = sent.frame();
        prop_assert_eq!(frame.len(), sent.packet.frame_len(sent.payload.len()));
        prop_assert!(has_valid_ip_checksum(&frame));
        prop_assert_eq!(RoceFrame::check(&frame, Some(sent.envelope.destination))?.envelope(), sent.envelope);
        prop_assert_eq!(parse(&frame), Ok((sent.packet, sent.payload)));
    }

    #[test]
    fn headers_read_and_write_a_packet_alike(sent in sent()) {
        let (frame, packet) = (sent.frame(), sent.packet);
        let (headers, payload) = Headers::parse(&RoceFrame::check(&frame, None)?)?;
        prop_assert_eq!(&headers.to_frame(&sent.envelope, payload), &frame);
        prop_assert_eq!(headers.ack_request, !matches!(packet.body, Body::Feedback(_)));
        let Headers { qp, epoch, psn, stamp, link, address, key, length, offset, .. } = headers;
        let immediate = Immediate { value: headers.immediate, entry: headers.entry };
        let immediate = headers.opcode.has_immediate().then_some(immediate);
        let body = match headers.opcode.code() {
            0xe0 | 0xe1 => Body::Write(Write { address, key, length, offset, immediate }),
            0xfe => Body::Probe,
            _ => Body::Feedback(headers.feedback),
        };
        prop_assert_eq!(Packet { qp, epoch, psn, stamp, link, body }, packet);
    }

    #[test]
    fn ethernet_padding_is_not_payload(sent in sent(), padding in collection::vec(any::<u8>(), 1..30)) {
        prop_assert_eq!(parse(&[sent.frame(), padding].concat()), Ok((sent.packet, sent.payload)));
    }

    #[test]
    fn flipped_bit_is_noticed_unless_switches_may_rewrite_it(sent in sent(), at in any::<sample::Index>(), bit in 0..8u8) {
        let frame = sent.frame();
        for at in (0..sent.packet.header_len()).chain([at.index(frame.len())]).chain(frame.len() - 8..frame.len()) {
            let mut damaged = frame.clone();
            damaged[at] ^= 1u8 << bit;
            let is_harmless = at < MAC_ADDRESSES || MUTABLE.contains(&at);
            let expected = is_harmless.then(|| (sent.packet, sent.payload.clone()));
            prop_assert_eq!(parse(&damaged).ok(), expected, "byte {}", at);
        }
    }

    #[test]
    fn congestion_mark_keeps_the_icrc_and_the_ip_checksum(sent in sent()) {
        let mut frame = sent.frame();
        mark_congestion(&mut frame);
        let ecn = if sent.envelope.ecn == Ecn::NotCapable { Ecn::NotCapable } else { Ecn::Congested };
        prop_assert_eq!(RoceFrame::check(&frame, None)?.envelope(), Envelope { ecn, ..sent.envelope });
        prop_assert!(has_valid_ip_checksum(&frame));
    }

    #[test]
    fn trimmed_data_is_a_sound_ip_packet_that_names_its_psn_and_nothing_else_passes_for_one(sent in sent()) {
        let (mut frame, local) = (sent.frame(), Some(sent.envelope.destination));
        prop_assert_eq!(Packet::parse_trimmed(&frame, local), None);
        trim(&mut frame);
        prop_assert!(frame.len() == 82 && has_valid_ip_checksum(&frame));
        prop_assert_eq!(parse(&frame), Err(FrameError::Malformed));
        let probe = Packet { link: None, body: Body::Probe, ..sent.packet };
        let is_data = matches!(sent.packet.body, Body::Write(_));
        prop_assert_eq!(Packet::parse_trimmed(&frame, local), is_data.then_some(probe));
    }

    #[test]
    fn short_long_and_foreign_frames_are_told_apart(sent in sent(), other in address(), opcode in 0..0xe0u8) {
        let mut frame = sent.frame();
        for len in 0..frame.len() {
            prop_assert_eq!(parse(&frame[..len]), Err(FrameError::Truncated));
        }
        prop_assume!(other != sent.envelope.destination);
        prop_assert_eq!(RoceFrame::check(&frame, Some(other)).err(), Some(FrameError::Foreign));
        frame[OPCODE] = opcode;
        reseal(&mut frame);
        prop_assert_eq!(parse(&frame), Err(FrameError::Foreign));
        frame.resize(MAX_FRAME + 1, 0);
        prop_assert_eq!(parse(&frame), Err(FrameError::Oversized));
    }

    #[test]
    fn whatever_is_accepted_can_be_sent_again(sent in sent(), changes in collection::vec((0..82usize, any::<u8>()), 1..4)) {
        let mut frame = sent.frame();
        changes.into_iter().for_each(|(at, byte)| frame[at] = byte);
        reseal(&mut frame);
        if let Ok((packet, payload)) = parse(&frame) {
            prop_assert_eq!(parse(&packet.to_frame(&sent.envelope, &payload)), Ok((packet, payload)));
        }
    }

    #[test]
    fn only_data_may_carry_a_payload(sent in sent(), body in prop_oneof![Just(Body::Probe), feedback().prop_map(Body::Feedback)]) {
        let frame = Packet { body, ..sent.packet }.to_frame(&sent.envelope, &[1]);
        prop_assert_eq!(parse(&frame), Err(FrameError::Malformed));
    }

    #[test]
    fn data_costs_110_byte_times_on_the_link(sent in sent()) {
        let packet = Packet { body: Body::Write(Write::default()), ..sent.packet };
        let overhead = packet.to_frame(&sent.envelope, &[0; 4096]).len() + LINE_OVERHEAD - 4096;
        prop_assert_eq!([overhead, DATA_OVERHEAD], [110; 2]);
    }
}
