#!/usr/bin/env python3
"""Measure the training throughput of PyTorch, JAX or Keras on one workload.

A step is forward + backward + update, in float32, on synthetic data that is
already in memory. Prints one JSON line. docs/performance.md describes the workloads.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import resource
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

MIN_RUNS = 3
MOMENTUM = 0.9
ADAM_BETA1, ADAM_BETA2, ADAM_EPSILON = 0.9, 0.999, 1e-8
NORM_MOMENTUM, NORM_EPSILON = 0.99, 1e-3

Array: TypeAlias = Any  # The frameworks are imported lazily, so their types are too.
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
    optimizer: Literal["sgd", "momentum", "adam"]
    learning_rate: float
    batch: int
    samples: int  # Size of one timed pass, rounded down to whole batches.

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


WORKLOADS = {
    "sensor-mlp": Workload(
        (2,), (Dense(2), Dense(20), Dense(20)), 10, "sgd", 0.01, 64, 32768
    ),
    "feature-mlp": Workload((75,), (Dense(20),), 3, "sgd", 0.01, 1, 1024),
    "mnist-mlp": Workload((784,), (Dense(200), Dense(200)), 10, "sgd", 0.01, 10, 5120),
    "kmnist-cnn": Workload(
        (28, 28, 1),
        (
            *(Conv(6, 3, bias=False), MaxPool()) * 2,
            Flatten(),
            Dense(64),
        ),
        10, "adam", 0.001, 32, 4096,
    ),
    "fedavg-cnn": Workload(
        (28, 28, 1),
        (
            Conv(32, 5, "same"), MaxPool(), Conv(64, 5, "same"), MaxPool(),
            Flatten(), Dense(512),
        ),
        10, "sgd", 0.01, 10, 320,
    ),
    "sentiment": Workload(
        (30,),
        (Embedding(10001, 8), Conv(32, 3), BatchNorm(), MaxPool(), Lstm(32), Dense(16)),
        1, "momentum", 0.01, 512, 8192,
    ),
}  # fmt: skip


def output_shape(layer: Layer, shape: Shape) -> Shape:
    match layer:
        case Dense(units) | Lstm(units):
            return (units,)
        case Conv(filters, kernel, padding):
            shrink = 0 if padding == "same" else kernel - 1
            return (*(n - shrink for n in shape[:-1]), filters)
        case MaxPool():
            return (*(n // 2 for n in shape[:-1]), shape[-1])
        case Flatten():
            return (math.prod(shape),)
        case Embedding(_, width):
            return (*shape, width)
        case BatchNorm():
            return shape


def make_data(workload: Workload, batch: int) -> tuple[Array, Array]:
    """Return random inputs and labels shaped (steps, batch, ...)."""
    import numpy as np

    rng = np.random.default_rng(0)
    lead = (max(1, workload.samples // batch), batch)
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
    cpu_s: float
    loss: float


class Stopwatch:
    def __init__(self) -> None:
        self.wall, self.cpu = time.perf_counter(), time.process_time()

    def stop(self, loss: float) -> Timing:
        wall_s = time.perf_counter() - self.wall
        return Timing(wall_s, time.process_time() - self.cpu, loss)


@dataclass(frozen=True)
class Trainer:
    version: str
    parameters: int
    run_pass: Callable[[], Timing]  # Trains on every batch once.


def torch_trainer(
    workload: Workload, inputs: Array, labels: Array, threads: int, variant: str
) -> Trainer:
    import torch
    from torch import nn

    torch.set_num_threads(threads)
    torch.manual_seed(0)

    class ChannelsFirst(nn.Module):
        def forward(self, x: Array) -> Array:
            return x.transpose(1, 2)

    class LastState(nn.LSTM):
        def forward(self, x: Array) -> Array:
            return super().forward(x.permute(2, 0, 1))[1][0][0]

    modules: list[Any] = []
    for layer, shape in workload.layers_with_input_shapes():
        width, image = shape[-1], len(shape) == 3
        match layer:
            case Dense(units, relu):
                modules += [nn.Linear(width, units), *([nn.ReLU()] if relu else [])]
            case Conv(filters, kernel, padding, bias):
                conv = nn.Conv2d if image else nn.Conv1d
                modules.append(conv(width, filters, kernel, padding=padding, bias=bias))
                modules.append(nn.ReLU())
            case MaxPool():
                modules.append(nn.MaxPool2d(2) if image else nn.MaxPool1d(2))
            case Flatten():
                modules.append(nn.Flatten())
            case BatchNorm():
                modules.append(nn.BatchNorm1d(width, NORM_EPSILON, 1 - NORM_MOMENTUM))
            case Embedding(vocabulary, size):
                modules += [nn.Embedding(vocabulary, size), ChannelsFirst()]
            case Lstm(units):
                modules.append(LastState(width, units))
    model: Any = nn.Sequential(*modules)

    xs, ys = torch.from_numpy(inputs), torch.from_numpy(labels)
    if len(workload.input_shape) == 3:
        xs = xs.permute(0, 1, 4, 2, 3)
        if variant == "default":
            xs = xs.clone(memory_format=torch.contiguous_format)
        else:
            model = model.to(memory_format=torch.channels_last)
    batches = list(zip(xs, ys if workload.binary else ys.long(), strict=True))
    criterion = nn.BCEWithLogitsLoss() if workload.binary else nn.CrossEntropyLoss()

    rate, fused = workload.learning_rate, variant != "default"
    optimizer: torch.optim.Optimizer
    if workload.optimizer == "adam":
        optimizer = torch.optim.Adam(model.parameters(), rate, fused=fused)
    else:
        momentum = MOMENTUM if workload.optimizer == "momentum" else 0.0
        optimizer = torch.optim.SGD(model.parameters(), rate, momentum, fused=fused)

    def compute_loss(x: Array, y: Array) -> Array:
        return criterion(model(x), y)

    loss_of = torch.compile(compute_loss) if variant == "compile" else compute_loss

    def run_pass() -> Timing:
        watch = Stopwatch()
        for x, y in batches:
            optimizer.zero_grad()
            loss = loss_of(x, y)
            loss.backward()
            optimizer.step()
        return watch.stop(float(loss.detach()))

    # The others' LSTMs have one bias vector, and not two.
    named = model.named_parameters()
    parameters = sum(p.numel() for name, p in named if "bias_hh" not in name)
    return Trainer(torch.__version__, parameters, run_pass)


def jax_initial_state(workload: Workload) -> tuple[list[Any], list[Any]]:
    """Return each layer's trainable weights and its running statistics."""
    import numpy as np

    rng = np.random.default_rng(0)

    def uniform(*shape: int) -> Array:
        bound = 1 / math.sqrt(math.prod(shape[:-1]))
        return rng.uniform(-bound, bound, shape).astype(np.float32)

    def full(size: int, value: float = 0.0) -> Array:
        return np.full(size, value, np.float32)

    weights: list[Any] = []
    running: list[Any] = []
    for layer, shape in workload.layers_with_input_shapes():
        width = shape[-1]
        own: list[Array] = []
        match layer:
            case Dense(units):
                own = [uniform(width, units), full(units)]
            case Conv(filters, kernel, _, bias):
                own = [uniform(*[kernel] * (len(shape) - 1), width, filters)]
                own += [full(filters)] if bias else []
            case BatchNorm():
                own = [full(width, 1.0), full(width)]
                running.append((full(width), full(width, 1.0)))
            case Embedding(vocabulary, size):
                own = [rng.standard_normal((vocabulary, size), np.float32)]
            case Lstm(units):
                gates = 4 * units
                own = [uniform(width, gates), uniform(units, gates), full(gates)]
        weights.append(own)
    return weights, running


