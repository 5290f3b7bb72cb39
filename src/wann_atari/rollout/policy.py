"""A feed-forward network, flattened for compiled code."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wann_atari.rollout.kernels import forward


class Policy(NamedTuple):
    """Values are laid out as bias, inputs, computed nodes; the last `n_outputs` are the outputs.

    Computed node i sums the connections from `ends[i - 1]` up to `ends[i]`.
    """

    ends: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    weights: NDArray[np.float64]
    activations: NDArray[np.int8]
    n_outputs: int

    def action(self, observation: NDArray[Any], scale: float = 1.0) -> int:
        """The largest output for `observation / scale`; ties go to the lowest action."""
        return forward(*self, observation, scale, np.empty(1 + len(observation) + len(self.ends)))

    def outputs(self, observation: NDArray[Any], scale: float = 1.0) -> NDArray[np.float64]:
        values = np.empty(1 + len(observation) + len(self.ends))
        forward(*self, observation, scale, values)
        return values[-self.n_outputs :]
