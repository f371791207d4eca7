#!/usr/bin/env python3
"""Runs a job with several seeds, and prints the mean and range of its test accuracy.

Arguments that it does not know, such as --set, go to the program.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BUILT = Path(__file__).resolve().parent.parent / "build/release/bin/fedling"


def last_accuracy(run: Path, last: int) -> float:
    lines = (run / "metrics.jsonl").read_text().splitlines()[-last:]
    return statistics.fmean(json.loads(line)["test_accuracy"] for line in lines)


def accuracy(command: list[str], seed: int, last: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        finished = subprocess.run(
            [*command, "--set", f"seed={seed}", "--out", out],
            capture_output=True,
            text=True,
            check=False,
        )
        if finished.returncode != 0:
            sys.exit(finished.stderr)
        return last_accuracy(Path(out), last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("command", choices=["train", "simulate"])
    add("job")
    add("--seeds", type=int, default=5, help="use seeds 1 to this")
    add("--last", type=int, default=1, help="average over the last epochs or rounds")
    add("--program", default=str(BUILT))
    args, rest = parser.parse_known_args()

    command = [args.program, args.command, args.job, *rest]
    results = [accuracy(command, seed, args.last) for seed in range(1, args.seeds + 1)]
    print(f"{statistics.fmean(results):.2%} ({min(results):.2%} to {max(results):.2%})")


if __name__ == "__main__":
    main()
