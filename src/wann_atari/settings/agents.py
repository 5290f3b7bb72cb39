"""Agents as data: a name stands for a block of settings."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from wann_atari.settings.hints import hint, unknown_key
from wann_atari.settings.stages import (
    Budget,
    EpisodeEnd,
    Evolution,
    Finetune,
    Observation,
    RamInputs,
)
from wann_atari.settings.values import (
    MAX_DEFINED_AGENTS,
    MAX_STEPS,
    Block,
    Count,
    Episodes,
    Name,
    OneOrMany,
    Probability,
    Real,
    Replicates,
    Steps,
    merge,
)

LINEAR = "linear_cma"
FINETUNED_SUFFIX = "_finetuned"
IMAGE_SIZE = 84
_MOST_SCRIPTED_STEPS = 5  # after a lost life, and at the start of the next episode
MAX_PARAMETERS = 200_000_000


def is_linear(agent: str) -> bool:
    """`linear_cma` or a variant of it. A WANN's twin has the suffix, whatever the WANN's name."""
    return agent.partition("-")[0] == LINEAR and FINETUNED_SUFFIX not in agent


def before_finetuning(agent: str) -> str:
    """The WANN in a finetuned agent's name, where a sweep's values may follow the suffix."""
    return agent.rpartition(FINETUNED_SUFFIX)[0] or agent


def _not_half_a_number(value: object) -> object:
    if isinstance(value, str) and len(value) == 3 and value.startswith("0") and value.isdigit():
        raise ValueError(f"{value} follows a comma, which divides a list: write 1024, not 1,024")
    return value


Size = Annotated[Count, Field(ge=1, le=8192), BeforeValidator(_not_half_a_number)]
Sizes = Annotated[tuple[Size, ...], OneOrMany, Field(max_length=16)]
Rate = Annotated[Real, Field(gt=0, le=1)]
Coefficient = Annotated[Real, Field(ge=0, le=1000)]
Positive = Annotated[Real, Field(gt=0, le=1000)]
Discount = Annotated[Probability, Field(description="discount factor")]
GradientNorm = Annotated[Positive, Field(description="gradients are clipped to this norm")]
Normalising = Annotated[bool, Field(description="whether advantages are standardised in a batch")]
Environments = Annotated[Count, Field(ge=1, le=256)]
Interval = Annotated[Count, Field(ge=1, le=100_000)]


class Network(Block):
    """A gradient-based agent's network, of up to 200M weights.

    On RAM only `dense` and `activation` apply.
    """

    layer: Literal["conv", "self_onn"] = Field(
        default="conv", description="the kind of convolution"
    )
    q: Annotated[Count, Field(ge=1, le=16)] = Field(
        default=1, description="order of the Self-ONN layers"
    )
    widths: Sizes = Field(default=(16, 32), description="filters of each convolution")
    kernels: Sizes = Field(default=(8, 4), description="kernel size of each convolution")
    strides: Sizes = Field(default=(4, 2), description="stride of each convolution")
    dense: Annotated[Sizes, Field(min_length=1)] = Field(
        default=(256,), description="sizes of the dense layers"
    )
    activation: Literal["relu", "tanh"] = Field(
        default="relu", description="follows each of the layers above"
    )
    heads: Sizes = Field(
        default=(), description="tanh layers after `dense`, which actor and critic do not share"
    )

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if not len(self.widths) == len(self.kernels) == len(self.strides) > 0:
            raise ValueError("widths, kernels and strides each need one entry for every layer")
        if self.layer == "conv" and self.q != 1:
            raise ValueError(f"q is {self.q}, which needs 'layer: self_onn'")
        size, inputs, parameters = IMAGE_SIZE, 4, 0
        for width, kernel, stride in zip(self.widths, self.kernels, self.strides, strict=True):
            if kernel > size:
                raise ValueError(f"a kernel of {kernel} does not fit its {size}x{size} input")
            parameters += inputs * self.q * kernel**2 * width
            size, inputs = (size - kernel) // stride + 1, width
        inputs *= size**2
        for width in self.dense + self.heads:
            parameters, inputs = parameters + inputs * width, width
        if parameters > MAX_PARAMETERS:
            raise ValueError(f"{parameters:,} weights pass the limit of {MAX_PARAMETERS:,}")
        return self


class _Hyperparameters(Block):
    """Under Stable-Baselines3's names."""

    @classmethod
    def refusal_of(cls, key: object) -> str:
        owners = [name for name, block in _HYPERPARAMETERS.items() if key in block.model_fields]
        if owners:
            return unknown_key(key, (), f"it is a hyperparameter of {' and '.join(owners)} only")
        if key in BaselineAgent.model_fields:
            return unknown_key(key, (), "it goes in the agent's block, beside `hyperparameters`")
        return super().refusal_of(key)


