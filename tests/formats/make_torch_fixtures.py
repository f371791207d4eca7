"""Exports small PyTorch models with both exporters, beside some inputs and outputs."""

import sys
from pathlib import Path

import onnx
import torch
from torch import nn
from vectors import save_vectors


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, values):
        return self.function(values)


def table():
    return torch.randn(3, 6), nn.Sequential(
        nn.Linear(6, 8),
        nn.ReLU(),
        nn.BatchNorm1d(8),
        nn.Dropout(0.2),
        nn.Linear(8, 5, bias=False),
        nn.Tanh(),
        nn.Linear(5, 3),
        nn.Softmax(dim=1),
    )


def image():
    mean = torch.tensor([0.5, -1]).reshape(2, 1, 1)
    return torch.randn(3, 2, 12, 9), nn.Sequential(
        Apply(lambda pixels: (pixels - mean) / 2),
        nn.Conv2d(2, 4, 3, stride=2, padding=1),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.Conv2d(4, 3, (3, 1), padding="same"),
        nn.MaxPool2d(2, ceil_mode=True),
        nn.ReLU(),
        nn.BatchNorm2d(3),
        nn.AvgPool2d((1, 2), stride=1),
        Apply(lambda maps: maps.view(maps.size(0), -1)),
        nn.Linear(18, 16),
    )


def padded():
    return torch.randn(3, 1, 8, 6), nn.Sequential(
        nn.ZeroPad2d((0, 1, 0, 1)),
        nn.Conv2d(1, 3, 3, stride=2),
        nn.Sigmoid(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(3, 2),
    )


def signal():
    return torch.randn(3, 3, 11), nn.Sequential(
        nn.Conv1d(3, 4, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool1d(2),
        nn.Conv1d(4, 2, 2, bias=False),
        nn.AvgPool1d(2),
        nn.Flatten(),
        nn.BatchNorm1d(4),
        nn.Linear(4, 1),
        nn.Sigmoid(),
    )


def text():
    return torch.randint(0, 11, (3, 5)), nn.Sequential(
        nn.Embedding(11, 4),
        nn.LSTM(4, 3, num_layers=2, batch_first=True),
        Apply(lambda result: result[0][:, -1]),
        nn.Linear(3, 2),
    )


def tidy(path):
    """The newer exporter records its sources' paths, and may leave an empty file."""
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        del node.metadata_props[:]
    onnx.save(model, path)
    weights = path.with_suffix(".onnx.data")
    if weights.exists() and weights.stat().st_size == 0:
        weights.unlink()


def main(folder):
    torch.manual_seed(1)
    for build in (table, image, padded, signal, text):
        inputs, model = build()
        inputs = inputs if build is text else inputs.round(decimals=2)
        # Fresh statistics are 0 or 1, which would hide a mistake in their order.
        for name, tensor in model.state_dict().items():
            if tensor.is_floating_point():
                tensor.uniform_(
                    *((0.5, 2) if name.endswith("running_var") else (-0.8, 0.8))
                )
        model.eval()
        # Some models are for any batch, and some for that of the example.
        any_batch = build in (table, image)
        options = {
            "script": {
                "dynamo": False,
                "dynamic_axes": {"x": {0: "batch"}} if any_batch else None,
            },
            "dynamo": {
                "dynamo": True,
                "dynamic_shapes": ({0: "batch"},) if any_batch else None,
            },
        }
        for exporter, settings in options.items():
            path = folder / f"{exporter}_{build.__name__}.onnx"
            torch.onnx.export(
                model, (inputs,), path, input_names=["x"], verbose=False, **settings
            )
            tidy(path)
            channels_last = inputs.movedim(1, -1) if inputs.dim() > 2 else inputs
            save_vectors(path, channels_last.numpy(), model(inputs).detach().numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
