"""What a Self-ONN layer costs beyond the convolution inside it."""

from functools import partial
from statistics import median

import torch
from torch import Tensor, nn

from benchmarks.rows import Row, cpu_seconds
from wann_atari.baselines import SelfONN2d
from wann_atari.baselines.agent import torch_threads

Q = 3
BATCH = 80  # one A2C update
ROUNDS = 15
# The 10M preset's layers: channels in, side of the input, channels out, kernel, stride.
LAYERS = ((4, 84, 64, 8, 4), (64, 20, 64, 4, 2), (64, 9, 64, 3, 1))


def _forward_and_backward(layer: nn.Module, inputs: Tensor) -> None:
    inputs.grad = None
    layer.zero_grad()
    layer(inputs).sum().backward()


def _seconds(channels: int, side: int, *shape: int) -> tuple[float, float]:
    """The Self-ONN layer's time and the convolution's, in the layout that training uses."""
    width, kernel, stride = shape
    layout = torch.channels_last
    passes = []
    for layer in (
        SelfONN2d(channels, width, kernel, stride, q=Q),
        nn.Conv2d(channels * Q, width, kernel, stride),
    ):
        layer.weight.data = layer.weight.data.contiguous(memory_format=layout)
        inputs = torch.rand(BATCH, layer.in_channels, side, side).contiguous(memory_format=layout)
        inputs.requires_grad_(side < 84)  # frames need no gradient
        passes.append(partial(_forward_and_backward, layer, inputs))
    times = [[cpu_seconds(each) for each in passes] for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*times, strict=True))
    return ours, theirs


def measure() -> list[Row]:
    with torch_threads(1):
        times = [_seconds(*layer) for layer in LAYERS]
    return [
        Row(
            f"Time of a Q={Q} layer, forward and backward (the worst of three)",
            f"Conv2d with {Q} times the input channels",
            max(ours / theirs for ours, theirs in times),
            "at most 1.3x",
            "; ".join(f"{1e3 * ours:.1f} against {1e3 * theirs:.1f} ms" for ours, theirs in times),
        )
    ]
