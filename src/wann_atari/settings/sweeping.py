"""Turning each sweep into ordinary agents, which take the swept agent's place in `agents`."""

import math
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product
from typing import Any, NoReturn, TypeVar

from wann_atari.settings.agents import FINETUNED_SUFFIX, LINEAR
from wann_atari.settings.any_value import as_typed
from wann_atari.settings.hints import hint
from wann_atari.settings.model import GameSettings
from wann_atari.settings.problems import checked, refusal
from wann_atari.settings.sweep import SweepPoint, nested, variant_name
from wann_atari.settings.values import MAX_NAME_LENGTH, Block, merge

MAX_VARIANTS = 200
# These say which agent it is, or where it runs, and not how it learns.
_NOT_SWEPT = frozenset(
    {"like", "module", "observations", "renamed_from", "replicates", "resources", "source_sha256"}
)
Own = TypeVar("Own", bound=GameSettings)


def with_sweeps(settings: Own, within: tuple[str, ...] = ()) -> Own:
    """`within` is where in the settings these are, for messages."""
    if not any(settings.sweep.values()):
        return settings
    sweeps = _Sweeps(settings, (*within, "sweep"))
    agents = [name for agent in settings.agents for name in sweeps.variants.get(agent, [agent])]
    update = {
        "agents": tuple(dict.fromkeys(agents)),
        "wanns": settings.wanns | sweeps.wanns,
        "baselines": settings.baselines.model_copy(update=sweeps.baselines),
        "methods": settings.methods | sweeps.methods,
    }
    return settings.with_sweep_points(sweeps.points, update)


class _Sweeps:
    """Each variant's point and block, and each swept agent's variants in order."""

    def __init__(self, settings: GameSettings, within: tuple[str, ...]) -> None:
        self._settings, self._within = settings, within
        self.points: dict[str, SweepPoint] = {}
        self.variants: dict[str, list[str]] = {}
        self.wanns: dict[str, Any] = {}
        self.baselines: dict[str, Any] = {}
        self.methods: dict[str, Any] = {}
        modules = {name: block for name, block in settings.methods.items() if block.module}
        twins = [wann + FINETUNED_SUFFIX for wann in settings.wanns]
        self._defined = [*settings.wanns, *twins, LINEAR, *settings.baselines.agents, *modules]
        for agent, grid in settings.sweep.items():
            if agent not in self._defined:
                self._refuse(
                    agent,
                    f"only {LINEAR} and the agents under wanns, baselines or methods can be swept;"
                    f" {hint(agent, self._defined)}",
                )
            for blocks, made in (
                (settings.baselines.agents, self.baselines),
                (modules, self.methods),
            ):
                if agent in blocks:
                    for values, block in self._combinations(agent, blocks[agent], grid):
                        made[self._add(agent, variant_name(agent, values), values)] = block
        for values, _ in self._combinations(
            LINEAR, settings.linear_cma, settings.sweep.get(LINEAR, {})
        ):
            self._add(LINEAR, variant_name(LINEAR, values), values)
        for wann in settings.wanns:
            self._sweep_wann(wann)

    def _sweep_wann(self, wann: str) -> None:
        """Variants that differ in their finetuning alone start from the same search."""
        twin, sweep, own = wann + FINETUNED_SUFFIX, self._settings.sweep, self._settings.wanns[wann]
        room = MAX_NAME_LENGTH - len(FINETUNED_SUFFIX)
        for values, block in self._combinations(wann, own, _of_search(sweep.get(wann, {}))):
            self.wanns[self._add(wann, variant_name(wann, values, room), values)] = block
        grid = dict(sorted((sweep.get(wann, {}) | sweep.get(twin, {})).items()))
        for values, _ in self._combinations(twin if twin in sweep else wann, own, grid):
            searched = _of_search(values)
            start = variant_name(wann, searched, room)
            if searched:
                self.wanns[start] = self._varied(twin, own, searched)
            tuned = {setting: values[setting] for setting in values if setting not in searched}
            self._add(twin, variant_name(start + FINETUNED_SUFFIX, tuned), values)

    def _combinations(
        self, agent: str, block: Block, grid: Mapping[str, Any]
    ) -> Iterator[tuple[dict[str, Any], Block]]:
        """Each point's values, as the settings' own types read them, and its block."""
        if (count := math.prod(map(len, grid.values()))) > MAX_VARIANTS:
            self._refuse(agent, f"{count:,} variants pass the limit of {MAX_VARIANTS}")
        for setting in grid:
            if setting.partition(".")[0] in _NOT_SWEPT:
                self._refuse(agent, f"{setting} cannot be swept: set it in the agent's own block")
        for typed in product(*grid.values()) if grid else ():
            varied = self._varied(agent, block, dict(zip(grid, typed, strict=True)))
            content = varied.model_dump(mode="json")
            yield {setting: self._value(agent, content, setting) for setting in grid}, varied

    def _varied(self, agent: str, block: Block, values: Mapping[str, Any]) -> Block:
        own = block.model_dump(exclude_unset=True, exclude={"renamed_from"})
        return checked(type(block), merge(own, nested(values)), (*self._within, agent))

    def _value(self, agent: str, content: dict[str, Any], setting: str) -> Any:
        value: Any = reduce(dict.__getitem__, setting.split("."), content)
        if setting == "finetune.generations":  # one number, held once for each observation
            return value["ram"]
        if isinstance(value, dict):
            self._refuse(agent, f"{setting} is a block: name a setting in it")
        return value

    def _add(self, agent: str, name: str, values: dict[str, Any]) -> str:
        if name in self.points:
            twice = ", ".join(f"{setting} {as_typed(value)}" for setting, value in values.items())
            self._refuse(agent, f"the grid has {twice} twice")
        if name in self._defined:
            self._refuse(agent, f"a variant is named {name}, as is an agent of yours: rename that")
        if len(name) > MAX_NAME_LENGTH:
            self._refuse(agent, "its variants' names would be too long: give it a shorter one")
        self.points[name] = SweepPoint(agent=agent, values=values)
        self.variants.setdefault(agent, []).append(name)
        self.variants[agent].sort(key=lambda each: self.points[each].rank)
        return name

    def _refuse(self, agent: str, problem: str) -> NoReturn:
        raise refusal([f"{'.'.join(self._within)}.{agent}: {problem}"])


def _of_search(by_setting: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in by_setting.items() if not key.startswith("finetune.")}
