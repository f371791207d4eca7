#!/usr/bin/env python3
"""Times each command, from its start to its exit, on one core. Prints a Markdown table.

The inputs are a small job, one with many rows and one with a large model. A run that
trains has one epoch or round. The commands capture, scan and swarm wait for devices,
and are left out.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from accuracy import BUILT
from compare_training import HERE, output_of

Job = dict[str, Any]

# Each may use what those before it wrote. OUT is removed before each run.
COMMANDS = {
    "--version": "--version",
    "keygen": "keygen --out OUT",
    "init": "init {file} {answers} --out OUT",
    "inspect DATA": "inspect {file}",
    "inspect JOB": "inspect job.json",
    "train": "train job.json --out OUT",
    "finetune": "finetune run {data} --set training.epochs=1 --out OUT",
    "sweep, 2 runs": "sweep job.json --vary training.batch_size=32,64 --out OUT",
    "simulate": "simulate job.json --out OUT",
    **{
        f"simulate, {c}": f"simulate job.json --out OUT --set federation.codec={c}"
        for c in ("float16", "int8", "compact")
    },
    "leader, 2 workers": "leader job.json --out OUT",
    "leader, 2 workers, keys": "leader job.json --out OUT --key fleet.key",
    "leader, relay, 2 workers": "leader job.json --out OUT --set federation.workers=1",
    "compare, 3 runs": "compare job.json --snr 30 --repeats 1 --out OUT",
    "report": "report run --out OUT.html",
    "inspect MODEL": "inspect run/model.safetensors",
    "evaluate": "evaluate run {data}",
    "predict, to .npy": "predict run --data {file} --out OUT.npy",
    "predict, to .csv": "predict run --data {file} --out OUT.csv",
    "features": "features run {data} --out OUT.npy",
    "export, c": "export run --format c --out OUT.h",
    "export, c, 8 bits": "export run --format c --bits 8 --out OUT.h",
    "export, mem, 8 bits": "export run --format mem --bits 8 --out OUT",
    "export, onnx": "export run --format onnx --out OUT.onnx",
    "export, tflite": "export run --format tflite --out OUT.tflite",
    "import": "import run.onnx --out OUT.safetensors",
    "export-data, 500 rows": "export-data job.json --rows 500 --out OUT.h",
}


def read_job(path: Path, data: Path) -> Job:
    """With absolute paths, and `data` as the job's ../data."""
    text = path.read_text().replace('"../data/', f'"{data.resolve()}/')
    job: Job = json.loads(text)
    return job


def jobs(data: Path) -> dict[str, Job]:
    examples = HERE.parent / "examples"
    small, wide = (
        read_job(examples / f"jobs/{name}.json", examples / "data")
        for name in ("digits", "digits_small")
    )
    layers = wide["model"]["layers"]
    layers[:1] = [{**layers[0], "units": 1250}] * 2
    wide["training"]["batch_size"] = 32
    return {
        "Small": small,
        "60,000 images": read_job(HERE / "jobs/kmnist.json", data),
        "1.7 M weights": wide,
    }


def federate(program: Path, leader: list[str], data: list[str]) -> None:
    """Each process starts once the one above it listens, so that none has to redial."""
    processes: list[subprocess.Popen[str]] = []

    def start(*words: str) -> subprocess.Popen[str]:
        processes.append(
            subprocess.Popen(
                [program, *words],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        )
        return processes[-1]

    def listen(*words: str) -> str:
        for line in start(*words, "--listen", "tcp://127.0.0.1:0").stdout or ():
            if "listening on " in line:
                return line.split("listening on ")[1].split()[0]
        sys.exit(f"{shlex.join(words)} failed")

    try:
        url = listen(*leader)
        if "federation.workers=1" in leader:
            url = listen("relay", "--workers", "2", "--connect", url)
        for index in range(2):
            key = ["--key", f"worker-{index}.key"] if "--key" in leader else []
            start("worker", "--connect", url, *data, "--shard", f"{index}/2", *key)
        for process in reversed(processes):
            output = process.communicate()[0]
            if process.returncode != 0:
                sys.exit(output)
    finally:
        for process in processes:
            process.kill()


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fastest_seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.6:
        for path in Path().glob("OUT*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def time_job(args: argparse.Namespace, job: Job) -> dict[str, float]:
    """Works in the current directory."""
    job["training"]["epochs"] = 1
    job["federation"] = {"workers": 2, "rounds": 1}
    Path("job.json").write_text(json.dumps(job))
    fedling = partial(output_of, args.program)
    fedling("train", "job.json", "--out", "run")
    fedling("export", "run", "--format", "onnx", "--out", "run.onnx")
    fedling("keygen", "--out", "fleet.key")
    for name in ("worker-0", "worker-1"):
        fedling(
            "keygen", "--fleet", "fleet.key", "--name", name, "--out", f"{name}.key"
        )

    source = job["data"]["train"]
    labels = ["--labels", source["labels"]] if "labels" in source else []
    data = ["--data", source["file"], *labels]
    fields = {
        "file": shlex.quote(source["file"]),
        "data": shlex.join(data),
        "answers": shlex.join(labels or ["--target", job["data"]["target"]]),
    }
    seconds = {}
    for name in args.commands:
        words = shlex.split(COMMANDS[name].format(**fields))
        work: Callable[[], object] = partial(fedling, *words)
        if words[0] == "leader":
            work = partial(federate, args.program, words, data)
        clock = cpu_seconds if args.cpu_time else time.perf_counter
        seconds[name] = fastest_seconds(work, clock)
    return seconds


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, default=HERE / "data", help="the folder that has kmnist/")
    add("--program", type=lambda path: Path(path).resolve(), default=BUILT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    add = parser.add_argument
    add("--only", default="", help="the commands that start with this")
    add("--cpu-time", action="store_true", help="for a machine that is not quiet")
    args = parser.parse_args()
    args.commands = [name for name in COMMANDS if name.startswith(args.only)]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    columns = {}
    for title, job in jobs(args.data).items():
        # The temporary directory may be in memory, where syncing a file is free.
        with tempfile.TemporaryDirectory(dir=args.program.parent) as folder:
            os.chdir(folder)
            columns[title] = time_job(args, job)
    print(f"| Milliseconds | {' | '.join(columns)} |")
    print("|---|--:|--:|--:|")
    for name in args.commands:
        command, comma, rest = name.partition(",")
        cells = (f"{1e3 * seconds[name]:,.1f}" for seconds in columns.values())
        print(f"| `{command}`{comma}{rest} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