def jax_lstm(x: Array, weights: list[Array]) -> Array:
    import jax
    import jax.numpy as jnp

    input_weights, state_weights, bias = weights

    def cell(state: tuple[Array, Array], projected: Array) -> tuple[Any, None]:
        h, c = state
        i, f, g, o = jnp.split(projected + h @ state_weights, 4, axis=-1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

    zeros = jnp.zeros((x.shape[0], state_weights.shape[0]))
    projected = x.swapaxes(0, 1) @ input_weights + bias
    return jax.lax.scan(cell, (zeros, zeros), projected)[0][0]


def jax_forward(
    workload: Workload, weights: list[Any], x: Array
) -> tuple[Array, list[Any]]:
    """Return the logits and the batch statistics of each normalisation layer."""
    import jax

    batch_statistics = []
    for layer, own in zip(workload.layers, weights, strict=True):
        rank = x.ndim - 2
        match layer:
            case Dense(_, relu):
                x = x @ own[0] + own[1]
                x = jax.nn.relu(x) if relu else x
            case Conv(_, _, padding, bias):
                axes = ("NHWC", "HWIO", "NHWC") if rank == 2 else ("NWC", "WIO", "NWC")
                x = jax.lax.conv_general_dilated(
                    x, own[0], (1,) * rank, padding.upper(), dimension_numbers=axes
                )
                x = jax.nn.relu(x + own[1] if bias else x)
            case MaxPool():
                # Reshape and max: its gradient is faster than reduce_window's.
                halves = [n // 2 for n in x.shape[1:-1]]
                x = x[(slice(None), *(slice(2 * n) for n in halves))]
                split = [size for n in halves for size in (n, 2)]
                x = x.reshape(x.shape[0], *split, x.shape[-1])
                x = x.max(axis=tuple(range(2, 2 * rank + 1, 2)))
            case Flatten():
                x = x.reshape(x.shape[0], -1)
            case BatchNorm():
                others = tuple(range(x.ndim - 1))
                mean, variance = x.mean(others), x.var(others)
                batch_statistics.append((mean, variance))
                scale = own[0] * jax.lax.rsqrt(variance + NORM_EPSILON)
                x = (x - mean) * scale + own[1]
            case Embedding():
                x = own[0][x]
            case Lstm():
                x = jax_lstm(x, own)
    return x, batch_statistics


def jax_trainer(
    workload: Workload, inputs: Array, labels: Array, threads: int, variant: str
) -> Trainer:
    os.environ["JAX_PLATFORMS"] = "cpu"
    if threads == 1:
        os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
    import jax
    import jax.numpy as jnp

    each, rate = jax.tree.map, workload.learning_rate

    def compute_loss(weights: Any, x: Array, y: Array) -> tuple[Array, Any]:
        logits, batch_statistics = jax_forward(workload, weights, x)
        if workload.binary:
            losses = jax.nn.softplus(logits) - y * logits
        else:
            one_hot = jax.nn.one_hot(y, workload.outputs)
            losses = -(one_hot * jax.nn.log_softmax(logits)).sum(-1)
        return losses.mean(), batch_statistics

    def blend(old: Any, new: Any, keep: float) -> Any:
        return each(lambda a, b: keep * a + (1 - keep) * b, old, new)

    def step(state: Any, batch: tuple[Array, Array]) -> tuple[Any, Array]:
        weights, running, moments, count = state
        with_gradient = jax.value_and_grad(compute_loss, has_aux=True)
        (loss, batch_statistics), direction = with_gradient(weights, *batch)
        count += 1
        if workload.optimizer == "momentum":
            direction = each(lambda m, g: MOMENTUM * m + g, moments[0], direction)
            moments = [direction]
        elif workload.optimizer == "adam":
            moments = [
                blend(moments[0], direction, ADAM_BETA1),
                blend(moments[1], each(jnp.square, direction), ADAM_BETA2),
            ]
            fix1, fix2 = 1 - ADAM_BETA1**count, 1 - ADAM_BETA2**count
            direction = each(
                lambda m, v: m / fix1 / (jnp.sqrt(v / fix2) + ADAM_EPSILON), *moments
            )
        weights = each(lambda w, d: w - rate * d, weights, direction)
        running = blend(running, batch_statistics, NORM_MOMENTUM)
        return (weights, running, moments, count), loss

    weights, running = jax_initial_state(workload)
    moment_count = {"sgd": 0, "momentum": 1, "adam": 2}[workload.optimizer]
    moments = [each(jnp.zeros_like, weights) for _ in range(moment_count)]
    state = jax.device_put((weights, running, moments, jnp.float32(0)))

    def scan_steps(state: Any, batches: Any) -> tuple[Any, Array]:
        state, losses = jax.lax.scan(step, state, batches)
        return state, losses[-1]

    scan = variant == "default"
    call = jax.jit(scan_steps if scan else step, donate_argnums=0)
    chunks = [(inputs, labels)] if scan else list(zip(inputs, labels, strict=True))
    chunks = jax.device_put(chunks)

    def run_pass() -> Timing:
        nonlocal state
        watch = Stopwatch()
        for chunk in chunks:
            state, loss = call(state, chunk)
        jax.block_until_ready(state)
        return watch.stop(float(loss))

    parameters = sum(w.size for w in jax.tree.leaves(weights))
    return Trainer(jax.__version__, parameters, run_pass)


def keras_trainer(
    workload: Workload, inputs: Array, labels: Array, threads: int, variant: str
) -> Trainer:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    import keras
    import tensorflow as tf

    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    keras.utils.set_random_seed(0)

    kl = keras.layers
    model = keras.Sequential(
        [keras.Input(workload.input_shape, dtype=inputs.dtype.name)]
    )
    for layer, shape in workload.layers_with_input_shapes():
        image = len(shape) == 3
        match layer:
            case Dense(units, relu):
                last = "sigmoid" if workload.binary else "softmax"
                model.add(kl.Dense(units, "relu" if relu else last))
            case Conv(filters, kernel, padding, bias):
                conv = kl.Conv2D if image else kl.Conv1D
                options = {"padding": padding, "use_bias": bias, "activation": "relu"}
                model.add(conv(filters, kernel, **options))
            case MaxPool():
                model.add(kl.MaxPooling2D(2) if image else kl.MaxPooling1D(2))
            case Flatten():
                model.add(kl.Flatten())
            case BatchNorm():
                model.add(kl.BatchNormalization(-1, NORM_MOMENTUM, NORM_EPSILON))
            case Embedding(vocabulary, size):
                model.add(kl.Embedding(vocabulary, size))
            case Lstm(units):
                model.add(kl.LSTM(units))

    if workload.optimizer == "adam":
        optimizer = keras.optimizers.Adam(workload.learning_rate, epsilon=ADAM_EPSILON)
    else:
        momentum = MOMENTUM if workload.optimizer == "momentum" else 0.0
        optimizer = keras.optimizers.SGD(workload.learning_rate, momentum)
    steps, batch = inputs.shape[:2]
    kind = "binary" if workload.binary else "sparse_categorical"
    model.compile(
        optimizer,
        f"{kind}_crossentropy",
        metrics=["accuracy"],
        steps_per_execution=1 if variant == "default" else steps,
        jit_compile=variant == "xla",
    )

    class EpochTimer(keras.callbacks.Callback):
        """Leaves out the set-up of a fit() call, which a long run pays once."""

        timing: Timing

        def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
            self.watch = Stopwatch()

        def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
            self.timing = self.watch.stop(float(logs["loss"]))

    x = inputs.reshape(steps * batch, *inputs.shape[2:])
    y = labels.reshape(steps * batch, *labels.shape[2:])

    def run_pass() -> Timing:
        timer = EpochTimer()
        model.fit(x, y, batch_size=batch, verbose=0, callbacks=[timer])
        return timer.timing

    parameters = sum(math.prod(w.shape) for w in model.trainable_weights)
    return Trainer(f"{keras.__version__}+tf{tf.__version__}", parameters, run_pass)


PEERS = {"torch": torch_trainer, "jax": jax_trainer, "keras": keras_trainer}
VARIANTS = {
    "torch": ("default", "tuned", "compile"),
    "jax": ("default", "step"),
    "keras": ("default", "tuned", "xla"),
}


def limit_threads(threads: int) -> None:
    """Cap the thread pools. XLA sizes its own from the CPU affinity mask."""
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(threads)
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])


