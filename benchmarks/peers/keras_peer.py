"""A workload in Keras on TensorFlow."""

import math
from typing import Any

import keras
import tensorflow as tf
from workload import (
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


def trainer(workload: Workload, inputs: Array, labels: Array, variant: str) -> Trainer:
    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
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
            case Conv(filters, kernel, padding, bias, stride):
                conv = kl.Conv2D if image else kl.Conv1D
                options = {"padding": padding, "use_bias": bias, "activation": "relu"}
                model.add(conv(filters, kernel, stride, **options))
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
        optimizer = keras.optimizers.SGD(workload.learning_rate, workload.momentum)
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
