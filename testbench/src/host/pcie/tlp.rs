//! How transfers are cut into PCIe packets, and how many bytes each takes on the link.

use std::ops::Range;

const MAX_PAYLOAD: u64 = 256;
const MAX_READ_REQUEST: u64 = 512;
/// A completion that is not its request's last ends at a multiple of this.
const COMPLETION_BOUNDARY: u64 = 64;
/// No request crosses a multiple of this.
const PAGE: u64 = 4096;
/// Payloads are whole, aligned words.
const WORD: u64 = 4;

/// The start token, which holds the sequence number, and the LCRC.
const FRAMING: u64 = 8;
/// A memory request with a 64-bit address, less any payload.
pub(super) const REQUEST: u64 = FRAMING + 16;
/// A completion, less its payload.
pub(super) const COMPLETION: u64 = FRAMING + 12;
/// The payload of a register access.
pub(super) const REGISTER: u64 = WORD;
/// What each packet costs in the other direction: an ACK and a credit update, of 8 bytes each, answer four.
pub(super) const DLLP_SHARE: u64 = 4;

/// The size of each packet of a write.
pub(super) fn writes(addresses: Range<u64>) -> impl Iterator<Item = u64> {
    pieces(addresses, MAX_PAYLOAD, WORD).map(|piece| REQUEST + payload(&piece))
}

/// The addresses that each request of a read asks for.
pub(super) fn read_requests(addresses: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    pieces(addresses, MAX_READ_REQUEST, WORD)
}

/// The size of each packet that answers one request.
pub(super) fn completions(addresses: Range<u64>) -> impl Iterator<Item = u64> {
    pieces(addresses, MAX_PAYLOAD, COMPLETION_BOUNDARY).map(|piece| COMPLETION + payload(&piece))
}

fn payload(addresses: &Range<u64>) -> u64 {
    (addresses.end.div_ceil(WORD) - addresses.start / WORD) * WORD
}

/// The longest pieces that stay within a page and a payload of `most`, cut at multiples of `boundary`.
fn pieces(mut rest: Range<u64>, most: u64, boundary: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = rest.clone().next()?;
        let in_page = start..rest.end.min((start | (PAGE - 1)).saturating_add(1));
        rest.start = if payload(&in_page) <= most { in_page.end } else { start - start % boundary + most };
        Some(start..rest.start)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn write_is_cut_at_the_maximum_payload_and_at_pages_and_padded_to_words() {
        let sizes = |addresses| Vec::from_iter(writes(addresses));
        assert_eq!(sizes(0..64), [24 + 64]);
        assert_eq!(sizes(3..5), [24 + 8]);
        assert_eq!(sizes(4096..8192), [24 + 256; 16]);
        assert_eq!(sizes(1..257), [24 + 256, 24 + 4]);
        assert_eq!(sizes(4090..4400), [24 + 8, 24 + 256, 24 + 48]);
    }

    #[test]
    fn read_is_cut_at_the_maximum_request_and_at_pages() {
        assert_eq!(read_requests(0..4096).count(), 8);
        assert_eq!(Vec::from_iter(read_requests(3501..4200)), [3501..4012, 4012..4096, 4096..4200]);
    }

    #[test]
    fn completion_that_is_not_the_last_ends_at_a_completion_boundary() {
        let sizes = |addresses| Vec::from_iter(completions(addresses));
        assert_eq!(sizes(0..512), [20 + 256; 2]);
        assert_eq!(sizes(40..296), [20 + 256]);
        assert_eq!(sizes(40..552), [20 + 216, 20 + 256, 20 + 40]);
    }
}
