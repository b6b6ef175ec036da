//! Whole paths from leaf to leaf, which the first leaf chooses and the packet carries.

use plait_fabric::{Packet, Switch};
use rand::Rng;

/// The leaves of a packet's source and of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leaves {
    pub first: u32,
    pub last: u32,
}

impl Leaves {
    /// `None` if the packet stays on one leaf.
    #[inline]
    pub fn of(switch: &Switch<'_>, packet: &Packet) -> Option<Self> {
        let flow = packet.flow();
        let (first, last) = (switch.switch_of(flow.source)?, switch.switch_of(flow.destination)?);
        (first != last).then_some(Self { first, last })
    }

    pub fn reversed(self) -> Self {
        Self { first: self.last, last: self.first }
    }
}

/// One of the shortest routes between two leaves, as a number with a digit for each switch on the way, in
/// the base of that switch's count of choices. So no switch keeps a list of paths, and any number is a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Path(u64);

impl Path {
    /// A path for the packet from this switch on, with each choice made at random.
    pub fn random(switch: &mut Switch<'_>, packet: &Packet) -> Self {
        let count = switch.choices(packet).len();
        let first = switch.rng().random_range(0..count);
        Self::random_after(switch, packet, first)
    }

    /// The same, but for the first choice.
    pub fn random_after(switch: &mut Switch<'_>, packet: &Packet, first: usize) -> Self {
        let (choices, nic) = (switch.choices(packet), packet.flow().destination);
        let (mut number, mut weight, mut port) = (first as u64, choices.len() as u64, choices[first]);
        while let Some(next) = switch.next_switch(port) {
            let count = switch.choices_at(next, nic).len();
            let digit = if count > 1 { switch.rng().random_range(0..count) } else { 0 };
            number = number.wrapping_add(weight.wrapping_mul(digit as u64));
            (weight, port) = (weight.wrapping_mul(count as u64), switch.choices_at(next, nic)[digit]);
        }
        Self(number)
    }

    /// The port to take at this switch. What is left is the path from the next.
    #[inline]
    pub fn step(&mut self, switch: &Switch<'_>, packet: &Packet) -> u32 {
        match switch.choices(packet) {
            &[only] => only,
            choices => {
                let count = choices.len() as u64;
                let digit = self.0 % count;
                self.0 /= count;
                choices[digit as usize]
            }
        }
    }
}

#[inline]
pub(super) fn forward_by_ecmp(switch: &mut Switch<'_>, packet: Packet) {
    switch.forward(packet, switch.ecmp(&packet));
}
