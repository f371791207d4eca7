"""A workload in JAX."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workload import (
    ADAM_BETA1,
    ADAM_BETA2,
    ADAM_EPSILON,
    NORM_EPSILON,
    NORM_MOMENTUM,
    Array,
    BatchNorm,
    Conv,
    Dense,
    Embedding,
    Flatten,
    Lstm,
    MaxPool,
    Stopwatch,
    Timing,
    Trainer,
    Workload,
)


def initial_state(workload: Workload) -> tuple[list[Any], list[Any]]:
    """Return each layer's trainable weights and its running statistics."""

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


def lstm(x: Array, weights: list[Array]) -> Array:
    input_weights, state_weights, bias = weights

    def cell(state: tuple[Array, Array], projected: Array) -> tuple[Any, None]:
        h, c = state
        i, f, g, o = jnp.split(projected + h @ state_weights, 4, axis=-1)
        c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
        return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

    zeros = jnp.zeros((x.shape[0], state_weights.shape[0]))
    projected = x.swapaxes(0, 1) @ input_weights + bias
    return jax.lax.scan(cell, (zeros, zeros), projected)[0][0]


def forward(
    workload: Workload, weights: list[Any], x: Array
) -> tuple[Array, list[Any]]:
    """Return the logits and the batch statistics of each normalisation layer."""

    batch_statistics = []
    for layer, own in zip(workload.layers, weights, strict=True):
        rank = x.ndim - 2
        match layer:
            case Dense(_, relu):
                x = x @ own[0] + own[1]
                x = jax.nn.relu(x) if relu else x
            case Conv(_, _, padding, bias, stride):
                axes = ("NHWC", "HWIO", "NHWC") if rank == 2 else ("NWC", "WIO", "NWC")
                x = jax.lax.conv_general_dilated(
                    x, own[0], (stride,) * rank, padding.upper(), dimension_numbers=axes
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
                x = lstm(x, own)
    return x, batch_statistics


def trainer(workload: Workload, inputs: Array, labels: Array, variant: str) -> Trainer:
    each, rate = jax.tree.map, workload.learning_rate

    def compute_loss(weights: Any, x: Array, y: Array) -> tuple[Array, Any]:
        logits, batch_statistics = forward(workload, weights, x)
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
        if workload.momentum:
            direction = each(
                lambda m, g: workload.momentum * m + g, moments[0], direction
            )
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

    weights, running = initial_state(workload)
    moment_count = 2 if workload.optimizer == "adam" else int(workload.momentum > 0)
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
