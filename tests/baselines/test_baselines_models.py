from contextlib import closing

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import NStepReplayBuffer, ReplayBuffer
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.dqn.policies import DQNPolicy
from torch import nn

from support.baselines import small_task
from wann_atari.atari.env import space_of
from wann_atari.baselines.environments import Environments
from wann_atari.baselines.models import build_model
from wann_atari.baselines.networks import policy_arguments
from wann_atari.baselines.policy import AtariPolicy
from wann_atari.baselines.replay import (
    FrameReplayBuffer,
    NStepFrameReplayBuffer,
    buffer_state_dict,
    load_buffer_state_dict,
)
from wann_atari.jobs.checkpoint import read_checkpoint, write_checkpoint
from wann_atari.settings.agents import Network
from wann_atari.settings.load import load_settings


class Signal(gymnasium.Env):
    """One-step games that pay for action 1 when the input is bright, and for 0 when it is dark."""

    def __init__(self, observation, actions):
        self.observation_space, self.action_space = space_of(observation), spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bright = self.np_random.integers(2)
        return np.full(self.observation_space.shape, 200 * self.bright, np.uint8), {}

    def step(self, action):
        reward = float(action == self.bright)
        return self.reset()[0], reward, True, False, {}


def model_for(task, actions):
    return build_model(task, DummyVecEnv([lambda: Signal(task.observation, actions)] * 2), "cpu")


SMALL_CNN = [(16, 4, 8, 8), (32, 16, 4, 4), (256, 2592), (18, 256), (1, 256)]
SMALL_MLP = [(256, 128), (256, 128), (18, 256), (1, 256)]
DQN_CNN = [(32, 4, 8, 8), (64, 32, 4, 4), (64, 64, 3, 3), (512, 3136), (18, 512)]


@pytest.mark.parametrize(
    ("agent", "observation", "shapes"),
    [
        ("ppo", "image", SMALL_CNN),
        ("a2c", "image", SMALL_CNN),
        ("dqn", "image", DQN_CNN),
        ("a2c_self_onn", "image", [(16, 12, 8, 8), (32, 48, 4, 4), *SMALL_CNN[2:]]),
        ("ppo", "ram", SMALL_MLP),
        ("a2c", "ram", SMALL_MLP),
        ("dqn", "ram", [(512, 128), (18, 512)]),
    ],
)
def test_each_built_in_agent_has_the_thesis_s_network(agent, observation, shapes):
    learner = load_settings().study.baselines.learner(agent)
    model = model_for(small_task("ppo", observation).model_copy(update={"learner": learner}), 18)
    network = model.q_net if agent == "dqn" else model.policy
    assert [tuple(each.shape) for each in network.parameters() if each.ndim > 1] == shapes
    kinds = {type(each) for each in network.modules()}
    assert nn.ReLU in kinds
    assert nn.Tanh not in kinds


@pytest.mark.parametrize("observation", ["ram", "image"])
@pytest.mark.parametrize("algorithm", ["ppo", "a2c", "dqn"])
def test_each_algorithm_learns_to_read_its_input(algorithm, observation):
    rate = {"ppo": 0.01, "a2c": 0.05, "dqn": 0.005}[algorithm]
    network = {"activation": "tanh"}
    task = small_task(
        algorithm, observation, network=network, hyperparameters={"learning_rate": rate}
    )
    model = model_for(task, 2).learn(800)
    inputs = np.stack([np.full(space_of(observation).shape, x, np.uint8) for x in (0, 200)])
    assert model.predict(inputs, deterministic=True)[0].tolist() == [0, 1]


@pytest.mark.parametrize("observation", ["ram", "image"])
def test_our_policy_computes_what_stable_baselines3_s_does(observation):
    torch.manual_seed(0)
    network = Network(widths=[4], kernels=[8], strides=[8], dense=[16], heads=[8])
    arguments = (space_of(observation), spaces.Discrete(5), lambda _: 0.0)
    ours, stock = (
        kind(*arguments, **policy_arguments(network, observation))
        for kind in (AtariPolicy, ActorCriticPolicy)
    )
    nn.init.normal_(ours.action_net.weight)
    stock.load_state_dict(ours.state_dict())
    inputs = torch.randint(256, (6, *arguments[0].shape), dtype=torch.uint8)

    actions, values, log_probs = ours(inputs)
    expected = stock.evaluate_actions(inputs, actions)
    torch.testing.assert_close((values, log_probs), expected[:2])
    torch.testing.assert_close(ours.evaluate_actions(inputs, actions), expected)
    torch.testing.assert_close(ours(inputs, True), stock(inputs, True))

    draws = ours(inputs[:1].expand(1000, *inputs.shape[1:]))[0]
    chances = stock.get_distribution(inputs[:1]).distribution.probs[0]
    torch.testing.assert_close(draws.bincount(minlength=5) / 1000, chances, atol=0.04, rtol=0)