def peak_rss_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, choices=PEERS)
    parser.add_argument("--workload", required=True, choices=WORKLOADS)
    parser.add_argument("--batch", type=int, help="default: the workload's own")
    parser.add_argument("--seconds", type=float, default=3.0, help="time to measure")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--variant", default="default", help=f"one of {VARIANTS}")
    args = parser.parse_args()
    if args.batch is None:
        args.batch = WORKLOADS[args.workload].batch
    if args.batch < 1 or args.threads < 1 or not 0 < args.seconds < math.inf:
        parser.error("--batch, --threads and --seconds must be positive and finite")
    if args.variant not in VARIANTS[args.peer]:
        parser.error(f"{args.peer} has the variants {', '.join(VARIANTS[args.peer])}")
    return args


def main() -> None:
    args = parse_arguments()
    limit_threads(args.threads)
    workload = WORKLOADS[args.workload]

    launched = time.perf_counter()
    try:
        inputs, labels = make_data(workload, args.batch)
        trainer = PEERS[args.peer](workload, inputs, labels, args.threads, args.variant)
    except ModuleNotFoundError as error:
        sys.exit(
            f"--peer {args.peer} needs the module {error.name}; see docs/performance.md"
        )
    trainer.run_pass()  # Warm-up: tracing and compilation happen here.

    runs: list[Timing] = []
    started = time.perf_counter()
    while len(runs) < MIN_RUNS or time.perf_counter() - started < args.seconds:
        runs.append(trainer.run_pass())
    if not math.isfinite(runs[-1].loss):
        sys.exit("training diverged, so the timing would mean nothing")

    wall_times = [run.wall_s for run in runs]
    cpu_times = [run.cpu_s for run in runs]
    samples = inputs.shape[0] * args.batch
    result = {
        "peer": args.peer,
        "version": trainer.version,
        "workload": args.workload,
        "batch": args.batch,
        "samples_per_s": round(samples / min(wall_times), 1),
        "peak_rss_mb": round(peak_rss_mb(), 1),
        "variant": args.variant,
        "threads": args.threads,
        "parameters": trainer.parameters,
        "runs": len(runs),
        "median_samples_per_s": round(samples / statistics.median(wall_times), 1),
        "samples_per_cpu_s": round(samples / min(cpu_times), 1),
        "cpu_per_wall": round(sum(cpu_times) / sum(wall_times), 2),
        "startup_s": round(started - launched - statistics.median(wall_times), 2),
        "loss": round(runs[-1].loss, 4),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
