"""The swarm's firmware: under QEMU around `fedling swarm --hub`, and as a .hex."""

import json
import os
import re
import select
import socket
import struct
import threading
import time
import unittest
import urllib.request
from contextlib import contextmanager

from rig import M0, PROGRAM, Bench, configured, require, run

PATIENCE_SECONDS = 60
DIGITS = [
    "### #.# #.# #.# ###",
    ".#. ##. .#. .#. ###",
    "### ..# ### #.. ###",
    "### ..# ### ..# ###",
    "#.# #.# ### ..# ..#",
    "### #.. ### ..# ###",
    "### #.. ### #.# ###",
    "### ..# ..# ..# ..#",
    "### #.# ### #.# ###",
    "### #.# ### ..# ###",
]


def answer_picture(digit, bar):
    return [row + (".#" if bar else "..") for row in DIGITS[digit].split()]


def wait_for(read, expected):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while (found := read()) != expected:
        if time.monotonic() > deadline:
            raise AssertionError(f"expected {expected}, but found {found}")
        time.sleep(0.02)


@contextmanager
def tapped(board, hub, listener):
    """Joins a board to its hub, and copies what the board sends to a listener."""
    sinks = {board: [hub, listener], hub: [board]}
    done = threading.Event()

    def copy():
        while not done.is_set():
            for source in select.select(sinks, [], [], 0.05)[0]:
                data = os.read(source, 4096)
                for sink in sinks[source]:
                    os.write(sink, data)

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        yield
    finally:
        done.set()
        copier.join(PATIENCE_SECONDS)


class Page:
    """`fedling swarm`, used as its page uses it."""

    def __init__(self, bench, name, *options):
        self.process = bench.start(name, [PROGRAM, "swarm", "--web", "0", *options])
        self.process.wait_for("Ctrl-C")
        self.url = re.search(r"http://\S+/", self.process.text())[0]
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def state(self):
        with self.opener.open(self.url + "state") as response:
            return json.load(response)

    def act(self, **action):
        headers = {"Content-Type": "application/json", "Origin": self.url[:-1]}
        body = json.dumps(action).encode()
        self.opener.open(
            urllib.request.Request(self.url + "act", body, headers)
        ).close()

    def press(self, device, buttons):
        for button in buttons:
            self.act(device=device, press=button)

    def set_up(self, device, buttons):
        self.act(device=device, grounded=True)
        self.press(device, buttons)
        self.act(device=device, grounded=False)

    def names(self):
        return [
            f"{device['role']}{device['group']}" for device in self.state()["devices"]
        ]

    def leds(self, device):
        screen = self.state()["devices"][device]["screen"]
        dots = "".join(".#"[screen >> bit & 1] for bit in range(25))
        return re.findall(".....", dots)

    def heard(self, group):
        groups = {heard["group"]: heard for heard in self.state()["groups"]}
        return groups.get(group, {})

    def counts_at_z(self, group):
        return self.heard(group).get("output", {}).get("counts")

    def neurons(self, group, field):
        return [neuron.get(field) for neuron in self.heard(group).get("neurons", [])]


class Firmware(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        require(M0)
        with configured(M0) as directory:
            run("cmake", "--build", directory, "--target", "swarm")
            cls.image = (directory / "bin/swarm-qemu.elf").read_bytes()
            cls.hex = (directory / "bin/swarm-microbit-v2.hex").read_text()

    def start_board(self, bench, hub, number, line):
        """Returns once the board shows something."""
        image = bench.folder / f"board-{number}.elf"
        image.write_bytes(self.image)
        bench.start(image.stem, [*M0.runner, image], line)
        wait_for(lambda: len(hub.names()), number + 1)
        wait_for(lambda: "#" in "".join(hub.leds(number)), True)

    def test_lessons_on_three_boards_and_a_monitor(self):
        with Bench(verbose=False) as bench:
            hub = Page(bench, "hub", "--hub", "0", "--loss", "0.1")
            port = int(re.search(r"tcp:127.0.0.1:(\d+)", hub.process.text())[1])

            def dial():
                return bench.enter_context(
                    socket.create_connection(("127.0.0.1", port))
                )

            a, b, z, monitor = range(4)
            for board in a, b, z:
                self.start_board(bench, hub, board, dial().fileno())
            wait_for(
                lambda: hub.neurons(0, "presence"), ["clash", "missing", "missing"]
            )
            for board in a, b, z:
                hub.set_up(board, "A" * board + "BBBB")
            wait_for(hub.names, ["A4", "B4", "Z4"])

            for count_a in range(4):
                for count_b in range(4):
                    hub.press(a, "AAA" + "B" * count_a)
                    hub.press(b, "AAA" + "B" * count_b)
                    # Other counts with this total may go by on the way.
                    wait_for(lambda: hub.counts_at_z(4), [count_a, count_b])
                    total = count_a + 2 * count_b
                    wait_for(lambda: hub.leds(z), answer_picture(total, total > 6))

            # Lesson 2: 3 + 6 lights the bar, and that is marked wrong.
            hub.set_up(z, ["AB"])
            wait_for(lambda: hub.leds(z), answer_picture(0, False))
            hub.press(a, "BBB")
            hub.press(b, "BBB")
            wait_for(lambda: hub.leds(z), answer_picture(9, True))
            hub.press(z, "A")
            wait_for(lambda: hub.neurons(4, "weights"), [[-2], [-1], []])

            # After a restart the name comes from flash, and the weight from the team.
            hub.act(device=a, on=True)
            wait_for(lambda: hub.neurons(4, "value")[a], 0)
            self.assertEqual(hub.names(), ["A4", "B4", "Z4"])
            wait_for(lambda: hub.neurons(4, "weights"), [[-2], [-1], []])

            # The monitor's one UART is both its radio and its cable to the teacher.
            cable, url = bench.serial_port()
            teacher = Page(bench, "teacher", "--monitor", url.removeprefix("serial://"))
            board_end, tap_end = bench.cable()
            bench.enter_context(tapped(tap_end, dial().fileno(), cable))
            self.start_board(bench, hub, monitor, board_end)
            hub.set_up(monitor, "A" * 7)
            wait_for(lambda: teacher.neurons(4, "weights"), [[-2], [-1], []])
            wait_for(lambda: teacher.neurons(4, "bias"), [0, 0, -7])
            hub.act(device=b, on=False)
            wait_for(
                lambda: teacher.neurons(4, "presence"), ["here", "missing", "here"]
            )

    def test_the_hex_file_is_one_that_a_v2_accepts(self):
        records = [bytes.fromhex(line.removeprefix(":")) for line in self.hex.split()]
        self.assertEqual({sum(record) % 256 for record in records}, {0})
        flash = bytearray()
        for record in records:
            _, address, kind = struct.unpack_from(">BHB", record)
            if kind == 0:
                flash = flash.ljust(address, b"\xff") + record[4:-1]
        stack, *handlers = struct.unpack_from("<7I", flash)
        self.assertIn(stack, range(0x20000008, 0x20020001, 8))
        for handler in handlers:
            self.assertIn(
                handler, range(1, len(flash), 2), "Thumb code within the image"
            )
        self.assertIn(struct.pack("<I", 0x46646C67), flash, "the radio's address")
        print(f"swarm-microbit-v2.hex fills {len(flash)} bytes of flash")


if __name__ == "__main__":
    unittest.main()
