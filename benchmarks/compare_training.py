#!/usr/bin/env python3
"""Times Fedling beside every variant of PyTorch, JAX and Keras, on one core.

Prints a Markdown table. docs/performance.md says how to install the peers.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
VARIANTS = {
    "torch": ("default", "tuned", "compile"),
    "jax": ("default", "step"),
    "keras": ("default", "tuned", "xla"),
}


def output_of(*command: str | Path | float) -> str:
    words = [str(word) for word in command]
    finished = subprocess.run(words, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{finished.stderr}")
    return finished.stdout


def known_workloads(benchmark: Path) -> list[str]:
    names = output_of(benchmark, "--benchmark_list_tests").split()
    return [n.split("/default")[0] for n in names if "/default" in n]


def fastest_fedling(args: argparse.Namespace, workload: str) -> dict[str, Any]:
    """The fastest of several short runs, as the peers report their fastest pass."""
    repetitions = 20
    report = output_of(
        args.benchmark,
        f"--benchmark_filter=^{workload}/{args.kernels}/",
        f"--benchmark_min_time={args.seconds / repetitions}",
        f"--benchmark_repetitions={repetitions}",
        "--benchmark_format=json",
    )
    runs = [r for r in json.loads(report)["benchmarks"] if r["run_type"] == "iteration"]
    fastest: dict[str, Any] = max(runs, key=lambda run: run["items_per_second"])
    return fastest


def fastest_peer(args: argparse.Namespace, workload: str) -> dict[str, Any]:
    name, batch = workload.split("/")
    results: list[dict[str, Any]] = []
    for peer, variants in VARIANTS.items():
        python = args.keras_python if peer == "keras" else args.python
        for variant in variants:
            line = output_of(
                *(python, HERE / "peers/train_peers.py", "--seconds", args.seconds),
                *("--peer", peer, "--variant", variant),
                *("--workload", name, "--batch", batch),
            )
            print(line, end="", file=sys.stderr)
            results.append(json.loads(line))
    return max(results, key=lambda result: result["samples_per_s"])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    built = HERE.parent / "build/release/bin/bench_training"
    add = parser.add_argument
    add("workloads", nargs="*", help="such as mnist-mlp/10; by default all")
    add("--python", default=sys.executable, help="a Python with PyTorch and JAX")
    add("--keras-python", default=sys.executable, help="a Python with TensorFlow")
    add("--benchmark", type=Path, default=built)
    add("--kernels", default="default", help="a slower instruction set, such as AVX2")
    add("--seconds", type=float, default=2.0, help="time for each measurement")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    known = known_workloads(args.benchmark)
    if unknown := set(args.workloads) - set(known):
        sys.exit(f"no workload {unknown.pop()}; there are {', '.join(known)}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    print("| Workload/batch | Best peer | Its samples/s | Fedling's | Ratio |")
    print("|---|---|--:|--:|--:|")
    for workload in args.workloads or known:
        peer = fastest_peer(args, workload)
        ours = fastest_fedling(args, workload)
        if ours["parameters"] != peer["parameters"]:
            sys.exit(f"{workload}: the models differ in their number of parameters")
        theirs, rate = peer["samples_per_s"], ours["items_per_second"]
        print(
            f"| `{workload}` | {peer['peer']} {peer['version']}, {peer['variant']} "
            f"| {theirs:,.0f} | {rate:,.0f} | {rate / theirs:.2f}x |",
            flush=True,
        )


if __name__ == "__main__":
    main()
