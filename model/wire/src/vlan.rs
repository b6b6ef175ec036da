//! IEEE 802.1Q tags.

use crate::frame::{get, offset};

const ETHERTYPE_VLAN: u16 = 0x8100;
const ENABLED: u32 = 1 << 16;

/// A VLAN tag's control information: the priority in bits 15:13, and the VLAN in bits 11:0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Vlan(pub u16);

impl Vlan {
    /// Bytes that a tag adds to a frame.
    pub const LEN: usize = 4;

    /// The tag of a frame, if it has one.
    pub fn of(frame: &[u8]) -> Option<Self> {
        let tag = frame.get(offset::ETHERTYPE..offset::ETHERTYPE + Self::LEN)?;
        (get(tag, 0, 2) == ETHERTYPE_VLAN.into()).then(|| Self(get(tag, 2, 2) as u16))
    }

    /// Which VLAN it is.
    pub const fn id(self) -> u16 {
        self.0 & 0xfff
    }

    /// Tags a frame. The ICRC does not cover that.
    pub fn insert(self, frame: &mut Vec<u8>) {
        let at = offset::ETHERTYPE.min(frame.len());
        frame.splice(at..at, [ETHERTYPE_VLAN, self.0].into_iter().flat_map(u16::to_be_bytes));
    }

    /// The value of the `VLAN` register.
    pub fn to_word(vlan: Option<Self>) -> u32 {
        vlan.map_or(0, |vlan| ENABLED | u32::from(vlan.0))
    }

    /// The inverse of [`Vlan::to_word`].
    pub fn from_word(word: u32) -> Option<Self> {
        (word & ENABLED != 0).then_some(Self(word as u16))
    }

    /// Bytes that this adds to a frame.
    pub fn len_of(vlan: Option<Self>) -> usize {
        vlan.map_or(0, |_| Self::LEN)
    }
}