class PpoHyperparameters(_Hyperparameters):
    n_envs: Environments = 8
    n_steps: Annotated[Interval, Field(ge=2)] = 128
    n_epochs: Annotated[Count, Field(ge=1, le=1000)] = 3
    batch_size: Annotated[Interval, Field(ge=2)] = 256
    learning_rate: Rate = 2.5e-4
    clip_range: Rate = 0.1
    anneal: bool = True
    gamma: Discount = 0.99
    gae_lambda: Probability = 0.95
    vf_coef: Coefficient = 1.0
    ent_coef: Coefficient = 0.01
    max_grad_norm: GradientNorm = 0.5
    clip_range_vf: Positive | None = Field(
        default=None, description="clips value updates; never annealed"
    )
    target_kl: Positive | None = Field(
        default=None, description="ends an update at this KL divergence"
    )
    normalize_advantage: Normalising = True


class A2cHyperparameters(_Hyperparameters):
    n_envs: Environments = 16
    n_steps: Interval = 5
    learning_rate: Rate = 7e-4
    optimizer: Literal["rmsprop_tf", "rmsprop"] = "rmsprop_tf"
    rms_prop_eps: Rate = Field(default=1e-5, description="RMSprop's epsilon")
    gamma: Discount = 0.99
    gae_lambda: Probability = Field(default=1.0, description="lambda of the advantage estimate")
    vf_coef: Coefficient = 0.25
    ent_coef: Coefficient = 0.01
    max_grad_norm: GradientNorm = 0.5
    normalize_advantage: Normalising = False


class DqnHyperparameters(_Hyperparameters):
    n_envs: Environments = Field(default=1, description="environments side by side")
    learning_rate: Rate = 1e-4
    batch_size: Interval = 32
    buffer_size: Annotated[Count, Field(ge=100, le=10_000_000)] = 100_000
    learning_starts: Annotated[Count, Field(ge=0, le=MAX_STEPS)] = 100_000
    train_freq: Interval = 4
    target_update_interval: Steps = 1000
    exploration_fraction: Rate = 0.1
    exploration_final_eps: Probability = 0.01
    gamma: Discount = 0.99
    max_grad_norm: GradientNorm = 10.0
    gradient_steps: Annotated[Count, Field(ge=-1, le=100_000)] = Field(
        default=1, description="updates once in `train_freq` steps; -1: one for every step"
    )
    tau: Rate = Field(default=1.0, description="share of the network copied to the target")
    exploration_initial_eps: Probability = Field(default=1.0, description="epsilon at the start")
    n_steps: Annotated[Count, Field(ge=1, le=100)] = Field(
        default=1, description="steps in a return"
    )

    @model_validator(mode="after")
    def _check_update_rate(self) -> Self:
        if self.gradient_steps == 0:
            raise ValueError("with 0 gradient_steps it would never learn")
        if self.train_freq % self.n_envs and self.n_envs % self.train_freq:
            raise ValueError(
                f"{self.n_envs} environments cannot update once in {self.train_freq} steps:"
                " one of n_envs and train_freq must divide the other"
            )
        return self


Hyperparameters = PpoHyperparameters | A2cHyperparameters | DqnHyperparameters
_HYPERPARAMETERS: dict[str, type[Hyperparameters]] = {
    "ppo": PpoHyperparameters,
    "a2c": A2cHyperparameters,
    "dqn": DqnHyperparameters,
}


class Training(Block):
    """What all gradient-based agents share, unless an agent's own block says otherwise."""

    steps: Steps = 10_000_000
    ram_inputs: RamInputs = "scaled"
    episode: EpisodeEnd = "life"
    clip_rewards: bool = True
    press_fire: bool = False
    eval_every: Steps = 250_000
    eval_episodes: Episodes = 5
    eval_max_frames: Annotated[Count, Field(ge=64, le=10_000_000)] = 108_000
    eval_deterministic: bool = False

    @classmethod
    def refusal_of(cls, key: object, agents: Iterable[str] = ()) -> str:
        if any(key in block.model_fields for block in _HYPERPARAMETERS.values()):
            return unknown_key(key, (), "it goes under an agent's `hyperparameters`")
        return unknown_key(key, [*cls.model_fields, *agents])


