#!/usr/bin/env python3
"""Writes job files of random models, so that speed is not judged on familiar shapes."""

import argparse
import json
import math
from pathlib import Path
from random import Random
from typing import Any

Keys = dict[str, Any]
OPTIMIZERS: list[Keys] = [
    {"optimizer": "sgd", "learning_rate": 0.01},
    {"optimizer": "sgd", "learning_rate": 0.01, "momentum": 0.9},
    {"optimizer": "adam", "learning_rate": 0.001},
]


def size_between(numbers: Random, least: int, most: int) -> int:
    """As likely to be from 1 to 8 as from 8 to 64."""
    return round(math.exp(numbers.uniform(math.log(least), math.log(most))))


def convolutions(numbers: Random, side: int, axes: int) -> list[Keys]:
    layers: list[Keys] = []
    for _ in range(numbers.randint(1, 3)):
        kernel = numbers.randint(1, min(7, side))
        stride = numbers.choice([1, 1, 2, 3])
        # PyTorch has no "same" padding with a stride.
        padding = numbers.choice(["valid", "same"]) if stride == 1 else "valid"
        keys = {
            "filters": size_between(numbers, 1, 64),
            "kernel": kernel,
            "stride": stride,
        }
        layers.append(
            {"type": f"conv{axes}d", **keys, "padding": padding, "activation": "relu"}
        )
        side = side if padding == "same" else (side - kernel) // stride + 1
        if side >= 2 and numbers.random() < 0.5:
            layers.append({"type": f"max_pool{axes}d"})
            side //= 2
    return [*layers, {"type": "flatten"}]


def random_job(numbers: Random) -> Keys:
    axes = numbers.choice([0, 0, 1, 2, 2])
    if axes == 0:
        shape, layers = [size_between(numbers, 2, 1000)], []
    else:
        side = numbers.randint(8, 32 if axes == 2 else 200)
        shape = [*[side] * axes, size_between(numbers, 1, 64 if axes == 1 else 16)]
        layers = convolutions(numbers, side, axes)
    for _ in range(numbers.randint(0 if layers else 1, 2)):
        units = size_between(numbers, 3, 500)
        layers.append({"type": "dense", "units": units, "activation": "relu"})
    classes = size_between(numbers, 2, 50)
    layers.append({"type": "dense", "units": classes, "activation": "softmax"})
    training = {
        **numbers.choice(OPTIMIZERS),
        "batch_size": size_between(numbers, 1, 256),
    }
    return {"model": {"input": shape, "layers": layers}, "training": training}


def write_random_jobs(folder: Path, seed: int, count: int) -> list[str]:
    """Returns each as JOB:BATCH."""
    numbers = Random(seed)
    workloads = []
    for index in range(count):
        job = random_job(numbers)
        path = folder / f"random-{seed}-{index}.json"
        path.write_text(json.dumps(job) + "\n")
        workloads.append(f"{path}:{job['training']['batch_size']}")
    return workloads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=30)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    print(*write_random_jobs(args.folder, args.seed, args.count), sep="\n")


if __name__ == "__main__":
    main()
