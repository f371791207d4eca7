"""A workload in PyTorch."""

from typing import Any

import torch
from torch import nn
from workload import (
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
    torch.set_num_threads(1)
    torch.compiler.reset()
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
            case Conv(filters, kernel, padding, bias, stride):
                conv = nn.Conv2d if image else nn.Conv1d
                modules.append(conv(width, filters, kernel, stride, padding, bias=bias))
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
    elif len(workload.input_shape) == 2:
        xs = xs.transpose(2, 3).contiguous()
    batches = list(zip(xs, ys if workload.binary else ys.long(), strict=True))
    criterion = nn.BCEWithLogitsLoss() if workload.binary else nn.CrossEntropyLoss()

    rate, fused = workload.learning_rate, variant != "default"
    optimizer: torch.optim.Optimizer
    if workload.optimizer == "adam":
        optimizer = torch.optim.Adam(model.parameters(), rate, fused=fused)
    else:
        momentum = workload.momentum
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
