"""Stable-Baselines3's DQN, A2C and PPO, with convolutional or Self-ONN layers."""

from wann_atari.baselines.networks import ImageExtractor, RamExtractor
from wann_atari.baselines.self_onn import SelfONN2d

__all__ = ["ImageExtractor", "RamExtractor", "SelfONN2d"]
