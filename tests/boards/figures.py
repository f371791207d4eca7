#!/usr/bin/env python3
"""Prints what training costs on emulated boards, and fails if any is over its limit.

It also fails unless `fedling inspect` gives exactly the memory that firmware uses.
"""

import random
import shutil
import sys
from pathlib import Path

from rig import M0, M4, ROOT, Argument, Bench, Target, build, inspect, require, run

WORKLOADS = ROOT / "benchmarks/workloads"
ROWS = 64
SGD = ["--set", "training.optimizer=sgd", "--set", "training.batch_size=1"]


def job_with_rows(
    bench: Bench, job: Path, features: int, classes: int
) -> list[Argument]:
    """Dense random rows are the worst case, since the kernels skip zeros."""
    numbers = random.Random(0)
    is_image = job.stem.endswith("cnn")
    path = bench.folder / f"{job.stem}.csv"
    with path.open("w") as rows:
        for row in range(ROWS):
            values = [
                numbers.randint(1, 255) if is_image else numbers.random()
                for _ in range(features)
            ]
            print(*values, row % classes, sep=",", file=rows)
    settings = [f"data.train.file={path}", f"data.target={features + 1}"]
    settings += [
        "training.schedule=constant",
        "data.ignore=[]",
        "data.test={}",
        "federation.partition=iid",
    ]
    return [job, *(part for key in settings for part in ("--set", key))]


def agree(what: str, promised: int, found: int) -> None:
    if promised != found:
        raise RuntimeError(f"{what}: inspect says {promised}, and the firmware {found}")


def train(
    bench: Bench, target: Target, name: str, job: list[Argument]
) -> dict[str, int]:
    """Trains on one board, in exactly the memory that inspect names."""
    promised = inspect(job)
    if name.endswith("in-place"):
        promised["training_bytes"] = promised["least_training_bytes"]
    folder = bench.headers(
        name, job=job, rows=job, memory_bytes=promised["training_bytes"]
    )
    shutil.copy(ROOT / "benchmarks/firmware/main.c", folder)
    (image,) = build(target, folder)
    found = bench.start(name, [*target.runner, image, "-icount", "shift=0"]).finish()
    for use in ("training", "inference"):
        agree(f"{name}, {use}", promised[f"{use}_bytes"], found[f"{use} bytes"])
    return found


def work(
    bench: Bench, target: Target, name: str, job: list[Argument]
) -> dict[str, int]:
    """The same for a worker with a key and storage, in a run with a real leader."""
    promised = inspect(job)["worker_bytes"]
    folder = bench.headers(
        name, bench.worker_key(name), rows=job, memory_bytes=promised
    )
    (image,) = build(target, folder)
    line, url = bench.serial_port()
    worker = bench.start(name, [*target.runner, image], line)
    bench.leader(f"{name}-leader", job, "--connect", url).finish()
    found = worker.finish()
    agree(name, promised, found["worker bytes"])
    return {**found, "flash": flash_without_rows(image)}


def flash_without_rows(image: Path) -> int:
    text, data = run("arm-none-eabi-size", image).splitlines()[1].split()[:2]
    symbols = [
        line.split() for line in run("arm-none-eabi-nm", "-S", image).splitlines()
    ]
    rows = sum(
        int(symbol[1], 16) for symbol in symbols if symbol[-1].startswith("rows_")
    )
    return int(text) + int(data) - rows


def ram(found: dict[str, int]) -> int:
    return found["static bytes"] + found["stack bytes"]


def main() -> int:
    require(M4, M0)
    with Bench(verbose=False) as bench:
        mlp = job_with_rows(
            bench, WORKLOADS / "feature-mlp.json", features=75, classes=3
        )
        cnn = job_with_rows(
            bench, WORKLOADS / "kmnist-cnn.json", features=784, classes=10
        )
        motion = job_with_rows(
            bench, ROOT / "examples/jobs/motion.json", features=384, classes=6
        )
        mlp_alone = train(bench, M4, "mlp-in-place", mlp)
        cnn_alone = train(bench, M4, "cnn-alone", cnn)
        motion_alone = train(bench, M4, "motion-alone", motion)
        m0_alone = train(bench, M0, "m0-in-place", mlp)
        adam_worker = work(bench, M4, "adam-worker", cnn)
        sgd_worker = work(bench, M4, "sgd-worker", [*cnn, *SGD])
        m0_worker = work(bench, M0, "m0-worker", mlp)

    speed = "instructions a sample"
    figures = [
        (f"M4 feature-mlp, {speed}", mlp_alone[speed], 12_000),
        ("M4 feature-mlp, RAM for parameters and training", ram(mlp_alone), 8_000),
        (f"M4 kmnist-cnn (Adam, batch 32), {speed}", cnn_alone[speed], 700_000),
        (
            "M4 kmnist-cnn (Adam, batch 32), RAM of the worker",
            ram(adam_worker),
            200_000,
        ),
        ("M4 kmnist-cnn (SGD, batch 1), RAM of the worker", ram(sgd_worker), 72_000),
        (f"M4 motion (Adam, batch 8), {speed}", motion_alone[speed], 400_000),
        ("M4 motion (Adam, batch 8), RAM for training", ram(motion_alone), 160_000),
        ("M4 flash of the worker", adam_worker["flash"], 128 * 1024),
        ("M4 stack of the worker", adam_worker["stack bytes"], 2_560),
        (f"M0 feature-mlp, {speed}", m0_alone[speed], 600_000),
        ("M0 feature-mlp, RAM of the worker", ram(m0_worker), 16 * 1024 - 256),
        ("M0 flash of the worker", m0_worker["flash"], 128 * 1024),
        ("M0 stack of the worker", m0_worker["stack bytes"], 2_560),
    ]
    print(f"{'':56}{'measured':>9}{'limit':>9}")
    for name, value, limit in figures:
        print(f"{name:56}{value:9,}{limit:9,}{'  OVER' if value > limit else ''}")
    return int(any(value > limit for _, value, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
