"""Virtual Bluetooth 4.2 LE controllers on /dev/vhci, all in range of each other.

    radio.py COUNT ORDERS

Adapter hciN has the address 00:AA:01:0N:00:0N. There is no air time, loss or range.
BlueZ's own btvirt will not do: it cannot give a controller two links.

Each line written to the named pipe ORDERS is echoed to standard error once obeyed:

    limit N LINKS   hciN refuses to make more connections than this
    mtu N BYTES     hciN and its peers seem to each other to offer this ATT MTU
    jam N BYTES     once hciN has sent or received so many more bytes, its link is mute
    cut N           hciN loses its links, as if it had gone out of range
"""

import contextlib
import itertools
import math
import os
import select
import sys
import time
from struct import pack, unpack_from

OK, UNKNOWN_COMMAND, UNKNOWN_LINK = 0, 1, 2
TIMED_OUT, TOO_MANY_LINKS, DISALLOWED, LOCAL_HOST = 8, 9, 0x0C, 0x16
TICK = 0.1  # seconds between advertising events
CONSTANT_REPLIES = {
    0x0C01: b"",  # Set Event Mask
    0x0C6D: b"",  # Write LE Host Support
    0x1001: pack("<BHBHH", 8, 0, 8, 0xFFFF, 0),  # Read Local Version
    0x1002: bytes(25) + b"\xf7\xff\xff\x0f" + bytes(35),  # Read Supported Commands
    0x1003: bytes(4) + b"\x60" + bytes(3),  # Read Features: LE only
    0x2001: b"",  # LE Set Event Mask
    0x2002: pack("<HB", 251, 8),  # LE Read Buffer Size
    0x2003: bytes(8),  # LE Read Features: none
    0x2007: b"\0",  # LE Read Advertising Power
    0x200F: b"\x10",  # LE Read Accept List Size
    0x201C: pack("<Q", 2**42 - 1),  # LE Read Supported States
}
# The starts of the request and the response: length, channel and opcode.
MTU_EXCHANGE = (pack("<HHB", 3, 4, 2), pack("<HHB", 3, 4, 3))
# The only write request of one byte here sets the Client Supported Features.
FEATURES_WRITE, BUNDLING = pack("<HHB", 4, 4, 0x12), 4
LINK_COMMANDS = (0x0406, 0x2013, 0x2016)


def report(text):
    print(text, file=sys.stderr, flush=True)


