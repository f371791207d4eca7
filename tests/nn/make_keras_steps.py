"""Writes keras_steps.txt: the weights that Keras reaches in three steps, and an output.

keras_test.cpp builds the same models, weights and samples. Needs Keras 3 on JAX. (On
TensorFlow, Adam squares an embedding's gradient before it adds up a word's uses.)

    KERAS_BACKEND=jax python tests/nn/make_keras_steps.py > tests/nn/keras_steps.txt
"""

import keras
import numpy as np
from keras import layers, optimizers

STEPS = 3


def wave(shape, frequency, amplitude):
    values = amplitude * np.sin(frequency * np.arange(np.prod(shape)) ** 2.0)
    return values.astype(np.float32).reshape(shape)


def cnn():
    return "categorical_crossentropy", [
        keras.Input((11, 8, 2)),
        layers.Conv2D(3, (3, 2), strides=(2, 1), padding="same", activation="relu"),
        layers.MaxPooling2D(2),
        layers.Conv2D(2, 2, padding="same", activation="tanh", use_bias=False),
        layers.AveragePooling2D(3, strides=2, padding="same"),
        layers.Flatten(),
        layers.Dense(3, "softmax"),
    ]


def binary():
    return "binary_crossentropy", [
        keras.Input((3,)),
        layers.Dense(17, "tanh"),
        layers.Dense(2, "sigmoid"),
    ]


def regression():
    return "mean_squared_error", [
        keras.Input((5, 7, 1)),
        layers.Conv2D(2, 2, activation="sigmoid"),
        layers.MaxPooling2D(3, strides=2, padding="same"),
        layers.Flatten(),
        layers.Dense(2),
    ]


def text():
    return "binary_crossentropy", [
        keras.Input((9,)),
        layers.Embedding(7, 3),
        layers.Conv1D(4, 2, padding="same", activation="tanh"),
        layers.BatchNormalization(momentum=0.6),
        layers.MaxPooling1D(2),
        layers.LSTM(3, return_sequences=True),
        layers.LSTM(2),
        layers.Dense(2, "sigmoid"),
    ]


def motion():
    return "categorical_crossentropy", [
        keras.Input((11, 2)),
        layers.Conv1D(3, 4, strides=2, padding="same", use_bias=False),
        layers.BatchNormalization(),
        layers.Activation("tanh"),
        layers.AveragePooling1D(3, strides=2, padding="same"),
        layers.GlobalAveragePooling1D(),
        layers.Dense(3),
        layers.Activation("softmax"),
    ]


OPTIMIZERS = {
    "sgd": lambda: optimizers.SGD(0.1),
    "momentum": lambda: optimizers.SGD(0.1, momentum=0.9, weight_decay=0.05),
    "adam": lambda: optimizers.Adam(0.01, weight_decay=0.05),
}


def trained_weights(build, make_optimizer, batch):
    loss, stack = build()
    model = keras.Sequential(stack)
    shapes = [weights.shape for weights in model.get_weights()]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    parts = np.split(wave((ends[-1],), 0.7, 0.5), ends[:-1])
    model.set_weights([p.reshape(s) for p, s in zip(parts, shapes, strict=True)])
    for variable in model.weights:
        if variable.name == "moving_variance":
            variable.assign_add(np.ones(variable.shape))
    model.compile(make_optimizer(), loss)

    features = wave((batch, *model.input_shape[1:]), 1.3, 1.0)
    if isinstance(stack[1], layers.Embedding):
        features = np.floor(3.4 * (features + 1))
    outputs = model.output_shape[1]
    targets = np.eye(outputs, dtype=np.float32)[np.arange(batch) % outputs]
    for _ in range(STEPS):
        model.train_on_batch(features, targets)
    first_output = keras.ops.convert_to_numpy(model(features[:1]))
    return np.concatenate(
        [part.ravel() for part in [*model.get_weights(), first_output]]
    )


def main():
    columns = "Model, optimiser, batch size, weights, first output."
    print(f"# Keras {keras.__version__}. {columns}")
    for turn, build in enumerate([cnn, binary, regression, text, motion]):
        for index, (name, make_optimizer) in enumerate(OPTIMIZERS.items()):
            batch = (1, 7, 33)[(turn + index) % 3]
            weights = trained_weights(build, make_optimizer, batch)
            print(build.__name__, name, batch, *(f"{w:.7f}" for w in weights))


if __name__ == "__main__":
    main()
