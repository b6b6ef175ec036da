//! The headers of every opcode survive the wire, with a VLAN tag or without.

use plait_wire::{
    Aeth, Ecn, Envelope, FrameError, Headers, Observed, Opcode, Operation, QpId, RoceFrame, Stamp, Timestamp,
    Vlan, mark_congestion, trim,
};
use proptest::prelude::*;
use proptest::{collection, option, sample};

use crate::strategies::{envelope, feedback, psn, reseal};

const IP: usize = 14;
const UDP: usize = 34;
const OPCODE: usize = 42;

#[derive(Clone, Debug)]
struct Sent {
    envelope: Envelope,
    vlan: Option<Vlan>,
    /// Every field is set, whether the opcode has it or not.
    headers: Headers,
    payload: Vec<u8>,
}

impl Sent {
    fn untagged(&self) -> Vec<u8> {
        self.headers.to_frame(&self.envelope, &self.payload)
    }

    fn frame(&self) -> Vec<u8> {
        let mut frame = self.untagged();
        self.vlan.inspect(|vlan| vlan.insert(&mut frame));
        frame
    }

    fn with(&self, opcode: Opcode) -> Self {
        let payload = if opcode.operation().has_payload() { self.payload.clone() } else { Vec::new() };
        Self { headers: Headers { opcode, ..self.headers }, payload, ..*self }
    }

    fn of_each_opcode(&self) -> impl Iterator<Item = Self> {
        Opcode::all().map(|opcode| self.with(opcode))
    }
}

prop_compose! {
    fn sent()(
        (envelope, vlan) in (envelope(), option::of(any::<u16>().prop_map(Vlan))),
        (qp, psn, slot, offset, msn) in (0..1u32 << 24, psn(), 0..16u8, 0..1u32 << 24, 0..1u32 << 24),
        (ack_request, epoch, syndrome) in any::<(bool, u8, u8)>(),
        (port, sent, held, resend) in any::<(u16, u32, u16, bool)>(),
        distance in option::of(-0x7fff..=0x7fffi32),
        (address, key, length, immediate, entry) in any::<(u64, u32, u32, u32, u16)>(),
        [operand, compare, original] in any::<[u64; 3]>(),
        feedback in feedback(),
        payload in prop_oneof![collection::vec(any::<u8>(), 0..9), collection::vec(any::<u8>(), 0..=4096)],
    ) -> Sent {
        let headers = Headers {
            opcode: Opcode::default(),
            qp: QpId(qp),
            stamp: Stamp { slot, port, sent: Timestamp::new(sent), held, resend },
            link: distance.map(|distance| psn - distance.cast_unsigned()),
            offset: offset * 256,
            aeth: Aeth { syndrome, msn },
            psn, ack_request, epoch, address, key, length, immediate, entry, operand, compare, original,
            feedback,
        };
        Sent { envelope, vlan, headers, payload }
    }
}

/// The fields that the opcode carries, by the tables of the two protocols.
fn carried(all: Headers) -> Headers {
    fn keep<T: Default>(is_carried: bool, value: T) -> T {
        if is_carried { value } else { T::default() }
    }
    let code = all.opcode.code();
    let is_multipath = code >= 0xe0;
    let names_memory = matches!(code, 0x06 | 0x0a..=0x0c | 0x13 | 0x14 | 0xe0 | 0xe1 | 0xe4..=0xe6);
    let is_atomic = matches!(code, 0x13 | 0x14 | 0xe5 | 0xe6);
    Headers {
        epoch: keep(is_multipath, all.epoch),
        stamp: Stamp { port: all.stamp.port, ..keep(is_multipath, all.stamp) },
        link: keep(is_multipath, all.link),
        address: keep(names_memory, all.address),
        key: keep(names_memory, all.key),
        length: keep(matches!(code, 0x06 | 0x0a..=0x0c | 0xe0..=0xe6), all.length),
        offset: keep(matches!(code, 0xe0..=0xe6), all.offset),
        immediate: keep(matches!(code, 0x03 | 0x05 | 0x09 | 0x0b | 0xe1 | 0xe3), all.immediate),
        entry: keep(matches!(code, 0xe1..=0xe3), all.entry),
        operand: keep(is_atomic, all.operand),
        compare: keep(is_atomic, all.compare),
        original: keep(matches!(code, 0x12 | 0xe8), all.original),
        aeth: keep(matches!(code, 0x0d | 0x0f..=0x12), all.aeth),
        feedback: keep(code == 0xff, all.feedback),
        ..all
    }
}

