"""Prints, as JSON, how many frames a pcap has, and how many scapy would checksum differently."""

import json
import sys

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP
from scapy.packet import Packet
from scapy.utils import rdpcap


def is_bad(frame: Packet) -> bool:
    rebuilt = frame.copy()
    del rebuilt[IP].chksum
    del rebuilt[BTH].icrc
    return bytes(rebuilt) != bytes(frame)


frames = rdpcap(sys.argv[1])
print(json.dumps([len(frames), sum(is_bad(frame) for frame in frames)]))
