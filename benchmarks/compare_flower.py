#!/usr/bin/env python3
"""Times rounds without training in Fedling, in Flower and on bare sockets, on one core.

Prints a Markdown table. docs/fleets.md says how to install Flower.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from compare_training import HERE, output_of

WORKERS = 100
ROUNDS = {"kmnist-cnn": 31, "mnist-cnn": 4}

Results = dict[str, dict[str, float]]


def measure(args: argparse.Namespace, model: str) -> Results:
    results: Results = {}

    def run(column: str, *command: str | Path | float) -> None:
        line = output_of(*command)
        print(f"{model}, {column}: {line}", end="", file=sys.stderr)
        results[column] = json.loads(line)

    sizes = (WORKERS, ROUNDS[model])
    run("Fedling", args.benchmark, model, *sizes)
    peer = (args.python, HERE / "peers/round_peers.py")
    run("Flower", *peer, "flower", results["Fedling"]["parameters"], *sizes)
    run("Bare sockets", *peer, "sockets", results["Fedling"]["parameters"], *sizes)
    run("With keys", args.benchmark, model, *sizes, "--keys")
    # The temporary directory may be in memory, where syncing a checkpoint is free.
    with tempfile.TemporaryDirectory(dir=args.benchmark.parent) as out:
        run("With checkpoints", args.benchmark, model, *sizes, "--out", out)
    return results


def row(results: Results, what: str, key: str, unit: str, scale: float) -> str:
    values = {column: result[key] for column, result in results.items()}
    cells = [f"{value * scale:,.1f} {unit}" for value in values.values()]
    cells.insert(2, f"**{values['Flower'] / values['Fedling']:.1f}x**")
    size = f"{results['Fedling']['parameters']:,} x {WORKERS}"
    return f"| {size}, {what} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--python", type=Path, required=True, help="one that has flwr installed")
    add("--benchmark", type=Path, default=HERE.parent / "build/release/bin/bench_fleet")
    add("--cpu-time", action="store_true", help="for a machine that is not quiet")
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    ask = "import importlib.metadata as m; print(m.version('flwr'))"
    version = output_of(args.python, "-c", ask).strip()
    small, large = (measure(args, model) for model in ROUNDS)
    print(
        f"| Parameters x workers | Fedling | Flower {version} | Flower / Fedling "
        "| Bare sockets and a sum | Fedling with keys | Fedling with checkpoints |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for results in (small, large):
        if args.cpu_time:
            print(row(results, "CPU time a round", "round_cpu_seconds", "ms", 1e3))
        else:
            print(row(results, "time a round", "round_seconds", "ms", 1e3))
    print(row(large, "leader's peak memory", "leader_peak_mib", "MiB", 1))


if __name__ == "__main__":
    main()