class Learner(Training):
    """All that determines how one gradient-based agent is trained."""

    algorithm: Literal["dqn", "a2c", "ppo"] = Field(description="Stable-Baselines3's algorithm")
    network: Network = Network()
    hyperparameters: Hyperparameters = Field(default=None, validate_default=True)

    @field_validator("hyperparameters", mode="before")
    @classmethod
    def _read_for_the_algorithm(cls, value: object, info: ValidationInfo) -> object:
        model = _HYPERPARAMETERS.get(info.data.get("algorithm", ""))
        return model.model_validate(value) if model else PpoHyperparameters()

    @property
    def batch_steps(self) -> int:
        """The steps that it chooses between two updates. Training ends only at an update."""
        settings = self.hyperparameters
        if isinstance(settings, DqnHyperparameters):
            return max(settings.train_freq, settings.n_envs)
        return settings.n_envs * settings.n_steps

    @property
    def most_batch_steps(self) -> int:
        """With those of `press_fire`, should every step lose a life."""
        return self.batch_steps * (1 + _MOST_SCRIPTED_STEPS * self.press_fire)


class BaselineAgent(Learner):
    like: str | None = Field(default=None, description="starts as a copy of this block")
    renamed_from: Name | None = Field(
        default=None, description="its earlier name, whose seeds it keeps"
    )
    replicates: Replicates | None = Field(default=None, description="its runs; null: as the study")
    observations: Annotated[tuple[Observation, ...], OneOrMany] = Field(
        default=("ram", "image"), description="it runs on those that the study has too"
    )


class Baselines(Training):
    """The shared training settings, and beside them each agent's block under its name."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, BaselineAgent] = Field(init=False)

    @model_validator(mode="before")
    @classmethod
    def _copy_likenesses(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        blocks = {key: value for key, value in data.items() if key not in Training.model_fields}
        if len(blocks) > MAX_DEFINED_AGENTS:
            raise ValueError(f"the agents pass the limit of {MAX_DEFINED_AGENTS}")
        defined = [
            name
            for name, block in blocks.items()
            if isinstance(block, Mapping) and block.keys() & {"algorithm", "like"}
        ]
        for name in (name for name in blocks if name not in defined):
            if name in BaselineAgent.model_fields:
                raise ValueError(unknown_key(name, (), "it goes in one agent's block"))
            if isinstance(blocks[name], Mapping) and defined:
                raise ValueError(
                    f"there is no agent {name!r} (a new one needs an 'algorithm' or a 'like');"
                    f" {hint(name, defined)}"
                )
            raise ValueError(cls.refusal_of(name, defined))
        return {**data, **{name: _with_likeness(blocks, (name,)) for name in blocks}}

    @property
    def agents(self) -> dict[str, BaselineAgent]:
        return self.__pydantic_extra__

    def learner(self, name: str) -> Learner:
        """The agent's block, completed with the shared settings."""
        own = self.agents[name].model_dump(include=set(Learner.model_fields), exclude_unset=True)
        return Learner(**{**self.model_dump(include=set(Training.model_fields)), **own})


def _with_likeness(blocks: Mapping[str, Any], chain: tuple[str, ...]) -> Mapping[str, Any]:
    block = blocks[chain[-1]]
    if block.get("like") is None:
        return block
    like = str(block["like"])
    if like not in blocks:
        others = [name for name in blocks if name != chain[-1]]
        raise ValueError(
            f"{chain[-1]} is like {like[:80]!r}, which is no agent; {hint(like, others)}"
        )
    if like in chain:
        raise ValueError(f"'like' goes in a circle: {' -> '.join((*chain, like))}")
    model = _with_likeness(blocks, (*chain, like))
    return merge({key: model[key] for key in model if key != "renamed_from"}, block)


class LinearAgent(Block):
    """The linear policy. Keys that it leaves out come from the study."""

    ram_inputs: RamInputs | None = Field(
        default=None, description="how RAM is coded; null: as under evolution"
    )
    finetune: Finetune = Finetune()
    replicates: Replicates | None = Field(default=None, description="its runs; null: as the study")


class WannAgent(Block):
    """A WANN, and its finetuned twin. Keys that it leaves out come from the study."""

    evolution: Evolution = Evolution()
    finetune: Finetune = Finetune()
    budget: Budget = Budget()
    replicates: Replicates | None = Field(default=None, description="its runs; null: as the study")
    renamed_from: Name | None = Field(
        default=None, description="its earlier name, whose seeds it keeps"
    )
