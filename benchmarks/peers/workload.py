"""What the peers share: a job file's model as plain data, its samples, and timing."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8
NORM_MOMENTUM, NORM_EPSILON = 0.99, 1e-3

Array: TypeAlias = Any  # Each framework has its own.
Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Dense:
    units: int
    relu: bool = True


@dataclass(frozen=True)
class Conv:
    """A 1-D or 2-D convolution, by the rank of its input, followed by ReLU."""

    filters: int
    kernel: int
    padding: Literal["valid", "same"] = "valid"
    bias: bool = True
    stride: int = 1


@dataclass(frozen=True)
class MaxPool:
    """Window 2, stride 2."""


@dataclass(frozen=True)
class Flatten:
    pass


@dataclass(frozen=True)
class BatchNorm:
    pass


@dataclass(frozen=True)
class Embedding:
    vocabulary: int
    width: int


@dataclass(frozen=True)
class Lstm:
    """Returns the last hidden state."""

    units: int


Layer: TypeAlias = Dense | Conv | MaxPool | Flatten | BatchNorm | Embedding | Lstm


@dataclass(frozen=True)
class Workload:
    input_shape: Shape  # Channels last, without the batch axis.
    hidden: tuple[Layer, ...]
    outputs: int  # One output means binary cross-entropy.
    optimizer: Literal["sgd", "adam"]
    learning_rate: float
    momentum: float
    batch: int
    samples: int  # In one timed pass.

    @property
    def layers(self) -> tuple[Layer, ...]:
        return (*self.hidden, Dense(self.outputs, relu=False))

    @property
    def binary(self) -> bool:
        return self.outputs == 1

    def layers_with_input_shapes(self) -> list[tuple[Layer, Shape]]:
        pairs, shape = [], self.input_shape
        for layer in self.layers:
            pairs.append((layer, shape))
            shape = output_shape(layer, shape)
        return pairs


def layer_of(keys: dict[str, Any]) -> Layer:
    """In the benchmarks' jobs, hidden layers have ReLU and pools halve."""
    match keys["type"]:
        case "dense":
            return Dense(keys["units"])
        case "conv1d" | "conv2d":
            options = {k: keys[k] for k in ("padding", "bias", "stride") if k in keys}
            return Conv(keys["filters"], keys["kernel"], **options)
        case "max_pool1d" | "max_pool2d":
            return MaxPool()
        case "flatten":
            return Flatten()
        case "batch_norm":
            return BatchNorm()
        case "embedding":
            return Embedding(keys["vocabulary"], keys["dimensions"])
        case "lstm":
            return Lstm(keys["units"])
    raise ValueError(f"the peers have no layer {keys['type']}")


def read_workload(path: Path, batch: int, samples: int) -> Workload:
    job = json.loads(path.read_text())
    *hidden, last = job["model"]["layers"]
    training = job["training"]
    return Workload(
        tuple(job["model"]["input"]),
        tuple(map(layer_of, hidden)),
        last["units"],
        training["optimizer"],
        training["learning_rate"],
        training.get("momentum", 0.0),
        batch,
        samples,
    )


def output_shape(layer: Layer, shape: Shape) -> Shape:
    match layer:
        case Dense(units) | Lstm(units):
            return (units,)
        case Conv(filters, kernel, padding, _, stride):
            reach = 1 if padding == "same" else kernel
            return (*((n - reach) // stride + 1 for n in shape[:-1]), filters)
        case MaxPool():
            return (*(n // 2 for n in shape[:-1]), shape[-1])
        case Flatten():
            return (math.prod(shape),)
        case Embedding(_, width):
            return (*shape, width)
        case BatchNorm():
            return shape


def make_data(workload: Workload) -> tuple[Array, Array]:
    """Return random inputs and labels shaped (steps, batch, ...)."""
    rng = np.random.default_rng(0)
    lead = (workload.samples // workload.batch, workload.batch)
    shape = (*lead, *workload.input_shape)
    first = workload.layers[0]
    inputs: Array
    if isinstance(first, Embedding):
        inputs = rng.integers(first.vocabulary, size=shape, dtype=np.int32)
    else:
        inputs = rng.random(shape, dtype=np.float32) - np.float32(0.5)
    if workload.binary:
        return inputs, rng.integers(2, size=(*lead, 1)).astype(np.float32)
    return inputs, rng.integers(workload.outputs, size=lead, dtype=np.int32)


@dataclass(frozen=True)
class Timing:
    wall_s: float
    loss: float


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.perf_counter()

    def stop(self, loss: float) -> Timing:
        return Timing(time.perf_counter() - self.start, loss)


@dataclass(frozen=True)
class Trainer:
    version: str
    parameters: int
    run_pass: Callable[[], Timing]  # Trains on every batch once.
