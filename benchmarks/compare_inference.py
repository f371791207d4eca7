#!/usr/bin/env python3
"""Times one sample at a time in Fedling, ONNX Runtime and LiteRT, on one core.

Prints tables of CPU time. Run it with the Python that scripts/check-formats sets up:
build/runtime-venv/bin/python. The peers are called from Python, with their inputs bound
beforehand. So that this does not count against them, the time that each takes for a
model of one weight is subtracted, although part of that is the runtime's own.
"""

import argparse
import json
import os
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from accuracy import BUILT
from ai_edge_litert.interpreter import Interpreter
from compare_training import HERE, output_of

WORKLOADS = (
    *("sensor-mlp", "feature-mlp", "kmnist-cnn"),
    *("sentiment", "mnist-mlp", "fedavg-cnn"),
)
ONE_WEIGHT = {"input": [1], "layers": [{"type": "dense", "units": 1, "bias": False}]}
LOSSES = {
    "softmax": "cross_entropy",
    "sigmoid": "binary_cross_entropy",
    None: "mean_squared_error",
}
APIS = {
    "predictor": "`Predictor`",
    "c_predict": "`fedling_predict`",
    "model_predict": "`Model::predict`",
}
REPETITIONS = 10
SECONDS = 0.03

Array = Any
# What makes one prediction, and what then fetches its outputs.
Runner = tuple[Callable[[], object], Callable[[], Array]]


def load_onnx(path: Path, row: Array) -> Runner:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    outputs = np.zeros((1, *session.get_outputs()[0].shape[1:]), np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("input", row.reshape(1, *session.get_inputs()[0].shape[1:]))
    binding.bind_output(
        "output", "cpu", 0, np.float32, outputs.shape, outputs.ctypes.data
    )
    return partial(session.run_with_iobinding, binding), outputs.copy


def load_litert(path: Path, row: Array) -> Runner:
    interpreter = Interpreter(str(path), num_threads=1)  # With XNNPACK.
    interpreter.allocate_tensors()
    given, taken = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(given[0]["index"], row.reshape(given[0]["shape"]))
    return interpreter.invoke, partial(interpreter.get_tensor, taken[0]["index"])


PEERS = {"ONNX Runtime": ("onnx", load_onnx), "LiteRT": ("tflite", load_litert)}


def fastest_seconds(work: Callable[[], object]) -> float:
    timer = timeit.Timer(work, timer=time.process_time)
    calls = max(1, int(SECONDS / min(timer.repeat(3, 1))))
    return min(timer.repeat(REPETITIONS, calls)) / calls


def train(program: Path, model: dict[str, Any], folder: Path) -> Array:
    """Trains for a moment, with no scaling. Returns a dense random row."""
    random = np.random.default_rng(0)
    shape = (32, *model["input"])
    words = model["layers"][0].get("vocabulary")
    rows = random.integers(words, size=shape) if words else random.random(shape) - 0.5
    np.save(folder / "rows.npy", rows.astype(np.float32))
    np.save(folder / "labels.npy", np.arange(32) % max(model["layers"][-1]["units"], 2))
    job = {
        "model": model,
        "data": {"train": {"file": "rows.npy", "labels": "labels.npy"}},
        "training": {
            "epochs": 1,
            "loss": LOSSES[model["layers"][-1].get("activation")],
        },
    }
    (folder / "job.json").write_text(json.dumps(job))
    output_of(program, "train", folder / "job.json", "--out", folder)
    return rows[:1].astype(np.float32)


def time_fedling(benchmark: Path, model: Path) -> dict[str, float]:
    report = output_of(
        benchmark,
        f"--benchmark_min_time={SECONDS}",
        f"--benchmark_repetitions={REPETITIONS}",
        "--benchmark_format=json",
        model,
    )
    runs = [r for r in json.loads(report)["benchmarks"] if r["run_type"] == "iteration"]
    return {
        name: min(run["cpu_time"] for run in runs if run["name"] == name) / 1e9
        for name in (*APIS, "load")
    }


def measure(program: Path, model: dict[str, Any]) -> dict[str, float]:
    """In seconds. Exits unless the peers' outputs are Fedling's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        row = train(program, model, folder)
        data, ours = folder / "rows.npy", folder / "outputs.npy"
        output_of(program, "predict", folder, "--data", data, "--out", ours)
        seconds = time_fedling(program.with_name("bench_inference"), folder)
        for peer, (form, load) in PEERS.items():
            file = folder / f"model.{form}"
            output_of(program, "export", folder, "--format", form, "--out", file)
            run, fetch = load(file, row)
            seconds[peer] = fastest_seconds(run)
            if not np.allclose(fetch().ravel(), np.load(ours)[0], atol=1e-4):
                sys.exit(f"{peer} gives other outputs for {model}")
            seconds[f"load {peer}"] = fastest_seconds(partial(load, file, row))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument("--program", type=Path, default=BUILT)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    onnxruntime.disable_telemetry_events()

    floor = measure(args.program, ONE_WEIGHT)
    results = {}
    for name in args.workloads:
        job = json.loads((HERE / f"workloads/{name}.json").read_text())
        results[name] = measure(args.program, job["model"])

    titles = " | ".join([*APIS.values(), *PEERS])
    print(f"| Microseconds a sample | {titles} | Faster peer / `Predictor` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, seconds in results.items():
        peers = [seconds[peer] - floor[peer] for peer in PEERS]
        cells = [f"{1e6 * s:,.2f}" for s in [*(seconds[api] for api in APIS), *peers]]
        ratio = min(peers) / seconds["predictor"]
        print(f"| `{name}` | {' | '.join(cells)} | {ratio:.2f}x |")
    taken = (f"{1e6 * floor[peer]:.2f} from {peer}" for peer in PEERS)
    print(f"\nSubtracted for the call: {' and '.join(taken)}.\n")

    print(f"| Milliseconds to load | `Model::load` | {' | '.join(PEERS)} |")
    print("|---|--:|--:|--:|")
    for name, seconds in results.items():
        keys = ["load", *(f"load {peer}" for peer in PEERS)]
        print(f"| `{name}` | {' | '.join(f'{1e3 * seconds[k]:.2f}' for k in keys)} |")


if __name__ == "__main__":
    main()
