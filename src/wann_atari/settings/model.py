"""A whole study's settings, and what they mean for one game."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from wann_atari.settings.agents import (
    Baselines,
    LinearAgent,
    WannAgent,
    before_finetuning,
    is_linear,
)
from wann_atari.settings.budget import StudyBudget
from wann_atari.settings.cluster import Cluster
from wann_atari.settings.curves import Curves
from wann_atari.settings.games import GameName
from wann_atari.settings.methods import MethodSettings, ModuleName
from wann_atari.settings.report import Report
from wann_atari.settings.stages import (
    Behaviour,
    Budget,
    Evaluation,
    Evolution,
    Finetune,
    Importance,
    Observation,
    Protocol,
    RamInputs,
    Rollout,
    Vae,
)
from wann_atari.settings.sweep import Grid, SweepPoint, nested
from wann_atari.settings.values import (
    MAX_DEFINED_AGENTS,
    Block,
    Count,
    Name,
    OneOrMany,
    Replicates,
    merge,
)

THESIS_ORDER = (
    *("random", "constant", "blind", "wann", "wann_finetuned"),
    *("wann_motif", "wann_motif_finetuned", "linear_cma"),
    *("dqn", "a2c", "ppo", "a2c_self_onn"),
)


def in_table_order(names: tuple[str, ...]) -> tuple[str, ...]:
    """Each name once, in an order that does not depend on how the list was typed."""
    ranks = {name: rank for rank, name in enumerate(("ram", "image", *THESIS_ORDER))}
    return tuple(sorted(set(names), key=lambda name: (ranks.get(name, len(ranks)), name)))


_InOrder = AfterValidator(in_table_order)
_Folder = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]
_Size = Field(min_length=1, max_length=200)


class GameSettings(Block):
    """The settings that `overrides` may change for one game. A `Plan` checks their agents."""

    observations: Annotated[tuple[Observation, ...], OneOrMany, _Size, _InOrder] = ("ram", "image")
    agents: Annotated[tuple[Name, ...], OneOrMany, _Size, _InOrder]
    replicates: Replicates = 3
    warm_start: bool = False
    ram_inputs: RamInputs | None = None
    protocol: Protocol = Protocol()
    rollout: Rollout = Rollout()
    vae: Vae = Vae()
    importance: Importance = Importance()
    evolution: Evolution = Evolution()
    finetune: Finetune = Finetune()
    budget: StudyBudget = StudyBudget()
    wanns: dict[Name, WannAgent] = Field(default_factory=dict, max_length=MAX_DEFINED_AGENTS)
    linear_cma: LinearAgent = LinearAgent()
    baselines: Baselines = Baselines()
    methods: dict[Name, MethodSettings] = Field(default_factory=dict, max_length=MAX_DEFINED_AGENTS)
    sweep: dict[Name, Grid] = Field(default_factory=dict, max_length=MAX_DEFINED_AGENTS)
    evaluation: Evaluation = Evaluation()
    behaviour: Behaviour = Behaviour()
    _sweep_points: dict[str, SweepPoint] = PrivateAttr(default_factory=dict)

    @property
    def sweep_points(self) -> Mapping[str, SweepPoint]:
        """Of the agents that `sweep` has made, by name."""
        return self._sweep_points

    def with_sweep_points(self, points: dict[str, SweepPoint], update: dict[str, Any]) -> Self:
        copy = self.model_copy(update=update)
        copy._sweep_points = points
        return copy

    curves: Curves = Curves()

    @model_validator(mode="before")
    @classmethod
    def _hand_out_ram_inputs(cls, data: Any) -> Any:
        """To the blocks that agents share, and to users' methods that name no coding."""
        if not isinstance(data, Mapping) or not isinstance(data.get("ram_inputs"), str):
            return data
        coding, handed = {"ram_inputs": data["ram_inputs"]}, dict(data)
        for key in ("evolution", "baselines"):
            if isinstance(block := data.get(key, {}), Mapping):
                handed[key] = {**block, **coding}
        if isinstance(methods := data.get("methods"), Mapping):
            handed["methods"] = {
                name: {**coding, **block} if isinstance(block, Mapping) else block
                for name, block in methods.items()
            }
        return handed

    def method_of(self, agent: str) -> MethodSettings:
        """Its block under `methods`, with the total for all in the place of its own steps."""
        block = self.methods.get(agent) or MethodSettings()
        return block.model_copy(update={"steps": self.budget.for_all or block.steps})

    def wann_of(self, agent: str) -> str:
        """The WANN that a finetuned agent starts from; a WANN itself for any other."""
        return agent if agent in self.wanns else before_finetuning(agent)

    def evolution_of(self, wann: str) -> Evolution:
        own = self.wanns[wann].evolution.model_dump(exclude_unset=True)
        return self.evolution.model_copy(update=own)

    def budget_of(self, wann: str) -> Budget:
        own = self.wanns[wann].budget.model_dump(exclude_unset=True)
        if self.budget.for_all:
            own.pop("steps", None)
        return Budget(**self.budget.model_dump(include=set(Budget.model_fields)) | own)

    def finetune_of(self, agent: str) -> Finetune:
        """For a WANN, for an agent that finetunes one, or for a linear policy."""
        block = self.linear_cma if is_linear(agent) else self.wanns[self.wann_of(agent)]
        own = block.finetune.model_dump(exclude_unset=True)
        if point := self.sweep_points.get(agent):
            own = merge(own, nested(point.values).get("finetune", {}))
        return Finetune(**merge(self.finetune.model_dump(), own))

    def linear_inputs_of(self, agent: str) -> RamInputs:
        """The coding of `linear_cma`, or of a variant of it."""
        swept = point.values if (point := self.sweep_points.get(agent)) else {}
        own = swept.get("ram_inputs", self.linear_cma.ram_inputs)
        return str(own or self.evolution.ram_inputs)


class StudySettings(GameSettings):
    """Everything in `config.yaml`."""

    study: Name
    seed: Annotated[Count, Field(ge=0, lt=2**63)] = 0
    games: Annotated[tuple[GameName, ...], OneOrMany, _Size, _InOrder]
    plugins: Annotated[tuple[ModuleName, ...], OneOrMany, Field(max_length=200)] = ()
    report: Report = Report()
    reuse: Annotated[tuple[_Folder, ...], OneOrMany, Field(max_length=200)] = ()
    cluster: Cluster = Cluster()
    overrides: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """A checked study: its own settings, each game's, and the merged text they were read from."""

    study: StudySettings
    games: dict[str, GameSettings]
    source: dict[str, Any]
