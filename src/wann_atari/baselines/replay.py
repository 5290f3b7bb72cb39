"""A replay buffer for stacked frames that holds each frame once: an eighth of the memory."""

import zlib
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.type_aliases import ReplayBufferSamples


class _Frame:
    """Pickles compressed, and compresses once however many checkpoints it is in."""

    __slots__ = ("_packed", "pixels")

    def __init__(self, pixels: bytes) -> None:
        self.pixels = pixels
        self._packed = b""

    def __getstate__(self) -> bytes:
        self._packed = self._packed or zlib.compress(self.pixels, 1)
        return self._packed

    def __setstate__(self, packed: bytes) -> None:
        self.pixels, self._packed = zlib.decompress(packed), packed


_Stack = tuple[_Frame, ...]


class FrameReplayBuffer(ReplayBuffer):
    """Gives the very samples that `ReplayBuffer` would, which stores slot numbers for it."""

    def __init__(
        self, buffer_size: int, observation_space: spaces.Box, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(buffer_size, spaces.Box(0, 2**31, (1,), np.int64), *args, **kwargs)
        self._stack_shape = observation_space.shape
        self._transitions: dict[int, tuple[_Stack, _Stack]] = {}
        self._latest: list[_Stack] = [()] * self.n_envs

    def add(self, obs: NDArray, next_obs: NDArray, *args: Any, **kwargs: Any) -> None:
        slots = self.pos * self.n_envs + np.arange(self.n_envs)
        for env, slot in enumerate(slots.tolist()):
            before = _reusing(self._latest[env], obs[env])
            self._latest[env] = _reusing(before, next_obs[env])
            self._transitions[slot] = (before, self._latest[env])
        super().add(slots[:, None], slots[:, None], *args, **kwargs)

    def _get_samples(self, batch_inds: NDArray, env: Any = None) -> ReplayBufferSamples:
        samples = super()._get_samples(batch_inds, env)
        slots = samples.observations.flatten().tolist()
        before, after = zip(*(self._transitions[slot] for slot in slots), strict=True)
        return samples._replace(
            observations=self._tensor(before), next_observations=self._tensor(after)
        )

    def _tensor(self, stacks: tuple[_Stack, ...]) -> torch.Tensor:
        pixels = bytearray().join([frame.pixels for stack in stacks for frame in stack])
        batch = torch.frombuffer(pixels, dtype=torch.uint8).view(-1, *self._stack_shape)
        return batch.to(self.device)


def _reusing(known: _Stack, stack: NDArray) -> _Stack:
    frames = {frame.pixels: frame for frame in known}
    return tuple(
        frames.setdefault(pixels, _Frame(pixels)) for pixels in map(np.ndarray.tobytes, stack)
    )
