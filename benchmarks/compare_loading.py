#!/usr/bin/env python3
"""Times the loading of CSV files in Fedling and in pandas, in CPU time on one core.

Prints a Markdown table. It needs a Python that has pandas.
"""

import argparse
import json
import os
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import pandas
from accuracy import BUILT
from compare_training import output_of

REPETITIONS = 2


def read(file: Path, name: str) -> None:
    marks = {"sep": ";", "decimal": ","} if "commas" in name else {}
    frame = pandas.read_csv(file, header=None, **marks)
    if "sentences" in name:  # Fedling numbers the words as it loads them.
        frame[0].str.split().explode().factorize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--benchmark", default=BUILT.with_name("bench_loading"))
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    print(f"| Cells | MB | MB/s | pandas {pandas.__version__} | Peak memory, MB |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        report = output_of(
            args.benchmark,
            "--benchmark_min_time=0",
            f"--benchmark_repetitions={REPETITIONS}",
            "--benchmark_format=json",
            folder,
        )
        runs = json.loads(report)["benchmarks"]
        runs = [run for run in runs if run["run_type"] == "iteration"]
        for name, file in {run["name"]: Path(run["label"]) for run in runs}.items():
            own = [run for run in runs if run["name"] == name]
            timer = timeit.Timer(partial(read, file, name), timer=time.process_time)
            megabytes = file.stat().st_size / 1e6
            ours = megabytes * 1e3 / min(run["cpu_time"] for run in own)
            theirs = megabytes / min(timer.repeat(REPETITIONS, 1))
            peak = max(run["peak_MB"] for run in own)
            cells = (f"{value:.0f}" for value in (megabytes, ours, theirs, peak))
            print(f"| {name.split('/')[1].replace('_', ' ')} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