fn parse(frame: &[u8], vlan: Option<Vlan>) -> Result<(Headers, Vec<u8>), FrameError> {
    Headers::parse(&RoceFrame::check_on(frame, None, vlan)?)
        .map(|(headers, payload)| (headers, payload.to_vec()))
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_opcode_carries_its_own_fields_and_no_others(sent in sent()) {
        for sent in sent.of_each_opcode() {
            let (frame, headers) = (sent.frame(), carried(sent.headers));
            let untagged = headers.opcode.frame_len(sent.payload.len());
            prop_assert_eq!(frame.len(), untagged + Vlan::len_of(sent.vlan));
            prop_assert_eq!(headers.to_frame(&sent.envelope, &sent.payload), sent.untagged());
            let checked = RoceFrame::check_on(&frame, Some(sent.envelope.destination), sent.vlan)?;
            prop_assert_eq!(checked.envelope(), sent.envelope);
            prop_assert_eq!(Headers::parse(&checked), Ok((headers, &sent.payload[..])));
        }
    }

    #[test]
    fn payload_is_refused_where_the_opcode_has_none(sent in sent()) {
        for opcode in Opcode::all() {
            let frame = Sent { payload: vec![1], ..sent.with(opcode) }.frame();
            let has_none = matches!(opcode.code(), 0x0c | 0x11..=0x81 | 0xe4..=0xe6 | 0xe8..);
            prop_assert_eq!(parse(&frame, sent.vlan).err(), has_none.then_some(FrameError::Malformed));
        }
    }

    #[test]
    fn vlan_id_alone_decides_who_takes_it(sent in sent(), priority in 0..16u16, other in 1..0x1000u16) {
        let sent = sent.with(Opcode::new(0x0a).unwrap());
        let (frame, tag) = (sent.frame(), sent.vlan.unwrap_or_default());
        prop_assert_eq!(Vlan::of(&frame), sent.vlan);
        prop_assert_eq!(Vlan::from_word(Vlan::to_word(sent.vlan)), sent.vlan);
        let (same, another) = (Vlan(tag.0 ^ priority << 12), Vlan(tag.0 ^ other));
        let is_tagged = sent.vlan.is_some();
        for (nic, takes) in [(None, !is_tagged), (Some(same), is_tagged), (Some(another), false)] {
            prop_assert_eq!(parse(&frame, nic).err(), (!takes).then_some(FrameError::Foreign));
        }
    }

    #[test]
    fn tag_lies_after_the_addresses(sent in sent(), tag in any::<[u8; 2]>()) {
        let sent = Sent { vlan: Some(Vlan(u16::from_be_bytes(tag))), ..sent };
        let plain = sent.untagged();
        prop_assert_eq!(sent.frame(), [&plain[..12], &[0x81, 0], &tag, &plain[12..]].concat());
    }

    #[test]
    fn congestion_mark_passes_under_a_tag(sent in sent()) {
        let mut frame = sent.frame();
        mark_congestion(&mut frame);
        let marked = RoceFrame::check_on(&frame, None, sent.vlan)?.envelope().ecn == Ecn::Congested;
        prop_assert_eq!(marked, sent.envelope.ecn != Ecn::NotCapable);
    }

    #[test]
    fn trimmed_requests_and_responses_read_as_probes_and_their_answers(sent in sent()) {
        for sent in sent.of_each_opcode() {
            let mut frame = sent.frame();
            prop_assert_eq!(Headers::parse_trimmed(&frame, None, sent.vlan), None);
            trim(&mut frame);
            let code = match sent.headers.opcode.code() {
                0xe0..=0xe6 => Some(0xfe),
                0xe7 | 0xe8 => Some(0xfd),
                _ => None,
            };
            let probe = |opcode| carried(Headers { opcode, link: None, ..sent.headers });
            let expected = code.and_then(Opcode::new).map(probe);
            prop_assert_eq!(Headers::parse_trimmed(&frame, None, sent.vlan), expected);
        }
    }

    #[test]
    fn whatever_is_accepted_can_be_sent_again_and_reads_the_same_to_a_bystander(
        sent in sent(),
        changes in collection::vec((IP..100, any::<u8>()), 0..4),
        code in any::<u8>(),
    ) {
        let cases = sent.of_each_opcode().flat_map(|sent| [(sent.clone(), None), (sent, Some(code))]);
        for (sent, code) in cases {
            let mut frame = sent.untagged();
            for (at, byte) in changes.iter().copied().chain(code.map(|code| (OPCODE, code))) {
                frame.get_mut(at).into_iter().for_each(|place| *place = byte);
            }
            reseal(&mut frame);
            let Ok((headers, payload)) = parse(&frame, None) else { continue };
            let observed = Observed::new(&frame[UDP..]).unwrap();
            prop_assert_eq!(observed.headers(), Some(headers));
            prop_assert_eq!(observed.payload_len(), Some(payload.len()));
            prop_assert_eq!(parse(&headers.to_frame(&sent.envelope, &payload), None), Ok((headers, payload)));
        }
    }

    #[test]
    fn bystander_and_nic_agree_on_the_icrc(sent in sent(), at in any::<sample::Index>(), bit in 0..8u8) {
        let frame = sent.with(Opcode::new(0x04).unwrap()).untagged();
        // The first byte of the IP header says which version's rules apply.
        for at in (IP + 1..58).chain([IP + 1 + at.index(frame.len() - IP - 1)]) {
            let mut damaged = frame.clone();
            damaged[at] ^= 1u8 << bit;
            let is_good = Observed::new(&damaged[UDP..]).unwrap().has_good_icrc(&damaged[IP..UDP]);
            prop_assert_eq!(is_good, RoceFrame::check(&damaged, None).is_ok(), "byte {}", at);
        }
    }

    #[test]
    fn no_bytes_cause_a_panic(
        sent in sent(),
        mut noise in collection::vec(any::<u8>(), 0..120),
        kept in 0..60usize,
    ) {
        // A sound beginning takes the noise past the first checks.
        noise.iter_mut().zip(sent.frame()).take(kept).for_each(|(noise, byte)| *noise = byte);
        for len in 0..=noise.len() {
            let mut frame = noise[..len].to_vec();
            prop_assert!(parse(&frame, sent.vlan).is_err());
            Headers::parse_trimmed(&frame, None, sent.vlan);
            if let Some(seen) = Observed::new(&frame) {
                let _ = (seen.headers(), seen.payload_len(), seen.has_good_icrc(&frame));
            }
            mark_congestion(&mut frame);
            trim(&mut frame);
            Vlan(1).insert(&mut frame);
        }
    }
}

#[test]
fn each_opcode_is_found_by_its_number_and_by_its_meaning() {
    for opcode in Opcode::all() {
        let (operation, immediate) = (opcode.operation(), opcode.has_immediate());
        let by_meaning = if opcode.is_rc() {
            Opcode::rc(operation, opcode.is_first(), opcode.is_last(), immediate)
        } else {
            Opcode::multipath(operation, immediate)
        };
        assert_eq!([Opcode::new(opcode.code()), by_meaning], [Some(opcode); 2]);
    }
    for code in 0..=u8::MAX {
        let is_known = matches!(code, ..0x20 | 0x81 | 0xe0..=0xe8 | 0xfc..);
        let is_unsupported = Opcode::new(code).map(|opcode| opcode.operation() == Operation::Unsupported);
        assert_eq!(is_unsupported, is_known.then_some((0x15..0x20).contains(&code)), "{code:#x}");
    }
}
