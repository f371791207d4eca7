#!/usr/bin/env python3
"""Prints the test vectors in docs/link.md, using none of Fedling's code.

Needs the PyPI packages noiseprotocol and cobs.
"""

import hmac
import struct
import zlib

from cobs import cobs  # type: ignore[import-untyped]
from noise.connection import Keypair, NoiseConnection  # type: ignore[import-untyped]

EPOCHS = struct.pack("<II", 0x11223344, 0x55667788)
FLEET_SECRET = bytes(range(32))
NAME = b"board-7"


def checked(packet: bytes, unsent: bytes = b"") -> bytes:
    return packet + struct.pack("<I", zlib.crc32(unsent + packet))


def packet_vectors() -> dict[str, bytes]:
    data = checked(
        bytes([0x80 | 5, 300 % 256]) + b"a\0b", EPOCHS + struct.pack("<BI", 0, 300)
    )
    ack = struct.pack("<BBBI", 0x40, 300 % 256, 5, 0b110)
    return {
        "welcome": checked(bytes([3, 1]) + EPOCHS + struct.pack("<HB", 244, 8)),
        "data": data,
        "ack": checked(ack, EPOCHS + struct.pack("<BI", 1, 300)),
        "frame": b"\x00\xf5" + cobs.encode(data) + b"\x00",
    }


def noise_end(secret: bytes, prologue: bytes, *, is_worker: bool) -> NoiseConnection:
    end = NoiseConnection.from_name(b"Noise_NNpsk0_25519_ChaChaPoly_SHA256")
    if is_worker:
        end.set_as_initiator()
    else:
        end.set_as_responder()
    end.set_psks(secret)
    end.set_prologue(prologue)
    end.set_keypair_from_private_bytes(
        Keypair.EPHEMERAL, (b"W" if is_worker else b"L") * 32
    )
    end.start_handshake()
    return end


def record(sender: NoiseConnection, payload: bytes) -> bytes:
    return struct.pack("<H", len(payload)) + bytes(sender.encrypt(payload))


def channel_vectors() -> dict[str, bytes]:
    secret = hmac.digest(FLEET_SECRET, b"fedling worker key:" + NAME, "sha256")
    prologue = b"FDLW\x01\x01" + bytes([len(NAME)]) + NAME
    worker = noise_end(secret, prologue, is_worker=True)
    leader = noise_end(secret, prologue, is_worker=False)
    first = bytes(worker.write_message(struct.pack("<H", 1024)))
    leader.read_message(first)
    second = bytes(leader.write_message(struct.pack("<H", 1024)))
    worker.read_message(second)
    return {
        "secret": secret,
        "greeting": prologue + first,
        "answer": b"FDLL\x01\x01" + second,
        "proof": record(worker, b""),
        "up": record(worker, b"weights up"),
        "down": record(leader, b"weights down"),
    }


def main() -> None:
    for name, vector in (packet_vectors() | channel_vectors()).items():
        for start in range(0, len(vector), 32):
            print(f"{name:<9}{vector[start : start + 32].hex()}")


if __name__ == "__main__":
    main()
