#!/usr/bin/env python3
"""Times Fedling beside every variant of PyTorch, JAX and Keras, on one core.

Prints a Markdown table. docs/performance.md says how to install the peers.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from random_models import write_random_jobs

HERE = Path(__file__).resolve().parent
HEADLINE = (
    *("kmnist-cnn:32", "feature-mlp:1", "sensor-mlp:64", "sentiment:32"),
    *("sentiment:512", "fedavg-cnn:10", "mnist-mlp:10", "mnist-mlp:128"),
)
VARIANTS = {
    "torch": ("default", "tuned", "compile"),
    "jax": ("default", "step"),
    "keras": ("default", "tuned", "xla"),
}

Result = dict[str, Any]


def output_of(*command: str | Path | float) -> str:
    words = [str(word) for word in command]
    finished = subprocess.run(words, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{finished.stderr}")
    return finished.stdout


def fastest_fedling(args: argparse.Namespace, *workload: str) -> Result:
    """The fastest of several short runs, as the peers report their fastest pass."""
    repetitions = 20
    report = output_of(
        args.benchmark,
        f"--benchmark_filter=/{args.kernels}/",
        f"--benchmark_min_time={args.seconds / repetitions}",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_format=json",
        *workload,
    )
    runs = [r for r in json.loads(report)["benchmarks"] if r["run_type"] == "iteration"]
    fastest: Result = max(runs, key=lambda run: run["items_per_second"])
    return fastest


def fastest_peers(args: argparse.Namespace, workloads: list[str]) -> list[Result]:
    by_variant: list[list[Result]] = []
    for peer, variants in VARIANTS.items():
        python = args.keras_python if peer == "keras" else args.python
        for variant in variants:
            script = HERE / "peers/train_peers.py"
            lines = output_of(
                python, script, peer, variant, *workloads, "--seconds", args.seconds
            )
            print(lines, end="", file=sys.stderr)
            by_variant.append([json.loads(line) for line in lines.splitlines()])
    return [
        max(results, key=lambda result: result["samples_per_s"])
        for results in zip(*by_variant, strict=True)
    ]


def inputs_of(job: str) -> int:
    sizes: list[int] = json.loads(Path(job).read_text())["model"]["input"]
    return math.prod(sizes)


def rate_on_data(args: argparse.Namespace, workload: str) -> float | None:
    """Fedling skips zeros, so its speed depends on the rows. The peers' does not."""
    if args.data is None or inputs_of(workload.rsplit(":")[0]) != inputs_of(args.data):
        return None
    return float(
        fastest_fedling(args, "--data", args.data, workload)["items_per_second"]
    )


def compare(args: argparse.Namespace, workloads: list[str]) -> None:
    """Each workload is JOB:BATCH."""
    own = [fastest_fedling(args, workload) for workload in workloads]
    on_data = [rate_on_data(args, workload) for workload in workloads]
    passes = [
        f"{w}:{run['samples']:.0f}" for w, run in zip(workloads, own, strict=True)
    ]
    peers = fastest_peers(args, passes)
    print("| Workload/batch | Best peer | Samples/s | Fedling | Ratio | On real rows |")
    print("|---|---|--:|--:|--:|--:|")
    ratios = []
    for ours, real, peer in zip(own, on_data, peers, strict=True):
        name = "/".join(ours["name"].split("/")[:2])
        if ours["parameters"] != peer["parameters"]:
            sys.exit(f"{name}: the models differ in their number of parameters")
        theirs, rate = peer["samples_per_s"], ours["items_per_second"]
        ratios.append(rate / theirs)
        figures = f"{theirs:,.0f} | {rate:,.0f} | {ratios[-1]:.2f}x"
        real_ratio = f"{real / theirs:.2f}x " if real else ""
        print(f"| `{name}` | {peer['peer']} | {figures} | {real_ratio}|")
    mean = statistics.geometric_mean(ratios)
    print(f"\nLeast {min(ratios):.2f}x; geometric mean {mean:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = HERE.parent / "build/release/bin/bench_training"
    add = parser.add_argument
    add(
        "workloads",
        nargs="*",
        default=HEADLINE,
        help="such as mnist-mlp:10; by default all",
    )
    add("--random", type=int, metavar="SEED", help="time random models instead")
    add("--data", metavar="JOB", help="also time Fedling on its rows, where they fit")
    add("--count", type=int, default=30, help="of random models")
    add("--python", default=sys.executable, help="a Python with PyTorch and JAX")
    add("--keras-python", default=sys.executable, help="a Python with TensorFlow")
    add("--benchmark", type=Path, default=built)
    add("--kernels", default="default", help="a slower instruction set, such as AVX2")
    add("--seconds", type=float, default=2.0, help="time for each measurement")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    if args.random is None:
        folder = HERE / "workloads"
        compare(args, [f"{folder}/{w.replace(':', '.json:')}" for w in args.workloads])
        return
    with tempfile.TemporaryDirectory() as jobs:
        compare(args, write_random_jobs(Path(jobs), args.random, args.count))


if __name__ == "__main__":
    main()
