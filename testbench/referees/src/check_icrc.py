"""Prints the number of each RoCEv2 frame in a pcap, and whether its ICRC is right."""

import sys

from scapy.contrib.roce import BTH
from scapy.layers.l2 import Ether  # noqa: F401 (tells the reader of the link type)
from scapy.packet import Padding
from scapy.utils import PcapReader

for number, frame in enumerate(PcapReader(sys.argv[1]), start=1):
    if BTH in frame:
        bth = frame[BTH]
        # Ethernet's padding follows the ICRC, but scapy would count it as payload.
        if Padding in frame:
            frame[Padding].underlayer.remove_payload()
        is_good = bth.compute_icrc(b"") == bth.icrc.to_bytes(4, "big")
        print(number, "good" if is_good else "bad")
