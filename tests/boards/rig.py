"""Builds firmware as a user would, and runs it under QEMU."""

import fcntl
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("FEDLING_PROGRAM", ROOT / "build/release/bin/fedling"))
PATIENCE_SECONDS = 400

Argument = str | Path


def qemu_system(machine: str) -> list[Argument]:
    quiet = ["-display", "none", "-monitor", "none", "-nic", "none"]
    semihosting = ["-semihosting-config", "enable=on,target=native"]
    return [
        "qemu-system-arm",
        "-M",
        machine,
        *quiet,
        *semihosting,
        "-serial",
        "stdio",
        "-kernel",
    ]


@dataclass(frozen=True)
class Target:
    preset: str
    compiler: str
    runner: list[Argument]
    """Followed by an image, it runs that with its line on standard input and output."""


M4 = Target("cortex-m4", "arm-none-eabi-g++", qemu_system("mps2-an386"))
M0 = Target("cortex-m0", "arm-none-eabi-g++", qemu_system("microbit"))
AARCH64 = Target(
    "aarch64",
    "aarch64-linux-gnu-g++",
    ["qemu-aarch64", "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"],
)
ARMHF = Target("armhf", "arm-linux-gnueabihf-g++", ["qemu-arm"])


def require(*targets: Target) -> None:
    """Skips the test if a tool is missing, except in CI."""
    tools = {
        str(tool) for target in targets for tool in (target.compiler, target.runner[0])
    }
    if missing := sorted(tool for tool in tools if not shutil.which(tool)):
        verdict = "Failed" if os.environ.get("CI") else "Skipped"
        sys.exit(
            f"{verdict}: needs {', '.join(missing)}; run scripts/packages firmware pi"
        )


def run(*command: Argument) -> str:
    result = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def fedling(*arguments: Argument) -> str:
    return run(PROGRAM, *arguments)


def inspect(job: Sequence[Argument]) -> dict[str, int]:
    found: dict[str, int] = json.loads(
        fedling("inspect", *job, "--device", "cortex-m4", "--json")
    )
    return found


@contextmanager
def configured(target: Target, *options: str) -> Iterator[Path]:
    """The target's build directory, to this process alone."""
    run(ROOT / "scripts/libsodium-source")
    directory = ROOT / "build" / target.preset
    directory.mkdir(exist_ok=True)
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        werror = ["-DFEDLING_WERROR=ON"] if os.environ.get("CI") else []
        try:
            run("cmake", "--preset", target.preset, *werror, *options)
            yield directory
        finally:
            # The images' folders are temporary; the next build must not look for them.
            run("cmake", "--preset", target.preset, "-DFEDLING_IMAGES=")


def build(target: Target, *folders: Path) -> list[Path]:
    """Makes an image of each folder of headers."""
    names = [f"{folder.name}.elf" for folder in folders]
    with configured(
        target, "-DFEDLING_IMAGES=" + ";".join(map(str, folders))
    ) as directory:
        run("cmake", "--build", directory, "--target", *names)
        return [
            Path(shutil.copy(directory / "bin" / name, folder))
            for name, folder in zip(names, folders, strict=True)
        ]


class Process:
    """A program whose standard error goes to a file."""

    def __init__(self, log: Path, command: Sequence[Argument], line: int) -> None:
        self.log = log
        with log.open("w") as errors:
            self.child = subprocess.Popen(
                command, stdin=line, stdout=line, stderr=errors
            )

    def text(self) -> str:
        return self.log.read_text(errors="replace")

    def wait_for(self, text: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text not in self.text():
            if self.child.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.log.stem} never printed {text!r}")
            time.sleep(0.01)

    def finish(self, expected_status: int = 0) -> dict[str, int]:
        """Waits for its end, and returns each "NAME: NUMBER" that it printed."""
        status = self.child.wait(PATIENCE_SECONDS)
        if status != expected_status:
            raise RuntimeError(f"{self.log.stem} ended with status {status}")
        lines = re.findall(r"^([a-z ]+): (\d+)$", self.text(), re.MULTILINE)
        return {name: int(value) for name, value in lines}


class Bench(ExitStack):
    """One test's temporary folder, fleet key, processes and cables."""

    def __init__(self, verbose: bool = True) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.fleet_key = self.folder / "fleet.key"
        fedling("keygen", "--out", self.fleet_key)
        self.processes: list[Process] = []

        def end_processes(failure: object, *_: object) -> None:
            for process in self.processes:
                process.child.kill()
                process.child.wait()
                if verbose or failure:
                    print(f"== {process.log.stem}\n{process.text()}")

        self.push(end_processes)

    def worker_key(self, name: str) -> Path:
        key = self.folder / f"{name}.key"
        fedling("keygen", "--fleet", self.fleet_key, "--name", name, "--out", key)
        return key

    def headers(
        self,
        name: str,
        key: Path | None = None,
        job: Sequence[Argument] = (),
        memory_bytes: int | None = None,
        **data: Sequence[Argument],
    ) -> Path:
        """Makes an image's folder. `data` gives each header of rows its arguments."""
        folder = self.folder / name
        for header, arguments in data.items():
            fedling("export-data", *arguments, "--out", folder / f"{header}.h")
        if key:
            fedling("export", key, "--format", "c", "--out", folder / "key.h")
        if job:
            fedling("export", *job, "--format", "c", "--out", folder / "job.h")
        if memory_bytes:
            (folder / "settings.h").write_text(
                f"#define IMAGE_MEMORY_BYTES {memory_bytes}\n"
            )
        return folder

    def start(
        self, name: str, command: Sequence[Argument], line: int = subprocess.DEVNULL
    ) -> Process:
        self.processes.append(Process(self.folder / f"{name}.log", command, line))
        return self.processes[-1]

    def serial_port(self) -> tuple[int, str]:
        """A board's end of a line, and the URL of the PC's."""
        board, port = os.openpty()
        self.callback(os.close, board)
        self.callback(os.close, port)
        tty.setraw(port)
        return board, f"serial://{os.ttyname(port)}"

    def cable(self) -> tuple[int, int]:
        """The two ends of a line between boards."""
        first, second = (self.enter_context(end) for end in socket.socketpair())
        return first.fileno(), second.fileno()

    def leader(self, name: str, job: Sequence[Argument], *options: Argument) -> Process:
        """A leader on the PC, whose run goes to the folder of that name."""
        out = ["--out", self.folder / name, "--key", self.fleet_key, "--threads", "1"]
        return self.start(name, [PROGRAM, "leader", *job, *out, *options])
