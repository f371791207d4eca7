"""Imports each model in a folder, and compares it with its framework's outputs. Then
exports those, and one that it trains, and compares the real runtimes with Fedling.

check_runtimes.py PROGRAM FOLDER
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from vectors import load_vectors

TOLERANCE = 1e-4
PROGRAM = sys.argv[1]


def fedling(*arguments):
    done = subprocess.run(
        [PROGRAM, *arguments], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(done.stderr)


def predict(model, data):
    outputs = model.with_suffix(".out.npy")
    fedling("predict", model, "--data", data, "--out", outputs)
    return np.load(outputs)


def run_onnx(path, inputs):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    shape = session.get_inputs()[0].shape[1:]
    return session.run(["output"], {"input": inputs.reshape(-1, *shape)})[0]


def run_litert(path, inputs, kernels):
    """One interpreter takes every row, so any state that it kept would show."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=kernels)
    run = interpreter.get_signature_runner()
    shape = run.get_input_details()["input"]["shape"]
    return np.array([run(input=row.reshape(shape))["output"] for row in inputs])


def largest_error(found, expected):
    return np.abs(found.reshape(expected.shape) - expected).max()


def export_errors(model, inputs, ours):
    onnx, tflite = model.with_suffix(".onnx"), model.with_suffix(".tflite")
    fedling("export", model, "--format", "onnx", "--out", onnx)
    fedling("export", model, "--format", "tflite", "--out", tflite)
    return {
        "ONNX Runtime": largest_error(run_onnx(onnx, inputs), ours),
        "LiteRT": largest_error(run_litert(tflite, inputs, OpResolverType.AUTO), ours),
        # TFLite Micro's portable kernels are these.
        "reference": largest_error(
            run_litert(tflite, inputs, OpResolverType.BUILTIN_REF), ours
        ),
    }


def check_imported(source, work):
    model, data = work / f"{source.stem}.safetensors", work / f"{source.stem}.npy"
    inputs, expected = load_vectors(source)
    np.save(data, inputs)
    fedling("import", source, "--out", model)
    ours = predict(model, data)
    return {
        "import": largest_error(ours, expected),
        **export_errors(model, inputs, ours),
    }


def check_trained_with_scaling(work):
    """A regression with standardised features and targets, and gaps to fill in."""
    random = np.random.default_rng(1)
    rows = (
        random.normal(size=(64, 5)) * [1, 30, 0.01, 5, 2] + [0, 100, 1, 20, -3]
    ).round(4)
    rows[::5, 1] = np.nan
    data = work / "rows.csv"
    np.savetxt(data, rows, "%.4f", ",", header="a,b,c,y,z", comments="")
    layers = [
        {"type": "dense", "units": 6, "activation": "relu"},
        {"type": "dense", "units": 2},
    ]
    job = {
        "model": {"input": [3], "layers": layers},
        "data": {
            "train": data.name,
            "target": ["y", "z"],
            "standardize": True,
            "missing": "mean",
        },
        "training": {"loss": "mean_squared_error", "epochs": 2},
    }
    (work / "job.json").write_text(json.dumps(job))
    fedling("train", work / "job.json", "--out", work / "run", "--threads", "1")
    model = work / "run" / "model.safetensors"
    return export_errors(model, rows[:, :3].astype(np.float32), predict(model, data))


def main(folder):
    onnxruntime.disable_telemetry_events()
    sources = sorted([*folder.glob("*.keras"), *folder.glob("*.onnx")])
    assert sources, f"{folder} has no models"
    with tempfile.TemporaryDirectory() as work:
        errors = {source.name: check_imported(source, Path(work)) for source in sources}
        errors["scaled regression"] = check_trained_with_scaling(Path(work))
    for name, found in errors.items():
        print(
            f"{name:22}", *(f"{place} {error:.1e} " for place, error in found.items())
        )
    # A NaN fails too.
    return all(
        error <= TOLERANCE for found in errors.values() for error in found.values()
    )


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[2])) else f"An error is over {TOLERANCE}")
