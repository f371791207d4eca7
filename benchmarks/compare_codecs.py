#!/usr/bin/env python3
"""Prints a table of each codec's bytes and accuracy against float32, on the same seeds.

A codec is a name, or compact:STEP. Arguments that it does not know, such as --set, go
to the program. Runs are kept in --out, and one that has finished is not repeated.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from accuracy import BUILT, last_accuracy


@dataclass
class Run:
    accuracy: float
    up: int
    down: int


def simulate(command: list[str], codec: str, seed: int, out: Path) -> Run:
    out /= f"{codec.replace(':', '-')}-seed-{seed}"
    if not (out / "summary.json").exists():
        name, _, step = codec.partition(":")
        settings = [f"seed={seed}", f"federation.codec={name}"]
        settings += [f"federation.compact_step={step}"] if step else []
        options = [word for setting in settings for word in ("--set", setting)]
        finished = subprocess.run(
            [*command, *options, "--out", str(out), "--overwrite"],
            capture_output=True,
            text=True,
            check=False,
        )
        if finished.returncode != 0:
            sys.exit(finished.stderr)
    summary = json.loads((out / "summary.json").read_text())
    return Run(last_accuracy(out, 10), summary["bytes_up"], summary["bytes_down"])


def row(codec: str, runs: list[Run], plain: list[Run]) -> str:
    up, down = fmean(run.up for run in runs), fmean(run.down for run in runs)
    plain_up, plain_down = (
        fmean(run.up for run in plain),
        fmean(run.down for run in plain),
    )
    points = [
        100 * (run.accuracy - base.accuracy)
        for run, base in zip(runs, plain, strict=True)
    ]
    spread = f" ({min(points):+.2f} to {max(points):+.2f})" if len(points) > 1 else ""
    return (
        f"| {codec} | {(up + down) / 1e6:.2f} "
        f"| {plain_up / up:.1f}x | {plain_down / down:.1f}x "
        f"| {(plain_up + plain_down) / (up + down):.1f}x "
        f"| {fmean(run.accuracy for run in runs):.2%} | {fmean(points):+.2f}{spread} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("job")
    add("--out", type=Path, required=True, help="one for each job and its settings")
    add("--codecs", nargs="+", default=["compact"])
    add("--seeds", type=int, default=3, help="use seeds 1 to this")
    add("--program", default=str(BUILT))
    args, rest = parser.parse_known_args()

    command = [args.program, "simulate", args.job, *rest]
    seeds = range(1, args.seeds + 1)
    print("| Codec | MB | Up | Down | Both | Accuracy | Points |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    plain = [simulate(command, "float32", seed, args.out) for seed in seeds]
    for codec in ["float32", *args.codecs]:
        runs = [simulate(command, codec, seed, args.out) for seed in seeds]
        print(row(codec, runs, plain), flush=True)


if __name__ == "__main__":
    main()
