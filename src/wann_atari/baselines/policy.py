"""Stable-Baselines3's policies, without their overhead at every step."""

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor


class AtariPolicy(ActorCriticPolicy):
    """The same sums for discrete actions, but no `Categorical` is built and checked each time.

    So logits that are not finite raise nothing here, and show in the loss.
    """

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Tensor:
        if obs.ndim == 2:
            return self.features_extractor(obs)
        # Bytes are a quarter of the work to put in the order that convolves fastest.
        channels_last = torch.stack(obs.unbind(1), dim=-1).permute(0, 3, 1, 2)
        return self.features_extractor(channels_last.float().div_(255))

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs)
        # With waiting times from Exp(p), the first action to arrive is a draw from p.
        waits = 0 if deterministic else torch.empty_like(log_probs).exponential_().log_()
        actions = (log_probs - waits).argmax(dim=1, keepdim=True)
        return actions[:, 0], values, log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._assess(obs)
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None])[:, 0], entropy

    def set_training_mode(self, mode: bool) -> None:
        """No layer here behaves differently in training, so none needs to be told."""

    def _assess(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        actor, critic = self.mlp_extractor(self.extract_features(obs))
        return self.action_net(actor).log_softmax(dim=1), self.value_net(critic)


class AtariQPolicy(DQNPolicy):
    """DQN asks for one action at a time, so on RAM the checks around it cost more than the sums."""

    @torch.no_grad()
    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, Any]:
        if np.shape(observation)[1:] != self.observation_space.shape:
            return super().predict(observation, state, episode_start, deterministic)
        values = self.q_net(torch.as_tensor(observation, device=self.device))
        return values.argmax(dim=1).cpu().numpy(), state

    def set_training_mode(self, mode: bool) -> None:
        """No layer here behaves differently in training, so none needs to be told."""
