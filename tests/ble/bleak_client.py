"""Greets a worker as its leader would, knowing only docs/ble.md and docs/link.md.

Prints the name that the worker advertises, and the one in its greeting.
"""

import asyncio
import struct
import zlib

from bleak import BleakClient, BleakScanner

SERVICE = "fed10001-7c5b-4e8a-9d36-52a1b04c6e9f"
WRITE = "fed10002-7c5b-4e8a-9d36-52a1b04c6e9f"
NOTIFY = "fed10003-7c5b-4e8a-9d36-52a1b04c6e9f"
HELLO, WELCOME, ACK, DATA = 2, 3, 0x40, 0x80
WORKER, LEADER = 0, 1
EPOCH = 0x55667788
PATIENCE = 120


def check(data):
    return struct.pack("<I", zlib.crc32(data))


async def read_greeting(client):
    inbox = asyncio.Queue()
    await client.start_notify(NOTIFY, lambda _, packet: inbox.put_nowait(bytes(packet)))
    stream, number, worker_epoch = b"", 0, 0

    async def send(body, unsent=b""):
        await client.write_gatt_char(WRITE, body + check(unsent + body), response=False)

    def flow(sender):
        return struct.pack("<IIBI", worker_epoch, EPOCH, sender, number)

    # With 20-byte packets and a window of one, each piece awaits our acknowledgement.
    while len(stream) < 7 or len(stream) < 7 + stream[6] + 50:
        packet = await inbox.get()
        body, stamp = packet[:-4], packet[0] & 0x7F
        if body[0] == HELLO and packet[-4:] == check(body):
            (worker_epoch,) = struct.unpack_from("<I", body, 2)
            await send(struct.pack("<BBIIHB", WELCOME, 1, worker_epoch, EPOCH, 20, 1))
        elif body[0] & DATA:
            if packet[-4:] == check(flow(WORKER) + body):
                stream += body[2:]
                number += 1
            await send(struct.pack("<BBBI", ACK, number, stamp, 0), flow(LEADER))
    return stream


async def main():
    device = await BleakScanner.find_device_by_filter(
        lambda _, advertised: SERVICE in advertised.service_uuids
        and advertised.local_name,
        timeout=PATIENCE,
        adapter="hci0",
    )
    print("advertised:", device.name)
    async with BleakClient(device, timeout=PATIENCE, adapter="hci0") as client:
        greeting = await asyncio.wait_for(read_greeting(client), PATIENCE)
    print(greeting[:4].decode(), "from", greeting[7 : 7 + greeting[6]].decode())


asyncio.run(main())
