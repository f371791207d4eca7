"""A fixture's test vectors: for each row, a line of inputs and then one of outputs."""

import numpy as np


def save_vectors(model_path, inputs, outputs):
    with model_path.with_suffix(".txt").open("w") as file:
        for pair in zip(inputs, outputs, strict=True):
            for values in pair:
                print(*(f"{value:.7g}" for value in values.ravel()), file=file)


def load_vectors(model_path):
    lines = [
        line.split() for line in model_path.with_suffix(".txt").read_text().splitlines()
    ]
    return np.array(lines[0::2], np.float32), np.array(lines[1::2], np.float32)