@pytest.mark.parametrize("observation", ["ram", "image"])
def test_dqn_learns_the_same_bits_with_stable_baselines3_s_policy(observation, monkeypatch):
    def trained():
        task = small_task("dqn", observation)
        with closing(Environments(task)) as environments:
            return build_model(task, environments, "cpu").learn(200).policy

    ours = trained()
    monkeypatch.setattr("wann_atari.baselines.models.AtariQPolicy", DQNPolicy)
    stock = trained()
    assert type(ours) is not type(stock)
    torch.testing.assert_close(ours.state_dict(), stock.state_dict(), rtol=0, atol=0)
    batch = np.random.default_rng(0).integers(256, size=(3, *space_of(observation).shape))
    for given in (batch.astype(np.uint8), batch[0].astype(np.uint8)):
        np.testing.assert_array_equal(ours.predict(given)[0], stock.predict(given)[0], strict=True)


def test_ram_reaches_the_network_as_byte_over_255():
    ram = torch.arange(128, 256, dtype=torch.uint8)[None]
    policy, q_net = (model_for(small_task(name, "ram"), 2).policy for name in ("ppo", "dqn"))
    assert torch.equal(policy.extract_features(ram), ram / 255)
    assert torch.equal(q_net.extract_features(ram, q_net.q_net.features_extractor), ram / 255)


@pytest.mark.parametrize(
    ("algorithm", "given"),
    [
        ("ppo", {"target_kl": 1e-9}),
        ("ppo", {"clip_range_vf": 1e-6}),
        ("ppo", {"normalize_advantage": False}),
        ("a2c", {"normalize_advantage": True}),
        ("dqn", {"gradient_steps": 2}),
        ("dqn", {"gradient_steps": -1}),
        ("dqn", {"tau": 0.1}),
        ("dqn", {"exploration_initial_eps": 0.1}),
    ],
)
def test_each_further_hyperparameter_reaches_training(algorithm, given):
    def trained(hyperparameters):
        model = model_for(small_task(algorithm, "ram", hyperparameters=hyperparameters), 2)
        return nn.utils.parameters_to_vector(model.learn(100).policy.parameters())

    assert not torch.equal(trained(given), trained({}))


@pytest.mark.parametrize("n_envs", [1, 2, 8])
def test_dqn_takes_its_gradient_steps_once_in_train_freq_single_steps(n_envs):
    given = {"n_envs": n_envs, "train_freq": 4, "gradient_steps": 3, "learning_starts": 0}
    games = DummyVecEnv([lambda: Signal("ram", 2)] * n_envs)
    model = build_model(small_task("dqn", "ram", hyperparameters=given), games, "cpu")
    assert model.learn(40)._n_updates == 30


@pytest.mark.parametrize("observation", ["ram", "image"])
def test_dqn_s_n_steps_reach_its_buffer(observation):
    task = small_task("dqn", observation, hyperparameters={"n_steps": 3, "gamma": 0.9})
    buffer = model_for(task, 2).learn(80).replay_buffer
    assert isinstance(buffer, NStepReplayBuffer) and (buffer.n_steps, buffer.gamma) == (3, 0.9)


@pytest.mark.parametrize(
    ("kind", "stock_kind"),
    [(FrameReplayBuffer, ReplayBuffer), (NStepFrameReplayBuffer, NStepReplayBuffer)],
)
def test_the_frame_buffer_gives_the_stock_buffer_s_samples_from_far_less(
    kind, stock_kind, tmp_path
):
    games = Environments(small_task("a2c", "image", press_fire=True))
    arguments = (200, games.observation_space, games.action_space, "cpu", games.num_envs)
    ours, stock = kind(*arguments), stock_kind(*arguments)
    before, random = games.reset(), np.random.default_rng(0)
    for _ in range(150):
        actions = random.integers(4, size=2)
        now, rewards, dones, infos = games.step(actions)
        after = np.array(
            [i.get("terminal_observation", o) for o, i in zip(now, infos, strict=True)]
        )
        for buffer in (ours, stock):
            buffer.add(before, after, actions, rewards, dones, infos)
        before = now

    def sample(buffer):
        np.random.seed(0)
        return buffer.sample(400)[:5]

    saved, resumed = tmp_path / "checkpoint", kind(*arguments)
    write_checkpoint(saved, buffer_state_dict(ours))
    load_buffer_state_dict(resumed, read_checkpoint(saved))
    expected = sample(stock)
    assert expected[3].any()
    for buffer in (ours, resumed):
        assert all(map(torch.equal, sample(buffer), expected))
    assert saved.stat().st_size < stock.observations.nbytes / 20
