#!/usr/bin/env python3
"""Measures how fast PyTorch, JAX or Keras trains, on one thread.

A step is forward, backward and update, in float32, on synthetic data that is already
in memory. Prints a JSON line for each workload.
"""

import argparse
import importlib
import json
import math
import os
import sys
import time
from pathlib import Path

MIN_RUNS = 3
# The libraries read these as they are imported.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "2",
}


def measure(args: argparse.Namespace, name: str) -> dict[str, object]:
    from workload import make_data, read_workload

    path, batch, samples = name.rsplit(":", 2)
    workload = read_workload(Path(path), int(batch), int(samples))
    peer = importlib.import_module(f"{args.peer}_peer")
    trainer = peer.trainer(workload, *make_data(workload), args.variant)
    trainer.run_pass()  # Tracing and compilation happen here.

    started = time.perf_counter()
    runs = [trainer.run_pass() for _ in range(MIN_RUNS)]
    while time.perf_counter() - started < args.seconds:
        runs.append(trainer.run_pass())
    if not math.isfinite(runs[-1].loss):
        sys.exit(f"{name}: training diverged, so the timing would mean nothing")
    return {
        "peer": f"{args.peer} {trainer.version}, {args.variant}",
        "parameters": trainer.parameters,
        "samples_per_s": workload.samples / min(run.wall_s for run in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("peer", choices=["torch", "jax", "keras"])
    add("variant", help="one of those that compare_training.py lists for the peer")
    add("workloads", nargs="+", metavar="JOB:BATCH:SAMPLES")
    add("--seconds", type=float, default=3.0, help="time to measure each")
    args = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    if args.peer != "jax":
        del os.environ["XLA_FLAGS"]
    # XLA sizes its thread pool from the affinity mask.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in args.workloads:
        print(json.dumps(measure(args, name)), flush=True)


if __name__ == "__main__":
    main()
