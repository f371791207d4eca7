#!/usr/bin/env python3
"""Times whole commands with one thread and with two, and checks that the results agree.

Prints a Markdown table. Its last column is what the machine allows: the gain from two
separate runs at once, with one thread each. It is below 2 where the cores share
a cache, a clock or their arithmetic units.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare_training import HERE, output_of
from time_commands import Job, add_options, read_job

# A workload's model, and the command that runs it on KMNIST.
CASES = {
    "simulate": ("kmnist-cnn", "simulate --set federation.rounds=12"),
    "sweep": (
        "kmnist-cnn",
        "sweep --vary training.learning_rate=0.001,0.002,0.003,0.004",
    ),
    "train": ("fedavg-cnn", "train --set training.epochs=1"),
}


def job_for(workload: str, data: Path) -> Job:
    job = read_job(HERE / "jobs/kmnist.json", data)
    work = read_job(HERE / f"workloads/{workload}.json", data)
    job["model"] = work["model"]
    job["training"] |= work["training"]
    if workload == "fedavg-cnn":  # A tenth of the rows takes long enough.
        job["data"]["train"] = job["data"]["test"]
        job["data"]["test"] = {"last_fraction": 0.1}
    return job


def result_in(out: Path) -> object:
    """A model's bytes or, since a sweep keeps no models, each run's exact scores."""
    if (out / "model.safetensors").exists():
        return (out / "model.safetensors").read_bytes()
    runs = [json.loads(line) for line in (out / "runs.jsonl").read_text().splitlines()]
    return sorted(json.dumps(run | {"seconds": 0}) for run in runs)


def seconds_for(command: list[str], threads: int, outs: list[Path]) -> float:
    """Runs it once for each of `outs`, all at the same time."""

    def run(out: Path) -> None:
        output_of(*command, "--threads", threads, "--overwrite", "--out", out)

    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        list(pool.map(run, outs))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_options(parser)
    add = parser.add_argument
    add("--only", choices=CASES)
    add("--repeats", type=int, default=2, help="each figure is the fastest of these")
    args, rest = parser.parse_known_args()
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit("This needs two cores")

    print("| Command | Model | One thread | Two | Gain | Gain of two processes |")
    print("|---|---|--:|--:|--:|--:|")
    for name in [args.only] if args.only else CASES:
        workload, line = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            job, first, second = (Path(folder, f) for f in ("job.json", "1", "2"))
            job.write_text(json.dumps(job_for(workload, args.data)))
            command = [args.program, *line.split(), str(job), *rest]
            ways = [(1, [first, second]), (1, [first]), (2, [second])]
            times = [
                [seconds_for(command, *way) for way in ways]
                for _ in range(args.repeats)
            ]
            if result_in(first) != result_in(second):
                sys.exit(f"{name}: two threads give another result than one")
        both, one, two = map(min, zip(*times, strict=True))
        gains = f"{one / two:.2f}x | {2 * one / both:.2f}x"
        print(f"| `{name}` | `{workload}` | {one:.2f} s | {two:.2f} s | {gains} |")


if __name__ == "__main__":
    main()
