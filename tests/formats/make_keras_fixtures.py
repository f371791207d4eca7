"""Saves small Keras models in a folder, each beside some inputs and its outputs."""

import sys
from pathlib import Path

import h5py
import keras
import numpy as np
from keras import layers
from vectors import save_vectors

RANDOM = np.random.default_rng(1)


def sequential(shape, *stack):
    return keras.Sequential([keras.Input(shape), *stack])


def image():
    return sequential(
        (10, 7, 2),
        layers.Rescaling(0.5, offset=-0.25),
        layers.Conv2D(4, 3, strides=2, padding="same", use_bias=False),
        layers.BatchNormalization(epsilon=1e-2),
        layers.ReLU(),
        layers.MaxPooling2D((2, 3), strides=1, padding="same"),
        layers.Conv2D(3, (2, 1), activation="tanh"),
        layers.BatchNormalization(center=False, scale=False),
        layers.AveragePooling2D(3, strides=2, padding="same"),
        layers.Flatten(),
        layers.Dropout(0.3),
        layers.Dense(5),
        layers.Softmax(),
    )


def signal():
    """A functional model with another inside it, as transfer learning leaves them."""
    backbone = sequential(
        (14, 3),
        layers.Conv1D(4, 3, strides=2, padding="same", activation="relu"),
        layers.MaxPooling1D(2, padding="same"),
        layers.Conv1D(5, 2),
        layers.AveragePooling1D(2, strides=1),
    )
    inputs = keras.Input((14, 3))
    scaled = layers.Normalization(mean=[1, -1, 0], variance=[4, 1, 0.25])(inputs)
    pooled = layers.GlobalAveragePooling1D()(backbone(scaled, training=False))
    hidden = layers.Activation("sigmoid")(layers.Dense(4)(pooled))
    return keras.Model(inputs, layers.Dense(2, use_bias=False)(hidden))


def text():
    return sequential(
        (6,),
        layers.Embedding(11, 4),
        layers.LSTM(5, return_sequences=True),
        layers.LSTM(3),
        layers.Dense(1, activation="sigmoid"),
    )


def save_arrays_from_elsewhere(path):
    """Each of the ways in which an HDF5 file can name another."""
    with h5py.File(path, "w") as file:
        file["plain"] = np.array([1, 2], np.float32)
        file["linked"] = h5py.ExternalLink("other.h5", "plain")
        file.create_dataset("stored", (2,), np.float32, external=[("other.h5", 0, 8)])
        layout = h5py.VirtualLayout((2,), np.float32)
        layout[:] = h5py.VirtualSource("other.h5", "plain", (2,))
        file.create_virtual_dataset("virtual", layout)


def main(folder):
    save_arrays_from_elsewhere(folder / "elsewhere.h5")
    for build in (image, signal, text):
        model = build()
        # Fresh biases and statistics are 0 or 1, which would hide a wrong order.
        for weight in model.weights:
            low, high = (0.5, 2) if "variance" in weight.name else (-0.8, 0.8)
            weight.assign(RANDOM.uniform(low, high, weight.shape))
        path = folder / f"keras_{build.__name__}.keras"
        model.save(path)
        shape = (3, *model.input_shape[1:])
        inputs = (
            RANDOM.integers(0, 11, shape)
            if build is text
            else RANDOM.normal(0, 2, shape)
        )
        inputs = inputs.round(2).astype(np.float32)
        save_vectors(path, inputs, model.predict(inputs, verbose=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
