"""A name server on port 53 of a loopback address. Arguments: ADDRESS NAME=ADDRESS[,ADDRESS]..."""

import ipaddress
import socket
import struct

import peer

RECORD_TYPES = {4: 1, 6: 28}
ZONE = {name: [ipaddress.ip_address(text) for text in addresses.split(",")]
        for name, addresses in (entry.split("=") for entry in peer.ARGUMENTS[1:])}


def answer(query: bytes) -> bytes:
    labels, at = [], 12
    while query[at]:
        labels.append(query[at + 1:at + 1 + query[at]].decode())
        at += 1 + query[at]
    name, kind = ".".join(labels), int.from_bytes(query[at + 1:at + 3], "big")
    peer.record(name=name, type=kind)
    records = [struct.pack("!HHHIH", 0xC00C, kind, 1, 0, len(address.packed)) + address.packed
               for address in ZONE.get(name, []) if RECORD_TYPES[address.version] == kind]
    flags = 0x8180 if name in ZONE else 0x8183
    return (query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + query[12:at + 5]
            + b"".join(records))


with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
    server.bind((peer.ARGUMENTS[0], 53))
    peer.ready(53)
    while True:
        message, sender = server.recvfrom(512)
        server.sendto(answer(message), sender)
