"""The two encoders' shapes, and the one way in which a screen becomes their input."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from wann_atari.atari.emulator import ScreenKind

BATCH_NORM_EPSILON = 1e-3  # Keras's, as in the thesis

cv2.setNumThreads(0)  # OpenCV would start a thread on every core, whatever the job was given


@dataclass(frozen=True)
class Convolution:
    """A convolution, then batch norm, then ReLU.

    With `skip`, the input of the layer before this one is added just ahead of the ReLU.
    """

    channels: int
    kernel: int
    stride: int = 1
    padding: int = 0
    skip: bool = False

    def side_after(self, side: int) -> int:
        return (side + 2 * self.padding - self.kernel) // self.stride + 1


@dataclass(frozen=True)
class Architecture:
    name: str
    screen: ScreenKind
    frame_shape: tuple[int, int, int]
    encoder: tuple[Convolution, ...]

    @property
    def feature_shape(self) -> tuple[int, int, int]:
        """Height, width and channels of what the last convolution gives."""
        side = self.frame_shape[0]
        for layer in self.encoder:
            side = layer.side_after(side)
        return side, side, self.encoder[-1].channels

    def prepare(self, screen: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """A screen of any size as a frame of `frame_shape`, for training and for play alike."""
        frame = cv2.resize(screen, self.frame_shape[:2], interpolation=cv2.INTER_AREA)
        return np.asarray(frame, np.uint8).reshape(self.frame_shape)


RESIDUAL_BLOCK = (Convolution(64, 3, padding=1), Convolution(64, 3, padding=1, skip=True))
RGB160 = Architecture(
    "rgb160",
    "rgb",
    (160, 160, 3),
    (Convolution(32, 1), Convolution(32, 4, 2, 1), Convolution(64, 4, 2, 1), *RESIDUAL_BLOCK),
)
GRAY84 = Architecture(
    "gray84",
    "gray",
    (84, 84, 1),
    (Convolution(32, 8, 4), Convolution(64, 4, 2), Convolution(64, 3)),
)
ARCHITECTURES = {each.name: each for each in (RGB160, GRAY84)}