class Controller:
    def __init__(self, index):
        self.index = index
        self.public = bytes([index, 0, index, 0x01, 0xAA, 0])
        self.mtu = None
        self.most_links = self.bytes_until_jam = math.inf
        self.links = {}  # own handle -> (peer, peer's handle)
        self.reset()
        self.fd = os.open("/dev/vhci", os.O_RDWR)
        os.write(self.fd, b"\xff\x00")

    def reset(self):
        self.lose_links()
        self.accept_list = set()
        self.random, self.adv_data, self.scan_data = bytes(6), b"", b""
        self.adv_kind = self.adv_own = self.active_scan = 0
        self.advertising = self.scanning = self.initiating = None

    def lose_links(self):
        for handle, (peer, peer_handle) in list(self.links.items()):
            self.drop(handle, TIMED_OUT)
            peer.drop(peer_handle, TIMED_OUT)

    def fileno(self):
        return self.fd

    def address(self, own_type):
        return b"\1" + self.random if own_type & 1 else b"\0" + self.public

    def to_host(self, packet):
        with contextlib.suppress(OSError):  # The host may have powered it off.
            os.write(self.fd, packet)

    def passes(self, size):
        """Whether so many bytes get through to or from this controller."""
        was_clear = self.bytes_until_jam >= 0
        self.bytes_until_jam -= size
        if was_clear and self.bytes_until_jam < 0:
            report(f"hci{self.index} is jammed")
        return self.bytes_until_jam >= 0

    def event(self, code, body):
        self.to_host(bytes([4, code, len(body)]) + body)

    def le_event(self, code, body):
        self.event(0x3E, bytes([code]) + body)

    def drop(self, handle, reason):
        del self.links[handle]
        if self.bytes_until_jam < 0:
            self.bytes_until_jam = math.inf
        self.event(0x05, pack("<BHB", OK, handle, reason))

    def receive(self):
        packet = os.read(self.fd, 4096)
        if packet[0] == 1:
            (opcode,) = unpack_from("<H", packet, 1)
            (self.link_command if opcode in LINK_COMMANDS else self.command)(
                opcode, packet[4:]
            )
        elif packet[0] == 2:
            (header,) = unpack_from("<H", packet, 1)
            handle, boundary = header & 0xFFF, header & 0x1000 or 0x2000
            if handle in self.links:
                peer, peer_handle = self.links[handle]
                mtu = self.mtu or peer.mtu
                if mtu and packet[5:10] in MTU_EXCHANGE:
                    packet = packet[:10] + pack("<H", mtu)
                if mtu == 23 and packet[5:10] == FEATURES_WRITE:
                    # No stack that stays at this MTU takes bundled notifications.
                    packet = packet[:-1] + bytes([packet[-1] & ~BUNDLING])
                if self.passes(len(packet)) and peer.passes(len(packet)):
                    peer.to_host(pack("<BH", 2, peer_handle | boundary) + packet[3:])
                self.event(0x13, pack("<BHH", 1, handle, 1))

    def complete(self, opcode, status=OK, reply=b""):
        self.event(0x0E, pack("<BHB", 1, opcode, status) + reply)

    def pending(self, opcode, status=OK):
        self.event(0x0F, pack("<BBH", status, 1, opcode))

    def command(self, opcode, p):
        reply = b""
        match opcode:
            case 0x0C03:  # Reset
                self.reset()
            case 0x1009:  # Read Address
                reply = self.public
            case 0x2005:  # LE Set Random Address
                self.random = p
            case 0x2006:  # LE Set Advertising Parameters
                self.adv_kind, self.adv_own = p[4], p[5]
            case 0x2008:  # LE Set Advertising Data
                self.adv_data = p[1 : 1 + p[0]]
            case 0x2009:  # LE Set Scan Response Data
                self.scan_data = p[1 : 1 + p[0]]
            case 0x200A:  # LE Set Advertising Enable
                self.advertising = p[0]
            case 0x200B:  # LE Set Scan Parameters
                self.active_scan = p[0]
            case 0x200C:  # LE Set Scan Enable
                self.scanning = p[0]
            case 0x2010:  # LE Clear Accept List
                self.accept_list.clear()
            case 0x2011:  # LE Add To Accept List
                self.accept_list.add(p)
            case 0x2012:  # LE Remove From Accept List
                self.accept_list.discard(p)
            case 0x200D if len(self.links) >= self.most_links:
                return self.pending(opcode, TOO_MANY_LINKS)
            case 0x200D:  # LE Create Connection
                self.pending(opcode, DISALLOWED if self.initiating else OK)
                self.initiating = self.initiating or p
                return
            case 0x200E:  # LE Create Connection Cancel
                self.complete(opcode, OK if self.initiating else DISALLOWED)
                if self.initiating:
                    self.le_event(
                        0x01,
                        bytes([UNKNOWN_LINK, 0, 0, 0])
                        + self.initiating[5:12]
                        + bytes(7),
                    )
                self.initiating = None
                return
            case _ if opcode in CONSTANT_REPLIES:
                reply = CONSTANT_REPLIES[opcode]
            case _:
                return self.pending(opcode, UNKNOWN_COMMAND)
        self.complete(opcode, OK, reply)

    def link_command(self, opcode, p):
        (handle,) = unpack_from("<H", p)
        if handle not in self.links:
            return self.pending(opcode, UNKNOWN_LINK)
        peer, peer_handle = self.links[handle]
        ends = (self, handle), (peer, peer_handle)
        self.pending(opcode)
        match opcode:
            case 0x0406:  # Disconnect
                self.drop(handle, LOCAL_HOST)
                peer.drop(peer_handle, p[2])
            case 0x2013:  # LE Connection Update
                for end, h in ends:
                    end.le_event(0x03, pack("<BH", OK, h) + p[4:10])
            case 0x2016:  # LE Read Remote Features
                self.le_event(0x04, pack("<BH", OK, handle) + CONSTANT_REPLIES[0x2003])

    def hear(self, peer):
        """Handles one advertising event of peer."""
        address, p = peer.address(peer.adv_own), self.initiating
        if self.scanning:
            reports = [(peer.adv_kind, peer.adv_data)]
            if self.active_scan and peer.adv_kind in (0, 2):
                reports.append((4, peer.scan_data))
            for kind, data in reports:
                self.le_event(
                    0x02,
                    bytes([1, kind])
                    + address
                    + bytes([len(data)])
                    + data
                    + pack("b", -50),
                )
        if (
            p
            and peer.adv_kind == 0
            and address in (self.accept_list if p[4] else [p[5:12]])
        ):
            self.initiating = peer.advertising = (
                None  # a connection ends both, as on air
            )
            mine, theirs = (
                min(set(range(1, 99)) - set(end.links)) for end in (self, peer)
            )
            self.links[mine], peer.links[theirs] = (peer, theirs), (self, mine)
            timing = p[15:21] + b"\0"
            self.le_event(0x01, pack("<BHB", OK, mine, 0) + address + timing)
            peer.le_event(
                0x01, pack("<BHB", OK, theirs, 1) + self.address(p[12]) + timing
            )


def obey(order, controllers):
    verb, index, *numbers = order.split()
    controller = controllers[int(index)]
    match verb:
        case "limit":
            controller.most_links = int(numbers[0])
        case "mtu":
            controller.mtu = int(numbers[0])
        case "jam":
            controller.bytes_until_jam = int(numbers[0])
        case "cut":
            controller.lose_links()
    report(order)


def main():
    controllers = [Controller(index) for index in range(int(sys.argv[1]))]
    os.mkfifo(sys.argv[2])
    orders = os.open(sys.argv[2], os.O_RDWR)
    report("ready")
    next_tick = 0
    while True:
        for source in select.select([orders, *controllers], [], [], TICK)[0]:
            if source is orders:
                for order in os.read(orders, 4096).decode().splitlines():
                    obey(order, controllers)
            else:
                source.receive()
        if time.monotonic() >= next_tick:
            next_tick = time.monotonic() + TICK
            for advertiser, listener in itertools.permutations(controllers, 2):
                if advertiser.advertising:
                    listener.hear(advertiser)


main()
